// Shape inference for ops that combine many elements: reductions and sorts.
#include "ir/infer.h"

#define EIGHT_TIMES(...)                                                                     \
  __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, \
      __VA_ARGS__
static const int64_t zeros[IR_MAX_RANK];
static const int64_t ones[] = {EIGHT_TIMES(EIGHT_TIMES(1))};
_Static_assert(COUNT_OF(ones) == IR_MAX_RANK, "a default for each dimension");

static bool complete_list(ir_inference *c, const char *name, ir_ints *list, int length,
                          const int64_t *defaults) {
  if (list->count == 0) *list = (ir_ints){length, defaults};
  return check_length(c, name, *list, length);
}

static bool complete_positive(ir_inference *c, const char *name, ir_ints *list, int length) {
  CHECK(complete_list(c, name, list, length, ones));
  for (int i = 0; i < length; i++)
    REQUIRE(c, list->items[i] > 0, "%s must be positive, got %" PRId64, name, list->items[i]);
  return true;
}

bool complete_window(ir_inference *c, ir_window *window, int length) {
  bool convolves = ir_convolves(c->op->opcode);
  return complete_positive(c, "window_strides", &window->strides, length) &&
         complete_positive(c, convolves ? "lhs_dilation" : "base_dilations",
                           &window->base_dilations, length) &&
         complete_positive(c, convolves ? "rhs_dilation" : "window_dilations",
                           &window->window_dilations, length) &&
         complete_list(c, "padding", &window->padding_low, length, zeros) &&
         complete_list(c, "padding", &window->padding_high, length, zeros) &&
         complete_list(c, "window_reversal", &window->reversal, length, zeros);
}

bool count_windows(ir_inference *c, const ir_window *window, int i, int64_t dimension,
                   int64_t *out) {
  const ir_type *input = operand_type(c, 0);
  int64_t low = window->padding_low.items[i];
  int64_t high = window->padding_high.items[i];
  int64_t stride = window->strides.items[i];
  int64_t base = 0;
  int64_t span = 0;
  CHECK(check_reach(c, "the padding", low, input, dimension) &&
        check_reach(c, "the padding", high, input, dimension) &&
        check_reach(c, "the stride", stride, input, dimension));
  CHECK(
      dilate(c, input->dims[dimension], window->base_dilations.items[i], input, dimension, &base));
  CHECK(dilate(c, window->sizes.items[i], window->window_dilations.items[i], input, dimension,
               &span));
  int64_t padded = low + base + high;
  *out = padded == 0 || span > padded ? 0 : (padded - span) / stride + 1;
  if (base == IR_DYNAMIC || span == IR_DYNAMIC) *out = IR_DYNAMIC;
  return true;
}

// For a window that moves along all dimensions of the first operand.
static bool window_shape(ir_inference *c, int64_t *dims) {
  ir_window *window = &c->op->attrs.window;
  int rank = operand_type(c, 0)->rank;
  window->reversal = (ir_ints){0};
  CHECK(complete_positive(c, "window_dimensions", &window->sizes, rank) &&
        complete_window(c, window, rank));
  int64_t elements = 1;
  for (int d = 0; d < rank; d++) {
    REQUIRE(c,
            !__builtin_mul_overflow(elements, window->sizes.items[d], &elements) &&
                elements <= IR_MAX_BYTES,
            "the window has too many elements");
    CHECK(count_windows(c, window, d, d, &dims[d]));
  }
  return true;
}

// The operands are inputs, then an initial value for each.
static bool yield_reduced(ir_inference *c, int rank, const int64_t *dims) {
  int count = c->op->operand_count / 2;
  const ir_region *body = c->op->regions[0];
  REQUIRE(c, c->op->operand_count % 2 == 0, "expected an initial value for each input");
  CHECK(check_operand_shapes(c, 0, count) && check_reducer(c, body, count));
  CHECK(widen_operands(c, 0, count, body) && widen_operands(c, count, count, body));
  CHECK(begin_results(c, count));
  for (int i = 0; i < count; i++) {
    hlorun_dtype dtype = operand_type(c, i)->dtype;
    CHECK(check_scalar(c, "an initial value", operand_type(c, count + i), dtype));
    CHECK(yield_tensor_at(c, i, dtype, rank, dims));
  }
  return true;
}

int append_other_dims(const ir_type *type, dim_set skipped, int64_t *dims, int rank) {
  for (int d = 0; d < type->rank; d++)
    if (!dim_set_has(skipped, d)) dims[rank++] = type->dims[d];
  return rank;
}

bool infer_reduce(ir_inference *c) {
  const ir_type *input = operand_type(c, 0);
  dim_set reduced = 0;
  CHECK(check_dimensions(c, "dimensions", c->op->attrs.dimensions, input->rank, &reduced));
  int64_t dims[IR_MAX_RANK];
  int rank = append_other_dims(input, reduced, dims, 0);
  return yield_reduced(c, rank, dims);
}

bool infer_reduce_window(ir_inference *c) {
  int64_t dims[IR_MAX_RANK];
  return window_shape(c, dims) && yield_reduced(c, operand_type(c, 0)->rank, dims);
}

// `region` takes two scalars for each of the first `count` operands, and returns a boolean.
static bool check_comparator(ir_inference *c, const ir_region *region, int count) {
  CHECK(check_region_counts(c, "the comparator", region, 2 * count, 1));
  for (int i = 0; i < 2 * count; i++)
    CHECK(check_scalar(c, "the comparator's argument", region->args[i]->type,
                       operand_type(c, i / 2)->dtype));
  return check_scalar(c, "the comparator's result", region->results[0]->type, HLORUN_BOOL);
}

bool infer_select_and_scatter(ir_inference *c) {
  const ir_type *operand = operand_type(c, 0);
  const ir_region *scatter = c->op->regions[1];
  c->op->attrs.window.base_dilations = c->op->attrs.window.window_dilations = (ir_ints){0};
  int64_t dims[IR_MAX_RANK];
  CHECK(window_shape(c, dims));
  ir_type windows = {
      .kind = IR_TENSOR, .dtype = operand->dtype, .rank = operand->rank, .dims = dims};
  CHECK(check_comparator(c, c->op->regions[0], 1) && check_reducer(c, scatter, 1));
  CHECK(widen_operands(c, 1, 1, scatter) && widen_operands(c, 2, 1, scatter));
  windows.dtype = operand_type(c, 1)->dtype;
  REQUIRE(c, ir_type_compatible(operand_type(c, 1), &windows),
          "expected a source of type %s, got %s", TYPE_NAME(&windows),
          TYPE_NAME(operand_type(c, 1)));
  return check_scalar(c, "the initial value", operand_type(c, 2), windows.dtype) &&
         yield_tensor(c, windows.dtype, operand->rank, operand->dims);
}

bool infer_sort(ir_inference *c) {
  int count = c->op->operand_count;
  int rank = operand_type(c, 0)->rank;
  int64_t *dimension = &c->op->attrs.sort.dimension;
  if (*dimension < 0 && *dimension >= -rank) *dimension += rank;
  CHECK(check_dimension(c, "dimension", *dimension, rank) && check_operand_shapes(c, 0, count));
  CHECK(check_comparator(c, c->op->regions[0], count) && begin_results(c, count));
  for (int i = 0; i < count; i++) CHECK(yield_type_at(c, i, operand_type(c, i)));
  return true;
}

bool infer_top_k(ir_inference *c) {
  const ir_type *type = operand_type(c, 0);
  int64_t k = c->op->attrs.k;
  REQUIRE(c, type->rank > 0, "expected at least one dimension, got %s", TYPE_NAME(type));
  int last = type->rank - 1;
  REQUIRE(c, type->dims[last] <= INT32_MAX, "the last dimension of %s is too long for i32 indices",
          TYPE_NAME(type));
  REQUIRE(c, k >= 0 && (k <= type->dims[last] || type->dims[last] == IR_DYNAMIC),
          "k must be from 0 to the last dimension of %s, got %" PRId64, TYPE_NAME(type), k);
  int64_t dims[IR_MAX_RANK];
  for (int d = 0; d < type->rank; d++) dims[d] = d == last ? k : type->dims[d];
  return begin_results(c, 2) && yield_tensor_at(c, 0, type->dtype, type->rank, dims) &&
         yield_tensor_at(c, 1, HLORUN_I32, type->rank, dims);
}
