// The attributes that a custom call's handler is given.
#include "hlorun/custom_call.h"
#include "ir/graph.h"

static const ir_attr *inside(const hlorun_attribute *attribute) {
  static const ir_attr absent = {.kind = IR_ATTR_UNIT};
  return attribute ? (const ir_attr *)attribute : &absent;
}

hlorun_attribute_kind hlorun_attribute_kind_of(const hlorun_attribute *attribute) {
  switch (inside(attribute)->kind) {
    case IR_ATTR_INT:
    case IR_ATTR_FLOAT: return HLORUN_ATTRIBUTE_NUMBER;
    case IR_ATTR_STRING: return HLORUN_ATTRIBUTE_STRING;
    case IR_ATTR_TENSOR:
    case IR_ATTR_DENSE_ARRAY: return HLORUN_ATTRIBUTE_TENSOR;
    case IR_ATTR_ARRAY: return HLORUN_ATTRIBUTE_LIST;
    case IR_ATTR_DICTIONARY: return HLORUN_ATTRIBUTE_DICTIONARY;
    default: return HLORUN_ATTRIBUTE_NONE;
  }
}

hlorun_dtype hlorun_attribute_dtype(const hlorun_attribute *attribute) {
  const ir_attr *attr = inside(attribute);
  hlorun_attribute_kind kind = hlorun_attribute_kind_of(attribute);
  if (kind == HLORUN_ATTRIBUTE_TENSOR) return attr->type->dtype;
  if (kind != HLORUN_ATTRIBUTE_NUMBER) return HLORUN_DTYPE_NONE;
  if (attr->dtype != HLORUN_DTYPE_NONE) return attr->dtype;
  return attr->kind == IR_ATTR_INT ? HLORUN_I64 : HLORUN_F64;
}

size_t hlorun_attribute_count(const hlorun_attribute *attribute) {
  switch (hlorun_attribute_kind_of(attribute)) {
    case HLORUN_ATTRIBUTE_NONE: return 0;
    case HLORUN_ATTRIBUTE_NUMBER: return 1;
    case HLORUN_ATTRIBUTE_STRING: return inside(attribute)->length;
    case HLORUN_ATTRIBUTE_TENSOR: return (size_t)inside(attribute)->type->count;
    default: return (size_t)inside(attribute)->count;
  }
}

const hlorun_attribute *hlorun_attribute_find(const hlorun_attribute *dictionary,
                                              const char *name) {
  return name ? (const hlorun_attribute *)ir_attr_get(inside(dictionary), name) : NULL;
}

const hlorun_attribute *hlorun_attribute_item(const hlorun_attribute *attribute, size_t index) {
  const ir_attr *attr = inside(attribute);
  bool has_items = attr->kind == IR_ATTR_ARRAY || attr->kind == IR_ATTR_DICTIONARY;
  return has_items && index < (size_t)attr->count ? (const hlorun_attribute *)&attr->items[index]
                                                  : NULL;
}

const char *hlorun_attribute_name(const hlorun_attribute *attribute) {
  return inside(attribute)->name;
}

// Of the kind IR_ATTR_INT or IR_ATTR_FLOAT, if there is such a number.
static ir_attr number_at(const hlorun_attribute *attribute, size_t index) {
  const ir_attr *attr = inside(attribute);
  if (index >= hlorun_attribute_count(attribute)) return *inside(NULL);
  if (attr->kind == IR_ATTR_ARRAY) return attr->items[index];
  if (hlorun_attribute_kind_of(attribute) != HLORUN_ATTRIBUTE_TENSOR) return *attr;
  hlorun_dtype dtype = attr->type->dtype;
  const char *element =
      (const char *)attr->data + (attr->splat ? 0 : index * (size_t)dtype_size(dtype));
  if (dtype_kind_of(dtype) == DTYPE_COMPLEX) return *inside(NULL);
  if (dtype_is_float(dtype))
    return (ir_attr){
        .kind = IR_ATTR_FLOAT, .dtype = dtype, .real = dtype_load_float(dtype, element)};
  return (ir_attr){
      .kind = IR_ATTR_INT, .dtype = dtype, .integer = dtype_load_integer(dtype, element)};
}

int64_t hlorun_attribute_integer(const hlorun_attribute *attribute, size_t index,
                                 int64_t otherwise) {
  ir_attr number = number_at(attribute, index);
  return ir_attr_int(&number, otherwise);
}

double hlorun_attribute_float(const hlorun_attribute *attribute, size_t index, double otherwise) {
  ir_attr number = number_at(attribute, index);
  return ir_attr_float(&number, otherwise);
}

const char *hlorun_attribute_string(const hlorun_attribute *attribute) {
  return inside(attribute)->kind == IR_ATTR_STRING ? inside(attribute)->text : NULL;
}
