// Shape inference for ops that work element by element.
#include "ir/infer.h"

static bool check_same_type(ir_inference *c, const ir_type *a, const ir_type *b) {
  REQUIRE(c, ir_type_compatible(a, b), "expected operands of the same type, got %s and %s",
          TYPE_NAME(a), TYPE_NAME(b));
  return true;
}

// The operands from `first` on have one type, and the result has their shape.
static bool yield_elements_of(ir_inference *c, int first, hlorun_dtype dtype) {
  const ir_type *type = operand_type(c, first);
  for (int i = first + 1; i < c->op->operand_count; i++)
    CHECK(check_same_type(c, type, operand_type(c, i)));
  if (dtype == type->dtype && type->count != IR_DYNAMIC) return yield_type(c, type);
  type_draft result;
  start_draft(&result, type);
  for (int i = first + 1; i < c->op->operand_count; i++)
    CHECK(merge_shape(c, &result, operand_type(c, i)));
  result.type.dtype = dtype;
  return yield_draft(c, &result.type);
}

static bool yield_elements(ir_inference *c, hlorun_dtype dtype) {
  return yield_elements_of(c, 0, dtype);
}

bool infer_same_type(ir_inference *c) { return yield_elements(c, operand_type(c, 0)->dtype); }
bool infer_predicate(ir_inference *c) { return yield_elements(c, HLORUN_BOOL); }

bool infer_real_valued(ir_inference *c) {
  return yield_elements(c, dtype_real_part(operand_type(c, 0)->dtype));
}

bool infer_convert(ir_inference *c) { return yield_elements(c, declared_type(c)->dtype); }

bool infer_reduce_precision(ir_inference *c) {
  int64_t exponent_bits = c->op->attrs.precision.exponent_bits;
  int64_t mantissa_bits = c->op->attrs.precision.mantissa_bits;
  REQUIRE(c, exponent_bits >= 1 && exponent_bits <= INT32_MAX,
          "exponent_bits must be a positive i32, got %" PRId64, exponent_bits);
  REQUIRE(c, mantissa_bits >= 0 && mantissa_bits <= INT32_MAX,
          "mantissa_bits must be an i32 that is not negative, got %" PRId64, mantissa_bits);
  return infer_same_type(c);
}

bool infer_compare(ir_inference *c) {
  REQUIRE(c, (unsigned)c->op->attrs.compare.direction <= IR_LT, "unknown comparison direction");
  // Integers have only one order.
  if (!dtype_is_float(operand_type(c, 0)->dtype)) c->op->attrs.compare.total_order = false;
  return infer_predicate(c);
}

bool infer_complex(ir_inference *c) {
  const ir_type *type = operand_type(c, 0);
  REQUIRE(c, type->dtype == HLORUN_F32 || type->dtype == HLORUN_F64,
          "expected f32 or f64 elements, got %s", TYPE_NAME(type));
  return yield_elements(c, type->dtype == HLORUN_F32 ? HLORUN_C64 : HLORUN_C128);
}

static bool check_scalar_or_same_shape(ir_inference *c, const ir_type *type, const ir_type *shape) {
  return type->rank == 0 || check_same_shape(c, type, shape);
}

bool infer_clamp(ir_inference *c) {
  const ir_type *type = operand_type(c, 1);
  for (int bound = 0; bound <= 2; bound += 2) {
    CHECK(check_same_dtype(c, operand_type(c, bound), type));
    CHECK(check_scalar_or_same_shape(c, operand_type(c, bound), type));
  }
  return yield_type(c, type);
}

bool infer_select(ir_inference *c) {
  const ir_type *predicate = operand_type(c, 0);
  const ir_type *type = operand_type(c, 1);
  REQUIRE(c, predicate->dtype == HLORUN_BOOL, "the predicate must have i1 elements, got %s",
          TYPE_NAME(predicate));
  return check_scalar_or_same_shape(c, predicate, type) && yield_elements_of(c, 1, type->dtype);
}

int bitcast_shape(const ir_type *from, hlorun_dtype dtype, int64_t *dims) {
  int rank = from->rank;
  for (int d = 0; d < rank; d++) dims[d] = from->dims[d];
  if (dtype_bits(from->dtype) > dtype_bits(dtype))
    dims[rank++] = dtype_bits(from->dtype) / dtype_bits(dtype);
  return dtype_bits(from->dtype) < dtype_bits(dtype) && rank > 0 ? rank - 1 : rank;
}

bool infer_bitcast_convert(ir_inference *c) {
  if (c->op->attrs.keeps_bytes) return begin_results(c, 1) && yield_type_at(c, 0, declared_type(c));
  const ir_type *from = operand_type(c, 0);
  hlorun_dtype dtype = declared_type(c)->dtype;
  REQUIRE(c, (dtype_is_complex(from->dtype)) == (dtype_is_complex(dtype)),
          "cannot cast between the real and complex types %s and %s", dtype_name(from->dtype),
          dtype_name(dtype));
  int wider = (int)max_i64(dtype_bits(dtype), dtype_bits(from->dtype));
  REQUIRE(c, wider % dtype_bits(dtype) == 0 && wider % dtype_bits(from->dtype) == 0,
          "the width of neither %s nor %s is a multiple of the other's", dtype_name(from->dtype),
          dtype_name(dtype));
  int pieces = dtype_bits(dtype) / dtype_bits(from->dtype);
  REQUIRE(c,
          pieces <= 1 || (from->rank > 0 && ir_dims_compatible(from->dims[from->rank - 1], pieces)),
          "a cast to %s needs a last dimension of %d, got %s", dtype_name(dtype), pieces,
          TYPE_NAME(from));
  int64_t dims[IR_MAX_RANK + 1];
  int rank = bitcast_shape(from, dtype, dims);
  const ir_quantization *quantization = declared_type(c)->quantization;
  return yield_draft(
      c, &(ir_type){.dtype = dtype, .rank = rank, .dims = dims, .quantization = quantization});
}

ir_ints implicit_dimensions(const ir_attrs *attrs, int rank, int result_rank, int64_t *room) {
  if (rank > 0 && rank < result_rank && attrs->implicit.dimensions.count > 0)
    return attrs->implicit.dimensions;
  for (int d = 0; d < rank; d++) room[d] = result_rank - rank + d;
  return (ir_ints){rank, room};
}

// The element type that the op gives, which it is asked on scalars.
static bool applied_dtype(ir_inference *c, hlorun_dtype *out) {
  ir_opcode opcode = c->op->attrs.implicit.opcode;
  int count = c->op->operand_count;
  REQUIRE(c, opcode < IR_OPCODE_COUNT && ir_is_elementwise(opcode) && count >= 2 && count <= 3,
          "expected an elementwise op and its two or three operands");
  const ir_type *scalars[3];
  for (int i = 0; i < count; i++)
    scalars[i] = ir_tensor_type(c->b, operand_type(c, i)->dtype, 0, NULL);
  ir_region *outer = c->b->region;
  ir_region *trial = ir_new_region(c->b, count, scalars);
  CHECK(trial);
  c->b->region = trial;
  const ir_value *result = ir_append_value(
      c->b, &(ir_op_spec){.opcode = opcode, .operand_count = count, .operands = trial->args});
  c->b->region = outer;
  CHECK(result);
  *out = result->type->dtype;
  return true;
}

static bool broadcast_into(ir_inference *c, const ir_type *type, int rank, int64_t *dims) {
  int64_t room[IR_MAX_RANK];
  ir_ints map = implicit_dimensions(&c->op->attrs, type->rank, rank, room);
  CHECK(check_length(c, "broadcast_dimensions", map, type->rank) &&
        check_dimensions(c, "broadcast_dimensions", map, rank, &(dim_set){0}));
  for (int d = 0; d < type->rank; d++) {
    int64_t *size = &dims[map.items[d]];
    if (type->dims[d] == 1) continue;
    REQUIRE(c, *size == 1 || ir_dims_compatible(*size, type->dims[d]),
            "dimension %d of %s must be 1 or %" PRId64, d, TYPE_NAME(type), *size);
    *size = *size == 1 ? type->dims[d] : max_i64(*size, type->dims[d]);
  }
  return true;
}

bool infer_implicit_broadcast(ir_inference *c) {
  int64_t dims[IR_MAX_RANK];
  ir_type result = {.dims = dims};
  CHECK(applied_dtype(c, &result.dtype));
  for (int i = 0; i < c->op->operand_count; i++) {
    if (operand_type(c, i)->unranked)
      return yield_draft(c, &(ir_type){.dtype = result.dtype, .unranked = true});
    result.rank = (int)max_i64(result.rank, operand_type(c, i)->rank);
  }
  for (int d = 0; d < result.rank; d++) dims[d] = 1;
  for (int i = 0; i < c->op->operand_count; i++)
    CHECK(broadcast_into(c, operand_type(c, i), result.rank, dims));
  return yield_draft(c, &result);
}

bool infer_map(ir_inference *c) {
  const ir_region *body = c->op->regions[0];
  ir_ints dimensions = c->op->attrs.dimensions;
  type_draft result;
  start_draft(&result, operand_type(c, 0));
  CHECK(check_region_counts(c, "the body", body, c->op->operand_count, 1) &&
        check_length(c, "dimensions", dimensions, result.type.rank));
  for (int d = 0; d < dimensions.count; d++)
    REQUIRE(c, dimensions.items[d] == d, "dimensions must count up from 0");
  for (int i = 0; i < c->op->operand_count; i++)
    CHECK(merge_shape(c, &result, operand_type(c, i)) &&
          check_scalar(c, "the body's argument", body->args[i]->type, operand_type(c, i)->dtype));
  result.type.dtype = ir_type_expressed(body->results[0]->type);
  return check_scalar(c, "the body's result", body->results[0]->type, result.type.dtype) &&
         yield_draft(c, &result.type);
}
