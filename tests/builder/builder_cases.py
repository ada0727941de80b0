"""The table of built programs, with NumPy's results. `lambda b, x: ...` builds on parameters."""

import math

import numpy as np
from builder_binding import ENUM

rng = np.random.default_rng(0)
CASES = {}
F32, I32, I64 = "float32", "int32", "int64"


def case(name, build, expect, *inputs, dynamic=True):
    """Unless `dynamic` is false, it also runs with every size of every parameter left open."""
    assert name not in CASES
    CASES[name] = build, expect, inputs, dynamic and bool(inputs)


def floats(*shape, dtype=np.float32):
    return rng.normal(size=shape).astype(dtype)


def ints(*shape, low=-20, high=20, dtype=np.int32):
    return rng.integers(low, high, shape).astype(dtype)


def each(table, *inputs):
    """One program that applies all the ops of the table to the same operands."""

    def build(b, *operands):
        return tuple(getattr(b, op)(*operands) for op in table)

    case("+".join(table), build, lambda *arrays: tuple(f(*arrays) for f in table.values()), *inputs)


def binary(b, op, dtype=F32):
    return b.computation(lambda s, x, y: getattr(s, op)(x, y), dtype, dtype)


def comparing(b, direction, dtype=F32):
    return b.computation(lambda s, x, y: s.compare(x, y, ENUM[direction]), dtype, dtype)


def erf(x):
    return np.vectorize(math.erf)(x).astype(x.dtype)
