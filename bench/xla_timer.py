"""Times XLA's CPU backend at its best, in processes of its own.

The executable is compiled ahead of time and takes a flat list of arrays that are already on the
device. Its time includes JAX's dispatch from Python, as every JAX user's does.
"""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

import jax
import jax.extend

import timing
from suites import load_suite
from workloads import Draw


def configure(async_dispatch: bool, one_processor: bool) -> None:
    if one_processor:
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_compilation_cache", False)
    jax.config.update("jax_cpu_enable_async_dispatch", async_dispatch)


def start_process(async_dispatch: bool, one_processor: bool = False) -> ProcessPoolExecutor:
    """A process for the functions below. No setting can be changed in one that is running."""
    os.environ.update(timing.KEEP_FREED_MEMORY)
    context = multiprocessing.get_context("spawn")
    settings = async_dispatch, one_processor
    return ProcessPoolExecutor(1, context, initializer=configure, initargs=settings)


@lru_cache(maxsize=1)
def prepare(suite: str, name: str) -> tuple[Any, list[jax.Array]]:
    work = load_suite(suite)[name](Draw())
    leaves, structure = jax.tree.flatten(work.args)

    def flat(*arrays: jax.Array) -> list[Any]:
        return jax.tree.leaves(work.fn(*jax.tree.unflatten(structure, arrays)))

    inputs = jax.block_until_ready(jax.device_put(leaves))
    return jax.jit(flat).lower(*inputs).compile(), inputs


def median_call_us(suite: str, name: str, seconds: float) -> float:
    executable, inputs = prepare(suite, name)
    return timing.median_call_us(lambda: executable(*inputs)[0].block_until_ready(), seconds)


def temporary_bytes(suite: str, name: str) -> int:
    return int(prepare(suite, name)[0].memory_analysis().temp_size_in_bytes)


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
