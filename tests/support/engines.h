// Runs a function on each engine, in fenced memory, and compares what it returns with a reference.
#ifndef HLORUN_TESTS_ENGINES_H
#define HLORUN_TESTS_ENGINES_H

#include "ir/graph.h"
#include "support/fenced.h"

typedef enum agreement {
  SAME_BITS,
  SAME_BUT_NANS,  // any NaN is as good as another
  SAME_VALUES,    // and so is either zero; others may differ by the tolerance
} agreement;

typedef struct expectation {
  const void *data;
  agreement agreement;
  double absolute, relative;  // the tolerance is their sum
} expectation;

// A function on tensors, with inputs and the results that they must give.
typedef struct trial {
  const ir_module *module;
  const ir_function *function;
  const void *const *inputs;
  const expectation *expected;
  uint64_t seed;        // decides where memory lies
  bool vary_arguments;  // lets the native engine have some of them bound or donated
} trial;

// Each gives false, with the reason in `why`, if the trial fails.
typedef bool trial_runner(const trial *t, hlorun_error *why);

bool run_on_evaluator(const trial *t, hlorun_error *why);
// On the evaluator, after pass_optimize.
bool run_optimized(const trial *t, hlorun_error *why);
// On each instruction set of this processor: twice with one thread and twice with three, which must
// all give the same bits.
bool run_natively(const trial *t, hlorun_error *why);
// As generated C, for one of its targets, which the seed chooses unless $HLORUN_TEST_TARGET does.
bool run_as_c(const trial *t, hlorun_error *why);
// Through the PJRT plugin that $HLORUN_TEST_PLUGIN names, which is NULL if it is not set.
bool run_on_plugin(const trial *t, hlorun_error *why);
const char *plugin_under_test(void);

// What the runners are made of: the memory of one call. Inputs are read-only.
typedef struct trial_memory {
  const trial *trial;
  arena arena;
  fenced *input_blocks, *output_blocks;
  const void **inputs;
  void **outputs;
} trial_memory;

trial_memory trial_memory_create(const trial *t, dice *d);
// Passes the argument in the memory of the result.
void trial_memory_donate(trial_memory *memory, int argument, int result);
// Compares the outputs with `expected`, and checks that nothing around them was written.
bool trial_memory_check(const trial_memory *memory, const expectation *expected, const char *engine,
                        hlorun_error *why);
void trial_memory_free(trial_memory *memory);

// Fills `why`, and gives false.
#define REJECT(why, ...) (error_set(why, HLORUN_INTERNAL_ERROR, NO_LOC, __VA_ARGS__), false)

#endif
