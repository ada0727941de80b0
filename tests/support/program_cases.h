// Tables of small programs with known results, to run on each engine.
#ifndef HLORUN_TESTS_PROGRAM_CASES_H
#define HLORUN_TESTS_PROGRAM_CASES_H

#include "support/engines.h"
#include "support/test.h"

enum { CASE_MAX_INPUTS = 5, CASE_MAX_RESULTS = 3 };

// A tensor is written "2x3xf32: 1 2 -inf". The values repeat until it is full; a complex element
// takes two, and "iota" stands for 0, 1, 2... A signed zero must match; any NaN matches "nan".
typedef struct program_case {
  const char *name;
  // With an op, `text` has its regions and attributes, or is NULL. Without, `text` is a function's
  // body that makes %r from the inputs %a, %b, %c...
  const char *op, *text;
  const char *inputs[CASE_MAX_INPUTS], *results[CASE_MAX_RESULTS];
  double tolerance;  // relative
} program_case;

// Both run all cases, and fail the test if any gives a wrong result.
void check_cases(const program_case *cases, size_t count, trial_runner *run);
// Here tensors have no shape, as in "f32: 1 2". Each case is run both on a few elements and on
// enough for a vector loop and its tail to see every value.
void check_elementwise_cases(const program_case *cases, size_t count, trial_runner *run);

// Registers `test`, which finds its runner with ENGINE, once for each engine.
#define ON_EACH_ENGINE(test) \
  ON_ENGINE(test, run_on_evaluator), ON_ENGINE(test, run_optimized), ON_ENGINE(test, run_natively)
#define ON_ENGINE(test, run)                                    \
  {                                                             \
#test ", " #run, test, NULL, NULL, &(engine_choice) { run } \
  }
#define ENGINE(state) (((engine_choice *)*(state))->run)
typedef struct engine_choice {
  trial_runner *run;
} engine_choice;

// Regions for the tables.
#define SCALAR(type) "tensor<" #type ">"
#define PAIR_REGION(type, body) "{ ^bb0(%x: " SCALAR(type) ", %y: " SCALAR(type) "): " body " }"
#define COMBINER(op, type)                \
  PAIR_REGION(type, "%z = stablehlo." #op \
                    " %x, %y : " SCALAR(type) " stablehlo.return %z : " SCALAR(type))
#define COMPARATOR(direction, type)                                                               \
  PAIR_REGION(type, "%z = stablehlo.compare " #direction ", %x, %y : (" SCALAR(type) ", " SCALAR( \
                        type) ") -> tensor<i1> stablehlo.return %z : tensor<i1>")

#endif
