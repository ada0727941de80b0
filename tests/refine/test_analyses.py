"""What refinement works out beforehand: sizes from variables, the platform, and needed values."""

import re

import jax
import numpy as np
import pytest
from jax import export, lax


def write_export(folder, function, *types, **options):
    text = export.export(jax.jit(function), **options)(*types).mlir_module()
    (folder / "program.mlir").write_text(text)


def write_identity(folder, specs):
    dims = export.symbolic_shape(specs)
    write_export(folder, lambda *xs: xs, *(jax.ShapeDtypeStruct([d], np.float32) for d in dims))


def options(text):
    return [
        word
        for setting in text.split()
        for word in ("--type" if "x" in setting else "--dim", setting)
    ]


@pytest.mark.parametrize(
    ("specs", "settings", "sizes"),
    [
        ("a, b, a", "a=128 b=256", [128, 256, 128]),
        ("3*a + 2, a", "a=5", [17, 5]),
        ("20 - 2*a", "a=4", [12]),
        ("a, a + b, a*b, mod(b, 3)", "a=2 b=7", [2, 9, 14, 1]),
        ("2*a, a + b", "b=1 a=1000000", [2000000, 1000001]),
        ("a, 2*a + 1, a*a", "1=7xf32", [3, 7, 9]),
        ("a, a + b", "0=4xf32 b=2", [4, 6]),
    ],
)
def test_variables_give_sizes(hlorun, tmp_path, specs, settings, sizes):
    write_identity(tmp_path, specs)
    text = hlorun("convert", "program.mlir", *options(settings)).stdout
    assert [int(size) for size in re.findall(r"%arg\d+: tensor<(\d+)xf32>", text)] == sizes


@pytest.mark.parametrize(
    ("specs", "settings", "message"),
    [
        ("a, b", "c=1", 'named "c": it has a, b'),
        ("2*a", "a=3 0=8xf32", "a is set to 3, but the arguments make it 4"),
        ("a", "a=0", "Expected value >= 1 for dimension variable 'a'"),
        ("a, a, b", "a=2 1=3xf32", "Found inconsistency between dimension size"),
        ("a, floordiv(a, 2)", "1=3xf32", "argument 0"),
    ],
)
def test_contradictions_and_gaps(hlorun, tmp_path, specs, settings, message):
    write_identity(tmp_path, specs)
    assert message in hlorun("convert", "program.mlir", *options(settings), status=1).stderr


@pytest.mark.parametrize("platforms", [("cpu", "cuda"), ("tpu", "cuda", "cpu"), ("tpu", "cpu")])
def test_the_cpu_is_found_among_platforms(hlorun, tmp_path, platforms):
    def function(a):
        mark = lax.platform_dependent(a, cpu=lambda a: a + 10, default=lambda a: a + 20)
        return lax.linalg.qr(a)[1][0, 0] ** 2 + mark[0, 0]

    write_export(tmp_path, function, np.eye(2, dtype=np.float32), platforms=platforms)
    assert hlorun("run", "program.mlir", "[[3,0],[4,1]]").stdout.splitlines()[-1] == "38"


def test_only_sizes_are_needed_of_data(hlorun, tmp_path):
    """The helper functions of the size arithmetic also serve the offset, which stays an input."""

    def function(x, offset):
        return lax.dynamic_slice(x, [offset // 2 % 3], [x.shape[0] // 2])

    x = jax.ShapeDtypeStruct(export.symbolic_shape("2*b"), np.float32)
    write_export(tmp_path, function, x, np.int32(0))
    text = hlorun("convert", "program.mlir", "--dim", "b=2").stdout
    (tmp_path / "static.mlir").write_text(text)
    assert hlorun("run", "static.mlir", "[5,6,7,8]", "3").stdout.splitlines()[-1] == "[6, 7]"
