"""ONNX, through torch-mlir's importer."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras import onnx_importer

from hlorun.export.folder import MLIR_TEXT, Array, Export, Named
from hlorun.export.inputs import Request, Shape
from hlorun.export.onnx_rewrites import open_session, rewrite
from hlorun.export.torch_dialect import run_passes, to_stablehlo
from hlorun.function import Error

_OLDEST_OPSET = 17  # the importer lacks many ops of older ones
# These take sizes or bounds as float tensors, which the importer must see.
_OPS_WITH_SETTINGS = {"Clip", "OneHot", "Pad", "Range", "Resize", "Upsample"}
_TYPES_OF_SETTINGS = (onnx.TensorProto.INT64, onnx.TensorProto.BOOL)


def _sample(graph: Any, request: Request) -> dict[str, Array]:
    names = [port.name for port in graph.input]
    given = request.named(names).values
    if list(given) != names:
        raise Error(f"the model's inputs are {names}, but got {list(given)}")
    dtypes = (
        onnx.helper.tensor_dtype_to_np_dtype(p.type.tensor_type.elem_type) for p in graph.input
    )
    return {name: np.asarray(given[name], t) for name, t in zip(names, dtypes, strict=True)}


def _set_shapes(graph: Any, shapes: Mapping[str, Shape]) -> None:
    for port in graph.input:
        tensor = port.type.tensor_type
        shape = shapes[port.name]
        port.CopyFrom(onnx.helper.make_tensor_value_info(port.name, tensor.elem_type, shape))
    del graph.value_info[:]
    for port in graph.output:
        port.type.tensor_type.ClearField("shape")


def _take_weights(graph: Any) -> list[Named]:
    """Turns initializers into inputs, apart from those that may decide a shape."""
    settings = {x for node in graph.node if node.op_type in _OPS_WITH_SETTINGS for x in node.input}
    weights = []
    for index in reversed(range(len(graph.initializer))):
        tensor = graph.initializer[index]
        is_setting = tensor.name in settings or tensor.data_type in _TYPES_OF_SETTINGS
        if not is_setting and np.prod(tensor.dims) > 1:
            weights.append((tensor.name, onnx.numpy_helper.to_array(tensor)))
            port = onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
            graph.input.append(port)
            del graph.initializer[index]
    return weights


def _upgraded(model: Any) -> Any:
    opset = max((o.version for o in model.opset_import if o.domain in ("", "ai.onnx")), default=0)
    is_old = 0 < opset < _OLDEST_OPSET
    return onnx.version_converter.convert_version(model, _OLDEST_OPSET) if is_old else model


def _import(model: Any, remedy: str) -> Any:
    model.graph.name = "main"
    model = onnx.shape_inference.infer_shapes(model, data_prop=True)
    context = ir.Context()
    torch_dialect.register_dialect(context)
    described = onnx_importer.ModelInfo(model)
    module = described.create_module(context=context)
    onnx_importer.NodeImporter.define_function(described.main_graph, module.operation).import_all()
    run_passes(module, "torch-onnx-to-torch-backend-pipeline", remedy)
    return module


def export_model(source: Any, request: Request) -> Export:
    is_file = isinstance(source, str | os.PathLike)
    original = os.fspath(source) if is_file else source.SerializeToString()
    model = _upgraded(onnx.load(original) if is_file else onnx.load_from_string(original))
    graph = model.graph
    initialized = {tensor.name for tensor in graph.initializer}
    for port in [port for port in graph.input if port.name in initialized]:
        graph.input.remove(port)  # older files list their weights as inputs too
    inputs = _sample(graph, request)
    results = open_session(original).run(None, inputs)

    if request.dynamic is not None:
        _set_shapes(graph, request.shapes(inputs))
    is_dynamic = any(not d.dim_value for p in graph.input for d in p.type.tensor_type.shape.dim)
    remedy = (
        "fix all sizes with dynamic={}"
        if is_dynamic
        else "export from the framework that made the file"
    )
    rewrite(model, inputs, is_dynamic)
    weights = _take_weights(graph)
    module = _import(model, remedy)
    to_stablehlo(module, remedy)
    makers = ["onnx", "onnxruntime", "torch_mlir"]
    return Export(MLIR_TEXT, str(module).encode(), list(inputs.items()), weights, results, makers)
