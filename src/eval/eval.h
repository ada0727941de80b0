// The evaluator: runs a graph op by op, in plain C. Tensors are compact and row-major, and their
// memory need only be aligned to the element. Results never overlap inputs. Ops that are not
// core ones must have been decomposed.
#ifndef HLORUN_EVAL_EVAL_H
#define HLORUN_EVAL_EVAL_H

#include "ir/graph.h"

// Runs a region that uses no outer value, such as a function's body. Its arguments and results are
// static tensors or tokens. Safe to call from many threads on one module.
hlorun_status eval_region(const ir_region *region, const void *const *inputs, void *const *outputs,
                          const hlorun_allocator *allocator, hlorun_error *err);

// An outer value that the regions of an op use.
typedef struct eval_capture {
  const ir_value *value;
  const void *data;
} eval_capture;

// Runs one op on static tensors. Its cost does not depend on the size of the module.
hlorun_status eval_op(const ir_op *op, const void *const *operands, void *const *results,
                      const eval_capture *captures, int capture_count,
                      const hlorun_allocator *allocator, hlorun_error *err);

#endif
