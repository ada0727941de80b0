// What a client has loaded and compiled, by the program's fingerprint.
//
// An entry does not keep its handle alive unless it is marked as kept: the last holder removes it.
#ifndef HLORUN_API_REGISTRY_H
#define HLORUN_API_REGISTRY_H

#include <pthread.h>

#include "api/handle.h"
#include "base/digest.h"

enum { REGISTRY_BUCKETS = 256 };

typedef struct registry_entry {
  digest fingerprint;
  struct registry_entry *parent;  // of a function, its program's entry; NULL for a program
  const void *key;                // the name or the settings
  size_t key_size;
  ref_count *refs;  // the first field of the handle; NULL if it was never listed
  void (*release)(void *handle);
  // These are the registry's.
  struct registry_entry *next;
  bool kept;
} registry_entry;

typedef struct registry {
  pthread_mutex_t lock;
  registry_entry *buckets[REGISTRY_BUCKETS];
} registry;

// In both of these a function is kept if its program is, and a program if `keep` is set.
void registry_add(registry *r, registry_entry *entry, bool keep);
// Retains and gives the handle whose entry equals `wanted`, or NULL. A NULL key equals any.
void *registry_find(registry *r, const registry_entry *wanted, bool keep);

void registry_remove(registry *r, registry_entry *entry);  // whether or not it is listed
// Removes a fingerprint's entries, or with NULL all that are kept. False if there were none.
bool registry_forget(registry *r, const digest *fingerprint);

#endif
