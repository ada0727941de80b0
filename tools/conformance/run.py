"""Runs the tests of a StableHLO checkout on both engines: run.py HLORUN DIR.

A file may fail only if known_failures.txt lists it. Each listed file that does fail is computed
again in extended precision, to show that rounding is all that separates hlorun from the truth.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import extended_precision
import numpy as np
from extended_precision import Array

ENGINES = ["native", "eval"]
SUITES = {
    "testdata": "testdata/*.mlir",
    "quantized": "testdata/quantized/*.mlir",
    "math": "tests/math/*.mlir",
    "interpret": "tests/interpret/**/*.mlir",
}
MAX_EVALUATOR_SHARE = 0.02
MAX_ROUNDINGS = 4


def read_known_failures() -> dict[str, str]:
    """Maps a file's name to what its errors are measured against."""
    lines = Path(__file__).with_name("known_failures.txt").read_text().splitlines()
    return {words[0]: words[1] for line in lines if (words := line.split("#")[0].split())}


def check(hlorun: Path, engine: str, files: list[Path]) -> tuple[dict[Path, str], list[str]]:
    """Gives the first message of each file that fails, and the files that used the evaluator."""
    done = subprocess.run(
        [hlorun, "check", "--engine", engine, *files], capture_output=True, text=True, check=False
    )
    totals = re.search(r"^\d+ passed, (\d+) failed\n\Z", done.stdout, re.M)
    found = re.findall(r"^FAIL (.*?\.mlir)(.*)", done.stdout, re.M)
    failures = {Path(path): message for path, message in reversed(found)}
    if not totals or int(totals[1]) != len(failures):
        sys.exit(f"hlorun check ended with status {done.returncode}:\n{done.stderr}")
    return failures, re.findall(r"^  (.*\.mlir)$", done.stdout, re.M)


def compute(hlorun: Path, engine: str, text: str) -> Array:
    """A file of testdata returns the value that it checks."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "unchecked.mlir")
        program.write_text(re.sub(r"(?m)^.*@check\..*", "", text))
        words = ["run", str(program), "--engine", engine, "--output", folder]
        subprocess.run([hlorun, *words], check=True, capture_output=True)
        result: Array = np.load(Path(folder, "out_0.npy"))
        return result


def roundings(value: Array, exact: Array, measure: str, epsilon: float) -> float:
    """The largest error, in epsilons of each element or of the largest one."""
    size = np.abs(exact) if measure == "each" else np.abs(exact).max()
    return float((np.abs(value - exact) / size).max() / epsilon)


def explain(hlorun: Path, engine: str, file: Path, measure: str) -> tuple[bool, str]:
    text = file.read_text()
    ours = compute(hlorun, engine, text)
    if measure == "nan":
        expected = extended_precision.expected_value(text)
        same = np.array_equal(ours, expected, equal_nan=True)
        return same, "the same values, among them NaN" if same else "other values"
    exact, expected, epsilon = extended_precision.checked_values(text)
    if ours.dtype.kind not in "fc":
        ours = ours.view(extended_precision.bfloat16).astype(np.float32)
    our_error, their_error = (roundings(x, exact, measure, epsilon) for x in (ours, expected))
    verdict = f"hlorun is off by {our_error:.1f} epsilon, the file by {their_error:.1f}"
    return our_error <= max(MAX_ROUNDINGS, their_error), verdict


def run_suite(hlorun: Path, engine: str, name: str, files: list[Path]) -> bool:
    known = read_known_failures()
    failures, evaluated = check(hlorun, engine, files)
    print(f"{name}, {engine}: {len(files) - len(failures)} of {len(files)} files pass")
    sound = len(evaluated) <= MAX_EVALUATOR_SHARE * len(files)
    for path in evaluated:
        print(f"  needs an evaluator step: {Path(path).name}")
    for file, message in sorted(failures.items()):
        is_explained, verdict = False, f"not a known failure{message}"
        if file.name in known and re.match(r":\d+:\d+: check\.", message):
            is_explained, verdict = explain(hlorun, engine, file, known[file.name])
        print(f"  {'known' if is_explained else 'FAIL'} {file.name}: {verdict}")
        sound &= is_explained
    return sound


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hlorun", type=Path)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--engine", choices=ENGINES, help="only this one")
    args = parser.parse_args()
    root = args.checkout if (args.checkout / "testdata").is_dir() else args.checkout / "stablehlo"
    sound = True
    for name, pattern in SUITES.items():
        found = sorted(root.glob(pattern))
        if not found:
            sys.exit(f"{root} has no {pattern}: name the top folder of a StableHLO checkout")
        # Only the reference interpreter has these ops, which start devices or write files.
        files = [file for file in found if not re.search(r"\binterpreter\.[a-z]", file.read_text())]
        if len(files) < len(found):
            print(f"{name}: {len(found) - len(files)} files with interpreter ops are left out")
        for engine in [args.engine] if args.engine else ENGINES:
            sound &= run_suite(args.hlorun, engine, name, files)
    print("Conformance holds." if sound else "Conformance is broken.")
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
