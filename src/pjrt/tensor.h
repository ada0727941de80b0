// The memory of a buffer on a plugin's devices.
//
// PJRT's buffers never change, so writing a tensor gives it new shards. A call that needs it spread
// in another way moves it through the host, and it then stays so.
#ifndef HLORUN_PJRT_TENSOR_H
#define HLORUN_PJRT_TENSOR_H

#include "engine/engine.h"
#include "pjrt/shards.h"

typedef struct device_tensor {
  pjrt_host *host;
  const hlorun_tensor_info *type;  // its buffer's
  shards *contents;                // NULL until it is written
  // Where another library sees it through DLPack; or NULL. Such a tensor must stay there.
  _Atomic(void *) shared_at;
} device_tensor;

extern const engine_memory device_memory;

// Gives the contents, in this layout. The caller releases *out.
hlorun_status tensor_hold(device_tensor *tensor, const pjrt_layout *layout, shards **out,
                          hlorun_error *err);
// Takes over the caller's hold.
void tensor_assign(device_tensor *tensor, shards *contents);
hlorun_status tensor_refuse_shared(hlorun_error *err);

hlorun_status tensor_write_replicas(device_tensor *tensor, size_t replica_count, const void *data,
                                    size_t size, hlorun_error *err);
hlorun_status tensor_read_replicas(device_tensor *tensor, void *data, size_t size,
                                   hlorun_error *err);

#endif
