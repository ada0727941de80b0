"""The commands on exported folders, from the archive that write_fixtures.py writes."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from safetensors.numpy import load_file, save_file

DYNAMIC = ["flax", "onnx", "torch_mlir", "torchax"]


@pytest.fixture(autouse=True)
def folders(tmp_path):
    archive = Path(__file__).with_name("fixtures.tar.xz")
    subprocess.run(["tar", "-xf", archive, "--no-same-owner", "-C", tmp_path], check=True)


@pytest.mark.parametrize("route", [*DYNAMIC, "tensorflow"])
@pytest.mark.parametrize(("engine", "isa"), [("native", ""), ("native", "avx2"), ("eval", "")])
def test_each_route_is_confirmed(hlorun, route, engine, isa):
    done = hlorun("verify", route, "--engine", engine, env={"HLORUN_ISA": isa})
    assert "the results match the framework's" in done.stdout


@pytest.mark.parametrize("route", DYNAMIC)
@pytest.mark.parametrize("rows", [[1], [2, 0, 1, 1, 0]])
def test_other_batches(hlorun, tmp_path, route, rows):
    np.save(tmp_path / "x.npy", np.load(tmp_path / route / "sample/in_0.npy")[rows])
    hlorun("run", route, "x.npy", "--output", "results")
    expected = np.load(tmp_path / route / "sample/out_0.npy")[rows]
    assert_allclose(np.load(tmp_path / "results/out_0.npy"), expected, atol=1e-5)


def test_bench_takes_the_sample(hlorun, tmp_path):
    hlorun("bench", "torchax", "--time", "0.01", "--output", "results")
    expected = np.load(tmp_path / "torchax/sample/out_0.npy")
    assert_allclose(np.load(tmp_path / "results/out_0.npy"), expected, atol=1e-5)


def test_aot_embeds_the_weights(hlorun, tmp_path):
    hlorun("aot", "torchax", "--dim", "batch=3", "--name", "net")
    assert "0.weight" not in (tmp_path / "net.h").read_text()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda y: y + np.eye(*y.shape, 2, dtype="f4")[:1] * [[0], [1], [0]] / 50, "element 10 "),
        (lambda y: np.where(y == y.max(), np.nan, y), "but the framework gave nan"),
        (lambda y: np.where(y == y.max(), np.inf, y), "but the framework gave inf"),
        (lambda y: y[:2], "is tensor<3x8xf32>, but the framework gave tensor<2x8xf32>"),
    ],
)
def test_a_difference_is_found(hlorun, tmp_path, change, message):
    path = tmp_path / "flax/sample/out_0.npy"
    np.save(path, change(np.load(path)).astype("f4"))
    complaint = hlorun("verify", "flax", status=1).stderr
    assert "sample/out_0.npy" in complaint
    assert message in complaint
    hlorun("verify", "flax", "--tolerance", "0.1", status=0 if "element" in message else 1)


def test_damaged_weights_are_found(hlorun, tmp_path):
    weights = load_file(path := tmp_path / "torchax/weights.safetensors")
    weights["0.bias"] += 0.1
    save_file(weights, path)
    assert "the tolerance is 0.0001" in hlorun("verify", "torchax", status=1).stderr
    del weights["0.bias"]
    save_file(weights, path)
    assert "missing: 0.bias" in hlorun("verify", "torchax", status=1).stderr


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"hlorun_export": 2}, "use a newer hlorun"),
        ({"hlorun_export": None}, '"hlorun_export" is not as'),
        ({"program": "../flax/program.mlirbc"}, '"program" is not as'),
        ({"arguments": [1]}, '"arguments" is not as'),
        ({"arguments": []}, "see that both come from one export"),
        ({"tolerances": ["tight"]}, '"tolerances" is not as'),
        ({"tolerances": []}, "1 result"),
    ],
)
def test_bad_manifests(hlorun, tmp_path, fields, message):
    path = tmp_path / "flax/export.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))
    assert message in hlorun("verify", "flax", status=1).stderr


def test_fields_of_later_releases_are_ignored(hlorun, tmp_path):
    path = tmp_path / "flax/export.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"notes": {"a": 1}}))
    assert "the results match" in hlorun("verify", "flax").stdout


def test_missing_parts(hlorun, tmp_path):
    assert "no such folder" in hlorun("verify", "nowhere", status=1).stderr
    assert "needs a folder" in hlorun("verify", status=2).stderr
    shutil.rmtree(tmp_path / "flax/sample")
    assert "has no sample" in hlorun("verify", "flax", status=1).stderr
    hlorun("run", "flax", "[[1,2,3]]")
    (tmp_path / "flax/weights.safetensors").unlink()
    assert "weights.safetensors" in hlorun("run", "flax", "[[1,2,3]]", status=1).stderr
