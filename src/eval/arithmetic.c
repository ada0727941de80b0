// Floating-point ops are computed in double and rounded once on storing. For + - * / and sqrt in
// the narrower types that equals the correctly rounded result.
#include "eval/arithmetic.h"

#include <math.h>

// Integers and booleans

typedef struct integer_format {
  unsigned bits;
  bool is_signed;
} integer_format;

static bool integer_less(integer_format format, uint64_t x, uint64_t y) {
  return format.is_signed ? (int64_t)x < (int64_t)y : x < y;
}

static uint64_t integer_quotient(integer_format format, uint64_t x, uint64_t y) {
  if (y == 0) return UINT64_MAX;
  if (!format.is_signed) return x / y;
  return y == UINT64_MAX ? -x : (uint64_t)((int64_t)x / (int64_t)y);
}

// As in XLA, only the exponent's low six bits count.
static uint64_t integer_power(integer_format format, uint64_t base, uint64_t exponent) {
  if (integer_less(format, exponent, 0) && base != 1 && base != UINT64_MAX) return 0;
  uint64_t product = 1;
  for (exponent &= 63; exponent; exponent >>= 1, base *= base)
    if (exponent & 1) product *= base;
  return product;
}

static uint64_t integer_result(arithmetic_op op, integer_format format, uint64_t x, uint64_t y) {
  unsigned bits = format.bits;
  uint64_t mask = UINT64_MAX >> (64 - bits);
  switch (op.opcode) {
    case IR_ABS: return integer_less(format, x, 0) ? -x : x;
    case IR_NEGATE: return -x;
    case IR_SIGN: return integer_less(format, x, 0) ? UINT64_MAX : x != 0;
    case IR_NOT: return ~x & mask;
    case IR_POPCNT: return (uint64_t)__builtin_popcountll(x & mask);
    case IR_COUNT_LEADING_ZEROS: return x ? (uint64_t)__builtin_clzll(x << (64 - bits)) : bits;
    case IR_ADD: return x + y;
    case IR_SUBTRACT: return x - y;
    case IR_MULTIPLY: return x * y;
    case IR_DIVIDE: return integer_quotient(format, x, y);
    case IR_REMAINDER: return x - integer_quotient(format, x, y) * y;
    case IR_POWER: return integer_power(format, x, y);
    case IR_MAXIMUM: return integer_less(format, x, y) ? y : x;
    case IR_MINIMUM: return integer_less(format, x, y) ? x : y;
    case IR_AND: return x & y;
    case IR_OR: return x | y;
    case IR_XOR: return x ^ y;
    case IR_SHIFT_LEFT: return y < bits ? x << y : 0;
    case IR_SHIFT_RIGHT_LOGICAL: return y < bits ? (x & mask) >> y : 0;
    case IR_SHIFT_RIGHT_ARITHMETIC: {
      uint64_t sign = (x >> (bits - 1) & 1) ? mask : 0;
      return y < bits ? (((x & mask) ^ sign) >> y) ^ sign : sign;
    }
    default:
      return ir_direction_holds(op.attrs->compare.direction, integer_less(format, x, y), x == y,
                                integer_less(format, y, x));
  }
}

// The bits of floating-point numbers, for the ops that leave a NaN's payload alone

static bool works_on_bits(arithmetic_op op) {
  return op.opcode == IR_ABS || op.opcode == IR_NEGATE || op.opcode == IR_REDUCE_PRECISION ||
         (op.opcode == IR_COMPARE && op.attrs->compare.total_order);
}

// The narrower format has no subnormals: what would be one becomes zero. With no mantissa it has no
// NaN either, which becomes infinity.
static uint64_t reduce_precision(arithmetic_op op, uint64_t sign, uint64_t magnitude) {
  int mantissa = dtype_mantissa_bits(op.operand);
  int exponent = dtype_bits(op.operand) - 1 - mantissa;
  uint64_t infinity = ((UINT64_C(1) << exponent) - 1) << mantissa;
  if (magnitude > infinity)
    return op.attrs->precision.mantissa_bits > 0 ? sign | magnitude : infinity;
  if (op.attrs->precision.mantissa_bits < mantissa) {
    uint64_t unit = UINT64_C(1) << (mantissa - op.attrs->precision.mantissa_bits);
    magnitude = (magnitude + unit / 2 - ((magnitude & unit) == 0)) & -unit;
  }
  if (op.attrs->precision.exponent_bits >= exponent) return sign | magnitude;
  uint64_t bias = (UINT64_C(1) << (exponent - 1)) - 1;
  uint64_t new_bias = (UINT64_C(1) << (op.attrs->precision.exponent_bits - 1)) - 1;
  if (magnitude >> mantissa > bias + new_bias) return sign | infinity;
  return magnitude >> mantissa <= bias - new_bias ? sign : sign | magnitude;
}

static uint64_t bits_result(arithmetic_op op, unsigned bits, uint64_t x, uint64_t y) {
  uint64_t sign = UINT64_C(1) << (bits - 1);
  switch (op.opcode) {
    case IR_ABS: return x & (sign - 1);
    case IR_NEGATE: return x ^ sign;
    case IR_REDUCE_PRECISION: return reduce_precision(op, x & sign, x & (sign - 1));
    default: {
      int64_t left = float_order_key((int64_t)x);
      int64_t right = float_order_key((int64_t)y);
      return ir_direction_holds(op.attrs->compare.direction, left < right, left == right,
                                right < left);
    }
  }
}

// Real numbers

static double real_maximum(double x, double y) {
  if (isnan(x) || isnan(y)) return isnan(x) ? x : y;
  return x > y || (x == y && !signbit(x)) ? x : y;
}

static double real_logistic(double x) {
  double small = exp(-fabs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

static double real_function(ir_opcode opcode, double x, double y) {
  switch (opcode) {
    case IR_CBRT: return cbrt(x);
    case IR_CEIL: return ceil(x);
    case IR_COSINE: return cos(x);
    case IR_ERF: return erf(x);
    case IR_EXPONENTIAL: return exp(x);
    case IR_EXPONENTIAL_MINUS_ONE: return expm1(x);
    case IR_FLOOR: return floor(x);
    case IR_IMAG: return 0;
    case IR_LOG: return log(x);
    case IR_LOG_PLUS_ONE: return log1p(x);
    case IR_LOGISTIC: return real_logistic(x);
    case IR_REAL: return x;
    case IR_ROUND_NEAREST_AFZ: return round(x);
    case IR_ROUND_NEAREST_EVEN: return nearbyint(x);
    case IR_RSQRT: return 1 / sqrt(x);
    case IR_SIGN: return x == 0 || isnan(x) ? x : copysign(1, x);
    case IR_SINE: return sin(x);
    case IR_SQRT: return sqrt(x);
    case IR_TAN: return tan(x);
    case IR_TANH: return tanh(x);
    case IR_ADD: return x + y;
    case IR_ATAN2: return atan2(x, y);
    case IR_DIVIDE: return x / y;
    case IR_MAXIMUM: return real_maximum(x, y);
    case IR_MINIMUM: return -real_maximum(-x, -y);
    case IR_MULTIPLY: return x * y;
    case IR_POWER: return pow(x, y);
    case IR_REMAINDER: return fmod(x, y);
    default: return x - y;
  }
}

static void real_result(arithmetic_op op, double x, double y, number *out) {
  switch (op.opcode) {
    case IR_COMPARE:
      out->integer = ir_direction_holds(op.attrs->compare.direction, x < y, x == y, y < x);
      break;
    case IR_COMPLEX: out->both = make_complex(x, y); break;
    case IR_IS_FINITE: out->integer = isfinite(x); break;
    default: out->real = real_function(op.opcode, x, y);
  }
}

// Complex numbers, which are ordered by real part, then by imaginary part

static bool complex_less(double complex x, double complex y) {
  return creal(x) < creal(y) || (creal(x) == creal(y) && cimag(x) < cimag(y));
}

// With no attempt to recover infinities, as in XLA.
static double complex complex_product(double complex x, double complex y) {
  return make_complex(creal(x) * creal(y) - cimag(x) * cimag(y),
                      creal(x) * cimag(y) + cimag(x) * creal(y));
}

// An infinite angle has no direction, whatever the modulus.
static double complex complex_exp(double complex z) {
  return isfinite(cimag(z)) ? cexp(z) : make_complex(NAN, NAN);
}

static double complex complex_expm1(double complex z) {
  double complex power = complex_exp(z);
  double half_sine = sin(cimag(z) / 2);
  double near = expm1(creal(z)) * cos(cimag(z)) - 2 * half_sine * half_sine;
  return make_complex(fabs(creal(z)) < 1 ? near : creal(power) - 1, cimag(power));
}

// Near the unit circle about -1, the terms of |1 + z|^2 - 1 cancel, so their roundings are kept.
static double complex complex_log1p(double complex z) {
  double re = creal(z), im = cimag(z);
  double complex plain = clog(make_complex(1 + re, im));
  if (!(fabs(creal(plain)) < 0.5)) return plain;
  double square = re * re, other = im * im;
  double sum = 2 * re + square;
  double lost = (square - (sum - 2 * re)) + fma(re, re, -square) + fma(im, im, -other);
  return make_complex(log1p(sum + other + lost) / 2, cimag(plain));
}

static double complex complex_power(double complex x, double complex y) {
  double complex exponent = complex_product(y, clog(x));
  if (y == 0 || creal(exponent) == -INFINITY) return y == 0;
  return complex_exp(exponent);
}

static double complex complex_cbrt(double complex z) {
  double modulus = cbrt(cabs(z)), angle = carg(z) / 3;
  return make_complex(modulus * cos(angle), angle == 0 ? angle : modulus * sin(angle));
}

static double complex complex_function(ir_opcode opcode, double complex x, double complex y) {
  switch (opcode) {
    case IR_ABS: return cabs(x);
    case IR_CBRT: return complex_cbrt(x);
    case IR_COSINE: return ccos(x);
    case IR_EXPONENTIAL: return complex_exp(x);
    case IR_EXPONENTIAL_MINUS_ONE: return complex_expm1(x);
    case IR_IMAG: return cimag(x);
    case IR_LOG: return clog(x);
    case IR_LOG_PLUS_ONE: return complex_log1p(x);
    case IR_LOGISTIC: return 1 / (1 + complex_exp(-x));
    case IR_NEGATE: return -x;
    case IR_REAL: return creal(x);
    case IR_RSQRT: return 1 / csqrt(x);
    case IR_SIGN: return x == 0 ? x : x / cabs(x);
    case IR_SINE: return csin(x);
    case IR_SQRT: return csqrt(x);
    case IR_TAN: return ctan(x);
    case IR_TANH: return ctanh(x);
    case IR_ADD: return x + y;
    case IR_ATAN2: return -I * clog((y + I * x) / csqrt(x * x + y * y));
    case IR_DIVIDE: return x / y;
    case IR_MAXIMUM: return complex_less(x, y) ? y : x;
    case IR_MINIMUM: return complex_less(y, x) ? y : x;
    case IR_MULTIPLY: return complex_product(x, y);
    case IR_POWER: return complex_power(x, y);
    case IR_SUBTRACT: return x - y;
    default: return make_complex(NAN, NAN);  // the specification defines no remainder
  }
}

static void complex_result(arithmetic_op op, double complex x, double complex y, number *out) {
  if (op.opcode == IR_COMPARE) {
    out->integer = ir_direction_holds(op.attrs->compare.direction, complex_less(x, y), x == y,
                                      complex_less(y, x));
  } else {
    out->both = complex_function(op.opcode, x, y);
  }
}

// Leaves the results in `x`.
static void compute(arithmetic_op op, bool on_bits, number *x, const number *y, int count) {
  dtype_kind kind = dtype_kind_of(op.operand);
  integer_format format = {(unsigned)dtype_bits(op.operand), kind == DTYPE_SIGNED};
  if (on_bits) {
    for (int i = 0; i < count; i++)
      x[i].integer =
          (int64_t)bits_result(op, format.bits, (uint64_t)x[i].integer, (uint64_t)y[i].integer);
  } else if (kind == DTYPE_FLOAT) {
    for (int i = 0; i < count; i++) real_result(op, x[i].real, y[i].real, &x[i]);
  } else if (kind == DTYPE_COMPLEX) {
    for (int i = 0; i < count; i++) complex_result(op, x[i].both, y[i].both, &x[i]);
  } else {
    for (int i = 0; i < count; i++)
      x[i].integer =
          (int64_t)integer_result(op, format, (uint64_t)x[i].integer, (uint64_t)y[i].integer);
  }
}

// Not all narrow formats lay out their bits as IEEE 754 does.
static void apply_through_f32(arithmetic_op op, const char *x, const char *y, char *result,
                              int64_t count) {
  arithmetic_op wide = op;
  wide.operand = HLORUN_F32;
  if (op.result == op.operand) wide.result = HLORUN_F32;
  for (int64_t i = 0; i < count; i++) {
    float operands[2], made = 0;
    int64_t at = i * dtype_size(op.operand);
    elements_convert(op.operand, x + at, HLORUN_F32, &operands[0], 1);
    elements_convert(op.operand, (y ? y : x) + at, HLORUN_F32, &operands[1], 1);
    arithmetic_apply(wide, &operands[0], &operands[1], &made, 1);
    elements_convert(wide.result, &made, op.result, result + i * dtype_size(op.result), 1);
  }
}

void arithmetic_apply(arithmetic_op op, const void *x, const void *y, void *result, int64_t count) {
  if (op.opcode == IR_CONVERT) {
    elements_convert(op.operand, x, op.result, result, count);
    return;
  }
  bool on_bits = dtype_is_float(op.operand) && works_on_bits(op);
  if (on_bits && dtype_is_narrow(op.operand)) {
    apply_through_f32(op, x, y, result, count);
    return;
  }
  hlorun_dtype loaded = on_bits ? dtype_of_bits(op.operand) : op.operand;
  hlorun_dtype stored = on_bits && op.result == op.operand ? loaded : op.result;
  int64_t operand_size = dtype_size(loaded);
  int64_t result_size = dtype_size(stored);
  number left[NUMBER_BATCH];
  number right[NUMBER_BATCH];
  for (int64_t done = 0; done < count; done += NUMBER_BATCH) {
    int n = (int)min_i64(count - done, NUMBER_BATCH);
    numbers_load(loaded, (const char *)x + done * operand_size, n, left);
    if (y) numbers_load(loaded, (const char *)y + done * operand_size, n, right);
    compute(op, on_bits, left, y ? right : left, n);
    numbers_store(stored, left, n, (char *)result + done * result_size);
  }
}
