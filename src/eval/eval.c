// Runs schedules: control flow and the passing of values. What ops compute is in the tasks.
#include "eval/eval.h"

#include <string.h>

#include "base/interrupt.h"
#include "eval/schedule.h"
#include "eval/task.h"

typedef struct machine {
  eval_store store;
  hlorun_error *err;
} machine;

// Runs with the argument slots filled, and leaves a reference to each result in `returned`.
static hlorun_status run_schedule(machine *m, const schedule *s);

static void release_dying(machine *m, const schedule_step *step) {
  for (schedule_slot *slot = step->dying; slot; slot = slot->next_dying) {
    if (slot->value) store_release(&m->store, slot->value);
    slot->value = NULL;
  }
}

// With `may_overlap`, the inputs are copied first, so that `outputs` may be their memory.
static hlorun_status run_on_memory(machine *m, const schedule *s, const void *const *inputs,
                                   void *const *outputs, bool may_overlap) {
  const ir_region *region = s->region;
  for (int i = 0; i < region->arg_count; i++) {
    size_t bytes = may_overlap ? (size_t)ir_type_bytes(region->args[i]->type) : 0;
    eval_value *arg = bytes ? store_allocate(&m->store, bytes) : store_borrow(&m->store, inputs[i]);
    if (!arg) return FAIL_NO_MEMORY(m->err);
    if (bytes) memcpy(arg->own_data, inputs[i], bytes);
    s->args[i].value = arg;
  }
  TRY(run_schedule(m, s));
  for (int i = 0; i < region->result_count; i++) {
    size_t bytes = (size_t)ir_type_bytes(region->results[i]->type);
    if (bytes) memcpy(outputs[i], s->returned[i]->data, bytes);
    store_release(&m->store, s->returned[i]);
  }
  return HLORUN_OK;
}

typedef struct task_context {
  machine *machine;
  const schedule_step *step;
} task_context;

static hlorun_status run_task_region(const eval_task *task, int region, const void *const *args,
                                     void *const *results) {
  const task_context *context = task->context;
  return run_on_memory(context->machine, context->step->regions[region], args, results, true);
}

// Without this, a loop that fills an array would take time quadratic in its length.
static bool updates_in_place(const schedule_step *step) {
  if (step->op->opcode != IR_DYNAMIC_UPDATE_SLICE) return false;
  const schedule_slot *target = step->operands[0];
  return target->last_use == step && target != step->operands[1] &&
         target->value->references == 1 && target->value->own_data;
}

static hlorun_status run_task(machine *m, const schedule_step *step) {
  const ir_op *op = step->op;
  for (int i = 0; i < op->operand_count; i++)
    step->operand_data[i] = step->operands[i]->value->data;
  for (int i = 0; i < op->result_count; i++) {
    eval_value *result =
        updates_in_place(step)
            ? value_retain(step->operands[0]->value)
            : store_allocate(&m->store, (size_t)ir_type_bytes(op->results[i]->type));
    if (!result) return FAIL_NO_MEMORY(m->err);
    step->results[i].value = result;
    step->result_data[i] = result->own_data;
  }
  arena scratch = {.allocator = m->store.memory->allocator};
  task_context context = {m, step};
  eval_task task = {op,     step->operand_data, step->result_data, &scratch,
                    m->err, run_task_region,    &context};
  hlorun_status status = task_run(&task);
  arena_free(&scratch);
  return status;
}

static void share_operands(const schedule_step *step, schedule_slot *slots) {
  for (int i = 0; i < step->op->operand_count; i++)
    slots[i].value = value_retain(step->operands[i]->value);
}

static hlorun_status run_into_results(machine *m, const schedule *s, const schedule_step *step) {
  TRY(run_schedule(m, s));
  for (int i = 0; i < step->op->result_count; i++) step->results[i].value = s->returned[i];
  return HLORUN_OK;
}

static hlorun_status run_call(machine *m, const schedule_step *step) {
  share_operands(step, step->regions[0]->args);
  release_dying(m, step);  // so that the callee may update them in place
  return run_into_results(m, step->regions[0], step);
}

static bool is_true(const eval_value *predicate) { return *(const uint8_t *)predicate->data != 0; }

static hlorun_status run_branch(machine *m, const schedule_step *step) {
  const ir_op *op = step->op;
  int64_t selector =
      dtype_load_integer(op->operands[0]->type->dtype, step->operands[0]->value->data);
  return run_into_results(m, step->regions[ir_taken_branch(op, selector)], step);
}

// The state lies in the result slots.
static hlorun_status run_while(machine *m, const schedule_step *step) {
  const schedule *condition = step->regions[0];
  const schedule *body = step->regions[1];
  int count = step->op->result_count;
  share_operands(step, step->results);
  for (const interrupt_flag *interrupt = interrupt_flag_of_thread();;) {
    TRY((hlorun_status)*interrupt);
    for (int i = 0; i < count; i++) condition->args[i].value = value_retain(step->results[i].value);
    TRY(run_schedule(m, condition));
    bool again = is_true(condition->returned[0]);
    store_release(&m->store, condition->returned[0]);
    if (!again) return HLORUN_OK;
    for (int i = 0; i < count; i++) body->args[i].value = step->results[i].value;
    TRY(run_into_results(m, body, step));
  }
}

static hlorun_status make_tuple(machine *m, const schedule_step *step) {
  eval_value *tuple = store_tuple(&m->store, step->op->operand_count);
  if (!tuple) return FAIL_NO_MEMORY(m->err);
  for (int i = 0; i < tuple->member_count; i++)
    value_members(tuple)[i] = value_retain(step->operands[i]->value);
  step->results[0].value = tuple;
  return HLORUN_OK;
}

static hlorun_status run_constant(machine *m, const schedule_step *step) {
  const ir_op *op = step->op;
  if (op->attrs.constant.splat && op->results[0]->type->count > 1) return run_task(m, step);
  step->results[0].value = store_borrow(&m->store, op->attrs.constant.data);
  return step->results[0].value ? HLORUN_OK : FAIL_NO_MEMORY(m->err);
}

static hlorun_status run_step(machine *m, const schedule_step *step) {
  switch (step->op->opcode) {
    case IR_CALL:
    case IR_COMPOSITE: return run_call(m, step);
    case IR_CASE:
    case IR_IF: return run_branch(m, step);
    case IR_WHILE: return run_while(m, step);
    case IR_CONSTANT: return run_constant(m, step);
    case IR_TUPLE: return make_tuple(m, step);
    case IR_GET_TUPLE_ELEMENT:
      step->results[0].value =
          value_retain(value_members(step->operands[0]->value)[step->op->attrs.index]);
      return HLORUN_OK;
    case IR_OPTIMIZATION_BARRIER:
    case IR_RESHAPE: share_operands(step, step->results); return HLORUN_OK;
    default: return run_task(m, step);
  }
}

static hlorun_status run_schedule(machine *m, const schedule *s) {
  const schedule_step *step = s->steps;
  for (; step->op; step++) {
    TRY(run_step(m, step));
    release_dying(m, step);
  }
  for (int i = 0; i < s->region->result_count; i++)
    s->returned[i] = value_retain(step->operands[i]->value);
  release_dying(m, step);
  return HLORUN_OK;
}

static hlorun_status run_region(arena *memory, const ir_region *region, const void *const *inputs,
                                void *const *outputs, hlorun_error *err) {
  schedule *s = NULL;
  TRY(schedule_region(memory, region, &s, err));
  machine m = {.store = {.memory = memory}, .err = err};
  hlorun_status status = run_on_memory(&m, s, inputs, outputs, false);
  store_free(&m.store);
  return status;
}

hlorun_status eval_region(const ir_region *region, const void *const *inputs, void *const *outputs,
                          const hlorun_allocator *allocator, hlorun_error *err) {
  arena memory = {.allocator = allocator};
  hlorun_status status = run_region(&memory, region, inputs, outputs, err);
  arena_free(&memory);
  return status;
}

// Runs the op as a region of its own, whose arguments are the operands and the captures.
static hlorun_status run_as_region(const eval_task *task, const eval_capture *captures,
                                   int capture_count) {
  const ir_op *op = task->op;
  ir_region region = {.arg_count = op->operand_count + capture_count,
                      .result_count = op->result_count,
                      .results = op->results,
                      .first = (ir_op *)op,
                      .last = (ir_op *)op};
  region.args = ARENA_ARRAY(task->scratch, ir_value *, region.arg_count);
  const void **inputs = ARENA_ARRAY(task->scratch, const void *, region.arg_count);
  if (!region.args || !inputs) return FAIL_NO_MEMORY(task->err);
  for (int i = 0; i < op->operand_count; i++) {
    region.args[i] = op->operands[i];
    inputs[i] = task->operands[i];
  }
  for (int i = 0; i < capture_count; i++) {
    region.args[op->operand_count + i] = (ir_value *)captures[i].value;
    inputs[op->operand_count + i] = captures[i].data;
  }
  return run_region(task->scratch, &region, inputs, task->results, task->err);
}

hlorun_status eval_op(const ir_op *op, const void *const *operands, void *const *results,
                      const eval_capture *captures, int capture_count,
                      const hlorun_allocator *allocator, hlorun_error *err) {
  arena scratch = {.allocator = allocator};
  eval_task task = {
      .op = op, .operands = operands, .results = results, .scratch = &scratch, .err = err};
  hlorun_status status = op->region_count == 0 && task_computes(op->opcode)
                             ? task_run(&task)
                             : run_as_region(&task, captures, capture_count);
  arena_free(&scratch);
  return status;
}
