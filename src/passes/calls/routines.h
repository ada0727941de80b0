// The routines of LAPACK that exported programs call, whatever a target calls them.
//
// Inputs and results are those of JAX's lapack_*_ffi targets, but matrices are row-major.
#ifndef HLORUN_PASSES_CALLS_ROUTINES_H
#define HLORUN_PASSES_CALLS_ROUTINES_H

#include "passes/calls/calls.h"

enum { MAX_ROUTINE_INPUTS = 4, MAX_ROUTINE_RESULTS = 6 };

// LAPACK's letters.
typedef enum { UPLO, SIDE, TRANS, DIAG, JOB, RIGHT_JOB, SORT, LETTER_COUNT } letter;

typedef struct routine_call {
  const decomposing *d;
  char letters[LETTER_COUNT];
  int64_t low, high;  // of gehrd; 0 for the whole matrix
} routine_call;

// A result that is left NULL was not asked for.
typedef void routine(ir_builder *b, const routine_call *call, const array *in, array *out);

// These take one matrix, and call LAPACK.
routine lapack_geqrf, lapack_geqp3, lapack_orgqr, lapack_ormqr, lapack_syevd, lapack_gesdd,
    lapack_gesvd, lapack_geev, lapack_gees, lapack_gehrd, lapack_sytrd, lapack_gtsv,
    solve_perturbed;

// ---- Putting a Fortran call together, argument by argument ----

typedef struct fortran_call {
  ir_builder *b;
  hlorun_dtype dtype, real;
  int argument_count, input_count, output_count;
  int arguments[MAX_LAPACK_ARGUMENTS];  // an input, or -1 - an output
  array inputs[MAX_LAPACK_ARGUMENTS];
  const ir_type *output_types[MAX_LAPACK_ARGUMENTS];
  int aliased_inputs[MAX_LAPACK_ARGUMENTS];
  array *destinations[MAX_LAPACK_ARGUMENTS];
} fortran_call;

// The routine's type is that of `a`.
fortran_call begin_fortran_call(ir_builder *b, array a);

void pass_letter(fortran_call *f, char c);
void pass_integer(fortran_call *f, int64_t value);
// Each `out` is set by end_fortran_call, and may be NULL. A matrix is followed by its leading
// dimension.
void pass_updated(fortran_call *f, array x, array *out);
void pass_new_vector(fortran_call *f, hlorun_dtype dtype, int64_t size, array *out);
void pass_new_matrix(fortran_call *f, int64_t rows, int64_t columns, array *out);
void pass_workspace(fortran_call *f, hlorun_dtype dtype, int64_t size);  // and its size
// Passes `info` last. The names are without their first letter, and `complex_name` may be NULL.
void end_fortran_call(fortran_call *f, const char *name, const char *complex_name, array *info);

#endif
