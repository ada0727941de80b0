"""Writes a model as a folder that hlorun runs: its program, its weights and a sample.

`inputs` is the sample: a tuple of the model's arguments, a dict of them by name, or the only one.
`dynamic` leaves sizes open, as in {"images": {0: "batch"}}. `donate` names the inputs that a call
may overwrite with a result of the same type. `tolerance` is the error that `hlorun verify` accepts,
as a share of a result's largest element; by default it follows the element type.

Each function imports its framework only when it is called, and ends by running the sample.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from hlorun.export.folder import write_folder
from hlorun.export.inputs import Dynamic, Request
from hlorun.export.packages import require
from hlorun.function import Error, PathLike

__all__ = ["from_flax", "from_jax", "from_keras", "from_onnx", "from_tensorflow", "from_torch"]


def from_jax(
    function: Callable[..., Any],
    inputs: Any,
    folder: PathLike,
    *,
    weights: Any = None,
    dynamic: Dynamic | None = None,
    donate: Sequence[str] = (),
    platforms: Sequence[str] = ("cpu",),
    tolerance: float | None = None,
) -> None:
    """Exports `function(*inputs)`, or `function(weights, *inputs)` given a nest of `weights`."""
    require("jax")
    from hlorun.export import via_jax

    request = Request(inputs, dynamic, donate, platforms)
    write_folder(folder, via_jax.export_function(function, weights, request), tolerance)


def from_flax(
    module: Any,
    inputs: Any,
    folder: PathLike,
    *,
    variables: Any = None,
    dynamic: Dynamic | None = None,
    donate: Sequence[str] = (),
    platforms: Sequence[str] = ("cpu",),
    tolerance: float | None = None,
) -> None:
    """Exports an NNX module, or a Linen module with its `variables`."""
    require("jax", "flax")
    from hlorun.export import via_jax

    request = Request(inputs, dynamic, donate, platforms)
    write_folder(folder, via_jax.export_flax(module, variables, request), tolerance)


def from_keras(
    model: Any,
    inputs: Any,
    folder: PathLike,
    *,
    dynamic: Dynamic | None = None,
    platforms: Sequence[str] = ("cpu",),
    tolerance: float | None = None,
) -> None:
    """Exports a Keras 3 model for inference. `inputs` is what `model(inputs)` takes.

    The route is that of Keras's back end, JAX or TensorFlow. Only JAX has dynamic sizes.
    """
    require("keras")
    import keras

    request = Request({"inputs": inputs}, dynamic, (), platforms)
    backend = keras.backend.backend()
    if backend == "jax":
        from hlorun.export.via_jax import export_keras
    elif backend == "tensorflow" and not dynamic:
        from hlorun.export.via_tensorflow import export_keras
    else:
        what = "dynamic sizes" if backend == "tensorflow" else "a model"
        raise Error(f"Keras on {backend} cannot export {what}: load it with KERAS_BACKEND=jax")
    write_folder(folder, export_keras(model, request), tolerance)


def from_torch(
    model: Any,
    inputs: Any,
    folder: PathLike,
    *,
    route: Literal["torchax", "torch-mlir"] = "torchax",
    dynamic: Dynamic | None = None,
    donate: Sequence[str] = (),
    tolerance: float | None = None,
) -> None:
    """Exports a torch.nn.Module, or an ExportedProgram with the dynamic sizes that it has.

    An input that the model changes in place is donated, and its new value is a further result.
    """
    if route == "torchax":
        require("torch", "jax", "torchax")
        from hlorun.export.via_torchax import lower
    elif route == "torch-mlir":
        require("torch", "torch_mlir")
        from hlorun.export.via_torch_mlir import lower
    else:
        raise Error(f'the route is "torchax" or "torch-mlir", not {route!r}')
    write_folder(folder, lower(model, Request(inputs, dynamic, donate)), tolerance)


def from_tensorflow(
    model: Any,
    inputs: Any,
    folder: PathLike,
    *,
    signature: str = "serving_default",
    tolerance: float | None = None,
) -> None:
    """Exports a tf.function, a callable module, or the `signature` of a SavedModel at a path.

    TensorFlow's compiler fixes all sizes to those of `inputs`.
    """
    require("tensorflow")
    from hlorun.export import via_tensorflow

    write_folder(folder, via_tensorflow.export_model(model, signature, Request(inputs)), tolerance)


def from_onnx(
    model: Any,
    inputs: Any,
    folder: PathLike,
    *,
    dynamic: Dynamic | None = None,
    tolerance: float | None = None,
) -> None:
    """Exports an ONNX file or ModelProto. ONNX Runtime gives the sample's results.

    By default the sizes that the file leaves open stay dynamic; `dynamic={}` fixes them all.
    """
    require("onnx", "onnxruntime", "torch_mlir")
    from hlorun.export import via_onnx

    write_folder(folder, via_onnx.export_model(model, Request(inputs, dynamic)), tolerance)
