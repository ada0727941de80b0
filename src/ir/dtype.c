// Element types, and single elements of them.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ir/type.h"

static const struct {
  const char *name;
  dtype_kind kind;
  int bits;
  float_format format;
} dtypes[DTYPE_COUNT] = {
    [HLORUN_DTYPE_NONE] = {"none", DTYPE_BOOL, 0, {0}},
    [HLORUN_BOOL] = {"i1", DTYPE_BOOL, 1, {0}},
    [HLORUN_I2] = {"i2", DTYPE_SIGNED, 2, {0}},
    [HLORUN_I4] = {"i4", DTYPE_SIGNED, 4, {0}},
    [HLORUN_I8] = {"i8", DTYPE_SIGNED, 8, {0}},
    [HLORUN_I16] = {"i16", DTYPE_SIGNED, 16, {0}},
    [HLORUN_I32] = {"i32", DTYPE_SIGNED, 32, {0}},
    [HLORUN_I64] = {"i64", DTYPE_SIGNED, 64, {0}},
    [HLORUN_U2] = {"ui2", DTYPE_UNSIGNED, 2, {0}},
    [HLORUN_U4] = {"ui4", DTYPE_UNSIGNED, 4, {0}},
    [HLORUN_U8] = {"ui8", DTYPE_UNSIGNED, 8, {0}},
    [HLORUN_U16] = {"ui16", DTYPE_UNSIGNED, 16, {0}},
    [HLORUN_U32] = {"ui32", DTYPE_UNSIGNED, 32, {0}},
    [HLORUN_U64] = {"ui64", DTYPE_UNSIGNED, 64, {0}},
    [HLORUN_F4E2M1FN] = {"f4E2M1FN", DTYPE_FLOAT, 4, {2, 1, 1, FLOAT_FINITE}},
    [HLORUN_F6E2M3FN] = {"f6E2M3FN", DTYPE_FLOAT, 6, {2, 3, 1, FLOAT_FINITE}},
    [HLORUN_F6E3M2FN] = {"f6E3M2FN", DTYPE_FLOAT, 6, {3, 2, 3, FLOAT_FINITE}},
    [HLORUN_F8E3M4] = {"f8E3M4", DTYPE_FLOAT, 8, {3, 4, 3, FLOAT_IEEE}},
    [HLORUN_F8E4M3] = {"f8E4M3", DTYPE_FLOAT, 8, {4, 3, 7, FLOAT_IEEE}},
    [HLORUN_F8E4M3FN] = {"f8E4M3FN", DTYPE_FLOAT, 8, {4, 3, 7, FLOAT_NAN_AT_TOP}},
    [HLORUN_F8E4M3FNUZ] = {"f8E4M3FNUZ", DTYPE_FLOAT, 8, {4, 3, 8, FLOAT_NAN_AT_ZERO}},
    [HLORUN_F8E4M3B11FNUZ] = {"f8E4M3B11FNUZ", DTYPE_FLOAT, 8, {4, 3, 11, FLOAT_NAN_AT_ZERO}},
    [HLORUN_F8E5M2] = {"f8E5M2", DTYPE_FLOAT, 8, {5, 2, 15, FLOAT_IEEE}},
    [HLORUN_F8E5M2FNUZ] = {"f8E5M2FNUZ", DTYPE_FLOAT, 8, {5, 2, 16, FLOAT_NAN_AT_ZERO}},
    [HLORUN_F8E8M0FNU] = {"f8E8M0FNU", DTYPE_FLOAT, 8, {8, 0, 127, FLOAT_POWER_OF_TWO}},
    [HLORUN_F16] = {"f16", DTYPE_FLOAT, 16, {5, 10, 15, FLOAT_IEEE}},
    [HLORUN_BF16] = {"bf16", DTYPE_FLOAT, 16, {8, 7, 127, FLOAT_IEEE}},
    [HLORUN_TF32] = {"tf32", DTYPE_FLOAT, 32, {8, 10, 127, FLOAT_IEEE}},
    [HLORUN_F32] = {"f32", DTYPE_FLOAT, 32, {8, 23, 127, FLOAT_IEEE}},
    [HLORUN_F64] = {"f64", DTYPE_FLOAT, 64, {11, 52, 1023, FLOAT_IEEE}},
    [HLORUN_C64] = {"complex<f32>", DTYPE_COMPLEX, 64, {0}},
    [HLORUN_C128] = {"complex<f64>", DTYPE_COMPLEX, 128, {0}},
};

float_format dtype_float_format(hlorun_dtype dtype) { return dtypes[dtype].format; }
dtype_kind dtype_kind_of(hlorun_dtype dtype) { return dtypes[dtype].kind; }
int dtype_size(hlorun_dtype dtype) { return (dtypes[dtype].bits + 7) / 8; }
int dtype_bits(hlorun_dtype dtype) { return dtypes[dtype].bits; }
int dtype_mantissa_bits(hlorun_dtype dtype) { return dtypes[dtype].format.mantissa_bits; }
const char *dtype_name(hlorun_dtype dtype) { return dtypes[dtype].name; }

hlorun_dtype dtype_lookup(const char *name, size_t length) {
  for (size_t i = COUNT_OF(dtypes) - 1; i > HLORUN_DTYPE_NONE; i--)
    if (strlen(dtypes[i].name) == length && memcmp(dtypes[i].name, name, length) == 0)
      return (hlorun_dtype)i;
  return HLORUN_DTYPE_NONE;
}

hlorun_dtype dtype_real_part(hlorun_dtype dtype) {
  if (dtype == HLORUN_C64) return HLORUN_F32;
  return dtype == HLORUN_C128 ? HLORUN_F64 : dtype;
}

#define LOAD(type, element) (*(type *)memcpy(&(type){0}, element, sizeof(type)))
#define STORE(type, element, value) memcpy(element, &(type){(type)(value)}, sizeof(type))

enum { DOUBLE_MANTISSA_BITS = 52, DOUBLE_BIAS = 1023 };

static double power_of_two(int exponent) {
  uint64_t bits = (uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_MANTISSA_BITS;
  return LOAD(double, &bits);
}

// The formats narrower than f32 differ only in how they share their bits out.
static unsigned sign_bit(const float_format *f) {
  return 1U << (f->exponent_bits + f->mantissa_bits);
}

static unsigned largest_finite(const float_format *f) {
  if (f->specials == FLOAT_IEEE) return sign_bit(f) - (1U << f->mantissa_bits) - 1;
  return sign_bit(f) - 1 - (f->specials == FLOAT_NAN_AT_TOP || f->specials == FLOAT_POWER_OF_TWO);
}

static double decode_narrow(unsigned bits, const float_format *f) {
  unsigned magnitude = bits & (sign_bit(f) - 1);
  bool negative = bits & sign_bit(f);
  double value = 0;
  if (magnitude > largest_finite(f)) {
    value = f->specials == FLOAT_IEEE && magnitude == largest_finite(f) + 1 ? INFINITY : NAN;
  } else if (f->specials == FLOAT_POWER_OF_TWO) {
    value = power_of_two((int)magnitude - f->bias);
  } else if (f->specials == FLOAT_NAN_AT_ZERO && negative && magnitude == 0) {
    value = NAN;
  } else {
    unsigned exponent = (unsigned)max_i64(magnitude >> f->mantissa_bits, 1);
    unsigned significand = magnitude - ((exponent - 1) << f->mantissa_bits);
    value = significand * power_of_two((int)exponent - f->bias - f->mantissa_bits);
  }
  return negative ? -value : value;
}

// In integers, so that the caller's rounding mode has no say. It may be beyond the largest.
static int64_t round_magnitude(double value, const float_format *f) {
  uint64_t bits = LOAD(uint64_t, &value) & INT64_MAX;
  uint64_t hidden_bit = (uint64_t)1 << DOUBLE_MANTISSA_BITS;
  int64_t exponent = (int64_t)(bits >> DOUBLE_MANTISSA_BITS) - DOUBLE_BIAS + f->bias;
  int64_t dropped = DOUBLE_MANTISSA_BITS - f->mantissa_bits + max_i64(1 - exponent, 0);
  if (dropped > DOUBLE_MANTISSA_BITS + 1) return 0;
  uint64_t significand = (bits & (hidden_bit - 1)) | hidden_bit;
  significand += ((uint64_t)1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
  // The hidden bit, and a carry from rounding, add into the exponent.
  return (max_i64(exponent - 1, 0) << f->mantissa_bits) + (int64_t)(significand >> dropped);
}

static unsigned encode_narrow(double value, const float_format *f) {
  unsigned sign = signbit(value) ? sign_bit(f) : 0;
  unsigned largest = largest_finite(f);
  int64_t magnitude = round_magnitude(value, f);
  bool in_range = magnitude <= largest;
  switch (f->specials) {
    case FLOAT_IEEE:
      if (isnan(value)) return sign | (largest + 1) | 1U << (f->mantissa_bits - 1);
      break;
    case FLOAT_NAN_AT_TOP: break;
    case FLOAT_NAN_AT_ZERO:
      if (!in_range || magnitude == 0) return in_range ? 0 : sign_bit(f);
      break;
    case FLOAT_FINITE:
      if (!in_range) return isnan(value) ? sign_bit(f) : sign | largest;
      break;
    case FLOAT_POWER_OF_TWO:
      if (value < 1.5 * power_of_two(-f->bias)) magnitude = 0;  // which is no zero here
      return value > 0 && in_range ? (unsigned)magnitude : largest + 1;
  }
  return sign | (unsigned)min_i64(magnitude, largest + 1);
}

double dtype_load_float(hlorun_dtype dtype, const void *element) {
  if (dtype == HLORUN_F32 || dtype == HLORUN_TF32) return LOAD(float, element);
  if (dtype == HLORUN_F64) return LOAD(double, element);
  return decode_narrow(dtypes[dtype].bits > 8 ? LOAD(uint16_t, element) : LOAD(uint8_t, element),
                       &dtypes[dtype].format);
}

static int64_t load_sub_byte(hlorun_dtype dtype, const void *element) {
  int64_t range = 1 << dtypes[dtype].bits;
  int64_t value = LOAD(uint8_t, element) & (range - 1);
  return dtype_is_signed(dtype) && value >= range / 2 ? value - range : value;
}

int64_t dtype_load_integer(hlorun_dtype dtype, const void *element) {
  switch (dtype) {
    case HLORUN_BOOL: return LOAD(uint8_t, element) != 0;
    case HLORUN_I2:
    case HLORUN_I4:
    case HLORUN_U2:
    case HLORUN_U4: return load_sub_byte(dtype, element);
    case HLORUN_I8: return LOAD(int8_t, element);
    case HLORUN_I16: return LOAD(int16_t, element);
    case HLORUN_I32: return LOAD(int32_t, element);
    case HLORUN_U8: return LOAD(uint8_t, element);
    case HLORUN_U16: return LOAD(uint16_t, element);
    case HLORUN_U32: return LOAD(uint32_t, element);
    default: return LOAD(int64_t, element);
  }
}

static void store_bits(hlorun_dtype dtype, void *element, uint64_t bits) {
  switch (dtypes[dtype].bits) {
    case 1: STORE(uint8_t, element, bits != 0); break;
    case 2:
    case 4:
    case 6:
    case 8: STORE(uint8_t, element, bits & ((1U << dtypes[dtype].bits) - 1)); break;
    case 16: STORE(uint16_t, element, bits); break;
    case 32: STORE(uint32_t, element, bits); break;
    default: STORE(uint64_t, element, bits); break;
  }
}

static uint64_t saturate(hlorun_dtype dtype, double value) {
  if (dtype == HLORUN_BOOL) return value != 0;
  int value_bits = dtypes[dtype].bits - dtype_is_signed(dtype);
  uint64_t largest = UINT64_MAX >> (64 - value_bits);
  double bound = power_of_two(value_bits);
  if (value >= 0) return value >= bound ? largest : (uint64_t)value;
  if (isnan(value) || !dtype_is_signed(dtype)) return 0;
  return value <= -bound ? ~largest : (uint64_t)(int64_t)value;
}

void dtype_store_float(hlorun_dtype dtype, void *element, double value) {
  if (dtype == HLORUN_F32) {
    STORE(float, element, value);
  } else if (dtype == HLORUN_F64) {
    STORE(double, element, value);
  } else if (dtype_is_float(dtype)) {
    unsigned bits = encode_narrow(value, &dtypes[dtype].format);
    store_bits(dtype, element, dtype == HLORUN_TF32 ? bits << TF32_UNUSED_BITS : bits);
  } else {
    store_bits(dtype, element, saturate(dtype, value));
  }
}

void dtype_store_integer(hlorun_dtype dtype, void *element, int64_t value) {
  if (dtype == HLORUN_F32) {
    STORE(float, element, value);  // not through double, which would round twice
  } else if (dtype_is_float(dtype)) {
    dtype_store_float(dtype, element, (double)value);
  } else {
    store_bits(dtype, element, (uint64_t)value);
  }
}

int64_t dtype_highest(hlorun_dtype dtype) {
  return INT64_MAX >> max_i64(63 - dtypes[dtype].bits + dtype_is_signed(dtype), 0);
}

int64_t dtype_lowest(hlorun_dtype dtype) {
  return dtype_is_signed(dtype) ? ~dtype_highest(dtype) : 0;
}

float_spelling dtype_spell_float(hlorun_dtype dtype, const void *element) {
  size_t size = (size_t)dtype_size(dtype);
  double value = dtype_load_float(dtype, element);
  uint64_t bits = 0;
  float_spelling out;
  if (!isfinite(value)) {
    memcpy(&bits, element, size);
    (void)snprintf(out.text, sizeof out.text, "0x%" PRIX64,
                   dtype == HLORUN_TF32 ? bits >> TF32_UNUSED_BITS : bits);
    return out;
  }
  char text[40];
  // MLIR cannot round to a bare power of two, so it gets the exact value.
  hlorun_dtype rounded = dtype == HLORUN_F8E8M0FNU ? HLORUN_F64 : dtype;
  for (int decimals = 1; decimals <= 17; decimals++) {
    (void)snprintf(text, sizeof text, "%.*e", decimals, fabs(value));
    dtype_store_float(rounded, &bits, copysign(strtod(text, NULL), value));
    if (dtype_load_float(rounded, &bits) == value) break;
  }
  // The locale's decimal point, which follows the first digit, is replaced.
  (void)snprintf(out.text, sizeof out.text, "%s%c.%s", signbit(value) ? "-" : "", text[0],
                 strpbrk(text + 1, "0123456789"));
  return out;
}
