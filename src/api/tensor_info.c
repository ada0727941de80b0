#include "api/tensor_info.h"

#include <math.h>
#include <stdio.h>

#include "base/float_mode.h"

_Static_assert((int)HLORUN_DYNAMIC == (int)IR_DYNAMIC, "shapes are shown as the graph holds them");

hlorun_tensor_info tensor_info_of_type(const ir_type *type, const char *name) {
  return (hlorun_tensor_info){
      .name = name,
      .dtype = type->dtype,
      .rank = type->rank,
      .dims = type->dims,
      .byte_size = ir_type_is_static(type) ? (size_t)ir_type_bytes(type) : 0,
  };
}

bool tensor_types_equal(const hlorun_tensor_info *a, const hlorun_tensor_info *b) {
  if (a->dtype != b->dtype || a->rank != b->rank) return false;
  for (int d = 0; d < a->rank; d++)
    if (a->dims[d] != b->dims[d]) return false;
  return true;
}

ir_type_name tensor_type_name(const hlorun_tensor_info *info) {
  return ir_type_to_name(&(ir_type){
      .kind = info->dtype == HLORUN_DTYPE_NONE ? IR_TOKEN : IR_TENSOR,
      .dtype = info->dtype,
      .rank = info->rank,
      .dims = info->dims,
  });
}

size_t tensor_alignment(const hlorun_tensor_info *info) {
  if (info->byte_size == 0) return 1;
  size_t size = hlorun_dtype_size(info->dtype);
  return dtype_kind_of(info->dtype) == DTYPE_COMPLEX ? size / 2 : size;
}

static bool is_element_type(hlorun_dtype dtype) {
  return dtype >= HLORUN_BOOL && dtype <= HLORUN_C128;
}

size_t hlorun_dtype_size(hlorun_dtype dtype) {
  return is_element_type(dtype) ? (size_t)dtype_size(dtype) : 0;
}

const char *hlorun_type_name(const hlorun_tensor_info *info, char *text, size_t size) {
  snprintf(text, size, "%s", tensor_type_name(info).text);
  return text;
}

double hlorun_float_load(hlorun_dtype dtype, const void *element) {
  if (!is_element_type(dtype) || !dtype_is_float(dtype)) return NAN;
  float_mode found = float_mode_enter(false);
  double value = dtype_load_float(dtype, element);
  float_mode_set(found);
  return value;
}

void hlorun_float_store(hlorun_dtype dtype, void *element, double value) {
  if (!is_element_type(dtype) || !dtype_is_float(dtype)) return;
  float_mode found = float_mode_enter(false);
  dtype_store_float(dtype, element, value);
  float_mode_set(found);
}
