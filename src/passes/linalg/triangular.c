// Triangular solves, and what the factorizations share.
#include <math.h>

#include "passes/linalg/linalg.h"

array substitute(ir_builder *b, array t, triangle shape, array rhs) {
  int n = (int)extent(t, 0);
  array solved[MAX_UNROLLED] = {0};
  for (int step = 0; step < n; step++) {
    int i = shape.lower ? step : n - 1 - step;
    array factors_of_row = part_at(b, t, 0, i), row = part_at(b, rhs, 0, i);
    for (int earlier = 0; earlier < step; earlier++) {
      int j = shape.lower ? earlier : n - 1 - earlier;
      row = minus_product(b, row, part_at(b, factors_of_row, 1, j), solved[j]);
    }
    solved[i] =
        shape.unit_diagonal ? row : combine(b, IR_DIVIDE, row, part_at(b, factors_of_row, 1, i));
  }
  return joined(b, 0, n, solved);
}

// The rows that are not solved yet are zeros, so that each trip can multiply by all of them.
static array solve_in_loop(ir_builder *b, array t, triangle shape, array rhs) {
  int64_t n = extent(t, 0);
  array x = zeros(b, dtype_of(rhs), DIMS(n, extent(rhs, 1)));
  counted_loop loop;
  array at = begin_loop(b, &loop, n, BLOCK, 1, &x);
  if (!shape.lower) at = combine(b, IR_SUBTRACT, position(b, n - BLOCK), at);
  array rows = window_of(b, t, 0, at, BLOCK), columns = positions(b, 1, n);
  array solved = shape.lower ? holds(b, columns, IR_LT, at)
                             : holds(b, columns, IR_GE, combine(b, IR_ADD, at, position(b, BLOCK)));
  array known = contract(b, 0, zero_unless(b, solved, rows), 1, x, 0);
  array rest = combine(b, IR_SUBTRACT, window_of(b, rhs, 0, at, BLOCK), known);
  x = with_window(b, x, 0, at, substitute(b, window_of(b, rows, 1, at, BLOCK), shape, rest));
  end_loop(b, &loop, &x);
  return x;
}

// Halves the system until it has at most `leaf` rows, which leaves most of the work to products.
static array solve_by_halves(ir_builder *b, array t, triangle shape, array rhs, int64_t leaf) {
  int64_t n = extent(t, 0);
  if (n <= BLOCK) return substitute(b, t, shape, rhs);
  if (n <= leaf && n % BLOCK == 0) return solve_in_loop(b, t, shape, rhs);
  int64_t cuts[] = {0, n <= leaf ? n - n % BLOCK : round_up(n / 2, BLOCK), n};
  int first = shape.lower ? 0 : 1;
  array halves[2] = {0};
  for (int step = 0; step < 2; step++) {
    int half = first ^ step;
    array rows = part(b, t, 0, cuts[half], cuts[half + 1]);
    array rest = part(b, rhs, 0, cuts[half], cuts[half + 1]);
    if (step == 1) {
      array coupling = part(b, rows, 1, cuts[first], cuts[first + 1]);
      rest = combine(b, IR_SUBTRACT, rest, contract(b, 0, coupling, 1, halves[first], 0));
    }
    halves[half] =
        solve_by_halves(b, part(b, rows, 1, cuts[half], cuts[half + 1]), shape, rest, leaf);
  }
  return joined(b, 0, 2, halves);
}

array solve_in_blocks(ir_builder *b, array t, triangle shape, array rhs) {
  enum { MIN_LEAF = 64 };
  int64_t n = extent(t, 0);
  return solve_by_halves(b, t, shape, rhs,
                         n <= (int64_t)MAX_STATIC_BLOCKS * BLOCK ? 0 : panel_height(n, MIN_LEAF));
}

// Every system is turned into one with the matrix on the left.
typedef struct linear_system {
  triangle shape;
  bool transpose_matrix, transpose_rhs, unrolled;
} linear_system;

static void solve_system(ir_builder *b, const void *context, const array *in, array *out) {
  const linear_system *s = context;
  array t = s->transpose_matrix ? transposed(b, in[0]) : in[0];
  array rhs = s->transpose_rhs ? transposed(b, in[1]) : in[1];
  array x = (s->unrolled ? substitute : solve_in_blocks)(b, t, s->shape, rhs);
  out[0] = s->transpose_rhs ? transposed(b, x) : x;
}

array solve_triangular(ir_builder *b, array a, triangle shape, ir_solve_transpose op,
                       bool left_side, array rhs) {
  if (!a || !rhs || rhs->type->count == 0) return rhs;
  linear_system s = {shape, (op != IR_SOLVE_PLAIN) == left_side, !left_side, false};
  s.shape.lower = shape.lower != s.transpose_matrix;
  array inputs[] = {op == IR_SOLVE_ADJOINT ? conjugate(b, a) : a, rhs}, x = NULL;
  batched job = {solve_system, &s, a->type->rank - 2, 2, 1, inputs, &rhs->type};
  s.unrolled = should_unroll(&job, extent(a, job.batch_rank));
  (s.unrolled ? run_side_by_side : run_one_by_one)(b, &job, &x);
  return x;
}

void decompose_triangular_solve(const decomposing *d) {
  const ir_attrs *attrs = &d->op->attrs;
  array a = widened(d->b, d->operands[0]), rhs = widened(d->b, d->operands[1]);
  array x =
      solve_triangular(d->b, a, (triangle){attrs->triangle.lower, attrs->triangle.unit_diagonal},
                       attrs->triangle.transpose_a, attrs->triangle.left_side, rhs);
  d->results[0] = ir_convert(d->b, x, d->result_types[0]->dtype);
}

array diagonal_of(ir_builder *b, array a) {
  int64_t rows = extent(a, 0), columns = extent(a, 1), batch = extent(a, 2);
  int64_t last = (min_i64(rows, columns) - 1) * (columns + 1);
  return ir_slice(b, ir_reshape(b, a, DIMS(rows * columns, batch)), (int64_t[]){0, 0},
                  (int64_t[]){last + 1, batch}, (int64_t[]){columns + 1, 1});
}

array first_failure(ir_builder *b, array failed) {
  array none = position(b, INT32_MAX);
  array places = combine(b, IR_ADD, positions(b, 0, extent(failed, 0)), position(b, 1));
  array first = reduce_along(b, IR_MINIMUM, pick(b, failed, places, none), 0);
  return zero_unless(b, holds(b, first, IR_NE, none), first);
}

array triangle_mask(ir_builder *b, array like, bool lower) {
  if (!like) return NULL;
  int last = like->type->rank - 1;
  array rows = positions(b, last - 1, extent(like, last - 1));
  return holds(b, rows, lower ? IR_GE : IR_LE, positions(b, last, extent(like, last)));
}

array nan_where_failed(ir_builder *b, array info, array x) {
  array nan = scalar(b, dtype_real_part(dtype_of(x)), NAN);
  if (holds_complex(x)) nan = ir_binary(b, IR_COMPLEX, nan, nan);
  return pick(b, holds(b, info, IR_EQ, position(b, 0)), x, nan);
}
