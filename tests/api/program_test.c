// Options, loading, and what a program and a buffer tell about themselves.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/api_fixture.h"

#define EMPTY_FUNCTION(visibility, name) "func.func " visibility " @" name "() { return }\n"

static void options_may_be_older_or_newer(void **state) {
  api_fixture *f = *state;
  struct {
    hlorun_client_options known;
    uint64_t later;
  } options = {{offsetof(hlorun_client_options, isa), .thread_count = 1, .isa = "never read"}, 0};
  hlorun_client *client = NULL;
  api_expect_ok(f, hlorun_client_create(&options.known, &client, &f->err));
  assert_int_equal(hlorun_client_thread_count(client), 1);
  hlorun_client_free(client);

  options.known = (hlorun_client_options){.struct_size = sizeof options};
  api_expect_ok(f, hlorun_client_create(&options.known, &client, &f->err));
  hlorun_client_free(client);
  options.later = 1;
  api_expect_error(f, hlorun_client_create(&options.known, &client, &f->err), HLORUN_UNSUPPORTED,
                   "newer library");
  assert_null(client);
}

static void the_elements_of_a_list_may_be_older_or_newer(void **state) {
  api_fixture *f = *state;
  struct {
    hlorun_argument_source known;
    uint64_t later;
  } newer[3] = {{{sizeof newer[0], "c", .position = 2}, 0},
                {{sizeof newer[0], "a", .position = 0}, 0},
                {{sizeof newer[0], "b", .position = 1}, 0}};
  hlorun_load_options loading = {sizeof loading, .arguments = &newer[0].known, 3};
  size_t size = strlen(affine_program);
  api_expect_ok(
      f, hlorun_program_load(f->client, affine_program, size, &loading, &f->program, &f->err));
  hlorun_program *refused = NULL;
  newer[2].later = 1;
  api_expect_error(
      f, hlorun_program_load(f->client, affine_program, size, &loading, &refused, &f->err),
      HLORUN_UNSUPPORTED, "newer library");

  struct {
    size_t struct_size;
    const char *name;
    size_t position;
    const char *type;
  } older[2] = {{sizeof older[0], "c", 0, "4"}, {sizeof older[0], "b", 0, "5"}};
  hlorun_compile_options options = {.arguments = (void *)older, .argument_count = 2};
  api_expect_error(f, api_try_compile(f, &options), HLORUN_INVALID_ARGUMENT,
                   "argument 2 (\"b\") has the wrong shape");
  older[1].struct_size = sizeof(hlorun_argument_setting);
  api_expect_error(f, api_try_compile(f, &options), HLORUN_INVALID_ARGUMENT, "in element 1");
}

static void a_flag_of_other_options_is_refused(void **state) {
  api_fixture *f = *state;
  hlorun_load_options loading = {sizeof loading, .flags = HLORUN_FLUSH_SUBNORMALS};
  api_expect_error(f, hlorun_program_load(f->client, "", 0, &loading, &f->program, &f->err),
                   HLORUN_UNSUPPORTED, "flags");
  api_load(f, affine_program);
  api_expect_error(f, api_try_compile(f, &(hlorun_compile_options){.flags = HLORUN_KEEP_LOADED}),
                   HLORUN_UNSUPPORTED, "flags");
}

static void what_is_no_type_has_no_name(void **state) {
  (void)state;
  const hlorun_tensor_info cases[] = {{.dtype = (hlorun_dtype)99},
                                      {.dtype = HLORUN_F32, .rank = 2},
                                      {.dtype = HLORUN_F32, .rank = -2},
                                      {.dtype = HLORUN_F32, .rank = 99, .dims = (int64_t[]){1}}};
  char text[16];
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    assert_string_equal(hlorun_type_name(&cases[i], text, sizeof text), "");
}

static void bad_client_options_are_refused(void **state) {
  api_fixture *f = *state;
  enum { SIZE = sizeof(hlorun_client_options) };
  static const hlorun_allocator no_hooks = {0};
  static const struct {
    hlorun_client_options options;
    const char *message;
  } cases[] = {
      {{.thread_count = 1}, "set it to sizeof(hlorun_client_options)"},
      {{sizeof(void *), .thread_count = 1}, "set it to sizeof(hlorun_client_options)"},
      {{offsetof(hlorun_client_options, isa) + 4, .isa = "cut"}, "set it to sizeof"},
      {{SIZE, .thread_count = -1}, "thread count is -1"},
      {{SIZE, .engine = (hlorun_engine)9}, "engine 9"},
      {{SIZE, .isa = "mmx"}, "avx2"},
      {{SIZE, .allocator = &no_hooks}, "needs both"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    hlorun_client *client = NULL;
    api_expect_error(f, hlorun_client_create(&cases[i].options, &client, &f->err),
                     HLORUN_INVALID_ARGUMENT, cases[i].message);
  }
}

static void null_handles_are_refused_or_ignored(void **state) {
  api_fixture *f = *state;
  api_expect_error(f, hlorun_program_load_file(f->client, NULL, NULL, &f->program, &f->err),
                   HLORUN_INVALID_ARGUMENT, "hlorun_program_load_file: `path` is NULL");
  api_expect_error(f, api_try_compile(f, NULL), HLORUN_INVALID_ARGUMENT, "`program` is NULL");
  assert_int_equal(hlorun_function_call(NULL, NULL, 0, NULL, 0, NULL, NULL),
                   HLORUN_INVALID_ARGUMENT);
  hlorun_client_free(NULL);
  hlorun_program_free(NULL);
  hlorun_function_free(NULL);
  hlorun_buffer_free(NULL);
}

static void load_errors_carry_their_place(void **state) {
  api_fixture *f = *state;
  static const char text[] = "func.func @main() {\n  ?";
  hlorun_load_options options = {sizeof options, .name = "memory.mlir"};
  api_expect_error(
      f, hlorun_program_load(f->client, text, strlen(text), &options, &f->program, &f->err),
      HLORUN_INVALID_INPUT, "memory.mlir:2:3: ");
  assert_int_equal(f->err.line, 2);
  assert_int_equal(f->err.column, 3);
  api_expect_error(f, hlorun_program_load_file(f->client, "lost.mlir", NULL, &f->program, &f->err),
                   HLORUN_NOT_FOUND, "lost.mlir: ");
}

static void the_entry_is_main_or_the_only_public_function(void **state) {
  api_fixture *f = *state;
  static const struct {
    const char *text, *asked, *found;
  } cases[] = {
      {EMPTY_FUNCTION("", "a") EMPTY_FUNCTION("", "main"), NULL, "main"},
      {EMPTY_FUNCTION("private", "a") EMPTY_FUNCTION("", "b"), NULL, "b"},
      {EMPTY_FUNCTION("private", "a") EMPTY_FUNCTION("", "b"), "a", "a"},
      {EMPTY_FUNCTION("", "a") EMPTY_FUNCTION("", "b"), NULL, NULL},
      {EMPTY_FUNCTION("private", "a") EMPTY_FUNCTION("", "b"), "c", NULL},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    api_load(f, cases[i].text);
    assert_int_equal(hlorun_program_function_count(f->program), 2);
    assert_null(hlorun_program_signature(f->program, 2));
    hlorun_status status = api_try_compile(f, &(hlorun_compile_options){.entry = cases[i].asked});
    if (!cases[i].found) {
      api_expect_error(f, status, HLORUN_NOT_FOUND, "choose the entry from a, b");
      continue;
    }
    api_expect_ok(f, status);
    assert_string_equal(hlorun_signature_name(hlorun_function_signature(f->function)),
                        cases[i].found);
    api_expect_ok(f, hlorun_function_call(f->function, NULL, 0, NULL, 0, NULL, &f->err));
  }
}

static void signatures_flatten_tuples_and_show_dynamic_sizes(void **state) {
  api_fixture *f = *state;
  api_load(f,
           "func.func @main(%a: tuple<tensor<2x3xbf16>, tuple<tensor<i1>>> loc(\"a\"),\n"
           "    %b: tensor<?x3xf64> loc(\"b\"), %c: tensor<ui8>) { return }");
  static const struct {
    const char *name, *type;
    size_t bytes;
  } expected[] = {{"a[0]", "tensor<2x3xbf16>", 12},
                  {"a[1][0]", "tensor<i1>", 1},
                  {"b", "tensor<?x3xf64>", 0},
                  {"", "tensor<ui8>", 1}};
  const hlorun_signature *signature = hlorun_program_signature(f->program, 0);
  assert_int_equal(hlorun_signature_argument_count(signature), COUNT_OF(expected));
  for (size_t i = 0; i < COUNT_OF(expected); i++) {
    const hlorun_tensor_info *info = hlorun_signature_argument(signature, i);
    char type[64];
    assert_string_equal(info->name, expected[i].name);
    assert_string_equal(hlorun_type_name(info, type, sizeof type), expected[i].type);
    assert_int_equal(info->byte_size, expected[i].bytes);
  }
  assert_true(hlorun_signature_argument(signature, 2)->dims[0] == HLORUN_DYNAMIC);
  assert_null(hlorun_signature_argument(signature, 4));
}

static void arguments_and_results_are_found_by_name(void **state) {
  api_fixture *f = *state;
  api_load(f, affine_program);
  const hlorun_signature *signature = hlorun_program_signature(f->program, 0);
  size_t index = 0;
  api_expect_ok(f, hlorun_signature_find_argument(signature, "b", &index, &f->err));
  assert_int_equal(index, 2);
  api_expect_ok(f, hlorun_signature_find_result(signature, "z", &index, &f->err));
  assert_int_equal(index, 1);
  api_expect_error(f, hlorun_signature_find_result(signature, "x", &index, &f->err),
                   HLORUN_NOT_FOUND, "the results are (y: tensor<4xf32>, z: tensor<4xf32>)");
}

static void a_long_signature_leaves_room_for_the_remedy(void **state) {
  api_fixture *f = *state;
  char text[30000], *end = text + sprintf(text, "func.func @main(");
  for (int i = 0; i < 1000; i++) end += sprintf(end, "%s%%a%d: tensor<f32>", i ? ", " : "", i);
  sprintf(end, ") { return }");
  api_compile(f, text, NULL);
  api_expect_error(f, hlorun_function_call(f->function, NULL, 0, NULL, 0, NULL, &f->err),
                   HLORUN_INVALID_ARGUMENT, ", ...), got 0. JAX drops unused arguments");
}

static void custom_calls_are_counted_by_target(void **state) {
  api_fixture *f = *state;
  enum { TARGETS = 40 };
  char text[8000], *end = text + sprintf(text, "func.func @main() {\n");
  for (int i = 0; i < 2 * TARGETS; i++)
    end += sprintf(end, "stablehlo.custom_call @t%d() : () -> ()\n", i % TARGETS);
  sprintf(end, "return }");
  api_load(f, text);
  assert_int_equal(hlorun_program_usage_count(f->program), TARGETS);
  for (size_t i = 0; i < TARGETS; i++) {
    const hlorun_usage *usage = hlorun_program_usage(f->program, i);
    assert_string_equal(usage->op, "custom_call");
    assert_int_equal(strtol(usage->target + 1, NULL, 10), i);
    assert_int_equal(usage->count, 2);
  }
}

static void buffers_copy_in_and_out(void **state) {
  api_fixture *f = *state;
  hlorun_buffer *buffer = api_vector(f, NULL);
  float data[4] = {1, 2, 3, 4}, copy[4];
  api_expect_vector(hlorun_buffer_data(buffer), (float[4]){0});
  api_expect_ok(f, hlorun_buffer_write(buffer, data, sizeof data, &f->err));
  api_expect_ok(f, hlorun_buffer_read(buffer, copy, sizeof copy, &f->err));
  api_expect_vector(copy, data);
  api_expect_error(f, hlorun_buffer_read(buffer, copy, 4, &f->err), HLORUN_INVALID_ARGUMENT,
                   "holds 16 bytes, not 4");
  hlorun_buffer_free(buffer);
}

static void bad_buffers_are_refused(void **state) {
  api_fixture *f = *state;
  static const struct {
    hlorun_dtype dtype;
    int rank;
    int64_t dims[2];
    size_t offset;
    const char *message;
  } cases[] = {
      {(hlorun_dtype)99, 0, {0}, 0, "element type 99"},
      {HLORUN_F32, -1, {0}, 0, "rank is -1"},
      {HLORUN_F32, 2, {1, -1}, 0, "dimension 1 is -1"},
      {HLORUN_F32, 2, {INT64_MAX / 2, 2}, 0, "too large"},
      {HLORUN_F64, 0, {0}, 4, "misaligned"},
  };
  double memory[2];
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    hlorun_buffer *buffer = NULL;
    api_expect_error(f,
                     hlorun_buffer_wrap(f->client, cases[i].dtype, cases[i].rank, cases[i].dims,
                                        (char *)memory + cases[i].offset, &buffer, &f->err),
                     HLORUN_INVALID_ARGUMENT, cases[i].message);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      API_TEST(options_may_be_older_or_newer),
      API_TEST(the_elements_of_a_list_may_be_older_or_newer),
      API_TEST(a_flag_of_other_options_is_refused),
      cmocka_unit_test(what_is_no_type_has_no_name),
      API_TEST(bad_client_options_are_refused),
      API_TEST(null_handles_are_refused_or_ignored),
      API_TEST(load_errors_carry_their_place),
      API_TEST_ON_EACH_ENGINE(the_entry_is_main_or_the_only_public_function),
      API_TEST(signatures_flatten_tuples_and_show_dynamic_sizes),
      API_TEST(arguments_and_results_are_found_by_name),
      API_TEST_ON_EACH_ENGINE(a_long_signature_leaves_room_for_the_remedy),
      API_TEST(custom_calls_are_counted_by_target),
      API_TEST(buffers_copy_in_and_out),
      API_TEST(bad_buffers_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
