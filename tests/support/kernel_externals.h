// C functions for random kernels to call.
#ifndef HLORUN_TESTS_KERNEL_EXTERNALS_H
#define HLORUN_TESTS_KERNEL_EXTERNALS_H

#include "cpu/kernel/kir.h"

enum { KERNEL_EXTERNALS = 4, KERNEL_SIGNATURE_SIZE = 8 };

// The first is from float to float, and the second from double to double.
extern const kir_external kernel_externals[KERNEL_EXTERNALS];
// The result, the arguments, then KIR_VOID.
extern const kir_element kernel_signatures[KERNEL_EXTERNALS][KERNEL_SIGNATURE_SIZE];

uint64_t call_kernel_external(int index, const uint64_t *arguments);  // a kernel_caller

#endif
