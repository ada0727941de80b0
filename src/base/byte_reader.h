// Reading untrusted bytes. A read past the end gives zero or nothing, and is remembered, so callers
// check `failed` once for each record.
#ifndef HLORUN_BASE_BYTE_READER_H
#define HLORUN_BASE_BYTE_READER_H

#include "base/common.h"

typedef struct byte_reader {
  const uint8_t *at, *end;
  bool failed;
} byte_reader;

static inline byte_reader bytes_of(const void *data, size_t size) {
  return (byte_reader){data, (const uint8_t *)data + size, false};
}

static inline size_t bytes_left(const byte_reader *r) { return (size_t)(r->end - r->at); }

// Ends all reading. Gives false.
static inline bool bytes_fail(byte_reader *r) {
  r->end = r->at;
  r->failed = true;
  return false;
}

// The next `count` bytes, as a reader of their own. If there are fewer, both readers fail.
static inline byte_reader bytes_take(byte_reader *r, uint64_t count) {
  if (r->failed || count > bytes_left(r)) {
    bytes_fail(r);
    return *r;
  }
  const uint8_t *start = r->at;
  if (count > 0) r->at += count;
  return (byte_reader){start, r->at, false};
}

// A little-endian number of at most eight bytes.
static inline uint64_t bytes_read_number(byte_reader *r, int width) {
  byte_reader field = bytes_take(r, (uint64_t)width);
  uint64_t number = 0;
  for (int i = 0; !field.failed && i < width; i++) number |= (uint64_t)field.at[i] << (8 * i);
  return number;
}

static inline uint8_t bytes_read_byte(byte_reader *r) { return (uint8_t)bytes_read_number(r, 1); }

// Checks the stated length of a list whose items each take a byte or more, so that it is safe to
// allocate for.
static inline int bytes_check_count(byte_reader *r, uint64_t count) {
  return count <= bytes_left(r) && count <= INT32_MAX ? (int)count : bytes_fail(r);
}

static inline bool bytes_start_with(byte_reader r, const char *prefix, size_t length) {
  return bytes_left(&r) >= length && memcmp(r.at, prefix, length) == 0;
}
#define BYTES_START_WITH(r, literal) bytes_start_with(r, literal, sizeof(literal) - 1)

#endif
