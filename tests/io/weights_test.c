// What only C can ask of weight files. tests/cli/test_weights.py checks the formats.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "hlorun/io.h"
#include "support/api_fixture.h"

enum { HEADER_SIZE = 248, TABLE_COUNT = 8192 };

// Holds w = 2 and b = 3 for affine_program, and a large table of ones.
static void write_safetensors(char *path) {
  FILE *file = fdopen(mkstemp(path), "wb");
  assert_non_null(file);
  fwrite((uint8_t[8]){HEADER_SIZE}, 1, 8, file);
  fprintf(file, "%-*s", HEADER_SIZE,
          "{\"w\":{\"dtype\":\"F32\",\"shape\":[4],\"data_offsets\":[0,16]},"
          "\"b\":{\"dtype\":\"F32\",\"shape\":[4],\"data_offsets\":[16,32]},"
          "\"big.table\":{\"dtype\":\"F32\",\"shape\":[8192],\"data_offsets\":[32,32800]}}");
  for (int i = 0; i < 8 + TABLE_COUNT; i++)
    fwrite(&(float){i < 4 ? 2.0F : 1.0F + 2.0F * (i < 8)}, sizeof(float), 1, file);
  fclose(file);
}

static hlorun_weights *open_sample(api_fixture *f) {
  char path[] = "/tmp/hlorun-weights-XXXXXX";
  write_safetensors(path);
  hlorun_weights *weights = NULL;
  api_expect_ok(f, hlorun_weights_open(path, &weights, &f->err));
  unlink(path);
  return weights;
}

static void a_mapped_tensor_is_its_own_and_outlives_the_table(void **state) {
  api_fixture *f = *state;
  hlorun_weights *weights = open_sample(f);
  assert_int_equal(hlorun_weights_count(weights), 3);
  assert_string_equal(hlorun_weights_info(weights, 1)->name, "big.table");
  assert_null(hlorun_weights_info(weights, 3));
  hlorun_buffer *first = NULL, *second = NULL;
  api_expect_error(f, hlorun_weights_read(weights, f->client, "big", &first, &f->err),
                   HLORUN_NOT_FOUND, "no entry is named \"big\"");
  api_expect_error(f, hlorun_weights_add(weights, "LICENSE", &f->err), HLORUN_INVALID_INPUT,
                   "LICENSE: not a .npz");

  long before = f->memory.attempts;
  api_expect_ok(f, hlorun_weights_read(weights, f->client, "big/table", &first, &f->err));
  assert_int_equal(f->memory.attempts - before, 1);  // the handle, and no copy
  api_expect_ok(f, hlorun_weights_read(weights, f->client, "big['table']", &second, &f->err));
  hlorun_weights_free(weights);
  ((float *)hlorun_buffer_data(first))[TABLE_COUNT - 1] = 5;
  assert_true(((float *)hlorun_buffer_data(second))[TABLE_COUNT - 1] == 1);
  hlorun_buffer_free(first);
  hlorun_buffer_free(second);
}

static void weights_bind_even_as_allocations_fail(void **state) {
  api_fixture *f = *state;
  api_compile(f, affine_program, NULL);
  hlorun_weights *weights = open_sample(f);
  hlorun_function *bound = NULL;
  api_expect_error(f, hlorun_weights_bind(weights, f->client, f->function, NULL, &bound, &f->err),
                   HLORUN_INVALID_INPUT, "extra: \"big.table\"");

  hlorun_weights_options options = {SIZE_MAX - 7, .flags = HLORUN_WEIGHTS_ALLOW_EXTRA};
  api_expect_error(f,
                   hlorun_weights_bind(weights, f->client, f->function, &options, &bound, &f->err),
                   HLORUN_INVALID_ARGUMENT, "struct_size");

  options.struct_size = sizeof options;
  hlorun_status status = HLORUN_OUT_OF_MEMORY;
  for (long attempt = 1; status == HLORUN_OUT_OF_MEMORY; attempt++) {
    f->memory.failing_attempt = f->memory.attempts + attempt;
    status = hlorun_weights_bind(weights, f->client, f->function, &options, &bound, &f->err);
  }
  f->memory.failing_attempt = 0;
  api_expect_ok(f, status);
  hlorun_weights_free(weights);
  float y[4], z[4];
  api_expect_ok(f, hlorun_function_call(bound, (const void *[]){(float[]){1, 2, 3, 4}}, 1,
                                        (void *[]){y, z}, 2, NULL, &f->err));
  api_expect_vector(y, (float[]){5, 7, 9, 11});
  hlorun_function_free(bound);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      API_TEST(a_mapped_tensor_is_its_own_and_outlives_the_table),
      API_TEST(weights_bind_even_as_allocations_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
