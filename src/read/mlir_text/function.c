// Functions, with the names and the donation of their arguments and results.
#include "read/mlir_text/op.h"

typedef struct {
  span name;
  bool is_public;
  arg_list args;
  type_list result_types;
  position_list result_attributes;  // of a dictionary, or NULL; the last ones may be missing
  ir_region *body;
} function_text;

static bool is_public(span visibility) {
  return !span_is(visibility, "private") && !span_is(visibility, "nested");
}

static bool refuse_declaration(parser *p, const function_text *text) {
  return UNSUPPORTED(p, text->name.start,
                     "@%.*s is declared without a body; a program must define all of its functions",
                     SPAN_ARGS(text->name));
}

static bool parse_pretty_results(parser *p, function_text *text) {
  if (!accept_char(p, '(')) return parse_result_types(p, &text->result_types);
  for (int i = 0; next_item(p, i, ')'); i++) {
    const ir_type *type = NULL;
    CHECK(parse_type(p, &type) && PUSH(p, &text->result_types, type));
    bool has_attributes = peek(p) == '{';
    CHECK(PUSH(p, &text->result_attributes, has_attributes ? p->at : NULL) &&
          (!has_attributes || skip_term(p)));
  }
  return still_ok(p);
}

static bool parse_pretty(parser *p, function_text *text) {
  span visibility = peek_word(p);
  text->is_public = is_public(visibility);
  if (!text->is_public || span_is(visibility, "public")) seek(p, p->at + visibility.length);
  CHECK(parse_symbol(p, &text->name) && expect_char(p, '('));
  if (span_is(peek_word(p), "tensor") || peek(p) == '!') return refuse_declaration(p, text);
  for (int i = 0; next_item(p, i, ')'); i++) CHECK(parse_region_arg(p, &text->args));
  CHECK(still_ok(p) && (!accept_text(p, "->") || parse_pretty_results(p, text)) &&
        parse_keyword_dictionary(p, &(attribute_list){0}));
  if (peek(p) == '}' || span_is(peek_word(p), "func.func")) return refuse_declaration(p, text);
  return parse_region(p, &text->args, &text->body);
}

// The positions of the dictionaries in the array `name`, if there is one.
static bool read_dictionaries(parser *p, const attribute_list *attributes, const char *name,
                              position_list *out) {
  if (!accept_attribute(p, attributes, name)) return true;
  CHECK(expect_char(p, '['));
  for (int i = 0; next_item(p, i, ']'); i++) CHECK(PUSH(p, out, p->at) && skip_term(p));
  return still_ok(p);
}

static bool read_generic_signature(parser *p, const attribute_list *attributes,
                                   function_text *text) {
  const char *start = p->at;
  type_list inputs = {0};
  position_list dictionaries = {0};
  CHECK(parse_function_type(p, &inputs, &text->result_types));
  CHECK(read_dictionaries(p, attributes, "arg_attrs", &dictionaries) &&
        read_dictionaries(p, attributes, "res_attrs", &text->result_attributes));
  bool fits = inputs.count == text->args.count;
  for (int i = 0; fits && i < inputs.count; i++) {
    fits = ir_type_equal(inputs.items[i], text->args.items[i].type);
    if (i < dictionaries.count) text->args.items[i].attributes = dictionaries.items[i];
  }
  return fits || INVALID(p, start, "the type of @%.*s does not match the arguments of its body",
                         SPAN_ARGS(text->name));
}

static bool parse_generic(parser *p, function_text *text) {
  const char *start = p->at;
  attribute_list attributes = {0};
  CHECK(parse_generic_head(p, &attributes) && parse_region(p, &text->args, &text->body) &&
        parse_generic_tail(p, &attributes));
  const char *end = p->at;
  span visibility = {0};
  if (!accept_attribute(p, &attributes, "sym_name"))
    return INVALID(p, start, "this function has no sym_name");
  CHECK(parse_string(p, &text->name));
  CHECK(!accept_attribute(p, &attributes, "sym_visibility") || parse_string(p, &visibility));
  text->is_public = is_public(visibility);
  if (!accept_attribute(p, &attributes, "function_type"))
    return INVALID(p, start, "this function has no function_type");
  CHECK(read_generic_signature(p, &attributes, text));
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

static bool check_results(parser *p, const function_text *text) {
  const ir_region *body = text->body;
  if (body->result_count != text->result_types.count)
    return ir_fail(&p->b, HLORUN_INVALID_INPUT,
                   "@%.*s declares a result count of %d, but returns %d", SPAN_ARGS(text->name),
                   text->result_types.count, body->result_count);
  for (int i = 0; i < body->result_count; i++)
    if (!ir_type_compatible(body->results[i]->type, text->result_types.items[i]))
      return ir_fail(&p->b, HLORUN_INVALID_INPUT, "@%.*s declares result %d as %s, but returns %s",
                     SPAN_ARGS(text->name), i, TYPE_NAME(text->result_types.items[i]),
                     TYPE_NAME(body->results[i]->type));
  return true;
}

static bool read_attributes_at(parser *p, const char *position, attribute_list *out) {
  out->count = 0;
  if (!position) return true;
  p->at = position;
  return parse_dictionary(p, out);
}

// From the first of the attributes in which exporters put a name. TensorFlow's is in an array.
static bool read_name(parser *p, const attribute_list *attributes, const char **out) {
  static const char *const keys[] = {"jax.arg_info",
                                     "jax.result_info",
                                     "tf_saved_model.index_path",
                                     "tf._user_specified_name",
                                     "iree.abi.name",
                                     "onnx.name",
                                     "mhlo.name"};
  for (size_t i = 0; attributes->count > 0 && !*out && i < COUNT_OF(keys); i++) {
    if (!accept_attribute(p, attributes, keys[i])) continue;
    span name = {0};
    accept_char(p, '[');
    CHECK(peek(p) != '"' || parse_string(p, &name));
    if (name.length > 0) *out = keep_string(p, name);
  }
  return still_ok(p);
}

static bool read_donation(parser *p, const attribute_list *attributes, int result_count,
                          ir_arg_info *info) {
  CHECK(!accept_attribute(p, attributes, "jax.buffer_donor") || parse_bool(p, &info->donated));
  if (!accept_attribute(p, attributes, "tf.aliasing_output")) return true;
  const char *start = p->at;
  int64_t result = 0;
  CHECK(parse_integer(p, &result));
  if (result < 0 || result >= result_count)
    return INVALID(p, start, "tf.aliasing_output names result %lld, but the function has %d",
                   (long long)result, result_count);
  info->aliased_result = (int)result;
  info->donated = true;
  return true;
}

static bool describe_signature(parser *p, const function_text *text, ir_function *function) {
  attribute_list attributes = {0};
  int result_count = text->result_types.count;
  for (int i = 0; i < text->args.count; i++) {
    const region_arg *arg = &text->args.items[i];
    ir_arg_info *info = &function->arg_info[i];
    CHECK(read_attributes_at(p, arg->attributes, &attributes) &&
          read_name(p, &attributes, &info->name) &&
          read_donation(p, &attributes, result_count, info));
    if (!info->name && arg->location)
      CHECK(
          PUSH(p, &p->locations, (pending_location){.at = arg->location, .arg_name = &info->name}));
  }
  for (int i = 0; i < result_count && i < text->result_attributes.count; i++)
    CHECK(read_attributes_at(p, text->result_attributes.items[i], &attributes) &&
          read_name(p, &attributes, &function->result_names[i]));
  return true;
}

bool parse_function(parser *p, bool is_generic) {
  function_text text = {0};
  CHECK((is_generic ? parse_generic(p, &text) : parse_pretty(p, &text)) && check_results(p, &text));
  if (name_table_get(&p->functions, text.name))
    return INVALID(p, text.name.start - 1, "@%.*s is already defined", SPAN_ARGS(text.name));
  ir_function *function = ir_add_function(&p->b, keep_string(p, text.name), text.body);
  const char *end = p->at;
  CHECK(function && define_name(p, &p->functions, text.name, function) &&
        describe_signature(p, &text, function));
  function->is_public = text.is_public;
  p->at = end;
  return parse_location(p, &function->loc.origin);
}
