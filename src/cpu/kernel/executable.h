// Memory that holds machine code. It is never writable and executable at once.
#ifndef HLORUN_CPU_KERNEL_EXECUTABLE_H
#define HLORUN_CPU_KERNEL_EXECUTABLE_H

#include "cpu/kernel/target.h"

// Copies position-independent code to the start of fresh pages. Fails with HLORUN_SYSTEM_ERROR
// where the system does not let a process make code.
hlorun_status kir_code_create(const void *bytes, size_t size, kir_code *out, hlorun_error *err);
// Fails as that would, and makes nothing.
hlorun_status kir_code_probe(hlorun_error *err);

#endif
