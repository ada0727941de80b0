// What can be told about a loop before it runs.
#ifndef HLORUN_PASSES_LOOPS_H
#define HLORUN_PASSES_LOOPS_H

#include "ir/graph.h"

// `for (i = start; i < limit; i += step)`, where the limit and the step are integer constants.
typedef struct loop_counter {
  int position;  // in the state
  int64_t limit, step;
} loop_counter;
bool loop_find_counter(const ir_op *loop, loop_counter *out);

// True if the loop writes every element of state `i` and reads none, as a scan does with the
// results that it stacks. What the state starts with then does not matter.
bool loop_fills_state(const ir_op *loop, int i, const int *uses);

#endif
