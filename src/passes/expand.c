// Copies the entry function, inlining calls, taking tuples apart and decomposing ops.
#include "passes/decompose/decompose.h"
#include "passes/passes.h"

static bool add_leaf_types(translator *t, const ir_type *type, type_list *out) {
  for (int i = 0; i < type->member_count; i++) CHECK(add_leaf_types(t, type->members[i], out));
  if (type->kind == IR_TUPLE_TYPE) return true;
  if (type->kind == IR_TOKEN) return TRANSLATOR_PUSH(t, out, token_stand_in());
  if (!ir_type_is_static(type))
    return ir_fail(&t->b, HLORUN_UNSUPPORTED,
                   "%s has a dynamic shape, which this release cannot run; export the program "
                   "with fixed sizes",
                   ir_type_to_name(type).text);
  const ir_type *stored = ir_with_dtype(&t->b, type, type->dtype);
  return stored && TRANSLATOR_PUSH(t, out, stored);
}

static bool take_member(translator *t, const ir_op *op) {
  const ir_value *tuple = op->operands[0];
  type_list skipped = {0};
  for (int i = 0; i < op->attrs.index; i++)
    CHECK(add_leaf_types(t, tuple->type->members[i], &skipped));
  ir_value *const *flat = leaves_of(t, tuple).items;
  return translate_assign(t, 1, op->results, flat ? flat + skipped.count : NULL);
}

static bool expand_op(translator *t, const ir_op *op) {
  if (op->opcode == IR_GET_TUPLE_ELEMENT) return take_member(t, op);
  if (op->opcode == IR_CALL || op->opcode == IR_COMPOSITE) return translate_call(t, op);
  ir_op_spec spec;
  CHECK(translate_spec(t, op, &spec));
  decomposing d = {.b = &t->b,
                   .t = t,
                   .op = op,
                   .for_compiler = *(const bool *)t->context,
                   .operand_count = spec.operand_count,
                   .result_count = spec.result_count,
                   .operands = spec.operands,
                   .result_types = spec.result_types,
                   .results = translator_allocate(t, spec.result_count, sizeof(ir_value *))};
  CHECK(d.results);
  (computes_on_quantized(op) ? decompose_quantized : decompose)(&d);
  return translate_assign(t, op->result_count, op->results, d.results);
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
