#include "cpu/x86/assembler.h"

#include <string.h>

#include "cpu/kernel/executable.h"

enum { POOL_ALIGNMENT = 64 };
enum { LARGEST_PART = 1 << 30 };  // so that every distance fits 32 bits

void x86_emit(assembler *as, const x86_insn *insn) {
  if (!assembler_has_room(as, &as->code, X86_ENCODE_ROOM)) return;
  as->code.size = (size_t)(x86_encode(as->code.data + as->code.size, insn) - as->code.data);
  if (insn->rm.place != X86_AT_RIP) return;
  size_t field = as->code.size - (size_t)x86_immediate_size(insn) - sizeof(int32_t);
  int32_t distance = (int32_t)(insn->rm.displacement - (int64_t)as->code.size);
  memcpy(as->code.data + field, &distance, sizeof distance);
  (void)LIST_PUSH(as->memory, &as->pool_references, (uint32_t)field);
}

void x86_align(assembler *as, int alignment) {
  static const uint8_t nops[][8] = {{0x90},
                                    {0x66, 0x90},
                                    {0x0F, 0x1F, 0x00},
                                    {0x0F, 0x1F, 0x40},
                                    {0x0F, 0x1F, 0x44},
                                    {0x66, 0x0F, 0x1F, 0x44},
                                    {0x0F, 0x1F, 0x80},
                                    {0x0F, 0x1F, 0x84}};
  for (size_t left = -as->code.size & (size_t)(alignment - 1); left > 0;) {
    size_t size = left < COUNT_OF(nops) ? left : COUNT_OF(nops);
    assembler_append(as, nops[size - 1], size);
    left -= size;
  }
}

size_t x86_jump_ahead(assembler *as, int condition) {
  if (condition == X86_UNCONDITIONAL)
    assembler_append(as, (uint8_t[5]){0xE9}, 5);
  else
    assembler_append(as, (uint8_t[6]){0x0F, (uint8_t)(0x80 + condition)}, 6);
  return as->code.size;
}

size_t x86_call_ahead(assembler *as) {
  assembler_append(as, (uint8_t[5]){0xE8}, 5);
  return as->code.size;
}

size_t x86_address_ahead(assembler *as, int reg) {
  uint8_t bytes[X86_ENCODE_ROOM];
  x86_insn lea = {.op = X86_LEA, .width = 8, .reg = (uint8_t)reg, .rm.place = X86_AT_RIP};
  assembler_append(as, bytes, (size_t)(x86_encode(bytes, &lea) - bytes));
  return as->code.size;
}

void x86_link(assembler *as, size_t reference, size_t target) {
  if (as->memory->failed) return;
  int32_t distance = (int32_t)((int64_t)target - (int64_t)reference);
  memcpy(as->code.data + reference - sizeof distance, &distance, sizeof distance);
}

void x86_jump_back(assembler *as, int condition, size_t target) {
  int64_t distance = (int64_t)target - (int64_t)as->code.size - 2;
  uint8_t opcode = condition == X86_UNCONDITIONAL ? 0xEB : (uint8_t)(0x70 + condition);
  if (distance >= INT8_MIN)
    assembler_append(as, (uint8_t[]){opcode, (uint8_t)distance}, 2);
  else
    x86_link(as, x86_jump_ahead(as, condition), target);
}

hlorun_status x86_finish(assembler *as, kir_code *out, hlorun_error *err) {
  if (as->code.size > LARGEST_PART || as->pool.size > LARGEST_PART)
    return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
                "the program needs over 1 GB of machine code; use the eval engine");
  x86_align(as, POOL_ALIGNMENT);
  uint32_t pool_start = (uint32_t)as->code.size;
  if (as->pool.size > 0) assembler_append(as, as->pool.data, as->pool.size);
  if (as->memory->failed) return FAIL_NO_MEMORY(err);
  for (int i = 0; i < as->pool_references.count; i++) {
    uint8_t *field = as->code.data + as->pool_references.items[i];
    uint32_t distance = 0;
    memcpy(&distance, field, sizeof distance);
    distance += pool_start;
    memcpy(field, &distance, sizeof distance);
  }
  return kir_code_create(as->code.data, as->code.size, out, err);
}
