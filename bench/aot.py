"""Runs the workloads as generated C and on the JIT with one thread, and compares the times.

The C runs inside hlorun_via_c, the hlorun command with C output as its engine, so both are timed
by the same code. The two take turns, and each figure is the median over the rounds. The compile
time is that of generating the C, compiling it and packing the weights.
"""

import argparse
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

from cases import Case
from timing import WorkloadError, time_hlorun

HEADER = "workload            C, us     JIT, us   ratio  compile, s"


def measure(name: str, case: Case, args: argparse.Namespace) -> float:
    """Prints a row, and gives its ratio."""
    as_c, jit = [], []
    setting = case, args.time, "--threads=1"
    for _ in range(args.rounds):
        as_c.append(
            time_hlorun(args.build / "hlorun_via_c", *setting, env={"HLORUN_TEST_CC": args.cc})
        )
        jit.append(time_hlorun(args.build / "hlorun", *setting))
    c_us: float = median(timing["median_us"] for timing in as_c)
    jit_us: float = median(timing["median_us"] for timing in jit)
    # Binding compiles again, with the prepare function.
    seconds = median(timing["bind_ms" if case.weights else "compile_ms"] for timing in as_c) / 1000
    print(f"{name:14}{c_us:11.2f} {jit_us:11.2f}{c_us / jit_us:7.2f}x{seconds:12.1f}", flush=True)
    return c_us / jit_us


def case_folders(args: argparse.Namespace, scratch: Path) -> list[Path]:
    if args.cases:
        return [args.cases / name for name in args.names] or sorted(args.cases.iterdir())
    from workloads import WORKLOADS, Draw, write_case  # needs JAX

    folders = [scratch / name for name in args.names or WORKLOADS]
    for folder in folders:
        folder.mkdir()
        write_case(WORKLOADS[folder.name](Draw()), folder)
    return folders


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with hlorun and hlorun_via_c")
    parser.add_argument("names", nargs="*", help="workloads (default: all)")
    parser.add_argument("--cases", type=Path, help="a folder of cases that are already written")
    parser.add_argument("--cc", default="cc -O2 -march=native", help="the compiler and its flags")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--time", type=float, default=0.25, help="seconds of calls in each turn")
    args = parser.parse_args()
    ratios = []
    print(HEADER, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        folders = case_folders(args, Path(scratch))
        for folder in folders:
            try:
                ratios.append(measure(folder.name, Case.load(folder), args))
            except WorkloadError as error:
                print(f"{folder.name:14}FAILED: {error}", flush=True)
    if ratios:
        print(f"\nC takes {geometric_mean(ratios):.2f}x the JIT's time, with {args.cc}.")
    print(f"{len(ratios)} of {len(folders)} workloads match XLA's results.")
    return 0 if len(ratios) == len(folders) else 1


if __name__ == "__main__":
    sys.exit(main())
