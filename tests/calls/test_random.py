import jax
import numpy as np
import pytest
import scipy.stats
from drawing import one_op, tensor, type_of
from jax import lax

OUTPUTS = [((), np.uint32), ((7,), np.uint8), ((3, 4, 5), np.uint32), ((3, 51), np.uint16)]
OUTPUTS += [((3, 33), np.uint64)]


@pytest.mark.parametrize("algorithm", list(lax.RandomAlgorithm))
def test_bits_are_xla_s(like_jax, algorithm):
    def fn(key):
        return [lax.rng_bit_generator(key, *output, algorithm) for output in OUTPUTS]

    # The counter is about to carry.
    like_jax(fn, np.array([0x0123456789ABCDEF, 2**64 - 3], np.uint64))


def test_philox_with_a_counter_of_128_bits(expect):
    """The vector for all ones that Random123 publishes; the counter then wraps."""
    state = np.full(3, 2**64 - 1, np.uint64)
    types = [type_of(state), tensor(np.uint32, 4)]
    algorithm = "rng_algorithm = #stablehlo<rng_algorithm PHILOX>"
    bits = np.array([0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD], np.uint32)
    wanted = [np.array([2**64 - 1, 0, 0], np.uint64), bits]
    expect(one_op("rng_bit_generator", algorithm, [state], types), [state], wanted)


def drawing_twice(element, distribution):
    scalar, result = f"tensor<{element}>", f"tensor<5000x{element}>"
    op = f"""stablehlo.rng %a, %b, %shape, distribution = {distribution}
        : ({scalar}, {scalar}, tensor<1xi64>) -> {result}"""
    return f"""func.func @main(%a: {scalar}, %b: {scalar}) -> ({result}, {result}) {{
      %shape = stablehlo.constant dense<5000> : tensor<1xi64>
      %0 = {op}
      %1 = {op}
      return %0, %1 : {result}, {result}
    }}"""


@pytest.mark.parametrize(("element", "dtype"), [("f32", np.float32), ("f64", np.float64)])
@pytest.mark.parametrize(
    ("name", "law"), [("UNIFORM", scipy.stats.uniform(2, 3)), ("NORMAL", scipy.stats.norm(2, 5))]
)
def test_rng_follows_its_distribution(run, element, dtype, name, law):
    native, evaluated = run(drawing_twice(element, name), dtype(2), dtype(5))
    np.testing.assert_allclose(native, evaluated, atol=1e-4)
    assert scipy.stats.kstest(np.ravel(native), law.cdf).pvalue > 1e-3
    assert abs(np.corrcoef(native)[0, 1]) < 0.05


def test_rng_leaves_out_the_end_of_its_interval(run):
    for numbers in run(drawing_twice("i32", "UNIFORM"), np.int32(-2), np.int32(3)):
        assert set(np.ravel(numbers)) == {-2, -1, 0, 1, 2}
    for numbers in run(drawing_twice("f16", "UNIFORM"), np.float16(1024), np.float16(1026)):
        assert set(np.ravel(numbers)) == {1024, 1025}


def test_rng_differs_between_trips_and_seeds(run, hlorun):
    def fn(low):
        return lax.scan(lambda c, _: (c, lax.rng_uniform(low, 1.0, ())), 0, length=20)[1]

    text = jax.jit(fn).lower(0.0).as_text()
    first, again, other = (run(text, np.float64(0), flags=["--seed", s])[0][0] for s in "778")
    np.testing.assert_array_equal(first, again)
    assert len({*first, *other}) == 40
    assert "whole number" in hlorun("run", "program.mlir", "0", "--seed", "-1", status=2).stderr
