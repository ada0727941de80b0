"""Writes an archive of a tiny export from each route: python write_fixtures.py FILE.tar.xz

In each, the first axis of the inputs and results is a batch of independent rows.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from hlorun import export


def draw(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def without_source_paths():
    import jax

    jax.config.update("jax_traceback_in_locations_limit", 0)


def flax(folder):
    from flax import nnx

    without_source_paths()
    rngs = nnx.Rngs(0)
    model = nnx.Sequential(nnx.Linear(3, 8, rngs=rngs), nnx.gelu, nnx.LayerNorm(8, rngs=rngs))
    export.from_flax(model, draw(3, 3), folder, dynamic={"input_0": {0: "batch"}})


def from_torch(folder, route):
    import torch
    from torch import nn

    torch.manual_seed(0)
    model = nn.Sequential(
        *(nn.Conv2d(2, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Flatten(), nn.Linear(36, 8), nn.GELU(), nn.LayerNorm(8), nn.Softmax(-1)),
    )
    model(torch.randn(9, 2, 6, 6))  # moves the running statistics
    dynamic = {"input": {0: "batch"}}
    export.from_torch(model.eval(), draw(3, 2, 6, 6), folder, route=route, dynamic=dynamic)


def torchax(folder):
    without_source_paths()
    from_torch(folder, "torchax")


def torch_mlir(folder):
    from_torch(folder, "torch-mlir")


def onnx(folder):
    from test_from_onnx import make

    model, sizes = make("embedding", draw, opset=11)
    export.from_onnx(model, draw(3, *sizes), folder)


def tensorflow(folder):
    import keras
    from tensorflow.compiler.xla.service.hlo_pb2 import HloModuleProto

    keras.utils.set_random_seed(0)
    layers = keras.layers.Conv1D(4, 3), keras.layers.BatchNormalization(), keras.layers.GRU(3)
    export.from_keras(keras.Sequential(layers), draw(3, 6, 2), folder)
    path = Path(folder, "program.hlo.pb")
    module = HloModuleProto.FromString(path.read_bytes())
    module.ClearField("stack_frame_index")
    for computation in module.computations:
        for instruction in computation.instructions:
            instruction.metadata.ClearField("source_file")
            instruction.metadata.ClearField("stack_frame_id")
    path.write_bytes(module.SerializeToString())


ROUTES = {route.__name__: route for route in (flax, onnx, tensorflow, torch_mlir, torchax)}

if __name__ == "__main__":
    if sys.argv[1] in ROUTES:
        ROUTES[sys.argv[1]](sys.argv[2])
        sys.exit()
    with tempfile.TemporaryDirectory() as scratch:
        for name in ROUTES:
            subprocess.run([sys.executable, __file__, name, Path(scratch, name)], check=True)
        options = "--sort=name", "--mtime=@0", "--owner=0", "--group=0", "-C", scratch
        subprocess.run(["tar", "-cJf", sys.argv[1], *options, *ROUTES], check=True)
