"""Tells how to install what an export needs."""

from importlib.util import find_spec

_PACKAGES = {
    "torch_mlir": "torch-mlir",
    "torchax": '"torchax>=0.0.14.dev0"',  # 0.0.13 cannot be imported with PyTorch 2.16
}


def require(*modules: str) -> None:
    missing = [name for name in modules if find_spec(name) is None]
    if missing:
        packages = " ".join(_PACKAGES.get(name, name) for name in missing)
        message = f"this export needs more packages. Install them with:\n  pip install {packages}"
        raise ModuleNotFoundError(message, name=missing[0])
