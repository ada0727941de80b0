#include "cpu/cpu.h"

#include "calls/site.h"
#include "cpu/perf_map.h"
#include "cpu/routine.h"
#include "passes/passes.h"
#include "passes/prepare.h"

struct cpu_executable {
  routine main;
  thread_pool *pool;
  ir_module module;  // simplified; holds the constants
  void **prepared;   // the contents of the constants that were computed here
  int prepared_count;
  call_site *sites;
};

static hlorun_status prepare(cpu_executable *x, arena *memory, const cpu_options *options,
                             value_list *values, hlorun_error *err) {
  if (!find_prepared_values(memory, &x->module, options->bound, values)) return FAIL_NO_MEMORY(err);
  if (values->count == 0) return HLORUN_OK;
  x->prepared = ARENA_ARRAY(&x->module.memory, void *, values->count);
  if (!x->prepared) return FAIL_NO_MEMORY(err);
  x->prepared_count = values->count;
  for (int i = 0; i < values->count; i++) {
    x->prepared[i] =
        block_allocate(options->allocator, (size_t)ir_type_bytes(values->items[i]->type));
    if (!x->prepared[i]) return FAIL_NO_MEMORY(err);
  }
  TRY(routine_compute_values(&x->module, *values, options, x->prepared, err));
  for (int i = 0; options->shared && i < values->count; i++)
    x->prepared[i] = block_share(options->shared, x->prepared[i]);
  return substitute_prepared_values(memory, &x->module, *values, x->prepared, err);
}

static hlorun_status compile_optimized(cpu_executable *x, arena *memory, const cpu_options *options,
                                       hlorun_error *err) {
  value_list prepared = {0};
  TRY(prepare(x, memory, options, &prepared, err));
  TRY(routine_compile(&x->module, x->module.functions.items[0]->body, options, &x->main, err));
  for (int i = 0; i < prepared.count; i++) {
    // What was packed is not kept twice. A single element is read with no record of it.
    if (x->main.reads_value[prepared.items[i]->id] || is_splat(prepared.items[i])) continue;
    block_release(options->allocator, x->prepared[i]);
    x->prepared[i] = NULL;
  }
  return HLORUN_OK;
}

hlorun_status cpu_compile(const ir_module *module, const ir_function *entry,
                          const cpu_options *options, cpu_executable **out, hlorun_error *err) {
  cpu_executable *x = *out = memory_allocate_zeroed(options->allocator, 1, sizeof *x);
  if (!x) return FAIL_NO_MEMORY(err);
  x->pool = options->pool;
  x->module.memory.allocator = options->allocator;
  arena memory = {.allocator = options->allocator};
  hlorun_status status = pass_optimize(module, entry, &x->module, err);
  if (status == HLORUN_OK) status = call_sites_bind(&x->module, options->calls, &x->sites, err);
  if (status == HLORUN_OK) status = compile_optimized(x, &memory, options, err);
  if (status == HLORUN_OK && options->profiler.perf_map)
    status = perf_map_add(&x->main.code, x->module.functions.items[0], err);
  arena_free(&memory);
  if (status != HLORUN_OK) {
    cpu_free(x);
    *out = NULL;
  }
  return status;
}

void cpu_free(cpu_executable *executable) {
  if (!executable) return;
  const hlorun_allocator *allocator = executable->module.memory.allocator;
  for (int i = 0; i < executable->prepared_count; i++)
    block_release(allocator, executable->prepared[i]);
  routine_free(&executable->main);
  call_sites_release(executable->sites);
  arena_free(&executable->module.memory);
  memory_release(allocator, executable);
}

size_t cpu_workspace_size(const cpu_executable *executable) {
  return executable->main.workspace_size;
}

size_t cpu_memory_size(const cpu_executable *executable) {
  const routine *r = &executable->main;
  return executable->module.memory.size + r->lasting.size + r->code.size;
}

int cpu_evaluator_steps(const cpu_executable *executable) {
  return executable->main.evaluator_steps;
}

bool cpu_reads_argument(const cpu_executable *executable, int index) {
  const ir_region *body = executable->module.functions.items[0]->body;
  return executable->main.reads_value[body->args[index]->id];
}

hlorun_status cpu_run(const cpu_executable *executable, const void *const *inputs,
                      void *const *outputs, void *workspace, hlorun_error *err) {
  return (hlorun_status)executable->main.entry(inputs, outputs, workspace, executable->pool, err);
}
