// Tells a profiler of each step as it starts.
#include "cpu/lower/lowering.h"

enum { MAX_WINDOW = 9 };

static double count_operations(const ir_op *op) {
  double terms = 1;
  if (op->opcode == IR_DOT_GENERAL) {
    ir_ints summed = op->attrs.dot.lhs_contracting;
    for (int i = 0; i < summed.count; i++)
      terms *= (double)op->operands[0]->type->dims[summed.items[i]];
  } else if (op->opcode == IR_CONVOLUTION) {
    const ir_type *kernel = op->operands[1]->type;
    terms = (double)kernel->count / (double)kernel->dims[op->attrs.convolution->kernel.batch];
  } else {
    return 0;
  }
  return 2 * terms * (double)op->results[0]->type->count;
}

static bool is_read_earlier(const plan_group *group, int step, int read) {
  const plan_value *v = group->steps.items[step]->reads.items[read].value;
  for (int i = 0; i <= step; i++) {
    const plan_step *earlier = group->steps.items[i];
    for (int j = 0; j < (i == step ? read : earlier->reads.count); j++)
      if (earlier->reads.items[j].value == v) return true;
  }
  return false;
}

static double count_bytes(const plan *p, const plan_group *group, int index) {
  const plan_step *step = group->steps.items[index];
  if (step->kind == STEP_UPDATE) return 2 * (double)ir_type_bytes(step->op->operands[1]->type);
  double bytes = 0;
  for (int i = 0; i < step->reads.count; i++) {
    const plan_value *v = step->reads.items[i].value;
    if (v->reach != REACH_MEMORY || is_read_earlier(group, index, i)) continue;
    // A loop that takes one row of a long stack does not read the rest.
    int64_t size = ir_type_bytes(v->value->type);
    bool is_sampled = step->kind == STEP_MAP && size > MAX_WINDOW * walked_bytes(step);
    bytes += (double)(is_sampled ? walked_bytes(step) : size);
  }
  for (int i = 0; i < step->op->result_count; i++)
    if (planned(p, step->op->results[i])->reach == REACH_MEMORY)
      bytes += (double)ir_type_bytes(step->op->results[i]->type);
  for (int side = 0; step->contraction && side < 2; side++)
    bytes += (double)step->contraction->tiled.packed_bytes[side];
  return bytes;
}

static void describe_work(lowering *l, const plan_group *group, hlorun_step *out) {
  text_buffer text = {.allocator = l->lasting->allocator};
  plan_summarize(l->plan, group, &text);
  l->lasting->failed |= text.failed;
  out->description = arena_copy_string(l->lasting, text.data, text.size);
  text_free(&text);
  for (int i = 0; i < group->steps.count; i++) {
    const plan_step *step = group->steps.items[i];
    if (!step->op) continue;
    const ir_op *op = step->contraction ? step->contraction->op : step->op;
    if (op->loc.origin) out->origin = op->loc.origin;
    out->line = op->loc.text.line;
    if (step->children || step->kind == STEP_SMALL) continue;
    out->operations += count_operations(op);
    out->bytes += count_bytes(l->plan, group, i);
  }
}

static void report(lowering *l, const hlorun_step *step) {
  kir_builder *k = l->e.k;
  kir_value args[] = {kir_index(k, (intptr_t)l->profiler->user_data), kir_index(k, (intptr_t)step)};
  kir_external on_step = {"on_step", (void (*)(void))l->profiler->on_step};
  kir_call(k, on_step, KIR_VOID, COUNT_OF(args), args);
}

static bool is_all_small(const plan_step *step) {
  for (int r = 0; step->children && r < step->op->region_count; r++)
    for (int i = 0; i < step->children[r].steps.count; i++)
      if (!is_all_small(step->children[r].steps.items[i])) return false;
  return step->children || step->kind == STEP_SMALL ||
         (step->kind == STEP_UPDATE && step->op->operands[1]->type->count <= MAX_SMALL_ELEMENTS);
}

// A report costs more than small ops do, so a run of them, or a loop of nothing else, gets one.
static bool starts_step(const plan_block *block, int position) {
  const plan_step *step = block->groups.items[position]->steps.items[0];
  if (block->parent && is_all_small(block->parent)) return false;
  if (step->kind == STEP_EXIT) return !block->parent;
  if (step->kind != STEP_SMALL || position == 0) return true;
  return block->groups.items[position - 1]->steps.items[0]->kind != STEP_SMALL;
}

void profile_group(lowering *l, const plan_block *block, int position) {
  if (!l->profiler || !starts_step(block, position)) return;
  hlorun_step *step = ARENA_NEW(l->lasting, hlorun_step);
  if (!step) return;
  *step = (hlorun_step){.index = l->profiled_steps++, .origin = ""};
  describe_work(l, block->groups.items[position], step);
  report(l, step);
}

void profile_end(lowering *l) {
  if (l->profiler) report(l, NULL);
}
