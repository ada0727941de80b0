// A long life in one process: memory stays flat, idle workers sleep, and a forked child can call.
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "support/api_fixture.h"

// A sanitizer keeps freed memory for a while, and is slow.
#ifndef __has_feature
#define __has_feature(name) 0  // NOLINT(bugprone-reserved-identifier): only clang has it
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { IS_SANITIZED = true };
#else
enum { IS_SANITIZED = false };
#endif

// From the list of mappings, which under an emulator leaves out the emulator's own.
static long address_space_kb(void) {
  char line[4400];
  unsigned long bytes = 0;
  FILE *file = fopen("/proc/self/maps", "r");
  assert_non_null(file);
  while (fgets(line, sizeof line, file)) {
    char *dash = NULL;
    unsigned long start = strtoul(line, &dash, 16);
    bytes += strtoul(dash + 1, NULL, 16) - start;
  }
  fclose(file);
  return (long)(bytes / 1024);
}

// The size of the address space takes in the code pages, which the hooks do not see.
static void expect_flat_memory(api_fixture *f, void (*work)(api_fixture *f), long count) {
  enum { WARM_UP = 100, SLACK_KB = 512 };
  for (long i = 0; i < WARM_UP; i++) work(f);
  long live = f->memory.live, size_kb = address_space_kb();
  for (long i = 0; i < (IS_SANITIZED ? count / 100 : count); i++) work(f);
  assert_int_equal(f->memory.live, live);
  if (!IS_SANITIZED) assert_in_range(address_space_kb(), 1, size_kb + SLACK_KB);
}

static void call_affine(api_fixture *f) {
  static const float x[4] = {1, 2, 3, 4};
  float y[4], z[4];
  api_expect_ok(f, hlorun_function_call(f->function, (const void *[]){x, x, x}, 3, (void *[]){y, z},
                                        2, NULL, &f->err));
  api_expect_vector(y, (float[]){2, 6, 12, 20});
}

static void a_million_calls(void **state) {
  api_compile(*state, affine_program, NULL);
  expect_flat_memory(*state, call_affine, 1000000);
}

static void load_compile_call_and_free(api_fixture *f) {
  api_compile(f, affine_program, NULL);
  call_affine(f);
  hlorun_function_free(f->function);
  hlorun_program_free(f->program);
  f->function = NULL;
  f->program = NULL;
}

static void ten_thousand_programs(void **state) {
  expect_flat_memory(*state, load_compile_call_and_free, 10000);
}

static bool multiplies_rightly(api_fixture *f) {
  static float ones[MATMUL_SIZE * MATMUL_SIZE], product[MATMUL_SIZE * MATMUL_SIZE];
  for (size_t i = 0; i < COUNT_OF(ones); i++) ones[i] = 1, product[i] = 0;
  bool right = hlorun_function_call(f->function, (const void *[]){ones, ones}, 2,
                                    (void *[]){product}, 1, NULL, NULL) == HLORUN_OK;
  for (size_t i = 0; i < COUNT_OF(product); i++) right &= product[i] == MATMUL_SIZE;
  return right;
}

static void idle_workers_sleep(void **state) {
  api_compile(*state, matmul_program, NULL);
  assert_true(multiplies_rightly(*state));
  usleep(50000);
  clock_t before = clock();
  usleep(300000);
  assert_in_range(clock() - before, 0, CLOCKS_PER_SEC / 100);
}

static void a_forked_child_can_call_and_compile(void **state) {
  api_fixture *f = *state;
  api_compile(f, matmul_program, NULL);
  assert_true(multiplies_rightly(f));
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    bool right = multiplies_rightly(f) && api_try_compile(f, NULL) == HLORUN_OK &&
                 multiplies_rightly(f) && api_tear_down(state) == 0;
    _exit(right ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  assert_int_equal(status, 0);
  assert_true(multiplies_rightly(f));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      API_TEST(a_million_calls),
      API_TEST_ON_EACH_ENGINE(ten_thousand_programs),
      API_TEST(idle_workers_sleep),
      API_TEST(a_forked_child_can_call_and_compile),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
