// Which processor a thread runs on.
#ifndef HLORUN_BASE_PLACEMENT_H
#define HLORUN_BASE_PLACEMENT_H

#include <sched.h>

#ifdef __linux__

static inline int current_processor(void) { return sched_getcpu(); }

// Moves this thread to another processor that it may use, if it is on that one. It is not pinned.
static inline void leave_processor(int processor) {
  cpu_set_t allowed, others;
  if (processor < 0 || processor != sched_getcpu() ||
      sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    return;
  others = allowed;
  CPU_CLR(processor, &others);
  if (CPU_COUNT(&others) > 0 && sched_setaffinity(0, sizeof others, &others) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
}

#else

static inline int current_processor(void) { return -1; }
static inline void leave_processor(int processor) { (void)processor; }

#endif

#endif
