#include "passes/linalg/batch.h"

static int64_t batch_size(const batched *job) {
  int64_t size = 1;
  for (int d = 0; d < job->batch_rank; d++) size *= extent(job->inputs[0], d);
  return size;
}

bool should_unroll(const batched *job, int64_t size) {
  enum { MIN_SIDE_BY_SIDE = 8 };
  return size <= BLOCK || (size <= MAX_UNROLLED && batch_size(job) >= MIN_SIDE_BY_SIDE);
}

// `x` in the shape of one item of `batch`, and then a dimension of size `count` unless that is 1.
static array as_items(ir_builder *b, const batched *job, array batch, array x, int64_t count) {
  if (!batch) return NULL;
  int64_t dims[IR_MAX_RANK + 1];
  int rank = 0;
  for (int d = job->batch_rank; d < batch->type->rank; d++) dims[rank++] = extent(batch, d);
  if (count > 1) dims[rank++] = count;
  return ir_reshape(b, x, rank, dims);
}

static array in_rows(ir_builder *b, array x, int64_t rows) {
  return x ? ir_reshape(b, x, DIMS(rows, x->type->count / rows)) : NULL;
}

static array shaped_as(ir_builder *b, array x, const ir_type *type) {
  return type ? ir_reshape(b, x, type->rank, type->dims) : NULL;
}

// False if there is nothing to run.
static bool start_with_zeros(ir_builder *b, const batched *job, array *results) {
  for (int i = 0; i < job->result_count; i++) results[i] = ir_filled(b, job->result_types[i], 0);
  return b->status == HLORUN_OK && batch_size(job) > 0;
}

void run_side_by_side(ir_builder *b, const batched *job, array *results) {
  if (!start_with_zeros(b, job, results)) return;
  int64_t size = batch_size(job);
  array in[MAX_BATCHED], out[MAX_BATCHED] = {0};
  for (int i = 0; i < job->input_count; i++)
    in[i] = as_items(b, job, job->inputs[i], transposed(b, in_rows(b, job->inputs[i], size)), size);
  job->algorithm(b, job->context, in, out);
  for (int i = 0; i < job->result_count; i++) {
    const ir_type *type = job->result_types[i];
    array columns = ir_reshape(b, out[i], DIMS(type->count / size, size));
    results[i] = shaped_as(b, transposed(b, columns), type);
  }
}

void run_one_by_one(ir_builder *b, const batched *job, array *results) {
  int64_t size = batch_size(job);
  if (size <= 1) {
    run_side_by_side(b, job, results);
    return;
  }
  start_with_zeros(b, job, results);
  array in[MAX_BATCHED], out[MAX_BATCHED] = {0};
  for (int i = 0; i < job->result_count; i++) results[i] = in_rows(b, results[i], size);
  counted_loop loop;
  array at = begin_loop(b, &loop, size, 1, job->result_count, results);
  for (int i = 0; i < job->input_count; i++) {
    array row = window_of(b, in_rows(b, job->inputs[i], size), 0, at, 1);
    in[i] = as_items(b, job, job->inputs[i], row, 1);
  }
  job->algorithm(b, job->context, in, out);
  for (int i = 0; i < job->result_count; i++)
    results[i] = with_window(b, results[i], 0, at, in_rows(b, out[i], 1));
  end_loop(b, &loop, results);
  for (int i = 0; i < job->result_count; i++)
    results[i] = shaped_as(b, results[i], job->result_types[i]);
}
