// Shape inference for ops that take sizes as operands. What those operands hold is only looked at
// where they are constants.
#include "ir/infer.h"

bool check_size_vector(ir_inference *c, const char *name, int operand, int64_t length) {
  const ir_type *type = operand_type(c, operand);
  REQUIRE(c, dtype_is_integer(type->dtype) && type->rank == 1 && type->count == length,
          "%s must be a vector of %" PRId64 " integers, got %s", name, length, TYPE_NAME(type));
  return true;
}

bool read_constant_operand(const ir_inference *c, int operand, int64_t *out) {
  const ir_value *value = c->op->operands[operand];
  CHECK(ir_is(value, IR_CONSTANT));
  ir_attr contents = {.kind = IR_ATTR_TENSOR,
                      .type = value->type,
                      .data = value->op->attrs.constant.data,
                      .splat = value->op->attrs.constant.splat};
  for (int64_t i = 0; i < value->type->count; i++) out[i] = ir_attr_int_at(&contents, i);
  return true;
}

// `sizes` gets the result's, as far as its type and the operand tell.
static bool check_output_shape(ir_inference *c, int operand, int64_t *sizes) {
  const ir_type *result = declared_type(c);
  CHECK(check_size_vector(c, "the output shape", operand, result->rank));
  bool known = read_constant_operand(c, operand, sizes);
  for (int d = 0; d < result->rank; d++) {
    if (!known) sizes[d] = result->dims[d];
    REQUIRE(c, !known || (sizes[d] >= 0 && ir_dims_compatible(sizes[d], result->dims[d])),
            "a size of %" PRId64 " does not suit dimension %d of %s", sizes[d], d,
            TYPE_NAME(result));
  }
  return true;
}

bool infer_dynamic_broadcast_in_dim(ir_inference *c) {
  const ir_type *result = declared_type(c);
  int64_t sizes[IR_MAX_RANK];
  return check_output_shape(c, 1, sizes) &&
         check_broadcast(c,
                         &(ir_type){.dtype = result->dtype, .rank = result->rank, .dims = sizes}) &&
         yield_tensor(c, operand_type(c, 0)->dtype, result->rank, sizes);
}

bool infer_dynamic_iota(ir_inference *c) {
  const ir_type *result = declared_type(c);
  int64_t sizes[IR_MAX_RANK];
  return check_output_shape(c, 0, sizes) &&
         check_dimension(c, "iota_dimension", c->op->attrs.dimension, result->rank) &&
         yield_tensor(c, result->dtype, result->rank, sizes);
}

bool infer_dynamic_reshape(ir_inference *c) {
  const ir_type *from = operand_type(c, 0);
  int64_t sizes[IR_MAX_RANK];
  CHECK(check_output_shape(c, 1, sizes));
  const ir_type *to = ir_tensor_type(c->b, from->dtype, declared_type(c)->rank, sizes);
  return to && check_element_count(c, to) && yield_type(c, to);
}

bool infer_rng(ir_inference *c) {
  const ir_type *result = declared_type(c);
  REQUIRE(c, c->op->attrs.distribution <= IR_RNG_NORMAL, "unknown distribution");
  REQUIRE(c, c->op->attrs.distribution == IR_RNG_UNIFORM || dtype_is_float(result->dtype),
          "a normal distribution needs floating-point elements, got %s", TYPE_NAME(result));
  int64_t sizes[IR_MAX_RANK];
  return check_scalar(c, "the first parameter", operand_type(c, 0), result->dtype) &&
         check_scalar(c, "the second parameter", operand_type(c, 1), result->dtype) &&
         check_output_shape(c, 2, sizes) && yield_tensor(c, result->dtype, result->rank, sizes);
}

// The three operands from `first` on have an entry for each dimension of the first operand.
static bool check_three_vectors(ir_inference *c, const char *name, int first) {
  for (int i = first; i < first + 3; i++)
    CHECK(check_size_vector(c, name, i, operand_type(c, 0)->rank));
  return true;
}

bool infer_dynamic_pad(ir_inference *c) {
  const ir_type *type = operand_type(c, 0);
  CHECK(check_scalar(c, "the padding value", operand_type(c, 1), type->dtype) &&
        check_three_vectors(c, "each padding", 2));
  int64_t low[IR_MAX_RANK] = {0}, high[IR_MAX_RANK] = {0}, interior[IR_MAX_RANK] = {0},
          dims[IR_MAX_RANK];
  bool interior_known = read_constant_operand(c, 4, interior);
  bool known =
      interior_known && read_constant_operand(c, 2, low) && read_constant_operand(c, 3, high);
  for (int d = 0; d < type->rank; d++) {
    REQUIRE(c, !interior_known || interior[d] >= 0, "interior padding must not be negative");
    dims[d] = IR_DYNAMIC;
    CHECK(!known || padded_size(c, d, low[d], high[d], interior[d], &dims[d]));
  }
  return yield_tensor(c, type->dtype, type->rank, dims);
}

bool infer_real_dynamic_slice(ir_inference *c) {
  const ir_type *type = operand_type(c, 0);
  int64_t dims[IR_MAX_RANK];
  for (int d = 0; d < type->rank; d++) dims[d] = IR_DYNAMIC;
  return check_three_vectors(c, "each of the starts, limits and strides", 1) &&
         yield_tensor(c, type->dtype, type->rank, dims);
}

bool infer_set_dimension_size(ir_inference *c) {
  const ir_type *type = operand_type(c, 0);
  int64_t dimension = c->op->attrs.dimension;
  CHECK(check_scalar(c, "the size", operand_type(c, 1), HLORUN_I32) &&
        check_dimension(c, "dimension", dimension, type->rank));
  type_draft result;
  start_draft(&result, type);
  result.bounds[dimension] = ir_type_limit(type, dimension);
  result.dims[dimension] = IR_DYNAMIC;
  return yield_draft(c, &result.type);
}

bool infer_shape_of(ir_inference *c) {
  const ir_type *type = operand_type(c, 0);
  return yield_tensor(c, HLORUN_I64, 1, (int64_t[]){type->unranked ? IR_DYNAMIC : type->rank});
}
