"""XLA's CUDA plugin: `make test-cuda` compiles with no GPU, and `make test-gpu` runs on one."""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from cases import Case
from pjrt import FULL_PRECISION
from workloads import WORKLOADS, Draw, write_case

jax.config.update("jax_platforms", "cpu")

ENV = {"VIRTUAL_ENV": sys.prefix, "TF_CPP_MIN_LOG_LEVEL": "3"}
FOR_H100 = "--plan", "--plugin", "cuda", "--target-config", Path(__file__).with_name("h100.txtpb")


@pytest.fixture
def compile_for_h100(hlorun, tmp_path):
    def run(f, *args, platform="cpu", status=0):
        checks = [jax.export.DisabledSafetyCheck.custom_call("unknown")]
        export = jax.export.export(jax.jit(f), platforms=[platform], disabled_checks=checks)
        (tmp_path / "p.mlir").write_text(export(*args).mlir_module())
        done = hlorun("inspect", "p.mlir", *FOR_H100, env=ENV, status=status)
        return done.stdout + done.stderr

    return run


@pytest.mark.parametrize("name", WORKLOADS)
def test_compile_workloads(compile_for_h100, name):
    work = WORKLOADS[name](Draw())
    assert "engine: plugin (cuda)" in compile_for_h100(work.fn, *work.args)


@pytest.mark.parametrize("platform", ["cpu", "cuda"])
def test_compile_linear_algebra(compile_for_h100, platform):
    def f(a):
        la = jnp.linalg
        return la.cholesky(a), la.solve(a, a), tuple(la.qr(a)), tuple(la.eigh(a))

    assert '"Eigh"' in compile_for_h100(f, np.eye(4, dtype=np.float32), platform=platform)


def test_compile_errors_come_from_the_plugin(compile_for_h100):
    unknown = jax.ffi.ffi_call("unknown", jax.ShapeDtypeStruct((), jnp.float32))
    assert "PJRT_Compile failed" in compile_for_h100(unknown, status=1)


def test_compile_only_machines_are_told_of_the_driver(hlorun):
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        message = hlorun("devices", "--plugin", "cuda", env=ENV, status=1).stderr
        assert "NVIDIA's driver is missing" in message
    else:
        assert "driver: found" in hlorun("devices", env=ENV).stdout


@pytest.mark.parametrize("name", WORKLOADS)
def test_run_workloads(hlorun, tmp_path, name):
    write_case(WORKLOADS[name](Draw()), tmp_path)
    case = Case.load(tmp_path)
    words = case.program, *case.inputs, *case.bind_flags, "--plugin", "cuda", "--output", "results"
    hlorun("run", *words, env=ENV | FULL_PRECISION)
    assert case.mismatch(tmp_path / "results") is None


def test_run_the_api_with_adamw_through_dlpack(build_dir):
    env = os.environ | ENV | {"HLORUN_TEST_PLUGIN": "cuda"}
    done = subprocess.run(build_dir / "host_test", env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
