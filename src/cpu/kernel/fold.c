// Computes the ops whose operands are all constants.
#include <math.h>

#include "cpu/kernel/nodes.h"

// One lane of an op.
typedef struct lane_op {
  kir_op op;
  kir_element result, operand;  // `operand` is a's element
  int64_t a, b, c, imm;
} lane_op;

static uint64_t multiply_high(uint64_t a, uint64_t b, int width) {
  if (width == 32) return a * b >> 32;
  uint64_t a_low = (uint32_t)a;
  uint64_t b_low = (uint32_t)b;
  uint64_t middle = (a >> 32) * b_low + (a_low * b_low >> 32);
  uint64_t carry = (a_low * (b >> 32) + (uint32_t)middle) >> 32;
  return (a >> 32) * (b >> 32) + (middle >> 32) + carry;
}

static uint64_t fold_division(const lane_op *x, uint64_t a, uint64_t b) {
  if (b == 0) return 0;  // not allowed at run time, so this is code that never runs
  switch (x->op) {
    case KIR_UDIV: return a / b;
    case KIR_UREM: return a % b;
    case KIR_SDIV: return x->b == -1 ? 0 - a : (uint64_t)(x->a / x->b);
    default: return x->b == -1 ? 0 : (uint64_t)(x->a % x->b);
  }
}

static uint64_t fold_integer(const lane_op *x) {
  int width = kir_element_bits(x->operand);
  uint64_t a = kir_unsigned_bits(x->operand, x->a);
  uint64_t b = kir_unsigned_bits(x->operand, x->b);
  int shift = (int)(b % (uint64_t)width);
  switch (x->op) {
    case KIR_ADD: return a + b;
    case KIR_SUB: return a - b;
    case KIR_MUL: return a * b;
    case KIR_UMUL_HIGH: return multiply_high(a, b, width);
    case KIR_SMIN: return (uint64_t)min_i64(x->a, x->b);
    case KIR_SMAX: return (uint64_t)max_i64(x->a, x->b);
    case KIR_UMIN: return a < b ? a : b;
    case KIR_UMAX: return a > b ? a : b;
    case KIR_SHL: return a << shift;
    case KIR_SHR: return a >> shift;
    case KIR_SAR: return (uint64_t)(x->a >> shift);
    case KIR_ROTL: return a << x->imm | a >> (width - x->imm);
    case KIR_POPCOUNT: return (uint64_t)__builtin_popcountll(a);
    case KIR_CLZ: return (uint64_t)(a ? __builtin_clzll(a) + width - 64 : width);
    case KIR_ZERO_EXTEND: return a;
    default: return fold_division(x, a, b);
  }
}

static double round_as(kir_rounding mode, double a) {
  switch (mode) {
    case KIR_DOWN: return floor(a);
    case KIR_UP: return ceil(a);
    case KIR_TOWARD_ZERO: return trunc(a);
    default: return nearbyint(a);
  }
}

// Rounding to double and then to float is harmless for all of these but the multiply-add.
static double fold_float(const lane_op *x) {
  double a = kir_bits_to_float(x->operand, x->a);
  double b = kir_bits_to_float(x->operand, x->b);
  double c = kir_bits_to_float(x->operand, x->c);
  switch (x->op) {
    case KIR_ADD: return a + b;
    case KIR_SUB: return a - b;
    case KIR_MUL: return a * b;
    case KIR_DIV: return a / b;
    case KIR_SQRT: return a < 0 ? NAN : sqrt(a);
    case KIR_ROUND: return round_as((kir_rounding)x->imm, a);
    case KIR_PICK_LESS: return a < b ? a : b;
    case KIR_PICK_GREATER: return a > b ? a : b;
    case KIR_FMA:
      if (x->imm & KIR_NEGATE_PRODUCT) a = -a;
      if (x->imm & KIR_NEGATE_ADDEND) c = -c;
      return x->operand == KIR_F32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c);
    default: return a;
  }
}

static bool fold_compare(const lane_op *x) {
  bool less = x->a < x->b;
  bool greater = x->a > x->b;
  bool equal = x->a == x->b;
  if (kir_is_float(x->operand)) {
    double a = kir_bits_to_float(x->operand, x->a);
    double b = kir_bits_to_float(x->operand, x->b);
    less = a < b;
    greater = a > b;
    equal = a == b;
  }
  switch ((kir_condition)x->imm) {
    case KIR_EQ: return equal;
    case KIR_NE: return !equal;
    case KIR_LT: return less;
    case KIR_LE: return less || equal;
    case KIR_GT: return greater;
    case KIR_GE: return greater || equal;
    case KIR_BELOW: return (uint64_t)x->a < (uint64_t)x->b;
    case KIR_BELOW_EQ: return (uint64_t)x->a <= (uint64_t)x->b;
    case KIR_ABOVE: return (uint64_t)x->a > (uint64_t)x->b;
    default: return (uint64_t)x->a >= (uint64_t)x->b;
  }
}

static int64_t fold_lane(const lane_op *x) {
  switch (x->op) {
    case KIR_AND: return x->a & x->b;
    case KIR_OR: return x->a | x->b;
    case KIR_XOR: return x->a ^ x->b;
    case KIR_AND_NOT: return x->a & ~x->b;
    case KIR_COMPARE: return fold_compare(x);
    case KIR_SELECT: return x->a ? x->b : x->c;
    case KIR_BITCAST:
    case KIR_SIGN_EXTEND:
    case KIR_TRUNCATE: return x->a;
    case KIR_INT_TO_FLOAT:
      return kir_float_to_bits(x->result, x->result == KIR_F32 ? (float)x->a : (double)x->a);
    case KIR_FLOAT_TO_INT: {
      double a = kir_bits_to_float(x->operand, x->a);
      return a >= -0x1p63 && a < 0x1p63 ? (int64_t)a : 0;
    }
    default:
      return kir_is_float(x->operand) ? kir_float_to_bits(x->result, fold_float(x))
                                      : (int64_t)fold_integer(x);
  }
}

kir_value kir_fold(kir_builder *k, const kir_node *n) {
  const kir_node *a = kir_node_at(k, n->a);
  if (!kir_node_is_constant(a)) return 0;
  const kir_node *b = n->b ? kir_node_at(k, n->b) : a;
  const kir_node *c = n->c ? kir_node_at(k, n->c) : a;
  if (!kir_node_is_constant(b) || !kir_node_is_constant(c) || n->op == KIR_CALL ||
      n->op == KIR_PATCH)
    return 0;
  if (n->op == KIR_HALF_TO_FLOAT || n->op == KIR_FLOAT_TO_HALF) return kir_expand(k, n);
  int64_t bits[KIR_MAX_REGISTER_LANES] = {0};
  for (int i = 0; i < n->type.lanes; i++)
    bits[i] =
        fold_lane(&(lane_op){n->op, n->type.element, a->type.element, kir_constant_lane(k, a, i),
                             kir_constant_lane(k, b, i), kir_constant_lane(k, c, i), n->imm});
  return kir_constant_lanes(k, n->type, bits);
}
