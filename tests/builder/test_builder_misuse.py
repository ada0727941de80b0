"""Ops called with arbitrary arguments either report an error, or give a program that works."""

import ctypes as c
import os
import random
import re

import numpy as np
from builder_binding import PROTOTYPES, TYPES, Failure, Library, struct

PROGRAMS = int(os.environ.get("HLORUN_MISUSED_PROGRAMS", "1500"))
SHAPES = [(), (2,), (3,), (2, 3), (3, 3), (1, 3), (2, 0), (2, 3, 2)]
NUMBERS = [0, 0, 1, 1, -1, -1, 2, 2, 3, -2, 5, 64, 2**40, 2**63 - 1, -(2**63)]
DTYPES = ["float32"] * 4 + ["int32"] * 3 + ["bool", "int64", "uint8", "float16", "complex64"]
EQUATIONS = ["ij,jk", "...i,i->...", "ii->i", "i,i", "a.b", "->", "ij->jj", "", ",", "a-", "...->"]
# Their pointers must lead to as much memory as the other arguments say, or they may never end.
LEFT_OUT = [
    "constant",
    "vector",
    "uniform_quantize",
    "case",
    "custom_call",
    "composite",
    "infeed",
    "recv",
    "while",
]
OPS = [
    (name[3:], re.findall(r",\s*(?:const )?(\w+) (\*?)", parameters))
    for base, _, name, parameters in PROTOTYPES
    if base == "hlorun_op" and name[3:] not in LEFT_OUT and "parameter" not in name
]


def argument(draw, b, ops, kind, pointer):
    def numbers():
        return draw.choices(NUMBERS, k=draw.choice([0, 1, 1, 2, 2, 3]))

    if pointer and kind in TYPES and kind != "char":
        lists = [name for name, type_ in TYPES[kind]._fields_ if type_ is TYPES["hlorun_ints"]]
        return struct(kind[7:], **{name: numbers() for name in lists if draw.random() < 0.4})
    if kind == "hlorun_computation":
        dtype, op = draw.choice(DTYPES), draw.choice(["add", "maximum"])
        return b.computation(lambda s, x, y: getattr(s, op)(x, y), dtype, dtype)
    return {
        "char": lambda: draw.choice(EQUATIONS),
        "hlorun_tensor": lambda: None,
        "hlorun_op": lambda: draw.choice(ops),
        "hlorun_ops": lambda: draw.choices(ops, k=draw.randrange(4)),
        "hlorun_ints": numbers,
        "hlorun_dtype": lambda: draw.choice([*DTYPES, 0, 99]),
        "int64_t": lambda: draw.choice(NUMBERS),
    }.get(kind, lambda: draw.choice([0, 0, 1, 1, 2, 7]))()


def outcome(library, text, inputs):
    program = library.make("program_load", library.client, c.c_char_p(text), len(text), None)
    try:
        return library.run(program, inputs)
    except Failure as failure:
        assert "internal" not in str(failure)  # noqa: PT017
        return None


def test_arbitrary_arguments(build_dir):
    native, evaluator = (
        Library(build_dir / "libhlorun.so", f"ENGINE_{e}") for e in ("NATIVE", "EVAL")
    )
    draw, compared = random.Random(0), 0
    for _ in range(PROGRAMS):
        b = native.builder()
        inputs = [np.ones(draw.choice(SHAPES), draw.choice(DTYPES)) for _ in range(3)]
        ops = [
            b.parameter(i, None, x.dtype, [draw.choice([n, n, -1]) for n in x.shape])
            for i, x in enumerate(inputs)
        ]
        ops += [b.tuple(ops[:2]) if draw.random() < 0.9 else b.create_token(), *ops * 3]
        name, parameters = draw.choice(OPS)
        result = getattr(b, name)(*(argument(draw, b, ops, *pair) for pair in parameters))
        try:
            text = native.text(b.build(result)).encode()
        except Failure as failure:
            assert str(failure).startswith("hlorun_op_"), name  # noqa: PT017
            continue
        finally:
            native.call("builder_free", b.handle)
        if re.search(rb"\d{8}|rng|token", text):
            continue
        results = outcome(native, text, inputs), outcome(evaluator, text, inputs)
        assert (results[0] is None) == (results[1] is None), text
        for got, want in zip(*(arrays or [] for arrays in results), strict=True):
            np.testing.assert_allclose(got, want, rtol=1e-3, err_msg=text.decode())
            compared += 1
    assert compared > PROGRAMS / 10
