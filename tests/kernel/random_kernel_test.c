// Machine code against the interpreter, on random kernels. KERNEL_SEEDS=FIRST,COUNT picks others.
#include "support/kernel_trial.h"
#include "support/test.h"

enum { DEFAULT_SEED_COUNT = 2000 };

static void check_seed(const kir_target *target, uint64_t seed) {
  arena memory = {0};
  kir_program program = random_kernel(&memory, target, seed);
  hlorun_error err;
  kir_code code = {0};
  if (kir_verify(&program, NULL, &err) != HLORUN_OK ||
      target->generate(target, &program, NULL, &code, &err) != HLORUN_OK)
    fail_msg("seed %llu: %s", (unsigned long long)seed, err.message);
  check_random_kernel(&program, seed, (kernel_entry *)code.memory);
  kir_code_free(&code);
  arena_free(&memory);
}

static void test_target(void **state) {
  const char *name = *state;
  kir_target target;
  if (kir_host_target(name, &target, NULL) != HLORUN_OK || strcmp(target.name, name) != 0) skip();
  seed_range seeds = kernel_seeds(DEFAULT_SEED_COUNT);
  for (uint64_t seed = seeds.first; seed < seeds.end; seed++) check_seed(&target, seed);
}

int main(void) {
  const struct CMUnitTest tests[] = {{"avx2", test_target, .initial_state = "avx2"},
                                     {"avx512", test_target, .initial_state = "avx512"},
                                     {"neon", test_target, .initial_state = "neon"}};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
