// The comparisons of StableHLO's `check` ops, which are custom calls in the graph.
#ifndef HLORUN_CALLS_CHECK_H
#define HLORUN_CALLS_CHECK_H

#include "hlorun/hlorun.h"
#include "ir/build.h"

bool is_check_target(const char *target);
static inline bool is_check(const ir_op *op) {
  return op->opcode == IR_CUSTOM_CALL && is_check_target(op->attrs.call.name);
}

// Fails through the builder unless the op has two operands that can be compared.
bool verify_check(ir_builder *b, const ir_op *op);

typedef struct check_request {
  const char *target;
  const ir_attr *tolerances;  // the op's other attributes
  source_loc loc;
  const hlorun_tensor_info *types[2];
  const void *data[2];
} check_request;

// A difference is HLORUN_CHECK_FAILED, with the first element that differs.
hlorun_status check_compare(const check_request *request, hlorun_error *err);

#endif
