// Ops that the target lacks, in terms of those that it has.
#include "cpu/kernel/nodes.h"

static kir_value shr(kir_builder *k, kir_value a, int count) {
  return kir_binary_imm(k, KIR_SHR, a, count);
}
static kir_value shl(kir_builder *k, kir_value a, int count) {
  return kir_binary_imm(k, KIR_SHL, a, count);
}
static kir_value masked(kir_builder *k, kir_value a, int64_t mask) {
  return kir_binary_imm(k, KIR_AND, a, mask);
}
static kir_value bitcast(kir_builder *k, kir_element to, kir_value a) {
  return kir_convert(k, KIR_BITCAST, to, a);
}
static kir_value float_op(kir_builder *k, kir_op op, kir_value a, double b) {
  return kir_binary(k, op, a, kir_float(k, kir_type_of(k, a), b));
}
static kir_value compare_imm(kir_builder *k, kir_condition condition, kir_value a, int64_t b) {
  return kir_compare(k, condition, a, kir_bits(k, kir_type_of(k, a), b));
}

static kir_value pick(kir_builder *k, kir_condition condition, const kir_node *n) {
  return kir_select(k, kir_compare(k, condition, n->a, n->b), n->a, n->b);
}

static kir_value shift_right_signed(kir_builder *k, const kir_node *n) {
  kir_value sign =
      kir_binary(k, KIR_SHR, kir_bits(k, n->type, kir_sign_bit(n->type.element)), n->b);
  return kir_sub(k, kir_binary(k, KIR_XOR, kir_binary(k, KIR_SHR, n->a, n->b), sign), sign);
}

static kir_value multiply_high_32(kir_builder *k, kir_value a, kir_value b) {
  kir_value a_low = masked(k, a, 0xFFFF);
  kir_value b_low = masked(k, b, 0xFFFF);
  kir_value a_high = shr(k, a, 16);
  kir_value b_high = shr(k, b, 16);
  kir_value middle = kir_fma(k, a_high, b_low, shr(k, kir_mul(k, a_low, b_low), 16));
  kir_value carry = shr(k, kir_fma(k, a_low, b_high, masked(k, middle, 0xFFFF)), 16);
  return kir_fma(k, a_high, b_high, kir_add(k, shr(k, middle, 16), carry));
}

static kir_value count_ones(kir_builder *k, kir_value x) {
  int width = kir_element_bits(kir_type_of(k, x).element);
  x = kir_sub(k, x, masked(k, shr(k, x, 1), 0x5555555555555555));
  kir_value even_pairs = masked(k, x, 0x3333333333333333);
  x = kir_add(k, even_pairs, masked(k, shr(k, x, 2), 0x3333333333333333));
  x = masked(k, kir_add(k, x, shr(k, x, 4)), 0x0F0F0F0F0F0F0F0F);
  for (int step = 8; step < width; step *= 2) x = kir_add(k, x, shr(k, x, step));
  return masked(k, x, 0x7F);
}

// Reads the count from a float's exponent. Clearing the bit under the top one keeps the conversion
// from rounding up; a negative input sets the sign above the exponent.
static kir_value count_leading_zeros_32(kir_builder *k, kir_value x) {
  kir_value sparse = kir_binary(k, KIR_AND_NOT, x, shr(k, x, 1));
  kir_value bits = bitcast(k, KIR_I32, kir_convert(k, KIR_INT_TO_FLOAT, KIR_F32, sparse));
  kir_value count = kir_sub(k, kir_bits(k, kir_scalar(KIR_I32), 127 + 31), shr(k, bits, 23));
  return kir_binary_imm(k, KIR_SMAX, kir_binary_imm(k, KIR_SMIN, count, 32), 0);
}

static kir_value count_leading_zeros_64(kir_builder *k, kir_value x) {
  for (int step = 1; step < 64; step *= 2) x = kir_binary(k, KIR_OR, x, shr(k, x, step));
  return kir_unary(k, KIR_POPCOUNT, kir_not(k, x));
}

static kir_value int32_to_double(kir_builder *k, kir_value x, bool is_signed) {
  if (is_signed) return kir_convert(k, KIR_INT_TO_FLOAT, KIR_F64, x);
  kir_value centred = kir_binary_imm(k, KIR_XOR, x, INT32_MIN);
  return float_op(k, KIR_ADD, kir_convert(k, KIR_INT_TO_FLOAT, KIR_F64, centred), 0x1p31);
}

// A double has bits to spare, so the rounded quotient never crosses an integer.
static kir_value divide_32(kir_builder *k, const kir_node *n) {
  bool is_signed = n->op == KIR_SDIV || n->op == KIR_SREM;
  kir_value dividend = int32_to_double(k, n->a, is_signed);
  kir_value ratio = kir_binary(k, KIR_DIV, dividend, int32_to_double(k, n->b, is_signed));
  if (!is_signed) ratio = float_op(k, KIR_SUB, kir_round(k, KIR_DOWN, ratio), 0x1p31);
  kir_value quotient = kir_convert(k, KIR_FLOAT_TO_INT, KIR_I32, ratio);
  if (!is_signed) quotient = kir_binary_imm(k, KIR_XOR, quotient, INT32_MIN);
  if (n->op == KIR_SDIV || n->op == KIR_UDIV) return quotient;
  return kir_sub(k, n->a, kir_mul(k, quotient, n->b));
}

// Each half becomes the low bits of a double of known exponent, so only the last sum rounds.
static kir_value int64_to_double(kir_builder *k, kir_value x) {
  kir_value low = kir_binary_imm(k, KIR_OR, masked(k, x, UINT32_MAX), 0x4330000000000000);
  kir_value high = kir_binary_imm(k, KIR_XOR, shr(k, x, 32), 0x4530000080000000);
  high = float_op(k, KIR_SUB, bitcast(k, KIR_F64, high), 0x1p84 + 0x1p63 + 0x1p52);
  return kir_add(k, high, bitcast(k, KIR_F64, low));
}

// Adding 1.5 * 2^52 to a small whole number leaves it in the low bits.
static kir_value low_bits_of_whole(kir_builder *k, kir_value x) {
  return bitcast(k, KIR_I64, float_op(k, KIR_ADD, x, 0x1.8p52));
}

static kir_value float_to_int64(kir_builder *k, kir_value x) {
  kir_value whole = kir_round(k, KIR_TOWARD_ZERO, kir_convert(k, KIR_FLOAT_RESIZE, KIR_F64, x));
  kir_value high = kir_round(k, KIR_DOWN, float_op(k, KIR_MUL, whole, 0x1p-32));
  kir_value low = kir_sub(k, whole, float_op(k, KIR_MUL, high, 0x1p32));
  low = masked(k, low_bits_of_whole(k, low), UINT32_MAX);
  return kir_binary(k, KIR_OR, low, shl(k, low_bits_of_whole(k, high), 32));
}

enum { HALF_REBIAS = (127 - 15) << 23, HALF_INFINITY = 0x7C00, HALF_NAN = 0x7E00 };

static kir_value half_to_float(kir_builder *k, kir_value half) {
  kir_value magnitude = masked(k, half, 0x7FFF);
  kir_value bits = kir_binary_imm(k, KIR_ADD, shl(k, magnitude, 13), HALF_REBIAS);
  kir_value special = kir_binary_imm(k, KIR_OR, bits, 0x7F800000);
  bits = kir_select(k, compare_imm(k, KIR_LT, magnitude, HALF_INFINITY), bits, special);
  kir_value tiny =
      float_op(k, KIR_MUL, kir_convert(k, KIR_INT_TO_FLOAT, KIR_F32, magnitude), 0x1p-24);
  kir_value is_tiny = compare_imm(k, KIR_LT, magnitude, 0x400);
  bits = kir_select(k, is_tiny, bitcast(k, KIR_I32, tiny), bits);
  return bitcast(k, KIR_F32, kir_binary(k, KIR_OR, bits, shl(k, masked(k, half, 0x8000), 16)));
}

static kir_value float_to_half(kir_builder *k, kir_value x) {
  kir_value magnitude = kir_abs(k, x);
  kir_value bits = bitcast(k, KIR_I32, magnitude);
  kir_value biased = kir_add(k, bits, masked(k, shr(k, bits, 13), 1));
  kir_value half = shr(k, kir_binary_imm(k, KIR_ADD, biased, 0xFFF - HALF_REBIAS), 13);
  half = kir_binary_imm(k, KIR_SMIN, half, HALF_INFINITY);
  // The last bit of 0.5 is worth as much as that of a subnormal half, so the sum rounds as needed.
  kir_value tiny = masked(k, bitcast(k, KIR_I32, float_op(k, KIR_ADD, magnitude, 0.5)), 0x7FF);
  half = kir_select(k, compare_imm(k, KIR_LT, bits, HALF_REBIAS + (1 << 23)), tiny, half);
  kir_value is_nan = kir_compare(k, KIR_NE, x, x);
  half = kir_select(k, is_nan, kir_bits(k, kir_scalar(KIR_I32), HALF_NAN), half);
  return kir_binary(k, KIR_OR, half, masked(k, shr(k, bitcast(k, KIR_I32, x), 16), 0x8000));
}

static kir_value expand_32(kir_builder *k, const kir_node *n) {
  switch (n->op) {
    case KIR_SDIV:
    case KIR_UDIV:
    case KIR_SREM:
    case KIR_UREM: return divide_32(k, n);
    case KIR_UMUL_HIGH: return multiply_high_32(k, n->a, n->b);
    case KIR_CLZ: return count_leading_zeros_32(k, n->a);
    default: return kir_apply_by_lane(k, n);
  }
}

static kir_value expand_64(kir_builder *k, const kir_node *n) {
  if (n->op == KIR_CLZ) return count_leading_zeros_64(k, n->a);
  if (n->op == KIR_FLOAT_TO_INT) return float_to_int64(k, n->a);
  if (n->op == KIR_INT_TO_FLOAT && kir_type_of(k, n->a).element == KIR_I64)
    return int64_to_double(k, n->a);
  return kir_apply_by_lane(k, n);
}

kir_value kir_expand(kir_builder *k, const kir_node *n) {
  if (n->op == KIR_HALF_TO_FLOAT) return half_to_float(k, n->a);
  if (n->op == KIR_FLOAT_TO_HALF) return float_to_half(k, n->a);
  if (n->type.lanes == 1) return kir_intern(k, n);
  switch (n->op) {
    case KIR_PICK_LESS:
    case KIR_SMIN: return pick(k, KIR_LT, n);
    case KIR_PICK_GREATER:
    case KIR_SMAX: return pick(k, KIR_GT, n);
    case KIR_UMIN: return pick(k, KIR_BELOW, n);
    case KIR_UMAX: return pick(k, KIR_ABOVE, n);
    case KIR_SAR: return shift_right_signed(k, n);
    case KIR_POPCOUNT: return count_ones(k, n->a);
    default: return kir_element_size(n->type.element) == 4 ? expand_32(k, n) : expand_64(k, n);
  }
}
