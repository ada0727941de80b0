// A scratch copy of an entry for the analyses: still dynamic, with calls inlined and tuples
// flattened, so that each use of a helper function is judged by itself.
#ifndef HLORUN_PASSES_REFINE_OUTLINE_H
#define HLORUN_PASSES_REFINE_OUTLINE_H

#include "passes/tuples.h"

typedef struct named_value {
  const char *name;  // from jax.global_constant
  ir_value *value;
} named_value;

typedef struct outline {
  translator t;
  ir_module module;
  const ir_region *body;
  LIST(named_value) constants;
  bool prologue_only, inside_named;
} outline;

// With `prologue_only`, calls that take dimension variables are not inlined: what is left is the
// code that derives and checks those. outline_finish follows, also after a failure, and gives the
// status of `o->t.b`.
bool outline_start(outline *o, const ir_module *source, const ir_function *entry,
                   bool prologue_only, const hlorun_allocator *allocator, hlorun_error *err);
hlorun_status outline_finish(outline *o);

ir_value *outline_constant(const outline *o, const char *name);  // or NULL

// An op on integer or boolean scalars, in 64 bits that saturate. False if it is any other op.
bool scalar_evaluate(const ir_op *op, const int64_t operands[3], int64_t *out);

// The value of the platform index that stands for the CPU: see refine_needs.
int64_t find_cpu_platform(outline *o, const ir_value *index);

#endif
