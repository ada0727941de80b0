// The folders that hlorun.export and torch_xla write. docs/exporting.md gives the first's layout.
#ifndef HLORUN_IO_FOLDER_H
#define HLORUN_IO_FOLDER_H

#include "hlorun/io.h"

#define MANIFEST_FILE "export.json"
#define TORCH_XLA_META_FILE "functions/forward.meta"

typedef struct manifest {
  const char *program;                // a file in the folder
  hlorun_argument_source *arguments;  // of the program, in its order
  double *tolerances;                 // one for each result
  size_t argument_count, result_count;
  void *document;  // which owns the strings
} manifest;

// The caller frees *out with manifest_free, also after a failure.
hlorun_status manifest_read(const char *folder, manifest *out, hlorun_error *err);
void manifest_free(manifest *m);

// On failure, the caller frees *out_weights.
hlorun_status torch_xla_load(hlorun_client *client, const char *folder,
                             hlorun_program **out_program, hlorun_weights **out_weights,
                             hlorun_error *err);

#endif
