// Functions, in either form. Their attributes are gathered as the generic form has them.
#include "read/mlir_text/op.h"

typedef struct {
  attribute_list attributes;
  arg_list args;
  type_list arg_types, result_types;
  ir_region *body;  // NULL if the function is only declared
} function_text;

static bool parse_marks(parser *p, attribute_list *all) {
  ir_attr marks = {.kind = IR_ATTR_DICTIONARY};
  return (peek(p) != '{' || parse_attribute(p, &marks)) && PUSH(p, all, marks);
}

static bool add_marks(parser *p, function_text *text, const char *name, const attribute_list *all) {
  return add_attribute(p, &text->attributes, name,
                       (ir_attr){.kind = IR_ATTR_ARRAY, .count = all->count, .items = all->items});
}

static bool parse_pretty_results(parser *p, function_text *text) {
  if (!accept_char(p, '(')) return parse_result_types(p, &text->result_types);
  attribute_list marks = {0};
  for (int i = 0; next_item(p, i, ')'); i++)
    CHECK(parse_result_types(p, &text->result_types) && parse_marks(p, &marks));
  return still_ok(p) && add_marks(p, text, "res_attrs", &marks);
}

// The arguments of a declaration need no names.
static bool parse_pretty_args(parser *p, function_text *text) {
  attribute_list marks = {0};
  CHECK(expect_char(p, '('));
  bool named = peek(p) == '%';
  for (int i = 0; next_item(p, i, ')'); i++) {
    if (!named) {
      CHECK(parse_result_types(p, &text->arg_types) && parse_marks(p, &marks));
      continue;
    }
    CHECK(parse_region_arg(p, &text->args) && PUSH(p, &text->arg_types, text->args.items[i].type) &&
          PUSH(p, &marks, text->args.items[i].attributes));
  }
  return still_ok(p) && add_marks(p, text, "arg_attrs", &marks);
}

static bool parse_pretty(parser *p, function_text *text) {
  span word = peek_word(p);
  bool has_visibility =
      span_is(word, "public") || span_is(word, "private") || span_is(word, "nested");
  CHECK((!has_visibility || parse_named(p, &text->attributes, "sym_visibility", NULL)) &&
        parse_symbol_as(p, &text->attributes, "sym_name") && parse_pretty_args(p, text) &&
        (!accept_text(p, "->") || parse_pretty_results(p, text)) &&
        parse_keyword_dictionary(p, &text->attributes));
  bool may_be_declaration = has_visibility && !span_is(word, "public");
  if (may_be_declaration && (peek(p) != '{' || char_at(p, p->at + 1) == '-')) return true;
  return parse_region(p, &text->args, &text->body);
}

static bool accept_empty_region(parser *p) {
  const char *start = p->at;
  if (accept_char(p, '{') && accept_char(p, '}')) return true;
  p->at = start;
  return false;
}

static bool parse_generic(parser *p, function_text *text) {
  const char *start = p->at;
  CHECK(parse_generic_head(p, &text->attributes) &&
        (accept_empty_region(p) || parse_region(p, &text->args, &text->body)) &&
        parse_generic_tail(p, &text->attributes));
  const char *end = p->at;
  ir_attr attributes = dictionary_of(&text->attributes);
  const ir_attr *type = ir_attr_get(&attributes, "function_type");
  if (!type || !type->position) return INVALID(p, start, "this function has no function_type");
  p->at = type->position;
  CHECK(parse_function_type(p, &text->arg_types, &text->result_types));
  p->at = end;
  return true;
}

bool parse_generic_head(parser *p, attribute_list *attributes) {
  return expect_char(p, '(') && expect_char(p, ')') && parse_properties(p, attributes) &&
         expect_char(p, '(');
}

bool parse_generic_tail(parser *p, attribute_list *attributes) {
  return expect_char(p, ')') && parse_dictionary(p, attributes) && expect_char(p, ':') &&
         skip_attribute(p);
}

static bool check_signature(parser *p, const function_text *text, const char *name) {
  const ir_region *body = text->body;
  bool fits = body->arg_count == text->arg_types.count;
  for (int i = 0; fits && i < body->arg_count; i++)
    fits = ir_type_equal(body->args[i]->type, text->arg_types.items[i]);
  if (!fits)
    return ir_fail(&p->m.b, HLORUN_INVALID_INPUT,
                   "the type of @%.80s does not match the arguments of its body", name);
  // MLIR checks only func.return, and its own tests lean on that.
  if (text->result_types.count == 0 && span_is(p->terminator, "stablehlo.return")) return true;
  if (body->result_count != text->result_types.count)
    return ir_fail(&p->m.b, HLORUN_INVALID_INPUT,
                   "@%.80s declares a result count of %d, but returns %d", name,
                   text->result_types.count, body->result_count);
  for (int i = 0; i < body->result_count; i++)
    if (!ir_type_compatible(body->results[i]->type, text->result_types.items[i]))
      return ir_fail(&p->m.b, HLORUN_INVALID_INPUT,
                     "@%.80s declares result %d as %s, but returns %s", name, i,
                     TYPE_NAME(text->result_types.items[i]), TYPE_NAME(body->results[i]->type));
  return true;
}

bool parse_function(parser *p, bool is_generic) {
  function_text text = {0};
  CHECK(is_generic ? parse_generic(p, &text) : parse_pretty(p, &text));
  ir_attr attributes = dictionary_of(&text.attributes);
  if (!text.body)
    text.body = mlir_external_body(&p->m, &attributes, text.arg_types.count, text.arg_types.items,
                                   text.result_types.count, text.result_types.items);
  ir_function *function = mlir_add_function(&p->m, &attributes, text.body);
  CHECK(function && check_signature(p, &text, function->name));
  for (int i = 0; i < text.args.count; i++) {
    pending_location name = {.at = text.args.items[i].location,
                             .arg_name = &function->arg_info[i].name};
    CHECK(*name.arg_name || !name.at || PUSH(p, &p->locations, name));
  }
  return parse_location(p, &function->loc.origin);
}
