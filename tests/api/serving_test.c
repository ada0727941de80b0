// Many threads on one dynamic function, and on one client's registry.
#include <pthread.h>
#include <string.h>

#include "dynamic_fixture.h"

enum { THREADS = 8, SHAPES = 200, CACHE_SIZE = 16, HOT_SHAPES = 4, ROUNDS = 100 };

typedef struct caller {
  api_fixture *f;
  pthread_barrier_t *start;
  int index;
  long most_live;  // allocations
  hlorun_error err;
  void (*work)(struct caller *c);
} caller;

static void *start_caller(void *argument) {
  caller *c = argument;
  pthread_barrier_wait(c->start);
  c->work(c);
  return NULL;
}

static void run_callers(api_fixture *f, void (*work)(caller *c), caller callers[THREADS]) {
  pthread_t threads[THREADS];
  pthread_barrier_t start;
  pthread_barrier_init(&start, NULL, THREADS);
  for (int i = 0; i < THREADS; i++) {
    callers[i] = (caller){f, &start, i, .work = work};
    assert_int_equal(pthread_create(&threads[i], NULL, start_caller, &callers[i]), 0);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  pthread_barrier_destroy(&start);
}

static void expect_no_failure(const caller callers[THREADS]) {
  for (int i = 0; i < THREADS; i++)
    if (callers[i].err.status != HLORUN_OK) fail_msg("%s", callers[i].err.message);
}

// Each thread walks through half of the shapes, and between them keeps using a few.
static void call_many_shapes(caller *c) {
  for (int i = 0; i < ROUNDS; i++) {
    call_scale(c->f->client, c->f->function, 1 + (c->index * SHAPES / THREADS + i) % SHAPES,
               &c->err);
    for (int size = 1; size <= HOT_SHAPES; size++)
      call_scale(c->f->client, c->f->function, size, &c->err);
    c->most_live = max_i64(c->most_live, c->f->memory.live);
  }
}

static void serve_many_shapes(api_fixture *f, hlorun_specialization_mode mode) {
  api_compile(f, scale_program, SPECIALIZING(.max_count = CACHE_SIZE, .mode = mode));
  for (int size = SHAPES; size > SHAPES - CACHE_SIZE; size--) expect_scale(f, size);
  hlorun_client_wait(f->client);
  long when_full = f->memory.live;

  caller callers[THREADS];
  run_callers(f, call_many_shapes, callers);
  expect_no_failure(callers);
  hlorun_client_wait(f->client);
  uint64_t misses = hlorun_function_statistic(f->function, HLORUN_CACHE_MISSES);
  assert_true(misses >= SHAPES);
  EXPECT_STATISTIC(f, CACHE_HITS, CACHE_SIZE + THREADS * ROUNDS * (1 + HOT_SHAPES) - misses);
  EXPECT_STATISTIC(f, CACHE_EVICTIONS, misses - CACHE_SIZE);
  EXPECT_STATISTIC(f, CACHE_COUNT, CACHE_SIZE);
  assert_in_range(f->memory.live, 1, 2 * when_full);
  // Each thread may also be compiling, or running something that was evicted.
  for (int i = 0; i < THREADS; i++) assert_in_range(callers[i].most_live, 1, 5 * when_full);
}

static void eight_threads_share_a_small_cache(void **state) {
  serve_many_shapes(*state, HLORUN_SPECIALIZE_ALWAYS);
}

static void call_one_shape(caller *c) {
  for (int i = 0; i < 20 * ROUNDS; i++) call_scale(c->f->client, c->f->function, 100, &c->err);
}

static void eight_threads_vie_for_the_room_of_one_workspace(void **state) {
  api_fixture *f = *state;
  api_compile(f, scale_program, WITH_SETTING(.name = "x", .type = "100"));
  size_t workspace = hlorun_function_workspace_size(f->function);
  api_compile(f, scale_program, SPECIALIZING(.max_bytes = 1));
  expect_scale(f, 100);
  uint64_t code = hlorun_function_statistic(f->function, HLORUN_CACHE_BYTES);
  api_compile(f, scale_program, SPECIALIZING(.max_bytes = 2 * workspace));
  caller callers[THREADS];
  run_callers(f, call_one_shape, callers);
  expect_no_failure(callers);
  EXPECT_STATISTIC(f, COMPILATIONS, 1);
  assert_in_range(hlorun_function_statistic(f->function, HLORUN_CACHE_BYTES), code,
                  code + workspace);
}

static void eight_threads_share_it_in_background(void **state) {
  serve_many_shapes(*state, HLORUN_SPECIALIZE_BACKGROUND);
}

static void call_in_step(caller *c) {
  for (int size = 20; size >= 0; size--) {
    pthread_barrier_wait(c->start);
    if (c->err.status == HLORUN_OK) call_scale(c->f->client, c->f->function, size, &c->err);
  }
}

static void racing_callers_compile_once_and_each_hears_of_a_failure(void **state) {
  api_fixture *f = *state;
  api_compile(f, scale_program, NULL);
  caller callers[THREADS];
  run_callers(f, call_in_step, callers);
  EXPECT_STATISTIC(f, COMPILATIONS, 20);
  EXPECT_STATISTIC(f, CACHE_MISSES, 21);
  for (int i = 0; i < THREADS; i++) assert_non_null(strstr(callers[i].err.message, "found 0"));
}

// The handles are freed while the call is in flight.
static void load_call_and_unload(caller *c) {
  hlorun_client *client = c->f->client;
  for (int i = 0; i < ROUNDS / 4; i++) {
    hlorun_load_options options = {sizeof options, .flags = i % 2 ? HLORUN_KEEP_LOADED : 0};
    hlorun_program *program = NULL;
    hlorun_function *function = NULL;
    hlorun_buffer *inputs[] = {new_ramp(client, 1 + i % 3),
                               new_scalar(client, HLORUN_F32, &(float){2})};
    hlorun_buffer *result = NULL;
    bool failed = hlorun_program_load(client, scale_program, strlen(scale_program), &options,
                                      &program, &c->err) ||
                  hlorun_program_compile(program, NULL, &function, &c->err) ||
                  hlorun_function_call_async(function, inputs, 2, &result, 1, NULL, NULL, &c->err);
    if (!failed && i % 3 == 0)
      hlorun_client_unload(client, hlorun_program_fingerprint(program), NULL);
    hlorun_function_free(function);
    hlorun_program_free(program);
    hlorun_buffer_free(inputs[0]);
    hlorun_buffer_free(inputs[1]);
    if (!failed && !is_scaled_ramp(result, 1 + i % 3, 2))
      c->err = (hlorun_error){HLORUN_CHECK_FAILED, .message = "wrong"};
    hlorun_buffer_free(result);
  }
}

static void threads_load_and_unload_one_program(void **state) {
  caller callers[THREADS];
  run_callers(*state, load_call_and_unload, callers);
  expect_no_failure(callers);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      API_TEST(eight_threads_share_a_small_cache),
      API_TEST(eight_threads_share_it_in_background),
      API_TEST(eight_threads_vie_for_the_room_of_one_workspace),
      API_TEST(racing_callers_compile_once_and_each_hears_of_a_failure),
      API_TEST(threads_load_and_unload_one_program),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
