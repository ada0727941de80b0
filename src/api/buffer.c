// Buffers: tensors that know their type, in an engine's memory or the caller's.
#include "api/buffer.h"

hlorun_buffer *buffer_new(hlorun_client *client, const hlorun_tensor_info *type) {
  int rank = (int)max_i64(type->rank, 0);
  hlorun_buffer *buffer =
      client_new_handle(client, sizeof *buffer + 2 * (size_t)rank * sizeof(int64_t));
  if (!buffer) return NULL;
  buffer->client = client;
  buffer->info = *type;
  buffer->info.name = "";
  buffer->info.bounds = NULL;
  buffer->info.dims = buffer->dims;
  int64_t stride = 1;
  for (int d = rank - 1; d >= 0; d--) {
    buffer->dims[d] = type->dims[d];
    buffer->dims[rank + d] = stride;
    if (type->byte_size > 0) stride *= type->dims[d];
  }
  return buffer;
}

hlorun_status buffer_deliver(hlorun_status status, hlorun_buffer *buffer, hlorun_buffer **out) {
  if (status == HLORUN_OK) {
    *out = buffer;
  } else {
    hlorun_buffer_free(buffer);
  }
  return status;
}

hlorun_status buffer_allocate(hlorun_client *client, const engine_memory *space,
                              const hlorun_tensor_info *type, hlorun_buffer **out,
                              hlorun_error *err) {
  hlorun_buffer *buffer = buffer_new(client, type);
  if (!buffer) return FAIL_NO_MEMORY(err);
  buffer->space = space;
  buffer->owns_memory = true;
  return buffer_deliver(space->allocate(&client->context, &buffer->info, &buffer->memory, err),
                        buffer, out);
}

static hlorun_status write_now(hlorun_buffer *buffer, const void *data, hlorun_error *err) {
  return buffer->space->write(&buffer->client->context, &buffer->info, buffer->memory, data, err);
}

hlorun_status buffer_read_now(const hlorun_buffer *buffer, void *data, hlorun_error *err) {
  return buffer->space->read(&buffer->client->context, &buffer->info, buffer->memory, data, err);
}

hlorun_status buffer_copy(const hlorun_buffer *from, hlorun_buffer *to, hlorun_error *err) {
  if (from->space == &host_memory) return write_now(to, from->memory, err);
  if (to->space == &host_memory) return buffer_read_now(from, to->memory, err);
  hlorun_buffer *between = NULL;
  TRY(buffer_clone(from, &host_memory, &between, err));
  hlorun_status status = write_now(to, between->memory, err);
  hlorun_buffer_free(between);
  return status;
}

hlorun_status buffer_clone(const hlorun_buffer *buffer, const engine_memory *space,
                           hlorun_buffer **out, hlorun_error *err) {
  hlorun_buffer *copy = NULL;
  TRY(buffer_allocate(buffer->client, space, &buffer->info, &copy, err));
  return buffer_deliver(buffer_copy(buffer, copy, err), copy, out);
}

hlorun_status buffer_bring(hlorun_buffer *buffer, const engine_memory *space, hlorun_buffer **out,
                           hlorun_error *err) {
  if (buffer->space != space) return buffer_clone(buffer, space, out, err);
  ref_retain(&buffer->refs);
  *out = buffer;
  return HLORUN_OK;
}

hlorun_status hlorun_buffer_create(hlorun_client *client, hlorun_dtype dtype, int rank,
                                   const int64_t *dims, const void *data, hlorun_buffer **out,
                                   hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(client, err);
  hlorun_tensor_info type;
  TRY(tensor_info_describe(dtype, rank, dims, &type, err));
  hlorun_buffer *buffer = NULL;
  TRY(buffer_allocate(client, client->engine->memory, &type, &buffer, err));
  return buffer_deliver(write_now(buffer, data, err), buffer, out);
}

hlorun_status hlorun_buffer_wrap(hlorun_client *client, hlorun_dtype dtype, int rank,
                                 const int64_t *dims, void *data, hlorun_buffer **out,
                                 hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(client, err);
  hlorun_tensor_info type;
  TRY(tensor_info_describe(dtype, rank, dims, &type, err));
  if (type.byte_size > 0) REQUIRE(data, err);
  if ((uintptr_t)data % tensor_alignment(&type) != 0)
    return FAIL_ARGUMENT(err, "the memory is misaligned: %s needs a multiple of %zu as its address",
                         tensor_type_name(&type).text, tensor_alignment(&type));
  *out = buffer_new(client, &type);
  if (!*out) return FAIL_NO_MEMORY(err);
  (*out)->space = &host_memory;
  (*out)->memory = data;
  (*out)->is_wrapped = true;
  return HLORUN_OK;
}

hlorun_status port_wrap(hlorun_client *client, const port_list *ports, size_t index,
                        const void *memory, hlorun_buffer **out, hlorun_error *err) {
  const port *p = &ports->items[index];
  if (!port_accepts_memory(p, memory)) return port_refuse_memory(ports, index, memory, err);
  return hlorun_buffer_wrap(client, p->info.dtype, p->info.rank, p->info.dims, (void *)memory, out,
                            err);
}

hlorun_status hlorun_buffer_adopt(hlorun_client *client, hlorun_dtype dtype, int rank,
                                  const int64_t *dims, void *data, void (*release)(void *user_data),
                                  void *user_data, hlorun_buffer **out, hlorun_error *err) {
  hlorun_status status = hlorun_buffer_wrap(client, dtype, rank, dims, data, out, err);
  if (status == HLORUN_OK) {
    (*out)->lender = (lender){release, user_data};
  } else if (release) {
    release(user_data);
  }
  return status;
}

void hlorun_buffer_mark_mapped(hlorun_buffer *buffer) {
  if (buffer && buffer->is_wrapped) buffer->is_mapped = buffer->read_only = true;
}

void hlorun_buffer_free(hlorun_buffer *buffer) {
  if (!buffer || !ref_release(&buffer->refs)) return;
  hlorun_client *client = buffer->client;
  if (buffer->owns_memory) buffer->space->release(&client->context, buffer->memory);
  if (buffer->lender.release) buffer->lender.release(buffer->lender.user_data);
  hlorun_future_free(buffer->uses.failed);
  client_free_handle(client, buffer);
}

const hlorun_tensor_info *hlorun_buffer_info(const hlorun_buffer *buffer) {
  if (!buffer) return NULL;
  if (buffer->shape_is_pending) buffer_await(buffer, false, NULL);
  return &buffer->info;
}

void *hlorun_buffer_data(const hlorun_buffer *buffer) {
  bool is_ready = buffer && buffer_await(buffer, false, NULL) == HLORUN_OK;
  return is_ready && buffer->space == &host_memory ? buffer->memory : NULL;
}

hlorun_status hlorun_buffer_wait(const hlorun_buffer *buffer, hlorun_error *err) {
  REQUIRE(buffer, err);
  TRY(buffer_await(buffer, false, err));
  return buffer_settle(buffer, err);
}

static hlorun_status check_copy_size(const hlorun_buffer *buffer, size_t size, hlorun_error *err) {
  if (size == buffer->info.byte_size) return HLORUN_OK;
  return FAIL_ARGUMENT(err, "a buffer of %s holds %zu bytes, not %zu",
                       tensor_type_name(&buffer->info).text, buffer->info.byte_size, size);
}

hlorun_status hlorun_buffer_read(const hlorun_buffer *buffer, void *data, size_t size,
                                 hlorun_error *err) {
  REQUIRE(buffer, err);
  if (size > 0) REQUIRE(data, err);
  TRY(buffer_await(buffer, false, err));
  TRY(check_copy_size(buffer, size, err));
  return buffer_read_now(buffer, data, err);
}

hlorun_status hlorun_buffer_write(hlorun_buffer *buffer, const void *data, size_t size,
                                  hlorun_error *err) {
  REQUIRE(buffer, err);
  if (size > 0) REQUIRE(data, err);
  if (buffer->read_only) return FAIL_ARGUMENT(err, "the buffer is read-only: write to a copy");
  TRY(buffer_await(buffer, true, err));
  TRY(check_copy_size(buffer, size, err));
  TRY(write_now(buffer, data, err));
  order_forget_failure(buffer);
  return HLORUN_OK;
}

hlorun_status buffer_refuse(const hlorun_buffer *buffer, const hlorun_client *client,
                            const port_list *ports, size_t index, hlorun_error *err) {
  if (!buffer) return port_refuse_memory(ports, index, NULL, err);
  return FAIL_ARGUMENT(err,
                       buffer->client != client
                           ? "%s is a buffer of another client: create it with the function's"
                           : "%s is a read-only buffer: pass one that may be written, or NULL",
                       port_label_of(ports, index).text);
}
