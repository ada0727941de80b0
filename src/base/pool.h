// The threads that share out a parallel loop.
#ifndef HLORUN_BASE_POOL_H
#define HLORUN_BASE_POOL_H

#include "base/error.h"
#include "base/memory.h"

typedef struct thread_pool thread_pool;

// Does items [begin, end). No two threads of one pool_run have the same `worker` at once, and it
// is below the pool's thread count.
typedef void pool_task(void *context, int64_t begin, int64_t end, int64_t worker);

// The processors that this process may use.
int pool_default_thread_count(void);

// `thread_count` includes the caller. Workers start at the first pool_run that needs them.
hlorun_status pool_create(const hlorun_allocator *allocator, int thread_count, thread_pool **out,
                          hlorun_error *err);
void pool_destroy(thread_pool *pool);            // accepts NULL
int pool_thread_count(const thread_pool *pool);  // 1 for NULL

// Does items [0, count), with the caller as worker 0, and returns when all are done. Each thread
// starts on its own contiguous share, so that successive loops find their data in its cache, and
// then helps the others. Workers take on the caller's floating-point mode. With a NULL pool, or one
// that is busy with another caller, the caller does all of it.
void pool_run(thread_pool *pool, pool_task *task, void *context, int64_t count);

#endif
