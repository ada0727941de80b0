"""Single ops and small programs over many shapes, layouts and types, to find cliffs in speed."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from workloads import WORKLOADS, Array, Draw, Workload

Shape = tuple[int, ...]
SWEEP: dict[str, Callable[[Draw], Workload]] = {}

# A result is rounded to its type, and the two engines add in different orders.
TOLERANCE = {"f32": 1e-4, "f64": 1e-9, "bf16": 2e-2, "f16": 2e-3, "c64": 1e-4}


def draw(d: Draw, dtype: str, shape: Shape) -> Array:
    if dtype == "i8":
        return (d.i32(256, *shape) - 128).astype(np.int8)
    if dtype.startswith("below"):
        return d.i32(int(dtype.removeprefix("below")), *shape)
    if dtype == "c64":
        return d.f32(*shape) + 1j * d.f32(*shape)
    return d.f64(*shape).astype({"f32": "f4", "f64": "f8", "f16": "f2"}.get(dtype, jnp.bfloat16))


def label(*shapes: Shape) -> str:
    return "_".join("x".join(map(str, shape)) for shape in shapes)


def add(name: str, fn: Callable[..., Any], *shapes: Shape, types: str = "f32") -> None:
    """`types` names the arguments' types in order; the last one serves for all that follow."""
    names = types.split()
    names += names[-1:] * (len(shapes) - len(names))

    def make(d: Draw) -> Workload:
        args = tuple(draw(d, *pair) for pair in zip(names, shapes, strict=True))
        return Workload(name.split("_")[0], fn, args, rtol=TOLERANCE.get(names[0], 0))

    suffix = "" if names[0] == "f32" else f"_{names[0]}"
    SWEEP[f"{name}_{label(*shapes[:2])}{suffix}"] = make


def add_matmuls() -> None:
    for n in (1, 3, 8, 16, 31, 64, 100, 128, 255, 512, 1000, 2048):
        add("matmul", jnp.matmul, (n, n), (n, n))
    skinny = [(1, 2048, 2048), (2048, 2048, 1), (4, 1024, 1024), (1024, 1024, 4), (1024, 4, 1024)]
    for m, k, n in [*skinny, (16, 2048, 2048), (16, 2048, 16), (2048, 64, 64), (33, 777, 129)]:
        add("matmul", jnp.matmul, (m, k), (k, n))
    for b, n in [(4096, 2), (4096, 3), (4096, 4), (1024, 8), (256, 16), (64, 64), (8, 256)]:
        add("matmul", jnp.matmul, (b, n, n), (b, n, n))
    add("matmul_bv", partial(jnp.einsum, "bij,bj->bi"), (1024, 12, 12), (1024, 12))
    for n in (64, 512):
        for name, spec in [("nt", "ik,jk->ij"), ("tn", "ki,kj->ij"), ("tt", "ki,jk->ij")]:
            add(f"matmul_{name}", partial(jnp.einsum, spec), (n, n), (n, n))
    add("matmul_nt", partial(jnp.einsum, "ik,jk->ij"), (8, 2048), (2048, 2048))
    for dtype in ("f64", "bf16", "i8"):
        wide = np.int32 if dtype == "i8" else None
        product = partial(jnp.matmul, preferred_element_type=wide)
        for m, k, n in [(31, 31, 31), (128, 128, 128), (1024, 1024, 1024), (1, 2048, 2048)]:
            add("matmul", product, (m, k), (k, n), types=dtype)


def add_convolution(name: str, image: Shape, kernel: Shape, stride: int, groups: int) -> None:
    """`image` is NHWC and `kernel` HWIO. Adds both layouts, each with both gradients."""
    (n, h, w, c), (kh, kw, i, o) = image, kernel
    out = -(-h // stride), -(-w // stride)
    layouts = {
        ("NHWC", "HWIO"): (image, kernel, (n, *out, o)),
        ("NCHW", "OIHW"): ((n, c, h, w), (o, i, kh, kw), (n, o, *out)),
    }
    for (data, weights), shapes in layouts.items():
        conv = partial(
            lax.conv_general_dilated,
            window_strides=(stride, stride),
            padding="SAME",
            dimension_numbers=(data, weights, data),
            feature_group_count=groups,
        )

        def gradient(which: int, x: Array, k: Array, dy: Array, conv: Any = conv) -> Array:
            return jax.vjp(conv, x, k)[1](dy)[which]

        prefix = f"conv_{name}_{data.lower()}"
        add(prefix, conv, *shapes[:2])
        add(f"{prefix}_dx", partial(gradient, 0), *shapes)
        add(f"{prefix}_dk", partial(gradient, 1), *shapes)


def add_convolutions() -> None:
    add_convolution("plain", (4, 28, 28, 64), (3, 3, 64, 64), 1, 1)
    add_convolution("1x1", (4, 28, 28, 128), (1, 1, 128, 256), 1, 1)
    add_convolution("strided", (4, 56, 56, 32), (3, 3, 32, 64), 2, 1)
    add_convolution("stem", (1, 128, 128, 3), (7, 7, 3, 32), 2, 1)
    add_convolution("depthwise", (2, 56, 56, 64), (3, 3, 1, 64), 1, 64)
    add_convolution("grouped", (2, 28, 28, 128), (3, 3, 16, 128), 1, 8)


def add_reductions() -> None:
    for shape in [(1024, 1024), (100000, 3), (5, 100000), (64, 64, 64), (8192, 24)]:
        for axis in range(len(shape)):
            add(f"reduce_sum{axis}", partial(jnp.sum, axis=axis), shape)
            add(f"reduce_argmax{axis}", partial(jnp.argmax, axis=axis), shape)
            add(f"cumsum_{axis}", partial(jnp.cumsum, axis=axis), shape)
    for name in ("sum", "max", "argmax", "var"):
        add(f"reduce_{name}", getattr(jnp, name), (1 << 20,))
    add("cumsum", jnp.cumsum, (1 << 20,))
    add("reduce_sum1", partial(jnp.sum, axis=1), (1024, 1024), types="bf16")
    for axis in (0, 1):
        add(f"reduce_softmax{axis}", partial(jax.nn.softmax, axis=axis), (512, 1000))
    for name, window in [("nhwc", (1, 3, 3, 1)), ("nchw", (1, 1, 3, 3))]:
        strides = tuple(min(size, 2) for size in window)

        def pool(x: Array, window: Shape = window, strides: Shape = strides) -> Array:
            return lax.reduce_window(x, -np.inf, lax.max, window, strides, "SAME")

        add(f"reduce_pool_{name}", pool, (4, 64, 64, 64))
        add(f"reduce_pool_{name}_dx", jax.grad(lambda x, f=pool: f(x).sum()), (4, 64, 64, 64))


def add_transposes() -> None:
    for shape in [(64, 64), (1024, 1024), (1001, 777), (100000, 3), (3, 100000)]:
        add("transpose", jnp.transpose, shape)
    for dtype in ("f64", "bf16", "i8"):
        add("transpose", jnp.transpose, (1024, 1024), types=dtype)
    for order in [(0, 2, 3, 1), (0, 3, 1, 2), (0, 2, 1, 3), (3, 2, 1, 0)]:
        name = "transpose_" + "".join(map(str, order))
        add(name, partial(jnp.transpose, axes=order), (8, 48, 56, 64))


def add_sorts() -> None:
    for shape in [(100,), (100000,), (10000, 8), (1000, 100), (16, 10000)]:
        add("sort", jnp.sort, shape)
        add("sort_arg", jnp.argsort, shape)
    add("sort_columns", partial(jnp.sort, axis=0), (256, 256))
    add("sort", jnp.sort, (100000,), types="below1000")
    add("sort", jnp.sort, (100000,), types="f64")
    for shape, k in [((50000,), 50), ((1000, 1000), 5), ((32, 32000), 256)]:
        add(f"sort_top{k}", partial(lax.top_k, k=k), shape)


def add_transforms() -> None:
    for shape in [(64,), (1024,), (1000,), (1009,), (65536,), (256, 256), (4096, 16), (64, 4096)]:
        add("fft", jnp.fft.fft, shape, types="c64")
    add("fft_real", jnp.fft.rfft, (300, 400))
    add("fft_real", jnp.fft.rfft, (32, 4096), types="f64")
    add("fft_2d", jnp.fft.fft2, (256, 256), types="c64")


def add_indexing() -> None:
    for table, count in [((100000,), 100000), ((20000, 3), 50000), ((20000, 128), 4096)]:
        types = f"f32 below{table[0]} f32"
        add("gather", lambda x, i: x[i], table, (count,), types="f32 below" + str(table[0]))
        updates = (count, *table[1:])
        add("scatter_add", lambda x, i, u: x.at[i].add(u), table, (count,), updates, types=types)
        add("scatter_max", lambda x, i, u: x.at[i].max(u), table, (count,), updates, types=types)
    along = partial(jnp.take_along_axis, axis=1)
    add("gather_along", along, (1024, 512), (1024, 256), types="f32 below512")
    add("gather_columns", lambda x, i: x[:, i], (512, 1024), (512,), types="f32 below1024")
    shapes = (512, 1024), (512,), (512, 512)
    add("scatter_columns", lambda x, i, u: x.at[:, i].add(u), *shapes, types="f32 below1024 f32")


def add_batched_workloads() -> None:
    """The small workloads under vmap, over their last argument."""

    def make(name: str, count: int, d: Draw) -> Workload:
        work = WORKLOADS[name](d)
        *shared, last = work.args
        batch = (last * (1 + d.f64(count, *last.shape, scale=0.1))).astype(last.dtype)
        fn = jax.vmap(work.fn, (*[None] * len(shared), 0))
        return Workload("vmap", fn, (*shared, batch), rtol=max(work.rtol, 1e-7))

    for name in ("policy", "rollout", "rollout_grad", "kalman", "arm", "log_density"):
        for count in (8, 64, 512, 4096):
            SWEEP[f"vmap_{name}_{count}"] = partial(make, name, count)


add_matmuls()
add_convolutions()
add_reductions()
add_transposes()
add_sorts()
add_transforms()
add_indexing()
add_batched_workloads()
