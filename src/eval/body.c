#include "eval/body.h"

static bool is_one_binary_op(const ir_region *region) {
  const ir_op *op = region->first;
  if (!op || op != region->last || !ir_is_elementwise(op->opcode) || op->operand_count != 2 ||
      region->result_count != 1 || region->results[0] != op->results[0])
    return false;
  for (int i = 0; i < 2; i++) {
    const ir_value *operand = op->operands[i];
    if (operand->index >= region->arg_count || region->args[operand->index] != operand)
      return false;
  }
  return true;
}

hlorun_status body_init(eval_body *body, const eval_task *task, int region) {
  const ir_region *code = task->op->regions[region];
  *body = (eval_body){
      .task = task,
      .region = region,
      .width = code->result_count,
      .dtypes = ARENA_ARRAY(task->scratch, hlorun_dtype, code->result_count),
      .args = ARENA_ARRAY(task->scratch, const void *, code->arg_count),
      .results = ARENA_ARRAY(task->scratch, void *, code->result_count),
      .is_simple = is_one_binary_op(code),
  };
  if (!body->dtypes || !body->args || !body->results) return FAIL_NO_MEMORY(task->err);
  for (int i = 0; i < body->width; i++) body->dtypes[i] = code->results[i]->type->dtype;
  if (body->is_simple) {
    body->simple = arithmetic_op_of(code->first);
    for (int i = 0; i < 2; i++) body->simple_args[i] = code->first->operands[i]->index;
  }
  return HLORUN_OK;
}

bool body_is_commutative(const eval_body *body) {
  return body->is_simple && ir_is_commutative(body->simple.opcode) &&
         body->simple_args[0] != body->simple_args[1];
}

void body_widen_sum(eval_body *body) {
  if (body->is_simple && body->simple.opcode == IR_ADD && dtype_is_float(body->dtypes[0]))
    body->dtypes[0] = body->simple.operand = body->simple.result = HLORUN_F64;
}

// Only a simple body takes more than one element at a time.
static hlorun_status run(const eval_body *body, int64_t count) {
  if (!body->is_simple)
    return body->task->run_region(body->task, body->region, body->args, body->results);
  arithmetic_apply(body->simple, body->args[body->simple_args[0]], body->args[body->simple_args[1]],
                   body->results[0], count);
  return HLORUN_OK;
}

hlorun_status body_test(eval_body *body, bool *out) {
  uint8_t answer = 0;
  body->results[0] = &answer;
  hlorun_status status = run(body, 1);
  body->results[0] = NULL;
  *out = answer != 0;
  return status;
}

hlorun_status body_combine(eval_body *body, body_rows left, body_rows right, body_rows out,
                           int64_t count) {
  int64_t at_once = body->is_simple ? count : 1;
  for (int64_t done = 0; done < count; done += at_once) {
    for (int i = 0; i < body->width; i++) {
      int64_t size = dtype_size(body->dtypes[i]);
      body->args[i] = (char *)left.tensors[i] + (left.start + done) * size;
      body->args[body->width + i] = (char *)right.tensors[i] + (right.start + done) * size;
      body->results[i] = (char *)out.tensors[i] + (out.start + done) * size;
    }
    TRY(run(body, at_once));
  }
  return HLORUN_OK;
}

void **body_allocate(const eval_body *body, int64_t count) {
  void **tensors = ARENA_ARRAY(body->task->scratch, void *, body->width);
  for (int i = 0; tensors && i < body->width; i++) {
    tensors[i] = tensor_allocate(body->task->scratch, body->dtypes[i], count);
    if (!tensors[i]) return NULL;
  }
  return tensors;
}

void **body_arrange(const eval_body *body, int first, const dim_order *order) {
  dim_order as_is;
  if (!order) {
    as_is.count = 0;
    order_append_others(&as_is, task_operand(body->task, first).type, (ir_ints){0}, (ir_ints){0});
    order = &as_is;
  }
  arena *scratch = body->task->scratch;
  void **tensors = ARENA_ARRAY(scratch, void *, body->width);
  for (int i = 0; tensors && i < body->width; i++) {
    tensors[i] =
        tensor_arrange(scratch, task_operand(body->task, first + i), order, body->dtypes[i]);
    if (!tensors[i]) return NULL;
  }
  return tensors;
}

void **body_repeat(const eval_body *body, int first, int64_t count) {
  void **scalars = body_arrange(body, first, NULL);
  void **tensors = body_allocate(body, count);
  if (!scalars || !tensors) return NULL;
  for (int i = 0; i < body->width; i++) tensor_fill(tensors[i], scalars[i], body->dtypes[i], count);
  return tensors;
}

void body_finish(const eval_body *body, void *const *tensors) {
  for (int i = 0; i < body->width; i++) {
    const ir_type *type = task_result_type(body->task, i);
    elements_convert(body->dtypes[i], tensors[i], type->dtype, body->task->results[i], type->count);
  }
}
