#include "eval/store.h"

enum { HEADER_BYTES = MEMORY_ALIGNMENT, SMALL_BYTES = 64 };
_Static_assert(sizeof(eval_value) <= HEADER_BYTES, "a value's contents follow its header");

static eval_value *take_small(eval_store *store) {
  eval_value *value = store->free_small;
  if (!value) return arena_allocate_data(store->memory, HEADER_BYTES + SMALL_BYTES);
  store->free_small = value->next;
  return value;
}

eval_value *store_allocate(eval_store *store, size_t bytes) {
  bool is_small = bytes <= SMALL_BYTES;
  eval_value *value = is_small ? take_small(store)
                               : memory_allocate(store->memory->allocator, HEADER_BYTES + bytes);
  if (!value) return NULL;
  void *data = (char *)value + HEADER_BYTES;
  *value = (eval_value){.data = data, .own_data = data, .references = 1, .is_small = is_small};
  if (!is_small) {
    value->next = store->large;
    if (store->large) store->large->previous = value;
    store->large = value;
  }
  return value;
}

eval_value *store_borrow(eval_store *store, const void *data) {
  eval_value *value = store_allocate(store, 0);
  if (!value) return NULL;
  value->data = data;
  value->own_data = NULL;
  return value;
}

eval_value *store_tuple(eval_store *store, int member_count) {
  eval_value *tuple = store_allocate(store, (size_t)member_count * sizeof(eval_value *));
  if (tuple) tuple->member_count = member_count;
  return tuple;
}

void store_release(eval_store *store, eval_value *value) {
  if (--value->references > 0) return;
  for (int i = 0; i < value->member_count; i++) store_release(store, value_members(value)[i]);
  if (value->is_small) {
    value->next = store->free_small;
    store->free_small = value;
    return;
  }
  *(value->previous ? &value->previous->next : &store->large) = value->next;
  if (value->next) value->next->previous = value->previous;
  memory_release(store->memory->allocator, value);
}

void store_free(eval_store *store) {
  while (store->large) {
    eval_value *value = store->large;
    store->large = value->next;
    memory_release(store->memory->allocator, value);
  }
}
