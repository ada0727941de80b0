// The verifier accepts a function written by hand, and rejects each way of breaking it.
#include <string.h>

#include "cpu/kernel/kir.h"
#include "support/test.h"

#define I64 .type = {KIR_I64, 1}
#define F32X4 .type = {KIR_F32, 4}

static const kir_insn valid[] = {
    [1] = {.op = KIR_PARAM, I64},
    [2] = {.op = KIR_CONST, .type = {KIR_I32, 1}},
    [3] = {.op = KIR_LOAD, F32X4, .a = 1},
    [4] = {.op = KIR_FOR, I64, .a = 1, .b = 1, .imm = 1},
    [5] = {.op = KIR_PHI, F32X4, .a = 3},
    [6] = {.op = KIR_COMPARE, .type = {KIR_BOOL, 1}, .a = 4, .b = 1},
    [7] = {.op = KIR_IF, .a = 6},
    [8] = {.op = KIR_ADD, F32X4, .a = 5, .b = 3},
    [9] = {.op = KIR_YIELD, .a = 8},
    [10] = {.op = KIR_ELSE},
    [11] = {.op = KIR_YIELD, .a = 5},
    [12] = {.op = KIR_END_IF},
    [13] = {.op = KIR_RESULT, F32X4},
    [14] = {.op = KIR_NEXT, .a = 5, .b = 13},
    [15] = {.op = KIR_END_LOOP},
    [16] = {.op = KIR_STORE, .a = 1, .c = 5},
    [17] = {.op = KIR_RETURN, .a = 2},
};

static hlorun_status verify(const kir_insn *insns, hlorun_error *err) {
  kir_function function = {insns, COUNT_OF(valid), 0};
  return kir_verify(&(kir_program){.functions = &function, .function_count = 1}, NULL, err);
}

static void test_acceptance(void **state) {
  (void)state;
  assert_int_equal(verify(valid, NULL), HLORUN_OK);
}

static void test_rejections(void **state) {
  (void)state;
  static const struct {
    int at;
    kir_insn insn;
    const char *message;
  } cases[] = {
      {8, {.op = 200}, "v8 (?): unknown op"},
      {8, {.op = KIR_ADD, .type = {KIR_F32, 3}, .a = 5, .b = 3}, "invalid type"},
      {8, {.op = KIR_ADD, F32X4, .a = 5, .b = 13}, "not an earlier value"},
      {8, {.op = KIR_SQRT, F32X4, .a = 5, .b = 3}, "too many operands"},
      {8, {.op = KIR_ADD, F32X4, .a = 5, .b = 1}, "v8 (ADD): wrong types"},
      {8, {.op = KIR_SHL, F32X4, .a = 5, .b = 3}, "wrong types"},
      {8, {.op = KIR_BITCAST, F32X4, .a = 5}, "wrong types"},
      {8, {.op = KIR_SPLAT, F32X4, .a = 5, .imm = 4}, "wrong types or immediate"},
      {8, {.op = KIR_SHUFFLE, F32X4, .a = 5, .b = 3}, "wrong types or immediate"},
      {8, {.op = KIR_PHI, F32X4, .a = 3}, "PHIs must begin a loop"},
      {3, {.op = KIR_LOAD, F32X4, .storage = KIR_MEM_U8, .a = 1}, "wrong types"},
      {3, {.op = KIR_LOAD, F32X4, .scale = 3, .a = 1, .b = 1}, "wrong types or immediate"},
      {11, {.op = KIR_YIELD, .a = 8}, "v11 (YIELD): an operand is out of scope"},
      {11, {.op = KIR_YIELD, .a = 4}, "differ in type"},
      {11, {.op = KIR_PREFETCH, .a = 1}, "a YIELD in both branches"},
      {14, {.op = KIR_PREFETCH, .a = 1}, "each PHI needs one NEXT"},
      {14, {.op = KIR_WHILE, .a = 6}, "directly in a LOOP"},
      {16, {.op = KIR_STORE, .a = 1, .c = 13}, "out of scope"},
      {16, {.op = KIR_STORE, .a = 4, .c = 5}, "out of scope"},
      {16, {.op = KIR_ARG, .a = 1}, "ARGs lack their CALL"},
      {16, {.op = KIR_END_LOOP}, "no loop is open"},
      {17, {.op = KIR_PREFETCH, .a = 1}, "must end in a RETURN"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    kir_insn insns[COUNT_OF(valid)];
    memcpy(insns, valid, sizeof insns);
    insns[cases[i].at] = cases[i].insn;
    hlorun_error err = {0};
    if (verify(insns, &err) != HLORUN_INTERNAL_ERROR || !strstr(err.message, cases[i].message))
      fail_msg("case %zu: expected \"%s\", got \"%s\"", i, cases[i].message, err.message);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_acceptance),
      cmocka_unit_test(test_rejections),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
