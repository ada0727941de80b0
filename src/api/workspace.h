// The workspaces that a function lends to its calls. Borrowing takes no lock, and allocates only
// when every workspace is in use.
#ifndef HLORUN_API_WORKSPACE_H
#define HLORUN_API_WORKSPACE_H

#include <stdatomic.h>

#include "base/error.h"
#include "base/memory.h"

enum { WORKSPACE_HINT_BITS = 6 };

typedef struct workspace {
  atomic_bool in_use;
  struct workspace *next;
  _Alignas(MEMORY_ALIGNMENT) char memory[];
} workspace;

// Start with `workspace_cache cache = {.allocator = hooks, .size = bytes}`.
typedef struct workspace_cache {
  const hlorun_allocator *allocator;
  size_t size;
  bool cleared;              // new workspaces start as zeros
  _Atomic(workspace *) all;  // only ever grows
  // What each thread used last. Trying that first keeps threads off each other's cache lines.
  _Atomic(workspace *) hints[1 << WORKSPACE_HINT_BITS];
} workspace_cache;

workspace *workspace_find_free(workspace_cache *cache);  // NULL when memory runs out
void workspace_cache_free(workspace_cache *cache);

#define FAIL_NO_WORKSPACE(err, size) \
  FAIL(err, HLORUN_OUT_OF_MEMORY, NO_LOC, "out of memory for a workspace of %zu bytes", size)

static inline bool workspace_try_take(workspace *w) {
  return !atomic_load_explicit(&w->in_use, memory_order_relaxed) &&
         !atomic_exchange_explicit(&w->in_use, true, memory_order_acquire);
}

// NULL when memory runs out.
static inline workspace *workspace_borrow(workspace_cache *cache) {
  // A stack's address tells threads apart, at less cost than asking which one this is.
  uint64_t thread = hash_mix(0, (uintptr_t)__builtin_frame_address(0) >> 16);
  _Atomic(workspace *) *hint = &cache->hints[thread >> (64 - WORKSPACE_HINT_BITS)];
  workspace *w = atomic_load_explicit(hint, memory_order_acquire);
  if (w && workspace_try_take(w)) return w;
  w = workspace_find_free(cache);
  atomic_store_explicit(hint, w, memory_order_release);
  return w;
}

static inline void workspace_return(workspace *w) {
  atomic_store_explicit(&w->in_use, false, memory_order_release);
}

#endif
