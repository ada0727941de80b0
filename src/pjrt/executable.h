// A function as a plugin has compiled it.
#ifndef HLORUN_PJRT_EXECUTABLE_H
#define HLORUN_PJRT_EXECUTABLE_H

#include "pjrt/tensor.h"

// One of the plugin's arguments or results. Tokens have none.
typedef struct device_port {
  int position;  // in the entry function
  const pjrt_layout *layout;
  int partner;  // of a donated argument, the position of its result; else -1
} device_port;

typedef struct pjrt_executable {
  pjrt_host *host;
  arena memory;
  PJRT_LoadedExecutable *loaded;  // NULL if the host can only compile
  device_grid grid;
  int shard_count;  // its devices in this process
  int *list_of;     // for each shard of a layout, its place in the plugin's lists
  int argument_count, result_count;
  device_port *arguments, *results;
} pjrt_executable;

// compile.c
hlorun_status plugin_compile(const engine_context *context, const engine_request *request,
                             engine_executable *out, hlorun_error *err);
void plugin_free(void *handle);

// execute.c
size_t plugin_workspace_size(const pjrt_executable *e);

#endif
