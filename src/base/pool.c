// Each thread has a share: one cache line that holds a range of the loop and all that is needed to
// run it. The owner claims units from the front and others from the back. A claim keeps the loop
// alive, and nothing else in a share is read without one, so the caller waits only for claimed
// units: a worker that is asleep, slow to start or lost in a fork is simply not missed.
#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#include "base/float_mode.h"
#include "base/monotonic.h"
#include "base/placement.h"
#include "base/thread.h"

enum {
  UNITS_PER_SHARE = 16,
  SPINS_PER_YIELD = 512,
  SPIN_NANOSECONDS = 200000,
  SHARE_SPACING = 128,  // two cache lines, since processors fetch them in pairs
};

typedef struct unit_range {
  uint16_t front, back;
} unit_range;

typedef struct share {
  _Atomic uint32_t unclaimed;  // a packed unit_range
  atomic_int unfinished;
  int unit_count, share_count;
  pool_task *task;
  void *context;
  int64_t begin, size;
  float_mode mode;
} share;

typedef struct worker {
  union {
    share share;
    char spacing[SHARE_SPACING];
  };
  _Alignas(MEMORY_ALIGNMENT) thread_pool *pool;
  pthread_t thread;
} worker;

struct thread_pool {
  const hlorun_allocator *allocator;
  int thread_count;
  atomic_bool stopping;

  _Alignas(MEMORY_ALIGNMENT) atomic_bool busy;  // its holder owns the next two fields
  int running_count;                            // with the caller; 0 until workers are started
  pid_t process;                                // where the workers live

  _Alignas(MEMORY_ALIGNMENT) atomic_bool has_sleepers;
  atomic_int callers_processor;
  pthread_mutex_t lock;
  pthread_cond_t wakeup;
  uint64_t wakeup_count;

  worker workers[];  // the first stands for the caller
};

static uint32_t pack(unit_range units) { return (uint32_t)units.front << 16 | units.back; }
static unit_range unpack(uint32_t word) { return (unit_range){word >> 16, word & 0xFFFF}; }

static bool has_work(share *s) {
  unit_range left = unpack(atomic_load(&s->unclaimed));
  return left.front < left.back;
}

// Takes half of what is left: few claims in all, and small ones at the end, where balance matters.
static bool claim(share *s, bool from_front, unit_range *taken) {
  uint32_t word = atomic_load_explicit(&s->unclaimed, memory_order_relaxed);
  for (;;) {
    unit_range left = *taken = unpack(word);
    int half = (left.back - left.front + 1) / 2;
    if (half == 0) return false;
    if (from_front) {
      taken->back = left.front = left.front + half;
    } else {
      taken->front = left.back = left.back - half;
    }
    if (atomic_compare_exchange_weak(&s->unclaimed, &word, pack(left))) return true;
  }
}

// Where part `index` starts when `size` items are cut into `parts` nearly equal ones.
static int64_t part_start(int64_t size, int64_t parts, int64_t index) {
  return size / parts * index + min_i64(index, size % parts);
}

// Returns the number of shares in the loop, or 0 if this one had nothing left.
static int drain(thread_pool *pool, int owner, int self) {
  share *s = &pool->workers[owner].share;
  unit_range taken;
  if (!claim(s, owner == self, &taken)) return 0;
  if (self != 0) float_mode_set(s->mode);
  int share_count = s->share_count, finished = 0;
  do {
    s->task(s->context, s->begin + part_start(s->size, s->unit_count, taken.front),
            s->begin + part_start(s->size, s->unit_count, taken.back), self);
    finished += taken.back - taken.front;
  } while (claim(s, owner == self, &taken));
  atomic_fetch_sub_explicit(&s->unfinished, finished, memory_order_release);
  return share_count;
}

static void help_others(thread_pool *pool, int self, int share_count) {
  for (int step = 1; step < share_count; step++) drain(pool, (self + step) % share_count, self);
}

// Returns true after yielding, which lets a thread on the same processor get on.
static bool spin(unsigned *spins) {
#if defined(__x86_64__)
  _mm_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
  if (++*spins % SPINS_PER_YIELD != 0) return false;
  sched_yield();
  return true;
}

static bool is_needed(worker *w) { return has_work(&w->share) || atomic_load(&w->pool->stopping); }

// The system often starts or wakes a worker on its caller's processor, above all in a virtual
// machine, and may leave both there for many milliseconds while another is idle.
static void keep_apart_from_caller(thread_pool *pool) {
  leave_processor(atomic_load_explicit(&pool->callers_processor, memory_order_relaxed));
}

static void note_callers_processor(thread_pool *pool) {
  int processor = current_processor();
  if (processor != atomic_load_explicit(&pool->callers_processor, memory_order_relaxed))
    atomic_store_explicit(&pool->callers_processor, processor, memory_order_relaxed);
}

static bool spin_until_needed(worker *w) {
  int64_t deadline = 0;
  keep_apart_from_caller(w->pool);
  for (unsigned spins = 0; !is_needed(w);) {
    if (!spin(&spins)) continue;
    keep_apart_from_caller(w->pool);
    int64_t now = nanoseconds_now();
    if (deadline == 0) deadline = now + SPIN_NANOSECONDS;
    if (now > deadline) return false;
  }
  return true;
}

// Returns after any wakeup, even if that loop is over by then: more are likely to follow.
static void sleep_until_woken(worker *w) {
  thread_pool *pool = w->pool;
  pthread_mutex_lock(&pool->lock);
  atomic_store(&pool->has_sleepers, true);
  uint64_t seen = pool->wakeup_count;
  while (!is_needed(w) && pool->wakeup_count == seen) pthread_cond_wait(&pool->wakeup, &pool->lock);
  pthread_mutex_unlock(&pool->lock);
}

// In a forked child the workers are gone, and may have taken the lock with them.
static bool has_workers(const thread_pool *pool) {
  return pool->running_count > 1 && pool->process == getpid();
}

static void wake_workers(thread_pool *pool) {
  atomic_store(&pool->has_sleepers, false);
  if (!has_workers(pool)) return;
  pthread_mutex_lock(&pool->lock);
  pool->wakeup_count++;
  pthread_mutex_unlock(&pool->lock);
  pthread_cond_broadcast(&pool->wakeup);
  sched_yield();  // lets a worker that was put on this processor move off it
}

static void *worker_main(void *argument) {
  worker *w = argument;
  thread_pool *pool = w->pool;
  int self = (int)(w - pool->workers);
  while (!atomic_load(&pool->stopping)) {
    if (spin_until_needed(w)) {
      help_others(pool, self, drain(pool, self, self));
    } else {
      sleep_until_woken(w);
    }
  }
  return NULL;
}

static void start_workers(thread_pool *pool) {
  pool->process = getpid();
  for (pool->running_count = 1; pool->running_count < pool->thread_count; pool->running_count++) {
    worker *w = &pool->workers[pool->running_count];
    w->pool = pool;
    if (!thread_start(&w->thread, worker_main, w)) break;
  }
  sched_yield();
}

hlorun_status pool_create(const hlorun_allocator *allocator, int thread_count, thread_pool **out,
                          hlorun_error *err) {
  thread_count = (int)max_i64(thread_count, 1);
  size_t size = sizeof(thread_pool) + (size_t)thread_count * sizeof(worker);
  thread_pool *pool = *out = memory_allocate_zeroed(allocator, 1, size);
  if (!pool) return FAIL_NO_MEMORY(err);
  pool->allocator = allocator;
  pool->thread_count = thread_count;
  pool->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  pool->wakeup = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  return HLORUN_OK;
}

void pool_destroy(thread_pool *pool) {
  if (!pool) return;
  if (has_workers(pool)) {
    atomic_store(&pool->stopping, true);
    wake_workers(pool);
    for (int i = 1; i < pool->running_count; i++) pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->wakeup);
    pthread_mutex_destroy(&pool->lock);
  }
  memory_release(pool->allocator, pool);
}

int pool_thread_count(const thread_pool *pool) { return pool ? pool->thread_count : 1; }

static void publish(thread_pool *pool, pool_task *task, void *context, int64_t count,
                    int share_count) {
  float_mode mode = float_mode_get();
  for (int i = share_count - 1; i >= 0; i--) {
    share *s = &pool->workers[i].share;
    s->task = task;
    s->context = context;
    s->mode = mode;
    s->share_count = share_count;
    s->begin = part_start(count, share_count, i);
    s->size = part_start(count, share_count, i + 1) - s->begin;
    s->unit_count = (int)min_i64(s->size, UNITS_PER_SHARE);
    atomic_store_explicit(&s->unfinished, s->unit_count, memory_order_relaxed);
    atomic_store_explicit(&s->unclaimed, pack((unit_range){0, s->unit_count}),
                          memory_order_release);
  }
  // No fence comes before this load. A worker that falls asleep unseen misses one loop, which the
  // others finish for it.
  if (atomic_load_explicit(&pool->has_sleepers, memory_order_relaxed)) wake_workers(pool);
}

static void wait_until_finished(share *s) {
  unsigned spins = 0;
  while (atomic_load_explicit(&s->unfinished, memory_order_acquire) != 0) spin(&spins);
}

void pool_run(thread_pool *pool, pool_task *task, void *context, int64_t count) {
  if (count <= 0) return;
  if (count == 1 || pool_thread_count(pool) == 1 || atomic_exchange(&pool->busy, true)) {
    task(context, 0, count, 0);
    return;
  }
  note_callers_processor(pool);
  if (pool->running_count == 0) start_workers(pool);
  int share_count = (int)min_i64(count, pool->running_count);
  publish(pool, task, context, count, share_count);
  drain(pool, 0, 0);
  help_others(pool, 0, share_count);
  for (int i = 0; i < share_count; i++) wait_until_finished(&pool->workers[i].share);
  atomic_store_explicit(&pool->busy, false, memory_order_release);
}
