// Many threads on one client, program and function; and the threads that a client starts.
#include <dirent.h>
#include <pthread.h>
#include <stdlib.h>

#include "support/api_fixture.h"

enum { CALLER_COUNT = 6, ELEMENTS = MATMUL_SIZE * MATMUL_SIZE };

typedef struct caller {
  pthread_t thread;
  const api_fixture *fixture;
  float seed;
  bool right;
} caller;

static void run_callers(const api_fixture *f, void *(*work)(void *)) {
  caller callers[CALLER_COUNT];
  for (int i = 0; i < CALLER_COUNT; i++) {
    callers[i] = (caller){.fixture = f, .seed = (float)i + 1};
    assert_int_equal(pthread_create(&callers[i].thread, NULL, work, &callers[i]), 0);
  }
  for (int i = 0; i < CALLER_COUNT; i++) pthread_join(callers[i].thread, NULL);
  for (int i = 0; i < CALLER_COUNT; i++) assert_true(callers[i].right);
}

static bool affine_is_right(hlorun_function *function, size_t input_count, float seed) {
  float x[4] = {0, 0, 0, seed}, y[4], z[4];
  return hlorun_function_call(function, (const void *[]){x, x, x}, input_count, (void *[]){y, z}, 2,
                              NULL, NULL) == HLORUN_OK &&
         y[3] == seed * seed + seed;
}

// A matrix full of `seed`, squared.
static bool matmul_is_right(hlorun_function *function, float seed) {
  float *x = malloc(2 * sizeof(float[ELEMENTS]));
  if (!x) return false;
  float *y = x + ELEMENTS;
  for (int i = 0; i < ELEMENTS; i++) x[i] = seed;
  bool right = hlorun_function_call(function, (const void *[]){x, x}, 2, (void *[]){y}, 1, NULL,
                                    NULL) == HLORUN_OK;
  for (int i = 0; right && i < ELEMENTS; i++) right = y[i] == MATMUL_SIZE * seed * seed;
  free(x);
  return right;
}

static void *make_small_calls(void *argument) {
  caller *c = argument;
  c->right = true;
  for (int i = 0; i < 2000; i++) c->right &= affine_is_right(c->fixture->function, 3, c->seed);
  return NULL;
}

static void small_calls_keep_apart(void **state) {
  api_fixture *f = *state;
  api_compile(f, affine_program, NULL);
  long live = f->memory.live;
  run_callers(f, make_small_calls);
  assert_in_range(f->memory.live - live, 1, 2 * CALLER_COUNT);
}

static void *make_large_calls(void *argument) {
  caller *c = argument;
  c->right = true;
  for (int i = 0; i < 10; i++) c->right &= matmul_is_right(c->fixture->function, c->seed);
  return NULL;
}

static void large_calls_share_the_pool(void **state) {
  api_compile(*state, matmul_program, NULL);
  run_callers(*state, make_large_calls);
}

static void *compile_bind_and_call(void *argument) {
  caller *c = argument;
  c->right = true;
  for (int i = 0; i < 20; i++) {
    hlorun_function *function = NULL, *bound = NULL;
    const void *weights = (float[]){0, 0, 0, c->seed};
    c->right &= !hlorun_program_compile(c->fixture->program, NULL, &function, NULL) &&
                !hlorun_function_bind(function, (size_t[]){1}, &weights, 1, &bound, NULL) &&
                affine_is_right(bound, 2, c->seed);
    hlorun_function_free(function);
    hlorun_function_free(bound);
  }
  return NULL;
}

static void one_program_compiles_on_many_threads(void **state) {
  api_load(*state, affine_program);
  run_callers(*state, compile_bind_and_call);
}

static int count_threads(void) {
  DIR *tasks = opendir("/proc/self/task");
  if (!tasks) return 0;
  int count = 0;
  for (struct dirent *entry; (entry = readdir(tasks));) count += entry->d_name[0] != '.';
  closedir(tasks);
  return count;
}

static int threads_started_by_a_call(api_fixture *f, int thread_count) {
  hlorun_client_free(f->client);
  hlorun_client_options options = {sizeof options, .thread_count = thread_count};
  int before = count_threads();
  api_expect_ok(f, hlorun_client_create(&options, &f->client, &f->err));
  api_compile(f, matmul_program, NULL);
  assert_true(matmul_is_right(f->function, 3));
  return count_threads() - before;
}

static void a_count_of_one_starts_no_thread(void **state) {
  api_fixture *f = *state;
  assert_int_equal(threads_started_by_a_call(f, 1), 0);
  if (hlorun_function_engine(f->function) != HLORUN_ENGINE_NATIVE) return;
  // ThreadSanitizer starts one more of its own.
  assert_in_range(threads_started_by_a_call(f, 3), 2, 3);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      API_TEST(a_count_of_one_starts_no_thread),  // first, while no other thread comes or goes
      API_TEST_ON_EACH_ENGINE(small_calls_keep_apart),
      API_TEST(large_calls_share_the_pool),
      API_TEST_ON_EACH_ENGINE(one_program_compiles_on_many_threads),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
