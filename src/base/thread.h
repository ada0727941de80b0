// Starting the library's own threads.
#ifndef HLORUN_BASE_THREAD_H
#define HLORUN_BASE_THREAD_H

#include <pthread.h>
#include <signal.h>

#include "base/common.h"

// The thread inherits a mask that keeps the host's signals away from it. Faults stay open, so that
// the host's crash handler still runs.
static inline bool thread_start(pthread_t *out, void *(*body)(void *), void *argument) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  sigset_t blocked, found;
  sigfillset(&blocked);
  for (size_t i = 0; i < COUNT_OF(faults); i++) sigdelset(&blocked, faults[i]);
  pthread_sigmask(SIG_SETMASK, &blocked, &found);
  bool started = pthread_create(out, NULL, body, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &found, NULL);
  return started;
}

#endif
