// Fortran takes every argument by address, so each is an operand or a result of the call. That
// leaves workspaces to the engine's memory plan, and transposes to its optimizer.
#include <stdio.h>

#include "passes/calls/routines.h"

fortran_call begin_fortran_call(ir_builder *b, array a) {
  return (fortran_call){.b = b, .dtype = dtype_of(a), .real = dtype_real_part(dtype_of(a))};
}

static void pass_scalar(fortran_call *f, hlorun_dtype dtype, double value) {
  f->arguments[f->argument_count++] = f->input_count;
  f->inputs[f->input_count++] = scalar(f->b, dtype, value);
}

void pass_letter(fortran_call *f, char c) { pass_scalar(f, HLORUN_U8, c); }

void pass_integer(fortran_call *f, int64_t value) {
  if (value > INT32_MAX)
    ir_fail(f->b, HLORUN_UNSUPPORTED,
            "the matrix is too large for LAPACK, whose sizes have 32 bits; factor it in parts");
  pass_scalar(f, HLORUN_I32, (double)value);
}

// A matrix has the type of its transpose.
static void pass_output(fortran_call *f, const ir_type *type, int aliased_input, array *out) {
  f->arguments[f->argument_count++] = -1 - f->output_count;
  f->output_types[f->output_count] = type;
  f->aliased_inputs[f->output_count] = aliased_input;
  f->destinations[f->output_count++] = out;
  if (type && type->rank == 2) pass_integer(f, max_i64(1, type->dims[1]));
}

void pass_updated(fortran_call *f, array x, array *out) {
  if (x && x->type->rank == 2) x = transposed(f->b, x);
  f->inputs[f->input_count++] = x;
  pass_output(f, x ? x->type : NULL, f->input_count - 1, out);
}

void pass_new_vector(fortran_call *f, hlorun_dtype dtype, int64_t size, array *out) {
  pass_output(f, ir_tensor_type(f->b, dtype, DIMS(size)), -1, out);
}

void pass_new_matrix(fortran_call *f, int64_t rows, int64_t columns, array *out) {
  pass_output(f, ir_tensor_type(f->b, f->dtype, DIMS(columns, rows)), -1, out);
}

void pass_workspace(fortran_call *f, hlorun_dtype dtype, int64_t size) {
  pass_new_vector(f, dtype, size, NULL);
  pass_integer(f, size);
}

void end_fortran_call(fortran_call *f, const char *name, const char *complex_name, array *info) {
  enum { MAX_SYMBOL = 16 };
  static const char prefixes[] = {
      [HLORUN_F32] = 's', [HLORUN_F64] = 'd', [HLORUN_C64] = 'c', [HLORUN_C128] = 'z'};
  ir_builder *b = f->b;
  pass_new_vector(f, HLORUN_I32, 1, info);
  char *symbol = ir_allocate(b, MAX_SYMBOL, 1);
  int *arguments = ir_allocate(b, (size_t)f->argument_count, sizeof(int));
  call_site *site = new_site(b, CALL_LAPACK, symbol, f->input_count, f->output_count);
  if (!site || !symbol || !arguments) return;
  (void)snprintf(symbol, MAX_SYMBOL, "%c%s_", prefixes[f->dtype],
                 complex_name && f->dtype != f->real ? complex_name : name);
  for (int i = 0; i < f->argument_count; i++)
    arguments[i] = f->arguments[i] >= 0 ? f->arguments[i] : f->input_count - 1 - f->arguments[i];
  site->argument_count = f->argument_count;
  site->arguments = arguments;
  memcpy(site->aliased_inputs, f->aliased_inputs, (size_t)f->output_count * sizeof(int));
  const ir_op *op = append_call(b, site, f->inputs, f->output_types, false);
  for (int i = 0; op && i < f->output_count; i++) {
    array result = op->results[i];
    if (f->destinations[i])
      *f->destinations[i] = result->type->rank == 2 ? transposed(b, result) : result;
  }
}
