// The folder that torch_xla's save_as_stablehlo writes.
//
// functions/forward.bytecode takes its arguments in the order in which tracing met them, and
// functions/forward.meta says for each where it comes from: an input of the model, a parameter in
// data/, or a numbered file in constants/.
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/folder.h"
#include "io/json/json.h"
#include "io/path.h"
#include "io/report.h"
#include "io/weights.h"

static const dtype_spelling dtypes[] = {
    {"bool", HLORUN_BOOL},     {"int8", HLORUN_I8},       {"int16", HLORUN_I16},
    {"int32", HLORUN_I32},     {"int64", HLORUN_I64},     {"uint8", HLORUN_U8},
    {"uint16", HLORUN_U16},    {"uint32", HLORUN_U32},    {"uint64", HLORUN_U64},
    {"float16", HLORUN_F16},   {"bfloat16", HLORUN_BF16}, {"float32", HLORUN_F32},
    {"float64", HLORUN_F64},   {"complex64", HLORUN_C64}, {"complex128", HLORUN_C128},
    {NULL, HLORUN_DTYPE_NONE},
};

typedef struct model_argument {
  int64_t order;  // an input's position; after all those for a weight
  hlorun_argument_source source;
  char name[NAME_MAX + 1];
  int64_t dims[NPY_MAX_RANK];
} model_argument;

typedef struct model {
  const char *folder;
  char meta_path[PATH_MAX];
  model_argument *arguments;
  size_t count;
  hlorun_weights *weights;
  hlorun_error *err;
} model;

static hlorun_status refuse_meta(const model *m, const char *field) {
  return IO_FAIL(m->err, HLORUN_INVALID_INPUT, m->meta_path,
                 "\"%s\" is not as torch_xla writes it: save the model again with "
                 "save_as_stablehlo",
                 field);
}

static hlorun_status list_weight(model *m, const char *subfolder, const char *file,
                                 const char *name) {
  char folder[PATH_MAX], path[PATH_MAX];
  IO_TRY(join_path(m->folder, subfolder, folder, m->err));
  IO_TRY(join_path(folder, file, path, m->err));
  // A model may be saved without its weights. Binding names those that are still missing then.
  if (access(path, F_OK) != 0) return HLORUN_OK;
  for (size_t i = 0; i < m->weights->count; i++)
    if (strcmp(m->weights->entries[i].info.name, name) == 0) return HLORUN_OK;
  return weights_list_npy(m->weights, path, name, m->err);
}

static hlorun_status read_location(model *m, const json_t *location, model_argument *out) {
  const char *kind = json_string_value(json_object_get(location, "type_"));
  const char *name = json_string_value(json_object_get(location, "name"));
  const json_t *position = json_object_get(location, "position");
  long long number = json_is_integer(position) ? json_integer_value(position) : -1;
  out->order = INT32_MAX + (int64_t)m->count;
  if (kind && strcmp(kind, "parameter") == 0 && is_inner_path(name) && strlen(name) <= NAME_MAX) {
    snprintf(out->name, sizeof out->name, "%s", name);
    return list_weight(m, "data", name, name);
  }
  if (!kind || number < 0 || number >= INT32_MAX) return refuse_meta(m, "input_locations");
  if (strcmp(kind, "constant") == 0) {
    snprintf(out->name, sizeof out->name, "constants/%lld", number);
    return list_weight(m, "constants", strchr(out->name, '/') + 1, out->name);
  }
  if (strcmp(kind, "input_arg") != 0) return refuse_meta(m, "input_locations");
  snprintf(out->name, sizeof out->name, "input_%lld", number);
  out->order = number;
  return HLORUN_OK;
}

// An input that the program does not use keeps its place, unless it is no tensor.
static hlorun_status read_unused_input(model *m, const json_t *pair) {
  model_argument *argument = &m->arguments[m->count];
  const json_t *signature = json_array_get(pair, 1);
  hlorun_tensor_info type = {.dtype = read_json_dtype(json_object_get(signature, "dtype"), dtypes)};
  if (type.dtype == HLORUN_DTYPE_NONE) return HLORUN_OK;
  if (!read_json_shape(json_object_get(signature, "shape"), argument->dims, &type))
    return refuse_meta(m, "unused_inputs");
  argument->source =
      (hlorun_argument_source){.position = -1, .dtype = type.dtype, .rank = type.rank};
  m->count++;
  return read_location(m, json_array_get(pair, 0), argument);
}

static int compare_orders(const void *a, const void *b) {
  int64_t x = ((const model_argument *)a)->order, y = ((const model_argument *)b)->order;
  return (x > y) - (x < y);
}

static hlorun_status read_arguments(model *m, const json_t *meta) {
  const json_t *locations = json_object_get(meta, "input_locations");
  const json_t *unused = json_object_get(meta, "unused_inputs");
  if (!json_is_array(locations)) return refuse_meta(m, "input_locations");
  m->arguments =
      calloc(json_array_size(locations) + json_array_size(unused) + 1, sizeof *m->arguments);
  if (!m->arguments) return IO_FAIL_NO_MEMORY(m->err, m->folder);
  for (size_t i = 0; i < json_array_size(locations); i++, m->count++) {
    m->arguments[i].source.position = (ptrdiff_t)i;
    IO_TRY(read_location(m, json_array_get(locations, i), &m->arguments[i]));
  }
  for (size_t i = 0; i < json_array_size(unused); i++)
    IO_TRY(read_unused_input(m, json_array_get(unused, i)));
  qsort(m->arguments, m->count, sizeof *m->arguments, compare_orders);
  return weights_finish(m->weights, m->err);
}

static hlorun_status load_program(const model *m, hlorun_client *client, hlorun_program **out) {
  char path[PATH_MAX];
  IO_TRY(join_path(m->folder, "functions/forward.bytecode", path, m->err));
  hlorun_argument_source *sources = calloc(m->count + 1, sizeof *sources);
  if (!sources) return IO_FAIL_NO_MEMORY(m->err, m->folder);
  for (size_t i = 0; i < m->count; i++) {
    sources[i] = m->arguments[i].source;
    sources[i].struct_size = sizeof *sources;
    sources[i].name = m->arguments[i].name;
    sources[i].dims = m->arguments[i].dims;
  }
  hlorun_load_options options = {
      .struct_size = sizeof options, .arguments = sources, .argument_count = m->count};
  hlorun_status status = hlorun_program_load_file(client, path, &options, out, m->err);
  free(sources);
  return status;
}

hlorun_status torch_xla_load(hlorun_client *client, const char *folder,
                             hlorun_program **out_program, hlorun_weights **out_weights,
                             hlorun_error *err) {
  model m = {.folder = folder, .err = err};
  IO_TRY(join_path(folder, TORCH_XLA_META_FILE, m.meta_path, err));
  json_t *meta = NULL;
  IO_TRY(read_json_file(m.meta_path, "the JSON", &meta, err));
  m.weights = *out_weights = weights_new(folder);
  hlorun_status status = m.weights ? read_arguments(&m, meta) : IO_FAIL_NO_MEMORY(err, folder);
  if (status == HLORUN_OK) status = load_program(&m, client, out_program);
  json_decref(meta);
  free(m.arguments);
  return status;
}
