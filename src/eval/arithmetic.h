// What each elementwise op does to each kind of number.
#ifndef HLORUN_EVAL_ARITHMETIC_H
#define HLORUN_EVAL_ARITHMETIC_H

#include "eval/number.h"

typedef struct arithmetic_op {
  ir_opcode opcode;
  hlorun_dtype operand, result;  // `operand` is the last operand's type
  const ir_attrs *attrs;
} arithmetic_op;

static inline arithmetic_op arithmetic_op_of(const ir_op *op) {
  return (arithmetic_op){op->opcode, op->operands[op->operand_count - 1]->type->dtype,
                         op->results[0]->type->dtype, &op->attrs};
}

// Any elementwise op of one or two operands; `y` is NULL for the former. `result` may be one of
// the operands if it has the same type.
void arithmetic_apply(arithmetic_op op, const void *x, const void *y, void *result, int64_t count);

#endif
