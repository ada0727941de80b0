#include "cpu/x86/encode.h"

#define AS_INFO(id, mnemonic, operands, layout, code, memory, traits) \
  [X86_##id] = {code, traits, X86_##layout, memory},
const x86_op_info x86_ops[X86_OP_COUNT] = {X86_OPS(AS_INFO)};

// What the prefixes hold. Register numbers are whole: each prefix takes the bits that it extends.
typedef struct fields {
  unsigned prefix, map;
  unsigned reg, vvvv, base, index;
  unsigned w;
} fields;

static bool fits_byte(int64_t n) { return n >= INT8_MIN && n <= INT8_MAX; }

// Writes all eight bytes, which compilers make one store, and keeps `size` of them.
static uint8_t *put_number(uint8_t *out, int64_t number, int size) {
  uint64_t bits = (uint64_t)number;
#pragma GCC unroll 8
  for (int i = 0; i < 8; i++) out[i] = (uint8_t)(bits >> 8 * i);
  return out + size;
}

static unsigned packed_prefix(unsigned prefix) {
  return (prefix == 0x66) + 2 * (prefix == 0xF3) + 3 * (prefix == 0xF2);
}

static uint8_t *put_legacy_prefix(uint8_t *out, const x86_insn *insn, const fields *f) {
  const x86_op_info *info = &x86_ops[insn->op];
  if (f->prefix) *out++ = (uint8_t)f->prefix;
  unsigned rex = f->w << 3 | (f->reg >> 3) << 2 | (f->index >> 3) << 1 | f->base >> 3;
  // Without a prefix, byte registers 4 to 7 are ah to bh.
  bool has_high_byte = info->layout == X86_MR
                           ? f->reg >= X86_RSP
                           : insn->rm.place == X86_IN_REGISTER && f->base >= X86_RSP;
  if (rex || ((info->traits & X86_BYTE) && has_high_byte)) *out++ = (uint8_t)(0x40 | rex);
  if (f->map) *out++ = 0x0F;
  return out;
}

static uint8_t *put_vex_prefix(uint8_t *out, const fields *f, unsigned is_long) {
  unsigned extensions = (f->reg >> 3) << 7 | (f->index >> 3) << 6 | (f->base >> 3) << 5;
  unsigned last = (~f->vvvv & 15) << 3 | is_long << 2 | packed_prefix(f->prefix);
  if (f->map == 1 && !f->w && !(extensions & 0x60)) {
    *out++ = 0xC5;
    *out++ = (uint8_t)((~extensions & 0x80) | last);
    return out;
  }
  *out++ = 0xC4;
  *out++ = (uint8_t)((~extensions & 0xE0) | f->map);
  *out++ = (uint8_t)(f->w << 7 | last);
  return out;
}

static uint8_t *put_evex_prefix(uint8_t *out, const x86_insn *insn, const fields *f) {
  unsigned x = insn->rm.place == X86_IN_REGISTER ? f->base >> 4 : f->index >> 3;
  unsigned extensions =
      (f->reg >> 3 & 1) << 7 | x << 6 | (f->base >> 3 & 1) << 5 | (f->reg >> 4) << 4;
  unsigned length = insn->width >> 5;
  *out++ = 0x62;
  *out++ = (uint8_t)((~extensions & 0xF0) | f->map);
  *out++ = (uint8_t)(f->w << 7 | (~f->vvvv & 15) << 3 | 4 | packed_prefix(f->prefix));
  *out++ =
      (uint8_t)(length << 5 | (unsigned)insn->broadcast << 4 | (~f->vvvv & 16) >> 1 | insn->mask);
  return out;
}

// A one-byte displacement counts in units of `unit`, a power of two.
static uint8_t *put_operand(uint8_t *out, unsigned reg, x86_operand rm, int unit) {
  enum { HAS_SIB = 4, NO_INDEX = 4, NO_BASE = 5 };
  unsigned reg_bits = (reg & 7) << 3;
  unsigned base = rm.reg & 7;
  if (rm.place == X86_IN_REGISTER) {
    *out++ = (uint8_t)(0xC0 | reg_bits | base);
    return out;
  }
  if (rm.place == X86_AT_RIP) {
    *out++ = (uint8_t)(reg_bits | NO_BASE);
    return put_number(out, rm.displacement, 4);
  }
  int32_t units = rm.displacement >> __builtin_ctz((unsigned)unit);
  bool is_absent = rm.displacement == 0 && base != NO_BASE;
  bool is_short = (rm.displacement & (unit - 1)) == 0 && fits_byte(units);
  unsigned mode = is_short ? 0x40 * !is_absent : 0x80;
  if (rm.scale || base == HAS_SIB) {
    unsigned index = rm.scale ? (unsigned)__builtin_ctz(rm.scale) << 3 | (rm.index & 7) : NO_INDEX;
    *out++ = (uint8_t)(mode | reg_bits | HAS_SIB);
    *out++ = (uint8_t)(index << 3 | base);
  } else {
    *out++ = (uint8_t)(mode | reg_bits | base);
  }
  return is_short ? put_number(out, units, !is_absent) : put_number(out, rm.displacement, 4);
}

int x86_immediate_size(const x86_insn *insn) {
  const x86_op_info *info = &x86_ops[insn->op];
  if (!(info->traits & X86_IMM32)) return (info->traits & X86_IMM8) != 0;
  if ((info->traits & X86_SHORT) && fits_byte(insn->imm)) return 1;
  return info->layout == X86_O ? insn->width : 4;
}

static fields fields_of(const x86_insn *insn) {
  const x86_op_info *info = &x86_ops[insn->op];
  fields f = {.prefix = info->code >> 12 & 0xFF,
              .map = info->code >> 8 & 0xF,
              .reg = insn->reg,
              .vvvv = insn->vvvv,
              .base = insn->rm.reg,
              .index = insn->rm.scale ? insn->rm.index : 0,
              .w = (info->traits & X86_W) || ((info->traits & X86_SIZED) && insn->width == 8)};
  if (info->layout == X86_M || info->layout == X86_VM) f.reg = info->code >> 20;
  return f;
}

static bool needs_evex(const x86_insn *insn, const fields *f) {
  return !(x86_ops[insn->op].traits & X86_VEX) || ((f->reg | f->vvvv | f->base) & 16) ||
         insn->width == 64 || insn->mask || insn->broadcast;
}

uint8_t *x86_encode(uint8_t *out, const x86_insn *insn) {
  const x86_op_info *info = &x86_ops[insn->op];
  fields f = fields_of(insn);
  int unit = 1;
  if (!(info->traits & X86_AVX)) {
    out = put_legacy_prefix(out, insn, &f);
  } else if (needs_evex(insn, &f)) {
    f.w |= (info->traits & X86_EVEX_W) != 0;
    out = put_evex_prefix(out, insn, &f);
    unit = insn->broadcast ? x86_broadcast_size(insn->op) : x86_memory_size(insn->op, insn->width);
  } else {
    out = put_vex_prefix(out, &f, insn->width == 32 || (info->traits & X86_L));
  }
  int immediate_size = x86_immediate_size(insn);
  unsigned opcode = info->code & 0xFF;
  if (info->traits & X86_CC) opcode += insn->condition;
  if ((info->traits & X86_SHORT) && immediate_size == 1) opcode += 2;
  if (info->layout == X86_O) opcode += f.base & 7;
  *out++ = (uint8_t)opcode;
  if (info->layout != X86_BARE && info->layout != X86_O)
    out = put_operand(out, f.reg, insn->rm, unit);
  return put_number(out, insn->imm, immediate_size);
}
