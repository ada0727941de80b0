"""Loading a program, and calling it."""

import os
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import ml_dtypes
import numpy as np

from hlorun import _native
from hlorun.nests import Leaf, is_literal, keys_agree, leaves, lies_under, without_key

# In the order of hlorun_dtype. A token has no bytes, and a tf32 is held in an f32.
_DTYPE_NAMES = """V0 bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32
    float64 complex64 complex128 int2 int4 uint2 uint4 float4_e2m1fn float6_e2m3fn float6_e3m2fn
    float8_e3m4 float8_e4m3 float8_e4m3fn float8_e4m3fnuz float8_e4m3b11fnuz float8_e5m2
    float8_e5m2fnuz float8_e8m0fnu float32"""
_DTYPES = tuple(np.dtype(getattr(ml_dtypes, name, name)) for name in _DTYPE_NAMES.split())
_ENGINES = {None: 0, "native": 1, "eval": 2}
_INVALID_ARGUMENT = 2

PathLike = str | os.PathLike[str]


class Error(Exception):
    """A failure in the library. `status` is its hlorun_status."""

    def __init__(self, message: str, status: int = _INVALID_ARGUMENT) -> None:
        super().__init__(message)
        self.status = status


_native.configure(np.ndarray, _DTYPES, {t: _DTYPES.index(t) for t in _DTYPES}, Error)


@dataclass(frozen=True)
class Port:
    """An argument or a result. None stands for a size, or a rank, that is dynamic."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...] | None

    def __str__(self) -> str:
        sizes = ["..."] if self.shape is None else ["?" if n is None else n for n in self.shape]
        return f"{self.name}: {self.dtype}[{', '.join(map(str, sizes))}]".removeprefix(": ")


def _from_literal(value: Any, port: Port) -> Any:
    try:
        given = np.asarray(value)
        if given.dtype.kind != "c" or port.dtype.kind == "c":
            converted = given.astype(port.dtype)
            if port.dtype.kind not in "biu" or np.array_equal(given, converted):
                return converted
    except (OverflowError, ValueError):  # too large a number, or rows of different lengths
        pass
    raise Error(
        f"argument {port.name!r} is of {port.dtype}, which cannot hold {reprlib.repr(value)}"
    )


def _as_tensor(leaf: Leaf, port: Port) -> Any:
    """Numbers take the argument's type. Arrays keep their own, which the call checks."""
    path, value = leaf
    if not keys_agree(path, port.name):
        raise Error(f"got {path} in the place of {port.name}: give the keys that the export had")
    if is_literal(value):
        return _from_literal(value, port)
    if getattr(value, "requires_grad", False):
        return value.detach()
    if hasattr(value, "is_contiguous"):  # PyTorch's own types would not survive NumPy
        return value
    array = np.asarray(without_key(value))
    return np.require(array, array.dtype.newbyteorder("="), ["C", "A"])


class Function(_native.Function):
    """A compiled function, from `load`. Many threads may call it at once; a call frees the GIL.

    It takes NumPy arrays, anything with `__dlpack__`, numbers, and nests of those as JAX flattens
    them, by position or by name. It gives a NumPy array, or a tuple of them for several results.
    """

    def _ports(self, which: Literal[0, 1]) -> tuple[Port, ...]:
        described = self._describe()[which]
        return tuple(Port(n.decode(errors="replace"), _DTYPES[t], s) for n, t, s in described)

    @cached_property
    def arguments(self) -> tuple[Port, ...]:
        """Without those that are bound as weights."""
        return self._ports(0)

    @cached_property
    def results(self) -> tuple[Port, ...]:
        return self._ports(1)

    @cached_property
    def _positions_in_full_list(self) -> tuple[int, ...]:
        return self._describe()[2]

    def __repr__(self) -> str:
        arguments, results = (", ".join(map(str, p)) for p in (self.arguments, self.results))
        return f"<hlorun.Function ({arguments}) -> ({results})>"

    def call_into(self, outputs: Sequence[Any], /, *args: Any, **named: Any) -> None:
        """Writes the results into `outputs`. A donated argument may be among them."""
        if hasattr(outputs, "shape") or len(outputs) != len(self.results):
            raise Error(f"the outputs must be a list of {len(self.results)}, one for each result")
        if self._call_as_given((*self._arrange(args, named), *outputs), True) is NotImplemented:
            raise Error("each output must be a writable, contiguous array of its result's type")

    def _place(self, name: str, tree: Any) -> dict[int, Leaf]:
        """The leaves of a keyword argument, by position, without those that JAX dropped."""
        names = [port.name for port in self.arguments]
        under = [i for i, n in enumerate(names) if lies_under(n, name)]
        given = list(leaves(tree, name))
        if self._positions_in_full_list and len(given) > len(under):
            given = [leaf for leaf in given if leaf[0] in names]
        if len(given) != len(under):
            raise Error(f"got {len(given)} tensors for {name!r}; the arguments are {names}")
        return dict(zip(under, given, strict=True))

    def _arrange(self, args: tuple[Any, ...], named: Mapping[str, Any]) -> list[Any]:
        given: dict[int, Leaf] = {}
        for name, tree in named.items():
            given |= self._place(name, tree)
        rest = [leaf for tree in args for leaf in leaves(tree)]
        full = self._positions_in_full_list
        if not named and len(rest) == len(full):
            rest = [value for value, position in zip(rest, full, strict=True) if position >= 0]
        unset = [i for i, p in enumerate(self.arguments) if i not in given and p.dtype.itemsize]
        if len(rest) != len(unset):
            wanted = ", ".join(str(self.arguments[i]) for i in unset)
            hint = "" if full else ". JAX drops unused ones unless jitted with keep_unused=True"
            raise Error(f"got {len(rest)} inputs for the arguments ({wanted}){hint}")
        given.update(zip(unset, rest, strict=True))
        ports = enumerate(self.arguments)
        return [_as_tensor(given[i], port) if i in given else None for i, port in ports]

    def _convert_and_call(self, args: tuple[Any, ...], named: Mapping[str, Any] | None) -> Any:
        results = self._call_as_given(tuple(self._arrange(args, named or {})), False)
        if results is NotImplemented:
            raise Error("an input is not an array of numbers")
        return results


def load(
    program: PathLike | bytes,
    *,
    weights: PathLike | None = None,
    allow_extra_weights: bool = False,
    entry: str | None = None,
    dims: Mapping[str, int] | None = None,
    threads: int | None = None,
    engine: Literal["native", "eval"] | None = None,
    plugin: PathLike | None = None,
    flush_subnormals: bool = False,
) -> Function:
    """Loads and compiles a program in any format, from its file, its bytes or its folder.

    The keywords are the command line's options. `weights` is a file whose entries are bound by
    name. `dims` fixes dimension variables; other dynamic sizes follow each call. `plugin` is a PJRT
    plugin's path, or a name such as "cuda".
    """
    if engine not in _ENGINES:
        raise Error(f'the engine is "native" or "eval", not {engine!r}')
    if isinstance(program, bytes | bytearray | memoryview):
        path, contents = b"", bytes(program)
    elif isinstance(program, str) and "\n" in program:
        raise Error("a string is taken for a path: give a program's text as text.encode()")
    else:
        path, contents = os.fsencode(program), b""
    return Function(
        path,
        contents,
        os.fsencode(weights or ""),
        allow_extra_weights,
        entry,
        _ENGINES[engine],
        threads or 0,
        os.fspath(plugin) if plugin else None,
        flush_subnormals,
        tuple((dims or {}).items()),
    )
