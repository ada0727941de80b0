// Integer arithmetic for the analyses, which try sizes far beyond what a program's types hold.
#include "passes/refine/outline.h"

// Keeps sums from overflowing.
#define LARGEST ((int64_t)1 << 61)

static int64_t saturated_product(int64_t a, int64_t b) {
  int64_t product = 0;
  if (!__builtin_mul_overflow(a, b, &product)) return product;
  return (a < 0) == (b < 0) ? LARGEST : -LARGEST;
}

static bool apply(const ir_op *op, hlorun_dtype dtype, int64_t a, int64_t b, int64_t c,
                  int64_t *out) {
  switch (op->opcode) {
    case IR_CONSTANT: *out = dtype_load_integer(dtype, op->attrs.constant.data); break;
    case IR_BROADCAST_IN_DIM:
    case IR_CONVERT:
    case IR_RESHAPE: *out = a; break;
    case IR_ABS: *out = max_i64(a, -a); break;
    case IR_NEGATE: *out = -a; break;
    case IR_SIGN: *out = (a > 0) - (a < 0); break;
    case IR_NOT: *out = dtype == HLORUN_BOOL ? !a : ~a; break;
    case IR_ADD: *out = a + b; break;
    case IR_SUBTRACT: *out = a - b; break;
    case IR_MULTIPLY: *out = saturated_product(a, b); break;
    case IR_DIVIDE: *out = b ? a / b : -1; break;
    case IR_REMAINDER: *out = b ? a % b : a; break;
    case IR_MAXIMUM: *out = max_i64(a, b); break;
    case IR_MINIMUM: *out = min_i64(a, b); break;
    case IR_AND: *out = a & b; break;
    case IR_OR: *out = a | b; break;
    case IR_XOR: *out = a ^ b; break;
    case IR_COMPARE:
      *out = ir_direction_holds(op->attrs.compare.direction, a < b, a == b, b < a);
      break;
    case IR_SELECT: *out = a ? b : c; break;
    case IR_CLAMP: *out = min_i64(max_i64(a, b), c); break;
    default: return false;
  }
  return true;
}

static int64_t limited(int64_t value) { return min_i64(max_i64(value, -LARGEST), LARGEST); }

bool scalar_evaluate(const ir_op *op, const int64_t operands[3], int64_t *out) {
  CHECK(op->result_count == 1 && op->operand_count <= 3);
  const ir_type *type = op->results[0]->type;
  CHECK(type->count == 1 && (type->dtype == HLORUN_BOOL || dtype_is_integer(type->dtype)));
  CHECK(apply(op, type->dtype, limited(operands[0]), limited(operands[1]), limited(operands[2]),
              out));
  if (type->dtype == HLORUN_BOOL) *out = *out != 0;
  return true;
}
