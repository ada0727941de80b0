#include "api/tensor_info.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/float_mode.h"

_Static_assert((int)HLORUN_DYNAMIC == (int)IR_DYNAMIC, "shapes are shown as the graph holds them");

hlorun_tensor_info tensor_info_of_type(const ir_type *type, const char *name) {
  return (hlorun_tensor_info){
      .name = name,
      .dtype = type->dtype,
      .rank = type->unranked ? HLORUN_DYNAMIC : type->rank,
      .dims = type->dims,
      .byte_size = ir_type_is_static(type) ? (size_t)ir_type_bytes(type) : 0,
      .bounds = type->bounds,
  };
}

hlorun_status tensor_info_describe(hlorun_dtype dtype, int rank, const int64_t *dims,
                                   hlorun_tensor_info *out, hlorun_error *err) {
  bool is_token = dtype == HLORUN_DTYPE_NONE && rank == 0;
  if (hlorun_dtype_size(dtype) == 0 && !is_token)
    return FAIL_ARGUMENT(err, "element type %d is not one of hlorun_dtype", (int)dtype);
  if (rank < 0 || rank > IR_MAX_RANK)
    return FAIL_ARGUMENT(err, "a tensor's rank is %d: it must be 0 to %d", rank, IR_MAX_RANK);
  if (rank > 0 && !dims) return FAIL_ARGUMENT(err, "a tensor of rank %d needs `dims`", rank);
  for (int d = 0; d < rank; d++) {
    if (dims[d] < 0)
      return FAIL_ARGUMENT(err, "a tensor's dimension %d is %" PRId64 ": it must be 0 or more", d,
                           dims[d]);
  }
  *out = (hlorun_tensor_info){.name = "", .dtype = dtype};
  return tensor_info_reshape(out, rank, dims, err);
}

hlorun_status tensor_info_reshape(hlorun_tensor_info *info, int rank, const int64_t *dims,
                                  hlorun_error *err) {
  info->rank = rank;
  info->dims = dims;
  if (tensor_is_static(info)) info->bounds = NULL;
  int64_t bytes = tensor_is_static(info) ? (int64_t)hlorun_dtype_size(info->dtype) : 0;
  for (int d = 0; d < rank; d++)
    if (dims[d] == 0) bytes = 0;
  for (int d = 0; d < rank; d++) {
    if (__builtin_mul_overflow(bytes, dims[d], &bytes))
      return FAIL_ARGUMENT(err, "%s is too large to address", tensor_type_name(info).text);
  }
  info->byte_size = (size_t)bytes;
  return HLORUN_OK;
}

bool tensor_types_compatible(const hlorun_tensor_info *a, const hlorun_tensor_info *b) {
  if (a->dtype != b->dtype) return false;
  if (a->rank == HLORUN_DYNAMIC || b->rank == HLORUN_DYNAMIC) return true;
  if (a->rank != b->rank) return false;
  for (int d = 0; d < a->rank; d++)
    if (!ir_dims_compatible(a->dims[d], b->dims[d])) return false;
  return true;
}

bool tensor_is_static(const hlorun_tensor_info *info) {
  for (int d = 0; d < info->rank; d++)
    if (info->dims[d] == HLORUN_DYNAMIC) return false;
  return info->rank != HLORUN_DYNAMIC;
}

ir_type_name tensor_type_name(const hlorun_tensor_info *info) {
  return ir_type_to_name(&(ir_type){
      .kind = info->dtype == HLORUN_DTYPE_NONE ? IR_TOKEN : IR_TENSOR,
      .dtype = info->dtype,
      .rank = (int)max_i64(info->rank, 0),
      .unranked = info->rank == HLORUN_DYNAMIC,
      .dims = info->dims,
  });
}

size_t tensor_alignment(const hlorun_tensor_info *info) {
  if (info->dtype == HLORUN_DTYPE_NONE || (info->byte_size == 0 && tensor_is_static(info)))
    return 1;
  size_t size = hlorun_dtype_size(info->dtype);
  return dtype_kind_of(info->dtype) == DTYPE_COMPLEX ? size / 2 : size;
}

static bool is_element_type(hlorun_dtype dtype) {
  return dtype >= HLORUN_BOOL && (int)dtype < DTYPE_COUNT;
}

size_t hlorun_dtype_size(hlorun_dtype dtype) {
  return is_element_type(dtype) ? (size_t)dtype_size(dtype) : 0;
}

// Callers may make their own.
static bool is_type(const hlorun_tensor_info *info) {
  return info && (info->dtype == HLORUN_DTYPE_NONE || is_element_type(info->dtype)) &&
         info->rank >= HLORUN_DYNAMIC && info->rank <= IR_MAX_RANK &&
         (info->dims || info->rank <= 0);
}

const char *hlorun_type_name(const hlorun_tensor_info *info, char *text, size_t size) {
  if (!text || size == 0) return "";
  snprintf(text, size, "%s", is_type(info) ? tensor_type_name(info).text : "");
  return text;
}

double hlorun_float_load(hlorun_dtype dtype, const void *element) {
  if (!element || !is_element_type(dtype) || !dtype_is_float(dtype)) return NAN;
  float_mode found = float_mode_enter(false);
  double value = dtype_load_float(dtype, element);
  float_mode_set(found);
  return value;
}

void hlorun_float_store(hlorun_dtype dtype, void *element, double value) {
  if (!element || !is_element_type(dtype) || !dtype_is_float(dtype)) return;
  float_mode found = float_mode_enter(false);
  dtype_store_float(dtype, element, value);
  float_mode_set(found);
}
