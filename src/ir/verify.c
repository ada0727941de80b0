#include "ir/verify.h"

#include "ir/build.h"

hlorun_status ir_verify_op(const ir_op *op, ir_module *scratch, hlorun_error *err) {
  ir_builder b = {.module = scratch, .region = &(ir_region){0}, .loc = op->loc, .err = err};
  const ir_type **types = ir_allocate(&b, (size_t)op->result_count, sizeof(ir_type *));
  if (!types) return b.status;
  for (int i = 0; i < op->result_count; i++) types[i] = op->results[i]->type;
  ir_append_like(&b, op, op->operands, op->regions, types);
  return b.status;
}

typedef struct {
  const ir_value *value;  // once it has been defined
  bool in_scope;
} definition;

typedef struct {
  const ir_module *module;
  ir_module scratch;
  definition *definitions;  // by id
  hlorun_error *err;
} verifier;

static hlorun_status broken(verifier *v, ir_loc loc, const char *problem) {
  return FAIL(v->err, HLORUN_INTERNAL_ERROR, loc.text, "broken graph: %s", problem);
}

static bool has_valid_id(const verifier *v, const ir_value *value) {
  return value->id >= 0 && value->id < v->module->value_count;
}

static hlorun_status define(verifier *v, ir_loc loc, const ir_op *op, int count,
                            ir_value *const *values) {
  for (int i = 0; i < count; i++) {
    const ir_value *value = values[i];
    if (!has_valid_id(v, value) || v->definitions[value->id].value)
      return broken(v, loc, "a value has no id of its own");
    if (value->op != op || value->index != i)
      return broken(v, loc, "a value does not point back to its definition");
    v->definitions[value->id] = (definition){value, true};
  }
  return HLORUN_OK;
}

static void hide(verifier *v, int count, ir_value *const *values) {
  for (int i = 0; i < count; i++) v->definitions[values[i]->id].in_scope = false;
}

static hlorun_status check_uses(verifier *v, ir_loc loc, int count, ir_value *const *values) {
  for (int i = 0; i < count; i++) {
    const ir_value *value = values[i];
    if (!has_valid_id(v, value) || v->definitions[value->id].value != value ||
        !v->definitions[value->id].in_scope)
      return broken(v, loc, "a value is used where it is not in scope");
  }
  return HLORUN_OK;
}

static bool is_member(const ir_module *module, const ir_function *function) {
  return function->index >= 0 && function->index < module->functions.count &&
         module->functions.items[function->index] == function;
}

static hlorun_status verify_region(verifier *v, ir_loc loc, const ir_region *region);

static hlorun_status verify_placed_op(verifier *v, const ir_op *op) {
  TRY(check_uses(v, op->loc, op->operand_count, op->operands));
  for (int i = 0; i < op->region_count; i++) TRY(verify_region(v, op->loc, op->regions[i]));
  TRY(ir_verify_op(op, &v->scratch, v->err));
  if ((op->opcode == IR_CALL || op->opcode == IR_COMPOSITE) &&
      !is_member(v->module, op->attrs.call.callee))
    return broken(v, op->loc, "a call leaves its module");
  return define(v, op->loc, op, op->result_count, op->results);
}

static hlorun_status verify_region(verifier *v, ir_loc loc, const ir_region *region) {
  TRY(define(v, loc, NULL, region->arg_count, region->args));
  const ir_op *previous = NULL;
  for (const ir_op *op = region->first; op; previous = op, op = op->next) {
    if (op->previous != previous) return broken(v, op->loc, "ops are linked wrongly");
    TRY(verify_placed_op(v, op));
  }
  if (region->last != previous) return broken(v, loc, "ops are linked wrongly");
  TRY(check_uses(v, loc, region->result_count, region->results));
  hide(v, region->arg_count, region->args);
  for (const ir_op *op = region->first; op; op = op->next) hide(v, op->result_count, op->results);
  return HLORUN_OK;
}

hlorun_status ir_verify_module(const ir_module *module, hlorun_error *err) {
  verifier v = {
      .module = module, .scratch = {.memory = {.allocator = module->memory.allocator}}, .err = err};
  v.definitions = ARENA_ARRAY(&v.scratch.memory, definition, module->value_count);
  hlorun_status status = v.definitions ? HLORUN_OK : FAIL_NO_MEMORY(err);
  for (int i = 0; status == HLORUN_OK && i < module->functions.count; i++)
    status = verify_region(&v, module->functions.items[i]->loc, module->functions.items[i]->body);
  arena_free(&v.scratch.memory);
  return status;
}
