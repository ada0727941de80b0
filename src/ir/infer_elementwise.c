// Shape inference for ops that work element by element.
#include "ir/infer.h"

static bool check_same_type(ir_inference *c, const ir_type *a, const ir_type *b) {
  REQUIRE(c, ir_type_compatible(a, b), "expected operands of the same type, got %s and %s",
          TYPE_NAME(a), TYPE_NAME(b));
  return true;
}

// All operands have one type, and the result has their shape.
static bool yield_elements(ir_inference *c, hlorun_dtype dtype) {
  const ir_type *type = operand_type(c, 0);
  for (int i = 1; i < c->op->operand_count; i++)
    CHECK(check_same_type(c, type, operand_type(c, i)));
  return dtype == type->dtype ? yield_type(c, type)
                              : yield_tensor(c, dtype, type->rank, type->dims);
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
  return check_scalar_or_same_shape(c, predicate, type) &&
         check_same_type(c, type, operand_type(c, 2)) && yield_type(c, type);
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
  REQUIRE(c,
          (dtype_kind_of(from->dtype) == DTYPE_COMPLEX) == (dtype_kind_of(dtype) == DTYPE_COMPLEX),
          "cannot cast between the real and complex types %s and %s", dtype_name(from->dtype),
          dtype_name(dtype));
  int pieces = dtype_bits(dtype) / dtype_bits(from->dtype);
  REQUIRE(c,
          pieces <= 1 || (from->rank > 0 && ir_dims_compatible(from->dims[from->rank - 1], pieces)),
          "a cast to %s needs a last dimension of %d, got %s", dtype_name(dtype), pieces,
          TYPE_NAME(from));
  int64_t dims[IR_MAX_RANK + 1];
  int rank = bitcast_shape(from, dtype, dims);
  return yield_tensor(c, dtype, rank, dims);
}

ir_ints implicit_dimensions(const ir_attrs *attrs, int rank, int result_rank, int64_t *room) {
  if (rank > 0 && rank < result_rank && attrs->implicit.dimensions.count > 0)
    return attrs->implicit.dimensions;
  for (int d = 0; d < rank; d++) room[d] = result_rank - rank + d;
  return (ir_ints){rank, room};
}
