// Spreading, splitting and joining vectors.
#include "cpu/x86/select.h"

mir_value x86_to_vector(selector *s, mir_value general, int size) {
  return x86_vector(s, x86_sized_op(X86_VMOVD, size), size, 0, general, 0);
}

mir_value x86_to_general(selector *s, mir_value vector, int size) {
  return x86_general(s, x86_sized_op(X86_VMOVD_OUT, size), size, vector, 0, 0);
}

static mir_insn part_of(int opcode, mir_value whole, int whole_size, int offset, int size) {
  return (mir_insn){.kind = MIR_OPERATION,
                    .flags = MIR_PREFERS_MEMORY,
                    .bank = MIR_VECTOR,
                    .size = (uint8_t)size,
                    .memory_operands = 1 << 1,
                    .memory_size = (uint8_t)whole_size,
                    .opcode = (uint16_t)opcode,
                    .in = {0, whole},
                    .imm = offset};
}

mir_value x86_extract(selector *s, mir_value v, int size, int offset, int part_size) {
  if (offset == 0) return v;
  if (offset > XMM && offset % XMM != 0) {
    mir_value xmm = x86_extract(s, v, size, offset - offset % XMM, XMM);
    return x86_extract(s, xmm, XMM, offset % XMM, part_size);
  }
  mir_insn part =
      part_of(X86_PART, v, size, offset, offset < XMM ? part_size : vector_width(part_size));
  return select_add_or_reuse(s, &part);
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
  mir_insn spread = part_of(X86_SPREAD, in_vector(s, insn->a), byte_size(type_of(s, insn->a)),
                            (int)insn->imm * lane, byte_size(insn->type));
  spread.width = (uint8_t)lane;
  return select_add(s, &spread);
}

static mir_value extract(selector *s, const kir_insn *insn) {
  int lane = element_size(insn->type);
  int source_size = byte_size(type_of(s, insn->a));
  int offset = (int)insn->imm * lane;
  mir_value source = s->values[insn->a];
  if (is_general(type_of(s, insn->a))) return source;
  if (!is_general(insn->type))
    return x86_extract(s, source, source_size, offset, byte_size(insn->type));
  mir_value part = x86_extract(s, source, source_size, offset - offset % XMM, XMM);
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
