// Calls: memory, buffers, workspaces, binding and donation.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/api_fixture.h"

static const float x[4] = {1, 2, 3, 4}, w[4] = {2, 3, 4, 5}, b[4] = {10, 20, 30, 40};
static const float y[4] = {12, 26, 42, 60}, z[4] = {-9, -18, -27, -36};

static hlorun_status call(api_fixture *f, const void *const *inputs, size_t input_count,
                          void *first, void *second) {
  return hlorun_function_call(f->function, inputs, input_count, (void *[]){first, second}, 2, NULL,
                              &f->err);
}

static void expect_affine_results(api_fixture *f, const void *const *inputs, size_t input_count) {
  float first[4], second[4];
  api_expect_ok(f, call(f, inputs, input_count, first, second));
  api_expect_vector(first, y);
  api_expect_vector(second, z);
}

static void expect_refusal(api_fixture *f, hlorun_status status, const char *message) {
  api_expect_error(f, status, HLORUN_INVALID_ARGUMENT, message);
}

static void replace_function(api_fixture *f, hlorun_function *function) {
  hlorun_function_free(f->function);
  f->function = function;
}

static void bind_one(api_fixture *f, size_t index, const void *data) {
  hlorun_function *bound = NULL;
  api_expect_ok(f, hlorun_function_bind(f->function, &index, &data, 1, &bound, &f->err));
  replace_function(f, bound);
}

static void a_function_outlives_its_program_and_client(void **state) {
  api_fixture *f = *state;
  api_compile(f, affine_program, NULL);
  hlorun_client_free(f->client);
  hlorun_program_free(f->program);
  f->client = NULL;
  f->program = NULL;
  expect_affine_results(f, (const void *[]){x, w, b}, 3);
}

static void element_alignment_is_enough(void **state) {
  api_fixture *f = *state;
  api_compile(f, affine_program, NULL);
  for (int offset = 1; offset <= 16; offset++) {
    _Alignas(64) float memory[32] = {0};
    float *input = memcpy(memory + offset, x, sizeof x), *first = input + 4, *second = first + 4;
    api_expect_ok(f, call(f, (const void *[]){input, w, b}, 3, first, second));
    api_expect_vector(first, y);
    api_expect_vector(second, z);
    api_expect_vector(second + 4, (float[4]){0});
  }
}

static void bad_memory_is_named(void **state) {
  api_fixture *f = *state;
  api_compile(f, affine_program, NULL);
  float m[12];
  expect_refusal(f, call(f, (const void *[]){x, w}, 2, m, m + 4), "main takes 3 arguments (x: ");
  assert_non_null(strstr(f->err.message, "keep_unused=True"));
  expect_refusal(f,
                 hlorun_function_call(f->function, (const void *[]){x, w, w}, 3, (void *[]){m}, 1,
                                      NULL, &f->err),
                 "main gives 2 results");
  const struct {
    const void *w;
    void *first, *second;
    const char *message;
  } cases[] = {
      {NULL, m, m + 4, "argument 1 (\"w\") is NULL: expected tensor<4xf32>"},
      {w, m, NULL, "result 1 (\"z\") is NULL"},
      {(char *)m + 2, m, m + 4, "argument 1 (\"w\") is misaligned"},
      {w, m + 3, m, "result 1 (\"z\") overlaps result 0 (\"y\")"},
      {m, m, m + 4, "result 0 (\"y\") overlaps argument 1 (\"w\")"},
      {m + 7, m, m + 4, "result 1 (\"z\") overlaps argument 1"},
      {m, m + 8, m + 3, "result 1 (\"z\") overlaps argument 1"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    expect_refusal(f,
                   call(f, (const void *[]){x, cases[i].w, b}, 3, cases[i].first, cases[i].second),
                   cases[i].message);
}

static void overlap_is_found_among_many_results(void **state) {
  api_fixture *f = *state;
  enum { COUNT = 101 };
  char values[1000] = "%x", types[1000] = "!s", text[4000];
  for (size_t i = 1; i < COUNT; i++) {
    sprintf(values + 4 * i - 2, ", %%x");
    sprintf(types + 4 * i - 2, ", !s");
  }
  sprintf(text, "!s = tensor<i32>\nfunc.func @main(%%x: !s) -> (%s) { return %s : %s }", types,
          values, types);
  api_compile(f, text, NULL);
  int32_t memory[COUNT + 1] = {[COUNT] = 7};
  void *outputs[COUNT];
  for (int i = 0; i < COUNT; i++) outputs[i] = &memory[i * 37 % COUNT];
  for (int i = 0; i <= COUNT; i++) {
    const void *input = &memory[i];
    assert_int_equal(hlorun_function_call(f->function, &input, 1, outputs, COUNT, NULL, NULL),
                     i < COUNT ? HLORUN_INVALID_ARGUMENT : HLORUN_OK);
  }
  for (int i = 0; i < COUNT; i++) assert_int_equal(memory[i], 7);
}

static void empty_tensors_need_no_memory(void **state) {
  api_fixture *f = *state;
  api_compile(f,
              "!e = tensor<0x3xf32>\nfunc.func @main(%a: !e, %b: !e) -> (!e, !e) {\n"
              "  %0 = stablehlo.add %a, %b : !e\n  return %0, %a : !e, !e\n}",
              NULL);
  api_expect_ok(f, call(f, (const void *[]){NULL, NULL}, 2, NULL, NULL));
  bind_one(f, 0, NULL);
  api_expect_ok(f, call(f, (const void *[]){NULL}, 1, NULL, NULL));
}

static void the_caller_may_supply_the_workspace(void **state) {
  api_fixture *f = *state;
  api_compile(f, affine_program, &(hlorun_compile_options){.donated = (size_t[]){0}, 1});
  size_t size = hlorun_function_workspace_size(f->function);
  char *memory = aligned_alloc(HLORUN_WORKSPACE_ALIGNMENT, size);
  float first[4], second[4];
  const void *inputs[] = {x, w, b};
  void *outputs[] = {first, second};
  long live = f->memory.live;
  hlorun_call_options options = {sizeof options, memory, .workspace_size = size};
  api_expect_ok(f, hlorun_function_call(f->function, inputs, 3, outputs, 2, &options, &f->err));
  api_expect_vector(first, y);
  assert_int_equal(f->memory.live, live);

  options.workspace_size--;
  expect_refusal(f, hlorun_function_call(f->function, inputs, 3, outputs, 2, &options, &f->err),
                 "but the function needs");
  options.workspace = memory + 8;
  expect_refusal(f, hlorun_function_call(f->function, inputs, 3, outputs, 2, &options, &f->err),
                 "workspace is misaligned");
  free(memory);
}

static void native_calls_allocate_only_once(void **state) {
  api_fixture *f = *state;
  api_compile(f, affine_program, NULL);
  if (hlorun_function_engine(f->function) != HLORUN_ENGINE_NATIVE) skip();
  expect_affine_results(f, (const void *[]){x, w, b}, 3);
  long attempts = f->memory.attempts;
  for (int i = 0; i < 100; i++) expect_affine_results(f, (const void *[]){x, w, b}, 3);
  assert_int_equal(f->memory.attempts, attempts);
}

static void buffers_are_checked_and_results_made(void **state) {
  api_fixture *f = *state;
  api_compile(f, affine_program, NULL);
  float second[4];
  hlorun_buffer *inputs[] = {api_vector(f, x), api_vector(f, w), NULL}, *outputs[2] = {NULL};
  static const struct {
    hlorun_dtype dtype;
    int64_t size;
    const char *message;
  } cases[] = {
      {HLORUN_I32, 4,
       "(\"b\") has the wrong element type: expected tensor<4xf32>, got tensor<4xi32>"},
      {HLORUN_F32, 3, "(\"b\") has the wrong shape: expected tensor<4xf32>, got tensor<3xf32>"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    hlorun_buffer_create(f->client, cases[i].dtype, 1, &cases[i].size, NULL, &inputs[2], NULL);
    expect_refusal(f,
                   hlorun_function_call_buffers(f->function, inputs, 3, outputs, 2, NULL, &f->err),
                   cases[i].message);
    assert_null(outputs[0]);
    hlorun_buffer_free(inputs[2]);
  }
  inputs[2] = api_vector(f, b);
  hlorun_buffer_wrap(f->client, HLORUN_F32, 1, (int64_t[]){4}, second, &outputs[1], NULL);
  api_expect_ok(f, hlorun_function_call_buffers(f->function, inputs, 3, outputs, 2, NULL, &f->err));
  api_expect_vector(hlorun_buffer_data(outputs[0]), y);
  api_expect_vector(second, z);
  for (int i = 0; i < 3; i++) hlorun_buffer_free(inputs[i]);
  for (int i = 0; i < 2; i++) hlorun_buffer_free(outputs[i]);
}

static void bound_data_is_copied_and_binding_may_go_on(void **state) {
  api_fixture *f = *state;
  api_compile(f, affine_program, NULL);
  float weights[4];
  bind_one(f, 1, memcpy(weights, w, sizeof w));
  memset(weights, 0, sizeof weights);
  const hlorun_signature *signature = hlorun_function_signature(f->function);
  assert_int_equal(hlorun_signature_argument_count(signature), 2);
  assert_string_equal(hlorun_signature_argument(signature, 1)->name, "b");
  expect_affine_results(f, (const void *[]){x, b}, 2);
  bind_one(f, 1, b);
  expect_affine_results(f, (const void *[]){x}, 1);
  bind_one(f, 0, x);
  expect_affine_results(f, NULL, 0);
}

static void bound_buffers_are_shared(void **state) {
  api_fixture *f = *state;
  api_compile(f, affine_program, NULL);
  hlorun_buffer *weights[] = {api_vector(f, b), api_vector(f, w)};
  hlorun_function *bound = NULL;
  expect_refusal(
      f, hlorun_function_bind_buffers(f->function, (size_t[]){2, 2}, weights, 2, &bound, &f->err),
      "argument 2 (\"b\") is bound twice");
  expect_refusal(
      f, hlorun_function_bind_buffers(f->function, (size_t[]){2, 3}, weights, 2, &bound, &f->err),
      "there is no argument 3");
  api_expect_ok(
      f, hlorun_function_bind_buffers(f->function, (size_t[]){2, 1}, weights, 2, &bound, &f->err));
  for (int i = 0; i < 2; i++) hlorun_buffer_free(weights[i]);
  expect_affine_results(f, (const void *[]){x, w, b}, 3);
  replace_function(f, bound);
  expect_affine_results(f, (const void *[]){x}, 1);
}

static void a_donated_argument_is_updated_in_place(void **state) {
  api_fixture *f = *state;
  api_compile(f, affine_program, &(hlorun_compile_options){.donated = (size_t[]){2}, 1});
  assert_int_equal(hlorun_function_donor(f->function, 0), 2);
  assert_true(hlorun_function_donor(f->function, 1) == -1);
  expect_affine_results(f, (const void *[]){x, w, b}, 3);

  float m[8], other[4];
  expect_refusal(f, call(f, (const void *[]){x, w, m}, 3, other, m), "overlaps argument 2");
  expect_refusal(f, call(f, (const void *[]){x, w, m}, 3, m + 1, other), "overlaps argument 2");
  expect_refusal(f, call(f, (const void *[]){m, w, m}, 3, m, other), "overlaps argument 0");

  bind_one(f, 1, w);
  assert_int_equal(hlorun_function_donor(f->function, 0), 1);
  api_expect_ok(f, call(f, (const void *[]){x, memcpy(m, b, sizeof b)}, 2, m, other));
  api_expect_vector(m, y);
  api_expect_vector(other, z);
  bind_one(f, 1, b);
  assert_true(hlorun_function_donor(f->function, 0) == -1);
}

static void the_program_may_mark_donors(void **state) {
  api_fixture *f = *state;
  api_compile(f,
              "!v = tensor<4xf32>\n"
              "func.func @main(%a: !v {jax.buffer_donor = true},\n"
              "    %b: !v {tf.aliasing_output = 0 : i32}) -> (!v, !v) {\n"
              "  %0 = stablehlo.reverse %a, dims = [0] : !v\n"
              "  return %0, %b : !v, !v\n}",
              NULL);
  assert_int_equal(hlorun_function_donor(f->function, 0), 1);
  assert_int_equal(hlorun_function_donor(f->function, 1), 0);
  float first[4] = {1, 2, 3, 4}, second[4] = {5, 6, 7, 8};
  api_expect_ok(f, call(f, (const void *[]){first, second}, 2, second, first));
  api_expect_vector(second, (float[]){4, 3, 2, 1});
  api_expect_vector(first, (float[]){5, 6, 7, 8});
}

static void donation_needs_a_result(void **state) {
  api_fixture *f = *state;
  api_load(f, affine_program);
  expect_refusal(f,
                 api_try_compile(f, &(hlorun_compile_options){.donated = (size_t[]){0, 1, 2}, 3}),
                 "argument 2 (\"b\") cannot be donated: no result of type tensor<4xf32> is left");
  expect_refusal(f, api_try_compile(f, &(hlorun_compile_options){.donated = (size_t[]){3}, 1}),
                 "there is no argument 3");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      API_TEST_ON_EACH_ENGINE(a_function_outlives_its_program_and_client),
      API_TEST_ON_EACH_ENGINE(element_alignment_is_enough),
      API_TEST(bad_memory_is_named),
      API_TEST(overlap_is_found_among_many_results),
      API_TEST_ON_EACH_ENGINE(empty_tensors_need_no_memory),
      API_TEST_ON_EACH_ENGINE(the_caller_may_supply_the_workspace),
      API_TEST(native_calls_allocate_only_once),
      API_TEST_ON_EACH_ENGINE(buffers_are_checked_and_results_made),
      API_TEST_ON_EACH_ENGINE(bound_data_is_copied_and_binding_may_go_on),
      API_TEST_ON_EACH_ENGINE(bound_buffers_are_shared),
      API_TEST_ON_EACH_ENGINE(a_donated_argument_is_updated_in_place),
      API_TEST_ON_EACH_ENGINE(the_program_may_mark_donors),
      API_TEST(donation_needs_a_result),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
