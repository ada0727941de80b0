// Loading programs, finding them again, and unloading them.
#include <inttypes.h>

#include "api/argument_order.h"
#include "api/program.h"
#include "base/file.h"
#include "read/read.h"

// A program's signatures may hold a tensor for each of its bytes, and this many more.
enum { SPARE_SIGNATURE_BUDGET = 1 << 16 };

static void release_program(void *handle) { hlorun_program_free(handle); }

void program_list(hlorun_program *program, digest fingerprint, const char *name, bool keep) {
  program->listing = (registry_entry){fingerprint, .key = name, .key_size = strlen(name),
                                      .refs = &program->refs, .release = release_program};
  registry_add(&program->client->loaded, &program->listing, keep);
}

// `place` is what messages call the program.
static hlorun_status read_into(hlorun_program *program, const file_contents *file,
                               const char *place, const hlorun_load_options *options,
                               hlorun_error *err) {
  fenv_t found = enter_default_float_environment();
  hlorun_status status = read_program_file(&program->module, file, place, err);
  fesetenv(&found);
  TRY(status);
  TRY(argument_order_apply(options, &program->module, place, err));
  return program_describe(program, (int64_t)file->size + SPARE_SIGNATURE_BUDGET, err);
}

static hlorun_status find_or_read(hlorun_client *client, const file_contents *file,
                                  const char *path, const hlorun_load_options *options,
                                  hlorun_program **out, hlorun_error *err) {
  bool keep = options->flags & HLORUN_KEEP_LOADED;
  const char *name = options->name ? options->name : "";
  registry_entry wanted = {digest_of(file->data, file->size, LOADED_FROM_BYTES), .key = name,
                           .key_size = strlen(name)};
  TRY(argument_order_digest(options, &wanted.fingerprint, err));
  *out = registry_find(&client->loaded, &wanted, keep);
  if (*out) return HLORUN_OK;

  hlorun_program *program = program_new(client);
  if (!program) return FAIL_NO_MEMORY(err);
  hlorun_status status = read_into(program, file, options->name ? name : path, options, err);
  if (status == HLORUN_OK) {
    name = arena_copy_string(&program->module.memory, name, wanted.key_size);
    if (!name) status = FAIL_NO_MEMORY(err);
  }
  if (status == HLORUN_OK) program_list(program, wanted.fingerprint, name, keep);
  return program_deliver(status, program, out);
}

static hlorun_status read_load_options(const hlorun_load_options *given, arena *scratch,
                                       hlorun_load_options *options, hlorun_error *err) {
  TRY(READ_OPTIONS(hlorun_load_options, given, options, err));
  TRY(check_flags(options->flags, HLORUN_KEEP_LOADED, err));
  size_t count = options->argument_count;
  if (count == 0) return HLORUN_OK;
  REQUIRE(options->arguments, err);
  hlorun_argument_source *sources = ARENA_ARRAY(scratch, hlorun_argument_source, count);
  if (!sources) return FAIL_NO_MEMORY(err);
  TRY(READ_OPTION_LIST(hlorun_argument_source, options->arguments, count, sources, err));
  options->arguments = sources;
  return HLORUN_OK;
}

static hlorun_status load(hlorun_client *client, const file_contents *file, const char *path,
                          const hlorun_load_options *given, hlorun_program **out,
                          hlorun_error *err) {
  arena scratch = {.allocator = client->context.allocator};
  hlorun_load_options options;
  hlorun_status status = read_load_options(given, &scratch, &options, err);
  if (status == HLORUN_OK) status = find_or_read(client, file, path, &options, out, err);
  arena_free(&scratch);
  return status;
}

hlorun_status hlorun_program_load(hlorun_client *client, const void *bytes, size_t size,
                                  const hlorun_load_options *options, hlorun_program **out,
                                  hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(client, err);
  if (size > 0) REQUIRE(bytes, err);
  return load(client, &(file_contents){.data = (char *)bytes, .size = size}, NULL, options, out,
              err);
}

hlorun_status hlorun_program_load_file(hlorun_client *client, const char *path,
                                       const hlorun_load_options *options, hlorun_program **out,
                                       hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(client, err);
  REQUIRE(path, err);
  file_contents file = {.allocator = client->context.allocator};
  hlorun_status status = open_program_file(path, &file, err);
  if (status == HLORUN_OK) status = load(client, &file, path, options, out, err);
  file_release(&file);
  return status;
}

hlorun_status program_adopt(hlorun_client *client, ir_module *module, hlorun_program **out,
                            hlorun_error *err) {
  *out = NULL;
  hlorun_program *program = program_new(client);
  if (program) {
    program->module = *module;
  } else {
    arena_free(&module->memory);
  }
  *module = (ir_module){.memory = {.allocator = client->context.allocator}};
  if (!program) return FAIL_NO_MEMORY(err);

  text_buffer text = program_text(program);
  hlorun_status status =
      text.failed ? FAIL_NO_MEMORY(err)
                  : program_describe(program, (int64_t)text.size + SPARE_SIGNATURE_BUDGET, err);
  if (status == HLORUN_OK)
    program_list(program, digest_of(text.data, text.size, BUILT_IN_MEMORY), "", false);
  text_free(&text);
  return program_deliver(status, program, out);
}

static hlorun_status refuse_fingerprint(hlorun_fingerprint fingerprint, hlorun_error *err) {
  return FAIL(err, HLORUN_NOT_FOUND, NO_LOC,
              "the client has no program with the fingerprint %016" PRIx64 "%016" PRIx64
              ": one stays loaded while it has a handle, or with HLORUN_KEEP_LOADED",
              fingerprint.high, fingerprint.low);
}

hlorun_status hlorun_client_find_program(hlorun_client *client, hlorun_fingerprint fingerprint,
                                         hlorun_program **out, hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(client, err);
  registry_entry wanted = {.fingerprint = {fingerprint.high, fingerprint.low}};
  *out = registry_find(&client->loaded, &wanted, false);
  return *out ? HLORUN_OK : refuse_fingerprint(fingerprint, err);
}

hlorun_status hlorun_client_unload(hlorun_client *client, hlorun_fingerprint fingerprint,
                                   hlorun_error *err) {
  REQUIRE(client, err);
  bool found = registry_forget(&client->loaded, &(digest){fingerprint.high, fingerprint.low});
  return found ? HLORUN_OK : refuse_fingerprint(fingerprint, err);
}
