// Each function reduces its argument to a small interval, and evaluates a polynomial there.
// Special values take the same path as the rest: clamps let NaN through, and the ends of a clamped
// range give the limits exactly.
#include "cpu/kernel/math.h"

#include <float.h>
#include <math.h>

#include "cpu/kernel/math_constants.h"

typedef struct float_format {
  const math_constants *constants;
  kir_element integer;  // of the same width
  int fraction_bits, bias;
  double smallest_normal, largest;
  int64_t sqrt_half_bits;
  double reduction_limit;  // of sin and cos, beyond which libm takes over
  kir_external sin, cos;
} float_format;

// glibc's double versions are up to 8 ULP off at the hardest huge arguments.
static double extended_sin(double x) { return (double)sinl(x); }
static double extended_cos(double x) { return (double)cosl(x); }

static const float_format SINGLE = {
    .constants = &MATH_F32,
    .integer = KIR_I32,
    .fraction_bits = FLT_MANT_DIG - 1,
    .bias = FLT_MAX_EXP - 1,
    .smallest_normal = FLT_MIN,
    .largest = FLT_MAX,
    .sqrt_half_bits = 0x3f3504f3,
    .reduction_limit = 0x1p17,
    .sin = {"sinf", (void (*)(void))sinf},
    .cos = {"cosf", (void (*)(void))cosf},
};

static const float_format DOUBLE = {
    .constants = &MATH_F64,
    .integer = KIR_I64,
    .fraction_bits = DBL_MANT_DIG - 1,
    .bias = DBL_MAX_EXP - 1,
    .smallest_normal = DBL_MIN,
    .largest = DBL_MAX,
    .sqrt_half_bits = 0x3fe6a09e667f3bcd,
    .reduction_limit = 0x1p40,
    .sin = {"sinl", (void (*)(void))extended_sin},
    .cos = {"cosl", (void (*)(void))extended_cos},
};

// From here on, tanh(x / 2) and logistic(x) round to 1, and expm1(-x) to -1, in both formats.
static const double SATURATION = 40;

enum { LONGEST_HORNER = 8, MAX_TERMS = 32 };

typedef struct math {
  kir_builder *k;
  kir_type type;
  const float_format *format;
  const math_constants *constants;
} math;

static kir_value number(const math *m, double value) { return kir_float(m->k, m->type, value); }

static kir_value integer(const math *m, int64_t value) {
  return kir_bits(m->k, kir_vector(m->format->integer, m->type.lanes), value);
}

static kir_value to_bits(const math *m, kir_value x) {
  return kir_convert(m->k, KIR_BITCAST, m->format->integer, x);
}

static kir_value from_bits(const math *m, kir_value bits) {
  return kir_convert(m->k, KIR_BITCAST, (kir_element)m->type.element, bits);
}

static kir_value at_most(const math *m, kir_value x, double limit) {
  return kir_binary(m->k, KIR_PICK_LESS, number(m, limit), x);
}

static kir_value at_least(const math *m, kir_value x, double limit) {
  return kir_binary(m->k, KIR_PICK_GREATER, number(m, limit), x);
}

static kir_value is(const math *m, kir_value x, kir_condition condition, double value) {
  return kir_compare(m->k, condition, x, number(m, value));
}

// `magnitude`, which is not negative, with the sign of x.
static kir_value with_sign_of(const math *m, kir_value magnitude, kir_value x) {
  return kir_binary(m->k, KIR_OR, magnitude, kir_binary(m->k, KIR_AND, x, number(m, -0.0)));
}

// Estrin's scheme: a tree of logarithmic depth.
static kir_value estrin(const math *m, const double *terms, int count, kir_value x) {
  kir_value sums[MAX_TERMS] = {0};
  for (int i = 0; i < count; i++) sums[i] = number(m, terms[i]);
  for (; count > 1; count = (count + 1) / 2, x = kir_mul(m->k, x, x))
    for (int i = 0; i < count; i += 2)
      sums[i / 2] = i + 1 < count ? kir_fma(m->k, sums[i + 1], x, sums[i]) : sums[i];
  return sums[0];
}

// Horner's rule takes the fewest instructions and rounds least, but is one chain. So a long
// polynomial uses it only for its first terms, which decide the error.
static kir_value polynomial(const math *m, math_terms terms, kir_value x) {
  int chained = terms.count <= LONGEST_HORNER ? terms.count - 1 : terms.count / 4;
  kir_value sum = estrin(m, terms.items + chained, terms.count - chained, x);
  for (int i = chained - 1; i >= 0; i--) sum = kir_fma(m->k, sum, x, number(m, terms.items[i]));
  return sum;
}

// The integer nearest to a quotient, found by adding a number so large that the fraction drops off.
typedef struct quotient {
  kir_value value;
  kir_value bits;  // of that sum, whose low ones hold the integer plus the offset asked for
} quotient;

static quotient nearest_quotient(const math *m, kir_value x, double divisor, int offset) {
  kir_value shift = number(m, ldexp(1.5, m->format->fraction_bits) + offset);
  kir_value sum = kir_fma(m->k, x, number(m, 1 / divisor), shift);
  return (quotient){kir_sub(m->k, sum, shift), to_bits(m, sum)};
}

static kir_value subtract_multiple(const math *m, kir_value x, quotient n, double unit) {
  return kir_fma(m->k, n.value, number(m, -unit), x);
}

// x = n * steps * ln 2 + rest.
typedef struct exp_parts {
  kir_value rest;
  kir_value power;  // 2^(n + extra_exponent); exactly 0 just below the normal range
} exp_parts;

static exp_parts reduce_by_ln2(const math *m, kir_value x, double steps, int pieces,
                               int extra_exponent) {
  quotient n = nearest_quotient(m, x, steps * M_LN2, m->format->bias + extra_exponent);
  for (int i = 0; i < pieces; i++)
    x = subtract_multiple(m, x, n, steps * m->constants->ln2.items[i]);
  kir_value power = kir_binary_imm(m->k, KIR_SHL, n.bits, m->format->fraction_bits);
  return (exp_parts){x, from_bits(m, power)};
}

// exp(x) = exp(rest) * power^2. One power of two could not reach the subnormal results. Very
// negative arguments get a power of 0, so they never pay for subnormal arithmetic.
static exp_parts reduce_by_ln4(const math *m, kir_value x, double limit) {
  x = at_most(m, at_least(m, x, -2 * M_LN2 * m->format->bias), limit);
  return reduce_by_ln2(m, x, 2, 2, 0);
}

static double overflow_argument(const math *m) { return (m->format->bias + 1.25) * M_LN2; }

static kir_value exp_of(const math *m, kir_value x) {
  kir_builder *k = m->k;
  exp_parts e = reduce_by_ln4(m, x, overflow_argument(m));
  kir_value near_one = kir_fma(k, polynomial(m, m->constants->exp, e.rest), e.rest, number(m, 1));
  return kir_mul(k, kir_mul(k, near_one, e.power), e.power);
}

// power^2 / (power^2 + exp(-rest)): unlike 1 / (1 + exp(-x)), it cannot overflow in the tail.
static kir_value logistic_of(const math *m, kir_value x) {
  kir_builder *k = m->k;
  exp_parts e = reduce_by_ln4(m, x, SATURATION);
  kir_value series = polynomial(m, m->constants->exp_negated, e.rest);
  kir_value near_one = kir_fma(k, series, e.rest, number(m, 1));
  kir_value square = kir_mul(k, e.power, e.power);
  return kir_binary(k, KIR_DIV, square, kir_add(k, square, near_one));
}

// 2^n expm1(rest) + (2^n - 1), at half scale, since 2^n may overflow where the result does not.
static kir_value expm1_of(const math *m, kir_value x) {
  kir_builder *k = m->k;
  exp_parts e =
      reduce_by_ln2(m, at_most(m, at_least(m, x, -SATURATION), overflow_argument(m)), 1, 2, -1);
  kir_value series = polynomial(m, m->constants->expm1, e.rest);
  kir_value small = kir_fma(k, kir_mul(k, e.rest, e.rest), series, e.rest);
  kir_value half = kir_fma(k, small, e.power, kir_sub(k, e.power, number(m, 0.5)));
  kir_value tiny = is(m, kir_abs(k, x), KIR_LT, 2 * m->format->smallest_normal);
  return kir_select(k, tiny, x, kir_add(k, half, half));
}

// With c = r coth(r), exp(2r) = (c + r) / (c - r). That folds into the division of
// (exp(2x) - 1) / (exp(2x) + 1), and c needs a much shorter polynomial than exp does:
// tanh(x) = (g (c + r) + r) / (g (c + r) + c), where g = (2^n - 1) / 2.
static kir_value tanh_of(const math *m, kir_value x) {
  kir_builder *k = m->k;
  bool single = m->format == &SINGLE;  // whose ln 2 happens to be nearly exact in one piece
  exp_parts e =
      reduce_by_ln2(m, at_most(m, kir_abs(k, x), SATURATION / 2), 0.5, single ? 1 : 2, -1);
  kir_value r = e.rest, z = kir_mul(k, r, r), g = kir_sub(k, e.power, number(m, 0.5));
  kir_value series = polynomial(m, m->constants->coth, z);
  if (single) {
    kir_value c = kir_fma(k, series, z, number(m, 1)), sum = kir_add(k, c, r);
    return with_sign_of(m, kir_binary(k, KIR_DIV, kir_fma(k, g, sum, r), kir_fma(k, g, sum, c)), x);
  }
  // Here r is rounded too, so to stay within 3 ULP, the 1 of c must be added last.
  kir_value small = kir_fma(k, series, z, r);
  kir_value above = kir_add(k, g, kir_fma(k, g, small, r));
  kir_value below =
      kir_add(k, kir_add(k, g, number(m, 1)), kir_fma(k, g, small, kir_mul(k, series, z)));
  return with_sign_of(m, at_most(m, kir_binary(k, KIR_DIV, above, below), 1), x);
}

// As n / (n + rest), rounding errors fade as the result nears 1, and never carry it beyond.
static kir_value erf_of(const math *m, kir_value x) {
  kir_builder *k = m->k;
  kir_value a = at_most(m, kir_abs(k, x), m->constants->erf_limit);
  kir_value n = kir_fma(k, kir_mul(k, a, a), polynomial(m, m->constants->erf, a), a);
  kir_value whole = kir_add(k, n, polynomial(m, m->constants->erf_rest, a));
  return with_sign_of(m, kir_binary(k, KIR_DIV, n, whole), x);
}

// The power of two that brings a positive normal x between sqrt(1/2) and sqrt(2), as an integer
// in the place of the exponent: adding it to a float's bits multiplies that float.
static kir_value normalizing_step(const math *m, kir_value x) {
  int64_t fraction_mask = (INT64_C(1) << m->format->fraction_bits) - 1;
  kir_value distance =
      kir_sub(m->k, integer(m, m->format->sqrt_half_bits + fraction_mask), to_bits(m, x));
  return kir_binary_imm(m->k, KIR_AND, distance, ~fraction_mask);
}

static kir_value apply_step(const math *m, kir_value x, kir_value step) {
  return from_bits(m, kir_add(m->k, to_bits(m, x), step));
}

// The step's bits as a float. AVX2 cannot convert 64-bit integers, so there the twelve bits that
// count, made unsigned, become the low fraction bits of a float that is then subtracted again.
static kir_value step_as_float(const math *m, kir_value step) {
  if (m->format == &SINGLE) return kir_convert(m->k, KIR_INT_TO_FLOAT, KIR_F32, step);
  kir_value origin = number(m, 0x1p104 + 0x1p63);
  kir_value field = from_bits(m, kir_binary_imm(m->k, KIR_SHR, step, m->format->fraction_bits));
  return kir_sub(m->k, kir_binary(m->k, KIR_XOR, field, origin), origin);
}

// log(x), given f and a step, as a float, that takes x to 1 + f.
static kir_value assemble_log(const math *m, kir_value x, kir_value f, kir_value step) {
  kir_builder *k = m->k;
  kir_value r = kir_binary(k, KIR_DIV, f, kir_add(k, f, number(m, 2)));
  kir_value z = kir_mul(k, r, r);
  // 2r = f - r f, which keeps the rounding errors of r out of the leading term.
  kir_value tail = kir_fma(k, z, polynomial(m, m->constants->log, z), kir_negate(k, f));
  kir_value unit = number(m, -ldexp(M_LN2, -m->format->fraction_bits));
  kir_value y = kir_fma(k, step, unit, kir_fma(k, r, tail, f));
  // This difference is below the logarithm, unless x is infinite or NaN.
  y = kir_binary(k, KIR_PICK_GREATER, y, kir_sub(k, x, number(m, m->format->largest)));
  kir_value undefined = kir_select(k, is(m, x, KIR_EQ, 0), number(m, -INFINITY), number(m, NAN));
  return kir_select(k, is(m, x, KIR_GT, 0), y, undefined);
}

static kir_value log_of(const math *m, kir_value x) {
  kir_builder *k = m->k;
  int bits = m->format->fraction_bits;
  kir_value subnormal = is(m, x, KIR_LT, m->format->smallest_normal);
  kir_value normal = kir_select(k, subnormal, kir_mul(k, x, number(m, ldexp(1, bits))), x);
  kir_value first_step = kir_select(k, subnormal, number(m, ldexp(bits, bits)), number(m, 0));
  kir_value step = normalizing_step(m, normal);
  kir_value f = kir_sub(k, apply_step(m, normal, step), number(m, 1));
  return assemble_log(m, x, f, kir_add(k, step_as_float(m, step), first_step));
}

// f = s x - (1 - s) for the step's factor s, so the rounding of 1 + x never reaches the result.
static kir_value log1p_of(const math *m, kir_value x) {
  kir_builder *k = m->k;
  kir_value sum = kir_add(k, x, number(m, 1));
  kir_value step = normalizing_step(m, sum);
  kir_value four_s = apply_step(m, number(m, 4), step);  // s itself may be subnormal
  kir_value offset = kir_fma(k, four_s, number(m, -0.25), number(m, 1));
  return assemble_log(m, sum, kir_sub(k, apply_step(m, x, step), offset), step_as_float(m, step));
}

// lead + factor * P(z). Simulators wait for one sine after another, so the two halves of a long
// polynomial run side by side, and the first takes in the lead while the second is still under way.
static kir_value short_chain(const math *m, kir_value lead, kir_value factor, math_terms terms,
                             kir_value z) {
  kir_builder *k = m->k;
  if (terms.count <= 3) return kir_fma(k, factor, polynomial(m, terms, z), lead);
  kir_value head = kir_fma(k, factor, estrin(m, terms.items, 2, z), lead);
  kir_value tail = estrin(m, terms.items + 2, terms.count - 2, z);
  return kir_fma(k, kir_mul(k, factor, kir_mul(k, z, z)), tail, head);
}

// sin(x + quarters * pi / 2), up to the reduction limit.
static kir_value shifted_sine(const math *m, kir_value x, int quarters) {
  kir_builder *k = m->k;
  const double *half_pi = m->constants->half_pi.items;
  quotient n = nearest_quotient(m, x, M_PI_2, 0);
  kir_value rough = subtract_multiple(m, subtract_multiple(m, x, n, half_pi[0]), n, half_pi[1]);
  // The last piece only matters where r is so small that z does not, so z need not wait for it.
  kir_value r = subtract_multiple(m, rough, n, half_pi[2]);
  kir_value z = kir_mul(k, rough, rough);
  // Adding +0 makes the cube of -0 positive, so that the sine's negative terms leave it at -0.
  kir_value cube = kir_fma(k, r, z, number(m, 0));
  kir_value sine = short_chain(m, r, cube, m->constants->sin, z);
  kir_value cosine = short_chain(m, number(m, 1), z, m->constants->cos, z);

  kir_value even = kir_compare(k, KIR_EQ, kir_binary_imm(k, KIR_AND, n.bits, 1), integer(m, 0));
  kir_value y = quarters ? kir_select(k, even, cosine, sine) : kir_select(k, even, sine, cosine);
  int to_sign = 8 * kir_element_size(m->format->integer) - 2;
  kir_value half_turns =
      kir_binary_imm(k, KIR_SHL, kir_add(k, n.bits, integer(m, quarters)), to_sign);
  return kir_binary(k, KIR_XOR, y,
                    kir_binary(k, KIR_AND, from_bits(m, half_turns), number(m, -0.0)));
}

static kir_value sin_of(const math *m, kir_value x) { return shifted_sine(m, x, 0); }
static kir_value cos_of(const math *m, kir_value x) { return shifted_sine(m, x, 1); }

// The angle from the nearest axis, added to or taken from 0, 1 or 2 right angles.
static kir_value atan2_of(const math *m, kir_value y, kir_value x) {
  kir_builder *k = m->k;
  kir_value rise = kir_abs(k, y), run = kir_abs(k, x);
  kir_value is_steep = kir_compare(k, KIR_GT, rise, run);
  kir_value r = kir_binary(k, KIR_DIV, kir_select(k, is_steep, run, rise),
                           kir_select(k, is_steep, rise, run));
  // Two zeros lie on the axis, and two infinities on the diagonal.
  kir_value on_tie = kir_select(k, is(m, run, KIR_EQ, 0), number(m, 0), number(m, 1));
  r = kir_select(k, kir_compare(k, KIR_EQ, rise, run), on_tie, r);
  kir_value z = kir_mul(k, r, r);
  kir_value angle = kir_fma(k, kir_mul(k, r, z), polynomial(m, m->constants->atan, z), r);
  kir_value is_left = kir_compare(k, KIR_LT, to_bits(m, x), integer(m, 0));
  kir_value turns =
      kir_select(k, is_steep, number(m, 1), kir_select(k, is_left, number(m, 2), number(m, 0)));
  angle = kir_select(k, kir_binary(k, KIR_XOR, is_steep, is_left), kir_negate(k, angle), angle);
  for (int i = 1; i >= 0; i--)
    angle = kir_fma(k, turns, number(m, m->constants->half_pi.items[i]), angle);
  return with_sign_of(m, angle, y);
}

static math math_for(kir_builder *k, kir_value x) {
  kir_type type = kir_type_of(k, x);
  const float_format *format = type.element == KIR_F32 ? &SINGLE : &DOUBLE;
  return (math){k, type, format, format->constants};
}

// A scalar is worked on in a vector, where integer ops and selects leave it in its register.
static kir_value emit(kir_builder *k, kir_value (*function)(const math *, kir_value), kir_value x) {
  kir_value vector = kir_in_vector(k, x);
  math m = math_for(k, vector);
  return kir_extract(k, function(&m, vector), 0, kir_type_of(k, x).lanes);
}

static kir_value patch_huge(const math *m, kir_value x, kir_value y, kir_external exact) {
  return kir_patch(m->k, is(m, kir_abs(m->k, x), KIR_GT, m->format->reduction_limit), y, exact, x);
}

kir_value kir_exp(kir_builder *k, kir_value x) { return emit(k, exp_of, x); }
kir_value kir_expm1(kir_builder *k, kir_value x) { return emit(k, expm1_of, x); }
kir_value kir_log(kir_builder *k, kir_value x) { return emit(k, log_of, x); }
kir_value kir_log1p(kir_builder *k, kir_value x) { return emit(k, log1p_of, x); }
kir_value kir_tanh(kir_builder *k, kir_value x) { return emit(k, tanh_of, x); }
kir_value kir_logistic(kir_builder *k, kir_value x) { return emit(k, logistic_of, x); }
kir_value kir_erf(kir_builder *k, kir_value x) { return emit(k, erf_of, x); }

kir_value kir_atan2(kir_builder *k, kir_value y, kir_value x) {
  int lanes = (int)max_i64(kir_type_of(k, y).lanes, kir_type_of(k, x).lanes);
  y = kir_in_vector(k, kir_splat(k, y, lanes));
  x = kir_in_vector(k, kir_splat(k, x, lanes));
  math m = math_for(k, x);
  return kir_extract(k, atan2_of(&m, y, x), 0, lanes);
}

kir_value kir_sin(kir_builder *k, kir_value x) {
  math m = math_for(k, x);
  return patch_huge(&m, x, emit(k, sin_of, x), m.format->sin);
}

kir_value kir_cos(kir_builder *k, kir_value x) {
  math m = math_for(k, x);
  return patch_huge(&m, x, emit(k, cos_of, x), m.format->cos);
}
