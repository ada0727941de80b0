"""Times dynamic shapes: a hit in the cache, and the first call at a new shape beside XLA's compile.

hlorun's first call holds refinement, compilation and the call itself. XLA's figure is only its
compilation, from StableHLO text whose shapes are already static. Each is the median over rounds in
which the three take turns, every round at a new shape, and each first call's results are checked.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

import xla_timer
from workloads import adamw_step

Shape = tuple[int, ...]
MODES = ("always", "background")
WIDTH = 16


@dataclass
class Model:
    name: str
    fn: Callable[..., Any]
    open_count: int  # of leading arguments, each a rows x columns matrix
    fixed: list[Shape]
    rows: int
    columns: int

    def shapes(self, rows: Any, columns: Any) -> list[Shape]:
        return [(rows, columns)] * self.open_count + self.fixed

    def export(self, path: Path) -> Path:
        rows, columns = jax.export.symbolic_shape("rows, columns")
        has_weights = any(self.fixed)
        shapes = self.shapes(rows, self.columns if has_weights else columns)
        specs = [jax.ShapeDtypeStruct(shape, jnp.float32) for shape in shapes]
        path.write_text(jax.export.export(jax.jit(self.fn))(*specs).mlir_module())
        return path


def deep_network(x: jax.Array, weights: jax.Array) -> jax.Array:
    """Many small ops: long to compile, and short to run."""
    for _ in range(48):
        hidden = jnp.tanh(x @ weights / WIDTH)
        x = x + hidden - hidden.mean(-1, keepdims=True)
    return x


ADAMW = Model("adamw", adamw_step, 4, [(), ()], 128, 256)
SQUARE = Model("x*x", lambda x: x * x, 1, [], 1, 1)
FIRST_CALLS = [
    ADAMW,
    Model("adamw, tiny", adamw_step, 4, [(), ()], 4, 8),
    Model("deep network", deep_network, 1, [(WIDTH, WIDTH)], 2, WIDTH),
]


def run_timer(timer: Path, *words: object) -> Any:
    command = [str(word) for word in (timer, *words)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def inputs_for(shapes: list[Shape]) -> list[Any]:
    """What shapes_timer.c fills its arguments with."""
    return [
        ((1 + (at + np.arange(np.prod(shape, dtype=int))) % 7) / 8).astype("f4").reshape(shape)
        for at, shape in enumerate(shapes)
    ]


def report_hits(timer: Path, folder: Path) -> None:
    print(f"{'A cache hit, ns a call':40}{'static':>9}{'dynamic':>9}{'added':>9}")
    for model in (SQUARE, ADAMW):
        times = run_timer(timer, "hit", model.export(folder / "hit.mlir"), 1, 1)
        for kind, (static, dynamic) in times.items():
            label = f"{model.name} at 1x1, on {kind}"
            print(f"{label:40}{static:9.1f}{dynamic:9.1f}{dynamic - static:9.1f}")


def time_round(timer: Path, model: Model, program: Path, rows: int) -> dict[str, float]:
    inputs = inputs_for(model.shapes(rows, model.columns))
    static, results = program.with_name("static.mlir"), program.with_name("results")
    static.write_text(jax.jit(model.fn).lower(*inputs).as_text())
    times = {"xla": xla_timer.compile_ms(static)}
    expected = np.concatenate([np.ravel(x) for x in jax.tree.leaves(jax.jit(model.fn)(*inputs))])
    for mode in MODES:
        measured = run_timer(timer, "first", program, mode, rows, model.columns, results)
        np.testing.assert_allclose(np.fromfile(results, np.float32), expected, 1e-4, 1e-4)
        times |= {mode: measured["first_ms"], "warm": measured["warm_ms"]}
    return times


def report_first_calls(timer: Path, folder: Path, rounds: int) -> None:
    titles = ("Always", "Background", "later calls", "XLA compile", "XLA/Always")
    print(f"\n{'The first call at a shape, ms':32}" + "".join(f"{title:>13}" for title in titles))
    for model in FIRST_CALLS:
        program = model.export(folder / "first.mlir")
        samples = [time_round(timer, model, program, model.rows + i) for i in range(rounds)]
        row = {key: median(sample[key] for sample in samples) for key in samples[0]}
        figures = "".join(f"{row[key]:13.3f}" for key in (*MODES, "warm", "xla"))
        label = f"{model.name}, from {model.rows}x{model.columns}"
        print(f"{label:32}{figures}{row['xla'] / row['always']:12.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timer", type=Path, help="the shapes_timer program")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    xla_timer.configure(async_dispatch=False, one_processor=False)
    with tempfile.TemporaryDirectory() as folder:
        report_hits(options.timer, Path(folder))
        report_first_calls(options.timer, Path(folder), options.rounds)


if __name__ == "__main__":
    main()
