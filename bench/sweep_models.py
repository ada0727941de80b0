"""Pieces of real models and simulations, in the forms that their exporters give them."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from sweep import SWEEP
from workloads import Array, Draw, Workload

F32 = np.float32


def model(make: Any) -> Any:
    SWEEP[f"model_{make.__name__}"] = make
    return make


def weighted(fn: Any, *args: Any, rtol: float = 1e-3) -> Workload:
    return Workload("model", fn, args, has_weights=True, rtol=rtol)


def plain(fn: Any, *args: Any, rtol: float = 1e-3) -> Workload:
    return Workload("model", fn, args, rtol=rtol)


def dense(d: Draw, inputs: int, outputs: int) -> Array:
    return d.f32(inputs, outputs, scale=inputs**-0.5)


def kernel_oihw(d: Draw, outputs: int, inputs: int, size: int) -> Array:
    return d.f32(outputs, inputs, size, size, scale=(inputs * size * size) ** -0.5)


def conv_nchw(x: Array, w: Array, stride: int = 1) -> Array:
    padding = [(w.shape[2] // 2,) * 2] * 2
    groups = x.shape[1] // w.shape[1]
    return lax.conv_general_dilated(x, w, (stride,) * 2, padding, feature_group_count=groups)


def normalized_conv(layer: Any, x: Array, stride: int = 1) -> Array:
    mean, variance, gain, bias = (v[:, None, None] for v in layer[1])
    return (conv_nchw(x, layer[0], stride) - mean) * lax.rsqrt(variance + 1e-5) * gain + bias


def normalized_layer(d: Draw, outputs: int, inputs: int, size: int) -> Any:
    statistics = d.f32(outputs), 1 + d.f32(outputs) ** 2, 1 + d.f32(outputs) / 9, d.f32(outputs)
    return kernel_oihw(d, outputs, inputs, size), statistics


@model
def resnet_nchw(d: Draw) -> Workload:
    steps = [(64, 64), (64, 128), (128, 128), (128, 256), (256, 512)]
    blocks = [[normalized_layer(d, n, i, k) for i, k in [(m, 3), (n, 3), (m, 1)]] for m, n in steps]

    def fn(params: Any, x: Array) -> Array:
        x = jax.nn.relu(normalized_conv(params[0], x, 2))
        padding = ((0, 0), (0, 0), (1, 1), (1, 1))
        x = lax.reduce_window(x, -np.inf, lax.max, (1, 1, 3, 3), (1, 1, 2, 2), padding)
        for (first, second, shortcut), (m, n) in zip(params[1], steps, strict=True):
            y = normalized_conv(second, jax.nn.relu(normalized_conv(first, x, n // m)))
            x = jax.nn.relu(y + (x if m == n else normalized_conv(shortcut, x, 2)))
        return x.mean((2, 3)) @ params[2].T

    params = normalized_layer(d, 64, 3, 7), blocks, dense(d, 1000, 512)
    return weighted(fn, params, d.f32(1, 3, 224, 224))


@model
def mobilenet_nchw(d: Draw) -> Workload:
    steps = [(16, 24, 2), (24, 24, 1), (24, 32, 2), (32, 64, 2), (64, 64, 1), (64, 160, 2)]
    blocks = [
        [normalized_layer(d, *sizes) for sizes in [(6 * m, m, 1), (6 * m, 1, 3), (n, 6 * m, 1)]]
        for m, n, _ in steps
    ]

    def fn(params: Any, x: Array) -> Array:
        for (widen, depthwise, narrow), (m, n, stride) in zip(params, steps, strict=True):
            y = jax.nn.relu6(normalized_conv(widen, x))
            y = normalized_conv(narrow, jax.nn.relu6(normalized_conv(depthwise, y, stride)))
            x = x + y if m == n else y
        return x.mean((2, 3))

    return weighted(fn, blocks, d.f32(1, 16, 112, 112))


@model
def unet_grad(d: Draw) -> Workload:
    def group_norm(x: Array) -> Array:
        return jax.nn.silu(jax.nn.standardize(x.reshape(len(x), 8, -1)).reshape(x.shape))

    def loss(w: Any, x: Array) -> Array:
        top = group_norm(conv_nchw(x, w[0]))
        low = group_norm(conv_nchw(top, w[1], 2))
        up = lax.conv_transpose(low, w[2], (2, 2), "SAME", None, ("NCHW", "OIHW", "NCHW"))
        return jnp.mean(conv_nchw(jnp.concatenate([top, up], 1), w[3]) ** 2)

    sizes = [(32, 3, 3), (64, 32, 3), (32, 64, 4), (3, 64, 3)]
    return plain(jax.grad(loss), [kernel_oihw(d, *s) for s in sizes], d.f32(4, 3, 64, 64))


def attention(q: Array, k: Array, v: Array) -> Array:
    return jax.nn.softmax(q @ k.swapaxes(-1, -2) / 8) @ v


def encoder(layers: Any, x: Array) -> Array:
    def heads(y: Array) -> Array:
        return y.reshape(*y.shape[:2], -1, 32).transpose(0, 2, 1, 3)

    for q, k, v, out, up, down, bias in layers:
        mixed = attention(*(heads(x @ w.T + bias) for w in (q, k, v)))
        x = jax.nn.standardize(x + mixed.transpose(0, 2, 1, 3).reshape(x.shape) @ out.T + bias)
        x = jax.nn.standardize(x + jax.nn.gelu(x @ up.T, approximate=False) @ down.T) + bias
    return x


def encoder_layers(d: Draw, count: int, n: int) -> Any:
    shapes = [(n, n)] * 4 + [(4 * n, n), (n, 4 * n)]
    return [[*(dense(d, *s) for s in shapes), d.f32(n, scale=0.1)] for _ in range(count)]


@model
def encoder_short(d: Draw) -> Workload:
    return weighted(encoder, encoder_layers(d, 3, 384), d.f32(1, 13, 384))


@model
def encoder_batch(d: Draw) -> Workload:
    return weighted(encoder, encoder_layers(d, 2, 384), d.f32(8, 128, 384))


@model
def encoder_grad(d: Draw) -> Workload:
    loss = jax.grad(lambda layers, x: jnp.sum(encoder(layers, x) * x))
    return plain(loss, encoder_layers(d, 2, 128), d.f32(16, 64, 128))


@model
def long_attention(d: Draw) -> Workload:
    return plain(attention, *(d.f32(8, 1024, 64) for _ in range(3)))


def llama_token(d: Draw, store: Any) -> Workload:
    """One token through a layer with rotary positions and grouped queries."""
    shapes = [(1024, 1024), (1024, 256), (1024, 1024), (1024, 2816), (1024, 2816), (2816, 1024)]

    def project(x: Array, w: Any) -> Array:
        return x @ (w[0].astype(F32) * w[1])

    def fn(w: Any, x: Array, keys: Array, values: Array, at: Array) -> Array:
        angles = at.astype(F32) * 1e4 ** -jnp.linspace(0, 1, 32, dtype=F32)

        def rotate(y: Array) -> Array:
            a, b = y[..., ::2], y[..., 1::2]
            cos, sin = jnp.cos(angles), jnp.sin(angles)
            return jnp.stack([a * cos - b * sin, a * sin + b * cos], -1).reshape(y.shape)

        h = x * lax.rsqrt(jnp.mean(x * x) + 1e-6)
        keys = keys.at[:, at].set(rotate(project(h, w[1]).reshape(4, 64)))
        q = rotate(project(h, w[0]).reshape(16, 1, 64))
        x = x + project(attention(q, keys.repeat(4, 0), values.repeat(4, 0)).ravel(), w[2])
        return x + project(jax.nn.silu(project(x, w[3])) * project(x, w[4]), w[5])

    weights = [(store(d.f32(*s) * 30), d.f32(s[1], scale=1e-3)) for s in shapes]
    return weighted(fn, weights, d.f32(1024), d.f32(4, 512, 64), d.f32(4, 512, 64), np.int32(9))


SWEEP["model_llama_bf16"] = partial(llama_token, store=lambda w: w.astype(jnp.bfloat16))
SWEEP["model_llama_int8"] = partial(llama_token, store=lambda w: w.clip(-127, 127).astype("i1"))


def lstm_states(w: Any, inputs: Array) -> Array:
    def step(state: Any, x: Array) -> Any:
        i, f, g, o = jnp.split(x @ w[0] + state[0] @ w[1] + w[2], 4, -1)
        c = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
        h = jax.nn.sigmoid(o) * jnp.tanh(c)
        return (h, c), h

    start = jnp.zeros((*inputs.shape[1:-1], len(w[1])), F32)
    return lax.scan(step, (start, start), inputs)[1]


@model
def lstm(d: Draw) -> Workload:
    return weighted(lstm_states, (dense(d, 32, 256), dense(d, 64, 256), d.f32(256)), d.f32(200, 32))


@model
def lstm_grad(d: Draw) -> Workload:
    weights = dense(d, 64, 512), dense(d, 128, 512), d.f32(512)
    return plain(jax.grad(lambda w, x: lstm_states(w, x).sum()), weights, d.f32(50, 32, 64))


@model
def classifier_grad(d: Draw) -> Workload:
    def loss(w: Any, tokens: Array, labels: Array) -> Array:
        x = jax.nn.relu(jax.nn.standardize(w[0][tokens].mean(1) @ w[1], 0))
        return -jnp.mean(jnp.sum(jax.nn.log_softmax(x @ w[2]) * jax.nn.one_hot(labels, 1000), -1))

    weights = d.f32(5000, 64), dense(d, 64, 256), dense(d, 256, 1000)
    return plain(jax.grad(loss), weights, d.i32(5000, 128, 20), d.i32(1000, 128))


@model
def graph_network(d: Draw) -> Workload:
    def fn(w: Any, x: Array, source: Array, target: Array) -> Array:
        messages = jnp.tanh(jnp.concatenate([x[source], x[target]], 1) @ w[0])
        return jax.nn.relu(x + jax.ops.segment_sum(messages, target, len(x)) @ w[1])

    edges = d.i32(2000, 10000), d.i32(2000, 10000)
    return weighted(fn, (dense(d, 64, 32), dense(d, 32, 32)), d.f32(2000, 32), *edges)


def potential(x: Array) -> Array:
    return -jnp.sum(lax.rsqrt(jnp.sum((x[:, None] - x) ** 2, -1) + 0.01))


@model
def nbody(d: Draw) -> Workload:
    return plain(jax.grad(potential), d.f32(512, 3))


@model
def nbody_steps(d: Draw) -> Workload:
    def step(_: Array, s: Any) -> Any:
        return s[0] + 1e-3 * s[1], s[1] - 1e-3 * jax.grad(potential)(s[0])

    return plain(lambda x, v: lax.fori_loop(0, 100, step, (x, v)), d.f64(9, 3), d.f64(9, 3))


@model
def kmeans(d: Draw) -> Workload:
    def fn(x: Array, centres: Array) -> Array:
        nearest = jnp.argmin(jnp.sum((x[:, None] - centres) ** 2, -1), 1)
        return jax.ops.segment_sum(x, nearest, 32) / jnp.bincount(nearest, length=32)[:, None]

    return plain(fn, d.f64(8000, 16), d.f64(32, 16, scale=0.1))


@model
def gaussian_kernel(d: Draw) -> Workload:
    def fn(x: Array, y: Array) -> Array:
        return jnp.exp(-jnp.sum((x[:, None] - y) ** 2, -1) / 8)

    return plain(fn, d.f32(700, 5), d.f32(700, 5))


@model
def particle_filter(d: Draw) -> Workload:
    def step(x: Array, given: Any) -> Any:
        x = 0.9 * x + jax.random.normal(given[0], x.shape)
        total = jnp.cumsum(jax.nn.softmax(-((x - given[1]) ** 2)))
        return x[jnp.searchsorted(total, (jnp.arange(len(x)) + 0.5) / len(x))], x.mean()

    def fn(key: Array, x: Array, seen: Array) -> Array:
        return lax.scan(step, x, (jax.random.split(jax.random.wrap_key_data(key), 30), seen))[1]

    return plain(fn, np.array([1, 2], np.uint32), d.f64(1000), d.f64(30))


@model
def viterbi(d: Draw) -> Workload:
    def fn(transitions: Array, emissions: Array) -> Any:
        def step(best: Array, emitted: Array) -> Any:
            paths = best[:, None] + transitions
            return jax.nn.logsumexp(paths, 0) + emitted, paths.argmax(0)

        return lax.scan(step, emissions[0], emissions)

    return plain(fn, d.f64(20, 20), d.f64(300, 20))


@model
def fluid(d: Draw) -> Workload:
    def step(_: Array, u: Array) -> Array:
        neighbours = sum(jnp.roll(u, shift, axis) for shift in (-1, 1) for axis in range(3))
        return (0.4 * u + 0.1 * neighbours).at[0].set(0).at[:, :, -1].set(1)

    return plain(lambda u: lax.fori_loop(0, 10, step, u), d.f32(64, 64, 64))


@model
def wave(d: Draw) -> Workload:
    def step(_: Array, u: Array) -> Array:
        around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
        return u.at[1:-1, 1:-1].add(0.1 * around - 0.4 * u[1:-1, 1:-1])

    return plain(lambda u: lax.fori_loop(0, 20, step, u), d.f64(200, 200))


@model
def image_pipeline(d: Draw) -> Workload:
    def fn(image: Array, mean: Array) -> Array:
        resized = jax.image.resize(image.astype(F32), (224, 224, 3), "linear", antialias=False)
        return ((resized / 255 - mean) * 4).transpose(2, 0, 1)

    return plain(fn, d.i32(256, 480, 640, 3).astype(np.uint8), d.f32(3))


@model
def point_cloud(d: Draw) -> Workload:
    def fn(points: Array, q: Array) -> Array:
        turned = points + 2 * jnp.cross(q[:, 1:], jnp.cross(q[:, 1:], points) + q[:, :1] * points)
        return turned / jnp.linalg.norm(turned, axis=1, keepdims=True)

    return plain(fn, d.f32(50000, 3), d.f32(50000, 4))


@model
def special_functions(d: Draw) -> Workload:
    def fn(x: Array, y: Array) -> Any:
        powers = jnp.abs(x) ** y + jnp.arctan2(x, y) + jnp.tan(x / 9) + x % y
        return powers, jax.scipy.special.gammaln(x * x + 1)

    return plain(fn, d.f64(50000), d.f64(50000))


@model
def state_space(d: Draw) -> Workload:
    def combine(a: Any, b: Any) -> Any:
        return a[0] * b[0], a[1] * b[0] + b[1]

    def fn(decay: Array, x: Array) -> Array:
        return lax.associative_scan(combine, (jax.nn.sigmoid(decay), x))[1]

    return plain(fn, d.f32(1024, 128), d.f32(1024, 128))


@model
def audio(d: Draw) -> Workload:
    def fn(kernels: Any, x: Array) -> Array:
        for i, w in enumerate(kernels):
            y = lax.conv_general_dilated(x, w, (1,), [(2 << i, 0)], rhs_dilation=(1 << i,))
            x = x + jnp.tanh(y[:, :32]) * jax.nn.sigmoid(y[:, 32:])
        return x

    return weighted(fn, [d.f32(64, 32, 3, scale=0.1) for _ in range(6)], d.f32(1, 32, 4000))
