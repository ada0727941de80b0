// Cholesky factorization, as a = u^H u: the rows of u lie along memory. Only the upper triangle of
// `a` has any effect, and u has zeros below its diagonal.
#include "passes/linalg/linalg.h"

static array divided_by_real(ir_builder *b, array x, array divisor) {
  array real = combine(b, IR_DIVIDE, real_part(b, x), divisor);
  if (!holds_complex(x)) return real;
  return ir_binary(b, IR_COMPLEX, real, combine(b, IR_DIVIDE, ir_unary(b, IR_IMAG, x), divisor));
}

static array factor_unrolled(ir_builder *b, array a) {
  int n = (int)extent(a, 0);
  array rows[MAX_UNROLLED] = {0}, columns = positions(b, 1, n);
  for (int j = 0; j < n; j++) {
    array row = part_at(b, a, 0, j), here = position(b, j);
    for (int i = 0; i < j; i++)
      row = minus_product(b, row, conjugate(b, part_at(b, rows[i], 1, j)), rows[i]);
    array root = ir_unary(b, IR_SQRT, real_part(b, part_at(b, row, 1, j)));
    array left = zero_unless(b, holds(b, columns, IR_EQ, here), ir_convert(b, root, dtype_of(a)));
    rows[j] = pick(b, holds(b, columns, IR_GT, here), divided_by_real(b, row, root), left);
  }
  return joined(b, 0, n, rows);
}

// The part of u that lies beside its diagonal block.
static array solve_beside(ir_builder *b, array diagonal, array rows) {
  return substitute(b, conjugate(b, transposed(b, diagonal)), (triangle){.lower = true}, rows);
}

static array minus_earlier_rows(ir_builder *b, array rows, array above_diagonal, array above) {
  return combine(b, IR_SUBTRACT, rows, contract(b, 0, conjugate(b, above_diagonal), 0, above, 0));
}

// The rows that are not factored yet are zeros, so that each trip can multiply by all of them.
static array factor_in_loop(ir_builder *b, array panel) {
  int64_t height = extent(panel, 0), width = extent(panel, 1);
  array u = zeros(b, dtype_of(panel), DIMS(height, width));
  counted_loop loop;
  array at = begin_loop(b, &loop, height, BLOCK, 1, &u);
  array rows = window_of(b, panel, 0, at, BLOCK);
  rows = minus_earlier_rows(b, rows, window_of(b, u, 1, at, BLOCK), u);
  array diagonal = factor_unrolled(b, window_of(b, rows, 1, at, BLOCK));
  rows = solve_beside(b, diagonal, rows);
  u = with_window(b, u, 0, at, zero_unless(b, holds(b, positions(b, 1, width), IR_GE, at), rows));
  u = with_block(b, u, at, at, diagonal);
  end_loop(b, &loop, &u);
  return u;
}

// A panel starts at the diagonal. It is one block high, or a whole number of them.
static array factor_panel(ir_builder *b, array panel) {
  int64_t height = extent(panel, 0), width = extent(panel, 1);
  if (height > BLOCK) return factor_in_loop(b, panel);
  array diagonal = factor_unrolled(b, part(b, panel, 1, 0, height));
  if (height == width) return diagonal;
  return pair(b, 1, diagonal, solve_beside(b, diagonal, part(b, panel, 1, height, width)));
}

static array factor_in_panels(ir_builder *b, array a) {
  enum { MIN_PANEL = 32 };
  int64_t n = extent(a, 0);
  int64_t most = n <= (int64_t)MAX_STATIC_BLOCKS * BLOCK ? BLOCK : panel_height(n, MIN_PANEL);
  array u = zeros(b, dtype_of(a), DIMS(n, n));
  for (int64_t done = 0, height = 0; done < n; done += height) {
    height = min_i64(most, n - done);
    if (height > BLOCK) height -= height % BLOCK;
    array panel = part(b, part(b, a, 0, done, done + height), 1, done, n);
    if (done > 0) {
      array above = part(b, part(b, u, 0, 0, done), 1, done, n);
      panel = minus_earlier_rows(b, panel, part(b, above, 1, 0, height), above);
    }
    u = with_block(b, u, position(b, done), position(b, done), factor_panel(b, panel));
  }
  return u;
}

typedef struct request {
  bool lower, unrolled;
} request;

// The transpose of a lower factor is the upper factor of the transpose.
static void factor_matrix(ir_builder *b, const void *context, const array *in, array *out) {
  const request *r = context;
  array a = r->lower ? transposed(b, in[0]) : in[0];
  array u = (r->unrolled ? factor_unrolled : factor_in_panels)(b, a);
  array roots = real_part(b, diagonal_of(b, u));
  array positive = holds(b, roots, IR_GT, scalar(b, dtype_of(roots), 0));
  out[0] = r->lower ? transposed(b, u) : u;
  out[1] = first_failure(b, ir_unary(b, IR_NOT, positive));
}

factors factor_cholesky(ir_builder *b, array a, bool lower) {
  if (!a) return (factors){0};
  int batch_rank = a->type->rank - 2;
  const ir_type *types[] = {a->type, ir_tensor_type(b, HLORUN_I32, batch_rank, a->type->dims)};
  if (a->type->count == 0) return (factors){.matrix = a, .info = ir_filled(b, types[1], 0)};
  request r = {.lower = lower};
  batched job = {factor_matrix, &r, batch_rank, 1, 2, &a, types};
  r.unrolled = should_unroll(&job, extent(a, batch_rank));
  array results[2] = {0};
  (r.unrolled ? run_side_by_side : run_one_by_one)(b, &job, results);
  return (factors){.matrix = pick(b, triangle_mask(b, a, lower), results[0], a),
                   .info = results[1]};
}

void decompose_cholesky(const decomposing *d) {
  bool lower = d->op->attrs.triangle.lower;
  factors f = factor_cholesky(d->b, widened(d->b, d->operands[0]), lower);
  array factor = zero_unless(d->b, triangle_mask(d->b, f.matrix, lower), f.matrix);
  d->results[0] =
      ir_convert(d->b, nan_where_failed(d->b, f.info, factor), d->result_types[0]->dtype);
}
