// A compiled program. An executable and its loaded form are one object, with a count of handles.
#ifndef HLORUN_PLUGIN_EXECUTABLE_H
#define HLORUN_PLUGIN_EXECUTABLE_H

#include "plugin/plugin.h"

struct PJRT_LoadedExecutable {
  atomic_long handles;
  atomic_bool is_deleted;
  PJRT_Client *client;
  hlorun_function *function;
  const hlorun_signature *signature;
  size_t argument_count, result_count;

  char *serialized;  // a tag, then the program as it was given
  size_t serialized_size;

  // By result, as PJRT hands them out. The memory kinds serve the arguments too.
  PJRT_Buffer_Type *result_types;
  size_t *result_ranks, *memory_kind_sizes;
  int64_t *result_dims;
  const char **memory_kinds;
  void **layouts;  // of the arguments, and then of the results
};

static inline PJRT_LoadedExecutable *as_loaded(const PJRT_Executable *executable) {
  return (PJRT_LoadedExecutable *)executable;
}

#endif
