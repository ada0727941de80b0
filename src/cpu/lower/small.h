// Small tensors as arrays of scalar SSA values. A scalar may be a lane of a vector: rows are
// computed in vectors where their operands are cheap to bring together, and the lanes that nothing
// reads one by one are never really extracted.
#ifndef HLORUN_CPU_LOWER_SMALL_H
#define HLORUN_CPU_LOWER_SMALL_H

#include "cpu/lower/lowering.h"

// How to load a value that is in memory.
typedef enum { IN_SCALARS, IN_VECTORS } load_style;

// The arrays have MAX_SMALL_ELEMENTS readable entries once memory has run out.
const kir_value *small_elements(lowering *l, const ir_value *value, load_style style);
const kir_value *small_keep(lowering *l, const kir_value *elements, int64_t count);
// The one element of a value that has only one, or is a splat.
kir_value small_scalar(lowering *l, const ir_value *value);

// Elements are at `offsets[i]` elements from `address`, or at `i` if that is NULL.
void small_load_at(lowering *l, const ir_type *type, kir_value address, const int64_t *offsets,
                   load_style style, kir_value *out);
void small_store_at(lowering *l, const ir_type *type, const kir_value *elements, kir_value address,
                    const int64_t *offsets);
static inline void small_store(lowering *l, const ir_type *type, const kir_value *elements,
                               kir_value address) {
  small_store_at(l, type, elements, address, NULL);
}

// The form in which loops and branches carry a small tensor.
int small_packed_count(const lowering *l, const ir_type *type);
void small_pack(lowering *l, const ir_value *value, kir_value *packed);
const kir_value *small_unpack(lowering *l, const ir_type *type, const kir_value *packed);

// Tensors are handled in runs: the parts of a row that fill one register, and the rest of it.
typedef struct run_shape {
  int row, width;
} run_shape;

run_shape runs_of(const lowering *l, const ir_type *type);
static inline int run_length(run_shape shape, int first) {
  return (int)min_i64(shape.width, shape.row - first % shape.row);
}
kir_value join_run(kir_builder *k, const kir_value *elements, int count);
int join_run_cost(const kir_builder *k, const kir_value *elements, int count);
void split_run(kir_builder *k, kir_value vector, int count, kir_value *out);

// Applies a reducer or a comparator to scalars or vectors.
void apply_region(lowering *l, const ir_region *region, const kir_value *args, kir_value *results);
// Where the slice of a dynamic_slice or a dynamic_update_slice begins in the tensor at `whole`.
kir_value dynamic_slice_address(lowering *l, const ir_op *op, kir_value whole);
// Writes a dynamic_update_slice's small update into its result.
void small_update(lowering *l, const ir_op *op, kir_value result);

#endif
