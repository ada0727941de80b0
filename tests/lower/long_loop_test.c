// Long loops, which align themselves and may stream their results, at each kind of alignment.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/api_fixture.h"

enum { SHORT = 140001, STREAMED = 3200003, ROOM = (STREAMED + 63) / 16 * 16, UNTOUCHED = -7 };

// main(x, y) = (a, a - y reversed), where a = x + 0, 1, 2...
static void compile_for(api_fixture *f, int count) {
  char type[40], text[700];
  snprintf(type, sizeof type, "tensor<%dxi32>", count);
  snprintf(
      text, sizeof text,
      "func.func @main(%%x: %1$s {tf.aliasing_output = 0 : i32}, %%y: %1$s) -> (%1$s, %1$s) {\n"
      "  %%i = stablehlo.iota dim = 0 : %1$s\n"
      "  %%r = stablehlo.reverse %%y, dims = [0] : %1$s\n"
      "  %%a = stablehlo.add %%x, %%i : %1$s\n"
      "  %%b = stablehlo.subtract %%a, %%r : %1$s\n"
      "  return %%a, %%b : %1$s, %1$s\n}",
      type);
  api_compile(f, text, NULL);
}

static void check_call(api_fixture *f, int count, int32_t *x, int32_t *y, int32_t *a, int32_t *b) {
  a[-1] = a[count] = b[-1] = b[count] = UNTOUCHED;
  for (int i = 0; i < count; i++) {
    b[i] = a[i] = UNTOUCHED;
    x[i] = 3 * i;
    y[i] = i;
  }
  api_expect_ok(f, hlorun_function_call(f->function, (const void *[]){x, y}, 2, (void *[]){a, b}, 2,
                                        NULL, &f->err));
  for (int i = 0; i < count; i++)
    if (a[i] != 4 * i || b[i] != 4 * i - (count - 1 - i)) fail_msg("element %d of %d", i, count);
  assert_true(a[-1] == UNTOUCHED && a[count] == UNTOUCHED);
  assert_true(b[-1] == UNTOUCHED && b[count] == UNTOUCHED);
}

static void results_are_right_at_any_alignment(void **state) {
  static const int offsets[][2] = {{16, 16}, {1, 1}, {4, 4}, {15, 15}, {16, 3}};
  int32_t *memory = aligned_alloc(64, 4 * sizeof(int32_t) * ROOM);
  assert_non_null(memory);
  int32_t *x = memory + 5, *y = memory + ROOM;
  for (int size = 0; size < 2; size++) {
    int count = size ? STREAMED : SHORT;
    compile_for(*state, count);
    for (size_t i = 0; i < COUNT_OF(offsets); i++)
      check_call(*state, count, x, y, y + ROOM + offsets[i][0], y + ROOM + ROOM + offsets[i][1]);
    check_call(*state, count, x, y, x, y + ROOM + 5);
  }
  free(memory);
}

// A copy moves words, though bytes may lie anywhere.
static void bytes_are_copied_to_any_address(void **state) {
  enum { COUNT = 26000000 };
  api_fixture *f = *state;
  api_compile(f,
              "func.func @main(%x: tensor<26000000xui8>) -> tensor<26000000xui8> {\n"
              "  return %x : tensor<26000000xui8>\n}",
              NULL);
  uint8_t *x = malloc(COUNT), *memory = aligned_alloc(64, COUNT + 64);
  assert_true(x && memory);
  for (int i = 0; i < COUNT; i++) x[i] = (uint8_t)(i + i / 256);
  for (int offset = 1; offset <= 4; offset++) {
    api_expect_ok(f, hlorun_function_call(f->function, (const void *[]){x}, 1,
                                          (void *[]){memory + offset}, 1, NULL, &f->err));
    assert_true(memcmp(memory + offset, x, COUNT) == 0);
  }
  free(memory);
  free(x);
}

// The alignment decides which elements the loop's ends compute.
static void bits_do_not_depend_on_alignment(void **state) {
  api_fixture *f = *state;
  api_compile(f,
              "func.func @main(%x: tensor<140001xf32>) -> tensor<140001xf32> {\n"
              "  %r = stablehlo.reverse %x, dims = [0] : tensor<140001xf32>\n"
              "  %c = stablehlo.constant dense<-0.9> : tensor<140001xf32>\n"
              "  %p = stablehlo.multiply %r, %c : tensor<140001xf32>\n"
              "  %s = stablehlo.add %p, %x : tensor<140001xf32>\n"
              "  return %s : tensor<140001xf32>\n}",
              NULL);
  enum { STRIDE = (SHORT + 31) / 16 * 16 };
  float *x = aligned_alloc(64, 3 * sizeof(float) * STRIDE);
  assert_non_null(x);
  for (int i = 0; i < SHORT; i++) x[i] = 1 + (float)(i % 101) / 997;
  float *results[] = {x + STRIDE, x + STRIDE + STRIDE + 1};
  for (int i = 0; i < 2; i++)
    api_expect_ok(f, hlorun_function_call(f->function, (const void *[]){x}, 1,
                                          (void *[]){results[i]}, 1, NULL, &f->err));
  for (int i = 0; i < SHORT; i++)
    if (results[0][i] != results[1][i]) fail_msg("element %d", i);
  free(x);
}

int main(void) {
  const struct CMUnitTest tests[] = {API_TEST(results_are_right_at_any_alignment),
                                     API_TEST(bits_do_not_depend_on_alignment),
                                     API_TEST(bytes_are_copied_to_any_address)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
