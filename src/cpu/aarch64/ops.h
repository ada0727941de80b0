// The A64 instructions that the back end uses.
//
// A row has the instruction's fixed bits, how its sizes and its immediate are added to them, the
// sum of the lane sizes that it takes, and its syntax. Only the encoder's test reads the last two,
// and it explains the syntax.
#ifndef HLORUN_CPU_AARCH64_OPS_H
#define HLORUN_CPU_AARCH64_OPS_H

// clang-format off
#define A64_OPS(X) /* id, bits, sizing, immediate, lane sizes, syntax */                           \
  /* General registers. */                                                                         \
  X(ADD, 0x0B000000, SF, SHIFT, 12, "add $rd, $rn, $rm, lsl $i")                                   \
  X(ADD_TO_STACK, 0x8B206000, FIXED, NONE, 8, "add $pd, $pn, $xm, uxtx")                           \
  X(SUB, 0x4B000000, SF, NONE, 12, "sub $rd, $rn, $rm")                                            \
  X(CMP, 0x6B00001F, SF, NONE, 12, "cmp $rn, $rm")                                                 \
  X(AND, 0x0A000000, SF, NONE, 12, "and $rd, $rn, $rm")                                            \
  X(BIC, 0x0A200000, SF, NONE, 12, "bic $rd, $rn, $rm")                                            \
  X(ORR, 0x2A000000, SF, NONE, 12, "orr $rd, $rn, $rm")                                            \
  X(EOR, 0x4A000000, SF, NONE, 12, "eor $rd, $rn, $rm")                                            \
  X(MOV, 0x2A0003E0, SF, NONE, 12, "mov $rd, $rm")                                                 \
  X(ADD_IMM, 0x11000000, SF, ADDEND, 12, "add $pd, $pn, $i")                                       \
  X(SUB_IMM, 0x51000000, SF, ADDEND, 12, "sub $pd, $pn, $i")                                       \
  X(CMP_IMM, 0x7100001F, SF, ADDEND, 12, "cmp $pn, $i")                                            \
  X(CMN_IMM, 0x3100001F, SF, ADDEND, 12, "cmn $pn, $i")                                            \
  X(AND_IMM, 0x12000000, SF, BITMASK, 12, "and $pd, $rn, $i")                                      \
  X(ORR_IMM, 0x32000000, SF, BITMASK, 12, "orr $pd, $rn, $i")                                      \
  X(EOR_IMM, 0x52000000, SF, BITMASK, 12, "eor $pd, $rn, $i")                                      \
  X(MOVZ, 0x52800000, SF, HALFWORD, 12, "movz $rd, $i")                                            \
  X(MOVN, 0x12800000, SF, HALFWORD, 12, "movn $rd, $i")                                            \
  X(MOVK, 0x72800000, SF, HALFWORD, 12, "movk $rd, $i")                                            \
  X(MUL, 0x1B007C00, SF, NONE, 12, "mul $rd, $rn, $rm")                                            \
  X(MSUB, 0x1B008000, SF, NONE, 12, "msub $rd, $rn, $rm, $ra")                                     \
  X(UMULH, 0x9BC07C00, FIXED, NONE, 8, "umulh $xd, $xn, $xm")                                      \
  X(UMULL, 0x9BA07C00, FIXED, NONE, 8, "umull $xd, $wn, $wm")                                      \
  X(SDIV, 0x1AC00C00, SF, NONE, 12, "sdiv $rd, $rn, $rm")                                          \
  X(UDIV, 0x1AC00800, SF, NONE, 12, "udiv $rd, $rn, $rm")                                          \
  X(LSL, 0x1AC02000, SF, NONE, 12, "lsl $rd, $rn, $rm")                                            \
  X(LSR, 0x1AC02400, SF, NONE, 12, "lsr $rd, $rn, $rm")                                            \
  X(ASR, 0x1AC02800, SF, NONE, 12, "asr $rd, $rn, $rm")                                            \
  X(LSL_IMM, 0x53000000, SF_TWICE, LEFT, 12, "lsl $rd, $rn, $i")                                   \
  X(LSR_IMM, 0x53000000, SF_TWICE, RIGHT, 12, "lsr $rd, $rn, $i")                                  \
  X(ASR_IMM, 0x13000000, SF_TWICE, RIGHT, 12, "asr $rd, $rn, $i")                                  \
  X(EXTR, 0x13800000, SF_TWICE, SHIFT, 12, "extr $rd, $rn, $rm, $i")                               \
  X(CLZ, 0x5AC01000, SF, NONE, 12, "clz $rd, $rn")                                                 \
  X(SXTW, 0x93407C00, FIXED, NONE, 8, "sxtw $xd, $wn")                                             \
  X(CSEL, 0x1A800000, SF, CONDITION, 12, "csel $rd, $rn, $rm, $c")                                 \
  X(CSET_UNLESS, 0x1A9F07E0, FIXED, CONDITION, 4, "csinc $wd, wzr, wzr, $c")                       \
  /* Scalar floats. */                                                                             \
  X(FADD, 0x1E202800, FLOAT, NONE, 12, "fadd $fd, $fn, $fm")                                       \
  X(FSUB, 0x1E203800, FLOAT, NONE, 12, "fsub $fd, $fn, $fm")                                       \
  X(FMUL, 0x1E200800, FLOAT, NONE, 12, "fmul $fd, $fn, $fm")                                       \
  X(FDIV, 0x1E201800, FLOAT, NONE, 12, "fdiv $fd, $fn, $fm")                                       \
  X(FSQRT, 0x1E21C000, FLOAT, NONE, 12, "fsqrt $fd, $fn")                                          \
  X(FMADD, 0x1F000000, FLOAT, NONE, 12, "fmadd $fd, $fn, $fm, $fa")                                \
  X(FMSUB, 0x1F008000, FLOAT, NONE, 12, "fmsub $fd, $fn, $fm, $fa")                                \
  X(FNMADD, 0x1F200000, FLOAT, NONE, 12, "fnmadd $fd, $fn, $fm, $fa")                              \
  X(FNMSUB, 0x1F208000, FLOAT, NONE, 12, "fnmsub $fd, $fn, $fm, $fa")                              \
  X(FRINTN, 0x1E244000, FLOAT, NONE, 12, "frintn $fd, $fn")                                        \
  X(FRINTM, 0x1E254000, FLOAT, NONE, 12, "frintm $fd, $fn")                                        \
  X(FRINTP, 0x1E24C000, FLOAT, NONE, 12, "frintp $fd, $fn")                                        \
  X(FRINTZ, 0x1E25C000, FLOAT, NONE, 12, "frintz $fd, $fn")                                        \
  X(FCMP, 0x1E202000, FLOAT, NONE, 12, "fcmp $fn, $fm")                                            \
  X(FCSEL, 0x1E200C00, FLOAT, CONDITION, 12, "fcsel $fd, $fn, $fm, $c")                            \
  X(FCVT_UP, 0x1E22C000, FIXED, NONE, 8, "fcvt $dd, $sn")                                          \
  X(FCVT_DOWN, 0x1E624000, FIXED, NONE, 4, "fcvt $sd, $dn")                                        \
  X(SCVTF_W, 0x1E220000, FLOAT, NONE, 12, "scvtf $fd, $wn")                                        \
  X(SCVTF_X, 0x9E220000, FLOAT, NONE, 12, "scvtf $fd, $xn")                                        \
  X(FCVTZS_W, 0x1E380000, FLOAT, NONE, 12, "fcvtzs $wd, $fn")                                      \
  X(FCVTZS_X, 0x9E380000, FLOAT, NONE, 12, "fcvtzs $xd, $fn")                                      \
  X(FMOV_IN, 0x1E270000, SF_TWICE, NONE, 12, "fmov $fd, $rn")                                      \
  X(FMOV_OUT, 0x1E260000, SF_TWICE, NONE, 12, "fmov $rd, $fn")                                     \
  /* Vectors of floats. */                                                                         \
  X(VFADD, 0x0E20D400, FLOATS, NONE, 12, "fadd $vd, $vn, $vm")                                     \
  X(VFSUB, 0x0EA0D400, FLOATS, NONE, 12, "fsub $vd, $vn, $vm")                                     \
  X(VFMUL, 0x2E20DC00, FLOATS, NONE, 12, "fmul $vd, $vn, $vm")                                     \
  X(VFDIV, 0x2E20FC00, FLOATS, NONE, 12, "fdiv $vd, $vn, $vm")                                     \
  X(VFSQRT, 0x2EA1F800, FLOATS, NONE, 12, "fsqrt $vd, $vn")                                        \
  X(VFNEG, 0x2EA0F800, FLOATS, NONE, 12, "fneg $vd, $vn")                                          \
  X(VFMLA, 0x0E20CC00, FLOATS, NONE, 12, "fmla $vd, $vn, $vm")                                     \
  X(VFMLS, 0x0EA0CC00, FLOATS, NONE, 12, "fmls $vd, $vn, $vm")                                     \
  X(VFMUL_LANE, 0x0F809000, FLOATS, FACTOR_LANE, 12, "fmul $vd, $vn, $em[$i]")                     \
  X(VFMLA_LANE, 0x0F801000, FLOATS, FACTOR_LANE, 12, "fmla $vd, $vn, $em[$i]")                     \
  X(VFMLS_LANE, 0x0F805000, FLOATS, FACTOR_LANE, 12, "fmls $vd, $vn, $em[$i]")                     \
  X(VFRINTN, 0x0E218800, FLOATS, NONE, 12, "frintn $vd, $vn")                                      \
  X(VFRINTM, 0x0E219800, FLOATS, NONE, 12, "frintm $vd, $vn")                                      \
  X(VFRINTP, 0x0EA18800, FLOATS, NONE, 12, "frintp $vd, $vn")                                      \
  X(VFRINTZ, 0x0EA19800, FLOATS, NONE, 12, "frintz $vd, $vn")                                      \
  X(VFCMEQ, 0x0E20E400, FLOATS, NONE, 12, "fcmeq $vd, $vn, $vm")                                   \
  X(VFCMGE, 0x2E20E400, FLOATS, NONE, 12, "fcmge $vd, $vn, $vm")                                   \
  X(VFCMGT, 0x2EA0E400, FLOATS, NONE, 12, "fcmgt $vd, $vn, $vm")                                   \
  X(VSCVTF, 0x0E21D800, FLOATS, NONE, 12, "scvtf $vd, $vn")                                        \
  X(VFCVTZS, 0x0EA1B800, FLOATS, NONE, 12, "fcvtzs $vd, $vn")                                      \
  X(VFCVTL, 0x0E217800, FLOAT, NONE, 12, "fcvtl $Vd, $hn")                                         \
  X(VFCVTN, 0x0E216800, FLOAT, NONE, 12, "fcvtn $hd, $Vn")                                         \
  /* Vectors of integers. */                                                                       \
  X(VADD, 0x0E208400, LANES, NONE, 15, "add $vd, $vn, $vm")                                        \
  X(VSUB, 0x2E208400, LANES, NONE, 15, "sub $vd, $vn, $vm")                                        \
  X(VMUL, 0x0E209C00, LANES, NONE, 7, "mul $vd, $vn, $vm")                                         \
  X(VNEG, 0x2E20B800, LANES, NONE, 15, "neg $vd, $vn")                                             \
  X(VUMULL, 0x2EA0C000, FIXED, NONE, 4, "umull $Wd, $Hn, $Hm")                                     \
  X(VUMULL2, 0x6EA0C000, FIXED, NONE, 4, "umull2 $Wd, $Vn, $Vm")                                   \
  X(VSMIN, 0x0E206C00, LANES, NONE, 7, "smin $vd, $vn, $vm")                                       \
  X(VSMAX, 0x0E206400, LANES, NONE, 7, "smax $vd, $vn, $vm")                                       \
  X(VUMIN, 0x2E206C00, LANES, NONE, 7, "umin $vd, $vn, $vm")                                       \
  X(VUMAX, 0x2E206400, LANES, NONE, 7, "umax $vd, $vn, $vm")                                       \
  X(VUSHL, 0x2E204400, LANES, NONE, 15, "ushl $vd, $vn, $vm")                                      \
  X(VSSHL, 0x0E204400, LANES, NONE, 15, "sshl $vd, $vn, $vm")                                      \
  X(VSHL_IMM, 0x0F005400, Q, LANES_LEFT, 15, "shl $vd, $vn, $i")                                   \
  X(VSLI, 0x2F005400, Q, LANES_LEFT, 15, "sli $vd, $vn, $i")                                       \
  X(VUSHR_IMM, 0x2F000400, Q, LANES_RIGHT, 15, "ushr $vd, $vn, $i")                                \
  X(VSSHR_IMM, 0x0F000400, Q, LANES_RIGHT, 15, "sshr $vd, $vn, $i")                                \
  X(VSXTL, 0x0F00A400, FIXED, LANES_LEFT, 7, "sshll $Wd, $Hn, $i")                                 \
  X(VUXTL, 0x2F00A400, FIXED, LANES_LEFT, 7, "ushll $Wd, $Hn, $i")                                 \
  X(VXTN, 0x0E212800, LANE, NONE, 7, "xtn $Hd, $Wn")                                               \
  X(VCLZ, 0x2E204800, LANES, NONE, 7, "clz $vd, $vn")                                              \
  X(VCNT, 0x0E205800, Q, NONE, 1, "cnt $bd, $bn")                                                  \
  X(VADDV, 0x4E31B800, LANE, NONE, 7, "addv $fd, $Vn")                                             \
  X(VCMEQ, 0x2E208C00, LANES, NONE, 15, "cmeq $vd, $vn, $vm")                                      \
  X(VCMGT, 0x0E203400, LANES, NONE, 15, "cmgt $vd, $vn, $vm")                                      \
  X(VCMGE, 0x0E203C00, LANES, NONE, 15, "cmge $vd, $vn, $vm")                                      \
  X(VCMHI, 0x2E203400, LANES, NONE, 15, "cmhi $vd, $vn, $vm")                                      \
  X(VCMHS, 0x2E203C00, LANES, NONE, 15, "cmhs $vd, $vn, $vm")                                      \
  /* Bits. */                                                                                      \
  X(VAND, 0x0E201C00, Q, NONE, 1, "and $bd, $bn, $bm")                                             \
  X(VBIC, 0x0E601C00, Q, NONE, 1, "bic $bd, $bn, $bm")                                             \
  X(VORR, 0x0EA01C00, Q, NONE, 1, "orr $bd, $bn, $bm")                                             \
  X(VEOR, 0x2E201C00, Q, NONE, 1, "eor $bd, $bn, $bm")                                             \
  X(VNOT, 0x2E205800, Q, NONE, 1, "not $bd, $bn")                                                  \
  X(VBSL, 0x2E601C00, Q, NONE, 1, "bsl $bd, $bn, $bm")                                             \
  X(VBIT, 0x2EA01C00, Q, NONE, 1, "bit $bd, $bn, $bm")                                             \
  X(VBIF, 0x2EE01C00, Q, NONE, 1, "bif $bd, $bn, $bm")                                             \
  X(VZERO, 0x6F00E400, FIXED, NONE, 8, "movi $Vd, 0")                                              \
  /* Lanes. */                                                                                     \
  X(VZIP1, 0x0E003800, LANES, NONE, 15, "zip1 $vd, $vn, $vm")                                      \
  X(VZIP2, 0x0E007800, LANES, NONE, 15, "zip2 $vd, $vn, $vm")                                      \
  X(VUZP1, 0x0E001800, LANES, NONE, 15, "uzp1 $vd, $vn, $vm")                                      \
  X(VUZP2, 0x0E005800, LANES, NONE, 15, "uzp2 $vd, $vn, $vm")                                      \
  X(VTRN1, 0x0E002800, LANES, NONE, 15, "trn1 $vd, $vn, $vm")                                      \
  X(VTRN2, 0x0E006800, LANES, NONE, 15, "trn2 $vd, $vn, $vm")                                      \
  X(VEXT, 0x2E000000, Q, BYTE, 1, "ext $bd, $bn, $bm, $i")                                         \
  X(VTBL, 0x0E000000, Q, NONE, 1, "tbl $bd, {$Vn}, $bm")                                           \
  X(VTBX, 0x0E001000, Q, NONE, 1, "tbx $bd, {$Vn}, $bm")                                           \
  X(VDUP_LANE, 0x0E000400, Q, LANE, 15, "dup $vd, $en[$i]")                                        \
  X(VDUP, 0x0E000C00, Q, LANE_SIZE, 15, "dup $vd, $rn")                                            \
  X(UMOV, 0x0E003C00, Q_IF_WIDE, LANE, 15, "umov $rd, $en[$i]")                                    \
  /* Memory. The lane is the size of the access. */                                                \
  X(LDR, 0x38400000, ACCESS, OFFSET, 15, "ldr$z $rd, [$Pn, $i]")                                   \
  X(LDRS, 0x38C00000, ACCESS, OFFSET, 3, "ldrs$z $wd, [$Pn, $i]")                                  \
  X(STR, 0x38000000, ACCESS, OFFSET, 15, "str$z $rd, [$Pn, $i]")                                   \
  X(VLDR, 0x3C400000, ACCESS, OFFSET, 31, "ldr $fd, [$Pn, $i]")                                    \
  X(VSTR, 0x3C000000, ACCESS, OFFSET, 31, "str $fd, [$Pn, $i]")                                    \
  X(PRFM, 0x38800000, ACCESS, OFFSET, 8, "prfm pldl1keep, [$Pn, $i]")                              \
  X(LDP, 0xA9400000, FIXED, PAIR, 8, "ldp $xd, $xa, [$Pn, $i]")                                    \
  X(STP, 0xA9000000, FIXED, PAIR, 8, "stp $xd, $xa, [$Pn, $i]")                                    \
  X(VLDP, 0x6D400000, FIXED, PAIR, 8, "ldp $dd, $da, [$Pn, $i]")                                   \
  X(VSTP, 0x6D000000, FIXED, PAIR, 8, "stp $dd, $da, [$Pn, $i]")                                   \
  /* Control. Distances are in bytes, from the instruction itself. */                              \
  X(B, 0x14000000, FIXED, FAR, 4, "b .+$i")                                                        \
  X(BL, 0x94000000, FIXED, FAR, 4, "bl .+$i")                                                      \
  X(B_IF, 0x54000000, FIXED, NEAR, 4, "b.$c .+$i")                                                 \
  X(BLR, 0xD63F0000, FIXED, NONE, 8, "blr $xn")                                                    \
  X(RET, 0xD65F03C0, FIXED, NONE, 8, "ret")                                                        \
  X(ADR, 0x10000000, FIXED, PLACE, 8, "adr $xd, .+$i")                                             \
  X(NOP, 0xD503201F, FIXED, NONE, 8, "nop")
// clang-format on

#define A64_AS_ENUM(id, ...) A64_##id,
typedef enum { A64_NO_OP, A64_OPS(A64_AS_ENUM) A64_OP_COUNT } a64_op;

#endif
