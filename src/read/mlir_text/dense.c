// Tensor literals: dense<...>, and dense_resource<...> with its section at the end of the file.
#include <inttypes.h>

#include "read/mlir_text/attributes.h"

// A resource starts with its alignment, as 32 bits.
enum { RESOURCE_HEADER_DIGITS = 8 };

static bool refuse_elided(parser *p, const char *at) {
  return INVALID(
      p, at,
      "the data of this constant was left out when the program was printed; export it whole, as "
      "jax.jit(f).lower(*args).as_text() does, or print it without large_elements_limit and "
      "--mlir-elide-elementsattrs-if-larger");
}

static void *allocate_elements(parser *p, arena *memory, dense_value *value) {
  size_t size = (size_t)dtype_size(value->type->dtype);
  void *data = value->splat ? arena_allocate(memory, 1, size)
                            : arena_allocate_data(memory, (size_t)ir_type_bytes(value->type));
  value->data = data;
  return ALLOCATED(p, data) ? data : NULL;
}

// Free of branches, so that compilers vectorize it.
static inline bool decode_hex(const unsigned char *restrict digits, size_t size,
                              uint8_t *restrict out) {
  uint8_t bad = 0;
  for (size_t i = 0; i < size; i++) {
    uint8_t high = digits[2 * i];
    uint8_t low = digits[2 * i + 1];
    bad |= ((uint8_t)(high - '0') > 9) & ((uint8_t)((high | ' ') - 'a') > 5);
    bad |= ((uint8_t)(low - '0') > 9) & ((uint8_t)((low | ' ') - 'a') > 5);
    out[i] = (uint8_t)((high + (high >> 6) * 9) << 4 | ((low + (low >> 6) * 9) & 15));
  }
  return !bad;
}

// In blocks of a fixed size, since at -O2 only such loops are vectorized.
static bool decode_hex_blocks(span digits, uint8_t *out) {
  enum { BLOCK = 64 };
  const unsigned char *next = (const unsigned char *)digits.start;
  size_t size = digits.length / 2;
  for (; size >= BLOCK; size -= BLOCK, next += (size_t)2 * BLOCK, out += BLOCK)
    CHECK(decode_hex(next, BLOCK, out));
  return decode_hex(next, size, out);
}

// Older MLIR packs eight booleans in a byte, and newer MLIR gives each its own.
static void normalize_booleans(uint8_t *data, int64_t count, bool packed) {
  for (int64_t i = count - 1; i >= 0; i--)
    data[i] = packed ? data[i / 8] >> i % 8 & 1 : data[i] != 0;
}

static bool parse_hex(parser *p, arena *memory, size_t header_digits, dense_value *value) {
  const char *start = p->at;
  const ir_type *type = value->type;
  span text;
  CHECK(parse_string(p, &text));
  if (text.length < 2 + header_digits || text.length % 2 != 0 || memcmp(text.start, "0x", 2) != 0)
    return INVALID(p, start, "expected \"0x\" and pairs of hexadecimal digits");
  span digits = {text.start + 2 + header_digits, text.length - 2 - header_digits};
  int64_t size = (int64_t)digits.length / 2;
  bool whole = size == ir_type_bytes(type);
  bool packed = !whole && type->dtype == HLORUN_BOOL && size == ceil_div(type->count, 8);
  value->splat = !whole && !packed;
  if (value->splat && size != dtype_size(type->dtype))
    return INVALID(p, start, "expected %" PRId64 " bytes for %s, found %" PRId64,
                   ir_type_bytes(type), TYPE_NAME(type), size);
  uint8_t *data = allocate_elements(p, memory, value);
  CHECK(data);
  if (!decode_hex_blocks(digits, data))
    return INVALID(p, start, "this string holds more than hexadecimal digits");
  if (type->dtype == HLORUN_BOOL) normalize_booleans(data, value->splat ? 1 : type->count, packed);
  return true;
}

// With no `next`, elements are checked but not kept.
static bool parse_nested(parser *p, const ir_type *type, int dimension, char **next) {
  if (dimension == type->rank) {
    char ignored[2 * sizeof(double)];
    CHECK(parse_element(p, type->dtype, next ? *next : ignored));
    if (next) *next += dtype_size(type->dtype);
    return true;
  }
  const char *start = p->at;
  int count = 0;
  CHECK(expect_char(p, '['));
  for (; next_item(p, count, ']'); count++)
    CHECK(parse_nested(p, type, dimension + 1, count < type->dims[dimension] ? next : NULL));
  if (count == type->dims[dimension]) return still_ok(p);
  return INVALID(p, start, "expected a list of %" PRId64 " for dimension %d of %s, found %d",
                 type->dims[dimension], dimension, TYPE_NAME(type), count);
}

static bool parse_elements(parser *p, arena *memory, dense_value *value) {
  const ir_type *type = value->type;
  if (peek(p) == '"') return parse_hex(p, memory, 0, value);
  if (span_is(peek_word(p), "__elided__") || peek(p) == '.') return refuse_elided(p, p->at);
  bool is_empty = type->count == 0 && (peek(p) == '>' || accept_text(p, "[]"));
  value->splat = !is_empty && peek(p) != '[';
  // A list that cannot be long enough gets its error without memory for all that it lacks.
  if (!value->splat && type->count > p->end - p->at) return parse_nested(p, type, 0, NULL);
  char *data = allocate_elements(p, memory, value);
  CHECK(data);
  if (is_empty) return true;
  return value->splat ? parse_element(p, type->dtype, data) : parse_nested(p, type, 0, &data);
}

static bool parse_resource_name(parser *p, arena *memory, dense_value *value) {
  CHECK(parse_word_or_string(p, "a resource's name", &value->resource));
  if (span_is(value->resource, "__elided__")) return refuse_elided(p, value->resource.start);
  value->splat = true;
  return allocate_elements(p, memory, value) != NULL;
}

bool parse_dense(parser *p, arena *memory, dense_value *out) {
  const char *start = p->at;
  *out = (dense_value){0};
  if (accept_word(p, "opaque")) return refuse_elided(p, start);
  if (accept_word(p, "sparse")) return UNSUPPORTED(p, start, "sparse literals are not supported");
  bool is_resource = accept_word(p, "dense_resource");
  CHECK(is_resource || expect_word(p, "dense"));
  // The type comes last, but says how to read the elements.
  const char *open = p->at;
  CHECK((peek(p) == '<' || EXPECTED(p, "'<'")) && skip_term(p) && expect_char(p, ':'));
  const char *type_at = p->at;
  CHECK(parse_type(p, &out->type));
  if (out->type->kind != IR_TENSOR || !ir_type_is_static(out->type))
    return INVALID(p, type_at, "a literal must be a tensor of static shape, got %s",
                   TYPE_NAME(out->type));
  const char *end = p->at;
  seek(p, open + 1);
  CHECK(is_resource ? parse_resource_name(p, memory, out) : parse_elements(p, memory, out));
  CHECK(expect_char(p, '>'));
  p->at = end;
  return true;
}

// `{name: value, ...}`, where a value is a string or, while `levels` remain, another such table.
static bool parse_resource_table(parser *p, int levels, char close) {
  for (int i = 0; next_item(p, i, close); i++) {
    span name;
    CHECK(parse_word_or_string(p, "a resource's name", &name) && expect_char(p, ':'));
    if (levels > 0) {
      CHECK(expect_char(p, '{') && parse_resource_table(p, levels - 1, '}'));
    } else {
      CHECK(define_name(p, &p->resources, name, p->at) && skip_term(p));
    }
  }
  return still_ok(p);
}

bool parse_resource_section(parser *p) {
  return parse_resource_table(p, 2, '#') && expect_char(p, '-') && expect_char(p, '}');
}

bool resolve_resources(parser *p) {
  for (int i = 0; i < p->resource_uses.count; i++) {
    reference use = p->resource_uses.items[i];
    const char *text = name_table_get(&p->resources, use.name);
    if (!text) return refuse_elided(p, use.name.start);
    p->at = text;
    dense_value value = {.type = use.op->results[0]->type};
    CHECK(parse_hex(p, &p->b.module->memory, RESOURCE_HEADER_DIGITS, &value));
    use.op->attrs.constant.data = value.data;
    use.op->attrs.constant.splat = value.splat;
  }
  return true;
}
