// The types that no processor computes in, as bit patterns in unsigned integers.
#ifndef HLORUN_PASSES_NARROW_CODEC_H
#define HLORUN_PASSES_NARROW_CODEC_H

#include "passes/decompose/formula.h"

// Each of these gives any other type back, and the last two any other value.
hlorun_dtype narrow_storage(hlorun_dtype dtype);  // the unsigned type with its size in memory
hlorun_dtype narrow_widened(hlorun_dtype dtype);  // a float or a byte that holds all its values
term narrow_decode(ir_builder *b, term stored, hlorun_dtype dtype);
// As convert does, from any real type that is not narrow.
term narrow_encode(ir_builder *b, term x, hlorun_dtype dtype);

#endif
