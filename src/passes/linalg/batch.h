// Runs an algorithm on each matrix of a batch.
#ifndef HLORUN_PASSES_LINALG_BATCH_H
#define HLORUN_PASSES_LINALG_BATCH_H

#include "passes/linalg/arrays.h"

enum {
  BLOCK = 8,              // a square of this size stays in registers
  MAX_UNROLLED = 16,      // the largest matrices that go side by side
  MAX_STATIC_BLOCKS = 4,  // more blocks than this get a loop
  MAX_BATCHED = 8         // inputs, or results, of an algorithm
};

// Results may have any shape with the right number of elements.
typedef void matrix_algorithm(ir_builder *b, const void *context, const array *in, array *out);

// All inputs and results start with the same `batch_rank` dimensions.
typedef struct batched {
  matrix_algorithm *algorithm;
  const void *context;
  int batch_rank, input_count, result_count;
  const array *inputs;
  const ir_type *const *result_types;
} batched;

// Whether matrices up to this size are to have unrolled code, which runs side by side.
bool should_unroll(const batched *job, int64_t size);
// The algorithm gets the batch as a last dimension, which vectors can run along.
void run_side_by_side(ir_builder *b, const batched *job, array *results);
// The algorithm gets one matrix at a time, in a loop.
void run_one_by_one(ir_builder *b, const batched *job, array *results);

// The rows of a panel that one loop works through. Each panel has code of its own, so there are
// never many; a taller one wastes more work on zeros.
static inline int64_t panel_height(int64_t size, int64_t least) {
  enum { MAX_PANELS = 16 };
  return max_i64(least, round_up(size / MAX_PANELS, BLOCK));
}

#endif
