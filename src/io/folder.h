// The folder that hlorun.export writes. docs/exporting.md gives its layout.
#ifndef HLORUN_IO_FOLDER_H
#define HLORUN_IO_FOLDER_H

#include "hlorun/io.h"

#define MANIFEST_FILE "export.json"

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

bool folder_holds(const char *folder, const char *name);

#endif
