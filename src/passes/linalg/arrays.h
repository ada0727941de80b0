// Array expressions and loops, for writing algorithms as graphs.
//
// Operands of different shapes align at their first dimensions, and stretch where they have size 1
// or end early. So code for one matrix also serves a batch that lies along a third dimension. Like
// the constructors, all of these take NULL and then give it.
#ifndef HLORUN_PASSES_LINALG_ARRAYS_H
#define HLORUN_PASSES_LINALG_ARRAYS_H

#include "ir/build.h"

typedef ir_value *array;

// Stands for the two arguments `rank, dims`.
#define DIMS(...) (int)COUNT_OF(((int64_t[]){__VA_ARGS__})), ((int64_t[]){__VA_ARGS__})

static inline int64_t extent(array x, int d) {
  return x && d < x->type->rank ? x->type->dims[d] : 1;
}
static inline hlorun_dtype dtype_of(array x) { return x ? x->type->dtype : HLORUN_F32; }
static inline bool holds_complex(array x) { return dtype_is_complex(dtype_of(x)); }

array scalar(ir_builder *b, hlorun_dtype dtype, double value);
array zeros(ir_builder *b, hlorun_dtype dtype, int rank, const int64_t *dims);
// The i32 numbers below `count`, along dimension `d`.
array positions(ir_builder *b, int d, int64_t count);
static inline array position(ir_builder *b, int64_t i) { return scalar(b, HLORUN_I32, (double)i); }

array combine(ir_builder *b, ir_opcode opcode, array x, array y);
array holds(ir_builder *b, array x, ir_direction direction, array y);
array pick(ir_builder *b, array predicate, array on_true, array on_false);
array minus_product(ir_builder *b, array from, array x, array y);  // element by element
array zero_unless(ir_builder *b, array predicate, array x);
array conjugate(ir_builder *b, array x);
array real_part(ir_builder *b, array x);
// Reduces dimension `d` to size 1.
array reduce_along(ir_builder *b, ir_opcode monoid, array x, int d);

array part(ir_builder *b, array x, int d, int64_t start, int64_t end);
static inline array part_at(ir_builder *b, array x, int d, int64_t i) {
  return part(b, x, d, i, i + 1);
}
array joined(ir_builder *b, int d, int count, const array *parts);
static inline array pair(ir_builder *b, int d, array first, array second) {
  return joined(b, d, 2, (array[]){first, second});
}
array padded_to(ir_builder *b, array x, int d, int64_t size);  // with zeros at the end
array reversed(ir_builder *b, array x, int d);
array swapped(ir_builder *b, array x, int d, int e);
static inline array transposed(ir_builder *b, array x) { return swapped(b, x, 0, 1); }
array rows_at(ir_builder *b, array x, array indices);

// A part that starts at a computed index, and `x` with such a part replaced.
array window_of(ir_builder *b, array x, int d, array start, int64_t size);
array with_window(ir_builder *b, array x, int d, array start, array update);
array with_block(ir_builder *b, array x, array row, array column, array update);

// The first `batch_rank` dimensions of both operands are batch dimensions.
array contract(ir_builder *b, int batch_rank, array x, int64_t x_dim, array y, int64_t y_dim);

typedef struct counted_loop {
  ir_region *outer, *condition, *body;
  int count;
  array *initial, next_index;
} counted_loop;

// Gives the index of `for (i = 0; i < end; i += step)`, and moves the builder into the body. The
// entries of `state` become the body's arguments, and at end_loop the loop's results.
array begin_loop(ir_builder *b, counted_loop *loop, int64_t end, int64_t step, int count,
                 array *state);
void end_loop(ir_builder *b, counted_loop *loop, array *state);

#endif
