#include "random/facts.h"

#include <math.h>

facts facts_range(double low, double high, double grain) {
  return (facts){.low = low, .high = high, .grain = grain};
}

facts facts_wild(void) { return facts_range(-INFINITY, INFINITY, 0); }
facts facts_small(void) { return facts_range(-4, 4, 0.25); }

bool dtype_is_half(hlorun_dtype dtype) { return dtype == HLORUN_F16 || dtype == HLORUN_BF16; }

// The distance from 1 to the next number.
static double epsilon(hlorun_dtype dtype) {
  switch (dtype) {
    case HLORUN_BF16: return 0x1p-7;
    case HLORUN_F16: return 0x1p-10;
    case HLORUN_F32: return 0x1p-23;
    default: return 0x1p-52;
  }
}

// Within these, numbers of the type are normal.
static double smallest(hlorun_dtype dtype) { return dtype == HLORUN_F16 ? 0x1p-14 : 0x1p-120; }
static double largest(hlorun_dtype dtype) { return dtype == HLORUN_F16 ? 0x1p15 : 0x1p120; }

double facts_bound(facts f) { return fmax(fabs(f.low), fabs(f.high)); }

bool facts_imply(facts f, facts wanted) {
  return f.low >= wanted.low && f.high <= wanted.high && f.grain >= wanted.grain &&
         f.error <= wanted.error && (f.same_bits || !wanted.same_bits);
}

bool facts_fit(facts f, hlorun_dtype dtype) {
  return f.grain >= smallest(dtype) && facts_bound(f) <= largest(dtype) &&
         facts_bound(f) * epsilon(dtype) <= 2 * f.grain;
}

bool facts_are_tight(facts f) { return facts_bound(f) <= 128 && f.error <= 1e-3; }

facts facts_join(facts a, facts b) {
  return (facts){fmin(a.low, b.low), fmax(a.high, b.high), fmin(a.grain, b.grain),
                 fmax(a.error, b.error), a.same_bits && b.same_bits};
}

facts facts_negate(facts f) { return (facts){-f.high, -f.low, f.grain, f.error, false}; }

facts facts_add(facts a, facts b) {
  return (facts){a.low + b.low, a.high + b.high, fmin(a.grain, b.grain), a.error + b.error, false};
}

facts facts_multiply(facts a, facts b) {
  double corners[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
  return (facts){fmin(fmin(corners[0], corners[1]), fmin(corners[2], corners[3])),
                 fmax(fmax(corners[0], corners[1]), fmax(corners[2], corners[3])),
                 a.grain * b.grain, a.error * facts_bound(b) + b.error * facts_bound(a), false};
}

facts facts_maximum(facts a, facts b) {
  facts f = facts_join(a, b);
  if (isfinite(facts_bound(f))) f.low = fmax(a.low, b.low);
  f.same_bits = false;
  return f;
}

facts facts_minimum(facts a, facts b) {
  return facts_negate(facts_maximum(facts_negate(a), facts_negate(b)));
}

facts facts_sum(facts term, int64_t count) {
  double n = (double)count;
  return (facts){n * fmin(term.low, 0), n * fmax(term.high, 0), term.grain, n * term.error, false};
}

facts facts_round(facts f, hlorun_dtype dtype, double ulps) {
  if (facts_fit(f, dtype)) return f;
  double slack = ulps * epsilon(dtype) * fmax(facts_bound(f), smallest(dtype));
  return (facts){f.low - slack, f.high + slack, 0, f.error + slack, false};
}

facts facts_convert(facts f, hlorun_dtype dtype) {
  if (f.error == 0 && facts_bound(f) > largest(dtype)) return facts_wild();
  facts rounded = facts_round(f, dtype, 1);
  if (f.error == 0) rounded.error = 0;
  rounded.same_bits = false;
  return rounded;
}
