// StableHLO's checks: what they compare, and how a function with some becomes one that any engine
// can run.
#ifndef HLORUN_CHECK_CHECK_H
#define HLORUN_CHECK_CHECK_H

#include "ir/graph.h"

bool is_check(const ir_op *op);

// Compares the op's two operands, which are static tensors of `type`. A difference is
// HLORUN_CHECK_FAILED, with the op's place and the first element that differs.
hlorun_status check_compare(const ir_op *op, const ir_type *type, const void *first,
                            const void *second, hlorun_error *err);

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
