"""The tables that the comparison prints."""

import os
import platform
import re
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

import jax

XLA_WAYS = "XLA", "XLA, asynchronous", "XLA, one processor", "XLA from C"
CLIFF = 1.25


@dataclass
class Row:
    name: str
    group: str
    engine: str = ""
    ours: dict[str, float] = field(default_factory=dict)  # as `hlorun bench --json` names them
    others_us: dict[str, float] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)
    xla_compile_ms: float = 0
    xla_temporary_bytes: int = 0
    moved_bytes: int = 0  # of the arguments and results

    @property
    def run_us(self) -> float:
        return self.ours["median_us"]

    @property
    def xla_us(self) -> float:
        return min(self.others_us[way] for way in XLA_WAYS if way in self.others_us)

    @property
    def run_ratio(self) -> float:
        return self.xla_us / self.run_us

    @property
    def compile_ratio(self) -> float:
        return self.xla_compile_ms / self.ours["compile_ms"]


def print_header(width: int) -> None:
    print(f"{'':{width}}{'run, us':^30}{'compile, ms':^38}")
    print(
        f"{'program':{width}}     hlorun        XLA   ratio     hlorun   + bind       XLA   ratio"
    )


def print_row(row: Row, width: int) -> None:
    print(
        f"{row.name:{width}}{row.run_us:11.2f}{row.xla_us:11.2f}{row.run_ratio:7.2f}x"
        f"{row.ours['compile_ms']:11.2f}{row.ours['bind_ms']:9.2f}"
        f"{row.xla_compile_ms:10.1f}{row.compile_ratio:7.1f}x",
        flush=True,
    )


def processor_name() -> str:
    found = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return found[1] if found else platform.machine()


def by_group(rows: list[Row]) -> dict[str, list[Row]]:
    return {row.group: [other for other in rows if other.group == row.group] for row in rows}


def print_summary(rows: list[Row]) -> None:
    print("\nGeometric means of the ratios, and the lowest. Above 1, hlorun is faster.")
    for group, members in {**by_group(rows), "all": rows}.items():
        run = geometric_mean(row.run_ratio for row in members)
        compiling = geometric_mean(row.compile_ratio for row in members)
        worst = min(members, key=lambda row: row.run_ratio)
        print(
            f"  {group:11}run {run:6.2f}x   compile {compiling:6.1f}x"
            f"   lowest {worst.run_ratio:6.2f}x ({worst.name})"
        )
    cliffs = [row.name for row in rows if row.run_ratio < 1 / CLIFF]
    print(f"More than {CLIFF}x slower than XLA: {', '.join(cliffs) or 'none'}")
    print(f"\n{processor_name()}, {len(os.sched_getaffinity(0))} usable processors")
    print(f"hlorun: {rows[0].engine}. XLA: JAX {jax.__version__}.")


def print_details(rows: list[Row], width: int) -> None:
    """Every way in which a program was run."""
    columns = {
        "AVX2": "AVX2",
        "1 thread": "one thread",
        "XLA, 1 CPU": "XLA, one processor",
        "XLA from C": "XLA from C",
        "ONNX RT": "ONNX Runtime",
        "IREE": "IREE",
    }
    titles = ["hlorun", "p99", *columns, "KB used", "XLA's KB"]
    print(f"\n{'run, us':{width}}" + "".join(f"{title:>12}" for title in titles))
    for row in rows:
        times = [row.run_us, row.ours.get("p99_us"), *map(row.others_us.get, columns.values())]
        cells = ["-" if us is None else f"{us:.2f}" for us in times]
        cells += [f"{n / 1024:.0f}" for n in (row.ours["workspace_bytes"], row.xla_temporary_bytes)]
        print(f"{row.name:{width}}" + "".join(f"{cell:>12}" for cell in cells))
    for row in rows:
        for way, why in row.failures.items():
            print(f"{way} fails on {row.name}: {why.splitlines()[0][:120]}")
