"""The sets of programs that are compared with XLA."""

from collections.abc import Callable
from importlib import import_module

from workloads import Draw, Workload

# The module and the table in it. Only the suite that is run needs its packages.
SUITES = {
    "workloads": ("workloads", "WORKLOADS"),
    "sweep": ("sweep_models", "SWEEP"),
    "idioms": ("idioms", "IDIOMS"),
    "types": ("element_types", "ELEMENT_TYPES"),
    "linalg": ("linear_algebra", "LINEAR_ALGEBRA"),
    "frameworks": ("frameworks", "FRAMEWORKS"),
}


def load_suite(name: str) -> dict[str, Callable[[Draw], Workload]]:
    module, table = SUITES[name]
    return dict(getattr(import_module(module), table))
