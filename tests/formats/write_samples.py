"""Writes the samples that damage_test.c cuts and corrupts: python write_samples.py"""

from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from exporters import serialize
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P
from jaxlib.mlir.dialects import stablehlo


def plain(p, n):
    x = jnp.pad(p["x"] @ np.float32([[1, 2], [3, 4]]), 1)[1:, ::2]
    x = jax.lax.while_loop(lambda x: x.sum() < n, lambda x: jnp.where(np.arange(2) > 0, x, 2.0), x)
    return jax.lax.reduce_window(x, 0.0, jax.lax.add, (2, 1), (1, 1), "SAME")


def sharded(p, n):
    mesh = Mesh(np.array(jax.devices()[:1]), ("a",))
    total = jax.shard_map(lambda x: jax.lax.psum(x, "a"), mesh=mesh, in_specs=P("a"), out_specs=P())
    return jax.lax.linalg.cholesky(total(plain(p, n)[:2]), symmetrize_input=False)


if __name__ == "__main__":
    jax.config.update("jax_hlo_source_file_canonicalization_regex", ".*/")
    jax.config.update("jax_traceback_in_locations_limit", 1)
    args = {"x": np.ones((2, 2), np.float32)}, np.int32(1)
    files = serialize(sharded, *args, donate_argnums=0)[0]
    files["oldest"] = stablehlo.serialize_portable_artifact_str(
        jax.jit(plain).lower(*args).as_text(), "0.9.0"
    )
    folder = Path(__file__).with_name("samples")
    folder.mkdir(exist_ok=True)
    for kind in "oldest", "export", "optimized", "proto":
        (folder / kind).write_bytes(files[kind])
