#include "random/graph.h"

#include "random/generator.h"
#include "support/test.h"

static const struct step {
  void (*take)(generator *g);
  int weight;
} steps[] = {
    {step_elementwise, 30},  {step_bitcast, 2},
    {step_broadcast, 5},     {step_concatenate, 5},
    {step_pad, 5},           {step_reshape, 7},
    {step_reverse, 3},       {step_slice, 6},
    {step_stencil, 2},       {step_transpose, 7},
    {step_dynamic_slice, 3}, {step_dynamic_update_slice, 4},
    {step_gather, 5},        {step_scatter, 5},
    {step_argmax, 2},        {step_cumulative, 2},
    {step_normalize, 4},     {step_reduce, 8},
    {step_reduce_window, 4}, {step_select_and_scatter, 2},
    {step_softmax, 2},       {step_sort, 3},
    {step_top_k, 2},         {step_convolution, 5},
    {step_dot, 9},           {step_branch, 3},
    {step_pass_through, 1},  {step_while, 6},
    {step_complex, 4},       {step_narrow_float, 3},
};

void random_step(generator *g) {
  int total = 0;
  for (size_t i = 0; i < COUNT_OF(steps); i++) total += steps[i].weight;
  const struct step *step = steps;
  for (int left = below(g, total); left >= step->weight; step++) left -= step->weight;
  step->take(g);
}

static void mark_used(const ir_region *region, bool *used) {
  for (const ir_op *op = region->first; op; op = op->next) {
    for (int i = 0; i < op->operand_count; i++) used[op->operands[i]->id] = true;
    for (int i = 0; i < op->region_count; i++) mark_used(op->regions[i], used);
  }
}

// Returns whatever nothing else uses, and a few other values, some of them twice.
static void choose_results(generator *g, random_graph *out) {
  arena *memory = &out->module.memory;
  bool *used = ARENA_ARRAY(memory, bool, out->module.value_count);
  ir_value **results = ARENA_ARRAY(memory, ir_value *, 2 * g->scope.count);
  out->result_facts = ARENA_ARRAY(memory, facts, 2 * g->scope.count);
  assert_false(memory->failed);
  mark_used(g->b.region, used);
  int count = 0;
  for (int i = 0; i < g->scope.count; i++) {
    node x = g->scope.items[i];
    if (used[x.value->id] && i < g->scope.count - 1 && !chance(g, 7)) continue;
    for (int copies = chance(g, 5) ? 2 : 1; copies > 0; copies--) {
      results[count] = x.value;
      out->result_facts[count++] = x.facts;
    }
  }
  ir_set_results(&g->b, g->b.region, count, results);
}

// Small enough to live in registers; a few vectors long; or large enough for tiles and threads.
static int64_t random_budget(generator *g) {
  static const int64_t budgets[] = {16, 40, 64, 64, 300, 300, 1500, 1500, 6000, 6000};
  return chance(g, 12) ? between(g, 60000, 300000) : ONE_OF(g, budgets);
}

void random_graph_generate(random_graph *out, graph_kind kind, uint64_t seed, int step_limit) {
  *out = (random_graph){0};
  hlorun_error err;
  generator g = {.dice = {hash_mix(0, seed)},
                 .b = {.module = &out->module, .err = &err},
                 .is_portable = kind == PORTABLE_GRAPH};
  ir_region *body = g.b.region = ir_new_region(&g.b, 0, NULL);
  assert_non_null(body);
  g.budget = random_budget(&g);
  g.usual_dtype = random_dtype(&g);
  out->step_count = (int)min_i64(between(&g, 1, g.budget > 10000 ? 7 : 14), step_limit);
  pick_node(&g, 1, MAX_RANK);  // so that the scope is never empty
  for (int i = 0; i < out->step_count; i++) random_step(&g);
  choose_results(&g, out);
  body->args = g.args.items;
  body->arg_count = g.args.count;
  out->inputs = g.inputs.items;
  out->function = ir_add_function(&g.b, "main", body);
  assert_non_null(out->function);
  out->function->is_public = true;
}
