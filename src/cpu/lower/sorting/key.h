// Keys: signed integers that ascend in the order that is wanted.
#ifndef HLORUN_CPU_LOWER_SORTING_KEY_H
#define HLORUN_CPU_LOWER_SORTING_KEY_H

#include "cpu/lower/sorting/rows.h"

// The key of an element is that of the element itself, or of an expression in a comparator.
typedef struct sort_key {
  hlorun_dtype dtype;  // of what is compared
  bool descending;
  bool zeros_tie;              // -0 equals +0, unlike in the total order
  const ir_value *expression;  // of one side's arguments in the sort's comparator; or NULL
} sort_key;

enum { MAX_SORT_KEYS = 8 };

// Recognizes `f(a) < f(b)` and `f(a) > f(b)`, for an f made of elementwise ops and constants, and
// the chains `f(a) < f(b) || (f(a) == f(b) && ...)` of those. Gives the number of keys, the most
// significant first, or 0 for any other comparator.
int keys_of_comparator(const ir_op *sort, sort_key keys[MAX_SORT_KEYS]);

// A 16-bit float that is compared as it is need not be widened, which would also alter some NaNs.
static inline bool key_is_half(const sort_key *key) {
  bool is_element = !key->expression || !key->expression->op;
  return dtype_is_float(key->dtype) && dtype_size(key->dtype) == 2 && is_element && !key->zeros_tie;
}

// Keys lie between -2^(bits - 1) and 2^(bits - 1).
static inline int key_bits(const sort_key *key) {
  int bits = 8 * dtype_size(key->dtype);
  return dtype_is_float(key->dtype) && bits < 32 && !key_is_half(key) ? 32 : bits;
}

static inline kir_element key_element(const sort_key *key) {
  return key_bits(key) > 32 ? KIR_I64 : KIR_I32;
}

// The keys of `lanes` elements of the row, from `position` on. More than one needs a stride of 1.
kir_value key_load(const row *r, const sort_key *key, const kir_value *operands, kir_value position,
                   int lanes);
// Fills the row's `keys`.
void key_store_row(const row *r, const sort_key *key, const kir_value *operands);

#endif
