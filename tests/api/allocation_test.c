// Each allocation of a load, a compilation and a call fails in turn. The last try has none fail,
// and shows that the client still works. In a build with HLORUN_FUZZ, so does each piece of
// an arena, which takes minutes: an argument picks tests by a pattern.
#include "base/error.h"
#include "hlorun/builder.h"
#include "support/api_fixture.h"

enum { MAX_PORTS = 4, MAX_RANK = 4, OPEN_SIZE = 3 };

typedef struct journey {
  hlorun_program *program;
  hlorun_function *function;
  hlorun_buffer *inputs[MAX_PORTS], *outputs[MAX_PORTS];
} journey;

static hlorun_status make_zeros(api_fixture *f, const hlorun_tensor_info *info,
                                hlorun_buffer **out) {
  int64_t dims[MAX_RANK];
  for (int d = 0; d < info->rank; d++)
    dims[d] = info->dims[d] == HLORUN_DYNAMIC ? OPEN_SIZE : info->dims[d];
  return hlorun_buffer_create(f->client, info->dtype, info->rank, dims, NULL, out, &f->err);
}

static hlorun_status compile_and_call(api_fixture *f, journey *j) {
  TRY(hlorun_program_compile(j->program, NULL, &j->function, &f->err));
  const hlorun_signature *signature = hlorun_function_signature(j->function);
  size_t count = hlorun_signature_argument_count(signature);
  for (size_t i = 0; i < count; i++)
    TRY(make_zeros(f, hlorun_signature_argument(signature, i), &j->inputs[i]));
  return hlorun_function_call_buffers(j->function, j->inputs, count, j->outputs,
                                      hlorun_signature_result_count(signature), NULL, &f->err);
}

static hlorun_status finish_journey(api_fixture *f, hlorun_status status, journey *j) {
  if (status == HLORUN_OK) status = compile_and_call(f, j);
  hlorun_program_free(j->program);
  hlorun_function_free(j->function);
  for (int i = 0; i < MAX_PORTS; i++) {
    hlorun_buffer_free(j->inputs[i]);
    hlorun_buffer_free(j->outputs[i]);
  }
  return status;
}

static const char *path;

static hlorun_status run_file(api_fixture *f) {
  journey j = {0};
  return finish_journey(f, hlorun_program_load_file(f->client, path, NULL, &j.program, &f->err),
                        &j);
}

static void with_every_format(void **state) {
  static const char *const paths[] = {"tests/formats/samples/oldest",
                                      "tests/formats/samples/export", "tests/formats/samples/proto",
                                      "tests/formats/samples/optimized"};
  for (size_t i = 0; i < COUNT_OF(paths); i++) {
    path = paths[i];
    api_fail_each_allocation(*state, run_file);
  }
}

static void with_every_kind_of_program(void **state) {
  static const char *const paths[] = {
      "tests/api/programs/complex_numbers", "tests/api/programs/linear_algebra",
      "tests/api/programs/large_tensors", "tests/api/programs/dynamic_shapes"};
  for (size_t i = 0; i < COUNT_OF(paths); i++) {
    path = paths[i];
    api_fail_each_allocation(*state, run_file);
  }
}

static hlorun_status run_built(api_fixture *f) {
  journey j = {0};
  hlorun_builder *b = NULL;
  TRY(hlorun_builder_create(f->client, "built", &b, &f->err));
  hlorun_op x = hlorun_op_parameter(b, 0, "x", HLORUN_F32, HLORUN_INTS(HLORUN_DYNAMIC, 2));
  hlorun_op products = hlorun_op_einsum(b, "ij,kj", HLORUN_OPS(x, x));
  hlorun_op rows = hlorun_op_take(b, x, hlorun_op_argmax(b, products, 0, HLORUN_I32, false), 0);
  hlorun_status status = hlorun_builder_build(b, rows, &j.program, &f->err);
  hlorun_builder_free(b);
  return finish_journey(f, status, &j);
}

static void with_the_builder(void **state) { api_fail_each_allocation(*state, run_built); }

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      API_TEST_ON_EACH_ENGINE(with_every_format),
      API_TEST_ON_EACH_ENGINE(with_every_kind_of_program),
      API_TEST_ON_EACH_ENGINE(with_the_builder),
  };
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
