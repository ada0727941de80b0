// The API on a plugin: hlorun's own, or the one that $HLORUN_TEST_PLUGIN names.
#include <math.h>
#include <pthread.h>

#include "plugin_fixture.h"
#include "support/engines.h"

static const float x[4] = {1, 2, 3, 4}, w[4] = {2, 2, 2, 2}, b[4] = {10, 20, 30, 40};
static const float y[4] = {12, 24, 36, 48}, z[4] = {-9, -18, -27, -36};

static void call(api_fixture *f, hlorun_buffer **in, size_t in_count, hlorun_buffer **out,
                 size_t out_count) {
  api_expect_ok(
      f, hlorun_function_call_buffers(f->function, in, in_count, out, out_count, NULL, &f->err));
}

static void pointers_work_as_on_the_cpu(void **state) {
  api_fixture *f = *state;
  plugin_open(f);
  api_compile(f, affine_program, NULL);
  assert_int_equal(hlorun_function_engine(f->function), HLORUN_ENGINE_PLUGIN);
  hlorun_function *bound = NULL;
  api_expect_ok(f, hlorun_function_bind(f->function, (size_t[]){1, 2}, (const void *[]){w, b}, 2,
                                        &bound, &f->err));
  float got[2][4];
  api_expect_ok(f, hlorun_function_call(bound, (const void *[]){x}, 1, (void *[]){got[0], got[1]},
                                        2, NULL, &f->err));
  api_expect_vector(got[0], y);
  api_expect_vector(got[1], z);
  hlorun_function_free(bound);
}

static void buffers_stay_on_the_device(void **state) {
  api_fixture *f = *state;
  plugin_open(f);
  api_compile(f, affine_program, NULL);
  hlorun_buffer *all[7] = {api_vector(f, x), api_vector(f, w), api_vector(f, NULL)};
  plugin_expect_buffer(f, all[2], (float[4]){0});
  call(f, all, 3, all + 3, 2);
  assert_null(hlorun_buffer_data(all[3]));
  api_expect_ok(f, hlorun_buffer_write(all[2], b, sizeof b, &f->err));
  hlorun_future *future = NULL;
  api_expect_ok(
      f, hlorun_function_call_async(f->function, (hlorun_buffer *[]){all[3], all[1], all[2]}, 3,
                                    all + 5, 2, NULL, &future, &f->err));
  api_expect_ok(f, hlorun_future_wait(future, &f->err));
  api_expect_ok(f, hlorun_buffer_wait(all[6], &f->err));
  plugin_expect_buffer(f, all[5], (float[]){14, 28, 42, 56});
  hlorun_future_free(future);
  plugin_free_buffers(all, COUNT_OF(all));
}

static void *address_of(api_fixture *f, hlorun_buffer *buffer) {
  hlorun_dl_tensor view;
  api_expect_ok(f, hlorun_buffer_view_dlpack(buffer, &view, &f->err));
  return view.data;
}

static void a_donated_buffer_is_updated_in_place(void **state) {
  api_fixture *f = *state;
  plugin_open(f);
  api_compile(f, affine_program,
              &(hlorun_compile_options){.donated = (size_t[]){0}, .donated_count = 1});
  hlorun_buffer *all[5] = {api_vector(f, x), api_vector(f, w), api_vector(f, b)};
  call(f, all, 3, all + 3, 2);
  plugin_expect_buffer(f, all[0], x);  // as its result had memory of its own
  plugin_expect_buffer(f, all[3], y);

  void *before = address_of(f, all[0]);
  call(f, all, 3, (hlorun_buffer *[]){all[0], all[4]}, 2);
  plugin_expect_buffer(f, all[0], y);
  assert_ptr_equal(address_of(f, all[0]), before);
  api_expect_error(f, hlorun_buffer_write(all[0], x, sizeof x, &f->err), HLORUN_UNSUPPORTED,
                   "shared through DLPack");
  plugin_free_buffers(all, COUNT_OF(all));
}

static void tokens_tuples_and_empty_tensors(void **state) {
  api_fixture *f = *state;
  plugin_open(f);
  api_compile(f,
              "!p = tuple<tensor<4xf32>, tensor<0xi32>>\n"
              "func.func @main(%t: !stablehlo.token, %p: !p) -> (!p, !stablehlo.token) {\n"
              "  return %p, %t : !p, !stablehlo.token }",
              NULL);
  float got[4];
  api_expect_ok(f, hlorun_function_call(f->function, (const void *[]){NULL, x, NULL}, 3,
                                        (void *[]){got, NULL, NULL}, 3, NULL, &f->err));
  api_expect_vector(got, x);
}

static void infeed_is_refused(void **state) {
  api_fixture *f = *state;
  plugin_open(f);
  api_load(f,
           "func.func @main(%t: !stablehlo.token) -> tensor<f32> {\n"
           "  %x, %u = \"stablehlo.infeed\"(%t) : (!stablehlo.token) -> (tensor<f32>, "
           "!stablehlo.token)\n"
           "  return %x : tensor<f32> }");
  api_expect_error(f, api_try_compile(f, NULL), HLORUN_UNSUPPORTED, "infeed to or from the host");
}

static const char adamw_program[] =
    "!v = tensor<?xf32>\n"
    "func.func @main(%p: !v, %g: !v, %m: !v, %v: !v) -> (!v, !v, !v) {\n"
    "  %b1 = stablehlo.constant dense<0.9> : tensor<f32>\n"
    "  %b2 = stablehlo.constant dense<0.99> : tensor<f32>\n"
    "  %decay = stablehlo.constant dense<0.01> : tensor<f32>\n"
    "  %gg = stablehlo.multiply %g, %g : !v\n"
    "  %m1 = call @blend(%m, %g, %b1) : (!v, !v, tensor<f32>) -> !v\n"
    "  %v1 = call @blend(%v, %gg, %b2) : (!v, !v, tensor<f32>) -> !v\n"
    "  %r = stablehlo.rsqrt %v1 : !v\n"
    "  %step = stablehlo.multiply %m1, %r : !v\n"
    "  %pull = chlo.broadcast_multiply %p, %decay : (!v, tensor<f32>) -> !v\n"
    "  %u = stablehlo.add %step, %pull : !v\n"
    "  %p1 = stablehlo.subtract %p, %u : !v\n"
    "  return %p1, %m1, %v1 : !v, !v, !v }\n"
    "func.func private @blend(%old: !v, %new: !v, %keep: tensor<f32>) -> !v {\n"
    "  %d = stablehlo.subtract %old, %new : !v\n"
    "  %s = chlo.broadcast_multiply %d, %keep : (!v, tensor<f32>) -> !v\n"
    "  %r = stablehlo.add %s, %new : !v\n"
    "  return %r : !v }\n";

static hlorun_buffer *through_dlpack(api_fixture *f, hlorun_buffer *buffer) {
  struct DLManagedTensorVersioned *tensor = NULL;
  hlorun_buffer *view = NULL;
  api_expect_ok(f, hlorun_buffer_to_dlpack(buffer, &tensor, &f->err));
  api_expect_ok(f, hlorun_buffer_from_dlpack(f->client, tensor, &view, &f->err));
  assert_ptr_equal(address_of(f, view), address_of(f, buffer));
  hlorun_buffer_free(buffer);
  return view;
}

static void adamw_through_dlpack(void **state) {
  api_fixture *f = *state;
  plugin_open(f);
  if (!plugin_under_test()) {
    // So named, hlorun's plugin passes its memory off as a GPU's.
    hlorun_plugin_options options = {.client_options = (const char *[]){"platform_name=cuda"},
                                     .client_option_count = 1};
    api_expect_ok(f, plugin_try_open(f, "hlorun", options));
  }
  api_compile(f, adamw_program, NULL);
  const float *given[4] = {x, z, w, b};
  hlorun_buffer *all[7] = {NULL};
  for (int i = 0; i < 4; i++) all[i] = through_dlpack(f, api_vector(f, given[i]));
  call(f, all, 4, all + 4, 3);
  all[4] = through_dlpack(f, all[4]);
  float got[4];
  api_expect_ok(f, hlorun_buffer_read(all[4], got, sizeof got, &f->err));
  for (int i = 0; i < 4; i++) {
    double m = 0.9 * w[i] + 0.1 * z[i], v = 0.99 * b[i] + 0.01 * z[i] * z[i];
    assert_float_equal(got[i], x[i] - (m / sqrt(v) + 0.01 * x[i]), 1e-5);
  }
  plugin_free_buffers(all, COUNT_OF(all));
}

static void every_specialization_mode(void **state) {
  api_fixture *f = *state;
  plugin_open(f);
  for (int mode = HLORUN_SPECIALIZE_ALWAYS; mode <= HLORUN_SPECIALIZE_DISABLED; mode++) {
    hlorun_specialization_options cache = {sizeof cache, .mode = (hlorun_specialization_mode)mode};
    api_compile(f,
                "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {\n"
                "  %0 = stablehlo.add %x, %x : tensor<?xf32> return %0 : tensor<?xf32> }",
                &(hlorun_compile_options){.specialization = &cache});
    for (int round = 0; round < 2; round++) {
      hlorun_buffer *both[2] = {api_vector(f, x)};
      call(f, both, 1, both + 1, 1);
      plugin_expect_buffer(f, both[1], (float[]){2, 4, 6, 8});
      plugin_free_buffers(both, 2);
      hlorun_client_wait(f->client);
    }
  }
}

typedef struct shared_call {
  hlorun_function *function;
  hlorun_buffer *inputs[3];
  atomic_int failures;
} shared_call;

static void *call_often(void *argument) {
  shared_call *c = argument;
  hlorun_buffer *results[2] = {NULL};
  for (int i = 0; i < 200; i++) {
    float got[4] = {0};
    if (hlorun_function_call_buffers(c->function, c->inputs, 3, results, 2, NULL, NULL) ==
        HLORUN_OK)
      hlorun_buffer_read(results[0], got, sizeof got, NULL);
    c->failures += got[3] != y[3];
  }
  plugin_free_buffers(results, 2);
  return NULL;
}

static void threads_share_inputs(void **state) {
  api_fixture *f = *state;
  plugin_open(f);
  api_compile(f, affine_program, NULL);
  shared_call c = {f->function, {api_vector(f, x), api_vector(f, w), api_vector(f, b)}, 0};
  pthread_t threads[4];
  for (size_t i = 0; i < COUNT_OF(threads); i++) pthread_create(&threads[i], NULL, call_often, &c);
  for (size_t i = 0; i < COUNT_OF(threads); i++) pthread_join(threads[i], NULL);
  assert_int_equal(c.failures, 0);
  plugin_free_buffers(c.inputs, 3);
}

// Each replica gets the sum of all, and its own input back.
static void an_all_reduce_on_four_replicas(void **state) {
  api_fixture *f = *state;
  plugin_open(f);
  api_load(f,
           "!v = tensor<4xf32>\n"
           "func.func @main(%x: !v) -> (!v, !v) {\n"
           "  %0 = \"stablehlo.all_reduce\"(%x) ({ ^bb0(%a: tensor<f32>, %b: tensor<f32>):\n"
           "    %s = stablehlo.add %a, %b : tensor<f32> stablehlo.return %s : tensor<f32> })\n"
           "    {replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>} : (!v) -> !v\n"
           "  return %0, %x : !v, !v }");
  hlorun_status status = api_try_compile(f, NULL);
  if (hlorun_client_device_count(f->client) < 4) {
    api_expect_error(f, status, HLORUN_UNSUPPORTED, "needs 4 replicas");
    return;
  }
  api_expect_ok(f, status);
  hlorun_buffer *all[3] = {api_vector(f, x)};
  call(f, all, 1, all + 1, 2);
  plugin_expect_buffer(f, all[1], (float[]){4, 8, 12, 16});

  float each[4][4], got[4][4];
  for (int i = 0; i < 16; i++) each[i / 4][i % 4] = (float)i;
  api_expect_error(f, hlorun_buffer_write_replicas(all[0], 4, each, sizeof x, &f->err),
                   HLORUN_INVALID_ARGUMENT, "4 replicas of 16 bytes");
  api_expect_ok(f, hlorun_buffer_write_replicas(all[0], 4, each, sizeof each, &f->err));
  call(f, all, 1, all + 1, 2);
  api_expect_ok(f, hlorun_buffer_read_replicas(all[1], got, sizeof got, &f->err));
  for (int r = 0; r < 4; r++) api_expect_vector(got[r], (float[]){24, 28, 32, 36});
  api_expect_ok(f, hlorun_buffer_read_replicas(all[2], got, sizeof got, &f->err));
  assert_memory_equal(got, each, sizeof each);
  plugin_free_buffers(all, COUNT_OF(all));
}

static void weights_serve_the_default_executable_and_the_device(void **state) {
  api_fixture *f = *state;
  plugin_open(f);
  hlorun_specialization_options mode = {sizeof mode, .mode = HLORUN_SPECIALIZE_BACKGROUND};
  api_compile(f,
              "!v = tensor<?xf32>\n"
              "func.func @main(%x: !v, %w: !v) -> !v {\n"
              "  %0 = stablehlo.multiply %x, %w : !v\n"
              "  return %0 : !v\n"
              "}",
              &(hlorun_compile_options){.specialization = &mode});
  hlorun_buffer *all[3] = {api_vector(f, (float[]){1, 2, 3, 4})};
  hlorun_function *bound = NULL;
  api_expect_ok(f,
                hlorun_function_bind_buffers(f->function, (size_t[]){1}, all, 1, &bound, &f->err));
  for (int i = 1; i <= 2; i++) {
    api_expect_ok(f, hlorun_function_call_buffers(bound, all, 1, all + i, 1, NULL, &f->err));
    plugin_expect_buffer(f, all[i], (float[]){1, 4, 9, 16});
    hlorun_function_wait(bound);
  }
  assert_int_equal(hlorun_function_statistic(bound, HLORUN_COMPILATIONS), 1);
  hlorun_function_free(bound);
  plugin_free_buffers(all, COUNT_OF(all));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      PLUGIN_TEST(pointers_work_as_on_the_cpu),
      PLUGIN_TEST(buffers_stay_on_the_device),
      PLUGIN_TEST(a_donated_buffer_is_updated_in_place),
      PLUGIN_TEST(tokens_tuples_and_empty_tensors),
      PLUGIN_TEST(infeed_is_refused),
      PLUGIN_TEST(adamw_through_dlpack),
      PLUGIN_TEST(every_specialization_mode),
      PLUGIN_TEST(weights_serve_the_default_executable_and_the_device),
      PLUGIN_TEST(threads_share_inputs),
      PLUGIN_TEST(an_all_reduce_on_four_replicas),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
