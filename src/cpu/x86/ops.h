// The x86-64 instructions that the back end emits, and how each is encoded.
#ifndef HLORUN_CPU_X86_OPS_H
#define HLORUN_CPU_X86_OPS_H

#include "base/common.h"

// Which fields hold the operands, destination first.
typedef enum {
  X86_BARE,
  X86_O,    // the low bits of the opcode
  X86_M,    // r/m, with a digit in reg
  X86_RM,   // reg, r/m
  X86_MR,   // r/m, reg
  X86_VM,   // vvvv, r/m, with a digit in reg
  X86_RVM,  // reg, vvvv, r/m
} x86_layout;

// The bytes of a memory operand, besides plain numbers. 0 means that r/m must be a register.
enum { X86_FULL = 0x81, X86_HALF = 0x82, X86_QUARTER = 0x84 };

enum {
  X86_VEX = 1 << 0,
  X86_EVEX = 1 << 1,
  X86_W = 1 << 2,
  X86_EVEX_W = 1 << 3,  // W is set under EVEX only
  X86_SIZED = 1 << 4,   // W is set for a width of 8
  X86_L = 1 << 5,       // VEX.L is set, though this is no vector
  X86_BCST = 1 << 6,    // EVEX can broadcast an element from memory: of 8 bytes with W, else of 4
  X86_IMM8 = 1 << 7,
  X86_IMM32 = 1 << 8,   // of 64 bits in layout O at a width of 8
  X86_SHORT = 1 << 9,   // has a form with an 8-bit immediate, two opcodes on
  X86_CC = 1 << 10,     // a condition is added to the opcode
  X86_BYTE = 1 << 11,   // has a byte register
  X86_TIED = 1 << 12,   // the destination is also the first source
  X86_SWAPS = 1 << 13,  // commutative
  X86_AVX = X86_VEX | X86_EVEX,
  X86_DWORDS = X86_AVX | X86_BCST,
  X86_QWORDS = X86_DWORDS | X86_EVEX_W,
  X86_DWORDS_512 = X86_EVEX | X86_BCST,
  X86_QWORDS_512 = X86_DWORDS_512 | X86_W,
};

// A code is 0xDPPMOO: the digit, the prefix byte, the map (1: 0F, 2: 0F38, 3: 0F3A) and the opcode.
//
// Operands are as an assembler writes them, a letter each, with r/m as a capital:
//   r: general register of the width    b, w, d, q: of 1, 2, 4 and 8 bytes    k: mask register
//   v: vector of the width    h: of half of it    x, y: xmm and ymm    M: memory only
//
// A family has its members in a fixed order: see x86_float_op and x86_sized_op.
// clang-format off
#define X86_FLOAT_FAMILY(X, id, name, code, traits)                                                \
  X(id##PS, name "ps", "vvV", RVM, code, X86_FULL, X86_DWORDS | (traits))                          \
  X(id##PD, name "pd", "vvV", RVM, 0x66000 | (code), X86_FULL, X86_QWORDS | (traits))              \
  X(id##SS, name "ss", "xxX", RVM, 0xF3000 | (code), 4, X86_AVX | (traits))                        \
  X(id##SD, name "sd", "xxX", RVM, 0xF2000 | (code), 8, X86_AVX | X86_EVEX_W | (traits))
#define X86_FMA_FAMILY(X, id, name, code)                                                          \
  X(id##PS, name "ps", "vvV", RVM, code, X86_FULL, X86_DWORDS)                                     \
  X(id##PD, name "pd", "vvV", RVM, code, X86_FULL, X86_DWORDS | X86_W)                             \
  X(id##SS, name "ss", "xxX", RVM, (code) + 1, 4, X86_AVX)                                         \
  X(id##SD, name "sd", "xxX", RVM, (code) + 1, 8, X86_AVX | X86_W)
#define X86_FMA_ORDERS(X, id, name, code)                                                          \
  X86_FMA_FAMILY(X, id##132, name "132", code)                                                     \
  X86_FMA_FAMILY(X, id##213, name "213", (code) + 0x10)                                            \
  X86_FMA_FAMILY(X, id##231, name "231", (code) + 0x20)
#define X86_BITS_FAMILY(X, id, name, code, traits)                                                 \
  X(id##PS, name "ps", "vvV", RVM, code, X86_FULL, X86_DWORDS | (traits))                          \
  X(id##PD, name "pd", "vvV", RVM, 0x66000 | (code), X86_FULL, X86_QWORDS | (traits))
#define X86_INTEGER_FAMILY(X, id, name, code)                                                      \
  X(id##D, name "d", "vvV", RVM, code, X86_FULL, X86_DWORDS | X86_SWAPS)                           \
  X(id##Q, name "q", "vvV", RVM, code, X86_FULL, X86_QWORDS_512 | X86_SWAPS)
#define X86_ALU(X, id, name, digit, traits)                                                        \
  X(id, name, "rR", RM, (digit) << 3 | 3, X86_FULL, X86_SIZED | (traits))                          \
  X(id##_IMM, name, "R", M, (digit) << 20 | 0x81, X86_FULL,                                        \
    X86_SIZED | X86_IMM32 | X86_SHORT | ((traits) & X86_TIED))

#define X86_OPS(X) /* id, mnemonic, operands, layout, code, memory, traits */                      \
  /* General registers. */                                                                         \
  X(MOV, "mov", "rR", RM, 0x8B, X86_FULL, X86_SIZED)                                               \
  X(MOV_STORE, "mov", "Rr", MR, 0x89, X86_FULL, X86_SIZED)                                         \
  X(MOV_STORE8, "mov", "Mb", MR, 0x88, 1, X86_BYTE)                                                \
  X(MOV_STORE16, "mov", "Mw", MR, 0x66089, 2, 0)                                                   \
  X(MOV_IMM, "mov", "Q", M, 0xC7, 8, X86_W | X86_IMM32)                                            \
  X(MOV_FULL_IMM, "mov", "r", O, 0xB8, 0, X86_SIZED | X86_IMM32)                                   \
  X(MOVSX8, "movsx", "dB", RM, 0x1BE, 1, X86_BYTE)                                                 \
  X(MOVZX8, "movzx", "dB", RM, 0x1B6, 1, X86_BYTE)                                                 \
  X(MOVSX16, "movsx", "dW", RM, 0x1BF, 2, 0)                                                       \
  X(MOVZX16, "movzx", "dW", RM, 0x1B7, 2, 0)                                                       \
  X(MOVSXD, "movsxd", "qD", RM, 0x63, 4, X86_W)                                                    \
  X(LEA, "lea", "rM", RM, 0x8D, X86_FULL, X86_SIZED)                                               \
  X86_ALU(X, ADD, "add", 0, X86_TIED | X86_SWAPS)                                                  \
  X86_ALU(X, OR, "or", 1, X86_TIED | X86_SWAPS)                                                    \
  X86_ALU(X, AND, "and", 4, X86_TIED | X86_SWAPS)                                                  \
  X86_ALU(X, SUB, "sub", 5, X86_TIED)                                                              \
  X86_ALU(X, XOR, "xor", 6, X86_TIED | X86_SWAPS)                                                  \
  X86_ALU(X, CMP, "cmp", 7, 0)                                                                     \
  X(TEST_IMM, "test", "R", M, 0xF7, X86_FULL, X86_SIZED | X86_IMM32)                               \
  X(IMUL, "imul", "rR", RM, 0x1AF, X86_FULL, X86_SIZED | X86_TIED | X86_SWAPS)                     \
  X(IMUL_IMM, "imul", "rR", RM, 0x69, X86_FULL, X86_SIZED | X86_IMM32 | X86_SHORT)                 \
  X(NEG, "neg", "R", M, 0x3000F7, X86_FULL, X86_SIZED | X86_TIED)                                  \
  X(MUL, "mul", "R", M, 0x4000F7, X86_FULL, X86_SIZED)                                             \
  X(DIV, "div", "R", M, 0x6000F7, X86_FULL, X86_SIZED)                                             \
  X(IDIV, "idiv", "R", M, 0x7000F7, X86_FULL, X86_SIZED)                                           \
  X(CDQ, "cdq", "", BARE, 0x99, 0, 0)                                                              \
  X(CQO, "cqo", "", BARE, 0x99, 0, X86_W)                                                          \
  X(SHL_IMM, "shl", "R", M, 0x4000C1, X86_FULL, X86_SIZED | X86_IMM8 | X86_TIED)                   \
  X(SHR_IMM, "shr", "R", M, 0x5000C1, X86_FULL, X86_SIZED | X86_IMM8 | X86_TIED)                   \
  X(SAR_IMM, "sar", "R", M, 0x7000C1, X86_FULL, X86_SIZED | X86_IMM8 | X86_TIED)                   \
  X(SHLX, "shlx", "rRr", RVM, 0x662F7, X86_FULL, X86_VEX | X86_SIZED)                              \
  X(SHRX, "shrx", "rRr", RVM, 0xF22F7, X86_FULL, X86_VEX | X86_SIZED)                              \
  X(SARX, "sarx", "rRr", RVM, 0xF32F7, X86_FULL, X86_VEX | X86_SIZED)                              \
  X(RORX, "rorx", "rR", RM, 0xF23F0, X86_FULL, X86_VEX | X86_SIZED | X86_IMM8)                     \
  X(ANDN, "andn", "rrR", RVM, 0x2F2, X86_FULL, X86_VEX | X86_SIZED)                                \
  X(POPCNT, "popcnt", "rR", RM, 0xF31B8, X86_FULL, X86_SIZED)                                      \
  X(LZCNT, "lzcnt", "rR", RM, 0xF31BD, X86_FULL, X86_SIZED)                                        \
  X(CMOV, "cmov", "rR", RM, 0x140, X86_FULL, X86_SIZED | X86_CC | X86_TIED)                        \
  X(SET, "set", "B", M, 0x190, 1, X86_CC | X86_BYTE)                                               \
  X(PUSH, "push", "q", O, 0x50, 0, 0)                                                              \
  X(POP, "pop", "q", O, 0x58, 0, 0)                                                                \
  X(CALL, "call", "Q", M, 0x2000FF, 8, 0)                                                          \
  X(RET, "ret", "", BARE, 0xC3, 0, 0)                                                              \
  X(PREFETCH, "prefetcht1", "M", M, 0x200118, 1, 0)                                                \
  /* Vector moves. */                                                                              \
  X(VZEROUPPER, "vzeroupper", "", BARE, 0x177, 0, X86_VEX)                                         \
  X(VMOVUPS, "vmovups", "vV", RM, 0x110, X86_FULL, X86_AVX)                                        \
  X(VMOVUPS_STORE, "vmovups", "Mv", MR, 0x111, X86_FULL, X86_AVX)                                  \
  X(VMOVNTPS, "vmovntps", "Mv", MR, 0x12B, X86_FULL, X86_AVX)                                      \
  X(VMOVSS, "vmovss", "xM", RM, 0xF3110, 4, X86_AVX)                                               \
  X(VMOVSD, "vmovsd", "xM", RM, 0xF2110, 8, X86_AVX | X86_EVEX_W)                                  \
  X(VMOVSS_STORE, "vmovss", "Mx", MR, 0xF3111, 4, X86_AVX)                                         \
  X(VMOVSD_STORE, "vmovsd", "Mx", MR, 0xF2111, 8, X86_AVX | X86_EVEX_W)                            \
  X(VMOVD, "vmovd", "xD", RM, 0x6616E, 4, X86_AVX)                                                 \
  X(VMOVQ, "vmovq", "xQ", RM, 0x6616E, 8, X86_AVX | X86_W)                                         \
  X(VMOVD_OUT, "vmovd", "Dx", MR, 0x6617E, 0, X86_AVX)                                             \
  X(VMOVQ_OUT, "vmovq", "Qx", MR, 0x6617E, 0, X86_AVX | X86_W)                                     \
  X(VPINSRD, "vpinsrd", "xxD", RVM, 0x66322, 4, X86_AVX | X86_IMM8)                                \
  X(VPINSRQ, "vpinsrq", "xxQ", RVM, 0x66322, 8, X86_AVX | X86_W | X86_IMM8)                        \
  X(VPEXTRD, "vpextrd", "Dx", MR, 0x66316, 4, X86_AVX | X86_IMM8)                                  \
  X(VPEXTRQ, "vpextrq", "Qx", MR, 0x66316, 8, X86_AVX | X86_W | X86_IMM8)                          \
  X(VPEXTRW_STORE, "vpextrw", "Mx", MR, 0x66315, 2, X86_AVX | X86_IMM8)                            \
  /* Lanes. */                                                                                     \
  X(VBROADCASTSS, "vbroadcastss", "vX", RM, 0x66218, 4, X86_AVX)                                   \
  X(VPBROADCASTQ, "vpbroadcastq", "vX", RM, 0x66259, 8, X86_AVX | X86_EVEX_W)                      \
  X(VINSERTPS, "vinsertps", "xxX", RVM, 0x66321, 4, X86_AVX | X86_IMM8)                            \
  X(VMOVHPS, "vmovhps", "xxX", RVM, 0x116, 8, X86_AVX)                                             \
  X(VINSERTF128, "vinsertf128", "vvX", RVM, 0x66318, 16, X86_AVX | X86_IMM8)                       \
  X(VEXTRACTF128, "vextractf128", "Xv", MR, 0x66319, 16, X86_AVX | X86_IMM8)                       \
  X(VINSERTF64X4, "vinsertf64x4", "vvY", RVM, 0x6631A, 32, X86_EVEX | X86_W | X86_IMM8)            \
  X(VEXTRACTF64X4, "vextractf64x4", "Yv", MR, 0x6631B, 32, X86_EVEX | X86_W | X86_IMM8)            \
  X(VUNPCKLPS, "vunpcklps", "vvV", RVM, 0x114, X86_FULL, X86_DWORDS)                               \
  X(VUNPCKHPS, "vunpckhps", "vvV", RVM, 0x115, X86_FULL, X86_DWORDS)                               \
  X(VSHUFPS, "vshufps", "vvV", RVM, 0x1C6, X86_FULL, X86_DWORDS | X86_IMM8)                        \
  X(VPSHUFD, "vpshufd", "vV", RM, 0x66170, X86_FULL, X86_DWORDS | X86_IMM8)                        \
  X(VPSHUFB, "vpshufb", "vvV", RVM, 0x66200, X86_FULL, X86_AVX)                                    \
  X(VBLENDPS, "vblendps", "vvV", RVM, 0x6630C, X86_FULL, X86_VEX | X86_IMM8)                       \
  X(VPERM2F128, "vperm2f128", "vvV", RVM, 0x66306, X86_FULL, X86_VEX | X86_IMM8)                   \
  X(VSHUFF32X4, "vshuff32x4", "vvV", RVM, 0x66323, X86_FULL, X86_DWORDS_512 | X86_IMM8)            \
  X(VPERMPD, "vpermpd", "vV", RM, 0x66301, X86_FULL, X86_DWORDS | X86_W | X86_IMM8)                \
  X(VPERMPS, "vpermps", "vvV", RVM, 0x66216, X86_FULL, X86_DWORDS)                                 \
  X(VPERMT2PS, "vpermt2ps", "vvV", RVM, 0x6627F, X86_FULL, X86_DWORDS_512)                         \
  /* Floats. */                                                                                    \
  X86_FLOAT_FAMILY(X, VADD, "vadd", 0x158, X86_SWAPS)                                              \
  X86_FLOAT_FAMILY(X, VMUL, "vmul", 0x159, X86_SWAPS)                                              \
  X86_FLOAT_FAMILY(X, VSUB, "vsub", 0x15C, 0)                                                      \
  X86_FLOAT_FAMILY(X, VMIN, "vmin", 0x15D, 0)                                                      \
  X86_FLOAT_FAMILY(X, VDIV, "vdiv", 0x15E, 0)                                                      \
  X86_FLOAT_FAMILY(X, VMAX, "vmax", 0x15F, 0)                                                      \
  X(VSQRTPS, "vsqrtps", "vV", RM, 0x151, X86_FULL, X86_DWORDS)                                     \
  X(VSQRTPD, "vsqrtpd", "vV", RM, 0x66151, X86_FULL, X86_QWORDS)                                   \
  X(VSQRTSS, "vsqrtss", "xxX", RVM, 0xF3151, 4, X86_AVX)                                           \
  X(VSQRTSD, "vsqrtsd", "xxX", RVM, 0xF2151, 8, X86_AVX | X86_EVEX_W)                              \
  X(VROUNDPS, "vroundps", "vV", RM, 0x66308, X86_FULL, X86_DWORDS | X86_IMM8)                      \
  X(VROUNDPD, "vroundpd", "vV", RM, 0x66309, X86_FULL, X86_QWORDS | X86_IMM8)                      \
  X(VROUNDSS, "vroundss", "xxX", RVM, 0x6630A, 4, X86_AVX | X86_IMM8)                              \
  X(VROUNDSD, "vroundsd", "xxX", RVM, 0x6630B, 8, X86_AVX | X86_EVEX_W | X86_IMM8)                 \
  X86_FMA_ORDERS(X, VFMADD, "vfmadd", 0x66298)                                                     \
  X86_FMA_ORDERS(X, VFMSUB, "vfmsub", 0x6629A)                                                     \
  X86_FMA_ORDERS(X, VFNMADD, "vfnmadd", 0x6629C)                                                   \
  X86_FMA_ORDERS(X, VFNMSUB, "vfnmsub", 0x6629E)                                                   \
  X86_BITS_FAMILY(X, VAND, "vand", 0x154, X86_SWAPS)                                               \
  X86_BITS_FAMILY(X, VANDN, "vandn", 0x155, 0)                                                     \
  X86_BITS_FAMILY(X, VOR, "vor", 0x156, X86_SWAPS)                                                 \
  X86_BITS_FAMILY(X, VXOR, "vxor", 0x157, X86_SWAPS)                                               \
  /* Integers. */                                                                                  \
  X(VPADDD, "vpaddd", "vvV", RVM, 0x661FE, X86_FULL, X86_DWORDS | X86_SWAPS)                       \
  X(VPADDQ, "vpaddq", "vvV", RVM, 0x661D4, X86_FULL, X86_QWORDS | X86_SWAPS)                       \
  X(VPSUBD, "vpsubd", "vvV", RVM, 0x661FA, X86_FULL, X86_DWORDS)                                   \
  X(VPSUBQ, "vpsubq", "vvV", RVM, 0x661FB, X86_FULL, X86_QWORDS)                                   \
  X86_INTEGER_FAMILY(X, VPMULL, "vpmull", 0x66240)                                                 \
  X86_INTEGER_FAMILY(X, VPMINS, "vpmins", 0x66239)                                                 \
  X86_INTEGER_FAMILY(X, VPMINU, "vpminu", 0x6623B)                                                 \
  X86_INTEGER_FAMILY(X, VPMAXS, "vpmaxs", 0x6623D)                                                 \
  X86_INTEGER_FAMILY(X, VPMAXU, "vpmaxu", 0x6623F)                                                 \
  X(VPMULUDQ, "vpmuludq", "vvV", RVM, 0x661F4, X86_FULL, X86_QWORDS | X86_SWAPS)                   \
  X(VPSLLVD, "vpsllvd", "vvV", RVM, 0x66247, X86_FULL, X86_DWORDS)                                 \
  X(VPSLLVQ, "vpsllvq", "vvV", RVM, 0x66247, X86_FULL, X86_DWORDS | X86_W)                         \
  X(VPSRLVD, "vpsrlvd", "vvV", RVM, 0x66245, X86_FULL, X86_DWORDS)                                 \
  X(VPSRLVQ, "vpsrlvq", "vvV", RVM, 0x66245, X86_FULL, X86_DWORDS | X86_W)                         \
  X(VPSRAVD, "vpsravd", "vvV", RVM, 0x66246, X86_FULL, X86_DWORDS)                                 \
  X(VPSRAVQ, "vpsravq", "vvV", RVM, 0x66246, X86_FULL, X86_QWORDS_512)                             \
  X(VPSLLD, "vpslld", "vV", VM, 0x666172, 0, X86_AVX | X86_IMM8)                                   \
  X(VPSLLQ, "vpsllq", "vV", VM, 0x666173, 0, X86_AVX | X86_EVEX_W | X86_IMM8)                      \
  X(VPSRLD, "vpsrld", "vV", VM, 0x266172, 0, X86_AVX | X86_IMM8)                                   \
  X(VPSRLQ, "vpsrlq", "vV", VM, 0x266173, 0, X86_AVX | X86_EVEX_W | X86_IMM8)                      \
  X(VPSRAD, "vpsrad", "vV", VM, 0x466172, 0, X86_AVX | X86_IMM8)                                   \
  X(VPSRAQ, "vpsraq", "vV", VM, 0x466172, 0, X86_EVEX | X86_W | X86_IMM8)                          \
  X(VPROLD, "vprold", "vV", VM, 0x166172, 0, X86_EVEX | X86_IMM8)                                  \
  X(VPROLQ, "vprolq", "vV", VM, 0x166172, 0, X86_EVEX | X86_W | X86_IMM8)                          \
  /* Conversions. The width is that of the wider side. */                                          \
  X(VPMOVSXBD, "vpmovsxbd", "vX", RM, 0x66221, X86_QUARTER, X86_AVX)                               \
  X(VPMOVZXBD, "vpmovzxbd", "vX", RM, 0x66231, X86_QUARTER, X86_AVX)                               \
  X(VPMOVSXWD, "vpmovsxwd", "vH", RM, 0x66223, X86_HALF, X86_AVX)                                  \
  X(VPMOVZXWD, "vpmovzxwd", "vH", RM, 0x66233, X86_HALF, X86_AVX)                                  \
  X(VPMOVSXDQ, "vpmovsxdq", "vH", RM, 0x66225, X86_HALF, X86_AVX)                                  \
  X(VPMOVZXDQ, "vpmovzxdq", "vH", RM, 0x66235, X86_HALF, X86_AVX)                                  \
  X(VPMOVDB, "vpmovdb", "Xv", MR, 0xF3231, X86_QUARTER, X86_EVEX)                                  \
  X(VPMOVDW, "vpmovdw", "Hv", MR, 0xF3233, X86_HALF, X86_EVEX)                                     \
  X(VPMOVQD, "vpmovqd", "Hv", MR, 0xF3235, X86_HALF, X86_EVEX)                                     \
  X(VCVTPS2PD, "vcvtps2pd", "vH", RM, 0x15A, X86_HALF, X86_DWORDS)                                 \
  X(VCVTPD2PS, "vcvtpd2ps", "hV", RM, 0x6615A, X86_FULL, X86_QWORDS)                               \
  X(VCVTSS2SD, "vcvtss2sd", "xxX", RVM, 0xF315A, 4, X86_AVX)                                       \
  X(VCVTSD2SS, "vcvtsd2ss", "xxX", RVM, 0xF215A, 8, X86_AVX | X86_EVEX_W)                          \
  X(VCVTDQ2PS, "vcvtdq2ps", "vV", RM, 0x15B, X86_FULL, X86_DWORDS)                                 \
  X(VCVTDQ2PD, "vcvtdq2pd", "vH", RM, 0xF31E6, X86_HALF, X86_DWORDS)                               \
  X(VCVTQQ2PS, "vcvtqq2ps", "hV", RM, 0x15B, X86_FULL, X86_QWORDS_512)                             \
  X(VCVTQQ2PD, "vcvtqq2pd", "vV", RM, 0xF31E6, X86_FULL, X86_QWORDS_512)                           \
  X(VCVTTPS2DQ, "vcvttps2dq", "vV", RM, 0xF315B, X86_FULL, X86_DWORDS)                             \
  X(VCVTTPD2DQ, "vcvttpd2dq", "hV", RM, 0x661E6, X86_FULL, X86_QWORDS)                             \
  X(VCVTTPS2QQ, "vcvttps2qq", "vH", RM, 0x6617A, X86_HALF, X86_DWORDS_512)                         \
  X(VCVTTPD2QQ, "vcvttpd2qq", "vV", RM, 0x6617A, X86_FULL, X86_QWORDS_512)                         \
  X(VCVTSI2SS, "vcvtsi2ss", "xxR", RVM, 0xF312A, X86_FULL, X86_AVX | X86_SIZED)                    \
  X(VCVTSI2SD, "vcvtsi2sd", "xxR", RVM, 0xF212A, X86_FULL, X86_AVX | X86_SIZED)                    \
  X(VCVTTSS2SI, "vcvttss2si", "rX", RM, 0xF312C, 4, X86_AVX | X86_SIZED)                           \
  X(VCVTTSD2SI, "vcvttsd2si", "rX", RM, 0xF212C, 8, X86_AVX | X86_SIZED)                           \
  X(VCVTPH2PS, "vcvtph2ps", "vH", RM, 0x66213, X86_HALF, X86_AVX)                                  \
  X(VCVTPS2PH, "vcvtps2ph", "Hv", MR, 0x6631D, X86_HALF, X86_AVX | X86_IMM8)                       \
  /* Comparisons into flags and into vectors. */                                                   \
  X(VUCOMISS, "vucomiss", "xX", RM, 0x12E, 4, X86_AVX)                                             \
  X(VUCOMISD, "vucomisd", "xX", RM, 0x6612E, 8, X86_AVX | X86_EVEX_W)                              \
  X(VCMPPS, "vcmpps", "vvV", RVM, 0x1C2, X86_FULL, X86_VEX | X86_IMM8)                             \
  X(VCMPPD, "vcmppd", "vvV", RVM, 0x661C2, X86_FULL, X86_VEX | X86_IMM8)                           \
  X(VCMPSS, "vcmpss", "xxX", RVM, 0xF31C2, 4, X86_VEX | X86_IMM8)                                  \
  X(VCMPSD, "vcmpsd", "xxX", RVM, 0xF21C2, 8, X86_VEX | X86_IMM8)                                  \
  X(VPCMPEQD, "vpcmpeqd", "vvV", RVM, 0x66176, X86_FULL, X86_VEX | X86_SWAPS)                      \
  X(VPCMPEQQ, "vpcmpeqq", "vvV", RVM, 0x66229, X86_FULL, X86_VEX | X86_SWAPS)                      \
  X(VPCMPGTD, "vpcmpgtd", "vvV", RVM, 0x66166, X86_FULL, X86_VEX)                                  \
  X(VPCMPGTQ, "vpcmpgtq", "vvV", RVM, 0x66237, X86_FULL, X86_VEX)                                  \
  X(VBLENDVPS, "vblendvps", "vvVv", RVM, 0x6634A, X86_FULL, X86_VEX | X86_IMM8)                    \
  X(VMOVMSKPS, "vmovmskps", "dV", RM, 0x150, 0, X86_VEX)                                           \
  X(VMOVMSKPD, "vmovmskpd", "dV", RM, 0x66150, 0, X86_VEX)                                         \
  /* Mask registers. */                                                                            \
  X(KCMPPS, "vcmpps", "kvV", RVM, 0x1C2, X86_FULL, X86_DWORDS_512 | X86_IMM8)                      \
  X(KCMPPD, "vcmppd", "kvV", RVM, 0x661C2, X86_FULL, X86_QWORDS_512 | X86_IMM8)                    \
  X(KCMPSS, "vcmpss", "kxX", RVM, 0xF31C2, 4, X86_EVEX | X86_IMM8)                                 \
  X(KCMPSD, "vcmpsd", "kxX", RVM, 0xF21C2, 8, X86_EVEX | X86_W | X86_IMM8)                         \
  X(VPCMPD, "vpcmpd", "kvV", RVM, 0x6631F, X86_FULL, X86_DWORDS_512 | X86_IMM8)                    \
  X(VPCMPQ, "vpcmpq", "kvV", RVM, 0x6631F, X86_FULL, X86_QWORDS_512 | X86_IMM8)                    \
  X(VPCMPUD, "vpcmpud", "kvV", RVM, 0x6631E, X86_FULL, X86_DWORDS_512 | X86_IMM8)                  \
  X(VPCMPUQ, "vpcmpuq", "kvV", RVM, 0x6631E, X86_FULL, X86_QWORDS_512 | X86_IMM8)                  \
  X(VBLENDMPS, "vblendmps", "vvV", RVM, 0x66265, X86_FULL, X86_DWORDS_512)                         \
  X(VBLENDMPD, "vblendmpd", "vvV", RVM, 0x66265, X86_FULL, X86_QWORDS_512)                         \
  X(KMOV, "kmovw", "kK", RM, 0x190, 2, X86_VEX)                                                    \
  X(KMOV_STORE, "kmovw", "Mk", MR, 0x191, 2, X86_VEX)                                              \
  X(KMOV_IN, "kmovw", "kD", RM, 0x192, 0, X86_VEX)                                                 \
  X(KMOV_OUT, "kmovw", "dK", RM, 0x193, 0, X86_VEX)                                                \
  X(KAND, "kandw", "kkK", RVM, 0x141, 0, X86_VEX | X86_L)                                          \
  X(KANDN, "kandnw", "kkK", RVM, 0x142, 0, X86_VEX | X86_L)                                        \
  X(KOR, "korw", "kkK", RVM, 0x145, 0, X86_VEX | X86_L)                                            \
  X(KXNOR, "kxnorw", "kkK", RVM, 0x146, 0, X86_VEX | X86_L)                                        \
  X(KXOR, "kxorw", "kkK", RVM, 0x147, 0, X86_VEX | X86_L)                                          \
  X(KUNPCK, "kunpckbw", "kkK", RVM, 0x6614B, 0, X86_VEX | X86_L)                                   \
  X(KSHIFTL, "kshiftlw", "kK", RM, 0x66332, 0, X86_VEX | X86_W | X86_IMM8)                         \
  X(KSHIFTR, "kshiftrw", "kK", RM, 0x66330, 0, X86_VEX | X86_W | X86_IMM8)
// clang-format on

#define X86_AS_ENUM(id, ...) X86_##id,
typedef enum { X86_NO_OP, X86_OPS(X86_AS_ENUM) X86_OP_COUNT } x86_op;

typedef struct x86_op_info {
  uint32_t code;
  uint16_t traits;
  uint8_t layout, memory;
} x86_op_info;

extern const x86_op_info x86_ops[X86_OP_COUNT];

// The member of a family of four (PS, PD, SS, SD), from the first.
static inline x86_op x86_float_op(x86_op first, int element_size, bool is_scalar) {
  return (x86_op)(first + (element_size == 8) + 2 * is_scalar);
}

// The member of a family of two (D and Q, PS and PD, or SS and SD), from the first.
static inline x86_op x86_sized_op(x86_op first, int element_size) {
  return (x86_op)(first + (element_size == 8));
}

// The bytes of the op's memory operand, when it is not broadcast.
static inline int x86_memory_size(x86_op op, int width) {
  int memory = x86_ops[op].memory;
  return memory >= X86_FULL ? width >> ((memory & 7) >> 1) : memory;
}

static inline int x86_broadcast_size(x86_op op) {
  if (!(x86_ops[op].traits & X86_BCST)) return 0;
  return x86_ops[op].traits & (X86_W | X86_EVEX_W) ? 8 : 4;
}

#endif
