"""The types of under 16 bits, against ml_dtypes and Python's integers."""

import ml_dtypes
import numpy as np
import pytest

F8 = ["e3m4", "e4m3", "e4m3fn", "e4m3fnuz", "e4m3b11fnuz", "e5m2", "e5m2fnuz", "e8m0fnu"]
NAMES = ["float4_e2m1fn", "float6_e2m3fn", "float6_e3m2fn", *(f"float8_{name}" for name in F8)]
FLOATS = [np.dtype(getattr(ml_dtypes, name)) for name in NAMES]
INTEGERS = [np.dtype(getattr(ml_dtypes, name)) for name in ("int2", "int4", "uint2", "uint4")]


def all_values(dtype):
    info = ml_dtypes.iinfo if dtype in INTEGERS else ml_dtypes.finfo
    return np.arange(1 << info(dtype).bits, dtype=np.uint8).view(dtype)


def all_pairs(dtype):
    return [x.ravel() for x in np.meshgrid(all_values(dtype), all_values(dtype))]


def compare(direction, kind=""):
    kind = kind and f", compare_type = #stablehlo<comparison_type {kind}>"
    return f"{{comparison_direction = #stablehlo<comparison_direction {direction}>{kind}}}"


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_floats_convert(suite, dtype):
    values = all_values(dtype)
    finite = np.unique(values.astype(np.float32))
    finite = finite[np.isfinite(finite)]
    ties = finite[1:] / 2 + finite[:-1] / 2
    beyond = finite[-1] * np.float32([1.03, 1.07, 1.13, 1.3, 1.6, 2, -2, np.inf, -np.inf, np.nan])
    points = np.concatenate([finite, ties, np.nextafter(ties, 0), np.nextafter(ties, 1e38), beyond])
    with suite:
        suite.op("convert", [values], values.astype(np.float32))
        suite.op("convert", [values], values.astype(np.float64))
        suite.op("convert", [points], points.astype(dtype))
        # An f64 this close to a tie must not be rounded to f32 on its way.
        above = np.nextafter(ties.astype(np.float64), np.inf)[1:]
        suite.op("convert", [above], finite[2:].astype(dtype))
        small = np.arange(1, 40, dtype=np.int32)
        suite.op("convert", [small], small.astype(np.float32).astype(dtype))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_floats_round_after_each_op(suite, dtype):
    x, y = all_pairs(dtype)
    a, b = x.astype(np.float64), y.astype(np.float64)
    with suite:
        for name in ("add", "multiply", "divide", "maximum"):
            suite.op(name, [x, y], getattr(np, name)(a, b).astype(dtype))
        suite.op("negate", [x[:256]], (-a[:256]).astype(dtype))
        suite.op("compare", [x[::97], y[::97]], a[::97] < b[::97], compare("LT"))


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_integers_wrap(suite, dtype):
    info = ml_dtypes.iinfo(dtype)
    mask = (1 << info.bits) - 1
    x, y = all_pairs(dtype)
    a, b = x.astype(np.int64), y.astype(np.int64)
    quotient = np.where(b == 0, -1, np.trunc(a / b)).astype(np.int64)
    signed = (a & mask) - 2 * (a & (mask + 1) // 2)

    def wrapped(exact):
        return (np.asarray(exact) & mask).astype(np.uint8).view(dtype)

    floats = np.float32([-99, -8.9, -1.5, -0.5, 0.9, 1.5, 3.9, 7.5, 15.5, 99, np.inf])
    with suite:
        for name, exact in {
            "add": a + b,
            "multiply": a * b,
            "divide": quotient,
            "remainder": a - quotient * b,
            "minimum": np.minimum(a, b),
            "xor": a ^ b,
            "shift_left": a << (b & mask),
            "shift_right_logical": (a & mask) >> (b & mask),
            "shift_right_arithmetic": signed >> (b & mask),
        }.items():
            suite.op(name, [x, y], wrapped(exact))
        suite.op("not", [x], wrapped(~a))
        suite.op("popcnt", [x], wrapped(np.bitwise_count(a & mask)))
        leading = [info.bits - int(n).bit_length() for n in a & mask]
        suite.op("count_leading_zeros", [x], wrapped(leading))
        suite.op("compare", [x, y], a > b, compare("GT"))
        suite.op("convert", [x], a.astype(np.float32))
        suite.op("convert", [a * 5], wrapped(a * 5))
        suite.op("convert", [floats], wrapped(np.clip(floats, info.min, info.max).astype(int)))


def test_bitcasts_put_the_first_piece_lowest(suite):
    words = np.uint16([0x1234, 0xFEDC, 0x8001] * 30)
    with suite:
        for dtype, bits in ((ml_dtypes.int4, 4), (ml_dtypes.uint2, 2), (np.bool_, 1)):
            pieces = words[:, None] >> np.arange(0, 16, bits) & (1 << bits) - 1
            pieces = pieces.astype(np.uint8).view(dtype)
            suite.op("bitcast_convert", [words], pieces)
            suite.op("bitcast_convert", [pieces], words.view(np.int16))
        packed = words.view(np.uint8)
        halves = np.stack([packed & 15, packed >> 4], -1).view(ml_dtypes.int4)
        suite.op("bitcast_convert", [packed], halves)
        suite.op("bitcast_convert", [halves], packed)
        nibbles = all_values(np.dtype(ml_dtypes.uint4))
        suite.op("bitcast_convert", [nibbles], nibbles.view(ml_dtypes.float4_e2m1fn))


def test_tf32_keeps_ten_digits(suite):
    text = """func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
      %0 = stablehlo.convert %x : (tensor<3xf32>) -> tensor<3xtf32>
      %1 = stablehlo.multiply %0, %0 : tensor<3xtf32>
      %2 = stablehlo.convert %1 : (tensor<3xtf32>) -> tensor<3xf32>
      return %2 : tensor<3xf32> }"""
    x = np.float32([1.2345, -77.7, 3e30])
    squares = np.square(x[:2].astype(np.float16)).astype(np.float32)  # f16 has as many
    with suite:
        suite.function(text, [x], np.append(squares, np.float32(np.inf)))


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.int4, ml_dtypes.bfloat16])
def test_tensor_ops_match_xla(suite, dtype):
    import jax.numpy as jnp
    from jax import lax

    x = np.random.default_rng(0).integers(-2, 3, (20, 24)).astype(dtype)

    def function(x, i):
        return (
            lax.reduce(x, dtype(-4), lax.max, (1,)),
            lax.sort(x),
            x[i].at[2, i].set(x[0, :4]),
            jnp.pad(lax.dynamic_slice_in_dim(x, i[0], 3), 2),
        )

    with suite:
        suite.jax(function, x, np.int32([3, 0, 19, 7]))


@pytest.mark.parametrize(
    ("operand", "result"),
    [
        (ml_dtypes.bfloat16, np.float32),
        (ml_dtypes.bfloat16, ml_dtypes.bfloat16),
        (np.float16, np.float16),
        (np.float32, np.float64),
        (ml_dtypes.float8_e4m3fn, np.float32),
        (ml_dtypes.int4, np.int32),
        (np.int8, np.int32),
        (np.int8, np.int8),
        (np.int8, np.float32),
        (np.uint8, np.int32),
        (np.int16, np.int64),
        (np.uint16, np.uint16),
    ],
)
def test_contractions_sum_in_their_result_type(suite, operand, result):
    x = np.random.default_rng(1).integers(-100, 100, (1, 70, 40)).astype(operand)
    exact = x.astype(np.float64).astype(np.int64)
    if np.dtype(result).itemsize == 2 and "float" in np.dtype(result).name:
        exact = exact // 10
        x = exact.astype(operand)
    dot = "{dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], "
    dot += "rhs_contracting_dimensions = [1]>}"
    conv = "{dimension_numbers = #stablehlo.conv<[b, 0, f]x[o, 0, i]->[b, 0, f]>, "
    conv += "feature_group_count = 1 : i64, batch_group_count = 1 : i64}"
    windows = np.lib.stride_tricks.sliding_window_view(exact, 2, axis=1)
    convolved = np.einsum("bxit,oti->bxo", windows, exact.reshape(35, 2, 40))
    with suite:
        suite.op("dot_general", [x[0], x[0]], (exact[0] @ exact[0].T).astype(result), dot)
        suite.op("convolution", [x, x.reshape(35, 2, 40)], convolved.astype(result), conv)


def test_a_cumulative_sum_of_bf16_keeps_growing(suite):
    window = """({ ^bb0(%x: tensor<bf16>, %y: tensor<bf16>):
      %z = stablehlo.add %x, %y : tensor<bf16>  stablehlo.return %z : tensor<bf16> })
      {window_dimensions = array<i64: 999>, padding = dense<[[998, 0]]> : tensor<1x2xi64>}"""
    inputs = [np.ones(999, ml_dtypes.bfloat16), ml_dtypes.bfloat16(0)]
    with suite:
        suite.op("reduce_window", inputs, np.arange(1, 1000).astype(ml_dtypes.bfloat16), window)
