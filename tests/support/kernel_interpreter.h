// Runs kernel IR one lane at a time, as kir.h words it: the reference for back ends.
#ifndef HLORUN_TESTS_KERNEL_INTERPRETER_H
#define HLORUN_TESTS_KERNEL_INTERPRETER_H

#include "cpu/kernel/kir.h"

// Calls external number `index`. Arguments and the result are given as their bits.
typedef uint64_t kernel_caller(int index, const uint64_t *arguments);

// Runs the entry function, which must not use KIR_FUNCTION, and gives its result.
int interpret_kernel(const kir_program *program, const uint64_t *parameters,
                     kernel_caller *call_external);

double float_from_bits(kir_element element, uint64_t bits);
uint64_t bits_from_float(kir_element element, double value);

#endif
