// The generic form of ops, and their pretty forms.
#include "read/mlir_text/op.h"

static bool parse_op_region(parser *p, op_text *op, arg_list *args) {
  ir_region *region = NULL;
  return parse_region(p, args, &region) && PUSH(p, &op->regions, region);
}

static bool parse_operand_list(parser *p, op_text *op) {
  CHECK(expect_char(p, '('));
  for (int i = 0; next_item(p, i, ')'); i++) CHECK(parse_operand(p, op));
  return still_ok(p);
}

static bool parse_signature(parser *p, op_text *op) {
  return parse_dictionary(p, &op->attributes) && expect_char(p, ':') &&
         parse_function_type(p, &op->operand_types, &op->result_types);
}

static bool parse_generic(parser *p, op_text *op) {
  CHECK(parse_operand_list(p, op) && parse_properties(p, &op->attributes));
  if (accept_char(p, '('))
    for (int i = 0; next_item(p, i, ')'); i++) CHECK(parse_op_region(p, op, &(arg_list){0}));
  return still_ok(p) && parse_signature(p, op);
}

// A `keyword = value` of a pretty form, and the attribute that it stands for.
typedef struct {
  const char *word;
  const char *attribute;  // NULL for the op's first field
  const char *second;     // of `[...] x [...]`
} keyword;

static const keyword op_keywords[] = {
    {"dims", NULL, NULL},
    {"dim", NULL, NULL},
    {"sizes", NULL, NULL},
    {"k", NULL, NULL},
    {"batching_dims", "lhs_batching_dimensions", "rhs_batching_dimensions"},
    {"contracting_dims", "lhs_contracting_dimensions", "rhs_contracting_dimensions"},
    {"low", "edge_padding_low", NULL},
    {"high", "edge_padding_high", NULL},
    {"interior", "interior_padding", NULL},
    {"precision", "precision_config", NULL},
    {"algorithm", "algorithm", NULL},
    {"largest", "largest", NULL},
    {"is_stable", "is_stable", NULL},
    {0},
};

static const keyword window_keywords[] = {
    {"stride", "window_strides", NULL},   {"pad", "padding", NULL},
    {"lhs_dilate", "lhs_dilation", NULL}, {"rhs_dilate", "rhs_dilation", NULL},
    {"reverse", "window_reversal", NULL}, {0},
};

static bool parse_keyword(parser *p, op_text *op, const keyword *keywords, const char *what) {
  const keyword *found = keywords;
  while (found->word && !span_is(peek_word(p), found->word)) found++;
  const char *name = found->attribute;
  if (found->word && !name && op->kind.opcode != IR_OPCODE_COUNT)
    name = ir_opcode_info(op->kind.opcode)->fields[0].name;
  if (!name) return EXPECTED(p, what);
  CHECK(expect_word(p, found->word) && expect_char(p, '='));
  const char *value = p->at;
  CHECK(note_term(p, &op->attributes, name));
  if (!found->second) return true;
  // Read rather than skipped, since a term would run on through `[1]x[0]`.
  p->at = value;
  return parse_integers(p, &(ir_ints){0}) && expect_char(p, 'x') &&
         note_term(p, &op->attributes, found->second);
}

// `%a, %b, dims = [0]`
static bool parse_items(parser *p, op_text *op) {
  if (peek(p) == ':' || peek(p) == '{') return true;
  do {
    CHECK(peek(p) == '%'
              ? parse_operand(p, op)
              : parse_keyword(p, op, op_keywords, "an operand or an attribute of the op"));
  } while (accept_char(p, ','));
  return true;
}

static bool push_types(parser *p, type_list *list, int count, const ir_type *const *types) {
  for (int i = 0; i < count; i++) CHECK(PUSH(p, list, types[i]));
  return true;
}

// Where types are listed with no arrow, the last is the result's and that of the operands left.
static bool spread_types(parser *p, op_text *op) {
  type_list *types = &op->operand_types;
  ir_opcode opcode = op->kind.opcode;
  if (opcode == IR_OPTIMIZATION_BARRIER)
    return push_types(p, &op->result_types, types->count, types->items);
  const ir_type *last = types->items[--types->count];
  bool only_result = opcode == IR_COMPLEX || opcode == IR_TUPLE;
  while (types->count < op->operands.count)
    CHECK(PUSH(p, types, only_result ? op->operands.items[types->count]->type : last));
  return PUSH(p, &op->result_types, last);
}

static bool parse_pretty_types(parser *p, op_text *op) {
  CHECK(parse_dictionary(p, &op->attributes) && expect_char(p, ':'));
  if (peek(p) == '(') return parse_function_type(p, &op->operand_types, &op->result_types);
  CHECK(parse_types(p, &op->operand_types));
  return accept_text(p, "->") ? parse_result_types(p, &op->result_types) : spread_types(p, op);
}

static bool parse_return(parser *p, op_text *op) {
  CHECK(parse_dictionary(p, &op->attributes));
  if (peek(p) != '%') return true;
  return parse_items(p, op) && parse_dictionary(p, &op->attributes) && expect_char(p, ':') &&
         parse_types(p, &op->operand_types);
}

static bool parse_constant(parser *p, op_text *op) {
  if (peek(p) == '(') return parse_generic(p, op);
  const ir_type *type = NULL;
  return parse_dictionary(p, &op->attributes) && note_term(p, &op->attributes, "value") &&
         expect_char(p, ':') && parse_type(p, &type) && PUSH(p, &op->result_types, type);
}

// `LT, %a, %b, FLOAT`
static bool parse_compare(parser *p, op_text *op) {
  if (!is_letter(peek(p))) return EXPECTED(p, "a direction such as EQ or LT");
  return note_term(p, &op->attributes, "comparison_direction") && expect_char(p, ',') &&
         parse_operand(p, op) && expect_char(p, ',') && parse_operand(p, op) &&
         (!accept_char(p, ',') || note_term(p, &op->attributes, "compare_type"));
}

// `%a [0:4, 1:8:2]`
static bool parse_slice(parser *p, op_text *op) {
  integer_list lists[3] = {0};
  CHECK(parse_operand(p, op) && expect_char(p, '['));
  for (int i = 0; next_item(p, i, ']'); i++) {
    int64_t range[3] = {0, 0, 1};
    CHECK(parse_integer(p, &range[0]) && expect_char(p, ':') && parse_integer(p, &range[1]) &&
          (!accept_char(p, ':') || parse_integer(p, &range[2])));
    for (int part = 0; part < 3; part++) CHECK(PUSH(p, &lists[part], range[part]));
  }
  int rank = lists[0].count;
  op->attrs =
      (ir_attrs){.slice = {{rank, lists[0].items}, {rank, lists[1].items}, {rank, lists[2].items}}};
  op->has_attrs = true;
  return still_ok(p);
}

static bool accept_bit_count(parser *p, char letter, int64_t *out) {
  CHECK(peek(p) == letter && is_digit(char_at(p, p->at + 1)));
  const char *at = p->at + 1;
  for (*out = 0; is_digit(char_at(p, at)); at++)
    *out = min_i64(*out * 10 + (*at - '0'), UINT32_MAX);
  seek(p, at);
  return true;
}

// `%a, format = e5m10`
static bool parse_reduce_precision(parser *p, op_text *op) {
  CHECK(parse_operand(p, op) && expect_char(p, ',') && expect_word(p, "format") &&
        expect_char(p, '='));
  op->has_attrs = true;
  return (accept_bit_count(p, 'e', &op->attrs.precision.exponent_bits) &&
          accept_bit_count(p, 'm', &op->attrs.precision.mantissa_bits)) ||
         EXPECTED(p, "a format such as e5m10");
}

// `(%a, %b) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2]}`
static bool parse_convolution(parser *p, op_text *op) {
  CHECK(parse_operand_list(p, op) && expect_word(p, "dim_numbers") && expect_char(p, '='));
  CHECK(note_term(p, &op->attributes, "dimension_numbers"));
  while (accept_char(p, 'x') || accept_text(p, "->")) CHECK(skip_term(p));
  CHECK(expect_char(p, ',') && expect_word(p, "window") && expect_char(p, '=') &&
        expect_char(p, '{'));
  for (int i = 0; next_item(p, i, '}'); i++)
    CHECK(parse_keyword(p, op, window_keywords, "stride, pad, lhs_dilate, rhs_dilate or reverse"));
  return still_ok(p);
}

// Turns a0 b0 a1 b1 ... into a0 a1 ... b0 b1 ...
static bool unzip(parser *p, void *items, int count, size_t size) {
  const char *zipped = arena_copy(&p->scratch.memory, items, (size_t)count, size);
  CHECK(ALLOCATED(p, zipped));
  for (int i = 0; i < count; i++)
    memcpy((char *)items + (size_t)(i / 2 + i % 2 * (count / 2)) * size, zipped + (size_t)i * size,
           size);
  return true;
}

// `(%a init: %x), (%b init: %y)`
static bool parse_reduce_operands(parser *p, op_text *op) {
  do {
    CHECK(expect_char(p, '(') && parse_operand(p, op) && expect_word(p, "init") &&
          expect_char(p, ':') && parse_operand(p, op) && expect_char(p, ')'));
  } while (accept_char(p, ','));
  int count = op->operands.count;
  return unzip(p, (void *)op->operands.items, count, sizeof(ir_value *)) &&
         unzip(p, (void *)op->operand_positions.items, count, sizeof(char *));
}

// `reducer(%a0: type, %b0: type) (%a1: type, %b1: type) {...}`
static bool parse_reducer(parser *p, op_text *op) {
  arg_list args = {0};
  CHECK(expect_word(p, "reducer"));
  while (accept_char(p, '('))
    CHECK(parse_region_arg(p, &args) && expect_char(p, ',') && parse_region_arg(p, &args) &&
          expect_char(p, ')'));
  return unzip(p, args.items, args.count, sizeof *args.items) && parse_op_region(p, op, &args);
}

static bool apply_reducer(parser *p, op_text *op, span name) {
  op_kind kind;
  CHECK(look_up_op(p, name, &kind));
  if (kind.form != FORM_PLAIN || !ir_is_elementwise(kind.opcode) ||
      ir_opcode_info(kind.opcode)->fields[0].name)
    return INVALID(p, name.start, "expected an op such as stablehlo.add, found '%.*s'",
                   SPAN_ARGS(name));
  const ir_type *scalar = op->operands.items[op->operands.count - 1]->type;
  ir_region *body = ir_new_region(&p->b, 2, (const ir_type *[]){scalar, scalar});
  CHECK(body);
  ir_region *outer = p->b.region;
  p->b.region = body;
  ir_set_results(&p->b, body, 1,
                 (ir_value *[]){ir_binary(&p->b, kind.opcode, body->args[0], body->args[1])});
  p->b.region = outer;
  return still_ok(p) && PUSH(p, &op->regions, body);
}

static bool parse_reduce(parser *p, op_text *op) {
  span applied = {0};
  CHECK(parse_reduce_operands(p, op));
  if (accept_word(p, "applies")) CHECK(parse_word(p, "an op's name", &applied));
  CHECK(expect_word(p, "across") && expect_word(p, "dimensions") && expect_char(p, '=') &&
        note_term(p, &op->attributes, "dimensions") && parse_signature(p, op));
  return applied.start ? apply_reducer(p, op, applied) : parse_reducer(p, op);
}

// `(%i = %a, %x = %b) : type, type cond {...} do {...}`
static bool parse_while(parser *p, op_text *op) {
  arg_list args = {0};
  CHECK(expect_char(p, '('));
  for (int i = 0; next_item(p, i, ')'); i++) {
    region_arg arg = {0};
    CHECK(parse_sigil_name(p, '%', "a name for the loop's state", &arg.name) &&
          skip_location(p, &arg.location) && expect_char(p, '=') && parse_operand(p, op));
    arg.type = op->operands.items[i]->type;
    CHECK(PUSH(p, &args, arg) && PUSH(p, &op->result_types, arg.type));
  }
  CHECK(still_ok(p) &&
        (args.count == 0 || (expect_char(p, ':') && parse_types(p, &op->operand_types))));
  return parse_keyword_dictionary(p, &op->attributes) && expect_word(p, "cond") &&
         parse_op_region(p, op, &args) && expect_word(p, "do") && parse_op_region(p, op, &args);
}

// `@name(%a, %b)`
static bool parse_call(parser *p, op_text *op) {
  const char *field = ir_opcode_info(op->kind.opcode)->fields[0].name;
  return PUSH(p, &op->attributes, (attribute){span_of(field), p->at}) &&
         parse_symbol(p, &(span){0}) && parse_operand_list(p, op);
}

// What stands between the op's name and its attribute dictionary.
static bool parse_pretty_operands(parser *p, op_text *op) {
  switch (op->kind.opcode) {
    case IR_CALL:
    case IR_CUSTOM_CALL: return parse_call(p, op);
    case IR_COMPARE: return parse_compare(p, op);
    case IR_COMPOSITE: return note_term(p, &op->attributes, "name") && parse_items(p, op);
    case IR_CONVOLUTION: return parse_convolution(p, op);
    case IR_GET_TUPLE_ELEMENT:
      return parse_operand(p, op) && expect_char(p, '[') &&
             note_term(p, &op->attributes, "index") && expect_char(p, ']');
    case IR_REDUCE_PRECISION: return parse_reduce_precision(p, op);
    case IR_SLICE: return parse_slice(p, op);
    default: break;
  }
  if (op->kind.form == FORM_IDENTITY)
    return parse_operand(p, op) && (peek(p) != '<' || skip_term(p));
  // Parentheses are top_k's, and those of any op in old MHLO.
  return accept_char(p, '(') ? parse_items(p, op) && expect_char(p, ')') : parse_items(p, op);
}

static bool parse_barrier(parser *p, op_text *op) {
  CHECK(parse_dictionary(p, &op->attributes));
  return accept_char(p, '(') ? expect_char(p, ')')
                             : parse_items(p, op) && parse_pretty_types(p, op);
}

static bool parse_pretty(parser *p, op_text *op) {
  if (op->kind.form == FORM_RETURN) return parse_return(p, op);
  switch (op->kind.opcode) {
    case IR_CONSTANT: return parse_constant(p, op);
    case IR_OPTIMIZATION_BARRIER: return parse_barrier(p, op);
    case IR_REDUCE: return parse_reduce(p, op);
    case IR_WHILE: return parse_while(p, op);
    default: return parse_pretty_operands(p, op) && parse_pretty_types(p, op);
  }
}

static bool check_operand_types(parser *p, const op_text *op) {
  if (op->operand_types.count != op->operands.count)
    return INVALID(p, op->name.start, "expected as many types as operands, %d, found %d",
                   op->operands.count, op->operand_types.count);
  for (int i = 0; i < op->operands.count; i++) {
    const ir_type *actual = op->operands.items[i]->type;
    const ir_type *written = op->operand_types.items[i];
    if (ir_type_equal(actual, written)) continue;
    span name;
    p->at = op->operand_positions.items[i];
    return parse_sigil_name(p, '%', "an operand", &name) &&
           INVALID(p, name.start, "%.*s expected %s here, but %.*s is a %s", SPAN_ARGS(op->name),
                   TYPE_NAME(written), SPAN_ARGS(name), TYPE_NAME(actual));
  }
  return true;
}

bool parse_op(parser *p, op_text *op) {
  // The lists keep their memory from one op to the next.
  op->operands.count = op->operand_positions.count = op->regions.count = 0;
  op->attributes.count = op->operand_types.count = op->result_types.count = 0;
  memset(&op->attrs, 0, sizeof op->attrs);
  op->has_attrs = false;
  bool is_generic = peek(p) == '"';
  p->b.loc.text = locate(p, p->at);
  return parse_word_or_string(p, "an op", &op->name) && look_up_op(p, op->name, &op->kind) &&
         (is_generic ? parse_generic(p, op) : parse_pretty(p, op)) && check_operand_types(p, op);
}
