// Instructions that become several ops.
#include <math.h>

#include "read/hlo/convert.h"

static const ir_type *result_type(const conversion *v) {
  return hlo_leaf(&v->instruction.shape, 0)->type;
}

static bool check_static(conversion *v, int operands, int results) {
  CHECK(hlo_check_counts(v, operands, results));
  bool is_static = ir_type_is_static(result_type(v));
  for (int i = 0; i < operands; i++) is_static &= ir_type_is_static(v->operands.items[i]->type);
  return is_static ||
         HLO_UNSUPPORTED(v->c->h, "%s needs static shapes", v->instruction.opcode->name);
}

static ir_value *reshape_to(ir_builder *b, ir_value *x, int rank, const int64_t *dims) {
  bool is_same = x && x->type->rank == rank &&
                 (rank == 0 || memcmp(x->type->dims, dims, (size_t)rank * sizeof *dims) == 0);
  return is_same ? x : ir_reshape(b, x, rank, dims);
}

static int64_t major_dimension(const hlo_shape *shape, int position) {
  return shape->layout.items[shape->layout.count - 1 - position];
}

static ir_value *to_memory_order(ir_builder *b, ir_value *x, const hlo_shape *shape) {
  if (hlo_is_row_major(shape)) return x;
  int64_t permutation[IR_MAX_RANK];
  for (int i = 0; i < shape->layout.count; i++) permutation[i] = major_dimension(shape, i);
  return ir_transpose(b, x, (ir_ints){shape->layout.count, permutation});
}

static ir_value *from_memory_order(ir_builder *b, ir_value *x, const hlo_shape *shape) {
  int rank = shape->type->rank;
  if (hlo_is_row_major(shape)) return reshape_to(b, x, rank, shape->type->dims);
  int64_t dims[IR_MAX_RANK];
  int64_t permutation[IR_MAX_RANK];
  for (int i = 0; i < rank; i++) {
    dims[i] = shape->type->dims[major_dimension(shape, i)];
    permutation[major_dimension(shape, i)] = i;
  }
  return ir_transpose(b, reshape_to(b, x, rank, dims), (ir_ints){rank, permutation});
}

// A boolean lies in a byte.
static ir_value *reinterpret(ir_builder *b, ir_value *x, hlorun_dtype dtype) {
  if (!x || x->type->dtype == dtype) return x;
  if (x->type->dtype == HLORUN_BOOL) return reinterpret(b, ir_convert(b, x, HLORUN_U8), dtype);
  if (dtype == HLORUN_BOOL) return ir_convert(b, reinterpret(b, x, HLORUN_U8), dtype);
  int64_t parts = dtype_bits(dtype) / dtype_bits(x->type->dtype);
  if (parts > 1) x = ir_reshape(b, x, 2, (int64_t[]){x->type->count / parts, parts});
  return ir_bitcast(b, x, dtype);
}

// Tiles pad and interleave the two innermost dimensions, so a bitcast must leave those alone.
static bool keeps_tiles(const hlo_shape *from, const hlo_shape *to) {
  for (int i = 0; i < 2; i++) {
    int64_t before = i < from->layout.count ? from->type->dims[from->layout.items[i]] : 1;
    int64_t after = i < to->layout.count ? to->type->dims[to->layout.items[i]] : 1;
    if (before != after) return false;
  }
  return true;
}

bool hlo_convert_bitcast(conversion *v) {
  CHECK(check_static(v, 1, 1));
  ir_builder *b = v->c->b;
  const hlo_shape *from = &v->instruction.operands.items[0]->shape;
  const hlo_shape *to = hlo_leaf(&v->instruction.shape, 0);
  if (!ir_type_is_static(from->type) ||
      ((from->is_tiled || to->is_tiled) && to->type->count > 1 && !keeps_tiles(from, to)))
    return HLO_UNSUPPORTED(v->c->h,
                           "this bitcast depends on a device's tiled layout; use the program from "
                           "before optimization");
  ir_value *x = reinterpret(b, to_memory_order(b, v->operands.items[0], from), to->type->dtype);
  return hlo_give_value(v, from_memory_order(b, x, to));
}

bool hlo_convert_top_k(conversion *v, bool largest) {
  CHECK(hlo_check_counts(v, 1, 2) && hlo_keep_attributes(v, ""));
  const ir_type *type = result_type(v);
  int64_t k = type->rank ? type->dims[type->rank - 1] : 0;
  return hlo_set_attribute(v, "k", hlo_integer(HLORUN_I64, k)) &&
         hlo_set_attribute(v, "largest", hlo_integer(HLORUN_BOOL, largest)) &&
         hlo_build_named(v, "mhlo.topk", v->operands, 0, NULL);
}

static bool build_rng(conversion *v, ir_value *first, ir_value *second) {
  ir_builder *b = v->c->b;
  const ir_type *type = result_type(v);
  ir_value *shape =
      ir_constant(b, ir_tensor_type(b, HLORUN_I64, 1, &(int64_t){type->rank}), type->dims, false);
  return hlo_ok(v->c->h) &&
         hlo_build_named(v, "stablehlo.rng", (value_list){3, (ir_value *[]){first, second, shape}},
                         0, NULL);
}

bool hlo_convert_rng(conversion *v) {
  return check_static(v, 2, 1) && build_rng(v, v->operands.items[0], v->operands.items[1]);
}

// XLA expands `rng` into a generator that starts from this hidden state, which is new in each call.
bool hlo_convert_rng_state(conversion *v) {
  ir_builder *b = v->c->b;
  ir_attr uniform;
  CHECK(check_static(v, 0, 1) && hlo_text(v->c->h, IR_ATTR_STRING, span_of("UNIFORM"), &uniform) &&
        hlo_set_attribute(v, "rng_distribution", uniform));
  const ir_type *scalar = ir_tensor_type(b, result_type(v)->dtype, 0, NULL);
  ir_value *low = ir_filled(b, scalar, 0);
  return build_rng(v, low, ir_filled(b, scalar, INFINITY));
}

static ir_value *concatenate(ir_builder *b, int count, ir_value *const *parts, int64_t dimension) {
  return ir_apply(b, IR_CONCATENATE, count, parts, (ir_attrs){.dimension = dimension});
}

// Towards the start.
static ir_value *rotate(ir_builder *b, ir_value *x, int64_t dimension, int64_t shift) {
  const ir_type *type = x->type;
  if (type->count == 0) return x;
  int64_t start[IR_MAX_RANK] = {0};
  int64_t limit[IR_MAX_RANK];
  int64_t strides[IR_MAX_RANK];
  for (int d = 0; d < type->rank; d++) {
    limit[d] = type->dims[d];
    strides[d] = 1;
  }
  int64_t size = type->dims[dimension];
  limit[dimension] = (shift % size + size) % size;
  ir_value *head = ir_slice(b, x, start, limit, strides);
  start[dimension] = limit[dimension];
  return concatenate(b, 2, (ir_value *[]){ir_slice(b, x, start, type->dims, strides), head},
                     dimension);
}

bool hlo_convert_shuffle(conversion *v) {
  CHECK(check_static(v, 1, 1));
  const ir_attr *dimensions = hlo_attribute(&v->instruction, "dimensions");
  const ir_attr *shifts = hlo_attribute(&v->instruction, "shifts");
  if (shifts->count != dimensions->count)
    return HLO_UNSUPPORTED(v->c->h,
                           "a shuffle must be a rotation, with a shift for each dimension");
  ir_value *x = v->operands.items[0];
  for (int i = 0; x && i < shifts->count; i++) {
    int64_t d = ir_attr_int_at(dimensions, i);
    if (d < 0 || d >= x->type->rank)
      return HLO_INVALID(v->c->h, "%s has no dimension %lld", TYPE_NAME(x->type), (long long)d);
    x = rotate(v->c->b, x, d, ir_attr_int_at(shifts, i));
  }
  return hlo_give_value(v, x);
}

// The elements of all, in one dimension.
static ir_value *join(conversion *v, value_list values) {
  ir_value **parts = HLO_ARRAY(v->c->h, ir_value *, values.count);
  if (!parts) return NULL;
  for (int i = 0; i < values.count; i++)
    parts[i] = ir_reshape(v->c->b, values.items[i], 1, &values.items[i]->type->count);
  return concatenate(v->c->b, values.count, parts, 0);
}

bool hlo_convert_dynamic_reshape(conversion *v) {
  CHECK(hlo_check_counts(v, (int)max_i64(v->operands.count, 2), 1));
  ir_value *sizes = join(v, (value_list){v->operands.count - 1, v->operands.items + 1});
  return sizes &&
         hlo_build_named(v, "stablehlo.dynamic_reshape",
                         (value_list){2, (ir_value *[]){v->operands.items[0], sizes}}, 0, NULL);
}

static bool build_all_to_all(conversion *v, ir_value *x, int64_t dimension, int64_t count) {
  hlo_instruction *instruction = &v->instruction;
  CHECK(x && hlo_keep_attributes(v, "replica_groups channel_handle"));
  instruction->shape = (hlo_shape){.type = x->type, .leaf_count = 1};
  return hlo_set_attribute(v, "split_dimension", hlo_integer(HLORUN_I64, dimension)) &&
         hlo_set_attribute(v, "concat_dimension", hlo_integer(HLORUN_I64, dimension)) &&
         hlo_set_attribute(v, "split_count", hlo_integer(HLORUN_I64, count)) &&
         hlo_build_named(v, instruction->opcode->op, (value_list){1, &x}, 0, NULL);
}

// Without a dimension, there is an operand for each device, and a result from each.
bool hlo_convert_all_to_all(conversion *v) {
  int count = (int)max_i64(v->operands.count, 1);
  CHECK(check_static(v, count, count));
  const ir_attr *dimensions = hlo_attribute(&v->instruction, "dimensions");
  if (ir_attr_int_count(dimensions) > 0) {
    int64_t group_size = hlo_attribute(&v->instruction, "replica_groups")->type->dims[1];
    if (group_size == 0)
      group_size =
          max_i64(1, hlo_attribute(&v->instruction, "channel_handle") ? v->c->h->partition_count
                                                                      : v->c->h->replica_count);
    return build_all_to_all(v, v->operands.items[0], ir_attr_int_at(dimensions, 0), group_size);
  }
  ir_builder *b = v->c->b;
  ir_value **results = HLO_ARRAY(v->c->h, ir_value *, count);
  CHECK(results && build_all_to_all(v, join(v, v->operands), 0, count));
  const ir_type *type = v->operands.items[0]->type;
  for (int i = 0; i < count && hlo_ok(v->c->h); i++) {
    int64_t start = i * type->count;
    ir_value *part =
        ir_slice(b, v->results.items[0], &start, &(int64_t){start + type->count}, &(int64_t){1});
    results[i] = ir_reshape(b, part, type->rank, type->dims);
  }
  v->results = (value_list){count, results};
  return hlo_ok(v->c->h);
}

// Each scale is for a block of elements.
static ir_value *apply_scales(ir_builder *b, ir_value *x, ir_value *scales) {
  const ir_type *type = x->type;
  const ir_type *blocks = scales->type;
  if (blocks->rank != 0 && (blocks->rank != type->rank || 2 * type->rank > IR_MAX_RANK)) {
    ir_fail(b, HLORUN_INVALID_INPUT, "scales of %s do not suit %s", TYPE_NAME(blocks),
            TYPE_NAME(type));
    return NULL;
  }
  int64_t dims[IR_MAX_RANK];
  int64_t map[IR_MAX_RANK];
  for (int d = 0; d < blocks->rank; d++) {
    map[d] = 2 * d;
    dims[2 * d] = blocks->dims[d];
    dims[2 * d + 1] = type->dims[d] / max_i64(blocks->dims[d], 1);
  }
  scales = ir_convert(b, scales, HLORUN_F32);
  scales = blocks->rank == 0
               ? ir_broadcast(b, scales, type->rank, type->dims, (ir_ints){0})
               : ir_broadcast(b, scales, 2 * type->rank, dims, (ir_ints){type->rank, map});
  scales = reshape_to(b, scales, type->rank, type->dims);
  return ir_binary(b, IR_MULTIPLY, ir_convert(b, x, HLORUN_F32), scales);
}

bool hlo_convert_scaled_dot(conversion *v) {
  CHECK(check_static(v, 4, 1));
  ir_builder *b = v->c->b;
  hlorun_dtype dtype = result_type(v)->dtype;
  ir_value *sides[2];
  for (int i = 0; i < 2; i++)
    sides[i] = apply_scales(b, v->operands.items[i], v->operands.items[2 + i]);
  v->instruction.shape =
      (hlo_shape){.type = ir_with_dtype(b, result_type(v), HLORUN_F32), .leaf_count = 1};
  return hlo_ok(v->c->h) &&
         hlo_build_named(v, v->instruction.opcode->op, (value_list){2, sides}, 0, NULL) &&
         hlo_give_value(v, ir_convert(b, v->results.items[0], dtype));
}
