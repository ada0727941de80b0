"""Writes programs that check themselves against NumPy or XLA, and runs them on both engines."""

import re

import numpy as np
import pytest

NAMES = {"bool": "i1", "bfloat16": "bf16", "complex64": "complex<f32>"}
NAMES |= {"complex128": "complex<f64>"}


def element_name(dtype):
    name = np.dtype(dtype).name
    short = re.sub(r"_(.*)", lambda found: found[1].upper(), name)
    return NAMES.get(name, short.replace("float", "f").replace("int", "i"))


def type_name(x):
    return f"tensor<{''.join(f'{size}x' for size in x.shape)}{element_name(x.dtype)}>"


def constant(name, x):
    literal = f'"0x{x.tobytes().hex()}"' if x.size else ""
    if x.dtype == bool:
        literal = str(x.tolist()).lower()
    return f"{name} = stablehlo.constant dense<{literal}> : {type_name(x)}"


def comparison(i, x, tolerance):
    """A whole tolerance counts ULP, and any other is a share of the largest value."""
    op = "expect_eq", ""
    if "int" not in x.dtype.name and x.dtype != bool:
        op = "expect_close", f"max_ulp_difference = {tolerance} : ui64"
        if isinstance(tolerance, float):
            bound = tolerance * float(np.abs(x[np.isfinite(x)]).max(initial=0))
            op = "expect_almost_eq", f"tolerance = {bound:e} : f64"
    return f'"check.{op[0]}"(%r#{i}, %e{i}) {{{op[1]}}} : ({type_name(x)}, {type_name(x)}) -> ()'


class Suite:
    def __init__(self):
        self.sections = []

    def op(self, name, inputs, expected, rest="", tolerance=0, functions=""):
        """`rest` has the regions and attributes of the op in generic form."""
        inputs = [np.asarray(x) for x in inputs]
        expected = [np.asarray(x) for x in (expected if isinstance(expected, list) else [expected])]
        name = name if "." in name else f"stablehlo.{name}"
        operands = ", ".join(f"%a{i}" for i in range(len(inputs)))
        types = [", ".join(map(type_name, side)) for side in (inputs, expected)]
        lines = [
            f'func.func @"{name} of {types[0]}"() {{',
            *(constant(f"%a{i}", x) for i, x in enumerate(inputs)),
            *(constant(f"%e{i}", x) for i, x in enumerate(expected)),
            f'%r:{len(expected)} = "{name}"({operands}) {rest} : ({types[0]}) -> ({types[1]})',
            *(comparison(i, x, tolerance) for i, x in enumerate(expected)),
            "return }",
        ]
        self.sections.append("\n".join([functions, *lines]))

    def function(self, text, inputs, expected, tolerance=0):
        """`text` defines @main."""
        self.op("func.call", inputs, expected, "{callee = @main}", tolerance, text)

    def jax(self, function, *inputs, expected=None, tolerance=0):
        """By default, XLA's results are expected."""
        import jax

        with jax.enable_x64():
            lowered = jax.jit(function, keep_unused=True).lower(*inputs)
            expected = expected or jax.tree.leaves(lowered.compile()(*inputs))
        text = lowered.as_text().strip()
        self.function(text[text.index("\n") : -1], inputs, expected, tolerance)


@pytest.fixture
def suite(hlorun, tmp_path):
    """Gives a context in which to add cases. They run at its end, with no evaluator step."""

    class Running(Suite):
        def __enter__(self):
            return self

        def __exit__(self, failure, *_):
            if failure:
                return
            assert self.sections
            (tmp_path / "cases.mlir").write_text("\n// -----\n".join(self.sections))
            assert hlorun("check", "cases.mlir", "--engine=eval").stdout == "1 passed, 0 failed\n"
            for isa in ("avx2", ""):
                done = hlorun("check", "cases.mlir", env={"HLORUN_ISA": isa})
                assert done.stdout.startswith("0 of 1 files needed an evaluator step")

    with np.errstate(all="ignore"):
        yield Running()
