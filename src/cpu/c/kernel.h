// Kernel IR as C source.
//
// A file starts with c_write_prelude. Then, for each target, it has c_write_target_prelude and the
// kernels, under a preprocessor condition if there are several targets. All names at file scope
// start with hl_ or HL_.
#ifndef HLORUN_CPU_C_KERNEL_H
#define HLORUN_CPU_C_KERNEL_H

#include "cpu/kernel/target.h"

// From the fastest to the most portable.
typedef enum { C_AVX512, C_AVX2, C_SIMD128, C_PLAIN, C_TARGET_COUNT } c_target;

// What lowering gets to see. It has no `generate`.
const kir_target *c_kir_target(c_target target);
// A preprocessor condition that holds where the compiler's flags allow the target.
const char *c_target_condition(c_target target);

void c_write_prelude(text_buffer *out);
// A target that is `forced` turns its instructions on, whatever the compiler's flags.
void c_write_target_prelude(text_buffer *out, c_target target, bool forced);

// Writes `static int NAME(const uint64_t *p)`, where p holds the parameters. `addresses` has an
// expression for each of the program's data, which may use p. Externals must be declared already.
// The program has one function.
hlorun_status c_write_kernel(text_buffer *out, c_target target, const kir_program *program,
                             const char *name, const char *const *addresses, hlorun_error *err);

// Defines a constant `name` with these bytes, whose address is HL_ADDRESS(&name).
void c_write_data(text_buffer *out, const char *name, kir_data data, bool is_plain);

#endif
