// Elementwise ops on floats.
#include <math.h>

#include "cpu/element/kinds.h"
#include "cpu/kernel/math.h"

typedef struct libm_function {
  kir_external f32, f64;
} libm_function;

#define EXTERNAL(name) \
  { #name, (void (*)(void))(name) }
#define LIBM(name) ((libm_function){EXTERNAL(name##f), EXTERNAL(name)})

static bool is_double(const kir_builder *k, kir_value x) {
  return kir_type_of(k, x).element == KIR_F64;
}

static kir_value call_libm(kir_builder *k, libm_function function, kir_value x, kir_value y) {
  return kir_call_lanes(k, is_double(k, x) ? function.f64 : function.f32, x, y);
}

static bool is_known(const kir_builder *k, kir_value x, double *out_value) {
  int64_t bits = 0;
  if (!kir_is_const(k, x, &bits)) return false;
  *out_value = kir_bits_to_float(kir_type_of(k, x).element, bits);
  return true;
}

static kir_value sign_bit(kir_builder *k, kir_value x) {
  return kir_binary(k, KIR_AND, x, float_like(k, x, -0.0));
}

// `magnitude` is not negative.
static kir_value with_sign_of(kir_builder *k, double magnitude, kir_value x) {
  kir_value sign = sign_bit(k, x);
  return kir_binary(k, KIR_OR, sign, float_like(k, x, magnitude));
}

// A pick gives its second operand on a tie or a NaN. Against a constant, that is wrong only for
// the zero that should win the tie.
static kir_value extremum_with_constant(kir_builder *k, bool is_max, kir_value x, kir_value bound,
                                        double value) {
  if (isnan(value)) return bound;
  kir_value picked = kir_binary(k, is_max ? KIR_PICK_GREATER : KIR_PICK_LESS, bound, x);
  if (value != 0 || (signbit(value) != 0) == is_max) return picked;
  return is_max ? kir_abs(k, picked) : kir_binary(k, KIR_OR, picked, bound);
}

// Adds a zero of y's sign, or y itself if that is a NaN. Only two of the four instructions wait
// for x, which is the running value in a reduction.
static kir_value maximum(kir_builder *k, kir_value x, kir_value y) {
  kir_value raised = kir_binary(k, KIR_PICK_GREATER, float_like(k, y, -0.0), y);
  kir_value zero_or_nan = kir_binary(k, KIR_PICK_LESS, float_like(k, y, 0.0), raised);
  return kir_add(k, kir_binary(k, KIR_PICK_GREATER, y, x), zero_or_nan);
}

// The picks differ only on a NaN or on two zeros, and then their union is a NaN or the lower zero.
static kir_value minimum(kir_builder *k, kir_value x, kir_value y) {
  kir_value one_way = kir_binary(k, KIR_PICK_LESS, x, y);
  return kir_binary(k, KIR_OR, one_way, kir_binary(k, KIR_PICK_LESS, y, x));
}

static kir_value extremum(kir_builder *k, bool is_max, kir_value x, kir_value y) {
  double value = 0;
  if (is_known(k, y, &value)) return extremum_with_constant(k, is_max, x, y, value);
  if (is_known(k, x, &value)) return extremum_with_constant(k, is_max, y, x, value);
  return is_max ? maximum(k, x, y) : minimum(k, x, y);
}

static kir_value sign(kir_builder *k, kir_value x) {
  kir_value unit = with_sign_of(k, 1, x);
  return kir_select(k, compare_to_float(k, KIR_GT, kir_abs(k, x), 0), unit, x);
}

// Adding a whole half would carry the float just below it up to 1.
static kir_value round_away_from_zero(kir_builder *k, kir_value x) {
  double almost_half = is_double(k, x) ? 0.5 - 0x1p-54 : 0.5 - 0x1p-25;
  return kir_round(k, KIR_TOWARD_ZERO, kir_add(k, x, with_sign_of(k, almost_half, x)));
}

static kir_value round_off_bits(kir_builder *k, kir_value bits, int count) {
  int64_t unit = (int64_t)1 << count;
  kir_value odd = kir_binary_imm(k, KIR_AND, kir_binary_imm(k, KIR_SHR, bits, count), 1);
  kir_value biased = kir_add(k, kir_binary_imm(k, KIR_ADD, bits, unit / 2 - 1), odd);
  return kir_binary_imm(k, KIR_AND, biased, -unit);
}

// The narrower format has no subnormals: what would be one becomes zero.
static kir_value reduce_precision(kir_builder *k, element_op op, kir_value x) {
  int mantissa = dtype_mantissa_bits(op.operand);
  int exponent = dtype_bits(op.operand) - 1 - mantissa;
  int64_t unit = (int64_t)1 << mantissa;  // of the exponent
  int64_t infinity = (((int64_t)1 << exponent) - 1) * unit;
  kir_value bits = element_float_to_bits(k, op.operand, x);
  kir_value size = kir_binary_imm(k, KIR_AND, bits, infinity + (unit - 1));
  kir_value sign_only = kir_binary(k, KIR_XOR, bits, size);
  if (op.attrs->precision.mantissa_bits < mantissa)
    size = round_off_bits(k, size, mantissa - (int)op.attrs->precision.mantissa_bits);
  if (op.attrs->precision.exponent_bits < exponent) {
    int64_t bias = ((int64_t)1 << (exponent - 1)) - 1;
    int64_t new_bias = ((int64_t)1 << (op.attrs->precision.exponent_bits - 1)) - 1;
    kir_value overflows = compare_to_bits(k, KIR_GE, size, (bias + new_bias + 1) * unit);
    kir_value underflows = compare_to_bits(k, KIR_LT, size, (bias - new_bias + 1) * unit);
    size = kir_select(k, underflows, bits_like(k, size, 0), size);
    size = kir_select(k, overflows, bits_like(k, size, infinity), size);
  }
  kir_value y = element_float_from_bits(k, op.operand, kir_binary(k, KIR_OR, size, sign_only));
  kir_value for_nan = op.attrs->precision.mantissa_bits > 0 ? x : float_like(k, x, INFINITY);
  return kir_select(k, kir_compare(k, KIR_EQ, x, x), y, for_nan);
}

static kir_value is_whole(kir_builder *k, kir_value x) {
  return kir_compare(k, KIR_EQ, kir_round(k, KIR_TOWARD_ZERO, x), x);
}

// Doubles have the bits that a formula loses. For a scalar, the C library is as fast.
static bool widens_well(const kir_builder *k, kir_value x) {
  return !is_double(k, x) && kir_type_of(k, x).lanes > 1;
}

static kir_value resized(kir_builder *k, kir_element element, kir_value x) {
  return kir_convert(k, KIR_FLOAT_RESIZE, element, x);
}

static kir_value tangent(kir_builder *k, kir_value x) {
  if (!widens_well(k, x)) return call_libm(k, LIBM(tan), x, 0);
  kir_value wide = resized(k, KIR_F64, x);
  return resized(k, KIR_F32, kir_binary(k, KIR_DIV, kir_sin(k, wide), kir_cos(k, wide)));
}

static kir_value cube_root(kir_builder *k, kir_value x) {
  if (!widens_well(k, x)) return call_libm(k, LIBM(cbrt), x, 0);
  kir_value logarithm = kir_log(k, resized(k, KIR_F64, kir_abs(k, x)));
  kir_value root = kir_exp(k, kir_mul(k, logarithm, float_like(k, logarithm, 1.0 / 3)));
  return kir_binary(k, KIR_OR, resized(k, KIR_F32, root), sign_bit(k, x));
}

// exp(y log |x|) in doubles, with C's special cases.
static kir_value inline_power(kir_builder *k, kir_value x, kir_value y) {
  kir_value size = kir_abs(k, x);
  kir_value product = kir_mul(k, kir_log(k, resized(k, KIR_F64, size)), resized(k, KIR_F64, y));
  kir_value result = resized(k, KIR_F32, kir_exp(k, product));
  kir_value is_one = compare_to_float(k, KIR_EQ, size, 1);
  is_one = kir_binary(k, KIR_OR, is_one, compare_to_float(k, KIR_EQ, y, 0));
  result = kir_select(k, is_one, float_like(k, x, 1), result);

  kir_value whole = is_whole(k, y);
  kir_value half = kir_mul(k, y, float_like(k, y, 0.5));
  kir_value is_odd = kir_binary(k, KIR_AND_NOT, whole, is_whole(k, half));
  result = kir_select(k, is_odd, kir_binary(k, KIR_OR, result, sign_bit(k, x)), result);
  kir_value is_negative = compare_to_float(k, KIR_LT, x, 0);
  is_negative = kir_binary(k, KIR_AND, is_negative, compare_to_float(k, KIR_GT, x, -INFINITY));
  kir_value is_complex = kir_binary(k, KIR_AND_NOT, is_negative, whole);
  return kir_select(k, is_complex, float_like(k, x, NAN), result);
}

static kir_value reciprocal(kir_builder *k, kir_value x) {
  return kir_binary(k, KIR_DIV, float_like(k, x, 1), x);
}

// Unlike a square root, this is +0 at -0, and +infinity at -infinity.
static kir_value power_of_half(kir_builder *k, kir_value x) {
  kir_value root = kir_abs(k, kir_unary(k, KIR_SQRT, x));
  kir_value infinity = float_like(k, x, INFINITY);
  return kir_select(k, compare_to_float(k, KIR_EQ, x, -INFINITY), infinity, root);
}

static kir_value power(kir_builder *k, kir_value x, kir_value y) {
  double exponent = 0;
  if (is_known(k, y, &exponent)) {
    if (exponent == 0) return float_like(k, x, 1);
    if (exponent == 1) return x;
    if (exponent == 2) return kir_mul(k, x, x);
    if (exponent == 3) return kir_mul(k, kir_mul(k, x, x), x);
    if (exponent == -1) return reciprocal(k, x);
    if (exponent == 0.5) return power_of_half(k, x);
    if (exponent == -0.5) return reciprocal(k, power_of_half(k, x));
    if (exponent == 1.5) return kir_mul(k, power_of_half(k, x), kir_abs(k, x));
    if (exponent == -1.5)
      return kir_binary(k, KIR_DIV, reciprocal(k, power_of_half(k, x)), kir_abs(k, x));
  }
  return widens_well(k, x) || widens_well(k, y) ? inline_power(k, x, y)
                                                : call_libm(k, LIBM(pow), x, y);
}

// While the quotient's whole part fits the mantissa, rounding leaves it right or one too high, and
// the fused product is exact. The C library takes the rest.
static kir_value remainder_of(kir_builder *k, kir_value x, kir_value y) {
  kir_value size = kir_abs(k, x), step = kir_abs(k, y);
  kir_value steps = kir_round(k, KIR_TOWARD_ZERO, kir_binary(k, KIR_DIV, size, step));
  kir_value rest = kir_fma(k, kir_negate(k, steps), step, size);
  rest = kir_select(k, compare_to_float(k, KIR_LT, rest, 0), kir_add(k, rest, step), rest);
  rest = kir_select(k, kir_compare(k, KIR_LT, size, step), size, rest);  // of an infinite step
  rest = kir_binary(k, KIR_OR, rest, sign_bit(k, x));
  kir_value is_far = compare_to_float(k, KIR_GE, steps, is_double(k, x) ? 0x1p52 : 0x1p23);
  is_far = kir_binary(k, KIR_AND, is_far, compare_to_float(k, KIR_GT, step, 0));
  kir_if(k, kir_any(k, is_far));
  // The other lanes keep their own NaNs, so that no bit depends on a neighbour.
  kir_value result = kir_select(k, is_far, call_libm(k, LIBM(fmod), x, y), rest);
  kir_else(k, 1, &result);
  kir_end_if(k, 1, &rest);
  return rest;
}

// The ops whose results may have more precision than f16 or bf16.
static kir_value apply_rounding(kir_builder *k, element_op op, kir_value x, kir_value y) {
  switch (op.opcode) {
    case IR_ADD: return kir_add(k, x, y);
    case IR_SUBTRACT: return kir_sub(k, x, y);
    case IR_MULTIPLY: return kir_mul_fusable(k, x, y);
    case IR_DIVIDE: return kir_binary(k, KIR_DIV, x, y);
    case IR_SQRT: return kir_unary(k, KIR_SQRT, x);
    case IR_RSQRT: return reciprocal(k, kir_unary(k, KIR_SQRT, x));
    case IR_POWER: return power(k, x, y);
    case IR_COSINE: return kir_cos(k, x);
    case IR_ERF: return kir_erf(k, x);
    case IR_EXPONENTIAL: return kir_exp(k, x);
    case IR_EXPONENTIAL_MINUS_ONE: return kir_expm1(k, x);
    case IR_LOG: return kir_log(k, x);
    case IR_LOG_PLUS_ONE: return kir_log1p(k, x);
    case IR_LOGISTIC: return kir_logistic(k, x);
    case IR_SINE: return kir_sin(k, x);
    case IR_TANH: return kir_tanh(k, x);
    case IR_ATAN2: return kir_atan2(k, x, y);
    case IR_CBRT: return cube_root(k, x);
    default: return tangent(k, x);
  }
}

kir_value element_apply_float(kir_builder *k, element_op op, kir_value x, kir_value y) {
  switch (op.opcode) {
    case IR_REAL: return x;
    case IR_IMAG: return float_like(k, x, 0);
    case IR_ABS: return kir_abs(k, x);
    case IR_NEGATE: return kir_negate(k, x);
    case IR_SIGN: return sign(k, x);
    case IR_IS_FINITE: return compare_to_float(k, KIR_LT, kir_abs(k, x), INFINITY);
    case IR_CEIL: return kir_round(k, KIR_UP, x);
    case IR_FLOOR: return kir_round(k, KIR_DOWN, x);
    case IR_ROUND_NEAREST_EVEN: return kir_round(k, KIR_NEAREST_EVEN, x);
    case IR_ROUND_NEAREST_AFZ: return round_away_from_zero(k, x);
    case IR_REDUCE_PRECISION: return reduce_precision(k, op, x);
    case IR_MAXIMUM: return extremum(k, true, x, y);
    case IR_MINIMUM: return extremum(k, false, x, y);
    case IR_REMAINDER: return remainder_of(k, x, y);
    default: return element_narrow(k, op.operand, apply_rounding(k, op, x, y));
  }
}
