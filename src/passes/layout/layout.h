// Layouts: values computed with their dimensions in another order, so that vectors run along one
// that suits them. Convolutions want channels last, and rows of a few elements want the batch last.
//
// A value with a layout is a transpose of its stored form. An op that can work in that order reads
// the stored form and passes the layout on, and the transposes that nothing reads are dropped.
#ifndef HLORUN_PASSES_LAYOUT_LAYOUT_H
#define HLORUN_PASSES_LAYOUT_LAYOUT_H

#include "passes/rewriter.h"

// Stored dimension j is dimension order[j] of the value. A NULL order is row-major.
typedef const int64_t *dimension_order;

typedef struct layout {
  ir_value *stored;
  dimension_order order;
} layout;

typedef struct layouts {
  rewriter *r;
  LIST(layout) by_id;
  const bool *feeds_convolution;  // by the id of a source value
} layouts;

bool layouts_start(layouts *l, rewriter *r, const ir_module *source, const ir_region *body);

// As settle_op, for the copy of `source`.
ir_value *const *settle_in_layout(layouts *l, const ir_op *source, ir_op *copy);
// The order in which to carry state `i` of a source loop.
dimension_order loop_state_order(layouts *l, const ir_op *loop, int i);

// Each of these takes a NULL order, and gives NULL after an error.
const ir_type *stored_type(layouts *l, const ir_type *type, dimension_order order);
ir_value *stored_as(layouts *l, ir_value *value, dimension_order order);
ir_value *laid_out(layouts *l, ir_value *stored, dimension_order order);

// For the files of this folder.
layout layout_of(const layouts *l, ir_value *value);
int64_t *new_order(layouts *l, int rank);
// The order that `order` puts some of the dimensions in, with those counted as `dimensions` does.
dimension_order induced_order(layouts *l, dimension_order order, int rank, ir_ints dimensions);
// Where the dimensions lie in the stored form.
ir_ints stored_dimensions(layouts *l, dimension_order order, int rank, ir_ints dimensions);

// These give NULL where the op is better left as it is.
ir_value *const *reorder_op(layouts *l, const ir_op *op, dimension_order order);
ir_value *reorder_reshape(layouts *l, const ir_op *op);
ir_value *reorder_gather(layouts *l, const ir_op *op);
ir_value *reorder_convolution(layouts *l, const ir_op *op, bool feeds_convolution);
ir_value *reorder_dot(layouts *l, const ir_op *op);

#endif
