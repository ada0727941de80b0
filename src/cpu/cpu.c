#include "cpu/cpu.h"

#include <string.h>

#include "cpu/lower/lowering.h"
#include "passes/passes.h"

typedef int entry_function(const void *const *inputs, void *const *outputs, void *workspace,
                           thread_pool *pool, hlorun_error *err);

struct cpu_executable {
  entry_function *entry;
  thread_pool *pool;
  size_t workspace_size;
  int evaluator_steps;
  bool *reads_argument;
  kir_code code;
  ir_module module;  // simplified; holds the constants
  arena lasting;     // packed operands, and all else that the code refers to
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

static hlorun_status compile_plan(cpu_executable *x, const plan *p, const cpu_options *options,
                                  hlorun_error *err) {
  const ir_region *body = p->entry.region;
  lowering l = {.plan = p,
                .lasting = &x->lasting,
                .slots = ARENA_ARRAY(p->memory, slot, x->module.value_count),
                .workspace = {.memory = p->memory}};
  x->reads_argument = ARENA_ARRAY(&x->lasting, bool, body->arg_count);
  if (!l.slots || !x->reads_argument || !start_emitter(p, &l.e) || !start_emitter(p, &l.packing))
    return FAIL_NO_MEMORY(err);
  lower_function(&l, options->donors);
  if (p->memory->failed || x->lasting.failed) return FAIL_NO_MEMORY(err);
  TRY(generate(&l.e, &x->code, err));
  if (l.packs) TRY(pack_operands(&l, x->pool, err));
  for (int i = 0; i < body->arg_count; i++)
    x->reads_argument[i] = planned(p, body->args[i])->accesses.count > 0;
  x->entry = entry_of(&x->code);
  x->workspace_size = (size_t)l.workspace.size;
  x->evaluator_steps = p->evaluator_steps;
  if (options->plan) plan_describe(p, options->plan);
  return HLORUN_OK;
}

static hlorun_status compile_module(cpu_executable *x, const cpu_options *options, int small_limit,
                                    hlorun_error *err) {
  arena memory = {.allocator = options->allocator};
  plan p = {.memory = &memory,
            .target = options->target,
            .threads = pool_thread_count(options->pool),
            .bound = options->bound,
            .small_limit = small_limit};
  hlorun_status status = plan_function(&p, &x->module, err);
  if (status == HLORUN_OK) status = compile_plan(x, &p, options, err);
  arena_free(&memory);
  return status;
}

static hlorun_status compile(cpu_executable *x, const ir_module *module, const ir_function *entry,
                             const cpu_options *options, hlorun_error *err) {
  TRY(pass_optimize(module, entry, &x->module, err));
  hlorun_error first_error;
  hlorun_status status = compile_module(x, options, MAX_SMALL_ELEMENTS, &first_error);
  if (status != HLORUN_OK && status != HLORUN_UNSUPPORTED && err) *err = first_error;
  if (status != HLORUN_UNSUPPORTED) return status;
  // So many small tensors may be live at once that they do not fit the stack.
  kir_code_free(&x->code);
  arena_free(&x->lasting);
  return compile_module(x, options, 1, err);
}

hlorun_status cpu_compile(const ir_module *module, const ir_function *entry,
                          const cpu_options *options, cpu_executable **out, hlorun_error *err) {
  cpu_executable *x = *out = memory_allocate_zeroed(options->allocator, 1, sizeof *x);
  if (!x) return FAIL_NO_MEMORY(err);
  x->pool = options->pool;
  x->module.memory.allocator = x->lasting.allocator = options->allocator;
  hlorun_status status = compile(x, module, entry, options, err);
  if (status != HLORUN_OK) {
    cpu_free(x);
    *out = NULL;
  }
  return status;
}

void cpu_free(cpu_executable *executable) {
  if (!executable) return;
  kir_code_free(&executable->code);
  arena_free(&executable->module.memory);
  arena_free(&executable->lasting);
  memory_release(executable->lasting.allocator, executable);
}

size_t cpu_workspace_size(const cpu_executable *executable) { return executable->workspace_size; }

int cpu_evaluator_steps(const cpu_executable *executable) { return executable->evaluator_steps; }

bool cpu_reads_argument(const cpu_executable *executable, int index) {
  return executable->reads_argument[index];
}

hlorun_status cpu_run(const cpu_executable *executable, const void *const *inputs,
                      void *const *outputs, void *workspace, hlorun_error *err) {
  return (hlorun_status)executable->entry(inputs, outputs, workspace, executable->pool, err);
}
