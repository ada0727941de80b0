"""`hlorun bench` with --profile, --trace and --perf-map."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

PROGRAM = """
func.func @main(%x: tensor<40x30xf32>, %w: tensor<30x20xf32>) -> tensor<40xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
    : (tensor<40x30xf32>, tensor<30x20xf32>) -> tensor<40x20xf32> loc("my \\"net\\".py":12:3)
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %z = stablehlo.reduce(%y init: %zero) applies stablehlo.add across dimensions = [1]
    : (tensor<40x20xf32>, tensor<f32>) -> tensor<40xf32>
  return %z : tensor<40xf32>
}"""
BENCH = "bench", "p.mlir", "x.npy", "w.npy", "--time", "0.01"


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "p.mlir").write_text(PROGRAM)
    np.save(tmp_path / "x.npy", np.ones((40, 30), "f4"))
    np.save(tmp_path / "w.npy", np.ones((30, 20), "f4"))


def test_steps_have_their_work_and_their_source(hlorun, tmp_path):
    timing = json.loads(hlorun(*BENCH, "--profile", "--json", "--output", "out").stdout)
    dot, reduction, *_ = timing["steps"]
    assert 'my "net".py:12' in dot["origin"]
    assert 1e3 * dot["gflops"] * dot["us"] == pytest.approx(2 * 40 * 30 * 20, rel=0.01)
    assert 1e3 * reduction["gbps"] * reduction["us"] == pytest.approx(4 * 40 * 21, rel=0.01)
    assert reduction["line"] == 6
    assert sum(step["share"] for step in timing["steps"]) == pytest.approx(1, abs=1e-3)
    assert np.load(tmp_path / "out/out_0.npy").tolist() == [600] * 40


def test_the_table(hlorun):
    assert re.search(r"%.* GFLOP/s.*dot_general.*\.py:12", hlorun(*BENCH, "--profile").stdout)
    assert "Only native code" in hlorun(*BENCH, "--profile", "--engine", "eval").stdout


def test_the_trace_has_steps_one_after_another(hlorun, tmp_path):
    hlorun(*BENCH, "--trace", "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert "dot_general" in events[0]["name"]
    assert [event["ts"] for event in events] == sorted(event["ts"] for event in events)
    assert "no/such: cannot write" in hlorun(*BENCH, "--trace", "no/such", status=1).stderr


def test_the_map_for_perf_names_the_code(build_dir, tmp_path):
    command = [build_dir / "hlorun", *BENCH, "--perf-map"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as process:
        assert process.wait() == 0
    path = Path(f"/tmp/perf-{process.pid}.map")
    line = path.read_text()
    path.unlink()
    assert re.fullmatch(r"\w+ \w+ hlorun:main\(tensor<40x30xf32>, tensor<30x20xf32>\)\n", line)
