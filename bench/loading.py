"""Loads a program with 200 MB of constants: the time beside jaxlib's parser, and the peak memory.

hlorun's time is that of a whole process, which reads the file, loads it and prints its signature.
jaxlib's is that of parsing alone, from bytes in memory and in a context made beforehand.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import jax
import numpy as np
from jax.interpreters import mlir
from numpy.typing import NDArray

from timing import output_of

Table = NDArray[np.float32]

TABLE_COUNT = 50
WIDTH = 1000
MEMORY_GOAL = 1.2

# A child inherits its parent's peak, so the command is started by a small process.
PEAK_OF_COMMAND = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def total(tables: dict[str, Any], scale: Any) -> Any:
    """Reads each weight once."""
    return sum((table * scale).sum(0) for table in tables.values())


def write_safetensors(path: Path, tables: dict[str, Table]) -> None:
    entries, end = {}, 0
    for name, table in tables.items():
        offsets = [end, end := end + table.nbytes]
        entries[f"tables.{name}"] = {"dtype": "F32", "shape": table.shape, "data_offsets": offsets}
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    with path.open("wb") as file:
        file.write(len(header).to_bytes(8, "little") + header)
        for table in tables.values():
            file.write(table.tobytes())


def write_files(folder: Path, tables: dict[str, Table]) -> None:
    one = np.float32(1)
    embedded = jax.export.export(jax.jit(lambda scale: total(tables, scale)))(one)
    (folder / "text").write_text(embedded.mlir_module())
    (folder / "artifact").write_bytes(embedded.mlir_module_serialized)
    (folder / "bare").write_text(jax.export.export(jax.jit(total))(tables, one).mlir_module())
    write_safetensors(folder / "safetensors", tables)


def seconds_in_jaxlib(text: bytes) -> float:
    with mlir.make_ir_context():
        start = time.perf_counter()
        module = mlir.ir.Module.parse(text)
        seconds = time.perf_counter() - start
        del module
    return seconds


def seconds_in_hlorun(hlorun: Path, file: Path) -> float:
    start = time.perf_counter()
    output_of(hlorun, "inspect", file)
    return time.perf_counter() - start


def report_times(hlorun: Path, file: Path, rounds: int) -> None:
    text = file.read_bytes()
    pairs = [(seconds_in_hlorun(hlorun, file), seconds_in_jaxlib(text)) for _ in range(rounds)]
    ours, theirs = (median(column) for column in zip(*pairs, strict=True))
    print(
        f"text, {len(text) / 1e6:.0f} MB: hlorun {ours:.3f} s, jaxlib {theirs:.3f} s, "
        f"{theirs / ours:.2f}x as fast"
    )


def report_peak(name: str, file: Path, *command: str | Path) -> None:
    peak, size = (
        int(output_of(sys.executable, "-Sc", PEAK_OF_COMMAND, *command)),
        file.stat().st_size,
    )
    print(
        f"{name}, {size / 1e6:.0f} MB: peak memory {peak / 1e6:.0f} MB, "
        f"{peak / size:.2f}x (goal {MEMORY_GOAL}x)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hlorun", type=Path)
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    shape = args.megabytes * 10**6 // (4 * TABLE_COUNT * WIDTH), WIDTH
    draw = np.random.default_rng(0).random
    tables = {f"t{i}": draw(shape, np.float32) for i in range(TABLE_COUNT)}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder, tables)
        artifact, weights = folder / "artifact", folder / "safetensors"
        runs: dict[str, list[str | Path]] = {
            "text": [folder / "text"],
            "artifact": [artifact],
            "safetensors": [folder / "bare", "--weights", weights],
        }
        for words in runs.values():
            subprocess.run([args.hlorun, "run", *words, "2", "--output", folder], check=True)
            np.testing.assert_allclose(np.load(folder / "out_0.npy"), total(tables, 2), rtol=1e-4)
        report_times(args.hlorun, folder / "text", args.rounds)
        report_peak("artifact, loaded", artifact, args.hlorun, "inspect", artifact)
        report_peak("artifact, run", artifact, args.hlorun, "run", artifact, "2")
        report_peak("safetensors, run", weights, args.hlorun, "run", *runs["safetensors"], "2")


if __name__ == "__main__":
    main()
