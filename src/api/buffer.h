#ifndef HLORUN_API_BUFFER_H
#define HLORUN_API_BUFFER_H

#include "api/client.h"
#include "api/ordering.h"
#include "api/signature.h"

// Who is told when a buffer no longer needs memory that is not its own.
typedef struct lender {
  void (*release)(void *user_data);  // or NULL
  void *user_data;
} lender;

struct hlorun_buffer {
  ref_count refs;
  hlorun_client *client;
  hlorun_tensor_info info;
  const engine_memory *space;  // NULL for a pending result, and for one whose call failed
  void *memory;
  bool owns_memory, read_only, is_wrapped, is_mapped;
  bool shape_is_pending;  // never changes: `info` may be read only after the buffer's first writer
  lender lender;
  use_queue uses;
  int64_t dims[];  // and as many strides after them, for DLPack
};

// A handle with no memory yet. NULL on failure.
hlorun_buffer *buffer_new(hlorun_client *client, const hlorun_tensor_info *type);
// A buffer of a valid static type, with its contents not yet written.
hlorun_status buffer_allocate(hlorun_client *client, const engine_memory *space,
                              const hlorun_tensor_info *type, hlorun_buffer **out,
                              hlorun_error *err);
// Stores the buffer in *out if `status` is a success, and frees it otherwise.
hlorun_status buffer_deliver(hlorun_status status, hlorun_buffer *buffer, hlorun_buffer **out);

// Until a device has done the work that was queued to write the buffer.
static inline hlorun_status buffer_settle(const hlorun_buffer *buffer, hlorun_error *err) {
  return buffer->space->wait ? buffer->space->wait(buffer->memory, err) : HLORUN_OK;
}

// These three wait for nothing. A copy is between buffers of one type, in any two spaces.
hlorun_status buffer_read_now(const hlorun_buffer *buffer, void *data, hlorun_error *err);
hlorun_status buffer_copy(const hlorun_buffer *from, hlorun_buffer *to, hlorun_error *err);
hlorun_status buffer_clone(const hlorun_buffer *buffer, const engine_memory *space,
                           hlorun_buffer **out, hlorun_error *err);

// Gives another hold on the buffer if it is in `space`, and else a copy there.
hlorun_status buffer_bring(hlorun_buffer *buffer, const engine_memory *space, hlorun_buffer **out,
                           hlorun_error *err);

// A buffer over the caller's memory for a static port.
hlorun_status port_wrap(hlorun_client *client, const port_list *ports, size_t index,
                        const void *memory, hlorun_buffer **out, hlorun_error *err);

// Whether `buffer`, which may be NULL, is one of the client's that may be passed for a port.
hlorun_status buffer_refuse(const hlorun_buffer *buffer, const hlorun_client *client,
                            const port_list *ports, size_t index, hlorun_error *err);
static inline hlorun_status buffer_check_handle(const hlorun_buffer *buffer,
                                                const hlorun_client *client, const port_list *ports,
                                                size_t index, bool is_written, hlorun_error *err) {
  if (buffer && buffer->client == client && !(is_written && buffer->read_only)) return HLORUN_OK;
  return buffer_refuse(buffer, client, ports, index, err);
}

// Waits until asynchronous calls let the buffer be read, or written. Reading fails if its last
// writer did.
static inline hlorun_status buffer_await(const hlorun_buffer *buffer, bool to_write,
                                         hlorun_error *err) {
  if (use_queue_is_clear(&buffer->uses, to_write)) return HLORUN_OK;
  return order_await((hlorun_buffer *)buffer, to_write, err);
}

#endif
