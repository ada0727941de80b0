// Makes ops work on stored forms.
#include "passes/layout/layout.h"

static void permute(layouts *l, dimension_order order, ir_ints *list) {
  int64_t *items = new_order(l, list->count);
  for (int j = 0; items && j < list->count; j++) items[j] = list->items[order[j]];
  if (items) list->items = items;
}

static bool is_reduced(const ir_op *op, int64_t d) {
  return op->opcode == IR_REDUCE ? ir_ints_contain(op->attrs.dimensions, d)
                                 : op->attrs.window.sizes.items[d] > 1;
}

// Ties go to the element that comes first, so they must still come in the same order.
static bool keeps_reduction_order(const ir_op *op, dimension_order order) {
  if (op->region_count == 0 ||
      (op->region_count == 1 && region_monoid(op->regions[0]) != IR_OPCODE_COUNT))
    return true;
  int64_t last = -1;
  for (int j = 0; j < op->operands[0]->type->rank; j++) {
    if (!is_reduced(op, order[j])) continue;
    if (order[j] < last) return false;
    last = order[j];
  }
  return true;
}

static void reorder_attributes(layouts *l, ir_op *op, dimension_order order, int rank) {
  ir_attrs *a = &op->attrs;
  ir_window *w = &a->window;
  ir_ints *slice[] = {&a->slice.start, &a->slice.limit, &a->slice.strides, NULL};
  ir_ints *pad[] = {&a->pad.low, &a->pad.high, &a->pad.interior, NULL};
  ir_ints *window[] = {&w->sizes,
                       &w->strides,
                       &w->padding_low,
                       &w->padding_high,
                       &w->base_dilations,
                       &w->window_dilations,
                       NULL};
  ir_ints **lists = NULL;
  switch (op->opcode) {
    case IR_SLICE: lists = slice; break;
    case IR_PAD: lists = pad; break;
    case IR_REDUCE_WINDOW:
    case IR_SELECT_AND_SCATTER: lists = window; break;
    case IR_CONCATENATE: a->dimension = ir_ints_find((ir_ints){rank, order}, a->dimension); break;
    case IR_REDUCE:
    case IR_REVERSE: a->dimensions = stored_dimensions(l, order, rank, a->dimensions); break;
    default: break;
  }
  for (; lists && *lists; lists++) permute(l, order, *lists);
}

static dimension_order result_order(layouts *l, const ir_op *op, dimension_order order) {
  if (op->opcode != IR_REDUCE) return order;
  int64_t kept[IR_MAX_RANK];
  int rank = op->operands[0]->type->rank, count = 0;
  for (int d = 0; d < rank; d++)
    if (!is_reduced(op, d)) kept[count++] = d;
  return induced_order(l, order, rank, (ir_ints){count, kept});
}

ir_value *const *reorder_op(layouts *l, const ir_op *op, dimension_order order) {
  if (!keeps_reduction_order(op, order)) return NULL;
  rewriter *r = l->r;
  ir_value **operands = rewriter_allocate(r, op->operand_count, sizeof(ir_value *));
  ir_value **results = rewriter_allocate(r, op->result_count, sizeof(ir_value *));
  const ir_type **types = rewriter_allocate(r, op->result_count, sizeof(ir_type *));
  if (!operands || !results || !types) return NULL;
  int rank = 0;
  for (int i = 0; i < op->operand_count; i++) {
    rank = (int)max_i64(rank, op->operands[i]->type->rank);
    operands[i] = stored_as(l, op->operands[i], order);
  }
  ir_op reordered = *op;
  reorder_attributes(l, &reordered, order, rank);
  order = result_order(l, op, order);
  for (int i = 0; i < op->result_count; i++) types[i] = stored_type(l, op->results[i]->type, order);
  ir_value *const *stored = settle_op(r, op_like(r, &reordered, operands, types));
  for (int i = 0; stored && i < op->result_count; i++) results[i] = laid_out(l, stored[i], order);
  return stored ? results : NULL;
}

// Dimensions from `first` to `end` of a reshape's result, which hold some whole ones of its
// operand.
typedef struct dimension_run {
  int first, end;
  bool joins_previous;  // of the operand's dimensions, leaving out those of size 1
} dimension_run;

static void match_dimensions(const ir_type *from, const ir_type *to, dimension_run *runs) {
  int64_t taken = 1, given = 1;
  for (int d = 0, next = 0; d < from->rank; d++) {
    runs[d] = (dimension_run){.first = next, .joins_previous = taken != given};
    for (taken *= from->dims[d]; given < taken;) given *= to->dims[next++];
    runs[d].end = next;
  }
}

// Dimensions that the reshape joins must be neighbours in the stored form.
ir_value *reorder_reshape(layouts *l, const ir_op *op) {
  const ir_type *from = op->operands[0]->type, *to = op->results[0]->type;
  layout source = layout_of(l, op->operands[0]);
  if (!source.order) return NULL;
  dimension_run runs[IR_MAX_RANK];
  match_dimensions(from, to, runs);
  int64_t *order = new_order(l, to->rank);
  if (!order) return NULL;
  int count = 0;
  for (int d = 0; d < to->rank; d++)
    if (to->dims[d] == 1) order[count++] = d;
  for (int j = 0, previous = -1; j < from->rank; j++) {
    int d = (int)source.order[j], neighbour = d - 1;
    if (from->dims[d] == 1) continue;
    while (neighbour >= 0 && from->dims[neighbour] == 1) neighbour--;
    if (runs[d].joins_previous && previous != neighbour) return NULL;
    for (int i = runs[d].first; i < runs[d].end; i++)
      if (to->dims[i] > 1) order[count++] = i;
    previous = d;
  }
  const ir_type *type = stored_type(l, to, order);
  return type ? laid_out(l, reshaped_like(l->r, source.stored, type), order) : NULL;
}

// The dimensions that come from the indices go first, and the window's follow in their stored
// order.
ir_value *reorder_gather(layouts *l, const ir_op *op) {
  const ir_indexing *from = &op->attrs.indexing;
  const ir_type *type = op->results[0]->type;
  layout source = layout_of(l, op->operands[0]);
  int rank = source.stored->type->rank, count = 0;
  if (!source.order || from->operand_batching_dims.count > 0 ||
      from->slice_sizes.items[source.order[rank - 1]] == 1)
    return NULL;
  int64_t *order = new_order(l, type->rank), window[IR_MAX_RANK], collapsed[IR_MAX_RANK];
  if (!order) return NULL;
  for (int d = 0; d < type->rank; d++)
    if (!ir_ints_contain(from->window_dims, d)) order[count++] = d;
  for (int j = 0, kept = 0, dropped = 0; j < rank; j++) {
    if (ir_ints_contain(from->collapsed_dims, source.order[j])) {
      collapsed[dropped++] = j;
      continue;
    }
    int i = 0;
    while (windowed_dimension(from, i) != source.order[j]) i++;
    window[kept++] = count;
    order[count++] = from->window_dims.items[i];
  }
  ir_op reordered = *op;
  ir_indexing *to = &reordered.attrs.indexing;
  to->window_dims.items = window;
  to->collapsed_dims.items = collapsed;
  to->index_map = stored_dimensions(l, source.order, rank, from->index_map);
  permute(l, source.order, &to->slice_sizes);
  ir_value *operands[] = {source.stored, op->operands[1]};
  type = stored_type(l, type, order);
  return laid_out(l, settle_only(l->r, op_like(l->r, &reordered, operands, &type)), order);
}
