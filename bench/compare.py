"""Runs a suite of programs on hlorun and its peers, checks the results and compares times.

They take turns for several rounds, and each figure is the median over the rounds. XLA's run time
is the best of calls from C and from Python: synchronous, asynchronous, or on one processor.
"""

import argparse
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import ExitStack
from fnmatch import fnmatch
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import jax

import limits
import report
import xla_timer
from cases import Case
from report import Row
from suites import SUITES, load_suite
from timing import KEEP_FREED_MEMORY, WorkloadError, time_hlorun
from workloads import Draw, write_case

Timer = Callable[[float], float]


def peer_timers(name: str, case: Case, row: Row) -> dict[str, Timer]:
    import iree_timer
    import onnx_timer

    makers = {"IREE": partial(iree_timer.prepare, case)}
    if name in onnx_timer.NETWORKS:
        makers["ONNX Runtime"] = partial(onnx_timer.prepare, name, case)
    timers = {}
    for peer, make in makers.items():
        try:
            timers[peer] = make()
        except WorkloadError as error:
            row.failures[peer] = str(error)
    return timers


def all_timers(row: Row, case: Case, xla: dict[str, Executor], args: Any) -> dict[str, Timer]:
    def command(seconds: float, *flags: str, **env: str) -> float:
        return float(time_hlorun(args.hlorun, case, seconds, *flags, env=env)["median_us"])

    def python(process: Executor, seconds: float) -> float:
        return process.submit(xla_timer.median_call_us, args.suite, row.name, seconds).result()

    timers: dict[str, Timer] = {way: partial(python, process) for way, process in xla.items()}
    if args.brief:
        return timers
    for_plugin = KEEP_FREED_MEMORY | {"VIRTUAL_ENV": sys.prefix}
    return timers | {
        "XLA from C": lambda seconds: command(seconds, "--plugin", "xla-cpu", **for_plugin),
        "AVX2": lambda seconds: command(seconds, HLORUN_ISA="avx2"),
        "one thread": lambda seconds: command(seconds, "--threads", "1"),
        **(peer_timers(row.name, case, row) if args.suite == "workloads" else {}),
    }


def measure(name: str, case: Case, xla: dict[str, Executor], args: Any) -> Row:
    row = Row(name, case.group)
    timers = all_timers(row, case, xla, args)
    ours, xla_compiles = [], []
    runs: dict[str, list[float]] = {way: [] for way in timers}
    first = next(iter(xla.values()))
    for turn in range(args.rounds):
        ours.append(time_hlorun(args.hlorun, case, args.time))
        for way in list(runs):
            try:
                runs[way].append(timers[way](args.time))
            except WorkloadError as error:
                if way in ("AVX2", "one thread"):
                    raise
                row.failures[way] = str(error)
                del runs[way]
        if turn == 0 or not args.brief:
            xla_compiles.append(first.submit(xla_timer.compile_ms, case.program).result())
    row.engine = "{engine} ({target}), {threads} threads".format(**ours[0])
    for figure in ("median_us", "p99_us", "compile_ms", "bind_ms", "workspace_bytes"):
        if all(figure in timing for timing in ours):
            row.ours[figure] = median(timing[figure] for timing in ours)
    row.others_us = {way: median(times) for way, times in runs.items()}
    row.xla_compile_ms = median(xla_compiles)
    row.xla_temporary_bytes = first.submit(xla_timer.temporary_bytes, args.suite, name).result()
    row.moved_bytes = sum(path.stat().st_size for path in case.folder.glob("*.npy"))
    return row


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hlorun", type=Path, help="the hlorun command")
    parser.add_argument("names", nargs="*", help="programs, or patterns such as 'conv*'")
    parser.add_argument("--suite", choices=SUITES, default="workloads")
    parser.add_argument("--brief", action="store_true", help="only XLA, and only from Python")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--time", type=float, default=0.2, help="seconds of calls in each turn")
    parser.add_argument("--chart", type=Path, help="draw the ratios to this SVG file")
    args = parser.parse_args()
    known = list(load_suite(args.suite))
    for pattern in args.names:
        if not any(fnmatch(name, pattern) for name in known):
            parser.error(f"no program is named {pattern}: choose from {', '.join(known)}")
    args.names = [name for name in known if any(fnmatch(name, p) for p in args.names or ["*"])]
    if args.rounds < 1 or args.time <= 0:
        parser.error("--rounds and --time must be above 0")
    return args


def main() -> int:
    jax.config.update("jax_platforms", "cpu")
    args = parse_arguments()
    suite, rows = load_suite(args.suite), []
    ways = {"XLA": (False, False), "XLA, asynchronous": (True, False)}
    if not args.brief:
        ways["XLA, one processor"] = False, True
    width = max(map(len, [*args.names, "program"])) + 2
    report.print_header(width)
    with ExitStack() as stack:
        xla: dict[str, Executor] = {
            way: stack.enter_context(xla_timer.start_process(*how)) for way, how in ways.items()
        }
        for name in args.names:
            with tempfile.TemporaryDirectory() as folder:
                write_case(suite[name](Draw()), Path(folder))
                try:
                    rows.append(measure(name, Case.load(Path(folder)), xla, args))
                    report.print_row(rows[-1], width)
                except WorkloadError as error:
                    print(f"{name:{width}}FAILED: {error}", flush=True)
    if rows:
        report.print_summary(rows)
    if rows and not args.brief:
        report.print_details(rows, width)
    if rows and not args.brief and args.suite == "workloads":
        limits.print_limits(args.hlorun, rows)
    if args.chart:
        import chart

        chart.draw(rows, args.chart)
    print(f"\n{len(rows)} of {len(args.names)} programs match XLA's results.")
    return 0 if len(rows) == len(args.names) else 1


if __name__ == "__main__":
    sys.exit(main())
