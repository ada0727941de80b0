"""Programs from bench/frameworks.py give JAX's results, in native code alone.

The cases are the folders in $FRAMEWORK_CASES, or else the few in fixtures.tar.xz.
"""

import os
import subprocess
from pathlib import Path

import pytest

from cases import Case

FIXTURES = Path(__file__).with_name("fixtures.tar.xz")
EXPORTED = os.environ.get("FRAMEWORK_CASES")


def case_names():
    if EXPORTED:
        return sorted(folder.name for folder in Path(EXPORTED).iterdir())
    listing = subprocess.check_output(["tar", "-tf", FIXTURES], text=True)
    return sorted({line.split("/")[0] for line in listing.split()})


@pytest.fixture(scope="module", params=case_names())
def case(request, tmp_path_factory):
    if EXPORTED:
        return Case.load(Path(EXPORTED, request.param).resolve())
    folder = tmp_path_factory.mktemp("frameworks")
    subprocess.run(["tar", "-xf", FIXTURES, "-C", folder, request.param], check=True)
    return Case.load(folder / request.param)


@pytest.mark.parametrize(("engine", "isa"), [("native", ""), ("native", "avx2"), ("eval", "")])
def test_results(hlorun, tmp_path, case, engine, isa):
    words = case.program, *case.inputs, "--engine", engine, "--output", "results"
    hlorun("run", *words, env={"HLORUN_ISA": isa})
    assert case.mismatch(tmp_path / "results") is None


def test_nothing_goes_to_the_evaluator(hlorun, case):
    assert "evaluator steps: 0" in hlorun("inspect", case.program, "--plan").stdout.splitlines()
