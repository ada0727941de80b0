// The encoder against the GNU assembler, on every row of the op table.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "cpu/x86/encode.h"
#include "support/draw.h"
#include "support/test.h"
#include "support/tools.h"

enum { CASES_PER_OP = 240, SLOT = 16 };  // each instruction is padded to a slot

#define AS_SYNTAX(id, mnemonic, operands, ...) [X86_##id] = {mnemonic, operands},
static const struct {
  const char *mnemonic, *operands;
} syntax[X86_OP_COUNT] = {X86_OPS(AS_SYNTAX)};

#define ONE_OF(d, ...) DRAW_FROM(d, ((const int64_t[]){__VA_ARGS__}))

static bool has(x86_op op, int traits) { return (x86_ops[op].traits & traits) != 0; }

static int random_width(dice *d, x86_op op) {
  if (has(op, X86_SIZED)) return (int)ONE_OF(d, 4, 8);
  if (!strpbrk(syntax[op].operands, "vV")) return has(op, X86_AVX) ? 16 : 4;
  int least = 16;
  if (op == X86_VINSERTF128 || op == X86_VEXTRACTF128 || op == X86_VPERM2F128 ||
      op == X86_VSHUFF32X4 || op == X86_VPERMPD || op == X86_VPERMPS)
    least = 32;
  if (strchr(syntax[op].operands, 'Y')) least = 64;
  int width = least << draw_below(d, 3);
  return width <= (has(op, X86_EVEX) ? 64 : 32) ? width : least;
}

static int random_register(dice *d, x86_op op, char letter) {
  if (tolower(letter) == 'k') return draw_below(d, 8);
  bool is_vector = strchr("vhxy", tolower(letter)) != NULL;
  return draw_below(d, is_vector && has(op, X86_EVEX) && draw_below(d, 2) ? 32 : 16);
}

static x86_operand random_address(dice *d) {
  int64_t step = 1 << draw_below(d, 7);
  int64_t steps = ONE_OF(d, 0, 0, 1, -1, 3, 127, 128, -128, -129, 1000000);
  x86_operand address = x86_memory(draw_below(d, 16), (int32_t)(steps * step));
  int index = draw_below(d, 32);
  if (index < 16 && index != X86_RSP) {
    address.index = (uint8_t)index;
    address.scale = (uint8_t)(1 << draw_below(d, 4));
  }
  if (draw_below(d, 8)) return address;
  return (x86_operand){.place = X86_AT_RIP, .displacement = address.displacement};
}

static int64_t random_immediate(dice *d, const x86_insn *insn) {
  if (has(insn->op, X86_IMM8)) return 2 + draw_below(d, 254);  // a shift by 1 has its own form
  if (insn->op == X86_MOV_FULL_IMM && insn->width == 8) return ONE_OF(d, INT64_MIN, 0x123456789A);
  return ONE_OF(d, 0, 1, -1, 127, 128, -128, -129, INT32_MAX, INT32_MIN);
}

static x86_insn random_insn(dice *d, x86_op op) {
  x86_insn insn = {.op = op, .width = (uint8_t)random_width(d, op)};
  uint8_t *fields[] = {&insn.reg, &insn.vvvv};
  int next = x86_ops[op].layout == X86_VM;
  insn.imm = random_immediate(d, &insn);
  for (const char *letter = syntax[op].operands; *letter; letter++) {
    int reg = random_register(d, op, *letter);
    if (*letter == 'M' || (isupper(*letter) && x86_ops[op].memory && draw_below(d, 2)))
      insn.rm = random_address(d);
    else if (isupper(*letter) || x86_ops[op].layout == X86_O)
      insn.rm = x86_register(reg);
    else if (next < 2)
      *fields[next++] = (uint8_t)reg;
    else
      insn.imm = reg << 4;
  }
  // The assembler has shorter forms for an immediate and the accumulator, which we never allocate.
  if (x86_ops[op].layout == X86_M && has(op, X86_IMM32) && insn.rm.place == X86_IN_REGISTER &&
      insn.rm.reg == X86_RAX)
    insn.rm.reg = X86_RCX;
  // Under VEX, it prefers another opcode for this load.
  if (op == X86_VMOVQ && insn.rm.place != X86_IN_REGISTER) insn.reg |= 16;
  if (has(op, X86_CC)) insn.condition = (uint8_t)draw_below(d, 16);
  insn.broadcast = has(op, X86_BCST) && insn.rm.place != X86_IN_REGISTER && draw_below(d, 2);
  if (has(op, X86_BCST) && draw_below(d, 4) == 0) insn.mask = (uint8_t)draw_below(d, 8);
  return insn;
}

static void print_general(text_buffer *out, int reg, int size) {
  static const char *const names[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
  static const char *const suffixes[] = {"b", "w", "d", ""};
  static const char *const prefixes[] = {"", "", "e", "r"};
  const char *name = names[reg & 7];
  int form = __builtin_ctz((unsigned)size) & 3;
  if (reg >= 8)
    text_printf(out, "r%d%s", reg, suffixes[form]);
  else if (size == 1)
    text_printf(out, "%.*sl", reg < 4 ? 1 : 2, name);
  else
    text_printf(out, "%s%s", prefixes[form], name);
}

static int size_of(char letter, int width) {
  const char *fixed = strchr("bwdqxy", tolower(letter));
  if (fixed) return 64 >> strlen(fixed);
  return tolower(letter) == 'h' ? width / 2 : width;
}

static void print_register(text_buffer *out, char letter, int reg, int width) {
  int size = size_of(letter, width);
  if (tolower(letter) == 'k')
    text_printf(out, "k%d", reg);
  else if (strchr("vhxy", tolower(letter)))
    text_printf(out, "%cmm%d", "xyz"[size / 32], reg);
  else
    print_general(out, reg, size);
}

static void print_memory(text_buffer *out, const x86_insn *insn) {
  static const char *const sizes[] = {"byte",    "word",    "dword",  "qword",
                                      "xmmword", "ymmword", "zmmword"};
  int whole = x86_memory_size(insn->op, insn->width);
  int size = insn->broadcast ? x86_broadcast_size(insn->op) : whole;
  text_printf(out, "%s ptr [", sizes[__builtin_ctz((unsigned)size)]);
  if (insn->rm.place == X86_AT_RIP)
    text_append(out, "rip");
  else
    print_general(out, insn->rm.reg, 8);
  if (insn->rm.scale) {
    text_append(out, "+");
    print_general(out, insn->rm.index, 8);
    text_printf(out, "*%d", insn->rm.scale);
  }
  text_printf(out, "%+d]", insn->rm.displacement);
  if (insn->broadcast) text_printf(out, "{1to%d}", whole / size);
}

// Some opcodes have another name under EVEX, or on registers.
static const char *mnemonic_of(const x86_insn *insn, bool is_evex) {
  static const char *const under_evex[X86_OP_COUNT] = {
      [X86_VINSERTF128] = "vinsertf32x4", [X86_VEXTRACTF128] = "vextractf32x4",
      [X86_VROUNDPS] = "vrndscaleps",     [X86_VROUNDPD] = "vrndscalepd",
      [X86_VROUNDSS] = "vrndscaless",     [X86_VROUNDSD] = "vrndscalesd"};
  if (insn->op == X86_VMOVHPS && insn->rm.place == X86_IN_REGISTER) return "vmovlhps";
  return is_evex && under_evex[insn->op] ? under_evex[insn->op] : syntax[insn->op].mnemonic;
}

static void print_insn(text_buffer *out, const x86_insn *insn) {
  static const char *const conditions[] = {"o", "no", "b", "ae", "e", "ne", "be", "a",
                                           "s", "ns", "p", "np", "l", "ge", "le", "g"};
  x86_layout layout = x86_ops[insn->op].layout;
  bool is_evex = insn->width == 64 || insn->mask || insn->broadcast ||
                 ((insn->reg | insn->vvvv | insn->rm.reg) & 16);
  if (layout == X86_RM) text_append(out, "{load} ");
  text_printf(out, "%s%s ", mnemonic_of(insn, is_evex),
              has(insn->op, X86_CC) ? conditions[insn->condition] : "");
  int registers[] = {insn->reg, insn->vvvv, (int)(insn->imm >> 4 & 15)};
  int next = layout == X86_VM;
  const char *operands = syntax[insn->op].operands;
  for (const char *letter = operands; *letter; letter++) {
    if (letter > operands) text_append(out, ", ");
    if (islower(*letter) && layout != X86_O)
      print_register(out, *letter, registers[next++ % 3], insn->width);
    else if (insn->rm.place == X86_IN_REGISTER)
      print_register(out, *letter, insn->rm.reg, insn->width);
    else
      print_memory(out, insn);
    if (letter == operands && insn->mask) text_printf(out, "{k%d}", insn->mask);
  }
  if (has(insn->op, X86_IMM8 | X86_IMM32) && next < 3)
    text_printf(out, ", %lld", (long long)insn->imm);
}

static bool agrees(const x86_insn *insn, const uint8_t *expected) {
  uint8_t bytes[X86_ENCODE_ROOM];
  uint8_t *end = x86_encode(bytes, insn);
  memset(end, 0xCC, (size_t)(bytes + SLOT - end));
  if (memcmp(bytes, expected, SLOT) == 0) return true;
  text_buffer text = {0};
  print_insn(&text, insn);
  for (int i = 0; i < 2 * SLOT; i++)
    text_printf(&text, "%s%02x", i % SLOT ? "" : "\n  ", i < SLOT ? bytes[i] : expected[i - SLOT]);
  print_error("ours, then the assembler's, for %s\n", text.data);
  text_free(&text);
  return false;
}

static void test_every_op(void **state) {
  (void)state;
#ifndef __x86_64__
  skip();  // the assembler is for another processor
#endif
  enum { COUNT = (X86_OP_COUNT - 1) * CASES_PER_OP };
  static x86_insn insns[COUNT];
  static uint8_t expected[COUNT][SLOT];
  text_buffer source = {0};
  text_append(&source, ".intel_syntax noprefix\n");
  dice d = {1};
  for (int i = 0; i < COUNT; i++) {
    insns[i] = random_insn(&d, (x86_op)(1 + i / CASES_PER_OP));
    print_insn(&source, &insns[i]);
    text_printf(&source, "\n.balign %d, 0xCC\n", SLOT);
  }
  assemble("", &source, expected[0], sizeof expected);
  text_free(&source);
  int wrong_ops = 0;
  for (int first = 0; first < COUNT; first += CASES_PER_OP) {
    int i = first;
    while (i < first + CASES_PER_OP && agrees(&insns[i], expected[i])) i++;
    wrong_ops += i < first + CASES_PER_OP;
  }
  assert_int_equal(wrong_ops, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_op)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
