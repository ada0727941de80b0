#include "cpu/cpu.h"

#include <string.h>

#include "cpu/lower/lowering.h"
#include "cpu/perf_map.h"
#include "passes/passes.h"
#include "passes/prepare.h"

typedef int entry_function(const void *const *inputs, void *const *outputs, void *workspace,
                           thread_pool *pool, hlorun_error *err);

// The machine code of one region.
typedef struct routine {
  entry_function *entry;
  size_t workspace_size;
  int evaluator_steps;
  bool *reads_value;  // by id
  kir_code code;
  arena lasting;  // packed operands, and all else that the code refers to
} routine;

struct cpu_executable {
  routine main;
  thread_pool *pool;
  ir_module module;  // simplified; holds the constants
  void **prepared;   // the contents of the constants that were computed here
  int prepared_count;
};

static entry_function *entry_of(const kir_code *code) {
  entry_function *entry = NULL;
  memcpy((void *)&entry, (const void *)&code->memory, sizeof entry);
  return entry;
}

static hlorun_status generate(const emitter *e, kir_code *out, hlorun_error *err) {
  const kir_target *target = kir_target_of(e->k);
  kir_program program;
  TRY(kir_finish(e->k, &program, err));
#ifndef NDEBUG
  TRY(kir_verify(&program, e->memory->allocator, err));
#endif
  return target->generate(target, &program, e->memory->allocator, out, err);
}

static hlorun_status pack_operands(const lowering *l, thread_pool *pool, hlorun_error *err) {
  kir_code code = {0};
  TRY(generate(&l->packing, &code, err));
  entry_of (&code)(NULL, NULL, NULL, pool, err);
  kir_code_free(&code);
  return HLORUN_OK;
}

static bool start_emitter(const plan *p, emitter *out) {
  *out = (emitter){kir_create(p->memory, p->target), p->memory, p->threads, 0};
  if (out->k) out->pool = kir_param(out->k, PARAM_POOL);
  return out->k != NULL;
}

static hlorun_status compile_plan(const plan *p, int value_count, const cpu_options *options,
                                  routine *r, hlorun_error *err) {
  lowering l = {.plan = p,
                .lasting = &r->lasting,
                .profiler = options->profiler.on_step ? &options->profiler : NULL,
                .slots = ARENA_ARRAY(p->memory, slot, value_count),
                .workspace = {.memory = p->memory}};
  r->reads_value = ARENA_ARRAY(&r->lasting, bool, value_count);
  if (!l.slots || !r->reads_value || !start_emitter(p, &l.e) || !start_emitter(p, &l.packing))
    return FAIL_NO_MEMORY(err);
  lower_function(&l, options->donors);
  if (p->memory->failed || r->lasting.failed) return FAIL_NO_MEMORY(err);
  TRY(generate(&l.e, &r->code, err));
  if (l.packs) TRY(pack_operands(&l, options->pool, err));
  for (int i = 0; i < value_count; i++) r->reads_value[i] = p->values[i].accesses.count > 0;
  r->entry = entry_of(&r->code);
  r->workspace_size = (size_t)l.workspace.size;
  r->evaluator_steps = p->evaluator_steps;
  if (options->plan) plan_describe(p, options->plan);
  return HLORUN_OK;
}

static void free_routine(routine *r) {
  kir_code_free(&r->code);
  arena_free(&r->lasting);
}

static hlorun_status try_routine(const ir_module *module, const ir_region *body,
                                 const cpu_options *options, int small_limit, routine *out,
                                 hlorun_error *err) {
  arena memory = {.allocator = options->allocator};
  *out = (routine){.lasting = memory};
  plan p = {.memory = &memory,
            .target = options->target,
            .threads = pool_thread_count(options->pool),
            .bound = options->bound,
            .small_limit = small_limit};
  hlorun_status status = plan_function(&p, module, body, err);
  if (status == HLORUN_OK) status = compile_plan(&p, module->value_count, options, out, err);
  if (status != HLORUN_OK) free_routine(out);
  arena_free(&memory);
  return status;
}

static hlorun_status compile_routine(const ir_module *module, const ir_region *body,
                                     const cpu_options *options, routine *out, hlorun_error *err) {
  hlorun_error first;
  hlorun_status status = try_routine(module, body, options, MAX_SMALL_ELEMENTS, out, &first);
  // So many small tensors may be live at once that they do not fit the stack.
  if (status == HLORUN_UNSUPPORTED) return try_routine(module, body, options, 1, out, err);
  if (status != HLORUN_OK && err) *err = first;
  return status;
}

static hlorun_status compute_prepared_values(cpu_executable *x, value_list values,
                                             cpu_options options, hlorun_error *err) {
  ir_region body = *x->module.functions.items[0]->body;
  body.results = values.items;
  body.result_count = values.count;
  options.donors = NULL;
  options.plan = NULL;
  options.profiler.on_step = NULL;
  routine r;
  TRY(compile_routine(&x->module, &body, &options, &r, err));
  void *workspace = memory_allocate(options.allocator, r.workspace_size);
  hlorun_status status =
      workspace ? (hlorun_status)r.entry(options.bound, x->prepared, workspace, x->pool, err)
                : FAIL_NO_MEMORY(err);
  memory_release(options.allocator, workspace);
  free_routine(&r);
  return status;
}

static hlorun_status prepare(cpu_executable *x, arena *memory, const cpu_options *options,
                             value_list *values, hlorun_error *err) {
  if (!find_prepared_values(memory, &x->module, options->bound, values)) return FAIL_NO_MEMORY(err);
  if (values->count == 0) return HLORUN_OK;
  x->prepared = ARENA_ARRAY(&x->module.memory, void *, values->count);
  if (!x->prepared) return FAIL_NO_MEMORY(err);
  x->prepared_count = values->count;
  for (int i = 0; i < values->count; i++) {
    x->prepared[i] =
        memory_allocate(options->allocator, (size_t)ir_type_bytes(values->items[i]->type));
    if (!x->prepared[i]) return FAIL_NO_MEMORY(err);
  }
  TRY(compute_prepared_values(x, *values, *options, err));
  return substitute_prepared_values(memory, &x->module, *values, x->prepared, err);
}

static hlorun_status compile_optimized(cpu_executable *x, arena *memory, const cpu_options *options,
                                       hlorun_error *err) {
  value_list prepared = {0};
  TRY(prepare(x, memory, options, &prepared, err));
  TRY(compile_routine(&x->module, x->module.functions.items[0]->body, options, &x->main, err));
  for (int i = 0; i < prepared.count; i++) {
    // What was packed is not kept twice. A single element is read with no record of it.
    if (x->main.reads_value[prepared.items[i]->id] || is_splat(prepared.items[i])) continue;
    memory_release(options->allocator, x->prepared[i]);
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
    memory_release(allocator, executable->prepared[i]);
  free_routine(&executable->main);
  arena_free(&executable->module.memory);
  memory_release(allocator, executable);
}

size_t cpu_workspace_size(const cpu_executable *executable) {
  return executable->main.workspace_size;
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
