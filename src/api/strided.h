// Host tensors that are not compact, or not aligned, as a space of their own.
#ifndef HLORUN_API_STRIDED_H
#define HLORUN_API_STRIDED_H

#include "engine/engine.h"

// The space's handle, from the client's allocator. Nothing is allocated in the space itself.
typedef struct strided_view {
  char *first;
  int64_t strides[];  // in elements
} strided_view;

extern const engine_memory strided_memory;

#endif
