// The AArch64 back end, for ARMv8.0 with NEON and the standard calling convention.
#ifndef HLORUN_CPU_AARCH64_AARCH64_H
#define HLORUN_CPU_AARCH64_AARCH64_H

#include "cpu/kernel/target.h"

// Generates code on any host.
kir_target aarch64_target(void);

#endif
