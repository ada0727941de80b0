// How a function with StableHLO's checks becomes one that any engine can run.
#ifndef HLORUN_CHECK_HARNESS_H
#define HLORUN_CHECK_HARNESS_H

#include "calls/check.h"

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
