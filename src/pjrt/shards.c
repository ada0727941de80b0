#include "pjrt/shards.h"

#include "pjrt/element_types.h"

shards *shards_new(pjrt_host *host, const pjrt_layout *layout) {
  shards *s = memory_allocate_zeroed(host->memory.allocator, 1,
                                     sizeof *s + (size_t)layout->shard_count * sizeof(void *));
  if (!s) return NULL;
  atomic_init(&s->holders, 1);
  s->host = host;
  s->layout = layout;
  return s;
}

void shards_release(shards *s) {
  if (!s || --s->holders > 0) return;
  for (int i = 0; i < s->layout->shard_count; i++)
    if (s->buffers[i]) PJRT_DO(&s->host->library, Buffer_Destroy, NULL, .buffer = s->buffers[i]);
  memory_release(s->host->memory.allocator, s);
}

// `staging` has room for a tile, and is cleared.
static hlorun_status upload_each(shards *s, const hlorun_tensor_info *type, const char *data,
                                 upload_mode mode, char *staging, hlorun_error *err) {
  const pjrt_layout *layout = s->layout;
  int64_t dims[IR_MAX_RANK];
  layout_tile_dims(layout, type, dims);
  for (int i = 0; i < layout->shard_count; i++) {
    shard_place place = layout->shards[i];
    const char *source = data;
    if (data && mode == UPLOAD_BY_REPLICA) source += (size_t)place.replica * type->byte_size;
    if (data && staging) layout_copy_tile(layout, type, place.tile, (char *)source, staging, false);
    PJRT_Client_BufferFromHostBuffer_Args args = {
        .client = s->host->client,
        .data = staging ? staging : source,
        .type = pjrt_type_of(type->dtype),
        .dims = dims,
        .num_dims = (size_t)type->rank,
        .host_buffer_semantics = PJRT_HostBufferSemantics_kImmutableOnlyDuringCall,
        .device = place.device->handle,
    };
    TRY(PJRT_CALL(&s->host->library, Client_BufferFromHostBuffer, &args, err));
    s->buffers[i] = args.buffer;
    if (args.done_with_host_buffer)
      PJRT_DO(&s->host->library, Event_Destroy, NULL, .event = args.done_with_host_buffer);
  }
  return HLORUN_OK;
}

hlorun_status shards_upload(pjrt_host *host, const pjrt_layout *layout,
                            const hlorun_tensor_info *type, const void *data, upload_mode mode,
                            shards **out, hlorun_error *err) {
  TRY(pjrt_require_devices(host, err));
  const hlorun_allocator *allocator = host->memory.allocator;
  bool is_staged = !data || layout->tile_count > 1;
  size_t tile_size = type->byte_size / (size_t)layout->tile_count;
  char *staging = is_staged ? memory_allocate_zeroed(allocator, 1, tile_size) : NULL;
  shards *s = shards_new(host, layout);
  hlorun_status status = s && (staging || !is_staged)
                             ? upload_each(s, type, data, mode, staging, err)
                             : FAIL_NO_MEMORY(err);
  memory_release(allocator, staging);
  if (status != HLORUN_OK) {
    shards_release(s);
    return status;
  }
  s->replicas_differ = mode == UPLOAD_BY_REPLICA;
  *out = s;
  return HLORUN_OK;
}

static hlorun_status download_one(const shards *s, int index, int rank, void *data, size_t size,
                                  hlorun_error *err) {
  // Unless it is asked for, the order is the device's own.
  int64_t order[IR_MAX_RANK];
  for (int d = 0; d < rank; d++) order[d] = rank - 1 - d;
  PJRT_Buffer_MemoryLayout row_major = {
      sizeof row_major,
      .tiled = {sizeof row_major.tiled, .minor_to_major = order,
                .minor_to_major_size = (size_t)rank},
  };
  PJRT_Buffer_ToHostBuffer_Args args = {
      .src = s->buffers[index], .host_layout = &row_major, .dst = data, .dst_size = size};
  TRY(PJRT_CALL(&s->host->library, Buffer_ToHostBuffer, &args, err));
  return pjrt_await(&s->host->library, args.event, err);
}

static int find_shard(const pjrt_layout *layout, int replica, int tile) {
  for (int i = 0; i < layout->shard_count; i++)
    if (layout->shards[i].replica == replica && layout->shards[i].tile == tile) return i;
  return -1;
}

static hlorun_status download_replica(const shards *s, const hlorun_tensor_info *type, int replica,
                                      char *data, char *staging, hlorun_error *err) {
  const pjrt_layout *layout = s->layout;
  for (int tile = 0; tile < layout->tile_count; tile++) {
    int index = find_shard(layout, replica, tile);
    if (index < 0)
      return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
                  "part of the tensor lies on another process's devices: give the result a "
                  "replicated sharding to read it");
    TRY(download_one(s, index, type->rank, staging ? staging : data,
                     type->byte_size / (size_t)layout->tile_count, err));
    if (staging) layout_copy_tile(layout, type, tile, data, staging, true);
  }
  pjrt_normalize_elements(type->dtype, (uint8_t *)data, type->byte_size);
  return HLORUN_OK;
}

hlorun_status shards_download(const shards *s, const hlorun_tensor_info *type, int replica_count,
                              void *data, hlorun_error *err) {
  if (type->byte_size == 0) return shards_wait(s, err);
  const hlorun_allocator *allocator = s->host->memory.allocator;
  size_t tile_count = (size_t)s->layout->tile_count;
  char *staging = tile_count > 1 ? memory_allocate(allocator, type->byte_size / tile_count) : NULL;
  hlorun_status status = staging || tile_count == 1 ? HLORUN_OK : FAIL_NO_MEMORY(err);
  for (int r = 0; r < replica_count && status == HLORUN_OK; r++)
    status = download_replica(s, type, r, (char *)data + (size_t)r * type->byte_size, staging, err);
  memory_release(allocator, staging);
  return status;
}

hlorun_status shards_wait(const shards *s, hlorun_error *err) {
  for (int i = 0; i < s->layout->shard_count; i++) {
    PJRT_Buffer_ReadyEvent_Args ready = {.buffer = s->buffers[i]};
    TRY(PJRT_CALL(&s->host->library, Buffer_ReadyEvent, &ready, err));
    TRY(pjrt_await(&s->host->library, ready.event, err));
  }
  return HLORUN_OK;
}

hlorun_status shards_address(const shards *s, void **out, hlorun_error *err) {
  PJRT_Buffer_OpaqueDeviceMemoryDataPointer_Args args = {.buffer = s->buffers[0]};
  TRY(PJRT_CALL(&s->host->library, Buffer_OpaqueDeviceMemoryDataPointer, &args, err));
  *out = args.device_memory_ptr;
  return HLORUN_OK;
}
