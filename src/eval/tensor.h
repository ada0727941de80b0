// Whole-tensor copies that several ops are made of.
#ifndef HLORUN_EVAL_TENSOR_H
#define HLORUN_EVAL_TENSOR_H

#include "ir/graph.h"

typedef struct tensor {
  const ir_type *type;
  const void *data;
} tensor;

// A permutation of a tensor's dimensions, outermost first. Start with a count of zero.
typedef struct dim_order {
  int count;
  int64_t dims[IR_MAX_RANK];
} dim_order;

// Each appends dimensions of `type`, and returns the product of their sizes.
int64_t order_append(dim_order *order, const ir_type *type, ir_ints dims);
int64_t order_append_one(dim_order *order, const ir_type *type, int64_t dim);
int64_t order_append_others(dim_order *order, const ir_type *type, ir_ints these, ir_ints those);

// Room for `count` elements, not cleared. NULL on failure.
void *tensor_allocate(arena *scratch, hlorun_dtype dtype, int64_t count);
void tensor_fill(void *target, const void *element, hlorun_dtype dtype, int64_t count);
void tensor_transpose(tensor x, ir_ints permutation, void *target);

// A new copy of `x`, transposed and converted. NULL on failure.
void *tensor_arrange(arena *scratch, tensor x, const dim_order *order, hlorun_dtype dtype);
// The reverse: fills `target`, of `type`, from its arranged form. False on failure.
bool tensor_restore(arena *scratch, const void *arranged, const dim_order *order,
                    hlorun_dtype dtype, const ir_type *type, void *target);

// Copies element i of each dimension to `low + i * (interior + 1)`, where `padded` has that place.
void tensor_embed(tensor x, const int64_t *low, const int64_t *interior, const ir_type *padded,
                  void *target);

// One dimension of a window: which element lies under position `tap` of window `index`, or -1 for
// padding and for the holes of a dilated base.
int64_t window_element(const ir_window *window, int dim, int64_t size, int64_t index, int64_t tap);
// Steps `index` through a shape in row-major order. Gives false, and zeros, after the last.
bool index_next(int64_t *index, const int64_t *sizes, int rank);

#endif
