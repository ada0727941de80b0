// Programs built from C, on each engine, with values worked out by hand.
#include "hlorun/builder.h"
#include "support/api_fixture.h"

#define INTS HLORUN_INTS
#define OPS HLORUN_OPS
#define SCALAR HLORUN_NO_INTS
#define F32(...) \
  HLORUN_F32, (const float[]) { __VA_ARGS__ }
#define I32(...) \
  HLORUN_I32, (const int32_t[]) { __VA_ARGS__ }
#define I64(...) \
  HLORUN_I64, (const int64_t[]) { __VA_ARGS__ }

// The running test's builder, inputs and results.
static api_fixture *f;
static hlorun_builder *b;
static hlorun_tensor *inputs[4], *results;
static size_t input_count;

static void drop_tensors(void) {
  while (input_count > 0) hlorun_tensor_free(inputs[--input_count]);
  hlorun_tensor_free(results);
  results = NULL;
}

static void start(void **state) {
  f = *state;
  api_expect_ok(f, hlorun_builder_create(f->client, "test", &b, &f->err));
}

static void finish(void) {
  drop_tensors();
  hlorun_builder_free(b);
}

static void pass(hlorun_ints dims, hlorun_dtype dtype, const void *data) {
  api_expect_ok(
      f, hlorun_tensor_create(f->client, dtype, dims, data, &inputs[input_count++], &f->err));
}

// The next parameter, and what to pass for it.
static hlorun_op input(hlorun_ints dims, hlorun_dtype dtype, const void *data) {
  pass(dims, dtype, data);
  return hlorun_op_parameter(b, input_count - 1, NULL, dtype, dims);
}

static void call(void) {
  api_expect_ok(f,
                hlorun_function_call_tensors(f->function, inputs, input_count, &results, &f->err));
}

static void run(hlorun_op root) {
  api_expect_ok(f, hlorun_builder_build(b, root, &f->program, &f->err));
  api_expect_ok(f, hlorun_program_compile(f->program, NULL, &f->function, &f->err));
  call();
}

static void run_all(hlorun_ops roots) { run(hlorun_op_tuple(b, roots)); }

static void expect(size_t index, hlorun_ints dims, hlorun_dtype dtype, const void *data) {
  const hlorun_tensor *result = hlorun_tensor_member(results, index);
  const hlorun_tensor_info *info = hlorun_tensor_describe(result);
  assert_non_null(info);
  assert_int_equal(info->dtype, dtype);
  assert_int_equal(info->rank, dims.count);
  for (size_t d = 0; d < dims.count; d++) assert_int_equal(info->dims[d], dims.items[d]);
  assert_memory_equal(hlorun_tensor_data(result), data, info->byte_size);
}

static void expect_refusal(hlorun_op root, const char *message) {
  api_expect_error(f, hlorun_builder_build(b, root, &f->program, &f->err), HLORUN_INVALID_ARGUMENT,
                   message);
  assert_null(f->program);
}

static void test_constants_with_no_arguments(void **state) {
  start(state);
  run(hlorun_op_add(b, hlorun_op_scalar(b, HLORUN_F32, 42),
                    hlorun_op_filled(b, HLORUN_F32, INTS(3), 0.5)));
  expect(0, INTS(3), F32(42.5F, 42.5F, 42.5F));
  finish();
}

static void test_matmul(void **state) {
  start(state);
  hlorun_op twelve = input(INTS(12), F32(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
  hlorun_op six = input(INTS(6), F32(1, 2, 3, 4, 5, 6)), vector = input(INTS(3), F32(1, 0, -2));
  run_all(OPS(hlorun_op_matmul(b, hlorun_op_reshape(b, twelve, INTS(2, 2, 3)),
                               hlorun_op_reshape(b, six, INTS(3, 2))),
              hlorun_op_matmul(b, hlorun_op_reshape(b, six, INTS(2, 3)), vector),
              hlorun_op_matmul(b, vector, hlorun_op_reshape(b, twelve, INTS(2, 3, 2)))));
  expect(0, INTS(2, 2, 2), F32(22, 28, 49, 64, 76, 100, 103, 136));
  expect(1, INTS(2), F32(-5, -8));
  expect(2, INTS(2, 2), F32(-9, -10, -15, -16));
  finish();
}

static void test_the_first_error_is_kept(void **state) {
  start(state);
  hlorun_op x = hlorun_op_parameter(b, 0, "x", HLORUN_F32, INTS(2, 3));
  hlorun_op product =
      hlorun_op_matmul(b, x, hlorun_op_parameter(b, 1, "y", HLORUN_F32, INTS(2, 4)));
  assert_int_equal(hlorun_builder_status(b, NULL), HLORUN_INVALID_ARGUMENT);
  assert_int_equal(hlorun_op_rank(b, product), -1);
  hlorun_builder *sub = hlorun_builder_sub(b, "body");
  hlorun_op called =
      hlorun_op_call(b, hlorun_builder_finish(sub, hlorun_op_one(sub, HLORUN_F32)), OPS(x));
  expect_refusal(hlorun_op_softmax(b, hlorun_op_add(b, product, called), 9),
                 "hlorun_op_matmul(tensor<2x3xf32>, tensor<2x4xf32>): the rows on the left have 3");
  finish();
}

static void test_ops_of_a_freed_builder_are_refused(void **state) {
  start(state);
  hlorun_op stranger = hlorun_op_one(b, HLORUN_F32);
  finish();
  start(state);
  expect_refusal(hlorun_op_add(b, hlorun_op_one(b, HLORUN_F32), stranger), "another builder");
  finish();
}

static void test_a_stride_may_exceed_32_bits(void **state) {
  start(state);
  int64_t stride = (int64_t)1 << 32;
  hlorun_op x = hlorun_op_parameter(b, 0, NULL, HLORUN_U8, HLORUN_INTS(3 * stride));
  assert_int_equal(hlorun_op_size(b, hlorun_op_slice_in_dim(b, x, 0, INT64_MAX, stride, 0), 0), 3);
  assert_int_equal(hlorun_op_size(b, hlorun_op_slice_in_dim(b, x, 0, INT64_MAX, INT64_MAX, 0), 0),
                   1);
  finish();
}

static void test_ops_stay_in_their_sub_builder(void **state) {
  start(state);
  hlorun_builder *sub = hlorun_builder_sub(b, NULL), *sibling = hlorun_builder_sub(b, NULL);
  hlorun_op inner = hlorun_op_one(sub, HLORUN_F32), outer = hlorun_op_one(b, HLORUN_F32);
  assert_ptr_equal(hlorun_builder_innermost(b, inner), sub);
  assert_ptr_equal(hlorun_builder_innermost(sub, outer), sub);
  assert_ptr_equal(hlorun_builder_innermost(sibling, inner), sibling);
  expect_refusal(inner, "another builder");
  finish();
}

static void test_a_builder_builds_once(void **state) {
  start(state);
  hlorun_op one = hlorun_op_one(b, HLORUN_F32);
  hlorun_builder *sub = hlorun_builder_sub(b, "late");
  run(one);
  hlorun_program_free(f->program);
  assert_null(hlorun_op_info(b, one));
  expect_refusal(hlorun_op_negate(sub, one), "the builder is finished");
  finish();
}

static void test_queries(void **state) {
  start(state);
  hlorun_op x =
      hlorun_op_parameter_bounded(b, 0, "x", HLORUN_F16, INTS(-1, -1, 3), INTS(8, -1, -1));
  hlorun_op sum = hlorun_op_reduce_sum(b, x, INTS(1), true), pair = hlorun_op_tuple(b, OPS(x, sum));
  assert_int_equal(hlorun_op_dtype(b, sum), HLORUN_F16);
  assert_int_equal(hlorun_op_rank(b, sum), 3);
  assert_memory_equal(hlorun_op_info(b, sum)->dims, INTS(-1, 1, 3).items, 3 * sizeof(int64_t));
  assert_int_equal(hlorun_op_size(b, x, -1), 3);
  assert_int_equal(hlorun_op_size(b, x, 0), HLORUN_DYNAMIC);
  assert_int_equal(hlorun_op_bound(b, x, 0), 8);
  assert_int_equal(hlorun_op_tuple_size(b, pair), 2);
  assert_int_equal(hlorun_op_tuple_size(b, x), -1);
  assert_null(hlorun_op_info(b, pair));
  finish();
}

static void test_pad(void **state) {
  start(state);
  hlorun_op x = input(INTS(2, 2), F32(1, 2, 3, 4)), nine = hlorun_op_scalar(b, HLORUN_F32, 9);
  run_all(OPS(hlorun_op_pad(b, x, nine, INTS(1, 0), INTS(0, 1), HLORUN_NO_INTS),
              hlorun_op_pad(b, x, nine, HLORUN_NO_INTS, HLORUN_NO_INTS, INTS(1, 2)),
              hlorun_op_pad_in_dim(b, x, nine, -1, 2, 1, 0)));
  expect(0, INTS(3, 3), F32(9, 9, 9, 1, 2, 9, 3, 4, 9));
  expect(1, INTS(3, 4), F32(1, 9, 9, 2, 9, 9, 9, 9, 3, 9, 9, 4));
  expect(2, INTS(2, 5), F32(9, 9, 1, 2, 9, 9, 9, 3, 4, 9));
  finish();
}

static hlorun_computation combiner(bool adds) {
  hlorun_builder *sub = hlorun_builder_sub(b, "combine");
  hlorun_op update = hlorun_op_parameter(sub, 1, "update", HLORUN_F32, SCALAR);
  hlorun_op old = hlorun_op_parameter(sub, 0, "old", HLORUN_F32, SCALAR);
  return hlorun_builder_finish(sub, adds ? hlorun_op_add(sub, old, update) : update);
}

static void test_scatter_adds_scalars(void **state) {
  start(state);
  hlorun_op x = input(INTS(4), F32(1, 1, 1, 1)), at = input(INTS(3, 1), I32(3, 0, 3));
  hlorun_indexing scalars = {.struct_size = sizeof scalars,
                             .collapsed_dims = INTS(0),
                             .index_map = INTS(0),
                             .index_vector_dim = -1};
  run(hlorun_op_scatter(b, x, at, input(INTS(3), F32(10, 20, 30)), combiner(true), &scalars));
  expect(0, INTS(4), F32(21, 1, 1, 41));
  finish();
}

static void test_scatter_replaces_rows(void **state) {
  start(state);
  hlorun_op x = input(INTS(3, 2), F32(1, 2, 3, 4, 5, 6)), at = input(INTS(2, 1), I64(2, 0));
  hlorun_indexing rows = {.struct_size = sizeof rows,
                          .window_dims = INTS(1),
                          .collapsed_dims = INTS(0),
                          .index_map = INTS(0),
                          .index_vector_dim = 1};
  run(hlorun_op_scatter(b, x, at, input(INTS(2, 2), F32(7, 8, 9, 10)), combiner(false), &rows));
  expect(0, INTS(3, 2), F32(9, 10, 3, 4, 7, 8));
  finish();
}

static void test_sorts_and_extremes(void **state) {
  start(state);
  hlorun_op x = input(INTS(2, 3), F32(3, 1, 4, 2, 9, 0));
  hlorun_op extremes = hlorun_op_tuple(b, OPS(hlorun_op_argmax(b, x, -1, HLORUN_I64, false),
                                              hlorun_op_argmin(b, x, 0, HLORUN_I32, false)));
  run_all(OPS(hlorun_op_sort_ascending(b, x, -1), hlorun_op_sort_descending(b, x, 0),
              hlorun_op_top_k(b, x, 2, true), hlorun_op_top_k(b, x, 1, false), extremes));
  assert_int_equal(hlorun_tensor_tuple_size(results), 8);
  expect(0, INTS(2, 3), F32(1, 3, 4, 0, 2, 9));
  expect(1, INTS(2, 3), F32(3, 9, 4, 2, 1, 0));
  expect(2, INTS(2, 2), F32(4, 3, 9, 2));
  expect(3, INTS(2, 2), I32(2, 0, 1, 0));
  expect(4, INTS(2, 1), F32(1, 0));
  expect(5, INTS(2, 1), I32(1, 2));
  expect(6, INTS(2), I64(2, 1));
  expect(7, INTS(3), I32(1, 0, 1));
  finish();
}

static void test_dynamic_slice_clamps(void **state) {
  static const struct {
    int32_t offset;
    float expected[2];
  } cases[] = {{1, {11, 12}}, {7, {13, 14}}, {-2, {10, 11}}};
  start(state);
  hlorun_op x = hlorun_op_vector(b, HLORUN_F32, 5, (float[]){10, 11, 12, 13, 14});
  run(hlorun_op_dynamic_slice(b, x, OPS(input(SCALAR, I32(0))), INTS(2)));
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    drop_tensors();
    pass(SCALAR, HLORUN_I32, &cases[i].offset);
    call();
    expect(0, INTS(2), HLORUN_F32, cases[i].expected);
  }
  finish();
}

static void test_key_value_cache(void **state) {
  start(state);
  hlorun_op cache = input(INTS(2, 3, 2), HLORUN_F32, NULL);  // heads, positions, features
  hlorun_op entry = input(INTS(2, 1, 2), F32(1, 2, 3, 4)), position = input(SCALAR, I32(0));
  hlorun_op zero = hlorun_op_zero(b, HLORUN_I32);
  run(hlorun_op_dynamic_update_slice(b, cache, entry, OPS(zero, position, zero)));
  hlorun_tensor *previous = results;
  results = NULL;
  drop_tensors();
  inputs[input_count++] = previous;
  pass(INTS(2, 1, 2), F32(5, 6, 7, 8));
  pass(SCALAR, I32(1));
  call();
  expect(0, INTS(2, 3, 2), F32(1, 2, 5, 6, 0, 0, 3, 4, 7, 8, 0, 0));
  finish();
}

static void test_reductions_over_a_dynamic_dimension(void **state) {
  start(state);
  hlorun_op x = hlorun_op_parameter_bounded(b, 0, "x", HLORUN_F32, INTS(-1, 2), INTS(4, -1));
  pass(INTS(2, 2), F32(1, 2, 3, 6));
  run_all(OPS(hlorun_op_reduce_sum(b, x, HLORUN_NO_INTS, false),
              hlorun_op_reduce_sum(b, x, INTS(0), false), hlorun_op_reduce_sum(b, x, INTS(0), true),
              hlorun_op_reduce_mean(b, x, INTS(0), false),
              hlorun_op_reduce_mean(b, x, INTS(-2), true)));
  expect(0, INTS(2, 2), F32(1, 2, 3, 6));
  expect(1, INTS(2), F32(4, 8));
  expect(2, INTS(1, 2), F32(4, 8));
  expect(3, INTS(2), F32(2, 4));
  expect(4, INTS(1, 2), F32(2, 4));
  drop_tensors();
  pass(INTS(4, 2), F32(1, 2, 3, 6, 4, 0, 4, 2));
  call();
  expect(3, INTS(2), F32(3, 2.5F));
  drop_tensors();
  pass(INTS(5, 2), HLORUN_F32, NULL);
  api_expect_error(f, hlorun_function_call_tensors(f->function, inputs, 1, &results, &f->err),
                   HLORUN_INVALID_ARGUMENT, "tensor<5x2xf32>");
  finish();
}

static void test_tuple_of_dynamic_and_static(void **state) {
  start(state);
  hlorun_op open = hlorun_op_parameter(b, 0, "open", HLORUN_F32, INTS(HLORUN_DYNAMIC));
  pass(INTS(3), F32(1, 2, 3));
  run_all(OPS(open, input(INTS(2), I32(4, 5))));
  expect(0, INTS(3), F32(1, 2, 3));
  expect(1, INTS(2), I32(4, 5));
  finish();
}

static hlorun_op some_of_everything(void) {
  hlorun_op x = hlorun_op_parameter(b, 0, "x", HLORUN_F32, INTS(-1, 2));
  for (int i = 0; i < 12; i++) {
    hlorun_op best =
        hlorun_op_argmax(b, hlorun_op_einsum(b, "ij,kj", OPS(x, x)), 0, HLORUN_I32, false);
    hlorun_op sum = hlorun_op_reduce(b, x, hlorun_op_zero(b, HLORUN_F32), combiner(true), INTS(0));
    x = hlorun_op_layer_norm(b, hlorun_op_take(b, hlorun_op_sort_ascending(b, x, 0), best, 0), -1,
                             sum, HLORUN_NO_OP, 1);
  }
  return x;
}

static void test_running_out_of_memory(void **state) {
  f = *state;
  hlorun_status status = HLORUN_OUT_OF_MEMORY;
  for (long i = 1; status == HLORUN_OUT_OF_MEMORY; i++) {
    f->memory.failing_attempt = f->memory.attempts + i;
    status = hlorun_builder_create(f->client, "test", &b, &f->err);
    if (b) status = hlorun_builder_build(b, some_of_everything(), &f->program, &f->err);
    finish();
  }
  f->memory.failing_attempt = 0;
  api_expect_ok(f, status);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      API_TEST_ON_EACH_ENGINE(test_constants_with_no_arguments),
      API_TEST_ON_EACH_ENGINE(test_matmul),
      API_TEST_ON_EACH_ENGINE(test_the_first_error_is_kept),
      API_TEST_ON_EACH_ENGINE(test_ops_of_a_freed_builder_are_refused),
      API_TEST_ON_EACH_ENGINE(test_ops_stay_in_their_sub_builder),
      API_TEST_ON_EACH_ENGINE(test_a_stride_may_exceed_32_bits),
      API_TEST_ON_EACH_ENGINE(test_a_builder_builds_once),
      API_TEST_ON_EACH_ENGINE(test_queries),
      API_TEST_ON_EACH_ENGINE(test_pad),
      API_TEST_ON_EACH_ENGINE(test_scatter_adds_scalars),
      API_TEST_ON_EACH_ENGINE(test_scatter_replaces_rows),
      API_TEST_ON_EACH_ENGINE(test_sorts_and_extremes),
      API_TEST_ON_EACH_ENGINE(test_dynamic_slice_clamps),
      API_TEST_ON_EACH_ENGINE(test_key_value_cache),
      API_TEST_ON_EACH_ENGINE(test_reductions_over_a_dynamic_dimension),
      API_TEST_ON_EACH_ENGINE(test_tuple_of_dynamic_and_static),
      API_TEST_ON_EACH_ENGINE(test_running_out_of_memory),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
