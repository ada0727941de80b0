// Reading a whole file.
#ifndef HLORUN_BASE_FILE_H
#define HLORUN_BASE_FILE_H

#include "base/error.h"
#include "base/memory.h"

// Start with `file_contents file = {.allocator = hooks}`.
typedef struct file_contents {
  const hlorun_allocator *allocator;
  char *data;
  size_t size;
} file_contents;

// Reads pipes too. The caller releases `out->data`, also after a failure.
hlorun_status file_read(const char *path, file_contents *out, hlorun_error *err);

#endif
