// What can be asked of a client's devices, and buffers that differ by replica.
#include "api/buffer.h"
#include "pjrt/tensor.h"

const char *hlorun_client_platform(const hlorun_client *client) {
  if (!client) return "";
  return client->context.plugin ? client->context.plugin->platform : "cpu (built in)";
}

size_t hlorun_client_device_count(const hlorun_client *client) {
  if (!client) return 0;
  return client->context.plugin ? (size_t)client->context.plugin->local_count : 1;
}

const char *hlorun_client_device_kind(const hlorun_client *client, size_t index) {
  if (index >= hlorun_client_device_count(client)) return NULL;
  return client->context.plugin ? pjrt_local_device(client->context.plugin, index)->kind : "cpu";
}

hlorun_status hlorun_buffer_write_replicas(hlorun_buffer *buffer, size_t replica_count,
                                           const void *data, size_t size, hlorun_error *err) {
  REQUIRE(buffer, err);
  if (size > 0) REQUIRE(data, err);
  if (replica_count == 1 || buffer->read_only) return hlorun_buffer_write(buffer, data, size, err);
  TRY(buffer_await(buffer, true, err));
  if (buffer->space != &device_memory)
    return FAIL_ARGUMENT(err,
                         "only a plugin's own buffers have replicas: use hlorun_buffer_create");
  TRY(tensor_write_replicas(buffer->memory, replica_count, data, size, err));
  order_forget_failure(buffer);
  return HLORUN_OK;
}

hlorun_status hlorun_buffer_read_replicas(const hlorun_buffer *buffer, void *data, size_t size,
                                          hlorun_error *err) {
  REQUIRE(buffer, err);
  if (size > 0) REQUIRE(data, err);
  TRY(buffer_await(buffer, false, err));
  return buffer->space == &device_memory ? tensor_read_replicas(buffer->memory, data, size, err)
                                         : hlorun_buffer_read(buffer, data, size, err);
}
