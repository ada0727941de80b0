"""Sets the workloads beside the machine's ceilings, and measures hlorun's fixed costs."""

import json
import os
import tempfile
from pathlib import Path
from statistics import median

from cases import Case
from report import Row
from timing import output_of, time_hlorun
from workloads import WORKLOADS, Draw, write_case

MATMUL_OPERATIONS = 2 * 1024**3
CEILINGS = {
    "matmul": ("gflops", "GFLOP/s"),
    "decode": ("read_gbps", "GB/s"),
    "adamw_large": ("copy_gbps", "GB/s of reads and writes"),
}
TURNS = 9
SQUARE = """func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> {
  %y = stablehlo.multiply %x, %x : tensor<1xf32>
  return %y : tensor<1xf32>
}"""


def build(name: str, folder: Path) -> Path:
    flags = "-O2", "-march=native", "-ffp-contract=fast", "-pthread", "-D_GNU_SOURCE"
    source = Path(__file__).with_name(f"{name}.c")
    output_of(os.environ.get("CC", "cc"), *flags, source, "-o", folder / name)
    return folder / name


def print_ceilings(hlorun: Path, rows: list[Row], folder: Path) -> None:
    """Each workload takes turns with its ceiling, since the machine's speed drifts."""
    program = build("ceilings", folder)
    print()
    for row in (row for row in rows if row.name in CEILINGS):
        work = MATMUL_OPERATIONS if row.name == "matmul" else row.moved_bytes
        ceiling, unit = CEILINGS[row.name]
        write_case(WORKLOADS[row.name](Draw()), folder / row.name)
        case, rates, limits = Case.load(folder / row.name), [], []
        for _ in range(TURNS):
            limits.append(json.loads(output_of(program))[ceiling])
            rates.append(1e-3 * work / time_hlorun(hlorun, case, 0.2)["median_us"])
        rate, limit = median(rates), median(limits)
        print(f"{row.name}: {rate:.1f} {unit}, {rate / limit:.0%} of the machine's {limit:.1f}")


def print_fixed_costs(hlorun: Path, folder: Path) -> None:
    (folder / "square.mlir").write_text(SQUARE)
    call = json.loads(output_of(hlorun, "bench", folder / "square.mlir", "[3]", "--json"))
    print(f"A call of x*x on one element: {1e3 * call['median_us']:.1f} ns")

    write_case(WORKLOADS["policy"](Draw()), folder)
    case = Case.load(folder)
    timer = build("process_cost", folder)
    process = json.loads(output_of(timer, hlorun, "run", case.program, *case.inputs))
    print(f"`hlorun run` of policy: {process['ms']:.2f} ms and {process['mb']:.1f} MB")

    output_of("strip", hlorun.with_name("libhlorun.so"), "-o", folder / "stripped")
    print(f"libhlorun.so, stripped: {(folder / 'stripped').stat().st_size / 1e6:.2f} MB")


def print_limits(hlorun: Path, rows: list[Row]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        print_ceilings(hlorun, rows, Path(folder))
        print_fixed_costs(hlorun, Path(folder))
