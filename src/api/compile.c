// From a program and its compile options to a function, or to a refined program.
#include "api/donation.h"
#include "api/dynamic.h"

enum { KNOWN_FLAGS = HLORUN_FLUSH_SUBNORMALS | HLORUN_KEEP_PLAN };

// The caller's options in this release's structs. Equal keys mean equal functions.
typedef struct request {
  hlorun_program *program;
  hlorun_compile_options options;
  hlorun_specialization_options specialization;
  arena scratch;
  text_buffer key;
  outline *outline;
} request;

static hlorun_status read_arguments(request *r, hlorun_error *err) {
  size_t count = r->options.argument_count;
  hlorun_argument_setting *settings = ARENA_ARRAY(&r->scratch, hlorun_argument_setting, count);
  if (!settings) return FAIL_NO_MEMORY(err);
  TRY(READ_OPTION_LIST(hlorun_argument_setting, r->options.arguments, count, settings, err));
  for (size_t i = 0; i < count; i++)
    if (settings[i].value_size > 0) REQUIRE(settings[i].value, err);
  r->options.arguments = settings;
  return HLORUN_OK;
}

static hlorun_status read_request(request *r, const hlorun_compile_options *given,
                                  hlorun_error *err) {
  hlorun_compile_options *options = &r->options;
  TRY(READ_OPTIONS(hlorun_compile_options, given, options, err));
  TRY(check_flags(options->flags, KNOWN_FLAGS, err));
  if (options->donated_count > 0) REQUIRE(options->donated, err);
  if (options->argument_count > 0) REQUIRE(options->arguments, err);
  if (options->constant_count > 0) REQUIRE(options->constants, err);
  for (size_t i = 0; i < options->constant_count; i++) REQUIRE(options->constants[i].name, err);
  TRY(READ_OPTIONS(hlorun_specialization_options, options->specialization, &r->specialization,
                   err));
  if ((unsigned)r->specialization.mode > HLORUN_SPECIALIZE_DISABLED)
    return FAIL_ARGUMENT(err, "mode %d is not one of hlorun_specialization_mode",
                         (int)r->specialization.mode);
  return options->argument_count > 0 ? read_arguments(r, err) : HLORUN_OK;
}

static void add_word(text_buffer *key, uint64_t word) {
  text_append_bytes(key, &word, sizeof word);
}

static void add_bytes(text_buffer *key, const void *bytes, size_t size) {
  add_word(key, bytes ? size : UINT64_MAX);
  if (bytes) text_append_bytes(key, bytes, size);
}

static void add_text(text_buffer *key, const char *text) {
  add_bytes(key, text, text ? strlen(text) : 0);
}

// What decides the refined program.
static void add_settings(text_buffer *key, const hlorun_compile_options *options) {
  add_text(key, options->entry);
  add_word(key, options->argument_count);
  for (size_t i = 0; i < options->argument_count; i++) {
    const hlorun_argument_setting *setting = &options->arguments[i];
    add_text(key, setting->name);
    add_word(key, setting->position);
    add_text(key, setting->type);
    add_bytes(key, setting->value, setting->value_size);
    add_word(key, setting->constraint);
  }
  add_word(key, options->constant_count);
  for (size_t i = 0; i < options->constant_count; i++) {
    add_text(key, options->constants[i].name);
    add_word(key, (uint64_t)options->constants[i].value);
  }
}

// All else that a function depends on. A new option belongs here, or in add_settings.
static void add_other_options(text_buffer *key, const request *r) {
  const hlorun_specialization_options *s = &r->specialization;
  add_word(key, r->options.flags);
  add_word(key, call_registry_generation(r->program->client->context.calls));
  add_bytes(key, r->options.donated, r->options.donated_count * sizeof(size_t));
  uint64_t words[] = {s->mode,
                      s->max_count,
                      s->max_bytes,
                      (uintptr_t)s->run_task,
                      (uintptr_t)s->listen,
                      (uintptr_t)s->user_data};
  text_append_bytes(key, words, sizeof words);
}

// The options count positions in the entry, which has the arguments that are set too.
static hlorun_status renumber_donated(request *r, size_t *out, hlorun_error *err) {
  const outline *o = r->outline;
  size_t *positions = ARENA_ARRAY(&r->scratch, size_t, o->entry->arguments.count);
  if (!positions) return FAIL_NO_MEMORY(err);
  for (int i = 0, left = 0; i < o->entry->arguments.count; left += !o->known[i++].contents)
    positions[i] = (size_t)left;
  for (size_t i = 0; i < r->options.donated_count; i++) {
    size_t index = r->options.donated[i];
    TRY(port_check_index(o->entry, index, err));
    if (o->known[index].contents)
      return FAIL_ARGUMENT(err, "%s is set to a constant, and so cannot be donated",
                           port_label_of(&o->entry->arguments, index).text);
    out[i] = positions[index];
  }
  return HLORUN_OK;
}

static hlorun_status pair_donors(request *r, const hlorun_signature *whole, const int **out,
                                 hlorun_error *err) {
  size_t *donated = ARENA_ARRAY(&r->scratch, size_t, r->options.donated_count);
  int *donors = ARENA_ARRAY(&r->scratch, int, whole->results.count);
  if (!donated || !donors) return FAIL_NO_MEMORY(err);
  TRY(renumber_donated(r, donated, err));
  *out = donors;
  return donation_pair(whole, donated, r->options.donated_count, &r->scratch, donors, err);
}

static const port *first_open_port(const outline *o) {
  const port_list *arguments = &o->signature.arguments;
  for (int i = 0; i < arguments->count; i++)
    if (port_is_open(&arguments->items[i])) return &arguments->items[i];
  return NULL;
}

static hlorun_status build_static(request *r, hlorun_program *program,
                                  const hlorun_signature *whole, hlorun_function **out,
                                  hlorun_error *err) {
  function_spec spec = {program, whole, .flags = r->options.flags};
  TRY(pair_donors(r, whole, &spec.donors, err));
  return function_build(&spec, out, err);
}

// Each specialization pairs anew, since sizes decide what fits. Marks tell it what to prefer.
static hlorun_status build_dynamic(request *r, hlorun_function **out, hlorun_error *err) {
  hlorun_signature *whole = &r->outline->signature;
  function_spec spec = {r->program, whole, .flags = r->options.flags};
  TRY(pair_donors(r, whole, &spec.donors, err));
  for (int i = 0; i < whole->results.count; i++) {
    if (spec.donors[i] < 0) continue;
    whole->arguments.items[spec.donors[i]].aliased_result = i;
    whole->arguments.items[spec.donors[i]].donated = true;
  }
  return dynamic_build(r->outline, &spec, &r->specialization, out, err);
}

static hlorun_status build(request *r, hlorun_function **out, hlorun_error *err) {
  TRY(outline_create(r->program, &r->options, &r->outline, err));
  if (!r->outline->changes_entry) return build_static(r, r->program, r->outline->entry, out, err);
  if (first_open_port(r->outline)) return build_dynamic(r, out, err);
  hlorun_program *refined = NULL;
  TRY(outline_refine(r->outline, NULL, &refined, err));
  hlorun_status status = build_static(r, refined, &refined->signatures[0], out, err);
  hlorun_program_free(refined);
  return status;
}

static void release_function(void *handle) { hlorun_function_free(handle); }

static hlorun_status find_or_build(request *r, hlorun_function **out, hlorun_error *err) {
  add_settings(&r->key, &r->options);
  add_other_options(&r->key, r);
  if (r->key.failed) return FAIL_NO_MEMORY(err);
  registry *loaded = &r->program->client->loaded;
  registry_entry listing = {r->program->listing.fingerprint, &r->program->listing, r->key.data,
                            r->key.size, .release = release_function};
  *out = registry_find(loaded, &listing, false);
  if (*out) return HLORUN_OK;

  hlorun_function *function = NULL;
  TRY(build(r, &function, err));
  listing.key = arena_copy(&function->memory, r->key.data, r->key.size, 1);
  if (!listing.key) return function_deliver(FAIL_NO_MEMORY(err), function, out);
  listing.refs = &function->refs;
  function->listing = listing;
  registry_add(loaded, &function->listing, false);
  *out = function;
  return HLORUN_OK;
}

static request new_request(hlorun_program *program) {
  const hlorun_allocator *allocator = program->client->context.allocator;
  return (request){program, .scratch = {.allocator = allocator}, .key = {.allocator = allocator}};
}

static void free_request(request *r) {
  outline_release(r->outline);
  arena_free(&r->scratch);
  text_free(&r->key);
}

hlorun_status hlorun_program_compile(hlorun_program *program, const hlorun_compile_options *options,
                                     hlorun_function **out, hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(program, err);
  request r = new_request(program);
  hlorun_status status = read_request(&r, options, err);
  if (status == HLORUN_OK) status = find_or_build(&r, out, err);
  free_request(&r);
  return status;
}

static hlorun_status refine(request *r, hlorun_program **out, hlorun_error *err) {
  TRY(outline_create(r->program, &r->options, &r->outline, err));
  const port *open = first_open_port(r->outline);
  if (open)
    return FAIL_ARGUMENT(
        err,
        tensor_is_static(&open->info)
            ? "the program depends on the value of %s, a %s: set that value"
            : "%s is still %s: set its type, or its dimension variables",
        port_label_of(&r->outline->signature.arguments, (size_t)open->position).text,
        tensor_type_name(&open->info).text);
  digest source = r->program->listing.fingerprint;
  add_bytes(&r->key, &source, sizeof source);
  add_settings(&r->key, &r->options);
  if (r->key.failed) return FAIL_NO_MEMORY(err);
  TRY(outline_refine(r->outline, NULL, out, err));
  program_list(*out, digest_of(r->key.data, r->key.size, MADE_BY_REFINING), "", false);
  return HLORUN_OK;
}

hlorun_status hlorun_program_refine(hlorun_program *program, const hlorun_compile_options *options,
                                    hlorun_program **out, hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(program, err);
  request r = new_request(program);
  hlorun_status status = read_request(&r, options, err);
  if (status == HLORUN_OK) status = refine(&r, out, err);
  free_request(&r);
  return status;
}
