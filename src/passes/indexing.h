// What passes and engines ask about the indices of scatters and updates.
#ifndef HLORUN_PASSES_INDEXING_H
#define HLORUN_PASSES_INDEXING_H

#include "passes/regions.h"

int64_t constant_integer(const ir_value *constant, int64_t at);

// The dimension of a scatter's result that its updates' window dimension number `i` runs along.
int windowed_dimension(const ir_indexing *indexing, int i);
// The size of a scatter's windows along a dimension of its result.
int64_t scatter_window_size(const ir_op *op, int64_t dimension);

// Where a dynamic_slice or a dynamic_update_slice starts, if that is known before it runs.
bool fixed_start(const ir_op *op, int64_t *start);
// What a dynamic_slice reads or a dynamic_update_slice writes.
static inline const ir_type *slice_type(const ir_op *op) {
  return op->opcode == IR_DYNAMIC_SLICE ? op->results[0]->type : op->operands[1]->type;
}

#endif
