"""Ops that native code computes by a formula of its own, over the whole range, against NumPy."""

import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from cases import Case
from workloads import Workload, write_case


def results_of(hlorun, folder, fn, *args):
    write_case(Workload("test", fn, args), folder)
    case = Case.load(folder)
    hlorun("run", case.program, *case.inputs, "--output", "results")
    return [np.load(path) for path in sorted((folder / "results").iterdir())]


def assert_same_signs(got, want):
    assert (np.signbit(got) == np.signbit(want))[~np.isnan(want)].all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_remainders_are_exact(hlorun, tmp_path, dtype):
    def fn(x, y):
        return lax.rem(x, y), lax.rem(x, y[0]), lax.rem(x[0], y)

    rng, info = np.random.default_rng(0), np.finfo(dtype)
    special = np.array([0, -0.0, np.inf, -np.inf, np.nan, info.max, info.smallest_subnormal], dtype)
    y = np.ldexp(rng.normal(size=4001), rng.integers(info.minexp - 9, 60, 4001)).astype(dtype)
    # Sorted, so that whole vectors stay below the largest quotient that is computed in line.
    near_multiple = y * np.sort(np.rint(2 ** rng.uniform(-2, info.nmant + 3, 4001))).astype(dtype)
    x = np.nextafter(near_multiple, near_multiple * rng.choice([0, 1, 2], 4001).astype(dtype))
    x, y = np.append(x, special.repeat(7)), np.append(y, np.tile(special, 7))
    with np.errstate(invalid="ignore"):
        expected = np.fmod(x, y), np.fmod(x, y[0]), np.fmod(x[0], y)
    for got, want in zip(results_of(hlorun, tmp_path, fn, x, y), expected, strict=True):
        np.testing.assert_array_equal(got, want)
        assert_same_signs(got, want)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_roots_and_tangents_are_within_two_ulp(hlorun, tmp_path, dtype):
    def fn(x, library=jnp):
        powers = [library.power(x, x.dtype.type(exponent)) for exponent in (-1.5, -0.5, 1.5)]
        # In doubles, these two are the C library's.
        return [*powers, library.tan(x), library.cbrt(x)] if dtype == np.float32 else powers

    rng, info = np.random.default_rng(0), np.finfo(dtype)
    x = np.ldexp(rng.normal(size=3000), rng.integers(info.minexp - 9, info.maxexp - 3, 3000))
    x = np.concatenate([x, rng.normal(size=3000), [0, -0.0, np.inf, -np.inf, np.nan]]).astype(dtype)
    with np.errstate(all="ignore"):
        expected = [exact.astype(dtype) for exact in fn(x.astype(np.longdouble), np)]
    for got, want in zip(results_of(hlorun, tmp_path, fn, x), expected, strict=True):
        np.testing.assert_allclose(got, want, rtol=2 * info.eps, atol=2 * info.smallest_subnormal)
        assert_same_signs(got, want)
