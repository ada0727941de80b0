// What all ways of sorting share: the loop over rows, a row's scratch, and the final copy.
//
// Each way finds a row's *order*: for every place in the result, a KIR_I64 that says where in the
// row its element comes from. Operands move only once, when that is known.
#ifndef HLORUN_CPU_LOWER_SORTING_ROWS_H
#define HLORUN_CPU_LOWER_SORTING_ROWS_H

#include "cpu/kernel/emitter.h"
#include "ir/graph.h"

// Threads take chunks of a long row. Radix sorting counts each chunk's digits apart.
enum { ROW_MAX_CHUNKS = 16, ROW_MIN_CHUNK = 8192, ROW_MAX_DIGIT_BITS = 11 };

typedef struct row_shape {
  int64_t count, length;
  int64_t stride;  // between a row's elements
} row_shape;

row_shape row_shape_of(const ir_type *type, int64_t dimension);
scratch_need row_scratch(row_shape shape);

typedef struct row {
  emitter e;  // has one thread where the threads take whole rows
  row_shape shape;
  kir_value number;
  kir_value first;  // the index of its first element in the tensor
  // Scratch. These have 8 bytes for each element and one more, rounded up to whole vectors.
  kir_value keys, orders[2];
  kir_value positions;  // likewise, at 4 bytes
  kir_value counters;   // 4 bytes for each digit of each chunk
  emitter_share share;
} row;

// The code up to row_end runs for every row, at about `cycles` an element.
row row_begin(const emitter *e, row_shape shape, kir_value scratch, double cycles);
void row_end(const row *r);

// Of the element at `position` in this row of `tensor`.
kir_address row_element(const row *r, kir_value tensor, hlorun_dtype dtype, kir_value position);
// Bit for bit.
void row_copy_element(kir_builder *k, hlorun_dtype dtype, kir_address from, kir_address to);

// A loop over [0, count) that the row's threads share, at about `cycles` an item.
typedef struct row_loop {
  kir_value index;
  emitter_share share;
} row_loop;

row_loop row_for(const row *r, int64_t count, double cycles);
void row_end_for(const row *r, row_loop loop);

// How many threads should work on `length` elements.
int64_t row_chunk_count(const row *r, int64_t length);

// The same kind of loop, over `chunks` even parts of [0, count).
typedef struct row_chunk {
  row_loop loop;
  kir_value begin, end;
} row_chunk;

row_chunk row_for_chunks(const row *r, int64_t chunks, kir_value count);

// Arrays of 32- and 64-bit integers in scratch.
static inline kir_address array_item(kir_value array, kir_element element, kir_value index) {
  return (kir_address){array, index, kir_element_size(element), 0};
}

static inline kir_value array_load(kir_builder *k, kir_value array, kir_type type,
                                   kir_value index) {
  return kir_load(k, type, KIR_MEM_NATURAL, array_item(array, type.element, index), type.lanes);
}

static inline kir_value array_get(kir_builder *k, kir_value array, kir_element element,
                                  kir_value index) {
  return array_load(k, array, kir_scalar(element), index);
}

static inline void array_store(kir_builder *k, kir_value array, kir_value index, kir_value value) {
  kir_type type = kir_type_of(k, value);
  kir_store(k, KIR_MEM_NATURAL, array_item(array, type.element, index), value, type.lanes);
}

// Between KIR_I32 and KIR_I64, for values that are not negative.
static inline kir_value resize_unsigned(kir_builder *k, kir_element to, kir_value x) {
  if (kir_type_of(k, x).element == to) return x;
  return kir_convert(k, to == KIR_I64 ? KIR_ZERO_EXTEND : KIR_TRUNCATE, to, x);
}

#endif
