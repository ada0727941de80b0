// Compiles one region of a simplified module: to kernel IR, and from there to machine code.
#ifndef HLORUN_CPU_ROUTINE_H
#define HLORUN_CPU_ROUTINE_H

#include "cpu/cpu.h"
#include "cpu/lower/lowering.h"

// The kernel IR of a region. It is not to be moved.
typedef struct lowered_region {
  // Set by the caller of region_lower.
  plan plan;       // as for plan_function
  arena *lasting;  // for what the code refers to
  const kir_target *packing_target;
  block_list *blocks;  // as in `lowering`

  kir_program code, packing;
  packed_list packed;  // what `packing` fills; if that is nothing, there is no such program
  size_t workspace_size;
} lowered_region;

// Of the options, this reads the donors and the profiler.
hlorun_status region_lower(const ir_module *module, const ir_region *body,
                           const cpu_options *options, lowered_region *r, hlorun_error *err);
// Runs the packing program, whose target must be the host's.
hlorun_status region_pack(const lowered_region *r, thread_pool *pool, hlorun_error *err);

static inline bool region_reads(const lowered_region *r, int value_id) {
  return r->plan.values[value_id].accesses.count > 0;
}

typedef int entry_function(const void *const *inputs, void *const *outputs, void *workspace,
                           thread_pool *pool, hlorun_error *err);

// The machine code of one region.
typedef struct routine {
  entry_function *entry;
  size_t workspace_size;
  int evaluator_steps;
  bool *reads_value;  // by id
  kir_code code;
  arena lasting;      // packed operands, and all else that the code refers to
  block_list blocks;  // the packed operands instead, if they are shared
} routine;

hlorun_status routine_compile(const ir_module *module, const ir_region *body,
                              const cpu_options *options, routine *out, hlorun_error *err);
void routine_free(routine *r);  // accepts a zeroed one

// The body of the module's function, with `values` as its results.
ir_region region_giving(const ir_module *module, value_list values);
// Computes values that depend on constants and bound arguments alone.
hlorun_status routine_compute_values(const ir_module *module, value_list values,
                                     const cpu_options *options, void *const *outputs,
                                     hlorun_error *err);

#endif
