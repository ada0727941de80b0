"""Exports AdamW with symbolic sizes into a folder, with JAX's own results at a few sizes.

Each line of the folder's sizes.txt has a file BATCHxEMB.f32: the parameters, gradients and two
moments, and then the parameters and moments after three steps, as raw floats.
"""

import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

SIZES = [(128, 256), (1, 1), (7, 33), (300, 64)]
STEPS = 3
RATE = 1e-3


def adamw(
    params: jax.Array, grads: jax.Array, m: jax.Array, v: jax.Array, step: jax.Array
) -> tuple[jax.Array, jax.Array, jax.Array]:
    m = 0.9 * m + 0.1 * grads
    v = 0.999 * v + 0.001 * grads * grads
    update = m / (1 - 0.9**step) / (jnp.sqrt(v / (1 - 0.999**step)) + 1e-8)
    return params - RATE * (update + 0.01 * params), m, v


def exported() -> jax.export.Exported:
    matrix = jax.ShapeDtypeStruct(jax.export.symbolic_shape("batch_size, emb_dim"), jnp.float32)
    scalar = jax.ShapeDtypeStruct((), jnp.float32)
    return jax.export.export(jax.jit(adamw))(matrix, matrix, matrix, matrix, scalar)


def write_sample(folder: Path, shape: tuple[int, int]) -> None:
    inputs = np.random.default_rng(0).standard_normal((4, *shape), np.float32)
    inputs[3] **= 2
    params, grads, m, v = inputs
    for step in range(1, STEPS + 1):
        params, m, v = jax.jit(adamw)(params, grads, m, v, np.float32(step))
    np.stack([*inputs, params, m, v]).tofile(folder / f"{shape[0]}x{shape[1]}.f32")


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "adamw.mlir").write_text(exported().mlir_module())
    (folder / "sizes.txt").write_text("".join(f"{batch}x{emb}\n" for batch, emb in SIZES))
    for shape in SIZES:
        write_sample(folder, shape)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: export.py FOLDER")
    main(Path(sys.argv[1]))
