#include "base/block_store.h"

#include "base/digest.h"

typedef struct block_header {
  struct block_header *next;
  block_store *store;  // NULL until the block is shared
  size_t size;
  uint64_t hash;
  long holders;
  _Alignas(MEMORY_ALIGNMENT) char contents[];
} block_header;

static block_header *header_of(void *block) {
  return (block_header *)((char *)block - offsetof(block_header, contents));
}

block_store *block_store_create(const hlorun_allocator *allocator) {
  block_store *store = memory_allocate_zeroed(allocator, 1, sizeof *store);
  if (!store) return NULL;
  store->allocator = allocator;
  store->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  store->holders = 1;
  return store;
}

void block_store_release(block_store *store) {
  if (!store || --store->holders > 0) return;
  pthread_mutex_destroy(&store->lock);
  memory_release(store->allocator, store);
}

void *block_allocate(const hlorun_allocator *allocator, size_t size) {
  block_header *header =
      size <= PTRDIFF_MAX ? memory_allocate(allocator, sizeof *header + size) : NULL;
  if (!header) return NULL;
  *header = (block_header){.size = size, .holders = 1};
  return header->contents;
}

static bool blocks_equal(const block_header *a, const block_header *b) {
  return a->hash == b->hash && a->size == b->size && memcmp(a->contents, b->contents, a->size) == 0;
}

void *block_share(block_store *store, void *block) {
  block_header *fresh = header_of(block);
  fresh->hash = digest_of(block, fresh->size, 0).low;
  pthread_mutex_lock(&store->lock);
  block_header **link = &store->buckets[fresh->hash % BLOCK_STORE_BUCKETS];
  while (*link && !blocks_equal(*link, fresh)) link = &(*link)->next;
  block_header *kept = *link;
  if (kept) {
    kept->holders++;
  } else {
    kept = *link = fresh;
    fresh->store = store;
    store->holders++;
    store->bytes += fresh->size;
  }
  pthread_mutex_unlock(&store->lock);
  if (kept != fresh) memory_release(store->allocator, fresh);
  return kept->contents;
}

// True for the last holder.
static bool leave_store(block_store *store, block_header *header) {
  pthread_mutex_lock(&store->lock);
  bool is_last = --header->holders == 0;
  if (is_last) {
    block_header **link = &store->buckets[header->hash % BLOCK_STORE_BUCKETS];
    while (*link != header) link = &(*link)->next;
    *link = header->next;
    store->bytes -= header->size;
  }
  pthread_mutex_unlock(&store->lock);
  return is_last;
}

void block_release(const hlorun_allocator *allocator, void *block) {
  if (!block) return;
  block_header *header = header_of(block);
  if (header->store && !leave_store(header->store, header)) return;
  block_store_release(header->store);
  memory_release(allocator, header);
}
