#include "read/encoding.h"

enum { SNIFFED_UNITS = 8, FIRST_HIGH = 0xD800, FIRST_LOW = 0xDC00, REPLACEMENT = 0xFFFD };

typedef struct {
  int width;  // of a code unit
  bool is_big_endian;
} encoding;

static uint32_t read_unit(byte_reader *r, encoding e) {
  uint32_t unit = (uint32_t)bytes_read_number(r, e.width);
  return e.is_big_endian ? __builtin_bswap32(unit) >> (32 - 8 * e.width) : unit;
}

// Without a byte order mark, a program still starts with ASCII.
static bool starts_in(byte_reader *text, encoding e) {
  byte_reader rest = *text;
  if (read_unit(&rest, e) == 0xFEFF) {
    *text = rest;
    return true;
  }
  rest = *text;
  for (int i = 0; i < SNIFFED_UNITS; i++) {
    uint32_t unit = read_unit(&rest, e);
    if (unit < '\t' || unit > '~') return false;
  }
  return true;
}

static uint32_t read_code_point(byte_reader *r, encoding e) {
  uint32_t unit = read_unit(r, e);
  if (unit > 0x10FFFF) return REPLACEMENT;
  if (unit - FIRST_HIGH >= 0x800) return unit;
  byte_reader rest = *r;
  uint32_t low = read_unit(&rest, e) - FIRST_LOW;
  if (unit >= FIRST_LOW || low >= 0x400) return REPLACEMENT;
  *r = rest;
  return 0x10000 + ((unit - FIRST_HIGH) << 10) + low;
}

static int encode_utf8(uint32_t code, uint8_t *out) {
  static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
  int extra = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  for (int i = extra; i > 0; i--, code >>= 6) out[i] = 0x80 | (code & 0x3F);
  out[0] = (uint8_t)(leads[extra] | code);
  return extra + 1;
}

static void transcode(byte_reader *text, encoding e, text_buffer *out) {
  uint8_t piece[4096];
  do {
    size_t used = 0;
    while (used + 4 <= sizeof piece && bytes_left(text) > 0)
      used += (size_t)encode_utf8(read_code_point(text, e), piece + used);
    text_append_bytes(out, piece, used);
  } while (bytes_left(text) > 0);
}

hlorun_status text_to_utf8(byte_reader *text, text_buffer *storage, source_loc file,
                           hlorun_error *err) {
  static const encoding encodings[] = {{4, false}, {4, true}, {2, false}, {2, true}};
  for (size_t i = 0; i < COUNT_OF(encodings); i++) {
    if (!starts_in(text, encodings[i])) continue;
    transcode(text, encodings[i], storage);
    if (storage->failed) return FAIL_NO_MEMORY(err);
    if (text->failed)
      return FAIL(err, HLORUN_INVALID_INPUT, file,
                  "the file is truncated: its UTF-%d text ends inside a character; save it again",
                  8 * encodings[i].width);
    *text = bytes_of(storage->size > 0 ? storage->data : "", storage->size);
    break;
  }
  if (BYTES_START_WITH(*text, "\xEF\xBB\xBF")) bytes_take(text, 3);
  // A C caller may well count a string's final NUL.
  if (bytes_left(text) > 0 && text->end[-1] == '\0') text->end--;
  return HLORUN_OK;
}
