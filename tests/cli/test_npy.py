""".npy files, written and read back by NumPy."""

import io

import ml_dtypes
import numpy as np
import pytest

DTYPES = {
    "i1": np.bool_,
    **{f"i{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
    **{f"f{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    "bf16": ml_dtypes.bfloat16,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}


def sample(element, shape):
    values = np.random.default_rng(0).integers(0, 2 if element == "i1" else 100, (2, *shape))
    array = values[0] + 1j * values[1] if "complex" in element else values[0]
    return np.array(array, DTYPES[element])


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(dictionary, data=b""):
    return b"\x93NUMPY\1\0" + len(dictionary).to_bytes(2, "little") + dictionary.encode() + data


@pytest.fixture
def echo(hlorun, tmp_path):
    """Passes a file's bytes through a function that returns its argument."""

    def run(content, element, shape, **options):
        t = f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"
        (tmp_path / "p.mlir").write_text(f"func.func @main(%x: {t}) -> {t} {{ return %x : {t} }}")
        (tmp_path / "x.npy").write_bytes(content)
        return hlorun("run", "p.mlir", "x.npy", "--output", "out", **options)

    return run


@pytest.fixture
def check(echo, tmp_path):
    def run(content, element, shape):
        echo(content, element, shape)
        got, want = (
            np.load(tmp_path / "out/out_0.npy"),
            np.load(io.BytesIO(saved(sample(element, shape)))),
        )
        assert (got.dtype, got.shape, got.tobytes()) == (want.dtype, want.shape, want.tobytes())

    return run


@pytest.mark.parametrize("element", DTYPES)
@pytest.mark.parametrize("shape", [(), (5,), (2, 0, 3), (2, 3, 4)])
def test_types_and_shapes(check, element, shape):
    check(saved(sample(element, shape)), element, shape)


@pytest.mark.parametrize("element", ["i16", "ui32", "f16", "f64", "complex<f32>", "complex<f64>"])
def test_big_endian(check, element):
    array = sample(element, (3, 2))
    check(saved(array.astype(array.dtype.newbyteorder(">"))), element, array.shape)


@pytest.mark.parametrize("element", ["i8", "f32", "complex<f64>"])
@pytest.mark.parametrize("shape", [(2, 3), (7, 1, 31, 23)])
def test_fortran_order(check, element, shape):
    content = saved(np.asfortranarray(sample(element, shape)))
    assert b"'fortran_order': True" in content
    check(content, element, shape)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_versions(check, version):
    check(saved(sample("f32", (4,)), version), "f32", (4,))


@pytest.mark.parametrize(
    "dictionary",
    [
        '{"shape":(2,3),"fortran_order":False,"descr":"<f4"}\n',
        "{'descr': '=f4', 'fortran_order': False, 'shape': (2L, 3L), }\n",
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3,)}" + " " * 9000 + "\n",
    ],
    ids=["compact", "python2", "padded"],
)
def test_headers_of_other_writers(check, dictionary):
    check(with_header(dictionary, sample("f32", (2, 3)).tobytes()), "f32", (2, 3))


GOOD = saved(np.zeros(4, np.float32))
SHAPED = "{{'descr': '<f4', 'fortran_order': False, 'shape': {}}}".format
BAD_FILES = {
    "empty": (b"", "not a .npy file"),
    "text": (b"1 2 3 4 5 6 7 8 9", "not a .npy file"),
    "cut in the header": (GOOD[:40], "truncated"),
    "cut in the data": (GOOD[:-1], "truncated"),
    "claims terabytes": (with_header(SHAPED((10**6, 10**6))), "truncated"),
    "size overflows": (with_header(SHAPED((2**62, 2**62))), "truncated"),
    "negative size": (with_header(SHAPED((-4,))), "header is damaged"),
    "too many dimensions": (with_header(SHAPED((1,) * 65)), "header is damaged"),
    "no shape": (with_header("{'descr': '<f4', 'fortran_order': False}"), "header is damaged"),
    "future version": (GOOD[:6] + b"\4" + GOOD[7:], "version is 4"),
    "strings": (saved(np.array(["a"])), "'<U1' is not supported"),
    "objects": (saved(np.array([None])), "'|O' is not supported"),
    "fields": (saved(np.zeros(4, [("a", "f4")])), "named fields"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_files(echo, name):
    content, cause = BAD_FILES[name]
    message = echo(content, "f32", (4,), status=1).stderr
    assert message.startswith("hlorun: x.npy: ")
    assert cause in message


def test_a_failed_write_keeps_the_old_file(echo, tmp_path):
    limit = "env", "--ignore-signal=XFSZ", "prlimit", "--fsize=1000"
    old = tmp_path / "out/out_0.npy"
    old.parent.mkdir()
    old.write_bytes(GOOD)
    done = echo(saved(sample("f32", (999,))), "f32", (999,), status=1, under=limit)
    assert "out/out_0.npy: cannot write the file" in done.stderr
    assert list(old.parent.iterdir()) == [old]
    assert old.read_bytes() == GOOD
