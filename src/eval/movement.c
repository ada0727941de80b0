// The ops that make elements, or move them to places known from the attributes.
#include <string.h>

#include "eval/number.h"
#include "eval/task.h"
#include "eval/walk.h"

// Fills the result from `source`, which is read from element `start` with the given strides.
static void copy_view(const eval_task *task, const void *source, int64_t start,
                      const int64_t *strides) {
  const ir_type *type = task_result_type(task, 0);
  int64_t result_strides[IR_MAX_RANK];
  ir_type_strides(type, result_strides);
  walk w;
  walk_init(&w);
  for (int d = 0; d < type->rank; d++)
    walk_add(&w, type->dims[d], result_strides[d], strides[d], 0);
  int64_t size = dtype_size(type->dtype);
  walk_copy(&w, task->results[0], (const char *)source + start * size, size);
}

hlorun_status eval_constant(const eval_task *task) {
  const ir_type *type = task_result_type(task, 0);
  const void *data = task->op->attrs.constant.data;
  if (task->op->attrs.constant.splat) {
    tensor_fill(task->results[0], data, type->dtype, type->count);
  } else {
    memcpy(task->results[0], data, (size_t)ir_type_bytes(type));
  }
  return HLORUN_OK;
}

hlorun_status eval_iota(const eval_task *task) {
  const ir_type *type = task_result_type(task, 0);
  int64_t dimension = task->op->attrs.dimension;
  int64_t length = type->dims[dimension];
  int64_t *indices = tensor_allocate(task->scratch, HLORUN_I64, length);
  void *row = tensor_allocate(task->scratch, type->dtype, length);
  if (!indices || !row) return FAIL_NO_MEMORY(task->err);
  for (int64_t i = 0; i < length; i++) indices[i] = i;
  elements_convert(HLORUN_I64, indices, type->dtype, row, length);
  int64_t strides[IR_MAX_RANK] = {0};
  strides[dimension] = 1;
  copy_view(task, row, 0, strides);
  return HLORUN_OK;
}

hlorun_status eval_get_dimension_size(const eval_task *task) {
  dtype_store_integer(task_result_type(task, 0)->dtype, task->results[0],
                      task_operand(task, 0).type->dims[task->op->attrs.dimension]);
  return HLORUN_OK;
}

hlorun_status eval_broadcast_in_dim(const eval_task *task) {
  tensor x = task_operand(task, 0);
  int64_t own_strides[IR_MAX_RANK];
  int64_t strides[IR_MAX_RANK] = {0};
  ir_type_strides(x.type, own_strides);
  for (int d = 0; d < x.type->rank; d++)
    if (x.type->dims[d] != 1) strides[task->op->attrs.dimensions.items[d]] = own_strides[d];
  copy_view(task, x.data, 0, strides);
  return HLORUN_OK;
}

hlorun_status eval_reshape(const eval_task *task) {
  memcpy(task->results[0], task->operands[0], (size_t)ir_type_bytes(task_result_type(task, 0)));
  return HLORUN_OK;
}

hlorun_status eval_reverse(const eval_task *task) {
  tensor x = task_operand(task, 0);
  int64_t strides[IR_MAX_RANK];
  ir_type_strides(x.type, strides);
  int64_t start = 0;
  for (int d = 0; d < x.type->rank; d++) {
    if (!ir_ints_contain(task->op->attrs.dimensions, d)) continue;
    start += (x.type->dims[d] - 1) * strides[d];
    strides[d] = -strides[d];
  }
  copy_view(task, x.data, start, strides);
  return HLORUN_OK;
}

hlorun_status eval_slice(const eval_task *task) {
  tensor x = task_operand(task, 0);
  int64_t strides[IR_MAX_RANK];
  ir_type_strides(x.type, strides);
  int64_t start = 0;
  for (int d = 0; d < x.type->rank; d++) {
    start += task->op->attrs.slice.start.items[d] * strides[d];
    strides[d] *= min_i64(task->op->attrs.slice.strides.items[d], x.type->dims[d]);
  }
  copy_view(task, x.data, start, strides);
  return HLORUN_OK;
}

hlorun_status eval_transpose(const eval_task *task) {
  tensor_transpose(task_operand(task, 0), task->op->attrs.dimensions, task->results[0]);
  return HLORUN_OK;
}

hlorun_status eval_pad(const eval_task *task) {
  const ir_type *type = task_result_type(task, 0);
  tensor_fill(task->results[0], task->operands[1], type->dtype, type->count);
  tensor_embed(task_operand(task, 0), task->op->attrs.pad.low.items,
               task->op->attrs.pad.interior.items, type, task->results[0]);
  return HLORUN_OK;
}

hlorun_status eval_concatenate(const eval_task *task) {
  static const int64_t no_interior[IR_MAX_RANK] = {0};
  int64_t dimension = task->op->attrs.dimension;
  int64_t low[IR_MAX_RANK] = {0};
  for (int i = 0; i < task->op->operand_count; i++) {
    tensor part = task_operand(task, i);
    tensor_embed(part, low, no_interior, task_result_type(task, 0), task->results[0]);
    low[dimension] += part.type->dims[dimension];
  }
  return HLORUN_OK;
}
