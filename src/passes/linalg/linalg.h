// Linear algebra, Fourier transforms and random numbers in terms of core ops, so that they are
// native code on every back end and need no library.
#ifndef HLORUN_PASSES_LINALG_LINALG_H
#define HLORUN_PASSES_LINALG_LINALG_H

#include "passes/decompose/decompose.h"
#include "passes/linalg/batch.h"

void decompose_cholesky(const decomposing *d);
void decompose_fft(const decomposing *d);
void decompose_rng_bit_generator(const decomposing *d);
void decompose_triangular_solve(const decomposing *d);

// `x` in the type that is computed with: narrow floats become f32.
static inline array widened(ir_builder *b, array x) {
  bool narrow = dtype_is_float(dtype_of(x)) && dtype_bits(dtype_of(x)) < 32;
  return narrow ? ir_convert(b, x, HLORUN_F32) : x;
}

// ---- On batches: the last two dimensions hold the matrices ----

typedef struct triangle {
  bool lower, unit_diagonal;
} triangle;

// Solves op(a) x = rhs, or x op(a) = rhs.
array solve_triangular(ir_builder *b, array a, triangle shape, ir_solve_transpose op,
                       bool left_side, array rhs);

// `info` is as LAPACK's: 0, or the place, from 1, of the first pivot that failed.
typedef struct factors {
  array matrix, info;
  array pivots, permutation;  // of LU only; from 0
} factors;

// The factor replaces its triangle of `a`; the other one is kept.
factors factor_cholesky(ir_builder *b, array a, bool lower);
factors factor_lu(ir_builder *b, array a);
array pivots_to_permutation(ir_builder *b, array pivots, int64_t size);

// Where each matrix of `like` has its given triangle, diagonal included.
array triangle_mask(ir_builder *b, array like, bool lower);
// NaN in the items of the batch whose `info` is not 0.
array nan_where_failed(ir_builder *b, array info, array x);

// ---- On one matrix ----

// Solves t x = rhs, row by row. Takes a batch side by side too; t is at most MAX_UNROLLED.
array substitute(ir_builder *b, array t, triangle shape, array rhs);
// The same for one matrix of any size.
array solve_in_blocks(ir_builder *b, array t, triangle shape, array rhs);
// LAPACK's `info` for the pivots that `failed` marks along the first dimension.
array first_failure(ir_builder *b, array failed);
array diagonal_of(ir_builder *b, array a);

// ---- Random numbers ----

// Encrypts the two u32 words of `block` in place.
void threefry(ir_builder *b, const array key[2], array block[2]);
// What the op `rng` gives, from a Philox state of three u64.
array draw_random(ir_builder *b, ir_rng_distribution distribution, array first, array second,
                  const ir_type *type, array state);

#endif
