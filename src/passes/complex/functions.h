// Complex arithmetic and functions, as formulas over the real and imaginary parts.
//
// Beyond sums and products, complex<f32> is computed in f64 and rounded once. Branch cuts and
// signed zeros are those of C's <complex.h>.
#ifndef HLORUN_PASSES_COMPLEX_FUNCTIONS_H
#define HLORUN_PASSES_COMPLEX_FUNCTIONS_H

#include "passes/decompose/formula.h"

typedef struct parts {
  term re, im;
} parts;

// An elementwise op that computes, on operands of one type. A real result has no `im`.
parts complex_apply(ir_builder *b, ir_opcode opcode, const parts *operands);
parts complex_contract(ir_builder *b, const ir_op *op, const parts *z);
term complex_compare(ir_builder *b, ir_direction direction, parts x, parts y);

static inline parts exchanged(parts z) { return (parts){z.im, z.re}; }
static inline parts choose_parts(formula f, term p, parts x, parts y) {
  return (parts){choose(f, p, x.re, y.re), choose(f, p, x.im, y.im)};
}

typedef parts complex_function(formula f, const parts *z);

// algebraic.c
term is_zero(formula f, parts z);
term log_modulus(formula f, parts z, bool of_one_plus);  // log |z|, or log |1 + z|
parts complex_product(formula f, parts x, parts y);
complex_function complex_abs, complex_divide, complex_rsqrt, complex_sign, complex_sqrt;

// transcendental.c
complex_function complex_acos, complex_acosh, complex_asin, complex_asin_kernel, complex_asinh,
    complex_atan, complex_atan2, complex_atanh, complex_cbrt, complex_cos, complex_cosh,
    complex_exp, complex_expm1, complex_log, complex_log1p, complex_logistic, complex_power,
    complex_sin, complex_sinh, complex_tan, complex_tanh;

#endif
