// The memory of a run's values. Values are shared by counting references, and the store knows all
// of them, so a run that fails has nothing to unwind.
#ifndef HLORUN_EVAL_STORE_H
#define HLORUN_EVAL_STORE_H

#include "base/arena.h"

typedef struct eval_value {
  const void *data;  // a tensor's elements, or a tuple's members
  void *own_data;    // the same, or NULL if they are borrowed
  int64_t references;
  int member_count;
  bool is_small;
  struct eval_value *previous, *next;
} eval_value;

// Start with `eval_store store = {.memory = an arena that outlives it}`.
typedef struct eval_store {
  arena *memory;
  eval_value *large;       // in use
  eval_value *free_small;  // scalar regions run without calls to the allocator
} eval_store;

// These give a value with one reference, or NULL on failure.
eval_value *store_allocate(eval_store *store, size_t bytes);
eval_value *store_borrow(eval_store *store, const void *data);
// The caller fills in the members, and gives the tuple a reference to each.
eval_value *store_tuple(eval_store *store, int member_count);

static inline eval_value **value_members(const eval_value *tuple) {
  return (eval_value **)tuple->own_data;
}
static inline eval_value *value_retain(eval_value *value) {
  value->references++;
  return value;
}
void store_release(eval_store *store, eval_value *value);
void store_free(eval_store *store);

#endif
