"""Tensors of over 4 GB and over 2^31 elements. Too heavy for `make test`: see `make test-huge`."""

import numpy as np
import pytest
from program_writers import constant, function, total

ROWS, COLUMNS = 65_539, 65_543  # a little over 2^32 elements
COUNT = ROWS * COLUMNS
MATRIX, VECTOR, BYTE = f"tensor<{ROWS}x{COLUMNS}xi8>", f"tensor<{COUNT}xi8>", "tensor<i8>"
INDEX = "tensor<i64>"
# On both sides of 2^31 and of 2^32.
MARKS = {5: 1, 2**31 - 1: 2, 2**31 + 3: 4, 2**32 + 1: 8, COUNT - 1: 16}


@pytest.fixture
def run(hlorun, tmp_path):
    """Runs a body on a file that is zero but for the marks, and takes no room on the disk."""
    with (tmp_path / "x").open("wb") as file:
        for at, value in MARKS.items():
            file.seek(at)
            file.write(bytes([value]))

    def run(body, argument, result, engine="native"):
        (tmp_path / "program").write_text(function(body, argument=argument, result=result))
        hlorun("run", "program", "./x", "--engine", engine, "--output", ".")
        return np.load(tmp_path / "out_0.npy")

    return run


def marks_along(axis):
    sums = np.zeros((ROWS, COLUMNS)[axis], np.int8)
    for at, value in MARKS.items():
        sums[divmod(at, COLUMNS)[axis]] += value
    return sums


def gather(operand, places):
    indices, result = f"tensor<{len(places)}x1xi64>", f"tensor<{len(places)}xi8>"
    return constant("i", [[at] for at in places], indices) + (
        f'%r = "stablehlo.gather"(%{operand}, %i) {{dimension_numbers = #stablehlo.gather<'
        "collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, "
        f"slice_sizes = array<i64: 1>}} : ({VECTOR}, {indices}) -> {result}"
    )


def test_a_sum_of_all(run):
    assert run(total("r", "x", VECTOR, scalar=BYTE), VECTOR, BYTE) == 31


@pytest.mark.parametrize("kept", [0, 1])
def test_sums_along_an_axis(run, kept):
    result = f"tensor<{(ROWS, COLUMNS)[kept]}xi8>"
    body = total("r", "x", MATRIX, 1 - kept, scalar=BYTE).replace(f"-> {BYTE}", f"-> {result}")
    np.testing.assert_array_equal(run(body, MATRIX, result), marks_along(kept))


def test_a_product_with_a_vector(run):
    ones, result = f"tensor<{COLUMNS}xi8>", f"tensor<{ROWS}xi8>"
    body = constant("v", 1, ones)
    body += "%r = stablehlo.dot_general %x, %v, contracting_dims = [1] x [0]"
    body += f" : ({MATRIX}, {ones}) -> {result}"
    np.testing.assert_array_equal(run(body, MATRIX, result), marks_along(0))


def test_a_gather(run, engine):
    assert list(run(gather("x", MARKS), VECTOR, "tensor<5xi8>", engine)) == list(MARKS.values())


def test_a_strided_slice(run, engine):
    body = f"%r = stablehlo.slice %x [{2**31 + 3}:{COUNT}:{2**31 - 2}]"
    body += f" : ({VECTOR}) -> tensor<2xi8>"
    assert list(run(body, VECTOR, "tensor<2xi8>", engine)) == [4, 8]


def test_an_update_in_the_workspace(run):
    body = f"%y = stablehlo.reverse %x, dims = [0] : {VECTOR}\n"
    body += constant("u", 32, "tensor<2xi8>") + constant("at", 2**32 + 7, INDEX)
    body += "%z = stablehlo.dynamic_update_slice %y, %u, %at"
    body += f" : ({VECTOR}, tensor<2xi8>, {INDEX}) -> {VECTOR}\n"
    body += gather("z", [*(COUNT - 1 - at for at in MARKS), 2**32 + 8])
    assert list(run(body, VECTOR, "tensor<6xi8>")) == [*MARKS.values(), 32]


def test_an_iota_counts_past_32_bits(run):
    wide = f"tensor<{COUNT}xi64>"
    body = f"%n = stablehlo.iota dim = 0 : {wide}\n"
    body += f"%w = stablehlo.convert %x : ({VECTOR}) -> {wide}\n"
    body += f"%p = stablehlo.multiply %n, %w : {wide}\n" + total("r", "p", wide, scalar=INDEX)
    assert run(body, VECTOR, INDEX) == sum(at * value for at, value in MARKS.items())
