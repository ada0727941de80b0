"""The benchmark's workloads give XLA's results, in native code alone."""

import shutil
import sys

import pytest

from cases import Case
from workloads import WORKLOADS, Draw, write_case


@pytest.fixture(scope="module", params=WORKLOADS)
def case(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    write_case(WORKLOADS[request.param](Draw()), folder)
    yield Case.load(folder)
    shutil.rmtree(folder)


@pytest.fixture
def check(hlorun, case):
    def run(*flags, env=None):
        results = case.folder / "results"
        shutil.rmtree(results, ignore_errors=True)
        words = case.program, *case.inputs, "--engine", "native", "--output", results, *flags
        hlorun("run", *words, env=env)
        assert case.mismatch(results) is None

    return run


def test_default(check):
    check()


def test_avx2(check):
    check(env={"HLORUN_ISA": "avx2"})


def test_one_thread(check):
    check("--threads", "1")


def test_bound(check, case):
    """Where a workload has no weights, its first argument stands in for them."""
    check(*(case.bind_flags or ["--bind", "0"]))


def test_through_xla_as_a_plugin(hlorun, case):
    results = case.folder / "plugin"
    words = case.program, *case.inputs, *case.bind_flags, "--plugin", "xla-cpu", "--output", results
    hlorun("run", *words, env={"VIRTUAL_ENV": sys.prefix})
    assert case.mismatch(results) is None


def test_nothing_goes_to_the_evaluator(hlorun, case):
    assert "evaluator steps: 0" in hlorun("inspect", case.program, "--plan").stdout.splitlines()
