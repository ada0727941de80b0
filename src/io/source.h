// Bytes that are read in order: from a file, a pipe, or a member of an archive.
#ifndef HLORUN_IO_SOURCE_H
#define HLORUN_IO_SOURCE_H

#include "hlorun/hlorun.h"

#define SOURCE_SIZE_UNKNOWN UINT64_MAX

typedef struct byte_source {
  // Gives fewer than `size` bytes only at the end.
  hlorun_status (*read)(struct byte_source *self, uint8_t *data, size_t size, size_t *out_count);
  uint64_t left;     // or SOURCE_SIZE_UNKNOWN
  const char *path;  // for messages
  hlorun_error *err;
} byte_source;

// Running out of bytes is an error.
hlorun_status source_read(byte_source *in, void *data, size_t size);
hlorun_status source_refuse_truncated(const byte_source *in);

enum { FILE_START_SIZE = 16 };

typedef struct file_source {
  byte_source bytes;
  int file;
  uint64_t offset;
  // What tells the kind of file. A pipe cannot give it twice.
  uint8_t start[FILE_START_SIZE];
  size_t start_size;
} file_source;

// After a success, the caller closes `out->file`.
hlorun_status file_source_open(const char *path, file_source *out, hlorun_error *err);
// Part of a file that is open. Any number of threads may read such parts at once.
file_source file_source_range(int file, uint64_t offset, uint64_t size, const char *path,
                              hlorun_error *err);

static inline uint64_t little_endian(const uint8_t *bytes, int size) {
  uint64_t value = 0;
  while (size > 0) value = value << 8 | bytes[--size];
  return value;
}

#endif
