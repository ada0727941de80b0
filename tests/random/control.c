// Random loops and branches, whose regions use the values around them.
#include <stdio.h>

#include "random/generator.h"
#include "support/test.h"

enum { MAX_STATE = 6, MAX_BRANCHES = 3, MAX_DEPTH = 3 };

// Where to go back to after a region.
typedef struct outer_scope {
  ir_region *region;
  int value_count;
} outer_scope;

static outer_scope enter(generator *g, int arg_count, const ir_type *const *types) {
  outer_scope outer = {g->b.region, g->scope.count};
  g->b.region = ir_new_region(&g->b, arg_count, types);
  assert_non_null(g->b.region);
  g->depth++;
  return outer;
}

static ir_region *leave(generator *g, outer_scope outer, int count, ir_value *const *results) {
  ir_region *region = g->b.region;
  ir_set_results(&g->b, region, count, results);
  g->b.region = outer.region;
  g->scope.count = outer.value_count;
  g->depth--;
  return region;
}

// The facts of a loop's state hold at every trip: it is either small, or anything agreed on.
typedef struct loop {
  int count;  // with the counter
  int counter_at;
  const ir_type *types[MAX_STATE];
  facts facts[MAX_STATE];
} loop;

static node keeping_facts(generator *g, node x, facts invariant) {
  return invariant.grain > 0 ? as_small(g, x) : as_agreed(g, x);
}

static ir_region *loop_condition(generator *g, const loop *l) {
  const ir_type *counter_type = l->types[l->counter_at];
  double trips = (double)(chance(g, 10) ? 0 : between(g, 1, g->budget < 1000 ? 7 : 3));
  ir_value *limit = ir_filled(&g->b, counter_type, trips);
  if (chance(g, 40)) {  // known only at run time
    ir_value *any = new_argument(g, counter_type->dtype, (ints){0}).value;
    limit = ir_binary(&g->b, IR_AND, any, ir_filled(&g->b, counter_type, 3));
  }
  outer_scope outer = enter(g, l->count, l->types);
  ir_value *again = ir_compare(&g->b, IR_LT, g->b.region->args[l->counter_at], limit);
  if (chance(g, 15)) {
    for (int i = 0; i < l->count; i++) offer(g, make_node(g, g->b.region->args[i], l->facts[i]));
    step_reduce(g);
    again = ir_binary(&g->b, IR_AND, again, pick_typed(g, HLORUN_BOOL, (ints){0}).value);
  }
  return leave(g, outer, 1, &again);
}

// A value made in the current region that has the type of `like`, if there is one.
static node made_inside(generator *g, outer_scope outer, node like) {
  for (int i = g->scope.count - 1; i >= outer.value_count; i--)
    if (ir_type_same_shape(g->scope.items[i].value->type, like.value->type) && chance(g, 70))
      return as_dtype(g, g->scope.items[i], dtype_of(like));
  return pick_like(g, like);
}

// Mixes in the latest value, whatever its shape, so that the work in a region is seldom dead.
static node with_latest(generator *g, node x) {
  node latest = g->scope.items[g->scope.count - 1];
  int64_t have = latest.value->type->count;
  int64_t want = x.value->type->count;
  if (have == 0) return x;
  int64_t tiled[] = {ceil_div(want, have), have};
  int64_t flat = tiled[0] * have;
  ir_value *v = ir_reshape(&g->b, latest.value, 1, &have);
  v = ir_reshape(&g->b, ir_broadcast(&g->b, v, 2, tiled, (ir_ints){1, (int64_t[]){1}}), 1, &flat);
  v = ir_slice(&g->b, v, (int64_t[]){0}, &want, (int64_t[]){1});
  v = ir_reshape(&g->b, v, x.value->type->rank, x.value->type->dims);
  node other = as_small(g, as_dtype(g, make_node(g, v, latest.facts), dtype_of(x)));
  return arithmetic(g, IR_ADD, as_small(g, x), other);
}

static node next_state(generator *g, outer_scope outer, const node *state, int count, int i,
                       node counter) {
  node x = state[i];
  node other = state[below(g, count)];
  if (ir_type_equal(other.value->type, x.value->type) && chance(g, 50)) return other;
  switch (below(g, 6)) {
    case 0:
    case 1: return dynamic_update_slice(g, x, counter);
    case 2: return made_inside(g, outer, x);
    case 3: return with_latest(g, x);
    default: return as_dtype(g, random_elementwise(g, x), dtype_of(x));
  }
}

static ir_region *loop_body(generator *g, const loop *l) {
  outer_scope outer = enter(g, l->count, l->types);
  node state[MAX_STATE];
  for (int i = 0; i < l->count; i++)
    state[i] = offer(g, make_node(g, g->b.region->args[i], l->facts[i]));
  node counter = state[l->counter_at];
  if (chance(g, 50)) offer(g, dynamic_slice(g, pick_node(g, 1, 4), counter));
  for (int left = below(g, 4); left > 0; left--) random_step(g);
  ir_value *results[MAX_STATE];
  for (int i = 0; i < l->count; i++) {
    if (i == l->counter_at) {
      results[i] = ir_binary(&g->b, IR_ADD, counter.value, ir_filled(&g->b, l->types[i], 1));
    } else {
      node next = keeping_facts(g, next_state(g, outer, state, l->count, i, counter), l->facts[i]);
      results[i] = offer(g, next).value;
    }
  }
  return leave(g, outer, l->count, results);
}

void step_while(generator *g) {
  if (g->depth == MAX_DEPTH) return;
  loop l = {.count = (int)between(g, 2, MAX_STATE)};
  l.counter_at = below(g, l.count);
  ir_value *operands[MAX_STATE];
  node x = pick_node(g, 0, 4);
  for (int i = 0; i < l.count; i++) {
    l.facts[i] = chance(g, 80) ? facts_small() : facts_wild();
    if (i == l.counter_at) {
      operands[i] = filled(g, chance(g, 70) ? HLORUN_I32 : HLORUN_I64, (ints){0}, 0).value;
    } else {
      operands[i] = keeping_facts(g, x, l.facts[i]).value;
      if (chance(g, 85)) x = chance(g, 50) ? pick_like(g, x) : pick_node(g, 0, 4);
    }
    l.types[i] = operands[i]->type;
  }
  ir_region *regions[2];
  regions[0] = loop_condition(g, &l);
  regions[1] = loop_body(g, &l);
  ir_op *op = append(g, &(ir_op_spec){.opcode = IR_WHILE,
                                      .operand_count = l.count,
                                      .operands = operands,
                                      .region_count = 2,
                                      .regions = regions});
  for (int i = 0; i < l.count; i++)
    if (chance(g, i == l.counter_at ? 20 : 85)) offer(g, make_node(g, op->results[i], l.facts[i]));
}

// Gives results like `models`, and widens `known` to cover them.
static ir_region *random_branch(generator *g, const node *models, facts *known, int count) {
  outer_scope outer = enter(g, 0, NULL);
  for (int left = below(g, 3); left > 0; left--) random_step(g);
  ir_value *results[MAX_STATE];
  for (int i = 0; i < count; i++) {
    node x = next_state(g, outer, models, count, i, (node){0});
    known[i] = facts_join(known[i], x.facts);
    results[i] = x.value;
  }
  return leave(g, outer, count, results);
}

void step_branch(generator *g) {
  if (g->depth == MAX_DEPTH) return;
  node models[MAX_STATE];
  facts known[MAX_STATE];
  int count = 1 + below(g, 3);
  for (int i = 0; i < count; i++) {
    models[i] = pick_node(g, 0, 4);
    known[i] = models[i].facts;
  }
  bool is_if = chance(g, 25);
  int branch_count = is_if ? 2 : 1 + below(g, MAX_BRANCHES);
  node selector = is_if || chance(g, 30)
                      ? pick_typed(g, is_if ? HLORUN_BOOL : HLORUN_I32, (ints){0})
                      : new_indices(g, HLORUN_I32, (ints){0}, branch_count - 1);
  ir_region *regions[MAX_BRANCHES];
  for (int i = 0; i < branch_count; i++) regions[i] = random_branch(g, models, known, count);
  ir_op *op = append(g, &(ir_op_spec){.opcode = is_if ? IR_IF : IR_CASE,
                                      .operand_count = 1,
                                      .operands = &selector.value,
                                      .region_count = branch_count,
                                      .regions = regions});
  for (int i = 0; i < count; i++) offer(g, make_node(g, op->results[i], known[i]));
}

// A function that returns the second member of its tuple, through a barrier.
static const ir_function *second_member_function(generator *g, const ir_type *tuple) {
  outer_scope outer = enter(g, 1, &tuple);
  ir_op *member = append(g, &(ir_op_spec){.opcode = IR_GET_TUPLE_ELEMENT,
                                          .operand_count = 1,
                                          .operands = g->b.region->args,
                                          .attrs.index = 1});
  ir_op *barrier = append(
      g, &(ir_op_spec){
             .opcode = IR_OPTIMIZATION_BARRIER, .operand_count = 1, .operands = member->results});
  char *name = ir_allocate(&g->b, 32, 1);
  assert_non_null(name);
  snprintf(name, 32, "second_%d", g->b.module->functions.count);
  return ir_add_function(&g->b, name, leave(g, outer, 1, barrier->results));
}

// The ops that only hand values on, and that passes remove.
void step_pass_through(generator *g) {
  node x = pick_node(g, 1, MAX_RANK);
  ir_op *size = append(
      g, &(ir_op_spec){.opcode = IR_GET_DIMENSION_SIZE, .operand_count = 1, .operands = &x.value});
  offer(g, make_node(g, size->results[0], facts_small()));
  ir_value *members[] = {size->results[0], x.value};
  ir_op *tuple =
      append(g, &(ir_op_spec){.opcode = IR_TUPLE, .operand_count = 2, .operands = members});
  ir_op_spec spec = {.opcode = IR_CALL, .operand_count = 1, .operands = tuple->results};
  spec.attrs.call.callee = second_member_function(g, tuple->results[0]->type);
  if (chance(g, 30)) {
    spec.opcode = IR_COMPOSITE;
    spec.attrs.call.name = "random.second";
  }
  offer(g, make_node(g, append(g, &spec)->results[0], x.facts));
}
