// Follows a step's access to an op's result through to the op's operands.
#ifndef HLORUN_CPU_PLAN_ACCESS_H
#define HLORUN_CPU_PLAN_ACCESS_H

#include "cpu/plan/plan.h"

plan_access access_to_operand(plan_access to_result, const ir_op *op, int operand);

// An access of which nothing is known.
static inline plan_access any_access(plan_step *step) {
  return (plan_access){.step = step, .path = 1, .tiles = 1, .repeated = true, .copies = 1};
}

int64_t greatest_common_divisor(int64_t a, int64_t b);

#endif
