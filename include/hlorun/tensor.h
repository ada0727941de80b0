// Host tensors: values in ordinary memory that know their type, and tuples of them.
//
// The rules at the top of hlorun.h hold. A tensor never changes, so all these functions are
// thread-safe. Its memory comes from the client that made it, but it serves any client. The caller
// frees each tensor stored in `*out` with hlorun_tensor_free.
#ifndef HLORUN_TENSOR_H
#define HLORUN_TENSOR_H

#include <stdio.h>

#include "hlorun/hlorun.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hlorun_tensor hlorun_tensor;

// A list of sizes, axes or the like, passed by value. A cleared one is empty.
typedef struct hlorun_ints {
  size_t count;
  const int64_t *items;
} hlorun_ints;

#ifndef __cplusplus
// Optional shorthands: HLORUN_INTS(2, 3) lasts until the end of the block.
#define HLORUN_INTS(...) \
  ((hlorun_ints){sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), (int64_t[]){__VA_ARGS__}})
#define HLORUN_NO_INTS ((hlorun_ints){0, NULL})
#endif

// ---- Making ----

// A copy of `data`, or zeros if that is NULL. HLORUN_DTYPE_NONE with no `dims` gives a token.
HLORUN_API hlorun_status hlorun_tensor_create(hlorun_client *client, hlorun_dtype dtype,
                                              hlorun_ints dims, const void *data,
                                              hlorun_tensor **out, hlorun_error *err);
HLORUN_API hlorun_status hlorun_tensor_vector(hlorun_client *client, hlorun_dtype dtype,
                                              size_t count, const void *data, hlorun_tensor **out,
                                              hlorun_error *err);

// `value` is converted to the type, as by hlorun_tensor_convert.
HLORUN_API hlorun_status hlorun_tensor_scalar(hlorun_client *client, hlorun_dtype dtype,
                                              double value, hlorun_tensor **out, hlorun_error *err);
HLORUN_API hlorun_status hlorun_tensor_scalar_int(hlorun_client *client, hlorun_dtype dtype,
                                                  int64_t value, hlorun_tensor **out,
                                                  hlorun_error *err);

// A copy of the buffer's contents.
HLORUN_API hlorun_status hlorun_tensor_from_buffer(const hlorun_buffer *buffer, hlorun_tensor **out,
                                                   hlorun_error *err);

// Shares the elements. One of `dims` may be -1, for whatever the others leave.
HLORUN_API hlorun_status hlorun_tensor_reshape(const hlorun_tensor *tensor, hlorun_ints dims,
                                               hlorun_tensor **out, hlorun_error *err);

// As StableHLO's convert: floats round to nearest even, or truncate and saturate to integers.
HLORUN_API hlorun_status hlorun_tensor_convert(const hlorun_tensor *tensor, hlorun_dtype dtype,
                                               hlorun_tensor **out, hlorun_error *err);

// Accepts NULL. Tuples and reshaped tensors keep alive what they share.
HLORUN_API void hlorun_tensor_free(hlorun_tensor *tensor);

// ---- Reading ----

// These give NULL for a tuple. The tensor owns the result.
HLORUN_API const hlorun_tensor_info *hlorun_tensor_describe(const hlorun_tensor *tensor);
HLORUN_API const void *hlorun_tensor_data(const hlorun_tensor *tensor);

// Of a tuple, the sums over its members.
HLORUN_API size_t hlorun_tensor_element_count(const hlorun_tensor *tensor);
HLORUN_API size_t hlorun_tensor_byte_size(const hlorun_tensor *tensor);

// These copy out all `count` elements, or the first, and fail unless the tensor's type is `dtype`.
HLORUN_API hlorun_status hlorun_tensor_copy_to(const hlorun_tensor *tensor, hlorun_dtype dtype,
                                               void *data, size_t count, hlorun_error *err);
HLORUN_API hlorun_status hlorun_tensor_first(const hlorun_tensor *tensor, hlorun_dtype dtype,
                                             void *element, hlorun_error *err);

// Writes "[[1, 2],\n [3, 4]]", abridged above 1,000 elements, and a tuple in parentheses. As with
// snprintf, the text is cut short to fit, and the result is its whole length.
HLORUN_API size_t hlorun_tensor_format(const hlorun_tensor *tensor, char *text, size_t size);
// The same, and a newline.
HLORUN_API void hlorun_tensor_print(const hlorun_tensor *tensor, FILE *file);

// ---- Tuples ----

// Shares the members, whose handles the caller still frees. They may be tuples, 32 deep at most.
HLORUN_API hlorun_status hlorun_tensor_tuple(hlorun_client *client, hlorun_tensor *const *members,
                                             size_t count, hlorun_tensor **out, hlorun_error *err);

// The number of members; -1 if it is no tuple.
HLORUN_API ptrdiff_t hlorun_tensor_tuple_size(const hlorun_tensor *tensor);

// NULL past the last. The tuple owns the result.
HLORUN_API const hlorun_tensor *hlorun_tensor_member(const hlorun_tensor *tuple, size_t index);

// Stores a handle to each member, which the caller frees. `count` must be the tuple's size.
HLORUN_API hlorun_status hlorun_tensor_decompose(const hlorun_tensor *tuple,
                                                 hlorun_tensor **members, size_t count,
                                                 hlorun_error *err);

// ---- Calls ----

// Tuples among the inputs are flattened, depth first. *out is one flat tuple of all the results,
// also if there is only one.
HLORUN_API hlorun_status hlorun_function_call_tensors(hlorun_function *function,
                                                      hlorun_tensor *const *inputs,
                                                      size_t input_count, hlorun_tensor **out,
                                                      hlorun_error *err);

#ifdef __cplusplus
}
#endif

#endif
