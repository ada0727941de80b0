// Waiting until a time on the clock that is never set.
#ifndef HLORUN_BASE_MONOTONIC_H
#define HLORUN_BASE_MONOTONIC_H

#include <pthread.h>
#include <time.h>

#include "base/float_mode.h"

enum { NANOSECONDS = 1000000000, LONGEST_WAIT_SECONDS = 1 << 30 };

static inline int64_t nanoseconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * NANOSECONDS + now.tv_nsec;
}

// `seconds` is above zero, and may be huge.
static inline int64_t nanoseconds_after(double seconds) {
  float_mode found = float_mode_enter(false);
  volatile int64_t wait =  // or the arithmetic could move to after the mode is restored
      (int64_t)((seconds < LONGEST_WAIT_SECONDS ? seconds : LONGEST_WAIT_SECONDS) * NANOSECONDS);
  float_mode_set(found);
  return nanoseconds_now() + wait;
}

static inline void monotonic_condition_init(pthread_cond_t *condition) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(condition, &attributes);
  pthread_condattr_destroy(&attributes);
}

// False once the time has come.
static inline bool monotonic_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t until) {
  struct timespec time = {until / NANOSECONDS, until % NANOSECONDS};
  return pthread_cond_timedwait(condition, lock, &time) == 0;
}

#endif
