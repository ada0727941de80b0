#include "passes/refine/outline.h"

ir_value *outline_constant(const outline *o, const char *name) {
  for (int i = 0; i < o->constants.count; i++)
    if (strcmp(o->constants.items[i].name, name) == 0) return o->constants.items[i].value;
  return NULL;
}

static bool is_named(const ir_function *function, int index) {
  const char *name = function->arg_info[index].global_constant;
  const ir_type *type = function->body->args[index]->type;
  return name && name[0] && type->kind == IR_TENSOR && type->count == 1 &&
         dtype_is_integer(type->dtype);
}

// `operands` are source values, already translated, for the function's arguments.
static bool note_constants(outline *o, const ir_function *function, ir_value *const *operands) {
  for (int i = 0; i < function->body->arg_count; i++) {
    const char *name = function->arg_info[i].global_constant;
    if (!is_named(function, i) || outline_constant(o, name)) continue;
    named_value named = {name, leaves_of(&o->t, operands[i]).items[0]};
    CHECK(TRANSLATOR_PUSH(&o->t, &o->constants, named));
  }
  return true;
}

static bool copy_whole(translator *t, const ir_op *op) {
  ir_op_spec spec;
  return spec_with_tuples(t, op, &spec) && assign_flattened(t, op, translate_append(t, op, spec));
}

// An export may call another, whose dimension variables are its own affair.
static bool outline_call(outline *o, const ir_op *op) {
  const ir_function *callee = op->attrs.call.callee;
  bool has_names = false;
  for (int i = 0; i < op->operand_count; i++) has_names |= is_named(callee, i);
  if (!has_names || o->inside_named) return translate_call(&o->t, op);
  CHECK(o->t.b.region != o->body || note_constants(o, callee, op->operands));
  if (o->prologue_only) return copy_whole(&o->t, op);
  o->inside_named = true;
  CHECK(translate_call(&o->t, op));
  o->inside_named = false;
  return true;
}

static bool outline_op(translator *t, const ir_op *op) {
  switch (op->opcode) {
    case IR_CALL:
    case IR_COMPOSITE: return outline_call(t->context, op);
    case IR_TUPLE:
    case IR_GET_TUPLE_ELEMENT: return flatten_tuple_op(t, op);
    case IR_OPTIMIZATION_BARRIER:
    case IR_CASE:
    case IR_IF:
    case IR_WHILE: return translate_copy(t, op);
    default: return copy_whole(t, op);
  }
}

bool outline_start(outline *o, const ir_module *source, const ir_function *entry,
                   bool prologue_only, const hlorun_allocator *allocator, hlorun_error *err) {
  static const translation rules = {add_flattened_types, outline_op};
  *o = (outline){.module.memory.allocator = allocator, .prologue_only = prologue_only};
  translator *t = &o->t;
  const ir_region *from = entry->body;
  type_list types = {0};
  CHECK(translator_start(t, &rules, source, &o->module, err) &&
        translate_types(t, from->arg_count, from->args, &types));
  t->context = o;
  o->body = t->b.region = ir_new_region(&t->b, types.count, types.items);
  return o->body && translate_assign(t, from->arg_count, from->args, o->body->args) &&
         note_constants(o, entry, from->args) &&
         translate_inline(t, from, o->body->args, &(value_list){0});
}

hlorun_status outline_finish(outline *o) {
  arena_free(&o->module.memory);
  return translator_finish(&o->t);
}
