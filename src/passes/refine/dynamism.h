// Which ops refinement replaces, and which of their operands it must know to do so.
#ifndef HLORUN_PASSES_REFINE_DYNAMISM_H
#define HLORUN_PASSES_REFINE_DYNAMISM_H

#include "ir/build.h"

typedef enum call_role {
  CALL_FOREIGN,  // also of an op that is no custom call
  CALL_ASSERTION,
  CALL_REDUCE_WINDOW,
  CALL_TOP_K,
  CALL_RANDOM_BITS,
  CALL_APPROX_TOP_K,
  CALL_OPERAND_WRAPPER,
  CALL_SLICE_TO_DYNAMIC,
  CALL_PAD_TO_STATIC
} call_role;

#define SHAPE_OPERANDS "indices_of_shape_operands"
enum { WINDOW_OPERANDS = 5 };  // of dynamic_reduce_window: sizes, strides, two dilations, padding

call_role call_role_of(const ir_op *op);

// The custom call's list of the operands that are its results' shapes, or NULL.
const ir_attr *shape_operand_list(const ir_op *op);
bool is_shape_operand(const ir_op *op, int operand);

// Engines refuse the op even if its types are static.
bool is_dynamic_op(const ir_op *op);

// Of a real_dynamic_slice whose limits are its starts plus a vector, that vector; else NULL. The
// starts may then stay unknown.
ir_value *slice_extents(ir_value *const *operands);

// The value whose contents are needed on account of this operand, or NULL.
ir_value *needed_for_operand(const ir_op *op, int operand);

// Records an assertion's own message, with each {N} replaced. `known` may be NULL if all are.
bool fail_assertion(ir_builder *b, const ir_op *op, const int64_t *values, const bool *known);

#endif
