"""Runs the workloads on hlorun and on XLA's CPU backend, checks the results and compares times.

The two take turns for several rounds, and each figure is the median over the rounds. XLA's run time
is the better of its synchronous and asynchronous dispatch.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any

import jax

import xla_timer
from cases import Case
from workloads import WORKLOADS, Draw, write_case

HEADER = """\
                               run, us                         compile, ms
workload      group       hlorun        XLA   ratio     hlorun   + bind       XLA   ratio"""


class WorkloadError(Exception):
    """hlorun failed on a workload, or gave a wrong result."""


@dataclass
class Row:
    name: str
    group: str
    engine: str
    run_us: float
    xla_run_us: float
    compile_ms: float
    bind_ms: float
    xla_compile_ms: float

    @property
    def run_ratio(self) -> float:
        return self.xla_run_us / self.run_us

    @property
    def compile_ratio(self) -> float:
        return self.xla_compile_ms / self.compile_ms

    def __str__(self) -> str:
        return (
            f"{self.name:14}{self.group:7}{self.run_us:11.2f}{self.xla_run_us:11.2f}"
            f"{self.run_ratio:7.2f}x{self.compile_ms:11.2f}{self.bind_ms:9.2f}"
            f"{self.xla_compile_ms:10.1f}{self.compile_ratio:7.1f}x"
        )


def time_hlorun(hlorun: Path, case: Case, seconds: float) -> dict[str, Any]:
    """One run of `hlorun bench`, whose last timed call must give XLA's results."""
    with tempfile.TemporaryDirectory() as results:
        flags = [*case.bind_flags, "--json", "--time", str(seconds), "--output", results]
        done = subprocess.run(
            [hlorun, "bench", case.program, *case.inputs, *flags],
            capture_output=True,
            text=True,
            env={k: v for k, v in os.environ.items() if k not in xla_timer.KEEP_FREED_MEMORY},
        )
        if done.returncode != 0:
            raise WorkloadError(f"exit status {done.returncode}: {done.stderr.strip()}")
        if why := case.mismatch(Path(results)):
            raise WorkloadError(why)
    return dict(json.loads(done.stdout))


def measure(name: str, case: Case, xla: list[Executor], args: argparse.Namespace) -> Row:
    ours, xla_compiles = [], []
    xla_runs: list[list[float]] = [[] for _ in xla]
    for _ in range(args.rounds):
        ours.append(time_hlorun(args.hlorun, case, args.time))
        for process, runs in zip(xla, xla_runs, strict=True):
            runs.append(process.submit(xla_timer.median_call_us, name, args.time).result())
        xla_compiles.append(xla[0].submit(xla_timer.compile_ms, case.program).result())
    return Row(
        name,
        case.group,
        engine="{engine} ({target}), {threads} threads".format(**ours[0]),
        run_us=median(timing["median_us"] for timing in ours),
        xla_run_us=min(median(runs) for runs in xla_runs),
        compile_ms=median(timing["compile_ms"] for timing in ours),
        bind_ms=median(timing["bind_ms"] for timing in ours),
        xla_compile_ms=median(xla_compiles),
    )


def processor_name() -> str:
    found = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()


def print_summary(rows: list[Row]) -> None:
    groups = {row.group: [other for other in rows if other.group == row.group] for row in rows}
    print("\nGeometric means of the ratios. Above 1, hlorun is faster.")
    for group, members in {**groups, "all": rows}.items():
        run = geometric_mean(row.run_ratio for row in members)
        compiling = geometric_mean(row.compile_ratio for row in members)
        print(f"  {group:7} run {run:6.2f}x   compile {compiling:6.1f}x")
    print(f"\n{processor_name()}, {len(os.sched_getaffinity(0))} usable processors")
    print(f"hlorun: {rows[0].engine}. XLA: JAX {jax.__version__}, called from Python.")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hlorun", type=Path, help="the hlorun command")
    parser.add_argument("names", nargs="*", help="workloads (default: all)")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--time", type=float, default=0.25, help="seconds of calls in each turn")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in WORKLOADS]:
        parser.error(f"no workload is named {unknown[0]}: choose from {', '.join(WORKLOADS)}")
    if args.rounds < 1 or args.time <= 0:
        parser.error("--rounds and --time must be above 0")
    return args


def main() -> int:
    args = parse_arguments()
    jax.config.update("jax_platforms", "cpu")
    names = args.names or list(WORKLOADS)
    rows = []
    print(HEADER, flush=True)
    with xla_timer.start_process(False) as sync, xla_timer.start_process(True) as asynchronous:
        for name in names:
            with tempfile.TemporaryDirectory() as folder:
                write_case(WORKLOADS[name](Draw()), Path(folder))
                try:
                    rows.append(measure(name, Case.load(Path(folder)), [sync, asynchronous], args))
                    print(rows[-1], flush=True)
                except WorkloadError as error:
                    print(f"{name:14}FAILED: {error}", flush=True)
    if rows:
        print_summary(rows)
    print(f"{len(rows)} of {len(names)} workloads match XLA's results.")
    return 0 if len(rows) == len(names) else 1


if __name__ == "__main__":
    sys.exit(main())
