#include "passes/tuples.h"

bool add_flattened_types(translator *t, const ir_type *type, type_list *out) {
  if (type->kind != IR_TUPLE_TYPE) return TRANSLATOR_PUSH(t, out, type);
  for (int i = 0; i < type->member_count; i++) CHECK(add_flattened_types(t, type->members[i], out));
  return true;
}

bool flatten_tuple_op(translator *t, const ir_op *op) {
  if (op->opcode == IR_TUPLE) {
    value_list flat = {0};
    return translate_values(t, op->operand_count, op->operands, &flat) &&
           translate_assign(t, 1, op->results, flat.items);
  }
  ir_value *const *flat = leaves_of(t, op->operands[0]).items;
  int skipped = 0;
  for (int i = 0; i < op->attrs.index; i++)
    skipped += ir_type_leaf_count(op->operands[0]->type->members[i]);
  return translate_assign(t, 1, op->results, flat ? flat + skipped : NULL);
}

// Builds a value of the structure of `type` from the leaves after the first `*used`.
static ir_value *pack(translator *t, const ir_type *type, leaves from, int *used) {
  if (type->kind != IR_TUPLE_TYPE) return from.items[(*used)++];
  ir_value **members = translator_allocate(t, type->member_count, sizeof(ir_value *));
  if (!members) return NULL;
  for (int i = 0; i < type->member_count; i++) members[i] = pack(t, type->members[i], from, used);
  return ir_append_value(
      &t->b,
      &(ir_op_spec){.opcode = IR_TUPLE, .operand_count = type->member_count, .operands = members});
}

bool spec_with_tuples(translator *t, const ir_op *op, ir_op_spec *out) {
  ir_value **operands = translator_allocate(t, op->operand_count, sizeof(ir_value *));
  const ir_type **types = translator_allocate(t, op->result_count, sizeof(ir_type *));
  CHECK(operands && types);
  for (int i = 0; i < op->operand_count; i++) {
    operands[i] = pack(t, op->operands[i]->type, leaves_of(t, op->operands[i]), &(int){0});
    CHECK(operands[i]);
  }
  for (int i = 0; i < op->result_count; i++) types[i] = op->results[i]->type;
  *out = (ir_op_spec){.opcode = op->opcode,
                      .operand_count = op->operand_count,
                      .operands = operands,
                      .result_count = op->result_count,
                      .result_types = types,
                      .attrs = op->attrs};
  return true;
}

static bool unpack(translator *t, ir_value *value, value_list *out) {
  CHECK(value);
  if (value->type->kind != IR_TUPLE_TYPE) return TRANSLATOR_PUSH(t, out, value);
  ir_op_spec member = {.opcode = IR_GET_TUPLE_ELEMENT, .operand_count = 1, .operands = &value};
  for (; member.attrs.index < value->type->member_count; member.attrs.index++)
    CHECK(unpack(t, ir_append_value(&t->b, &member), out));
  return true;
}

bool assign_flattened(translator *t, const ir_op *op, const ir_op *made) {
  CHECK(made);
  value_list flat = {0};
  for (int i = 0; i < made->result_count; i++) CHECK(unpack(t, made->results[i], &flat));
  return translate_assign(t, op->result_count, op->results, flat.items);
}
