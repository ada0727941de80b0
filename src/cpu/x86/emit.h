// Emission: machine IR with its registers chosen becomes x86-64 code.
#ifndef HLORUN_CPU_X86_EMIT_H
#define HLORUN_CPU_X86_EMIT_H

#include "cpu/regalloc/function.h"
#include "cpu/x86/machine.h"

typedef struct x86_emitter {
  assembler as;
  bool has_avx512;
  LIST(mir_function_reference) function_references;
  LIST(size_t) patch_calls;
  // Of the function being emitted.
  const mir_insn *insns;
  LIST(size_t) returns;
  LIST(mir_patch) patches;
} x86_emitter;

mir_machine x86_machine(bool has_avx512);  // its context is an x86_emitter

// These take the allocator's register numbers.
static inline int number_of(int reg) {
  if (reg >= X86_FIRST_MASK) return reg - X86_FIRST_MASK;
  return reg >= X86_FIRST_VECTOR ? reg - X86_FIRST_VECTOR : reg;
}

static inline x86_operand in_register(int reg) { return x86_register(number_of(reg)); }

static inline x86_operand in_pool(int32_t offset) {
  return (x86_operand){.place = X86_AT_RIP, .displacement = offset};
}

void x86_load(x86_emitter *e, int to, x86_operand from, int size);
void x86_store(x86_emitter *e, x86_operand to, int from, int size);
void x86_set(x86_emitter *e, int to, int64_t value);

x86_operand x86_repeated_in_pool(x86_emitter *e, int64_t pattern, int size);
void x86_emit_operation(void *context, const mir_insn *insn, const mir_places *places);

// In patch.c: the stubs of a function, and the routine that those of all functions share.
void x86_emit_patches(x86_emitter *e);
void x86_emit_patch_routine(x86_emitter *e);

#endif
