// Ops on quantized tensors, whose values here are the stored integers.
#include "passes/decompose/decompose.h"
#include "passes/decompose/formula.h"
#include "passes/decompose/tensors.h"

// Numbers that are one for a whole tensor, or one for each index along an axis.
typedef struct parameters {
  int axis, count;
  const double *values;
} parameters;

static parameters scales_of(const ir_quantization *q) {
  return (parameters){q->axis, q->count, q->scales};
}

static parameters zero_points_of(const decomposing *d, const ir_quantization *q) {
  double *values = translator_allocate(d->t, q->count, sizeof(double));
  for (int i = 0; values && i < q->count; i++) values[i] = (double)q->zero_points[i];
  return (parameters){q->axis, q->count, values};
}

static bool has_zero_point(const ir_quantization *q) {
  for (int i = 0; i < q->count; i++)
    if (q->zero_points[i] != 0) return true;
  return false;
}

static term with_parameters(ir_builder *b, ir_opcode opcode, term x, parameters p) {
  if (!x || !p.values) return NULL;
  if (p.count == 1) return ir_binary(b, opcode, x, ir_filled(b, x->type, p.values[0]));
  size_t size = (size_t)dtype_size(x->type->dtype);
  char *data = ir_allocate(b, (size_t)p.count, size);
  if (!data) return NULL;
  for (int i = 0; i < p.count; i++)
    dtype_store_float(x->type->dtype, data + (size_t)i * size, p.values[i]);
  term vector = ir_constant(b, ir_with_shape(b, x->type, 1, &(int64_t){p.count}), data, false);
  return ir_binary(b, opcode, x, spread_along(b, vector, x->type, p.axis));
}

static term centered(const decomposing *d, term stored, const ir_quantization *q,
                     hlorun_dtype dtype) {
  term x = ir_convert(d->b, stored, dtype);
  return has_zero_point(q) ? with_parameters(d->b, IR_SUBTRACT, x, zero_points_of(d, q)) : x;
}

static term dequantize(const decomposing *d, term stored, const ir_quantization *q) {
  if (!q) return stored;
  hlorun_dtype exact = dtype_size(stored->type->dtype) < 4 ? HLORUN_I32 : HLORUN_I64;
  if (!has_zero_point(q) || dtype_is_float(stored->type->dtype)) exact = q->expressed;
  term steps = ir_convert(d->b, centered(d, stored, q, exact), q->expressed);
  return with_parameters(d->b, IR_MULTIPLY, steps, scales_of(q));
}

// From a number of steps, not yet whole, to what is stored.
static term store_steps(const decomposing *d, term steps, const ir_type *type) {
  const ir_quantization *q = type->quantization;
  if (has_zero_point(q)) steps = with_parameters(d->b, IR_ADD, steps, zero_points_of(d, q));
  if (!steps) return NULL;
  formula f = {d->b, steps->type, false};
  steps = at_most(f, ir_binary(f.b, IR_MAXIMUM, steps, number(f, (double)q->min)), (double)q->max);
  if (!dtype_is_float(type->dtype)) steps = apply(f, IR_ROUND_NEAREST_EVEN, steps);
  return ir_convert(f.b, steps, type->dtype);
}

static term quantize(const decomposing *d, term x, const ir_type *type) {
  if (!type->quantization) return x;
  return store_steps(d, with_parameters(d->b, IR_DIVIDE, x, scales_of(type->quantization)), type);
}

// The op itself, on the numbers that its operands stand for.
static void compute_expressed(const decomposing *d) {
  const ir_op *op = d->op;
  term *operands = translator_allocate(d->t, d->operand_count, sizeof(term));
  const ir_type **types = translator_allocate(d->t, d->result_count, sizeof(ir_type *));
  if (!operands || !types) return;
  for (int i = 0; i < d->operand_count; i++)
    operands[i] = dequantize(d, d->operands[i], op->operands[i]->type->quantization);
  for (int i = 0; i < d->result_count; i++)
    types[i] = ir_with_dtype(d->b, d->result_types[i], ir_type_expressed(op->results[i]->type));
  if (d->b->status != HLORUN_OK) return;
  decomposing plain = *d;
  plain.operands = operands;
  plain.result_types = types;
  decompose(&plain);
  for (int i = 0; i < d->result_count; i++)
    d->results[i] = quantize(d, d->results[i], op->results[i]->type);
}

// The dimension of a contraction's result that one of its right operand becomes; -1 if summed over.
static int result_dimension(const ir_op *op, int dimension) {
  if (op->opcode == IR_CONVOLUTION) {
    const ir_convolution *conv = op->attrs.convolution;
    return dimension == conv->kernel.batch ? (int)conv->output.feature : -1;
  }
  ir_ints batch = op->attrs.dot.rhs_batch, contracting = op->attrs.dot.rhs_contracting;
  if (ir_ints_contain(contracting, dimension)) return -1;
  if (ir_ints_contain(batch, dimension)) return ir_ints_find(batch, dimension);
  int at = op->operands[0]->type->rank - contracting.count;
  for (int d = 0; d < dimension; d++)
    at += !ir_ints_contain(batch, d) && !ir_ints_contain(contracting, d);
  return at;
}

// The stored bytes can be multiplied as they are: the sums fit i32, and the scales factor out.
static bool sums_in_integers(const ir_op *op) {
  enum { MAX_DEPTH = INT32_MAX / (255 * 255) };
  if (op->opcode != IR_DOT_GENERAL && op->opcode != IR_CONVOLUTION) return false;
  const ir_type *lhs = op->operands[0]->type, *rhs = op->operands[1]->type;
  const ir_quantization *result = op->results[0]->type->quantization;
  if (!lhs->quantization || !rhs->quantization || !result || lhs->quantization->axis >= 0 ||
      !dtype_is_integer(lhs->dtype) || !dtype_is_integer(rhs->dtype) ||
      dtype_size(lhs->dtype) > 1 || dtype_size(rhs->dtype) > 1 || rhs->count == 0)
    return false;
  int64_t depth = 1;
  for (int d = 0; d < rhs->rank; d++)
    if (result_dimension(op, d) < 0) depth *= rhs->dims[d];
  int axis = rhs->quantization->axis < 0 ? -1 : result_dimension(op, rhs->quantization->axis);
  return depth <= MAX_DEPTH && (axis >= 0 || rhs->quantization->axis < 0) &&
         (result->axis < 0 || result->axis == axis);
}

static void contract_in_integers(const decomposing *d) {
  const ir_type *type = d->op->results[0]->type;
  const ir_quantization *lhs = d->op->operands[0]->type->quantization;
  const ir_quantization *rhs = d->op->operands[1]->type->quantization, *q = type->quantization;
  hlorun_dtype dtype = d->operands[0]->type->dtype;
  if (has_zero_point(lhs) || has_zero_point(rhs) || dtype != d->operands[1]->type->dtype)
    dtype = HLORUN_I16;
  const ir_type *sums = ir_with_dtype(d->b, type, HLORUN_I32);
  decomposing plain = *d;
  plain.operands =
      (term[]){centered(d, d->operands[0], lhs, dtype), centered(d, d->operands[1], rhs, dtype)};
  plain.result_types = &sums;
  decompose_keep(&plain);
  double *factors = translator_allocate(d->t, rhs->count, sizeof(double));
  if (!factors) return;
  for (int i = 0; i < rhs->count; i++)
    factors[i] = lhs->scales[0] * rhs->scales[i] / q->scales[q->axis < 0 ? 0 : i];
  parameters rescaling = {rhs->axis < 0 ? -1 : result_dimension(d->op, rhs->axis), rhs->count,
                          factors};
  term steps =
      ir_convert(d->b, d->results[0], dtype_size(type->dtype) < 4 ? HLORUN_F32 : HLORUN_F64);
  d->results[0] = store_steps(d, with_parameters(d->b, IR_MULTIPLY, steps, rescaling), type);
}

// The scalar type in which the op's reducer takes an operand, or NULL if it does not take it.
static const ir_type *reduced_as(const ir_op *op, int operand) {
  int count = op->result_count;
  switch (op->opcode) {
    case IR_REDUCE:
    case IR_REDUCE_WINDOW: return op->regions[0]->args[operand % count]->type;
    case IR_SCATTER:
      return operand == count ? NULL : op->regions[0]->args[operand % (count + 1)]->type;
    case IR_SELECT_AND_SCATTER: return operand == 0 ? NULL : op->regions[1]->args[0]->type;
    default: return op->regions[0]->args[0]->type;
  }
}

// A reducer may have a wider type than its operands, with other parameters.
static void promote_and_reduce(const decomposing *d) {
  term *operands = translator_allocate(d->t, d->operand_count, sizeof(term));
  if (!operands) return;
  for (int i = 0; i < d->operand_count; i++) {
    const ir_quantization *q = d->op->operands[i]->type->quantization;
    const ir_type *wanted = reduced_as(d->op, i);
    operands[i] = d->operands[i];
    if (q && wanted && !ir_quantization_equal(q, wanted->quantization))
      operands[i] = quantize(d, dequantize(d, operands[i], q), wanted);
  }
  decomposing promoted = *d;
  promoted.operands = operands;
  if (d->b->status == HLORUN_OK) decompose(&promoted);
}

static bool is_quantized(const ir_type *type) { return type->quantization != NULL; }

bool computes_on_quantized(const ir_op *op) {
  switch (op->opcode) {
    case IR_ALL_REDUCE:
    case IR_BATCH_NORM_GRAD:
    case IR_BATCH_NORM_INFERENCE:
    case IR_BATCH_NORM_TRAINING:
    case IR_CHOLESKY:
    case IR_COLLECTIVE_REDUCE:
    case IR_CONVOLUTION:
    case IR_DOT_GENERAL:
    case IR_FFT:
    case IR_IMPLICIT_BROADCAST:
    case IR_IOTA:
    case IR_RAGGED_DOT:
    case IR_REDUCE:
    case IR_REDUCE_SCATTER:
    case IR_REDUCE_WINDOW:
    case IR_RNG:
    case IR_SCATTER:
    case IR_SELECT_AND_SCATTER:
    case IR_TRIANGULAR_SOLVE:
    case IR_UNIFORM_DEQUANTIZE:
    case IR_UNIFORM_QUANTIZE: return op_has_type(op, is_quantized);
    default: return ir_is_elementwise(op->opcode) && op_has_type(op, is_quantized);
  }
}

void decompose_quantized(const decomposing *d) {
  if (d->op->region_count > 0) {
    promote_and_reduce(d);
  } else {
    (sums_in_integers(d->op) ? contract_in_integers : compute_expressed)(d);
  }
}
