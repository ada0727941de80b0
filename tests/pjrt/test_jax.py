import os
import subprocess
import sys
from pathlib import Path


def test_jax_on_the_plugin(own_plugin):
    env = {"PJRT_NAMES_AND_LIBRARY_PATHS": f"hlorun:{own_plugin}", "JAX_PLATFORMS": "hlorun,cpu"}
    command = [sys.executable, "-m", "pytest", Path(__file__).with_name("jax_checks.py")]
    command += ["-k", "not test_workloads or kalman"]  # `make test-jax-workloads` has the rest
    done = subprocess.run(command, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_plugin_shows_one_symbol(own_plugin):
    listing = subprocess.check_output(["nm", "--dynamic", "--defined-only", own_plugin], text=True)
    assert [line.split()[-1] for line in listing.splitlines()] == ["GetPjrtApi"]
