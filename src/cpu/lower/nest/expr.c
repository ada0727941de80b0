#include "cpu/lower/nest/nest.h"

expr *expr_new(nest *n, expr prototype) {
  expr *e = arena_copy(n->memory, &prototype, 1, sizeof prototype);
  if (!e || !LIST_PUSH(n->memory, &n->exprs, e)) return &n->placeholder;
  e->number = n->exprs.count - 1;
  for (int i = 0; i < e->at.count; i++) e->depends |= e->at.terms[i].atom->depends;
  for (int i = 0; i < e->operand_count; i++) e->depends |= e->operands[i]->depends;
  return e;
}

expr *expr_given(nest *n, hlorun_dtype dtype, kir_value value) {
  return expr_new(n, (expr){.kind = EXPR_GIVEN, .dtype = dtype, .given = value});
}

expr *expr_load(nest *n, hlorun_dtype dtype, kir_value address, int64_t size, affine at) {
  return expr_new(
      n, (expr){.kind = EXPR_LOAD, .dtype = dtype, .given = address, .size = size, .at = at});
}

expr *expr_position(nest *n, hlorun_dtype dtype, affine at) {
  return expr_new(n, (expr){.kind = EXPR_POSITION, .dtype = dtype, .at = at});
}

expr *expr_apply(nest *n, element_op op, int count, expr *const *operands) {
  expr e = {.kind = EXPR_APPLY, .dtype = op.result, .op = op, .operand_count = count};
  for (int i = 0; i < count; i++) e.operands[i] = operands[i];
  return expr_new(n, e);
}

expr *expr_binary(nest *n, ir_opcode opcode, expr *a, expr *b) {
  return expr_apply(n, (element_op){opcode, a->dtype, a->dtype, NULL}, 2, (expr *[]){a, b});
}

expr *expr_compare(nest *n, ir_direction direction, expr *a, expr *b) {
  static const ir_attrs attrs[] = {
      [IR_EQ] = {.compare.direction = IR_EQ}, [IR_NE] = {.compare.direction = IR_NE},
      [IR_GE] = {.compare.direction = IR_GE}, [IR_GT] = {.compare.direction = IR_GT},
      [IR_LE] = {.compare.direction = IR_LE}, [IR_LT] = {.compare.direction = IR_LT},
  };
  return expr_apply(n, (element_op){IR_COMPARE, a->dtype, HLORUN_BOOL, &attrs[direction]}, 2,
                    (expr *[]){a, b});
}

expr *expr_select(nest *n, expr *condition, expr *a, expr *b) {
  return expr_apply(n, (element_op){IR_SELECT, a->dtype, a->dtype, NULL}, 3,
                    (expr *[]){condition, a, b});
}

expr *expr_convert(nest *n, expr *x, hlorun_dtype dtype) {
  if (x->dtype == dtype) return x;
  return expr_apply(n, (element_op){IR_CONVERT, x->dtype, dtype, NULL}, 1, &x);
}

verdict range_verdict(affine at, range bounds) {
  range r = affine_range(at);
  if (r.high < bounds.low || r.low > bounds.high) return NEVER;
  return range_contains(bounds, r) ? ALWAYS : SOMETIMES;
}

expr *expr_within(nest *n, affine at, range bounds, expr *inside, expr *outside) {
  verdict v = range_verdict(at, bounds);
  if (v != SOMETIMES) return v == ALWAYS ? inside : outside;
  expr *test =
      expr_new(n, (expr){.kind = EXPR_INSIDE, .dtype = HLORUN_BOOL, .at = at, .bounds = bounds});
  return expr_new(n, (expr){.kind = EXPR_CHOOSE,
                            .dtype = inside->dtype,
                            .operand_count = 3,
                            .operands = {test, inside, outside}});
}
