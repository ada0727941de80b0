"""Runs programs exported from JAX, PyTorch, TensorFlow and ONNX as native code."""

from hlorun._native import version as __version__
from hlorun.function import Error, Function, Port, load

__all__ = ["Error", "Function", "Port", "__version__", "load"]
