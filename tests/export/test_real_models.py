"""The C programs of examples/models, on the folders in $EXPORTED_MODELS, against the frameworks."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

if "EXPORTED_MODELS" not in os.environ:
    pytest.skip("`make test-exports` exports the models", allow_module_level=True)
MODELS = Path(os.environ["EXPORTED_MODELS"]).resolve()
pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.fixture
def example(build_dir):
    def run(program, model, *words):
        command = build_dir / program, MODELS / model, *map(str, words)
        return subprocess.check_output(command, text=True).split()

    return run


@pytest.fixture
def check_classes(example, tmp_path):
    def check(model, images, expected):
        np.save(tmp_path / "images.npy", images)
        printed = example("classify", model, tmp_path / "images.npy", tmp_path / "scores.npy")
        assert list(map(int, printed[::2])) == list(expected.argmax(axis=1))
        assert_allclose(np.load(tmp_path / "scores.npy"), expected, atol=1e-4)

    return check


@pytest.mark.parametrize("name", ["gpt2", "resnet18", "minilm", "keras"])
def test_the_sample(hlorun, name):
    assert "the results match" in hlorun("verify", MODELS / name).stdout


@pytest.mark.parametrize("prompt", [[15496], [818, 262, 3726, 11, 262, 6881, 373, 257, 845]])
def test_gpt2_generates_the_tokens_of_transformers(example, prompt):
    import torch
    import transformers

    model = transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2")
    tokens = model.generate(torch.tensor([prompt]), do_sample=False, max_new_tokens=40)
    expected = tokens[0, len(prompt) :].tolist()
    assert len(expected) == 40
    assert list(map(int, example("generate", "gpt2", 40, *prompt))) == expected


@pytest.mark.parametrize("batch", [1, 5])
def test_resnet18(check_classes, draw, batch):
    import timm
    import torch

    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    images = draw(batch, 3, 7, 7).repeat(32, axis=2).repeat(32, axis=3)
    check_classes("resnet18", images, model(torch.tensor(images)).detach().numpy())


@pytest.mark.parametrize("length", [1, 33, 512])
def test_minilm(example, length):
    import onnxruntime
    from huggingface_hub import hf_hub_download

    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    ids = np.random.default_rng(0).integers(1000, 30000, (1, length))
    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
    mean = onnxruntime.InferenceSession(path).run(None, feed)[0][0].mean(axis=0)
    embedding = np.array(example("embed", "minilm", *ids[0]), float)
    assert_allclose(embedding, mean / np.linalg.norm(mean), atol=1e-5)


def test_keras(check_classes, draw, tmp_path):
    script = """if True:
        import sys, numpy as np, tensorflow as tf
        model = tf.saved_model.load(sys.argv[1])
        np.save("expected.npy", model.serve(np.load("given.npy")))
    """
    np.save(tmp_path / "given.npy", images := draw(4, 16, 16, 1) + 0.5)
    command = sys.executable, "-c", script, MODELS / "keras/saved_model"
    subprocess.run(command, cwd=tmp_path, check=True)
    check_classes("keras", images, np.load(tmp_path / "expected.npy"))
