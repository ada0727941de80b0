// Layouts around convolutions and dots, which take operands in any order.
#include "passes/layout/layout.h"

enum { MIN_CHANNELS = 8, MAX_PRODUCTS_PER_LANE = 1024 };

// Batch, the spatial dimensions, and then the features. The other way round for a kernel.
static dimension_order channels_last(layouts *l, ir_conv_layout *dims, bool is_kernel) {
  int spatial = dims->spatial.count, rank = spatial + 2;
  int64_t *order = new_order(l, rank);
  if (!order) return NULL;
  order[is_kernel ? rank - 1 : 0] = dims->batch;
  order[is_kernel ? rank - 2 : rank - 1] = dims->feature;
  for (int i = 0; i < spatial; i++) order[i + !is_kernel] = dims->spatial.items[i];
  *dims = (ir_conv_layout){ir_ints_find((ir_ints){rank, order}, dims->batch),
                           ir_ints_find((ir_ints){rank, order}, dims->feature),
                           stored_dimensions(l, order, rank, dims->spatial)};
  return order;
}

// A window that is larger than the result is the mark of a gradient for a kernel, which is small
// and goes on to be used in the order that it has.
static bool makes_activations(const ir_op *op) {
  const ir_convolution *c = op->attrs.convolution;
  const ir_type *result = op->results[0]->type;
  int64_t taps = 1, places = 1;
  for (int i = 0; i < c->output.spatial.count; i++) {
    taps *= c->window.sizes.items[i];
    places *= result->dims[c->output.spatial.items[i]];
  }
  return taps <= places && c->batch_group_count == 1 &&
         result->dims[c->output.feature] >= MIN_CHANNELS;
}

ir_value *reorder_convolution(layouts *l, const ir_op *op, bool feeds_convolution) {
  const ir_type *type = op->results[0]->type;
  ir_convolution c = *op->attrs.convolution;
  if (c.output.feature == type->rank - 1 || !makes_activations(op) ||
      !(feeds_convolution || layout_of(l, op->operands[0]).order))
    return NULL;
  ir_value *operands[] = {stored_as(l, op->operands[0], channels_last(l, &c.input, false)),
                          stored_as(l, op->operands[1], channels_last(l, &c.kernel, true))};
  dimension_order order = channels_last(l, &c.output, false);
  type = stored_type(l, type, order);
  ir_op reordered = *op;
  reordered.attrs.convolution = &c;
  return laid_out(l, settle_only(l->r, op_like(l->r, &reordered, operands, &type)), order);
}

// Where the dimensions of one side of a dot lie in its result, with the summed ones after its end.
typedef struct dot_side {
  ir_ints batch, summed;
  int64_t to_result[IR_MAX_RANK];
} dot_side;

static void map_sides(const ir_op *op, dot_side sides[2]) {
  sides[0] = (dot_side){op->attrs.dot.lhs_batch, op->attrs.dot.lhs_contracting, {0}};
  sides[1] = (dot_side){op->attrs.dot.rhs_batch, op->attrs.dot.rhs_contracting, {0}};
  for (int side = 0, next = sides[0].batch.count; side < 2; side++) {
    for (int d = 0; d < op->operands[side]->type->rank; d++) {
      int batch = ir_ints_find(sides[side].batch, d), summed = ir_ints_find(sides[side].summed, d);
      sides[side].to_result[d] = batch >= 0    ? batch
                                 : summed >= 0 ? op->results[0]->type->rank + summed
                                               : next++;
    }
  }
}

// The side whose rows are long goes second, so that they are the rows of the result too.
static ir_value *dot_along_free(layouts *l, const ir_op *op, const dot_side sides[2], int side) {
  const ir_type *type = op->results[0]->type;
  layout rows = layout_of(l, op->operands[side]);
  int64_t *order = new_order(l, type->rank);
  if (!order) return NULL;
  int rank = rows.stored->type->rank, batch = sides[0].batch.count, count = 0;
  for (; count < batch; count++) order[count] = count;
  for (int s = 1; s >= 0; s--) {
    for (int j = 0; j < op->operands[side ^ s]->type->rank; j++) {
      int64_t d = sides[side ^ s].to_result[s ? j : rows.order[j]];
      if (d >= batch && d < type->rank) order[count++] = d;
    }
  }
  ir_op reordered = *op;
  reordered.attrs.dot.lhs_batch = sides[1 - side].batch;
  reordered.attrs.dot.lhs_contracting = sides[1 - side].summed;
  reordered.attrs.dot.rhs_batch = stored_dimensions(l, rows.order, rank, sides[side].batch);
  reordered.attrs.dot.rhs_contracting = stored_dimensions(l, rows.order, rank, sides[side].summed);
  ir_value *operands[] = {op->operands[1 - side], rows.stored};
  type = stored_type(l, type, order);
  return laid_out(l, settle_only(l->r, op_like(l->r, &reordered, operands, &type)), order);
}

// Many small products, one to a lane, as a sum of elementwise ones.
static ir_value *dot_along_batch(layouts *l, const ir_op *op, const dot_side sides[2],
                                 int64_t lanes) {
  rewriter *r = l->r;
  const ir_type *type = op->results[0]->type;
  int summed = sides[0].summed.count, rank = type->rank + summed;
  if (rank > IR_MAX_RANK || dtype_size(type->dtype) < 4) return NULL;
  int64_t dims[IR_MAX_RANK] = {0}, order[IR_MAX_RANK] = {0}, reduced[IR_MAX_RANK] = {0};
  int64_t products = type->count;
  for (int d = 0; d < rank; d++) {
    dims[d] = d < type->rank ? type->dims[d]
                             : op->operands[0]->type->dims[sides[0].summed.items[d - type->rank]];
    order[d < lanes ? d : d == lanes ? rank - 1 : d - 1] = d;
    if (d < type->rank) continue;
    reduced[d - type->rank] = d - 1;
    if (__builtin_mul_overflow(products, dims[d], &products)) return NULL;
  }
  if (products / type->dims[lanes] > MAX_PRODUCTS_PER_LANE) return NULL;
  ir_value *factors[2];
  for (int side = 0; side < 2; side++) {
    ir_value *x = op->operands[side];
    if (x->type->dtype != type->dtype) return NULL;
    ir_ints map = {x->type->rank, sides[side].to_result};
    x = stored_as(l, x, induced_order(l, order, rank, map));
    int64_t stored_dims[IR_MAX_RANK], stored_map[IR_MAX_RANK];
    for (int j = 0, next = 0; j < rank; j++) {
      stored_dims[j] = dims[order[j]];
      if (ir_ints_contain(map, order[j])) stored_map[next++] = j;
    }
    factors[side] =
        settle(r, ir_broadcast(&r->b, x, rank, stored_dims, (ir_ints){map.count, stored_map}));
  }
  ir_value *zero = settle(r, ir_filled(&r->b, ir_tensor_type(&r->b, type->dtype, 0, NULL), 0));
  ir_value *product = settle(r, ir_binary(&r->b, IR_MULTIPLY, factors[0], factors[1]));
  int64_t *kept = new_order(l, type->rank);
  for (int j = 0; kept && j < type->rank; j++) kept[j] = j + 1 < type->rank ? order[j] : lanes;
  return laid_out(l, reduce_by(r, IR_ADD, product, zero, (ir_ints){summed, reduced}), kept);
}

ir_value *reorder_dot(layouts *l, const ir_op *op) {
  for (int side = 0; side < 2; side++) {
    layout given = layout_of(l, op->operands[side]);
    const ir_type *type = op->operands[side]->type;
    if (!given.order || given.stored->type->dims[type->rank - 1] < 2 * type->dims[type->rank - 1])
      continue;
    dot_side sides[2];
    map_sides(op, sides);
    int64_t lanes = sides[side].to_result[given.order[given.stored->type->rank - 1]];
    if (lanes < sides[0].batch.count) return dot_along_batch(l, op, sides, lanes);
    if (lanes < op->results[0]->type->rank) return dot_along_free(l, op, sides, side);
  }
  return NULL;
}
