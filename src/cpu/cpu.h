// The CPU compiler: from a graph to native code.
#ifndef HLORUN_CPU_CPU_H
#define HLORUN_CPU_CPU_H

#include "base/block_store.h"
#include "base/pool.h"
#include "base/text.h"
#include "cpu/kernel/target.h"
#include "hlorun/profile.h"
#include "ir/graph.h"

typedef struct cpu_executable cpu_executable;

// Arguments and results are counted with tuples flattened.
typedef struct cpu_options {
  const hlorun_allocator *allocator;  // outlives the executable
  const kir_target *target;
  thread_pool *pool;  // NULL for one thread; outlives the executable
  // For each argument, its contents if they are the same in every call, else NULL. Read during
  // compilation only. The array may be NULL.
  const void *const *bound;
  // For each argument, whether those contents are a file's, whose pages may go once they are
  // packed. The array may be NULL.
  const bool *mapped;
  // For each result, the argument of the same type whose memory it may be given, else -1. Calls
  // are right whether or not it is given. The array may be NULL.
  const int *donors;
  struct call_registry *calls;  // outlives the executable; may be NULL
  text_buffer *plan;            // gets a description of the steps and their memory; may be NULL
  hlorun_profiler profiler;
  // Keeps prepared and packed weights, once for all executables that have them alike; may be NULL.
  block_store *shared;
  bool interruptible;  // loops heed the flag of base/interrupt.h
} cpu_options;

// `module` must outlive the executable.
hlorun_status cpu_compile(const ir_module *module, const ir_function *entry,
                          const cpu_options *options, cpu_executable **out, hlorun_error *err);
void cpu_free(cpu_executable *executable);  // accepts NULL

size_t cpu_workspace_size(const cpu_executable *executable);
size_t cpu_memory_size(const cpu_executable *executable);  // without what is shared
int cpu_evaluator_steps(const cpu_executable *executable);
// False for a bound argument that the executable no longer needs, having packed or folded it.
bool cpu_reads_argument(const cpu_executable *executable, int index);

// `inputs` has an entry for every argument, bound or not; those that are not read may be NULL.
// `workspace` is aligned to 64 and serves one call at a time. The caller sets the floating-point
// mode. Many threads may call one executable at once.
hlorun_status cpu_run(const cpu_executable *executable, const void *const *inputs,
                      void *const *outputs, void *workspace, hlorun_error *err);

#endif
