// Random ops that take their places from indices, some of which are out of range.
#include "random/generator.h"

static int64_t random_extent(generator *g, int64_t size) {
  if (size == 0 || chance(g, 45)) return size;
  return chance(g, 40) ? 1 : between(g, chance(g, 5) ? 0 : 1, size);
}

// Appends a start index for each dimension to the operands, and gives the sizes of the part.
static ints random_part(generator *g, node x, node counter, ir_value **starts) {
  ints shape = shape_of(x);
  ints sizes = {0};
  hlorun_dtype dtype = counter.value ? dtype_of(counter) : random_integer_dtype(g);
  int counted = chance(g, 70) || shape.count == 0 ? 0 : below(g, shape.count);
  for (int d = 0; d < shape.count; d++) {
    push(&sizes, random_extent(g, shape.at[d]));
    if (counter.value && d == counted) {
      if (chance(g, 70)) sizes.at[d] = min_i64(1, shape.at[d]);
      starts[d] = counter.value;
    } else if (chance(g, 20)) {
      starts[d] = pick_typed(g, dtype, (ints){0}).value;
    } else {
      starts[d] = new_indices(g, dtype, (ints){0}, shape.at[d] - sizes.at[d]).value;
    }
  }
  return sizes;
}

node dynamic_slice(generator *g, node x, node counter) {
  ir_value *operands[1 + MAX_RANK] = {x.value};
  ints sizes = random_part(g, x, counter, operands + 1);
  ir_op *op = append(g, &(ir_op_spec){.opcode = IR_DYNAMIC_SLICE,
                                      .operand_count = 1 + sizes.count,
                                      .operands = operands,
                                      .attrs.sizes = view(&sizes)});
  return make_node(g, op->results[0], x.facts);
}

// The update is often made from the operand itself, which is the hard case for updating in place.
static node random_update(generator *g, node x, ints sizes) {
  if (chance(g, 65)) return pick_typed(g, dtype_of(x), sizes);
  ints start = {0};
  ints limit = {0};
  ints strides = {0};
  for (int d = 0; d < sizes.count; d++) {
    push(&start, between(g, 0, x.value->type->dims[d] - sizes.at[d]));
    push(&limit, start.at[d] + sizes.at[d]);
    push(&strides, 1);
  }
  node part = make_node(g, ir_slice(&g->b, x.value, start.at, limit.at, strides.at), x.facts);
  return chance(g, 50) ? part : as_dtype(g, random_elementwise(g, part), dtype_of(x));
}

node dynamic_update_slice(generator *g, node x, node counter) {
  ir_value *operands[2 + MAX_RANK] = {x.value};
  ints sizes = random_part(g, x, counter, operands + 2);
  node update = random_update(g, x, sizes);
  if (x.facts.error == 0) update = as_agreed(g, update);
  if (facts_imply(x.facts, facts_small())) update = as_small(g, update);
  operands[1] = update.value;
  ir_op *op = append(g, &(ir_op_spec){.opcode = IR_DYNAMIC_UPDATE_SLICE,
                                      .operand_count = 2 + sizes.count,
                                      .operands = operands});
  return make_node(g, op->results[0], facts_join(x.facts, update.facts));
}

void step_dynamic_slice(generator *g) { offer(g, dynamic_slice(g, pick_node(g, 1, 5), (node){0})); }

void step_dynamic_update_slice(generator *g) {
  offer(g, dynamic_update_slice(g, pick_node(g, 1, 5), (node){0}));
}

// What gather and scatter have in common.
typedef struct indexing {
  ints window_dims, collapsed, operand_batching, index_batching, index_map, slice_sizes;
  int64_t vector_dim;
  ints window_shape, batch_shape;
  ints slices_shape;  // of gather's result, or scatter's updates
  node indices;
} indexing;

static void choose_window(generator *g, ints operand, indexing *ix) {
  for (int d = 0; d < operand.count; d++) {
    if (chance(g, 15)) {
      push(&ix->operand_batching, d);
      push(&ix->slice_sizes, min_i64(1, operand.at[d]));
      continue;
    }
    bool indexed = chance(g, ix->index_map.count == 0 ? 75 : 35);
    if (indexed) push(&ix->index_map, d);
    if (operand.at[d] > 0 && chance(g, indexed ? 65 : 5)) {
      push(&ix->collapsed, d);
      push(&ix->slice_sizes, 1);
    } else {
      push(&ix->slice_sizes, random_extent(g, operand.at[d]));
      push(&ix->window_shape, ix->slice_sizes.at[d]);
    }
  }
  ix->index_map = placed(ix->index_map, random_permutation(g, ix->index_map.count));
}

static void choose_batch(generator *g, ints operand, indexing *ix) {
  ints sizes = {0};
  for (int i = 0; i < ix->operand_batching.count; i++)
    push(&sizes, operand.at[ix->operand_batching.at[i]]);
  int64_t taken = max_i64(1, product_of(sizes) * product_of(ix->window_shape));
  ints own = random_shape(g, chance(g, 70) ? 1 : below(g, 3), max_i64(3, g->budget / taken));
  for (int i = 0; i < own.count; i++) push(&sizes, own.at[i]);
  ints places = random_permutation(g, sizes.count);
  ix->batch_shape = placed(sizes, places);
  ix->vector_dim = chance(g, 70) ? sizes.count : below(g, sizes.count + 1);
  for (int i = 0; i < ix->operand_batching.count; i++)
    push(&ix->index_batching, places.at[i] + (places.at[i] >= ix->vector_dim));
}

static void choose_indices(generator *g, ints operand, indexing *ix) {
  ints shape = {0};
  bool implicit_vector =
      ix->index_map.count == 1 && ix->vector_dim == ix->batch_shape.count && chance(g, 40);
  for (int d = 0; d <= ix->batch_shape.count; d++) {
    if (d == ix->vector_dim && !implicit_vector) push(&shape, ix->index_map.count);
    if (d < ix->batch_shape.count) push(&shape, ix->batch_shape.at[d]);
  }
  int64_t last = ix->index_map.count > 0 ? INT64_MAX : 0;
  for (int i = 0; i < ix->index_map.count; i++)
    last = min_i64(last, operand.at[ix->index_map.at[i]] - ix->slice_sizes.at[ix->index_map.at[i]]);
  hlorun_dtype dtype = random_integer_dtype(g);
  ix->indices = chance(g, 20) ? pick_typed(g, dtype, shape) : new_indices(g, dtype, shape, last);
}

static void choose_slices_layout(generator *g, indexing *ix) {
  int rank = ix->batch_shape.count + ix->window_shape.count;
  if (chance(g, 40)) {
    ix->window_dims = random_places(g, ix->window_shape.count, rank);
  } else {
    for (int d = ix->batch_shape.count; d < rank; d++) push(&ix->window_dims, d);
  }
  for (int d = 0, window = 0, batch = 0; d < rank; d++)
    push(&ix->slices_shape, ir_ints_contain(view(&ix->window_dims), d)
                                ? ix->window_shape.at[window++]
                                : ix->batch_shape.at[batch++]);
}

// The result points into `ix`.
static ir_indexing random_indexing(generator *g, node x, indexing *ix) {
  *ix = (indexing){0};
  choose_window(g, shape_of(x), ix);
  choose_batch(g, shape_of(x), ix);
  choose_indices(g, shape_of(x), ix);
  choose_slices_layout(g, ix);
  return (ir_indexing){.window_dims = view(&ix->window_dims),
                       .collapsed_dims = view(&ix->collapsed),
                       .operand_batching_dims = view(&ix->operand_batching),
                       .index_batching_dims = view(&ix->index_batching),
                       .index_map = view(&ix->index_map),
                       .index_vector_dim = ix->vector_dim};
}

void step_gather(generator *g) {
  node x = pick_node(g, 1, 4);
  indexing ix;
  ir_op_spec spec = {.opcode = IR_GATHER, .attrs.indexing = random_indexing(g, x, &ix)};
  ir_value *operands[] = {x.value, ix.indices.value};
  spec.operand_count = 2;
  spec.operands = operands;
  spec.attrs.indexing.slice_sizes = view(&ix.slice_sizes);
  offer(g, make_node(g, append(g, &spec)->results[0], x.facts));
}

static void scatter_combining(generator *g, ir_op_spec spec, const indexing *ix, node x) {
  int64_t terms = product_of(ix->batch_shape) + 1;
  node updates = pick_typed(g, dtype_of(x), ix->slices_shape);
  ir_opcode combiner = choose_combiner(g, &updates, terms);
  x = as_dtype(g, x, dtype_of(updates));
  if (combiner == IR_ADD) x = as_small(g, x);
  ir_value *operands[] = {x.value, ix->indices.value, updates.value};
  ir_region *body = combiner_region(g, combiner, dtype_of(x));
  spec.operand_count = 3;
  spec.operands = operands;
  spec.regions = &body;
  facts known = combined_facts(combiner, facts_join(x.facts, updates.facts), terms, dtype_of(x));
  offer(g, make_node(g, append(g, &spec)->results[0], known));
}

// Into one tensor or two. Of equal indices, the last wins.
static void scatter_replacing(generator *g, ir_op_spec spec, const indexing *ix, node x) {
  int count = chance(g, 25) ? 2 : 1;
  ir_value *operands[5];
  hlorun_dtype dtypes[4];
  facts known[2];
  for (int i = 0; i < count; i++) {
    // XLA refuses floats of two widths in one scatter.
    node target =
        i == 0 ? x : pick_typed(g, g->is_portable ? HLORUN_I32 : random_dtype(g), shape_of(x));
    node updates = pick_typed(g, dtype_of(target), ix->slices_shape);
    operands[i] = target.value;
    operands[count + 1 + i] = updates.value;
    dtypes[i] = dtypes[count + i] = dtype_of(target);
    known[i] = facts_join(target.facts, updates.facts);
  }
  operands[count] = ix->indices.value;
  ir_region *outer = g->b.region;
  ir_region *body = enter_scalar_region(g, 2 * count, dtypes);
  ir_set_results(&g->b, body, count, body->args + count);
  g->b.region = outer;
  spec.operand_count = 2 * count + 1;
  spec.operands = operands;
  spec.regions = &body;
  ir_op *op = append(g, &spec);
  for (int i = 0; i < count; i++) offer(g, make_node(g, op->results[i], known[i]));
}

void step_scatter(generator *g) {
  node x = pick_node(g, 1, 4);
  indexing ix;
  ir_op_spec spec = {
      .opcode = IR_SCATTER, .region_count = 1, .attrs.indexing = random_indexing(g, x, &ix)};
  if (g->is_portable && ix.index_map.count == 0) return;  // XLA takes it for a scatter of nothing
  (chance(g, 60) ? scatter_combining : scatter_replacing)(g, spec, &ix, x);
}
