"""What all timers share, and the one for `hlorun bench`."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from cases import Case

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


class WorkloadError(Exception):
    """An engine failed on a workload, or gave a wrong result."""


def median_call_us(call: Callable[[], object], seconds: float) -> float:
    def time_batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        return (time.perf_counter() - start) / calls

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


def output_of(*command: str | Path, env: dict[str, str] | None = None) -> str:
    """The command runs with the system's usual allocator, unless `env` says otherwise."""
    inherited = {k: v for k, v in os.environ.items() if k not in KEEP_FREED_MEMORY}
    with tempfile.TemporaryDirectory() as scratch:  # IREE leaves its libraries behind
        env = inherited | {"TMPDIR": scratch} | (env or {})
        done = subprocess.run(command, capture_output=True, text=True, env=env)
    if done.returncode != 0:
        raise WorkloadError(f"exit status {done.returncode}: {done.stderr.strip()[:300]}")
    return done.stdout


def time_hlorun(
    hlorun: Path, case: Case, seconds: float, *flags: str, env: dict[str, str] | None = None
) -> dict[str, Any]:
    """One run of `hlorun bench`, whose last timed call must give XLA's results."""
    with tempfile.TemporaryDirectory() as results:
        flags += (*case.bind_flags, "--json", "--time", str(seconds), "--output", results)
        timing = output_of(hlorun, "bench", case.program, *case.inputs, *flags, env=env)
        if why := case.mismatch(Path(results)):
            raise WorkloadError(why)
    return dict(json.loads(timing))
