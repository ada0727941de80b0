"""Runs StableHLO's testdata/dynamic at two sizes, and compares hlorun with XLA.

The files hold no expected values. JAX refines each one and XLA runs it; the inputs and results are
kept in the cache folder, so that only the first run needs XLA.
"""

import argparse
import itertools
import multiprocessing
import re
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

sys.path.insert(0, str(Path(__file__).parents[1] / "bench"))
from cases import difference, numbered

# Values for the leading scalar arguments.
SIZES = {"small": (3, 2, 4), "large": (8, 7, 5)}
MAX_SHAPE_GUESSES = 200
DTYPES: dict[str, Any] = {
    "i1": np.bool_,
    "bf16": ml_dtypes.bfloat16,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
}
# Relative to a result's largest magnitude: a few roundings of the type.
TOLERANCES = {"bfloat16": 2**-6, "float16": 2**-9, "float64": 1e-12, "complex128": 1e-12}
DEFAULT_TOLERANCE = 1e-5
TENSOR = re.compile(r"tensor<((?:[?\d]+x)*)(complex<\w+>|\w+)>")


def signature(text: str) -> tuple[list[str], list[str]]:
    """The types of main's arguments and results."""
    line = next(line for line in text.splitlines() if "func.func public @main" in line)
    arguments, results = line.split(" -> ", 1)
    return [m[0] for m in TENSOR.finditer(arguments)], [m[0] for m in TENSOR.finditer(results)]


def guess_shapes(types: list[str], sizes: list[int]) -> Iterator[list[str]]:
    """The files do not say which size each `?` is, so these are tried until JAX accepts one."""
    unknown = sum(t.count("?") for t in types)
    choices = [*sizes, 2 * sizes[0], 2 * sizes[0] + 1, sizes[0] + 1]
    plain = itertools.product(sizes, repeat=unknown)
    for guess in itertools.chain(plain, itertools.product(choices, repeat=unknown)):
        filled = iter(guess)
        yield ["".join(str(next(filled)) if c == "?" else c for c in t) for t in types]


def with_static_entry(text: str, sizes: list[int], static: list[str]) -> str:
    """Puts a main with static arguments around the file's own."""
    arguments, results = signature(text)
    body = [f"%v{i} = stablehlo.constant dense<{n}> : tensor<i64>" for i, n in enumerate(sizes)]
    for i, type_ in enumerate(static, len(sizes)):
        body.append(f"%v{i} = stablehlo.convert %a{i} : ({type_}) -> {arguments[i]}")
    operands = ", ".join(f"%v{i}" for i in range(len(arguments)))
    gives = ", ".join(results)
    body.append(f"%r:{len(results)} = call @inner({operands}) : ({', '.join(arguments)})")
    body.append(f"-> ({gives})")
    body.append(f"return {', '.join(f'%r#{i}' for i in range(len(results)))} : {gives}")
    takes = ", ".join(f"%a{i}: {type_}" for i, type_ in enumerate(static, len(sizes)))
    entry = f"func.func public @main({takes}) -> ({gives}) {{\n" + "\n".join(body) + "\n}\n"
    return text.replace("func.func public @main", entry + "func.func private @inner")


def random_tensor(type_: str, rng: np.random.Generator) -> NDArray[Any]:
    match = TENSOR.fullmatch(type_)
    assert match
    shape = [int(size) for size in match[1].split("x")[:-1]]
    dtype = np.dtype(DTYPES[match[2]])
    if dtype.kind in "biu":
        low, high = {"b": (0, 2), "u": (0, 7), "i": (-2, 7)}[dtype.kind]
        return np.asarray(rng.integers(low, high, shape), dtype)
    real, imaginary = rng.normal(size=(2, *shape))
    return np.asarray(real + 1j * imaginary if dtype.kind == "c" else real, dtype)


def record_xla(program: Path, all_sizes: tuple[int, ...], folder: Path) -> str | None:
    """Saves inputs and XLA's results, or gives the reason why XLA has none."""
    import jax
    import jax.extend
    from jaxlib import _jax

    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_enable_x64", True)
    text = program.read_text()
    arguments, _ = signature(text)
    leading = len(list(itertools.takewhile(lambda t: t == "tensor<i64>", arguments)))
    sizes = list(all_sizes[:leading])
    backend = jax.extend.backend.get_backend()
    options = jax.extend.backend.get_compile_options(num_replicas=1, num_partitions=1)
    reasons = []
    for static in itertools.islice(guess_shapes(arguments[leading:], sizes), MAX_SHAPE_GUESSES):
        try:
            module = with_static_entry(text, sizes, static).encode()
            refined = _jax.mlir.refine_polymorphic_shapes(module, True, True, False)
            executable = backend.compile_and_load(refined, backend.local_devices()[:1], options)
        except Exception as error:  # JAX raises several kinds
            reasons.append(str(error))
            continue
        rng = np.random.default_rng(zlib.crc32(folder.name.encode()))
        inputs = [random_tensor(type_, rng) for type_ in static]
        results = executable.execute([jax.device_put(array) for array in inputs])
        for prefix, arrays in (("in", [*map(np.int64, sizes), *inputs]), ("out", results)):
            for i, array in enumerate(arrays):
                np.save(folder / f"{prefix}_{i}.npy", np.asarray(array))
        return None
    return reasons[0]


def fill_cache(cases: list[tuple[Path, str, Path]]) -> None:
    """XLA runs in another process, since it aborts on some programs."""
    context = multiprocessing.get_context("spawn")
    worker = ProcessPoolExecutor(1, context)
    for program, size, folder in cases:
        if (folder / "refusal.txt").exists():
            continue
        folder.mkdir(parents=True, exist_ok=True)
        try:
            refusal = worker.submit(record_xla, program, SIZES[size], folder).result()
        except BrokenProcessPool:
            refusal = "XLA aborted"
            worker = ProcessPoolExecutor(1, context)
        (folder / "refusal.txt").write_text(refusal or "")
    worker.shutdown()


def compare(ours: Path, theirs: Path) -> str | None:
    got, want = np.load(ours), np.load(theirs)
    tolerance = TOLERANCES.get(want.dtype.name, DEFAULT_TOLERANCE)
    if got.dtype.kind == want.dtype.kind == "V":
        got, want = (array.view(ml_dtypes.bfloat16).astype(np.float32) for array in (got, want))
        tolerance = TOLERANCES["bfloat16"]
    return difference(got, want, tolerance, 0)


def failure(hlorun: Path, program: Path, folder: Path, engine: str) -> str | None:
    with tempfile.TemporaryDirectory() as results:
        words = [program, *numbered(folder, "in"), "--engine", engine, "--output", results]
        done = subprocess.run([hlorun, "run", *map(str, words)], capture_output=True, text=True)
        if done.returncode:
            return done.stderr.strip() or f"exit status {done.returncode}"
        got, want = numbered(Path(results), "out"), numbered(folder, "out")
        if len(got) != len(want):
            return f"{len(got)} results, want {len(want)}"
        return next(filter(None, map(compare, got, want)), None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hlorun", type=Path)
    parser.add_argument("folder", type=Path, help="StableHLO's testdata/dynamic")
    parser.add_argument("cache", type=Path)
    parser.add_argument("--only", default="*", help="a pattern for the files' names")
    parser.add_argument("--engines", nargs="*", default=["native", "eval"])
    args = parser.parse_args()
    programs = sorted(args.folder.glob(f"{args.only}.mlir"))
    cases = [(p, size, args.cache / f"{p.stem}-{size}") for p in programs for size in SIZES]
    fill_cache(cases)
    passed = failed = refused = 0
    for program, _, folder in cases:
        if refusal := (folder / "refusal.txt").read_text():
            print(f"XLA cannot run {folder.name}: {' '.join(refusal.split())[:200]}")
            refused += 1
            continue
        whys = {engine: failure(args.hlorun, program, folder, engine) for engine in args.engines}
        for engine in filter(whys.get, whys):
            print(f"FAIL {folder.name} ({engine}): {whys[engine]}", flush=True)
        failed += any(whys.values())
        passed += not any(whys.values())
    print(
        f"{len(programs)} files: {passed} cases passed, {failed} failed, {refused} not run by XLA"
    )
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
