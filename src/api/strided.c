#include "api/strided.h"

// Copies between the view and compact memory, in the longest runs that are compact in both.
static void transfer(const hlorun_tensor_info *type, const strided_view *view, char *compact,
                     bool into_view) {
  if (type->byte_size == 0) return;
  int64_t size = (int64_t)hlorun_dtype_size(type->dtype), run = 1;
  int rank = type->rank;
  while (rank > 0 && (view->strides[rank - 1] == run || type->dims[rank - 1] == 1))
    run *= type->dims[--rank];
  size_t run_bytes = (size_t)(run * size);
  int64_t index[IR_MAX_RANK] = {0}, offset = 0;
  for (const char *end = compact + type->byte_size; compact < end; compact += run_bytes) {
    char *strided = view->first + offset * size;
    char *to = into_view ? strided : compact, *from = into_view ? compact : strided;
    if (run_bytes == sizeof(float)) {
      memcpy(to, from, sizeof(float));
    } else {
      memmove(to, from, run_bytes);
    }
    int d = rank - 1;
    for (; d >= 0 && ++index[d] == type->dims[d]; d--) {
      offset -= (type->dims[d] - 1) * view->strides[d];
      index[d] = 0;
    }
    if (d >= 0) offset += view->strides[d];
  }
}

static void strided_release(const engine_context *context, void *memory) {
  memory_release(context->allocator, memory);
}

static hlorun_status strided_write(const engine_context *context, const hlorun_tensor_info *type,
                                   void *memory, const void *data, hlorun_error *err) {
  (void)context, (void)err;
  transfer(type, memory, (char *)data, true);
  return HLORUN_OK;
}

static hlorun_status strided_read(const engine_context *context, const hlorun_tensor_info *type,
                                  void *memory, void *data, hlorun_error *err) {
  (void)context, (void)err;
  transfer(type, memory, data, false);
  return HLORUN_OK;
}

const engine_memory strided_memory = {
    .release = strided_release, .write = strided_write, .read = strided_read};
