// LU factorization with partial pivoting, choosing the pivots that LAPACK does.
#include "passes/linalg/linalg.h"

static array magnitude(ir_builder *b, array x) {
  array real = ir_unary(b, IR_ABS, real_part(b, x));
  if (!holds_complex(x)) return real;
  return ir_binary(b, IR_ADD, real, ir_unary(b, IR_ABS, ir_unary(b, IR_IMAG, x)));
}

// Below a pivot of zero there are only zeros, which are left as they are.
static array over_pivot(ir_builder *b, array column, array pivot) {
  array is_zero = holds(b, pivot, IR_EQ, scalar(b, dtype_of(pivot), 0));
  return combine(b, IR_DIVIDE, column, pick(b, is_zero, scalar(b, dtype_of(pivot), 1), pivot));
}

static const ir_type *indices_like(ir_builder *b, array x) {
  return x ? ir_with_dtype(b, x->type, HLORUN_I32) : NULL;
}

// The index of the first row of `rest` whose element in column `j` is the largest.
static array choose_row(ir_builder *b, array rest, int j) {
  array sizes = magnitude(b, part_at(b, rest, 1, j)), largest = part_at(b, sizes, 0, 0);
  array chosen = ir_filled(b, indices_like(b, largest), 0);
  for (int i = 1; i < extent(rest, 0); i++) {
    array size = part_at(b, sizes, 0, i), larger = holds(b, size, IR_GT, largest);
    largest = pick(b, larger, size, largest);
    chosen = pick(b, larger, position(b, i), chosen);
  }
  return chosen;
}

// Takes the chosen row out of `*rest`, and moves the first one into its place.
static array take_row(ir_builder *b, array *rest, array chosen) {
  int64_t count = extent(*rest, 0);
  array first = part_at(b, *rest, 0, 0), taken = first;
  for (int i = 1; i < count; i++)
    taken = pick(b, holds(b, chosen, IR_EQ, position(b, i)), part_at(b, *rest, 0, i), taken);
  array others = combine(b, IR_ADD, positions(b, 0, count - 1), position(b, 1));
  *rest = pick(b, holds(b, others, IR_EQ, chosen), first, part(b, *rest, 0, 1, count));
  return taken;
}

static factors factor_unrolled(ir_builder *b, array a) {
  int steps = (int)min_i64(extent(a, 0), extent(a, 1));
  array rows[MAX_UNROLLED + 1] = {0}, origins[MAX_UNROLLED + 1] = {0}, pivots[MAX_UNROLLED] = {0};
  array rest = a, first_column = part_at(b, a, 1, 0);
  array rest_origins = ir_iota(b, indices_like(b, first_column), 0);
  array columns = positions(b, 1, extent(a, 1));
  for (int j = 0; j < steps; j++) {
    array chosen = choose_row(b, rest, j), here = position(b, j);
    pivots[j] = combine(b, IR_ADD, chosen, here);
    rows[j] = take_row(b, &rest, chosen);
    origins[j] = take_row(b, &rest_origins, chosen);
    array multipliers = over_pivot(b, part_at(b, rest, 1, j), part_at(b, rows[j], 1, j));
    array left = pick(b, holds(b, columns, IR_EQ, here), multipliers, rest);
    rest =
        pick(b, holds(b, columns, IR_GT, here), minus_product(b, rest, multipliers, rows[j]), left);
  }
  rows[steps] = rest;
  origins[steps] = rest_origins;
  int count = steps + (steps < extent(a, 0));
  return (factors){.matrix = joined(b, 0, count, rows),
                   .pivots = joined(b, 0, steps, pivots),
                   .permutation = joined(b, 0, count, origins)};
}

// The first index from `j` on of the largest element. With a NaN among them it is `j`.
static array find_pivot(ir_builder *b, array column, array j) {
  array places = positions(b, 1, extent(column, 1)), candidate = holds(b, places, IR_GE, j);
  array sizes = zero_unless(b, candidate, magnitude(b, column));
  array smaller = holds(b, sizes, IR_LT, reduce_along(b, IR_MAXIMUM, sizes, 1));
  array best = combine(b, IR_AND, candidate, ir_unary(b, IR_NOT, smaller));
  return reduce_along(b, IR_MINIMUM, pick(b, best, places, position(b, INT32_MAX)), 1);
}

static array exchange(ir_builder *b, array x, int d, array i, array j) {
  array at_i = window_of(b, x, d, i, 1), at_j = window_of(b, x, d, j, 1);
  return with_window(b, with_window(b, x, d, i, at_j), d, j, at_i);
}

// A tall and narrow matrix, one column for each trip. It is transposed meanwhile, so that both the
// search for a pivot and the update run along memory.
static factors factor_in_loop(ir_builder *b, array a) {
  enum { PANEL, PIVOTS, PERMUTATION, STATE };
  int64_t height = extent(a, 0), width = extent(a, 1);
  array state[] = {transposed(b, a), zeros(b, HLORUN_I32, DIMS(width)), positions(b, 0, height)};
  counted_loop loop;
  array j = begin_loop(b, &loop, width, 1, STATE, state);
  array column = window_of(b, state[PANEL], 0, j, 1), chosen = find_pivot(b, column, j);
  array row = window_of(b, state[PANEL], 1, chosen, 1),
        displaced = window_of(b, state[PANEL], 1, j, 1);
  array pivot = window_of(b, row, 0, j, 1), places = positions(b, 1, height);
  // Selects join the pass over the panel, which stores across its rows would hold up.
  array at_j = holds(b, places, IR_EQ, j), at_chosen = holds(b, places, IR_EQ, chosen);
  array panel = pick(b, at_j, row, pick(b, at_chosen, displaced, state[PANEL]));
  column = pick(b, at_j, pivot, pick(b, at_chosen, window_of(b, displaced, 0, j, 1), column));
  array below = holds(b, places, IR_GT, j);
  array multipliers = zero_unless(b, below, over_pivot(b, column, pivot));
  array finished = pick(b, below, multipliers, column);
  row = zero_unless(b, holds(b, positions(b, 0, width), IR_GT, j), row);
  state[PANEL] = with_window(b, minus_product(b, panel, row, multipliers), 0, j, finished);
  state[PIVOTS] = with_window(b, state[PIVOTS], 0, j, ir_reshape(b, chosen, DIMS(1)));
  state[PERMUTATION] = exchange(b, state[PERMUTATION], 0, j, chosen);
  end_loop(b, &loop, state);
  return (factors){.matrix = transposed(b, state[PANEL]),
                   .pivots = state[PIVOTS],
                   .permutation = state[PERMUTATION]};
}

// Halves the columns until there are at most `leaf`, which leaves most of the work to products.
static factors factor_by_halves(ir_builder *b, array a, int64_t leaf) {
  int64_t m = extent(a, 0), n = extent(a, 1);
  if (n <= leaf && n <= m) return factor_in_loop(b, a);
  int64_t cut = m < n ? m : round_up(n / 2, BLOCK);
  factors left = factor_by_halves(b, part(b, a, 1, 0, cut), leaf);
  array moved = rows_at(b, part(b, a, 1, cut, n), left.permutation);
  array corner = part(b, left.matrix, 0, 0, cut), under = part(b, left.matrix, 0, cut, m);
  array beside = solve_in_blocks(b, corner, (triangle){true, true}, part(b, moved, 0, 0, cut));
  if (cut == m) {
    left.matrix = pair(b, 1, corner, beside);
    return left;
  }
  array eliminated = contract(b, 0, under, 1, beside, 0);
  factors right =
      factor_by_halves(b, combine(b, IR_SUBTRACT, part(b, moved, 0, cut, m), eliminated), leaf);
  array top = pair(b, 1, corner, beside);
  array bottom = pair(b, 1, rows_at(b, under, right.permutation), right.matrix);
  array origins = rows_at(b, part(b, left.permutation, 0, cut, m), right.permutation);
  return (factors){
      .matrix = pair(b, 0, top, bottom),
      .pivots = pair(b, 0, left.pivots, combine(b, IR_ADD, right.pivots, position(b, cut))),
      .permutation = pair(b, 0, part(b, left.permutation, 0, 0, cut), origins)};
}

static void factor_matrix(ir_builder *b, const void *unrolled, const array *in, array *out) {
  enum { MIN_LEAF = 32 };
  int64_t leaf = panel_height(min_i64(extent(in[0], 0), extent(in[0], 1)) / 2, MIN_LEAF);
  factors f =
      *(const bool *)unrolled ? factor_unrolled(b, in[0]) : factor_by_halves(b, in[0], leaf);
  array diagonal = diagonal_of(b, f.matrix);
  out[0] = f.matrix;
  out[1] = first_failure(b, holds(b, diagonal, IR_EQ, scalar(b, dtype_of(diagonal), 0)));
  out[2] = f.pivots;
  out[3] = f.permutation;
}

// The shape of `model` up to dimension `d`, which has `size` indices.
static const ir_type *index_type(ir_builder *b, array model, int d, int64_t size) {
  int64_t dims[IR_MAX_RANK];
  for (int i = 0; i <= d; i++) dims[i] = i < d ? extent(model, i) : size;
  return ir_tensor_type(b, HLORUN_I32, d + 1, dims);
}

factors factor_lu(ir_builder *b, array a) {
  if (!a) return (factors){0};
  int batch_rank = a->type->rank - 2;
  int64_t m = extent(a, batch_rank), n = extent(a, batch_rank + 1);
  const ir_type *types[] = {a->type, ir_tensor_type(b, HLORUN_I32, batch_rank, a->type->dims),
                            index_type(b, a, batch_rank, min_i64(m, n)),
                            index_type(b, a, batch_rank, m)};
  if (a->type->count == 0)
    return (factors){a, ir_filled(b, types[1], 0), ir_filled(b, types[2], 0),
                     ir_iota(b, types[3], batch_rank)};
  bool unrolled = false;
  batched job = {factor_matrix, &unrolled, batch_rank, 1, COUNT_OF(types), &a, types};
  unrolled = should_unroll(&job, max_i64(m, n));
  array results[COUNT_OF(types)] = {0};
  (unrolled ? run_side_by_side : run_one_by_one)(b, &job, results);
  return (factors){results[0], results[1], results[2], results[3]};
}

// A pivot that is out of range changes nothing.
static void apply_pivots(ir_builder *b, const void *size, const array *in, array *out) {
  array order = positions(b, 0, *(const int64_t *)size);
  counted_loop loop;
  array i = begin_loop(b, &loop, extent(in[0], 0), 1, 1, &order);
  array other = window_of(b, in[0], 0, i, 1), last = position(b, extent(order, 0) - 1);
  array inside = holds(b, ir_convert(b, other, HLORUN_U32), IR_LE, ir_convert(b, last, HLORUN_U32));
  order = exchange(b, order, 0, i, pick(b, inside, other, i));
  end_loop(b, &loop, &order);
  out[0] = order;
}

array pivots_to_permutation(ir_builder *b, array pivots, int64_t size) {
  if (!pivots) return NULL;
  int batch_rank = pivots->type->rank - 1;
  const ir_type *type = index_type(b, pivots, batch_rank, size);
  if (pivots->type->count == 0 || size == 0) return ir_iota(b, type, batch_rank);
  array order = NULL;
  run_one_by_one(b, &(batched){apply_pivots, &size, batch_rank, 1, 1, &pivots, &type}, &order);
  return order;
}
