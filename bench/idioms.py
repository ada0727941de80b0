"""Everyday functions of jax.numpy and its neighbours, each as JAX lowers it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, random
from jax.scipy import ndimage, signal, special

from sweep import TOLERANCE, Shape, draw
from workloads import Array, Draw, Workload

IDIOMS: dict[str, Callable[[Draw], Workload]] = {}
F32, I32, U8 = np.float32, np.int32, np.uint8
MATRIX, LONG, IMAGES = (512, 512), (200_000,), (4, 64, 64, 32)


def add(name: str, fn: Callable[..., Any], *shapes: Shape, types: str = "f32") -> None:
    """A name begins with its group. `types` is as in the sweep."""
    names = types.split()
    names += names[-1:] * (len(shapes) - len(names))

    def make(d: Draw) -> Workload:
        args = tuple(draw(d, *pair) for pair in zip(names, shapes, strict=True))
        return Workload(name.split("_")[0], fn, args, rtol=TOLERANCE.get(names[0], 1e-4))

    IDIOMS[name] = make


def gradient(fn: Callable[..., Any]) -> Callable[..., Any]:
    return jax.grad(lambda *args: jnp.square(fn(*args)).sum())


def normalize(axes: tuple[int, ...], x: Array) -> Array:
    return (x - x.mean(axes, keepdims=True)) * lax.rsqrt(x.var(axes, keepdims=True) + 1e-5)


def rotate_pairs(x: Array, angles: Array) -> Array:
    even, odd, sin, cos = x[..., ::2], x[..., 1::2], jnp.sin(angles), jnp.cos(angles)
    return jnp.stack([even * cos - odd * sin, even * sin + odd * cos], -1).reshape(x.shape)


def average_pool(x: Array) -> Array:
    return lax.reduce_window(x, F32(0), lax.add, (1, 3, 3, 1), (1, 2, 2, 1), "SAME") / 9


def channels_last(x: Array, w: Array, **options: Any) -> Array:
    space = "DHW"[5 - x.ndim :]
    layout = f"N{space}C", f"{space}IO", f"N{space}C"
    return lax.conv_general_dilated(
        x, w, [1] * len(space), "SAME", dimension_numbers=layout, **options
    )


def add_layers() -> None:
    add("layer_batch_norm_grad", gradient(lambda x: normalize((0, 1, 2), x) * x), IMAGES)
    add("layer_batch_norm_nchw", partial(normalize, (0, 2, 3)), (8, 64, 28, 28))
    add("layer_group_norm", partial(normalize, (1, 3)), (4, 4096, 8, 4))
    add("layer_rope", rotate_pairs, (8, 256, 64), (256, 32))
    add("layer_average_pool", average_pool, IMAGES)
    add("layer_average_pool_grad", gradient(average_pool), IMAGES)
    add("layer_conv1d", channels_last, (4, 2000, 32), (5, 32, 32))
    add(
        "layer_conv1d_depthwise",
        partial(channels_last, feature_group_count=256),
        (2, 512, 256),
        (31, 1, 256),
    )
    add("layer_conv3d", channels_last, (1, 16, 24, 24, 8), (3, 3, 3, 8, 16))
    add("layer_conv_dilated", partial(channels_last, rhs_dilation=(4, 4)), IMAGES, (3, 3, 32, 3))
    add(
        "layer_conv_transpose",
        partial(lax.conv_transpose, strides=(2, 2), padding="SAME"),
        (2, 32, 32, 64),
        (4, 4, 64, 32),
    )
    add("layer_pixel_shuffle", lambda x: x.transpose(0, 3, 1, 4, 2), (8, 2, 2, 128, 128))
    add(
        "layer_embedding_grad",
        gradient(lambda w, i: w[i]),
        (5000, 64),
        (32, 128),
        types="f32 below5000",
    )
    add(
        "layer_one_hot",
        lambda w, i: jax.nn.one_hot(i, 500, dtype=F32) @ w,
        (500, 64),
        (2048,),
        types="f32 below500",
    )
    add("layer_log_softmax_grad", gradient(jax.nn.log_softmax), (256, 5000))
    add("layer_softmax_short", jax.nn.softmax, (50_000, 10))
    causal = partial(jax.nn.dot_product_attention, is_causal=True)
    add("layer_attention", causal, (2, 256, 8, 64), (2, 256, 2, 64), (2, 256, 2, 64))
    add("layer_attention_grad", gradient(causal), *[(8, 64, 4, 16)] * 3)
    add("layer_gelu_f16", partial(jax.nn.gelu, approximate=False), MATRIX, types="f16")


def add_images() -> None:
    for method in ("nearest", "bilinear"):
        add(
            f"image_resize_{method}",
            partial(jax.image.resize, shape=(224, 224, 3), method=method),
            (375, 500, 3),
        )
    add("image_upsample", lambda x: x.repeat(2, 1).repeat(2, 2), IMAGES)
    add(
        "image_to_planes",
        lambda x: (x.astype(F32) / 255).transpose(2, 0, 1),
        (480, 640, 3),
        types="i8",
    )
    add(
        "image_from_planes",
        lambda x: (x * 64).clip(0, 255).astype(U8).transpose(1, 2, 0),
        (3, 480, 640),
    )
    add("image_gray", jnp.dot, (480, 640, 3), (3,))
    add("image_flip", lambda x: x[:, ::-1], (480, 640, 3))
    add("image_blur", partial(signal.convolve2d, mode="same"), MATRIX, (5, 5))
    add(
        "image_warp",
        lambda x, at: ndimage.map_coordinates(x, list(256 + 50 * at), 1),
        MATRIX,
        (2, 256, 256),
    )
    add(
        "image_patches",
        partial(
            lax.conv_general_dilated_patches,
            filter_shape=(3, 3),
            window_strides=(1, 1),
            padding="SAME",
        ),
        (2, 8, 64, 64),
    )
    for mode in ("reflect", "edge", "wrap"):
        add(f"image_pad_{mode}", partial(jnp.pad, pad_width=3, mode=mode), MATRIX)


def add_arrays() -> None:
    add("array_roll", lambda x: jnp.roll(x, 1, 0) + jnp.roll(x, -1, 1), MATRIX)
    add("array_roll_by", lambda x, n: jnp.roll(x, n, 1), MATRIX, (), types="f32 below500")
    add("array_tile", lambda x: jnp.tile(x, (100, 100)), (7, 5))
    add("array_stack_last", lambda *xs: jnp.stack(xs, -1), LONG, LONG, LONG)
    add("array_cross", jnp.cross, (50_000, 3), (50_000, 3))
    add("array_unit_vectors", lambda x: x / jnp.linalg.norm(x, axis=1, keepdims=True), (50_000, 3))
    add("array_tril", jnp.tril, MATRIX)
    add("array_diagonal", jnp.diagonal, MATRIX)
    add("array_trace", jnp.trace, MATRIX)
    add("array_set_diagonal", partial(jnp.fill_diagonal, val=1, inplace=False), MATRIX)
    add("array_set_strided", lambda x: x.at[::2, 1::2].add(1), MATRIX)
    add("array_set_interior", lambda x: x.at[1:-1, 1:-1].set(x[2:, 1:-1] - x[:-2, 1:-1]), MATRIX)
    add("array_kron", jnp.kron, (64, 64), (6, 6))
    add("array_gradient", jnp.gradient, (64, 64, 64))
    add(
        "array_windows",
        lambda x, i: jax.vmap(lambda j: lax.dynamic_slice(x, (j, j), (9, 9)))(i),
        MATRIX,
        (2000,),
        types="f32 below500",
    )
    add("array_packbits", lambda x: jnp.packbits(x > 0), LONG)
    add("array_divmod", jnp.divmod, LONG, LONG, types="below1000000 below100")
    add("array_any", lambda x: (x > 4).any(1), MATRIX)


def add_statistics() -> None:
    add(
        "stats_searchsorted",
        lambda x, q: jnp.searchsorted(jnp.cumsum(x), q),
        (1000,),
        (50_000,),
        types="below100 below50000",
    )
    add(
        "stats_interp",
        lambda x, y: jnp.interp(x, jnp.arange(-64, 64, dtype=F32) / 16, y),
        (50_000,),
        (128,),
    )
    add("stats_bincount", partial(jnp.bincount, length=256), LONG, types="below256")
    add(
        "stats_segment_sum",
        lambda x, i: jax.ops.segment_sum(x, i, 1000),
        (50_000, 16),
        (50_000,),
        types="f32 below1000",
    )
    add("stats_unique", partial(jnp.unique, size=1000), (50_000,), types="below1000")
    add("stats_nonzero", lambda x: jnp.nonzero(x > 2, size=1000), (256, 256))
    add("stats_median", partial(jnp.median, axis=1), (256, 501))
    add("stats_cummax", partial(lax.cummax, axis=0), LONG)
    add("stats_cumlogsumexp", partial(lax.cumlogsumexp, axis=1), (64, 1000))
    add("stats_associative_scan", partial(lax.associative_scan, jnp.add), (4096, 32))
    add("stats_logsumexp", partial(special.logsumexp, axis=0), MATRIX)
    add("stats_covariance", jnp.cov, (20, 20_000))
    add("stats_distances", lambda x, y: jnp.abs(x[:, None] - y).sum(-1), (512, 24), (512, 24))
    add("stats_convolve", jnp.convolve, LONG, (65,))
    add("stats_polyval", jnp.polyval, (12,), LONG)


def add_random() -> None:
    def keyed(fn: Callable[..., Any], x: Array, seed: Array) -> Any:
        return fn(random.key(seed), x)

    draws: dict[str, tuple[Callable[..., Any], Shape]] = {
        "categorical": (random.categorical, (256, 1000)),
        "permutation": (random.permutation, (50_000,)),
        "dropout": (lambda key, x: x * random.bernoulli(key, F32(0.9), x.shape), MATRIX),
        "integers": (lambda key, x: random.randint(key, x.shape, 0, 1000, I32), LONG),
        "gamma": (lambda key, x: random.gamma(key, jnp.abs(x) + 1, dtype=F32), (2000,)),
        "poisson": (lambda key, x: random.poisson(key, jnp.abs(x)), (2000,)),
        "split": (
            lambda key, x: jax.vmap(partial(random.normal, shape=(3,), dtype=F32))(
                random.split(key, len(x))
            ),
            (20_000,),
        ),
    }
    for name, (fn, shape) in draws.items():
        add(f"random_{name}", partial(keyed, fn), shape, (), types="f32 below100")


def add_algebra() -> None:
    def near_identity(fn: Callable[..., Any], x: Array) -> Any:
        return fn(jnp.eye(x.shape[-1]) + x / (2 * x.shape[-1]))

    functions: dict[str, Callable[..., Any]] = {
        "inverse": jnp.linalg.inv,
        "slogdet": jnp.linalg.slogdet,
        "qr": jnp.linalg.qr,
        "expm": jax.scipy.linalg.expm,
    }
    for name, fn in functions.items():
        add(f"algebra_{name}", partial(near_identity, fn), (100, 100), types="f64")
        add(f"algebra_{name}_batch", partial(near_identity, fn), (500, 6, 6), types="f64")
    add("algebra_complex_matmul", jnp.matmul, (256, 256), (256, 256), types="c64")
    add("algebra_complex_exp", jnp.exp, LONG, types="c64")
    add("algebra_complex_abs", lambda x, y: jnp.abs(x / y), LONG, LONG, types="c64")
    add("algebra_integer_matmul", jnp.matmul, (256, 256), (256, 256), types="below100")
    add("algebra_gate", partial(jnp.einsum, "ij,ajb->aib"), (2, 2), (4096, 2, 32), types="c64")
    add("algebra_gate_last", partial(jnp.einsum, "ij,aj->ai"), (2, 2), (131_072, 2), types="c64")
    add(
        "algebra_bilinear", partial(jnp.einsum, "bi,oij,bj->bo"), (256, 48), (32, 48, 48), (256, 48)
    )
    add("algebra_dot", jnp.dot, LONG, LONG)
    add("algebra_power", lambda x, y: jnp.abs(x) ** jnp.tanh(y), LONG, LONG, types="f64")
    add("algebra_roots", lambda x: jnp.cbrt(x) + jnp.abs(x) ** 1.5, LONG)
    add("algebra_remainder", lambda x: x % 0.3, LONG)


add_layers()
add_images()
add_arrays()
add_statistics()
add_random()
add_algebra()
