// Tensor types as the public API shows them.
#ifndef HLORUN_API_TENSOR_INFO_H
#define HLORUN_API_TENSOR_INFO_H

#include "hlorun/hlorun.h"
#include "ir/type.h"

// Refers to the type's dimensions and to `name`. The type is no tuple.
hlorun_tensor_info tensor_info_of_type(const ir_type *type, const char *name);

bool tensor_types_equal(const hlorun_tensor_info *a, const hlorun_tensor_info *b);
ir_type_name tensor_type_name(const hlorun_tensor_info *info);
size_t tensor_alignment(const hlorun_tensor_info *info);

#endif
