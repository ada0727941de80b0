// Whether an entry must be refined, and which arguments' contents that takes.
#include "passes/refine.h"
#include "passes/refine/dynamism.h"
#include "passes/refine/outline.h"

typedef struct survey {
  const ir_function **queue;  // each function enters it once
  bool *queued;
  int count;
} survey;

static void enqueue(survey *s, const ir_function *function) {
  if (s->queued[function->index]) return;
  s->queued[function->index] = true;
  s->queue[s->count++] = function;
}

static bool are_static(int count, ir_value *const *values) {
  for (int i = 0; i < count; i++) CHECK(ir_type_is_static(values[i]->type));
  return true;
}

static bool is_static_region(survey *s, const ir_region *region) {
  CHECK(are_static(region->arg_count, region->args));
  for (const ir_op *op = region->first; op; op = op->next) {
    CHECK(!is_dynamic_op(op) && are_static(op->result_count, op->results));
    for (int i = 0; i < op->region_count; i++) CHECK(is_static_region(s, op->regions[i]));
    if (op->opcode == IR_CALL || op->opcode == IR_COMPOSITE) enqueue(s, op->attrs.call.callee);
    for (int i = 0; op->opcode == IR_CUSTOM_CALL && i < op->attrs.call.computations.count; i++)
      enqueue(s, op->attrs.call.computations.items[i]);
  }
  return true;
}

static hlorun_status find_dynamism(const ir_module *source, const ir_function *entry, arena *memory,
                                   bool *out, hlorun_error *err) {
  survey s = {ARENA_ARRAY(memory, const ir_function *, source->functions.count),
              ARENA_ARRAY(memory, bool, source->functions.count), 0};
  if (!s.queue || !s.queued) return FAIL_NO_MEMORY(err);
  enqueue(&s, entry);
  for (int i = 0; i < s.count && !*out; i++) *out = !is_static_region(&s, s.queue[i]->body);
  return HLORUN_OK;
}

// The search backwards from the operands that decide shapes.
typedef struct demand {
  outline *o;
  bool *needed;          // by value id
  const ir_op **owners;  // by value id: the op whose region takes the value as an argument
  value_list pending;
} demand;

static bool need(demand *d, ir_value *value) {
  if (!value || d->needed[value->id]) return true;
  d->needed[value->id] = true;
  return TRANSLATOR_PUSH(&d->o->t, &d->pending, value);
}

static bool need_all(demand *d, int count, ir_value *const *values) {
  for (int i = 0; i < count; i++) CHECK(need(d, values[i]));
  return true;
}

static const ir_value *before_casts(const ir_value *value) {
  while (ir_is(value, IR_CONVERT)) value = value->op->operands[0];
  return value;
}

static bool branches_differ(const ir_op *op, int result) {
  const ir_type *first = before_casts(op->regions[0]->results[result])->type;
  for (int i = 1; i < op->region_count; i++)
    if (!ir_type_shapes_compatible(first, before_casts(op->regions[i]->results[result])->type))
      return true;
  return false;
}

static bool state_grows(const ir_region *body, int index) {
  const ir_value *next = before_casts(body->results[index]);
  CHECK(ir_is(next, IR_CONCATENATE) && next->op->operand_count > 1);
  for (int i = 0; i < next->op->operand_count; i++)
    if (before_casts(next->op->operands[i]) == body->args[index]) return true;
  return false;
}

// The value that steers a branch or a loop, if the shape of a result plainly depends on the way
// taken. Open sizes are most often the same either way, and data must not be specialized on.
static ir_value *steering_value(const ir_op *op) {
  for (int i = 0; i < op->result_count; i++) {
    if (op->opcode == IR_WHILE && state_grows(op->regions[1], i)) return op->regions[0]->results[0];
    if ((op->opcode == IR_CASE || op->opcode == IR_IF) && branches_differ(op, i))
      return op->operands[0];
  }
  return NULL;
}

static bool seed(demand *d, const ir_region *region, const ir_op *owner) {
  for (int i = 0; i < region->arg_count; i++) d->owners[region->args[i]->id] = owner;
  for (const ir_op *op = region->first; op; op = op->next) {
    for (int i = 0; i < op->operand_count; i++) CHECK(need(d, needed_for_operand(op, i)));
    CHECK(need(d, steering_value(op)));
    for (int i = 0; i < op->region_count; i++) CHECK(seed(d, op->regions[i], op));
  }
  return true;
}

// State that changes also depends on the number of iterations.
static bool need_state(demand *d, const ir_op *loop, int index) {
  const ir_region *body = loop->regions[1];
  return need(d, loop->operands[index]) &&
         (body->results[index] == body->args[index] ||
          (need(d, body->results[index]) && need(d, loop->regions[0]->results[0])));
}

static bool need_sources(demand *d, const ir_value *value) {
  const ir_op *op = value->op ? value->op : d->owners[value->id];
  if (!op) return true;
  switch (op->opcode) {
    case IR_GET_DIMENSION_SIZE:
    case IR_SHAPE_OF: return true;
    case IR_OPTIMIZATION_BARRIER:
    case IR_ANNOTATION: return need(d, op->operands[value->index]);
    case IR_WHILE: return need_state(d, op, value->index);
    case IR_CASE:
    case IR_IF:
      for (int i = 0; i < op->region_count; i++)
        CHECK(need(d, op->regions[i]->results[value->index]));
      return need(d, op->operands[0]);
    default:
      for (int i = 0; i < op->region_count; i++)
        CHECK(need_all(d, op->regions[i]->result_count, op->regions[i]->results));
      return need_all(d, op->operand_count, op->operands);
  }
}

static bool find_needed_contents(outline *o, bool *contents) {
  demand d = {.o = o,
              .needed = translator_allocate(&o->t, o->module.value_count, sizeof(bool)),
              .owners = translator_allocate(&o->t, o->module.value_count, sizeof(ir_op *))};
  CHECK(d.needed && d.owners && seed(&d, o->body, NULL));
  while (d.pending.count > 0) CHECK(need_sources(&d, d.pending.items[--d.pending.count]));
  for (int i = 0; i < o->body->arg_count; i++) contents[i] = d.needed[o->body->args[i]->id];
  return true;
}

static bool describe(outline *o, arena *memory, bool *contents, refine_needs *out) {
  const char **names = ARENA_ARRAY(memory, const char *, o->constants.count);
  CHECK((names || ir_fail_no_memory(&o->t.b)) && find_needed_contents(o, contents));
  for (int i = 0; i < o->constants.count; i++) names[i] = o->constants.items[i].name;
  out->constant_count = o->constants.count;
  out->constant_names = names;
  const ir_value *index = outline_constant(o, REFINE_PLATFORM_INDEX);
  if (!index || index->op) return true;
  out->refinement = contents[index->index] = true;
  out->platform_argument = index->index;
  out->cpu_platform = find_cpu_platform(o, index);
  return true;
}

hlorun_status refine_find_needs(const ir_module *source, const ir_function *entry, arena *memory,
                                refine_needs *out, hlorun_error *err) {
  *out = (refine_needs){.platform_argument = -1};
  bool has_constants = false;
  for (int i = 0; i < entry->body->arg_count; i++) {
    out->argument_count += ir_type_leaf_count(entry->body->args[i]->type);
    has_constants |= entry->arg_info[i].global_constant != NULL;
  }
  bool *contents = ARENA_ARRAY(memory, bool, out->argument_count);
  if (!contents) return FAIL_NO_MEMORY(err);
  out->contents = contents;
  TRY(find_dynamism(source, entry, memory, &out->refinement, err));
  if (!out->refinement && !has_constants) return HLORUN_OK;
  outline o;
  if (outline_start(&o, source, entry, false, memory->allocator, err))
    describe(&o, memory, contents, out);
  return outline_finish(&o);
}
