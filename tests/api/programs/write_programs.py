"""Writes the programs of allocation_test.c: python write_programs.py"""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def complex_numbers(x):
    z = jnp.fft.rfft(x)
    return jnp.abs(jnp.exp(z) @ z.T).astype(jnp.float8_e4m3fn)


def linear_algebra(x):
    a = x[:, :3] + 3 * jnp.eye(3)
    lower = lax.linalg.cholesky(a, symmetrize_input=False)
    return lax.linalg.lu(a)[0], lower, lax.linalg.eigh(a, symmetrize_input=False)[1]


def large_tensors(x):
    y = lax.conv(x[None, None], x[None, None, :2, :3], (1, 1), "SAME")[0, 0]
    y = lax.fori_loop(0, 2, lambda i, y: y.at[i].set(y[i + 1] * 2), y)
    return lax.sort(y), lax.top_k(jax.nn.softmax(y @ x.T), 2)


def dynamic_shapes(x):
    return jnp.pad(x, 1).sum(0), jnp.concatenate([x, x]) @ x.T


if __name__ == "__main__":
    jax.config.update("jax_traceback_in_locations_limit", 0)
    for function, shape in [
        (complex_numbers, "3, 4"),
        (linear_algebra, "3, 4"),
        (large_tensors, "9, 20"),
        (dynamic_shapes, "n, 4"),
    ]:
        argument = jax.ShapeDtypeStruct(jax.export.symbolic_shape(shape), np.float32)
        exported = jax.export.export(jax.jit(function))(argument)
        Path(__file__).with_name(function.__name__).write_bytes(exported.mlir_module_serialized)
