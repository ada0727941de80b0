// Tensor, tuple, token and function types.
#include <math.h>
#include <stdio.h>

#include "read/call_graph.h"
#include "read/mlir_text/attributes.h"

// Signed and signless integers are one, and `index` is i64.
bool accept_real_type(parser *p, hlorun_dtype *out) {
  span word = peek_word(p);
  bool is_signed = span_starts_with(word, "si");
  *out = span_is(word, "index") ? HLORUN_I64
                                : dtype_lookup(word.start + is_signed, word.length - is_signed);
  CHECK(*out != HLORUN_DTYPE_NONE);
  seek(p, word.start + word.length);
  return true;
}

static bool parse_complex(parser *p, hlorun_dtype *out) {
  CHECK(expect_char(p, '<'));
  *out = span_is(peek_word(p), "f32") ? HLORUN_C64 : HLORUN_C128;
  return (accept_word(p, "f32") || accept_word(p, "f64") || EXPECTED(p, "f32 or f64")) &&
         expect_char(p, '>');
}

static bool parse_storage(parser *p, ir_type *type, ir_quantization *q) {
  const char *start = p->at;
  for (hlorun_dtype dtype = 0; (int)dtype < DTYPE_COUNT && !type->dtype; dtype++) {
    char name[8];
    (void)snprintf(name, sizeof name, "u%d", dtype_bits(dtype));
    if (dtype_kind_of(dtype) == DTYPE_UNSIGNED && accept_word(p, name)) type->dtype = dtype;
  }
  if (!type->dtype) accept_real_type(p, &type->dtype);
  if (!dtype_is_integer(type->dtype) || dtype_bits(type->dtype) > 32)
    return UNSUPPORTED(p, start,
                       "a quantized type must be stored as integers of 2, 4, 8, 16 or 32 bits");
  q->min = dtype_lowest(type->dtype);
  q->max = dtype_highest(type->dtype);
  if (!accept_char(p, '<')) return true;
  CHECK(parse_integer(p, &q->min) && expect_char(p, ':') && parse_integer(p, &q->max) &&
        expect_char(p, '>'));
  return (q->min >= dtype_lowest(type->dtype) && q->min < q->max &&
          q->max <= dtype_highest(type->dtype)) ||
         INVALID(p, start, "expected a range that lies within %s", dtype_name(type->dtype));
}

typedef struct {
  LIST(double) scales;
  integer_list zero_points;
} scale_list;

static bool parse_scale(parser *p, hlorun_dtype expressed, scale_list *out) {
  const char *start = p->at;
  double scale = 0;
  int64_t zero_point = 0;
  CHECK(parse_element(p, HLORUN_F64, &scale) &&
        (!accept_char(p, ':') || parse_integer(p, &zero_point)));
  uint64_t rounded = 0;
  dtype_store_float(expressed, &rounded, scale);
  double held = dtype_load_float(expressed, &rounded);
  if (!(scale >= dtype_load_float(expressed, &(uint64_t){1}) && isfinite(held)))
    return INVALID(p, start, "a scale must be a positive number that %s can hold",
                   dtype_name(expressed));
  return PUSH(p, &out->scales, scale) && PUSH(p, &out->zero_points, zero_point);
}

// `<i8<-127:127>:f32, 0.5:3>`, or along a dimension `<i8:f32:1, {0.5:3, 0.25}>`
static bool parse_quantized(parser *p, ir_type *type) {
  ir_quantization *q = ir_allocate(&p->m.b, 1, sizeof *q);
  CHECK(q && expect_char(p, '<') && parse_storage(p, type, q) && expect_char(p, ':'));
  if (!accept_real_type(p, &q->expressed) || !dtype_is_float(q->expressed))
    return EXPECTED(p, "a floating-point type");
  scale_list list = {0};
  int64_t axis = -1;
  if (accept_char(p, ':')) {
    const char *start = p->at;
    CHECK(parse_integer(p, &axis) && expect_char(p, ',') && expect_char(p, '{'));
    if (axis < 0 || axis >= IR_MAX_RANK)
      return INVALID(p, start, "expected a dimension to quantize along");
    do {
      CHECK(parse_scale(p, q->expressed, &list));
    } while (accept_char(p, ','));
    CHECK(expect_char(p, '}'));
  } else {
    CHECK(expect_char(p, ',') && parse_scale(p, q->expressed, &list));
  }
  arena *memory = &p->m.b.module->memory;
  q->axis = (int)axis;
  q->count = list.scales.count;
  q->scales = arena_copy(memory, list.scales.items, (size_t)q->count, sizeof(double));
  q->zero_points = arena_copy(memory, list.zero_points.items, (size_t)q->count, sizeof(int64_t));
  type->quantization = q;
  return ALLOCATED(p, q->scales && q->zero_points) && expect_char(p, '>');
}

static bool parse_element_type(parser *p, ir_type *type) {
  span word = peek_word(p);
  if (accept_real_type(p, &type->dtype)) return true;
  if (accept_word(p, "complex")) return parse_complex(p, &type->dtype);
  if (accept_text(p, "!quant.uniform")) return parse_quantized(p, type);
  if (peek(p) == '!') {
    CHECK(parse_sigil_name(p, '!', "an element type", &word));
    const ir_type *aliased = name_table_get(&p->types, word);
    if (!aliased || aliased->kind != IR_TENSOR || aliased->count != 1)
      return UNSUPPORTED(p, word.start, "the element type %.*s is not supported", SPAN_ARGS(word));
    type->dtype = aliased->dtype;
    type->quantization = aliased->quantization;
    return true;
  }
  if (word.length > 1 && strchr("fisu", word.start[0]) && is_digit(word.start[word.length - 1]))
    return UNSUPPORTED(p, word.start, "StableHLO has no element type %.*s", SPAN_ARGS(word));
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

// `#stablehlo.bounds<4, ?>` or `#stablehlo.type_extensions<bounds = [4, ?]>`
static bool parse_bounds(parser *p, const ir_type *type, int64_t *bounds) {
  span name;
  CHECK(parse_sigil_name(p, '#', "bounds", &name));
  bool is_short = span_is(name, "#stablehlo.bounds") || span_is(name, "#mhlo.bounds");
  if (!is_short && !span_is(name, "#stablehlo.type_extensions") &&
      !span_is(name, "#mhlo.type_extensions"))
    return UNSUPPORTED(p, name.start, "the tensor encoding %.*s is not supported", SPAN_ARGS(name));
  CHECK(expect_char(p, '<') &&
        (is_short || (expect_word(p, "bounds") && expect_char(p, '=') && expect_char(p, '['))));
  int count = 0;
  for (; next_item(p, count, is_short ? '>' : ']'); count++) {
    int64_t bound = IR_DYNAMIC;
    CHECK(accept_text(p, "-1") ||
          ((is_digit(peek(p)) || peek(p) == '?' || EXPECTED(p, "a bound or '?'")) &&
           parse_size(p, &bound)));
    if (count < type->rank && type->dims[count] != IR_DYNAMIC && bound != IR_DYNAMIC)
      return INVALID(p, name.start, "dimension %d has a size, so it cannot have a bound", count);
    if (count < type->rank) bounds[count] = bound;
  }
  if (count != type->rank)
    return INVALID(p, name.start, "expected a bound or '?' for each of %d dimensions, found %d",
                   type->rank, count);
  return still_ok(p) && (is_short || expect_char(p, '>'));
}

static bool parse_encoding(parser *p, const ir_type *type, int64_t *bounds) {
  const char *start = p->at;
  span name;
  CHECK(parse_sigil_name(p, '#', "bounds", &name));
  const attribute_alias *alias = name_table_get(&p->aliases, name);
  const char *end = p->at;
  p->at = alias ? alias->value.start : start;
  // A sparse tensor has the values of the dense one that it is held as.
  CHECK(span_starts_with((span){p->at, (size_t)(p->end - p->at)}, "#sparse_tensor.")
            ? skip_term(p)
            : parse_bounds(p, type, bounds));
  if (alias) p->at = end;
  return true;
}

static bool parse_tensor(parser *p, const ir_type **out) {
  int64_t dims[IR_MAX_RANK];
  int64_t bounds[IR_MAX_RANK];
  ir_type model = {.dims = dims};
  CHECK(expect_char(p, '<'));
  model.unranked = accept_char(p, '*');
  CHECK(!model.unranked || expect_char(p, 'x'));
  while (!model.unranked && (is_digit(peek(p)) || peek(p) == '?')) {
    if (model.rank == IR_MAX_RANK)
      return UNSUPPORTED(p, p->at, "a tensor may have at most %d dimensions", IR_MAX_RANK);
    CHECK(parse_size(p, &dims[model.rank++]) && expect_char(p, 'x'));
  }
  CHECK(parse_element_type(p, &model));
  if (accept_char(p, ',')) {
    for (int d = 0; d < model.rank; d++) bounds[d] = IR_DYNAMIC;
    CHECK(parse_encoding(p, &model, bounds));
    model.bounds = bounds;
  }
  CHECK(expect_char(p, '>'));
  *out = ir_make_type(&p->m.b, &model);
  return *out != NULL;
}

static bool parse_scalar(parser *p, const ir_type **out) {
  ir_type model = {0};
  if (accept_text(p, "!shape.shape")) {
    *out = ir_tensor_type(&p->m.b, HLORUN_I64, 1, (int64_t[]){IR_DYNAMIC});
    return *out != NULL;
  }
  if (accept_text(p, "!shape.size")) model.dtype = HLORUN_I64;
  if (accept_text(p, "!shape.witness")) model.dtype = HLORUN_BOOL;
  CHECK(model.dtype || parse_element_type(p, &model));
  *out = ir_make_type(&p->m.b, &model);
  return *out != NULL;
}

// The text up to the first '>', if it is plain enough to be all of a tensor type; or else empty.
static span plain_spelling(const parser *p) {
  const char *at = p->at + (peek(p) == '<');
  while (is_digit(char_at(p, at)) || is_letter(char_at(p, at)) || char_at(p, at) == '?') at++;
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

// A future is what it holds.
static bool parse_members(parser *p, bool is_future, const ir_type **out) {
  if (++p->depth > READ_MAX_NESTING) return UNSUPPORTED(p, p->at, "tuples nest too deeply");
  type_list members = {0};
  CHECK(parse_bracketed_types(p, '<', '>', &members));
  p->depth--;
  *out = is_future && members.count == 1 ? members.items[0]
                                         : ir_tuple_type(&p->m.b, members.count, members.items);
  return *out != NULL;
}

bool parse_type(parser *p, const ir_type **out) {
  if (accept_word(p, "tensor")) return parse_shared_tensor(p, out);
  if (accept_word(p, "tuple")) return parse_members(p, false, out);
  if (accept_text(p, "!stablehlo.future")) return parse_members(p, true, out);
  // A buffer, which only custom calls take, is held as a tensor.
  if (accept_word(p, "memref")) return parse_shared_tensor(p, out);
  span rest = {p->at, (size_t)(p->end - p->at)};
  if (p->takes_scalars &&
      (peek(p) != '!' || span_starts_with(rest, "!shape.") || span_starts_with(rest, "!quant.")))
    return parse_scalar(p, out);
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
  const char *start = p->at;
  CHECK(parse_bracketed_types(p, '(', ')', inputs));
  if (!accept_text(p, "->"))
    return INVALID(p, start, "expected '->' and the results' types after these");
  return parse_result_types(p, results);
}

bool parse_type_alias(parser *p) {
  span name;
  const ir_type *type = NULL;
  p->takes_scalars = true;
  CHECK(parse_sigil_name(p, '!', "an alias", &name) && expect_char(p, '=') && parse_type(p, &type));
  p->takes_scalars = false;
  return define_name(p, &p->types, name, type);
}
