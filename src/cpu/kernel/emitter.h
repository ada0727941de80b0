// What a step of the plan is lowered with.
#ifndef HLORUN_CPU_KERNEL_EMITTER_H
#define HLORUN_CPU_KERNEL_EMITTER_H

#include "cpu/kernel/builder.h"

// Results must not depend on `threads`: it may decide who computes an element, never how.
typedef struct emitter {
  kir_builder *k;
  arena *memory;  // of the compilation; lowering may just return when it fails
  int threads;
  kir_value pool;
} emitter;

// Workspace that one step has to itself, in bytes.
typedef struct scratch_need {
  int64_t shared, per_worker;  // multiples of 64
} scratch_need;

// `shared` bytes, then `per_worker` bytes for each thread. Aligned to 64.
static inline kir_value scratch_of_worker(kir_builder *k, kir_value scratch, scratch_need need,
                                          kir_value worker) {
  return kir_address_value(k, (kir_address){scratch, worker, need.per_worker, need.shared});
}

// Starts code that does items [begin, end) of `count`: on all threads if the whole takes enough
// `cycles` to repay waking them, else in line. Give the returned `parallel` to emitter_end_share.
typedef struct emitter_share {
  kir_value begin, end, worker;
  bool parallel;
} emitter_share;

enum { PARALLEL_MIN_CYCLES = 12000 };

static inline emitter_share emitter_begin_share(const emitter *e, int64_t count, double cycles) {
  if (e->threads == 1 || count < 2 || cycles < PARALLEL_MIN_CYCLES)
    return (emitter_share){kir_index(e->k, 0), kir_index(e->k, count), kir_index(e->k, 0), false};
  kir_share share = kir_parallel(e->k, e->pool, count);
  return (emitter_share){share.begin, share.end, share.worker, true};
}

static inline void emitter_end_share(const emitter *e, emitter_share share) {
  if (share.parallel) kir_end_parallel(e->k);
}

#endif
