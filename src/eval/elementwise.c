// The ops whose result elements each come from the same place in the operands.
#include <string.h>

#include "eval/arithmetic.h"
#include "eval/task.h"

hlorun_status eval_arithmetic(const eval_task *task) {
  const void *second = task->op->operand_count > 1 ? task->operands[1] : NULL;
  arithmetic_apply(arithmetic_op_of(task->op), task->operands[0], second, task->results[0],
                   task_result_type(task, 0)->count);
  return HLORUN_OK;
}

// A bound of clamp, with as many elements as the result. NULL on failure.
static const void *full_bound(const eval_task *task, int index) {
  tensor bound = task_operand(task, index);
  const ir_type *type = task_result_type(task, 0);
  if (bound.type->count == type->count) return bound.data;
  void *full = tensor_allocate(task->scratch, type->dtype, type->count);
  if (full) tensor_fill(full, bound.data, type->dtype, type->count);
  return full;
}

hlorun_status eval_clamp(const eval_task *task) {
  const void *low = full_bound(task, 0);
  const void *high = full_bound(task, 2);
  if (!low || !high) return FAIL_NO_MEMORY(task->err);
  int64_t count = task_result_type(task, 0)->count;
  arithmetic_op op = arithmetic_op_of(task->op);
  op.opcode = IR_MAXIMUM;
  arithmetic_apply(op, task->operands[1], low, task->results[0], count);
  op.opcode = IR_MINIMUM;
  arithmetic_apply(op, task->results[0], high, task->results[0], count);
  return HLORUN_OK;
}

hlorun_status eval_select(const eval_task *task) {
  const uint8_t *predicates = task->operands[0];
  int64_t count = task_operand(task, 0).type->count;
  int64_t size = ir_type_bytes(task_result_type(task, 0)) / count;  // what one predicate decides
  for (int64_t i = 0; i < count; i++)
    memcpy((char *)task->results[0] + i * size,
           (const char *)task->operands[predicates[i] ? 1 : 2] + i * size, (size_t)size);
  return HLORUN_OK;
}

// Where bit `i` of a tensor lies in memory, in which each element starts a byte.
static int64_t bit_position(hlorun_dtype dtype, int64_t i) {
  int bits = dtype_bits(dtype);
  return bits < 8 ? i / bits * 8 + i % bits : i;
}

// Memory is little-endian, so only types narrower than a byte need more than a copy.
hlorun_status eval_bitcast_convert(const eval_task *task) {
  const ir_type *from = task_operand(task, 0).type;
  const ir_type *to = task_result_type(task, 0);
  const uint8_t *source = task->operands[0];
  uint8_t *target = task->results[0];
  if (ir_type_bytes(from) == ir_type_bytes(to)) {
    memcpy(target, source, (size_t)ir_type_bytes(to));
    return HLORUN_OK;
  }
  memset(target, 0, (size_t)ir_type_bytes(to));
  for (int64_t i = 0; i < to->count * dtype_bits(to->dtype); i++) {
    int64_t read = bit_position(from->dtype, i), written = bit_position(to->dtype, i);
    int byte = from->dtype == HLORUN_BOOL ? source[i] != 0 : source[read / 8];
    target[written / 8] |= (uint8_t)((byte >> read % 8 & 1) << written % 8);
  }
  return HLORUN_OK;
}
