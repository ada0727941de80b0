// Elementwise ops on integers. Where the specification is open, the results are XLA's.
#include "cpu/element/kinds.h"

enum { EXPONENT_BITS = 6 };  // the only ones that count in a power

// x / 0 has all bits set, x % 0 is x, and the lowest value divided by -1 is itself.
static kir_value divide(kir_builder *k, element_op op, kir_value x, kir_value y) {
  bool is_signed = dtype_is_signed(op.operand);
  kir_value by_zero = compare_to_bits(k, KIR_EQ, y, 0);
  kir_value by_minus_one =
      is_signed ? compare_to_bits(k, KIR_EQ, y, -1) : kir_bits(k, kir_scalar(KIR_BOOL), false);
  kir_value one = bits_like(k, y, 1);
  kir_value divisor = kir_select(k, kir_binary(k, KIR_OR, by_zero, by_minus_one), one, y);
  if (op.opcode == IR_REMAINDER)
    return kir_select(k, by_zero, x, kir_binary(k, is_signed ? KIR_SREM : KIR_UREM, x, divisor));
  kir_value quotient = kir_binary(k, is_signed ? KIR_SDIV : KIR_UDIV, x, divisor);
  quotient = kir_select(k, by_minus_one, kir_negate(k, x), quotient);
  return kir_select(k, by_zero, bits_like(k, x, -1), quotient);
}

static kir_value power(kir_builder *k, hlorun_dtype dtype, kir_value base, kir_value exponent) {
  kir_value one = bits_like(k, base, 1);
  kir_value product = one;
  kir_value square = base;
  for (int bit = 0; bit < EXPONENT_BITS; bit++) {
    kir_value skip = compare_to_bits(k, KIR_EQ, kir_binary_imm(k, KIR_AND, exponent, 1 << bit), 0);
    product = kir_mul(k, product, kir_select(k, skip, one, square));
    square = kir_mul(k, square, square);
  }
  if (!dtype_is_signed(dtype)) return product;
  kir_value is_unit = compare_to_bits(k, KIR_EQ, kir_abs(k, base), 1);
  kir_value vanishes = kir_binary(k, KIR_AND_NOT, compare_to_bits(k, KIR_LT, exponent, 0), is_unit);
  return kir_select(k, vanishes, bits_like(k, base, 0), product);
}

// The element's bits, extended as `is_signed` says instead of as its type does.
static kir_value viewed_as(kir_builder *k, hlorun_dtype dtype, kir_value x, bool is_signed) {
  if (is_signed == dtype_is_signed(dtype)) return x;
  return element_extend(k, x, dtype_bits(dtype), is_signed);
}

static kir_value shift_in_zeros(kir_builder *k, kir_op op, int bits, kir_value x, kir_value count) {
  kir_value in_range = kir_binary_imm(k, KIR_AND, count, bits - 1);
  kir_value shifted = kir_binary(k, op, x, in_range);
  kir_value zero = bits_like(k, x, 0);
  return kir_select(k, kir_compare(k, KIR_EQ, in_range, count), shifted, zero);
}

static kir_value count_leading_zeros(kir_builder *k, hlorun_dtype dtype, kir_value x) {
  int padding = kir_element_bits(element_in_registers(dtype)) - dtype_bits(dtype);
  return kir_binary_imm(k, KIR_SUB, kir_unary(k, KIR_CLZ, viewed_as(k, dtype, x, false)), padding);
}

// The ops whose results may leave the range of a narrow type.
static kir_value apply_wrapping(kir_builder *k, element_op op, kir_value x, kir_value y) {
  hlorun_dtype dtype = op.operand;
  int bits = dtype_bits(dtype);
  switch (op.opcode) {
    case IR_ABS: return dtype_is_signed(dtype) ? kir_abs(k, x) : x;
    case IR_NEGATE: return kir_negate(k, x);
    case IR_NOT: return kir_not(k, x);
    case IR_ADD: return kir_add(k, x, y);
    case IR_SUBTRACT: return kir_sub(k, x, y);
    case IR_MULTIPLY: return kir_mul(k, x, y);
    case IR_DIVIDE: return divide(k, op, x, y);
    case IR_POWER: return power(k, dtype, x, y);
    case IR_SHIFT_LEFT: return shift_in_zeros(k, KIR_SHL, bits, x, y);
    case IR_SHIFT_RIGHT_LOGICAL:
      return shift_in_zeros(k, KIR_SHR, bits, viewed_as(k, dtype, x, false), y);
    default:
      x = viewed_as(k, dtype, x, true);
      return kir_binary(k, KIR_SAR, x, kir_binary_imm(k, KIR_UMIN, y, bits - 1));
  }
}

kir_value element_apply_integer(kir_builder *k, element_op op, kir_value x, kir_value y) {
  hlorun_dtype dtype = op.operand;
  bool is_signed = dtype_is_signed(dtype);
  switch (op.opcode) {
    case IR_AND: return kir_binary(k, KIR_AND, x, y);
    case IR_OR: return kir_binary(k, KIR_OR, x, y);
    case IR_XOR: return kir_binary(k, KIR_XOR, x, y);
    case IR_MAXIMUM: return kir_binary(k, is_signed ? KIR_SMAX : KIR_UMAX, x, y);
    case IR_MINIMUM: return kir_binary(k, is_signed ? KIR_SMIN : KIR_UMIN, x, y);
    case IR_REMAINDER: return divide(k, op, x, y);
    case IR_POPCNT: return kir_unary(k, KIR_POPCOUNT, viewed_as(k, dtype, x, false));
    case IR_COUNT_LEADING_ZEROS: return count_leading_zeros(k, dtype, x);
    case IR_SIGN:
      if (!is_signed) return kir_binary_imm(k, KIR_UMIN, x, 1);
      return kir_binary_imm(k, KIR_SMAX, kir_binary_imm(k, KIR_SMIN, x, 1), -1);
    default: return element_narrow(k, dtype, apply_wrapping(k, op, x, y));
  }
}
