"""Times a call through hlorun's PJRT host against the same call from JAX, on the same plugin.

    pjrt.py HLORUN [NAME ...] [--plugin xla-cpu | cuda | hlorun]

Both keep their tensors on the device, and wait for each call. The ratio is JAX's time over the
host's. JAX's built-in CPU backend, which is another release of XLA, stands beside them. With
--plugin hlorun, that column shows what a JAX user gains by hlorun's plugin.
"""

import argparse
import multiprocessing
import os
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean, median

import jax

import xla_timer
from cases import Case
from timing import KEEP_FREED_MEMORY, output_of, time_hlorun
from workloads import WORKLOADS, Draw, write_case

# A GPU would otherwise multiply f32 matrices with 10 bits of mantissa, and fail the result check.
FULL_PRECISION = {"NVIDIA_TF32_OVERRIDE": "0", "XLA_FLAGS": "--xla_gpu_enable_triton_gemm=false"}


def use_plugin(name: str, path: str) -> None:
    if name != "cuda":  # which JAX finds by itself
        os.environ["PJRT_NAMES_AND_LIBRARY_PATHS"] = f"plugin:{path}"
    jax.config.update("jax_platforms", "cuda" if name == "cuda" else "plugin")


def find_plugin(hlorun: Path, name: str) -> str:
    found = re.search(rf"^{name}: (/.*)", output_of(hlorun, "devices"), re.MULTILINE)
    if not found:
        sys.exit(f"{name} is not installed: see `hlorun devices`")
    return found[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hlorun", type=Path, help="the hlorun command")
    parser.add_argument("names", nargs="*", help="workloads; by default all")
    parser.add_argument("--plugin", choices=["xla-cpu", "cuda", "hlorun"], default="xla-cpu")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--time", type=float, default=0.2, help="seconds of calls in each turn")
    args = parser.parse_args()

    jax.config.update("jax_platforms", "cpu")
    os.environ.update(
        KEEP_FREED_MEMORY, VIRTUAL_ENV=sys.prefix, XLA_PYTHON_CLIENT_PREALLOCATE="false"
    )
    if args.plugin == "cuda":
        os.environ.update(FULL_PRECISION)
    path = find_plugin(args.hlorun, args.plugin)
    context = multiprocessing.get_context("spawn")
    on_plugin = ProcessPoolExecutor(1, context, use_plugin, (args.plugin, path))
    built_in = xla_timer.start_process(async_dispatch=False)

    print(f"{'us a call':14}{'host':>12}{'JAX':>12}{'ratio':>8}{'JAX, built in':>16}")
    ratios = []
    for name in args.names or WORKLOADS:
        with tempfile.TemporaryDirectory() as folder:
            write_case(WORKLOADS[name](Draw()), Path(folder))
            case = Case.load(Path(folder))
            turns = [
                [
                    time_hlorun(
                        args.hlorun, case, args.time, "--plugin", path, env=KEEP_FREED_MEMORY
                    )["median_us"],
                    *(
                        process.submit(
                            xla_timer.median_call_us, "workloads", name, args.time
                        ).result()
                        for process in (on_plugin, built_in)
                    ),
                ]
                for _ in range(args.rounds)
            ]
        host, python, other = map(median, zip(*turns, strict=True))
        ratios.append(python / host)
        print(f"{name:14}{host:12.2f}{python:12.2f}{ratios[-1]:8.2f}{other:16.2f}", flush=True)
    print(f"geometric mean {geometric_mean(ratios):.2f}, lowest {min(ratios):.2f}")


if __name__ == "__main__":
    main()
