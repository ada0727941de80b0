// Conversions between element types.
#include "cpu/x86/select.h"

mir_value x86_low_dwords(selector *s, mir_value qwords, int lanes) {
  int size = 4 * lanes;
  if (lanes == 1) return qwords;
  if (lanes == 2) return x86_shared(s, X86_VPSHUFD, size, XMM, 0, qwords, 0x08);
  if (has_avx512(s)) return x86_shared(s, X86_VPMOVQD, size, 2 * size, qwords, 0, 0);
  return x86_shared(s, X86_VSHUFPS, size, XMM, qwords, x86_extract(s, qwords, YMM, XMM, XMM), 0x88);
}

mir_value x86_pack_dwords(selector *s, mir_value dwords, int lanes, int size) {
  int width = vector_width(4 * lanes);
  int packed_size = (int)max_i64(4, (int64_t)lanes * size);
  if (has_avx512(s))
    return x86_operation(s, size == 1 ? X86_VPMOVDB : X86_VPMOVDW, MIR_VECTOR, packed_size, width,
                         dwords, 0, 0);
  uint8_t picks[YMM];
  for (int i = 0; i < YMM; i++) picks[i] = (uint8_t)((i / size * 4 + i % size) % XMM);
  mir_value packed = x86_vector(s, X86_VPSHUFB, width, dwords, select_pooled(s, picks, width), 0);
  if (width == XMM) return packed;
  return x86_concat(s, packed, x86_extract(s, packed, YMM, XMM, XMM), packed_size / 2);
}

// A vector op on the wider of the operand and the result.
static mir_value resize(selector *s, x86_op op, const kir_insn *insn) {
  int size = byte_size(insn->type);
  int width = vector_width((int)max_i64(size, byte_size(type_of(s, insn->a))));
  return x86_operation(s, op, MIR_VECTOR, size, width, 0, s->values[insn->a], 0);
}

// A load of halves needs no widening and packing again.
static mir_value packed_halves(selector *s, kir_value v) {
  const mir_insn *source = insn_of(s, s->values[v]);
  int lanes = type_of(s, v).lanes;
  if (lanes == 1) return x86_to_vector(s, s->values[v], 4);
  if (s->insns[v].op == KIR_LOAD && source->opcode == X86_VPMOVZXWD) return source->in[1];
  return x86_pack_dwords(s, s->values[v], lanes, 2);
}

static mir_value float_to_half(selector *s, const kir_insn *insn) {
  int size = byte_size(insn->type);
  int width = vector_width(size);
  mir_value halves =
      x86_operation(s, X86_VCVTPS2PH, MIR_VECTOR, width / 2, width, s->values[insn->a], 0, 0);
  mir_value dwords = x86_vector(s, X86_VPMOVZXWD, size, 0, halves, 0);
  return insn->type.lanes == 1 ? x86_to_general(s, dwords, 4) : dwords;
}

static mir_value convert_scalar(selector *s, const kir_insn *insn, int from, int to) {
  mir_value a = s->values[insn->a];
  switch (insn->op) {
    case KIR_BITCAST:
      return is_general(insn->type) ? x86_to_general(s, a, to) : x86_to_vector(s, a, to);
    case KIR_SIGN_EXTEND: return x86_general(s, X86_MOVSXD, 8, 0, a, 0);
    case KIR_ZERO_EXTEND: {
      mir_insn move = x86_describe(X86_MOV, MIR_GENERAL, 8, 4, 0, a);
      return select_add(s, &move);
    }
    case KIR_TRUNCATE: return a;
    case KIR_FLOAT_RESIZE: return x86_vector(s, x86_sized_op(X86_VCVTSS2SD, from), to, a, a, 0);
    case KIR_INT_TO_FLOAT:
      return x86_operation(s, x86_sized_op(X86_VCVTSI2SS, to), MIR_VECTOR, to, from,
                           select_repeated(s, XMM, 4, 0), a, 0);
    default: return x86_general(s, x86_sized_op(X86_VCVTTSS2SI, from), to, 0, a, 0);
  }
}

static mir_value convert_vector(selector *s, const kir_insn *insn, int from, int to) {
  mir_value a = s->values[insn->a];
  switch (insn->op) {
    case KIR_BITCAST: return a;
    case KIR_SIGN_EXTEND: return resize(s, X86_VPMOVSXDQ, insn);
    case KIR_ZERO_EXTEND: return resize(s, X86_VPMOVZXDQ, insn);
    case KIR_TRUNCATE: return x86_low_dwords(s, a, insn->type.lanes);
    case KIR_FLOAT_RESIZE: return resize(s, x86_sized_op(X86_VCVTPS2PD, from), insn);
    case KIR_INT_TO_FLOAT:
      return resize(s, x86_sized_op(from == 8 ? X86_VCVTQQ2PS : X86_VCVTDQ2PS, to), insn);
    default: return resize(s, x86_sized_op(to == 8 ? X86_VCVTTPS2QQ : X86_VCVTTPS2DQ, from), insn);
  }
}

mir_value x86_select_conversion(selector *s, const kir_insn *insn) {
  if (insn->op == KIR_FLOAT_TO_HALF) return float_to_half(s, insn);
  if (insn->op == KIR_HALF_TO_FLOAT)
    return x86_vector(s, X86_VCVTPH2PS, byte_size(insn->type), 0, packed_halves(s, insn->a), 0);
  int from = element_size(type_of(s, insn->a));
  int to = element_size(insn->type);
  return insn->type.lanes == 1 ? convert_scalar(s, insn, from, to)
                               : convert_vector(s, insn, from, to);
}
