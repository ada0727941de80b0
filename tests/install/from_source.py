"""The ways that build hlorun anew from its last commit, for `make test-install`."""

import os
import sys

from consumer import MODEL, ROOT, check_cmake_project, run

SCRIPT = f"""
import hlorun, numpy
assert hlorun.load("{MODEL}")(numpy.float32([-0.06, -0.5])).argmax() == 1
import jax
print(jax.devices()[0].device_kind, jax.jit(lambda x: x * x)(3))
"""


def test_fetch_content(tmp_path):
    """It goes through add_subdirectory."""
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    lines = f"""include(FetchContent)
        FetchContent_Declare(hlorun GIT_REPOSITORY "file://{ROOT}" GIT_TAG {commit})
        FetchContent_MakeAvailable(hlorun)"""
    check_cmake_project(tmp_path, lines)
    assert not list(tmp_path.glob("build/**/*_test"))


def test_the_wheel_in_a_new_environment(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, f"git+file://{ROOT}")
    run(python, "-m", "pip", "install", next(tmp_path.glob("hlorun-*.whl")), "jax==0.10.2")
    assert "tensor<3xf32>" in run(tmp_path / "venv/bin/hlorun", "run", MODEL, "[0, 1]")
    for platforms, kind in [("", "cpu"), ("hlorun", "hlorun")]:
        env = os.environ | {"JAX_PLATFORMS": platforms}
        assert run(python, "-c", SCRIPT, env=env, cwd=tmp_path).split() == [kind, "9"]
