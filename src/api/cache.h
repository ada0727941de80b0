// The table of a dynamic function's specializations. Reading it takes no lock.
//
// A reader announces the entry that it is about to use, and then checks that the table still has
// it. An evicted entry is freed only once no reader announces it, and only by a holder of the lock,
// so a hit never frees anything. A reader may miss an entry that is being moved; it then asks again
// under the lock. An announcement stands after its call, so that the next with the same shapes
// needs no fence; the holder of the lock withdraws those of idle readers.
#ifndef HLORUN_API_CACHE_H
#define HLORUN_API_CACHE_H

#include "api/workspace.h"
#include "base/arena.h"

typedef struct cache_key {
  const int64_t *words;
  size_t count;
  uint64_t hash;
} cache_key;

typedef struct cache_entry {
  cache_key key;
  _Atomic uint64_t last_used;
  // The lock guards the rest.
  size_t bytes;
  int callers;  // keep it in the table
  int tasks;    // keep it from being freed
  bool is_listed;
  struct cache_entry *next_retired;
} cache_entry;

typedef struct cache_table {
  size_t mask;
  struct cache_slot {
    _Atomic uint64_t hash;
    _Atomic(cache_entry *) entry;
  } slots[];  // probed linearly, and at most half full
} cache_table;

// What one call at a time has to itself. It lies in a workspace of `readers`.
typedef struct cache_reader {
  _Atomic(cache_entry *) announced;
  _Atomic uint64_t hits, default_calls;
  int64_t *key;
  size_t key_capacity;
  char *scratch;  // serves every specialization
  size_t scratch_size;
} cache_reader;

typedef struct cache {
  _Atomic(cache_table *) table;
  workspace_cache readers;
  _Alignas(MEMORY_ALIGNMENT) _Atomic uint64_t clock;  // advances when another entry is used
  atomic_size_t bytes, scratch_bytes;                 // of the listed entries, and of the readers
  // The owner's lock guards the rest.
  _Alignas(MEMORY_ALIGNMENT) arena tables;  // old ones too, which a reader may still be in
  cache_entry *retired;
  size_t count;
  void (*free_entry)(cache_entry *entry);
} cache;

bool cache_open(cache *c, const hlorun_allocator *allocator, void (*free_entry)(cache_entry *));
void cache_close(cache *c);

// These need the owner's lock.
cache_entry *cache_find(cache *c, const cache_key *key);
bool cache_insert(cache *c, cache_entry *entry);  // false when memory runs out
void cache_add_bytes(cache *c, cache_entry *entry, size_t bytes);
void cache_remove(cache *c, cache_entry *entry);
// The entry that has gone unused longest among those with no callers; NULL if only one is left.
cache_entry *cache_choose_victim(cache *c);
// Frees the removed entries that nothing uses.
void cache_reclaim(cache *c);

// These need no lock. `reader` is the caller's own.
void cache_release_scratch(cache *c, cache_reader *reader);
// Frees the scratch memory of the idle readers that have more than `size` bytes of it.
void cache_release_idle_scratch(cache *c, size_t size);
// Gives the memory to a reader that has none, if all readers together then have at most `limit`
// bytes. Otherwise frees it.
void cache_keep_scratch(cache *c, cache_reader *reader, char *memory, size_t size, size_t limit);

static inline cache_reader *reader_in(workspace *w) { return (cache_reader *)w->memory; }

// For a count that one thread writes at a time, and others only read.
static inline void count_one(_Atomic uint64_t *count) {
  atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + 1,
                        memory_order_relaxed);
}

// Writes nothing while one entry is used over and over. Racing threads may share a tick.
static inline void cache_touch(cache *c, cache_entry *entry) {
  uint64_t now = atomic_load_explicit(&c->clock, memory_order_relaxed);
  if (atomic_load_explicit(&entry->last_used, memory_order_relaxed) == now) return;
  atomic_store_explicit(&c->clock, now + 1, memory_order_relaxed);
  atomic_store_explicit(&entry->last_used, now + 1, memory_order_relaxed);
}

static inline bool cache_keys_equal(const cache_key *a, const cache_key *b) {
  if (a->count != b->count) return false;
  for (size_t i = 0; i < a->count; i++)
    if (a->words[i] != b->words[i]) return false;
  return true;
}

// The entry, if one is found, stays valid until cache_leave, or until the reader is returned.
static inline cache_entry *cache_enter(cache *c, cache_reader *reader, const cache_key *key) {
  cache_table *table = atomic_load_explicit(&c->table, memory_order_acquire);
  for (size_t probe = 0; probe <= table->mask; probe++) {
    struct cache_slot *slot = &table->slots[(key->hash + probe) & table->mask];
    cache_entry *entry = slot->entry;
    if (!entry) break;
    if (atomic_load_explicit(&slot->hash, memory_order_relaxed) != key->hash) continue;
    if (atomic_load_explicit(&reader->announced, memory_order_relaxed) != entry)
      atomic_store(&reader->announced, entry);
    if (atomic_load(&slot->entry) == entry && cache_keys_equal(&entry->key, key)) return entry;
  }
  return NULL;
}

static inline void cache_leave(cache_reader *reader) {
  atomic_store_explicit(&reader->announced, NULL, memory_order_release);
}

#endif
