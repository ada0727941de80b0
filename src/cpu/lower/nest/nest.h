// A loop nest: its axes, what each point computes, and where that goes. How the loops are joined,
// ordered, vectorized and shared between threads is decided from the description.
#ifndef HLORUN_CPU_LOWER_NEST_NEST_H
#define HLORUN_CPU_LOWER_NEST_NEST_H

#include "cpu/kernel/emitter.h"
#include "cpu/lower/nest/expr.h"

enum { MAX_NEST_VARIABLES = 63 };

typedef enum {
  AXIS_PARALLEL,  // its points store to different places
  AXIS_ORDERED,   // the same, but only while the other axes stand still: lanes, not threads
  AXIS_SERIAL,
  AXIS_REDUCED,  // these come last
  AXIS_GIVEN,    // a loop of the caller's
} axis_role;

typedef struct loop_variable {
  expr *atom;
  axis_role role;
  int64_t extent;
  int axis;
  int64_t stride;  // along its axis, which may be split over several variables
} loop_variable;

typedef struct nest_store {
  kir_value address;
  affine at;
  expr *value;
} nest_store;

typedef struct accumulator {
  expr *current, *initial;
  expr *next;  // with a monoid: what is combined into it
} accumulator;

typedef struct axis_split {
  int axis;
  int64_t stride;
} axis_split;

struct nest {
  arena *memory;
  LIST(expr *) exprs;
  expr placeholder;
  loop_variable variables[MAX_NEST_VARIABLES];
  int variable_count, axis_count;
  LIST(axis_split) splits;
  uint64_t newly_split;  // variables, as in `depends`

  // The description. All values are computed before the first is stored.
  LIST(nest_store) stores;
  expr *guard;  // nothing is stored where it is false; may be NULL
  LIST(accumulator) accumulators;
  ir_opcode monoid;  // IR_OPCODE_COUNT unless the one accumulator may be combined in any order
  bool stores_interleave;  // there are two stores, to even places and to the odd ones after them
  bool stores_running;     // in each step of the reduction, rather than after the last
};

// Adds an axis inside the earlier ones, and gives its index.
affine nest_axis(nest *n, int64_t extent, axis_role role);
affine nest_given_axis(nest *n, int64_t extent, kir_value index);
// Asks that the variable be two loops next time, the inner one of `inner` trips.
void nest_request_split(nest *n, const expr *atom, int64_t inner);
void nest_add_store(nest *n, kir_value address, affine at, expr *value);
// The caller sets `next`. NULL if memory runs out.
accumulator *nest_add_accumulator(nest *n, expr *initial);

// Fills an empty nest. It is called again, and must add the same axes, after each split.
typedef void nest_description(nest *n, void *context);
void nest_emit(const emitter *e, nest_description *describe, void *context);
// For use inside a loop that is shared out already.
void nest_emit_serial(const emitter *e, nest_description *describe, void *context);

// Computes `root` for `count` points in the lanes of `state`, which stands for the accumulator. The
// nest has only given axes, and its last variable runs along the lanes if there are several.
kir_value nest_evaluate(nest *n, kir_builder *k, expr *root, kir_value state, int count);
// True if that would take a division for each lane.
bool nest_divides_in_lanes(nest *n, expr *root);

#endif
