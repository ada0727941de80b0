// The evaluator as an engine.
//
// The evaluator's results may not overlap its inputs, so a result with a donor is computed in the
// workspace and copied out at the end. The workspace starts with the list of where each result
// goes.
#include <string.h>

#include "calls/site.h"
#include "engine/engine.h"
#include "eval/eval.h"
#include "ir/print.h"
#include "passes/effects.h"
#include "passes/liveness.h"
#include "passes/passes.h"

typedef struct eval_executable {
  ir_module module;
  const ir_region *body;
  size_t *detours;  // for each result, its offset in the workspace, or 0 if it is written directly
  size_t workspace_size;
  call_site *sites;
} eval_executable;

static size_t result_bytes(const eval_executable *e, int index) {
  return (size_t)ir_type_bytes(e->body->results[index]->type);
}

static hlorun_status plan_detours(eval_executable *e, const int *donors, hlorun_error *err) {
  e->detours = ARENA_ARRAY(&e->module.memory, size_t, e->body->result_count);
  if (!e->detours) return FAIL_NO_MEMORY(err);
  size_t size = (size_t)e->body->result_count * sizeof(void *);
  for (int i = 0; i < e->body->result_count; i++) {
    if (donors[i] < 0) continue;
    e->detours[i] = (size_t)round_up((int64_t)size, MEMORY_ALIGNMENT);
    size = e->detours[i] + result_bytes(e, i);
    if (size > PTRDIFF_MAX / 2) return FAIL_NO_MEMORY(err);
  }
  e->workspace_size = size;
  return HLORUN_OK;
}

// An unused op may be of any size.
static hlorun_status drop_dead_ops(ir_module *module, hlorun_error *err) {
  TRY(pass_mark_effects(module, err));
  arena scratch = {.allocator = module->memory.allocator};
  bool done = sweep_dead_ops(&scratch, module, module->functions.items[0]->body);
  arena_free(&scratch);
  return done ? HLORUN_OK : FAIL_NO_MEMORY(err);
}

static hlorun_status prepare(eval_executable *e, const engine_request *request, hlorun_error *err) {
  TRY(pass_expand(request->module, request->entry, &e->module, err));
  e->body = e->module.functions.items[0]->body;
  TRY(drop_dead_ops(&e->module, err));
  return plan_detours(e, request->donors, err);
}

static size_t list_steps(const ir_region *body, text_buffer *plan) {
  size_t count = 0;
  for (const ir_op *op = body->first; op; op = op->next, count++) {
    if (!plan) continue;
    text_printf(plan, "%zu: evaluate %s", count, ir_opcode_name(op->opcode));
    for (int i = 0; i < op->result_count; i++) {
      text_append(plan, i == 0 ? " -> " : ", ");
      ir_print_type(plan, op->results[i]->type);
    }
    text_append(plan, "\n");
  }
  return count;
}

static void eval_free(void *handle) {
  eval_executable *e = handle;
  const hlorun_allocator *allocator = e->module.memory.allocator;
  call_sites_release(e->sites);
  arena_free(&e->module.memory);
  memory_release(allocator, e);
}

static hlorun_status eval_compile(const engine_context *context, const engine_request *request,
                                  engine_executable *out, hlorun_error *err) {
  eval_executable *e = memory_allocate_zeroed(context->allocator, 1, sizeof *e);
  if (!e) return FAIL_NO_MEMORY(err);
  e->module.memory.allocator = context->allocator;
  hlorun_status status = prepare(e, request, err);
  if (status == HLORUN_OK) status = call_sites_bind(&e->module, context->calls, &e->sites, err);
  if (status != HLORUN_OK) {
    eval_free(e);
    return status;
  }
  *out = (engine_executable){
      .handle = e,
      .target = "portable",
      .workspace_size = e->workspace_size,
      .memory_size = e->module.memory.size,
      .evaluator_steps = list_steps(e->body, request->plan),
  };
  return HLORUN_OK;
}

static bool eval_reads_argument(const void *handle, int index) {
  (void)handle, (void)index;
  return true;
}

static hlorun_status eval_execute(const void *handle, const void *const *inputs,
                                  void *const *outputs, void *workspace, hlorun_error *err) {
  const eval_executable *e = handle;
  void **results = workspace;
  for (int i = 0; i < e->body->result_count; i++)
    results[i] = e->detours[i] ? (char *)workspace + e->detours[i] : outputs[i];
  TRY(eval_region(e->body, inputs, results, e->module.memory.allocator, err));
  for (int i = 0; i < e->body->result_count; i++)
    if (e->detours[i]) memcpy(outputs[i], results[i], result_bytes(e, i));
  return HLORUN_OK;
}

const engine eval_engine = {
    .kind = HLORUN_ENGINE_EVAL,
    .memory = &host_memory,
    .compile = eval_compile,
    .free = eval_free,
    .reads_argument = eval_reads_argument,
    .execute = eval_execute,
};
