#include "io/elements.h"

#include <stdlib.h>

#include "io/report.h"

bool count_tensor_bytes(const hlorun_tensor_info *type, uint64_t *out) {
  int64_t bytes = (int64_t)hlorun_dtype_size(type->dtype);
  for (int d = 0; d < type->rank; d++)
    if (type->dims[d] == 0) bytes = 0;
  for (int d = 0; d < type->rank; d++)
    if (__builtin_mul_overflow(bytes, type->dims[d], &bytes)) return false;
  *out = (uint64_t)bytes;
  return true;
}

size_t static_byte_size(const hlorun_tensor_info *type) {
  bool is_static = type->rank >= 0;
  for (int d = 0; d < type->rank; d++) is_static &= type->dims[d] >= 0;
  uint64_t size = 0;
  return is_static && count_tensor_bytes(type, &size) ? (size_t)size : 0;
}

static hlorun_status fill_contents(byte_source *in, hlorun_buffer *buffer, tensor_filler fill,
                                   const void *context) {
  const hlorun_tensor_info *info = hlorun_buffer_info(buffer);
  if (info->byte_size == 0) return HLORUN_OK;
  uint8_t *in_place = hlorun_buffer_data(buffer);
  uint8_t *data = in_place ? in_place : malloc(info->byte_size);
  if (!data) return IO_FAIL_NO_MEMORY(in->err, in->path);
  hlorun_status status = fill(in, data, info, context);
  // The writers take any byte but 0 for true.
  if (status == HLORUN_OK && info->dtype == HLORUN_BOOL)
    for (size_t i = 0; i < info->byte_size; i++) data[i] = data[i] != 0;
  if (in_place) return status;
  if (status == HLORUN_OK) status = hlorun_buffer_write(buffer, data, info->byte_size, in->err);
  free(data);
  return status;
}

hlorun_status source_fill_buffer(byte_source *in, hlorun_client *client,
                                 const hlorun_tensor_info *type, tensor_filler fill,
                                 const void *context, hlorun_buffer **out) {
  // Asked before allocating, so that a small file cannot claim much memory.
  uint64_t size = 0;
  if (!count_tensor_bytes(type, &size) || size > in->left) return source_refuse_truncated(in);
  hlorun_error why;
  hlorun_status status =
      hlorun_buffer_create(client, type->dtype, type->rank, type->dims, NULL, out, &why);
  if (status != HLORUN_OK) return IO_FAIL(in->err, status, in->path, "%s", why.message);
  status = fill_contents(in, *out, fill, context);
  if (status == HLORUN_OK) return HLORUN_OK;
  hlorun_buffer_free(*out);
  *out = NULL;
  return status;
}

static hlorun_status copy_elements(byte_source *in, uint8_t *data, const hlorun_tensor_info *info,
                                   const void *context) {
  (void)context;
  return source_read(in, data, info->byte_size);
}

hlorun_status source_read_buffer(byte_source *in, hlorun_client *client,
                                 const hlorun_tensor_info *type, hlorun_buffer **out) {
  return source_fill_buffer(in, client, type, copy_elements, NULL, out);
}
