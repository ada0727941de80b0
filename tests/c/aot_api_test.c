// The call behind `hlorun aot`: its options, and its use of memory.
#include "hlorun/aot.h"
#include "support/api_fixture.h"

static const char layer_program[] =
    "func.func @main(%x: tensor<8x40xf32>, %w: tensor<24x40xf32>) -> tensor<8x24xf32> {\n"
    "  %e = stablehlo.exponential %w : tensor<24x40xf32>\n"
    "  %y = stablehlo.dot_general %x, %e, contracting_dims = [1] x [1]\n"
    "      : (tensor<8x40xf32>, tensor<24x40xf32>) -> tensor<8x24xf32>\n"
    "  %z = stablehlo.custom_call @scale(%y) : (tensor<8x24xf32>) -> tensor<8x24xf32>\n"
    "  return %z : tensor<8x24xf32>\n"
    "}\n";

static hlorun_status generate(api_fixture *f, hlorun_aot_options options, hlorun_aot **out) {
  options.struct_size = sizeof options;
  return hlorun_aot_generate(f->program, &options, out, &f->err);
}

static void test_the_files_outlive_the_program(void **state) {
  api_fixture *f = *state;
  api_load(f, affine_program);
  hlorun_aot *aot = NULL;
  api_expect_ok(f, generate(f, (hlorun_aot_options){.name = "affine"}, &aot));
  hlorun_program_free(f->program);
  f->program = NULL;
  assert_int_equal(hlorun_aot_targets(aot),
                   HLORUN_AOT_AVX512 | HLORUN_AOT_AVX2 | HLORUN_AOT_SIMD128 | HLORUN_AOT_C99);
  assert_non_null(strstr(hlorun_aot_header(aot), "const float w[4]"));
  assert_non_null(strstr(hlorun_aot_source(aot), "#include \"affine.h\""));
  hlorun_aot_free(aot);
}

static void test_bad_options(void **state) {
  api_fixture *f = *state;
  const struct {
    hlorun_aot_options options;
    hlorun_status status;
    const char *message;
  } cases[] = {
      {{.name = NULL}, HLORUN_INVALID_ARGUMENT, "name"},
      {{.name = ""}, HLORUN_INVALID_ARGUMENT, "not a C identifier"},
      {{.name = "a/b"}, HLORUN_INVALID_ARGUMENT, "not a C identifier"},
      {{.name = "9lives"}, HLORUN_INVALID_ARGUMENT, "not a C identifier"},
      {{.name = "main"}, HLORUN_INVALID_ARGUMENT, "taken"},
      {{.name = "class"}, HLORUN_INVALID_ARGUMENT, "taken"},
      {{.name = "tanhf"}, HLORUN_INVALID_ARGUMENT, "taken"},
      {{.name = "hl_main"}, HLORUN_INVALID_ARGUMENT, "taken"},
      {{.name = "f", .entry = "absent"}, HLORUN_NOT_FOUND, "absent"},
      {{.name = "f", .targets = 16}, HLORUN_UNSUPPORTED, "0x10"},
      {{.name = "f", .bound_count = 1}, HLORUN_INVALID_ARGUMENT, "bound"},
      {{.name = "f", .bound = (size_t[]){1, 1}, .bound_count = 2},
       HLORUN_INVALID_ARGUMENT,
       "twice"},
      {{.name = "f", .bound = (size_t[]){3}, .bound_count = 1}, HLORUN_INVALID_ARGUMENT, "3"},
  };
  api_load(f, affine_program);
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    hlorun_aot *aot = NULL;
    api_expect_error(f, generate(f, cases[i].options, &aot), cases[i].status, cases[i].message);
    assert_null(aot);
  }
}

static void test_an_open_shape_is_refused(void **state) {
  api_fixture *f = *state;
  api_load(f, "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> { return %x : tensor<?xf32> }");
  hlorun_aot *aot = NULL;
  api_expect_error(f, generate(f, (hlorun_aot_options){.name = "f"}, &aot), HLORUN_INVALID_ARGUMENT,
                   "hlorun_program_refine");
}

static void test_the_platform_is_picked(void **state) {
  api_fixture *f = *state;
  api_load(f,
           "!v = tensor<4xf32>\n"
           "func.func @main(%p: tensor<i32> {jax.global_constant = \"_platform_index\"},\n"
           "    %w: !v loc(\"w\"), %x: !v loc(\"x\")) -> !v {\n"
           "  %0 = \"stablehlo.case\"(%p) ({\n"
           "    %y = stablehlo.custom_call @cusolver_potrf_ffi(%x) : (!v) -> !v\n"
           "    stablehlo.return %y : !v\n"
           "  }, {\n"
           "    %y = stablehlo.multiply %x, %w : !v\n"
           "    stablehlo.return %y : !v\n"
           "  }) : (tensor<i32>) -> !v\n"
           "  return %0 : !v\n"
           "}\n");
  hlorun_aot *aot = NULL;
  hlorun_aot_options options = {.name = "f", .bound = (size_t[]){1}, .bound_count = 1};
  api_expect_ok(f, generate(f, options, &aot));
  const char *header = hlorun_aot_header(aot);
  assert_null(strstr(header, "cusolver"));
  assert_null(strstr(header, "int32_t"));
  assert_non_null(strstr(header, "const float x[4]"));
  assert_null(strstr(header, "const float w[4], const float x[4]"));
  hlorun_aot_free(aot);
}

static hlorun_status generate_with_weights(api_fixture *f) {
  hlorun_aot *aot = NULL;
  hlorun_aot_options options = {.name = "layer",
                                .targets = HLORUN_AOT_AVX2 | HLORUN_AOT_C99,
                                .bound = (size_t[]){1},
                                .bound_count = 1};
  hlorun_status status = generate(f, options, &aot);
  hlorun_aot_free(aot);
  return status;
}

static void test_every_allocation_may_fail(void **state) {
  api_load(*state, layer_program);
  api_fail_each_allocation(*state, generate_with_weights);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      API_TEST(test_the_files_outlive_the_program), API_TEST(test_bad_options),
      API_TEST(test_an_open_shape_is_refused), API_TEST(test_the_platform_is_picked),
      API_TEST(test_every_allocation_may_fail)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
