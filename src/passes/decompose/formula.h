// Short names for writing formulas over f32 or f64 tensors of one type.
//
// A formula computes all of its branches and then selects, so a branch may give anything, NaN
// included, where it is not chosen. C leaves the order of a call's arguments open, so the order of
// the ops may depend on the compiler; their results do not.
#ifndef HLORUN_PASSES_DECOMPOSE_FORMULA_H
#define HLORUN_PASSES_DECOMPOSE_FORMULA_H

#include <math.h>

#include "ir/build.h"

typedef struct formula {
  ir_builder *b;
  const ir_type *type;
  bool is_widened;  // the operands were f32, so their squares are exact and cannot overflow
} formula;

typedef ir_value *term;

// From here on, x^2 + 1 is x^2 and exp(x) + exp(-x) is exp(x), even in f64.
#define ONE_IS_NEGLIGIBLE 0x1p28
#define DECAY_IS_NEGLIGIBLE 20

static inline bool is_f64(formula f) { return f.type->dtype == HLORUN_F64; }
static inline term number(formula f, double value) { return ir_filled(f.b, f.type, value); }
static inline term apply(formula f, ir_opcode opcode, term x) { return ir_unary(f.b, opcode, x); }
static inline term add(formula f, term x, term y) { return ir_binary(f.b, IR_ADD, x, y); }
static inline term sub(formula f, term x, term y) { return ir_binary(f.b, IR_SUBTRACT, x, y); }
static inline term mul(formula f, term x, term y) { return ir_binary(f.b, IR_MULTIPLY, x, y); }
static inline term over(formula f, term x, term y) { return ir_binary(f.b, IR_DIVIDE, x, y); }
static inline term plus(formula f, term x, double c) { return add(f, x, number(f, c)); }
static inline term times(formula f, term x, double c) { return mul(f, x, number(f, c)); }
static inline term subtracted_from(formula f, term x, double c) { return sub(f, number(f, c), x); }
static inline term reciprocal(formula f, term x) { return over(f, number(f, 1), x); }
static inline term at_most(formula f, term x, double c) {
  return ir_binary(f.b, IR_MINIMUM, x, number(f, c));
}
static inline term is(formula f, term x, ir_direction direction, double c) {
  return ir_compare(f.b, direction, x, number(f, c));
}
static inline term both(formula f, term p, term q) { return ir_binary(f.b, IR_AND, p, q); }
static inline term either(formula f, term p, term q) { return ir_binary(f.b, IR_OR, p, q); }
static inline term negated(formula f, term x) { return apply(f, IR_NEGATE, x); }
static inline term absolute(formula f, term x) { return apply(f, IR_ABS, x); }
static inline term is_nan(formula f, term x) { return ir_compare(f.b, IR_NE, x, x); }
static inline term is_infinite(formula f, term x) { return is(f, absolute(f, x), IR_EQ, INFINITY); }
static inline term choose(formula f, term p, term x, term y) { return ir_select(f.b, p, x, y); }
// `x`, but for where `p` holds.
static inline term unless(formula f, term p, double c, term x) {
  return choose(f, p, number(f, c), x);
}

// Integers of any type, with a constant that wraps to that type.
term integer_like(ir_builder *b, term model, int64_t value);
term with_integer(ir_builder *b, ir_opcode opcode, term x, int64_t c);
term integer_is(ir_builder *b, term x, ir_direction direction, int64_t c);

// Between a float and the unsigned integer with its bits.
term to_bits(formula f, term x);
term from_bits(formula f, term bits);
term masked_bits(formula f, term x, uint64_t mask);    // those set in `mask`, as a float
term with_sign_of(formula f, term magnitude, term x);  // `magnitude` has no sign yet

// elementary.c
term decompose_asinh(formula f, const term *operands);
term decompose_cosh(formula f, const term *operands);
term decompose_sinh(formula f, const term *operands);

// special.c
term decompose_bessel_i1e(formula f, const term *operands);
term decompose_digamma(formula f, const term *operands);
term decompose_erf_inv(formula f, const term *operands);
term decompose_erfc(formula f, const term *operands);
term decompose_lgamma(formula f, const term *operands);
term decompose_polygamma(formula f, const term *operands);
term decompose_zeta(formula f, const term *operands);

#endif
