// Tensor, tuple, token and function types.
#include "read/call_graph.h"
#include "read/mlir_text/parser.h"

// Such as i4, ui2, f8E4M3FN and tf32.
static bool is_other_element_type(span name) {
  static const char *const prefixes[] = {"i", "ui", "si", "f4E", "f6E", "f8E"};
  for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
    size_t length = strlen(prefixes[i]);
    if (name.length > length && memcmp(name.start, prefixes[i], length) == 0 &&
        is_digit(name.start[length]))
      return true;
  }
  return span_is(name, "tf32") || span_is(name, "index");
}

static bool parse_complex(parser *p, hlorun_dtype *out) {
  CHECK(expect_char(p, '<'));
  *out = span_is(peek_word(p), "f32") ? HLORUN_C64 : HLORUN_C128;
  return (accept_word(p, "f32") || accept_word(p, "f64") || EXPECTED(p, "f32 or f64")) &&
         expect_char(p, '>');
}

static bool parse_element_type(parser *p, hlorun_dtype *out) {
  const char *start = p->at;
  if (accept_word(p, "complex")) return parse_complex(p, out);
  if (accept_text(p, "!quant."))
    return UNSUPPORTED(p, start, "quantized types are not supported yet");
  span name = peek_word(p);
  *out = dtype_lookup(name.start, name.length);
  if (*out != HLORUN_DTYPE_NONE) {
    seek(p, start + name.length);
    return true;
  }
  if (is_other_element_type(name))
    return UNSUPPORTED(p, start, "the element type %.*s is not supported yet", SPAN_ARGS(name));
  return EXPECTED(p, "an element type such as f32 or i32");
}

// Not parse_integer: "0x2xf32" starts with a size of zero, not with a hexadecimal number.
static bool parse_size(parser *p, int64_t *out) {
  *out = IR_DYNAMIC;
  if (accept_char(p, '?')) return true;
  const char *at = p->at;
  for (*out = 0; is_digit(char_at(p, at)); at++) {
    *out = *out * 10 + (*at - '0');
    if (*out > IR_MAX_BYTES)
      return UNSUPPORTED(p, p->at,
                         "this dimension is too large: a tensor may take at most 2^46 bytes");
  }
  seek(p, at);
  return true;
}

// Bounds on dynamic sizes say nothing that running needs.
static bool skip_encoding(parser *p) {
  const char *start = p->at;
  span name;
  CHECK(parse_sigil_name(p, '#', "bounds", &name));
  if (!span_is(name, "#stablehlo.bounds") && !span_is(name, "#stablehlo.type_extensions") &&
      !span_is(name, "#mhlo.type_extensions"))
    return UNSUPPORTED(p, start, "the tensor encoding %.*s is not supported", SPAN_ARGS(name));
  return skip_term(p);
}

static bool parse_tensor(parser *p, const ir_type **out) {
  int64_t dims[IR_MAX_RANK];
  int rank = 0;
  hlorun_dtype dtype = HLORUN_DTYPE_NONE;
  CHECK(expect_char(p, '<'));
  if (peek(p) == '*')
    return UNSUPPORTED(p, p->at, "unranked tensors are not supported; export with fixed shapes");
  while (is_digit(peek(p)) || peek(p) == '?') {
    if (rank == IR_MAX_RANK)
      return UNSUPPORTED(p, p->at, "a tensor may have at most %d dimensions", IR_MAX_RANK);
    CHECK(parse_size(p, &dims[rank++]) && expect_char(p, 'x'));
  }
  CHECK(parse_element_type(p, &dtype) && (!accept_char(p, ',') || skip_encoding(p)) &&
        expect_char(p, '>'));
  *out = ir_tensor_type(&p->b, dtype, rank, dims);
  return *out != NULL;
}

// The text up to the first '>', if it is plain enough to be all of a tensor type; or else empty.
static span plain_spelling(const parser *p) {
  const char *at = p->at + (peek(p) == '<');
  while (is_digit(char_at(p, at)) || is_letter(char_at(p, at))) at++;
  return (span){p->at, char_at(p, at) == '>' ? (size_t)(at + 1 - p->at) : 0};
}

// A program spells few types many times. Sharing them also makes comparing them cheap.
static bool parse_shared_tensor(parser *p, const ir_type **out) {
  span spelling = plain_spelling(p);
  if (spelling.length == 0) return parse_tensor(p, out);
  *out = name_table_get(&p->types, spelling);
  if (!*out) return parse_tensor(p, out) && define_name(p, &p->types, spelling, *out);
  seek(p, p->at + spelling.length);
  return true;
}

static bool append_type(parser *p, type_list *out) {
  const ir_type *type = NULL;
  return parse_type(p, &type) && PUSH(p, out, type);
}

static bool parse_bracketed_types(parser *p, char open, char close, type_list *out) {
  CHECK(expect_char(p, open));
  for (int i = 0; next_item(p, i, close); i++) CHECK(append_type(p, out));
  return still_ok(p);
}

static bool parse_tuple(parser *p, const ir_type **out) {
  if (++p->depth > READ_MAX_NESTING) return UNSUPPORTED(p, p->at, "tuples nest too deeply");
  type_list members = {0};
  CHECK(parse_bracketed_types(p, '<', '>', &members));
  p->depth--;
  *out = ir_tuple_type(&p->b, members.count, members.items);
  return *out != NULL;
}

bool parse_type(parser *p, const ir_type **out) {
  if (accept_word(p, "tensor")) return parse_shared_tensor(p, out);
  if (accept_word(p, "tuple")) return parse_tuple(p, out);
  span name;
  CHECK(parse_sigil_name(p, '!', "a type such as tensor<2xf32>", &name));
  bool is_token = span_is(name, "!stablehlo.token") || span_is(name, "!mhlo.token");
  *out = is_token ? ir_token_type() : name_table_get(&p->types, name);
  if (*out) return true;
  if (memchr(name.start, '.', name.length))
    return UNSUPPORTED(p, name.start, "the type %.*s is not supported", SPAN_ARGS(name));
  return INVALID(p, name.start, "the type alias %.*s is not defined", SPAN_ARGS(name));
}

bool parse_types(parser *p, type_list *out) {
  do {
    CHECK(append_type(p, out));
  } while (accept_char(p, ','));
  return true;
}

bool parse_result_types(parser *p, type_list *out) {
  return peek(p) == '(' ? parse_bracketed_types(p, '(', ')', out) : append_type(p, out);
}

bool parse_function_type(parser *p, type_list *inputs, type_list *results) {
  return parse_bracketed_types(p, '(', ')', inputs) && expect_arrow(p) &&
         parse_result_types(p, results);
}

bool parse_type_alias(parser *p) {
  span name;
  const ir_type *type = NULL;
  return parse_sigil_name(p, '!', "an alias", &name) && expect_char(p, '=') &&
         parse_type(p, &type) && define_name(p, &p->types, name, type);
}
