#include "passes/indexing.h"

int64_t constant_integer(const ir_value *constant, int64_t at) {
  const char *data = constant->op->attrs.constant.data;
  hlorun_dtype dtype = constant->type->dtype;
  return dtype_load_integer(dtype, data + (is_splat(constant) ? 0 : at * dtype_size(dtype)));
}

int windowed_dimension(const ir_indexing *indexing, int i) {
  for (int d = 0;; d++)
    if (!ir_ints_contain(indexing->collapsed_dims, d) &&
        !ir_ints_contain(indexing->operand_batching_dims, d) && i-- == 0)
      return d;
}

int64_t scatter_window_size(const ir_op *op, int64_t dimension) {
  const ir_indexing *indexing = &op->attrs.indexing;
  for (int i = 0; i < indexing->window_dims.count; i++)
    if (windowed_dimension(indexing, i) == dimension)
      return op->operands[op->operand_count - 1]->type->dims[indexing->window_dims.items[i]];
  return 1;
}

bool fixed_start(const ir_op *op, int64_t *start) {
  const ir_type *whole = op->operands[0]->type;
  for (int d = 0; d < whole->rank; d++) {
    const ir_value *index = op->operands[op->operand_count - whole->rank + d];
    int64_t last = whole->dims[d] - slice_type(op)->dims[d];
    if (last > 0 && !is_splat(index)) return false;
    int64_t at = last > 0 ? constant_integer(index, 0) : 0;
    if (at < 0) at = dtype_is_signed(index->type->dtype) ? 0 : last;
    start[d] = min_i64(at, last);
  }
  return true;
}
