// Applies the scalar regions of reduce, scatter, sort and their kin to elements in memory.
#ifndef HLORUN_EVAL_BODY_H
#define HLORUN_EVAL_BODY_H

#include "eval/arithmetic.h"
#include "eval/task.h"

typedef struct eval_body {
  const eval_task *task;
  int region;
  int width;             // the number of results, and half the number of arguments, of a combiner
  hlorun_dtype *dtypes;  // of the results
  const void **args;
  void **results;
  // A region that is one binary op on its arguments is not run as a region.
  bool is_simple;
  arithmetic_op simple;
  int simple_args[2];
} eval_body;

hlorun_status body_init(eval_body *body, const eval_task *task, int region);
// Makes a simple sum of floating-point numbers work in f64, so that long rows stay accurate.
void body_widen_sum(eval_body *body);
// Whether elements may be combined in any order.
bool body_is_commutative(const eval_body *body);

// Runs on the elements that the caller has put in `args`.
hlorun_status body_test(eval_body *body, bool *out);

// A run of elements in each of `width` tensors, which have the body's `dtypes`.
typedef struct body_rows {
  void *const *tensors;
  int64_t start;
} body_rows;

// out[i] = body(left[i], right[i]) for `count` elements. `out` may be `left` or `right`.
hlorun_status body_combine(eval_body *body, body_rows left, body_rows right, body_rows out,
                           int64_t count);

// One new tensor of `count` elements for each result. NULL on failure.
void **body_allocate(const eval_body *body, int64_t count);
// The `width` operands from `first` on, as new tensors. A NULL `order` keeps the layout.
void **body_arrange(const eval_body *body, int first, const dim_order *order);
// The same for scalar operands, each repeated `count` times.
void **body_repeat(const eval_body *body, int first, int64_t count);
// Converts `tensors` into the task's results.
void body_finish(const eval_body *body, void *const *tensors);

#endif
