// Loads a folder that holds a program and its weights.
#include "io/folder.h"

#include "io/path.h"
#include "io/report.h"

static hlorun_status load_listed(hlorun_client *client, const char *folder, const manifest *m,
                                 hlorun_program **program, hlorun_weights **weights,
                                 hlorun_error *err) {
  char path[PATH_MAX];
  IO_TRY(join_path(folder, "weights.safetensors", path, err));
  IO_TRY(hlorun_weights_open(path, weights, err));
  IO_TRY(join_path(folder, m->program, path, err));
  hlorun_load_options options = {.struct_size = sizeof options,
                                 .arguments = m->arguments,
                                 .argument_count = m->argument_count};
  return hlorun_program_load_file(client, path, &options, program, err);
}

static hlorun_status load_export(hlorun_client *client, const char *folder,
                                 hlorun_program **program, hlorun_weights **weights,
                                 hlorun_error *err) {
  manifest m;
  hlorun_status status = manifest_read(folder, &m, err);
  if (status == HLORUN_OK) status = load_listed(client, folder, &m, program, weights, err);
  manifest_free(&m);
  return status;
}

static hlorun_status refuse_folder(const char *folder, hlorun_error *err) {
  if (!is_folder(folder))
    return IO_FAIL(err, HLORUN_NOT_FOUND, folder,
                   "there is no such folder: name the one that hlorun.export wrote");
  if (folder_holds(folder, "saved_model.pb"))
    return IO_FAIL(err, HLORUN_INVALID_INPUT, folder,
                   "this is a TensorFlow SavedModel: export it with hlorun.export.from_tensorflow");
  return IO_FAIL(err, HLORUN_NOT_FOUND, folder,
                 "this is not a folder from hlorun.export or torch_xla, as it has no " MANIFEST_FILE
                 " and no " TORCH_XLA_META_FILE ": name such a folder, or a program file");
}

hlorun_status hlorun_folder_load(hlorun_client *client, const char *folder,
                                 hlorun_program **out_program, hlorun_weights **out_weights,
                                 hlorun_error *err) {
  if (out_program) *out_program = NULL;
  if (out_weights) *out_weights = NULL;
  if (!client || !folder || !out_program || !out_weights)
    return IO_FAIL(err, HLORUN_INVALID_ARGUMENT, __func__, "an argument is NULL");
  bool is_export = folder_holds(folder, MANIFEST_FILE);
  if (!is_export && !folder_holds(folder, TORCH_XLA_META_FILE)) return refuse_folder(folder, err);
  hlorun_status status =
      (is_export ? load_export : torch_xla_load)(client, folder, out_program, out_weights, err);
  if (status != HLORUN_OK) {
    hlorun_weights_free(*out_weights);
    *out_weights = NULL;
  }
  return status;
}

hlorun_status hlorun_folder_compile(hlorun_client *client, const char *folder,
                                    const hlorun_compile_options *options, hlorun_function **out,
                                    hlorun_error *err) {
  if (!out) return IO_FAIL(err, HLORUN_INVALID_ARGUMENT, __func__, "`out` is NULL");
  *out = NULL;
  hlorun_program *program = NULL;
  hlorun_weights *weights = NULL;
  hlorun_function *unbound = NULL;
  hlorun_status status = hlorun_folder_load(client, folder, &program, &weights, err);
  if (status == HLORUN_OK) status = hlorun_program_compile(program, options, &unbound, err);
  if (status == HLORUN_OK) status = hlorun_weights_bind(weights, client, unbound, NULL, out, err);
  hlorun_function_free(unbound);
  hlorun_weights_free(weights);
  hlorun_program_free(program);
  return status;
}
