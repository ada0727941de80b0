// What the files that implement element.h share.
#ifndef HLORUN_CPU_ELEMENT_KINDS_H
#define HLORUN_CPU_ELEMENT_KINDS_H

#include "cpu/element/element.h"

// The ops of one or two operands, but for conversions and comparisons. y is 0 for a unary op.
kir_value element_apply_integer(kir_builder *k, element_op op, kir_value x, kir_value y);
kir_value element_apply_float(kir_builder *k, element_op op, kir_value x, kir_value y);

// The low `bits` of an integer register, extended to the whole of it.
kir_value element_extend(kir_builder *k, kir_value x, int bits, bool is_signed);
// Brings a register's value into the type: wraps an integer, and rounds to f16 or bf16.
kir_value element_narrow(kir_builder *k, hlorun_dtype dtype, kir_value x);
// Between a float and its bits in memory, extended with zeros.
kir_value element_float_to_bits(kir_builder *k, hlorun_dtype dtype, kir_value x);
kir_value element_float_from_bits(kir_builder *k, hlorun_dtype dtype, kir_value bits);

// Constants of the type of `like`.
static inline kir_value bits_like(kir_builder *k, kir_value like, int64_t bits) {
  return kir_bits(k, kir_type_of(k, like), bits);
}
static inline kir_value float_like(kir_builder *k, kir_value like, double value) {
  return kir_float(k, kir_type_of(k, like), value);
}

static inline kir_value compare_to_bits(kir_builder *k, kir_condition condition, kir_value x,
                                        int64_t bits) {
  return kir_compare(k, condition, x, bits_like(k, x, bits));
}
static inline kir_value compare_to_float(kir_builder *k, kir_condition condition, kir_value x,
                                         double value) {
  return kir_compare(k, condition, x, float_like(k, x, value));
}

#endif
