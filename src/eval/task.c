#include "eval/task.h"

typedef hlorun_status task_function(const eval_task *task);

static task_function *const task_functions[IR_OPCODE_COUNT] = {
    [IR_BITCAST_CONVERT] = eval_bitcast_convert,
    [IR_BROADCAST_IN_DIM] = eval_broadcast_in_dim,
    [IR_CLAMP] = eval_clamp,
    [IR_CONCATENATE] = eval_concatenate,
    [IR_CONSTANT] = eval_constant,
    [IR_CONVOLUTION] = eval_convolution,
    [IR_CUSTOM_CALL] = eval_custom_call,
    [IR_DOT_GENERAL] = eval_dot_general,
    [IR_DYNAMIC_SLICE] = eval_dynamic_slice,
    [IR_DYNAMIC_UPDATE_SLICE] = eval_dynamic_update_slice,
    [IR_GATHER] = eval_gather,
    [IR_GET_DIMENSION_SIZE] = eval_get_dimension_size,
    [IR_IOTA] = eval_iota,
    [IR_PAD] = eval_pad,
    [IR_REDUCE] = eval_reduce,
    [IR_REDUCE_WINDOW] = eval_reduce_window,
    [IR_RESHAPE] = eval_reshape,
    [IR_REVERSE] = eval_reverse,
    [IR_SCATTER] = eval_scatter,
    [IR_SELECT] = eval_select,
    [IR_SELECT_AND_SCATTER] = eval_select_and_scatter,
    [IR_SLICE] = eval_slice,
    [IR_SORT] = eval_sort,
    [IR_TOP_K] = eval_top_k,
    [IR_TRANSPOSE] = eval_transpose,
};

bool task_computes(ir_opcode opcode) {
  return task_functions[opcode] || (ir_is_elementwise(opcode) && ir_is_core(opcode));
}

hlorun_status task_run(const eval_task *task) {
  // The results of any other op have one shape.
  if (task->op->opcode != IR_CUSTOM_CALL && task_result_type(task, 0)->count == 0) return HLORUN_OK;
  task_function *function = task_functions[task->op->opcode];
  return function ? function(task) : eval_arithmetic(task);
}
