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
} formula;

typedef ir_value *term;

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
static inline term choose(formula f, term p, term x, term y) { return ir_select(f.b, p, x, y); }
// `x`, but for where `p` holds.
static inline term unless(formula f, term p, double c, term x) {
  return choose(f, p, number(f, c), x);
}

// The bits of `x` that are set in `mask`, as a float.
term masked_bits(formula f, term x, uint64_t mask);

// special.c
term decompose_bessel_i1e(formula f, const term *operands);
term decompose_digamma(formula f, const term *operands);
term decompose_erf_inv(formula f, const term *operands);
term decompose_erfc(formula f, const term *operands);
term decompose_lgamma(formula f, const term *operands);
term decompose_polygamma(formula f, const term *operands);
term decompose_zeta(formula f, const term *operands);

#endif
