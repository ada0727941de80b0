#include "cpu/x86/emit.h"

enum { XMM = 16, LOOP_ALIGNMENT = 32 };

static int number_of(int reg) {
  if (reg >= X86_FIRST_MASK) return reg - X86_FIRST_MASK;
  return reg >= X86_FIRST_VECTOR ? reg - X86_FIRST_VECTOR : reg;
}

static x86_operand in_register(int reg) { return x86_register(number_of(reg)); }

static x86_operand in_pool(int32_t offset) {
  return (x86_operand){.place = X86_AT_RIP, .displacement = offset};
}

// The op that moves a value to or from `reg`, of those for general, short, long and mask values.
static void transfer(x86_emitter *e, const x86_op ops[4], int reg, x86_operand other, int size) {
  bool is_short = size < XMM && other.place != X86_IN_REGISTER;
  if (reg < X86_FIRST_VECTOR)
    x86_emit_rm(&e->as, ops[0], size, reg, other);
  else if (reg >= X86_FIRST_MASK)
    x86_emit_rm(&e->as, ops[3], 4, number_of(reg), other);
  else
    x86_emit_rm(&e->as, is_short ? x86_sized_op(ops[1], size) : ops[2], size < XMM ? XMM : size,
                number_of(reg), other);
}

void x86_load(x86_emitter *e, int to, x86_operand from, int size) {
  static const x86_op ops[] = {X86_MOV, X86_VMOVSS, X86_VMOVUPS, X86_KMOV};
  transfer(e, ops, to, from, size);
}

void x86_store(x86_emitter *e, x86_operand to, int from, int size) {
  static const x86_op ops[] = {X86_MOV_STORE, X86_VMOVSS_STORE, X86_VMOVUPS_STORE, X86_KMOV_STORE};
  transfer(e, ops, from, to, size);
}

void x86_set(x86_emitter *e, int to, int64_t value) {
  if (value < 0 && value >= INT32_MIN)
    x86_emit_imm(&e->as, X86_MOV_IMM, 8, x86_register(to), value);
  else
    x86_emit_imm(&e->as, X86_MOV_FULL_IMM, value == (uint32_t)value ? 4 : 8, x86_register(to),
                 value);
}

static x86_operand repeated_in_pool(x86_emitter *e, int64_t pattern, int size) {
  int64_t copies[8];
  for (size_t i = 0; i < COUNT_OF(copies); i++) copies[i] = pattern;
  return in_pool(x86_intern(&e->as, copies, size < 8 ? 8 : size));
}

static void on_itself(x86_emitter *e, x86_op op, int width, int reg) {
  uint8_t n = (uint8_t)number_of(reg);
  x86_emit(
      &e->as,
      &(x86_insn){.op = op, .width = (uint8_t)width, .reg = n, .vvvv = n, .rm = x86_register(n)});
}

static void emit_constant(void *context, int to, const mir_insn *insn) {
  x86_emitter *e = context;
  switch (insn->opcode) {
    case X86_INTEGER: x86_set(e, to, insn->imm); break;
    case X86_STACK_ADDRESS:
      x86_emit_rm(&e->as, X86_LEA, 8, to, x86_memory(X86_RSP, (int32_t)insn->imm));
      break;
    case X86_FUNCTION_ADDRESS: {
      x86_function_reference reference = {x86_address_ahead(&e->as, to), (int)insn->imm};
      (void)LIST_PUSH(e->as.memory, &e->function_references, reference);
      break;
    }
    case X86_MASK_OF: on_itself(e, insn->imm ? X86_KXNOR : X86_KXOR, 4, to); break;
    case X86_POOLED: x86_load(e, to, in_pool((int32_t)insn->imm), insn->size); break;
    default:
      if (insn->imm == 0)
        on_itself(e, X86_VXORPS, XMM, to);
      else
        x86_emit_rm(&e->as, X86_VPBROADCASTQ, insn->size, number_of(to),
                    repeated_in_pool(e, insn->imm, 8));
  }
}

static x86_operand address_of(const mir_insn *insn, const mir_places *places) {
  int base = insn->in[MIR_BASE] ? places->in[MIR_BASE] : X86_RSP;
  x86_operand address = x86_memory(base, insn->displacement);
  if (insn->in[MIR_INDEX]) {
    address.index = (uint8_t)places->in[MIR_INDEX];
    address.scale = insn->scale;
  }
  return address;
}

static void use_constant(x86_emitter *e, const mir_insn *constant, int size, x86_insn *out) {
  if (constant->opcode == X86_POOLED) {
    out->rm = in_pool((int32_t)constant->imm);
    return;
  }
  uint64_t pattern = (uint64_t)constant->imm;
  int element = x86_broadcast_size(out->op);
  out->broadcast =
      e->has_avx512 && (element == 8 || (element == 4 && pattern >> 32 == (uint32_t)pattern));
  out->rm = repeated_in_pool(e, constant->imm, out->broadcast ? element : size);
}

// The operand that is in memory, or else `otherwise`.
static int memory_operand(const mir_insn *insn, const mir_places *places, int otherwise) {
  if (insn->flags & MIR_HAS_ADDRESS) return insn->address_operand;
  return places->memory_operand >= 0 ? places->memory_operand : otherwise;
}

static void set_rm(x86_emitter *e, const mir_insn *insn, const mir_places *places, int operand,
                   x86_insn *out) {
  const mir_insn *source = &e->insns[insn->in[operand]];
  if (insn->flags & MIR_HAS_ADDRESS)
    out->rm = address_of(insn, places);
  else if (places->memory_operand < 0)
    out->rm = in_register(places->in[operand]);
  else if (source->kind == MIR_CONSTANT)
    use_constant(e, source, insn->memory_size, out);
  else
    out->rm = x86_memory(X86_RSP, places->slot);
}

// The digits name the operands that are multiplied, then the one that is added.
static void emit_multiply_add(x86_emitter *e, const mir_insn *insn, const mir_places *places) {
  enum {
    ADDEND = 2,
    ORDER_213 = X86_VFMADD213PS - X86_VFMADD132PS,
    ORDER_231 = X86_VFMADD231PS - X86_VFMADD132PS
  };
  int first = ADDEND;
  while (places->in[first] != places->result) first--;
  int third = memory_operand(insn, places, first == 1 ? 0 : 1);
  int second = 0 + 1 + ADDEND - first - third;
  int order = third == ADDEND ? ORDER_213 : 0;
  x86_insn out = {.op = (uint16_t)(insn->opcode + (first == ADDEND ? ORDER_231 : order)),
                  .width = insn->width,
                  .reg = (uint8_t)number_of(places->result),
                  .vvvv = (uint8_t)number_of(places->in[second])};
  set_rm(e, insn, places, third, &out);
  x86_emit(&e->as, &out);
}

static void emit_plain(x86_emitter *e, const mir_insn *insn, const mir_places *places) {
  x86_layout layout = x86_ops[insn->opcode].layout;
  bool overwrites_second = insn->tied_operands == 3 && places->in[0] != places->result;
  int rm = memory_operand(insn, places, overwrites_second ? 0 : 1);
  uint8_t source = (uint8_t)number_of(places->in[1 - rm]);
  bool has_result = insn->bank != MIR_NO_BANK;
  uint8_t target = has_result ? (uint8_t)number_of(places->result) : source;
  x86_insn out = {
      .op = insn->opcode, .width = insn->width, .condition = insn->condition, .imm = insn->imm};
  if (layout == X86_RM || layout == X86_RVM) out.reg = target;
  if (layout == X86_MR) out.reg = source;
  if (layout == X86_RVM) out.vvvv = source;
  if (layout == X86_VM) out.vvvv = target;
  if (has_result && (layout == X86_M || layout == X86_MR))
    out.rm = x86_register(target);
  else
    set_rm(e, insn, places, rm, &out);
  if (places->in[2] >= X86_FIRST_MASK) out.mask = (uint8_t)number_of(places->in[2]);
  if (insn->opcode == X86_VBLENDVPS) out.imm = number_of(places->in[2]) << 4;
  x86_emit(&e->as, &out);
}

static void emit_wide_result(x86_emitter *e, const mir_insn *insn, const mir_places *places) {
  x86_load(e, X86_RAX, in_register(places->in[0]), insn->width);
  if (insn->imm == X86_IDIV) x86_emit_bare(&e->as, x86_sized_op(X86_CDQ, insn->width));
  if (insn->imm == X86_DIV) x86_set(e, X86_RDX, 0);
  x86_insn out = {.op = (uint16_t)insn->imm, .width = insn->width};
  set_rm(e, insn, places, 1, &out);
  x86_emit(&e->as, &out);
  x86_load(e, places->result, x86_register(insn->condition), insn->width);
}

static void emit_flag(x86_emitter *e, const mir_insn *insn, const mir_places *places) {
  x86_emit(&e->as,
           &(x86_insn){.op = X86_SET, .condition = insn->condition, .rm = x86_register(X86_RAX)});
  x86_emit_rm(&e->as, X86_MOVZX8, 4, places->result, x86_register(X86_RAX));
}

static void emit_call(x86_emitter *e, const mir_insn *insn, const mir_places *places) {
  x86_emit_bare(&e->as, X86_VZEROUPPER);
  x86_set(e, X86_RAX, insn->imm);
  x86_emit_imm(&e->as, X86_CALL, 8, x86_register(X86_RAX), 0);
  int returned_in = insn->bank == MIR_GENERAL ? X86_RAX : X86_FIRST_VECTOR;
  if (insn->bank != MIR_NO_BANK && places->result != returned_in)
    x86_load(e, places->result, in_register(returned_in), insn->size);
}

static void emit_operation(void *context, const mir_insn *insn, const mir_places *places) {
  x86_emitter *e = context;
  switch (insn->opcode) {
    case X86_COPY: break;
    case X86_SET: emit_flag(e, insn, places); break;
    case X86_CALL: emit_call(e, insn, places); break;
    case X86_WIDE_RESULT: emit_wide_result(e, insn, places); break;
    case X86_RETURN:
      x86_load(e, X86_RAX, in_register(places->in[0]), 4);
      (void)LIST_PUSH(e->as.memory, &e->returns, x86_jump_ahead(&e->as, X86_UNCONDITIONAL));
      break;
    case X86_PATCH:
      (void)LIST_PUSH(e->as.memory, &e->patches,
                      (x86_patch){insn, *places, x86_jump_ahead(&e->as, insn->condition)});
      break;
    default:
      if (insn->tied_operands == 7)
        emit_multiply_add(e, insn, places);
      else
        emit_plain(e, insn, places);
  }
}

static void emit_move(void *context, int to, int from, int size) {
  x86_load(context, to, in_register(from), size);
}

static void emit_load(void *context, int to, int32_t slot, int size) {
  x86_load(context, to, x86_memory(X86_RSP, slot), size);
}

static void emit_store(void *context, int32_t slot, int from, int size) {
  x86_store(context, x86_memory(X86_RSP, slot), from, size);
}

static size_t emit_label(void *context, bool is_hot) {
  x86_emitter *e = context;
  if (is_hot) x86_align(&e->as, LOOP_ALIGNMENT);
  return e->as.code.size;
}

static int jump_condition(int condition) {
  return condition == MIR_ALWAYS ? X86_UNCONDITIONAL : condition;
}

static void emit_jump_back(void *context, int condition, size_t label) {
  x86_jump_back(&((x86_emitter *)context)->as, jump_condition(condition), label);
}

static size_t emit_jump_ahead(void *context, int condition) {
  return x86_jump_ahead(&((x86_emitter *)context)->as, jump_condition(condition));
}

static void land(void *context, size_t jump) {
  x86_emitter *e = context;
  x86_link(&e->as, jump, e->as.code.size);
}

mir_machine x86_machine(bool has_avx512) {
  const register_set r12_to_r15 = 0xF000;
  return (mir_machine){
      .banks = {[MIR_GENERAL] = 0xFFFF & ~(1U << X86_RAX | 1U << X86_RSP),
                [MIR_VECTOR] = (register_set)(has_avx512 ? 0xFFFFFFFF : 0xFFFF) << X86_FIRST_VECTOR,
                [MIR_MASK] = (register_set)(has_avx512 ? 0xFE : 0) << X86_FIRST_MASK},
      .preserved = 1U << X86_RBX | 1U << X86_RBP | r12_to_r15,
      .clobbered = 1U << X86_RDX,
      .operation = emit_operation,
      .constant = emit_constant,
      .move = emit_move,
      .load = emit_load,
      .store = emit_store,
      .label = emit_label,
      .jump_back = emit_jump_back,
      .jump_ahead = emit_jump_ahead,
      .land = land};
}
