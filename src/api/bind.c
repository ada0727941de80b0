// Binding arguments as weights.
//
// The first binding compiles again, so that the engine can fold and pack the weights. Their
// original form may be gone after that, so a later binding shares the executable that is there.
#include "api/function.h"

// The weights come as either `data` or `buffers`.
typedef struct binding {
  hlorun_function *source;
  const size_t *indices;
  const void *const *data;
  hlorun_buffer *const *buffers;
  size_t count;
} binding;

static const port *port_of(const binding *b, size_t i) {
  return &b->source->signature.arguments.items[b->indices[i]];
}

static hlorun_status check_weight(const binding *b, size_t i, hlorun_error *err) {
  const hlorun_signature *signature = &b->source->signature;
  size_t index = b->indices[i];
  TRY(port_check_index(signature, index, err));
  if (b->buffers)
    return buffer_check(b->buffers[i], b->source->program->client, &signature->arguments, index,
                        err);
  if (port_accepts_memory(port_of(b, i), b->data[i])) return HLORUN_OK;
  return port_refuse_memory(&signature->arguments, index, b->data[i], err);
}

// Fills `bound`, by position. An empty tensor gets some address too, since NULL means unbound.
static hlorun_status gather_contents(const binding *b, const void **bound, hlorun_error *err) {
  for (size_t i = 0; i < b->count; i++) {
    TRY(check_weight(b, i, err));
    const port *p = port_of(b, i);
    if (bound[p->position])
      return FAIL_ARGUMENT(err, "%s is bound twice",
                           port_label_of(&b->source->signature.arguments, b->indices[i]).text);
    const void *contents = b->buffers ? b->buffers[i]->memory : b->data[i];
    bound[p->position] = p->info.byte_size > 0 ? contents : bound;
  }
  return HLORUN_OK;
}

static hlorun_status keep_unbound_arguments(hlorun_function *function,
                                            const hlorun_function *source, const void *const *bound,
                                            hlorun_error *err) {
  const port_list *before = &source->signature.arguments;
  port_list *after = &function->signature.arguments;
  *after = (port_list){.noun = before->noun};
  for (int i = 0; i < before->count; i++) {
    if (bound[before->items[i].position]) continue;
    if (!LIST_PUSH(&function->memory, after, before->items[i])) return FAIL_NO_MEMORY(err);
  }
  for (int i = 0; i < function->whole->results.count; i++) {
    int donor = source->donors[i];
    function->donors[i] = donor >= 0 && bound[donor] ? -1 : donor;
  }
  return HLORUN_OK;
}

// `buffer` may be NULL.
static hlorun_status add_weight(hlorun_function *function, int position, hlorun_buffer *buffer,
                                hlorun_error *err) {
  if (!LIST_PUSH(&function->memory, &function->weights, (weight){position, buffer}))
    return FAIL_NO_MEMORY(err);
  if (buffer) ref_retain(&buffer->refs);
  return HLORUN_OK;
}

static hlorun_status share_executable(hlorun_function *function, hlorun_function *source,
                                      hlorun_error *err) {
  function->owner = source->owner ? source->owner : source;
  ref_retain(&function->owner->refs);
  function->engine = source->engine;
  function->executable = source->executable;
  function->plan = source->plan;
  for (int i = 0; i < source->weights.count; i++) {
    weight inherited = source->weights.items[i];
    TRY(add_weight(function, inherited.position, inherited.buffer, err));
  }
  return HLORUN_OK;
}

static hlorun_status keep_weight(hlorun_function *function, const binding *b, size_t i,
                                 hlorun_error *err) {
  const port *p = port_of(b, i);
  if (!function->engine->reads_argument(function->executable.handle, p->position))
    return add_weight(function, p->position, NULL, err);
  if (b->buffers) return add_weight(function, p->position, b->buffers[i], err);

  hlorun_buffer *copy = NULL;
  TRY(hlorun_buffer_create(function->program->client, p->info.dtype, p->info.rank, p->info.dims,
                           b->data[i], &copy, err));
  hlorun_status status = add_weight(function, p->position, copy, err);
  hlorun_buffer_free(copy);
  return status;
}

static hlorun_status fill_function(hlorun_function *function, const binding *b, hlorun_error *err) {
  const void **bound =
      ARENA_ARRAY(&function->memory, const void *, function->whole->arguments.count);
  if (!bound) return FAIL_NO_MEMORY(err);
  TRY(gather_contents(b, bound, err));
  TRY(keep_unbound_arguments(function, b->source, bound, err));
  bool is_first = b->source->weights.count == 0 && b->count > 0;
  TRY(is_first ? function_compile(function, bound, err)
               : share_executable(function, b->source, err));
  for (size_t i = 0; i < b->count; i++) TRY(keep_weight(function, b, i, err));
  return HLORUN_OK;
}

static hlorun_status bind_weights(const binding *b, hlorun_function **out, hlorun_error *err) {
  hlorun_function *function = function_new(b->source->program, b->source->whole, b->source->flags);
  if (!function) return FAIL_NO_MEMORY(err);
  return function_deliver(fill_function(function, b, err), function, out);
}

hlorun_status hlorun_function_bind(hlorun_function *function, const size_t *indices,
                                   const void *const *data, size_t count, hlorun_function **out,
                                   hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(function, err);
  if (count > 0) REQUIRE(indices, err);
  if (count > 0) REQUIRE(data, err);
  return bind_weights(&(binding){function, indices, .data = data, .count = count}, out, err);
}

hlorun_status hlorun_function_bind_buffers(hlorun_function *function, const size_t *indices,
                                           hlorun_buffer *const *buffers, size_t count,
                                           hlorun_function **out, hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(function, err);
  if (count > 0) REQUIRE(indices, err);
  if (count > 0) REQUIRE(buffers, err);
  return bind_weights(&(binding){function, indices, .buffers = buffers, .count = count}, out, err);
}
