// Finding plugins, and what they need, where Python's installers put them. No Python runs.
#ifndef HLORUN_PJRT_DISCOVERY_H
#define HLORUN_PJRT_DISCOVERY_H

#include <limits.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"

// The last match of a glob pattern below a folder, whose own name is taken literally.
bool find_below(const char *folder, size_t folder_length, const char *pattern, char out[PATH_MAX]);

// The first match of a glob pattern in any site-packages folder. That of `plugin`, which may be
// NULL, comes first.
bool find_in_packages(const char *plugin, const char *pattern, char out[PATH_MAX]);

// `name` may be a path, which is not checked.
hlorun_status find_plugin(const char *name, char out[PATH_MAX], hlorun_error *err);

// ---- cuda.c. `major` is CUDA's version ----

// Going by the path, which is all that there is before the plugin is loaded; 0 if not CUDA's.
int cuda_major_of(const char *plugin);
// The plugin asks for the libraries by name alone, and so gets those that are already loaded.
void cuda_load_libraries(const char *plugin, int major);
// The folder that holds bin/ptxas and nvvm/libdevice.
bool cuda_find_toolkit(const char *plugin, int major, char out[PATH_MAX]);
hlorun_status cuda_check_driver(const char *plugin, hlorun_error *err);
void cuda_describe(const char *plugin, int major, text_buffer *out);

#endif
