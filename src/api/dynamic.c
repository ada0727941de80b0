#include "api/dynamic.h"

enum { DEFAULT_MAX_COUNT = 256, DEFAULT_PACKED_FORMS = 3 };
#define DEFAULT_SPARE_BYTES ((size_t)2 << 30)

static const char *const constraint_names[] = {"", "rank", "shape", "value"};

static hlorun_status describe_weight(hlorun_function *function, weight w, refine_argument *out,
                                     hlorun_error *err) {
  const hlorun_tensor_info *type = &w.buffer->info;
  *out = (refine_argument){type->rank, NULL, NULL};
  out->dims = arena_copy(&function->memory, type->dims, (size_t)type->rank, sizeof(int64_t));
  if (!out->dims) return FAIL_NO_MEMORY(err);
  if (function->whole->arguments.items[w.position].constraint != HLORUN_BY_VALUE) return HLORUN_OK;
  void *contents = arena_allocate_data(&function->memory, type->byte_size);
  out->contents = contents;
  return contents ? buffer_read_now(w.buffer, contents, err) : FAIL_NO_MEMORY(err);
}

static hlorun_status find_open_arguments(dynamic_function *d, hlorun_error *err) {
  const port_list *arguments = &d->function->signature.arguments;
  brief_list unresolved = {0};
  for (int i = 0; i < arguments->count; i++) {
    const port *p = &arguments->items[i];
    open_argument open = {i, p->constraint == HLORUN_BY_VALUE};
    if (!(port_is_open(p) ? LIST_PUSH(&d->function->memory, &d->open, open)
                          : LIST_PUSH(&d->function->memory, &d->closed, i)))
      return FAIL_NO_MEMORY(err);
    if (p->constraint != HLORUN_UNCONSTRAINED)
      brief_list_add(&unresolved, "%s by %s", port_label_of(arguments, (size_t)i).text,
                     constraint_names[p->constraint]);
  }
  d->has_default = unresolved.size == 0;
  if (d->has_default || d->options.mode != HLORUN_SPECIALIZE_DISABLED) return HLORUN_OK;
  return FAIL_ARGUMENT(err,
                       "specialization is disabled, but these constraints need it: %s. Set those "
                       "types or values, or choose another mode",
                       unresolved.text);
}

// With no room for its packed weights, a large model would compile anew at each change of shape.
static size_t default_max_bytes(weight_list weights) {
  size_t bytes = DEFAULT_SPARE_BYTES;
  for (int i = 0; i < weights.count; i++)
    bytes += DEFAULT_PACKED_FORMS * weights.items[i].buffer->info.byte_size;
  return bytes;
}

static hlorun_status add_dynamic_part(hlorun_function *function, outline *o, weight_list weights,
                                      const hlorun_specialization_options *options,
                                      hlorun_error *err) {
  const hlorun_allocator *allocator = function->memory.allocator;
  dynamic_function *d = function->dynamic = memory_allocate_zeroed(allocator, 1, sizeof *d);
  if (!d) return FAIL_NO_MEMORY(err);
  d->function = function;
  d->outline = o;
  ref_retain(&o->refs);
  d->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  d->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  d->options = *options;
  d->max_count = options->max_count ? options->max_count : DEFAULT_MAX_COUNT;
  d->max_bytes = options->max_bytes ? options->max_bytes : default_max_bytes(weights);
  if (!cache_open(&d->cache, allocator, specialization_free)) return FAIL_NO_MEMORY(err);
  d->shared = block_store_create(allocator);
  d->bound = ARENA_ARRAY(&function->memory, refine_argument, function->whole->arguments.count);
  if (!d->shared || !d->bound) return FAIL_NO_MEMORY(err);
  for (int i = 0; i < weights.count; i++)
    TRY(describe_weight(function, weights.items[i], &d->bound[weights.items[i].position], err));
  return find_open_arguments(d, err);
}

static hlorun_status build_only_specialization(const dynamic_function *d, const function_spec *spec,
                                               hlorun_function **out, hlorun_error *err) {
  hlorun_program *refined = NULL;
  TRY(outline_refine(d->outline, d->bound, &refined, err));
  function_spec fixed = {refined, &refined->signatures[0], spec->flags, .weights = spec->weights};
  hlorun_status status = function_build(&fixed, out, err);
  hlorun_program_free(refined);
  return status;
}

// A device's weights are copied once for all default executables.
static hlorun_status keep_default_weights(dynamic_function *d, hlorun_error *err) {
  if (!d->has_default || d->options.mode == HLORUN_SPECIALIZE_ALWAYS) return HLORUN_OK;
  for (int i = 0; i < d->function->weights.count; i++) {
    weight w = d->function->weights.items[i];
    if (!LIST_PUSH(&d->function->memory, &d->default_weights, (weight){.position = w.position}))
      return FAIL_NO_MEMORY(err);
    TRY(buffer_bring(w.buffer, &host_memory, &d->default_weights.items[i].buffer, err));
  }
  return HLORUN_OK;
}

hlorun_status dynamic_build(outline *o, const function_spec *spec,
                            const hlorun_specialization_options *options, hlorun_function **out,
                            hlorun_error *err) {
  hlorun_function *function = NULL;
  hlorun_status status = function_new(spec, &function, err);
  if (status == HLORUN_OK) status = add_dynamic_part(function, o, spec->weights, options, err);
  if (status == HLORUN_OK && function->dynamic->open.count == 0) {
    status = build_only_specialization(function->dynamic, spec, out, err);
    hlorun_function_free(function);
    return status;
  }
  if (status == HLORUN_OK && options->mode == HLORUN_SPECIALIZE_DISABLED)
    function->engine = &eval_engine;
  for (int i = 0; status == HLORUN_OK && i < spec->weights.count; i++)
    status = function_keep_weight(function, spec->weights.items[i], err);
  if (status == HLORUN_OK) status = keep_default_weights(function->dynamic, err);
  return function_deliver(status, function, out);
}

void dynamic_free(dynamic_function *d) {
  if (!d) return;
  cache_close(&d->cache);
  for (int i = 0; i < d->default_weights.count; i++)
    hlorun_buffer_free(d->default_weights.items[i].buffer);
  block_store_release(d->shared);
  outline_release(d->outline);
  pthread_cond_destroy(&d->changed);
  pthread_mutex_destroy(&d->lock);
  memory_release(d->function->memory.allocator, d);
}

bool hlorun_function_is_dynamic(const hlorun_function *function) {
  return function && function->dynamic;
}

hlorun_constraint hlorun_function_constraint(const hlorun_function *function,
                                             size_t argument_index) {
  if (!hlorun_function_is_dynamic(function)) return HLORUN_UNCONSTRAINED;
  const port_list *arguments = &function->signature.arguments;
  if (argument_index >= (size_t)arguments->count) return HLORUN_UNCONSTRAINED;
  return arguments->items[argument_index].constraint;
}

const char *hlorun_function_constant_name(const hlorun_function *function, size_t index) {
  if (!hlorun_function_is_dynamic(function)) return NULL;
  const refine_needs *needs = &function->dynamic->outline->needs;
  return index < (size_t)needs->constant_count ? needs->constant_names[index] : NULL;
}

void hlorun_function_wait(hlorun_function *function) {
  if (!hlorun_function_is_dynamic(function)) return;
  dynamic_function *d = function->dynamic;
  pthread_mutex_lock(&d->lock);
  while (d->pending > 0) pthread_cond_wait(&d->changed, &d->lock);
  pthread_mutex_unlock(&d->lock);
}

uint64_t hlorun_function_statistic(const hlorun_function *function, hlorun_statistic statistic) {
  if (!hlorun_function_is_dynamic(function)) return 0;
  dynamic_function *d = function->dynamic;
  pthread_mutex_lock(&d->lock);
  uint64_t counts[] = {
      [HLORUN_CACHE_HITS] = d->hits,
      [HLORUN_CACHE_MISSES] = d->misses,
      [HLORUN_CACHE_EVICTIONS] = d->evictions,
      [HLORUN_CACHE_COUNT] = d->cache.count,
      [HLORUN_CACHE_BYTES] = dynamic_bytes(d),
      [HLORUN_CACHE_SHARED_BYTES] = d->shared->bytes,
      [HLORUN_COMPILATIONS] = d->compilations,
      [HLORUN_PENDING_COMPILATIONS] = d->pending,
      [HLORUN_DEFAULT_CALLS] = 0,
  };
  pthread_mutex_unlock(&d->lock);
  for (workspace *w = d->cache.readers.all; w; w = w->next) {
    counts[HLORUN_CACHE_HITS] += reader_in(w)->hits;
    counts[HLORUN_DEFAULT_CALLS] += reader_in(w)->default_calls;
  }
  return (size_t)statistic < COUNT_OF(counts) ? counts[statistic] : 0;
}
