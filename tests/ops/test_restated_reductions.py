"""Reductions that the compiler restates, and ones that only look like them."""

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax

# Short and long rows, rows with a remainder, several chunks, and few and many columns.
SEARCHES = [((9, 70), 1), ((4, 256), 1), ((4, 301), 1), ((33001,), 0), ((517, 5), 0)]
SEARCHES += [((5, 90), 0), ((1501, 24), 0), ((2, 300, 4), 1)]
DTYPES = [np.float32, np.float64, ml_dtypes.bfloat16, np.int8, np.uint32, np.int64, np.bool_]


def samples(shape, axis, dtype):
    """Ties, a best that comes last, and for floats NaNs, signed zeros and only infinities."""
    rng = np.random.default_rng(0)
    ties = rng.integers(0, 100, shape) if dtype != np.bool_ else rng.random(shape) < 0.02
    late = np.zeros(shape)
    np.moveaxis(late, axis, 0)[-1] = 1
    found = [ties, late, 1 - late]
    if jnp.issubdtype(dtype, jnp.floating):
        rare = rng.random(shape) < 3 / shape[axis]
        found += [np.where(rare, np.nan, ties), np.where(ties % 2, 0.0, -0.0)]
        found += [np.full(shape, -np.inf), np.full(shape, np.inf)]
    return np.stack(found).astype(dtype)


@pytest.mark.parametrize("dtype", DTYPES, ids=lambda dtype: np.dtype(dtype).name)
def test_the_first_best_wins(suite, dtype):
    with suite:
        for shape, axis in SEARCHES:
            x = samples(shape, axis, dtype)

            def both(x, axis=axis + 1):
                return [x.argmax(axis), x.argmin(axis)]

            suite.jax(both, x, expected=both(x.astype(np.float64)))


def keeps_first(x, i, y, j):
    return (x > y) | (x == y) & (i < j)


LOOKALIKES = {
    "the last best": (lambda x, i, y, j: (x > y) | (x == y) & (i > j), {}),
    "values against indices": (lambda x, i, y, j: (x > y) | (x == y) & (x < j), {}),
    "a floor": (keeps_first, {"floor": 200}),
    "a negative initial index": (keeps_first, {"start": -1}),
    "indices of the other axis": (keeps_first, {"counted": 0}),
}


def fold_rows(keeps, x, indices, floor, start):
    value, index = np.full(len(x), floor), np.full(len(x), start)
    for y, j in zip(x.T, indices.T, strict=True):
        kept = keeps(value, index, y, j)
        value, index = np.where(kept, value, y), np.where(kept, index, j)
    return index.astype(np.int32)


@pytest.mark.parametrize("name", LOOKALIKES)
def test_other_searches_keep_their_meaning(suite, name):
    keeps, options = LOOKALIKES[name]
    least = np.iinfo(np.int32).min
    floor, start = options.get("floor", least), options.get("start", 0)
    counted = options.get("counted", 1)
    x = np.random.default_rng(0).integers(0, 20, (3, 400), np.int32)
    x[1] = least

    def reducer(best, other):
        kept = keeps(*best, *other)
        return tuple(lax.select(kept, a, b) for a, b in zip(best, other, strict=True))

    def search(x):
        indices = lax.broadcasted_iota(np.int32, x.shape, counted)
        return lax.reduce((x, indices), (np.int32(floor), np.int32(start)), reducer, (1,))[1]

    expected = fold_rows(keeps, x, np.indices(x.shape)[counted], floor, start)
    with suite:
        suite.jax(search, x, expected=[expected])


@pytest.mark.parametrize("shape", [(70001,), (300, 5)])
def test_independent_and_crossed_results(suite, shape):
    x = np.random.default_rng(0).integers(-999, 999, shape, np.int32)

    def independent(x):
        def reducer(a, b):
            return jnp.maximum(a[0], b[0]), b[1] + a[1], a[2] ^ b[2]

        initial = np.float32(-np.inf), np.int32(7), np.int32(0)
        return lax.reduce((x.astype(np.float32), x, x), initial, reducer, (0,))

    def crossed(x):
        zeros = np.int32(0), np.int32(0)
        return lax.reduce((x, 2 * x), zeros, lambda a, b: (a[0] + b[1], a[1] + b[0]), (0,))

    total = x.sum(0, np.int32)
    with suite:
        expected = [x.max(0).astype(np.float32), total + np.int32(7), np.bitwise_xor.reduce(x)]
        suite.jax(independent, x, expected=expected)
        suite.jax(crossed, x, expected=[2 * total, total])


@pytest.mark.parametrize(("extra", "step"), [(0, "scan"), (1, "reduction")])
def test_a_running_total_of_any_reducer(suite, hlorun, tmp_path, extra, step):
    """It is a scan unless the padding counts."""
    x = np.random.default_rng(0).integers(0, 9, 300, np.int32)

    def total(x):
        def reducer(a, b):
            return jnp.minimum(a + b + extra, 1000)

        return lax.reduce_window(x, np.int32(0), reducer, (300,), (1,), [(299, 0)])

    with suite:
        suite.jax(total, x, expected=[np.minimum(x.cumsum(dtype=np.int32) + 300 * extra, 1000)])
    (tmp_path / "total.mlir").write_text(jax.jit(total).lower(x).as_text())
    assert f"{step}: reduce_window" in hlorun("inspect", "--plan", "total.mlir").stdout
