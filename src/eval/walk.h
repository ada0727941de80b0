// Visits the points of an index space in row-major order, keeping an offset into each of up to
// three tensors:
//
//   for (bool more = walk_start(&w); more; more = walk_next(&w)) use(w.offsets[0], w.offsets[1]);
#ifndef HLORUN_EVAL_WALK_H
#define HLORUN_EVAL_WALK_H

#include "ir/graph.h"

enum { WALK_TENSORS = 3 };

typedef struct walk_dim {
  int64_t size, index, strides[WALK_TENSORS];
} walk_dim;

typedef struct walk {
  int rank;
  bool empty;
  int64_t offsets[WALK_TENSORS];  // in elements
  walk_dim dims[IR_MAX_RANK];
} walk;

// A walk is large, so it is set up by this and not by an initializer. It then has one point.
void walk_init(walk *w);
// Adds an inner dimension, with its stride in each tensor.
void walk_add(walk *w, int64_t size, int64_t first, int64_t second, int64_t third);
bool walk_start(walk *w);
bool walk_next(walk *w);

// Copies each point from `source`, the walk's second tensor, to `target`, its first.
void walk_copy(walk *w, void *target, const void *source, int64_t element_size);

#endif
