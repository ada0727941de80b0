// Programs: loading, and what can be asked before compiling.
#include "api/program.h"

#include "base/file.h"
#include "read/read.h"

// A program's signatures may hold a tensor for each of its bytes, and this many more.
enum { SPARE_SIGNATURE_BUDGET = 1 << 16 };

static hlorun_status fill_program(hlorun_program *program, const void *bytes, size_t size,
                                  const char *name, hlorun_error *err) {
  ir_module *module = &program->module;
  TRY(read_program(module, size > 0 ? bytes : "", size, name, err));
  program->signatures = ARENA_ARRAY(&module->memory, hlorun_signature, module->functions.count);
  if (!program->signatures) return FAIL_NO_MEMORY(err);
  int64_t budget = (int64_t)size + SPARE_SIGNATURE_BUDGET;
  for (int i = 0; i < module->functions.count; i++)
    TRY(signature_build(&program->signatures[i], module->functions.items[i], &module->memory,
                        &budget, err));
  return usage_count(module, &program->usage, err);
}

static hlorun_status load(hlorun_client *client, const void *bytes, size_t size,
                          const hlorun_load_options *options, hlorun_program **out,
                          hlorun_error *err) {
  hlorun_program *program = client_new_handle(client, sizeof *program);
  if (!program) return FAIL_NO_MEMORY(err);
  program->client = client;
  program->module.memory.allocator = client->context.allocator;

  fenv_t found = enter_default_float_environment();
  hlorun_status status = fill_program(program, bytes, size, options->name, err);
  fesetenv(&found);
  if (status != HLORUN_OK) {
    hlorun_program_free(program);
    return status;
  }
  *out = program;
  return HLORUN_OK;
}

hlorun_status hlorun_program_load(hlorun_client *client, const void *bytes, size_t size,
                                  const hlorun_load_options *options, hlorun_program **out,
                                  hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(client, err);
  if (size > 0) REQUIRE(bytes, err);
  hlorun_load_options chosen;
  TRY(READ_OPTIONS(hlorun_load_options, options, &chosen, err));
  return load(client, bytes, size, &chosen, out, err);
}

hlorun_status hlorun_program_load_file(hlorun_client *client, const char *path,
                                       const hlorun_load_options *options, hlorun_program **out,
                                       hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(client, err);
  REQUIRE(path, err);
  hlorun_load_options chosen;
  TRY(READ_OPTIONS(hlorun_load_options, options, &chosen, err));
  if (!chosen.name) chosen.name = path;

  file_contents file = {.allocator = client->context.allocator};
  hlorun_status status = file_read(path, &file, err);
  if (status == HLORUN_OK) status = load(client, file.data, file.size, &chosen, out, err);
  memory_release(file.allocator, file.data);
  return status;
}

void hlorun_program_free(hlorun_program *program) {
  if (!program || !ref_release(&program->refs)) return;
  arena_free(&program->module.memory);
  client_free_handle(program->client, program);
}

size_t hlorun_program_function_count(const hlorun_program *program) {
  return (size_t)program->module.functions.count;
}

const hlorun_signature *hlorun_program_signature(const hlorun_program *program, size_t index) {
  return index < hlorun_program_function_count(program) ? &program->signatures[index] : NULL;
}

static const ir_function *only_public_function(const ir_module *module) {
  const ir_function *found = NULL;
  for (int i = 0; i < module->functions.count; i++) {
    if (!module->functions.items[i]->is_public) continue;
    if (found) return NULL;
    found = module->functions.items[i];
  }
  return found;
}

static hlorun_status refuse_entry(const ir_module *module, const char *name, hlorun_error *err) {
  if (module->functions.count == 0)
    return FAIL(err, HLORUN_NOT_FOUND, NO_LOC, "the program has no functions");
  brief_list names = {0};
  for (int i = 0; i < module->functions.count; i++)
    brief_list_add(&names, "%s", module->functions.items[i]->name);
  return FAIL(err, HLORUN_NOT_FOUND, NO_LOC,
              "the program has no function named \"%.200s\": choose the entry from %s",
              name ? name : "main", names.text);
}

hlorun_status hlorun_program_find_signature(const hlorun_program *program, const char *name,
                                            const hlorun_signature **out, hlorun_error *err) {
  REQUIRE_OUT(out, err);
  REQUIRE(program, err);
  const ir_function *found = ir_find_function(&program->module, name ? name : "main");
  if (!found && !name) found = only_public_function(&program->module);
  if (!found) return refuse_entry(&program->module, name, err);
  *out = &program->signatures[found->index];
  return HLORUN_OK;
}

size_t hlorun_program_usage_count(const hlorun_program *program) {
  return (size_t)program->usage.count;
}

const hlorun_usage *hlorun_program_usage(const hlorun_program *program, size_t index) {
  return index < hlorun_program_usage_count(program) ? &program->usage.items[index] : NULL;
}
