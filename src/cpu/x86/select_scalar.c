// Arithmetic on scalar integers.
#include "cpu/x86/select.h"

static mir_value lea(selector *s, int width, mir_value base, mir_value index, int scale,
                     int64_t displacement) {
  mir_insn insn = x86_describe(X86_LEA, MIR_GENERAL, width, width, 0, 0);
  insn.flags = MIR_HAS_ADDRESS;
  insn.address_operand = 1;
  insn.in[MIR_BASE] = base;
  insn.in[MIR_INDEX] = index;
  insn.scale = (uint8_t)scale;
  insn.displacement = (int32_t)displacement;
  return select_add(s, &insn);
}

// True if `v` is a shift, made in this block, that an address can do.
static bool is_scaled_index(const selector *s, kir_value v, int64_t *out_shift) {
  const kir_insn *insn = &s->insns[v];
  return v >= s->block_start && insn->op == KIR_SHL && x86_immediate(s, insn->b, out_shift) &&
         *out_shift >= 0 && *out_shift <= 3;
}

// lea overwrites neither operand; add can take one from memory.
static mir_value add(selector *s, int width, kir_value a, kir_value b) {
  int64_t n = 0;
  if (x86_immediate(s, b, &n)) return lea(s, width, s->values[a], 0, 0, n);
  if (is_scaled_index(s, b, &n))
    return lea(s, width, s->values[a], s->values[s->insns[b].a], 1 << n, 0);
  if (is_scaled_index(s, a, &n))
    return lea(s, width, s->values[b], s->values[s->insns[a].a], 1 << n, 0);
  if (s->insns[a].op == KIR_LOAD || s->insns[b].op == KIR_LOAD)
    return x86_general(s, X86_ADD, width, s->values[a], s->values[b], 0);
  return lea(s, width, s->values[a], s->values[b], 1, 0);
}

static mir_value subtract(selector *s, int width, kir_value a, kir_value b) {
  int64_t n = 0;
  if (x86_immediate(s, b, &n) && n != INT32_MIN) return lea(s, width, s->values[a], 0, 0, -n);
  if (x86_immediate(s, a, &n) && n == 0) return x86_general(s, X86_NEG, width, s->values[b], 0, 0);
  return x86_general(s, X86_SUB, width, s->values[a], s->values[b], 0);
}

static mir_value multiply(selector *s, int width, kir_value a, kir_value b) {
  int64_t n = 0;
  mir_value x = s->values[a];
  if (!x86_immediate(s, b, &n)) return x86_general(s, X86_IMUL, width, x, s->values[b], 0);
  if (n == 3 || n == 5 || n == 9) return lea(s, width, x, x, (int)n - 1, 0);
  return x86_general(s, X86_IMUL_IMM, width, 0, x, n);
}

static mir_value logic(selector *s, x86_op op, x86_op op_imm, int width, kir_value a, kir_value b) {
  int64_t n = 0;
  if (x86_immediate(s, b, &n)) return x86_general(s, op_imm, width, s->values[a], 0, n);
  return x86_general(s, op, width, s->values[a], s->values[b], 0);
}

static mir_value shift(selector *s, x86_op op, x86_op op_imm, int width, kir_value a, kir_value b) {
  int64_t n = 0;
  if (x86_immediate(s, b, &n)) return x86_general(s, op_imm, width, s->values[a], 0, n);
  return x86_general(s, op, width, s->values[b], s->values[a], 0);
}

static mir_value wide(selector *s, x86_op op, int opcode, const kir_insn *insn) {
  int width = element_size(insn->type);
  mir_insn out =
      x86_describe(op, MIR_GENERAL, width, width, s->values[insn->a], s->values[insn->b]);
  out.flags = MIR_CLOBBERS;
  out.opcode = (uint16_t)opcode;
  out.imm = op;
  return select_add(s, &out);
}

// a, or b if a compares so with it.
static mir_value replace_if(selector *s, kir_condition how, const kir_insn *insn) {
  int width = element_size(insn->type);
  condition test = x86_compare_integers(s, insn->a, insn->b, how);
  mir_insn move =
      x86_describe(X86_CMOV, MIR_GENERAL, width, width, s->values[insn->a], s->values[insn->b]);
  return x86_conditional(s, move, test);
}

mir_value x86_select_integer(selector *s, const kir_insn *insn) {
  int width = element_size(insn->type);
  kir_value a = insn->a;
  kir_value b = insn->b;
  kir_value variable = is_constant(s, a) ? b : a;
  kir_value other = is_constant(s, a) ? a : b;
  switch (insn->op) {
    case KIR_ADD: return add(s, width, variable, other);
    case KIR_SUB: return subtract(s, width, a, b);
    case KIR_MUL: return multiply(s, width, variable, other);
    case KIR_SDIV: return wide(s, X86_IDIV, X86_QUOTIENT, insn);
    case KIR_UDIV: return wide(s, X86_DIV, X86_QUOTIENT, insn);
    case KIR_SREM: return wide(s, X86_IDIV, X86_UPPER_HALF, insn);
    case KIR_UREM: return wide(s, X86_DIV, X86_UPPER_HALF, insn);
    case KIR_UMUL_HIGH: return wide(s, X86_MUL, X86_UPPER_HALF, insn);
    case KIR_SMIN: return replace_if(s, KIR_GT, insn);
    case KIR_SMAX: return replace_if(s, KIR_LT, insn);
    case KIR_UMIN: return replace_if(s, KIR_ABOVE_EQ, insn);
    case KIR_UMAX: return replace_if(s, KIR_BELOW, insn);
    case KIR_SHL: return shift(s, X86_SHLX, X86_SHL_IMM, width, a, b);
    case KIR_SHR: return shift(s, X86_SHRX, X86_SHR_IMM, width, a, b);
    case KIR_SAR: return shift(s, X86_SARX, X86_SAR_IMM, width, a, b);
    case KIR_ROTL:
      return x86_general(s, X86_RORX, width, 0, s->values[a], -insn->imm & (8 * width - 1));
    case KIR_POPCOUNT: return x86_general(s, X86_POPCNT, width, 0, s->values[a], 0);
    case KIR_CLZ: return x86_general(s, X86_LZCNT, width, 0, s->values[a], 0);
    case KIR_AND: return logic(s, X86_AND, X86_AND_IMM, width, variable, other);
    case KIR_OR: return logic(s, X86_OR, X86_OR_IMM, width, variable, other);
    case KIR_XOR: return logic(s, X86_XOR, X86_XOR_IMM, width, variable, other);
    default: return x86_general(s, X86_ANDN, width, s->values[b], s->values[a], 0);
  }
}
