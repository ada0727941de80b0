// Memory hooks that count, and that can fail one chosen allocation. Safe to use from many threads.
#ifndef HLORUN_TESTS_COUNTING_ALLOCATOR_H
#define HLORUN_TESTS_COUNTING_ALLOCATOR_H

#include <stdatomic.h>

#include "hlorun/types.h"

typedef struct counting_allocator {
  hlorun_allocator hooks;
  atomic_long attempts, live;
  long failing_attempt;  // counted from 1; 0 for none
} counting_allocator;

void counting_allocator_init(counting_allocator *counter, long failing_attempt);

#endif
