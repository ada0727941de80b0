#include "api/cache.h"

enum { FIRST_SLOT_COUNT = 16 };

static cache_table *new_table(cache *c, size_t slot_count) {
  cache_table *table =
      arena_allocate(&c->tables, 1, sizeof *table + slot_count * sizeof(struct cache_slot));
  if (table) table->mask = slot_count - 1;
  return table;
}

bool cache_open(cache *c, const hlorun_allocator *allocator, void (*free_entry)(cache_entry *)) {
  c->readers.allocator = c->tables.allocator = allocator;
  c->readers.size = sizeof(cache_reader);
  c->readers.cleared = true;
  c->free_entry = free_entry;
  c->clock = 1;
  c->table = new_table(c, FIRST_SLOT_COUNT);
  return c->table != NULL;
}

void cache_close(cache *c) {
  cache_table *table = c->table;
  for (size_t i = 0; table && i <= table->mask; i++)
    if (table->slots[i].entry) c->free_entry(table->slots[i].entry);
  cache_reclaim(c);
  for (workspace *w = c->readers.all; w; w = w->next) {
    memory_release(c->readers.allocator, reader_in(w)->key);
    cache_release_scratch(c, reader_in(w));
  }
  workspace_cache_free(&c->readers);
  arena_free(&c->tables);
}

// The slot that has the key, or else the empty one where it belongs.
static size_t place_of(const cache_table *table, const cache_key *key) {
  for (size_t at = key->hash & table->mask;; at = (at + 1) & table->mask) {
    const cache_entry *entry = table->slots[at].entry;
    if (!entry || cache_keys_equal(&entry->key, key)) return at;
  }
}

cache_entry *cache_find(cache *c, const cache_key *key) {
  const cache_table *table = c->table;
  return table->slots[place_of(table, key)].entry;
}

static void put(cache_table *table, size_t at, cache_entry *entry) {
  table->slots[at].hash = entry->key.hash;
  table->slots[at].entry = entry;
}

// The old table is emptied, so that a reader who is still in it finds nothing that may be freed.
static bool grow(cache *c) {
  cache_table *old = c->table, *table = new_table(c, 2 * (old->mask + 1));
  if (!table) return false;
  for (size_t i = 0; i <= old->mask; i++) {
    cache_entry *entry = old->slots[i].entry;
    if (entry) put(table, place_of(table, &entry->key), entry);
  }
  c->table = table;
  for (size_t i = 0; i <= old->mask; i++) old->slots[i].entry = NULL;
  return true;
}

bool cache_insert(cache *c, cache_entry *entry) {
  if (2 * c->count > atomic_load(&c->table)->mask && !grow(c)) return false;
  entry->is_listed = true;
  put(c->table, place_of(c->table, &entry->key), entry);
  c->count++;
  return true;
}

void cache_add_bytes(cache *c, cache_entry *entry, size_t bytes) {
  entry->bytes += bytes;
  if (entry->is_listed) c->bytes += bytes;
}

void cache_remove(cache *c, cache_entry *entry) {
  if (!entry->is_listed) return;
  cache_table *table = c->table;
  size_t hole = place_of(table, &entry->key), mask = table->mask;
  for (size_t at = (hole + 1) & mask; table->slots[at].entry; at = (at + 1) & mask) {
    size_t displacement = (at - table->slots[at].hash) & mask;
    if (displacement < ((at - hole) & mask)) continue;
    put(table, hole, table->slots[at].entry);
    hole = at;
  }
  table->slots[hole].entry = NULL;
  entry->is_listed = false;
  entry->next_retired = c->retired;
  c->retired = entry;
  c->count--;
  c->bytes -= entry->bytes;
}

cache_entry *cache_choose_victim(cache *c) {
  const cache_table *table = c->table;
  cache_entry *victim = NULL;
  uint64_t oldest = UINT64_MAX;
  for (size_t i = 0; c->count > 1 && i <= table->mask; i++) {
    cache_entry *entry = table->slots[i].entry;
    uint64_t last_used = entry && entry->callers == 0 ? entry->last_used : UINT64_MAX;
    if (last_used >= oldest) continue;
    victim = entry;
    oldest = last_used;
  }
  return victim;
}

static bool is_in_use(cache *c, const cache_entry *entry) {
  for (workspace *w = c->readers.all; w; w = w->next) {
    if (reader_in(w)->announced != entry) continue;
    if (!workspace_try_take(w)) return true;
    cache_leave(reader_in(w));
    workspace_return(w);
  }
  return entry->callers > 0 || entry->tasks > 0;
}

void cache_reclaim(cache *c) {
  for (cache_entry **link = &c->retired, *entry; (entry = *link);) {
    if (is_in_use(c, entry)) {
      link = &entry->next_retired;
    } else {
      *link = entry->next_retired;
      c->free_entry(entry);
    }
  }
}

void cache_release_scratch(cache *c, cache_reader *reader) {
  memory_release(c->readers.allocator, reader->scratch);
  c->scratch_bytes -= reader->scratch_size;
  reader->scratch = NULL;
  reader->scratch_size = 0;
}

void cache_release_idle_scratch(cache *c, size_t size) {
  for (workspace *w = c->readers.all; w; w = w->next) {
    if (!workspace_try_take(w)) continue;
    if (reader_in(w)->scratch_size > size) cache_release_scratch(c, reader_in(w));
    workspace_return(w);
  }
}

static bool reserve_scratch(cache *c, size_t size, size_t limit) {
  for (size_t kept = c->scratch_bytes; size <= limit - kept;)
    if (atomic_compare_exchange_weak(&c->scratch_bytes, &kept, kept + size)) return true;
  return false;
}

void cache_keep_scratch(cache *c, cache_reader *reader, char *memory, size_t size, size_t limit) {
  bool fits = reserve_scratch(c, size, limit);
  if (!fits && size <= limit) {  // what a burst of callers left behind gives way
    cache_release_idle_scratch(c, 0);
    fits = reserve_scratch(c, size, limit);
  }
  if (fits) {
    reader->scratch = memory;
    reader->scratch_size = size;
  } else {
    memory_release(c->readers.allocator, memory);
  }
}
