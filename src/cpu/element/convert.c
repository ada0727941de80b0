// Conversions between element types. Each rounds once, and those from floats to integers saturate.
#include <math.h>

#include "cpu/element/kinds.h"

kir_value element_extend(kir_builder *k, kir_value x, int bits, bool is_signed) {
  if (bits >= 32) return x;
  if (!is_signed) return kir_binary_imm(k, KIR_AND, x, ((int64_t)1 << bits) - 1);
  return kir_binary_imm(k, KIR_SAR, kir_binary_imm(k, KIR_SHL, x, 32 - bits), 32 - bits);
}

static kir_value round_to_bf16(kir_builder *k, kir_value x) {
  kir_value bits = kir_convert(k, KIR_BITCAST, KIR_I32, x);
  kir_value odd = kir_binary_imm(k, KIR_AND, kir_binary_imm(k, KIR_SHR, bits, 16), 1);
  kir_value rounded = kir_add(k, kir_binary_imm(k, KIR_ADD, bits, 0x7FFF), odd);
  kir_value quiet = kir_binary_imm(k, KIR_OR, bits, 0x400000);
  bits = kir_select(k, kir_compare(k, KIR_NE, x, x), quiet, rounded);
  return kir_convert(k, KIR_BITCAST, KIR_F32, kir_binary_imm(k, KIR_AND, bits, ~0xFFFF));
}

kir_value element_narrow(kir_builder *k, hlorun_dtype dtype, kir_value x) {
  if (dtype == HLORUN_BF16) return round_to_bf16(k, x);
  if (dtype == HLORUN_F16)
    return element_float_from_bits(k, dtype, element_float_to_bits(k, dtype, x));
  return element_extend(k, x, dtype_bits(dtype), dtype_is_signed(dtype));
}

static kir_value integer_to_integer(kir_builder *k, hlorun_dtype from, hlorun_dtype to,
                                    kir_value x) {
  bool is_signed = dtype_is_signed(from);
  if (dtype_size(to) == 8)
    return kir_convert(k, is_signed ? KIR_SIGN_EXTEND : KIR_ZERO_EXTEND, KIR_I64, x);
  if (dtype_size(from) < dtype_size(to) && (!is_signed || dtype_is_signed(to))) return x;
  return element_narrow(k, to, kir_convert(k, KIR_TRUNCATE, KIR_I32, x));
}

// Cuts toward zero, and sets the last bit if anything was lost. Rounding that to a still narrower
// type gives what rounding the double would.
static kir_value round_to_odd(kir_builder *k, kir_value x) {
  kir_value nearest = kir_convert(k, KIR_FLOAT_RESIZE, KIR_F32, x);
  kir_value back = kir_convert(k, KIR_FLOAT_RESIZE, KIR_F64, nearest);
  kir_value bits = kir_convert(k, KIR_BITCAST, KIR_I32, nearest);
  kir_value size = kir_abs(k, x);
  kir_value grew = kir_compare(k, KIR_GT, kir_abs(k, back), size);
  kir_value cut = kir_select(k, grew, kir_binary_imm(k, KIR_SUB, bits, 1), bits);
  kir_value odd = kir_binary_imm(k, KIR_OR, cut, 1);
  bits = kir_select(k, kir_compare(k, KIR_EQ, back, x), bits, odd);
  return kir_convert(k, KIR_BITCAST, KIR_F32, bits);
}

static kir_value float_to_float(kir_builder *k, hlorun_dtype from, hlorun_dtype to, kir_value x) {
  if (dtype_size(to) >= 4) return kir_convert(k, KIR_FLOAT_RESIZE, element_in_registers(to), x);
  return element_narrow(k, to, from == HLORUN_F64 ? round_to_odd(k, x) : x);
}

// Halves what is too large for a signed conversion, keeping the lost bit so that it still rounds.
static kir_value large_unsigned_to_float(kir_builder *k, kir_element to, kir_value x) {
  kir_value is_large = compare_to_bits(k, KIR_LT, x, 0);
  kir_value last_bit = kir_binary_imm(k, KIR_AND, x, 1);
  kir_value half = kir_binary(k, KIR_OR, kir_binary_imm(k, KIR_SHR, x, 1), last_bit);
  kir_value y = kir_convert(k, KIR_INT_TO_FLOAT, to, kir_select(k, is_large, half, x));
  return kir_select(k, is_large, kir_add(k, y, y), y);
}

static kir_value integer_to_register(kir_builder *k, hlorun_dtype from, kir_element to,
                                     kir_value x) {
  if (from == HLORUN_U32 && to == KIR_F64) {
    kir_value y = kir_convert(k, KIR_INT_TO_FLOAT, to, kir_binary_imm(k, KIR_XOR, x, INT32_MIN));
    return kir_add(k, y, float_like(k, y, 0x1p31));
  }
  if (from == HLORUN_U32 || from == HLORUN_U64) return large_unsigned_to_float(k, to, x);
  return kir_convert(k, KIR_INT_TO_FLOAT, to, x);
}

// Rounds a 64-bit integer to odd where a double could not hold it.
static kir_value fit_to_double(kir_builder *k, hlorun_dtype dtype, kir_value x) {
  enum { LOST = 0x7FF };
  kir_value sticky = kir_binary_imm(k, KIR_ADD, kir_binary_imm(k, KIR_AND, x, LOST), LOST);
  kir_value odd = kir_binary_imm(k, KIR_AND, kir_binary(k, KIR_OR, x, sticky), ~(int64_t)LOST);
  kir_value size = dtype_is_signed(dtype) ? kir_abs(k, x) : x;
  return kir_select(k, compare_to_bits(k, KIR_BELOW, size, (int64_t)1 << 53), x, odd);
}

// An f16 overflows long before an f32 starts to round, so only bf16 could round twice.
static kir_value integer_to_float(kir_builder *k, hlorun_dtype from, hlorun_dtype to, kir_value x) {
  if (to != HLORUN_BF16 || dtype_size(from) < 4)
    return element_narrow(k, to, integer_to_register(k, from, element_in_registers(to), x));
  if (dtype_size(from) == 8) x = fit_to_double(k, from, x);
  return float_to_float(k, HLORUN_F64, to, integer_to_register(k, from, KIR_F64, x));
}

static kir_value float_to_integer(kir_builder *k, hlorun_dtype to, kir_value x) {
  kir_element element = element_in_registers(to);
  int bits = dtype_bits(to);
  bool is_signed = dtype_is_signed(to);
  double half_range = ldexp(1, bits - 1);
  uint64_t largest = UINT64_MAX >> (64 - bits + is_signed);
  // This also turns a NaN into the lower bound.
  kir_value raised =
      kir_binary(k, KIR_PICK_GREATER, x, float_like(k, x, is_signed ? -half_range : 0));
  kir_value n = kir_convert(k, KIR_FLOAT_TO_INT, element, raised);
  if (!is_signed && bits >= 32) {
    kir_value excess = kir_sub(k, x, float_like(k, x, half_range));
    kir_value large = kir_binary_imm(k, KIR_XOR, kir_convert(k, KIR_FLOAT_TO_INT, element, excess),
                                     (int64_t) ~(largest >> 1));
    n = kir_select(k, compare_to_float(k, KIR_GE, x, half_range), large, n);
  }
  kir_value overflows = compare_to_float(k, KIR_GE, x, is_signed ? half_range : 2 * half_range);
  n = kir_select(k, overflows, bits_like(k, n, (int64_t)largest), n);
  if (!is_signed) return n;
  kir_value zero = bits_like(k, n, 0);
  return kir_select(k, kir_compare(k, KIR_EQ, x, x), n, zero);
}

static kir_value boolean_to_number(kir_builder *k, hlorun_dtype to, kir_value x) {
  kir_type type = kir_scalar(element_in_registers(to));
  kir_value one = dtype_is_float(to) ? kir_float(k, type, 1) : kir_bits(k, type, 1);
  return kir_select(k, x, one, kir_bits(k, type, 0));
}

kir_value element_convert(kir_builder *k, hlorun_dtype from, hlorun_dtype to, kir_value x) {
  if (from == to) return x;
  if (from == HLORUN_BOOL) return boolean_to_number(k, to, x);
  if (to == HLORUN_BOOL) return compare_to_bits(k, KIR_NE, x, 0);
  if (dtype_is_float(from))
    return dtype_is_float(to) ? float_to_float(k, from, to, x) : float_to_integer(k, to, x);
  return dtype_is_float(to) ? integer_to_float(k, from, to, x) : integer_to_integer(k, from, to, x);
}
