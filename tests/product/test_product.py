"""What the build leaves: the libraries and the example."""

import math
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MODEL = ROOT / "examples/spiral/spiral.mlir"


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def headers_of(library):
    """A header of libhlorun_io says so in its opening comment."""
    texts = [path.read_text() for path in (ROOT / "include/hlorun").glob("*.h")]
    in_io = library == "hlorun_io"
    return "".join(t for t in texts if ("libhlorun_io" in t.split("#ifndef")[0]) == in_io)


@pytest.mark.parametrize("library", ["hlorun", "hlorun_io"])
@pytest.mark.parametrize(("suffix", "table"), [("so", "--dynamic"), ("a", "--extern-only")])
def test_libraries_export_their_headers_and_nothing_else(build_dir, library, suffix, table):
    text = headers_of(library)
    symbols = output_of("nm", "--defined-only", table, build_dir / f"lib{library}.{suffix}")
    exported = re.findall(r"^\w+ \w (\S+)", symbols, re.MULTILINE)
    assert sorted(exported) == sorted(re.findall(r"^HLORUN_API[^(]*?(\w+)\(", text, re.M))


def test_the_library_needs_only_the_c_library(build_dir):
    dynamic = output_of("readelf", "--dynamic", build_dir / "libhlorun.so")
    assert "[libhlorun.so.0]" in dynamic
    needed = set(re.findall(r"NEEDED.*\[(lib\w+)", dynamic))
    assert "libc" in needed
    assert needed <= {"libc", "libm", "libpthread"}


def test_the_example_finds_the_arm(build_dir):
    printed = output_of(build_dir / "spiral", MODEL)
    rows = re.findall(r"\((\S+), (\S+)\) is on arm (\d) with probability (\S+)", printed)
    x, y, arm, probability = max(rows, key=lambda row: float(row[3]))
    # Undoes the twist that examples/spiral/export.py gives its points.
    angle = math.atan2(float(y), float(x)) - 5 * math.hypot(float(x), float(y))
    assert int(arm) == round(3 * angle / math.tau) % 3
    assert float(probability) > 0.9


@pytest.mark.parametrize("library", ["hlorun", "hlorun_io", "hlorun_pjrt"])
def test_exported_symbols_are_those_on_the_list(build_dir, library):
    """A released symbol stays for ever, so none may come or go unnoticed."""
    symbols = output_of("nm", "--defined-only", "--dynamic", build_dir / f"lib{library}.so")
    listed = Path(__file__).with_name("symbols") / f"lib{library}.txt"
    assert sorted(line.split()[-1] for line in symbols.splitlines()) == listed.read_text().split()
