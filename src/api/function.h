#ifndef HLORUN_API_FUNCTION_H
#define HLORUN_API_FUNCTION_H

#include "api/buffer.h"
#include "api/program.h"
#include "api/workspace.h"

// An argument that is bound. Its buffer is NULL if the executable does not read it.
typedef struct weight {
  int position;
  hlorun_buffer *buffer;
  bool is_borrowed;  // the buffer lies over memory that lasts only as long as the binding takes
} weight;

typedef LIST(weight) weight_list;

// A function is either static, with an executable, or dynamic, with a cache of static ones.
struct hlorun_function {
  ref_count refs;
  hlorun_program *program;
  arena memory;
  uint64_t flags;
  bool runs_on_pointers;  // it is static, and its engine works in the host's memory

  const hlorun_signature *whole;  // a port's position counts in this one
  hlorun_signature signature;     // without the weights
  int *donors;                    // for each result, an argument's position or -1
  weight_list weights;

  struct dynamic_function *dynamic;  // NULL for a static function

  hlorun_function *owner;  // of the next three fields, if they are another function's; or NULL
  const engine *engine;
  engine_executable executable;
  text_buffer plan;

  workspace_cache workspaces;
  registry_entry listing;
};

// What a function is made of. All that it points to is copied or held.
typedef struct function_spec {
  hlorun_program *program;
  const hlorun_signature *whole;  // lives as long as the program, or the dynamic function's outline
  uint64_t flags;
  const int *donors;  // NULL to pair the arguments that `whole` marks
  weight_list weights;
  const engine *engine;  // NULL for the client's
  block_store *shared;   // or NULL
} function_spec;

// Compiles a static function.
hlorun_status function_build(const function_spec *spec, hlorun_function **out, hlorun_error *err);

// The steps of making a function. A new one has its signature and donors, but no executable and no
// weights. The caller frees *out, also after a failure.
hlorun_status function_new(const function_spec *spec, hlorun_function **out, hlorun_error *err);
// Holds the weight in the engine's memory, with a copy if it is borrowed or lies elsewhere.
hlorun_status function_keep_weight(hlorun_function *function, weight w, hlorun_error *err);
// Stores the function in *out if `status` is a success, and frees it otherwise.
hlorun_status function_deliver(hlorun_status status, hlorun_function *function,
                               hlorun_function **out);

// The bytes at the start of a workspace that a call keeps for itself.
size_t call_frame_size(const hlorun_signature *whole);

#endif
