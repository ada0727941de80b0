// The steps that combine values into places that depend on data.
#include "cpu/lower/fused.h"
#include "cpu/lower/places.h"
#include "cpu/lower/small.h"

// What the result holds so far, read anew at each point.
static expr *current_element(const fusion *f, const ir_value *result, affine at) {
  expr *load =
      expr_load(f->n, result->type->dtype, value_address(f->l, result), result->type->count, at);
  load->depends |= DEPENDS_ON_STATE;
  return load;
}

// One window after the other, so that the last of several with the same index wins.
static coordinates add_update_axes(const fusion *f, const ir_indexing *indexing,
                                   const ir_type *updates) {
  coordinates at = new_coordinates(f, updates);
  for (int d = 0, index_dim = 0; at && d < updates->rank; d++) {
    if (ir_ints_contain(indexing->window_dims, d)) continue;
    if (index_dim == indexing->index_vector_dim) index_dim++;
    bool is_batch = ir_ints_contain(indexing->index_batching_dims, index_dim++);
    at[d] = nest_axis(f->n, updates->dims[d], is_batch ? AXIS_PARALLEL : AXIS_SERIAL);
  }
  for (int i = 0; at && i < indexing->window_dims.count; i++) {
    int64_t d = indexing->window_dims.items[i];
    bool moves = ir_ints_contain(indexing->index_map, windowed_dimension(indexing, i));
    at[d] = nest_axis(f->n, updates->dims[d], moves ? AXIS_ORDERED : AXIS_PARALLEL);
  }
  return at;
}

// Gives the flat index that the update goes to, and guards against windows that do not fit.
static affine scatter_target(fusion *f, const ir_op *op, const affine *at) {
  const ir_indexing *indexing = &op->attrs.indexing;
  const ir_value *indices = op->operands[op->result_count];
  const ir_type *whole = op->results[0]->type, *updates = op->operands[op->result_count + 1]->type;
  coordinates to = window_origin(f, indexing, whole, updates, at);
  for (int i = 0; to && i < indexing->index_map.count; i++) {
    int64_t d = indexing->index_map.items[i];
    int64_t last = whole->dims[d] - scatter_window_size(op, d);
    // As an unsigned number, a negative index is too large as well.
    expr *start = expr_convert(f->n, index_entry(f, indexing, indices, updates, at, i), HLORUN_U64);
    expr *fits = expr_compare(f->n, IR_LE, start, number_of(f, HLORUN_U64, last));
    f->n->guard = f->n->guard ? expr_binary(f->n, IR_AND, f->n->guard, fits) : fits;
    to[d] = affine_add(f->n, to[d], affine_computed(f->n, start, last), 1);
  }
  return flatten(f, whole, to);
}

static void describe_scatter(nest *n, void *context) {
  const step_context *c = context;
  const ir_op *op = c->step->op;
  int count = op->result_count;
  fusion f = start_fusion(c->l, n, c->step);
  coordinates at = add_update_axes(&f, &op->attrs.indexing, op->operands[count + 1]->type);
  expr **args = ARENA_ARRAY(n->memory, expr *, 3 * count);
  if (!at || !args) return;
  affine target = scatter_target(&f, op, at);
  for (int i = 0; i < count; i++) {
    args[i] = current_element(&f, op->results[i], target);
    args[count + i] = element_at(&f, op->operands[count + 1 + i], at);
  }
  expr **combined = args + 2 * count;
  inline_region(&f, op->regions[0], args, combined);
  for (int i = 0; i < count; i++)
    nest_add_store(n, value_address(c->l, op->results[i]), target, combined[i]);
}

void lower_scatter(lowering *l, const plan_step *step) {
  for (int i = 0; i < step->op->result_count; i++) place_result(l, step, i);
  nest_emit(&l->e, describe_scatter, &(step_context){.l = l, .step = step});
}

// The position of each window's elements in the operand, and their numbers within the window.
typedef struct window_walk {
  affine source, number;
  padded_position p;
} window_walk;

static window_walk walk_windows(const fusion *f, const ir_op *op, bool selecting) {
  const ir_window *window = &op->attrs.window;
  const ir_type *source = op->operands[1]->type;
  window_walk w = {.p = new_padded_position(f, source)};
  coordinates at = new_coordinates(f, source);
  if (!at) return w;
  for (int d = 0; d < source->rank; d++) {
    bool apart = selecting || window->sizes.items[d] <= window->strides.items[d];
    at[d] = nest_axis(f->n, source->dims[d], apart ? AXIS_PARALLEL : AXIS_ORDERED);
  }
  for (int d = 0; d < source->rank; d++) {
    affine offset = nest_axis(f->n, window->sizes.items[d], selecting ? AXIS_REDUCED : AXIS_SERIAL);
    // Going back through the window, an element gets its updates in the order of the source.
    if (!selecting)
      offset = affine_add(f->n, affine_constant(window->sizes.items[d] - 1), offset, -1);
    w.number = affine_add(f->n, offset, w.number, window->sizes.items[d]);
    set_window_index(f, w.p, d, window, d, at[d], offset);
  }
  w.source = flatten(f, source, at);
  return w;
}

static hlorun_dtype winner_dtype(const ir_op *op) {
  return reduced_length(op) <= INT32_MAX ? HLORUN_I32 : HLORUN_I64;
}

// Stores the number of each window's selected element, or -1 if it holds only padding.
static void describe_selection(nest *n, void *context) {
  const step_context *c = context;
  const ir_op *op = c->step->op;
  const ir_value *operand = op->operands[0];
  fusion f = start_fusion(c->l, n, c->step);
  window_walk w = walk_windows(&f, op, true);
  expr *none = number_of(&f, winner_dtype(op), -1);
  if (!nest_add_accumulator(n, number_of(&f, operand->type->dtype, 0)) ||
      !nest_add_accumulator(n, none))
    return;
  accumulator *best = &n->accumulators.items[0], *winner = &n->accumulators.items[1];
  expr *args[] = {best->current, element_at(&f, operand, w.p.at)}, *keep = NULL;
  inline_region(&f, op->regions[0], args, &keep);
  keep = expr_binary(n, IR_AND, keep, expr_compare(n, IR_GT, winner->current, none));
  expr *number = expr_select(n, keep, winner->current, expr_position(n, none->dtype, w.number));
  best->next =
      unless_padding(&f, operand->type, w.p, expr_select(n, keep, args[0], args[1]), args[0]);
  winner->next = unless_padding(&f, operand->type, w.p, number, winner->current);
  nest_add_store(n, c->scratch, w.source, winner->current);
}

static void describe_distribution(nest *n, void *context) {
  const step_context *c = context;
  const ir_op *op = c->step->op;
  const ir_value *result = op->results[0], *source = op->operands[1];
  fusion f = start_fusion(c->l, n, c->step);
  window_walk w = walk_windows(&f, op, false);
  affine target = flatten(&f, result->type, w.p.at);
  expr *always = number_of(&f, HLORUN_BOOL, 1);
  expr *inside = unless_padding(&f, result->type, w.p, always, number_of(&f, HLORUN_BOOL, 0));
  if (inside != always) n->guard = inside;
  expr *update = expr_convert(n, element_at_flat(&f, source, w.source), result->type->dtype);
  expr *args[] = {current_element(&f, result, target), update}, *combined = NULL;
  inline_region(&f, op->regions[1], args, &combined);
  expr *winner = expr_load(n, winner_dtype(op), c->scratch, source->type->count, w.source);
  expr *won = expr_compare(n, IR_EQ, winner, expr_position(n, winner->dtype, w.number));
  nest_add_store(n, value_address(c->l, result), target, expr_select(n, won, combined, args[0]));
}

void lower_select_and_scatter(lowering *l, const plan_step *step) {
  const ir_op *op = step->op;
  const ir_type *type = op->results[0]->type;
  kir_value result = place_result(l, step, 0);
  place winners = take_temporary(l, op->operands[1]->type->count * dtype_size(winner_dtype(op)));
  step_context c = {.l = l, .step = step, .scratch = place_address(l, winners)};
  nest_emit(&l->e, describe_selection, &c);
  const ir_value *init = op->operands[2];
  fill_elements(l, result, type,
                element_convert(l->e.k, init->type->dtype, type->dtype, small_scalar(l, init)));
  nest_emit(&l->e, describe_distribution, &c);
  release_place(l, &winners);
}
