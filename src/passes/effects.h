// Ops that must run whether or not their results are used, and in the program's order: custom calls
// with side effects, and the loops and branches that hold them.
#ifndef HLORUN_PASSES_EFFECTS_H
#define HLORUN_PASSES_EFFECTS_H

#include "ir/graph.h"

// Marks the loops and branches of an expanded module that have effects, and gives each a last
// result that no rule can drop, so that every live op has a live result.
hlorun_status pass_mark_effects(ir_module *module, hlorun_error *err);

static inline bool has_effect(const ir_op *op) {
  return (op->opcode == IR_CUSTOM_CALL || op->opcode == IR_WHILE || op->opcode == IR_CASE) &&
         op->attrs.call.has_side_effect;
}

#endif
