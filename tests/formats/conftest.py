import shutil

import jax
import numpy as np
import pytest

from cases import numbered


@pytest.fixture(scope="module", autouse=True)
def jax_defaults():
    """32 bits, and source lines in locations. Importing the benchmark's workloads changes both."""
    limit = jax.config.jax_traceback_in_locations_limit
    jax.config.update("jax_traceback_in_locations_limit", 10)
    with jax.enable_x64(False):
        yield
    jax.config.update("jax_traceback_in_locations_limit", limit)


@pytest.fixture
def run(hlorun, tmp_path):
    """Runs a program, given as its bytes, on arrays. Its file's name tells nothing."""

    def results(program, *arrays):
        (tmp_path / "program").write_bytes(program)
        for i, array in enumerate(arrays):
            np.save(tmp_path / f"in_{i}.npy", array)
        shutil.rmtree(tmp_path / "out", ignore_errors=True)
        hlorun("run", "program", *(f"in_{i}.npy" for i in range(len(arrays))), "--output", "out")
        return [np.load(path) for path in numbered(tmp_path / "out", "out")]

    return results


@pytest.fixture
def command(hlorun, tmp_path):
    """What a command says about a program's bytes: its output, or its error if it is to fail."""

    def output(name, program, *words, status=0):
        (tmp_path / "program").write_bytes(program)
        done = hlorun(name, "program", *words, status=status)
        return done.stderr if status else done.stdout

    return output
