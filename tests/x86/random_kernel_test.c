// Generated code against the interpreter, on random kernels. KERNEL_SEEDS=FIRST,COUNT picks others.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/fenced.h"
#include "support/kernel_externals.h"
#include "support/kernel_interpreter.h"
#include "support/random_kernel.h"
#include "support/test.h"

enum { DEFAULT_SEED_COUNT = 2000 };

typedef struct outcome {
  int result;
  uint8_t data[KERNEL_DATA_SIZE], output[KERNEL_OUTPUT_SIZE];
} outcome;

typedef int entry_function(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

// Interprets the program if there is no code.
static void run(const kir_program *program, const kir_code *code, uint64_t seed, uint8_t *data,
                outcome *out) {
  fill_kernel_data(data, seed);
  memset(out->output, 0, sizeof out->output);
  uint64_t p[] = {(uintptr_t)data, (uintptr_t)out->output, seed, ~seed, hash_mix(seed, 1), 3};
  if (code->memory)
    out->result = ((entry_function *)code->memory)(p[0], p[1], p[2], p[3], p[4], p[5]);
  else
    out->result = interpret_kernel(program, p, call_kernel_external);
  memcpy(out->data, data, sizeof out->data);
}

static void report(const kir_program *program, uint64_t seed, const outcome *got,
                   const outcome *wanted) {
  text_buffer text = {0};
  kir_print(&text, program);
  fputs(text.data, stderr);
  text_free(&text);
  int at = 0;
  while (at < KERNEL_OUTPUT_SIZE && got->output[at] == wanted->output[at]) at++;
  fail_msg("seed %llu differs; %d bytes of its output agree", (unsigned long long)seed, at);
}

static void check_seed(const kir_target *target, uint64_t seed) {
  static outcome got;
  static outcome wanted;
  arena memory = {0};
  kir_program program = random_kernel(&memory, target, seed);
  hlorun_error err;
  kir_code code = {0};
  if (kir_verify(&program, NULL, &err) != HLORUN_OK ||
      target->generate(target, &program, NULL, &code, &err) != HLORUN_OK)
    fail_msg("seed %llu: %s", (unsigned long long)seed, err.message);
  fenced data = fenced_allocate(&(dice){seed}, KERNEL_DATA_SIZE, 1);
  run(&program, &(kir_code){0}, seed, data.data, &wanted);
  run(&program, &code, seed, data.data, &got);
  assert_true(fenced_is_intact(&data));
  fenced_free(&data);
  if (memcmp(&got, &wanted, sizeof got) != 0) report(&program, seed, &got, &wanted);
  kir_code_free(&code);
  arena_free(&memory);
}

static void check_target(const char *name) {
  kir_target target;
  if (kir_host_target(name, &target, NULL) != HLORUN_OK || strcmp(target.name, name) != 0) skip();
  char *seeds = getenv("KERNEL_SEEDS");
  uint64_t first = seeds ? strtoull(seeds, &seeds, 10) : 0;
  uint64_t count = seeds && *seeds == ',' ? strtoull(seeds + 1, NULL, 10) : DEFAULT_SEED_COUNT;
  for (uint64_t seed = first; seed < first + count; seed++) check_seed(&target, seed);
}

static void test_avx2(void **state) {
  (void)state;
  check_target("avx2");
}

static void test_avx512(void **state) {
  (void)state;
  check_target("avx512");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_avx2), cmocka_unit_test(test_avx512)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
