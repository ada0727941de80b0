#include "eval/schedule.h"

#include "calls/site.h"
#include "eval/task.h"

// Nesting is counted in calls, each of which takes a few hundred bytes of stack. A task that runs
// a region takes a few thousand.
enum { MAX_HEIGHT = 1000, TASK_HEIGHT = 12 };

typedef struct table_entry {
  const void *key;
  void *item;
} table_entry;

typedef struct scheduler {
  arena *memory;
  hlorun_error *err;
  // From values to slots, and from function bodies to schedules. An array by value id would make
  // one op cost as much as its module.
  table_entry *table;
  size_t count, capacity;
} scheduler;

static table_entry *find_entry(const scheduler *s, const void *key) {
  size_t i = hash_mix(0, (uintptr_t)key) & (s->capacity - 1);
  while (s->table[i].key && s->table[i].key != key) i = (i + 1) & (s->capacity - 1);
  return &s->table[i];
}

static void *look_up(const scheduler *s, const void *key) {
  return s->table ? find_entry(s, key)->item : NULL;
}

static hlorun_status remember(scheduler *s, const void *key, void *item) {
  if (2 * s->count >= s->capacity) {
    scheduler old = *s;
    s->capacity = old.capacity ? 4 * old.capacity : 32;
    s->table = ARENA_ARRAY(s->memory, table_entry, s->capacity);
    if (!s->table) return FAIL_NO_MEMORY(s->err);
    for (size_t i = 0; i < old.capacity; i++)
      if (old.table[i].key) *find_entry(s, old.table[i].key) = old.table[i];
  }
  *find_entry(s, key) = (table_entry){key, item};
  s->count++;
  return HLORUN_OK;
}

static hlorun_status define_slots(scheduler *s, schedule *owner, ir_value *const *values, int count,
                                  schedule_slot **out) {
  *out = ARENA_ARRAY(s->memory, schedule_slot, count);
  if (!*out) return FAIL_NO_MEMORY(s->err);
  for (int i = 0; i < count; i++) {
    const ir_value *value = values[i];
    if (!ir_type_is_static(value->type))
      return FAIL(s->err, HLORUN_INTERNAL_ERROR, value->op ? value->op->loc.text : NO_LOC,
                  "%s must be refined before it is evaluated", ir_type_to_name(value->type).text);
    (*out)[i] = (schedule_slot){.owner = owner, .last_use = owner->current};
    TRY(remember(s, value, &(*out)[i]));
  }
  return HLORUN_OK;
}

static hlorun_status use_slots(scheduler *s, ir_value *const *values, int count,
                               schedule_step *step) {
  step->operands = ARENA_ARRAY(s->memory, schedule_slot *, count);
  if (!step->operands) return FAIL_NO_MEMORY(s->err);
  for (int i = 0; i < count; i++) {
    schedule_slot *slot = look_up(s, values[i]);
    if (!slot)
      return FAIL(s->err, HLORUN_INTERNAL_ERROR, NO_LOC,
                  "the evaluator was not given an outer value that a region uses");
    slot->last_use = slot->owner->current;
    step->operands[i] = slot;
  }
  return HLORUN_OK;
}

static hlorun_status make_schedule(scheduler *s, const ir_region *region, int depth,
                                   schedule **out);

static hlorun_status schedule_inner_regions(scheduler *s, schedule *owner, int depth) {
  schedule_step *step = owner->current;
  const ir_op *op = step->op;
  bool is_call = op->opcode == IR_CALL || op->opcode == IR_COMPOSITE;
  int count = is_call ? 1 : op->region_count;
  int cost = task_computes(op->opcode) ? TASK_HEIGHT : 1;
  step->regions = ARENA_ARRAY(s->memory, schedule *, count);
  if (!step->regions) return FAIL_NO_MEMORY(s->err);
  for (int i = 0; i < count; i++) {
    const ir_region *region = is_call ? op->attrs.call.callee->body : op->regions[i];
    schedule *inner = is_call ? look_up(s, region) : NULL;
    if (depth + cost + (inner ? inner->height : 0) > MAX_HEIGHT)
      return FAIL(s->err, HLORUN_UNSUPPORTED, op->loc.text,
                  "%s is nested too deeply for the evaluator; inline some of the calls around it",
                  ir_opcode_name(op->opcode));
    if (!inner) {
      TRY(make_schedule(s, region, depth + cost, &inner));
      if (is_call) TRY(remember(s, region, inner));
    }
    step->regions[i] = inner;
    owner->height = (int)max_i64(owner->height, inner->height + cost);
  }
  return HLORUN_OK;
}

static hlorun_status schedule_op(scheduler *s, schedule *owner, const ir_op *op, int depth) {
  if (op->opcode == IR_CUSTOM_CALL && !(op->attrs.call.site && op->attrs.call.site->run))
    return FAIL(s->err, HLORUN_INTERNAL_ERROR, op->loc.text,
                "custom call \"%s\" must be bound before it is evaluated", op->attrs.call.name);
  if (!ir_is_core(op->opcode))
    return FAIL(s->err, HLORUN_INTERNAL_ERROR, op->loc.text,
                "%s must be decomposed before it is evaluated", ir_opcode_name(op->opcode));
  schedule_step *step = owner->current;
  step->op = op;
  step->operand_data = ARENA_ARRAY(s->memory, const void *, op->operand_count);
  step->result_data = ARENA_ARRAY(s->memory, void *, op->result_count);
  if (!step->operand_data || !step->result_data) return FAIL_NO_MEMORY(s->err);
  TRY(use_slots(s, op->operands, op->operand_count, step));
  TRY(schedule_inner_regions(s, owner, depth));
  return define_slots(s, owner, op->results, op->result_count, &step->results);
}

static void list_as_dying(schedule_slot *slots, int count) {
  for (int i = 0; i < count; i++) {
    slots[i].next_dying = slots[i].last_use->dying;
    slots[i].last_use->dying = &slots[i];
  }
}

// Stops at `last`, so that a region may stand for a few ops of a longer one.
static const ir_op *next_op(const ir_region *region, const ir_op *op) {
  return op == region->last ? NULL : op->next;
}

static hlorun_status make_schedule(scheduler *s, const ir_region *region, int depth,
                                   schedule **out) {
  size_t step_count = 1;
  for (const ir_op *op = region->first; op; op = next_op(region, op)) step_count++;
  schedule *made = ARENA_NEW(s->memory, schedule);
  if (!made) return FAIL_NO_MEMORY(s->err);
  made->region = region;
  made->steps = made->current = ARENA_ARRAY(s->memory, schedule_step, step_count);
  made->returned = ARENA_ARRAY(s->memory, eval_value *, region->result_count);
  if (!made->steps || !made->returned) return FAIL_NO_MEMORY(s->err);
  TRY(define_slots(s, made, region->args, region->arg_count, &made->args));
  for (const ir_op *op = region->first; op; op = next_op(region, op), made->current++)
    TRY(schedule_op(s, made, op, depth));
  TRY(use_slots(s, region->results, region->result_count, made->current));
  list_as_dying(made->args, region->arg_count);
  for (schedule_step *step = made->steps; step->op; step++)
    list_as_dying(step->results, step->op->result_count);
  *out = made;
  return HLORUN_OK;
}

hlorun_status schedule_region(arena *memory, const ir_region *region, schedule **out,
                              hlorun_error *err) {
  scheduler s = {.memory = memory, .err = err};
  return make_schedule(&s, region, 0, out);
}
