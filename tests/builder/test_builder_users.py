"""The builder's example, and its C++ operators."""

import json
import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent


def test_the_example_finds_the_weights(build_dir):
    lines = subprocess.check_output([build_dir / "fit"], text=True).splitlines()
    weights, error = (json.loads(line.split(": ")[1]) for line in lines)
    assert weights == pytest.approx([2, -3, 0.5], abs=1e-3)
    assert error < 1e-4


def test_operators(build_dir, tmp_path):
    flags = ["-std=c++17", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{HERE}/../../include"]
    link = [f"-L{build_dir}", f"-Wl,-rpath,{build_dir}", "-lhlorun"]
    command = [os.environ.get("CXX", "c++"), *flags, HERE / "operators.cpp", *link]
    subprocess.run([*command, "-o", tmp_path / "operators"], check=True)
    subprocess.run([tmp_path / "operators"], check=True, timeout=60)
