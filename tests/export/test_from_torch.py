"""hlorun.export.from_torch by both routes, against PyTorch's eager results."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file

torch = pytest.importorskip("torch")
nn, F = torch.nn, torch.nn.functional
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture(params=["torchax", "torch-mlir"])
def route(request):
    pytest.importorskip(request.param.replace("-", "_"))
    torch.manual_seed(0)
    return request.param


class Lambda(nn.Module):
    def __init__(self, function, **members):
        super().__init__()
        self.function = function
        for name, member in members.items():
            setattr(self, name, member)

    def forward(self, x):
        return self.function(self, x)


IMAGES, SEQUENCES = (4, 8, 8), (5, 8)
LAYERS = {
    "conv_norm_pool": (
        IMAGES,
        lambda: [nn.Conv2d(4, 6, 3, 2, 1), nn.BatchNorm2d(6), nn.MaxPool2d(2)],
    ),
    "depthwise": (IMAGES, lambda: [nn.Conv2d(4, 8, 3, dilation=2, groups=4), nn.Hardswish()]),
    "transposed": (IMAGES, lambda: [nn.ConvTranspose2d(4, 2, 3, 2), nn.LeakyReLU()]),
    "averages": (IMAGES, lambda: [nn.AvgPool2d(2), nn.AdaptiveAvgPool2d(1), nn.Flatten()]),
    "group_norm": (IMAGES, lambda: [nn.GroupNorm(2, 4), nn.SiLU()]),
    "upsample": (IMAGES, lambda: [nn.Upsample(scale_factor=2), nn.ReflectionPad2d(1)]),
    "mlp": (SEQUENCES, lambda: [nn.Linear(8, 9), nn.GELU(), nn.LayerNorm(9), nn.LogSoftmax(-1)]),
    "conv1d": (SEQUENCES, lambda: [nn.Conv1d(5, 3, 3), nn.ELU(), nn.Softplus()]),
    "encoder": (SEQUENCES, lambda: [nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)]),
    "lstm": (
        SEQUENCES,
        lambda: [Lambda(lambda m, x: m.f(x)[0], f=nn.LSTM(8, 4, batch_first=True))],
    ),
    "indices": (SEQUENCES, lambda: [Lambda(lambda m, x: m.f(x.argmax(-1)), f=nn.Embedding(8, 3))]),
    "pieces": (SEQUENCES, lambda: [Lambda(lambda m, x: torch.cat([x[:, 1::2], x.cumsum(1)], 1))]),
}


@pytest.mark.parametrize("name", LAYERS)
@pytest.mark.parametrize("batch", ["static", "dynamic"])
def test_layers(export, folder, confirmed, route, name, batch):
    if (route, name, batch) == ("torch-mlir", "group_norm", "dynamic"):
        pytest.skip("torch-mlir imports as_strided only for static sizes")
    shape, layers = LAYERS[name]
    model = Lambda(lambda m, x: m.layers(x), layers=nn.Sequential(*layers()))
    model(torch.randn(7, *shape))  # moves the running statistics
    dynamic = {"x": {0: "batch"}} if batch == "dynamic" else None
    export.from_torch(model.eval(), torch.randn(2, *shape), folder, route=route, dynamic=dynamic)
    function = confirmed()
    for size in (1, 3) if dynamic else (2,):
        x = torch.randn(size, *shape)
        assert_allclose(function(x), model(x).detach(), atol=1e-5)


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.head = nn.Embedding(6, 4), nn.Linear(4, 6, bias=False)
        self.head.weight = self.embed.weight
        self.register_buffer("shift", torch.randn(6), persistent=False)

    def forward(self, batch, doubled, scale=None):
        logits = self.head(self.embed(batch["ids"]) + batch["extra"]) * scale + self.shift
        return {
            "logits": 2 * logits if doubled else logits,
            "none": None,
            "best": logits.argmax(-1),
        }


def test_names_nests_constants_and_tied_weights(export, folder, confirmed, route):
    model, batch = Tied(), {"ids": torch.tensor([1, 5, 2]), "extra": torch.randn(3, 4)}
    inputs = {"scale": np.array(0.5, "f4"), "doubled": True, "batch": batch}
    export.from_torch(model, inputs, folder, route=route)
    assert len(load_file(folder / "weights.safetensors")) == 2
    function = confirmed()
    assert [p.name for p in function.arguments] == ["batch['extra']", "batch['ids']", "scale"]
    logits, best = function(batch, 0.25)
    assert_allclose(logits, model(batch, True, 0.25)["logits"].detach(), atol=1e-5)
    assert best.dtype == np.int64


def test_an_input_that_is_changed_in_place_is_donated(export, folder, confirmed, route):
    export.from_torch(
        Lambda(lambda m, x: x.add_(1).sum()), x := torch.zeros(4), folder, route=route
    )
    assert not x.any()
    total, state = np.zeros((), "f4"), np.ones(4, "f4")
    confirmed().call_into([total, state], state)
    assert total == 8
    assert_array_equal(state, [2, 2, 2, 2])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float64])
def test_element_types(export, folder, confirmed, route, dtype):
    model = nn.Sequential(nn.Linear(8, 4), nn.Tanh()).to(dtype)
    export.from_torch(model, torch.randn(2, 8, dtype=dtype), folder, route=route)
    assert confirmed().results[0].dtype.name == str(dtype).removeprefix("torch.")


def test_an_exported_program_keeps_its_dynamic_sizes(export, folder, confirmed, route):
    model, x = nn.Linear(3, 2), torch.randn(4, 3)
    program = torch.export.export(model, (x,), dynamic_shapes=({0: torch.export.Dim("n", max=9)},))
    export.from_torch(program, x, folder, route=route)
    assert_allclose(confirmed()(x[:3]), model(x[:3]).detach(), atol=1e-5)


def test_refusals(export, package, folder, route):
    with pytest.raises(package.Error, match=r"changes its own .*: call model\.eval\(\)"):
        export.from_torch(nn.BatchNorm1d(3), torch.randn(2, 3), folder, route=route)
    dynamic = {"input": {0: "n"}}
    with pytest.raises(package.Error, match="give input a larger sample"):
        export.from_torch(nn.ReLU(), torch.randn(1, 3), folder, route=route, dynamic=dynamic)
