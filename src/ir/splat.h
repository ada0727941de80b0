// A splat stores one element for a whole tensor.
#ifndef HLORUN_IR_SPLAT_H
#define HLORUN_IR_SPLAT_H

#include <string.h>

#include "base/arena.h"
#include "ir/type.h"

// `data` itself, or a splat written out. NULL if memory runs out.
static inline const void *ir_all_elements(arena *memory, const ir_type *type, const void *data,
                                          bool splat) {
  if (!splat || type->count == 1) return data;
  size_t size = (size_t)dtype_size(type->dtype);
  char *copies = arena_allocate(memory, (size_t)type->count, size);
  for (int64_t i = 0; copies && i < type->count; i++) memcpy(copies + (size_t)i * size, data, size);
  return copies;
}

#endif
