// Paths of files and folders.
#ifndef HLORUN_IO_PATH_H
#define HLORUN_IO_PATH_H

#include <limits.h>
#include <stdbool.h>

#include "hlorun/types.h"

bool is_folder(const char *path);
hlorun_status join_path(const char *folder, const char *name, char out[PATH_MAX],
                        hlorun_error *err);
bool folder_holds(const char *folder, const char *name);

// Whether a name from a file stays inside the folder that it is joined to.
bool is_inner_path(const char *name);

#endif
