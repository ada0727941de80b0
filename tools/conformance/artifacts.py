"""Checks the reader of portable artifacts on a StableHLO checkout: artifacts.py HLORUN DIR.

Each sample in tests/vhlo must be the program that its text is. Each file of testdata, serialized
by jaxlib, must get the verdict that its text gets.
"""

import argparse
import difflib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from jax.interpreters import mlir
from jaxlib import _jax
from jaxlib.mlir.dialects import stablehlo
from run import check, read_known_failures

FROM_THE_FUTURE = "invalid_vhlo_future.mlir.bc"
# Text may state these defaults, which an artifact cannot tell from their absence.
DEFAULTS = re.compile(r"api_version = 1 : i32|result_accuracy = [#.\w]+<mode = [#.\w]+<DEFAULT>>")
# Some ops are newer than jaxlib, and some replica groups name no mesh.
UNVERIFIED = re.compile(r'stablehlo(?=\.\w+"\(|\.replica_group_mesh_axes)')


def convert(hlorun: Path, file: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([hlorun, "convert", file], capture_output=True, text=True, check=False)


def normalize(text: str) -> list[str]:
    """As MLIR prints it, with attributes sorted and numbers in one spelling."""
    with mlir.make_ir_context() as context:
        context.allow_unregistered_dialects = True
        printed = str(mlir.ir.Module.parse(UNVERIFIED.sub("any", text)))
    printed = re.sub(r"(?<=[<\[])\n *|\n *(?=[\]>])", "", re.sub(r",\n *", ", ", printed))
    return re.sub(r"(?<=\{), |, (?=[,}])| \{\}", "", DEFAULTS.sub("", printed)).splitlines()


def twin_difference(hlorun: Path, sample: Path) -> str | None:
    binary = convert(hlorun, sample)
    if sample.name == FROM_THE_FUTURE:
        is_clear = all(part in binary.stderr for part in ("constant_v99", "2.0.0", "0.9.0 to"))
        return None if is_clear else f"it is not refused clearly: {binary.stderr}"
    text = convert(hlorun, sample.with_suffix(""))
    if binary.stderr or text.stderr:
        return binary.stderr or text.stderr
    lines = difflib.unified_diff(normalize(text.stdout), normalize(binary.stdout), n=0)
    return "\n".join(list(lines)[2:12]) or None


def check_samples(hlorun: Path, samples: list[Path]) -> bool:
    differences = {sample: why for sample in samples if (why := twin_difference(hlorun, sample))}
    for sample, why in differences.items():
        print(f"  FAIL {sample.name}: {why}")
    print(f"tests/vhlo: {len(samples) - len(differences)} of {len(samples)} samples hold")
    return not differences


def serialize(files: list[Path], folder: Path) -> dict[Path, Path]:
    """As JAX does it, with CHLO expanded. Files with a dialect that jaxlib lacks are left out."""
    artifacts = {}
    version = stablehlo.get_current_version()
    for file in files:
        text = file.read_text()
        if '"check.' not in text:
            artifacts[file] = folder / file.name
            artifacts[file].write_bytes(_jax.mlir.serialize_portable_artifact(text, version))
    return artifacts


def check_testdata(hlorun: Path, name: str, files: list[Path]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        artifacts = serialize(files, Path(folder))
        binary, text = (
            {path.name: why for path, why in check(hlorun, "eval", list(group))[0].items()}
            for group in (artifacts.values(), artifacts.keys())
        )
    differing = binary.keys() ^ text.keys()
    # The expected values of such a file come from the very expansion that its artifact holds.
    expanded = {file for file in differing & text.keys() if file.endswith("_chlo.mlir")}
    expanded &= read_known_failures().keys()
    print(
        f"{name}: {len(artifacts) - len(differing)} of {len(artifacts)} artifacts get their text's "
        f"verdict; jaxlib cannot read {len(files) - len(artifacts)} more"
    )
    for file in sorted(expanded):
        print(f"  known {file}: it passes with CHLO expanded, and misses by rounding as text")
    for file in sorted(differing - expanded):
        print(f"  FAIL {file}: {binary.get(file, 'only its text fails')}")
    return differing == expanded


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hlorun", type=Path)
    parser.add_argument("checkout", type=Path)
    args = parser.parse_args()
    root = args.checkout if (args.checkout / "testdata").is_dir() else args.checkout / "stablehlo"
    samples = sorted(root.glob("tests/vhlo/*.bc"))
    if not samples:
        sys.exit(f"{root} has no tests/vhlo/*.bc: name the top folder of a StableHLO checkout")
    sound = check_samples(args.hlorun, samples)
    for name in "testdata", "testdata/quantized":
        sound &= check_testdata(args.hlorun, name, sorted(root.glob(f"{name}/*.mlir")))
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
