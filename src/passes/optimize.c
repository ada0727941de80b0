// Copies the live part of an expanded function through the rewriter, and simplifies control flow.
#include "passes/effects.h"
#include "passes/layout/layout.h"
#include "passes/liveness.h"
#include "passes/loops.h"
#include "passes/passes.h"
#include "passes/rewriter.h"

enum { MAX_UNROLLED_TRIPS = 8, MAX_UNROLLED_OPS = 1000 };

typedef struct optimizer {
  rewriter r;
  layouts layouts;
  const int *uses;  // by source value
  ir_value **map;   // by source value
} optimizer;

// Some positions among an op's results, and so among its loop state or its branches' results.
typedef struct selection {
  int count;
  int *positions;
  const ir_type **types;
  dimension_order *orders;  // in which they are carried, as `types` are; may be NULL
} selection;

static bool copy_ops(optimizer *o, const ir_region *source);

static ir_value **mapped(optimizer *o, ir_value *const *values, int count, const int *positions) {
  ir_value **items = rewriter_allocate(&o->r, count, sizeof(ir_value *));
  for (int i = 0; items && i < count; i++)
    items[i] = o->map[values[positions ? positions[i] : i]->id];
  return items;
}

static ir_value **carried(optimizer *o, ir_value *const *sources, const selection *chosen) {
  ir_value **items = mapped(o, sources, chosen->count, chosen->positions);
  for (int i = 0; items && chosen->orders && i < chosen->count; i++)
    items[i] = stored_as(&o->layouts, items[i], chosen->orders[i]);
  return o->r.b.status == HLORUN_OK ? items : NULL;
}

static bool assign(optimizer *o, ir_value *const *sources, const selection *chosen,
                   ir_value *const *values) {
  for (int i = 0; values && i < chosen->count; i++)
    o->map[sources[chosen->positions[i]]->id] =
        laid_out(&o->layouts, values[i], chosen->orders ? chosen->orders[i] : NULL);
  return values && o->r.b.status == HLORUN_OK;
}

static bool is_invariant(const ir_op *loop, int i) {
  return loop->regions[1]->results[i] == loop->regions[1]->args[i];
}

static bool is_kept(const optimizer *o, const ir_op *op, int i) {
  return o->uses[op->results[i]->id] > 0 && !(op->opcode == IR_WHILE && is_invariant(op, i));
}

// Selects all the values, or only the results that `control` must still have.
static bool select_values(optimizer *o, int count, ir_value *const *values, const ir_op *control,
                          selection *out) {
  *out = (selection){0, rewriter_allocate(&o->r, count, sizeof(int)),
                     rewriter_allocate(&o->r, count, sizeof(ir_type *)), NULL};
  if (!out->positions || !out->types) return false;
  for (int i = 0; i < count; i++) {
    if (control && !is_kept(o, control, i)) continue;
    out->positions[out->count] = i;
    out->types[out->count++] = values[i]->type;
  }
  return true;
}

// NULL selections mean all arguments or all results.
static ir_region *copy_region(optimizer *o, const ir_region *source, const selection *args,
                              const selection *results, bool conditional) {
  selection all;
  if (!args && !select_values(o, source->arg_count, source->args, NULL, &all)) return NULL;
  if (!args) args = &all;
  ir_region *region = rewriter_open(&o->r, args->count, args->types, conditional);
  if (!region || (args->count > 0 && !assign(o, source->args, args, region->args)) ||
      !copy_ops(o, source))
    return NULL;
  int count = results ? results->count : source->result_count;
  ir_value **values =
      results ? carried(o, source->results, results) : mapped(o, source->results, count, NULL);
  if (!values) return NULL;
  rewriter_close(&o->r, count, values);
  return region;
}

static ir_op *remake(optimizer *o, const ir_op *op, int operand_count, ir_value *const *operands,
                     ir_region *const *regions, const selection *results) {
  o->r.b.loc = op->loc;
  return ir_append(&o->r.b, &(ir_op_spec){.opcode = op->opcode,
                                          .operand_count = operand_count,
                                          .operands = operands,
                                          .region_count = op->region_count,
                                          .regions = regions,
                                          .result_count = results->count,
                                          .result_types = results->types,
                                          .attrs = op->attrs});
}

static bool finish_op(optimizer *o, const ir_op *source, const selection *results, ir_op *copy) {
  return assign(o, source->results, results, settle_in_layout(&o->layouts, source, copy));
}

static bool finish_argmax(optimizer *o, const ir_op *source, ir_op *search) {
  ir_value *const *found = settle_in_layout(&o->layouts, source, search);
  const ir_value *index = source->results[1];
  if (found) o->map[index->id] = settle(&o->r, ir_convert(&o->r.b, found[1], index->type->dtype));
  return found && o->r.b.status == HLORUN_OK;
}

// No type's counter can wrap among such numbers.
static bool is_small(int64_t number) { return number >= 0 && number < 64; }

// The trips of a loop that counts through small constants, or -1. Unrolling leaves the condition
// out, so that must have no effect.
static int64_t count_trips(const optimizer *o, const ir_op *loop) {
  loop_counter counter;
  if (!loop_find_counter(loop, &counter) || any_op(loop->regions[0], has_effect)) return -1;
  const ir_value *first = o->map[loop->operands[counter.position]->id];
  int64_t start = is_splat(first) ? constant_integer(first, 0) : -1;
  if (!is_small(start) || !is_small(counter.limit) || !is_small(counter.step) || counter.step == 0)
    return -1;
  return max_i64(0, ceil_div(counter.limit - start, counter.step));
}

// Unrolling pays where the trips then fuse into one pass over memory, as the rounds of a random
// number generator do.
static bool worth_unrolling(const ir_region *body, int64_t trips) {
  if (trips < 0 || trips > MAX_UNROLLED_TRIPS) return false;
  int64_t ops = 0;
  for (const ir_op *op = body->first; op && trips > 1; op = op->next) {
    bool fuses = ir_is_elementwise(op->opcode) || op->opcode == IR_CONSTANT ||
                 op->opcode == IR_BROADCAST_IN_DIM || op->opcode == IR_RESHAPE ||
                 (op->opcode == IR_SLICE && op->results[0]->type->count == 1);
    if (!fuses || ++ops * trips > MAX_UNROLLED_OPS) return false;
  }
  return true;
}

static bool unroll_loop(optimizer *o, const ir_op *op, const selection *kept, int64_t trips) {
  const ir_region *body = op->regions[1];
  ir_value **state = carried(o, op->operands, kept);
  for (int64_t trip = 0; state && trip < trips; trip++) {
    bool copied = assign(o, body->args, kept, state) && copy_ops(o, body);
    state = copied ? carried(o, body->results, kept) : NULL;
  }
  return assign(o, op->results, kept, state);
}

static bool choose_orders(optimizer *o, const ir_op *loop, selection *kept) {
  kept->orders = rewriter_allocate(&o->r, kept->count, sizeof *kept->orders);
  for (int i = 0; kept->orders && i < kept->count; i++) {
    kept->orders[i] = loop_state_order(&o->layouts, loop, kept->positions[i]);
    kept->types[i] = stored_type(&o->layouts, kept->types[i], kept->orders[i]);
  }
  return o->r.b.status == HLORUN_OK;
}

static bool copy_loop(optimizer *o, const ir_op *op, selection *kept) {
  for (int i = 0; i < op->operand_count; i++)
    if (is_invariant(op, i))
      o->map[op->results[i]->id] = o->map[op->regions[0]->args[i]->id] =
          o->map[op->regions[1]->args[i]->id] = o->map[op->operands[i]->id];
  if (kept->count == 0) return true;
  int64_t trips = count_trips(o, op);
  if (worth_unrolling(op->regions[1], trips)) return unroll_loop(o, op, kept, trips);
  ir_value **state = choose_orders(o, op, kept) ? carried(o, op->operands, kept) : NULL;
  if (!state) return false;
  ir_region *regions[2] = {copy_region(o, op->regions[0], kept, NULL, false)};
  if (regions[0]) regions[1] = copy_region(o, op->regions[1], kept, kept, false);
  return regions[1] && finish_op(o, op, kept, remake(o, op, kept->count, state, regions, kept));
}

static bool inline_branch(optimizer *o, const ir_op *op, const selection *kept, int64_t index) {
  const ir_region *taken = op->regions[ir_taken_branch(op, index)];
  return copy_ops(o, taken) && assign(o, op->results, kept, carried(o, taken->results, kept));
}

static bool copy_op(optimizer *o, const ir_op *op) {
  selection results;
  if (!select_values(o, op->result_count, op->results, is_control_flow(op) ? op : NULL, &results))
    return false;
  if (op->opcode == IR_WHILE) return copy_loop(o, op, &results);
  ir_value **operands = mapped(o, op->operands, op->operand_count, NULL);
  ir_region **regions = rewriter_allocate(&o->r, op->region_count, sizeof(ir_region *));
  if (!operands || !regions) return false;
  bool is_case = op->opcode == IR_CASE;
  if (is_case && is_splat(operands[0]))
    return inline_branch(o, op, &results,
                         dtype_load_integer(HLORUN_I32, operands[0]->op->attrs.constant.data));
  for (int i = 0; i < op->region_count; i++) {
    regions[i] = copy_region(o, op->regions[i], NULL, is_case ? &results : NULL, is_case);
    if (!regions[i]) return false;
  }
  ir_op *copy = remake(o, op, op->operand_count, operands, regions, &results);
  if (copy && op->opcode == IR_TRANSPOSE && ir_is(op->operands[0], IR_DOT_GENERAL) &&
      o->uses[op->operands[0]->id] == 1 && ir_is(operands[0], IR_DOT_GENERAL)) {
    o->map[op->results[0]->id] = swap_transposed_dot(&o->r, copy);
    if (o->map[op->results[0]->id]) return true;
  }
  ir_op *search = copy && op->result_count == 2 && !o->uses[op->results[0]->id]
                      ? restate_argmax(&o->r, copy)
                      : NULL;
  return search ? finish_argmax(o, op, search) : finish_op(o, op, &results, copy);
}

static bool copy_ops(optimizer *o, const ir_region *source) {
  for (const ir_op *op = source->first; op; op = op->next)
    if (op_is_live(o->uses, op) && !copy_op(o, op)) return false;
  return true;
}

static hlorun_status optimize_function(optimizer *o, const ir_module *source) {
  const ir_function *entry = source->functions.items[0];
  ir_builder *b = &o->r.b;
  o->uses = count_live_uses(&o->r.scratch, source, entry->body);
  o->map = ARENA_ARRAY(&o->r.scratch, ir_value *, source->value_count);
  if (!o->uses || !o->map) return FAIL_NO_MEMORY(b->err);
  if (!layouts_start(&o->layouts, &o->r, source, entry->body)) return b->status;
  ir_region *body = copy_region(o, entry->body, NULL, NULL, false);
  TRY(b->status);
  if (!sweep_dead_ops(&o->r.scratch, b->module, body)) return FAIL_NO_MEMORY(b->err);
  ir_add_function(b, entry->name, body);
  return b->status;
}

hlorun_status pass_optimize(const ir_module *source, const ir_function *entry, ir_module *out,
                            hlorun_error *err) {
  // The expanded graph is written into `out` too, since the result shares its types and constants.
  TRY(pass_expand_for_compiler(source, entry, out, err));
  TRY(pass_split_complex(out, err));
  TRY(pass_widen_narrow(out, err));
  TRY(pass_mark_effects(out, err));
  ir_module expanded = {.functions = {out->functions.items, 1, 1}, .value_count = out->value_count};
  *out = (ir_module){.memory = out->memory};
  optimizer o = {.r = {.b = {.module = out, .loc = entry->loc, .err = err},
                       .scratch = {.allocator = out->memory.allocator}}};
  o.r.b.region = &o.r.unsettled;
  hlorun_status status = optimize_function(&o, &expanded);
  arena_free(&o.r.scratch);
  return status;
}
