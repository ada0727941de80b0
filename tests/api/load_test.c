// Fingerprints, and what a client remembers of what it loaded.
#include <string.h>

#include "base/digest.h"
#include "dynamic_fixture.h"

static hlorun_program *load(api_fixture *f, const char *text, uint64_t flags) {
  hlorun_program *program = NULL;
  hlorun_load_options options = {sizeof options, .flags = flags};
  api_expect_ok(f, hlorun_program_load(f->client, text, strlen(text), &options, &program, &f->err));
  return program;
}

static bool is_loaded(api_fixture *f, hlorun_fingerprint fingerprint) {
  hlorun_program *found = NULL;
  hlorun_status status = hlorun_client_find_program(f->client, fingerprint, &found, &f->err);
  if (!found) api_expect_error(f, status, HLORUN_NOT_FOUND, "no program with the fingerprint");
  hlorun_program_free(found);
  return status == HLORUN_OK;
}

static void every_bit_and_the_length_reach_both_halves_of_a_digest(void **state) {
  (void)state;
  unsigned char bytes[100] = {0};
  digest plain = digest_of(bytes, sizeof bytes, 0);
  for (size_t bit = 0; bit < 8 * sizeof bytes; bit++) {
    bytes[bit / 8] = (unsigned char)(1 << bit % 8);
    digest flipped = digest_of(bytes, sizeof bytes, 0);
    bytes[bit / 8] = 0;
    digest shorter = digest_of(bytes, bit / 8, 0);
    assert_in_range(__builtin_popcountll(flipped.high ^ plain.high), 12, 52);
    assert_in_range(__builtin_popcountll(flipped.low ^ plain.low), 12, 52);
    assert_true(shorter.high != plain.high && shorter.low != plain.low);
  }
}

// Users store fingerprints, so this value may never change.
static void a_fingerprint_is_the_same_in_every_release(void **state) {
  api_fixture *f = *state;
  api_load(f, "func.func @main(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }");
  assert_int_equal(hlorun_program_fingerprint(f->program).high, 0x1CC371229D5EC225U);
  assert_int_equal(hlorun_program_fingerprint(f->program).low, 0xB366DD4E22DA7C3EU);
}

static void the_same_bytes_and_settings_compile_nothing(void **state) {
  api_fixture *f = *state;
  api_compile(f, scale_program, NULL);
  expect_scale(f, 4);
  hlorun_function *first = f->function;
  f->function = NULL;
  api_compile(f, scale_program, NULL);
  assert_ptr_equal(f->function, first);
  expect_scale(f, 4);
  EXPECT_STATISTIC(f, COMPILATIONS, 1);
  hlorun_function_free(first);

  api_compile(f, scale_program, WITH_SETTING(.type = "4"));
  first = f->function;
  f->function = NULL;
  api_compile(f, scale_program, WITH_SETTING(.type = (char[]){"4"}));
  assert_ptr_equal(f->function, first);
  api_compile(f, scale_program, WITH_SETTING(.type = "5"));
  expect_scale(f, 5);
  hlorun_function_free(first);
}

static void a_program_is_found_while_it_has_a_handle(void **state) {
  api_fixture *f = *state;
  hlorun_program *program = load(f, affine_program, 0), *other = load(f, scale_program, 0);
  hlorun_fingerprint fingerprint = hlorun_program_fingerprint(program);
  api_expect_ok(f, hlorun_client_find_program(f->client, fingerprint, &f->program, &f->err));
  assert_ptr_equal(f->program, program);
  hlorun_program_free(program);
  api_load(f, scale_program);
  assert_ptr_equal(f->program, other);
  hlorun_program_free(other);
  assert_false(is_loaded(f, fingerprint));
}

static void a_kept_program_stays_until_it_is_unloaded(void **state) {
  api_fixture *f = *state;
  long live = f->memory.live;
  f->program = load(f, scale_program, HLORUN_KEEP_LOADED);
  hlorun_fingerprint fingerprint = hlorun_program_fingerprint(f->program);
  for (int round = 0; round < 2; round++) {
    api_compile(f, scale_program, NULL);
    expect_scale(f, 4);
    EXPECT_STATISTIC(f, CACHE_HITS, round);
    hlorun_function_free(f->function);
    hlorun_program_free(f->program);
    f->function = NULL, f->program = NULL;
    assert_true(is_loaded(f, fingerprint));
  }
  api_expect_ok(f, hlorun_client_unload(f->client, fingerprint, &f->err));
  assert_int_equal(f->memory.live, live);
  api_expect_error(f, hlorun_client_unload(f->client, fingerprint, &f->err), HLORUN_NOT_FOUND,
                   "fingerprint");

  api_compile(f, scale_program, NULL);
  api_expect_ok(f, hlorun_client_unload(f->client, fingerprint, &f->err));
  assert_false(is_loaded(f, fingerprint));
  expect_scale(f, 4);
  hlorun_program_free(load(f, affine_program, HLORUN_KEEP_LOADED));  // for the client to free
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_bit_and_the_length_reach_both_halves_of_a_digest),
      API_TEST(a_fingerprint_is_the_same_in_every_release),
      API_TEST(the_same_bytes_and_settings_compile_nothing),
      API_TEST(a_program_is_found_while_it_has_a_handle),
      API_TEST(a_kept_program_stays_until_it_is_unloaded),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
