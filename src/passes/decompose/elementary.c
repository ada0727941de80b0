// The table of formulas, and those of the elementary functions.
#include "passes/decompose/decompose.h"
#include "passes/decompose/formula.h"

// From here on, x^2 + 1 is x^2 and exp(x) + exp(-x) is exp(x), even in f64.
#define ONE_IS_NEGLIGIBLE 0x1p28
#define DECAY_IS_NEGLIGIBLE 20

static hlorun_dtype bits_dtype(formula f) {
  int bits = dtype_bits(f.type->dtype);
  if (bits == 16) return HLORUN_U16;
  return bits == 32 ? HLORUN_U32 : HLORUN_U64;
}

static uint64_t sign_bit(formula f) { return (uint64_t)1 << (dtype_bits(f.type->dtype) - 1); }
static term to_bits(formula f, term x) { return ir_bitcast(f.b, x, bits_dtype(f)); }
static term from_bits(formula f, term bits) { return ir_bitcast(f.b, bits, f.type->dtype); }

static term bit_pattern(formula f, uint64_t bits) {
  void *element = ir_allocate(f.b, 1, sizeof bits);
  if (element) dtype_store_integer(bits_dtype(f), element, (int64_t)bits);
  return ir_constant(f.b, ir_with_dtype(f.b, f.type, bits_dtype(f)), element, true);
}

static term bits_in(formula f, term x, uint64_t mask) {
  return ir_binary(f.b, IR_AND, to_bits(f, x), bit_pattern(f, mask));
}

term masked_bits(formula f, term x, uint64_t mask) { return from_bits(f, bits_in(f, x, mask)); }

static term with_sign_of(formula f, term magnitude, term x) {
  return from_bits(f, ir_binary(f.b, IR_OR, to_bits(f, magnitude), bits_in(f, x, sign_bit(f))));
}

// sqrt(1 - x^2), factored so that nothing cancels near 1.
static term other_leg(formula f, term x) {
  return apply(f, IR_SQRT, mul(f, subtracted_from(f, x, 1), plus(f, x, 1)));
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

static term decompose_asinh(formula f, const term *operands) {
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
static term decompose_cosh(formula f, const term *operands) {
  term a = apply(f, IR_ABS, operands[0]);
  term is_large = is(f, a, IR_GT, DECAY_IS_NEGLIGIBLE);
  term e = apply(f, IR_EXPONENTIAL, choose(f, is_large, times(f, a, 0.5), a));
  return choose(f, is_large, mul(f, times(f, e, 0.5), e),
                times(f, add(f, e, reciprocal(f, e)), 0.5));
}

static term decompose_sinh(formula f, const term *operands) {
  term a = apply(f, IR_ABS, operands[0]);
  term is_large = is(f, a, IR_GT, DECAY_IS_NEGLIGIBLE);
  term excess = apply(f, IR_EXPONENTIAL_MINUS_ONE, choose(f, is_large, times(f, a, 0.5), a));
  term e = plus(f, excess, 1);
  term moderate = times(f, add(f, excess, over(f, excess, e)), 0.5);
  return with_sign_of(f, choose(f, is_large, mul(f, times(f, e, 0.5), e), moderate), operands[0]);
}

static term decompose_is_inf(formula f, const term *operands) {
  return is(f, apply(f, IR_ABS, operands[0]), IR_EQ, INFINITY);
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
  term grows = choose(f, is(f, x, IR_GT, 0), rises, falls);
  term stepped = from_bits(
      f, add(f, to_bits(f, x), choose(f, grows, bit_pattern(f, 1), bit_pattern(f, UINT64_MAX))));
  term smallest = with_sign_of(f, from_bits(f, bit_pattern(f, 1)), y);
  term moved = choose(f, is(f, x, IR_EQ, 0), smallest, stepped);
  term stayed = choose(f, ir_compare(f.b, IR_EQ, x, y), y, number(f, NAN));
  return choose(f, ir_binary(f.b, IR_OR, rises, falls), moved, stayed);
}

static const struct {
  term (*build)(formula f, const term *operands);
  bool is_exact;  // it works in any float type; the others take narrow ones through f32
} decompositions[IR_OPCODE_COUNT] = {
    [IR_ACOS] = {decompose_acos, false},
    [IR_ACOSH] = {decompose_acosh, false},
    [IR_ASIN] = {decompose_asin, false},
    [IR_ASINH] = {decompose_asinh, false},
    [IR_ATAN] = {decompose_atan, false},
    [IR_ATANH] = {decompose_atanh, false},
    [IR_BESSEL_I1E] = {decompose_bessel_i1e, false},
    [IR_COSH] = {decompose_cosh, false},
    [IR_DIGAMMA] = {decompose_digamma, false},
    [IR_ERF_INV] = {decompose_erf_inv, false},
    [IR_ERFC] = {decompose_erfc, false},
    [IR_IS_INF] = {decompose_is_inf, true},
    [IR_IS_NEG_INF] = {decompose_is_neg_inf, true},
    [IR_IS_POS_INF] = {decompose_is_pos_inf, true},
    [IR_LGAMMA] = {decompose_lgamma, false},
    [IR_NEXT_AFTER] = {decompose_next_after, true},
    [IR_POLYGAMMA] = {decompose_polygamma, false},
    [IR_SINH] = {decompose_sinh, false},
    [IR_ZETA] = {decompose_zeta, false},
};

bool has_formula(ir_opcode opcode) { return decompositions[opcode].build != NULL; }

static ir_value *apply_formula(ir_builder *b, ir_opcode opcode, ir_value *const *operands) {
  if (b->status != HLORUN_OK) return NULL;
  const ir_type *type = operands[0]->type;
  if (!dtype_is_float(type->dtype)) {
    ir_fail(
        b, HLORUN_UNSUPPORTED,
        "chlo.%s is not supported yet for %s; export the program with jax.export, which expands it",
        ir_opcode_name(opcode), dtype_name(type->dtype));
    return NULL;
  }
  if (decompositions[opcode].is_exact || dtype_bits(type->dtype) >= 32)
    return decompositions[opcode].build((formula){b, type}, operands);
  term widened[2] = {0};
  for (int i = 0; i < ir_opcode_info(opcode)->operand_count; i++)
    widened[i] = ir_convert(b, operands[i], HLORUN_F32);
  if (!widened[0]) return NULL;
  return ir_convert(b, decompositions[opcode].build((formula){b, widened[0]->type}, widened),
                    type->dtype);
}

void decompose_by_formula(const decomposing *d) {
  d->results[0] = apply_formula(d->b, d->op->opcode, d->operands);
}
