// Turns one A64 instruction into its word.
#ifndef HLORUN_CPU_AARCH64_ENCODE_H
#define HLORUN_CPU_AARCH64_ENCODE_H

#include "base/common.h"
#include "cpu/aarch64/ops.h"

// Flipping the lowest bit negates one.
typedef enum {
  A64_EQ,
  A64_NE,
  A64_HS,
  A64_LO,
  A64_MI,
  A64_PL,
  A64_VS,
  A64_VC,
  A64_HI,
  A64_LS,
  A64_GE,
  A64_LT,
  A64_GT,
  A64_LE,
} a64_condition;

// Where the size of a lane, and that of the vector, go.
typedef enum {
  A64_SIZING_FIXED,
  A64_SIZING_SF,        // bit 31, for 8 bytes
  A64_SIZING_SF_TWICE,  // and bit 22
  A64_SIZING_FLOAT,     // bit 22, for 8 bytes
  A64_SIZING_FLOATS,    // and Q
  A64_SIZING_LANE,      // bits 22 and 23
  A64_SIZING_LANES,     // and Q
  A64_SIZING_Q,         // bit 30, for a vector of 16 bytes
  A64_SIZING_Q_IF_WIDE,
  A64_SIZING_ACCESS,
} a64_sizing;

typedef enum {
  A64_IMM_NONE,
  A64_IMM_SHIFT,     // of the second source
  A64_IMM_ADDEND,    // see a64_is_addend
  A64_IMM_BITMASK,   // see a64_is_bitmask
  A64_IMM_HALFWORD,  // 16 bits, at any multiple of 16
  A64_IMM_LEFT,      // shift counts
  A64_IMM_RIGHT,
  A64_IMM_LANES_LEFT,
  A64_IMM_LANES_RIGHT,  // from 1
  A64_IMM_CONDITION,    // no immediate, but the condition
  A64_IMM_FACTOR_LANE,  // lane numbers
  A64_IMM_LANE,
  A64_IMM_LANE_SIZE,  // no immediate
  A64_IMM_BYTE,
  A64_IMM_OFFSET,  // see a64_is_offset
  A64_IMM_PAIR,    // a multiple of 8, from -512 to 504
  A64_IMM_FAR,     // within A64_FAR_REACH
  A64_IMM_NEAR,    // within A64_NEAR_REACH, with the condition
  A64_IMM_PLACE,   // within A64_NEAR_REACH
} a64_immediate;

enum { A64_NEAR_REACH = 1 << 20, A64_FAR_REACH = 1 << 27, A64_SP = 31 };

typedef struct a64_op_info {
  uint32_t bits;
  uint8_t sizing, immediate;
} a64_op_info;

extern const a64_op_info a64_ops[A64_OP_COUNT];

// Fields that the op lacks are zero. An op that changes the size of lanes has that of the narrower
// integer or the wider float.
typedef struct a64_insn {
  uint16_t op;
  uint8_t lane, bytes;  // the sizes of a lane or a scalar, and of a vector: 8 or 16
  uint8_t d, n, m, a;
  uint8_t condition;
  int64_t imm;
} a64_insn;

uint32_t a64_encode(const a64_insn *insn);

// 12 bits, at bit 0 or bit 12.
static inline bool a64_is_addend(int64_t n) { return !(n & ~0xFFF) || !(n & ~0xFFF000); }
// A repeated, rotated run of ones, in the low `size` bytes.
bool a64_is_bitmask(uint64_t bits, int size);
bool a64_is_offset(int64_t offset, int size);

#endif
