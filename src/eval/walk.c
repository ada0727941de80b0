#include "eval/walk.h"

#include <string.h>

void walk_init(walk *w) {
  w->rank = 0;
  w->empty = false;
}

static bool continues(const walk_dim *outer, const walk_dim *inner) {
  for (int t = 0; t < WALK_TENSORS; t++)
    if (outer->strides[t] != inner->strides[t] * inner->size) return false;
  return true;
}

void walk_add(walk *w, int64_t size, int64_t first, int64_t second, int64_t third) {
  if (size == 0) w->empty = true;
  if (w->empty || size == 1) return;
  walk_dim dim = {size, 0, {first, second, third}};
  if (w->rank > 0 && continues(&w->dims[w->rank - 1], &dim)) dim.size *= w->dims[--w->rank].size;
  w->dims[w->rank++] = dim;
}

bool walk_start(walk *w) {
  for (int t = 0; t < WALK_TENSORS; t++) w->offsets[t] = 0;
  for (int d = 0; d < w->rank; d++) w->dims[d].index = 0;
  return !w->empty;
}

static bool advance(walk *w, int rank) {
  for (int d = rank - 1; d >= 0; d--) {
    walk_dim *dim = &w->dims[d];
    int64_t move = dim->index + 1 < dim->size ? 1 : -dim->index;
    dim->index += move;
    for (int t = 0; t < WALK_TENSORS; t++) w->offsets[t] += move * dim->strides[t];
    if (move == 1) return true;
  }
  return false;
}

bool walk_next(walk *w) { return advance(w, w->rank); }

static inline void copy_each(const walk_dim *row, char *target, const char *source, int64_t size) {
  int64_t target_step = row->strides[0] * size;
  int64_t source_step = row->strides[1] * size;
  for (int64_t i = 0, count = row->size; i < count; i++)
    memcpy(target + i * target_step, source + i * source_step, (size_t)size);
}

static void copy_row(const walk_dim *row, char *target, const char *source, int64_t size) {
  if (row->strides[0] == 1 && row->strides[1] == 1) {
    memcpy(target, source, (size_t)(row->size * size));
    return;
  }
  switch (size) {  // with a constant size, a copy is one move
    case 1: copy_each(row, target, source, 1); break;
    case 4: copy_each(row, target, source, 4); break;
    case 8: copy_each(row, target, source, 8); break;
    default: copy_each(row, target, source, size);
  }
}

void walk_copy(walk *w, void *target, const void *source, int64_t element_size) {
  static const walk_dim one_element = {1, 0, {1, 1, 0}};
  const walk_dim *row = w->rank > 0 ? &w->dims[w->rank - 1] : &one_element;
  for (bool more = walk_start(w); more; more = advance(w, w->rank - 1))
    copy_row(row, (char *)target + w->offsets[0] * element_size,
             (const char *)source + w->offsets[1] * element_size, element_size);
}
