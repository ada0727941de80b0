#include "passes/refine/dynamism.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "ir/check.h"
#include "passes/regions.h"

call_role call_role_of(const ir_op *op) {
  static const char *const targets[] = {
      [CALL_ASSERTION] = "shape_assertion",
      [CALL_REDUCE_WINDOW] = "stablehlo.dynamic_reduce_window",
      [CALL_TOP_K] = "stablehlo.dynamic_top_k",
      [CALL_RANDOM_BITS] = "stablehlo.dynamic_rng_bit_generator",
      [CALL_APPROX_TOP_K] = "stablehlo.dynamic_approx_top_k",
      [CALL_OPERAND_WRAPPER] = "stablehlo.shape_refinement_operand_wrapper",
      [CALL_SLICE_TO_DYNAMIC] = "SliceToDynamic",
      [CALL_PAD_TO_STATIC] = "PadToStatic",
  };
  for (size_t role = CALL_ASSERTION; op->opcode == IR_CUSTOM_CALL && role < COUNT_OF(targets);
       role++)
    if (strcmp(op->attrs.call.name, targets[role]) == 0) return (call_role)role;
  return CALL_FOREIGN;
}

const ir_attr *shape_operand_list(const ir_op *op) {
  return op->opcode == IR_CUSTOM_CALL ? ir_attr_get(op->attrs.others, SHAPE_OPERANDS) : NULL;
}

bool is_shape_operand(const ir_op *op, int operand) {
  const ir_attr *list = shape_operand_list(op);
  for (int64_t i = min_i64(ir_attr_int_count(list), op->operand_count) - 1; i >= 0; i--)
    if (ir_attr_int_at(list, i) == operand) return true;
  return false;
}

bool is_dynamic_op(const ir_op *op) {
  switch (op->opcode) {
    case IR_IMPLICIT_BROADCAST:
    case IR_SHAPE_OF:
    case IR_DYNAMIC_BROADCAST_IN_DIM:
    case IR_DYNAMIC_CONV:
    case IR_DYNAMIC_GATHER:
    case IR_DYNAMIC_IOTA:
    case IR_DYNAMIC_PAD:
    case IR_DYNAMIC_RESHAPE:
    case IR_REAL_DYNAMIC_SLICE:
    case IR_SET_DIMENSION_SIZE: return true;
    default: return call_role_of(op) != CALL_FOREIGN || shape_operand_list(op);
  }
}

// Exporters may spell the same small computation twice. `*budget` bounds the search.
static bool are_equal(const ir_value *a, const ir_value *b, int *budget) {
  if (a == b) return true;
  const ir_op *x = a->op, *y = b->op;
  CHECK(x && y && x->opcode == y->opcode && a->index == b->index && --*budget > 0);
  CHECK(x->operand_count == y->operand_count && ir_type_equal(a->type, b->type));
  CHECK(x->region_count == 0 && ir_is_core(x->opcode) && x->opcode != IR_CUSTOM_CALL);
  if (x->opcode == IR_CONSTANT) {
    size_t size = (size_t)(is_splat(a) ? dtype_size(a->type->dtype) : ir_type_bytes(a->type));
    return is_splat(a) == is_splat(b) &&
           (a->type->count == 0 ||
            memcmp(x->attrs.constant.data, y->attrs.constant.data, size) == 0);
  }
  for (int i = 0; i < x->operand_count; i++)
    CHECK(are_equal(x->operands[i], y->operands[i], budget));
  return ir_attrs_equal(x->opcode, &x->attrs, &y->attrs);
}

ir_value *slice_extents(ir_value *const *operands) {
  enum { MAX_COMPARED_OPS = 256 };
  for (int i = 0; i < 2 && ir_is(operands[2], IR_ADD); i++)
    if (are_equal(operands[2]->op->operands[i], operands[1], &(int){MAX_COMPARED_OPS}))
      return operands[2]->op->operands[1 - i];
  return NULL;
}

static bool call_needs(const ir_op *op, int operand) {
  switch (call_role_of(op)) {
    case CALL_ASSERTION: return true;
    case CALL_REDUCE_WINDOW: return operand >= op->operand_count - WINDOW_OPERANDS;
    case CALL_TOP_K:
    case CALL_RANDOM_BITS:
    case CALL_SLICE_TO_DYNAMIC: return operand >= 1;
    case CALL_APPROX_TOP_K: return operand >= 2 * op->result_count;
    default: return is_shape_operand(op, operand);
  }
}

static bool op_needs(const ir_op *op, int operand) {
  switch (op->opcode) {
    case IR_DYNAMIC_BROADCAST_IN_DIM:
    case IR_DYNAMIC_IOTA:
    case IR_DYNAMIC_RESHAPE:
    case IR_RNG:
      return operand == op->operand_count - 1 && !ir_type_is_static(op->results[0]->type);
    case IR_DYNAMIC_CONV:
    case IR_DYNAMIC_GATHER:
    case IR_DYNAMIC_PAD: return operand >= 2;
    case IR_REAL_DYNAMIC_SLICE:
      return operand == 3 || (operand > 0 && !ir_type_is_static(op->results[0]->type));
    case IR_SET_DIMENSION_SIZE: return operand == 1;
    case IR_CUSTOM_CALL: return call_needs(op, operand);
    default: return false;
  }
}

ir_value *needed_for_operand(const ir_op *op, int operand) {
  if (!op_needs(op, operand)) return NULL;
  ir_value *extents =
      op->opcode == IR_REAL_DYNAMIC_SLICE && operand < 3 ? slice_extents(op->operands) : NULL;
  return extents ? extents : op->operands[operand];
}

bool fail_assertion(ir_builder *b, const ir_op *op, const int64_t *values, const bool *known) {
  const char *next = ir_attr_text(ir_attr_get(op->attrs.others, "error_message"));
  if (!next || !*next)
    return ir_fail(b, HLORUN_INVALID_ARGUMENT,
                   "the arguments' shapes do not meet an assertion of the program");
  text_buffer message = {.allocator = b->module->memory.allocator};
  while (*next) {
    char *end = NULL;
    long index =
        next[0] == '{' && next[1] >= '0' && next[1] <= '9' ? strtol(next + 1, &end, 10) : 0;
    if (!end || *end != '}' || index >= op->operand_count - 1) {
      text_append_bytes(&message, next++, 1);
      continue;
    }
    if (known && !known[index]) {
      text_append(&message, "?");
    } else {
      text_printf(&message, "%" PRId64, values[index]);
    }
    next = end + 1;
  }
  b->loc = (ir_loc){0};  // the message names the arguments, which are the place of the fault
  if (message.failed) ir_fail_no_memory(b);
  ir_fail(b, HLORUN_INVALID_ARGUMENT, "%s", message.data);
  text_free(&message);
  return false;
}
