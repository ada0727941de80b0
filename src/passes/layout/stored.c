// Goes between values and their stored forms.
#include "passes/layout/layout.h"

int64_t *new_order(layouts *l, int rank) { return rewriter_allocate(l->r, rank, sizeof(int64_t)); }

static int position_in(dimension_order order, int rank, int64_t d) {
  return order ? ir_ints_find((ir_ints){rank, order}, d) : (int)d;
}

ir_ints stored_dimensions(layouts *l, dimension_order order, int rank, ir_ints dimensions) {
  int64_t *items = new_order(l, dimensions.count);
  for (int i = 0; items && i < dimensions.count; i++)
    items[i] = position_in(order, rank, dimensions.items[i]);
  return (ir_ints){items ? dimensions.count : 0, items};
}

dimension_order induced_order(layouts *l, dimension_order order, int rank, ir_ints dimensions) {
  int64_t *induced = new_order(l, dimensions.count);
  for (int j = 0, next = 0; induced && j < rank; j++) {
    int i = ir_ints_find(dimensions, order ? order[j] : j);
    if (i >= 0) induced[next++] = i;
  }
  return induced;
}

layout layout_of(const layouts *l, ir_value *value) {
  layout known = value->id < l->by_id.count ? l->by_id.items[value->id] : (layout){0};
  return known.stored && is_visible(l->r, known.stored) ? known : (layout){value, NULL};
}

const ir_type *stored_type(layouts *l, const ir_type *type, dimension_order order) {
  if (!order) return type;
  int64_t dims[IR_MAX_RANK];
  for (int j = 0; j < type->rank; j++) dims[j] = type->dims[order[j]];
  return ir_tensor_type(&l->r->b, type->dtype, type->rank, dims);
}

// The source is put in order too, so that it is read along its rows.
static ir_value *broadcast_as(layouts *l, const ir_op *op, dimension_order order) {
  const ir_type *type = stored_type(l, op->results[0]->type, order);
  ir_ints from = op->attrs.dimensions;
  if (!type) return NULL;
  int64_t map[IR_MAX_RANK];
  for (int j = 0, next = 0; j < type->rank; j++)
    if (ir_ints_contain(from, order[j])) map[next++] = j;
  ir_value *source = stored_as(l, op->operands[0], induced_order(l, order, type->rank, from));
  return settle(l->r,
                ir_broadcast(&l->r->b, source, type->rank, type->dims, (ir_ints){from.count, map}));
}

ir_value *stored_as(layouts *l, ir_value *value, dimension_order order) {
  if (!value || !order || value->type->rank < 2) return value;
  int rank = value->type->rank;
  if (ir_is(value, IR_BROADCAST_IN_DIM)) return broadcast_as(l, value->op, order);
  if (ir_is(value, IR_IOTA))
    return settle(l->r, ir_iota(&l->r->b, stored_type(l, value->type, order),
                                position_in(order, rank, value->op->attrs.dimension)));
  layout from = layout_of(l, value);
  ir_ints permutation = stored_dimensions(l, from.order, rank, (ir_ints){rank, order});
  return settle(l->r, ir_transpose(&l->r->b, from.stored, permutation));
}

ir_value *laid_out(layouts *l, ir_value *stored, dimension_order order) {
  if (!stored || !order) return stored;
  int rank = stored->type->rank;
  int64_t inverse[IR_MAX_RANK];
  for (int j = 0; j < rank; j++) inverse[order[j]] = j;
  ir_value *value = settle(l->r, ir_transpose(&l->r->b, stored, (ir_ints){rank, inverse}));
  if (!value || !ir_is(value, IR_TRANSPOSE)) return value;
  while (l->by_id.count <= value->id)
    if (!LIST_PUSH(&l->r->scratch, &l->by_id, (layout){0})) return value;
  l->by_id.items[value->id] = (layout){stored, order};
  return value;
}
