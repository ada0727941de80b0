// Tensors in the host's memory, as both built-in engines keep them.
#include <string.h>

#include "engine/engine.h"

static hlorun_status host_allocate(const engine_context *context, const hlorun_tensor_info *type,
                                   void **out, hlorun_error *err) {
  size_t size = type->byte_size;
  *out = memory_allocate(context->allocator, size);
  if (*out) return HLORUN_OK;
  return FAIL(err, HLORUN_OUT_OF_MEMORY, NO_LOC, "out of memory for a tensor of %zu bytes", size);
}

static void host_release(const engine_context *context, void *memory) {
  memory_release(context->allocator, memory);
}

static hlorun_status host_write(const engine_context *context, const hlorun_tensor_info *type,
                                void *memory, const void *data, hlorun_error *err) {
  (void)context, (void)err;
  if (type->byte_size == 0) return HLORUN_OK;
  if (data) {
    memmove(memory, data, type->byte_size);
  } else {
    memset(memory, 0, type->byte_size);
  }
  return HLORUN_OK;
}

static hlorun_status host_read(const engine_context *context, const hlorun_tensor_info *type,
                               void *memory, void *data, hlorun_error *err) {
  return host_write(context, type, data, memory, err);
}

const engine_memory host_memory = {
    .allocate = host_allocate, .release = host_release, .write = host_write, .read = host_read};
