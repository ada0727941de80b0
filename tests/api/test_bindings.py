"""The library as other code meets it: from C++, through DLPack, and in the AdamW example."""

import ctypes
import gc
import importlib.metadata
import os
import subprocess
import sys
import weakref
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
DLPACK = importlib.metadata.distribution("apache-tvm-ffi").locate_file("tvm_ffi/include")
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{ROOT}/include", "-isystem", DLPACK]


def test_the_cpp_wrapper(build_dir, tmp_path):
    source, program = Path(__file__).with_name("wrapper.cpp"), tmp_path / "wrapper"
    link = [f"-L{build_dir}", f"-Wl,-rpath,{build_dir}", "-lhlorun", "-pthread"]
    compiler = os.environ.get("CXX", "c++")
    subprocess.run([compiler, "-std=c++17", *STRICT, source, "-o", program, *link], check=True)
    subprocess.run([program], check=True, timeout=60)


@pytest.mark.parametrize("step", [1, -1])
def test_the_header_works_before_and_after_dlpack_h(step):
    includes = "".join(f"#include <{h}>\n" for h in ["hlorun/hlorun.h", "dlpack/dlpack.h"][::step])
    use = """
    void f(hlorun_buffer *b, DLTensor *t, DLManagedTensor *m, DLManagedTensorVersioned *v) {
      hlorun_buffer_view_dlpack(b, t, NULL);
      hlorun_buffer_to_dlpack_legacy(b, &m, NULL);
      hlorun_buffer_to_dlpack(b, &v, NULL);
    }"""
    command = [os.environ.get("CC", "cc"), "-std=c11", "-fsyntax-only", *STRICT, "-xc", "-"]
    subprocess.run(command, input=includes + use, text=True, check=True)


def test_the_adamw_example_matches_jax(build_dir, tmp_path):
    subprocess.run([sys.executable, ROOT / "examples/adamw/export.py", tmp_path], check=True)
    done = subprocess.run([build_dir / "adamw", tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("128x256, fixed by name: within")
    assert done.stdout.count("no settings") == 4


def python_function(name, result, *arguments):
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))


Pointer = ctypes.c_void_p
new_capsule = python_function("PyCapsule_New", ctypes.py_object, Pointer, ctypes.c_char_p, Pointer)
open_capsule = python_function("PyCapsule_GetPointer", Pointer, ctypes.py_object, ctypes.c_char_p)
name_capsule = python_function("PyCapsule_SetName", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)
VERSIONED, LEGACY = b"dltensor_versioned", b"dltensor"
USED = {name: b"used_" + name for name in (VERSIONED, LEGACY)}


class Buffer:
    """An hlorun_buffer over an array, which it offers again through DLPack."""

    def __init__(self, library, client, array, versioned=True):
        self.library, self.handle = library, Pointer()
        self.suffix, self.name = ("", VERSIONED) if versioned else ("_legacy", LEGACY)
        capsule = array.__dlpack__(max_version=(1, 1) if versioned else None)
        tensor = Pointer(open_capsule(capsule, self.name))
        name_capsule(capsule, USED[self.name])
        take = library[f"hlorun_buffer_from_dlpack{self.suffix}"]
        assert take(client, tensor, ctypes.byref(self.handle), None) == 0

    def __dlpack__(self, **_):
        tensor = Pointer()
        give = self.library[f"hlorun_buffer_to_dlpack{self.suffix}"]
        assert give(self.handle, ctypes.byref(tensor), None) == 0
        return new_capsule(tensor, self.name, None)

    def __dlpack_device__(self):
        return 1, 0

    def copy(self, direction, array):
        size = ctypes.c_size_t(array.nbytes)
        function = self.library[f"hlorun_buffer_{direction}"]
        return function(self.handle, Pointer(array.ctypes.data), size, None)

    def __del__(self):
        self.library.hlorun_buffer_free(self.handle)


@pytest.fixture
def library(build_dir):
    return ctypes.CDLL(str(build_dir / "libhlorun.so"))


@pytest.fixture
def client(library):
    handle = Pointer()
    assert library.hlorun_client_create(None, ctypes.byref(handle), None) == 0
    yield handle
    library.hlorun_client_free(handle)


@pytest.fixture
def wrap(library, client):
    return lambda array, **options: Buffer(library, client, array, **options)


VIEWS = {
    "compact": lambda a: a,
    "offset": lambda a: a[1:],
    "transposed": lambda a: a.transpose(2, 0, 1),
    "rows": lambda a: a[::2, 1:3],
    "reversed": lambda a: a[::-1, :, ::-2],
    "scalar": lambda a: a[1, 2, 3, ...],
    "empty": lambda a: a[:, 2:2],
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "float16", "float32", "complex128"])
def test_numpy_views_are_read_written_and_given_back_in_place(wrap, view, dtype):
    whole = (np.arange(60) % 7).astype(dtype).reshape(3, 4, 5)
    array, expected = VIEWS[view](whole), whole.copy()
    buffer, contents = wrap(array), np.empty(array.shape, dtype)
    assert buffer.copy("read", contents) == 0
    np.testing.assert_array_equal(contents, array)

    contents[...] = VIEWS[view](expected)[...] = np.flip(array)
    assert buffer.copy("write", contents) == 0
    np.testing.assert_array_equal(whole, expected)

    back = np.from_dlpack(buffer)
    np.testing.assert_array_equal(back, array, strict=True)
    assert array.size == 0 or back.ctypes.data == array.ctypes.data


def test_the_array_lives_as_long_as_what_was_made_from_it(wrap):
    array = np.arange(4.0)
    array.flags.writeable = False
    buffer, original = wrap(array), weakref.ref(array)
    assert buffer.copy("write", np.zeros(4)) != 0
    back = np.from_dlpack(buffer)
    assert not back.flags.writeable
    del array, buffer
    gc.collect()
    assert original() is not None
    del back
    assert original() is None


def test_jax_arrays_pass_as_legacy_tensors(wrap):
    array = jnp.arange(24, dtype=jnp.bfloat16).reshape(2, 3, 4)
    back = jnp.from_dlpack(wrap(array, versioned=False))
    assert back.dtype == array.dtype
    np.testing.assert_array_equal(back.astype("f4"), array.astype("f4"))
    assert back.unsafe_buffer_pointer() == array.unsafe_buffer_pointer()


class CallOptions(ctypes.Structure):
    _fields_ = (
        ("struct_size", ctypes.c_size_t),
        ("workspace", Pointer),
        ("workspace_size", ctypes.c_size_t),
        ("input_names", ctypes.POINTER(ctypes.c_char_p)),
    )


@pytest.mark.parametrize(
    ("values", "names"),
    [
        ([7, 2], []),
        ([None, 7, None, 2], []),
        ([2, 7], [b"b", None]),
        ([2, None, None, 7], [b"b", b"args[2]", None, None]),
        ([2, 7, None, None], [b"b", b"a", b"args[2]", b"args[0]"]),
    ],
)
def test_a_call_may_pass_the_arguments_that_jax_dropped(library, client, values, names):
    def difference(unused, a, spare, b):
        return a - b

    program, function, size = Pointer(), Pointer(), ctypes.c_size_t
    data = bytes(jax.export.export(jax.jit(difference))(*np.zeros(4, np.float32)).serialize())
    load = library.hlorun_program_load
    assert load(client, data, size(len(data)), None, ctypes.byref(program), None) == 0
    assert library.hlorun_program_compile(program, None, ctypes.byref(function), None) == 0

    *given, result = (value and np.array(value, np.float32) for value in [*values, 1])
    inputs = (Pointer * len(given))(*(None if x is None else x.ctypes.data for x in given))
    options = CallOptions(ctypes.sizeof(CallOptions))
    if names:
        options.input_names = (ctypes.c_char_p * len(names))(*names)
    arguments = inputs, size(len(given)), (Pointer * 1)(result.ctypes.data), size(1)
    assert library.hlorun_function_call(function, *arguments, ctypes.byref(options), None) == 0
    assert result == 5
    library.hlorun_function_free(function)
    library.hlorun_program_free(program)
