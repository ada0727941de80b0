// Tensor types as the public API shows them.
#ifndef HLORUN_API_TENSOR_INFO_H
#define HLORUN_API_TENSOR_INFO_H

#include "api/handle.h"
#include "ir/type.h"

// Refers to the type's dimensions and to `name`. The type is no tuple.
hlorun_tensor_info tensor_info_of_type(const ir_type *type, const char *name);

// Checks a static type that the caller gave. `out` refers to `dims`.
hlorun_status tensor_info_describe(hlorun_dtype dtype, int rank, const int64_t *dims,
                                   hlorun_tensor_info *out, hlorun_error *err);
// Gives `info` a shape, which may be dynamic, and the byte size that goes with it.
hlorun_status tensor_info_reshape(hlorun_tensor_info *info, int rank, const int64_t *dims,
                                  hlorun_error *err);

static inline bool tensor_types_equal(const hlorun_tensor_info *a, const hlorun_tensor_info *b) {
  if (a->dtype != b->dtype || a->rank != b->rank) return false;
  for (int d = 0; d < a->rank; d++)
    if (a->dims[d] != b->dims[d]) return false;
  return true;
}

// Equal, but for what is dynamic in either.
bool tensor_types_compatible(const hlorun_tensor_info *a, const hlorun_tensor_info *b);
bool tensor_is_static(const hlorun_tensor_info *info);
ir_type_name tensor_type_name(const hlorun_tensor_info *info);
size_t tensor_alignment(const hlorun_tensor_info *info);

#endif
