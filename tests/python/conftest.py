import importlib
import sys

import pytest


@pytest.fixture(scope="session")
def package(build_dir):
    """The Python package, as the build lays it out."""
    sys.path.insert(0, str(build_dir / "python"))
    return importlib.import_module("hlorun")
