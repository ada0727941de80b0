// Memory between two inaccessible pages, so that a stray access faults. All of it starts as
// garbage.
#ifndef HLORUN_TESTS_FENCED_H
#define HLORUN_TESTS_FENCED_H

#include "support/draw.h"

typedef struct fenced {
  void *data;
  size_t size;
  unsigned char *pages;  // those between the fences
  size_t pages_size;
  unsigned char garbage;
} fenced;

// Puts the data against one fence or the other, or one unit of alignment away from the first.
fenced fenced_allocate(dice *d, size_t size, size_t alignment);
void fenced_make_read_only(const fenced *memory);
// Whether the bytes between the data and the fences are as they were.
bool fenced_is_intact(const fenced *memory);
void fenced_free(fenced *memory);  // accepts a zeroed one

#endif
