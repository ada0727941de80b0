// Functions: compiling, and what can be asked of the result.
#include "api/function.h"

#include <inttypes.h>

#include "api/donation.h"

enum { KNOWN_FLAGS = HLORUN_FLUSH_SUBNORMALS | HLORUN_KEEP_PLAN };

hlorun_function *function_new(hlorun_program *program, const hlorun_signature *whole,
                              uint64_t flags) {
  const hlorun_allocator *allocator = program->client->context.allocator;
  hlorun_function *function = memory_allocate_zeroed(allocator, 1, sizeof *function);
  if (!function) return NULL;
  ref_retain(&program->refs);
  function->program = program;
  function->flags = flags;
  function->whole = whole;
  function->signature = *whole;
  function->memory.allocator = allocator;
  function->plan.allocator = allocator;
  function->workspaces.allocator = allocator;
  function->donors = ARENA_ARRAY(&function->memory, int, whole->results.count);
  if (function->donors) return function;
  hlorun_function_free(function);
  return NULL;
}

static hlorun_status compile_on(const engine *chosen, hlorun_function *function,
                                const void *const *bound, hlorun_error *err) {
  engine_request request = {
      .module = &function->program->module,
      .entry = function->whole->source,
      .bound = bound,
      .donors = function->donors,
      .plan = function->flags & HLORUN_KEEP_PLAN ? &function->plan : NULL,
  };
  text_free(&function->plan);
  function->engine = chosen;
  TRY(chosen->compile(&function->program->client->context, &request, &function->executable, err));
  return function->plan.failed ? FAIL_NO_MEMORY(err) : HLORUN_OK;
}

hlorun_status function_compile(hlorun_function *function, const void *const *bound,
                               hlorun_error *err) {
  const hlorun_client *client = function->program->client;
  hlorun_error why;  // apart from `err`, which a success must leave untouched
  fenv_t found = enter_default_float_environment();
  hlorun_status status = compile_on(client->engine, function, bound, &why);
  // Executable memory is all that a compiler asks of the system.
  if (status == HLORUN_SYSTEM_ERROR && client->may_fall_back)
    status = compile_on(&eval_engine, function, bound, &why);
  fesetenv(&found);
  if (status != HLORUN_OK && err) *err = why;
  return status;
}

hlorun_status function_deliver(hlorun_status status, hlorun_function *function,
                               hlorun_function **out) {
  if (status != HLORUN_OK) {
    hlorun_function_free(function);
    return status;
  }
  function->workspaces.size =
      call_frame_size(function->whole) + function->executable.workspace_size;
  *out = function;
  return HLORUN_OK;
}

hlorun_status hlorun_program_compile(hlorun_program *program, const hlorun_compile_options *options,
                                     hlorun_function **out, hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(program, err);
  hlorun_compile_options chosen;
  TRY(READ_OPTIONS(hlorun_compile_options, options, &chosen, err));
  if (chosen.donated_count > 0) REQUIRE(options->donated, err);
  if (chosen.flags & ~(uint64_t)KNOWN_FLAGS)
    return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
                "the flags 0x%" PRIx64 " hold one that hlorun %s does not have", chosen.flags,
                hlorun_version());
  const hlorun_signature *entry = NULL;
  TRY(hlorun_program_find_signature(program, chosen.entry, &entry, err));

  hlorun_function *function = function_new(program, entry, chosen.flags);
  if (!function) return FAIL_NO_MEMORY(err);
  hlorun_status status = donation_pair(entry, &chosen, &function->memory, function->donors, err);
  if (status == HLORUN_OK) status = function_compile(function, NULL, err);
  return function_deliver(status, function, out);
}

void hlorun_function_free(hlorun_function *function) {
  if (!function || !ref_release(&function->refs)) return;
  if (function->owner) {
    hlorun_function_free(function->owner);
  } else {
    if (function->executable.handle) function->engine->free(function->executable.handle);
    text_free(&function->plan);
  }
  for (int i = 0; i < function->weights.count; i++)
    hlorun_buffer_free(function->weights.items[i].buffer);
  workspace_cache_free(&function->workspaces);
  arena_free(&function->memory);
  hlorun_program *program = function->program;
  memory_release(program->client->context.allocator, function);
  hlorun_program_free(program);
}

const hlorun_signature *hlorun_function_signature(const hlorun_function *function) {
  return &function->signature;
}

ptrdiff_t hlorun_function_donor(const hlorun_function *function, size_t result_index) {
  if (result_index >= (size_t)function->signature.results.count) return -1;
  // Binding only ever moves an argument towards the front.
  const port_list *arguments = &function->signature.arguments;
  int position = function->donors[result_index];
  for (ptrdiff_t i = min_i64(position, arguments->count - 1); i >= 0; i--)
    if (arguments->items[i].position == position) return i;
  return -1;
}

hlorun_engine hlorun_function_engine(const hlorun_function *function) {
  return function->engine->kind;
}

const char *hlorun_function_target(const hlorun_function *function) {
  return function->executable.target;
}

size_t hlorun_function_evaluator_steps(const hlorun_function *function) {
  return function->executable.evaluator_steps;
}

const char *hlorun_function_plan(const hlorun_function *function) {
  return function->plan.data ? function->plan.data : "";
}

size_t hlorun_function_workspace_size(const hlorun_function *function) {
  return (size_t)round_up((int64_t)function->workspaces.size, HLORUN_WORKSPACE_ALIGNMENT);
}
