"""Times building, compiling and running a ten-op program from C, beside XLA's compile time.

XLA's figure is only its compilation of the same program, from text. The two take turns, every
program is one that neither has seen, and hlorun's results are checked against NumPy.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import xla_timer


def expected(gain: float) -> NDArray[Any]:
    x, w, bias = ((1 + (a + np.arange(n)) % 7) / 8 for a, n in enumerate([32, 64, 8]))
    x = x.reshape(4, 8)
    y = np.exp(np.tanh(x @ w.reshape(8, 8) - bias) * gain)
    return np.asarray(np.sqrt(y / y.sum(-1, keepdims=True) + x).max(-1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("timer", type=Path, help="the builder_timer program")
    parser.add_argument("--rounds", type=int, default=9)
    args = parser.parse_args()
    ours, theirs = [], []
    with tempfile.TemporaryDirectory() as folder, xla_timer.start_process(False) as xla:
        text = Path(folder) / "program.mlir"
        for gain in range(2, 2 + args.rounds):
            printed = subprocess.check_output([args.timer, str(gain), text])
            report = json.loads(printed)
            np.testing.assert_allclose(report["result"], expected(gain), rtol=1e-5)
            ours.append(report["rounds"])
            theirs.append(xla.submit(xla_timer.compile_ms, text).result())
    times = np.array(ours)  # by process, program and step
    for label, chosen in (("first in a process", times[:, :1]), ("later ones", times[:, 1:])):
        build, compile_, run = np.median(chosen, (0, 1))
        total = np.median(chosen.sum(-1))
        print(
            f"{label}: build {build:.3f} + compile {compile_:.3f} + run {run:.3f}, "
            f"in all {total:.3f} ms; 1/{np.median(theirs) / total:.0f} of XLA's compile time"
        )
    print(f"XLA compiles it in {np.median(theirs):.1f} ms")


if __name__ == "__main__":
    main()
