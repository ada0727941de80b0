// Loads, stores and prefetches.
#include "cpu/x86/select.h"

static mir_value at_address(selector *s, mir_insn out, const kir_insn *at) {
  const kir_insn *base = &s->insns[at->a];
  bool is_on_stack = base->op == KIR_STACK && base->imm + at->imm <= INT32_MAX;
  out.flags |= MIR_HAS_ADDRESS | (out.bank == MIR_NO_BANK ? MIR_HAS_EFFECT : 0);
  out.address_operand = 1;
  out.in[MIR_BASE] = is_on_stack ? 0 : s->values[at->a];
  out.in[MIR_INDEX] = s->values[at->b];
  out.scale = at->b ? at->scale : 0;
  out.displacement = (int32_t)(at->imm + (is_on_stack ? base->imm : 0));
  return select_add(s, &out);
}

static mir_value load_general(selector *s, x86_op op, int width, const kir_insn *at) {
  return at_address(s, x86_describe(op, MIR_GENERAL, width, width, 0, 0), at);
}

static mir_value load_vector(selector *s, int size, const kir_insn *at) {
  if (size == 2) return x86_to_vector(s, load_general(s, X86_MOVZX16, 4, at), 4);
  x86_op op = size >= XMM ? X86_VMOVUPS : x86_sized_op(X86_VMOVSS, size);
  return at_address(s, x86_describe(op, MIR_VECTOR, size, vector_width(size), 0, 0), at);
}

static mir_value load(selector *s, const kir_insn *insn) {
  static const struct {
    uint16_t scalar, vector;
  } widenings[] = {[KIR_MEM_NATURAL] = {X86_MOV, X86_NO_OP},
                   [KIR_MEM_I8] = {X86_MOVSX8, X86_VPMOVSXBD},
                   [KIR_MEM_U8] = {X86_MOVZX8, X86_VPMOVZXBD},
                   [KIR_MEM_I16] = {X86_MOVSX16, X86_VPMOVSXWD},
                   [KIR_MEM_U16] = {X86_MOVZX16, X86_VPMOVZXWD}};
  kir_type type = insn->type;
  if (is_general(type))
    return load_general(s, widenings[insn->storage].scalar, element_size(type), insn);
  mir_value bytes = load_vector(s, kir_stored_size(insn->storage, type.element) * type.lanes, insn);
  if (insn->storage == KIR_MEM_NATURAL) return bytes;
  return x86_vector(s, widenings[insn->storage].vector, byte_size(type), 0, bytes, 0);
}

static x86_op general_store(int size) {
  if (size == 1) return X86_MOV_STORE8;
  return size == 2 ? X86_MOV_STORE16 : X86_MOV_STORE;
}

static x86_op vector_store(int size) {
  if (size == 2) return X86_VPEXTRW_STORE;
  return size >= XMM ? X86_VMOVUPS_STORE : x86_sized_op(X86_VMOVSS_STORE, size);
}

static mir_value store(selector *s, const kir_insn *insn) {
  kir_type type = type_of(s, insn->c);
  int lane = kir_stored_size(insn->storage, type.element);
  int size = lane * type.lanes;
  mir_value value = s->values[insn->c];
  if (is_general(type))
    return at_address(
        s, x86_describe(general_store(size), MIR_NO_BANK, 0, element_size(type), value, 0), insn);
  if (insn->storage == KIR_MEM_STREAMED)
    return at_address(s, x86_describe(X86_VMOVNTPS, MIR_NO_BANK, 0, size, value, 0), insn);
  const mir_insn *source = insn_of(s, value);
  if (lane == 2 && s->insns[insn->c].op == KIR_FLOAT_TO_HALF && source->opcode == X86_VPMOVZXWD)
    value = source->in[1];
  else if (insn->storage != KIR_MEM_NATURAL)
    value = x86_pack_dwords(s, value, type.lanes, lane);
  return at_address(
      s, x86_describe(vector_store(size), MIR_NO_BANK, 0, vector_width(size), value, 0), insn);
}

mir_value x86_select_memory(selector *s, const kir_insn *insn) {
  if (insn->op == KIR_LOAD) return load(s, insn);
  if (insn->op == KIR_STORE) return store(s, insn);
  return at_address(s, x86_describe(X86_PREFETCH, MIR_NO_BANK, 0, 4, 0, 0), insn);
}
