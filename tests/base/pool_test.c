#include "base/pool.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// clang-format off
#include <setjmp.h>
#include <cmocka.h>
// clang-format on

enum { MAX_THREADS = 5, MAX_ITEMS = 1000 };

typedef struct tally {
  int visits[MAX_ITEMS];
  atomic_bool active[MAX_THREADS];
  atomic_bool broke_contract;
  int thread_count;
} tally;

static void visit(void *context, int64_t begin, int64_t end, int64_t worker) {
  tally *t = context;
  if (begin >= end || worker >= t->thread_count || atomic_exchange(&t->active[worker], true)) {
    t->broke_contract = true;
    return;
  }
  for (int64_t i = begin; i < end; i++) t->visits[i]++;
  t->active[worker] = false;
}

static bool visits_each_item_once(thread_pool *pool, int count) {
  tally t = {.thread_count = pool_thread_count(pool)};
  pool_run(pool, visit, &t, count);
  for (int i = 0; i < MAX_ITEMS; i++)
    if (t.visits[i] != (i < count)) return false;
  return !t.broke_contract;
}

static thread_pool *new_pool(int thread_count) {
  thread_pool *pool = NULL;
  assert_int_equal(pool_create(NULL, thread_count, &pool, NULL), HLORUN_OK);
  return pool;
}

static void every_item_is_done_once(void **state) {
  (void)state;
  assert_true(visits_each_item_once(NULL, 7));
  for (int threads = 1; threads <= MAX_THREADS; threads++) {
    thread_pool *pool = new_pool(threads);
    for (int count = 0; count <= MAX_ITEMS; count++)
      assert_true(visits_each_item_once(pool, count));
    pool_destroy(pool);
  }
}

static void *run_many_loops(void *pool) {
  for (int count = 0; count < MAX_ITEMS; count++)
    if (!visits_each_item_once(pool, count)) return NULL;
  return pool;
}

static void callers_share_a_pool(void **state) {
  (void)state;
  thread_pool *pool = new_pool(3);
  pthread_t callers[4];
  for (size_t i = 0; i < COUNT_OF(callers); i++)
    assert_int_equal(pthread_create(&callers[i], NULL, run_many_loops, pool), 0);
  for (size_t i = 0; i < COUNT_OF(callers); i++) {
    void *result = NULL;
    pthread_join(callers[i], &result);
    assert_non_null(result);
  }
  pool_destroy(pool);
}

typedef struct sighting {
  atomic_bool seen;
  bool rounds_upward, blocks_interrupts;
} sighting;

// The caller dawdles over its item, so that a worker gets the other.
static void observe_worker(void *context, int64_t begin, int64_t end, int64_t worker) {
  (void)begin, (void)end;
  sighting *s = context;
  if (worker == 0) {
    for (int i = 0; i < 100 && !s->seen; i++) usleep(1000);
    return;
  }
  volatile float one = 1, tiny = 1e-20F;
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  s->rounds_upward = one + tiny > 1;
  s->blocks_interrupts = sigismember(&mask, SIGINT);
  s->seen = true;
}

static void run_until_a_worker_helps(thread_pool *pool, sighting *s) {
  for (int attempt = 0; attempt < 100 && !s->seen; attempt++) pool_run(pool, observe_worker, s, 2);
  assert_true(s->seen);
}

static void workers_wake_and_take_on_the_callers_mode(void **state) {
  (void)state;
  thread_pool *pool = new_pool(2);
  sighting first = {0}, second = {0};
  run_until_a_worker_helps(pool, &first);
  usleep(20000);
  fesetround(FE_UPWARD);
  run_until_a_worker_helps(pool, &second);
  fesetround(FE_TONEAREST);
  assert_false(first.rounds_upward);
  assert_true(second.rounds_upward);
  assert_true(first.blocks_interrupts);
  pool_destroy(pool);
}

static void a_forked_child_can_run_loops(void **state) {
  (void)state;
  thread_pool *pool = new_pool(3);
  for (int pause = 0; pause <= 20000; pause += 20000) {  // workers spinning, then asleep
    assert_true(visits_each_item_once(pool, 100));
    usleep(pause);
    pid_t child = fork();
    if (child == 0) {
      bool right = run_many_loops(pool) != NULL;
      pool_destroy(pool);
      _exit(right ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
  }
  pool_destroy(pool);
}

static void the_default_count_follows_affinity(void **state) {
  (void)state;
  cpu_set_t found, one;
  assert_int_equal(sched_getaffinity(0, sizeof found, &found), 0);
  assert_in_range(pool_default_thread_count(), 1, CPU_COUNT(&found));
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  assert_int_equal(pool_default_thread_count(), 1);
  sched_setaffinity(0, sizeof found, &found);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_item_is_done_once),
      cmocka_unit_test(callers_share_a_pool),
      cmocka_unit_test(workers_wake_and_take_on_the_callers_mode),
      cmocka_unit_test(a_forked_child_can_run_loops),
      cmocka_unit_test(the_default_count_follows_affinity),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
