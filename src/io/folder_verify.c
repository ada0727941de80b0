// Runs an exported folder's sample, and compares with what the framework gave.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "hlorun/tensor.h"
#include "io/folder.h"
#include "io/path.h"
#include "io/report.h"

typedef struct trial {
  hlorun_client *client;
  const char *folder;
  char path[PATH_MAX];  // of the sample file that was read last
  double worst;
  hlorun_error *err;
} trial;

static hlorun_status read_sample(trial *t, const char *prefix, size_t index, hlorun_dtype dtype,
                                 hlorun_buffer **out) {
  char name[48];
  snprintf(name, sizeof name, "sample/%s_%zu.npy", prefix, index);
  IO_TRY(join_path(t->folder, name, t->path, t->err));
  return hlorun_npy_read(t->client, t->path, dtype, out, t->err);
}

// The type of a complex number's parts, or else the type itself.
static hlorun_dtype part_of(hlorun_dtype dtype) {
  return dtype == HLORUN_C64 ? HLORUN_F32 : dtype == HLORUN_C128 ? HLORUN_F64 : dtype;
}

static bool is_floating(hlorun_dtype dtype) {
  return !isnan(hlorun_float_load(part_of(dtype), &(double){0}));
}

static hlorun_status compare_exactly(const trial *t, const hlorun_tensor_info *type,
                                     const char *got, const char *want) {
  for (size_t at = 0; at < type->byte_size; at++)
    if (got[at] != want[at])
      return IO_FAIL(t->err, HLORUN_CHECK_FAILED, t->path,
                     "element %zu of the result differs from the framework's",
                     at / hlorun_dtype_size(type->dtype));
  return HLORUN_OK;
}

static double distance(double got, double want) {
  if (isfinite(got) && isfinite(want)) return fabs(got - want);
  return got == want || (isnan(got) && isnan(want)) ? 0 : INFINITY;
}

static hlorun_status compare_closely(trial *t, const hlorun_tensor_info *type, const char *got,
                                     const char *want, double tolerance) {
  hlorun_dtype part = part_of(type->dtype);
  double largest = 0, furthest = 0;
  size_t place = 0;
  for (size_t at = 0; at < type->byte_size; at += hlorun_dtype_size(part)) {
    double wanted = hlorun_float_load(part, want + at);
    double apart = distance(hlorun_float_load(part, got + at), wanted);
    if (isfinite(wanted)) largest = fmax(largest, fabs(wanted));
    if (apart > furthest) place = at;
    furthest = fmax(furthest, apart);
  }
  double error = furthest / (largest > 0 ? largest : 1);
  t->worst = fmax(t->worst, error);
  if (error <= tolerance) return HLORUN_OK;
  return IO_FAIL(t->err, HLORUN_CHECK_FAILED, t->path,
                 "element %zu of the result is %.9g, but the framework gave %.9g: that is off by "
                 "%.2g of the largest element, and the tolerance is %.2g",
                 place / hlorun_dtype_size(type->dtype), hlorun_float_load(part, got + place),
                 hlorun_float_load(part, want + place), error, tolerance);
}

static hlorun_status compare(trial *t, const hlorun_tensor *got, const hlorun_tensor *want,
                             double tolerance) {
  const hlorun_tensor_info *type = hlorun_tensor_describe(got);
  char got_type[256], want_type[256];
  if (strcmp(hlorun_type_name(type, got_type, sizeof got_type),
             hlorun_type_name(hlorun_tensor_describe(want), want_type, sizeof want_type)) != 0)
    return IO_FAIL(t->err, HLORUN_CHECK_FAILED, t->path,
                   "the result is %s, but the framework gave %s", got_type, want_type);
  const char *ours = hlorun_tensor_data(got), *theirs = hlorun_tensor_data(want);
  return is_floating(type->dtype) ? compare_closely(t, type, ours, theirs, tolerance)
                                  : compare_exactly(t, type, ours, theirs);
}

static hlorun_status check_result(trial *t, size_t index, const hlorun_buffer *result,
                                  double tolerance) {
  hlorun_buffer *expected = NULL;
  hlorun_tensor *got = NULL, *want = NULL;
  hlorun_status status = hlorun_tensor_from_buffer(result, &got, t->err);
  if (status == HLORUN_OK)
    status = read_sample(t, "out", index, hlorun_tensor_describe(got)->dtype, &expected);
  if (status == HLORUN_OK) status = hlorun_tensor_from_buffer(expected, &want, t->err);
  if (status == HLORUN_OK) status = compare(t, got, want, tolerance);
  hlorun_tensor_free(want);
  hlorun_tensor_free(got);
  hlorun_buffer_free(expected);
  return status;
}

static hlorun_status run_sample(trial *t, hlorun_function *function, const manifest *m,
                                double tolerance) {
  const hlorun_signature *signature = hlorun_function_signature(function);
  size_t input_count = hlorun_signature_argument_count(signature);
  hlorun_buffer **inputs = calloc(input_count + m->result_count + 1, sizeof(hlorun_buffer *));
  if (!inputs) return IO_FAIL_NO_MEMORY(t->err, t->folder);
  hlorun_buffer **results = inputs + input_count;
  hlorun_status status = HLORUN_OK;
  for (size_t i = 0; status == HLORUN_OK && i < input_count; i++)
    status = read_sample(t, "in", i, hlorun_signature_argument(signature, i)->dtype, &inputs[i]);
  if (status == HLORUN_OK)
    status = hlorun_function_call_buffers(function, inputs, input_count, results, m->result_count,
                                          NULL, t->err);
  for (size_t i = 0; status == HLORUN_OK && i < m->result_count; i++)
    status = check_result(t, i, results[i], tolerance > 0 ? tolerance : m->tolerances[i]);
  for (size_t i = 0; i < input_count + m->result_count; i++) hlorun_buffer_free(inputs[i]);
  free(inputs);
  return status;
}

hlorun_status hlorun_folder_verify(hlorun_client *client, const char *folder,
                                   hlorun_function *function, double tolerance, double *out_ratio,
                                   hlorun_error *err) {
  if (!client || !folder || !function || !(tolerance >= 0))
    return IO_FAIL(err, HLORUN_INVALID_ARGUMENT, __func__,
                   "`client`, `folder` or `function` is NULL, or `tolerance` is negative");
  if (!folder_holds(folder, MANIFEST_FILE) || !folder_holds(folder, "sample"))
    return IO_FAIL(err, HLORUN_NOT_FOUND, folder,
                   "the folder has no sample to confirm it with: export it with hlorun.export");
  trial t = {.client = client, .folder = folder, .err = err};
  manifest m;
  hlorun_status status = manifest_read(folder, &m, err);
  if (status == HLORUN_OK) status = run_sample(&t, function, &m, tolerance);
  manifest_free(&m);
  if (out_ratio) *out_ratio = t.worst;
  return status;
}
