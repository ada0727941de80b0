#include "cpu/routine.h"

#include <string.h>

static bool start_emitter(const plan *p, const kir_target *target, emitter *out) {
  *out = (emitter){kir_create(p->memory, target), p->memory, p->threads, 0};
  if (out->k) out->pool = kir_param(out->k, PARAM_POOL);
  return out->k != NULL;
}

static hlorun_status finish(const emitter *e, kir_program *out, hlorun_error *err) {
  TRY(kir_finish(e->k, out, err));
#ifndef NDEBUG
  TRY(kir_verify(out, e->memory->allocator, err));
#endif
  return HLORUN_OK;
}

hlorun_status region_lower(const ir_module *module, const ir_region *body,
                           const cpu_options *options, lowered_region *r, hlorun_error *err) {
  const plan *p = &r->plan;
  TRY(plan_function(&r->plan, module, body, err));
  lowering l = {.plan = p,
                .lasting = r->lasting,
                .blocks = r->blocks,
                .interruptible = options->interruptible,
                .profiler = options->profiler.on_step ? &options->profiler : NULL,
                .slots = ARENA_ARRAY(p->memory, slot, module->value_count),
                .workspace = {.memory = p->memory}};
  if (!l.slots || !start_emitter(p, p->target, &l.e) ||
      !start_emitter(p, r->packing_target, &l.packing))
    return FAIL_NO_MEMORY(err);
  lower_function(&l, options->donors);
  if (p->memory->failed || r->lasting->failed) return FAIL_NO_MEMORY(err);
  r->packed = l.packed;
  r->workspace_size = (size_t)l.workspace.size;
  TRY(finish(&l.e, &r->code, err));
  return l.packed.count > 0 ? finish(&l.packing, &r->packing, err) : HLORUN_OK;
}

static entry_function *entry_of(const kir_code *code) {
  entry_function *entry = NULL;
  memcpy((void *)&entry, (const void *)&code->memory, sizeof entry);
  return entry;
}

hlorun_status region_pack(const lowered_region *r, thread_pool *pool, hlorun_error *err) {
  if (r->packed.count == 0) return HLORUN_OK;
  const kir_target *target = r->packing_target;
  kir_code code = {0};
  TRY(target->generate(target, &r->packing, r->lasting->allocator, &code, err));
  entry_of (&code)(NULL, NULL, NULL, pool, err);
  kir_code_free(&code);
  return HLORUN_OK;
}

// Points the code at the store's blocks.
static hlorun_status share_blocks(routine *r, block_store *store, arena *memory, kir_program *code,
                                  hlorun_error *err) {
  if (r->blocks.count == 0) return HLORUN_OK;
  kir_data *data = arena_copy(memory, code->data, (size_t)code->data_count, sizeof *data);
  if (!data) return FAIL_NO_MEMORY(err);
  for (int i = 0; i < r->blocks.count; i++) {
    uintptr_t own = (uintptr_t)r->blocks.items[i];
    r->blocks.items[i] = block_share(store, r->blocks.items[i]);
    for (int d = 0; d < code->data_count; d++)
      if ((uintptr_t)code->data[d].bytes == own) data[d].bytes = r->blocks.items[i];
  }
  code->data = data;
  return HLORUN_OK;
}

static hlorun_status generate(const lowered_region *lowered, int value_count,
                              const cpu_options *options, routine *r, hlorun_error *err) {
  r->reads_value = ARENA_ARRAY(&r->lasting, bool, value_count);
  if (!r->reads_value) return FAIL_NO_MEMORY(err);
  TRY(region_pack(lowered, options->pool, err));
  kir_program code = lowered->code;
  TRY(share_blocks(r, options->shared, lowered->plan.memory, &code, err));
  TRY(options->target->generate(options->target, &code, options->allocator, &r->code, err));
  for (int i = 0; i < value_count; i++) r->reads_value[i] = region_reads(lowered, i);
  r->entry = entry_of(&r->code);
  r->workspace_size = lowered->workspace_size;
  r->evaluator_steps = lowered->plan.evaluator_steps;
  if (options->plan) plan_describe(&lowered->plan, options->plan);
  return HLORUN_OK;
}

void routine_free(routine *r) {
  kir_code_free(&r->code);
  for (int i = 0; i < r->blocks.count; i++) block_release(r->lasting.allocator, r->blocks.items[i]);
  r->blocks = (block_list){0};
  arena_free(&r->lasting);
}

static hlorun_status try_routine(const ir_module *module, const ir_region *body,
                                 const cpu_options *options, int small_limit, routine *out,
                                 hlorun_error *err) {
  arena memory = {.allocator = options->allocator};
  *out = (routine){.lasting = memory};
  lowered_region lowered = {.plan = {.memory = &memory,
                                     .target = options->target,
                                     .threads = pool_thread_count(options->pool),
                                     .bound = options->bound,
                                     .mapped = options->mapped,
                                     .small_limit = small_limit},
                            .lasting = &out->lasting,
                            .packing_target = options->target,
                            .blocks = options->shared ? &out->blocks : NULL};
  hlorun_status status = region_lower(module, body, options, &lowered, err);
  if (status == HLORUN_OK) status = generate(&lowered, module->value_count, options, out, err);
  if (status != HLORUN_OK) routine_free(out);
  arena_free(&memory);
  return status;
}

hlorun_status routine_compile(const ir_module *module, const ir_region *body,
                              const cpu_options *options, routine *out, hlorun_error *err) {
  hlorun_error first;
  hlorun_status status = try_routine(module, body, options, MAX_SMALL_ELEMENTS, out, &first);
  // So many small tensors may be live at once that they do not fit the stack.
  if (status == HLORUN_UNSUPPORTED) return try_routine(module, body, options, 1, out, err);
  if (status != HLORUN_OK && err) *err = first;
  return status;
}

ir_region region_giving(const ir_module *module, value_list values) {
  ir_region body = *module->functions.items[0]->body;
  body.results = values.items;
  body.result_count = values.count;
  return body;
}

hlorun_status routine_compute_values(const ir_module *module, value_list values,
                                     const cpu_options *options, void *const *outputs,
                                     hlorun_error *err) {
  ir_region body = region_giving(module, values);
  cpu_options once = *options;
  once.donors = NULL;
  once.plan = NULL;
  once.interruptible = false;
  once.shared = NULL;
  once.profiler.on_step = NULL;
  routine r;
  TRY(routine_compile(module, &body, &once, &r, err));
  void *workspace = memory_allocate(once.allocator, r.workspace_size);
  hlorun_status status =
      workspace ? (hlorun_status)r.entry(once.bound, outputs, workspace, once.pool, err)
                : FAIL_NO_MEMORY(err);
  memory_release(once.allocator, workspace);
  routine_free(&r);
  return status;
}
