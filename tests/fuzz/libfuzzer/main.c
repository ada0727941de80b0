// libFuzzer's entry points. $HLORUN_FUZZ_TARGET names the target.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "fuzz/targets.h"
#include "ir/ops.h"
#include "support/draw.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static fuzz_target *chosen_target(void) {
  const char *name = getenv("HLORUN_FUZZ_TARGET");
  fuzz_target *target = name ? fuzz_find_target(name) : NULL;
  if (target) return target;
  fputs("Set HLORUN_FUZZ_TARGET to a name from tests/fuzz/targets.c\n", stderr);
  _Exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  chosen_target()(bytes_of(data, size));
  return 0;
}

// Changed bytes seldom leave a program's text valid. A size, a type or an op that is exchanged for
// another often does, above all if it changes everywhere.
static const char *const numbers[] = {"0",
                                      "0",
                                      "1",
                                      "1",
                                      "2",
                                      "3",
                                      "4",
                                      "5",
                                      "7",
                                      "8",
                                      "9",
                                      "16",
                                      "17",
                                      "33",
                                      "64",
                                      "65",
                                      "-1",
                                      "-2",
                                      "-7",
                                      "130",
                                      "1025",
                                      "2147483647",
                                      "4294967296",
                                      "1099511627776",
                                      "9223372036854775807",
                                      "-9223372036854775808"};
static const char *const types[] = {
    "f32",  "i32",  "f64",      "i1",       "i8",           "i16",         "i64", "ui8",
    "ui32", "ui64", "f16",      "bf16",     "i4",           "ui2",         "s32", "u8",
    "pred", "c64",  "f8E4M3FN", "f4E2M1FN", "complex<f32>", "complex<f64>"};

typedef struct word {
  const char *text;
  size_t size;
} word;

static bool starts_with(word whole, const char *start) {
  return whole.size >= strlen(start) && memcmp(whole.text, start, strlen(start)) == 0;
}

// The number, type or op that starts at `at`, and something to put in its place; else NULL.
static const char *find_exchange(dice *d, word text, size_t at, word *old) {
  word rest = {text.text + at, text.size - at};
  unsigned char before = at > 0 ? (unsigned char)rest.text[-1] : ' ';
  *old = (word){rest.text, 0};
  if (before == '.' && islower((unsigned char)rest.text[0])) {
    while (old->size < rest.size &&
           (isalpha((unsigned char)rest.text[old->size]) || rest.text[old->size] == '_'))
      old->size++;
    return ir_opcode_name((ir_opcode)draw_below(d, IR_OPCODE_COUNT));
  }
  if (before != 'x' && (isalnum(before) || strchr("%#_.", before))) return NULL;
  while (old->size < rest.size && isdigit((unsigned char)rest.text[old->size])) old->size++;
  if (old->size > 0) return DRAW_FROM(d, numbers);
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (starts_with(rest, types[i]) && strlen(types[i]) > old->size) old->size = strlen(types[i]);
  return old->size > 0 ? DRAW_FROM(d, types) : NULL;
}

static void exchange_words(dice *d, word text, text_buffer *out) {
  word chosen, here;
  const char *replacement = NULL;
  for (int tries = 0; tries < 200 && !replacement; tries++)
    replacement = find_exchange(d, text, (size_t)draw_below(d, (int)text.size), &chosen);
  bool everywhere = draw_percent(d, 60);
  for (size_t at = 0; replacement && at < text.size;) {
    bool matches = everywhere ? text.text[at] == chosen.text[0] &&
                                    find_exchange(d, text, at, &here) && here.size == chosen.size &&
                                    memcmp(here.text, chosen.text, here.size) == 0
                              : text.text + at == chosen.text;
    text_append_bytes(out, matches ? replacement : text.text + at,
                      matches ? strlen(replacement) : 1);
    at += matches ? chosen.size : 1;
  }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed) {
  dice d = {seed};
  text_buffer out = {0};
  int share = chosen_target() == fuzz_compile_and_run ? 90 : 30;
  if (size > 0 && !memchr(data, '\0', size) && draw_percent(&d, share))
    exchange_words(&d, (word){(const char *)data, size}, &out);
  bool fits = out.size > 0 && out.size <= max_size;
  if (fits) memcpy(data, out.data, out.size);
  size = fits ? out.size : LLVMFuzzerMutate(data, size, max_size);
  text_free(&out);
  return size;
}
