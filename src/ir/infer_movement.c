// Shape inference for ops that make, move or select elements without computing with them.
#include "ir/infer.h"

bool infer_constant(ir_inference *c) {
  const ir_type *type = declared_type(c);
  REQUIRE(c, ir_type_is_static(type), "expected a static shape, got %s", TYPE_NAME(type));
  REQUIRE(c, c->op->attrs.constant.data || type->count == 0, "it has no value");
  return yield_type(c, type);
}

// The result's type is all that says what the op gives. A bounded size follows from the operand's.
static bool check_known_result(ir_inference *c) {
  const ir_type *type = declared_type(c);
  int unknown = 2 * type->unranked;
  for (int d = 0; d < type->rank; d++)
    unknown += (type->dims[d] == IR_DYNAMIC) + (ir_type_limit(type, d) == IR_DYNAMIC);
  REQUIRE(c, unknown <= 1, "expected a result of static shape, or with one bounded size, got %s",
          TYPE_NAME(type));
  return true;
}

bool infer_iota(ir_inference *c) {
  const ir_type *type = declared_type(c);
  REQUIRE(c, type->dtype != HLORUN_BOOL, "expected numbers as elements, got %s", TYPE_NAME(type));
  return check_known_result(c) &&
         check_dimension(c, "iota_dimension", c->op->attrs.dimension, type->rank) &&
         yield_type(c, type);
}

bool check_broadcast(ir_inference *c, const ir_type *to) {
  const ir_type *from = operand_type(c, 0);
  ir_ints map = c->op->attrs.dimensions;
  CHECK(check_length(c, "broadcast_dimensions", map, from->rank));
  CHECK(check_dimensions(c, "broadcast_dimensions", map, to->rank, &(dim_set){0}));
  for (int d = 0; d < from->rank; d++)
    REQUIRE(c, from->dims[d] == 1 || ir_dims_compatible(from->dims[d], to->dims[map.items[d]]),
            "dimension %d of %s must be 1 or match dimension %" PRId64 " of %s", d, TYPE_NAME(from),
            map.items[d], TYPE_NAME(to));
  return true;
}

bool infer_broadcast_in_dim(ir_inference *c) {
  const ir_type *to = declared_type(c);
  return check_known_result(c) && check_broadcast(c, to) &&
         yield_tensor(c, operand_type(c, 0)->dtype, to->rank, to->dims);
}

bool infer_concatenate(ir_inference *c) {
  const ir_type *first = operand_type(c, 0);
  int64_t along = c->op->attrs.dimension;
  CHECK(check_dimension(c, "dimension", along, first->rank));
  int64_t total = 0;
  int64_t dims[IR_MAX_RANK];
  for (int d = 0; d < first->rank; d++) dims[d] = first->dims[d];
  for (int i = 0; i < c->op->operand_count; i++) {
    const ir_type *type = operand_type(c, i);
    CHECK(check_same_dtype(c, first, type));
    bool fits = type->rank == first->rank;
    for (int d = 0; fits && d < first->rank; d++) {
      fits = d == along || ir_dims_compatible(dims[d], type->dims[d]);
      dims[d] = max_i64(dims[d], type->dims[d]);
    }
    REQUIRE(c, fits, "%s and %s may differ only in dimension %" PRId64, TYPE_NAME(first),
            TYPE_NAME(type), along);
    total = total == IR_DYNAMIC || type->dims[along] == IR_DYNAMIC ? IR_DYNAMIC
                                                                   : total + type->dims[along];
    CHECK(check_reach(c, "the total size", total, first, along));
  }
  dims[along] = total;
  return yield_tensor(c, first->dtype, first->rank, dims);
}

static bool check_start_indices(ir_inference *c, int first) {
  int rank = operand_type(c, 0)->rank;
  REQUIRE(c, c->op->operand_count - first == rank,
          "expected a start index for each dimension of %s, got %d", TYPE_NAME(operand_type(c, 0)),
          c->op->operand_count - first);
  for (int d = 0; d < rank; d++) {
    const ir_type *type = operand_type(c, first + d);
    REQUIRE(c, dtype_is_integer(type->dtype), "a start index must be an integer, got %s",
            TYPE_NAME(type));
    CHECK(check_scalar(c, "a start index", type, operand_type(c, first)->dtype));
  }
  return true;
}

bool infer_dynamic_slice(ir_inference *c) {
  const ir_type *type = operand_type(c, 0);
  ir_ints sizes = c->op->attrs.sizes;
  return check_start_indices(c, 1) && check_slice_sizes(c, sizes, type) &&
         yield_tensor(c, type->dtype, type->rank, sizes.items);
}

bool infer_dynamic_update_slice(ir_inference *c) {
  REQUIRE(c, c->op->operand_count >= 2, "expected an operand and an update");
  const ir_type *type = operand_type(c, 0);
  const ir_type *update = operand_type(c, 1);
  bool fits = update->rank == type->rank;
  for (int d = 0; fits && d < type->rank; d++)
    fits = update->dims[d] <= type->dims[d] || type->dims[d] == IR_DYNAMIC;
  REQUIRE(c, fits, "the update %s does not fit in %s", TYPE_NAME(update), TYPE_NAME(type));
  return check_same_dtype(c, type, update) && check_start_indices(c, 2) && yield_type(c, type);
}

bool padded_size(ir_inference *c, int d, int64_t low, int64_t high, int64_t interior,
                 int64_t *out) {
  const ir_type *type = operand_type(c, 0);
  REQUIRE(c, interior >= 0, "interior padding must not be negative, got %" PRId64, interior);
  CHECK(check_reach(c, "the padding", low, type, d) &&
        check_reach(c, "the padding", high, type, d) &&
        check_reach(c, "the padding", interior, type, d));
  CHECK(dilate(c, type->dims[d], interior + 1, type, d, out));
  if (*out == IR_DYNAMIC) return true;
  *out += low + high;
  REQUIRE(c, *out >= 0, "the padding takes more than all of dimension %d of %s", d,
          TYPE_NAME(type));
  return true;
}

bool infer_pad(ir_inference *c) {
  const ir_type *type = operand_type(c, 0);
  CHECK(check_scalar(c, "the padding value", operand_type(c, 1), type->dtype));
  CHECK(check_length(c, "edge_padding_low", c->op->attrs.pad.low, type->rank));
  CHECK(check_length(c, "edge_padding_high", c->op->attrs.pad.high, type->rank));
  CHECK(check_length(c, "interior_padding", c->op->attrs.pad.interior, type->rank));
  int64_t dims[IR_MAX_RANK];
  const ir_attrs *attrs = &c->op->attrs;
  for (int d = 0; d < type->rank; d++)
    CHECK(padded_size(c, d, attrs->pad.low.items[d], attrs->pad.high.items[d],
                      attrs->pad.interior.items[d], &dims[d]));
  return yield_tensor(c, type->dtype, type->rank, dims);
}

bool check_element_count(ir_inference *c, const ir_type *to) {
  const ir_type *from = operand_type(c, 0);
  REQUIRE(c, ir_dims_compatible(from->count, to->count),
          "%s has %" PRId64 " elements, but %s has %" PRId64, TYPE_NAME(from), from->count,
          TYPE_NAME(to), to->count);
  return true;
}

bool infer_reshape(ir_inference *c) {
  const ir_type *to = declared_type(c);
  return check_known_result(c) && check_element_count(c, to) &&
         yield_tensor(c, operand_type(c, 0)->dtype, to->rank, to->dims);
}

bool infer_reverse(ir_inference *c) {
  const ir_type *type = operand_type(c, 0);
  return check_dimensions(c, "dimensions", c->op->attrs.dimensions, type->rank, &(dim_set){0}) &&
         yield_type(c, type);
}

bool infer_slice(ir_inference *c) {
  const ir_type *type = operand_type(c, 0);
  const ir_attrs *attrs = &c->op->attrs;
  CHECK(check_length(c, "start_indices", attrs->slice.start, type->rank));
  CHECK(check_length(c, "limit_indices", attrs->slice.limit, type->rank));
  CHECK(check_length(c, "strides", attrs->slice.strides, type->rank));
  int64_t dims[IR_MAX_RANK];
  for (int d = 0; d < type->rank; d++) {
    int64_t start = attrs->slice.start.items[d];
    int64_t limit = attrs->slice.limit.items[d];
    int64_t stride = attrs->slice.strides.items[d];
    REQUIRE(c,
            start >= 0 && start <= limit &&
                (limit <= ir_type_limit(type, d) || ir_type_limit(type, d) == IR_DYNAMIC),
            "the range %" PRId64 ":%" PRId64 " does not lie in dimension %d of %s", start, limit, d,
            TYPE_NAME(type));
    REQUIRE(c, stride > 0, "strides must be positive, got %" PRId64, stride);
    CHECK(check_reach(c, "the stride", stride, type, d));
    dims[d] = ceil_div(limit - start, stride);
  }
  return yield_tensor(c, type->dtype, type->rank, dims);
}

bool infer_transpose(ir_inference *c) {
  const ir_type *type = operand_type(c, 0);
  ir_ints permutation = c->op->attrs.dimensions;
  CHECK(check_length(c, "permutation", permutation, type->rank));
  CHECK(check_dimensions(c, "permutation", permutation, type->rank, &(dim_set){0}));
  int64_t dims[IR_MAX_RANK];
  for (int d = 0; d < type->rank; d++) dims[d] = type->dims[permutation.items[d]];
  return yield_tensor(c, type->dtype, type->rank, dims);
}

bool infer_get_dimension_size(ir_inference *c) {
  const ir_type *type = operand_type(c, 0);
  return check_dimension(c, "dimension", c->op->attrs.dimension,
                         type->unranked ? IR_MAX_RANK : type->rank) &&
         yield_tensor(c, HLORUN_I32, 0, NULL);
}
