// Buffers: tensors that know their type, in an engine's memory or the caller's.
#include "api/buffer.h"

#include <inttypes.h>

static hlorun_status describe(hlorun_dtype dtype, int rank, const int64_t *dims,
                              hlorun_tensor_info *out, hlorun_error *err) {
  bool is_token = dtype == HLORUN_DTYPE_NONE && rank == 0;
  int64_t bytes = (int64_t)hlorun_dtype_size(dtype);
  if (bytes == 0 && !is_token)
    return FAIL_ARGUMENT(err, "element type %d is not one of hlorun_dtype", (int)dtype);
  if (rank < 0 || rank > IR_MAX_RANK)
    return FAIL_ARGUMENT(err, "a buffer's rank is %d: it must be 0 to %d", rank, IR_MAX_RANK);
  if (rank > 0 && !dims) return FAIL_ARGUMENT(err, "a buffer of rank %d needs `dims`", rank);

  *out = (hlorun_tensor_info){.dtype = dtype, .rank = rank, .dims = dims};
  for (int d = 0; d < rank; d++) {
    if (dims[d] < 0)
      return FAIL_ARGUMENT(err, "a buffer's dimension %d is %" PRId64 ": it must be 0 or more", d,
                           dims[d]);
    if (dims[d] == 0) bytes = 0;
  }
  for (int d = 0; d < rank; d++) {
    if (__builtin_mul_overflow(bytes, dims[d], &bytes))
      return FAIL_ARGUMENT(err, "%s is too large to address", tensor_type_name(out).text);
  }
  out->byte_size = (size_t)bytes;
  return HLORUN_OK;
}

static hlorun_buffer *new_buffer(hlorun_client *client, const hlorun_tensor_info *type) {
  hlorun_buffer *buffer =
      client_new_handle(client, sizeof *buffer + (size_t)type->rank * sizeof(int64_t));
  if (!buffer) return NULL;
  buffer->client = client;
  buffer->info = *type;
  buffer->info.name = "";
  buffer->info.dims = buffer->dims;
  for (int d = 0; d < type->rank; d++) buffer->dims[d] = type->dims[d];
  return buffer;
}

// Frees the buffer unless `status` is a success.
static hlorun_status deliver(hlorun_status status, hlorun_buffer *buffer, hlorun_buffer **out) {
  if (status == HLORUN_OK) {
    *out = buffer;
  } else {
    hlorun_buffer_free(buffer);
  }
  return status;
}

hlorun_status buffer_allocate(hlorun_client *client, const hlorun_tensor_info *type,
                              hlorun_buffer **out, hlorun_error *err) {
  hlorun_buffer *buffer = new_buffer(client, type);
  if (!buffer) return FAIL_NO_MEMORY(err);
  buffer->owns_memory = true;
  const engine_memory *memory = client->engine->memory;
  return deliver(memory->allocate(&client->context, type->byte_size, &buffer->memory, err), buffer,
                 out);
}

hlorun_status hlorun_buffer_create(hlorun_client *client, hlorun_dtype dtype, int rank,
                                   const int64_t *dims, const void *data, hlorun_buffer **out,
                                   hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(client, err);
  hlorun_tensor_info type;
  TRY(describe(dtype, rank, dims, &type, err));
  hlorun_buffer *buffer = NULL;
  TRY(buffer_allocate(client, &type, &buffer, err));
  return deliver(client->engine->memory->write(buffer->memory, data, type.byte_size, err), buffer,
                 out);
}

hlorun_status hlorun_buffer_wrap(hlorun_client *client, hlorun_dtype dtype, int rank,
                                 const int64_t *dims, void *data, hlorun_buffer **out,
                                 hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(client, err);
  hlorun_tensor_info type;
  TRY(describe(dtype, rank, dims, &type, err));
  if (type.byte_size > 0) REQUIRE(data, err);
  if ((uintptr_t)data % tensor_alignment(&type) != 0)
    return FAIL_ARGUMENT(err, "the memory is misaligned: %s needs a multiple of %zu as its address",
                         tensor_type_name(&type).text, tensor_alignment(&type));
  *out = new_buffer(client, &type);
  if (!*out) return FAIL_NO_MEMORY(err);
  (*out)->memory = data;
  return HLORUN_OK;
}

void hlorun_buffer_free(hlorun_buffer *buffer) {
  if (!buffer || !ref_release(&buffer->refs)) return;
  hlorun_client *client = buffer->client;
  if (buffer->owns_memory) client->engine->memory->release(&client->context, buffer->memory);
  client_free_handle(client, buffer);
}

const hlorun_tensor_info *hlorun_buffer_info(const hlorun_buffer *buffer) { return &buffer->info; }

void *hlorun_buffer_data(const hlorun_buffer *buffer) { return buffer->memory; }

static hlorun_status check_copy_size(const hlorun_buffer *buffer, size_t size, hlorun_error *err) {
  if (size == buffer->info.byte_size) return HLORUN_OK;
  return FAIL_ARGUMENT(err, "a buffer of %s holds %zu bytes, not %zu",
                       tensor_type_name(&buffer->info).text, buffer->info.byte_size, size);
}

hlorun_status hlorun_buffer_read(const hlorun_buffer *buffer, void *data, size_t size,
                                 hlorun_error *err) {
  REQUIRE(buffer, err);
  if (size > 0) REQUIRE(data, err);
  TRY(check_copy_size(buffer, size, err));
  return buffer->client->engine->memory->read(buffer->memory, data, size, err);
}

hlorun_status hlorun_buffer_write(hlorun_buffer *buffer, const void *data, size_t size,
                                  hlorun_error *err) {
  REQUIRE(buffer, err);
  if (size > 0) REQUIRE(data, err);
  TRY(check_copy_size(buffer, size, err));
  return buffer->client->engine->memory->write(buffer->memory, data, size, err);
}

hlorun_status buffer_check(const hlorun_buffer *buffer, const hlorun_client *client,
                           const port_list *ports, size_t index, hlorun_error *err) {
  if (!buffer) return port_refuse_memory(ports, index, NULL, err);
  if (buffer->client != client)
    return FAIL_ARGUMENT(err, "%s is a buffer of another client: create it with the function's",
                         port_label_of(ports, index).text);
  return port_check_type(ports, index, &buffer->info, err);
}
