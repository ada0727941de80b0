// The plan as text, for `hlorun inspect --plan`.
#include "cpu/plan/plan.h"

#define STEP_AS_NAME(id, name) name,
static const char *const step_names[] = {STEP_KINDS(STEP_AS_NAME)};

static void describe_block(const plan *p, const plan_block *block, int indent, text_buffer *out);

static const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

static void describe_results(const plan *p, const plan_step *step, text_buffer *out) {
  const ir_op *op = step->op;
  const plan_value *v = planned(p, op->results[0]);
  text_printf(out, " -> %s", ir_type_to_name(op->results[0]->type).text);
  if (op->result_count > 1) text_printf(out, " and %d more", op->result_count - 1);
  if (op->result_count == 1 && v->reach != REACH_MEMORY)
    text_append(out, v->reach == REACH_TILE ? " (per tile)" : " (not stored)");
}

static const ir_op *main_op(const plan_step *step) {
  return step->contraction ? step->contraction->op : step->op;
}

static void name_step(const plan *p, const plan_step *step, text_buffer *out) {
  text_append(out, step_names[step->kind]);
  if (step->kind == STEP_CALL) {
    text_printf(out, ": %s", step->op->attrs.call.name);
  } else if (!step->children) {
    text_printf(out, ": %s", ir_opcode_name(main_op(step)->opcode));
  }
  if (step->inlined_ops > 0)
    text_printf(out, " + %d fused op%s", step->inlined_ops, plural(step->inlined_ops));
  describe_results(p, step, out);
  if (step->contraction) text_printf(out, ", %s", step->contraction->tiled.summary);
}

static void describe_step(const plan *p, const plan_step *step, int indent, text_buffer *out) {
  const ir_op *op = main_op(step);
  text_printf(out, "%*s", indent, "");
  name_step(p, step, out);
  if (op->loc.text.line > 0) text_printf(out, ", line %u", op->loc.text.line);
  text_append(out, "\n");
  for (int r = 0; step->children && r < op->region_count; r++) {
    if (op->opcode == IR_WHILE) {
      text_printf(out, "%*s%s\n", indent + 2, "", r == 0 ? "condition" : "body");
    } else {
      text_printf(out, "%*sbranch %d\n", indent + 2, "", r);
    }
    describe_block(p, &step->children[r], indent + 4, out);
  }
}

static void describe_group(const plan *p, const plan_group *group, int indent, text_buffer *out) {
  if (group->stage_count > 1) {
    text_printf(out, "%*s%d stages over %lld tiles\n", indent, "", group->stage_count,
                (long long)group->tiles);
  } else if (group->steps.count > 1) {
    text_printf(out, "%*sone loop with %d results\n", indent, "", group->steps.count);
  }
  for (int i = 0; i < group->steps.count; i++)
    describe_step(p, group->steps.items[i], indent + (group->steps.count > 1 ? 2 : 0), out);
}

static void describe_block(const plan *p, const plan_block *block, int indent, text_buffer *out) {
  int small_ops = 0;
  for (int i = 0; i < block->groups.count; i++) {
    const plan_group *group = block->groups.items[i];
    step_kind kind = group->steps.items[0]->kind;
    if (kind == STEP_SMALL) {
      small_ops++;
      continue;
    }
    if (small_ops > 0)
      text_printf(out, "%*s%s: %d small op%s\n", indent, "", step_names[STEP_SMALL], small_ops,
                  plural(small_ops));
    small_ops = 0;
    if (kind != STEP_EXIT) describe_group(p, group, indent, out);
  }
}

void plan_describe(const plan *p, text_buffer *out) { describe_block(p, &p->entry, 2, out); }

void plan_summarize(const plan *p, const plan_group *group, text_buffer *out) {
  const plan_step *last = group->steps.items[group->steps.count - 1];
  if (last->kind == STEP_SMALL || last->kind == STEP_EXIT) {
    text_append(out, last->kind == STEP_SMALL ? "small ops" : "storing results");
    return;
  }
  if (group->steps.count > 1) text_printf(out, "%d steps up to ", group->steps.count);
  name_step(p, last, out);
}
