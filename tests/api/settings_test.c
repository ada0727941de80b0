// Settings and constraints, and the ways to describe a call's inputs.
#include <string.h>

#include "dynamic_fixture.h"

static void expect_types(const hlorun_signature *signature, const char *argument,
                         const char *result) {
  char text[100];
  assert_string_equal(hlorun_type_name(hlorun_signature_argument(signature, 0), text, sizeof text),
                      argument);
  assert_string_equal(hlorun_type_name(hlorun_signature_result(signature, 0), text, sizeof text),
                      result);
}

static void expect_fixed_at_five(api_fixture *f, const hlorun_compile_options *options) {
  api_compile(f, scale_program, options);
  assert_false(hlorun_function_is_dynamic(f->function));
  expect_types(hlorun_function_signature(f->function), "tensor<5xf32>", "tensor<5xf32>");
  expect_scale(f, 5);
  api_expect_error(f, call_scale(f->client, f->function, 6, &f->err), HLORUN_INVALID_ARGUMENT,
                   "argument 0 (\"x\") has the wrong shape: expected tensor<5xf32>");
}

static void sizes_can_be_fixed_beforehand(void **state) {
  expect_fixed_at_five(*state, WITH_SETTING(.name = "x", .type = "tensor<5xf32>"));
  expect_fixed_at_five(*state, WITH_SETTING(.position = 0, .type = "5xf32"));
  expect_fixed_at_five(*state, WITH_SETTING(.name = "x", .type = "5"));
  expect_fixed_at_five(*state,
                       &(hlorun_compile_options){.constants = &(hlorun_constant){"n", 5}, 1});
}

static void a_constant_takes_an_arguments_place(void **state) {
  api_fixture *f = *state;
  api_compile(f, scale_program, WITH_SETTING(.name = "gain", .value = &(float){7}, sizeof(float)));
  assert_string_equal(hlorun_function_constant_name(f->function, 0), "n");
  assert_null(hlorun_function_constant_name(f->function, 1));
  hlorun_buffer *x = new_ramp(f->client, 9), *y = NULL;
  api_expect_ok(f, hlorun_function_call_buffers(f->function, &x, 1, &y, 1, NULL, &f->err));
  assert_true(is_scaled_ramp(y, 9, 7));
  hlorun_buffer_free(x);
  hlorun_buffer_free(y);
}

static void bad_settings_are_named(void **state) {
  api_fixture *f = *state;
  const struct {
    hlorun_argument_setting setting;
    const char *message;
  } cases[] = {
      {SETTING(.position = 2), "there is no argument 2"},
      {SETTING(.type = "tensor<5xf32"), "is not a type"},
      {SETTING(.type = "5x"), "is not a type"},
      {SETTING(.type = "tensor<"), "is not a type"},
      {SETTING(.type = "99999999999999999999xf32"), "is not a type"},
      {SETTING(.type = "5xf64"), "wrong element type: expected tensor<?xf32>, got tensor<5xf64>"},
      {SETTING(.type = "5x5"), "wrong shape"},
      {SETTING(.type = "0"), "Expected n >= 1, found 0"},
      {SETTING(.value = "", .value_size = 1), "set its type too"},
      {SETTING(.name = "gain", .value = "", .value_size = 1), "has 1 bytes, but tensor<f32> has 4"},
      {SETTING(.name = "gain", .value_size = 4), "value` is NULL"},
      {SETTING(.constraint = (hlorun_constraint)9), "constraint 9"},
      {{.name = "x"}, "struct_size"},
  };
  api_load(f, scale_program);
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    hlorun_compile_options options = {.arguments = &cases[i].setting, .argument_count = 1};
    api_expect_error(f, api_try_compile(f, &options), HLORUN_INVALID_ARGUMENT, cases[i].message);
  }
  api_expect_error(f, api_try_compile(f, WITH_SETTING(.name = "y")), HLORUN_NOT_FOUND,
                   "x: tensor<?xf32>");
  hlorun_compile_options options = {.constants = &(hlorun_constant){"m", 5}, 1};
  api_expect_error(f, api_try_compile(f, &options), HLORUN_NOT_FOUND, "m");
  options = (hlorun_compile_options){
      .arguments = &SETTING(.type = "4"), 1, &(hlorun_constant){"n", 5}, 1};
  assert_int_equal(api_try_compile(f, &options), HLORUN_INVALID_ARGUMENT);
  api_load(f, layer_program);
  api_expect_error(f,
                   api_try_compile(f, WITH_SETTING(.position = 1, .constraint = HLORUN_BY_VALUE)),
                   HLORUN_INVALID_ARGUMENT, "only a scalar or a vector");
}

static void a_value_that_decides_a_shape_is_found(void **state) {
  api_fixture *f = *state;
  api_compile(f, count_program, NULL);
  assert_int_equal(hlorun_function_constraint(f->function, 0), HLORUN_BY_VALUE);
  const int32_t sizes[] = {3, 0, 70, 3};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) {
    hlorun_buffer *size = new_scalar(f->client, HLORUN_I32, &sizes[i]), *y = NULL;
    api_expect_ok(f, hlorun_function_call_buffers(f->function, &size, 1, &y, 1, NULL, &f->err));
    assert_true(is_scaled_ramp(y, sizes[i], 1));
    hlorun_buffer_free(size);
    hlorun_buffer_free(y);
  }
  EXPECT_STATISTIC(f, COMPILATIONS, 3);

  hlorun_function *bound = NULL;
  api_expect_ok(f, hlorun_function_bind(f->function, (size_t[]){0}, (const void *[]){&(int32_t){4}},
                                        1, &bound, &f->err));
  assert_false(hlorun_function_is_dynamic(bound));
  float y[4];
  api_expect_ok(f, hlorun_function_call(bound, NULL, 0, (void *[]){y}, 1, NULL, &f->err));
  api_expect_vector(y, (float[]){0, 1, 2, 3});
  hlorun_function_free(bound);
}

static const char constrained_program[] =
    "func.func @main(%a: tensor<?xf32> {rt.constraint = \"rank\"},\n"
    "    %b: tensor<*xf32> {rt.constraint = \"rank\"}, %c: tensor<2xf32> {rt.constraint = "
    "\"shape\"},\n"
    "    %d: tensor<?xf32> {rt.constraint = \"shape\"} loc(\"d\"),\n"
    "    %e: tensor<2xi32> {rt.constraint = \"value\"}) -> tensor<*xf32> {\n"
    "  return %b : tensor<*xf32>\n"
    "}\n";

static void constraints_that_types_meet_are_resolved(void **state) {
  api_fixture *f = *state;
  api_compile(f, constrained_program, NULL);
  const hlorun_constraint left[] = {0, HLORUN_BY_RANK, 0, HLORUN_BY_SHAPE, HLORUN_BY_VALUE};
  for (size_t i = 0; i < COUNT_OF(left); i++)
    assert_int_equal(hlorun_function_constraint(f->function, i), left[i]);
  hlorun_signature *inferred = NULL;
  hlorun_shape pair = {1, (int64_t[]){2}},
               shapes[] = {pair, {3, (int64_t[]){4, 5, 6}}, pair, pair, pair};
  const void *values[5] = {[4] = (int32_t[]){1, 0}};
  api_expect_ok(f, hlorun_function_infer(f->function, shapes, values, 5, &inferred, &f->err));
  expect_types(inferred, "tensor<2xf32>", "tensor<4x5x6xf32>");
  hlorun_signature_free(inferred);
  api_expect_error(f, hlorun_function_infer(f->function, shapes, NULL, 5, &inferred, &f->err),
                   HLORUN_INVALID_ARGUMENT, "argument 4 is constrained by value");

  hlorun_compile_options options = *SPECIALIZING(.mode = HLORUN_SPECIALIZE_DISABLED);
  api_expect_error(f, api_try_compile(f, &options), HLORUN_INVALID_ARGUMENT,
                   "argument 1 by rank, argument 3 (\"d\") by shape, argument 4 by value");
  options.arguments = (hlorun_argument_setting[]){
      SETTING(.position = 1, .type = "?x?"), SETTING(.name = "d", .type = "8"),
      SETTING(.position = 4, .value = values[4], .value_size = 8)};
  options.argument_count = 3;
  api_expect_ok(f, api_try_compile(f, &options));
}

static void result_shapes_are_known_before_a_call_on_pointers(void **state) {
  api_fixture *f = *state;
  api_compile(f, scale_program, NULL);
  hlorun_shape shapes[] = {{1, (int64_t[]){4}}, {0, NULL}};
  hlorun_signature *inferred = NULL;
  api_expect_ok(f, hlorun_function_infer(f->function, shapes, NULL, 2, &inferred, &f->err));
  EXPECT_STATISTIC(f, COMPILATIONS, 0);
  assert_int_equal(hlorun_signature_result(inferred, 0)->byte_size, 4 * sizeof(float));

  float y[4];
  const void *inputs[] = {(float[]){1, 2, 3, 4}, &(float){2}};
  api_expect_error(f, hlorun_function_call(f->function, inputs, 2, (void *[]){y}, 1, NULL, &f->err),
                   HLORUN_INVALID_ARGUMENT, "give input_shapes");
  hlorun_call_options options = {sizeof options, .input_shapes = shapes};
  api_expect_ok(f,
                hlorun_function_call(f->function, inputs, 2, (void *[]){y}, 1, &options, &f->err));
  api_expect_vector(y, (float[]){2, 4, 6, 8});
  const hlorun_shape bad[][2] = {
      {{1, (int64_t[]){-1}}}, {{1, NULL}}, {{-1, NULL}}, {{0, NULL}}, {shapes[0], shapes[0]}};
  for (size_t i = 0; i < COUNT_OF(bad); i++) {
    options.input_shapes = bad[i];
    api_expect_error(
        f, hlorun_function_call(f->function, inputs, 2, (void *[]){y}, 1, &options, &f->err),
        HLORUN_INVALID_ARGUMENT, " shape: ");
  }
  EXPECT_STATISTIC(f, CACHE_COUNT, 1);

  hlorun_function_free(f->function);
  f->function = NULL;
  expect_types(inferred, "tensor<4xf32>", "tensor<4xf32>");
  hlorun_signature_free(inferred);
}

static hlorun_status call_named(api_fixture *f, const char *const *names, float *y) {
  const void *inputs[] = {(float[]){1, 1, 1, 1}, (float[]){1, 2, 3, 4}, (float[]){10, 10, 10, 10}};
  hlorun_call_options options = {sizeof options, .input_names = names};
  return hlorun_function_call(f->function, inputs, 3, (void *[]){y, y + 4}, 2, &options, &f->err);
}

static void inputs_go_by_name(void **state) {
  api_fixture *f = *state;
  float y[8];
  api_compile(f, affine_program, NULL);
  const char *const orders[][3] = {{"b", "x", "w"}, {"b", NULL, NULL}, {NULL, "x", "w"}};
  for (size_t i = 0; i < COUNT_OF(orders); i++) {
    api_expect_ok(f, call_named(f, orders[i], y));
    api_expect_vector(y, (float[]){11, 21, 31, 41});
    api_expect_vector(y + 4, (float[]){0, 1, 2, 3});
  }
  api_expect_error(f, call_named(f, (const char *[]){"b", "x", "b"}, y), HLORUN_INVALID_ARGUMENT,
                   "(\"b\") is given twice");
  api_expect_error(f, call_named(f, (const char *[]){"b", "x", "q"}, y), HLORUN_NOT_FOUND, "\"q\"");
}

static void a_donated_argument_is_updated_in_place_at_any_size(void **state) {
  api_fixture *f = *state;
  hlorun_compile_options options =
      *WITH_SETTING(.name = "gain", .value = &(float){2}, sizeof(float));
  options.donated = (size_t[]){0};
  options.donated_count = 1;
  api_compile(f, scale_program, &options);
  assert_int_equal(hlorun_function_donor(f->function, 0), 0);
  for (int64_t size = 3; size < 1000; size *= 17) {
    hlorun_buffer *x = new_ramp(f->client, size);
    api_expect_ok(f, hlorun_function_call_buffers(f->function, &x, 1, &x, 1, NULL, &f->err));
    assert_true(is_scaled_ramp(x, size, 2));
    hlorun_buffer_free(x);
  }
  options.donated = (size_t[]){1};
  api_expect_error(f, api_try_compile(f, &options), HLORUN_INVALID_ARGUMENT, "set to a constant");
}

static bool keep_text(void *room, const char *text, size_t size) {
  strncat(room, text, size);
  return size < 2000;
}

static void a_refined_program_prints_and_loads_again(void **state) {
  api_fixture *f = *state;
  api_load(f, scale_program);
  hlorun_program *refined = NULL;
  api_expect_error(f, hlorun_program_refine(f->program, NULL, &refined, &f->err),
                   HLORUN_INVALID_ARGUMENT, "argument 0 (\"x\") is still tensor<?xf32>");
  hlorun_compile_options options = {sizeof options, .constants = &(hlorun_constant){"n", 5}, 1};
  api_expect_ok(f, hlorun_program_refine(f->program, &options, &refined, &f->err));
  char text[1 << 14] = "";
  api_expect_ok(f, hlorun_program_print(refined, keep_text, text, &f->err));
  hlorun_program_free(refined);
  api_compile(f, text, NULL);
  assert_false(hlorun_function_is_dynamic(f->function));
  expect_scale(f, 5);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      API_TEST_ON_EACH_ENGINE(sizes_can_be_fixed_beforehand),
      API_TEST(a_constant_takes_an_arguments_place),
      API_TEST(bad_settings_are_named),
      API_TEST_ON_EACH_ENGINE(a_value_that_decides_a_shape_is_found),
      API_TEST(constraints_that_types_meet_are_resolved),
      API_TEST(result_shapes_are_known_before_a_call_on_pointers),
      API_TEST(inputs_go_by_name),
      API_TEST_ON_EACH_ENGINE(a_donated_argument_is_updated_in_place_at_any_size),
      API_TEST(a_refined_program_prints_and_loads_again),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
