"""Case folders, as workloads.py writes them: a program, its inputs and XLA's results."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray


def numbered(folder: Path, prefix: str) -> list[Path]:
    return sorted(folder.glob(f"{prefix}_*.npy"), key=lambda path: int(path.stem.split("_")[1]))


def load(path: Path) -> NDArray[Any]:
    """NumPy saves bf16 as raw bytes."""
    array: NDArray[Any] = np.load(path)
    return array.view(ml_dtypes.bfloat16).astype(np.float32) if array.dtype.kind == "V" else array


def difference(got: NDArray[Any], want: NDArray[Any], rtol: float, atol: float) -> str | None:
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"got {got.dtype}{got.shape}, want {want.dtype}{want.shape}"
    exact = ~np.isfinite(want) | (want.dtype.kind in "biu")
    if not np.array_equal(got[exact], want[exact], equal_nan=True):
        return "integers, infinities or NaNs differ"
    if exact.all():
        return None
    error = np.abs(got[~exact] - want[~exact]).max()
    allowed = atol + rtol * np.abs(want[~exact]).max()
    return None if error <= allowed else f"error {error:.3g}, allowed {allowed:.3g}"


@dataclass
class Case:
    folder: Path
    group: str
    rtol: float
    atol: float
    weights: list[int]

    @classmethod
    def load(cls, folder: Path) -> "Case":
        return cls(folder, **json.loads((folder / "case.json").read_text()))

    @property
    def program(self) -> Path:
        return self.folder / "program.mlir"

    @property
    def inputs(self) -> list[Path]:
        return numbered(self.folder, "in")

    @property
    def bind_flags(self) -> list[str]:
        return ["--bind", ",".join(map(str, self.weights))] if self.weights else []

    def mismatch(self, results: Path) -> str | None:
        """Why the files in `results` are wrong, or None if they are right."""
        got, want = numbered(results, "out"), numbered(self.folder, "out")
        if len(got) != len(want):
            return f"{len(got)} results, want {len(want)}"
        for ours, theirs in zip(got, want, strict=True):
            if why := difference(load(ours), load(theirs), self.rtol, self.atol):
                return f"{theirs.name}: {why}"
        return None
