import importlib.util
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def xla_cpu_plugin():
    """The plugin in the xla-cpu-pjrt wheel."""
    package = importlib.util.find_spec("xla_plugins.xla_cpu_pjrt")
    return Path(package.origin).with_name("xla_cpu_pjrt.so")


@pytest.fixture(scope="session")
def own_plugin(build_dir):
    return build_dir / "libhlorun_pjrt.so"
