#include "cpu/plan/access.h"

int64_t greatest_common_divisor(int64_t a, int64_t b) {
  while (b != 0) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

static bool window_moves(const ir_window *w, int d) {
  return w->sizes.items[d] != 1 || w->padding_low.items[d] != 0 || w->strides.items[d] != 1 ||
         w->base_dilations.items[d] != 1;
}

// True if the op leaves an index along dimension d, which both shapes have, as it is.
static bool keeps_dimension(const ir_op *op, int d) {
  const ir_attrs *attrs = &op->attrs;
  switch (op->opcode) {
    case IR_BROADCAST_IN_DIM:
    case IR_TRANSPOSE: return attrs->dimensions.items[d] == d;
    case IR_REDUCE:
    case IR_REVERSE: return !ir_ints_contain(attrs->dimensions, d);
    case IR_PAD: return attrs->pad.low.items[d] == 0 && attrs->pad.interior.items[d] == 0;
    case IR_REDUCE_WINDOW: return !window_moves(&attrs->window, d);
    case IR_SLICE:
    case IR_DYNAMIC_SLICE:
    case IR_CONCATENATE: return true;
    default: return false;
  }
}

// The product of the first dimensions that pass through the op untouched.
static int64_t kept_rows(const ir_op *op, int operand) {
  const ir_type *from = op->operands[operand]->type, *to = op->results[0]->type;
  int64_t rows = 1;
  for (int d = 0; d < from->rank && d < to->rank; d++) {
    if (from->dims[d] != to->dims[d] || !keeps_dimension(op, d)) break;
    rows *= from->dims[d];
  }
  return rows;
}

static bool windows_overlap(const ir_window *w) {
  for (int d = 0; d < w->sizes.count; d++)
    if (w->sizes.items[d] > w->strides.items[d]) return true;
  return false;
}

static bool repeats_elements(const ir_op *op, int operand) {
  int64_t from = op->operands[operand]->type->count, to = op->results[0]->type->count;
  switch (op->opcode) {
    case IR_BROADCAST_IN_DIM:
    case IR_GATHER: return from < to;
    case IR_REDUCE_WINDOW: return windows_overlap(&op->attrs.window);
    case IR_DOT_GENERAL: {
      const ir_type *other = op->operands[1 - operand]->type;
      ir_ints contracted = operand ? op->attrs.dot.lhs_contracting : op->attrs.dot.rhs_contracting;
      for (int i = 0; i < contracted.count; i++) to *= other->dims[contracted.items[i]];
      return from < to;
    }
    // Scatter takes one index at a time, so its operands are better made beforehand, in vectors.
    case IR_SCATTER:
      return operand <= op->result_count || from < 8 * op->operands[op->result_count]->type->count;
    case IR_CONVOLUTION:
    case IR_SELECT_AND_SCATTER: return true;
    default: return false;
  }
}

plan_access access_to_operand(plan_access to_result, const ir_op *op, int operand) {
  plan_access a = to_result;
  a.depth++;
  if (ir_is_elementwise(op->opcode) || op->opcode == IR_BITCAST_CONVERT || op->opcode == IR_RESHAPE)
    return a;
  a.moves++;
  int route = interleaves(op) ? 0 : operand;
  a.path = hash_mix(hash_mix(a.path, (uint64_t)op->results[0]->id), (uint64_t)route) | 1;
  a.tiles = greatest_common_divisor(a.tiles, kept_rows(op, operand));
  bool is_scan = a.step->kind == STEP_SCAN && a.step->op == op;
  a.repeated |= !is_scan && repeats_elements(op, operand);
  bool unrolled = op->region_count > 0 && (a.step->kind == STEP_MAP || a.step->op != op);
  if (unrolled) a.copies *= (int)reduced_length(op);
  return a;
}
