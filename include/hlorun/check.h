// Runs programs that test themselves, as those of the StableHLO project do, with `check` ops or
// `check.*` custom calls. The conventions of hlorun.h hold here.
#ifndef HLORUN_CHECK_H
#define HLORUN_CHECK_H

#include "hlorun/hlorun.h"

#ifdef __cplusplus
extern "C" {
#endif

// Only the library makes these, and later releases add fields at the end.
typedef struct hlorun_test_outcome {
  const char *function;
  const hlorun_error *failure;  // NULL if the test passed
  size_t check_count;           // places in the function, with its calls inlined
  size_t evaluator_steps;       // as in hlorun_function_evaluator_steps
} hlorun_test_outcome;

typedef enum hlorun_check_flag {
  // By default a test gets its constants as arguments, so that the engine computes each result
  // rather than the compiler's constant folder. This leaves them in the program.
  HLORUN_CHECK_FOLD_CONSTANTS = 1
} hlorun_check_flag;

typedef struct hlorun_check_options {
  size_t struct_size;
  const char *entry;  // the one test to run; by default, all
  uint64_t flags;     // any of hlorun_check_flag
  // Called after each test, on the calling thread. `outcome` lasts until it returns.
  void (*report)(void *user_data, const hlorun_test_outcome *outcome);
  void *user_data;
} hlorun_check_options;

// Compiles and runs each test on the program's client, and gives the first failure, which is
// HLORUN_CHECK_FAILED if a value was not as expected. The tests are the functions that no other
// calls and that reach a check, and the default entry if it takes no arguments. Thread-safe.
HLORUN_API hlorun_status hlorun_program_check(hlorun_program *program,
                                              const hlorun_check_options *options,
                                              hlorun_error *err);

#ifdef __cplusplus
}
#endif

#endif
