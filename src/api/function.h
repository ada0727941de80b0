#ifndef HLORUN_API_FUNCTION_H
#define HLORUN_API_FUNCTION_H

#include "api/buffer.h"
#include "api/program.h"
#include "api/workspace.h"

// An argument that is bound. Its buffer is NULL if the executable does not read it.
typedef struct weight {
  int position;
  hlorun_buffer *buffer;
} weight;

struct hlorun_function {
  ref_count refs;
  hlorun_program *program;
  arena memory;
  uint64_t flags;

  const hlorun_signature *whole;  // as in the program; a port's position counts in this one
  hlorun_signature signature;     // without the weights
  int *donors;                    // for each result, an argument's position or -1
  LIST(weight) weights;

  hlorun_function *owner;  // of the next three fields, if they are another function's; or NULL
  const engine *engine;
  engine_executable executable;
  text_buffer plan;

  workspace_cache workspaces;
};

// The steps that compiling and binding share. A new function has its program's whole signature,
// room for donors, and no executable. NULL when memory runs out.
hlorun_function *function_new(hlorun_program *program, const hlorun_signature *whole,
                              uint64_t flags);
// `bound` holds, for each position, an argument's fixed contents or NULL.
hlorun_status function_compile(hlorun_function *function, const void *const *bound,
                               hlorun_error *err);
// Stores the function in *out if `status` is a success, and frees it otherwise.
hlorun_status function_deliver(hlorun_status status, hlorun_function *function,
                               hlorun_function **out);

// The bytes at the start of a workspace that a call keeps for itself.
size_t call_frame_size(const hlorun_signature *whole);

#endif
