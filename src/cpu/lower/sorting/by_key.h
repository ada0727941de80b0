// Stable sorting of integer keys: by counting ranks if they are few, else by radix.
#ifndef HLORUN_CPU_LOWER_SORTING_BY_KEY_H
#define HLORUN_CPU_LOWER_SORTING_BY_KEY_H

#include "cpu/lower/sorting/key.h"

enum { BY_KEY_CYCLES = 25 };  // for each key, roughly

// Gives the order of the first `count` of the row's keys, which stay as they are. The count is at
// least 1 and at most the row's length, which fits 32 bits.
kir_value order_by_key(const row *r, const sort_key *key, kir_value count);

// Such an order holds its positions in the low halves of its items.
static inline kir_value key_order_get(kir_builder *k, kir_value order, kir_value index) {
  return resize_unsigned(k, KIR_I64,
                         resize_unsigned(k, KIR_I32, array_get(k, order, KIR_I64, index)));
}

#endif
