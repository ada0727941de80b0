// The table of formulas, and those of the elementary functions.
#include "passes/complex/functions.h"
#include "passes/decompose/decompose.h"
#include "passes/decompose/formula.h"

// sqrt(1 - x^2), factored so that nothing cancels near 1.
static term other_leg(formula f, term x) {
  return apply(f, IR_SQRT, mul(f, subtracted_from(f, x, 1), plus(f, x, 1)));
}

static term decompose_other_leg(formula f, const term *operands) {
  return other_leg(f, operands[0]);
}

static term decompose_acos(formula f, const term *operands) {
  return ir_binary(f.b, IR_ATAN2, other_leg(f, operands[0]), operands[0]);
}

static term decompose_asin(formula f, const term *operands) {
  return ir_binary(f.b, IR_ATAN2, operands[0], other_leg(f, operands[0]));
}

static term decompose_atan(formula f, const term *operands) {
  return ir_binary(f.b, IR_ATAN2, operands[0], number(f, 1));
}

// log1p(excess), or log(2 x) where x is so large that `excess` may have overflowed.
static term log_of_doubled(formula f, term x, term excess) {
  term is_large = is(f, x, IR_GT, ONE_IS_NEGLIGIBLE);
  term logarithm = apply(f, IR_LOG_PLUS_ONE, choose(f, is_large, plus(f, x, -1), excess));
  return choose(f, is_large, plus(f, logarithm, M_LN2), logarithm);
}

static term decompose_acosh(formula f, const term *operands) {
  term x = operands[0];
  term t = plus(f, x, -1);
  term excess = add(f, t, apply(f, IR_SQRT, mul(f, t, plus(f, x, 1))));
  return unless(f, is(f, x, IR_LT, 1), NAN, log_of_doubled(f, x, excess));
}

term decompose_asinh(formula f, const term *operands) {
  term a = apply(f, IR_ABS, operands[0]);
  term square = mul(f, a, a);
  term excess = add(f, a, over(f, square, plus(f, apply(f, IR_SQRT, plus(f, square, 1)), 1)));
  return with_sign_of(f, log_of_doubled(f, a, excess), operands[0]);
}

static term decompose_atanh(formula f, const term *operands) {
  term a = apply(f, IR_ABS, operands[0]);
  term excess = over(f, add(f, a, a), subtracted_from(f, a, 1));
  return with_sign_of(f, times(f, apply(f, IR_LOG_PLUS_ONE, excess), 0.5), operands[0]);
}

// exp(a) / 2 is finite for some a where exp(a) is not, so a large one is taken in two halves.
term decompose_cosh(formula f, const term *operands) {
  term a = apply(f, IR_ABS, operands[0]);
  term is_large = is(f, a, IR_GT, DECAY_IS_NEGLIGIBLE);
  term e = apply(f, IR_EXPONENTIAL, choose(f, is_large, times(f, a, 0.5), a));
  return choose(f, is_large, mul(f, times(f, e, 0.5), e),
                times(f, add(f, e, reciprocal(f, e)), 0.5));
}

term decompose_sinh(formula f, const term *operands) {
  term a = apply(f, IR_ABS, operands[0]);
  term is_large = is(f, a, IR_GT, DECAY_IS_NEGLIGIBLE);
  term excess = apply(f, IR_EXPONENTIAL_MINUS_ONE, choose(f, is_large, times(f, a, 0.5), a));
  term e = plus(f, excess, 1);
  term moderate = times(f, add(f, excess, over(f, excess, e)), 0.5);
  return with_sign_of(f, choose(f, is_large, mul(f, times(f, e, 0.5), e), moderate), operands[0]);
}

static term decompose_is_inf(formula f, const term *operands) {
  return is_infinite(f, operands[0]);
}
static term decompose_is_neg_inf(formula f, const term *operands) {
  return is(f, operands[0], IR_EQ, -INFINITY);
}
static term decompose_is_pos_inf(formula f, const term *operands) {
  return is(f, operands[0], IR_EQ, INFINITY);
}

static term decompose_next_after(formula f, const term *operands) {
  term x = operands[0];
  term y = operands[1];
  term rises = ir_compare(f.b, IR_LT, x, y);
  term falls = ir_compare(f.b, IR_GT, x, y);
  term bits = to_bits(f, x);
  int64_t unit = f.type->dtype == HLORUN_TF32 ? 1 << 13 : 1;
  term up = integer_like(f.b, bits, unit), down = integer_like(f.b, bits, -unit);
  term grows = choose(f, is(f, x, IR_GT, 0), rises, falls);
  term stepped = from_bits(f, add(f, bits, choose(f, grows, up, down)));
  term smallest = choose(f, rises, from_bits(f, up), negated(f, from_bits(f, up)));
  // Where -0 has no bits of its own, the step up to it would give NaN.
  term reaches_zero = both(f, rises, ir_compare(f.b, IR_EQ, x, negated(f, from_bits(f, up))));
  term moved = choose(f, is(f, x, IR_EQ, 0), smallest, unless(f, reaches_zero, -0.0, stepped));
  term stayed = choose(f, ir_compare(f.b, IR_EQ, x, y), y, number(f, NAN));
  return choose(f, either(f, rises, falls), moved, stayed);
}

static const struct {
  term (*build)(formula f, const term *operands);
  bool is_exact;  // it works in any float type; the others take narrow ones through f32
} decompositions[IR_OPCODE_COUNT] = {
    [IR_ACOS] = {decompose_acos, false},
    [IR_ACOSH] = {decompose_acosh, false},
    [IR_ASIN] = {decompose_asin, false},
    [IR_ASIN_ACOS_KERNEL] = {decompose_other_leg, false},
    [IR_ASINH] = {decompose_asinh, false},
    [IR_ATAN] = {decompose_atan, false},
    [IR_ATANH] = {decompose_atanh, false},
    [IR_BESSEL_I1E] = {decompose_bessel_i1e, false},
    [IR_COSH] = {decompose_cosh, false},
    [IR_DIGAMMA] = {decompose_digamma, false},
    [IR_ERF_INV] = {decompose_erf_inv, false},
    [IR_ERFC] = {decompose_erfc, false},
    [IR_IS_INF] = {decompose_is_inf, false},
    [IR_IS_NEG_INF] = {decompose_is_neg_inf, false},
    [IR_IS_POS_INF] = {decompose_is_pos_inf, false},
    [IR_LGAMMA] = {decompose_lgamma, false},
    [IR_NEXT_AFTER] = {decompose_next_after, true},
    [IR_POLYGAMMA] = {decompose_polygamma, false},
    [IR_SINH] = {decompose_sinh, false},
    [IR_ZETA] = {decompose_zeta, false},
};

bool has_formula(ir_opcode opcode) { return decompositions[opcode].build != NULL; }

static term apply_to_complex(const decomposing *d) {
  parts z = {ir_unary(d->b, IR_REAL, d->operands[0]), ir_unary(d->b, IR_IMAG, d->operands[0])};
  z = complex_apply(d->b, d->op->opcode, &z);
  return ir_binary(d->b, IR_COMPLEX, z.re, z.im);
}

static term apply_to_real(const decomposing *d) {
  ir_builder *b = d->b;
  ir_opcode opcode = d->op->opcode;
  const ir_type *type = d->operands[0]->type;
  if (decompositions[opcode].is_exact || type->dtype == HLORUN_F32 || type->dtype == HLORUN_F64)
    return decompositions[opcode].build((formula){b, type, false}, d->operands);
  term widened[2] = {0};
  for (int i = 0; i < d->operand_count; i++) widened[i] = ir_convert(b, d->operands[i], HLORUN_F32);
  if (!widened[0]) return NULL;
  term wide = decompositions[opcode].build((formula){b, widened[0]->type, false}, widened);
  return ir_convert(b, wide, d->result_types[0]->dtype);
}

void decompose_by_formula(const decomposing *d) {
  bool is_complex = dtype_is_complex(d->operands[0]->type->dtype);
  d->results[0] = is_complex ? apply_to_complex(d) : apply_to_real(d);
}
