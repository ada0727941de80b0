// The state of a nest while it is turned into kernel IR.
#ifndef HLORUN_CPU_LOWER_NEST_WALK_H
#define HLORUN_CPU_LOWER_NEST_WALK_H

#include "cpu/lower/nest/nest.h"

enum { MAX_INTERLEAVED = 9 };

typedef struct nest_walk {
  nest *n;
  const emitter *e;
  kir_builder *k;

  // Set by choose_loops.
  const loop_variable *loops[MAX_NEST_VARIABLES];  // outermost first
  int loop_count, first_reduced;
  const expr *vector;  // the variable that runs along the lanes, or NULL
  // The loops from this one on are written out, and their results are shuffled together to be
  // stored as whole vectors. They have `interleaved` points, which is 0 if there are none.
  int first_interleaved, interleaved;
  int register_lanes, wide_lanes;
  int body_cost;  // instructions in one trip
  double cycles;  // of the whole nest if its first loop may be shared out, else 0

  int level;
  uint64_t bound;     // as in `depends`: what has a value here
  int lanes, active;  // of vectors here, and how many of them count
  bool guards_vary;   // some condition may differ between lanes
  bool streams;       // stores are whole lines that bypass the caches
} nest_walk;

void choose_loops(nest_walk *w, bool may_share);
void emit_loops(nest_walk *w);
// In place of the general loops, for a nest that is one long run.
bool is_long_loop(const nest_walk *w);
void emit_long_loop(nest_walk *w);
// The body of such a nest, for `active` points from `index` on.
void emit_points(nest_walk *w, kir_value index, int lanes, int active);

// Marking finds what is still to be computed, leaving out the sides that conditions rule out
// within the variables' current bounds.
enum { MARK_INITIAL = 1, MARK_NEXT = 2, MARK_STORES = 4, MARK_ALL = 7 };
void mark_needed(nest *n, int roots);
void mark_operands(nest *n);
bool is_open_guard(const expr *e);  // a marked condition that may go either way
bool has_open_guard(const nest *n, uint64_t variables);

// Computes all that is marked and depends only on what is bound.
void emit_marked(nest_walk *w);
void emit_stores(nest_walk *w);
void bind_expr(nest_walk *w, expr *e, kir_value value);
void bind_given_variables(nest_walk *w);
void forget_from_level(nest *n, int level);

// True if an atom of `at`, other than the variable itself, changes with the variable.
bool varies_irregularly(affine at, const expr *variable);

// Indices and memory accesses, over the current lanes.
kir_value index_in_lane(const nest_walk *w, affine at, int lane);
kir_value index_in_lanes(const nest_walk *w, affine at, kir_element element);
kir_value load_lanes(const nest_walk *w, const expr *load);
void store_all(const nest_walk *w);
// Stores the first lane of each value from `store` on, then the second of each, and so on.
void store_interleaved(const nest_walk *w, const nest_store *store, const kir_value *values,
                       int count);

// Whether shuffles are cheaper than a load for each lane.
bool is_short_stride(const kir_builder *k, hlorun_dtype dtype, int64_t stride);
// Of these two, only the first `count` lanes count.
kir_value load_with_stride(kir_builder *k, hlorun_dtype dtype, kir_address first, int stride,
                           int lanes, int count);
void store_in_turn(kir_builder *k, hlorun_dtype dtype, kir_address to, const kir_value *values,
                   int value_count, int count);

static inline bool varies(const nest_walk *w, uint64_t depends) {
  return w->lanes > 1 && w->vector && (depends & w->vector->depends);
}

#endif
