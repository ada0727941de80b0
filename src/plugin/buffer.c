#include "plugin/buffer.h"

#include <stdlib.h>

#include "pjrt/element_types.h"

storage *storage_new(size_t size) {
  // One allocation, aligned by hand: aligned_alloc is several times slower than malloc.
  storage *s = malloc(sizeof *s + size + STORAGE_ALIGNMENT);
  if (!s) return NULL;
  char *start = (char *)(s + 1);
  *s = (storage){.holders = 1, .data = start + (-(uintptr_t)start % STORAGE_ALIGNMENT)};
  return s;
}

storage *storage_borrow(void *data, void (*give_back)(void *data, void *lender), void *lender) {
  storage *s = malloc(sizeof *s);
  if (s) *s = (storage){1, data, give_back, lender};
  return s;
}

void storage_release(storage *s) {
  if (!s || --s->holders > 0) return;
  if (s->give_back) s->give_back(s->data, s->lender);
  free(s);
}

PJRT_Buffer *buffer_new(PJRT_Client *client, const hlorun_tensor_info *type) {
  PJRT_Buffer *buffer = malloc(sizeof *buffer + (size_t)type->rank * sizeof(int64_t));
  if (!buffer) return NULL;
  *buffer = (PJRT_Buffer){.client = client, .info = *type};
  buffer->info.name = "";
  buffer->info.dims = buffer->dims;
  for (int d = 0; d < type->rank; d++) buffer->dims[d] = type->dims[d];
  return buffer;
}

void buffer_free(PJRT_Buffer *buffer) {
  if (!buffer) return;
  storage_release(buffer->contents);
  storage_release(buffer->lent);
  free(buffer);
}

static PJRT_Error *refuse_deleted(void) { return REFUSE("Buffer has been deleted or donated."); }

PJRT_Error *buffer_hold(PJRT_Buffer *buffer, storage **out) {
  pthread_mutex_lock(&buffer->client->lock);
  *out = buffer->contents;
  if (*out) (*out)->holders++;
  pthread_mutex_unlock(&buffer->client->lock);
  return *out ? NULL : refuse_deleted();
}

static void *address_of(PJRT_Buffer *buffer) {
  pthread_mutex_lock(&buffer->client->lock);
  void *data = buffer->contents ? buffer->contents->data : NULL;
  pthread_mutex_unlock(&buffer->client->lock);
  return data;
}

SLOT(Buffer_Delete) {
  pthread_mutex_lock(&args->buffer->client->lock);
  storage *contents = args->buffer->contents;
  args->buffer->contents = NULL;
  pthread_mutex_unlock(&args->buffer->client->lock);
  storage_release(contents);
  return NULL;
}

SLOT(Buffer_IncreaseExternalReferenceCount) {
  PJRT_Buffer *buffer = args->buffer;
  pthread_mutex_lock(&buffer->client->lock);
  storage *contents = buffer->contents;
  if (contents && buffer->external_references++ == 0) {
    buffer->lent = contents;
    contents->holders++;
  }
  pthread_mutex_unlock(&buffer->client->lock);
  return contents ? NULL : refuse_deleted();
}

SLOT(Buffer_DecreaseExternalReferenceCount) {
  PJRT_Buffer *buffer = args->buffer;
  pthread_mutex_lock(&buffer->client->lock);
  storage *lent = buffer->lent;
  bool is_last = lent && --buffer->external_references == 0;
  if (is_last) buffer->lent = NULL;
  pthread_mutex_unlock(&buffer->client->lock);
  if (is_last) storage_release(lent);
  return lent ? NULL : REFUSE("the buffer has no external reference to give up");
}

SLOT(Buffer_OpaqueDeviceMemoryDataPointer) {
  args->device_memory_ptr = address_of(args->buffer);
  return args->device_memory_ptr ? NULL : refuse_deleted();
}

SLOT(Buffer_UnsafePointer) {
  args->buffer_pointer = (uintptr_t)address_of(args->buffer);
  return args->buffer_pointer ? NULL : refuse_deleted();
}

#define DOWN_FROM(n) (n) - 1, (n)-2, (n)-3, (n)-4, (n)-5, (n)-6, (n)-7, (n)-8

SLOT(Buffer_GetMemoryLayout) {
  static const int64_t descending[PLUGIN_MAX_RANK] = {DOWN_FROM(64), DOWN_FROM(56), DOWN_FROM(48),
                                                      DOWN_FROM(40), DOWN_FROM(32), DOWN_FROM(24),
                                                      DOWN_FROM(16), DOWN_FROM(8)};
  size_t rank = (size_t)args->buffer->info.rank;
  args->layout = (PJRT_Buffer_MemoryLayout){
      .struct_size = sizeof args->layout,
      .tiled = {sizeof args->layout.tiled, .minor_to_major = descending + PLUGIN_MAX_RANK - rank,
                .minor_to_major_size = rank},
  };
  return NULL;
}

ANSWER(Buffer_Destroy, buffer_free(args->buffer))
ANSWER(Buffer_IsDeleted, args->is_deleted = !address_of(args->buffer))
ANSWER(Buffer_ElementType, args->type = pjrt_type_of(args->buffer->info.dtype))
ANSWER(Buffer_Dimensions, args->dims = args->buffer->dims,
       args->num_dims = (size_t)args->buffer->info.rank)
ANSWER(Buffer_UnpaddedDimensions, args->unpadded_dims = args->buffer->dims,
       args->num_dims = (size_t)args->buffer->info.rank)
ANSWER(Buffer_DynamicDimensionIndices, args->dynamic_dim_indices = NULL, args->num_dynamic_dims = 0)
ANSWER(Buffer_OnDeviceSizeInBytes, args->on_device_size_in_bytes = args->buffer->info.byte_size)
ANSWER(Buffer_IsOnCpu, args->is_on_cpu = true)
ANSWER(Buffer_Device, args->device = &args->buffer->client->device)
ANSWER(Buffer_Memory, args->memory = &args->buffer->client->memory)
ANSWER(Buffer_ReadyEvent, args->event = event_ready())

void buffer_fill_slots(PJRT_Api *api) {
  FILL_SLOT(Buffer_Delete);
  FILL_SLOT(Buffer_IncreaseExternalReferenceCount);
  FILL_SLOT(Buffer_DecreaseExternalReferenceCount);
  FILL_SLOT(Buffer_OpaqueDeviceMemoryDataPointer);
  FILL_SLOT(Buffer_UnsafePointer);
  FILL_SLOT(Buffer_GetMemoryLayout);
  FILL_SLOT(Buffer_Destroy);
  FILL_SLOT(Buffer_IsDeleted);
  FILL_SLOT(Buffer_ElementType);
  FILL_SLOT(Buffer_Dimensions);
  FILL_SLOT(Buffer_UnpaddedDimensions);
  FILL_SLOT(Buffer_DynamicDimensionIndices);
  FILL_SLOT(Buffer_OnDeviceSizeInBytes);
  FILL_SLOT(Buffer_IsOnCpu);
  FILL_SLOT(Buffer_Device);
  FILL_SLOT(Buffer_Memory);
  FILL_SLOT(Buffer_ReadyEvent);
}
