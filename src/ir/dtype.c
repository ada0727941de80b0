// Element types, and single elements of them.
#include <math.h>
#include <string.h>

#include "ir/type.h"

static const struct {
  const char *name;
  dtype_kind kind;
  int bits, mantissa_bits;
} dtypes[] = {
    [HLORUN_DTYPE_NONE] = {"none", DTYPE_BOOL, 0, 0},
    [HLORUN_BOOL] = {"i1", DTYPE_BOOL, 1, 0},
    [HLORUN_I8] = {"i8", DTYPE_SIGNED, 8, 0},
    [HLORUN_I16] = {"i16", DTYPE_SIGNED, 16, 0},
    [HLORUN_I32] = {"i32", DTYPE_SIGNED, 32, 0},
    [HLORUN_I64] = {"i64", DTYPE_SIGNED, 64, 0},
    [HLORUN_U8] = {"ui8", DTYPE_UNSIGNED, 8, 0},
    [HLORUN_U16] = {"ui16", DTYPE_UNSIGNED, 16, 0},
    [HLORUN_U32] = {"ui32", DTYPE_UNSIGNED, 32, 0},
    [HLORUN_U64] = {"ui64", DTYPE_UNSIGNED, 64, 0},
    [HLORUN_F16] = {"f16", DTYPE_FLOAT, 16, 10},
    [HLORUN_BF16] = {"bf16", DTYPE_FLOAT, 16, 7},
    [HLORUN_F32] = {"f32", DTYPE_FLOAT, 32, 23},
    [HLORUN_F64] = {"f64", DTYPE_FLOAT, 64, 52},
    [HLORUN_C64] = {"complex<f32>", DTYPE_COMPLEX, 64, 0},
    [HLORUN_C128] = {"complex<f64>", DTYPE_COMPLEX, 128, 0},
};

dtype_kind dtype_kind_of(hlorun_dtype dtype) { return dtypes[dtype].kind; }
int dtype_size(hlorun_dtype dtype) { return (dtypes[dtype].bits + 7) / 8; }
int dtype_bits(hlorun_dtype dtype) { return dtypes[dtype].bits; }
int dtype_mantissa_bits(hlorun_dtype dtype) { return dtypes[dtype].mantissa_bits; }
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

enum { HALF_SIGN = 0x8000, DOUBLE_MANTISSA_BITS = 52, DOUBLE_BIAS = 1023 };

// The 16-bit formats differ only in how they share their bits out.
static int half_bias(int mantissa_bits) { return (1 << (14 - mantissa_bits)) - 1; }
static unsigned half_infinity(int mantissa_bits) { return HALF_SIGN - (1U << mantissa_bits); }

static double power_of_two(int exponent) {
  uint64_t bits = (uint64_t)(exponent + DOUBLE_BIAS) << DOUBLE_MANTISSA_BITS;
  return LOAD(double, &bits);
}

static double decode_half(unsigned bits, int mantissa_bits) {
  unsigned magnitude = bits & ~(unsigned)HALF_SIGN;
  double value = magnitude == half_infinity(mantissa_bits) ? INFINITY : NAN;
  if (magnitude < half_infinity(mantissa_bits)) {
    unsigned exponent = (unsigned)max_i64(magnitude >> mantissa_bits, 1);
    unsigned significand = magnitude - ((exponent - 1) << mantissa_bits);
    value = significand * power_of_two((int)exponent - half_bias(mantissa_bits) - mantissa_bits);
  }
  return bits & HALF_SIGN ? -value : value;
}

// In integers, so that the caller's rounding mode has no say.
static unsigned encode_half(double value, int mantissa_bits) {
  unsigned sign = signbit(value) ? HALF_SIGN : 0;
  unsigned infinity = half_infinity(mantissa_bits);
  if (isnan(value)) return sign | infinity | 1U << (mantissa_bits - 1);
  uint64_t bits = LOAD(uint64_t, &value) & INT64_MAX;
  uint64_t hidden_bit = (uint64_t)1 << DOUBLE_MANTISSA_BITS;
  int64_t exponent =
      (int64_t)(bits >> DOUBLE_MANTISSA_BITS) - DOUBLE_BIAS + half_bias(mantissa_bits);
  int64_t dropped = DOUBLE_MANTISSA_BITS - mantissa_bits + max_i64(1 - exponent, 0);
  if (dropped > DOUBLE_MANTISSA_BITS + 1) return sign;
  uint64_t significand = (bits & (hidden_bit - 1)) | hidden_bit;
  significand += ((uint64_t)1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
  // The hidden bit, and a carry from rounding, add into the exponent.
  int64_t magnitude =
      (max_i64(exponent - 1, 0) << mantissa_bits) + (int64_t)(significand >> dropped);
  return sign | (unsigned)min_i64(magnitude, infinity);
}

double dtype_load_float(hlorun_dtype dtype, const void *element) {
  if (dtype == HLORUN_F32) return LOAD(float, element);
  if (dtype == HLORUN_F64) return LOAD(double, element);
  return decode_half(LOAD(uint16_t, element), dtypes[dtype].mantissa_bits);
}

int64_t dtype_load_integer(hlorun_dtype dtype, const void *element) {
  switch (dtype) {
    case HLORUN_BOOL: return LOAD(uint8_t, element) != 0;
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
    case 8: STORE(uint8_t, element, bits); break;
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
    store_bits(dtype, element, encode_half(value, dtypes[dtype].mantissa_bits));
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
