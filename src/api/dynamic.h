// Dynamic functions. dynamic.c makes them and answers for them, dynamic_call.c is the way from a
// call's inputs to a specialization, and specialization.c makes and evicts those.
#ifndef HLORUN_API_DYNAMIC_H
#define HLORUN_API_DYNAMIC_H

#include "api/cache.h"
#include "api/function.h"
#include "api/outline.h"

// An argument that is part of the key: its rank, its dimensions and, if it is constrained by value,
// its contents, padded to whole words.
typedef struct open_argument {
  int index;  // in the function's signature
  bool by_value;
} open_argument;

typedef struct dynamic_function {
  cache cache;
  hlorun_function *function;
  outline *outline;
  hlorun_specialization_options options;  // as given
  size_t max_count, max_bytes;            // with the defaults filled in
  LIST(open_argument) open;
  LIST(int) closed;             // the other arguments
  refine_argument *bound;       // by position: what the weights fix
  bool has_default;             // executable
  weight_list default_weights;  // held; the function's weights, in the host's memory
  block_store *shared;

  pthread_mutex_t lock;  // guards the cache, the specializations and the counts
  pthread_cond_t changed;
  uint64_t hits, misses, evictions, compilations, pending;
} dynamic_function;

struct hlorun_task {
  queued_task queued;
  struct specialization *specialization;
  hlorun_specialization about;
};

typedef struct specialization {
  cache_entry entry;
  // What a hit runs: `compiled`, or until then `interim`; NULL if there is neither, or a failure.
  _Atomic(hlorun_function *) ready;
  dynamic_function *owner;
  hlorun_program *refined;
  hlorun_function *interim, *compiled;
  bool is_busy;  // a caller is making `refined` or `interim`
  bool tried_interim, has_task;
  hlorun_task task;
  hlorun_error failure;  // its status is HLORUN_OK if there was none
  int64_t key_words[];
} specialization;

// Gives a static function if the weights leave nothing open. `spec->whole` is the outline's.
hlorun_status dynamic_build(outline *o, const function_spec *spec,
                            const hlorun_specialization_options *options, hlorun_function **out,
                            hlorun_error *err);
void dynamic_free(dynamic_function *d);  // accepts NULL

typedef enum {
  WANT_TYPES,    // the refined program
  WANT_ANSWER,   // a function, which the mode may let be the default executable
  WANT_COMPILED  // the specialization itself, unless that is disabled
} want;

typedef struct obtained {
  hlorun_program *refined;    // held, for WANT_TYPES
  hlorun_function *function;  // held, for the others
} obtained;

// Finds or makes what is wanted for a key, whose shapes fit the arguments.
hlorun_status specialization_obtain(dynamic_function *d, const cache_key *key, want wanted,
                                    void *call_data, obtained *out, hlorun_error *err);
void specialization_free(cache_entry *entry);
// Evicts, if scratch memory has taken the cache past its bytes. Only then does it take the lock.
void specialization_make_room(dynamic_function *d);

static inline size_t dynamic_bytes(const dynamic_function *d) {
  return d->cache.bytes + d->cache.scratch_bytes + d->shared->bytes;
}

// Marks the functions that are default executables, among the bits of hlorun_compile_flag.
#define FUNCTION_IS_INTERIM ((uint64_t)1 << 63)

static inline size_t words_for(size_t bytes) {
  return (bytes + sizeof(int64_t) - 1) / sizeof(int64_t);
}

#endif
