// The x86-64 back end, for the System V calling convention.
#ifndef HLORUN_CPU_X86_X86_H
#define HLORUN_CPU_X86_X86_H

#include "cpu/kernel/target.h"

typedef struct x86_processor {
  bool has_avx2;    // with FMA, BMI1, BMI2, LZCNT, POPCNT and F16C
  bool has_avx512;  // F, VL, DQ and BW
  int l1_bytes, l2_bytes;
} x86_processor;

// What the processor has and the operating system allows. Nothing, on other architectures.
x86_processor x86_host_processor(void);

// Generates code on any host.
kir_target x86_target(x86_processor processor);

#endif
