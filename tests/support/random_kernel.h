// Seeded random kernel IR with defined behaviour, made without the builder so that nothing folds.
#ifndef HLORUN_TESTS_RANDOM_KERNEL_H
#define HLORUN_TESTS_RANDOM_KERNEL_H

#include "base/arena.h"
#include "cpu/kernel/target.h"

enum { KERNEL_DATA_SIZE = 1024, KERNEL_OUTPUT_SIZE = 64 << 10 };

// The kernel's parameters are data that it reads and writes, its output, and four numbers. Its
// other results are left in the output. Reads of the data often end at its last byte.
kir_program random_kernel(arena *memory, const kir_target *target, uint64_t seed);

// Mostly numbers of a moderate size, whether read as floats or as doubles.
void fill_kernel_data(uint8_t *data, uint64_t seed);

#endif
