"""Writes statistics.hlo.pb, the HloModuleProto that run.c loads."""

from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp


def statistics(x: jax.Array, w: jax.Array, scale: jax.Array) -> tuple[jax.Array, jax.Array]:
    y = scale * (x @ w)
    return y, y.sum()


if __name__ == "__main__":
    jax.config.update("jax_traceback_in_locations_limit", 0)
    shapes = [jax.ShapeDtypeStruct(shape, jnp.float32) for shape in [(2, 3), (3,), ()]]
    computation: Any = jax.jit(statistics).lower(*shapes).compiler_ir("hlo")
    path = Path(__file__).with_name("statistics.hlo.pb")
    path.write_bytes(computation.as_serialized_hlo_module_proto())
