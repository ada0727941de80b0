// How a tensor is spread over this process's devices.
#ifndef HLORUN_PJRT_LAYOUT_H
#define HLORUN_PJRT_LAYOUT_H

#include "base/byte_reader.h"
#include "ir/type.h"
#include "pjrt/host.h"

// What one device holds.
typedef struct shard_place {
  const pjrt_device *device;
  int replica;  // among this process's
  int tile;     // counted row-major
} shard_place;

// The host keeps one of each for as long as it lives, so their addresses tell them apart.
typedef struct pjrt_layout {
  int rank;  // of `tiles`; 0 if each device holds the whole
  int tile_count, replica_count, shard_count;
  int64_t tiles[IR_MAX_RANK];  // along each dimension
  shard_place shards[];        // in the order of the grid
} pjrt_layout;

// The whole tensor on each device of the grid.
hlorun_status layout_whole(pjrt_host *host, device_grid grid, const pjrt_layout **out,
                           hlorun_error *err);
// From an OpSharding message, for a tensor of this type.
hlorun_status layout_from_sharding(pjrt_host *host, device_grid grid, byte_reader sharding,
                                   const ir_type *type, const pjrt_layout **out, hlorun_error *err);

// The dimensions of each tile.
void layout_tile_dims(const pjrt_layout *layout, const hlorun_tensor_info *type, int64_t *out);
// Copies one tile between the whole tensor and compact memory.
void layout_copy_tile(const pjrt_layout *layout, const hlorun_tensor_info *type, int tile,
                      char *whole, char *compact, bool into_whole);

#endif
