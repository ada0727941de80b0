#include "passes/prepare.h"

#include "ir/build.h"
#include "passes/liveness.h"

typedef struct fixed_value {
  bool fixed;
  int64_t source_count;  // elements of the largest stored tensor that it comes from
  bool prepared, listed;
} fixed_value;

// Users get a view for nothing, and narrow weights cost less to widen than wide ones do to fetch.
static bool is_left_to_users(const ir_op *op) { return is_view(op) || only_widens(op); }

// A result much larger than its sources would cost more to read than to make.
static fixed_value classify(const fixed_value *values, const ir_op *op, value_list inputs) {
  fixed_value result = {.fixed = !is_control_flow(op) && !may_not_end(op)};
  if (op->opcode == IR_CONSTANT && !is_splat(op->results[0]))
    result.source_count = op->results[0]->type->count;
  int64_t total = 0;
  for (int i = 0; i < inputs.count; i++) {
    result.fixed &= values[inputs.items[i]->id].fixed;
    total += values[inputs.items[i]->id].source_count;
  }
  if (total == 0) return result;
  int64_t count = op->results[0]->type->count;
  result.source_count = is_left_to_users(op) ? min_i64(total, count) : count;
  result.fixed &= is_left_to_users(op) || count <= 2 * total;
  result.prepared = result.fixed && !is_left_to_users(op);
  return result;
}

static bool list_if_prepared(arena *memory, fixed_value *values, const ir_value *value,
                             value_list *out) {
  while (value->op && is_left_to_users(value->op)) value = value->op->operands[0];
  if (!value->op || !values[value->id].prepared || values[value->id].listed) return true;
  for (int i = 0; i < value->op->result_count; i++) {
    values[value->op->results[i]->id].listed = true;
    if (!LIST_PUSH(memory, out, value->op->results[i])) return false;
  }
  return true;
}

bool find_prepared_values(arena *memory, const ir_module *module, const void *const *bound,
                          value_list *out) {
  const ir_region *body = module->functions.items[0]->body;
  fixed_value *values = ARENA_ARRAY(memory, fixed_value, module->value_count);
  if (!values) return false;
  for (int i = 0; bound && i < body->arg_count; i++)
    values[body->args[i]->id] = (fixed_value){bound[i] != NULL, body->args[i]->type->count, 0, 0};
  value_list inputs = {0};
  for (const ir_op *op = body->first; op; op = op->next) {
    inputs.count = 0;
    for (int i = 0; i < op->operand_count; i++)
      if (!LIST_PUSH(memory, &inputs, op->operands[i])) return false;
    if (!op_captures(memory, op, &inputs)) return false;
    fixed_value result = classify(values, op, inputs);
    for (int i = 0; i < op->result_count; i++) values[op->results[i]->id] = result;
    for (int i = 0; i < inputs.count && !result.fixed; i++)
      if (!list_if_prepared(memory, values, inputs.items[i], out)) return false;
  }
  for (int i = 0; i < body->result_count; i++)
    if (!list_if_prepared(memory, values, body->results[i], out)) return false;
  return true;
}

hlorun_status substitute_prepared_values(arena *memory, ir_module *module, value_list values,
                                         void *const *contents, hlorun_error *err) {
  ir_region *body = module->functions.items[0]->body;
  ir_region constants = {0};
  ir_builder b = {.module = module, .region = &constants, .err = err};
  for (int i = 0; i < values.count; i++) {
    ir_value *old = values.items[i];
    b.loc = old->op->loc;
    ir_value *unused = ir_constant(&b, old->type, contents[i], false);
    if (!unused) return b.status;
    // The two values change places, so that no user needs rewriting and the old op is dead.
    ir_op *constant = unused->op;
    *unused = (ir_value){old->type, old->op, old->index, unused->id};
    old->op->results[old->index] = unused;
    *old = (ir_value){old->type, constant, 0, old->id};
    constant->results[0] = old;
  }
  if (!constants.last) return HLORUN_OK;
  constants.last->next = body->first;
  body->first->previous = constants.last;
  body->first = constants.first;
  return sweep_dead_ops(memory, module, body) ? HLORUN_OK : FAIL_NO_MEMORY(err);
}
