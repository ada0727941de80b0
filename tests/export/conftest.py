import importlib

import numpy as np
import pytest


@pytest.fixture(scope="session")
def export(package):
    return importlib.import_module("hlorun.export")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "model"


@pytest.fixture
def confirmed(hlorun, package, folder):
    """Has the command confirm the folder, and loads it."""

    def load(**options):
        assert "the results match" in hlorun("verify", folder).stdout
        return package.load(folder, **options)

    return load


@pytest.fixture
def draw():
    generator = np.random.default_rng(0)
    return lambda *shape: generator.normal(size=shape).astype(np.float32)
