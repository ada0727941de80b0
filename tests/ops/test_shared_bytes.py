"""Values that may share their operand's memory, or be it: rejoined slices and bitcasts."""

import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

WORDS = np.random.default_rng(0).integers(0, 2**32, (40, 30), np.uint32)

JOINS = {
    "in order": lambda x: [x[3:9], x[9:9], x[9:20]],
    "with a gap": lambda x: [x[3:9], x[10:20]],
    "exchanged": lambda x: [x[9:20], x[3:9]],
    "of other columns": lambda x: [x[3:9, :20], x[9:20, 10:]],
    "with strides": lambda x: [lax.slice_in_dim(x, 0, 9, 2), lax.slice_in_dim(x, 9, 20, 2)],
    "of two tensors": lambda x: [x[3:9], (x + 1)[9:20]],
}


@pytest.mark.parametrize("name", JOINS)
def test_slices_join(suite, name):
    with suite:
        suite.jax(lambda x: jnp.concatenate(JOINS[name](x)), WORDS)


def as_bytes(x):
    return lax.bitcast_convert_type(x, np.uint8)


def as_words(x):
    return lax.bitcast_convert_type(x, np.uint32)


def poked(x, i):
    return as_words(as_bytes(x).at[i, 1].add(1))


BITCASTS = {
    "of an argument that is also a result": lambda x, i: (poked(x, i), x),
    "of a value that is needed later": lambda x, i: poked(x * 3, i) ^ jnp.sort(x * 3),
    "of loop state": lambda x, i: lax.fori_loop(0, i, lambda j, y: poked(y, j), x),
    "of an outer value": lambda x, i: lax.fori_loop(0, i, lambda j, y: y + poked(x, j), x),
    "of exchanged state": lambda x, i: lax.fori_loop(
        0, i, lambda j, pair: (as_words(pair[1]), as_bytes(pair[0]).at[j].add(1)), (x, as_bytes(~x))
    ),
    "in one branch": lambda x, i: lax.cond(i > 2, as_bytes, lambda y: as_bytes(y + 1), x * 3),
}


@pytest.mark.parametrize("rows", [2, 40])
@pytest.mark.parametrize("name", BITCASTS)
def test_bitcasts_leave_their_operands_alone(suite, name, rows):
    with suite:
        for trips in (1, 5):
            suite.jax(BITCASTS[name], WORDS[:rows, : rows + 6], np.int32(trips))


def test_a_transform_reads_and_writes_in_place(hlorun, tmp_path):
    (tmp_path / "fft.mlir").write_text("""
      !z = tensor<512x64xcomplex<f32>>
      func.func @main(%x: !z) -> !z {
        %y = stablehlo.fft %x, type = FFT, length = [64] : (!z) -> !z
        return %y : !z
      }""")
    plan = hlorun("inspect", "--plan", "fft.mlir").stdout
    assert int(plan.split("workspace: ")[1].split()[0]) < 512 * 64 * 8
