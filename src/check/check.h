// StableHLO's checks: what they compare, and how a function with some becomes one that any engine
// can run.
#ifndef HLORUN_CHECK_CHECK_H
#define HLORUN_CHECK_CHECK_H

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

// By function: it is called by none, and reaches a check. NULL when memory runs out.
bool *find_checked_functions(const ir_module *module, arena *memory);

typedef struct test_harness {
  const ir_function *entry;
  LIST(const ir_op *) constants;  // the entry takes these as its arguments
  LIST(const ir_op *) checks;     // its results start with the two operands of each
  int nested_check_count;         // those inside control flow stay where they are
} test_harness;

// Writes into `out` what stands for `test`, which takes no arguments. It refers to the source.
hlorun_status harness_build(const ir_module *source, const ir_function *test, bool hides_constants,
                            ir_module *out, test_harness *harness, hlorun_error *err);

#endif
