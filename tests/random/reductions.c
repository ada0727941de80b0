// Random reductions, over whole dimensions and over windows.
#include <math.h>

#include "random/generator.h"

static int64_t count_terms(node x, ints dimensions) {
  int64_t terms = 1;
  for (int i = 0; i < dimensions.count; i++) terms *= x.value->type->dims[dimensions.at[i]];
  return terms;
}

// `spec` has the opcode and the attributes.
static node fold(generator *g, ir_op_spec spec, ir_opcode combiner, node x, node init,
                 int64_t terms) {
  ir_value *operands[] = {x.value, init.value};
  ir_region *body = combiner_region(g, combiner, dtype_of(x));
  spec.operand_count = 2;
  spec.operands = operands;
  spec.region_count = 1;
  spec.regions = &body;
  facts known = combined_facts(combiner, facts_join(x.facts, init.facts), terms + 1, dtype_of(x));
  return make_node(g, append(g, &spec)->results[0], known);
}

static node reduce(generator *g, ir_opcode combiner, node x, node init, ints dimensions) {
  ir_op_spec spec = {.opcode = IR_REDUCE, .attrs.dimensions = view(&dimensions)};
  return fold(g, spec, combiner, x, init, count_terms(x, dimensions));
}

void step_reduce(generator *g) {
  node x = pick_node(g, 1, MAX_RANK);
  ints dimensions = random_subset(g, x.value->type->rank, 55);
  if (chance(g, 20)) dimensions = placed(dimensions, random_permutation(g, dimensions.count));
  ir_opcode combiner = choose_combiner(g, &x, count_terms(x, dimensions) + 1);
  node init = chance(g, 80) || g->is_portable ? neutral_value(g, combiner, x)
                                              : as_small(g, pick_typed(g, dtype_of(x), (ints){0}));
  offer(g, reduce(g, combiner, x, init, dimensions));
}

static ints random_row(generator *g, node x) {
  int rank = x.value->type->rank;
  return (ints){1, {chance(g, 75) ? rank - 1 : below(g, rank)}};
}

// Reduces each row, and gives the result the shape of `x` again.
static node across_rows(generator *g, ir_opcode combiner, node x, node init, ints row) {
  node total = reduce(g, combiner, x, init, row);
  if (chance(g, 30)) offer(g, total);
  ints kept = {0};
  ints all = {0};
  for (int d = 0; d < x.value->type->rank; d++) {
    if (d != row.at[0]) push(&kept, d);
    push(&all, d);
  }
  if (chance(g, 50)) return broadcast(g, total, shape_of(x), kept);
  ints column = shape_of(x);
  column.at[row.at[0]] = 1;
  return broadcast(g, broadcast(g, total, column, kept), shape_of(x), all);
}

// Rounds of reducing rows and mixing the totals back in, as in a layer norm.
void step_normalize(generator *g) {
  static const ir_opcode mixers[] = {IR_ADD, IR_MULTIPLY, IR_MAXIMUM};
  node x = pick_node(g, 1, 4);
  ints row = random_row(g, x);
  for (int left = below(g, 3); left >= 0; left--) {
    ir_opcode combiner = choose_combiner(g, &x, count_terms(x, row) + 1);
    node total = as_tight(g, across_rows(g, combiner, x, neutral_value(g, combiner, x), row));
    x = as_tight(g, x);
    x = arithmetic(g, ONE_OF(g, mixers), x, total);
    if (chance(g, 50)) x = random_elementwise(g, x);
  }
  offer(g, x);
}

void step_softmax(generator *g) {
  hlorun_dtype dtype = g->usual_dtype == HLORUN_F64 ? HLORUN_F64 : HLORUN_F32;
  node x = as_small(g, as_dtype(g, pick_node(g, 1, 4), dtype));
  ints row = random_row(g, x);
  int64_t terms = count_terms(x, row);
  if (terms > 1000) return;
  node largest = across_rows(g, IR_MAXIMUM, x, filled(g, dtype, (ints){0}, -INFINITY), row);
  ir_value *shifted = ir_binary(&g->b, IR_SUBTRACT, x.value, largest.value);
  facts fraction = facts_range(0, 1, 0);
  node powers =
      make_node(g, ir_unary(&g->b, IR_EXPONENTIAL, shifted), facts_round(fraction, dtype, 4));
  node total = across_rows(g, IR_ADD, powers, filled(g, dtype, (ints){0}, 0), row);
  // All terms are positive, so relative errors add up: two exponentials, the sum and the division.
  offer(g, make_node(g, ir_binary(&g->b, IR_DIVIDE, powers.value, total.value),
                     facts_round(fraction, dtype, (double)terms + 10)));
}

// As JAX writes it: NaN wins, and then the lower index.
static ir_region *argmax_region(generator *g, hlorun_dtype value_type, hlorun_dtype index_type,
                                ir_direction direction) {
  ir_builder *b = &g->b;
  ir_region *outer = b->region;
  ir_region *region =
      enter_scalar_region(g, 4, (hlorun_dtype[]){value_type, index_type, value_type, index_type});
  ir_value **args = region->args;
  ir_value *better = ir_compare(b, direction, args[0], args[2]);
  ir_value *wins = ir_binary(b, IR_OR, better, ir_compare(b, IR_NE, args[0], args[0]));
  ir_value *ties = ir_compare(b, IR_EQ, args[0], args[2]);
  ir_value *earlier = ir_binary(b, IR_AND, ties, ir_compare(b, IR_LT, args[1], args[3]));
  ir_value *results[2];
  results[0] = ir_select(b, wins, args[0], args[2]);
  results[1] = ir_select(b, ir_binary(b, IR_OR, wins, earlier), args[1], args[3]);
  ir_set_results(b, region, 2, results);
  b->region = outer;
  return region;
}

// Among several NaNs the winner would depend on the order, so there are none.
void step_argmax(generator *g) {
  node x = as_agreed(g, pick_node(g, 1, 4));
  if (!isfinite(facts_bound(x.facts))) x = as_small(g, x);
  ints dimensions = random_row(g, x);
  hlorun_dtype index_type = chance(g, 70) ? HLORUN_I32 : HLORUN_I64;
  ir_direction direction = chance(g, 50) ? IR_GT : IR_LT;
  node init = filled(g, dtype_of(x), (ints){0}, 0);
  if (is_float(x))
    init = filled(g, dtype_of(x), (ints){0}, direction == IR_GT ? -INFINITY : INFINITY);
  else if (g->is_portable)
    init = neutral_value(g, direction == IR_GT ? IR_MAXIMUM : IR_MINIMUM, x);
  ir_value *operands[] = {x.value, NULL, init.value, filled(g, index_type, (ints){0}, 0).value};
  operands[1] = ir_iota(&g->b, type_of(g, index_type, shape_of(x)), dimensions.at[0]);
  ir_region *body = argmax_region(g, dtype_of(x), index_type, direction);
  ir_op *op = append(g, &(ir_op_spec){.opcode = IR_REDUCE,
                                      .operand_count = 4,
                                      .operands = operands,
                                      .region_count = 1,
                                      .regions = &body,
                                      .attrs.dimensions = view(&dimensions)});
  if (chance(g, 50)) offer(g, make_node(g, op->results[0], facts_wild()));
  offer(g, make_node(g, op->results[1], facts_small()));
}

typedef struct window {
  ints sizes, strides, low, high, base_dilations, dilations;
} window;

static ir_window window_attrs(const window *w) {
  return (ir_window){view(&w->sizes),
                     view(&w->strides),
                     view(&w->low),
                     view(&w->high),
                     view(&w->base_dilations),
                     view(&w->dilations),
                     {0}};
}

static window unit_window(int rank) {
  ints ones = {0};
  for (int d = 0; d < rank; d++) push(&ones, 1);
  return (window){ones, ones, {.count = rank}, {.count = rank}, ones, ones};
}

static window random_window(generator *g, int rank, bool dilated) {
  window w = unit_window(rank);
  for (int d = 0; d < rank; d++) {
    if (chance(g, 35)) continue;
    w.sizes.at[d] = between(g, 1, rank == 1 ? 9 : 3);
    w.strides.at[d] = chance(g, 30) ? w.sizes.at[d] : between(g, 1, 2);
    if (chance(g, 50)) w.low.at[d] = between(g, dilated ? -1 : 0, 2);
    if (chance(g, 50)) w.high.at[d] = between(g, dilated ? -1 : 0, 2);
    if (dilated && chance(g, 12)) w.base_dilations.at[d] = 2;
    if (dilated && chance(g, 15)) w.dilations.at[d] = between(g, 2, 3);
  }
  return w;
}

static void reduce_window(generator *g, node x, const window *w) {
  ir_opcode combiner = choose_combiner(g, &x, product_of(w->sizes) + 1);
  ir_op_spec spec = {.opcode = IR_REDUCE_WINDOW, .attrs.window = window_attrs(w)};
  offer(g, fold(g, spec, combiner, x, neutral_value(g, combiner, x), product_of(w->sizes)));
}

void step_reduce_window(generator *g) {
  node x = pick_node(g, 1, 4);
  window w = random_window(g, x.value->type->rank, true);
  reduce_window(g, x, &w);
}

void step_cumulative(generator *g) {
  node x = pick_node(g, 1, 4);
  window w = unit_window(x.value->type->rank);
  int d = below(g, w.sizes.count);
  w.sizes.at[d] = max_i64(1, x.value->type->dims[d]);
  (chance(g, 70) ? &w.low : &w.high)->at[d] = w.sizes.at[d] - 1;
  reduce_window(g, x, &w);
}

static ir_region *selector_region(generator *g, hlorun_dtype dtype) {
  static const ir_direction directions[] = {IR_GE, IR_GE, IR_LE, IR_GT, IR_LT};
  ir_region *outer = g->b.region;
  ir_region *region = enter_scalar_region(g, 2, (hlorun_dtype[]){dtype, dtype});
  ir_value *keeps = ir_compare(&g->b, ONE_OF(g, directions), region->args[0], region->args[1]);
  ir_set_results(&g->b, region, 1, &keeps);
  g->b.region = outer;
  return region;
}

void step_select_and_scatter(generator *g) {
  node x = pick_node(g, 1, 4);
  ints places = shape_of(x);
  window w = random_window(g, places.count, false);
  for (int d = 0; d < places.count; d++) {
    if (g->is_portable) w.low.at[d] = w.high.at[d] = 0;  // XLA mistakes padding for elements
    int64_t spare = w.low.at[d] + places.at[d] + w.high.at[d] - w.sizes.at[d];
    places.at[d] = spare < 0 ? 0 : spare / w.strides.at[d] + 1;
  }
  int64_t terms = product_of(w.sizes) + 1;
  node source = pick_typed(g, dtype_of(x), places);
  ir_opcode combiner = choose_combiner(g, &source, terms);
  x = as_agreed(g, as_dtype(g, x, dtype_of(source)));
  node init = as_small(g, pick_typed(g, dtype_of(x), (ints){0}));
  if (g->is_portable) init = neutral_value(g, combiner, x);
  ir_value *operands[] = {x.value, source.value, init.value};
  ir_region *regions[2];
  regions[0] = selector_region(g, dtype_of(x));
  regions[1] = combiner_region(g, combiner, dtype_of(x));
  ir_op *op = append(g, &(ir_op_spec){.opcode = IR_SELECT_AND_SCATTER,
                                      .operand_count = 3,
                                      .operands = operands,
                                      .region_count = 2,
                                      .regions = regions,
                                      .attrs.window = window_attrs(&w)});
  offer(g, make_node(
               g, op->results[0],
               combined_facts(combiner, facts_join(source.facts, init.facts), terms, dtype_of(x))));
}
