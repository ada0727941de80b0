// Constants as C arrays.
#include "cpu/c/kernel.h"

enum { MOST_LISTED_BYTES = 16 << 10, WORDS_IN_LINE = 4, BYTES_IN_LINE = 512 };

static void write_words(text_buffer *out, const char *name, const uint8_t *bytes, size_t size) {
  text_printf(out, "static const uint64_t %s[] HL_ALIGNED = {%s", name, size ? "" : "0");
  for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, bytes + at, size - at < sizeof word ? size - at : sizeof word);
    bool starts_line = at / sizeof word % WORDS_IN_LINE == 0;
    text_printf(out, "%s0x%llx,", starts_line ? "\n  " : " ", (unsigned long long)word);
  }
  text_append(out, "\n};\n");
}

// Escapes have all three digits, so that no digit after one joins it. A `?` could begin a trigraph.
static size_t spell_byte(uint8_t byte, char *out) {
  if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?') {
    out[0] = (char)byte;
    return 1;
  }
  out[0] = '\\';
  for (int i = 1; i <= 3; i++) out[i] = (char)('0' + (byte >> (9 - 3 * i) & 7));
  return 4;
}

// Compilers read a string many times faster than a list, and in a fraction of the memory.
static void write_string(text_buffer *out, const char *name, const uint8_t *bytes, size_t size) {
  text_printf(out, "static const unsigned char %s[] HL_ALIGNED =", name);
  for (size_t at = 0; at < size;) {
    char line[4 * BYTES_IN_LINE];
    size_t length = 0;
    for (int i = 0; i < BYTES_IN_LINE && at < size; i++)
      length += spell_byte(bytes[at++], line + length);
    text_append(out, "\n\"");
    text_append_bytes(out, line, length);
    text_append(out, "\"");
  }
  text_append(out, ";\n");
}

// C99 promises no string of more than 4095 characters.
void c_write_data(text_buffer *out, const char *name, kir_data data, bool is_plain) {
  if (is_plain || data.size <= MOST_LISTED_BYTES)
    write_words(out, name, data.bytes, data.size);
  else
    write_string(out, name, data.bytes, data.size);
}
