// The elements of a literal.
#include <stdio.h>
#include <stdlib.h>

#include "read/mlir_text/attributes.h"

enum {
  DECISIVE_DIGITS = 800,  // the rest can only break a tie between two doubles
  EXACT_DIGITS = 15,      // an integer of this many is a double
  HUGE_EXPONENT = 1000000000
};

// digits * 10^exponent
typedef struct {
  char digits[DECISIVE_DIGITS + 32];
  int count;
  int64_t exponent;
  uint64_t integer;  // the digits, while they are few
} decimal;

static const char *scan_digits(const parser *p, const char *at, bool is_fraction, decimal *d) {
  for (; is_digit(char_at(p, at)); at++) {
    d->exponent -= is_fraction;
    if (d->count > DECISIVE_DIGITS) {
      d->exponent++;
      if (*at != '0') d->digits[DECISIVE_DIGITS] = '1';
    } else if (d->count > 0 || *at != '0') {
      d->digits[d->count++] = *at;
      d->integer = d->integer * 10 + (uint64_t)(*at - '0');
    }
  }
  return at;
}

static const char *scan_exponent(const parser *p, const char *at, decimal *d) {
  if (char_at(p, at) != 'e' && char_at(p, at) != 'E') return at;
  char sign = char_at(p, at + 1);
  const char *next = at + 1 + (sign == '-' || sign == '+');
  if (!is_digit(char_at(p, next))) return at;
  int64_t exponent = 0;
  for (; is_digit(char_at(p, next)); next++)
    exponent = min_i64(exponent * 10 + (*next - '0'), HUGE_EXPONENT);
  d->exponent += sign == '-' ? -exponent : exponent;
  return next;
}

static double nearest_double(decimal *d) {
  static const double exact_powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                        1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                        1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
  if (d->count == 0) return 0;
  // With both factors exact, one operation rounds correctly.
  if (d->count <= EXACT_DIGITS && llabs(d->exponent) < (int64_t)COUNT_OF(exact_powers)) {
    double power = exact_powers[llabs(d->exponent)];
    return d->exponent < 0 ? (double)d->integer / power : (double)d->integer * power;
  }
  // Written with no decimal point, whose character depends on the locale.
  (void)snprintf(d->digits + d->count, sizeof d->digits - (size_t)d->count, "e%lld",
                 (long long)d->exponent);
  return strtod(d->digits, NULL);
}

static bool parse_float_bits(parser *p, hlorun_dtype dtype, void *element) {
  const char *start = p->at;
  uint64_t bits = 0;
  CHECK(parse_magnitude(p, &bits));
  if (bits > UINT64_MAX >> (64 - dtype_bits(dtype)))
    return INVALID(p, start, "this value has more bits than %s", dtype_name(dtype));
  memcpy(element, &bits, (size_t)dtype_size(dtype));  // all supported processors are little-endian
  return true;
}

static bool parse_float(parser *p, hlorun_dtype dtype, void *element) {
  if (peek(p) == '0' && char_at(p, p->at + 1) == 'x') return parse_float_bits(p, dtype, element);
  bool negative = accept_char(p, '-');
  if (!is_digit(peek(p))) return EXPECTED(p, "a number");
  decimal d;  // its digits are not cleared: that would take longer than all the rest
  d.count = 0;
  d.exponent = 0;
  d.integer = 0;
  const char *at = scan_digits(p, p->at, false, &d);
  if (char_at(p, at) == '.') at = scan_digits(p, at + 1, true, &d);
  seek(p, scan_exponent(p, at, &d));
  double value = nearest_double(&d);
  dtype_store_float(dtype, element, negative ? -value : value);
  return true;
}

// MLIR's i8 has no sign of its own, so it may be written from -128 to 255.
static bool parse_fitting_integer(parser *p, hlorun_dtype dtype, void *element) {
  const char *start = p->at;
  bool negative = accept_char(p, '-');
  uint64_t magnitude = 0;
  CHECK(parse_magnitude(p, &magnitude));
  uint64_t largest = UINT64_MAX >> (64 - dtype_bits(dtype));
  if (negative) largest = dtype_kind_of(dtype) == DTYPE_UNSIGNED ? 0 : largest / 2 + 1;
  if (magnitude > largest)
    return INVALID(p, start, "this value does not fit in %s", dtype_name(dtype));
  dtype_store_integer(dtype, element, (int64_t)(negative ? 0 - magnitude : magnitude));
  return true;
}

bool parse_element(parser *p, hlorun_dtype dtype, void *element) {
  if (dtype_is_float(dtype)) return parse_float(p, dtype, element);
  if (dtype == HLORUN_BOOL && is_letter(peek(p))) return parse_bool(p, element);
  if (dtype_kind_of(dtype) != DTYPE_COMPLEX) return parse_fitting_integer(p, dtype, element);
  hlorun_dtype part = dtype_real_part(dtype);
  return expect_char(p, '(') && parse_float(p, part, element) && expect_char(p, ',') &&
         parse_float(p, part, (char *)element + dtype_size(part)) && expect_char(p, ')');
}
