#include "passes/effects.h"

#include "ir/infer.h"
#include "passes/regions.h"

static void extend(ir_builder *b, ir_value ***values, int *count, ir_value *added) {
  ir_value **longer = ir_allocate(b, (size_t)*count + 1, sizeof(ir_value *));
  if (!longer || !added) return;
  for (int i = 0; i < *count; i++) longer[i] = (*values)[i];
  longer[(*count)++] = added;
  *values = longer;
}

static void define_another(ir_builder *b, ir_op *op, ir_value ***values, int *count,
                           const ir_type *type) {
  ir_value **made = ir_new_values(b, op, 1);
  if (!made) return;
  made[0]->type = type;
  made[0]->index = *count;
  extend(b, values, count, made[0]);
}

static void mark_op(ir_builder *b, ir_op *op, ir_value *marker) {
  bool is_loop = op->opcode == IR_WHILE;
  op->attrs.call.has_side_effect = true;
  define_another(b, op, &op->results, &op->result_count, marker->type);
  if (is_loop) extend(b, &op->operands, &op->operand_count, marker);
  for (int i = 0; i < op->region_count; i++) {
    ir_region *region = op->regions[i];
    if (is_loop) define_another(b, NULL, &region->args, &region->arg_count, marker->type);
    if (!is_loop || i == 1) extend(b, &region->results, &region->result_count, marker);
  }
}

// True if the region has an effect.
static bool mark_region(ir_builder *b, const ir_region *region, ir_value *marker) {
  bool any = false;
  for (ir_op *op = region->first; op; op = op->next) {
    bool inside = false;
    for (int i = 0; i < op->region_count; i++) inside |= mark_region(b, op->regions[i], marker);
    if (inside && is_control_flow(op)) mark_op(b, op, marker);
    any |= has_effect(op);
  }
  return any;
}

hlorun_status pass_mark_effects(ir_module *module, hlorun_error *err) {
  ir_region *body = module->functions.items[0]->body, aside = {0};
  if (!any_op(body, has_effect)) return HLORUN_OK;
  ir_builder b = {.module = module, .region = &aside, .err = err};
  ir_value *marker = ir_filled(&b, ir_tensor_type(&b, HLORUN_I32, 0, NULL), 0);
  if (!marker) return b.status;
  marker->op->next = body->first;
  body->first->previous = marker->op;
  body->first = marker->op;
  mark_region(&b, body, marker);
  return b.status;
}
