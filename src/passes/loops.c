#include "passes/loops.h"

#include "passes/indexing.h"

static bool is_integer_splat(const ir_value *value) {
  return is_splat(value) && dtype_is_integer(value->type->dtype);
}

static bool is_integer_constant(const ir_value *value, int64_t wanted) {
  return is_integer_splat(value) && constant_integer(value, 0) == wanted;
}

static bool is_state(const ir_region *region, const ir_value *value) {
  return value->index < region->arg_count && region->args[value->index] == value;
}

bool loop_find_counter(const ir_op *loop, loop_counter *out) {
  const ir_region *condition = loop->regions[0], *body = loop->regions[1];
  const ir_op *test = condition->results[0]->op;
  if (!test || test->opcode != IR_COMPARE || test->attrs.compare.direction != IR_LT ||
      !is_state(condition, test->operands[0]) || !is_integer_splat(test->operands[1]))
    return false;
  int i = test->operands[0]->index;
  const ir_op *next = body->results[i]->op;
  if (!next || next->opcode != IR_ADD || next->operands[0] != body->args[i] ||
      !is_integer_splat(next->operands[1]))
    return false;
  *out = (loop_counter){i, constant_integer(test->operands[1], 0),
                        constant_integer(next->operands[1], 0)};
  return true;
}

// Finds `value` as offset + sign * counter, in the forms that scans in either direction have.
static bool as_line(const ir_value *value, const ir_value *counter, int64_t trips, int depth,
                    int64_t *offset, int *sign) {
  if (value == counter) {
    *offset = 0;
    *sign = 1;
    return true;
  }
  const ir_op *op = value->op;
  if (!op || depth == 0) return false;
  if (op->opcode == IR_SELECT) {
    // Negative indices count from the end, but there are none here.
    const ir_op *test = op->operands[0]->op;
    return test && test->opcode == IR_COMPARE && test->attrs.compare.direction == IR_LT &&
           test->operands[0] == op->operands[2] && is_integer_constant(test->operands[1], 0) &&
           as_line(op->operands[2], counter, trips, depth - 1, offset, sign) &&
           *offset == (*sign > 0 ? 0 : trips - 1);
  }
  if (op->opcode != IR_SUBTRACT) return false;
  int known = is_splat(op->operands[1]);
  if (!is_splat(op->operands[known]) ||
      !as_line(op->operands[!known], counter, trips, depth - 1, offset, sign))
    return false;
  int64_t constant = constant_integer(op->operands[known], 0);
  if (constant < 0 || constant > trips) return false;
  *offset = known ? *offset - constant : constant - *offset;
  if (!known) *sign = -*sign;
  return true;
}

bool loop_fills_state(const ir_op *loop, int i, const int *uses) {
  enum { MAX_INDEX_OPS = 4 };
  const ir_region *body = loop->regions[1];
  const ir_op *update = body->results[i]->op;
  if (!update || update->opcode != IR_DYNAMIC_UPDATE_SLICE ||
      update->operands[0] != body->args[i] || uses[body->args[i]->id] != 1 ||
      uses[body->results[i]->id] != 1 || uses[loop->regions[0]->args[i]->id] != 0)
    return false;
  const ir_type *whole = update->results[0]->type, *part = slice_type(update);
  if (part->rank == 0 || part->dims[0] != 1 || part->count * whole->dims[0] != whole->count)
    return false;
  int64_t trips = whole->dims[0], offset = 0;
  int sign = 0;
  loop_counter counter;
  return loop_find_counter(loop, &counter) && counter.limit == trips && counter.step == 1 &&
         is_integer_constant(loop->operands[counter.position], 0) &&
         as_line(update->operands[2], body->args[counter.position], trips, MAX_INDEX_OPS, &offset,
                 &sign) &&
         offset == (sign > 0 ? 0 : trips - 1);
}
