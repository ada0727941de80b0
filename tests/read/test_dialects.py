"""Ops that the reader builds out of others give NumPy's values, and JAX reads what we print."""

import re
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from jax.interpreters import mlir

ELEMENTS = {"float32": "f32", "int32": "i32", "int64": "i64", "uint32": "ui32", "bool": "i1"}
ELEMENTS |= {"float64": "f64", "complex64": "complex<f32>"}
rng = np.random.default_rng(0)


def floats(*shape):
    return rng.integers(-9, 10, shape).astype(np.float32)


def type_of(array):
    return f"tensor<{''.join(f'{size}x' for size in array.shape)}{ELEMENTS[array.dtype.name]}>"


def check_program(hlorun, tmp_path, text, inputs, expected):
    (tmp_path / "p.mlir").write_text(text)
    for index, array in enumerate(inputs):
        np.save(tmp_path / f"{index}.npy", array)
    hlorun("run", "p.mlir", *(f"{index}.npy" for index in range(len(inputs))), "--output", ".")
    np.testing.assert_array_equal(np.load(tmp_path / "out_0.npy"), expected, strict=True)


A, B, C, V = floats(2, 3), floats(3, 4), floats(2, 3, 4), floats(2)
Z = (floats(3) + 1j * floats(3)).astype(np.complex64)
PICKS = np.array([[2, 0], [1, 1]], np.int32)
N, D = np.array([7, -7, 7, -7, 6], np.int32), np.array([2, 2, -2, -2, 3], np.int32)
X, Y = np.array([1, np.nan, 3, 2], np.float32), np.array([2, 1, 3, 1], np.float32)


def einsum(equation, *arrays):
    name = "einsum" if len(arrays) == 2 else "unary_einsum"
    return (
        f"stablehlo.{name}",
        f'einsum_config = "{equation}"',
        arrays,
        np.einsum(equation, *arrays),
    )


def fma(dtype):
    """The addend cancels the rounded product, so that all that is left is what fusing keeps."""
    x, y = rng.standard_normal((2, 50)).astype(dtype)
    z = np.where(np.arange(50) % 2, -x * y, y)
    exact = [
        float(Fraction(a) * Fraction(b) + Fraction(c))
        for a, b, c in np.stack([x, y, z], 1).tolist()
    ]
    return "stablehlo.fma", "", (x, y, z), np.array(exact, dtype)


def weak_order(direction, function):
    values, ranks = np.array([-1, -0.0, 0, np.inf, np.nan, -np.nan], "f"), [0, 1, 1, 2, 3, 3]
    attributes = f'comparison_direction = "{direction}", compare_type = "WEAKORDER"'
    return (
        "mhlo.compare",
        attributes,
        np.meshgrid(values, values),
        function(*np.meshgrid(ranks, ranks)),
    )


POWERS = np.arange(-120.0, 120)

OPS = [
    weak_order("EQ", np.equal),
    weak_order("NE", np.not_equal),
    weak_order("LT", np.less),
    weak_order("LE", np.less_equal),
    weak_order("GT", np.greater),
    weak_order("GE", np.greater_equal),
    fma(np.float32),
    fma(np.float64),
    ("stablehlo.exp2", "", (POWERS.astype("f"),), np.exp2(POWERS).astype("f")),
    ("stablehlo.log2", "", (np.exp2(POWERS),), POWERS),
    ("stablehlo.log2", "", (np.exp2(POWERS).astype("f"),), POWERS.astype("f")),
    einsum("ab,bc->ca", A, B),
    einsum("abc,ab->ca", C, A),
    einsum("ab,bc->c", A, B),
    einsum("...c,bc->b...", C, B),
    einsum("abc->ca", C),
    ("mhlo.torch_index_select", "dim = 1, batch_dims = 0", (C, PICKS), np.take(C, PICKS, 1)),
    (
        "stablehlo.torch_index_select",
        "dim = 2, batch_dims = 1",
        (C, PICKS),
        np.stack([np.take(c, picks, 1) for c, picks in zip(C, PICKS, strict=True)]),
    ),
    ("stablehlo.broadcast", "broadcast_sizes = array<i64: 4>", (A,), np.stack([A] * 4)),
    ("chlo.broadcast_subtract", "", (B, C), B - C),
    ("chlo.broadcast_add", "broadcast_dimensions = array<i64: 0>", (A, V), A + V[:, None]),
    (
        "chlo.broadcast_compare",
        "comparison_direction = #chlo<comparison_direction GT>",
        (C, B),
        C > B,
    ),
    ("chlo.broadcast_select", "", (B > 0, C, np.array(0, "f")), np.where(B > 0, C, 0)),
    ("chlo.constant_like", "value = 5 : i32", (A,), np.full(A.shape, 5, np.int32)),
    ("chlo.conj", "", (Z,), Z.conj()),
    ("chlo.square", "", (Z,), Z * Z),
    ("mhlo.bitcast", "source_layout = dense<[0, 1]> : tensor<2xindex>", (A,), A.ravel("F")),
    (
        "mhlo.bitcast",
        "result_layout = dense<[1, 0, 2]> : tensor<3xindex>",
        (np.arange(24, dtype="f"),),
        np.arange(24, dtype="f").reshape(4, 2, 3).transpose(1, 2, 0),
    ),
    (
        "mhlo.stochastic_convert",
        "",
        (np.array([1.25, 1.25, -1.75], np.float32), np.array([2**29, 2**31, 2**31], np.uint32)),
        np.array([2, 1, -2], np.int32),
    ),
    ("arith.floordivsi", "", (N, D), N // D),
    ("arith.ceildivsi", "", (N, D), -(-N // D)),
    ("arith.divui", "", (N, D), (N.view("u4") // D.view("u4")).view("i4")),
    ("arith.cmpi", "predicate = 6", (N, D), N.view("u4") < D.view("u4")),
    ("arith.cmpi", "predicate = 5", (N, D), N >= D),
    ("arith.cmpf", "predicate = 6", (X, Y), (X < Y) | (X > Y)),
    ("arith.cmpf", "predicate = 12", (X, Y), ~(X > Y)),
    ("arith.cmpf", "predicate = 14", (X, Y), np.isnan(X)),
    ("arith.extui", "", (N,), N.view("u4").astype(np.int64)),
    ("arith.extsi", "", (N > 0,), -(N > 0).astype(np.int32)),
    ("arith.addi", "", (N > 0, D > 0), (N > 0) ^ (D > 0)),
    ("arith.maxsi", "", (N > 0, D > 0), (N > 0) & (D > 0)),
    ("arith.cmpi", "predicate = 2", (N > 0, D > 0), (N > 0) & (D <= 0)),
    ("arith.trunci", "", (N,), N % 2 == 1),
]


@pytest.mark.parametrize(
    ("name", "attributes", "inputs", "expected"), OPS, ids=[op[0] for op in OPS]
)
def test_an_op_gives_numpys_value(hlorun, tmp_path, name, attributes, inputs, expected):
    types = [type_of(np.asarray(array)) for array in inputs]
    names = [f"%x{index}" for index in range(len(inputs))]
    result = type_of(expected)
    text = f"""func.func @main({", ".join(map("{}: {}".format, names, types))}) -> {result} {{
      %0 = "{name}"({", ".join(names)}) {{{attributes}}} : ({", ".join(types)}) -> {result}
      return %0 : {result} }}"""
    check_program(hlorun, tmp_path, text, inputs, expected)


# Each takes %a, a matrix of any size, and %b, a vector, and leaves %r.
SHAPE_PROGRAMS = {
    "the broadcast of onnx-mlir": (
        """%0 = shape.shape_of %a : !m -> tensor<2xindex>
        %1 = shape.shape_of %b : !v -> tensor<1xindex>
        %w = shape.cstr_broadcastable %0, %1 : tensor<2xindex>, tensor<1xindex>
        %r = shape.assuming %w -> (!m) {
          %2 = shape.broadcast %0, %1 : tensor<2xindex>, tensor<1xindex> -> tensor<?xindex>
          %3 = tensor.cast %2 : tensor<?xindex> to tensor<2xindex>
          %4 = stablehlo.dynamic_broadcast_in_dim %b, %3, dims = [1] : (!v, tensor<2xindex>) -> !m
          %5 = stablehlo.add %a, %4 : !m
          shape.assuming_yield %5 : !m
        }""",
        lambda a, b: a + b,
    ),
    "the reshape of torch-mlir": (
        """%c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : i64
        %0 = tensor.dim %a, %c0 : !m
        %1 = arith.index_cast %0 : index to i64
        %s = shape.shape_of %a : !m -> tensor<2xindex>
        %2 = shape.num_elements %s : tensor<2xindex> -> index
        %3 = arith.index_cast %2 : index to i64
        %4 = arith.divui %3, %1 : i64
        %5 = arith.cmpi sge, %4, %c1 : i64
        %6 = arith.select %5, %4, %c1 : i64
        %7 = tensor.from_elements %6, %1 : tensor<2xi64>
        %r = stablehlo.dynamic_reshape %a, %7 : (!m, tensor<2xi64>) -> !m""",
        lambda a, _: a.reshape(3, 2),
    ),
    "collapse and expand": (
        """%0 = tensor.collapse_shape %a [[0, 1]] : !m into !v
        %1 = tensor.expand_shape %0 [[0, 1]] : !v into tensor<?x2xf32>
        %r = tensor.cast %1 : tensor<?x2xf32> to !m""",
        lambda a, _: a.reshape(3, 2),
    ),
    "unranked": (
        """%u = tensor.cast %a : !m to tensor<*xf32>
        %0 = chlo.broadcast_multiply %u, %b : (tensor<*xf32>, !v) -> tensor<*xf32>
        %1 = "chlo.constant_like"(%0) {value = 2.0 : f32} : (tensor<*xf32>) -> tensor<*xf32>
        %2 = mhlo.add %0, %1 : tensor<*xf32>
        %r = tensor.cast %2 : tensor<*xf32> to !m""",
        lambda a, b: a * b + 2,
    ),
    "the smallest, in a branch of old MHLO": (
        """%p = mhlo.constant dense<true> : tensor<i1>
        %r = "mhlo.if"(%p, %a, %b) ({ ^bb0(%x: !m):
          %0:2 = mhlo.topk(%x, k = 2, largest = false) : !m -> (!m, tensor<?x?xi32>)
          mhlo.return %0#0 : !m
        }, { ^bb0(%x: !v): mhlo.return %a : !m }) : (tensor<i1>, !m, !v) -> !m""",
        lambda a, _: np.sort(a)[:, :2],
    ),
    "a selection of columns": (
        """%i = mhlo.constant dense<[2, 0]> : tensor<2xi32>
        %r = "mhlo.torch_index_select"(%a, %i) {dim = 1, batch_dims = 0} : (!m, tensor<2xi32>) -> !m
        """,
        lambda a, _: a[:, [2, 0]],
    ),
}


@pytest.mark.parametrize("name", SHAPE_PROGRAMS)
def test_sizes_are_worked_out(hlorun, tmp_path, name):
    body, function = SHAPE_PROGRAMS[name]
    text = f"""!m = tensor<?x?xf32>\n!v = tensor<?xf32>
    func.func @main(%a: !m, %b: !v) -> !m {{ {body}\nreturn %r : !m }}"""
    b = floats(3)
    check_program(hlorun, tmp_path, text, (A, b), function(A, b))


def as_jax_prints(text):
    with mlir.make_ir_context():
        return str(mlir.ir.Module.parse(text))


def converted(hlorun, tmp_path, text):
    (tmp_path / "p.mlir").write_text(text)
    return hlorun("convert", "p.mlir").stdout


NARROW_FLOATS = [
    "f4E2M1FN",
    "f6E2M3FN",
    "f6E3M2FN",
    "f8E3M4",
    "f8E4M3",
    "f8E4M3FN",
    "f8E4M3FNUZ",
    "f8E4M3B11FNUZ",
    "f8E5M2",
    "f8E5M2FNUZ",
    "f8E8M0FNU",
]


@pytest.mark.parametrize("name", NARROW_FLOATS)
@pytest.mark.filterwarnings("ignore:overflow")
def test_narrow_floats_round_as_ml_dtypes_does(hlorun, tmp_path, name):
    dtype = getattr(ml_dtypes, f"float{name[1]}_{name[2:].lower()}")
    values = np.arange(2 ** int(name[1]), dtype=np.uint8).view(dtype).astype(np.float64)
    values = np.unique(values[np.isfinite(values)])
    steps = np.diff(values)
    values = np.concatenate([values, *(values[:-1] + steps * part for part in (0.25, 0.5, 0.75))])
    values = np.append(values[np.abs(values) != 1.25 * 2.0**-127], values.max() * 4)
    literal = ", ".join(f"{value:.60e}" for value in values)
    padding = ", 1.0" * 101  # so that it is printed in hexadecimal
    type_ = f"tensor<{len(values) + 101}x{name}>"
    text = f"func.func @f() {{ stablehlo.constant dense<[{literal}{padding}]> : {type_} return }}"
    found = bytes.fromhex(re.search('"0x(.*?)"', converted(hlorun, tmp_path, text))[1])
    assert found[: len(values)] == values.astype(dtype).tobytes()


def test_jax_reads_the_same_constants_from_our_print(hlorun, tmp_path):
    widths = {name: int(name[1]) for name in NARROW_FLOATS} | {"i2": 2, "ui4": 4, "i4": 4}
    lines = []
    for name, bits in widths.items():
        for first in range(0, 2**bits, 64):
            data = bytes(range(first, min(first + 64, 2**bits)))
            lines.append(f'stablehlo.constant dense<"0x{data.hex()}"> : tensor<{len(data)}x{name}>')
    for name, size in {
        "f16": 2,
        "bf16": 2,
        "f32": 4,
        "f64": 8,
        "ui64": 8,
        "complex<f32>": 8,
    }.items():
        for count in (100, 101):
            data = rng.bytes(size * count)
            lines.append(f'stablehlo.constant dense<"0x{data.hex()}"> : tensor<{count}x{name}>')
    text = "func.func public @f() {\n" + "\n".join(lines) + "\nreturn }"
    assert as_jax_prints(converted(hlorun, tmp_path, text)) == as_jax_prints(text)


@pytest.mark.parametrize("sample", ["every_op.mlir", "other_ops.mlir"])
def test_jax_accepts_our_print(hlorun, tmp_path, request, sample):
    lines = (request.path.parent / sample).read_text().splitlines()
    # JAX does not load the dialect of quantized types.
    text = "\n".join(line for line in lines if "!q" not in line)
    assert "stablehlo.constant" in as_jax_prints(converted(hlorun, tmp_path, text))


def test_a_reducer_of_tensors_prints_but_does_not_run(hlorun, tmp_path):
    text = """func.func @main() -> tensor<2xf32> {
      %a = stablehlo.iota dim = 0 : tensor<3x2xf32>
      %b = stablehlo.iota dim = 0 : tensor<2xf32>
      %0 = stablehlo.reduce(%a init: %b) applies stablehlo.add across dimensions = [0]
          : (tensor<3x2xf32>, tensor<2xf32>) -> tensor<2xf32>
      return %0 : tensor<2xf32> }"""
    assert "stablehlo.reduce" in as_jax_prints(converted(hlorun, tmp_path, text))
    refusal = hlorun("run", "p.mlir", status=1).stderr
    assert "p.mlir:4:12: the specification gives stablehlo.reduce no meaning" in refusal
