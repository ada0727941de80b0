// Copies the entry function, inlining calls, taking tuples apart and decomposing ops.
#include "passes/decompose/decompose.h"
#include "passes/passes.h"
#include "passes/tuples.h"

static bool add_leaf_types(translator *t, const ir_type *type, type_list *out) {
  for (int i = 0; i < type->member_count; i++) CHECK(add_leaf_types(t, type->members[i], out));
  if (type->kind == IR_TUPLE_TYPE) return true;
  if (type->kind == IR_TOKEN) return TRANSLATOR_PUSH(t, out, token_stand_in());
  if (!ir_type_is_static(type))
    return ir_fail(&t->b, HLORUN_INTERNAL_ERROR, "%s must be refined before it is expanded",
                   TYPE_NAME(type));
  const ir_type *stored = ir_with_dtype(&t->b, type, type->dtype);
  return stored && TRANSLATOR_PUSH(t, out, stored);
}

static bool expand_op(translator *t, const ir_op *op) {
  if (op->opcode == IR_TUPLE || op->opcode == IR_GET_TUPLE_ELEMENT) return flatten_tuple_op(t, op);
  if (op->opcode == IR_CALL || op->opcode == IR_COMPOSITE) return translate_call(t, op);
  return check_same_scales(&t->b, op) &&
         translate_by(t, op, computes_on_quantized(op) ? decompose_quantized : decompose,
                      *(const bool *)t->context);
}

static hlorun_status expand(const ir_module *source, const ir_function *entry, bool for_compiler,
                            ir_module *out, hlorun_error *err) {
  static const translation rules = {add_leaf_types, expand_op};
  translator t;
  if (translator_start(&t, &rules, source, out, err)) {
    t.b.loc = entry->loc;
    t.context = &for_compiler;
    ir_add_function(&t.b, entry->name, translate_region(&t, entry->body));
  }
  return translator_finish(&t);
}

hlorun_status pass_expand(const ir_module *source, const ir_function *entry, ir_module *out,
                          hlorun_error *err) {
  return expand(source, entry, false, out, err);
}

hlorun_status pass_expand_for_compiler(const ir_module *source, const ir_function *entry,
                                       ir_module *out, hlorun_error *err) {
  return expand(source, entry, true, out, err);
}
