// One op to compute on plain memory, and the functions that compute each op.
#ifndef HLORUN_EVAL_TASK_H
#define HLORUN_EVAL_TASK_H

#include "eval/tensor.h"

typedef struct eval_task eval_task;

// Runs one of the op's regions. `results` may be the memory of `args`.
typedef hlorun_status eval_region_runner(const eval_task *task, int region, const void *const *args,
                                         void *const *results);

struct eval_task {
  const ir_op *op;
  const void *const *operands;
  void *const *results;  // only dynamic_update_slice may get its operand's memory
  arena *scratch;        // freed after the task
  hlorun_error *err;
  eval_region_runner *run_region;
  void *context;  // of run_region
};

static inline tensor task_operand(const eval_task *task, int index) {
  return (tensor){task->op->operands[index]->type, task->operands[index]};
}
static inline const ir_type *task_result_type(const eval_task *task, int index) {
  return task->op->results[index]->type;
}

// Whether task_run takes the op: all that have only tensors for operands and results, and call no
// function.
bool task_computes(ir_opcode opcode);
hlorun_status task_run(const eval_task *task);

hlorun_status eval_custom_call(const eval_task *task);

// task_run calls these only when the result has elements.
hlorun_status eval_arithmetic(const eval_task *task);
hlorun_status eval_bitcast_convert(const eval_task *task);
hlorun_status eval_clamp(const eval_task *task);
hlorun_status eval_select(const eval_task *task);

hlorun_status eval_broadcast_in_dim(const eval_task *task);
hlorun_status eval_concatenate(const eval_task *task);
hlorun_status eval_constant(const eval_task *task);
hlorun_status eval_get_dimension_size(const eval_task *task);
hlorun_status eval_iota(const eval_task *task);
hlorun_status eval_pad(const eval_task *task);
hlorun_status eval_reshape(const eval_task *task);
hlorun_status eval_reverse(const eval_task *task);
hlorun_status eval_slice(const eval_task *task);
hlorun_status eval_transpose(const eval_task *task);

hlorun_status eval_dynamic_slice(const eval_task *task);
hlorun_status eval_dynamic_update_slice(const eval_task *task);
hlorun_status eval_gather(const eval_task *task);
hlorun_status eval_scatter(const eval_task *task);

hlorun_status eval_reduce(const eval_task *task);
hlorun_status eval_reduce_window(const eval_task *task);
hlorun_status eval_select_and_scatter(const eval_task *task);

hlorun_status eval_convolution(const eval_task *task);
hlorun_status eval_dot_general(const eval_task *task);

hlorun_status eval_sort(const eval_task *task);
hlorun_status eval_top_k(const eval_task *task);

#endif
