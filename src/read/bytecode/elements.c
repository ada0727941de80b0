// Numbers and tensors.
#include "read/bytecode/reader.h"

double bc_read_double(byte_reader *in) {
  int64_t bits = bc_read_signed_varint(in);
  double value = 0;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static bool read_tensor_type(bytecode_reader *r, byte_reader *in, ir_attr *out) {
  const decoded_entry *entry = bc_type_entry(r, bc_read_varint(in));
  CHECK(entry);
  out->type = entry->type;
  out->is_index = entry->is_index;
  return (entry->type && entry->type->kind == IR_TENSOR && ir_type_is_static(entry->type)) ||
         bc_fail_damaged(r, "the type of a constant");
}

bool bc_read_scalar(bytecode_reader *r, byte_reader *in, ir_attr *out) {
  CHECK(read_tensor_type(r, in, out));
  hlorun_dtype dtype = out->type->dtype;
  out->type = NULL;
  out->dtype = dtype;
  if (dtype_is_complex(dtype)) return bc_fail_damaged(r, "a number");
  int64_t bits = dtype_bits(dtype) <= 8 ? bytes_read_byte(in) : bc_read_signed_varint(in);
  normalize_elements(dtype, &bits, 1);
  out->kind = dtype_is_float(dtype) ? IR_ATTR_FLOAT : IR_ATTR_INT;
  if (out->kind == IR_ATTR_FLOAT) out->real = dtype_load_float(dtype, &bits);
  if (out->kind == IR_ATTR_INT) out->integer = dtype_load_integer(dtype, &bits);
  return true;
}

// Booleans come as bits, as a byte each, or as one byte for all. Only the length tells which.
static bool holds_bits(const ir_type *type, byte_reader blob) {
  int64_t size = (int64_t)bytes_left(&blob);
  return type->dtype == HLORUN_BOOL && size == ceil_div(type->count, 8) && size != type->count &&
         (size > 1 || (*blob.at != 0 && *blob.at != 0xFF));
}

static bool set_elements(bytecode_reader *r, byte_reader blob, ir_attr *out) {
  const ir_type *type = out->type;
  bool is_packed = holds_bits(type, blob);
  size_t size = is_packed ? (size_t)type->count : bytes_left(&blob);
  out->splat = size == (size_t)dtype_size(type->dtype);
  if (!out->splat && size != (size_t)ir_type_bytes(type))
    return ir_fail(&r->m.b, HLORUN_INVALID_INPUT,
                   "the artifact is damaged: a constant of %s has %zu bytes; export it anew",
                   TYPE_NAME(type), size);
  uint8_t *elements = allocate_elements(r->m.b.module, size);
  if (!elements) return ir_fail_no_memory(&r->m.b);
  if (is_packed) {
    for (size_t i = 0; i < size; i++) elements[i] = blob.at[i / 8] >> i % 8 & 1;
  } else {
    source_copy(r->source, elements, blob);
    normalize_elements(type->dtype, elements, size);
  }
  out->data = elements;
  return true;
}

bool bc_read_tensor(bytecode_reader *r, byte_reader *in, ir_attr *out) {
  CHECK(read_tensor_type(r, in, out));
  byte_reader blob = bc_read_blob(in);
  out->kind = IR_ATTR_TENSOR;
  return bc_check_intact(r, in, "a constant") && set_elements(r, blob, out);
}

bool bc_read_dense_array(bytecode_reader *r, byte_reader *in, ir_attr *out) {
  CHECK(read_tensor_type(r, in, out));
  out->type = ir_tensor_type(&r->m.b, out->type->dtype, 1, &(int64_t){bc_read_count(in)});
  byte_reader blob = bc_read_blob(in);
  CHECK(out->type);
  if (bytes_left(&blob) != (size_t)ir_type_bytes(out->type)) bytes_fail(in);
  CHECK(bc_check_intact(r, in, "an array") && set_elements(r, blob, out));
  out->kind = IR_ATTR_DENSE_ARRAY;
  out->splat = false;
  return true;
}
