// All of the library's heap memory goes through these, and so through the user's hooks.
#ifndef HLORUN_BASE_MEMORY_H
#define HLORUN_BASE_MEMORY_H

#include "base/common.h"
#include "hlorun/types.h"

enum { MEMORY_ALIGNMENT = 64 };

// A NULL allocator means the C library's. The memory is aligned to 64 and not cleared; a size of
// zero still gives a pointer. Returns NULL on failure.
void *memory_allocate(const hlorun_allocator *allocator, size_t size);
void *memory_allocate_zeroed(const hlorun_allocator *allocator, size_t count, size_t size);
void memory_release(const hlorun_allocator *allocator, void *memory);  // accepts NULL

// Takes the whole pages of an unchanged file mapping out of the process. A read brings them back.
void memory_drop_mapped_pages(const void *start, size_t size);

#endif
