// CHLO's functions in terms of core ops, so that no engine has to know them.
#ifndef HLORUN_PASSES_DECOMPOSE_H
#define HLORUN_PASSES_DECOMPOSE_H

#include "ir/build.h"

bool decompose_handles(ir_opcode opcode);
// Appends ops that compute the result from operands of static shape. NULL on failure.
ir_value *decompose_op(ir_builder *b, ir_opcode opcode, ir_value *const *operands);

#endif
