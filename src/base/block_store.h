// Blocks of bytes that never change, kept once however many holders have the same contents.
#ifndef HLORUN_BASE_BLOCK_STORE_H
#define HLORUN_BASE_BLOCK_STORE_H

#include <pthread.h>
#include <stdatomic.h>

#include "base/memory.h"

enum { BLOCK_STORE_BUCKETS = 256 };

typedef struct block_store {
  const hlorun_allocator *allocator;
  pthread_mutex_t lock;
  atomic_long holders;  // of the store itself; each shared block is one
  atomic_size_t bytes;  // of the shared blocks
  struct block_header *buckets[BLOCK_STORE_BUCKETS];
} block_store;

block_store *block_store_create(const hlorun_allocator *allocator);  // NULL when memory runs out
void block_store_release(block_store *store);  // accepts NULL; shared blocks stay valid

// Memory for the caller to fill, aligned to 64. NULL when memory runs out.
void *block_allocate(const hlorun_allocator *allocator, size_t size);
// Gives an equal block in exchange if the store has one, and else enters this one. Thread-safe.
void *block_share(block_store *store, void *block);
void block_release(const hlorun_allocator *allocator, void *block);  // accepts NULL; thread-safe

#endif
