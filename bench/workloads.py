"""The benchmark workloads, as JAX functions with seeded inputs.

    workloads.py OUT_DIR [NAME ...]

writes OUT_DIR/NAME/{program.mlir, in_N.npy, out_N.npy, case.json}, with XLA's CPU
results as the reference. An output is right when max|got - want| <= atol + rtol * max|want|.
`weights` in case.json lists the arguments that stay the same from call to call.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_traceback_in_locations_limit", 0)

Array = Any


@dataclass
class Workload:
    group: str  # small: many tiny ops; memory: bandwidth-bound; dense: dot and convolution
    fn: Callable[..., Any]
    args: tuple[Any, ...]
    has_weights: bool = False  # args[0] is the same in every call
    rtol: float = 1e-4


class Draw:
    """Seeded random arrays."""

    def __init__(self) -> None:
        self.rng = np.random.default_rng(7)

    def f32(self, *shape: int, scale: float = 1.0) -> Array:
        return (self.rng.standard_normal(shape) * scale).astype(np.float32)

    def f64(self, *shape: int, scale: float = 1.0) -> Array:
        return self.rng.standard_normal(shape) * scale

    def i32(self, high: int, *shape: int) -> Array:
        return self.rng.integers(0, high, shape, dtype=np.int32)


def policy(d: Draw) -> Workload:
    """A control policy with its weights baked in: one call per control tick."""
    layers = [(d.f32(m, n, scale=m**-0.5), d.f32(n)) for m, n in [(38, 32), (32, 32), (32, 1)]]

    def fn(state: Array, command: Array) -> Array:
        x = jnp.concatenate([state, command])
        for w, b in layers[:-1]:
            x = jax.nn.silu(x @ w + b)
        return x @ layers[-1][0] + layers[-1][1]

    return Workload("small", fn, (d.f32(36), d.f32(2)))


def _cartpole_cost(forces: Array, start: Array) -> Array:
    def rate(s: Array, force: Array) -> Array:
        sin, cos = jnp.sin(s[2]), jnp.cos(s[2])
        push = (force + 0.05 * s[3] ** 2 * sin) / 1.1
        spin = (-9.8 * sin - cos * push) / (0.5 * (4 / 3 - 0.1 * cos**2 / 1.1))
        return jnp.stack([s[1], push - 0.05 * spin * cos / 1.1, s[3], spin])

    def step(s: Array, force: Array) -> tuple[Array, Array]:
        h = 0.01
        k1 = rate(s, force)
        k2 = rate(s + h / 2 * k1, force)
        k3 = rate(s + h / 2 * k2, force)
        k4 = rate(s + h * k3, force)
        return s + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4), jnp.sum(s**2)

    return jnp.sum(lax.scan(step, start, forces)[1])


def rollout(d: Draw) -> Workload:
    """500 RK4 steps of a cart-pole."""
    return Workload("small", _cartpole_cost, (d.f64(500), d.f64(4, scale=0.2)), rtol=1e-9)


def rollout_grad(d: Draw) -> Workload:
    """The rollout's gradient, as trajectory optimisers need it."""
    return Workload("small", jax.value_and_grad(_cartpole_cost), rollout(d).args, rtol=1e-9)


def kalman(d: Draw) -> Workload:
    """500 steps of a six-state Kalman filter with two observations."""

    def fn(a: Array, h: Array, observations: Array) -> Array:
        def step(carry: Any, y: Array) -> Any:
            x, p = a @ carry[0], a @ carry[1] @ a.T + 0.01 * jnp.eye(6)
            s = h @ p @ h.T + 0.1 * jnp.eye(2)
            adjugate = jnp.array([[s[1, 1], -s[0, 1]], [-s[1, 0], s[0, 0]]])
            gain = p @ h.T @ adjugate / (s[0, 0] * s[1, 1] - s[0, 1] * s[1, 0])
            x = x + gain @ (y - h @ x)
            return (x, (jnp.eye(6) - gain @ h) @ p), x

        return lax.scan(step, (jnp.zeros(6), jnp.eye(6)), observations)[1]

    a = 0.8 * np.eye(6) + d.f64(6, 6, scale=0.05)
    return Workload("small", fn, (a, d.f64(2, 6), d.f64(500, 2)), rtol=1e-9)


def arm(d: Draw) -> Workload:
    """Mass matrix and gravity torque of a 12-joint arm: a long unrolled chain of 3x3 algebra."""
    offsets = d.f64(12, 3, scale=0.3)
    axes = d.f64(12, 3)
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)

    def positions(q: Array) -> Array:
        rotation, point, points = jnp.eye(3), jnp.zeros(3), []
        for i, (x, y, z) in enumerate(axes):
            k = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
            rotation = rotation @ (np.eye(3) + jnp.sin(q[i]) * k + (1 - jnp.cos(q[i])) * (k @ k))
            point = point + rotation @ offsets[i]
            points.append(point)
        return jnp.stack(points)

    def fn(q: Array) -> tuple[Array, Array]:
        jacobian = jax.jacfwd(positions)(q)
        torque = jax.grad(lambda q: 9.8 * jnp.sum(positions(q)[:, 2]))(q)
        return jnp.einsum("lxi,lxj->ij", jacobian, jacobian), torque

    return Workload("small", fn, (d.f64(12),), rtol=1e-9)


def log_density(d: Draw) -> Workload:
    """Value and gradient of a hierarchical logistic regression, as an MCMC sampler calls it."""
    x, group, y = d.f64(400, 8), d.i32(20, 400), d.i32(2, 400).astype(np.float64)

    def fn(theta: Array) -> Array:
        beta, effects, log_scale = theta[:8], theta[8:28], theta[28]
        logits = x @ beta + (effects * jnp.exp(log_scale))[group]
        return jnp.sum(y * logits - jax.nn.softplus(logits)) - 0.5 * jnp.sum(theta**2)

    return Workload("small", jax.value_and_grad(fn), (d.f64(29, scale=0.3),), rtol=1e-9)


def adamw_step(p: Array, g: Array, m: Array, v: Array, step: Array, rate: Array) -> Any:
    m = 0.9 * m + 0.1 * g
    v = 0.999 * v + 0.001 * g * g
    update = m / (1 - 0.9**step) / (jnp.sqrt(v / (1 - 0.999**step)) + 1e-8)
    return p - rate * (update + 0.01 * p), m, v


def _adamw(d: Draw, *shape: int) -> Workload:
    state = d.f32(*shape), d.f32(*shape), d.f32(*shape), d.f32(*shape) ** 2
    return Workload("memory", adamw_step, (*state, np.float32(3), np.float32(1e-3)), rtol=1e-5)


def adamw(d: Draw) -> Workload:
    """An AdamW update that fits in cache."""
    return _adamw(d, 128, 256)


def adamw_large(d: Draw) -> Workload:
    """An AdamW update that does not."""
    return _adamw(d, 2048, 4096)


def _layer_norm(x: Array) -> Array:
    centred = x - x.mean(-1, keepdims=True)
    return centred * lax.rsqrt((centred**2).mean(-1, keepdims=True) + 1e-5)


def norm_softmax(d: Draw) -> Workload:
    """Row reductions: layer norm, GELU, softmax."""

    def fn(x: Array, gain: Array) -> Array:
        return jax.nn.softmax(jax.nn.gelu(_layer_norm(x) * gain))

    return Workload("memory", fn, (d.f32(2048, 1024), d.f32(1024)))


def stencil(d: Draw) -> Workload:
    """20 steps of heat diffusion on a 512x512 grid."""

    def step(_: Array, u: Array) -> Array:
        p = jnp.pad(u, 1)
        return u + 0.2 * (p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * u)

    return Workload("memory", lambda u: lax.fori_loop(0, 20, step, u), (d.f32(512, 512),))


def random_normal(d: Draw) -> Workload:
    """A million normal samples from threefry."""

    def fn(key: Array) -> Array:
        return jax.random.normal(jax.random.wrap_key_data(key), (1024, 1024), jnp.float32)

    return Workload("memory", fn, (np.array([1, 2], np.uint32),))


def retrieval(d: Draw) -> Workload:
    """Gather, scatter-add, top-k and sort."""

    def fn(table: Array, ids: Array, segment: Array) -> Any:
        pooled = jax.ops.segment_sum(table[ids], segment, 512)
        return lax.top_k(pooled, 8)[0], jnp.sort(table[:, 0])

    return Workload("memory", fn, (d.f32(50000, 64), d.i32(50000, 16384), d.i32(512, 16384)))


def matmul(d: Draw) -> Workload:
    """A 1024-cube matrix product."""
    return Workload("dense", jnp.matmul, (d.f32(1024, 1024), d.f32(1024, 1024)))


def _blocks(d: Draw) -> list[list[Array]]:
    shapes = [(768, 2304), (768, 768), (768, 3072), (3072, 768)]
    return [[d.f32(m, n, scale=m**-0.5) for m, n in shapes] for _ in range(4)]


def _attend(q: Array, k: Array, v: Array, mask: Array) -> Array:
    scores = jnp.where(mask, jnp.einsum("qhd,khd->hqk", q, k) / 8, np.float32(-1e9))
    return jnp.einsum("hqk,khd->qhd", jax.nn.softmax(scores), v).reshape(-1, 768)


def _project(x: Array, w: Array) -> Any:
    return jnp.split((_layer_norm(x) @ w).reshape(-1, 36, 64), 3, axis=1)


def prefill(d: Draw) -> Workload:
    """Four GPT-2-small blocks on 128 tokens."""

    def fn(blocks: Any, x: Array) -> Array:
        for qkv, out, up, down in blocks:
            q, k, v = _project(x, qkv)
            x = x + _attend(q, k, v, jnp.tri(128, dtype=bool)) @ out
            x = x + jax.nn.gelu(_layer_norm(x) @ up) @ down
        return x

    return Workload("dense", fn, (_blocks(d), d.f32(128, 768)), has_weights=True)


def decode(d: Draw) -> Workload:
    """The same blocks on one token, with a 256-token key-value cache."""

    def fn(blocks: Any, caches: Any, x: Array, position: Array) -> Any:
        updated = []
        for (qkv, out, up, down), (keys, values) in zip(blocks, caches, strict=True):
            q, k, v = _project(x, qkv)
            keys = lax.dynamic_update_slice_in_dim(keys, k, position, 0)
            values = lax.dynamic_update_slice_in_dim(values, v, position, 0)
            x = x + _attend(q, keys, values, jnp.arange(256) <= position) @ out
            x = x + jax.nn.gelu(_layer_norm(x) @ up) @ down
            updated.append((keys, values))
        return x, updated

    caches = [(d.f32(256, 12, 64), d.f32(256, 12, 64)) for _ in range(4)]
    args = _blocks(d), caches, d.f32(1, 768), np.int32(200)
    return Workload("dense", fn, args, has_weights=True)


def _conv(x: Array, w: Array, stride: int = 1) -> Array:
    layout = ("NHWC", "HWIO", "NHWC")
    return lax.conv_general_dilated(x, w, (stride, stride), "SAME", dimension_numbers=layout)


def _max_pool(x: Array, size: int) -> Array:
    return lax.reduce_window(x, -np.inf, lax.max, (1, size, size, 1), (1, 2, 2, 1), "SAME")


def _kernel(d: Draw, size: int, inputs: int, outputs: int) -> Array:
    return d.f32(size, size, inputs, outputs, scale=(size * size * inputs) ** -0.5)


def resnet18(d: Draw) -> Workload:
    """ResNet-18, batch norm folded away, on one 224x224 image."""
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    blocks = [
        (
            _kernel(d, 3, m, n),
            d.f32(n),
            _kernel(d, 3, n, n),
            _kernel(d, 1, m, n) if m != n else None,
        )
        for m, n in pairwise(widths)
    ]

    def fn(params: Any, image: Array) -> Array:
        stem, blocks, head = params
        x = _max_pool(jax.nn.relu(_conv(image, stem, 2)), 3)
        for first, bias, second, shortcut in blocks:
            y = jax.nn.relu(_conv(x, first, 1 if shortcut is None else 2) + bias)
            x = jax.nn.relu(_conv(y, second) + (x if shortcut is None else _conv(x, shortcut, 2)))
        return x.mean((1, 2)) @ head

    params = _kernel(d, 7, 3, 64), blocks, d.f32(512, 1000, scale=0.04)
    return Workload("dense", fn, (params, d.f32(1, 224, 224, 3)), has_weights=True)


def train_cnn(d: Draw) -> Workload:
    """Loss and gradients of a small convolutional classifier on 64 images."""

    def loss(params: Any, images: Array, labels: Array) -> Array:
        x = _max_pool(jnp.tanh(_conv(images, params[0])), 2)
        x = _max_pool(jnp.tanh(_conv(x, params[1])), 2)
        logits = jnp.tanh(x.reshape(64, -1) @ params[2]) @ params[3]
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean()

    dense = [d.f32(3136, 256, scale=0.02), d.f32(256, 10, scale=0.06)]
    params = [_kernel(d, 3, 1, 32), _kernel(d, 3, 32, 64), *dense]
    args = params, d.f32(64, 28, 28, 1), d.i32(10, 64)
    return Workload("dense", jax.value_and_grad(loss), args, rtol=1e-2)


WORKLOADS = {
    make.__name__: make
    for make in (
        *(policy, rollout, rollout_grad, kalman, arm, log_density),
        *(adamw, adamw_large, norm_softmax, stencil, random_normal, retrieval),
        *(matmul, prefill, decode, resnet18, train_cnn),
    )
}


def write_case(work: Workload, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    jitted = jax.jit(work.fn, keep_unused=True)
    (folder / "program.mlir").write_text(jax.export.export(jitted)(*work.args).mlir_module())
    for prefix, tree in (("in", work.args), ("out", jitted(*work.args))):
        for i, array in enumerate(jax.tree.leaves(tree)):
            np.save(folder / f"{prefix}_{i}.npy", np.asarray(array))
    weights = len(jax.tree.leaves(work.args[0])) if work.has_weights else 0
    case = {"group": work.group, "rtol": work.rtol, "atol": 0, "weights": list(range(weights))}
    (folder / "case.json").write_text(json.dumps(case) + "\n")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for name in sys.argv[2:] or WORKLOADS:
        write_case(WORKLOADS[name](Draw()), Path(sys.argv[1]) / name)
