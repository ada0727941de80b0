// Rules that need no run-time work: ops on constants, and ops on empty tensors.
#include <string.h>

#include "eval/eval.h"
#include "passes/rewriter.h"

// Larger results are cheaper to compute where they are used than to make now and to read later.
enum { MAX_FOLDED_RESULT = 1024, MAX_FOLDED_OPERAND = 4096 };

static bool are_small_constants(int count, ir_value *const *values) {
  for (int i = 0; i < count; i++)
    if (!ir_is(values[i], IR_CONSTANT) || values[i]->type->count > MAX_FOLDED_OPERAND) return false;
  return true;
}

static ir_value *constant_of(rewriter *r, const ir_type *type, const char *data) {
  size_t size = (size_t)dtype_size(type->dtype), bytes = (size_t)ir_type_bytes(type);
  bool splat = bytes > 0 && memcmp(data, data + size, bytes - size) == 0;
  return settle(r, ir_constant(&r->b, type, data, splat));
}

// The windows of an op may dwarf its operands.
static bool has_bounded_work(const ir_op *op) {
  for (int i = 0; i < op->result_count; i++)
    if (op->results[i]->type->count > MAX_FOLDED_RESULT) return false;
  return ir_is_core(op->opcode) && !may_not_end(op) && op->opcode != IR_REDUCE_WINDOW &&
         op->opcode != IR_SELECT_AND_SCATTER;
}

ir_value *const *fold_constants(rewriter *r, const ir_op *op) {
  value_list captured = {0};
  if (!are_small_constants(op->operand_count, op->operands) || !has_bounded_work(op) ||
      !op_captures(&r->scratch, op, &captured) ||
      !are_small_constants(captured.count, captured.items))
    return NULL;
  const void **inputs = rewriter_allocate(r, op->operand_count, sizeof(void *));
  void **outputs = rewriter_allocate(r, op->result_count, sizeof(void *));
  eval_capture *captures = rewriter_allocate(r, captured.count, sizeof *captures);
  ir_value **results = rewriter_allocate(r, op->result_count, sizeof(ir_value *));
  if (!inputs || !outputs || !captures || !results) return NULL;
  for (int i = 0; i < op->operand_count; i++)
    inputs[i] = expand_constant(&r->scratch, op->operands[i]);
  for (int i = 0; i < captured.count; i++)
    captures[i] =
        (eval_capture){captured.items[i], expand_constant(&r->scratch, captured.items[i])};
  arena *memory = &r->b.module->memory;
  for (int i = 0; i < op->result_count; i++)
    outputs[i] = arena_allocate(memory, (size_t)ir_type_bytes(op->results[i]->type), 1);
  if (memory->failed || r->scratch.failed) {
    ir_fail_no_memory(&r->b);
    return NULL;
  }
  if (r->b.status == HLORUN_OK)
    r->b.status =
        eval_op(op, inputs, outputs, captures, captured.count, memory->allocator, r->b.err);
  if (r->b.status != HLORUN_OK) return NULL;
  for (int i = 0; i < op->result_count; i++)
    results[i] = constant_of(r, op->results[i]->type, outputs[i]);
  return results;
}

static bool is_empty(const ir_value *value) { return value->type->count == 0; }

static ir_value *filled_with(rewriter *r, ir_value *scalar, const ir_type *type) {
  return spread_scalar(r, settle(r, ir_convert(&r->b, scalar, type->dtype)), type);
}

// Result `i` of an op that has an empty operand or result, if that decides it.
static ir_value *decided_result(rewriter *r, const ir_op *op, int i) {
  const ir_type *type = op->results[i]->type;
  ir_value *const *operands = op->operands;
  if (type->count == 0) return settle(r, ir_filled(&r->b, type, 0));
  switch (op->opcode) {
    case IR_DOT_GENERAL:
    case IR_CONVOLUTION: return settle(r, ir_filled(&r->b, type, 0));
    case IR_GATHER: return is_empty(operands[0]) ? settle(r, ir_filled(&r->b, type, 0)) : NULL;
    case IR_PAD: return filled_with(r, operands[1], type);
    case IR_REDUCE:
    case IR_REDUCE_WINDOW: return filled_with(r, operands[op->result_count + i], type);
    case IR_SELECT_AND_SCATTER: return filled_with(r, operands[2], type);
    case IR_DYNAMIC_UPDATE_SLICE: return operands[0];
    case IR_SCATTER:
      if (!is_empty(operands[op->operand_count - 1])) return NULL;
      return settle(r, ir_convert(&r->b, operands[i], type->dtype));
    default: return NULL;
  }
}

// Afterwards the only empty values that an op reads are the parts of a concatenation, and indices.
ir_value *const *simplify_empty(rewriter *r, const ir_op *op) {
  bool any = is_empty(op->results[0]);
  for (int i = 0; i < op->operand_count; i++) any |= is_empty(op->operands[i]);
  ir_value **results = any ? rewriter_allocate(r, op->result_count, sizeof(ir_value *)) : NULL;
  for (int i = 0; results && i < op->result_count; i++) {
    results[i] = decided_result(r, op, i);
    if (!results[i]) return NULL;
  }
  return results;
}
