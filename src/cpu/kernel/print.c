// Writes kernel IR as text, one instruction to a line: "v7 = ADD f32x8 v5 v6".
#include <inttypes.h>

#include "cpu/kernel/nodes.h"

static void print_type(text_buffer *out, kir_type type) {
  static const char *const names[] = {"void", "bool", "i32", "i64", "f32", "f64"};
  text_printf(out, " %s", names[type.element]);
  if (type.lanes > 1) text_printf(out, "x%d", type.lanes);
}

static void print_bits(text_buffer *out, kir_element element, int64_t bits) {
  if (kir_is_float(element))
    text_printf(out, " %.*g", element == KIR_F32 ? 9 : 17, kir_bits_to_float(element, bits));
  else
    text_printf(out, " %" PRId64, bits);
}

static void print_access(text_buffer *out, const kir_insn *insn) {
  static const char *const storages[] = {"", " as i8", " as u8", " as i16", " as u16", " streamed"};
  text_printf(out, " [v%u", insn->a);
  if (insn->b) text_printf(out, " + v%u * %d", insn->b, insn->scale);
  if (insn->imm) text_printf(out, " + %" PRId64, insn->imm);
  text_append(out, "]");
  if (insn->c) text_printf(out, " v%u", insn->c);
  text_append(out, storages[insn->storage]);
}

static void print_immediate(text_buffer *out, const kir_program *program, const kir_insn *insn) {
  static const char *const conditions[] = {"==", "!=", "<",   "<=", ">",
                                           ">=", "<u", "<=u", ">u", ">=u"};
  static const char *const roundings[] = {"nearest", "down", "up", "toward-zero"};
  switch (insn->op) {
    case KIR_CONST: print_bits(out, insn->type.element, insn->imm); break;
    case KIR_LANES:
      for (int i = 0; i < insn->type.lanes; i++)
        print_bits(out, insn->type.element,
                   kir_read_lane(program->pool + insn->imm, insn->type.element, i));
      break;
    case KIR_SHUFFLE:
      for (int i = 0; i < insn->type.lanes; i++)
        text_printf(out, " %d", program->pool[insn->imm + i]);
      break;
    case KIR_COMPARE: text_printf(out, " %s", conditions[insn->imm]); break;
    case KIR_ROUND: text_printf(out, " %s", roundings[insn->imm]); break;
    case KIR_FMA:
      if (insn->imm & KIR_NEGATE_PRODUCT) text_append(out, " -product");
      if (insn->imm & KIR_NEGATE_ADDEND) text_append(out, " -addend");
      break;
    case KIR_CALL:
    case KIR_PATCH: text_printf(out, " %s", program->externals[insn->imm].name); break;
    case KIR_PARAM:
    case KIR_DATA:
    case KIR_STACK:
    case KIR_FUNCTION:
    case KIR_ROTL:
    case KIR_SPLAT:
    case KIR_EXTRACT:
    case KIR_FOR: text_printf(out, " %" PRId64, insn->imm); break;
    default: break;
  }
}

static void print_insn(text_buffer *out, const kir_program *program, const kir_insn *insn,
                       int number) {
  bool has_value = insn->type.element != KIR_VOID;
  if (has_value) text_printf(out, "v%d = ", number);
  text_append(out, kir_op_name(insn->op));
  if (has_value) print_type(out, insn->type);
  if (insn->op == KIR_LOAD || insn->op == KIR_STORE || insn->op == KIR_PREFETCH) {
    print_access(out, insn);
  } else {
    const kir_value operands[] = {insn->a, insn->b, insn->c};
    for (int i = 0; i < 3; i++)
      if (operands[i]) text_printf(out, " v%u", operands[i]);
    print_immediate(out, program, insn);
  }
  text_append(out, "\n");
}

void kir_print(text_buffer *out, const kir_program *program) {
  for (int i = 0; i < program->function_count; i++) {
    const kir_function *function = &program->functions[i];
    text_printf(out, "function %d, stack %d\n", i, function->stack_size);
    int depth = 1;
    for (int v = 1; v < function->count; v++) {
      kir_op op = function->insns[v].op;
      depth -= op == KIR_END_LOOP || op == KIR_ELSE || op == KIR_END_IF;
      text_printf(out, "%*s", 2 * depth, "");
      print_insn(out, program, &function->insns[v], v);
      depth += op == KIR_FOR || op == KIR_LOOP || op == KIR_IF || op == KIR_ELSE;
    }
  }
}
