// Rules for elementwise ops. All are exact, for zeros of either sign, infinities and NaN too.
#include <string.h>

#include "passes/rewriter.h"

static bool is_splat_of(const ir_value *x, const void *element) {
  return is_splat(x) &&
         memcmp(x->op->attrs.constant.data, element, (size_t)dtype_size(x->type->dtype)) == 0;
}

static bool is_identity_of(ir_opcode monoid, const ir_value *x) {
  if (!is_splat(x) || dtype_is_complex(x->type->dtype)) return false;
  uint64_t identity = 0;
  monoid_identity(monoid, x->type->dtype, &identity);
  return is_splat_of(x, &identity);
}

// What `x` is, or was widened from, if that is of the type.
static ir_value *undo_widening(ir_value *x, hlorun_dtype dtype) {
  if (x->type->dtype != dtype && x->op && only_widens(x->op)) x = x->op->operands[0];
  return x->type->dtype == dtype ? x : NULL;
}

// x + -0 => x, x * 1 => x, max(x, -inf) => x, x - 0 => x, and their like.
static ir_value *drop_identity(const ir_op *op) {
  static const uint64_t zero[2];
  ir_value *const *x = op->operands;
  if (ir_is_commutative(op->opcode)) {
    if (is_identity_of(op->opcode, x[0])) return x[1];
    return is_identity_of(op->opcode, x[1]) ? x[0] : NULL;
  }
  switch (op->opcode) {
    case IR_DIVIDE:
    case IR_POWER: return is_identity_of(IR_MULTIPLY, x[1]) ? x[0] : NULL;
    case IR_SUBTRACT: return is_splat_of(x[1], zero) ? x[0] : NULL;
    case IR_CONVERT: return undo_widening(x[0], op->results[0]->type->dtype);
    case IR_NEGATE:
    case IR_NOT: return ir_is(x[0], op->opcode) ? x[0]->op->operands[0] : NULL;
    case IR_SELECT:
      if (is_splat(x[0])) return is_splat_of(x[0], zero) ? x[2] : x[1];
      return x[1] == x[2] ? x[1] : NULL;
    default: return NULL;
  }
}

static bool same_broadcast(const ir_op *a, const ir_op *b) {
  return ir_type_same_shape(a->operands[0]->type, b->operands[0]->type) &&
         ir_attrs_equal(IR_BROADCAST_IN_DIM, &a->attrs, &b->attrs);
}

// f(broadcast(x), broadcast(y), scalar) => broadcast(f(x, y, scalar)).
static ir_value *compute_before_broadcast(rewriter *r, const ir_op *op) {
  const ir_type *type = op->results[0]->type;
  if (type->count == 1) return NULL;
  const ir_op *broadcast = NULL;
  for (int i = 0; i < op->operand_count; i++) {
    const ir_value *x = op->operands[i];
    if (is_uniform(x)) continue;
    if (!ir_is(x, IR_BROADCAST_IN_DIM) || (broadcast && !same_broadcast(broadcast, x->op)))
      return NULL;
    broadcast = x->op;
  }
  const ir_type *source = broadcast ? broadcast->operands[0]->type : NULL;
  const ir_type *narrow =
      ir_tensor_type(&r->b, type->dtype, source ? source->rank : 0, source ? source->dims : NULL);
  if (!narrow) return NULL;
  ir_value *operands[3] = {0};
  for (int i = 0; i < op->operand_count; i++) {
    ir_value *x = op->operands[i];
    operands[i] =
        is_uniform(x) ? spread_scalar(r, uniform_scalar(r, x), narrow) : x->op->operands[0];
  }
  ir_value *const *result = settle_op(r, op_like(r, op, operands, &narrow));
  if (!result) return NULL;
  return settle(r, ir_broadcast(&r->b, *result, type->rank, type->dims,
                                broadcast ? broadcast->attrs.dimensions : (ir_ints){0}));
}

// Gives select's predicate and clamp's bounds the result's shape, so that engines see one form.
static ir_value *spread_scalar_operands(rewriter *r, const ir_op *op) {
  const ir_type *type = op->results[0]->type;
  ir_value *operands[3] = {0};
  bool changed = false;
  for (int i = 0; i < op->operand_count; i++) {
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no operand is NULL
    bool scalar = op->operands[i]->type->rank < type->rank;
    operands[i] = scalar ? spread_scalar(r, op->operands[i], type) : op->operands[i];
    changed |= scalar;
  }
  return changed ? settle_only(r, op_like(r, op, operands, &type)) : NULL;
}

ir_value *simplify_elementwise(rewriter *r, const ir_op *op) {
  ir_value *simpler = drop_identity(op);
  if (!simpler) simpler = spread_scalar_operands(r, op);
  return simpler ? simpler : compute_before_broadcast(r, op);
}
