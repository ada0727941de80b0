#include "calls/registry.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/arena.h"

typedef struct registration {
  const char *target;
  call_handler handler;
} registration;

struct call_registry {
  pthread_mutex_t lock;  // of the next two
  arena memory;
  LIST(registration) entries;
  _Atomic uint64_t generation, seed, draws;
};

call_registry *call_registry_create(const hlorun_allocator *allocator) {
  call_registry *registry = memory_allocate_zeroed(allocator, 1, sizeof *registry);
  if (!registry) return NULL;
  registry->memory.allocator = allocator;
  pthread_mutex_init(&registry->lock, NULL);
  return registry;
}

void call_registry_free(call_registry *registry) {
  if (!registry) return;
  const hlorun_allocator *allocator = registry->memory.allocator;
  pthread_mutex_destroy(&registry->lock);
  arena_free(&registry->memory);
  memory_release(allocator, registry);
}

static registration *find_entry(const call_registry *registry, const char *target) {
  for (int i = 0; i < registry->entries.count; i++)
    if (strcmp(registry->entries.items[i].target, target) == 0) return &registry->entries.items[i];
  return NULL;
}

static bool set_entry(call_registry *registry, const char *target, call_handler handler) {
  registration *entry = find_entry(registry, target);
  if (entry) {
    entry->handler = handler;
    return true;
  }
  const char *copy = arena_copy_string(&registry->memory, target, strlen(target));
  return copy && LIST_PUSH(&registry->memory, &registry->entries, (registration){copy, handler});
}

hlorun_status call_registry_add(call_registry *registry, const char *target, call_handler handler,
                                hlorun_error *err) {
  pthread_mutex_lock(&registry->lock);
  bool added = set_entry(registry, target, handler);
  atomic_fetch_add(&registry->generation, 1);
  pthread_mutex_unlock(&registry->lock);
  return added ? HLORUN_OK : FAIL_NO_MEMORY(err);
}

bool call_registry_find(call_registry *registry, const char *target, call_handler *out) {
  pthread_mutex_lock(&registry->lock);
  const registration *entry = find_entry(registry, target);
  if (entry) *out = entry->handler;
  pthread_mutex_unlock(&registry->lock);
  return entry != NULL;
}

uint64_t call_registry_generation(call_registry *registry) {
  return atomic_load(&registry->generation);
}

void call_registry_set_seed(call_registry *registry, uint64_t seed) {
  atomic_store(&registry->seed, seed);
  atomic_store(&registry->draws, 0);
}

void call_registry_next_random_state(call_registry *registry, uint64_t state[3]) {
  state[0] = atomic_load(&registry->seed);
  state[1] = 0;
  state[2] = atomic_fetch_add(&registry->draws, 1);
}
