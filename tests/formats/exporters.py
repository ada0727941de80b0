"""Each way in which JAX and XLA write a program."""

import jax
import numpy as np
from jaxlib import _hlo

FORMATS = "text", "artifact", "export", "hlo", "old_hlo", "proto", "optimized", "optimized_proto"


def whole_text(module):
    """As a dump has it, with shapes before operands and the tables of stack frames."""
    options = _hlo.HloPrintOptions()
    options.print_large_constants = True
    options.print_operand_shape = True
    return module.to_string(options)


def serialize(function, *args, **options):
    """The bytes of each format, and the compiled function."""
    jitted = jax.jit(function, keep_unused=True, **options)
    exported = jax.export.export(jitted)(*args)
    lowered = jitted.lower(*args)
    computation = lowered.compiler_ir("hlo")
    compiled = lowered.compile()
    optimized = compiled.runtime_executable().hlo_modules()[0]
    return {
        "text": exported.mlir_module().encode(),
        "artifact": exported.mlir_module_serialized,
        "export": bytes(exported.serialize()),
        "hlo": lowered.as_text("hlo", debug_info=True).encode(),
        "old_hlo": whole_text(computation.as_hlo_module()).encode(),
        "proto": computation.as_serialized_hlo_module_proto(),
        "optimized": whole_text(optimized).encode(),
        "optimized_proto": optimized.as_serialized_hlo_module_proto(),
    }, compiled


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, payload):
    """A field of a protocol buffer that holds bytes or a message."""
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def leaves(tree):
    return [np.asarray(leaf) for leaf in jax.tree.leaves(tree)]


def assert_same(got, want, note=""):
    assert len(got) == len(want), note
    for ours, theirs in zip(got, want, strict=True):
        theirs = np.asarray(theirs)
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), note
        tolerance = 2e-5 if theirs.dtype.kind in "fc" else 0
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance, err_msg=note)
