#include "pjrt/layout.h"

#include "read/protobuf.h"

enum { SHARDING_TILED = 3 };
enum {
  SHARDING_TYPE = 1,
  SHARDING_DIMS = 3,
  SHARDING_DEVICES = 4,
  SHARDING_IOTA_DIMS = 9,
  SHARDING_IOTA_ORDER = 10,
  MAX_SHARDING_RANK = IR_MAX_RANK + 4,  // dimensions at the end hold copies
};

static size_t size_of(const pjrt_layout *layout) {
  return sizeof *layout + (size_t)layout->shard_count * sizeof(shard_place);
}

static const pjrt_layout *intern(pjrt_host *host, const pjrt_layout *wanted) {
  const pjrt_layout *found = NULL;
  pthread_mutex_lock(&host->lock);
  for (int i = 0; !found && i < host->layouts.count; i++) {
    const pjrt_layout *known = host->layouts.items[i];
    if (size_of(known) == size_of(wanted) && memcmp(known, wanted, size_of(known)) == 0)
      found = known;
  }
  if (!found) {
    found = arena_copy(&host->memory, wanted, 1, size_of(wanted));
    if (found && !LIST_PUSH(&host->memory, &host->layouts, found)) found = NULL;
  }
  pthread_mutex_unlock(&host->lock);
  return found;
}

// `tile_of` is by partition, or NULL.
static hlorun_status make_layout(pjrt_host *host, device_grid grid, int rank, const int64_t *tiles,
                                 const int64_t *tile_of, const pjrt_layout **out,
                                 hlorun_error *err) {
  pjrt_layout *layout = memory_allocate_zeroed(
      host->memory.allocator, 1, sizeof *layout + (size_t)host->local_count * sizeof(shard_place));
  if (!layout) return FAIL_NO_MEMORY(err);
  layout->tile_count = 1;
  for (int d = 0; d < rank; d++) layout->tile_count *= (int)tiles[d];
  layout->rank = layout->tile_count > 1 ? rank : 0;
  for (int d = 0; d < layout->rank; d++) layout->tiles[d] = tiles[d];
  for (int place = 0, last_replica = -1; place < grid.replicas * grid.partitions; place++) {
    const pjrt_device *device = pjrt_device_at(host, grid, place);
    if (!device->is_local) continue;
    layout->replica_count += place / grid.partitions != last_replica;
    last_replica = place / grid.partitions;
    layout->shards[layout->shard_count++] = (shard_place){
        device, layout->replica_count - 1, tile_of ? (int)tile_of[place % grid.partitions] : 0};
  }
  *out = intern(host, layout);
  memory_release(host->memory.allocator, layout);
  return *out ? HLORUN_OK : FAIL_NO_MEMORY(err);
}

hlorun_status layout_whole(pjrt_host *host, device_grid grid, const pjrt_layout **out,
                           hlorun_error *err) {
  return make_layout(host, grid, 0, NULL, NULL, out, err);
}

// A repeated field of numbers below `limit`. Gives their count, or -1.
static int read_numbers(byte_reader message, uint32_t number, int64_t limit, int64_t *out,
                        int capacity) {
  int count = 0;
  for (proto_field field; proto_next_of(&message, number, &field);) {
    while (bytes_left(&field.bytes) > 0) {
      uint64_t value = proto_read_varint(&field.bytes);
      if (count == capacity || value >= (uint64_t)limit) return -1;
      out[count++] = (int64_t)value;
    }
  }
  return count;
}

static bool multiplies_to(const int64_t *sizes, int count, int64_t product) {
  for (int i = 0; i < count; i++) {
    if (sizes[i] == 0 || product % sizes[i] != 0) return false;
    product /= sizes[i];
  }
  return count >= 0 && product == 1;
}

// The partitions in the order of their tiles: listed, or as a transposed iota.
static bool read_partitions(byte_reader sharding, int count, int64_t *out) {
  if (read_numbers(sharding, SHARDING_DEVICES, count, out, count) == count) return true;
  int64_t dims[MAX_SHARDING_RANK], order[MAX_SHARDING_RANK], strides[MAX_SHARDING_RANK];
  int rank = read_numbers(sharding, SHARDING_IOTA_DIMS, count + 1, dims, MAX_SHARDING_RANK);
  if (!multiplies_to(dims, rank, count) ||
      read_numbers(sharding, SHARDING_IOTA_ORDER, rank, order, MAX_SHARDING_RANK) != rank)
    return false;
  for (int64_t d = rank - 1, stride = 1; d >= 0; stride *= dims[d--]) strides[d] = stride;
  for (int i = 0; i < count; i++) {
    out[i] = 0;
    for (int64_t d = rank - 1, left = i; d >= 0; left /= dims[order[d--]])
      out[i] += left % dims[order[d]] * strides[order[d]];
    if (out[i] >= count) return false;
  }
  return true;
}

static hlorun_status read_tiling(byte_reader sharding, const ir_type *type, int count,
                                 int64_t *tiles, int64_t *partitions, int64_t *tile_of,
                                 hlorun_error *err) {
  int rank = read_numbers(sharding, SHARDING_DIMS, count + 1, tiles, MAX_SHARDING_RANK);
  if (rank < type->rank || !multiplies_to(tiles, rank, count) ||
      !read_partitions(sharding, count, partitions))
    return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC, "the plugin's sharding of %s cannot be read",
                ir_type_to_name(type).text);
  int64_t copies = count;
  for (int d = 0; d < type->rank; copies /= tiles[d++])
    if (type->dims[d] % tiles[d] != 0)
      return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
                  "dimension %d of %s does not divide evenly into %d shards: pad it", d,
                  ir_type_to_name(type).text, (int)tiles[d]);
  for (int i = 0; i < count; i++) tile_of[partitions[i]] = i / copies;
  return HLORUN_OK;
}

hlorun_status layout_from_sharding(pjrt_host *host, device_grid grid, byte_reader sharding,
                                   const ir_type *type, const pjrt_layout **out,
                                   hlorun_error *err) {
  if (proto_find(sharding, SHARDING_TYPE).value != SHARDING_TILED)
    return layout_whole(host, grid, out, err);
  int64_t tiles[MAX_SHARDING_RANK];
  int64_t *tile_of =
      memory_allocate_zeroed(host->memory.allocator, 2 * (size_t)grid.partitions, sizeof *tile_of);
  if (!tile_of) return FAIL_NO_MEMORY(err);
  hlorun_status status =
      read_tiling(sharding, type, grid.partitions, tiles, tile_of + grid.partitions, tile_of, err);
  if (status == HLORUN_OK) status = make_layout(host, grid, type->rank, tiles, tile_of, out, err);
  memory_release(host->memory.allocator, tile_of);
  return status;
}

void layout_tile_dims(const pjrt_layout *layout, const hlorun_tensor_info *type, int64_t *out) {
  for (int d = 0; d < type->rank; d++)
    out[d] = type->dims[d] / (layout->rank ? layout->tiles[d] : 1);
}

void layout_copy_tile(const pjrt_layout *layout, const hlorun_tensor_info *type, int tile,
                      char *whole, char *compact, bool into_whole) {
  int64_t dims[IR_MAX_RANK], strides[IR_MAX_RANK];
  int64_t stride = dtype_size(type->dtype), run = (int64_t)type->byte_size;
  int outer = 0;  // the dimensions after these lie in one run of bytes
  for (int d = layout->rank - 1; d >= 0; stride *= type->dims[d--]) {
    dims[d] = type->dims[d] / layout->tiles[d];
    strides[d] = stride;
    whole += tile % layout->tiles[d] * dims[d] * stride;
    tile /= (int)layout->tiles[d];
    if (run < (int64_t)type->byte_size || layout->tiles[d] == 1) continue;
    outer = d;
    run = dims[d] * stride;
  }
  int64_t size = (int64_t)type->byte_size / layout->tile_count;
  for (int64_t done = 0; done < size; done += run) {
    char *place = whole;
    for (int64_t d = outer - 1, left = done / run; d >= 0; left /= dims[d--])
      place += left % dims[d] * strides[d];
    memcpy(into_whole ? place : compact + done, into_whole ? compact + done : place, (size_t)run);
  }
}
