// Generated C against the interpreter, on random kernels. KERNEL_SEEDS=FIRST,COUNT picks others.
#include <dlfcn.h>
#include <stdio.h>

#include "cpu/c/kernel.h"
#include "support/generated_c.h"
#include "support/kernel_externals.h"
#include "support/kernel_trial.h"
#include "support/test.h"
#include "support/tools.h"

enum { DEFAULT_SEED_COUNT = 8 };

static const char externals[] =
    "float (*of_float)(float);\n"
    "double (*of_double)(double);\n"
    "uint64_t (*of_integers)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);\n"
    "double (*of_mixed)(uint32_t, double, float, uint64_t, double);\n";

static void write_kernel(text_buffer *source, c_target target, uint64_t seed, bool is_first) {
  arena memory = {0};
  kir_program program = random_kernel(&memory, c_kir_target(target), seed);
  if (is_first) c_write_data(source, "table", program.data[0], target == C_PLAIN);
  char name[32];
  snprintf(name, sizeof name, "kernel%llu", (unsigned long long)seed);
  assert_int_equal(
      c_write_kernel(source, target, &program, name, (const char *[]){"HL_ADDRESS(&table)"}, NULL),
      HLORUN_OK);
  text_printf(
      source,
      "int run_%s(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f) {\n"
      "  return %s((const uint64_t[]){a, b, c, d, e, f});\n}\n",
      name, name);
  arena_free(&memory);
}

static void check_kernel(void *library, c_target target, uint64_t seed) {
  arena memory = {0};
  kir_program program = random_kernel(&memory, c_kir_target(target), seed);
  char name[32];
  snprintf(name, sizeof name, "run_kernel%llu", (unsigned long long)seed);
  check_random_kernel(&program, seed, (kernel_entry *)dlsym(library, name));
  arena_free(&memory);
}

static void test_target(void **state) {
  c_target target = *(c_target *)*state;
  if (!host_runs(target)) skip();
  seed_range seeds = kernel_seeds(DEFAULT_SEED_COUNT);
  text_buffer source = {0};
  c_write_prelude(&source);
  c_write_target_prelude(&source, target, true);
  text_append(&source, externals);
  for (uint64_t seed = seeds.first; seed < seeds.end; seed++)
    write_kernel(&source, target, seed, seed == seeds.first);

  void *library = compile_and_load(source.data, "");
  assert_non_null(library);
  for (int i = 0; i < KERNEL_EXTERNALS; i++)
    *(void (**)(void))dlsym(library, kernel_externals[i].name) = kernel_externals[i].address;
  for (uint64_t seed = seeds.first; seed < seeds.end; seed++) check_kernel(library, target, seed);
  dlclose(library);
  text_free(&source);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      {"avx512", test_target, .initial_state = &(c_target){C_AVX512}},
      {"avx2", test_target, .initial_state = &(c_target){C_AVX2}},
      {"simd128", test_target, .initial_state = &(c_target){C_SIMD128}},
      {"c99", test_target, .initial_state = &(c_target){C_PLAIN}}};
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
