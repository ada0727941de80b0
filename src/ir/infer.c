// What the shape-inference functions share.
#include "ir/infer.h"

#include <stdio.h>

// Offsets up to this many elements can be scaled to bytes and summed over all dimensions.
#define MAX_REACH ((int64_t)1 << 50)

void infer_report(ir_inference *c, const char *format, ...) {
  char message[768];
  va_list args;
  va_start(args, format);
  (void)vsnprintf(message, sizeof message, format, args);
  va_end(args);
  ir_fail(c->b, HLORUN_INVALID_INPUT, "%s: %s", ir_opcode_name(c->op->opcode), message);
}

static const char *plural(int count) { return count == 1 ? "" : "s"; }

static bool check_count(ir_inference *c, const char *noun, int count, int expected) {
  REQUIRE(c, expected == IR_VARIADIC || count == expected, "expected %d %s%s, got %d", expected,
          noun, plural(expected), count);
  return true;
}

static bool report_kinds(ir_inference *c, unsigned kinds) {
  static const char *const names[] = {"boolean", "signed integer", "unsigned integer",
                                      "floating-point", "complex"};
  char list[128] = "";
  size_t used = 0;
  for (unsigned kind = 0; kind < COUNT_OF(names); kind++) {
    if (!(kinds >> kind & 1)) continue;
    const char *separator = kinds >> kind == 1 ? " or " : ", ";
    used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", used ? separator : "",
                             names[kind]);
  }
  infer_report(c, "expected %s elements, got %s", list, TYPE_NAME(operand_type(c, 0)));
  return false;
}

static bool check_tensors(ir_inference *c, const ir_op_info *info) {
  const ir_op *op = c->op;
  REQUIRE(c, op->operand_count > 0 || info->operand_count == 0, "expected at least one operand");
  for (int i = 0; i < op->operand_count; i++)
    REQUIRE(c, operand_type(c, i)->kind == IR_TENSOR, "operand %d must be a tensor, got %s", i,
            TYPE_NAME(operand_type(c, i)));
  for (int i = 0; c->spec->result_types && i < c->spec->result_count; i++)
    REQUIRE(c, c->spec->result_types[i]->kind == IR_TENSOR, "result %d must be a tensor, got %s", i,
            TYPE_NAME(c->spec->result_types[i]));
  return op->operand_count == 0 || info->kinds >> dtype_kind_of(operand_type(c, 0)->dtype) & 1 ||
         report_kinds(c, info->kinds);
}

static bool involves_quantization(const ir_inference *c) {
  for (int i = 0; i < c->op->operand_count; i++)
    if (c->op->operands[i]->type->quantization) return true;
  for (int i = 0; c->spec->result_types && i < c->spec->result_count; i++)
    if (c->spec->result_types[i]->quantization) return true;
  return false;
}

// Most constraints speak of dimensions. They are checked when refinement has found the ranks.
static bool waits_for_ranks(const ir_inference *c, const ir_op_info *info) {
  ir_opcode opcode = c->op->opcode;
  if (info->kinds == 0 || info->flags & IR_OP_ELEMENTWISE || opcode == IR_IMPLICIT_BROADCAST ||
      opcode == IR_SHAPE_OF || opcode == IR_GET_DIMENSION_SIZE || opcode == IR_IF ||
      opcode == IR_CASE)
    return false;
  for (int i = 0; i < c->op->operand_count; i++)
    if (c->op->operands[i]->type->unranked) return true;
  bool takes_sizes = opcode == IR_DYNAMIC_BROADCAST_IN_DIM || opcode == IR_DYNAMIC_IOTA ||
                     opcode == IR_DYNAMIC_RESHAPE || opcode == IR_RNG;
  return takes_sizes && declared_type(c)->unranked;
}

static bool infer_results(ir_inference *c, const ir_op_info *info) {
  if (!waits_for_ranks(c, info)) return info->infer(c);
  REQUIRE(c, c->spec->result_types && c->spec->result_count > 0,
          "with an operand of unknown rank, it needs the types of its results");
  bool has_one_result = info->region_count == 0 && c->op->opcode < IR_TOP_K;
  REQUIRE(c, !has_one_result || declared_type(c), "expected one result");
  return yield_declared(c);
}

bool infer_op(ir_inference *c) {
  const ir_op *op = c->op;
  const ir_op_info *info = ir_opcode_info(op->opcode);
  CHECK(check_count(c, "operand", op->operand_count, info->operand_count));
  CHECK(check_count(c, "region", op->region_count, info->region_count));
  REQUIRE(c,
          !(info->flags & IR_OP_TYPED) || (declared_type(c) && declared_type(c)->kind == IR_TENSOR),
          "expected one result, of a tensor type");
  bool quantized = involves_quantization(c);
  bool branches = op->opcode == IR_IF || op->opcode == IR_CASE;
  bool on_tensors = info->kinds != 0 && !branches;
  c->sees_expressed = quantized && on_tensors && op->opcode != IR_BITCAST_CONVERT;
  return (!on_tensors || check_tensors(c, info)) && infer_results(c, info) &&
         (!quantized || branches || check_quantization(c));
}

bool check_dimension(ir_inference *c, const char *name, int64_t dimension, int rank) {
  REQUIRE(c, dimension >= 0 && dimension < rank,
          "%s names dimension %" PRId64 ", but the rank is %d", name, dimension, rank);
  return true;
}

bool check_dimensions(ir_inference *c, const char *name, ir_ints list, int rank, dim_set *seen) {
  for (int i = 0; i < list.count; i++) {
    int64_t dimension = list.items[i];
    CHECK(check_dimension(c, name, dimension, rank));
    REQUIRE(c, !dim_set_has(*seen, dimension),
            "%s names dimension %" PRId64 ", which is already used", name, dimension);
    *seen |= (dim_set)1 << dimension;
  }
  return true;
}

bool check_length(ir_inference *c, const char *name, ir_ints list, int length) {
  REQUIRE(c, list.count == length, "expected %d item%s in %s, got %d", length, plural(length), name,
          list.count);
  return true;
}

bool check_same_shape(ir_inference *c, const ir_type *a, const ir_type *b) {
  REQUIRE(c, ir_type_shapes_compatible(a, b), "expected the same shape, got %s and %s",
          TYPE_NAME(a), TYPE_NAME(b));
  return true;
}

bool check_same_dtype(ir_inference *c, const ir_type *a, const ir_type *b) {
  REQUIRE(c, a->dtype == b->dtype, "expected the same element type, got %s and %s", TYPE_NAME(a),
          TYPE_NAME(b));
  return true;
}

bool check_operand_shapes(ir_inference *c, int first, int count) {
  type_draft shape;
  if (count > 1) start_draft(&shape, operand_type(c, first));
  for (int i = 1; i < count; i++) CHECK(merge_shape(c, &shape, operand_type(c, first + i)));
  return true;
}

bool check_scalar(ir_inference *c, const char *name, const ir_type *type, hlorun_dtype dtype) {
  REQUIRE(c, type->kind == IR_TENSOR && type->rank == 0 && ir_type_expressed(type) == dtype,
          "%s must be a tensor<%s>, got %s", name, dtype_name(dtype), TYPE_NAME(type));
  return true;
}

bool check_slice_sizes(ir_inference *c, ir_ints sizes, const ir_type *operand) {
  CHECK(check_length(c, "slice_sizes", sizes, operand->rank));
  for (int d = 0; d < operand->rank; d++) {
    int64_t size = sizes.items[d];
    REQUIRE(c, size >= 0 && (size <= operand->dims[d] || operand->dims[d] == IR_DYNAMIC),
            "a slice of size %" PRId64 " does not fit dimension %d of %s", size, d,
            TYPE_NAME(operand));
  }
  return true;
}

bool check_region_counts(ir_inference *c, const char *name, const ir_region *region, int arg_count,
                         int result_count) {
  REQUIRE(c, region->arg_count == arg_count, "%s must take %d argument%s, but takes %d", name,
          arg_count, plural(arg_count), region->arg_count);
  REQUIRE(c, region->result_count == result_count, "%s must return %d value%s, but returns %d",
          name, result_count, plural(result_count), region->result_count);
  return true;
}

bool check_reach(ir_inference *c, const char *name, int64_t distance, const ir_type *type,
                 int64_t dimension) {
  int64_t largest_stride = 1;
  for (int d = 0; d < type->rank; d++)
    if (d != dimension) largest_stride *= max_i64(type->dims[d], 1);
  int64_t offset = 0;
  if (!__builtin_mul_overflow(distance, largest_stride, &offset) && offset >= -MAX_REACH &&
      offset <= MAX_REACH)
    return true;
  return ir_fail(c->b, HLORUN_UNSUPPORTED, "%s: %s is too large for dimension %" PRId64 " of %s",
                 ir_opcode_name(c->op->opcode), name, dimension, TYPE_NAME(type));
}

bool dilate(ir_inference *c, int64_t size, int64_t dilation, const ir_type *type, int64_t dimension,
            int64_t *out) {
  int64_t span = 0;
  if (__builtin_mul_overflow(max_i64(size - 1, 1), dilation, &span)) span = INT64_MAX;
  CHECK(check_reach(c, "the dilated size", span, type, dimension));
  *out = size > 1 ? span + 1 : size;
  return true;
}

bool check_reducer(ir_inference *c, const ir_region *region, int count) {
  CHECK(check_region_counts(c, "the body", region, 2 * count, count));
  for (int i = 0; i < count; i++) {
    const ir_type *type = region->args[i]->type;
    REQUIRE(c, type->kind == IR_TENSOR && type->rank == 0, "the body must take scalars, got %s",
            TYPE_NAME(type));
    CHECK(check_scalar(c, "the body's argument", region->args[count + i]->type,
                       ir_type_expressed(type)));
    CHECK(check_scalar(c, "the body's result", region->results[i]->type, ir_type_expressed(type)));
  }
  return true;
}

static bool is_promotable(hlorun_dtype from, hlorun_dtype to) {
  bool same_kind =
      dtype_kind_of(from) == dtype_kind_of(to) || (dtype_is_integer(from) && dtype_is_integer(to));
  return same_kind && dtype_bits(from) <= dtype_bits(to);
}

bool widen_operands(ir_inference *c, int first, int count, const ir_region *reducer) {
  for (int i = 0; i < count; i++) {
    ir_value **operand = &c->op->operands[first + i];
    const ir_type *type = (*operand)->type;
    const ir_type *taken = reducer->args[i]->type;
    hlorun_dtype dtype = taken->dtype;
    REQUIRE(c,
            is_promotable(type->dtype, dtype) && !type->quantization == !taken->quantization &&
                (!type->quantization || ir_type_expressed(type) == ir_type_expressed(taken)),
            "the body takes %s, which cannot hold the elements of %s", dtype_name(dtype),
            TYPE_NAME(type));
    if (type->dtype == dtype || type->quantization) continue;
    *operand = ir_convert(c->b, *operand, dtype);
    CHECK(*operand);
  }
  return true;
}
