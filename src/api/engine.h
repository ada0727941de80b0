// The one interface behind the client, function and buffer handles.
#ifndef HLORUN_API_ENGINE_H
#define HLORUN_API_ENGINE_H

#include "base/pool.h"
#include "base/text.h"
#include "cpu/kernel/target.h"
#include "hlorun/hlorun.h"
#include "ir/graph.h"

// What a client lends to its engine. It outlives all that the engine makes.
typedef struct engine_context {
  const hlorun_allocator *allocator;
  thread_pool *pool;
  kir_target target;
  hlorun_profiler profiler;
} engine_context;

// Arguments and results are counted with tuples flattened.
typedef struct engine_request {
  const ir_module *module;  // outlives the executable
  const ir_function *entry;
  const void *const *bound;  // for each argument, its fixed contents or NULL; may be NULL
  const int *donors;         // for each result, the argument whose memory it may be given, or -1
  text_buffer *plan;         // or NULL
} engine_request;

typedef struct engine_executable {
  void *handle;
  const char *target;
  size_t workspace_size, evaluator_steps;
} engine_executable;

// Where an engine keeps tensors. The host's memory is its own handle.
typedef struct engine_memory {
  hlorun_status (*allocate)(const engine_context *context, size_t size, void **out,
                            hlorun_error *err);
  void (*release)(const engine_context *context, void *memory);  // accepts NULL
  // NULL data stands for zeros.
  hlorun_status (*write)(void *memory, const void *data, size_t size, hlorun_error *err);
  hlorun_status (*read)(const void *memory, void *data, size_t size, hlorun_error *err);
} engine_memory;

typedef struct engine {
  hlorun_engine kind;
  const engine_memory *memory;
  // Leaves `out` untouched on failure.
  hlorun_status (*compile)(const engine_context *context, const engine_request *request,
                           engine_executable *out, hlorun_error *err);
  void (*free)(void *handle);
  // False for a bound argument that calls need not pass.
  bool (*reads_argument)(const void *handle, int index);
  // Called from many threads at once, each with its own workspace, aligned to 64.
  hlorun_status (*execute)(const void *handle, const void *const *inputs, void *const *outputs,
                           void *workspace, hlorun_error *err);
} engine;

extern const engine_memory host_memory;
extern const engine native_engine, eval_engine;

#endif
