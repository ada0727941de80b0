"""Sets the workloads beside the machine's ceilings, and measures hlorun's fixed costs."""

import json
import os
import tempfile
from pathlib import Path

from cases import Case
from report import Row
from timing import output_of
from workloads import WORKLOADS, Draw, write_case

MATMUL_OPERATIONS = 2 * 1024**3
SQUARE = """func.func @main(%x: tensor<1xf32>) -> tensor<1xf32> {
  %y = stablehlo.multiply %x, %x : tensor<1xf32>
  return %y : tensor<1xf32>
}"""


def build(name: str, folder: Path) -> Path:
    flags = "-O2", "-march=native", "-ffp-contract=fast", "-pthread", "-D_GNU_SOURCE"
    source = Path(__file__).with_name(f"{name}.c")
    output_of(os.environ.get("CC", "cc"), *flags, source, "-o", folder / name)
    return folder / name


def print_ceilings(rows: list[Row], folder: Path) -> None:
    best = json.loads(output_of(build("ceilings", folder)))
    print(
        f"\nCeilings: {best['gflops']:.0f} GFLOP/s in f32; memory reads at {best['read_gbps']:.1f}"
        f" GB/s, and copies at {best['copy_gbps']:.1f} GB/s of reads and writes"
    )
    for row in rows:
        if row.name == "matmul":
            rate = 1e-3 * MATMUL_OPERATIONS / row.run_us
            print(f"  matmul: {rate:.0f} GFLOP/s, {rate / best['gflops']:.0%} of the peak")
        if row.name in ("decode", "adamw_large"):
            rate = 1e-3 * row.moved_bytes / row.run_us
            print(f"  {row.name}: {rate:.1f} GB/s, {rate / best['read_gbps']:.0%} of the read rate")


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
        print_ceilings(rows, Path(folder))
        print_fixed_costs(hlorun, Path(folder))
