// What lowering knows of a processor, and the way to its back end.
#ifndef HLORUN_CPU_KERNEL_TARGET_H
#define HLORUN_CPU_KERNEL_TARGET_H

#include "cpu/kernel/kir.h"

// Executable memory. The entry function is at its start.
typedef struct kir_code {
  void *memory;
  size_t size;
} kir_code;

typedef struct kir_target {
  const char *name;  // "avx2", "avx512", "neon"
  int vector_bytes, vector_registers;
  int l1_bytes, l2_bytes;  // of one core's data caches
  bool streams;            // it has KIR_MEM_STREAMED, and aligning long loops is worth their code
  // Asked about the ops from ADD to CLZ and the conversions, with the result's type and the first
  // operand's. The builder expands what is missing, lane by lane if it knows no better way. A
  // target has every scalar form but ROTL and the half conversions.
  bool (*has_op)(const struct kir_target *target, kir_op op, kir_type result, kir_type operand);
  hlorun_status (*generate)(const struct kir_target *target, const kir_program *program,
                            const hlorun_allocator *allocator, kir_code *out, hlorun_error *err);
} kir_target;

// The best target that this processor runs, no higher than `cap` ("avx2", "avx512"; NULL for
// any). Fails with HLORUN_UNSUPPORTED where there is none, and names the choices on a bad cap.
hlorun_status kir_host_target(const char *cap, kir_target *out, hlorun_error *err);

void kir_code_free(kir_code *code);  // accepts a zeroed one

#endif
