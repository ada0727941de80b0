// The table of complex functions, and the ops that need no care.
#include "passes/complex/functions.h"

// Complex numbers are ordered by their real parts, and then by their imaginary ones.
term complex_compare(ir_builder *b, ir_direction direction, parts x, parts y) {
  term by_im = ir_compare(b, direction, x.im, y.im);
  if (direction == IR_NE) return ir_binary(b, IR_OR, ir_compare(b, IR_NE, x.re, y.re), by_im);
  term on_tie = ir_binary(b, IR_AND, ir_compare(b, IR_EQ, x.re, y.re), by_im);
  if (direction == IR_EQ) return on_tie;
  ir_direction strict = direction == IR_LT || direction == IR_LE ? IR_LT : IR_GT;
  return ir_binary(b, IR_OR, ir_compare(b, strict, x.re, y.re), on_tie);
}

static parts complex_add(formula f, const parts *z) {
  return (parts){add(f, z[0].re, z[1].re), add(f, z[0].im, z[1].im)};
}

static parts complex_subtract(formula f, const parts *z) {
  return (parts){sub(f, z[0].re, z[1].re), sub(f, z[0].im, z[1].im)};
}

static parts complex_negate(formula f, const parts *z) {
  return (parts){negated(f, z->re), negated(f, z->im)};
}

static parts complex_multiply(formula f, const parts *z) { return complex_product(f, z[0], z[1]); }

static parts complex_maximum(formula f, const parts *z) {
  return choose_parts(f, complex_compare(f.b, IR_LT, z[0], z[1]), z[1], z[0]);
}

static parts complex_minimum(formula f, const parts *z) {
  return choose_parts(f, complex_compare(f.b, IR_LT, z[1], z[0]), z[1], z[0]);
}

// The specification defines none.
static parts complex_remainder(formula f, const parts *z) {
  (void)z;
  return (parts){number(f, NAN), number(f, NAN)};
}

static parts complex_real(formula f, const parts *z) {
  (void)f;
  return (parts){z->re, NULL};
}

static parts complex_imag(formula f, const parts *z) {
  (void)f;
  return (parts){z->im, NULL};
}

static const struct {
  complex_function *build;
  bool is_plain;  // it needs no wider type
} functions[IR_OPCODE_COUNT] = {
    [IR_ABS] = {complex_abs, false},
    [IR_ACOS] = {complex_acos, false},
    [IR_ACOSH] = {complex_acosh, false},
    [IR_ADD] = {complex_add, true},
    [IR_ASIN] = {complex_asin, false},
    [IR_ASIN_ACOS_KERNEL] = {complex_asin_kernel, false},
    [IR_ASINH] = {complex_asinh, false},
    [IR_ATAN] = {complex_atan, false},
    [IR_ATAN2] = {complex_atan2, false},
    [IR_ATANH] = {complex_atanh, false},
    [IR_CBRT] = {complex_cbrt, false},
    [IR_COSH] = {complex_cosh, false},
    [IR_COSINE] = {complex_cos, false},
    [IR_DIVIDE] = {complex_divide, false},
    [IR_EXPONENTIAL] = {complex_exp, false},
    [IR_EXPONENTIAL_MINUS_ONE] = {complex_expm1, false},
    [IR_IMAG] = {complex_imag, true},
    [IR_LOG] = {complex_log, false},
    [IR_LOG_PLUS_ONE] = {complex_log1p, false},
    [IR_LOGISTIC] = {complex_logistic, false},
    [IR_MAXIMUM] = {complex_maximum, true},
    [IR_MINIMUM] = {complex_minimum, true},
    [IR_MULTIPLY] = {complex_multiply, true},
    [IR_NEGATE] = {complex_negate, true},
    [IR_POWER] = {complex_power, false},
    [IR_REAL] = {complex_real, true},
    [IR_REMAINDER] = {complex_remainder, true},
    [IR_RSQRT] = {complex_rsqrt, false},
    [IR_SIGN] = {complex_sign, false},
    [IR_SINE] = {complex_sin, false},
    [IR_SINH] = {complex_sinh, false},
    [IR_SQRT] = {complex_sqrt, false},
    [IR_SUBTRACT] = {complex_subtract, true},
    [IR_TAN] = {complex_tan, false},
    [IR_TANH] = {complex_tanh, false},
};

static parts converted(ir_builder *b, parts z, hlorun_dtype dtype) {
  return (parts){ir_convert(b, z.re, dtype), z.im ? ir_convert(b, z.im, dtype) : NULL};
}

parts complex_apply(ir_builder *b, ir_opcode opcode, const parts *operands) {
  if (b->status != HLORUN_OK) return (parts){0};
  formula f = {b, operands[0].re->type, false};
  if (!functions[opcode].build) {
    ir_fail(b, HLORUN_UNSUPPORTED, "%s is not defined for complex numbers", ir_opcode_name(opcode));
    return (parts){0};
  }
  if (functions[opcode].is_plain || is_f64(f)) return functions[opcode].build(f, operands);
  parts wide[2] = {0};
  for (int i = 0; i < ir_opcode_info(opcode)->operand_count; i++)
    wide[i] = converted(b, operands[i], HLORUN_F64);
  if (!wide[0].re) return (parts){0};
  return converted(b, functions[opcode].build((formula){b, wide[0].re->type, true}, wide),
                   HLORUN_F32);
}
