#include "cpu/x86/assembler.h"

#include <string.h>

#include "cpu/kernel/executable.h"

enum { POOL_ENTRIES = 1024, POOL_ALIGNMENT = 64 };
enum { LARGEST_PART = 1 << 30 };  // so that every distance fits 32 bits

typedef struct pool_entry {
  int32_t offset, size;
} pool_entry;

static bool grow(x86_assembler *as, x86_bytes *bytes, size_t extra) {
  if (as->memory->failed) return false;
  size_t capacity = 2 * bytes->size + extra + 1024;
  uint8_t *data = arena_allocate_data(as->memory, capacity);
  if (!data) return false;
  if (bytes->size > 0) memcpy(data, bytes->data, bytes->size);
  bytes->data = data;
  bytes->capacity = capacity;
  return true;
}

static bool has_room(x86_assembler *as, x86_bytes *bytes, size_t extra) {
  return bytes->capacity - bytes->size >= extra || grow(as, bytes, extra);
}

static void append(x86_assembler *as, const void *bytes, size_t size) {
  if (!has_room(as, &as->code, size)) return;
  memcpy(as->code.data + as->code.size, bytes, size);
  as->code.size += size;
}

void x86_reserve(x86_assembler *as, size_t size) { has_room(as, &as->code, size); }

void x86_emit(x86_assembler *as, const x86_insn *insn) {
  if (!has_room(as, &as->code, X86_ENCODE_ROOM)) return;
  as->code.size = (size_t)(x86_encode(as->code.data + as->code.size, insn) - as->code.data);
  if (insn->rm.place != X86_AT_RIP) return;
  size_t field = as->code.size - (size_t)x86_immediate_size(insn) - sizeof(int32_t);
  int32_t distance = (int32_t)(insn->rm.displacement - (int64_t)as->code.size);
  memcpy(as->code.data + field, &distance, sizeof distance);
  (void)LIST_PUSH(as->memory, &as->pool_references, (uint32_t)field);
}

void x86_align(x86_assembler *as, int alignment) {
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
    append(as, nops[size - 1], size);
    left -= size;
  }
}

int32_t x86_intern(x86_assembler *as, const void *bytes, int size) {
  if (!as->entries) as->entries = ARENA_ARRAY(as->memory, pool_entry, POOL_ENTRIES);
  if (!as->entries || !has_room(as, &as->pool, 2 * (size_t)size)) return 0;
  pool_entry *entry = &as->entries[hash_bytes(0, bytes, (size_t)size) % POOL_ENTRIES];
  if (entry->size == size && memcmp(as->pool.data + entry->offset, bytes, (size_t)size) == 0)
    return entry->offset;
  size_t padding = -as->pool.size & (size_t)(size - 1);
  memset(as->pool.data + as->pool.size, 0, padding);
  *entry = (pool_entry){(int32_t)(as->pool.size + padding), size};
  memcpy(as->pool.data + as->pool.size + padding, bytes, (size_t)size);
  as->pool.size += padding + (size_t)size;
  return entry->offset;
}

size_t x86_jump_ahead(x86_assembler *as, int condition) {
  if (condition == X86_UNCONDITIONAL)
    append(as, (uint8_t[5]){0xE9}, 5);
  else
    append(as, (uint8_t[6]){0x0F, (uint8_t)(0x80 + condition)}, 6);
  return as->code.size;
}

size_t x86_call_ahead(x86_assembler *as) {
  append(as, (uint8_t[5]){0xE8}, 5);
  return as->code.size;
}

size_t x86_address_ahead(x86_assembler *as, int reg) {
  uint8_t bytes[X86_ENCODE_ROOM];
  x86_insn lea = {.op = X86_LEA, .width = 8, .reg = (uint8_t)reg, .rm.place = X86_AT_RIP};
  append(as, bytes, (size_t)(x86_encode(bytes, &lea) - bytes));
  return as->code.size;
}

void x86_link(x86_assembler *as, size_t reference, size_t target) {
  if (as->memory->failed) return;
  int32_t distance = (int32_t)((int64_t)target - (int64_t)reference);
  memcpy(as->code.data + reference - sizeof distance, &distance, sizeof distance);
}

void x86_jump_back(x86_assembler *as, int condition, size_t target) {
  int64_t distance = (int64_t)target - (int64_t)as->code.size - 2;
  uint8_t opcode = condition == X86_UNCONDITIONAL ? 0xEB : (uint8_t)(0x70 + condition);
  if (distance >= INT8_MIN)
    append(as, (uint8_t[]){opcode, (uint8_t)distance}, 2);
  else
    x86_link(as, x86_jump_ahead(as, condition), target);
}

hlorun_status x86_finish(x86_assembler *as, kir_code *out, hlorun_error *err) {
  if (as->code.size > LARGEST_PART || as->pool.size > LARGEST_PART)
    return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
                "the program needs over 1 GB of machine code; use the eval engine");
  x86_align(as, POOL_ALIGNMENT);
  uint32_t pool_start = (uint32_t)as->code.size;
  if (as->pool.size > 0) append(as, as->pool.data, as->pool.size);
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
