// Compares the code of a random kernel with the interpreter.
#ifndef HLORUN_TESTS_KERNEL_TRIAL_H
#define HLORUN_TESTS_KERNEL_TRIAL_H

#include "support/random_kernel.h"

typedef int kernel_entry(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

typedef struct seed_range {
  uint64_t first, end;
} seed_range;

// Those of KERNEL_SEEDS=FIRST,COUNT, or else the first few.
seed_range kernel_seeds(uint64_t default_count);

// Prints the kernel and fails the test if they differ.
void check_random_kernel(const kir_program *program, uint64_t seed, kernel_entry *entry);

#endif
