"""Times IREE, compiled for this processor and called from its own benchmark tool in C."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cases import Case, numbered
from timing import WorkloadError, output_of

COMPILE_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-opt-level=O3",
    "--iree-input-demote-f64-to-f32=false",
    "--iree-llvmcpu-link-embedded=false",  # so that f64 math can call libm
]
TILING = ["--iree-opt-data-tiling", "--iree-llvmcpu-enable-ukernels=all"]
COMPILE_SECONDS = "60"
IN_MICROSECONDS = {"ns": 1e-3, "us": 1.0, "ms": 1e3, "s": 1e6}


def tool(name: str) -> Path:
    return Path(sys.executable).parent / name


def check(call: list[str], case: Case) -> None:
    results = case.folder / "iree"
    results.mkdir(exist_ok=True)
    outputs = [f"--output=@{results / path.name}" for path in numbered(case.folder, "out")]
    output_of(tool("iree-run-module"), *call, *outputs)
    # It does not keep the sign of an integer type, so unsigned results are read as such here.
    for ours, theirs in zip(numbered(results, "out"), numbered(case.folder, "out"), strict=True):
        np.save(ours, np.load(ours).view(np.load(theirs).dtype))
    if why := case.mismatch(results):
        raise WorkloadError(why)


def median_call_us(call: list[str], seconds: float) -> float:
    flags = "--benchmark_format=json", f"--benchmark_min_time={seconds}s"
    run = json.loads(output_of(tool("iree-benchmark-module"), *call, *flags))["benchmarks"][0]
    return float(run["real_time"] * IN_MICROSECONDS[run["time_unit"]])


def prepare(case: Case) -> Callable[[float], float]:
    """Gives a function from seconds to spend to the microseconds of a call, at its best."""
    workers = f"--task_topology_cpu_ids={','.join(map(str, os.sched_getaffinity(0)))}"
    devices = [["--device=local-sync"], ["--device=local-task", workers]]
    inputs = ["--function=main", "--device_allocator=caching"]
    inputs += [f"--input=@{path}" for path in case.inputs]
    calls, failure = [], WorkloadError()
    for number, flags in enumerate([[], TILING] if case.group == "dense" else [[]]):
        module = case.folder / f"{number}.vmfb"
        compiling = [str(case.program), *COMPILE_FLAGS, *flags, "-o", str(module)]
        try:
            output_of("timeout", COMPILE_SECONDS, tool("iree-compile"), *compiling)
            check([f"--module={module}", *devices[0], *inputs], case)
            calls += [[f"--module={module}", *device, *inputs] for device in devices]
        except WorkloadError as error:
            failure = error
    if not calls:
        raise failure
    best = min(calls, key=lambda call: median_call_us(call, 0.05))
    return lambda seconds: median_call_us(best, seconds)
