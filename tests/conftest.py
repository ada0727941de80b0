import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest


def pytest_addoption(parser):
    parser.addoption("--build-dir", default="build", help="the folder that holds the product")


@pytest.fixture(scope="session")
def build_dir(request):
    return Path(request.config.getoption("--build-dir")).resolve()


@pytest.fixture(scope="session")
def package(build_dir):
    """The Python package, as the build lays it out."""
    sys.path.insert(0, str(build_dir / "python"))
    return importlib.import_module("hlorun")


@pytest.fixture
def hlorun(build_dir, tmp_path):
    """Runs the command in the test's own folder, and checks its exit status.

    `under` is a command to start it with, such as prlimit: a process that has JAX must not fork.
    """

    def run(*words, status=0, env=None, under=(), **options):
        done = subprocess.run(
            [*under, build_dir / "hlorun", *words],
            cwd=tmp_path,
            env={**os.environ, **(env or {})},
            capture_output=True,
            text=True,
            timeout=300,
            **options,
        )
        assert done.returncode == status, done.stderr or done.stdout
        # The verdicts of `check` are its output, not complaints.
        assert bool(done.stderr) == (status != 0) or words[0] == "check", done.stderr
        return done

    return run
