// One version of a tensor's contents on the devices, and copying it to and from the host.
#ifndef HLORUN_PJRT_SHARDS_H
#define HLORUN_PJRT_SHARDS_H

#include <stdatomic.h>

#include "pjrt/layout.h"

typedef struct shards {
  atomic_long holders;  // its tensor, and calls in progress
  pjrt_host *host;
  const pjrt_layout *layout;
  bool replicas_differ;
  PJRT_Buffer *buffers[];
} shards;

// With one holder and no buffers yet. NULL when memory runs out.
shards *shards_new(pjrt_host *host, const pjrt_layout *layout);
void shards_release(shards *s);  // accepts NULL

// Whether the data is one tensor for all replicas, or one for each.
typedef enum { UPLOAD_COPY, UPLOAD_BY_REPLICA } upload_mode;

// NULL data stands for zeros. The data is free again on return, though the transfer may go on.
hlorun_status shards_upload(pjrt_host *host, const pjrt_layout *layout,
                            const hlorun_tensor_info *type, const void *data, upload_mode mode,
                            shards **out, hlorun_error *err);
// Copies the first `replica_count` replicas, one after another.
hlorun_status shards_download(const shards *s, const hlorun_tensor_info *type, int replica_count,
                              void *data, hlorun_error *err);
// Until whatever computes or transfers them has ended, and gives its status.
hlorun_status shards_wait(const shards *s, hlorun_error *err);
// The device's address of the first.
hlorun_status shards_address(const shards *s, void **out, hlorun_error *err);

#endif
