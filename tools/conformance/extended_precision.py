"""Runs a file of StableHLO's testdata with all floats as long doubles, and no code of hlorun's.

It has the ops of the files in known_failures.txt, in the forms that those use.
"""

import functools
import re
from collections.abc import Callable
from typing import Any

import mpmath
import numpy as np
import numpy.typing as npt
from jax._src.interpreters import mlir
from jaxlib.mlir import ir
from ml_dtypes import bfloat16

__all__ = ["Array", "bfloat16", "checked_values", "expected_value"]

Array = npt.NDArray[Any]
Op = Any  # MLIR's bindings have no types to speak of

DTYPES = {"i1": "?", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "f16": "f2", "f32": "f4"}
DTYPES |= {"ui8": "u1", "ui16": "u2", "ui32": "u4", "ui64": "u8", "f64": "f8", "bf16": "bfloat16"}
DTYPES |= {"complex<f32>": "c8", "complex<f64>": "c16"}


def dtype_of(value: Any) -> np.dtype[Any]:
    return np.dtype(DTYPES[str(value.type.element_type)])


def extended(x: Array) -> Array:
    if x.dtype.kind in "biu":
        return x
    return x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)


def numbers(op: Op, name: str, field: str = "") -> list[int]:
    """The integers of an attribute, or of one of its fields."""
    text = str(op.attributes[name]) if name in op.attributes else ""
    found = re.search(rf"{field} = \[(.*?)\]" if field else r"(?:i64:|dense<|^)(.*?)(>| :)", text)
    return [int(word) for word in re.findall(r"-?\b\d+", found[1])] if found else []


def constant(op: Op) -> Array:
    text, dtype = str(op).split("dense<")[1].split(">")[0], dtype_of(op.result)
    if blob := re.search(r'"0x(\w*)"', text):
        flat = np.frombuffer(bytes.fromhex(blob[1]), dtype)
    else:
        part = np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype

        def parse(word: str) -> Any:
            if word.startswith("0x"):
                return np.array(int(word, 16), f"u{part.itemsize}").view(part)
            if part.kind in "iu":
                return int(word)
            return word == "true" if part.kind == "b" else float(word)

        words = re.findall(r"[-+.\w]+", text)
        flat = np.array([parse(word) for word in words], part).view(dtype)
    return extended(np.resize(flat, op.result.type.shape))


def erf_inv(x: Array) -> Array:
    with mpmath.workdps(40):
        exact = [mpmath.fdiv(*item.as_integer_ratio()) for item in x.flat]
        return np.array([str(mpmath.erfinv(item)) for item in exact], np.longdouble).reshape(
            x.shape
        )


def broadcast_in_dim(op: Op, x: Array) -> Array:
    shape = [1] * op.result.type.rank
    for dimension, size in zip(numbers(op, "broadcast_dimensions"), x.shape, strict=True):
        shape[dimension] = size
    return np.broadcast_to(x.reshape(shape), op.result.type.shape)


def compare(op: Op, x: Array, y: Array) -> Array:
    direction = str(op.attributes["comparison_direction"])[-3:-1].lower()
    result: Array = getattr(x, f"__{direction}__")(y)
    return result


def static_slice(op: Op, x: Array) -> Array:
    bounds = (numbers(op, name) for name in ("start_indices", "limit_indices", "strides"))
    return x[tuple(map(slice, *bounds))]


def window(x: Array, starts: tuple[Array, ...], sizes: Any) -> tuple[slice, ...]:
    firsts = np.clip(starts, 0, np.subtract(x.shape, sizes))
    return tuple(slice(first, first + size) for first, size in zip(firsts, sizes, strict=True))


def dynamic_update_slice(_: Op, x: Array, update: Array, *starts: Array) -> Array:
    result = x.copy()
    result[window(x, starts, update.shape)] = update
    return result


def dot_general(op: Op, x: Array, y: Array) -> Array:
    sides = ("lhs_contracting_dimensions", "rhs_contracting_dimensions")
    lhs, rhs = (numbers(op, "dot_dimension_numbers", side) for side in sides)
    return np.tensordot(x, y, (lhs, rhs))


def convolution(op: Op, x: Array, kernel: Array) -> Array:
    """Along one dimension, as [b, f, 0]x[o, i, 0], with no padding."""
    (groups,), (dilation,) = numbers(op, "feature_group_count"), numbers(op, "rhs_dilation") or [1]
    outputs, inputs, taps = kernel.shape
    spans = np.lib.stride_tricks.sliding_window_view(x, (taps - 1) * dilation + 1, axis=2)
    grouped = spans[..., ::dilation].reshape(len(x), groups, inputs, -1, taps)
    sums = np.einsum("bgixt,goit->bgox", grouped, kernel.reshape(groups, -1, inputs, taps))
    return np.reshape(sums, (len(x), outputs, -1))


def fft(op: Op, x: Array) -> Array:
    name = str(op.attributes["fft_type"]).split()[-1].rstrip(">").lower()
    lengths = numbers(op, "fft_length")
    result: Array = getattr(np.fft, f"{name}n")(x, lengths, range(-len(lengths), 0))
    return result


def triangular_solve(op: Op, a: Array, b: Array) -> Array:
    left, lower, unit = (op.attributes[n].value for n in ("left_side", "lower", "unit_diagonal"))
    t = np.tril(a) if lower else np.triu(a)
    if ("NO_TRANSPOSE" in str(op.attributes["transpose_a"])) != left:
        t, lower = t.mT, not lower
    x = (b if left else b.mT).copy()
    size = t.shape[-1]
    for i in range(size) if lower else reversed(range(size)):
        x[..., i, :] /= 1 if unit else t[..., i, i, None]
        rest = slice(i + 1, None) if lower else slice(i)
        x[..., rest, :] -= t[..., rest, i, None] * x[..., i, None, :]
    return x if left else x.mT


ELEMENTWISE: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("add", "subtract", "multiply", "divide", "power")},
    **{name: getattr(np, name) for name in ("maximum", "log", "sqrt", "cosh", "sinh")},
    **{name: getattr(np, f"bitwise_{name}") for name in ("and", "or", "xor")},
    "complex": lambda x, y: x + 1j * y,
    "cosine": np.cos,
    "erf_inv": erf_inv,
    "exponential_minus_one": np.expm1,
    "imag": np.imag,
    "negate": np.negative,
    "real": np.real,
    "select": np.where,
    "shift_left": np.left_shift,
    "shift_right_logical": np.right_shift,
    "sine": np.sin,
}

STRUCTURAL: dict[str, Callable[..., Any]] = {
    "bitcast_convert": lambda op, x: extended(
        x.astype(dtype_of(op.operands[0])).view(dtype_of(op.result))
    ),
    "broadcast_in_dim": broadcast_in_dim,
    "compare": compare,
    "concatenate": lambda op, *parts: np.concatenate(parts, numbers(op, "dimension")[0]),
    "constant": constant,
    "convert": lambda op, x: x.astype(extended(np.zeros((), dtype_of(op.result))).dtype),
    "convolution": convolution,
    "dot_general": dot_general,
    "dynamic_slice": lambda op, x, *starts: x[window(x, starts, numbers(op, "slice_sizes"))],
    "dynamic_update_slice": dynamic_update_slice,
    "fft": fft,
    "iota": lambda op: np.indices(op.result.type.shape, dtype_of(op.result))[
        numbers(op, "iota_dimension")[0]
    ],
    "reshape": lambda op, x: x.reshape(op.result.type.shape),
    "slice": static_slice,
    "triangular_solve": triangular_solve,
}


class Interpreter:
    def __init__(self, text: str) -> None:
        self.module = ir.Module.parse(text, mlir.make_ir_context())
        functions: list[Op] = list(self.module.body)
        self.functions = {function.sym_name.value: function for function in functions}
        self.values: dict[Any, Array] = {}
        self.checked: list[tuple[Array, Array, float]] = []

    def call(self, name: str, *args: Array) -> list[Array]:
        return self.run(self.functions[name].regions[0], *args)

    def run(self, region: Any, *args: Array) -> list[Array]:
        block = region.blocks[0]
        self.values.update(zip(block.arguments, args, strict=True))
        *body, last = (view.operation for view in block.operations)
        for op in body:
            results = self.apply(op, *(self.values[operand] for operand in op.operands))
            self.values.update(zip(op.results, map(np.asarray, results), strict=True))
        return [self.values[operand] for operand in last.operands]

    def apply(self, op: Op, *operands: Array) -> list[Array]:
        name = op.name.split(".")[1]
        if name == "call":
            return self.call(op.attributes["callee"].value, *operands)
        if name == "while":
            state = list(operands)
            while self.run(op.regions[0], *state)[0]:
                state = self.run(op.regions[1], *state)
            return state
        if name == "reduce_window":  # only as a cumulative one
            axis = int(np.argmax(numbers(op, "window_dimensions")))
            reducer: Any = ELEMENTWISE[op.regions[0].blocks[0].operations[0].name.split(".")[1]]
            return [reducer.accumulate(operands[0], axis)]
        if name == "custom_call":
            epsilon = float(np.spacing(np.ones((), dtype_of(op.operands[0])).real))
            self.checked.append((operands[0], operands[1], epsilon))
            return []
        if name in ELEMENTWISE:
            return [ELEMENTWISE[name](*operands)]
        return [STRUCTURAL[name](op, *operands)]


@functools.cache
def checked_values(text: str) -> tuple[Array, Array, float]:
    """What the file's first check should see, what it expects, and the epsilon of their type."""
    interpreter = Interpreter(text)
    with np.errstate(all="ignore"):
        interpreter.call("main")
    return interpreter.checked[0]


def expected_value(text: str) -> Array:
    return Interpreter(text).call("expected")[0]
