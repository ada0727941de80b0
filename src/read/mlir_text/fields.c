// Reads the attributes that the op table describes, in each of their spellings.
#include "read/mlir_text/attributes.h"

bool parse_bool(parser *p, bool *out) {
  *out = accept_word(p, "true");
  return *out || accept_word(p, "false") || EXPECTED(p, "true or false");
}

bool parse_enumerator(parser *p, span *out) {
  if (peek(p) == '#') {
    CHECK(parse_sigil_name(p, '#', "an attribute", out) && expect_char(p, '<'));
    accept_char(p, '"');
    CHECK(parse_word(p, "a kind of attribute", out));
    return parse_word(p, "a name", out);
  }
  return parse_word_or_string(p, "a name", out);
}

static bool parse_integer_items(parser *p, char close, integer_list *out) {
  for (int i = 0; next_item(p, i, close); i++) {
    int64_t item = accept_word(p, "true");
    if (!item && !accept_word(p, "false")) CHECK(parse_integer(p, &item));
    CHECK((!accept_char(p, ':') || skip_term(p)) && PUSH(p, out, item));
  }
  return still_ok(p);
}

static bool parse_dense_integers(parser *p, integer_list *out) {
  const char *start = p->at;
  dense_value dense;
  CHECK(parse_dense(p, &p->scratch.memory, &dense));
  hlorun_dtype dtype = dense.type->dtype;
  if ((!dtype_is_integer(dtype) && dtype != HLORUN_BOOL) ||
      dense.type->count > 2 * (int64_t)IR_MAX_RANK)
    return INVALID(p, start, "expected a short list of integers, got %s", TYPE_NAME(dense.type));
  for (int64_t i = 0; i < dense.type->count; i++)
    CHECK(PUSH(p, out,
               dtype_load_integer(
                   dtype, (const char *)dense.data + (dense.splat ? 0 : i * dtype_size(dtype)))));
  return true;
}

static bool parse_integer_list(parser *p, integer_list *out) {
  if (accept_char(p, '[')) return parse_integer_items(p, ']', out);
  if (span_is(peek_word(p), "dense")) return parse_dense_integers(p, out);
  if (!accept_word(p, "array")) return EXPECTED(p, "a list of integers");
  span element_type;
  CHECK(expect_char(p, '<') && parse_word(p, "an element type", &element_type));
  return accept_char(p, '>') || (expect_char(p, ':') && parse_integer_items(p, '>', out));
}

bool parse_integers(parser *p, ir_ints *out) {
  integer_list list = {0};
  CHECK(parse_integer_list(p, &list));
  *out = (ir_ints){list.count, list.items};
  return true;
}

static bool parse_pairs(parser *p, integer_list *out) {
  const char *start = p->at;
  if (!accept_char(p, '['))
    return parse_integer_list(p, out) &&
           (out->count % 2 == 0 || INVALID(p, start, "expected pairs of low and high padding"));
  for (int i = 0; next_item(p, i, ']'); i++) {
    const char *pair = p->at;
    CHECK(expect_char(p, '[') && parse_integer_items(p, ']', out));
    if (out->count != 2 * (i + 1))
      return INVALID(p, pair, "expected a pair of low and high padding");
  }
  return still_ok(p);
}

static bool parse_padding_column(parser *p, int column, ir_ints *out) {
  integer_list pairs = {0};
  CHECK(parse_pairs(p, &pairs));
  for (int i = column; i < pairs.count; i += 2) pairs.items[i / 2] = pairs.items[i];
  *out = (ir_ints){pairs.count / 2, pairs.items};
  return true;
}

static bool parse_direction(parser *p, ir_direction *out) {
  span name;
  CHECK(parse_enumerator(p, &name));
  for (*out = IR_EQ; *out <= IR_LT; (*out)++)
    if (span_is(name, ir_direction_name(*out))) return true;
  p->at = name.start;
  return EXPECTED(p, "EQ, NE, GE, GT, LE or LT");
}

static bool parse_total_order(parser *p, bool *out) {
  span name;
  CHECK(parse_enumerator(p, &name));
  *out = span_is(name, "TOTALORDER");
  p->at = name.start;
  return *out || span_is(name, "FLOAT") || span_is(name, "SIGNED") || span_is(name, "UNSIGNED") ||
         span_is(name, "NOTYPE") || EXPECTED(p, "FLOAT, TOTALORDER, SIGNED or UNSIGNED");
}

static bool parse_name(parser *p, const char **out) {
  span text;
  CHECK(peek(p) == '@' ? parse_symbol(p, &text) : parse_string(p, &text));
  *out = keep_string(p, text);
  return *out != NULL;
}

static bool parse_field(parser *p, ir_field_kind kind, void *place, span *callee) {
  switch (kind) {
    case IR_FIELD_INT:
    case IR_FIELD_INT32: return parse_integer(p, place);
    case IR_FIELD_BOOL: return parse_bool(p, place);
    case IR_FIELD_INTS:
    case IR_FIELD_BOOLS: return parse_integers(p, place);
    case IR_FIELD_LOW_PADDING: return parse_padding_column(p, 0, place);
    case IR_FIELD_HIGH_PADDING: return parse_padding_column(p, 1, place);
    case IR_FIELD_ENUM: return parse_direction(p, place);
    case IR_FIELD_TOTAL_ORDER: return parse_total_order(p, place);
    case IR_FIELD_STRING: return parse_name(p, (const char **)place);
    default: break;
  }
  return parse_symbol(p, callee);
}

// The entries of `[b, 0, 1, f]`, as 0 for the batch, 1 for the feature and 2 + n for a number.
static bool parse_roles(parser *p, const char *batch, const char *feature, integer_list *out) {
  CHECK(expect_char(p, '['));
  for (int i = 0; next_item(p, i, ']'); i++) {
    int64_t role = -1;
    if (accept_word(p, batch)) {
      role = 0;
    } else if (accept_word(p, feature)) {
      role = 1;
    } else if (is_digit(peek(p))) {
      CHECK(parse_integer(p, &role));
      role = 2 + min_i64(role, IR_MAX_RANK);
    } else {
      CHECK(skip_term(p));
    }
    CHECK(PUSH(p, out, role));
  }
  return still_ok(p);
}

static bool parse_layout(parser *p, const char *batch, const char *feature, ir_conv_layout *out) {
  const char *start = p->at;
  integer_list roles = {0};
  integer_list dims = {0};
  CHECK(parse_roles(p, batch, feature, &roles));
  do {
    int dimension = ir_ints_find((ir_ints){roles.count, roles.items}, dims.count);
    if (dimension < 0)
      return INVALID(p, start, "expected a layout with %s, %s and the numbers from 0, each once",
                     batch, feature);
    CHECK(PUSH(p, &dims, dimension));
  } while (dims.count < max_i64(roles.count, 2));
  *out = (ir_conv_layout){dims.items[0], dims.items[1], {dims.count - 2, dims.items + 2}};
  return true;
}

static bool parse_layouts(parser *p, ir_convolution *out) {
  return parse_layout(p, "b", "f", &out->input) && expect_char(p, 'x') &&
         parse_layout(p, "o", "i", &out->kernel) && expect_arrow(p) &&
         parse_layout(p, "b", "f", &out->output);
}

static bool is_member(const ir_field *first, span name) {
  for (const ir_field *field = first; field->group == first->group; field++)
    if (span_is(name, field->name)) return true;
  return false;
}

// Adds the members of `#stablehlo.dot<...>` and its like to the op's attributes.
static bool parse_group(parser *p, ir_opcode opcode, const ir_field *first, attribute_list *list,
                        const ir_attrs *attrs) {
  span name;
  if (peek(p) != '[')
    CHECK(parse_sigil_name(p, '#', "dimension numbers", &name) && expect_char(p, '<'));
  if (opcode == IR_CONVOLUTION && !accept_word(p, "raw"))
    return parse_layouts(p, (ir_convolution *)attrs->convolution);
  int before = list->count;
  CHECK(parse_entries(p, '>', list));
  for (int i = before; i < list->count; i++) {
    name = list->items[i].name;
    if (!is_member(first, name))
      return INVALID(p, name.start, "%s has no field '%.*s'", first->group->attribute,
                     SPAN_ARGS(name));
  }
  return true;
}

bool read_fields(parser *p, const char *op_at, ir_opcode opcode, attribute_list *list,
                 ir_attrs *attrs, span *callee) {
  const ir_field_group *group = NULL;
  for (const ir_field *field = ir_opcode_info(opcode)->fields; field->name; field++) {
    if (field->group && field->group != group && accept_attribute(p, list, field->group->attribute))
      CHECK(parse_group(p, opcode, field, list, attrs));
    group = field->group;
    if (accept_attribute(p, list, field->name)) {
      CHECK(parse_field(p, field->kind, (void *)ir_field_in(opcode, attrs, field), callee));
    } else if (field->required) {
      return INVALID(p, op_at, "%s: the attribute '%s' is missing", ir_opcode_name(opcode),
                     field->name);
    }
  }
  return true;
}
