// The order of asynchronous calls. Each buffer has a queue of its uses, which take turns as at a
// fair lock for readers and writers. A call starts once it has its turn at all of its buffers.
#ifndef HLORUN_API_ORDERING_H
#define HLORUN_API_ORDERING_H

#include "api/handle.h"

typedef struct buffer_use {
  struct buffer_use *previous, *next;
  hlorun_buffer *buffer;  // NULL if the use is not in a queue
  hlorun_future *user;
  bool writes, has_turn;
} buffer_use;

// The client's order_lock guards it. The counts spare that lock where no call is pending.
typedef struct use_queue {
  atomic_int writer_count, user_count;  // a failure counts as one of each
  buffer_use *first, *last;
  hlorun_future *failed;  // the last writer, if it failed; held
} use_queue;

static inline bool use_queue_is_clear(const use_queue *uses, bool to_write) {
  return atomic_load_explicit(to_write ? &uses->user_count : &uses->writer_count,
                              memory_order_acquire) == 0;
}

// These two take the lock. The first is the slow part of buffer_await, and the second follows a
// write that was not asynchronous.
hlorun_status order_await(hlorun_buffer *buffer, bool to_write, hlorun_error *err);
void order_forget_failure(hlorun_buffer *buffer);

// The rest need the lock held.

// Queues `use`, whose user is set. A call must enter its writes first.
void order_enter(buffer_use *use, hlorun_buffer *buffer, bool writes);
// Adds the calls that may now start to the list `*startable`.
void order_leave(buffer_use *use, hlorun_future **startable);
// `failed` may be NULL. Gives the failure that it replaces, for the caller to free after unlocking.
hlorun_future *order_swap_failure(hlorun_buffer *buffer, hlorun_future *failed);

#endif
