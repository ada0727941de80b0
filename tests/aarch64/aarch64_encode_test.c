// The encoder against the GNU assembler, on every row of the op table.
//
// In a row's syntax, $i is the immediate, $c the condition and $z the suffix of a narrow access.
// Otherwise $ precedes the kind of a register, and then its field.
#include <stdlib.h>
#include <unistd.h>

#include "cpu/aarch64/encode.h"
#include "support/draw.h"
#include "support/test.h"
#include "support/tools.h"

#define PREFIX "aarch64-linux-gnu-"

enum { CASES_PER_OP = 200, COUNT = (A64_OP_COUNT - 1) * CASES_PER_OP };

#define AS_ROW(id, bits, sizing, immediate, lanes, syntax) [A64_##id] = {lanes, syntax},
static const struct {
  int lanes;
  const char *syntax;
} rows[A64_OP_COUNT] = {A64_OPS(AS_ROW)};

static char size_letter(int bytes) { return "bhsdq"[__builtin_ctz((unsigned)bytes)]; }

static void print_vector(text_buffer *out, int reg, int bytes, int lane) {
  text_printf(out, "v%d.%d%c", reg, bytes / lane, size_letter(lane));
}

static void print_register(text_buffer *out, const a64_insn *insn, char kind, int reg) {
  int lane = insn->lane;
  bool is_wide = kind == 'x' || kind == 'P' || (kind != 'w' && lane == 8);
  switch (kind) {
    case 'f': text_printf(out, "%c%d", size_letter(lane), reg); break;  // a scalar
    case 's':
    case 'd': text_printf(out, "%c%d", kind, reg); break;
    case 'e': text_printf(out, "v%d.%c", reg, size_letter(lane)); break;  // one lane
    case 'v': print_vector(out, reg, insn->bytes, lane); break;
    case 'b': print_vector(out, reg, insn->bytes, 1); break;
    case 'V': print_vector(out, reg, 16, lane); break;      // all of the register
    case 'H': print_vector(out, reg, 8, lane); break;       // its low half
    case 'W': print_vector(out, reg, 16, 2 * lane); break;  // wider lanes
    case 'h': print_vector(out, reg, 8, lane / 2); break;   // narrower lanes
    default:  // general: r of the lane's size, w or x, and p or P for those that may be the stack's
      if (reg == A64_SP)
        text_append(out, is_wide ? "sp" : "wsp");
      else
        text_printf(out, "%c%d", is_wide ? 'x' : 'w', reg);
  }
}

static int64_t random_bitmask(dice *d, int size) {
  int period = 2 << draw_below(d, size == 8 ? 6 : 5);
  int ones = 1 + draw_below(d, period - 1), start = draw_below(d, period);
  uint64_t bits = 0;
  for (int i = 0; i < 8 * size; i++) bits |= (uint64_t)((i + start) % period < ones) << i;
  assert_true(a64_is_bitmask(bits, size));
  return (int64_t)bits;
}

// Half of them are at an end.
static int64_t between(dice *d, int low, int high) {
  if (draw_below(d, 2)) return draw_below(d, 2) ? low : high;
  return low + draw_below(d, high - low + 1);
}

static int64_t random_immediate(dice *d, const a64_insn *insn) {
  int lane = insn->lane, bits = 8 * lane;
  switch (a64_ops[insn->op].immediate) {
    case A64_IMM_ADDEND: return between(d, 0, 4095) << 12 * draw_below(d, 2);
    case A64_IMM_BITMASK: return random_bitmask(d, lane);
    case A64_IMM_HALFWORD:
      return (int64_t)((uint64_t)between(d, 0, 0xFFFF) << 16 * draw_below(d, lane / 2));
    case A64_IMM_LANES_RIGHT: return between(d, 1, bits);
    case A64_IMM_FACTOR_LANE:
    case A64_IMM_LANE: return between(d, 0, 16 / lane - 1);
    case A64_IMM_BYTE: return between(d, 0, insn->bytes - 1);
    case A64_IMM_OFFSET:
      return draw_below(d, 2) ? between(d, -256, 255) : lane * between(d, 0, 4095);
    case A64_IMM_PAIR: return 8 * between(d, -64, 63);
    case A64_IMM_FAR: return 4 * between(d, -A64_FAR_REACH / 4, A64_FAR_REACH / 4 - 1);
    case A64_IMM_NEAR: return 4 * between(d, -A64_NEAR_REACH / 4, A64_NEAR_REACH / 4 - 1);
    case A64_IMM_PLACE: return between(d, -A64_NEAR_REACH, A64_NEAR_REACH - 1);
    default: return between(d, 0, bits - 1);
  }
}

static void print_immediate(text_buffer *out, const a64_insn *insn) {
  uint64_t bits = (uint64_t)insn->imm;
  int shift = 0;
  if (a64_ops[insn->op].immediate != A64_IMM_HALFWORD) {
    text_printf(out, "%lld", (long long)insn->imm);
    return;
  }
  while (bits >> shift > 0xFFFF) shift += 16;
  text_printf(out, "%llu, lsl %d", (unsigned long long)(bits >> shift), shift);
}

static void draw_register(dice *d, a64_insn *insn, char kind, char field, text_buffer *out) {
  uint8_t *fields[] = {['d'] = &insn->d, ['n'] = &insn->n, ['m'] = &insn->m, ['a'] = &insn->a};
  int count = strchr("rwx", kind) ? 31 : 32, reg = draw_below(d, count);
  // The two registers of a pair differ.
  if (field == 'a' && reg == insn->d) reg = (reg + 1) % count;
  *fields[(int)field] = (uint8_t)reg;
  print_register(out, insn, kind, reg);
}

static a64_insn draw_insn(dice *d, a64_op op, text_buffer *out) {
  static const char *const conditions[] = {"eq", "ne", "hs", "lo", "mi", "pl", "vs",
                                           "vc", "hi", "ls", "ge", "lt", "gt", "le"};
  a64_insn insn = {.op = op};
  while (!(rows[op].lanes & insn.lane)) insn.lane = (uint8_t)(1 << draw_below(d, 5));
  insn.bytes = insn.lane == 8 || draw_below(d, 2) ? 16 : 8;
  for (const char *c = rows[op].syntax; *c; c++) {
    if (*c != '$') {
      text_append_bytes(out, c, 1);
    } else if (*++c == 'i') {
      insn.imm = random_immediate(d, &insn);
      print_immediate(out, &insn);
    } else if (*c == 'c') {
      insn.condition = (uint8_t)draw_below(d, COUNT_OF(conditions));
      text_append(out, conditions[insn.condition]);
    } else if (*c == 'z') {
      text_printf(out, "%.*s", insn.lane < 4, &(char){size_letter(insn.lane)});
    } else {
      draw_register(d, &insn, c[0], c[1], out);
      c++;
    }
  }
  text_append(out, "\n");
  return insn;
}

static void test_every_op(void **state) {
  (void)state;
  if (access("/usr/bin/" PREFIX "as", X_OK) != 0) skip();
  static a64_insn insns[COUNT];
  static size_t lines[COUNT];
  static uint32_t expected[COUNT];
  text_buffer source = {0};
  dice d = {1};
  for (int i = 0; i < COUNT; i++) {
    lines[i] = source.size;
    insns[i] = draw_insn(&d, (a64_op)(1 + i / CASES_PER_OP), &source);
  }
  assemble(PREFIX, &source, expected, sizeof expected);
  int wrong_ops = 0;
  for (int i = 0; i < COUNT; i++) {
    if (a64_encode(&insns[i]) == expected[i]) continue;
    const char *line = source.data + lines[i];
    print_error("%.*s: ours is %08x, the assembler's %08x\n", (int)strcspn(line, "\n"), line,
                a64_encode(&insns[i]), expected[i]);
    wrong_ops++;
    i += CASES_PER_OP - 1 - i % CASES_PER_OP;
  }
  text_free(&source);
  assert_int_equal(wrong_ops, 0);
}

static void test_what_is_no_bitmask(void **state) {
  (void)state;
  static const uint64_t cases[] = {0, UINT64_MAX, 5, 0x0F0F0F0E0F0F0F0F, 0x8000000000000002};
  for (size_t i = 0; i < COUNT_OF(cases); i++) assert_false(a64_is_bitmask(cases[i], 8));
  assert_false(a64_is_bitmask(UINT32_MAX, 4));
  assert_true(a64_is_bitmask(UINT32_MAX, 8));
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_every_op),
                                     cmocka_unit_test(test_what_is_no_bitmask)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
