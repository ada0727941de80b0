// The constraints on quantized operands and results. Each op's own inference sees only the types
// that they express; this runs after it.
#include "ir/infer.h"

bool infer_uniform_quantize(ir_inference *c) {
  REQUIRE(c, c->spec->result_types[0]->quantization, "expected a quantized result, got %s",
          TYPE_NAME(declared_type(c)));
  return yield_type(c, operand_type(c, 0));
}

bool infer_uniform_dequantize(ir_inference *c) {
  REQUIRE(c, c->op->operands[0]->type->quantization, "expected a quantized operand, got %s",
          TYPE_NAME(operand_type(c, 0)));
  return yield_type(c, operand_type(c, 0));
}

static bool is_per_axis(const ir_type *type) {
  return type->quantization && type->quantization->axis >= 0;
}

bool ir_takes_per_axis(ir_opcode opcode) {
  switch (opcode) {
    case IR_ADD:
    case IR_BITCAST_CONVERT:
    case IR_BROADCAST_IN_DIM:
    case IR_CONSTANT:
    case IR_CONVOLUTION:
    case IR_DOT_GENERAL:
    case IR_DYNAMIC_BROADCAST_IN_DIM:
    case IR_DYNAMIC_CONV:
    case IR_DYNAMIC_RESHAPE:
    case IR_GET_DIMENSION_SIZE:
    case IR_RESHAPE:
    case IR_SHAPE_OF:
    case IR_TRANSPOSE:
    case IR_UNIFORM_DEQUANTIZE:
    case IR_UNIFORM_QUANTIZE: return true;
    case IR_OPTIMIZATION_BARRIER: return false;
    default: return ir_opcode_info(opcode)->kinds == 0;
  }
}

static bool check_parameters(ir_inference *c, const ir_type *type) {
  const ir_quantization *q = type->quantization;
  if (!q) return true;
  for (int i = 0; i < q->count; i++)
    REQUIRE(c, q->zero_points[i] >= q->min && q->zero_points[i] <= q->max,
            "the zero point %" PRId64 " lies outside the storage range of %s", q->zero_points[i],
            TYPE_NAME(type));
  if (q->axis < 0) return true;
  REQUIRE(c, ir_takes_per_axis(c->op->opcode),
          "it takes only tensors that are quantized as a whole, got %s", TYPE_NAME(type));
  REQUIRE(
      c,
      type->unranked || (q->axis < type->rank && ir_dims_compatible(type->dims[q->axis], q->count)),
      "expected a scale for each index of dimension %d of %s", q->axis, TYPE_NAME(type));
  return true;
}

static bool check_same_storage(ir_inference *c, const ir_type *a, const ir_type *b) {
  REQUIRE(c, !a->quantization == !b->quantization && (!a->quantization || a->dtype == b->dtype),
          "expected both or neither quantized, with one storage type, got %s and %s", TYPE_NAME(a),
          TYPE_NAME(b));
  return true;
}

static bool check_elementwise(ir_inference *c) {
  const ir_op *op = c->op;
  const ir_type *result = op->results[0]->type;
  const ir_type *model = result->dtype == HLORUN_BOOL ? op->operands[0]->type : result;
  bool any_per_axis = false;
  for (int i = 0; i < op->operand_count; i++) {
    const ir_type *type = op->operands[i]->type;
    CHECK(type->dtype == HLORUN_BOOL || check_same_storage(c, type, model));
    any_per_axis |= is_per_axis(type);
    REQUIRE(c,
            !is_per_axis(type) ||
                (is_per_axis(result) && result->quantization->axis == type->quantization->axis),
            "the result must be quantized along the same dimension as %s", TYPE_NAME(type));
  }
  REQUIRE(c, any_per_axis || !is_per_axis(result),
          "no operand is quantized along a dimension, but %s is", TYPE_NAME(result));
  return true;
}

static int64_t elements_before(const ir_type *type, int axis) {
  int64_t count = 1;
  for (int d = 0; d < axis; d++) {
    if (type->dims[d] == IR_DYNAMIC) return IR_DYNAMIC;
    count *= type->dims[d];
  }
  return count;
}

static bool axis_follows(const ir_op *op, const ir_type *from, const ir_type *to) {
  int before = from->quantization->axis;
  int after = to->quantization->axis;
  if (before < 0 || after < 0) return before == after;
  if (from->unranked || to->unranked) return true;
  if (op->opcode == IR_TRANSPOSE) return op->attrs.dimensions.items[after] == before;
  if (op->opcode == IR_RESHAPE || op->opcode == IR_DYNAMIC_RESHAPE)
    return from->quantization->count == to->quantization->count &&
           ir_dims_compatible(elements_before(from, before), elements_before(to, after));
  return op->attrs.dimensions.items[before] == after;
}

// Ops that only move elements keep their scales. A broadcast may repeat a single one.
static bool check_moved(ir_inference *c) {
  const ir_type *from = c->op->operands[0]->type;
  const ir_type *to = c->op->results[0]->type;
  CHECK(check_same_storage(c, from, to));
  const ir_quantization *before = from->quantization;
  const ir_quantization *after = to->quantization;
  if (!before) return true;
  bool kept =
      axis_follows(c->op, from, to) && (before->count == 1 || before->count == after->count);
  for (int i = 0; kept && i < after->count; i++)
    kept = after->scales[i] == before->scales[i % before->count] &&
           after->zero_points[i] == before->zero_points[i % before->count];
  REQUIRE(c, kept, "the quantization of %s does not follow from that of %s", TYPE_NAME(to),
          TYPE_NAME(from));
  return true;
}

static bool check_weights(ir_inference *c, const ir_quantization *rhs, const ir_type *result) {
  const ir_attrs *attrs = &c->op->attrs;
  if (ir_convolves(c->op->opcode)) {
    REQUIRE(c,
            (rhs->axis < 0 || rhs->axis == attrs->convolution->kernel.batch) &&
                (!is_per_axis(result) ||
                 result->quantization->axis == attrs->convolution->output.feature),
            "the kernel and the result may be quantized only along their output features");
    return true;
  }
  REQUIRE(c, !ir_ints_contain(attrs->dot.rhs_contracting, rhs->axis),
          "the right side must not be quantized along a contracting dimension");
  for (int i = 0; i < rhs->count; i++)
    REQUIRE(c, rhs->zero_points[i] == 0, "the zero points of the right side must be 0");
  return true;
}

// Either all is quantized, or only the right side is.
static bool check_contraction(ir_inference *c) {
  const ir_type *lhs = c->op->operands[0]->type;
  const ir_type *rhs = c->op->operands[1]->type;
  const ir_type *result = c->op->results[0]->type;
  REQUIRE(c, rhs->quantization && !lhs->quantization == !result->quantization && !is_per_axis(lhs),
          "expected a quantized right side, and a left side and a result that are both quantized "
          "or both not");
  REQUIRE(c,
          ir_type_expressed(lhs) == ir_type_expressed(rhs) &&
              ir_type_expressed(rhs) == ir_type_expressed(result),
          "the operands and the result must express one type");
  REQUIRE(c, is_per_axis(rhs) || !is_per_axis(result),
          "the result is quantized along a dimension, but the right side is not");
  return (!lhs->quantization || check_same_storage(c, lhs, rhs)) &&
         check_weights(c, rhs->quantization, result);
}

bool check_quantization(ir_inference *c) {
  const ir_op *op = c->op;
  for (int i = 0; i < op->operand_count; i++) CHECK(check_parameters(c, op->operands[i]->type));
  for (int i = 0; i < op->result_count; i++) CHECK(check_parameters(c, op->results[i]->type));
  switch (op->opcode) {
    case IR_BROADCAST_IN_DIM:
    case IR_DYNAMIC_BROADCAST_IN_DIM:
    case IR_DYNAMIC_RESHAPE:
    case IR_RESHAPE:
    case IR_TRANSPOSE: return check_moved(c);
    case IR_CONVOLUTION:
    case IR_DOT_GENERAL:
    case IR_DYNAMIC_CONV: return check_contraction(c);
    case IR_CONVERT: return true;
    case IR_IMPLICIT_BROADCAST: return check_elementwise(c);
    default: return !ir_is_elementwise(op->opcode) || check_elementwise(c);
  }
}
