#include "passes/decompose/formula.h"

#include "passes/decompose/tensors.h"

term integer_like(ir_builder *b, term model, int64_t value) {
  void *element = model ? ir_allocate(b, 1, sizeof value) : NULL;
  if (!element) return NULL;
  dtype_store_integer(model->type->dtype, element, value);
  return ir_constant(b, model->type, element, true);
}

term with_integer(ir_builder *b, ir_opcode opcode, term x, int64_t c) {
  return ir_binary(b, opcode, x, integer_like(b, x, c));
}

term integer_is(ir_builder *b, term x, ir_direction direction, int64_t c) {
  return ir_compare(b, direction, x, integer_like(b, x, c));
}

// Some floats have no integer of their width, but each has a byte.
static term cast_to(formula f, term x, hlorun_dtype dtype) {
  if (dtype_bits(f.type->dtype) >= 8) return ir_bitcast(f.b, x, dtype);
  return same_bytes_as(f.b, x, ir_with_dtype(f.b, f.type, dtype));
}

term to_bits(formula f, term x) { return cast_to(f, x, dtype_unsigned_of_size(f.type->dtype)); }
term from_bits(formula f, term bits) { return cast_to(f, bits, f.type->dtype); }

term masked_bits(formula f, term x, uint64_t mask) {
  return from_bits(f, with_integer(f.b, IR_AND, to_bits(f, x), (int64_t)mask));
}

term with_sign_of(formula f, term magnitude, term x) {
  uint64_t sign_bit = (uint64_t)1 << (dtype_bits(f.type->dtype) - 1);
  term sign = with_integer(f.b, IR_AND, to_bits(f, x), (int64_t)sign_bit);
  return from_bits(f, either(f, to_bits(f, magnitude), sign));
}
