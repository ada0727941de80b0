// Sort and top_k in kernel IR. Operands and results are addresses of row-major tensors of native
// types; they are not empty, and do not overlap.
#ifndef HLORUN_CPU_LOWER_SORT_H
#define HLORUN_CPU_LOWER_SORT_H

#include "cpu/kernel/emitter.h"
#include "ir/graph.h"

// Emits the op's comparator on scalars or vectors, given in the order of its region's arguments.
typedef struct sort_comparator {
  kir_value (*apply)(void *context, const kir_value *args);
  void *context;
} sort_comparator;

scratch_need sort_scratch(const ir_op *op);
// Always stable, as the evaluator is.
void sort_emit(const emitter *e, const ir_op *op, sort_comparator less, const kir_value *operands,
               const kir_value *results, kir_value scratch);

scratch_need top_k_scratch(const ir_op *op);
void top_k_emit(const emitter *e, const ir_op *op, kir_value operand, kir_value values,
                kir_value indices, kir_value scratch);

#endif
