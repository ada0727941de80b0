#include "cpu/plan/plan.h"

#include "calls/site.h"
#include "passes/liveness.h"

// Bounds the code that small tensors become, at about one instruction for each element.
enum { MAX_UNROLLED_ELEMENTS = 400000 };

static int64_t count_small_elements(const plan *p, const ir_region *region) {
  int64_t total = 0;
  for (const ir_op *op = region->first; op; op = op->next) {
    if (is_control_flow(op)) {
      for (int i = 0; i < op->region_count; i++) total += count_small_elements(p, op->regions[i]);
    } else if (is_small_type(p, op->results[0]->type)) {
      total += op->results[0]->type->count;
    }
  }
  return total;
}

hlorun_status plan_function(plan *p, const ir_module *module, const ir_region *body,
                            hlorun_error *err) {
  p->uses = count_live_uses(p->memory, module, body);
  p->values = ARENA_ARRAY(p->memory, plan_value, module->value_count);
  if (!p->uses || !p->values) return FAIL_NO_MEMORY(err);
  while (p->small_limit > 4 && count_small_elements(p, body) > MAX_UNROLLED_ELEMENTS)
    p->small_limit /= 4;
  p->entry = (plan_block){.region = body};
  p->runs_effects = body == module->functions.items[0]->body;
  classify_region(p, body);
  if (!p->memory->failed) fuse_block(p, &p->entry);
  if (!p->memory->failed) schedule_block(p, &p->entry);
  return p->memory->failed ? FAIL_NO_MEMORY(err) : HLORUN_OK;
}

const void *fixed_contents(const plan *p, const ir_value *value) {
  const ir_region *body = p->entry.region;
  if (ir_is(value, IR_CONSTANT)) return value->op->attrs.constant.data;
  bool is_argument = value->index < body->arg_count && body->args[value->index] == value;
  return is_argument && p->bound ? p->bound[value->index] : NULL;
}

const ir_value *updated_operand(const plan_step *step, int i) {
  if (step->children) return step->updated[i];
  if (step->kind == STEP_CALL) {
    const call_site *site = step->op->attrs.call.site;
    int aliased = i < site->output_count ? site->aliased_inputs[i] : -1;
    return aliased >= 0 ? step->op->operands[aliased] : NULL;
  }
  bool keeps_bytes =
      step->kind == STEP_UPDATE || step->kind == STEP_SCATTER || step->kind == STEP_REINTERPRET;
  return keeps_bytes ? step->op->operands[i] : NULL;
}
