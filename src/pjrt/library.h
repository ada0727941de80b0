// A plugin's shared library, and calls into it.
#ifndef HLORUN_PJRT_LIBRARY_H
#define HLORUN_PJRT_LIBRARY_H

#include <limits.h>

#include "base/error.h"
#include "pjrt/abi.h"

typedef struct pjrt_library {
  const PJRT_Api *api;
  char path[PATH_MAX];
  const PJRT_NamedValue *attributes;
  size_t attribute_count;
} pjrt_library;

// Loads and initializes the plugin at `library->path`. It stays loaded for good: XLA's plugins
// leave threads and exit handlers behind.
hlorun_status pjrt_library_load(pjrt_library *library, hlorun_error *err);

const PJRT_NamedValue *pjrt_library_attribute(const pjrt_library *library, const char *name);

// `args` needs no struct_size. The plugin's error becomes ours.
#define PJRT_CALL(library, name, args, err)                                                \
  pjrt_call(library, offsetof(PJRT_Api, PJRT_##name), #name, (PJRT_##name##_Args *){args}, \
            sizeof(PJRT_##name##_Args), err)
// The same, with the fields of a struct whose results are not needed.
#define PJRT_DO(library, name, err, ...) \
  PJRT_CALL(library, name, (&(PJRT_##name##_Args){__VA_ARGS__}), err)
hlorun_status pjrt_call(const pjrt_library *library, size_t slot, const char *name, void *args,
                        size_t size, hlorun_error *err);

// Waits for the event, which may be NULL, and destroys it.
hlorun_status pjrt_await(const pjrt_library *library, PJRT_Event *event, hlorun_error *err);

// For a struct that another one points to. A plugin refuses a struct that is shorter than its own
// release's, and takes zeros in fields that we do not know for their defaults.
enum { PJRT_ROOM_TO_GROW = 256 };
#define PJRT_PADDED(type)          \
  union {                          \
    char bytes[PJRT_ROOM_TO_GROW]; \
    type fields;                   \
  }

#endif
