// Ranges of addresses, for finding overlap among the tensors of a call. Inline, as every call does.
#ifndef HLORUN_API_SPAN_H
#define HLORUN_API_SPAN_H

#include "base/common.h"

typedef struct span {
  uintptr_t begin, end;
  int result;
} span;

static inline span span_of(const void *memory, size_t size, int result) {
  return (span){(uintptr_t)memory, (uintptr_t)memory + size, result};
}

// Shell sort: the lists are short, and qsort may allocate.
static inline void spans_sort(span *spans, int count) {
  int gap = 1;
  while (gap < count / 9) gap = 3 * gap + 1;
  for (; gap > 0; gap /= 3) {
    for (int i = gap; i < count; i++) {
      span moving = spans[i];
      int at = i;
      for (; at >= gap && spans[at - gap].begin > moving.begin; at -= gap)
        spans[at] = spans[at - gap];
      spans[at] = moving;
    }
  }
}

// The first of the sorted, disjoint `spans` that overlaps `other`; or NULL.
static inline const span *spans_find_overlap(const span *spans, int count, span other) {
  int low = 0, high = count;
  while (low < high) {
    int middle = low + (high - low) / 2;
    if (spans[middle].end <= other.begin) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low < count && spans[low].begin < other.end ? &spans[low] : NULL;
}

#endif
