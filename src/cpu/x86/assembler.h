// A growing piece of x86-64 code, with jumps and a pool of constants that follows it.
#ifndef HLORUN_CPU_X86_ASSEMBLER_H
#define HLORUN_CPU_X86_ASSEMBLER_H

#include "base/arena.h"
#include "cpu/kernel/target.h"
#include "cpu/x86/encode.h"

typedef struct x86_bytes {
  uint8_t *data;
  size_t size, capacity;
} x86_bytes;

// Start with `x86_assembler as = {.memory = an_arena}`. Once that arena has failed, all calls are
// harmless and x86_finish reports it.
typedef struct x86_assembler {
  arena *memory;
  x86_bytes code, pool;
  LIST(uint32_t) pool_references;  // displacements that still lack the pool's place
  struct pool_entry *entries;      // recent constants, by hash
} x86_assembler;

enum { X86_UNCONDITIONAL = -1 };

void x86_reserve(x86_assembler *as, size_t size);  // only to save regrowing
// An operand at X86_AT_RIP has an offset into the pool as its displacement.
void x86_emit(x86_assembler *as, const x86_insn *insn);
void x86_align(x86_assembler *as, int alignment);

// The offset in the pool of these bytes, aligned to their size: a power of two up to 64.
int32_t x86_intern(x86_assembler *as, const void *bytes, int size);

// A reference is the end of an instruction whose last four bytes are a distance yet to be set.
size_t x86_jump_ahead(x86_assembler *as, int condition);
size_t x86_call_ahead(x86_assembler *as);
size_t x86_address_ahead(x86_assembler *as, int reg);
void x86_link(x86_assembler *as, size_t reference, size_t target);
void x86_jump_back(x86_assembler *as, int condition, size_t target);

hlorun_status x86_finish(x86_assembler *as, kir_code *out, hlorun_error *err);

// Shorthands for an instruction with reg and r/m, and with r/m and an immediate.
static inline void x86_emit_rm(x86_assembler *as, x86_op op, int width, int reg, x86_operand rm) {
  x86_emit(as, &(x86_insn){.op = op, .width = (uint8_t)width, .reg = (uint8_t)reg, .rm = rm});
}
static inline void x86_emit_imm(x86_assembler *as, x86_op op, int width, x86_operand rm,
                                int64_t imm) {
  x86_emit(as, &(x86_insn){.op = op, .width = (uint8_t)width, .rm = rm, .imm = imm});
}
static inline void x86_emit_bare(x86_assembler *as, x86_op op) {
  x86_emit(as, &(x86_insn){.op = op});
}

#endif
