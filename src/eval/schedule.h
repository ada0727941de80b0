// A region made ready to run: a slot for each value, and for each op the slots that it is the last
// to use. No function calls itself, so one slot for each value is enough.
#ifndef HLORUN_EVAL_SCHEDULE_H
#define HLORUN_EVAL_SCHEDULE_H

#include "eval/store.h"
#include "ir/graph.h"

typedef struct schedule schedule;
typedef struct schedule_step schedule_step;

typedef struct schedule_slot {
  eval_value *value;
  schedule *owner;
  schedule_step *last_use;  // among the owner's steps; a use in a region counts for its op
  struct schedule_slot *next_dying;
} schedule_slot;

struct schedule_step {
  const ir_op *op;  // NULL in the last step, which returns its operands
  schedule_slot **operands, *results;
  schedule **regions;  // of a call: the callee's body
  schedule_slot *dying;
  const void **operand_data;  // room for a task's arrays
  void **result_data;
};

struct schedule {
  const ir_region *region;
  schedule_slot *args;
  schedule_step *steps;
  schedule_step *current;  // while it is being made
  eval_value **returned;
  int height;  // how many levels of regions and calls it has
};

// Everything lies in `memory`. Fails on a dynamic shape, on an op that cannot be run, and on
// nesting so deep that running it could exhaust the stack.
hlorun_status schedule_region(arena *memory, const ir_region *region, schedule **out,
                              hlorun_error *err);

#endif
