#include "builder/attributes.h"

ir_attr named_attribute(const char *name, ir_attr value) {
  value.name = name;
  return value;
}

void set_attribute(hlorun_builder *b, ir_attrs *attrs, const char *name, ir_attr value) {
  if (!is_ok(b)) return;
  value.name = name;
  attrs->others = ir_attr_with(&b->family->module.memory, attrs->others, &value);
  if (!attrs->others) ir_fail_no_memory(ir(b));
}

ir_attr integer_attribute(hlorun_dtype dtype, int64_t value) {
  return (ir_attr){.kind = IR_ATTR_INT, .dtype = dtype, .integer = value};
}

ir_attr string_attribute(hlorun_builder *b, const char *text) {
  return (ir_attr){.kind = IR_ATTR_STRING, .text = take_string(b, text), .length = strlen(text)};
}

ir_attr integers_attribute(hlorun_builder *b, int rank, const int64_t *dims, const int64_t *items) {
  const ir_type *type = ir_tensor_type(ir(b), HLORUN_I64, rank, dims);
  return (ir_attr){.kind = IR_ATTR_TENSOR,
                   .type = type,
                   .data = take_data(b, items, type ? (size_t)type->count : 0, sizeof *items)};
}

ir_attr *list_attribute(hlorun_builder *b, ir_attr_kind kind, size_t count, ir_attr *out) {
  ir_attr *items = ir_allocate(ir(b), count, sizeof *items);
  *out = (ir_attr){.kind = kind, .count = items ? (int)count : 0, .items = items};
  return items;
}

// MLIR's dense arrays hold only these; vectors of other types are dense tensors.
static bool fits_dense_array(hlorun_dtype dtype) {
  return dtype == HLORUN_BOOL || dtype == HLORUN_F32 || dtype == HLORUN_F64 ||
         (dtype_is_signed(dtype) && dtype_bits(dtype) >= 8);
}

static ir_attr tensor_attribute(hlorun_builder *b, const hlorun_tensor_info *info,
                                const void *data) {
  hlorun_dtype dtype = info->dtype;
  if (info->rank == 0 && dtype_is_float(dtype))
    return (ir_attr){.kind = IR_ATTR_FLOAT, .dtype = dtype, .real = dtype_load_float(dtype, data)};
  if (info->rank == 0 && dtype_kind_of(dtype) != DTYPE_COMPLEX)
    return integer_attribute(dtype, dtype_load_integer(dtype, data));
  return (ir_attr){
      .kind = info->rank == 1 && fits_dense_array(dtype) ? IR_ATTR_DENSE_ARRAY : IR_ATTR_TENSOR,
      .type = ir_tensor_type(ir(b), dtype, info->rank, info->dims),
      .data = take_data(b, data, info->byte_size, 1)};
}

ir_attr take_dictionary(hlorun_builder *b, size_t count, const hlorun_named_value *entries) {
  ir_attr dictionary;
  check_list(b, "attributes", entries, count);
  ir_attr *items = list_attribute(b, IR_ATTR_DICTIONARY, count, &dictionary);
  for (size_t i = 0; items && i < count && is_ok(b); i++) {
    const hlorun_named_value *entry = &entries[i];
    const hlorun_tensor_info *info = hlorun_tensor_describe(entry->tensor);
    dictionary.count = (int)i;
    if (!entry->name || !entry->name[0] || ir_attr_get(&dictionary, entry->name)) {
      REFUSE(b, "attribute %zu needs a name of its own", i);
    } else if (entry->text) {
      items[i] = string_attribute(b, entry->text);
    } else if (info && info->dtype != HLORUN_DTYPE_NONE) {
      items[i] = tensor_attribute(b, info, hlorun_tensor_data(entry->tensor));
    } else {
      REFUSE(b, "attribute \"%.100s\" needs a text, or a tensor that is no tuple", entry->name);
    }
    items[i].name = take_string(b, entry->name);
    dictionary.count++;
  }
  return dictionary;
}

const ir_type **take_result_types(hlorun_builder *b, size_t count, const hlorun_result_type *shapes,
                                  int extra, bool dynamic) {
  check_list(b, "results", shapes, count);
  const ir_type **types = allocate_scratch(b, count + (size_t)extra, sizeof(ir_type *));
  for (size_t i = 0; types && i < count; i++)
    types[i] = take_type(b, shapes[i].dtype, shapes[i].dims, dynamic);
  return is_ok(b) ? types : NULL;
}
