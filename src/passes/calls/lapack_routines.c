// The arguments of each LAPACK routine. All that LAPACK would complain of is refused or avoided
// here, since its way of complaining is to print, or to stop the process.
#include <math.h>

#include "passes/calls/routines.h"

static bool is_complex(const fortran_call *f) { return f->dtype != f->real; }

// More than the part of any routine's least workspace that grows with the sides, and enough for its
// blocked algorithm. A formula, so that a plan does not depend on the library.
static int64_t work_for_sides(int64_t rows, int64_t columns) {
  enum { BLOCK_SIZE = 64, REFLECTOR_BLOCK = 65 * 64 };
  return (rows + columns + 1) * (BLOCK_SIZE + 8) + REFLECTOR_BLOCK;
}

static array all_finite(ir_builder *b, array a) {
  array finite = ir_unary(b, IR_IS_FINITE, real_part(b, a));
  if (holds_complex(a))
    finite = ir_binary(b, IR_AND, finite, ir_unary(b, IR_IS_FINITE, ir_unary(b, IR_IMAG, a)));
  return reduce_along(b, IR_AND, ir_reshape(b, finite, DIMS(extent(a, 0) * extent(a, 1))), 0);
}

// Passes the matrix, or zeros if it is not finite. Gives whether it is.
static array pass_if_finite(fortran_call *f, array a, array *out) {
  array finite = all_finite(f->b, a);
  pass_updated(f, zero_unless(f->b, finite, a), out);
  return finite;
}

static array info_unless_finite(ir_builder *b, array finite, array info) {
  enum { BAD_MATRIX = -4 };  // as gesdd reports it
  return pick(b, finite, info, position(b, BAD_MATRIX));
}

static void pass_sizes(fortran_call *f, array a) {
  pass_integer(f, extent(a, 0));
  pass_integer(f, extent(a, 1));
}

static int64_t shorter_side(array a) { return min_i64(extent(a, 0), extent(a, 1)); }

static void pass_work_for(fortran_call *f, array a, int64_t more) {
  pass_workspace(f, f->dtype, work_for_sides(extent(a, 0), extent(a, 1)) + more);
}

void lapack_geqrf(ir_builder *b, const routine_call *call, const array *in, array *out) {
  (void)call;
  fortran_call f = begin_fortran_call(b, in[0]);
  pass_sizes(&f, in[0]);
  pass_updated(&f, in[0], &out[0]);
  pass_new_vector(&f, f.dtype, shorter_side(in[0]), &out[1]);
  pass_work_for(&f, in[0], 0);
  end_fortran_call(&f, "geqrf", NULL, NULL);
}

void lapack_geqp3(ir_builder *b, const routine_call *call, const array *in, array *out) {
  if (extent(in[1], 0) != extent(in[0], 1)) refuse_call(call->d, "each column needs one pivot");
  fortran_call f = begin_fortran_call(b, in[0]);
  pass_sizes(&f, in[0]);
  pass_updated(&f, in[0], &out[0]);
  pass_updated(&f, in[1], &out[1]);
  pass_new_vector(&f, f.dtype, shorter_side(in[0]), &out[2]);
  pass_work_for(&f, in[0], 0);
  if (is_complex(&f)) pass_new_vector(&f, f.real, 2 * extent(in[0], 1), NULL);
  end_fortran_call(&f, "geqp3", NULL, NULL);
}

void lapack_orgqr(ir_builder *b, const routine_call *call, const array *in, array *out) {
  if (extent(in[1], 0) > extent(in[0], 1) || extent(in[0], 1) > extent(in[0], 0))
    refuse_call(call->d, "there must be no more reflectors than columns, nor columns than rows");
  fortran_call f = begin_fortran_call(b, in[0]);
  pass_sizes(&f, in[0]);
  pass_integer(&f, extent(in[1], 0));
  pass_updated(&f, in[0], &out[0]);
  pass_updated(&f, in[1], NULL);
  pass_work_for(&f, in[0], 0);
  end_fortran_call(&f, "orgqr", "ungqr", NULL);
}

// It writes to the reflectors for a while, so they too are passed as updated.
void lapack_ormqr(ir_builder *b, const routine_call *call, const array *in, array *out) {
  if (extent(in[1], 0) > shorter_side(in[0]) ||
      extent(in[0], 0) != extent(in[2], call->letters[SIDE] == 'L' ? 0 : 1))
    refuse_call(call->d, "the reflectors do not fit the matrix that they are to multiply");
  fortran_call f = begin_fortran_call(b, in[0]);
  pass_letter(&f, call->letters[SIDE]);
  pass_letter(&f, (call->letters[TRANS] == 'N' ? "NN" : "TC")[is_complex(&f)]);
  pass_sizes(&f, in[2]);
  pass_integer(&f, extent(in[1], 0));
  pass_updated(&f, in[0], NULL);
  pass_updated(&f, in[1], NULL);
  pass_updated(&f, in[2], &out[0]);
  pass_work_for(&f, in[2], 0);
  end_fortran_call(&f, "ormqr", "unmqr", NULL);
}

// Results 3 and 4 are the first two, with NaN after a failure.
void lapack_syevd(ir_builder *b, const routine_call *call, const array *in, array *out) {
  int64_t n = extent(in[0], 0), square = call->letters[JOB] == 'V' ? n * n : 0;
  array a = zero_unless(b, triangle_mask(b, in[0], call->letters[UPLO] == 'L'), in[0]);
  fortran_call f = begin_fortran_call(b, a);
  pass_letter(&f, call->letters[JOB]);
  pass_letter(&f, call->letters[UPLO]);
  pass_integer(&f, n);
  array finite = pass_if_finite(&f, a, &out[0]);
  pass_new_vector(&f, f.real, n, &out[1]);
  pass_work_for(&f, a, is_complex(&f) ? square : 2 * square);
  if (is_complex(&f)) pass_workspace(&f, f.real, 1 + 5 * n + 2 * square);
  pass_workspace(&f, HLORUN_I32, 3 + 5 * n);
  end_fortran_call(&f, "syevd", "heevd", &out[2]);
  out[2] = info_unless_finite(b, finite, out[2]);
  for (int i = 0; i < 2; i++) out[3 + i] = nan_where_failed(b, out[2], out[i]);
}

static void pass_vectors(fortran_call *f, char job, int64_t rows, int64_t columns, array *out) {
  bool wanted = job != 'N';
  pass_new_matrix(f, wanted ? rows : 1, wanted ? columns : 1, wanted ? out : NULL);
}

// Result 5 is the right singular vectors as columns.
static void singular_values(ir_builder *b, char job, bool divides, array a, array *out) {
  int64_t m = extent(a, 0), n = extent(a, 1), k = shorter_side(a);
  int64_t square = job == 'N' ? 0 : k * k;
  fortran_call f = begin_fortran_call(b, a);
  pass_letter(&f, job);
  if (!divides) pass_letter(&f, job);
  pass_sizes(&f, a);
  array finite = pass_if_finite(&f, a, &out[0]);
  pass_new_vector(&f, f.real, k, &out[1]);
  pass_vectors(&f, job, m, job == 'A' ? m : k, &out[2]);
  pass_vectors(&f, job, job == 'A' ? n : k, n, &out[3]);
  pass_work_for(&f, a, (divides && !is_complex(&f) ? 4 : 2) * square);
  int64_t for_vectors = divides && job != 'N' ? 5 * square + 2 * m * n : 0;
  if (is_complex(&f)) pass_new_vector(&f, f.real, 7 * k + for_vectors, NULL);
  if (divides) pass_new_vector(&f, HLORUN_I32, 8 * k, NULL);
  end_fortran_call(&f, divides ? "gesdd" : "gesvd", NULL, &out[4]);
  out[4] = info_unless_finite(b, finite, out[4]);
  if (out[3]) out[5] = conjugate(b, transposed(b, out[3]));
}

void lapack_gesdd(ir_builder *b, const routine_call *call, const array *in, array *out) {
  singular_values(b, call->letters[JOB], true, in[0], out);
}

void lapack_gesvd(ir_builder *b, const routine_call *call, const array *in, array *out) {
  singular_values(b, call->letters[JOB], false, in[0], out);
}

// A real routine gives a conjugate pair of vectors as two columns: the real and the imaginary part
// of the one whose eigenvalue has a positive imaginary part.
static array unpack_pairs(ir_builder *b, array vectors, array imaginary_values) {
  if (!vectors) return NULL;
  int64_t n = extent(vectors, 1);
  array signs = ir_reshape(b, imaginary_values, DIMS(1, n)), zero = scalar(b, dtype_of(signs), 0);
  array first = holds(b, signs, IR_GT, zero), second = holds(b, signs, IR_LT, zero);
  array next = padded_to(b, part(b, vectors, 1, 1, n), 1, n);
  array previous = pair(b, 1, part_at(b, vectors, 1, 0), part(b, vectors, 1, 0, n - 1));
  array imaginary = pick(b, first, next, zero_unless(b, second, ir_unary(b, IR_NEGATE, vectors)));
  return ir_binary(b, IR_COMPLEX, pick(b, second, previous, vectors), imaginary);
}

// Gives the position of the result that follows them.
static int pass_eigenvalues(fortran_call *f, int64_t n, array *out, int at) {
  for (int i = is_complex(f) ? 1 : 2; i > 0; i--) pass_new_vector(f, f->dtype, n, &out[at++]);
  return at;
}

void lapack_geev(ir_builder *b, const routine_call *call, const array *in, array *out) {
  int64_t n = extent(in[0], 0);
  fortran_call f = begin_fortran_call(b, in[0]);
  pass_letter(&f, call->letters[JOB]);
  pass_letter(&f, call->letters[RIGHT_JOB]);
  pass_integer(&f, n);
  array finite = pass_if_finite(&f, in[0], NULL), *rest = out + pass_eigenvalues(&f, n, out, 0);
  pass_vectors(&f, call->letters[JOB], n, n, &rest[0]);
  pass_vectors(&f, call->letters[RIGHT_JOB], n, n, &rest[1]);
  pass_work_for(&f, in[0], 0);
  if (is_complex(&f)) pass_new_vector(&f, f.real, 2 * n, NULL);
  end_fortran_call(&f, "geev", NULL, &rest[2]);
  rest[2] = info_unless_finite(b, finite, rest[2]);
  for (int i = 0; i < 2 && !is_complex(&f); i++) rest[i] = unpack_pairs(b, rest[i], out[1]);
}

void lapack_gees(ir_builder *b, const routine_call *call, const array *in, array *out) {
  int64_t n = extent(in[0], 0);
  fortran_call f = begin_fortran_call(b, in[0]);
  pass_letter(&f, call->letters[JOB]);
  pass_letter(&f, call->letters[SORT]);
  pass_integer(&f, 0);  // the function to sort by, which is never called
  pass_integer(&f, n);
  array finite = pass_if_finite(&f, in[0], &out[0]);
  pass_new_vector(&f, HLORUN_I32, 1, NULL);  // how many were sorted to the front
  array *info = &out[pass_eigenvalues(&f, n, out, 2) + 1];
  pass_vectors(&f, call->letters[JOB], n, n, &out[1]);
  pass_work_for(&f, in[0], 0);
  if (is_complex(&f)) pass_new_vector(&f, f.real, n, NULL);
  pass_new_vector(&f, HLORUN_I32, n, NULL);
  end_fortran_call(&f, "gees", NULL, info);
  *info = info_unless_finite(b, finite, *info);
}

void lapack_gehrd(ir_builder *b, const routine_call *call, const array *in, array *out) {
  int64_t n = extent(in[0], 0), low = call->low ? call->low : 1, high = call->high ? call->high : n;
  if (low < 1 || low > high || high > n)
    refuse_call(call->d, "`low` and `high` must be rows of the matrix, counted from 1");
  fortran_call f = begin_fortran_call(b, in[0]);
  pass_integer(&f, n);
  pass_integer(&f, low);
  pass_integer(&f, high);
  pass_updated(&f, in[0], &out[0]);
  pass_new_vector(&f, f.dtype, n - 1, &out[1]);
  pass_work_for(&f, in[0], 0);
  end_fortran_call(&f, "gehrd", NULL, &out[2]);
}

void lapack_sytrd(ir_builder *b, const routine_call *call, const array *in, array *out) {
  int64_t n = extent(in[0], 0);
  fortran_call f = begin_fortran_call(b, in[0]);
  pass_letter(&f, call->letters[UPLO]);
  pass_integer(&f, n);
  pass_updated(&f, in[0], &out[0]);
  pass_new_vector(&f, f.real, n, &out[1]);
  pass_new_vector(&f, f.real, n - 1, &out[2]);
  pass_new_vector(&f, f.dtype, n - 1, &out[3]);
  pass_work_for(&f, in[0], 0);
  end_fortran_call(&f, "sytrd", "hetrd", &out[4]);
}

// All three diagonals have n elements: the first of the lower one is not used.
void lapack_gtsv(ir_builder *b, const routine_call *call, const array *in, array *out) {
  int64_t n = extent(in[3], 0);
  for (int i = 0; i < 3; i++)
    if (extent(in[i], 0) != n) refuse_call(call->d, "each diagonal needs one element for each row");
  fortran_call f = begin_fortran_call(b, in[3]);
  pass_sizes(&f, in[3]);
  pass_updated(&f, part(b, in[0], 0, 1, n), &out[0]);
  for (int i = 1; i < 4; i++) pass_updated(&f, in[i], &out[i]);
  end_fortran_call(&f, "gtsv", NULL, &out[4]);
  out[0] = pair(b, 0, part_at(b, in[0], 0, 0), out[0]);
}

// For inverse iteration: a system that is singular is solved with its diagonal moved by a rounding
// error.
void solve_perturbed(ir_builder *b, const routine_call *call, const array *in, array *out) {
  hlorun_dtype real = dtype_real_part(dtype_of(in[3]));
  array largest = reduce_along(b, IR_MAXIMUM, ir_unary(b, IR_ABS, joined(b, 0, 3, in)), 0);
  largest = pick(b, holds(b, largest, IR_GT, scalar(b, real, 0)), largest, scalar(b, real, 1));
  array shift =
      combine(b, IR_MULTIPLY, largest, scalar(b, real, ldexp(2, -dtype_mantissa_bits(real))));
  array diagonal = combine(b, IR_ADD, in[1], ir_convert(b, shift, dtype_of(in[3])));
  array moved[MAX_ROUTINE_RESULTS] = {0};
  lapack_gtsv(b, call, in, out);
  lapack_gtsv(b, call, (array[]){in[0], diagonal, in[2], in[3]}, moved);
  array solved = combine(b, IR_AND, holds(b, out[4], IR_EQ, position(b, 0)), all_finite(b, out[3]));
  out[3] = pick(b, solved, out[3], moved[3]);
}
