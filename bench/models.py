"""Times GPT-2, ResNet-18 and MiniLM beside PyTorch or ONNX Runtime, and XLA.

The models are the folders that examples/models exports. XLA compiles the same program, with its
sizes fixed. All are called from Python in turns, and each must give the framework's result.
"""

import argparse
import copy
import fnmatch
import importlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import jax.extend
import numpy as np
import onnxruntime
import timm
import torch
import transformers
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file

import timing
from cases import difference

Call = Callable[[], Any]  # gives the first result
PROCESSORS = len(os.sched_getaffinity(0))
PROMPT_LENGTH = 64
SPINNING_SECONDS = 0.3  # for the last contestant's threads to fall asleep
MLIR_TYPES = {"float32": "f32", "int64": "i64"}


@dataclass
class Trial:
    name: str
    inputs: list[NDArray[Any]]
    framework: str
    variants: list[Call]  # of the framework: the fastest counts


def gpt2(folder: Path, optimize: Callable[[Any], list[Any]]) -> Iterator[Trial]:
    model = transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2").eval()
    tokens = np.random.default_rng(0).integers(0, 50000, PROMPT_LENGTH + 1)
    positions = np.arange(len(tokens))
    prompt, last = torch.tensor(tokens[None, :-1]), torch.tensor(tokens[None, -1:])
    theirs = model(prompt).cache
    spare = np.load(folder / "sample/in_2.npy").shape[2] - PROMPT_LENGTH
    cache = [
        np.pad(tensor.numpy(), [(0, 0), (0, 0), (0, spare), (0, 0)])
        for layer in theirs.layers
        for tensor in (layer.keys, layer.values)
    ]

    def prefill(variant: Any) -> Call:
        return lambda: variant(prompt, logits_to_keep=1).logits[0, 0]

    def decode(variant: Any) -> Call:
        def call() -> Any:
            logits = variant(last, cache=theirs).logits[0, 0]
            theirs.crop(-1)
            return logits

        return call

    variants = optimize(model)
    inputs = [tokens[:-1], positions[:-1], *cache]
    yield Trial(f"prompt of {PROMPT_LENGTH}", inputs, "PyTorch", list(map(prefill, variants)))
    inputs = [tokens[-1:], positions[-1:], *cache]
    yield Trial("next token", inputs, "PyTorch", list(map(decode, variants)))


def resnet18(_: Path, optimize: Callable[[Any], list[Any]]) -> Iterator[Trial]:
    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
    variants = [model, *optimize(copy.deepcopy(model).to(memory_format=torch.channels_last))]

    def classify(variant: Any, images: Any) -> Call:
        return lambda: variant(images)

    for batch in (1, 8):
        images = torch.randn(batch, 3, 224, 224, generator=torch.Generator().manual_seed(0))
        calls = [classify(variant, images) for variant in variants]
        yield Trial(f"batch of {batch}", [images.numpy()], "PyTorch", calls)


def minilm(_: Path, __: Callable[[Any], list[Any]]) -> Iterator[Trial]:
    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")

    def embed(threads: int, inputs: list[NDArray[Any]]) -> Call:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        feed = {port.name: x for port, x in zip(session.get_inputs(), inputs, strict=True)}
        return lambda: session.run(None, feed)[0]

    for shape in (1, 16), (1, 128), (8, 64):
        ids = np.random.default_rng(0).integers(1000, 30000, shape)
        inputs = [ids, np.ones_like(ids), np.zeros_like(ids)]
        calls = [embed(threads, inputs) for threads in (0, PROCESSORS)]
        yield Trial("{} x {} tokens".format(*shape), inputs, "ONNX Runtime", calls)


MODELS = {model.__name__: model for model in (gpt2, resnet18, minilm)}


def on_hlorun(function: Any, trial: Trial) -> Call:
    """Results after the first are the cache, which is updated in place."""
    inputs = [x.copy() for x in trial.inputs]
    results = function(*inputs)
    first, *cache = results if isinstance(results, tuple) else (results,)
    outputs = [first, *inputs[len(inputs) - len(cache) :]]

    def call() -> Any:
        function.call_into(outputs, *inputs)
        return first

    return call


def on_xla(hlorun: Path, folder: Path, trial: Trial) -> Call:
    types = [
        f"--type={i}={'x'.join(map(str, x.shape))}x{MLIR_TYPES[x.dtype.name]}"
        for i, x in enumerate(trial.inputs)
    ]
    text = timing.output_of(hlorun, "convert", folder, *types)
    backend = jax.extend.backend.get_backend()
    options = jax.extend.backend.get_compile_options(num_replicas=1, num_partitions=1)
    executable = backend.compile_and_load(text, backend.local_devices()[:1], options)
    names = json.loads((folder / "export.json").read_text())["arguments"]
    weights, count = load_file(folder / "weights.safetensors"), len(trial.inputs)
    arguments = [jax.numpy.array(x) for x in (*trial.inputs, *map(weights.get, names[count:]))]

    def call() -> Any:
        first, *cache = executable.execute(arguments)
        arguments[count - len(cache) : count] = cache
        return first.block_until_ready()

    return call


def race(contestants: dict[str, list[Call]], rounds: int, seconds: float) -> dict[str, float]:
    """The best median of each, in microseconds. The first is the reference for the results."""
    expected = np.array(next(iter(contestants.values()))[0]())
    best = dict.fromkeys(contestants, np.inf)
    for _ in range(rounds):
        for name, calls in contestants.items():
            for call in calls:
                time.sleep(SPINNING_SECONDS)
                best[name] = min(best[name], timing.median_call_us(call, seconds))
                if why := difference(np.asarray(call()), expected, rtol=1e-4, atol=0):
                    raise timing.WorkloadError(f"{name}: {why}")
    return best


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("models", type=Path, help="the folder of the exported models")
    parser.add_argument("only", nargs="*", default=["*"], help="patterns of models' names")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--time", type=float, default=1, help="seconds for each turn")
    parser.add_argument("--eager", action="store_true", help="leave out the slow torch.compile")
    args = parser.parse_args()
    sys.path.insert(0, str(args.build / "python"))
    package = importlib.import_module("hlorun")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    torch.set_num_threads(PROCESSORS)
    torch.set_grad_enabled(False)

    def optimize(model: Any) -> list[Any]:
        frozen = {"freezing": True}
        return (
            [model] if args.eager else [model, torch.compile(model, dynamic=False, options=frozen)]
        )

    print(
        "| Model | hlorun, ms | Framework | ms | Speedup | XLA, ms | Speedup |\n" + "|---" * 7 + "|"
    )
    for name, trials in MODELS.items():
        if not any(fnmatch.fnmatch(name, pattern) for pattern in args.only):
            continue
        folder = args.models / name
        function = package.load(folder)
        for trial in trials(folder, optimize):
            contestants = {
                trial.framework: trial.variants,
                "hlorun": [on_hlorun(function, trial)],
                "XLA": [on_xla(args.build / "hlorun", folder, trial)],
            }
            theirs, ours, xla = (
                us / 1e3 for us in race(contestants, args.rounds, args.time).values()
            )
            cells = f"{theirs:.2f} | {theirs / ours:.2f} | {xla:.2f} | {xla / ours:.2f}"
            print(
                f"| {name}, {trial.name} | {ours:.2f} | {trial.framework} | {cells} |", flush=True
            )


if __name__ == "__main__":
    if not timing.KEEP_FREED_MEMORY.items() <= os.environ.items():  # which glibc reads at the start
        os.execve(sys.executable, sys.orig_argv, os.environ | timing.KEEP_FREED_MEMORY)
    main()
