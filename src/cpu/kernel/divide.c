// Integer division by constants, as products with a scaled reciprocal. The method is that of
// Granlund and Montgomery, "Division by invariant integers using multiplication" (1994).
#include "cpu/kernel/nodes.h"

// 2^power / divisor, modulo 2^64, by long division. The divisor is at least 2.
static uint64_t divide_power_of_two(int power, uint64_t divisor, uint64_t *out_remainder) {
  uint64_t quotient = 0;
  uint64_t remainder = 1;
  for (int i = 0; i < power; i++) {
    bool fits = remainder >= divisor - remainder;
    remainder = 2 * remainder - (fits ? divisor : 0);
    quotient = 2 * quotient + fits;
  }
  *out_remainder = remainder;
  return quotient;
}

static int floor_log2(uint64_t n) { return 63 - __builtin_clzll(n); }
static bool has_one_bit(uint64_t n) { return (n & (n - 1)) == 0; }

static kir_value unsigned_quotient(kir_builder *k, kir_value a, uint64_t divisor, int width) {
  int shift = floor_log2(divisor);
  if (has_one_bit(divisor)) return kir_binary_imm(k, KIR_SHR, a, shift);
  uint64_t allowed_error = (uint64_t)1 << shift;
  uint64_t remainder = 0;
  uint64_t factor = divide_power_of_two(width + shift, divisor, &remainder) + 1;
  if (divisor - remainder <= allowed_error)
    return kir_binary_imm(k, KIR_SHR, kir_binary_imm(k, KIR_UMUL_HIGH, a, (int64_t)factor), shift);
  // The factor needs one more bit than a word has. Its top bit adds a, without overflow.
  factor = divide_power_of_two(width + shift + 1, divisor, &remainder) + 1;
  kir_value high = kir_binary_imm(k, KIR_UMUL_HIGH, a, (int64_t)factor);
  kir_value mean = kir_add(k, high, kir_binary_imm(k, KIR_SHR, kir_sub(k, a, high), 1));
  return kir_binary_imm(k, KIR_SHR, mean, shift);
}

static kir_value signed_quotient(kir_builder *k, kir_value a, uint64_t divisor, int width) {
  if (divisor == 1) return a;
  int shift = floor_log2(divisor);
  kir_value sign = kir_binary_imm(k, KIR_SAR, a, width - 1);
  if (has_one_bit(divisor)) {
    kir_value biased = kir_add(k, a, kir_binary_imm(k, KIR_SHR, sign, width - shift));
    return kir_binary_imm(k, KIR_SAR, biased, shift);
  }
  uint64_t remainder = 0;
  int64_t factor = (int64_t)(divide_power_of_two(width + shift, divisor, &remainder) + 1);
  kir_value unsigned_high = kir_binary_imm(k, KIR_UMUL_HIGH, a, factor);
  kir_value high = kir_sub(k, unsigned_high, kir_binary_imm(k, KIR_AND, sign, factor));
  return kir_sub(k, kir_binary_imm(k, KIR_SAR, high, shift), sign);
}

kir_value kir_divide_by_constant(kir_builder *k, kir_op op, kir_value a, int64_t divisor) {
  kir_element element = kir_type_of(k, a).element;
  int width = kir_element_bits(element);
  bool is_signed = op == KIR_SDIV || op == KIR_SREM;
  bool is_negative = is_signed && divisor < 0;
  uint64_t magnitude = is_negative ? 0 - (uint64_t)divisor : kir_unsigned_bits(element, divisor);
  if (op == KIR_UREM && has_one_bit(magnitude))
    return kir_binary_imm(k, KIR_AND, a, (int64_t)(magnitude - 1));
  kir_value quotient = is_signed ? signed_quotient(k, a, magnitude, width)
                                 : unsigned_quotient(k, a, magnitude, width);
  if (op == KIR_SREM || op == KIR_UREM)
    return kir_sub(k, a, kir_binary_imm(k, KIR_MUL, quotient, (int64_t)magnitude));
  return is_negative ? kir_negate(k, quotient) : quotient;
}
