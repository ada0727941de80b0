// Tensors in the host's memory, as both built-in engines keep them.
#include <string.h>

#include "api/engine.h"

static hlorun_status host_allocate(const engine_context *context, size_t size, void **out,
                                   hlorun_error *err) {
  *out = memory_allocate(context->allocator, size);
  if (*out) return HLORUN_OK;
  return FAIL(err, HLORUN_OUT_OF_MEMORY, NO_LOC, "out of memory for a tensor of %zu bytes", size);
}

static void host_release(const engine_context *context, void *memory) {
  memory_release(context->allocator, memory);
}

static hlorun_status host_write(void *memory, const void *data, size_t size, hlorun_error *err) {
  (void)err;
  if (size == 0) return HLORUN_OK;
  if (data) {
    memmove(memory, data, size);
  } else {
    memset(memory, 0, size);
  }
  return HLORUN_OK;
}

static hlorun_status host_read(const void *memory, void *data, size_t size, hlorun_error *err) {
  return host_write(data, memory, size, err);
}

const engine_memory host_memory = {host_allocate, host_release, host_write, host_read};
