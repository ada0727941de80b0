"""Times ONNX Runtime on three of the workloads, written as its own exporters would write them.

Weights are initializers, so that it can pack them, and images are NCHW, which it prefers.
"""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import onnx
import onnxruntime

import timing
from cases import Case, difference, load
from workloads import WORKLOADS, Array, Draw

OPSET, IR_VERSION = 20, 9
SPINNING_SECONDS = 0.2  # for which its threads go on after a call


class Graph:
    """Operands are names, or arrays that become initializers."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.weights: list[Any] = []
        self.feed: dict[str, Array] = {}

    def input(self, array: Array) -> str:
        name = f"input{len(self.feed)}"
        self.feed[name] = np.ascontiguousarray(array)
        return name

    def name_of(self, operand: Any) -> str:
        if isinstance(operand, str):
            return operand
        name = f"weight{len(self.weights)}"
        self.weights.append(onnx.numpy_helper.from_array(np.asarray(operand), name))
        return name

    def __call__(self, op: str, *operands: Any, **attributes: Any) -> str:
        name = f"value{len(self.nodes)}"
        inputs = [self.name_of(operand) for operand in operands]
        self.nodes.append(onnx.helper.make_node(op, inputs, [name], **attributes))
        return name

    def serialize(self, result: str) -> bytes:
        described = partial(onnx.helper.make_tensor_value_info, elem_type=onnx.TensorProto.FLOAT)
        inputs = [described(name, shape=array.shape) for name, array in self.feed.items()]
        outputs = [described(result, shape=None)]
        graph = onnx.helper.make_graph(self.nodes, "workload", inputs, outputs, self.weights)
        opsets = [onnx.helper.make_opsetid("", OPSET)]
        model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        return bytes(model.SerializeToString())


def matmul(g: Graph, a: Array, b: Array) -> str:
    return g("MatMul", g.input(a), g.input(b))


def prefill(g: Graph, blocks: Any, tokens: Array) -> str:
    x, gain = g.input(tokens), g.name_of(np.ones(768, np.float32))
    mask = g.name_of(np.where(np.tri(128, dtype=bool), 0, -1e9).astype(np.float32))
    for qkv, out, up, down in blocks:
        normal = g("LayerNormalization", x, gain)
        q, k, v = (
            g("Transpose", g("Reshape", g("MatMul", normal, w), [128, 12, 64]), perm=order)
            for w, order in zip(np.hsplit(qkv, 3), [(1, 0, 2), (1, 2, 0), (1, 0, 2)], strict=True)
        )
        scores = g("Add", g("Div", g("MatMul", q, k), np.float32(8)), mask)
        mixed = g("Transpose", g("MatMul", g("Softmax", scores), v), perm=(1, 0, 2))
        x = g("Add", x, g("MatMul", g("Reshape", mixed, [128, 768]), out))
        hidden = g("Gelu", g("MatMul", g("LayerNormalization", x, gain), up), approximate="tanh")
        x = g("Add", x, g("MatMul", hidden, down))
    return x


def resnet18(g: Graph, params: Any, image: Array) -> str:
    def conv(x: str, kernel: Array, stride: int, *bias: Array) -> str:
        weights = kernel.transpose(3, 2, 0, 1)
        return g("Conv", x, weights, *bias, strides=(stride, stride), auto_pad="SAME_UPPER")

    stem, blocks, head = params
    x = g("Relu", conv(g.input(image.transpose(0, 3, 1, 2)), stem, 2))
    x = g("MaxPool", x, kernel_shape=(3, 3), strides=(2, 2), auto_pad="SAME_UPPER")
    for first, bias, second, shortcut in blocks:
        y = conv(g("Relu", conv(x, first, 1 if shortcut is None else 2, bias)), second, 1)
        x = g("Relu", g("Add", y, x if shortcut is None else conv(x, shortcut, 2)))
    return g("MatMul", g("Flatten", g("GlobalAveragePool", x)), head)


NETWORKS: dict[str, Callable[..., str]] = {f.__name__: f for f in (matmul, prefill, resnet18)}


def prepare(name: str, case: Case) -> Callable[[float], float]:
    """Gives a function from seconds to spend to the microseconds of a call."""
    g = Graph()
    result = NETWORKS[name](g, *WORKLOADS[name](Draw()).args)
    model, expected = g.serialize(result), load(case.folder / "out_0.npy")

    def median_call_us(threads: int, seconds: float) -> float:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        binding, output = session.io_binding(), np.zeros_like(expected)
        for input_name, array in g.feed.items():
            binding.bind_cpu_input(input_name, array)
        binding.bind_output(result, "cpu", 0, np.float32, output.shape, output.ctypes.data)
        median = timing.median_call_us(lambda: session.run_with_iobinding(binding), seconds)
        time.sleep(SPINNING_SECONDS)
        if why := difference(output, expected, case.rtol, case.atol):
            raise timing.WorkloadError(why)
        return median

    # With 0 it counts the machine's cores itself, and pins a thread to each.
    counts = 0, len(os.sched_getaffinity(0))
    return lambda seconds: min(median_call_us(threads, seconds) for threads in counts)
