"""Programs on complex numbers and on the types of 8 bits and fewer."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from sweep import Shape, draw
from workloads import Array, Draw, Workload

LONG = (1 << 18,)


def gates(state: Array, gate: Array) -> Array:
    """A one-qubit gate on each qubit of a state vector."""
    for qubit in range(state.ndim):
        state = jnp.moveaxis(jnp.tensordot(gate, state, (1, qubit)), 0, qubit)
    return state


def recurrence(decay: Array, inputs: Array) -> Array:
    def step(state: Array, item: Array) -> tuple[Array, Array]:
        state = state * decay / (1 + jnp.abs(decay)) + item
        return state, state

    return lax.scan(step, decay, inputs)[1]


def on_complex(fn: Callable[..., Any], shapes: list[Shape], dtype: str, d: Draw) -> Workload:
    return Workload("complex", fn, tuple(draw(d, "c64", s).astype(dtype) for s in shapes))


def through_f8(d: Draw) -> Workload:
    def fn(x: Array) -> Array:
        return x.astype(jnp.float8_e4m3fn).astype(jnp.float32)

    return Workload("narrow", fn, (d.f32(*LONG),))


def matmul_f8(d: Draw) -> Workload:
    def fn(w: Array, x: Array) -> Array:
        return lax.dot(*(v.astype(jnp.float8_e5m2) for v in (x, w)), preferred_element_type="f4")

    return Workload("narrow", fn, (d.f32(512, 512), d.f32(64, 512)), has_weights=True)


def matvec_int4(d: Draw) -> Workload:
    def fn(packed: Array, x: Array) -> Array:
        weights = lax.bitcast_convert_type(packed, jnp.int4).reshape(1024, 1024)
        return weights.astype(jnp.float32) @ x

    return Workload("narrow", fn, (d.i32(256, 1024, 512).astype(np.uint8), d.f32(1024)))


COMPLEX: dict[str, tuple[Callable[..., Any], list[Shape]]] = {
    "multiply": (jnp.multiply, [LONG, LONG]),
    "divide": (jnp.divide, [LONG, LONG]),
    "abs": (jnp.abs, [LONG]),
    "exp": (jnp.exp, [LONG]),
    "log": (jnp.log, [LONG]),
    "sum": (partial(jnp.sum, axis=1), [(512, 512)]),
    "transpose": (jnp.transpose, [(512, 512)]),
    "matmul": (jnp.matmul, [(256, 256), (256, 256)]),
    "matvec": (jnp.matmul, [(512, 512), (512,)]),
    "gates": (gates, [(2,) * 14, (2, 2)]),
    "recurrence": (recurrence, [(128,), (1000, 128)]),
}

ELEMENT_TYPES: dict[str, Callable[[Draw], Workload]] = {
    **{
        f"{name}_{dtype}": partial(on_complex, fn, shapes, dtype)
        for dtype in ("complex64", "complex128")
        for name, (fn, shapes) in COMPLEX.items()
    },
    **{make.__name__: make for make in (through_f8, matmul_f8, matvec_int4)},
}
