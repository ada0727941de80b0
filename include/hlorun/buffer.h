// Tensor types and buffers. The conventions of hlorun.h hold here.
#ifndef HLORUN_BUFFER_H
#define HLORUN_BUFFER_H

#include "hlorun/client.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hlorun_buffer hlorun_buffer;  // a tensor that knows its type and shape

// ---- Tensor types ----

enum { HLORUN_DYNAMIC = -1 };

// Later releases add fields at the end. Functions that take one read nothing after `dims`, so you
// may fill in your own for them.
typedef struct hlorun_tensor_info {
  const char *name;     // as the exporter gave it; "" if there is none
  hlorun_dtype dtype;   // HLORUN_DTYPE_NONE for a token, which has no bytes
  int rank;             // HLORUN_DYNAMIC if unranked
  const int64_t *dims;  // each may be HLORUN_DYNAMIC
  size_t byte_size;     // 0 if the shape is dynamic
  // NULL, or for each dimension that is dynamic, the most that it can be or else HLORUN_DYNAMIC.
  const int64_t *bounds;
} hlorun_tensor_info;

typedef struct hlorun_shape {
  int rank;
  const int64_t *dims;
} hlorun_shape;

// The bytes of one element; 0 for HLORUN_DTYPE_NONE or an unknown type. Thread-safe.
HLORUN_API size_t hlorun_dtype_size(hlorun_dtype dtype);

// Writes the type as in "tensor<?x3xf32>", cut short to fit, and returns `text`. What is no type
// gives "". Thread-safe.
HLORUN_API const char *hlorun_type_name(const hlorun_tensor_info *info, char *text, size_t size);

// One element of a real floating type, including those that C lacks. A store rounds to nearest
// even. For any other type, a load gives NaN and a store does nothing. Thread-safe.
HLORUN_API double hlorun_float_load(hlorun_dtype dtype, const void *element);
HLORUN_API void hlorun_float_store(hlorun_dtype dtype, void *element, double value);

// ---- Buffers ----
// A buffer's contents are ordinary memory: while one thread writes them, no other may use them.

// A buffer with its own memory: a copy of `data`, or zeros if that is NULL. The caller frees *out
// with hlorun_buffer_free. Thread-safe.
HLORUN_API hlorun_status hlorun_buffer_create(hlorun_client *client, hlorun_dtype dtype, int rank,
                                              const int64_t *dims, const void *data,
                                              hlorun_buffer **out, hlorun_error *err);

// A buffer over the caller's memory, with no copy. `data` must outlive the buffer and any function
// that it is bound to. The caller frees *out with hlorun_buffer_free. Thread-safe.
HLORUN_API hlorun_status hlorun_buffer_wrap(hlorun_client *client, hlorun_dtype dtype, int rank,
                                            const int64_t *dims, void *data, hlorun_buffer **out,
                                            hlorun_error *err);

// As above, but the buffer owns the memory from here on, even if this fails: `release` is called
// exactly once, on the thread that is the last to use the buffer. Thread-safe.
HLORUN_API hlorun_status hlorun_buffer_adopt(hlorun_client *client, hlorun_dtype dtype, int rank,
                                             const int64_t *dims, void *data,
                                             void (*release)(void *user_data), void *user_data,
                                             hlorun_buffer **out, hlorun_error *err);

// Promises that a wrapped or adopted buffer lies in a mapping of a file, and has not been written
// to. It becomes read-only, and binding takes its pages out of the process once it has packed them;
// in any other memory, that would lose the contents. Any other buffer is left as it is. No other
// thread may use the buffer meanwhile.
HLORUN_API void hlorun_buffer_mark_mapped(hlorun_buffer *buffer);

// Accepts NULL. Never frees wrapped memory.
HLORUN_API void hlorun_buffer_free(hlorun_buffer *buffer);

// Waits for a pending buffer whose shape is dynamic; if its call failed, the shape stays so. The
// buffer owns the result. Thread-safe.
HLORUN_API const hlorun_tensor_info *hlorun_buffer_info(const hlorun_buffer *buffer);

// The contents, in place, for as long as the buffer lives. Waits for pending calls that write them,
// but not for those that read them. NULL if a writer failed, or if they are not compact or not in
// the host's memory, where hlorun_buffer_read and hlorun_buffer_write still work. Thread-safe.
HLORUN_API void *hlorun_buffer_data(const hlorun_buffer *buffer);

// Waits until the contents are there, and gives the status of the call that was to write them.
// Thread-safe.
HLORUN_API hlorun_status hlorun_buffer_wait(const hlorun_buffer *buffer, hlorun_error *err);

// These copy the whole contents out or in: `size` must be the buffer's byte_size. Each waits for
// its turn after pending calls. Many threads may read at once.
HLORUN_API hlorun_status hlorun_buffer_read(const hlorun_buffer *buffer, void *data, size_t size,
                                            hlorun_error *err);
HLORUN_API hlorun_status hlorun_buffer_write(hlorun_buffer *buffer, const void *data, size_t size,
                                             hlorun_error *err);

#ifdef __cplusplus
}
#endif

#endif
