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
  bool is_mapped;
} file_contents;

// Reads pipes too. The caller releases `out->data`, also after a failure.
hlorun_status file_read(const char *path, file_contents *out, hlorun_error *err);

// As file_read, but a large file is mapped, read-only. It must not shrink until the caller has
// called file_release, which is due after a failure too.
hlorun_status file_map(const char *path, file_contents *out, hlorun_error *err);
// Gives back the memory of a mapped file. Its contents can still be read.
void file_drop_pages(const file_contents *file);
void file_release(file_contents *file);

#endif
