#include "eval/tensor.h"

#include <string.h>

#include "eval/number.h"
#include "eval/walk.h"

int64_t order_append_one(dim_order *order, const ir_type *type, int64_t dim) {
  order->dims[order->count++] = dim;
  return type->dims[dim];
}

int64_t order_append(dim_order *order, const ir_type *type, ir_ints dims) {
  int64_t product = 1;
  for (int i = 0; i < dims.count; i++) product *= order_append_one(order, type, dims.items[i]);
  return product;
}

int64_t order_append_others(dim_order *order, const ir_type *type, ir_ints these, ir_ints those) {
  int64_t product = 1;
  for (int d = 0; d < type->rank; d++)
    if (!ir_ints_contain(these, d) && !ir_ints_contain(those, d))
      product *= order_append_one(order, type, d);
  return product;
}

void *tensor_allocate(arena *scratch, hlorun_dtype dtype, int64_t count) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, dtype_size(dtype), &bytes)) return NULL;
  return arena_allocate_data(scratch, bytes);
}

void tensor_fill(void *target, const void *element, hlorun_dtype dtype, int64_t count) {
  walk w;
  walk_init(&w);
  walk_add(&w, count, 1, 0, 0);
  walk_copy(&w, target, element, dtype_size(dtype));
}

// Copies from the row-major form of `type` to the permuted one, or with `undo` the other way.
static void permute(const ir_type *type, ir_ints permutation, bool undo, const void *source,
                    void *target) {
  if (type->count == 0) return;
  int64_t strides[IR_MAX_RANK];
  ir_type_strides(type, strides);
  walk w;
  walk_init(&w);
  int64_t permuted = type->count;
  for (int i = 0; i < permutation.count; i++) {
    int64_t d = permutation.items[i];
    permuted /= type->dims[d];
    walk_add(&w, type->dims[d], undo ? strides[d] : permuted, undo ? permuted : strides[d], 0);
  }
  walk_copy(&w, target, source, dtype_size(type->dtype));
}

void tensor_transpose(tensor x, ir_ints permutation, void *target) {
  permute(x.type, permutation, false, x.data, target);
}

static void *converted(arena *scratch, hlorun_dtype from, const void *source, hlorun_dtype to,
                       int64_t count) {
  void *target = tensor_allocate(scratch, to, count);
  if (target) elements_convert(from, source, to, target, count);
  return target;
}

void *tensor_arrange(arena *scratch, tensor x, const dim_order *order, hlorun_dtype dtype) {
  void *moved = tensor_allocate(scratch, x.type->dtype, x.type->count);
  if (!moved) return NULL;
  tensor_transpose(x, (ir_ints){order->count, order->dims}, moved);
  if (dtype == x.type->dtype) return moved;
  return converted(scratch, x.type->dtype, moved, dtype, x.type->count);
}

bool tensor_restore(arena *scratch, const void *arranged, const dim_order *order,
                    hlorun_dtype dtype, const ir_type *type, void *target) {
  if (dtype != type->dtype)
    arranged = converted(scratch, dtype, arranged, type->dtype, type->count);
  if (!arranged) return false;
  permute(type, (ir_ints){order->count, order->dims}, true, arranged, target);
  return true;
}

void tensor_embed(tensor x, const int64_t *low, const int64_t *interior, const ir_type *padded,
                  void *target) {
  if (x.type->count == 0 || padded->count == 0) return;
  int64_t source_strides[IR_MAX_RANK];
  int64_t target_strides[IR_MAX_RANK];
  ir_type_strides(x.type, source_strides);
  ir_type_strides(padded, target_strides);
  int64_t source_start = 0;
  int64_t target_start = 0;
  walk w;
  walk_init(&w);
  for (int d = 0; d < x.type->rank; d++) {
    int64_t step = x.type->dims[d] > 1 ? interior[d] + 1 : 1;
    if (low[d] >= padded->dims[d] || low[d] < -((x.type->dims[d] - 1) * step)) return;
    int64_t first = max_i64(0, ceil_div(-low[d], step));
    int64_t place = low[d] + first * step;
    int64_t count = min_i64(x.type->dims[d] - first, ceil_div(padded->dims[d] - place, step));
    if (count <= 0) return;
    source_start += first * source_strides[d];
    target_start += place * target_strides[d];
    if (count > 1) walk_add(&w, count, step * target_strides[d], source_strides[d], 0);
  }
  int64_t size = dtype_size(x.type->dtype);
  walk_copy(&w, (char *)target + target_start * size, (const char *)x.data + source_start * size,
            size);
}

int64_t window_element(const ir_window *window, int dim, int64_t size, int64_t index, int64_t tap) {
  int64_t place = index * window->strides.items[dim] + tap * window->window_dilations.items[dim];
  int64_t dilation = window->base_dilations.items[dim];
  if (__builtin_sub_overflow(place, window->padding_low.items[dim], &place)) return -1;
  return place >= 0 && place % dilation == 0 && place / dilation < size ? place / dilation : -1;
}

bool index_next(int64_t *index, const int64_t *sizes, int rank) {
  for (int d = rank - 1; d >= 0; d--) {
    if (++index[d] < sizes[d]) return true;
    index[d] = 0;
  }
  return false;
}
