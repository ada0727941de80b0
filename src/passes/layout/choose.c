// Decides in which order each op works.
#include "passes/layout/layout.h"

enum { MIN_ELEMENTS = 65, MAX_SHORT_ROW = 7, MIN_BATCH = 8, LONG_ROW = 32 };

static bool works_in_any_order(const ir_op *op) {
  switch (op->opcode) {
    case IR_SLICE:
    case IR_PAD:
    case IR_REVERSE:
    case IR_CONCATENATE:
    case IR_REDUCE:
    case IR_REDUCE_WINDOW:
    case IR_SELECT_AND_SCATTER: return true;
    default: return acts_on_elements(op);
  }
}

static void mark_convolution_inputs(bool *feeds, const ir_region *region) {
  for (const ir_op *op = region->last; op; op = op->previous) {
    for (int r = 0; r < op->region_count && is_control_flow(op); r++)
      mark_convolution_inputs(feeds, op->regions[r]);
    bool passes_on = op->result_count > 0 && feeds[op->results[0]->id] &&
                     (works_in_any_order(op) || is_view(op));
    for (int i = 0; i < op->operand_count; i++)
      feeds[op->operands[i]->id] |= passes_on || op->opcode == IR_CONVOLUTION;
  }
}

bool layouts_start(layouts *l, rewriter *r, const ir_module *source, const ir_region *body) {
  bool *feeds = rewriter_allocate(r, source->value_count, sizeof *feeds);
  if (feeds) mark_convolution_inputs(feeds, body);
  *l = (layouts){.r = r, .feeds_convolution = feeds};
  return feeds != NULL;
}

static int row_dimension(const ir_type *type) {
  int d = type->rank - 1;
  while (d > 0 && type->dims[d] == 1) d--;
  return d;
}

// Puts a long dimension last, if the rows are too short for vectors.
static dimension_order batch_last(layouts *l, const ir_type *type) {
  if (type->count < MIN_ELEMENTS) return NULL;
  int64_t row = type->dims[row_dimension(type)];
  if (row > MAX_SHORT_ROW) return NULL;
  int batch = 0;
  for (int d = 1; d < type->rank; d++)
    if (type->dims[d] >= min_i64(LONG_ROW, type->dims[batch])) batch = d;
  if (type->dims[batch] < max_i64(MIN_BATCH, 2 * row)) return NULL;
  int64_t *order = new_order(l, type->rank);
  for (int j = 0; order && j < type->rank; j++)
    order[j] = j + 1 == type->rank ? batch : j + (j >= batch);
  return order;
}

// The tensor whose rows the op takes apart or puts together, or NULL if it treats them as one run.
static const ir_type *row_wise_type(const ir_op *op) {
  const ir_type *from = op->operands[0]->type, *to = op->results[0]->type;
  if (op->opcode == IR_REDUCE)
    return ir_ints_contain(op->attrs.dimensions, row_dimension(from)) && to->count > 1 ? from
                                                                                       : NULL;
  if (op->opcode == IR_SLICE || op->opcode == IR_PAD || op->opcode == IR_CONCATENATE) {
    const ir_type *whole = op->opcode == IR_SLICE ? from : to;
    int row = row_dimension(whole);
    if (row < 0 || from->dims[row] == to->dims[row]) return NULL;
    // Single columns, and pairs such as complex numbers, are read and written well as they are.
    return to->dims[row] > (op->opcode == IR_SLICE ? 1 : 2) ? whole : NULL;
  }
  for (int i = 0; i < op->operand_count && acts_on_elements(op); i++)
    if (ir_is(op->operands[i], IR_BROADCAST_IN_DIM) && !is_uniform(op->operands[i])) return to;
  return NULL;
}

static bool is_free_to_reorder(const ir_value *value) {
  return is_uniform(value) || ir_is(value, IR_BROADCAST_IN_DIM) || ir_is(value, IR_IOTA);
}

// The layout of the largest operand that has one, unless more elements would have to be moved into
// it than out of it.
static dimension_order inherited_order(layouts *l, const ir_op *op) {
  dimension_order order = NULL;
  int64_t largest = 0, balance = 0;
  for (int i = 0; i < op->operand_count; i++) {
    ir_value *operand = op->operands[i];
    dimension_order own = layout_of(l, operand).order;
    if (!is_free_to_reorder(operand)) balance += own ? operand->type->count : -operand->type->count;
    if (!own || operand->type->count <= largest) continue;
    order = own;
    largest = operand->type->count;
  }
  return balance >= 0 ? order : NULL;
}

// A transpose in the program becomes a layout where one would be chosen for its result.
static ir_value *reorder_transpose(layouts *l, const ir_op *op, bool feeds_convolution) {
  const ir_type *type = op->results[0]->type;
  layout source = layout_of(l, op->operands[0]);
  if (!source.order && !feeds_convolution && !batch_last(l, type)) return NULL;
  int64_t *order = new_order(l, type->rank);
  for (int j = 0; order && j < type->rank; j++)
    order[j] = ir_ints_find(op->attrs.dimensions, source.order ? source.order[j] : j);
  return laid_out(l, source.stored, order);
}

static bool has_empty_value(const ir_op *op) {
  for (int i = 0; i < op->operand_count; i++)
    if (op->operands[i]->type->count == 0) return true;
  return op->results[0]->type->count == 0;
}

static ir_value *const *reordered(layouts *l, const ir_op *source, const ir_op *op) {
  if (op->operand_count == 0 || op->result_count == 0 || has_empty_value(op)) return NULL;
  if (works_in_any_order(op)) {
    dimension_order order = inherited_order(l, op);
    const ir_type *rows = order ? NULL : row_wise_type(op);
    if (rows) order = batch_last(l, rows);
    return order ? reorder_op(l, op, order) : NULL;
  }
  ir_value *result = NULL;
  bool feeds_convolution = l->feeds_convolution[source->results[0]->id];
  switch (op->opcode) {
    case IR_CONVOLUTION: result = reorder_convolution(l, op, feeds_convolution); break;
    case IR_TRANSPOSE: result = reorder_transpose(l, op, feeds_convolution); break;
    case IR_DOT_GENERAL: result = reorder_dot(l, op); break;
    case IR_GATHER: result = reorder_gather(l, op); break;
    case IR_RESHAPE: result = reorder_reshape(l, op); break;
    default: break;
  }
  return as_results(l->r, result);
}

ir_value *const *settle_in_layout(layouts *l, const ir_op *source, ir_op *copy) {
  ir_value *const *results = copy ? reordered(l, source, copy) : NULL;
  if (l->r->b.status != HLORUN_OK) return NULL;
  return results ? results : settle_op(l->r, copy);
}

// State that is updated in place keeps its order, since converting it would cost each trip a pass
// over all of it.
dimension_order loop_state_order(layouts *l, const ir_op *loop, int i) {
  const ir_op *next = loop->regions[1]->results[i]->op;
  bool is_made_anew = next && (acts_on_elements(next) || next->opcode == IR_CONCATENATE);
  return is_made_anew ? batch_last(l, loop->results[i]->type) : NULL;
}
