#include "support/fenced.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/test.h"

static size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

fenced fenced_allocate(dice *d, size_t size, size_t alignment) {
  // 0xFF makes NaNs, which spread; the others make large numbers of either sign.
  static const unsigned char garbage[] = {0xFF, 0xFF, 0x7B, 0xD5};
  size_t aligned_size = (size_t)round_up((int64_t)size, (int64_t)alignment);
  fenced memory = {.size = size, .garbage = DRAW_FROM(d, garbage)};
  memory.pages_size = (size_t)round_up((int64_t)(aligned_size + alignment), (int64_t)page_size());
  unsigned char *mapping = mmap(NULL, memory.pages_size + 2 * page_size(), PROT_NONE,
                                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_true(mapping != MAP_FAILED);
  memory.pages = mapping + page_size();
  assert_int_equal(mprotect(memory.pages, memory.pages_size, PROT_READ | PROT_WRITE), 0);
  memset(memory.pages, memory.garbage, memory.pages_size);
  size_t offsets[] = {memory.pages_size - aligned_size, memory.pages_size - aligned_size, 0,
                      alignment};
  memory.data = memory.pages + DRAW_FROM(d, offsets);
  return memory;
}

void fenced_make_read_only(const fenced *memory) {
  assert_int_equal(mprotect(memory->pages, memory->pages_size, PROT_READ), 0);
}

static bool is_filled(const unsigned char *bytes, size_t size, unsigned char value) {
  return size == 0 || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

bool fenced_is_intact(const fenced *memory) {
  size_t start = (size_t)((unsigned char *)memory->data - memory->pages),
         end = start + memory->size;
  return is_filled(memory->pages, start, memory->garbage) &&
         is_filled(memory->pages + end, memory->pages_size - end, memory->garbage);
}

void fenced_free(fenced *memory) {
  if (memory->pages) munmap(memory->pages - page_size(), memory->pages_size + 2 * page_size());
  *memory = (fenced){0};
}
