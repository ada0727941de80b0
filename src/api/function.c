// Functions: making a static one, and what can be asked of any.
#include "api/function.h"

#include "api/donation.h"
#include "api/dynamic.h"

static hlorun_status hide_weights(hlorun_function *function, weight_list weights,
                                  hlorun_error *err) {
  const port_list *all = &function->whole->arguments;
  bool *is_bound = ARENA_ARRAY(&function->memory, bool, all->count);
  if (!is_bound) return FAIL_NO_MEMORY(err);
  for (int i = 0; i < weights.count; i++) is_bound[weights.items[i].position] = true;
  port_list *left = &function->signature.arguments;
  *left = (port_list){.noun = all->noun};
  for (int i = 0; i < all->count; i++)
    if (!is_bound[i] && !LIST_PUSH(&function->memory, left, all->items[i]))
      return FAIL_NO_MEMORY(err);
  for (int i = 0; i < function->whole->results.count; i++)
    if (function->donors[i] >= 0 && is_bound[function->donors[i]]) function->donors[i] = -1;
  return signature_list_full(&function->signature, &function->memory, err);
}

hlorun_status function_new(const function_spec *spec, hlorun_function **out, hlorun_error *err) {
  const hlorun_client *client = spec->program->client;
  const hlorun_allocator *allocator = client->context.allocator;
  hlorun_function *function = *out = memory_allocate_zeroed(allocator, 1, sizeof *function);
  if (!function) return FAIL_NO_MEMORY(err);
  ref_retain(&spec->program->refs);
  function->program = spec->program;
  function->flags = spec->flags;
  function->whole = spec->whole;
  function->signature = *spec->whole;
  function->engine = spec->engine ? spec->engine : client->engine;
  function->executable.target = "";
  function->memory.allocator = function->plan.allocator = function->workspaces.allocator =
      allocator;
  size_t result_count = (size_t)spec->whole->results.count;
  function->donors = ARENA_ARRAY(&function->memory, int, result_count);
  if (!function->donors) return FAIL_NO_MEMORY(err);
  if (spec->donors) {
    memcpy(function->donors, spec->donors, result_count * sizeof(int));
  } else {
    TRY(donation_pair(spec->whole, NULL, 0, &function->memory, function->donors, err));
  }
  return spec->weights.count > 0 ? hide_weights(function, spec->weights, err) : HLORUN_OK;
}

hlorun_status function_keep_weight(hlorun_function *function, weight w, hlorun_error *err) {
  if (!LIST_PUSH(&function->memory, &function->weights, (weight){.position = w.position}))
    return FAIL_NO_MEMORY(err);
  if (!w.buffer) return HLORUN_OK;
  hlorun_buffer **kept = &function->weights.items[function->weights.count - 1].buffer;
  const engine_memory *space = function->engine->memory;
  return w.is_borrowed ? buffer_clone(w.buffer, space, kept, err)
                       : buffer_bring(w.buffer, space, kept, err);
}

static hlorun_status compile_on_engine(hlorun_function *function, engine_request request,
                                       hlorun_error *err) {
  text_free(&function->plan);
  TRY(function->engine->compile(&function->program->client->context, &request,
                                &function->executable, err));
  return function->plan.failed ? FAIL_NO_MEMORY(err) : HLORUN_OK;
}

static hlorun_status compile(hlorun_function *function, const void *const *bound,
                             const bool *mapped, block_store *shared, hlorun_error *err) {
  engine_request request = {
      .module = &function->program->module,
      .entry = function->whole->source,
      .bound = bound,
      .mapped = mapped,
      .donors = function->donors,
      .plan = function->flags & HLORUN_KEEP_PLAN ? &function->plan : NULL,
      .shared = shared,
  };
  hlorun_error why;  // apart from `err`, which a success must leave untouched
  fenv_t found = enter_default_float_environment();
  hlorun_status status = compile_on_engine(function, request, &why);
  // Executable memory is all that a compiler asks of the system.
  if (status == HLORUN_SYSTEM_ERROR && function->program->client->may_fall_back) {
    function->engine = &eval_engine;
    status = compile_on_engine(function, request, &why);
  }
  fesetenv(&found);
  if (status != HLORUN_OK && err) *err = why;
  return status;
}

// Borrowed weights are copied only afterwards, and only if the executable still reads them.
static hlorun_status compile_with_weights(hlorun_function *function, const function_spec *spec,
                                          hlorun_error *err) {
  if (spec->weights.count == 0) return compile(function, NULL, NULL, spec->shared, err);
  const void **bound = ARENA_ARRAY(&function->memory, const void *, spec->whole->arguments.count);
  bool *mapped = ARENA_ARRAY(&function->memory, bool, spec->whole->arguments.count);
  if (!bound || !mapped) return FAIL_NO_MEMORY(err);
  for (int i = 0; i < spec->weights.count; i++) {
    weight w = spec->weights.items[i];
    TRY(function_keep_weight(function, (weight){w.position, w.buffer, false}, err));
    // An empty tensor gets some address too, since NULL means unbound.
    const void *memory = function->weights.items[i].buffer->memory;
    bound[w.position] = memory ? memory : bound;
    mapped[w.position] = function->weights.items[i].buffer->is_mapped;
  }
  TRY(compile(function, bound, mapped, spec->shared, err));
  for (int i = 0; i < spec->weights.count; i++) {
    weight given = spec->weights.items[i], *kept = &function->weights.items[i];
    bool is_read = function->engine->reads_argument(function->executable.handle, given.position);
    if (is_read && !(given.is_borrowed && kept->buffer == given.buffer)) continue;
    hlorun_buffer_free(kept->buffer);
    kept->buffer = NULL;
    if (is_read) TRY(buffer_clone(given.buffer, function->engine->memory, &kept->buffer, err));
  }
  return HLORUN_OK;
}

hlorun_status function_build(const function_spec *spec, hlorun_function **out, hlorun_error *err) {
  hlorun_function *function = NULL;
  hlorun_status status = function_new(spec, &function, err);
  if (status == HLORUN_OK) status = compile_with_weights(function, spec, err);
  return function_deliver(status, function, out);
}

hlorun_status function_deliver(hlorun_status status, hlorun_function *function,
                               hlorun_function **out) {
  if (status != HLORUN_OK) {
    hlorun_function_free(function);
    return status;
  }
  if (!function->dynamic) {
    function->runs_on_pointers = function->engine->memory == &host_memory;
    function->workspaces.size =
        call_frame_size(function->whole) + function->executable.workspace_size;
  }
  *out = function;
  return HLORUN_OK;
}

void hlorun_function_free(hlorun_function *function) {
  if (!function || !ref_release(&function->refs)) return;
  registry_remove(&function->program->client->loaded, &function->listing);
  dynamic_free(function->dynamic);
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
  return function ? &function->signature : NULL;
}

ptrdiff_t hlorun_function_donor(const hlorun_function *function, size_t result_index) {
  if (!function || result_index >= (size_t)function->signature.results.count) return -1;
  // Binding only ever moves an argument towards the front.
  const port_list *arguments = &function->signature.arguments;
  int position = function->donors[result_index];
  for (ptrdiff_t i = min_i64(position, arguments->count - 1); i >= 0; i--)
    if (arguments->items[i].position == position) return i;
  return -1;
}

hlorun_engine hlorun_function_engine(const hlorun_function *function) {
  return function ? function->engine->kind : HLORUN_ENGINE_DEFAULT;
}

const char *hlorun_function_target(const hlorun_function *function) {
  return function ? function->executable.target : "";
}

size_t hlorun_function_evaluator_steps(const hlorun_function *function) {
  return function ? function->executable.evaluator_steps : 0;
}

const char *hlorun_function_plan(const hlorun_function *function) {
  return function && function->plan.data ? function->plan.data : "";
}

size_t hlorun_function_workspace_size(const hlorun_function *function) {
  if (!function) return 0;
  return (size_t)round_up((int64_t)function->workspaces.size, HLORUN_WORKSPACE_ALIGNMENT);
}
