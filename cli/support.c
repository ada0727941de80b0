#include "support.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SLIPS = 2, SHORTEST_SHORTENING = 3 };

void complain(const char *format, ...) {
  fflush(stdout);
  fputs("hlorun: ", stderr);
  va_list args;
  va_start(args, format);
  vfprintf(stderr, format, args);
  va_end(args);
  fputc('\n', stderr);
}

static void *or_exit(void *memory) {
  if (memory) return memory;
  complain("out of memory");
  exit(EXIT_BAD_INPUT);
}

void *new_array(size_t count, size_t size) { return or_exit(calloc(count + 1, size)); }

void *grow_array(void *array, size_t count, size_t new_count, size_t size) {
  void *grown = new_array(new_count, size);
  if (array) memcpy(grown, array, count * size);
  free(array);
  return grown;
}

char *new_text(const char *format, ...) {
  char *text = NULL;
  va_list args;
  va_start(args, format);
  int length = vasprintf(&text, format, args);
  va_end(args);
  return or_exit(length < 0 ? NULL : text);
}

void free_texts(char **texts) {
  for (char **text = texts; text && *text; text++) free(*text);
  free(texts);
}

bool is_position(const char *text) {
  return text[0] != '\0' && text[strspn(text, "0123456789")] == '\0';
}

bool is_word(const char *text, size_t length, const char *word) {
  return strlen(word) == length && strncmp(text, word, length) == 0;
}

// A slip adds, drops or changes a letter, or swaps two.
static bool is_within(size_t slips, const char *text, size_t length, const char *word) {
  for (; length > 0 && *text == *word; length--) text++, word++;
  if (length == 0 || *word == '\0') return length + strlen(word) <= slips;
  if (slips-- == 0) return false;
  bool is_swap = length > 1 && text[0] == word[1] && text[1] == word[0];
  return is_within(slips, text + 1, length - 1, word) || is_within(slips, text, length, word + 1) ||
         is_within(slips, text + 1, length - 1, word + 1) ||
         (is_swap && is_within(slips, text + 2, length - 2, word + 2));
}

size_t slip_distance(const char *text, size_t length, const char *word) {
  for (size_t slips = 0; slips <= MAX_SLIPS && 2 * slips < length; slips++)
    if (is_within(slips, text, length, word)) return slips;
  bool is_shortened = length >= SHORTEST_SHORTENING && strncmp(text, word, length) == 0;
  return is_shortened ? MAX_SLIPS + 1 : SIZE_MAX;
}
