#include "api/workspace.h"

workspace *workspace_find_free(workspace_cache *cache) {
  workspace *first = atomic_load(&cache->all);
  for (workspace *w = first; w; w = w->next)
    if (workspace_try_take(w)) return w;

  workspace *fresh = memory_allocate(cache->allocator, sizeof *fresh + cache->size);
  if (!fresh) return NULL;
  if (cache->cleared) memset(fresh->memory, 0, cache->size);
  atomic_init(&fresh->in_use, true);
  do {
    fresh->next = first;
  } while (!atomic_compare_exchange_weak(&cache->all, &first, fresh));
  return fresh;
}

void workspace_cache_free(workspace_cache *cache) {
  for (workspace *w = atomic_load(&cache->all), *next; w; w = next) {
    next = w->next;
    memory_release(cache->allocator, w);
  }
}
