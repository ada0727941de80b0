// What a function takes and gives, with tuples flattened. signature.c makes these and answers for
// them, and port_check.c has the checks against them, with their messages.
#ifndef HLORUN_API_SIGNATURE_H
#define HLORUN_API_SIGNATURE_H

#include "api/handle.h"
#include "api/tensor_info.h"
#include "ir/graph.h"

// One argument or result.
typedef struct port {
  hlorun_tensor_info info;
  size_t alignment;
  int position;        // in the program's signature, which binding does not renumber
  int origin;          // in the function as it was read, before settings took arguments out
  int aliased_result;  // the position that the program pairs this argument with; or -1
  bool donated;        // by the program
  hlorun_constraint constraint;
} port;

typedef struct port_list {
  const char *noun;  // "argument" or "result"
  port *items;
  int count, capacity;
} port_list;

// An entry of the Python function's full list of arguments.
typedef struct full_entry {
  const char *name;
  int index;  // among the arguments; -1 if it was dropped
} full_entry;

struct hlorun_signature {
  const ir_function *source;
  port_list arguments, results;
  const ir_exported *exported;  // or NULL
  LIST(full_entry) full;        // empty unless an argument was dropped
};

// `budget` counts down the types that may still be visited: through aliases, a short text can spell
// a tuple of any size.
hlorun_status signature_build(hlorun_signature *out, const ir_function *source, arena *memory,
                              int64_t *budget, hlorun_error *err);

// Works out `full` anew, after arguments were taken out or replaced.
hlorun_status signature_list_full(hlorun_signature *signature, arena *memory, hlorun_error *err);

// `argument 2 ("x")`, for messages.
typedef struct {
  char text[200];
} port_label;
port_label port_label_of(const port_list *ports, size_t index);

hlorun_status port_find(const port_list *ports, const char *name, size_t *out_index,
                        hlorun_error *err);

// Each of these names the port, and what it expects, on failure.
hlorun_status port_check_index(const hlorun_signature *signature, size_t argument_index,
                               hlorun_error *err);
// Sets the argument's entry of `is_bound`, which must be clear.
hlorun_status port_mark_bound(const hlorun_signature *signature, size_t argument_index,
                              bool *is_bound, hlorun_error *err);
hlorun_status port_check_type(const port_list *ports, size_t index, const hlorun_tensor_info *given,
                              hlorun_error *err);
// `given` is static, and the port may be dynamic.
hlorun_status port_check_fits(const port_list *ports, size_t index, const hlorun_tensor_info *given,
                              hlorun_error *err);
hlorun_status port_check_shape(const port_list *ports, size_t index, hlorun_shape shape,
                               hlorun_error *err);
hlorun_status port_refuse_memory(const port_list *ports, size_t index, const void *memory,
                                 hlorun_error *err);
hlorun_status signature_refuse_counts(const hlorun_signature *signature, size_t input_count,
                                      size_t output_count, hlorun_error *err);

static inline bool port_has_shape(const port *p, hlorun_shape shape) {
  if (shape.rank != p->info.rank || (shape.rank > 0 && !shape.dims)) return false;
  for (int d = 0; d < shape.rank; d++)
    if (shape.dims[d] != p->info.dims[d]) return false;
  return true;
}

static inline bool port_accepts_memory(const port *p, const void *memory) {
  return memory ? ((uintptr_t)memory & (p->alignment - 1)) == 0 : p->info.byte_size == 0;
}

// A list for a message, which ends in "..." once it has grown too long.
typedef struct {
  char text[800];
  size_t size;
} brief_list;
void brief_list_add(brief_list *list, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
