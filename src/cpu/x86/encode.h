// Turns one x86-64 instruction into bytes.
#ifndef HLORUN_CPU_X86_ENCODE_H
#define HLORUN_CPU_X86_ENCODE_H

#include "cpu/x86/ops.h"

enum { X86_RAX, X86_RCX, X86_RDX, X86_RBX, X86_RSP, X86_RBP, X86_RSI, X86_RDI, X86_R8, X86_R9 };

// Flipping the lowest bit negates a condition.
typedef enum {
  X86_BELOW = 2,
  X86_ABOVE_EQ,
  X86_EQUAL,
  X86_NOT_EQUAL,
  X86_BELOW_EQ,
  X86_ABOVE,
  X86_LESS = 12,
  X86_GREATER_EQ,
  X86_LESS_EQ,
  X86_GREATER,
} x86_condition;

typedef enum { X86_IN_REGISTER, X86_AT_BASE, X86_AT_RIP } x86_place;

// The r/m operand: a register, or memory at reg + index * scale + displacement.
typedef struct x86_operand {
  uint8_t place, reg;
  uint8_t index, scale;  // a scale of 0 means no index
  int32_t displacement;
} x86_operand;

typedef struct x86_insn {
  uint16_t op;
  uint8_t width;  // 4 or 8 for general registers; 16, 32 or 64 for vectors
  uint8_t reg, vvvv;
  uint8_t mask;  // 0 for none
  uint8_t condition;
  bool broadcast;
  x86_operand rm;
  int64_t imm;
} x86_insn;

static inline x86_operand x86_register(int reg) {
  return (x86_operand){.place = X86_IN_REGISTER, .reg = (uint8_t)reg};
}

static inline x86_operand x86_memory(int base, int32_t displacement) {
  return (x86_operand){.place = X86_AT_BASE, .reg = (uint8_t)base, .displacement = displacement};
}

// Encoding may write to this many bytes, though it uses at most 15.
enum { X86_ENCODE_ROOM = 24 };

// Uses EVEX only where VEX will not do. Returns the end of the instruction.
uint8_t *x86_encode(uint8_t *out, const x86_insn *insn);
int x86_immediate_size(const x86_insn *insn);

#endif
