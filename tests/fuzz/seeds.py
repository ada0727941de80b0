"""The inputs that the fuzzers start from: the tests' fixtures, and small files of every kind."""

import io
import json
import sys
import zipfile
from pathlib import Path
from unittest import mock

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
from jax import lax
from safetensors.numpy import save

TESTS = Path(__file__).parents[1]
sys.path += [str(TESTS / "formats"), str(TESTS / "limits")]
import test_extreme_sizes as extremes  # noqa: E402
from exporters import serialize  # noqa: E402

TARGET_OF_FORMAT = {
    "text": "mlir_text",
    "artifact": "bytecode",
    "oldest": "bytecode",
    "export": "jax_export",
    "hlo": "hlo_text",
    "optimized": "hlo_text",
    "proto": "hlo_proto",
}


def loop(x, i):
    return lax.fori_loop(0, 3, lambda k, y: y.at[k].set(y[i[0]] * 2), x)


def convolve(x, _):
    kernel = jnp.stack([x[:2, :3]] * 4)[:, None]
    return lax.conv_general_dilated(x[None, None], kernel, (2, 1), "SAME", (1, 1), (1, 2))


def pool(x):
    return lax.reduce_window(x, -jnp.inf, lax.max, (2, 3), (2, 1), "SAME")


# Each takes a matrix and three indices. No two sizes are alike, so each can change on its own.
FUNCTIONS = [
    loop,
    convolve,
    lambda x, i: pool(x),
    lambda x, i: jax.grad(lambda x: pool(x).sum())(x),
    lambda x, i: jnp.tanh(x @ x.T + 1),
    lambda x, i: jnp.einsum("bi,bj->bij", x, x).sum(0),
    lambda x, i: jax.nn.softmax(x),
    lambda x, i: (x.argmax(0), jnp.cumsum(x, 1)),
    lambda x, i: (x[i], x[i, i]),
    lambda x, i: x.at[i].add(x[:3]),
    lambda x, i: lax.dynamic_update_slice(x, lax.dynamic_slice(x, i[:2], (2, 5)), i[1:]),
    lambda x, i: lax.pad(x, 0.0, ((1, -2, 1), (0, 2, 0)))[1:, ::2],
    lambda x, i: jnp.concatenate([x, x[::-1]]).T.reshape(-1),
    lambda x, i: (jnp.argsort(x), lax.top_k(x, 2)),
    lambda x, i: lax.switch(i[0], [jnp.exp, jnp.sin, lambda x: x**x], x),
    lambda x, i: (jnp.fft.irfft(jnp.fft.rfft(x)), jnp.fft.fft2(x)),
    lambda x, i: lax.linalg.triangular_solve(x[:, :6], x, left_side=True),
    lambda x, i: (lax.linalg.cholesky(x[:, :6]), lax.linalg.lu(x)),
    lambda x, i: lax.rng_bit_generator(jnp.tile(i[:1], 4).astype("uint32"), x.shape),
    lambda x, i: (x.view("uint8"), x.astype("int32") % i[0] >> i[1], lax.reduce_precision(x, 5, 2)),
    lambda x, i: jnp.where(jnp.tri(*x.shape, dtype=bool), lax.erf(x), np.float32(range(11))),
]
DYNAMIC_FUNCTIONS = [
    lambda x: jnp.pad(x, 1)[1:] * jnp.arange(13.0),
    lambda x: jnp.concatenate([x, x]).reshape(-1, 2).mean(0),
    lambda x: jnp.cumsum(x[jnp.arange(x.shape[0])[::-1]], 0),
]


def programs():
    jax.config.update("jax_traceback_in_locations_limit", 0)
    args = np.ones((6, 11), np.float32), np.arange(3, dtype=np.int32)
    for function in FUNCTIONS:
        yield from serialize(function, *args)[0].items()
        yield "plain", jax.jit(function).lower(*args).as_text().encode()
    open_matrix = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n, 11"), np.float32)
    for function in DYNAMIC_FUNCTIONS:
        exported = jax.export.export(jax.jit(function))(open_matrix)
        yield "plain", exported.mlir_module().encode()
        yield "export", bytes(exported.serialize())
    for name in extremes.CASES:
        yield "plain", extremes.program(name, "argument").encode()
    for path in (TESTS / "formats/samples").iterdir():
        yield path.name, path.read_bytes()
    for path in TESTS.rglob("*.mlir"):
        yield "plain", path.read_bytes()


def written(write, *args, **named):
    out = io.BytesIO()
    write(out, *args, **named)
    return out.getvalue()


def tensor_files():
    matrix = np.arange(6).reshape(2, 3)
    arrays = {"w": matrix.astype("f4"), "a.b": matrix > 2, "c": np.float64([])}
    odd = [matrix.astype(">c8"), matrix.astype("i2").T, matrix.astype(ml_dtypes.bfloat16)]
    for array in [*arrays.values(), *odd]:
        yield "npy", written(np.save, array)
    for write in np.savez, np.savez_compressed:
        yield "npz", written(write, **arrays)
        with mock.patch.object(zipfile, "ZIP64_LIMIT", 10):
            yield "npz", written(write, w=matrix)
    yield "safetensors", save(arrays, {"format": "np"})
    yield "safetensors", save({"w": odd[2]})
    yield "shard_index", json.dumps({"metadata": {}, "weight_map": {"w": "shard"}}).encode()
    places = [("input_arg", 0), ("parameter", -1), ("constant", 0), ("input_arg", 1)]
    *used, unused = ({"type_": kind, "position": at, "name": "w"} for kind, at in places)
    meta = {"input_locations": used, "unused_inputs": [[unused, {"shape": [2], "dtype": "int64"}]]}
    yield "torch_xla", json.dumps(meta).encode()


def seeds():
    """Pairs of a target and an input."""
    yield from tensor_files()
    for kind, content in programs():
        if kind in TARGET_OF_FORMAT:
            yield TARGET_OF_FORMAT[kind], content
        if kind == "plain":
            yield "mlir_text", content
        if kind in ("plain", "hlo"):
            yield "run", content
