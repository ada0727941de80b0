"""Handlers that are built against the headers in jaxlib."""

import os
import subprocess
from pathlib import Path

import jax
import numpy as np
import pytest
from drawing import draw

HERE = Path(__file__).parent
INCLUDES = [
    f"-isystem{jax.ffi.include_dir()}",
    *(f"-I{HERE.parents[1] / d}" for d in ("include", "src")),
]
X = draw(np.float32, 2, 3)


@pytest.fixture(scope="module")
def built(build_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ffi")
    library = [f"-L{build_dir}", f"-Wl,-rpath,{build_dir}", "-lhlorun", "-pthread"]
    for words in (
        ["-std=c++17", "-fPIC", "-c", HERE / "handlers.cc", *INCLUDES],
        ["handlers.o", "-shared", "-o", "handlers.so", *library],
        ["handlers.o", "-o", "stateful", *library],
    ):
        subprocess.run([os.environ.get("CXX", "c++"), *words], cwd=folder, check=True)
    return folder


def affine(scale=2.0, **options):
    types = jax.ShapeDtypeStruct(X.shape, X.dtype), jax.ShapeDtypeStruct((), np.int32)
    call = jax.ffi.ffi_call("mine", types, **options)
    attributes = {"scale": np.float32(scale), "bias": np.array([10, 20]), "negate": True}
    return jax.jit(lambda x: call(x, **attributes, label="seven ch")).lower(X).as_text()


def test_buffers_attributes_layouts_and_aliases(expect, built):
    flags = ["--ffi", f"mine={built}/handlers.so:affine"]
    bias = np.resize([10, 20], 6)
    expect(affine(), [X], [bias.reshape(2, 3) - 2 * X, np.int32(8)], flags=flags)
    by_columns = {"input_layouts": [(1, 0)], "output_layouts": [(1, 0), ()]}
    text = affine(**by_columns, input_output_aliases={0: 0})
    expect(text, [X], [bias.reshape(3, 2).T - 2 * X, np.int32(8)], flags=flags)


def test_callback_from_a_library(expect, built):
    text = jax.jit(jax.ffi.ffi_call("copy_input", X)).lower(X).as_text()
    expect(text, [X], [X], flags=["--call", f"copy_input={built}/handlers.so"])


def test_errors(hlorun, tmp_path, built):
    (tmp_path / "zero.mlir").write_text(affine(scale=0))
    np.save(tmp_path / "x.npy", X)
    for symbol, message in {
        "affine": "custom call 'mine': the scale is zero",
        "advance": "Wrong number of results",
        "absent": "cannot load the handler for mine",
    }.items():
        flags = "--ffi", f"mine={built}/handlers.so:{symbol}"
        assert message in hlorun("run", "zero.mlir", "x.npy", *flags, status=1).stderr


def test_state_and_futures(built):
    assert subprocess.check_output([built / "stateful"], text=True) == "42 with 1, then 0\n" * 2


# Our name and XLA's for each struct, and then for its fields where they differ.
STRUCTS = """
version=Api_Version major=major_version minor=minor_version
metadata=Metadata struct_size version=api_version traits state_type=state_type_id
metadata_extension=Metadata_Extension type=extension_base.type next=extension_base.next metadata
type_info=TypeInfo header.struct_size=struct_size header.extension=extension_start deleter
buffer=Buffer dtype data rank dims
bytes=ByteSpan data=ptr size=len
scalar=Scalar dtype value
array=Array dtype size data
buffers=Args count=size kinds=types items=args
buffers=Rets count=size kinds=types items=rets
attributes=Attrs count=size kinds=types names items=attrs
frame=CallFrame api context=ctx stage arguments=args results=rets attributes=attrs future
new_error=Error_Create_Args message code=errc
of_error=Error_GetMessage_Args error message
of_future=Future_SetError_Args future error
of_user_data=ExecutionContext_Get_Args context=ctx type=type_id data
of_state=State_Set_Args context=ctx stage type=type_id state
of_state=State_Get_Args context=ctx stage type=type_id state
allocation=DeviceMemory_Allocate_Args context=ctx size alignment data
deallocation=DeviceMemory_Free_Args context=ctx size data
task=ThreadPool_Schedule_Args context=ctx run=task data
query=ThreadPool_NumThreads_Args context=ctx answer.thread_count=num_threads
query=RunId_Get_Args answer.run_id=run_id
query=DeviceOrdinal_Get_Args answer.device_ordinal=device_ordinal
"""
SERVICES = """
create_error=Error_Create get_message=Error_GetMessage destroy_error=Error_Destroy
register_handler=Handler_Register get_stream=Stream_Get register_type=Type_Register
get_user_data=ExecutionContext_Get set_state=State_Set get_state=State_Get
allocate=DeviceMemory_Allocate deallocate=DeviceMemory_Free schedule=ThreadPool_Schedule
get_thread_count=ThreadPool_NumThreads create_future=Future_Create
set_available=Future_SetAvailable set_error=Future_SetError get_run_id=RunId_Get
get_device_ordinal=DeviceOrdinal_Get
"""
CONSTANTS = """
MAJOR=API_MAJOR MINOR=API_MINOR BUFFER=ArgType_BUFFER BUFFER=RetType_BUFFER TOKEN=DataType_TOKEN
METADATA_EXTENSION=Extension_Metadata
"""
ENUMS = {
    "ExecutionStage": "INSTANTIATE PREPARE INITIALIZE EXECUTE",
    "AttrType": "ARRAY DICTIONARY SCALAR STRING",
    "Error_Code": "INVALID_ARGUMENT NOT_FOUND RESOURCE_EXHAUSTED OUT_OF_RANGE UNIMPLEMENTED",
}


def pairs(text):
    return [(word.split("=")[0], word.split("=")[-1]) for word in text.split()]


def test_sizes_and_offsets_are_the_header_s():
    facts = ["FFI_SIZE(ffi_frame, attributes) == XLA_FFI_CallFrame_STRUCT_SIZE"]
    facts += [f"FFI_{ours} == (int)XLA_FFI_{theirs}" for ours, theirs in pairs(CONSTANTS)]
    facts += [f"FFI_{n} == (int)XLA_FFI_{enum}_{n}" for enum in ENUMS for n in ENUMS[enum].split()]
    api = "api=Api version=api_version " + SERVICES.replace("=", "=XLA_FFI_")
    for line in [*STRUCTS.strip().splitlines(), api]:
        (ours, theirs), *fields = pairs(line)
        facts.append(f"sizeof(ffi_{ours}) == sizeof(XLA_FFI_{theirs})")
        for a, b in fields:
            facts.append(f"offsetof(ffi_{ours}, {a}) == offsetof(XLA_FFI_{theirs}, {b})")
            facts.append(f"FFI_SIZE(ffi_{ours}, {a}) == FFI_SIZE(XLA_FFI_{theirs}, {b})")
    source = '#include "calls/ffi_abi.h"\n#include "xla/ffi/api/c_api.h"\n'
    source += "".join(f'_Static_assert({fact}, "");\n' for fact in facts)
    command = [os.environ.get("CC", "cc"), "-fsyntax-only", "-xc", "-", *INCLUDES]
    subprocess.run(command, input=source, text=True, check=True)
