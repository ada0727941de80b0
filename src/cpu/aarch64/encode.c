#include "cpu/aarch64/encode.h"

#define AS_INFO(id, bits, sizing, immediate, ...) \
  [A64_##id] = {bits, A64_SIZING_##sizing, A64_IMM_##immediate},
const a64_op_info a64_ops[A64_OP_COUNT] = {A64_OPS(AS_INFO)};

static uint32_t logarithm(unsigned size) { return (uint32_t)__builtin_ctz(size); }

static uint32_t size_bits(const a64_insn *insn) {
  uint32_t is_wide = insn->lane == 8, q = (uint32_t)(insn->bytes == 16) << 30;
  switch (a64_ops[insn->op].sizing) {
    case A64_SIZING_SF: return is_wide << 31;
    case A64_SIZING_SF_TWICE: return is_wide << 31 | is_wide << 22;
    case A64_SIZING_FLOAT: return is_wide << 22;
    case A64_SIZING_FLOATS: return is_wide << 22 | q;
    case A64_SIZING_LANE: return logarithm(insn->lane) << 22;
    case A64_SIZING_LANES: return logarithm(insn->lane) << 22 | q;
    case A64_SIZING_Q: return q;
    case A64_SIZING_Q_IF_WIDE: return is_wide << 30;
    case A64_SIZING_ACCESS: return insn->lane == 16 ? 1U << 23 : logarithm(insn->lane) << 30;
    default: return 0;
  }
}

static uint64_t rotate_right(uint64_t bits, int count) {
  return count ? bits >> count | bits << (64 - count) : bits;
}

// The 13 bits N:immr:imms, or -1.
static int32_t bitmask_field(uint64_t bits, int size) {
  if (size == 4) bits = (uint32_t)bits * UINT64_C(0x100000001);
  if (bits == 0 || bits == UINT64_MAX) return -1;
  int period = 2;
  while (period < 64 && rotate_right(bits, period) != bits) period *= 2;
  int start = __builtin_ctzll(bits & ~rotate_right(bits, 63));
  uint64_t run = rotate_right(bits, start) & UINT64_MAX >> (64 - period);
  if (run & (run + 1)) return -1;
  int ones = __builtin_popcountll(run);
  return (period == 64) << 12 | (period - start) % period << 6 | ((128 - 2 * period) & 63) |
         (ones - 1);
}

bool a64_is_bitmask(uint64_t bits, int size) { return bitmask_field(bits, size) >= 0; }

static bool is_scaled_offset(int64_t offset, int size) {
  return offset >= 0 && offset % size == 0 && offset / size < 4096;
}

bool a64_is_offset(int64_t offset, int size) {
  return is_scaled_offset(offset, size) || (offset >= -256 && offset < 256);
}

static uint32_t halfword_field(uint64_t bits) {
  uint32_t place = bits ? (uint32_t)__builtin_ctzll(bits) / 16 : 0;
  return place << 21 | (uint32_t)(bits >> 16 * place) << 5;
}

static uint32_t immediate_bits(const a64_insn *insn) {
  uint32_t n = (uint32_t)insn->imm, lane = insn->lane, width = 8 * lane;
  switch (a64_ops[insn->op].immediate) {
    case A64_IMM_SHIFT: return n << 10;
    case A64_IMM_ADDEND: return n > 0xFFF ? 1U << 22 | n >> 12 << 10 : n << 10;
    case A64_IMM_BITMASK: return (uint32_t)bitmask_field((uint64_t)insn->imm, insn->lane) << 10;
    case A64_IMM_HALFWORD: return halfword_field((uint64_t)insn->imm);
    case A64_IMM_LEFT: return (-n & (width - 1)) << 16 | (width - 1 - n) << 10;
    case A64_IMM_RIGHT: return n << 16 | (width - 1) << 10;
    case A64_IMM_LANES_LEFT: return (width + n) << 16;
    case A64_IMM_LANES_RIGHT: return (2 * width - n) << 16;
    case A64_IMM_CONDITION: return (uint32_t)insn->condition << 12;
    case A64_IMM_FACTOR_LANE: return lane == 8 ? n << 11 : n >> 1 << 11 | (n & 1) << 21;
    case A64_IMM_LANE: return (2 * n + 1) * lane << 16;
    case A64_IMM_LANE_SIZE: return lane << 16;
    case A64_IMM_BYTE: return n << 11;
    case A64_IMM_OFFSET:
      return is_scaled_offset(insn->imm, insn->lane) ? 1U << 24 | n / lane << 10
                                                     : (n & 0x1FF) << 12;
    case A64_IMM_PAIR: return (n >> 3 & 0x7F) << 15;
    case A64_IMM_FAR: return n >> 2 & 0x3FFFFFF;
    case A64_IMM_NEAR: return (n >> 2 & 0x7FFFF) << 5 | insn->condition;
    case A64_IMM_PLACE: return (n & 3) << 29 | (n >> 2 & 0x7FFFF) << 5;
    default: return 0;
  }
}

uint32_t a64_encode(const a64_insn *insn) {
  uint32_t registers =
      insn->d | (uint32_t)insn->n << 5 | (uint32_t)insn->a << 10 | (uint32_t)insn->m << 16;
  return a64_ops[insn->op].bits | size_bits(insn) | immediate_bits(insn) | registers;
}
