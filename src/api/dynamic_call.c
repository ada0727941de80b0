// From the inputs of a call to their specialization. A hit whose workspace is there takes no
// lock and allocates nothing.
#include "api/call.h"
#include "api/dynamic.h"

enum { FIRST_KEY_CAPACITY = 64 };

// The caller has checked the buffers' handles, but nothing about shapes and pointers.
static hlorun_status shape_of(const port_list *arguments, const call *c, int index,
                              hlorun_shape *out, hlorun_error *err) {
  const hlorun_tensor_info *info =
      c->on_buffers ? &c->inputs[index]->info : &arguments->items[index].info;
  *out = (hlorun_shape){info->rank, info->dims};
  if (c->on_buffers) return HLORUN_OK;
  if (c->options.input_shapes) {
    *out = c->options.input_shapes[index];
    if ((unsigned)out->rank <= IR_MAX_RANK && (out->dims || out->rank == 0)) return HLORUN_OK;
    return port_check_shape(arguments, (size_t)index, *out, err);
  }
  if (tensor_is_static(info)) return HLORUN_OK;
  return FAIL_ARGUMENT(err, "%s is %s: give input_shapes in the call's options, or pass buffers",
                       port_label_of(arguments, (size_t)index).text, tensor_type_name(info).text);
}

static hlorun_status check_input(const port_list *arguments, const call *c, int index,
                                 hlorun_error *err) {
  if (c->on_buffers) return port_check_fits(arguments, (size_t)index, &c->inputs[index]->info, err);
  hlorun_shape shape;
  TRY(shape_of(arguments, c, index, &shape, err));
  return port_check_shape(arguments, (size_t)index, shape, err);
}

static bool grow_key(const dynamic_function *d, cache_reader *reader, size_t used, size_t needed) {
  const hlorun_allocator *allocator = d->cache.readers.allocator;
  size_t capacity = 2 * needed + FIRST_KEY_CAPACITY;
  int64_t *key = memory_allocate_zeroed(allocator, capacity, sizeof *key);
  if (!key) return false;
  if (used > 0) memcpy(key, reader->key, used * sizeof *key);
  memory_release(allocator, reader->key);
  reader->key = key;
  reader->key_capacity = capacity;
  return true;
}

static bool reserve_key(const dynamic_function *d, cache_reader *reader, size_t used, size_t more) {
  return used + more <= reader->key_capacity || grow_key(d, reader, used, used + more);
}

static hlorun_status add_contents(const dynamic_function *d, cache_reader *reader, const call *c,
                                  int index, hlorun_shape shape, size_t *count, hlorun_error *err) {
  const port_list *arguments = &d->function->signature.arguments;
  hlorun_tensor_info type = arguments->items[index].info;
  TRY(check_input(arguments, c, index, err));
  if (type.byte_size == 0) TRY(tensor_info_reshape(&type, shape.rank, shape.dims, err));
  size_t words = words_for(type.byte_size);
  if (words == 0) return HLORUN_OK;
  if (!reserve_key(d, reader, *count, words)) return FAIL_NO_MEMORY(err);
  int64_t *contents = reader->key + *count;
  contents[words - 1] = 0;
  *count += words;
  if (c->on_buffers) return buffer_read_now(c->inputs[index], contents, err);
  if (!c->input_pointers || !c->input_pointers[index])
    return FAIL_ARGUMENT(err, "%s is constrained by value, but its contents are NULL",
                         port_label_of(arguments, (size_t)index).text);
  memcpy(contents, c->input_pointers[index], type.byte_size);
  return HLORUN_OK;
}

// Quick rather than strong, as whole keys are compared.
HOT_INLINE uint64_t absorb(uint64_t hash, int64_t word) {
  return (hash << 11 | hash >> 53) + (uint64_t)word;
}

HOT_INLINE uint64_t finish_hash(uint64_t hash) { return hash_mix(0, hash ^ hash >> 32); }

static hlorun_status make_key(const dynamic_function *d, cache_reader *reader, const call *c,
                              cache_key *out, hlorun_error *err) {
  const port_list *arguments = &d->function->signature.arguments;
  size_t count = 0;
  uint64_t hash = 0;
  for (int i = 0; i < d->open.count; i++) {
    open_argument open = d->open.items[i];
    hlorun_shape shape;
    TRY(shape_of(arguments, c, open.index, &shape, err));
    if (!reserve_key(d, reader, count, 1 + (size_t)shape.rank)) return FAIL_NO_MEMORY(err);
    size_t first = count + 1;
    reader->key[count++] = shape.rank;
    for (int k = 0; k < shape.rank; k++) reader->key[count++] = shape.dims[k];
    if (open.by_value) TRY(add_contents(d, reader, c, open.index, shape, &count, err));
    for (size_t k = first; k < count; k++) hash = absorb(hash, reader->key[k]);
  }
  *out = (cache_key){reader->key, count, finish_hash(hash)};
  return HLORUN_OK;
}

// The same key, for the usual call: one of plain shapes, which fit the room that is there already.
HOT_INLINE bool make_key_quickly(const dynamic_function *d, const cache_reader *reader,
                                 const call *c, cache_key *out) {
  hlorun_buffer *const *buffers = c->on_buffers ? c->inputs : NULL;
  const hlorun_shape *shapes = c->options.input_shapes;
  if (!reader->key || (!buffers && !shapes)) return false;
  int64_t *word = reader->key, *end = word + reader->key_capacity;
  uint64_t hash = 0;
  for (const open_argument *open = d->open.items, *last = open + d->open.count; open < last;
       open++) {
    const hlorun_tensor_info *info = buffers ? &buffers[open->index]->info : NULL;
    hlorun_shape shape = buffers ? (hlorun_shape){info->rank, info->dims} : shapes[open->index];
    if (open->by_value || (size_t)shape.rank >= (size_t)(end - word) || !shape.dims) return false;
    *word++ = shape.rank;
    for (int k = 0; k < shape.rank; k++) hash = absorb(hash, *word++ = shape.dims[k]);
  }
  *out = (cache_key){reader->key, (size_t)(word - reader->key), finish_hash(hash)};
  return true;
}

// Inputs that cannot be right are refused first, so that they neither compile nor evict anything.
static hlorun_status obtain(dynamic_function *d, const call *c, const cache_key *key, want wanted,
                            obtained *out, hlorun_error *err) {
  const port_list *arguments = &d->function->signature.arguments;
  for (int i = 0; i < arguments->count; i++) TRY(check_input(arguments, c, i, err));
  return specialization_obtain(d, key, wanted, c->options.user_data, out, err);
}

// Scratch memory may take half of the cache's bytes. Beyond that, allocating it for each call costs
// less than compiling again what it would evict.
static hlorun_status run_on_new_scratch(dynamic_function *d, cache_reader *reader,
                                        hlorun_function *chosen, const call *c, hlorun_error *err) {
  size_t size = chosen->workspaces.size;
  cache_release_scratch(&d->cache, reader);
  char *memory = memory_allocate(d->cache.readers.allocator, size);
  if (!memory) return FAIL_NO_WORKSPACE(err, size);
  hlorun_status status = call_static(chosen, c, memory, err);
  cache_leave(reader);
  cache_keep_scratch(&d->cache, reader, memory, size, d->max_bytes / 2);
  if (reader->scratch) specialization_make_room(d);
  return status;
}

HOT_INLINE hlorun_status run(dynamic_function *d, cache_reader *reader, hlorun_function *chosen,
                             const call *c, hlorun_error *err) {
  if (chosen->flags & FUNCTION_IS_INTERIM) count_one(&reader->default_calls);
  // The shapes in the key are known to match. The others are not, where the caller states them.
  for (int i = 0; !c->on_buffers && i < d->closed.count; i++)
    TRY(call_check_shape(chosen, c, d->closed.items[i], err));
  if (c->options.workspace && !(chosen->flags & FUNCTION_IS_INTERIM)) {
    TRY(call_check_workspace(chosen, c, err));
    return call_static(chosen, c, c->options.workspace, err);
  }
  if (reader->scratch_size < chosen->workspaces.size)
    return run_on_new_scratch(d, reader, chosen, c, err);
  return call_static(chosen, c, reader->scratch, err);
}

static hlorun_status run_after_miss(dynamic_function *d, cache_reader *reader, const call *c,
                                    const cache_key *key, hlorun_error *err) {
  obtained found = {0};
  cache_leave(reader);
  TRY(obtain(d, c, key, WANT_ANSWER, &found, err));
  hlorun_status status = run(d, reader, found.function, c, err);
  hlorun_function_free(found.function);
  return status;
}

HOT_INLINE hlorun_status find_and_run(dynamic_function *d, cache_reader *reader, const call *c,
                                      hlorun_error *err) {
  cache_key key;
  if (!make_key_quickly(d, reader, c, &key)) TRY(make_key(d, reader, c, &key, err));
  specialization *s = (specialization *)cache_enter(&d->cache, reader, &key);
  hlorun_function *ready = s ? atomic_load_explicit(&s->ready, memory_order_acquire) : NULL;
  if (!ready) return run_after_miss(d, reader, c, &key, err);
  count_one(&reader->hits);
  cache_touch(&d->cache, &s->entry);
  return run(d, reader, ready, c, err);
}

hlorun_status call_dynamic(hlorun_function *function, const call *c, hlorun_error *err) {
  workspace *w = workspace_borrow(&function->dynamic->cache.readers);
  if (!w) return FAIL_NO_MEMORY(err);
  hlorun_status status = find_and_run(function->dynamic, reader_in(w), c, err);
  workspace_return(w);
  return status;
}

static hlorun_status obtain_for_shapes(hlorun_function *function, const hlorun_shape *shapes,
                                       const void *const *values, size_t count, want wanted,
                                       obtained *out, hlorun_error *err) {
  const hlorun_signature *signature = &function->signature;
  call c = {.input_pointers = values, .options = {.input_shapes = shapes}};
  if (count != (size_t)signature->arguments.count)
    return FAIL_ARGUMENT(err, "give one shape for each of the %d arguments of %.200s, not %zu",
                         signature->arguments.count, signature->source->name, count);
  dynamic_function *d = function->dynamic;
  if (!d) {
    for (size_t i = 0; i < count; i++) TRY(check_input(&signature->arguments, &c, (int)i, err));
    out->function = function;
    ref_retain(&function->refs);
    return HLORUN_OK;
  }
  workspace *w = workspace_borrow(&d->cache.readers);
  if (!w) return FAIL_NO_MEMORY(err);
  cache_leave(reader_in(w));
  cache_key key;
  hlorun_status status = make_key(d, reader_in(w), &c, &key, err);
  if (status == HLORUN_OK) status = obtain(d, &c, &key, wanted, out, err);
  workspace_return(w);
  return status;
}

hlorun_status hlorun_function_specialize(hlorun_function *function, const hlorun_shape *shapes,
                                         const void *const *values, size_t count,
                                         hlorun_function **out, hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(function, err);
  obtained found = {0};
  TRY(obtain_for_shapes(function, shapes, values, count, WANT_COMPILED, &found, err));
  // A function of its own over the same code, or the cache would be left with its workspaces.
  hlorun_status status = hlorun_function_bind(found.function, NULL, NULL, 0, out, err);
  hlorun_function_free(found.function);
  return status;
}

// The signature belongs to a function: the static one, or one that has nothing but a signature.
hlorun_status hlorun_function_infer(hlorun_function *function, const hlorun_shape *shapes,
                                    const void *const *values, size_t count, hlorun_signature **out,
                                    hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(function, err);
  obtained found = {0};
  TRY(obtain_for_shapes(function, shapes, values, count, WANT_TYPES, &found, err));
  hlorun_status status = HLORUN_OK;
  if (found.refined) {
    function_spec spec = {found.refined, &found.refined->signatures[0],
                          .weights = function->weights};
    status = function_new(&spec, &found.function, err);
    hlorun_program_free(found.refined);
  }
  if (status == HLORUN_OK) {
    *out = &found.function->signature;
  } else {
    hlorun_function_free(found.function);
  }
  return status;
}

void hlorun_signature_free(hlorun_signature *signature) {
  if (signature)
    hlorun_function_free(
        (hlorun_function *)((char *)signature - offsetof(hlorun_function, signature)));
}
