#ifndef HLORUN_API_BUFFER_H
#define HLORUN_API_BUFFER_H

#include "api/client.h"
#include "api/signature.h"

struct hlorun_buffer {
  ref_count refs;
  hlorun_client *client;
  hlorun_tensor_info info;
  void *memory;
  bool owns_memory;
  int64_t dims[];
};

// A buffer of a valid static type, with its contents not yet written.
hlorun_status buffer_allocate(hlorun_client *client, const hlorun_tensor_info *type,
                              hlorun_buffer **out, hlorun_error *err);

// Whether `buffer`, which may be NULL, can be passed for a port of one of the client's functions.
hlorun_status buffer_check(const hlorun_buffer *buffer, const hlorun_client *client,
                           const port_list *ports, size_t index, hlorun_error *err);

#endif
