// Constructors for decompositions, beyond those of ir/build.h. Like those, they pass NULL along.
#ifndef HLORUN_PASSES_DECOMPOSE_TENSORS_H
#define HLORUN_PASSES_DECOMPOSE_TENSORS_H

#include "ir/build.h"

ir_ints first_dimensions(int count);  // 0, 1, ... count - 1

// An ir_combiner of scalars.
ir_region *monoid_region(ir_builder *b, ir_opcode monoid, hlorun_dtype dtype);
ir_value *reduce_with(ir_builder *b, ir_opcode monoid, ir_value *x, ir_ints dimensions);

// A vector laid along one dimension of `shape`, and repeated along the others.
ir_value *spread_along(ir_builder *b, ir_value *vector, const ir_type *shape, int64_t dimension);

// The bytes of `x` as another type of the same size in memory.
ir_value *same_bytes_as(ir_builder *b, ir_value *x, const ir_type *type);

#endif
