// The one interface behind the client, function and buffer handles.
#ifndef HLORUN_ENGINE_ENGINE_H
#define HLORUN_ENGINE_ENGINE_H

#include "base/block_store.h"
#include "base/pool.h"
#include "base/text.h"
#include "calls/registry.h"
#include "cpu/kernel/target.h"
#include "hlorun/hlorun.h"
#include "ir/graph.h"

// What a client lends to its engine. It outlives all that the engine makes.
typedef struct engine_context {
  const hlorun_allocator *allocator;
  thread_pool *pool;
  kir_target target;
  const char *platform;  // as JAX names it: "cpu", "cuda"
  hlorun_profiler profiler;
  call_registry *calls;
  struct pjrt_host *plugin;  // or NULL
} engine_context;

// Arguments and results are counted with tuples flattened. The entry's shapes are all static.
typedef struct engine_request {
  const ir_module *module;  // outlives the executable
  const ir_function *entry;
  // For each argument, the engine's memory with its fixed contents, or NULL. May be NULL.
  const void *const *bound;
  const bool *mapped;   // by argument, as in hlorun_buffer_mark_mapped; may be NULL
  const int *donors;    // for each result, the argument whose memory it may be given, or -1
  text_buffer *plan;    // or NULL
  block_store *shared;  // for packed weights, which other executables may have too; or NULL
} engine_request;

typedef struct engine_executable {
  void *handle;
  const char *target;
  size_t workspace_size, evaluator_steps;
  size_t memory_size;  // about what it holds, without shared blocks
} engine_executable;

// Where a compact tensor lies, in DLPack's terms.
typedef struct device_address {
  void *data;
  int32_t device_type, device_id;
} device_address;

// A space in which tensors are kept. The host's memory is its own handle, and that of any other
// space is opaque. A call copies the buffers that are not in its engine's space.
typedef struct engine_memory {
  hlorun_status (*allocate)(const engine_context *context, const hlorun_tensor_info *type,
                            void **out, hlorun_error *err);
  void (*release)(const engine_context *context, void *memory);  // accepts NULL
  // NULL data stands for zeros.
  hlorun_status (*write)(const engine_context *context, const hlorun_tensor_info *type,
                         void *memory, const void *data, hlorun_error *err);
  hlorun_status (*read)(const engine_context *context, const hlorun_tensor_info *type, void *memory,
                        void *data, hlorun_error *err);
  // For DLPack, and NULL where the space has no devices. A view lies over a device's memory, which
  // it no longer uses once `release` returns. An address is valid until then, too.
  hlorun_status (*view)(const engine_context *context, const hlorun_tensor_info *type,
                        device_address address, void **out, hlorun_error *err);
  hlorun_status (*locate)(const engine_context *context, void *memory, device_address *out,
                          hlorun_error *err);
  // Until a call that is still queued has written the memory. NULL where calls are never queued.
  hlorun_status (*wait)(void *memory, hlorun_error *err);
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
extern const engine native_engine, eval_engine, plugin_engine;

#endif
