// Programs: their life, and what can be asked before compiling.
#include "api/program.h"

#include "ir/print.h"

hlorun_program *program_new(hlorun_client *client) {
  hlorun_program *program = client_new_handle(client, sizeof *program);
  if (!program) return NULL;
  program->client = client;
  program->module.memory.allocator = client->context.allocator;
  return program;
}

hlorun_status program_describe(hlorun_program *program, int64_t budget, hlorun_error *err) {
  ir_module *module = &program->module;
  program->signatures = ARENA_ARRAY(&module->memory, hlorun_signature, module->functions.count);
  if (!program->signatures) return FAIL_NO_MEMORY(err);
  for (int i = 0; i < module->functions.count; i++) {
    ir_function *function = module->functions.items[i];
    hlorun_signature *signature = &program->signatures[i];
    TRY(signature_build(signature, function, &module->memory, &budget, err));
    if (strcmp(function->name, "main") == 0) signature->exported = module->exported;
    TRY(signature_list_full(signature, &module->memory, err));
  }
  return usage_count(module, &program->usage, err);
}

hlorun_status program_deliver(hlorun_status status, hlorun_program *program, hlorun_program **out) {
  if (status == HLORUN_OK) {
    *out = program;
  } else {
    hlorun_program_free(program);
  }
  return status;
}

void hlorun_program_free(hlorun_program *program) {
  if (!program || !ref_release(&program->refs)) return;
  hlorun_program *source = program->source;
  registry_remove(&program->client->loaded, &program->listing);
  arena_free(&program->module.memory);
  client_free_handle(program->client, program);
  hlorun_program_free(source);
}

hlorun_fingerprint hlorun_program_fingerprint(const hlorun_program *program) {
  if (!program) return (hlorun_fingerprint){0};
  return (hlorun_fingerprint){program->listing.fingerprint.high, program->listing.fingerprint.low};
}

text_buffer program_text(const hlorun_program *program) {
  text_buffer text = {.allocator = program->client->context.allocator};
  fenv_t found = enter_default_float_environment();
  ir_print_module(&text, &program->module);
  fesetenv(&found);
  return text;
}

hlorun_status hlorun_program_print(const hlorun_program *program,
                                   bool (*write)(void *user_data, const char *text, size_t size),
                                   void *user_data, hlorun_error *err) {
  REQUIRE(program, err);
  REQUIRE(write, err);
  text_buffer text = program_text(program);
  hlorun_status status = text.failed ? FAIL_NO_MEMORY(err) : HLORUN_OK;
  if (status == HLORUN_OK && !write(user_data, text.data, text.size))
    status = FAIL(err, HLORUN_SYSTEM_ERROR, NO_LOC, "the program's text could not be written");
  text_free(&text);
  return status;
}

size_t hlorun_program_function_count(const hlorun_program *program) {
  return program ? (size_t)program->module.functions.count : 0;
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
  return program ? (size_t)program->usage.count : 0;
}

const hlorun_usage *hlorun_program_usage(const hlorun_program *program, size_t index) {
  return index < hlorun_program_usage_count(program) ? &program->usage.items[index] : NULL;
}
