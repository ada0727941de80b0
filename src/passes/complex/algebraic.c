// Quotients, roots and moduli, which must not overflow or cancel on the way to their results.
#include "passes/complex/functions.h"

term is_zero(formula f, parts z) { return both(f, is(f, z.re, IR_EQ, 0), is(f, z.im, IR_EQ, 0)); }

static term has_infinity(formula f, parts z) {
  return either(f, is_infinite(f, z.re), is_infinite(f, z.im));
}

static term sum_of_squares(formula f, parts z) {
  return add(f, mul(f, z.re, z.re), mul(f, z.im, z.im));
}

parts complex_product(formula f, parts x, parts y) {
  return (parts){sub(f, mul(f, x.re, y.re), mul(f, x.im, y.im)),
                 add(f, mul(f, x.re, y.im), mul(f, x.im, y.re))};
}

enum { SCALE_EXPONENT = 600 };

// A number, multiplied by 2^-600, 1 or 2^600 so that it can be squared.
typedef struct scaled {
  parts z;
  term is_huge, is_tiny;  // NULL where no number needs scaling
  term norm;              // |z|^2
} scaled;

static term by_scale(formula f, const scaled *s, double if_huge, double otherwise, double if_tiny) {
  if (!s->is_huge) return number(f, otherwise);
  return unless(f, s->is_huge, if_huge, unless(f, s->is_tiny, if_tiny, number(f, otherwise)));
}

// Multiplies `x` by the scale to the given power.
static term rescaled(formula f, const scaled *s, term x, double power) {
  if (!s->is_huge) return x;
  return mul(f, x, by_scale(f, s, exp2(-SCALE_EXPONENT * power), 1, exp2(SCALE_EXPONENT * power)));
}

static scaled scale(formula f, parts z) {
  scaled s = {0};
  if (!f.is_widened) {
    term size = add(f, absolute(f, z.re), absolute(f, z.im));
    s.is_huge = is(f, size, IR_GT, 0x1p500);
    s.is_tiny = is(f, size, IR_LT, 0x1p-500);
  }
  s.z = (parts){rescaled(f, &s, z.re, 1), rescaled(f, &s, z.im, 1)};
  s.norm = unless(f, has_infinity(f, z), INFINITY, sum_of_squares(f, s.z));
  return s;
}

parts complex_abs(formula f, const parts *z) {
  scaled s = scale(f, *z);
  return (parts){rescaled(f, &s, apply(f, IR_SQRT, s.norm), -1), NULL};
}

parts complex_sign(formula f, const parts *z) {
  scaled s = scale(f, *z);
  term modulus = unless(f, is_zero(f, *z), 1, apply(f, IR_SQRT, s.norm));
  return (parts){over(f, s.z.re, modulus), over(f, s.z.im, modulus)};
}

parts complex_sqrt(formula f, const parts *z) {
  scaled s = scale(f, *z);
  term mean = times(f, add(f, absolute(f, s.z.re), apply(f, IR_SQRT, s.norm)), 0.5);
  term larger = rescaled(f, &s, apply(f, IR_SQRT, mean), -0.5);
  term smaller = over(f, absolute(f, z->im), add(f, larger, larger));
  parts root = {larger, unless(f, is_zero(f, *z), 0, smaller)};
  root = choose_parts(f, is(f, z->re, IR_LT, 0), exchanged(root), root);
  term is_steep = is_infinite(f, z->im);
  return (parts){unless(f, is_steep, INFINITY, root.re),
                 with_sign_of(f, unless(f, is_steep, INFINITY, root.im), z->im)};
}

// What rounding took from `sum`, which is x + y.
static term lost_in_sum(formula f, term x, term y, term sum) {
  term y_part = sub(f, sum, x);
  return add(f, sub(f, x, sub(f, sum, y_part)), sub(f, y, y_part));
}

// first + |z|^2, as if in twice the precision. The squares are taken apart into exact products, so
// it does not matter whether those are fused into the sums.
static term exact_norm_plus(formula f, parts z, term first) {
  term addends[6];
  int count = f.is_widened ? 2 : 6;
  for (int i = 0; i < 2; i++) {
    term x = i == 0 ? z.re : z.im;
    term upper = f.is_widened ? x : masked_bits(f, x, UINT64_MAX << 27);
    addends[i] = mul(f, upper, upper);
    if (f.is_widened) continue;
    term lower = sub(f, x, upper);
    addends[2 + i] = mul(f, add(f, upper, upper), lower);
    addends[4 + i] = mul(f, lower, lower);
  }
  term sum = first, lost = number(f, -0.0);
  for (int i = 0; i < count; i++) {
    term next = add(f, sum, addends[i]);
    lost = add(f, lost, lost_in_sum(f, sum, addends[i], next));
    sum = next;
  }
  return add(f, sum, lost);
}

term log_modulus(formula f, parts z, bool of_one_plus) {
  scaled s = scale(f, (parts){of_one_plus ? plus(f, z.re, 1) : z.re, z.im});
  term far = add(f, times(f, apply(f, IR_LOG, s.norm), 0.5),
                 by_scale(f, &s, SCALE_EXPONENT * M_LN2, -0.0, -SCALE_EXPONENT * M_LN2));
  term excess = exact_norm_plus(f, z, of_one_plus ? add(f, z.re, z.re) : number(f, -1));
  term is_near = both(f, is(f, excess, IR_GT, -0.5), is(f, excess, IR_LT, 2));
  return choose(f, is_near, times(f, apply(f, IR_LOG_PLUS_ONE, excess), 0.5), far);
}

static parts conjugate(formula f, parts z) { return (parts){z.re, negated(f, z.im)}; }

// Smith's method.
static parts quotient_by_ratio(formula f, parts x, parts y) {
  term is_steep = ir_compare(f.b, IR_LT, absolute(f, y.re), absolute(f, y.im));
  x = choose_parts(f, is_steep, conjugate(f, exchanged(x)), x);
  y = choose_parts(f, is_steep, conjugate(f, exchanged(y)), y);
  term ratio = over(f, y.im, y.re);
  term divisor = add(f, y.re, mul(f, y.im, ratio));
  return (parts){over(f, add(f, x.re, mul(f, x.im, ratio)), divisor),
                 over(f, sub(f, x.im, mul(f, x.re, ratio)), divisor)};
}

static parts quotient_by_norm(formula f, parts x, parts y) {
  term inverse = reciprocal(f, sum_of_squares(f, y));
  parts product = complex_product(f, x, conjugate(f, y));
  return (parts){mul(f, product.re, inverse), mul(f, product.im, inverse)};
}

// The direction of an infinite number, with each part 0 or 1 in size. A finite one is kept.
static parts direction_of(formula f, parts z) {
  parts unit = {with_sign_of(f, ir_convert(f.b, is_infinite(f, z.re), f.type->dtype), z.re),
                with_sign_of(f, ir_convert(f.b, is_infinite(f, z.im), f.type->dtype), z.im)};
  return choose_parts(f, has_infinity(f, z), unit, z);
}

// Where the plain quotient is all NaN, zeros and infinities may still decide it, as in C.
parts complex_divide(formula f, const parts *z) {
  parts x = z[0], y = z[1];
  parts plain = f.is_widened ? quotient_by_norm(f, x, y) : quotient_by_ratio(f, x, y);
  term x_is_infinite = has_infinity(f, x), y_is_infinite = has_infinity(f, y);
  parts direction = complex_product(f, direction_of(f, x), conjugate(f, direction_of(f, y)));
  term size = choose(f, y_is_infinite, unless(f, x_is_infinite, NAN, number(f, 0)),
                     unless(f, x_is_infinite, INFINITY, number(f, NAN)));
  term by_zero = is_zero(f, y);
  direction = choose_parts(f, by_zero, x, direction);
  size = choose(f, by_zero, with_sign_of(f, number(f, INFINITY), y.re), size);
  return choose_parts(f, both(f, is_nan(f, plain.re), is_nan(f, plain.im)),
                      (parts){mul(f, size, direction.re), mul(f, size, direction.im)}, plain);
}

parts complex_rsqrt(formula f, const parts *z) {
  return complex_divide(f, (parts[]){{number(f, 1), number(f, 0)}, complex_sqrt(f, z)});
}
