// The modes, the task runner and the listener, and the cache.
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "dynamic_fixture.h"

enum { MAX_TASKS = 8 };

// A runner that holds its tasks until told, and a listener that takes notes.
typedef struct recorder {
  hlorun_task *tasks[MAX_TASKS];
  int64_t sizes[MAX_TASKS];
  void *call_data;
  hlorun_status heard[MAX_TASKS];
  int task_count, heard_count;
  bool runs_at_once;
} recorder;

static void take_task(void *user_data, hlorun_task *task, const hlorun_specialization *about) {
  recorder *r = user_data;
  assert_int_equal(about->number, r->task_count);
  const hlorun_tensor_info *first = hlorun_signature_argument(about->signature, 0);
  r->sizes[r->task_count] = first->rank > 0 ? first->dims[0] : 0;
  r->tasks[r->task_count++] = task;
  r->call_data = about->call_data;
  if (r->runs_at_once) hlorun_task_run(task);
}

static void take_note(void *user_data, const hlorun_specialization *about,
                      const hlorun_error *failure) {
  recorder *r = user_data;
  r->heard[about->number] = failure ? failure->status : HLORUN_OK;
  r->heard_count++;
}

#define RECORDED(r, ...) \
  SPECIALIZING(.run_task = take_task, .listen = take_note, .user_data = (r), __VA_ARGS__)

static void always_compiles_each_shape_once(void **state) {
  api_fixture *f = *state;
  recorder r = {.runs_at_once = true};
  api_compile(f, scale_program, RECORDED(&r, .mode = HLORUN_SPECIALIZE_ALWAYS));
  const int64_t sizes[] = {4, 100, 4, 4, 100};
  for (size_t i = 0; i < COUNT_OF(sizes); i++) expect_scale(f, sizes[i]);
  assert_true(r.task_count == 2 && r.heard_count == 2 && r.sizes[0] == 4 && r.sizes[1] == 100);
  EXPECT_STATISTIC(f, CACHE_HITS, 3);
  EXPECT_STATISTIC(f, CACHE_MISSES, 2);
  EXPECT_STATISTIC(f, DEFAULT_CALLS, 0);

  float y[3];
  hlorun_call_options options = {sizeof options,
                                 .input_shapes = (hlorun_shape[]){{1, (int64_t[]){3}}, {0}}, y};
  const void *inputs[] = {(float[]){1, 2, 3}, &(float){2}};
  api_expect_ok(f,
                hlorun_function_call(f->function, inputs, 2, (void *[]){y}, 1, &options, &f->err));
  assert_ptr_equal(r.call_data, y);
  long attempts = f->memory.attempts;
  api_expect_ok(f,
                hlorun_function_call(f->function, inputs, 2, (void *[]){y}, 1, &options, &f->err));
  if (hlorun_function_engine(f->function) != HLORUN_ENGINE_EVAL)
    assert_int_equal(f->memory.attempts, attempts);
}

static void background_answers_while_the_task_waits(void **state) {
  api_fixture *f = *state;
  recorder r = {0};
  api_compile(f, scale_program, RECORDED(&r, .mode = HLORUN_SPECIALIZE_BACKGROUND));
  expect_scale(f, 40);
  expect_scale(f, 40);
  assert_true(r.task_count == 1 && r.heard_count == 0);
  EXPECT_STATISTIC(f, PENDING_COMPILATIONS, 1);
  hlorun_task_run(r.tasks[0]);
  expect_scale(f, 40);
  assert_true(r.heard_count == 1 && r.heard[0] == HLORUN_OK);
  EXPECT_STATISTIC(f, DEFAULT_CALLS, 2);
  EXPECT_STATISTIC(f, PENDING_COMPILATIONS, 0);
}

static void one_call_waits_for_all_compilations(void **state) {
  api_fixture *f = *state;
  recorder r = {0};
  api_compile(
      f, scale_program,
      SPECIALIZING(.listen = take_note, .user_data = &r, .mode = HLORUN_SPECIALIZE_BACKGROUND));
  for (int size = 1; size <= 5; size++) expect_scale(f, size);
  hlorun_function_wait(f->function);
  assert_int_equal(r.heard_count, 5);
  uint64_t by_default = hlorun_function_statistic(f->function, HLORUN_DEFAULT_CALLS);
  for (int size = 1; size <= 5; size++) expect_scale(f, size);
  EXPECT_STATISTIC(f, DEFAULT_CALLS, by_default);
}

static void a_task_outlives_its_handles_and_its_place_in_the_cache(void **state) {
  api_fixture *f = *state;
  recorder r = {0};
  api_compile(f, scale_program, RECORDED(&r, .mode = HLORUN_SPECIALIZE_BACKGROUND, .max_count = 1));
  expect_scale(f, 1);
  expect_scale(f, 2);
  expect_scale(f, 3);
  assert_int_equal(r.task_count, 2);  // the backlog is full
  hlorun_task_run(r.tasks[0]);
  expect_scale(f, 3);
  hlorun_function_free(f->function);
  hlorun_program_free(f->program);
  hlorun_client_free(f->client);
  f->function = NULL, f->program = NULL, f->client = NULL;
  hlorun_task_run(r.tasks[1]);
  hlorun_task_run(r.tasks[2]);
  assert_true(r.heard[1] == HLORUN_CANCELLED && r.heard[2] == HLORUN_OK);
}

static void with_a_constraint_background_waits(void **state) {
  api_fixture *f = *state;
  hlorun_compile_options options = *SPECIALIZING(.mode = HLORUN_SPECIALIZE_BACKGROUND);
  options.arguments = &SETTING(.name = "x", .constraint = HLORUN_BY_SHAPE);
  options.argument_count = 1;
  api_compile(f, scale_program, &options);
  expect_scale(f, 7);
  EXPECT_STATISTIC(f, DEFAULT_CALLS, 0);
  EXPECT_STATISTIC(f, PENDING_COMPILATIONS, 0);
}

static void disabled_and_static_functions_make_no_tasks(void **state) {
  api_fixture *f = *state;
  recorder r = {0};
  api_compile(f, scale_program, RECORDED(&r, .mode = HLORUN_SPECIALIZE_DISABLED));
  expect_scale(f, 3);
  expect_scale(f, 30);
  EXPECT_STATISTIC(f, DEFAULT_CALLS, 2);
  assert_int_equal(hlorun_function_engine(f->function), HLORUN_ENGINE_EVAL);
  api_compile(f, affine_program, RECORDED(&r, .mode = HLORUN_SPECIALIZE_BACKGROUND));
  assert_false(hlorun_function_is_dynamic(f->function));
  assert_int_equal(r.task_count, 0);
}

static void a_failure_is_remembered(void **state) {
  api_fixture *f = *state;
  static const char unknown_call[] =
      "func.func @main(%x: tensor<?xf32>, %gain: tensor<f32>) -> tensor<f32> {\n"
      "  %0 = stablehlo.custom_call @unknown(%x) : (tensor<?xf32>) -> tensor<f32>\n"
      "  return %0 : tensor<f32>\n"
      "}";
  for (int mode = HLORUN_SPECIALIZE_ALWAYS; mode <= HLORUN_SPECIALIZE_BACKGROUND; mode++) {
    recorder r = {.runs_at_once = true};
    api_compile(f, unknown_call, RECORDED(&r, .mode = (hlorun_specialization_mode)mode));
    for (int i = 0; i < 3; i++) {
      hlorun_status status = call_scale(f->client, f->function, 2, &f->err);
      api_expect_error(f, status, r.heard[0], "unknown");
    }
    assert_int_equal(r.task_count, 1);
    hlorun_function_free(f->function);
    f->function = NULL;
  }
  api_compile(f, scale_program, NULL);
  for (int i = 0; i < 2; i++)
    api_expect_error(f, call_scale(f->client, f->function, 0, &f->err), HLORUN_INVALID_ARGUMENT,
                     "Expected n >= 1, found 0");
  EXPECT_STATISTIC(f, CACHE_MISSES, 1);
}

// The hash turns by 11 bits and adds, so these two shapes share one.
static void keys_with_one_hash_are_told_apart(void **state) {
  api_fixture *f = *state;
  api_compile(
      f, "func.func @main(%x: tensor<?x?xi8>) -> tensor<?x?xi8> { return %x : tensor<?x?xi8> }",
      NULL);
  const int64_t dims[][2] = {{2, 1}, {1, 2049}, {2, 1}, {1, 2049}};
  for (size_t i = 0; i < COUNT_OF(dims); i++) {
    hlorun_buffer *x = NULL, *y = NULL;
    api_expect_ok(f, hlorun_buffer_create(f->client, HLORUN_I8, 2, dims[i], NULL, &x, &f->err));
    api_expect_ok(f, hlorun_function_call_buffers(f->function, &x, 1, &y, 1, NULL, &f->err));
    assert_memory_equal(hlorun_buffer_info(y)->dims, dims[i], sizeof dims[i]);
    hlorun_buffer_free(x);
    hlorun_buffer_free(y);
  }
  EXPECT_STATISTIC(f, CACHE_HITS, 2);
}

static void the_cache_evicts_what_has_gone_unused_longest(void **state) {
  api_fixture *f = *state;
  api_compile(f, scale_program, SPECIALIZING(.max_count = 3));
  hlorun_function *kept = NULL;
  hlorun_shape shapes[] = {{1, (int64_t[]){2}}, {0}};
  api_expect_ok(f, hlorun_function_specialize(f->function, shapes, NULL, 2, &kept, &f->err));
  const struct {
    int size, misses;
  } calls[] = {{1, 2}, {3, 3}, {2, 3}, {3, 3}, {1, 3}, {4, 4}, {3, 4}, {1, 4}, {2, 5}, {4, 6}};
  for (size_t i = 0; i < COUNT_OF(calls); i++) {
    expect_scale(f, calls[i].size);
    EXPECT_STATISTIC(f, CACHE_MISSES, calls[i].misses);
  }
  EXPECT_STATISTIC(f, CACHE_EVICTIONS, 3);
  EXPECT_STATISTIC(f, CACHE_COUNT, 3);
  api_expect_ok(f, call_scale(f->client, kept, 2, &f->err));
  hlorun_function_free(kept);
}

static void the_cache_is_bounded_by_bytes(void **state) {
  api_fixture *f = *state;
  api_compile(f, scale_program, SPECIALIZING(.max_bytes = 1));
  for (int i = 0; i < 3; i++) expect_scale(f, 100);
  EXPECT_STATISTIC(f, COMPILATIONS, 1);
  uint64_t limit = 4 * hlorun_function_statistic(f->function, HLORUN_CACHE_BYTES);
  api_compile(f, scale_program, SPECIALIZING(.max_bytes = limit));
  for (int size = 100; size < 120; size++) {
    expect_scale(f, size);
    assert_in_range(hlorun_function_statistic(f->function, HLORUN_CACHE_BYTES), 1, limit);
  }
  assert_in_range(hlorun_function_statistic(f->function, HLORUN_CACHE_COUNT), 2, 5);
}

// The first product lies in the workspace, which so has 256 bytes for each row.
static const char two_layers[] =
    "!x = tensor<?x64xf32>\n"
    "!w = tensor<64x64xf32>\n"
    "func.func @main(%x: !x, %w: !w) -> !x {\n"
    "  %0 = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1] : (!x, !w) -> !x\n"
    "  %1 = stablehlo.reverse %0, dims = [0] : !x\n"
    "  %2 = stablehlo.dot_general %1, %w, contracting_dims = [1] x [1] : (!x, !w) -> !x\n"
    "  return %2 : !x\n"
    "}\n";

enum { MIB = 1 << 20, ROWS_PER_MIB = MIB / 256 };

static uint64_t bytes_after_call(api_fixture *f, hlorun_function *function, int64_t rows) {
  hlorun_buffer *b[3] = {0};
  for (int i = 0; i < 2; i++)
    api_expect_ok(f, hlorun_buffer_create(f->client, HLORUN_F32, 2, (int64_t[]){i ? 64 : rows, 64},
                                          NULL, &b[i], &f->err));
  api_expect_ok(f, hlorun_function_call_buffers(function, b, 2, b + 2, 1, NULL, &f->err));
  for (int i = 0; i < 3; i++) hlorun_buffer_free(b[i]);
  return hlorun_function_statistic(f->function, HLORUN_CACHE_BYTES);
}

static void workspaces_count_towards_the_bytes(void **state) {
  api_fixture *f = *state;
  api_compile(f, two_layers, SPECIALIZING(.max_bytes = 3 * MIB));
  if (hlorun_function_engine(f->function) == HLORUN_ENGINE_EVAL) skip();
  assert_in_range(bytes_after_call(f, f->function, ROWS_PER_MIB), MIB, 3 * MIB);
  // One that takes more than half is not kept, and evicts nothing.
  assert_in_range(bytes_after_call(f, f->function, 4 * ROWS_PER_MIB), 1, MIB);
  EXPECT_STATISTIC(f, CACHE_EVICTIONS, 0);
  // Nor does the cache keep that of a function that it gave out.
  hlorun_function *fixed = NULL;
  hlorun_shape shapes[] = {{2, (int64_t[]){4 * ROWS_PER_MIB, 64}}, {2, (int64_t[]){64, 64}}};
  long live = f->memory.live;
  api_expect_ok(f, hlorun_function_specialize(f->function, shapes, NULL, 2, &fixed, &f->err));
  bytes_after_call(f, fixed, 4 * ROWS_PER_MIB);
  hlorun_function_free(fixed);
  assert_int_equal(f->memory.live, live);

  // With the cache full of code, a hit that grows its workspace makes room for it.
  for (int rows = 1; hlorun_function_statistic(f->function, HLORUN_CACHE_BYTES) < 2 * MIB; rows++)
    bytes_after_call(f, f->function, rows);
  EXPECT_STATISTIC(f, CACHE_EVICTIONS, 0);
  assert_in_range(bytes_after_call(f, f->function, ROWS_PER_MIB), MIB, 3 * MIB);
  assert_true(hlorun_function_statistic(f->function, HLORUN_CACHE_EVICTIONS) > 0);
}

enum { WIDTH = 256 };

// With w[i][k] = 1 where k = i + 1, the layer turns each row by one place.
static hlorun_status bind_layer(api_fixture *f, hlorun_function *layer, hlorun_function **out) {
  static float w[WIDTH][WIDTH];
  for (int i = 0; i < WIDTH; i++) w[i][(i + 1) % WIDTH] = 1;
  hlorun_status status =
      hlorun_function_bind(layer, (size_t[]){1}, (const void *[]){w}, 1, out, &f->err);
  memset(w, 0, sizeof w);
  return status;
}

static hlorun_status call_layer(api_fixture *f, hlorun_function *layer, int64_t rows) {
  static float x[WIDTH * WIDTH], y[WIDTH * WIDTH];
  for (int i = 0; i < rows * WIDTH; i++) x[i] = (float)i;
  hlorun_call_options options = {sizeof options,
                                 .input_shapes = &(hlorun_shape){2, (int64_t[]){rows, WIDTH}}};
  TRY(hlorun_function_call(layer, (const void *[]){x}, 1, (void *[]){y}, 1, &options, &f->err));
  for (int i = 0; i < rows * WIDTH; i++) assert_true(y[i] == x[i - i % WIDTH + (i + 1) % WIDTH]);
  return HLORUN_OK;
}

static void specializations_share_packed_weights(void **state) {
  api_fixture *f = *state;
  api_compile(f, layer_program, SPECIALIZING(.max_count = 4));
  if (hlorun_function_engine(f->function) == HLORUN_ENGINE_EVAL) skip();
  hlorun_function *bound = NULL;
  api_expect_ok(f, bind_layer(f, f->function, &bound));
  for (int64_t rows = 48; rows <= 240; rows += 24) {
    api_expect_ok(f, call_layer(f, bound, rows));
    // The planner may pick another width of tile for some of them.
    assert_in_range(hlorun_function_statistic(bound, HLORUN_CACHE_SHARED_BYTES),
                    sizeof(float[WIDTH][WIDTH]), sizeof(float[5 * WIDTH / 2][WIDTH]));
  }
  hlorun_function_free(bound);
}

static hlorun_status serve_a_layer(api_fixture *f) {
  hlorun_function *layer = NULL, *bound = NULL;
  hlorun_status status = hlorun_program_compile(f->program, NULL, &layer, &f->err);
  if (status == HLORUN_OK) status = bind_layer(f, layer, &bound);
  if (status == HLORUN_OK) status = call_layer(f, bound, 8);
  if (status == HLORUN_OUT_OF_MEMORY && bound) {
    hlorun_error refusal = f->err;
    api_expect_ok(f, call_layer(f, bound, 8));  // that failure is not remembered
    f->err = refusal;
  }
  hlorun_function_free(layer);
  hlorun_function_free(bound);
  return status;
}

static hlorun_status serve_with_settings(api_fixture *f) {
  hlorun_function *function = NULL;
  hlorun_signature *inferred = NULL;
  recorder r = {.runs_at_once = true};
  hlorun_compile_options options =
      *RECORDED(&r, .mode = HLORUN_SPECIALIZE_BACKGROUND, .max_count = 1);
  options.struct_size = sizeof options;
  options.arguments = &SETTING(.name = "x", .type = "?xf32");
  options.argument_count = 1;
  hlorun_shape shapes[] = {{1, (int64_t[]){2}}, {0}};
  hlorun_status status = hlorun_program_compile(f->program, &options, &function, &f->err);
  if (status == HLORUN_OK)
    status = hlorun_function_infer(function, shapes, NULL, 2, &inferred, &f->err);
  if (status == HLORUN_OK) status = call_scale(f->client, function, 3, &f->err);
  hlorun_signature_free(inferred);
  hlorun_function_free(function);
  return status;
}

static void any_allocation_may_fail(void **state) {
  api_load(*state, scale_program);
  api_fail_each_allocation(*state, serve_with_settings);
  api_load(*state, layer_program);
  api_fail_each_allocation(*state, serve_a_layer);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      API_TEST_ON_EACH_ENGINE(always_compiles_each_shape_once),
      API_TEST(background_answers_while_the_task_waits),
      API_TEST(one_call_waits_for_all_compilations),
      API_TEST(a_task_outlives_its_handles_and_its_place_in_the_cache),
      API_TEST(with_a_constraint_background_waits),
      API_TEST(disabled_and_static_functions_make_no_tasks),
      API_TEST(a_failure_is_remembered),
      API_TEST(keys_with_one_hash_are_told_apart),
      API_TEST(the_cache_evicts_what_has_gone_unused_longest),
      API_TEST(the_cache_is_bounded_by_bytes),
      API_TEST(workspaces_count_towards_the_bytes),
      API_TEST(specializations_share_packed_weights),
      API_TEST(any_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
