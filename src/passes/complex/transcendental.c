// Exponentials, logarithms, and the circular and hyperbolic functions with their inverses.
#include "passes/complex/functions.h"

#define EXP_MAY_OVERFLOW 700

static term angle(formula f, term y, term x) { return ir_binary(f.b, IR_ATAN2, y, x); }
static parts times_i(formula f, parts z) { return (parts){negated(f, z.im), z.re}; }
static parts over_i(formula f, parts z) { return (parts){z.im, negated(f, z.re)}; }

// size * factor, where a factor of zero outweighs an infinite size.
static term scaled_by(formula f, term size, term factor) {
  term sign = with_sign_of(f, number(f, 1), size);
  return mul(f, choose(f, is(f, factor, IR_EQ, 0), sign, size), factor);
}

static parts polar(formula f, term radius, term turn) {
  return (parts){mul(f, radius, apply(f, IR_COSINE, turn)),
                 scaled_by(f, radius, apply(f, IR_SINE, turn))};
}

// A part may be finite where the modulus is not, so a large modulus is applied in two halves.
parts complex_exp(formula f, const parts *z) {
  if (f.is_widened) return polar(f, apply(f, IR_EXPONENTIAL, z->re), z->im);
  term is_large = is(f, z->re, IR_GT, EXP_MAY_OVERFLOW);
  term first = apply(f, IR_EXPONENTIAL, choose(f, is_large, times(f, z->re, 0.5), z->re));
  term second = choose(f, is_large, first, number(f, 1));
  parts w = polar(f, first, z->im);
  return (parts){mul(f, second, w.re), scaled_by(f, second, w.im)};
}

parts complex_expm1(formula f, const parts *z) {
  parts power = complex_exp(f, z);
  term half_sine = apply(f, IR_SINE, times(f, z->im, 0.5));
  term near = sub(f, mul(f, apply(f, IR_EXPONENTIAL_MINUS_ONE, z->re), apply(f, IR_COSINE, z->im)),
                  times(f, mul(f, half_sine, half_sine), 2));
  return (parts){choose(f, is(f, absolute(f, z->re), IR_LT, 1), near, plus(f, power.re, -1)),
                 power.im};
}

parts complex_logistic(formula f, const parts *z) {
  parts decay = complex_exp(f, &(parts){negated(f, z->re), negated(f, z->im)});
  f.is_widened = false;  // the decay may be too large to square
  return complex_divide(f,
                        (parts[]){{number(f, 1), number(f, 0)}, {plus(f, decay.re, 1), decay.im}});
}

parts complex_log(formula f, const parts *z) {
  return (parts){log_modulus(f, *z, false), angle(f, z->im, z->re)};
}

parts complex_log1p(formula f, const parts *z) {
  return (parts){log_modulus(f, *z, true), angle(f, z->im, plus(f, z->re, 1))};
}

parts complex_cbrt(formula f, const parts *z) {
  return polar(f, apply(f, IR_CBRT, complex_abs(f, z).re),
               over(f, angle(f, z->im, z->re), number(f, 3)));
}

parts complex_power(formula f, const parts *z) {
  parts exponent = complex_product(f, z[1], complex_log(f, &z[0]));
  parts power = complex_exp(f, &exponent);
  term vanishes = is(f, exponent.re, IR_EQ, -INFINITY);
  term is_one = is_zero(f, z[1]);
  return (parts){unless(f, is_one, 1, unless(f, vanishes, 0, power.re)),
                 unless(f, either(f, is_one, vanishes), 0, power.im)};
}

// -i log((x + i y) / sqrt(x^2 + y^2)), where y comes first.
parts complex_atan2(formula f, const parts *z) {
  parts y = z[0], x = z[1];
  parts xx = complex_product(f, x, x), yy = complex_product(f, y, y);
  parts radius = complex_sqrt(f, &(parts){add(f, xx.re, yy.re), add(f, xx.im, yy.im)});
  parts unit = complex_divide(f, (parts[]){{sub(f, x.re, y.im), add(f, x.im, y.re)}, radius});
  return over_i(f, complex_log(f, &unit));
}

parts complex_cosh(formula f, const parts *z) {
  return (parts){mul(f, decompose_cosh(f, &z->re), apply(f, IR_COSINE, z->im)),
                 scaled_by(f, decompose_sinh(f, &z->re), apply(f, IR_SINE, z->im))};
}

parts complex_sinh(formula f, const parts *z) {
  return (parts){mul(f, decompose_sinh(f, &z->re), apply(f, IR_COSINE, z->im)),
                 scaled_by(f, decompose_cosh(f, &z->re), apply(f, IR_SINE, z->im))};
}

// (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y)
parts complex_tanh(formula f, const parts *z) {
  term sinh_x = decompose_sinh(f, &z->re), cos_y = apply(f, IR_COSINE, z->im);
  term turn = mul(f, apply(f, IR_SINE, z->im), cos_y);
  term square = mul(f, sinh_x, sinh_x);
  term divisor = add(f, square, mul(f, cos_y, cos_y));
  term cosh_x = apply(f, IR_SQRT, plus(f, square, 1));
  // As in C, an angle that is no number matters unless x is infinite.
  term has_angle = is(f, absolute(f, z->im), IR_LT, INFINITY), is_far = is_infinite(f, z->re);
  term saturates =
      either(f, is_far, both(f, has_angle, is(f, absolute(f, z->re), IR_GT, DECAY_IS_NEGLIGIBLE)));
  term rest = choose(f, has_angle, over(f, over(f, turn, sinh_x), sinh_x),
                     with_sign_of(f, number(f, 0), z->im));
  return choose_parts(f, saturates, (parts){with_sign_of(f, number(f, 1), z->re), rest},
                      (parts){over(f, mul(f, sinh_x, cosh_x), divisor), over(f, turn, divisor)});
}

parts complex_cos(formula f, const parts *z) {
  parts turned = times_i(f, *z);
  return complex_cosh(f, &turned);
}

// An odd function that is real on the real axis may turn its argument by swapping the parts.
static parts mirrored(formula f, complex_function *function, const parts *z) {
  parts turned = exchanged(*z);
  return exchanged(function(f, &turned));
}

parts complex_sin(formula f, const parts *z) { return mirrored(f, complex_sinh, z); }
parts complex_tan(formula f, const parts *z) { return mirrored(f, complex_tanh, z); }
parts complex_asinh(formula f, const parts *z) { return mirrored(f, complex_asin, z); }
parts complex_atan(formula f, const parts *z) { return mirrored(f, complex_atanh, z); }

static term dwarfs_one(formula f, parts magnitudes) {
  return either(f, is(f, magnitudes.re, IR_GT, ONE_IS_NEGLIGIBLE),
                is(f, magnitudes.im, IR_GT, ONE_IS_NEGLIGIBLE));
}

// The leg of the right triangle that has Re z for its other leg and Re asin z for an angle, and
// Im asin z. Following Kahan, both come from the roots of 1 + z and 1 - z with no cancellation.
parts complex_asin_kernel(formula f, const parts *z) {
  parts size = {absolute(f, z->re), absolute(f, z->im)};
  parts p = complex_sqrt(f, &(parts){plus(f, size.re, 1), size.im});
  parts m = complex_sqrt(f, &(parts){subtracted_from(f, size.re, 1), size.im});
  term leg = add(f, mul(f, m.re, p.re), mul(f, m.im, p.im));
  term sinh_of_im = add(f, mul(f, m.re, p.im), mul(f, m.im, p.re));
  parts w = choose_parts(f, dwarfs_one(f, size),
                         (parts){size.im, plus(f, log_modulus(f, size, false), M_LN2)},
                         (parts){leg, decompose_asinh(f, &sinh_of_im)});
  return (parts){w.re, with_sign_of(f, absolute(f, w.im), z->im)};
}

parts complex_asin(formula f, const parts *z) {
  parts w = complex_asin_kernel(f, z);
  return (parts){angle(f, z->re, w.re), w.im};
}

parts complex_acos(formula f, const parts *z) {
  parts w = complex_asin_kernel(f, z);
  return (parts){angle(f, w.re, z->re), negated(f, w.im)};
}

parts complex_acosh(formula f, const parts *z) {
  parts w = complex_acos(f, z);
  return (parts){absolute(f, w.im), with_sign_of(f, w.re, z->im)};
}

// Re(1 / z), for parts that are not negative and may be too large to square.
static term real_reciprocal(formula f, parts size) {
  term half = complex_abs(f, &(parts){times(f, size.re, 0.5), times(f, size.im, 0.5)}).re;
  term ratio = over(f, over(f, times(f, size.re, 0.25), half), half);
  return unless(f, is(f, half, IR_EQ, INFINITY), 0, ratio);
}

parts complex_atanh(formula f, const parts *z) {
  parts size = {absolute(f, z->re), absolute(f, z->im)};
  term gap = subtracted_from(f, size.re, 1), square = mul(f, size.im, size.im);
  term excess = over(f, times(f, size.re, 4), add(f, mul(f, gap, gap), square));
  term beside_pole = both(f, is(f, gap, IR_EQ, 0), is(f, size.im, IR_LT, 1 / ONE_IS_NEGLIGIBLE));
  term re = choose(f, beside_pole, times(f, plus(f, apply(f, IR_LOG, size.im), -M_LN2), -0.5),
                   times(f, apply(f, IR_LOG_PLUS_ONE, excess), 0.25));
  term turn = angle(f, times(f, size.im, 2), sub(f, mul(f, gap, plus(f, size.re, 1)), square));
  // Only here is pi / 2 exact to the last place.
  term is_large = either(f, is(f, size.re, IR_GT, 0x1p60), is(f, size.im, IR_GT, 0x1p60));
  parts w = choose_parts(f, is_large, (parts){real_reciprocal(f, size), number(f, M_PI_2)},
                         (parts){re, times(f, turn, 0.5)});
  return (parts){with_sign_of(f, w.re, z->re), with_sign_of(f, w.im, z->im)};
}
