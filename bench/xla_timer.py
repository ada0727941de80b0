"""Times XLA's CPU backend at its best, in processes of its own.

The executable is compiled ahead of time and takes a flat list of arrays that are already on the
device. Its time includes JAX's dispatch from Python, as every JAX user's does.
"""

import multiprocessing
import os
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

import jax
import jax.extend

from workloads import WORKLOADS, Draw

# XLA allocates its results anew in every call. With these, glibc reuses freed memory in place of
# returning it to the kernel, so that page faults stay out of XLA's time.
KEEP_FREED_MEMORY = {
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(2**40),
    "MALLOC_ARENA_MAX": "1",
}
SHORTEST_BATCH_SECONDS = 250e-6
MIN_SAMPLES = 5
WARM_UP_SHARE = 0.1


def configure(async_dispatch: bool) -> None:
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_compilation_cache", False)
    jax.config.update("jax_cpu_enable_async_dispatch", async_dispatch)


def start_process(async_dispatch: bool) -> ProcessPoolExecutor:
    """A process for the functions below. Neither setting can be changed in one that is running."""
    os.environ.update(KEEP_FREED_MEMORY)
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(1, context, initializer=configure, initargs=(async_dispatch,))


@lru_cache(maxsize=1)
def prepare(name: str) -> Callable[[int], float]:
    """A function that makes so many calls of the workload, and gives the seconds for each."""
    work = WORKLOADS[name](Draw())
    leaves, structure = jax.tree.flatten(work.args)

    def flat(*arrays: jax.Array) -> list[Any]:
        return jax.tree.leaves(work.fn(*jax.tree.unflatten(structure, arrays)))

    inputs = jax.block_until_ready(jax.device_put(leaves))
    executable = jax.jit(flat).lower(*inputs).compile()

    def time_batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            executable(*inputs)[0].block_until_ready()
        return (time.perf_counter() - start) / calls

    return time_batch


def median_call_us(name: str, seconds: float) -> float:
    time_batch = prepare(name)
    warm_at = time.perf_counter() + WARM_UP_SHARE * seconds
    each = min(time_batch(1), time_batch(1))
    while time.perf_counter() < warm_at:
        each = time_batch(1)
    calls = max(1, round(SHORTEST_BATCH_SECONDS / each))
    end = time.perf_counter() + seconds
    samples: list[float] = []
    while len(samples) < MIN_SAMPLES or time.perf_counter() < end:
        samples.append(time_batch(calls))
    return 1e6 * statistics.median(samples)


def compile_ms(program: Path) -> float:
    """From StableHLO text to an executable, below JAX's tracing and caches."""
    backend = jax.extend.backend.get_backend()
    options = jax.extend.backend.get_compile_options(num_replicas=1, num_partitions=1)
    text = program.read_text()
    start = time.perf_counter()
    executable = backend.compile_and_load(text, backend.local_devices()[:1], options)
    elapsed = time.perf_counter() - start
    del executable
    return 1e3 * elapsed
