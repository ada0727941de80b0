// The reducing part of a loop nest.
#ifndef HLORUN_CPU_LOWER_REDUCTIONS_H
#define HLORUN_CPU_LOWER_REDUCTIONS_H

#include "cpu/lower/fused.h"

// Adds the axes and an accumulator for each result's element `flat`. The op is a reduce, a
// reduce_window, a dot_general or a convolution.
void describe_reduction(fusion *f, const ir_op *op, affine flat);

#endif
