// Exchanging tensors through DLPack. The conventions of hlorun.h hold here.
//
// This header defines none of DLPack's names, so any dlpack.h may come before or after it.
#ifndef HLORUN_DLPACK_H
#define HLORUN_DLPACK_H

#include "hlorun/buffer.h"

#ifdef __cplusplus
extern "C" {
#endif

struct DLManagedTensor;
struct DLManagedTensorVersioned;

// ---- In ----
// The buffer lies over the tensor's memory, with no copy. If that is not compact and aligned,
// hlorun_buffer_data gives NULL, and each use copies through the strides, in either direction. The
// caller frees *out with hlorun_buffer_free. All are thread-safe.

// These own the tensor from here on, even if they fail: its deleter runs exactly once, on the
// thread that is the last to use the buffer.
HLORUN_API hlorun_status hlorun_buffer_from_dlpack(hlorun_client *client,
                                                   struct DLManagedTensorVersioned *tensor,
                                                   hlorun_buffer **out, hlorun_error *err);
HLORUN_API hlorun_status hlorun_buffer_from_dlpack_legacy(hlorun_client *client,
                                                          struct DLManagedTensor *tensor,
                                                          hlorun_buffer **out, hlorun_error *err);

// Borrows a DLTensor's memory, which must outlive the buffer; its shape and strides need not.
// `flags` are a versioned tensor's.
HLORUN_API hlorun_status hlorun_buffer_wrap_dlpack(hlorun_client *client, const void *dl_tensor,
                                                   uint64_t flags, hlorun_buffer **out,
                                                   hlorun_error *err);

// ---- Out ----
// These wait for a pending buffer, and never copy. All are thread-safe.

// The tensor keeps the buffer alive until its deleter is called. The legacy form cannot say that a
// tensor is read-only, or that its elements are padded to bytes, and so refuses such a buffer.
HLORUN_API hlorun_status hlorun_buffer_to_dlpack(hlorun_buffer *buffer,
                                                 struct DLManagedTensorVersioned **out,
                                                 hlorun_error *err);
HLORUN_API hlorun_status hlorun_buffer_to_dlpack_legacy(hlorun_buffer *buffer,
                                                        struct DLManagedTensor **out,
                                                        hlorun_error *err);

// Fills a DLTensor, which is valid for as long as the buffer lives. It has no flags, but the
// buffer may still be read-only, and elements narrower than a byte are padded.
HLORUN_API hlorun_status hlorun_buffer_view_dlpack(hlorun_buffer *buffer, void *dl_tensor,
                                                   hlorun_error *err);

// ---- The layouts, for programs that have no dlpack.h ----

enum { HLORUN_DL_CPU = 1 };
enum { HLORUN_DL_INT = 0, HLORUN_DL_UINT = 1, HLORUN_DL_FLOAT = 2 };
enum { HLORUN_DL_READ_ONLY = 1, HLORUN_DL_PADDED_TO_BYTES = 4 };

typedef struct hlorun_dl_tensor {  // DLTensor
  void *data;
  int32_t device_type, device_id, ndim;
  uint8_t code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;  // strides count elements; NULL means compact
  uint64_t byte_offset;
} hlorun_dl_tensor;

typedef struct hlorun_dl_legacy {  // DLManagedTensor
  hlorun_dl_tensor tensor;
  void *manager;
  void (*deleter)(struct hlorun_dl_legacy *self);
} hlorun_dl_legacy;

typedef struct hlorun_dl_versioned {  // DLManagedTensorVersioned
  uint32_t major, minor;
  void *manager;
  void (*deleter)(struct hlorun_dl_versioned *self);
  uint64_t flags;
  hlorun_dl_tensor tensor;
} hlorun_dl_versioned;

#ifdef __cplusplus
}
#endif

#endif
