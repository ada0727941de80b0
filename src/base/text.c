#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Makes room for `extra` bytes and the NUL.
static bool reserve(text_buffer *out, size_t extra) {
  if (out->failed) return false;
  if (extra < out->capacity - out->size) return true;
  size_t capacity = out->capacity * 2 + extra + 256;
  char *data = memory_allocate(out->allocator, capacity);
  if (!data) {
    out->failed = true;
    return false;
  }
  if (out->data) memcpy(data, out->data, out->size);
  memory_release(out->allocator, out->data);
  out->data = data;
  out->capacity = capacity;
  return true;
}

void text_append_bytes(text_buffer *out, const void *bytes, size_t size) {
  if (!reserve(out, size)) return;
  if (size > 0) memcpy(out->data + out->size, bytes, size);
  out->size += size;
  out->data[out->size] = '\0';
}

void text_append(text_buffer *out, const char *text) { text_append_bytes(out, text, strlen(text)); }

void text_printf(text_buffer *out, const char *format, ...) {
  va_list args;
  va_start(args, format);
  int size = vsnprintf(NULL, 0, format, args);
  va_end(args);
  if (size < 0 || !reserve(out, (size_t)size)) return;
  va_start(args, format);
  out->size += (size_t)vsnprintf(out->data + out->size, (size_t)size + 1, format, args);
  va_end(args);
}

void text_free(text_buffer *out) {
  memory_release(out->allocator, out->data);
  *out = (text_buffer){.allocator = out->allocator};
}
