#include "support/counting_allocator.h"

#include <stdlib.h>
#include <string.h>

static void *allocate(void *user_data, size_t size, size_t alignment) {
  counting_allocator *counter = user_data;
  void *memory = NULL;
  if (++counter->attempts == counter->failing_attempt) return NULL;
  if (posix_memalign(&memory, alignment < sizeof memory ? sizeof memory : alignment, size) != 0)
    return NULL;
  counter->live++;
  return memset(memory, 0xA5, size);  // so that nothing gets by on memory that happens to be clear
}

static void release(void *user_data, void *memory) {
  counting_allocator *counter = user_data;
  counter->live--;
  free(memory);
}

void counting_allocator_init(counting_allocator *counter, long failing_attempt) {
  *counter = (counting_allocator){{allocate, release, counter}, .failing_attempt = failing_attempt};
}
