// Finds the values that a function's results and effects depend on. The graph has no calls.
#ifndef HLORUN_PASSES_LIVENESS_H
#define HLORUN_PASSES_LIVENESS_H

#include "ir/graph.h"

// Counts the live uses of each value, by id: 0 is dead. A loop's state is live only if something
// else than its own next value needs it. NULL if memory runs out.
int *count_live_uses(arena *memory, const ir_module *module, const ir_region *body);

bool op_is_live(const int *uses, const ir_op *op);

// Unlinks the ops whose results nothing uses. False if memory runs out.
bool sweep_dead_ops(arena *memory, const ir_module *module, ir_region *body);

#endif
