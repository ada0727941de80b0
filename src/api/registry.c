#include "api/registry.h"

static registry_entry **bucket_of(registry *r, digest fingerprint) {
  return &r->buckets[fingerprint.low % REGISTRY_BUCKETS];
}

static bool digests_equal(digest a, digest b) { return a.high == b.high && a.low == b.low; }

static void keep_if_asked(registry_entry *entry, bool keep) {
  if (entry->kept || !(entry->parent ? entry->parent->kept : keep)) return;
  entry->kept = true;
  ref_retain(entry->refs);
}

void registry_add(registry *r, registry_entry *entry, bool keep) {
  pthread_mutex_lock(&r->lock);
  registry_entry **first = bucket_of(r, entry->fingerprint);
  entry->next = *first;
  *first = entry;
  keep_if_asked(entry, keep);
  pthread_mutex_unlock(&r->lock);
}

static bool matches(const registry_entry *entry, const registry_entry *wanted) {
  return digests_equal(entry->fingerprint, wanted->fingerprint) &&
         entry->parent == wanted->parent &&
         (!wanted->key || (entry->key_size == wanted->key_size &&
                           memcmp(entry->key, wanted->key, wanted->key_size) == 0));
}

void *registry_find(registry *r, const registry_entry *wanted, bool keep) {
  pthread_mutex_lock(&r->lock);
  registry_entry *entry = *bucket_of(r, wanted->fingerprint);
  while (entry && !(matches(entry, wanted) && ref_retain_if_alive(entry->refs)))
    entry = entry->next;
  if (entry) keep_if_asked(entry, keep);
  pthread_mutex_unlock(&r->lock);
  return entry ? (void *)entry->refs : NULL;
}

void registry_remove(registry *r, registry_entry *entry) {
  if (!entry->refs) return;
  pthread_mutex_lock(&r->lock);
  registry_entry **link = bucket_of(r, entry->fingerprint);
  while (*link && *link != entry) link = &(*link)->next;
  if (*link) *link = entry->next;
  pthread_mutex_unlock(&r->lock);
}

bool registry_forget(registry *r, const digest *fingerprint) {
  registry_entry *released = NULL;
  bool found = false;
  pthread_mutex_lock(&r->lock);
  for (int i = 0; i < REGISTRY_BUCKETS; i++) {
    for (registry_entry **link = &r->buckets[i], *entry; (entry = *link);) {
      if (fingerprint ? !digests_equal(entry->fingerprint, *fingerprint) : !entry->kept) {
        link = &entry->next;
        continue;
      }
      found |= !entry->parent;
      *link = entry->next;
      if (!entry->kept) continue;
      entry->kept = false;
      entry->next = released;
      released = entry;
    }
  }
  pthread_mutex_unlock(&r->lock);
  // Outside the lock, which the last holder takes.
  for (registry_entry *entry = released, *next; entry; entry = next) {
    next = entry->next;
    entry->release((void *)entry->refs);
  }
  return found;
}
