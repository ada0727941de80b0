// sort and top_k, on one merge sort: it is stable, and stays in bounds whatever a comparator says.
#include <string.h>

#include "eval/body.h"

typedef struct sorter {
  int64_t length;
  int64_t *positions, *spare;  // of one row's elements in their tensors
  eval_body *comparator;       // NULL to put the largest element of the first operand first
  const eval_task *task;
} sorter;

static hlorun_status sorter_init(sorter *s, const eval_task *task, int64_t length) {
  *s = (sorter){.length = length,
                .positions = tensor_allocate(task->scratch, HLORUN_I64, length),
                .spare = tensor_allocate(task->scratch, HLORUN_I64, length),
                .task = task};
  return s->positions && s->spare ? HLORUN_OK : FAIL_NO_MEMORY(task->err);
}

static hlorun_status goes_before(const sorter *s, int64_t first, int64_t second, bool *out) {
  if (!s->comparator) {
    tensor x = task_operand(s->task, 0);
    *out = element_order_key(x.type->dtype, x.data, first) >
           element_order_key(x.type->dtype, x.data, second);
    return HLORUN_OK;
  }
  const void **args = s->comparator->args;
  for (int i = 0; i < s->task->op->operand_count; i++) {
    tensor x = task_operand(s->task, i);
    int64_t size = dtype_size(x.type->dtype);
    *args++ = (const char *)x.data + first * size;
    *args++ = (const char *)x.data + second * size;
  }
  return body_test(s->comparator, out);
}

static hlorun_status merge(const sorter *s, int64_t start, int64_t middle, int64_t end) {
  int64_t left = start;
  int64_t right = middle;
  for (int64_t i = start; i < end; i++) {
    bool take_right = left == middle;
    if (left < middle && right < end)
      TRY(goes_before(s, s->positions[right], s->positions[left], &take_right));
    s->spare[i] = s->positions[take_right ? right++ : left++];
  }
  return HLORUN_OK;
}

static hlorun_status sort_row(sorter *s, int64_t start, int64_t stride) {
  for (int64_t i = 0; i < s->length; i++) s->positions[i] = start + i * stride;
  for (int64_t run = 1; run < s->length; run *= 2) {
    for (int64_t i = 0; i < s->length; i += 2 * run)
      TRY(merge(s, i, min_i64(i + run, s->length), min_i64(i + 2 * run, s->length)));
    int64_t *merged = s->spare;
    s->spare = s->positions;
    s->positions = merged;
  }
  return HLORUN_OK;
}

// Writes the first `count` elements of the sorted row of one operand to its result.
static void write_row(const sorter *s, int operand, int64_t start, int64_t stride, int64_t count) {
  tensor x = task_operand(s->task, operand);
  int64_t size = dtype_size(x.type->dtype);
  for (int64_t i = 0; i < count; i++)
    memcpy((char *)s->task->results[operand] + (start + i * stride) * size,
           (const char *)x.data + s->positions[i] * size, (size_t)size);
}

hlorun_status eval_sort(const eval_task *task) {
  const ir_type *type = task_operand(task, 0).type;
  int64_t strides[IR_MAX_RANK];
  ir_type_strides(type, strides);
  int64_t length = type->dims[task->op->attrs.sort.dimension];
  int64_t stride = strides[task->op->attrs.sort.dimension];
  eval_body comparator;
  sorter s;
  TRY(body_init(&comparator, task, 0));
  TRY(sorter_init(&s, task, length));
  s.comparator = &comparator;
  for (int64_t row = 0; row < type->count / length; row++) {
    int64_t start = row / stride * stride * length + row % stride;
    TRY(sort_row(&s, start, stride));
    for (int i = 0; i < task->op->operand_count; i++) write_row(&s, i, start, stride, length);
  }
  return HLORUN_OK;
}

hlorun_status eval_top_k(const eval_task *task) {
  const ir_type *type = task_operand(task, 0).type;
  int64_t length = type->dims[type->rank - 1];
  int64_t k = task->op->attrs.k;
  int32_t *indices = task->results[1];
  sorter s;
  TRY(sorter_init(&s, task, length));
  for (int64_t row = 0; row < type->count / length; row++) {
    TRY(sort_row(&s, row * length, 1));
    write_row(&s, 0, row * k, 1, k);
    for (int64_t i = 0; i < k; i++) indices[row * k + i] = (int32_t)(s.positions[i] - row * length);
  }
  return HLORUN_OK;
}
