// Adding instructions to the machine IR.
#include "cpu/x86/select.h"

static bool is_transfer(x86_op op) {
  return op == X86_MOV || op == X86_VMOVUPS || op == X86_VMOVSS || op == X86_VMOVSD ||
         op == X86_VMOVD || op == X86_VMOVQ;
}

mir_insn x86_describe(x86_op op, mir_bank bank, int size, int width, mir_value a, mir_value b) {
  const x86_op_info *info = &x86_ops[op];
  unsigned other_if_swapping = info->traits & X86_SWAPS ? 3 : 0;
  bool can_read_memory = b && info->memory && info->layout != X86_MR;
  return (mir_insn){.kind = MIR_OPERATION,
                    .flags = is_transfer(op) ? MIR_IS_TRANSFER : 0,
                    .bank = bank,
                    .size = (uint8_t)size,
                    .memory_operands = (uint8_t)(can_read_memory ? 2 | other_if_swapping : 0),
                    .memory_size = (uint8_t)x86_memory_size(op, width),
                    .tied_operands = (uint8_t)(info->traits & X86_TIED ? 1 | other_if_swapping : 0),
                    .width = (uint8_t)width,
                    .opcode = op,
                    .in = {a, b}};
}

mir_value x86_operation(selector *s, x86_op op, mir_bank bank, int size, int width, mir_value a,
                        mir_value b, int64_t imm) {
  mir_insn insn = x86_describe(op, bank, size, width, a, b);
  insn.imm = imm;
  return select_add(s, &insn);
}

mir_value x86_general(selector *s, x86_op op, int width, mir_value a, mir_value b, int64_t imm) {
  return x86_operation(s, op, MIR_GENERAL, width, width, a, b, imm);
}

mir_value x86_vector(selector *s, x86_op op, int size, mir_value a, mir_value b, int64_t imm) {
  return x86_operation(s, op, MIR_VECTOR, size, vector_width(size), a, b, imm);
}

mir_value x86_shared(selector *s, x86_op op, int size, int width, mir_value a, mir_value b,
                     int64_t imm) {
  mir_insn insn = x86_describe(op, MIR_VECTOR, size, width, a, b);
  insn.imm = imm;
  return select_add_or_reuse(s, &insn);
}

bool x86_immediate(const selector *s, kir_value v, int64_t *out) {
  const kir_insn *insn = &s->insns[v];
  *out = element_size(insn->type) == 8 ? insn->imm : (int32_t)insn->imm;
  return insn->op == KIR_CONST && *out == (int32_t)*out;
}
