"""Factorizations, solves, Fourier transforms and random bits, alone and in batches."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from workloads import Array, Draw, Workload

LINEAR_ALGEBRA: dict[str, Callable[[Draw], Workload]] = {}


def _name(kind: str, shape: tuple[int, ...]) -> str:
    return f"{kind}_{'x'.join(map(str, shape))}"


def _on_matrices(fn: Callable[..., Any], columns: int, shape: tuple[int, ...], d: Draw) -> Workload:
    """Double precision, so that rounding does not change which pivots are chosen."""
    n = shape[-1]
    a = d.f64(*shape, n)
    if fn is not lax.linalg.lu:
        a = a @ a.swapaxes(-1, -2) / n + np.eye(n)
    args = (a, d.f64(*shape, columns)) if columns else (a,)
    return Workload("linalg", fn, args, rtol=1e-8)


def _solve_lower(a: Array, b: Array) -> Array:
    return lax.linalg.triangular_solve(a, b, left_side=True, lower=True)


def add_factorizations() -> None:
    for shape in [(16,), (64,), (256,), (1024,), (4096, 3), (1024, 8), (256, 16), (64, 32)]:
        kinds: dict[str, tuple[Callable[..., Any], int]] = {
            "cholesky": (jnp.linalg.cholesky, 0),
            "lu": (lax.linalg.lu, 0),
            "solve_vector": (_solve_lower, 1),
            "solve_matrix": (_solve_lower, shape[-1]),
        }
        for kind, (fn, columns) in kinds.items():
            LINEAR_ALGEBRA[_name(kind, shape)] = partial(_on_matrices, fn, columns, shape)
    for shape in [(128,), (256, 4)]:
        for kind, values in ("eigh", jnp.linalg.eigvalsh), ("svd", jnp.linalg.svdvals):
            LINEAR_ALGEBRA[_name(kind, shape)] = partial(_on_matrices, values, 0, shape)


def _on_signals(kind: str, shape: tuple[int, ...], d: Draw) -> Workload:
    x = d.f32(*shape)
    signal = x if kind.startswith("r") else x + 1j * d.f32(*shape)
    return Workload("fft", getattr(jnp.fft, kind), (signal,), rtol=1e-5)


def add_transforms() -> None:
    shapes: dict[str, list[tuple[int, ...]]] = {
        "fft": [(1024,), (65536,), (1 << 20,), (4096, 64), (256, 1024), (64, 1000), (16, 4099)],
        "rfft": [(3000, 400), (256, 2048)],
        "irfft": [(256, 1025)],
        "fft2": [(512, 512)],
        "rfft2": [(32, 64, 64)],
    }
    for kind, sizes in shapes.items():
        for shape in sizes:
            LINEAR_ALGEBRA[_name(kind, shape)] = partial(_on_signals, kind, shape)


def _random_bits(algorithm: lax.RandomAlgorithm, _: Draw) -> Workload:
    fn = partial(lax.rng_bit_generator, shape=(1 << 20,), algorithm=algorithm)
    return Workload("random", fn, (np.array([7, 11], np.uint64),))


add_factorizations()
add_transforms()
LINEAR_ALGEBRA["philox"] = partial(_random_bits, lax.RandomAlgorithm.RNG_PHILOX)
LINEAR_ALGEBRA["threefry"] = partial(_random_bits, lax.RandomAlgorithm.RNG_THREE_FRY)
