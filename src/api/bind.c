// Binding arguments as weights.
//
// The first binding of a static function compiles again, so that the engine can fold and pack the
// weights. Their original form may be gone after that, so a later binding shares the executable
// that is there. A dynamic function keeps the originals, for the specializations to come.
#include "api/dynamic.h"

// The new weights come as either `data` or `buffers`.
typedef struct binding {
  hlorun_function *source;
  const size_t *indices;
  const void *const *data;
  hlorun_buffer *const *buffers;
  size_t count;
  arena scratch;
  weight_list weights;  // the source's, and then the new ones; holds those that are borrowed
} binding;

static hlorun_status take_weight(const binding *b, size_t i, weight *out, hlorun_error *err) {
  hlorun_client *client = b->source->program->client;
  const port_list *arguments = &b->source->signature.arguments;
  size_t index = b->indices[i];
  *out = (weight){arguments->items[index].position, NULL, b->buffers == NULL};
  if (b->buffers) {
    out->buffer = b->buffers[i];
    TRY(buffer_check_handle(out->buffer, client, arguments, index, false, err));
    TRY(buffer_await(out->buffer, false, err));
    return port_check_fits(arguments, index, &out->buffer->info, err);
  }
  const hlorun_tensor_info *type = &arguments->items[index].info;
  if (tensor_is_static(type))
    return port_wrap(client, arguments, index, b->data[i], &out->buffer, err);
  return FAIL_ARGUMENT(err, "%s is %s: bind it as a buffer, or set its type when compiling",
                       port_label_of(arguments, index).text, tensor_type_name(type).text);
}

static hlorun_status gather_weights(binding *b, hlorun_error *err) {
  const hlorun_function *source = b->source;
  bool *is_taken = ARENA_ARRAY(&b->scratch, bool, source->signature.arguments.count);
  if (!is_taken) return FAIL_NO_MEMORY(err);
  for (int i = 0; i < source->weights.count; i++)
    if (!LIST_PUSH(&b->scratch, &b->weights, source->weights.items[i])) return FAIL_NO_MEMORY(err);
  for (size_t i = 0; i < b->count; i++) {
    TRY(port_mark_bound(&source->signature, b->indices[i], is_taken, err));
    if (!LIST_PUSH(&b->scratch, &b->weights, (weight){0})) return FAIL_NO_MEMORY(err);
    TRY(take_weight(b, i, &b->weights.items[b->weights.count - 1], err));
  }
  return HLORUN_OK;
}

static hlorun_status share_executable(hlorun_function *function, hlorun_function *source,
                                      weight_list weights, hlorun_error *err) {
  function->owner = source->owner ? source->owner : source;
  ref_retain(&function->owner->refs);
  function->engine = source->engine;
  function->executable = source->executable;
  function->plan = source->plan;
  for (int i = 0; i < weights.count; i++) {
    weight w = weights.items[i];
    if (!function->engine->reads_argument(function->executable.handle, w.position)) w.buffer = NULL;
    TRY(function_keep_weight(function, w, err));
  }
  return HLORUN_OK;
}

static hlorun_status make_bound_function(const binding *b, hlorun_function **out,
                                         hlorun_error *err) {
  hlorun_function *source = b->source, *function = NULL;
  function_spec spec = {source->program, source->whole, source->flags, source->donors,
                        .weights = b->weights};
  if (source->dynamic)
    return dynamic_build(source->dynamic->outline, &spec, &source->dynamic->options, out, err);
  // A plugin's executable is the same with and without weights.
  bool can_fold = source->weights.count == 0 && source->engine != &plugin_engine;
  if (can_fold && b->count > 0) return function_build(&spec, out, err);
  hlorun_status status = function_new(&spec, &function, err);
  if (status == HLORUN_OK) status = share_executable(function, source, b->weights, err);
  return function_deliver(status, function, out);
}

static hlorun_status bind_weights(binding *b, hlorun_function **out, hlorun_error *err) {
  b->scratch.allocator = b->source->memory.allocator;
  hlorun_status status = gather_weights(b, err);
  if (status == HLORUN_OK) status = make_bound_function(b, out, err);
  for (int i = 0; i < b->weights.count; i++)
    if (b->weights.items[i].is_borrowed) hlorun_buffer_free(b->weights.items[i].buffer);
  arena_free(&b->scratch);
  return status;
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
