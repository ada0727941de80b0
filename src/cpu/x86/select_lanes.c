// Spreading, splitting and joining vectors.
#include "cpu/x86/select.h"

mir_value x86_to_vector(selector *s, mir_value general, int size) {
  return x86_vector(s, x86_sized_op(X86_VMOVD, size), size, 0, general, 0);
}

mir_value x86_to_general(selector *s, mir_value vector, int size) {
  return x86_general(s, x86_sized_op(X86_VMOVD_OUT, size), size, vector, 0, 0);
}

// The 16 bytes of `v` that hold the byte at `offset`.
static mir_value xmm_at(selector *s, mir_value v, int size, int offset) {
  return offset < XMM ? v : x86_shared(s, X86_VEXTRACTF128, XMM, size, v, 0, offset / XMM);
}

// The vpshufd pattern that repeats the 4 or 8 bytes at `offset`.
static int repeat_pattern(int offset, int size) {
  int dword = offset % XMM / 4;
  return size == 4 ? dword * 0x55 : (dword | (dword + 1) << 2) * 0x11;
}

mir_value x86_extract(selector *s, mir_value v, int size, int offset, int part_size) {
  if (offset == 0) return v;
  if (part_size == YMM) return x86_shared(s, X86_VEXTRACTF64X4, YMM, ZMM, v, 0, 1);
  mir_value part = xmm_at(s, v, size, offset);
  if (offset % XMM == 0) return part;
  return x86_vector(s, X86_VPSHUFD, part_size, 0, part, repeat_pattern(offset, part_size));
}

mir_value x86_concat(selector *s, mir_value low, mir_value high, int part_size) {
  switch (part_size) {
    case 4: return x86_vector(s, X86_VINSERTPS, 8, low, high, 0x1C);  // and clears the upper half
    case 8: return x86_vector(s, X86_VMOVHPS, XMM, low, high, 0);
    case XMM: return x86_vector(s, X86_VINSERTF128, YMM, low, high, 1);
    default: return x86_vector(s, X86_VINSERTF64X4, ZMM, low, high, 1);
  }
}

static mir_value in_vector(selector *s, kir_value v) {
  kir_type type = type_of(s, v);
  return is_general(type) ? x86_to_vector(s, s->values[v], element_size(type)) : s->values[v];
}

static mir_value splat(selector *s, const kir_insn *insn) {
  int lane = element_size(insn->type);
  int size = byte_size(insn->type);
  int source_size = byte_size(type_of(s, insn->a));
  int offset = (int)insn->imm * lane;
  mir_value source = in_vector(s, insn->a);
  if (size <= XMM && offset % XMM != 0)
    return x86_vector(s, X86_VPSHUFD, size, 0, xmm_at(s, source, source_size, offset),
                      repeat_pattern(offset, lane));
  mir_value scalar = x86_extract(s, source, source_size, offset, lane);
  return x86_vector(s, x86_sized_op(X86_VBROADCASTSS, lane), size, 0, scalar, 0);
}

static mir_value extract(selector *s, const kir_insn *insn) {
  int lane = element_size(insn->type);
  int source_size = byte_size(type_of(s, insn->a));
  int offset = (int)insn->imm * lane;
  mir_value source = s->values[insn->a];
  if (is_general(type_of(s, insn->a))) return source;
  if (!is_general(insn->type))
    return x86_extract(s, source, source_size, offset, byte_size(insn->type));
  mir_value part = xmm_at(s, source, source_size, offset);
  if (offset % XMM == 0) return x86_to_general(s, part, lane);
  return x86_general(s, x86_sized_op(X86_VPEXTRD, lane), lane, part, 0, offset % XMM / lane);
}

static mir_value concat(selector *s, const kir_insn *insn) {
  kir_type part = type_of(s, insn->a);
  int part_size = byte_size(part);
  mir_value low = in_vector(s, insn->a);
  if (!is_general(part)) return x86_concat(s, low, s->values[insn->b], part_size);
  return x86_vector(s, x86_sized_op(X86_VPINSRD, part_size), 2 * part_size, low, s->values[insn->b],
                    1);
}

mir_value x86_select_lanes(selector *s, const kir_insn *insn) {
  if (insn->op == KIR_CONCAT) return concat(s, insn);
  return insn->op == KIR_SPLAT && insn->type.lanes > 1 ? splat(s, insn) : extract(s, insn);
}
