// A growing string. A failed append is remembered, so writers check once, at the end.
#ifndef HLORUN_BASE_TEXT_H
#define HLORUN_BASE_TEXT_H

#include "base/memory.h"

// Start with `text_buffer out = {.allocator = hooks}`.
typedef struct text_buffer {
  const hlorun_allocator *allocator;
  char *data;  // NULL until the first append, then ends in NUL
  size_t size, capacity;
  bool failed;
} text_buffer;

void text_append_bytes(text_buffer *out, const void *bytes, size_t size);
void text_append(text_buffer *out, const char *text);
void text_printf(text_buffer *out, const char *format, ...) PRINTF_LIKE(2, 3);
void text_free(text_buffer *out);

#endif
