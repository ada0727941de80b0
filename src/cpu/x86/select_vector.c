// Arithmetic in vector registers: on floats, and on vectors of integers.
#include "cpu/x86/select.h"

static const uint16_t float_families[KIR_OP_COUNT] = {
    [KIR_ADD] = X86_VADDPS,       [KIR_SUB] = X86_VSUBPS,          [KIR_MUL] = X86_VMULPS,
    [KIR_DIV] = X86_VDIVPS,       [KIR_SQRT] = X86_VSQRTPS,        [KIR_ROUND] = X86_VROUNDPS,
    [KIR_PICK_LESS] = X86_VMINPS, [KIR_PICK_GREATER] = X86_VMAXPS,
};

static const uint16_t sized_families[KIR_OP_COUNT] = {
    [KIR_ADD] = X86_VPADDD,   [KIR_SUB] = X86_VPSUBD,   [KIR_MUL] = X86_VPMULLD,
    [KIR_SMIN] = X86_VPMINSD, [KIR_SMAX] = X86_VPMAXSD, [KIR_UMIN] = X86_VPMINUD,
    [KIR_UMAX] = X86_VPMAXUD, [KIR_SHL] = X86_VPSLLVD,  [KIR_SHR] = X86_VPSRLVD,
    [KIR_SAR] = X86_VPSRAVD,  [KIR_AND] = X86_VANDPS,   [KIR_OR] = X86_VORPS,
    [KIR_XOR] = X86_VXORPS,
};

static const uint16_t constant_shifts[KIR_OP_COUNT] = {
    [KIR_SHL] = X86_VPSLLD, [KIR_SHR] = X86_VPSRLD, [KIR_SAR] = X86_VPSRAD};

bool x86_has_op(bool has_avx512, kir_op op, kir_type result, kir_type operand) {
  if (result.lanes == 1) return true;
  bool is_wide = result.element == KIR_I64;
  switch (op) {
    case KIR_SDIV:
    case KIR_UDIV:
    case KIR_SREM:
    case KIR_UREM:
    case KIR_POPCOUNT:
    case KIR_CLZ: return false;
    case KIR_UMUL_HIGH: return !is_wide;
    case KIR_ROTL: return has_avx512;
    case KIR_SMIN:
    case KIR_SMAX:
    case KIR_UMIN:
    case KIR_UMAX:
    case KIR_FLOAT_TO_INT: return has_avx512 || !is_wide;
    case KIR_INT_TO_FLOAT: return has_avx512 || operand.element != KIR_I64;
    default: return true;
  }
}

// Emission turns the 132 order into the one that suits the registers.
static mir_value multiply_add(selector *s, const kir_insn *insn) {
  static const uint16_t families[] = {[0] = X86_VFMADD132PS,
                                      [KIR_NEGATE_PRODUCT] = X86_VFNMADD132PS,
                                      [KIR_NEGATE_ADDEND] = X86_VFMSUB132PS,
                                      [KIR_NEGATE_PRODUCT | KIR_NEGATE_ADDEND] = X86_VFNMSUB132PS};
  int size = byte_size(insn->type);
  x86_op op = x86_float_op(families[insn->imm], element_size(insn->type), insn->type.lanes == 1);
  mir_insn out = x86_describe(op, MIR_VECTOR, size, vector_width(size), s->values[insn->a],
                              s->values[insn->b]);
  out.in[2] = s->values[insn->c];
  out.memory_operands = out.tied_operands = 7;
  return select_add(s, &out);
}

static mir_value float_arithmetic(selector *s, const kir_insn *insn) {
  enum { NO_INEXACT_SIGNAL = 8 };  // below it, the roundings have the kernel IR's numbers
  bool is_scalar = insn->type.lanes == 1;
  x86_op op = x86_float_op(float_families[insn->op], element_size(insn->type), is_scalar);
  int size = byte_size(insn->type);
  mir_value a = s->values[insn->a];
  if (insn->op != KIR_SQRT && insn->op != KIR_ROUND)
    return x86_vector(s, op, size, a, s->values[insn->b], 0);
  // A scalar form passes on the upper lanes of its first source: any but `a` is a false dependency.
  return x86_vector(s, op, size, is_scalar ? a : 0, a, insn->imm | NO_INEXACT_SIGNAL);
}

static mir_value high_dwords(selector *s, int size, mir_value v) {
  if (insn_of(s, v)->opcode == MIR_REPEATED)
    return select_repeated(s, size, 4, (int64_t)((uint64_t)insn_of(s, v)->imm >> 32));
  return x86_vector(s, X86_VPSRLQ, size, 0, v, 32);
}

static mir_value multiply_high(selector *s, int size, mir_value a, mir_value b) {
  mir_value high_a = high_dwords(s, size, a);
  mir_value high_b = high_dwords(s, size, b);
  mir_value even = x86_vector(s, X86_VPMULUDQ, vector_width(size), a, b, 0);
  mir_value odd = x86_vector(s, X86_VPMULUDQ, vector_width(size), high_a, high_b, 0);
  mir_value uppers = x86_vector(s, X86_VSHUFPS, vector_width(size), even, odd, 0xDD);
  return x86_vector(s, X86_VPSHUFD, size, 0, uppers, 0xD8);
}

static mir_value multiply_qwords(selector *s, int size, mir_value a, mir_value b) {
  mir_value high_low = x86_vector(s, X86_VPMULUDQ, size, high_dwords(s, size, a), b, 0);
  mir_value low_high = x86_vector(s, X86_VPMULUDQ, size, a, high_dwords(s, size, b), 0);
  mir_value cross = x86_vector(s, X86_VPADDQ, size, high_low, low_high, 0);
  mir_value shifted = x86_vector(s, X86_VPSLLQ, size, 0, cross, 32);
  return x86_vector(s, X86_VPADDQ, size, x86_vector(s, X86_VPMULUDQ, size, a, b, 0), shifted, 0);
}

// Shifting the complement of a negative number brings in the right bits.
static mir_value shift_signed_qwords(selector *s, int size, mir_value a, mir_value count) {
  mir_value sign = x86_vector(s, X86_VPCMPGTQ, size, select_repeated(s, size, 8, 0), a, 0);
  mir_value magnitude = x86_vector(s, X86_VXORPD, size, a, sign, 0);
  mir_value shifted = x86_vector(s, X86_VPSRLVQ, size, magnitude, count, 0);
  return x86_vector(s, X86_VXORPD, size, shifted, sign, 0);
}

mir_value x86_select_vector(selector *s, const kir_insn *insn) {
  if (insn->op == KIR_FMA) return multiply_add(s, insn);
  if (kir_is_float(insn->type.element) && float_families[insn->op])
    return float_arithmetic(s, insn);
  int lane = element_size(insn->type);
  int size = byte_size(insn->type);
  mir_value a = s->values[insn->a];
  mir_value b = s->values[insn->b];
  bool lacks_qwords = lane == 8 && !has_avx512(s);
  if (insn->op == KIR_MUL && lacks_qwords) return multiply_qwords(s, size, a, b);
  if (insn->op == KIR_SAR && lacks_qwords) return shift_signed_qwords(s, size, a, b);
  if (insn->op == KIR_UMUL_HIGH) return multiply_high(s, size, a, b);
  if (insn->op == KIR_AND_NOT) return x86_vector(s, x86_sized_op(X86_VANDNPS, lane), size, b, a, 0);
  if (insn->op == KIR_ROTL)
    return x86_vector(s, x86_sized_op(X86_VPROLD, lane), size, 0, a, insn->imm);
  int64_t count = 0;
  if (constant_shifts[insn->op] && x86_immediate(s, insn->b, &count))
    return x86_vector(s, x86_sized_op(constant_shifts[insn->op], lane), size, 0, a, count);
  return x86_vector(s, x86_sized_op(sized_families[insn->op], lane), size, a, b, 0);
}
