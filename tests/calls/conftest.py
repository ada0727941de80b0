import shutil

import jax
import numpy as np
import pytest

from cases import difference, numbered

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_traceback_in_locations_limit", 0)


@pytest.fixture
def run(hlorun, tmp_path):
    """Gives the results of a program's text on each engine."""

    def on_each_engine(text, *inputs, flags=()):
        (tmp_path / "program.mlir").write_text(text)
        names = [f"in_{i}.npy" for i in range(len(inputs))]
        for name, array in zip(names, inputs, strict=True):
            np.save(tmp_path / name, array)
        results = []
        for engine in ("native", "eval"):
            shutil.rmtree(tmp_path / "out", ignore_errors=True)
            hlorun("run", "program.mlir", *names, "--engine", engine, "--output", "out", *flags)
            results.append([np.load(path) for path in numbered(tmp_path / "out", "out")])
        return results

    return on_each_engine


@pytest.fixture
def expect(run):
    """Compares a program's results with the wanted ones, to `ulps` of the largest in each."""

    def compare(text, inputs, wanted, ulps=100, flags=()):
        for results in run(text, *inputs, flags=flags):
            for i, (got, want) in enumerate(zip(results, jax.tree.leaves(wanted), strict=True)):
                inexact = got.dtype.kind in "fc"
                # A reference may be more precise than the result.
                want = np.asarray(want, got.dtype if inexact else None)
                rtol = ulps * np.finfo(got.dtype).eps if inexact else 0
                assert difference(got, want, rtol, 0) is None, f"result {i}"

    return compare


@pytest.fixture
def like_jax(expect):
    """Exports a function, and compares with `wanted`, or else with what JAX gives on the CPU."""

    def compare(fn, *inputs, wanted=None, platform="cpu", target="", ulps=100):
        jitted = jax.jit(fn, keep_unused=True)
        text = jitted.trace(*inputs).lower(lowering_platforms=(platform,)).as_text()
        assert target in text
        expect(text, inputs, jitted(*inputs) if wanted is None else wanted, ulps)

    return compare
