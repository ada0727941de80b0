"""The samples in docs/exporting.md, each where its framework is installed."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/exporting.md").read_text()
NEEDS = {"torch": "torchax", "onnx": "torch_mlir"}


def samples(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


def route_of(sample):
    return re.search(r"export\.from_(\w+)", sample)[1]


@pytest.mark.parametrize("sample", samples("python"), ids=route_of)
def test_python_then_c(hlorun, build_dir, tmp_path, sample):
    if not find_spec(needed := NEEDS.get(route_of(sample), route_of(sample))):
        pytest.skip(f"needs {needed}")
    env = os.environ | {"PYTHONPATH": str(build_dir / "python")}
    subprocess.run([sys.executable, "-c", sample], cwd=tmp_path, env=env, check=True)
    assert "the results match" in hlorun("verify", "model").stdout

    (tmp_path / "main.c").write_text(*samples("c"))
    flags = f"-I{ROOT}/include", f"-L{build_dir}", f"-Wl,-rpath,{build_dir}", "-Wall", "-Werror"
    subprocess.run(["cc", "main.c", *flags, "-lhlorun_io", "-lhlorun"], cwd=tmp_path, check=True)
    assert subprocess.check_output(["./a.out"], cwd=tmp_path, text=True) == "confirmed\n"
