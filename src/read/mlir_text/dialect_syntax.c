// The pretty forms of the sdy, shape, tensor, arith and cf dialects.
#include "read/mlir_text/op.h"

static bool is_named(const op_text *op, const char *name) {
  return strcmp(op->kind->name, name) == 0;
}

// `name=[<...>, <...>]`, which the generic form wraps in an attribute of its own.
static bool parse_wrapped(parser *p, op_text *op, const char *name, const char *prefix) {
  if (!accept_word(p, name)) return true;
  ir_attr value;
  CHECK(expect_char(p, '=') && parse_prefixed(p, prefix, &value));
  char *text = arena_copy_string(&p->m.scratch.memory, value.text, value.length + 1);
  CHECK(ALLOCATED(p, text));
  text[value.length++] = '>';
  value.text = text;
  return add_attribute(p, &op->attributes, name, value);
}

// `<"name">(%a) in_shardings=[...] out_shardings=[...] manual_axes={...} (%x: type) {...}`
static bool parse_computation(parser *p, op_text *op) {
  arg_list args = {0};
  CHECK((!accept_char(p, '<') || (parse_string(p, &(span){0}) && expect_char(p, '>'))) &&
        parse_operand_list(p, op) &&
        parse_wrapped(p, op, "in_shardings", "#sdy.sharding_per_value<") &&
        parse_wrapped(p, op, "out_shardings", "#sdy.sharding_per_value<") &&
        parse_wrapped(p, op, "manual_axes", "#sdy<manual_axes") && expect_char(p, '('));
  for (int i = 0; next_item(p, i, ')'); i++) CHECK(parse_region_arg(p, &args));
  return still_ok(p) && parse_op_region(p, op, &args) && parse_signature(p, op);
}

bool parse_sdy_op(parser *p, op_text *op) {
  if (op->kind->opcode == IR_MANUAL_COMPUTATION || is_named(op, "sdy.named_computation"))
    return parse_computation(p, op);
  while (peek(p) != '%') CHECK(skip_term(p));
  CHECK(parse_operand(p, op));
  if (accept_word(p, "group_id"))
    return expect_char(p, '=') && parse_named(p, &op->attributes, "group_id", NULL) &&
           parse_dictionary(p, &op->attributes) && expect_char(p, ':') &&
           parse_types(p, &op->operand_types);
  ir_attr sharding;
  if (peek(p) == '<')
    CHECK(parse_prefixed(p, "#sdy.sharding", &sharding) &&
          add_attribute(p, &op->attributes, "sharding", sharding));
  while (is_letter(peek(p)))
    CHECK(parse_word(p, "a name", &(span){0}) && expect_char(p, '=') && skip_term(p));
  return parse_pretty_types(p, op);
}

// `%w -> (type) {...}`
static bool parse_assuming(parser *p, op_text *op) {
  return parse_operand(p, op) &&
         (!accept_text(p, "->") || parse_result_types(p, &op->result_types)) &&
         parse_op_region(p, op, &(arg_list){0});
}

static bool parse_arith_constant(parser *p, op_text *op) {
  ir_attr value;
  return parse_dictionary(p, &op->attributes) && parse_attribute(p, &value) &&
         add_attribute(p, &op->attributes, "value", value);
}

// Operands in brackets, among which the sizes that the result's type repeats may stand.
static bool parse_indices(parser *p, op_text *op, char close) {
  for (int i = 0; next_item(p, i, close); i++)
    CHECK(peek(p) == '%' ? parse_operand(p, op) : parse_integer(p, &(int64_t){0}));
  return still_ok(p);
}

static bool parse_scalar_items(parser *p, op_text *op) {
  if (is_named(op, "shape.const_shape")) return parse_named(p, &op->attributes, "shape", NULL);
  if (is_named(op, "shape.const_size") || is_named(op, "shape.const_witness"))
    return parse_named(p, &op->attributes, "value", NULL);
  if (op->kind->opcode == IR_COMPARE)
    CHECK(parse_named(p, &op->attributes, "predicate", NULL) && expect_char(p, ','));
  for (bool more = peek(p) == '%'; more; more = accept_char(p, ','))
    CHECK(peek(p) == '"' ? parse_named(p, &op->attributes, "msg", NULL) : parse_operand(p, op));
  if (strstr(op->kind->name, "_shape") && peek(p) == '[')
    CHECK(parse_named(p, &op->attributes, "reassociation", NULL));
  accept_word(p, "output_shape");
  if (accept_char(p, '[')) return parse_indices(p, op, ']');
  if (accept_char(p, '(')) return parse_indices(p, op, ')');
  while (accept_word(p, "overflow") || accept_word(p, "fastmath")) CHECK(skip_term(p));
  return true;
}

// The types that are listed say little that the operands do not, so only the result's is kept.
static bool parse_scalar_types(parser *p, op_text *op) {
  type_list listed = {0};
  CHECK(parse_dictionary(p, &op->attributes));
  if (!accept_char(p, ':')) return true;
  if (peek(p) == '(') return parse_function_type(p, &listed, &op->result_types);
  CHECK(parse_types(p, &listed));
  if (accept_text(p, "->") || accept_word(p, "to") || accept_word(p, "into"))
    return parse_result_types(p, &op->result_types);
  bool lists_result = is_named(op, "tensor.from_elements") || is_named(op, "tensor.splat") ||
                      is_named(op, "tensor.empty") || is_named(op, "shape.const_shape");
  return !lists_result || PUSH(p, &op->result_types, listed.items[0]);
}

bool parse_scalar_op(parser *p, op_text *op) {
  if (is_named(op, "shape.assuming")) return parse_assuming(p, op);
  CHECK(is_named(op, "arith.constant") ? parse_arith_constant(p, op)
                                       : parse_scalar_items(p, op) && parse_scalar_types(p, op));
  op->has_implied_result = op->result_types.count == 0 && !is_named(op, "cf.assert");
  return true;
}
