#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE = 2 << 20 };

void *memory_allocate(const hlorun_allocator *allocator, size_t size) {
  if (size > PTRDIFF_MAX) return NULL;
  if (size == 0) size = 1;
  if (allocator) return allocator->allocate(allocator->user_data, size, MEMORY_ALIGNMENT);
  void *memory = NULL;
  bool is_huge = size >= HUGE_PAGE;
  if (posix_memalign(&memory, is_huge ? HUGE_PAGE : MEMORY_ALIGNMENT, size) != 0) return NULL;
#ifdef MADV_HUGEPAGE
  // Large tensors otherwise spend much of their time on page faults and address translation.
  if (is_huge) (void)madvise(memory, size / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
  return memory;
}

void *memory_allocate_zeroed(const hlorun_allocator *allocator, size_t count, size_t size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, size, &bytes)) return NULL;
  void *memory = memory_allocate(allocator, bytes);
  return memory ? memset(memory, 0, bytes) : NULL;
}

void memory_release(const hlorun_allocator *allocator, void *memory) {
  if (!memory) return;
  if (allocator) {
    allocator->release(allocator->user_data, memory);
  } else {
    free(memory);
  }
}

void memory_drop_mapped_pages(const void *start, size_t size) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE), lead = -(uintptr_t)start % page;
  if (size >= lead + page)
    (void)madvise((char *)start + lead, (size - lead) / page * page, MADV_DONTNEED);
}
