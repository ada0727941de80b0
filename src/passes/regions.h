// What passes and engines ask about an op and its regions.
#ifndef HLORUN_PASSES_REGIONS_H
#define HLORUN_PASSES_REGIONS_H

#include "ir/graph.h"

typedef LIST(ir_value *) value_list;

// Adds the outer values that the op's regions use, once for each use. False if memory runs out.
bool op_captures(arena *memory, const ir_op *op, value_list *out);

// The op of a reducer that only applies an associative and commutative op to its two arguments;
// else IR_OPCODE_COUNT.
ir_opcode region_monoid(const ir_region *region);
// The same for result `i` and its own two arguments, whatever else the reducer does.
ir_opcode result_monoid(const ir_region *reducer, int i);

// Writes the element that the monoid leaves others unchanged with. The type is not complex.
void monoid_identity(ir_opcode monoid, hlorun_dtype dtype, void *element);

// True if the test holds for an op of the region, at any depth.
bool any_op(const ir_region *region, bool (*test)(const ir_op *op));
// True if it holds for the type of an operand or a result.
bool op_has_type(const ir_op *op, bool (*test)(const ir_type *type));
// Each element of the op's result is an element of an operand.
bool only_moves_elements(ir_opcode opcode);

// True if the op is a loop or a custom call, or holds one.
bool may_not_end(const ir_op *op);

// All the elements of a constant, even of a splat. NULL if memory runs out.
const void *expand_constant(arena *memory, const ir_value *constant);

static inline bool is_control_flow(const ir_op *op) {
  return op->opcode == IR_WHILE || op->opcode == IR_CASE;
}

// An elementwise op, or a bitcast that keeps the width.
static inline bool acts_on_elements(const ir_op *op) {
  return ir_is_elementwise(op->opcode) ||
         (op->opcode == IR_BITCAST_CONVERT && !op->attrs.keeps_bytes &&
          op->operands[0]->type->rank == op->results[0]->type->rank);
}

// The op only shows its operand's elements at other strides.
static inline bool is_view(const ir_op *op) {
  return op->opcode == IR_RESHAPE || op->opcode == IR_TRANSPOSE || op->opcode == IR_SLICE ||
         op->opcode == IR_REVERSE || op->opcode == IR_BROADCAST_IN_DIM;
}

// A conversion to a larger type that keeps every value.
bool only_widens(const ir_op *op);

static inline bool is_splat(const ir_value *value) {
  return ir_is(value, IR_CONSTANT) && (value->op->attrs.constant.splat || value->type->count == 1);
}

#endif
