// What can be told about a loop before it runs.
#ifndef HLORUN_PASSES_LOOPS_H
#define HLORUN_PASSES_LOOPS_H

#include "ir/graph.h"

// True if the loop writes every element of state `i` and reads none, as a scan does with the
// results that it stacks. What the state starts with then does not matter.
bool loop_fills_state(const ir_op *loop, int i, const int *uses);

#endif
