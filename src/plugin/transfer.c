// Making buffers from the host's memory, and reading them back.
#include <inttypes.h>

#include "pjrt/element_types.h"
#include "plugin/buffer.h"

typedef struct strides {
  int64_t bytes[PLUGIN_MAX_RANK];
} strides;

static PJRT_Error *describe(PJRT_Buffer_Type type, const int64_t *dims, size_t rank,
                            hlorun_tensor_info *out) {
  *out = (hlorun_tensor_info){.dims = dims};
  if (!pjrt_find_dtype(type, &out->dtype))
    return UNSUPPORTED("hlorun has no element type for PJRT_Buffer_Type %d", (int)type);
  if (rank > PLUGIN_MAX_RANK) return UNSUPPORTED("a rank of %zu is above hlorun's limit", rank);
  out->rank = out->dtype == HLORUN_DTYPE_NONE ? 0 : (int)rank;
  int64_t bytes = (int64_t)hlorun_dtype_size(out->dtype), room = bytes;
  for (int d = 0; d < out->rank; d++) {
    if (dims[d] < 0 || __builtin_mul_overflow(room, dims[d] ? dims[d] : 1, &room))
      return REFUSE("a buffer's dimension %d cannot be %" PRId64, d, dims[d]);
    bytes *= dims[d];
  }
  out->byte_size = (size_t)bytes;
  return NULL;
}

static strides row_major(const hlorun_tensor_info *info) {
  strides out;
  int64_t step = (int64_t)hlorun_dtype_size(info->dtype);
  for (int d = info->rank - 1; d >= 0; step *= info->dims[d--]) out.bytes[d] = step;
  return out;
}

static bool is_row_major(const hlorun_tensor_info *info, const strides *given) {
  strides plain = row_major(info);
  for (int d = 0; d < info->rank && info->byte_size > 0; d++)
    if (info->dims[d] != 1 && given->bytes[d] != plain.bytes[d]) return false;
  return true;
}

static PJRT_Error *read_strides(const hlorun_tensor_info *info, const int64_t *bytes, size_t count,
                                strides *out) {
  *out = row_major(info);
  if (count == 0 || info->rank == 0) return NULL;
  if (count != (size_t)info->rank)
    return REFUSE("%zu strides were given for %d dimensions", count, info->rank);
  memcpy(out->bytes, bytes, count * sizeof *bytes);
  return NULL;
}

static PJRT_Error *read_layout(const hlorun_tensor_info *info,
                               const PJRT_Buffer_MemoryLayout *layout, strides *out) {
  *out = row_major(info);
  if (!layout || info->rank == 0) return NULL;
  if (layout->type == PJRT_Buffer_MemoryLayout_Type_Strides)
    return read_strides(info, layout->strides.byte_strides, layout->strides.num_byte_strides, out);
  if (layout->tiled.num_tiles > 0) return UNSUPPORTED("hlorun has no tiled layouts");
  int64_t step = (int64_t)hlorun_dtype_size(info->dtype);
  uint64_t seen = 0;
  for (int i = 0; i < info->rank; i++) {
    int64_t d = layout->tiled.minor_to_major_size == (size_t)info->rank
                    ? layout->tiled.minor_to_major[i]
                    : -1;
    if (d < 0 || d >= info->rank || seen >> d & 1)
      return REFUSE("a layout must list each of the %d dimensions once", info->rank);
    seen |= (uint64_t)1 << d;
    out->bytes[d] = step;
    step *= info->dims[d];
  }
  return NULL;
}

static PJRT_Error *require_row_major(const hlorun_tensor_info *info,
                                     const PJRT_Buffer_MemoryLayout *layout) {
  strides wanted;
  PLUGIN_TRY(read_layout(info, layout, &wanted));
  return is_row_major(info, &wanted) ? NULL : UNSUPPORTED("hlorun keeps all buffers row-major");
}

// Copies from dimension `d` inwards. What lies inside the last dimension is one run of bytes.
static void copy_runs(char *to, const strides *to_strides, const char *from,
                      const strides *from_strides, const int64_t *dims, int d, int rank,
                      size_t run) {
  int64_t to_step = to_strides->bytes[d], from_step = from_strides->bytes[d];
  for (int64_t i = 0; i < dims[d]; i++) {
    if (d + 1 < rank) {
      copy_runs(to + i * to_step, to_strides, from + i * from_step, from_strides, dims, d + 1, rank,
                run);
    } else if (run == sizeof(float)) {
      memcpy(to + i * to_step, from + i * from_step, sizeof(float));
    } else {
      memcpy(to + i * to_step, from + i * from_step, run);
    }
  }
}

static void copy_tensor(const hlorun_tensor_info *info, void *to, const strides *to_strides,
                        const void *from, const strides *from_strides) {
  if (info->byte_size == 0) return;
  int rank = info->rank;
  int64_t run = (int64_t)hlorun_dtype_size(info->dtype);
  while (rank > 0 && to_strides->bytes[rank - 1] == run && from_strides->bytes[rank - 1] == run)
    run *= info->dims[--rank];
  if (rank == 0) {
    memcpy(to, from, (size_t)run);
  } else {
    copy_runs(to, to_strides, from, from_strides, info->dims, 0, rank, (size_t)run);
  }
}

// Takes over the contents, which may be NULL. NULL if memory runs out.
static PJRT_Buffer *buffer_around(PJRT_Client *client, const hlorun_tensor_info *info,
                                  storage *contents) {
  PJRT_Buffer *buffer = contents ? buffer_new(client, info) : NULL;
  if (buffer) {
    buffer->contents = contents;
  } else if (contents) {
    contents->give_back = NULL;  // a loan that failed is not given back
    storage_release(contents);
  }
  return buffer;
}

static void tell_lender(void *data, void *event) {
  (void)data;
  if (event) event_set(event);
}

// XLA asks for this alignment too, so an array is shared with NumPy here only where it is there.
static bool may_share(const PJRT_Client_BufferFromHostBuffer_Args *args,
                      const hlorun_tensor_info *info, const strides *given) {
  return args->host_buffer_semantics >= PJRT_HostBufferSemantics_kImmutableZeroCopy &&
         info->byte_size > 0 && (uintptr_t)args->data % STORAGE_ALIGNMENT == 0 &&
         info->dtype != HLORUN_BOOL && !pjrt_narrow_mask(info->dtype) && is_row_major(info, given);
}

SLOT(Client_BufferFromHostBuffer) {
  hlorun_tensor_info info;
  strides given;
  PLUGIN_TRY(describe(args->type, args->dims, args->num_dims, &info));
  PLUGIN_TRY(require_row_major(&info, args->device_layout));
  PLUGIN_TRY(read_strides(&info, args->byte_strides, args->num_byte_strides, &given));
  if (!args->data && info.byte_size > 0) return REFUSE("the host buffer is NULL");
  if (may_share(args, &info, &given)) {
    args->buffer =
        buffer_around(args->client, &info, storage_borrow((void *)args->data, tell_lender, NULL));
    if (!args->buffer) return plugin_no_memory();
    args->done_with_host_buffer = args->buffer->contents->lender = event_new_pending();
    if (args->done_with_host_buffer) return NULL;
    buffer_free(args->buffer);
  }
  args->buffer = buffer_around(args->client, &info, storage_new(info.byte_size));
  if (!args->buffer) return plugin_no_memory();
  strides plain = row_major(&info);
  copy_tensor(&info, args->buffer->contents->data, &plain, args->data, &given);
  pjrt_normalize_elements(info.dtype, args->buffer->contents->data, info.byte_size);
  args->done_with_host_buffer = event_ready();
  return NULL;
}

SLOT(Client_CreateViewOfDeviceBuffer) {
  hlorun_tensor_info info;
  PLUGIN_TRY(describe(args->element_type, args->dims, args->num_dims, &info));
  PLUGIN_TRY(require_row_major(&info, args->layout));
  // JAX looks for these words, and then makes a copy instead.
  if (!args->device_buffer_ptr || (uintptr_t)args->device_buffer_ptr % STORAGE_ALIGNMENT != 0)
    return REFUSE("Can't create a view from buffer with unaligned data: align it to %d bytes",
                  STORAGE_ALIGNMENT);
  storage *lent = args->on_delete_callback
                      ? storage_borrow(args->device_buffer_ptr, args->on_delete_callback,
                                       args->on_delete_callback_arg)
                      : storage_borrow(args->device_buffer_ptr, tell_lender, NULL);
  args->buffer = buffer_around(args->client, &info, lent);
  return args->buffer ? NULL : plugin_no_memory();
}

SLOT(Client_CreateUninitializedBuffer) {
  hlorun_tensor_info info;
  PLUGIN_TRY(describe(args->shape_element_type, args->shape_dims, args->shape_num_dims, &info));
  PLUGIN_TRY(require_row_major(&info, args->shape_layout));
  args->buffer = buffer_around(args->client, &info, storage_new(info.byte_size));
  if (!args->buffer) return plugin_no_memory();
  memset(args->buffer->contents->data, 0, info.byte_size);
  return NULL;
}

SLOT(Buffer_ToHostBuffer) {
  const hlorun_tensor_info *info = &args->src->info;
  args->event = NULL;
  if (!args->dst) {
    // A question about the size. But the memory of an empty array may be NULL too.
    args->dst_size = info->byte_size;
    if (info->byte_size == 0) args->event = event_ready();
    return NULL;
  }
  if (args->host_layout && args->host_layout->type != PJRT_Buffer_MemoryLayout_Type_Tiled)
    return UNSUPPORTED("give the host's layout as an order of dimensions, not as strides");
  if (args->dst_size < info->byte_size)
    return REFUSE("the buffer needs %zu bytes, not %zu", info->byte_size, args->dst_size);
  strides wanted, plain = row_major(info);
  storage *contents = NULL;
  PLUGIN_TRY(read_layout(info, args->host_layout, &wanted));
  PLUGIN_TRY(buffer_hold(args->src, &contents));
  copy_tensor(info, args->dst, &wanted, contents->data, &plain);
  storage_release(contents);
  args->event = event_ready();
  return NULL;
}

static PJRT_Error *copy_bytes(PJRT_Buffer *buffer, size_t offset, size_t size, void *to) {
  storage *contents = NULL;
  PLUGIN_TRY(buffer_hold(buffer, &contents));
  if (size > 0) memcpy(to, (const char *)contents->data + offset, size);
  storage_release(contents);
  return NULL;
}

SLOT(Buffer_CopyRawToHost) {
  int64_t size = (int64_t)args->buffer->info.byte_size;
  if (args->offset < 0 || args->transfer_size < 0 || args->transfer_size > size - args->offset)
    return REFUSE("the range to copy lies outside the buffer's %" PRId64 " bytes", size);
  args->event = event_ready();
  return copy_bytes(args->buffer, (size_t)args->offset, (size_t)args->transfer_size, args->dst);
}

static PJRT_Error *duplicate(PJRT_Buffer *buffer, PJRT_Client *client, PJRT_Buffer **out) {
  *out = buffer_around(client, &buffer->info, storage_new(buffer->info.byte_size));
  if (!*out) return plugin_no_memory();
  PJRT_Error *error = copy_bytes(buffer, 0, buffer->info.byte_size, (*out)->contents->data);
  if (!error) return NULL;
  buffer_free(*out);
  *out = NULL;
  return error;
}

SLOT(Buffer_CopyToDevice) {
  return duplicate(args->buffer, args->dst_device->client, &args->dst_buffer);
}

SLOT(Buffer_CopyToMemory) {
  return duplicate(args->buffer, args->dst_memory->client, &args->dst_buffer);
}

void transfer_fill_slots(PJRT_Api *api) {
  FILL_SLOT(Client_BufferFromHostBuffer);
  FILL_SLOT(Client_CreateViewOfDeviceBuffer);
  FILL_SLOT(Client_CreateUninitializedBuffer);
  FILL_SLOT(Buffer_ToHostBuffer);
  FILL_SLOT(Buffer_CopyRawToHost);
  FILL_SLOT(Buffer_CopyToDevice);
  FILL_SLOT(Buffer_CopyToMemory);
}
