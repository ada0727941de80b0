#include "passes/liveness.h"

#include "passes/effects.h"
#include "passes/regions.h"

typedef struct marker {
  arena *memory;
  int *uses;
  const ir_op **loop_of;  // by id, for the arguments of a loop's regions
  bool *entered;          // by the id of an op's first result
  value_list pending;
} marker;

static void mark(marker *m, ir_value *value) {
  if (m->uses[value->id]++ == 0) (void)LIST_PUSH(m->memory, &m->pending, value);
}

static void mark_all(marker *m, int count, ir_value *const *values) {
  for (int i = 0; i < count; i++) mark(m, values[i]);
}

static void mark_effects(marker *m, const ir_region *region) {
  for (const ir_op *op = region->first; op; op = op->next)
    if (has_effect(op)) mark(m, op->results[op->result_count - 1]);
}

// Marks what the op needs whichever of its results is live.
static void enter_op(marker *m, const ir_op *op) {
  for (int r = 0; r < op->region_count; r++) mark_effects(m, op->regions[r]);
  if (op->opcode == IR_WHILE) {
    for (int i = 0; i < op->operand_count; i++)
      m->loop_of[op->regions[0]->args[i]->id] = m->loop_of[op->regions[1]->args[i]->id] = op;
    mark(m, op->regions[0]->results[0]);
    return;
  }
  mark_all(m, op->operand_count, op->operands);
  for (int r = 0; r < op->region_count && op->opcode != IR_CASE; r++)
    mark_all(m, op->regions[r]->result_count, op->regions[r]->results);
}

static void visit(marker *m, const ir_value *value) {
  const ir_op *op = value->op;
  if (!op) {
    if (m->loop_of[value->id]) mark(m, m->loop_of[value->id]->results[value->index]);
    return;
  }
  if (!m->entered[op->results[0]->id]) enter_op(m, op);
  m->entered[op->results[0]->id] = true;
  if (op->opcode == IR_WHILE) {
    mark(m, op->operands[value->index]);
    mark(m, op->regions[1]->results[value->index]);
  }
  for (int r = 0; r < op->region_count && op->opcode == IR_CASE; r++)
    mark(m, op->regions[r]->results[value->index]);
}

int *count_live_uses(arena *memory, const ir_module *module, const ir_region *body) {
  marker m = {.memory = memory,
              .uses = ARENA_ARRAY(memory, int, module->value_count),
              .loop_of = ARENA_ARRAY(memory, const ir_op *, module->value_count),
              .entered = ARENA_ARRAY(memory, bool, module->value_count)};
  if (!m.uses || !m.loop_of || !m.entered) return NULL;
  mark_all(&m, body->result_count, body->results);
  mark_effects(&m, body);
  while (m.pending.count > 0) visit(&m, m.pending.items[--m.pending.count]);
  return memory->failed ? NULL : m.uses;
}

bool op_is_live(const int *uses, const ir_op *op) {
  for (int i = 0; i < op->result_count; i++)
    if (uses[op->results[i]->id] > 0) return true;
  return has_effect(op);
}

static void sweep(int *uses, ir_region *region) {
  for (int i = 0; i < region->result_count; i++) uses[region->results[i]->id]++;
  for (ir_op *op = region->last; op; op = op->previous) {
    if (op_is_live(uses, op)) {
      for (int i = 0; i < op->operand_count; i++) uses[op->operands[i]->id]++;
      for (int r = 0; r < op->region_count; r++) sweep(uses, op->regions[r]);
    } else {
      ir_unlink(region, op);
    }
  }
}

bool sweep_dead_ops(arena *memory, const ir_module *module, ir_region *body) {
  int *uses = ARENA_ARRAY(memory, int, module->value_count);
  if (uses) sweep(uses, body);
  return uses != NULL;
}
