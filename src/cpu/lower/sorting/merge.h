// Stable merge sorting under any comparator.
#ifndef HLORUN_CPU_LOWER_SORTING_MERGE_H
#define HLORUN_CPU_LOWER_SORTING_MERGE_H

#include "cpu/lower/sorting/rows.h"

enum { MERGE_STEP_CYCLES = 25 };  // for each element and doubling, roughly

// Emits whether the row's element at position a goes before that at b.
typedef struct position_comparator {
  kir_value (*less)(const void *context, kir_value a, kir_value b);
  const void *context;
} position_comparator;

// Whatever the comparator answers, the order is a permutation, and the same on any thread count.
kir_value order_by_merging(const row *r, position_comparator comparator);

#endif
