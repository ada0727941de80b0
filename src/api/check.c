// Runs a program's tests through the public calls, so that every engine takes them alike.
#include "hlorun/check.h"

#include "api/program.h"
#include "check/harness.h"
#include "passes/regions.h"

// All that one test owns.
typedef struct test_run {
  arena memory;
  test_harness harness;
  hlorun_program *program;
  hlorun_function *function;
  hlorun_buffer **inputs, **outputs;
  size_t input_count, output_count;
} test_run;

static hlorun_status build_program(test_run *r, const hlorun_program *source,
                                   const ir_function *test, uint64_t flags, hlorun_error *err) {
  if (test->body->arg_count > 0)
    return FAIL(err, HLORUN_INVALID_INPUT, test->loc.text,
                "the test @%s takes arguments; make them constants, or call it from a function "
                "that takes none",
                test->name);
  hlorun_program *program = r->program = program_new(source->client);
  if (!program) return FAIL_NO_MEMORY(err);
  ir_module *module = &program->module;
  TRY(harness_build(&source->module, test, !(flags & HLORUN_CHECK_FOLD_CONSTANTS), module,
                    &r->harness, err));
  return program_describe(program, INT64_MAX, err);
}

static hlorun_status call(test_run *r, hlorun_error *err) {
  size_t input_count = (size_t)r->harness.constants.count;
  size_t output_count = hlorun_signature_result_count(hlorun_function_signature(r->function));
  r->inputs = ARENA_ARRAY(&r->memory, hlorun_buffer *, input_count);
  r->outputs = ARENA_ARRAY(&r->memory, hlorun_buffer *, output_count);
  if (!r->inputs || !r->outputs) return FAIL_NO_MEMORY(err);
  r->input_count = input_count;
  r->output_count = output_count;
  for (size_t i = 0; i < input_count; i++) {
    const ir_value *constant = r->harness.constants.items[i]->results[0];
    const void *data = expand_constant(&r->memory, constant);
    if (r->memory.failed) return FAIL_NO_MEMORY(err);
    TRY(hlorun_buffer_create(r->program->client, constant->type->dtype, constant->type->rank,
                             constant->type->dims, data, &r->inputs[i], err));
  }
  return hlorun_function_call_buffers(r->function, r->inputs, input_count, r->outputs, output_count,
                                      NULL, err);
}

static hlorun_status compare(test_run *r, const ir_op *check, hlorun_buffer *const *operands,
                             hlorun_error *err) {
  check_request request = {
      .target = check->attrs.call.name, .tolerances = check->attrs.others, .loc = check->loc.text};
  for (int i = 0; i < 2; i++) {
    request.types[i] = hlorun_buffer_info(operands[i]);
    void *data = arena_allocate_data(&r->memory, request.types[i]->byte_size);
    if (!data) return FAIL_NO_MEMORY(err);
    TRY(hlorun_buffer_read(operands[i], data, request.types[i]->byte_size, err));
    request.data[i] = data;
  }
  return check_compare(&request, err);
}

static hlorun_status run_test(test_run *r, const hlorun_program *source, const ir_function *test,
                              uint64_t flags, hlorun_error *err) {
  TRY(build_program(r, source, test, flags, err));
  hlorun_compile_options options = {.struct_size = sizeof options, .entry = test->name};
  TRY(hlorun_program_compile(r->program, &options, &r->function, err));
  TRY(call(r, err));
  for (ptrdiff_t i = 0; i < r->harness.checks.count; i++)
    TRY(compare(r, r->harness.checks.items[i], &r->outputs[2 * i], err));
  return HLORUN_OK;
}

static hlorun_status run_and_report(const hlorun_program *source, const ir_function *test,
                                    const hlorun_check_options *options, hlorun_error *err) {
  test_run r = {.memory = {.allocator = source->client->context.allocator}};
  hlorun_error why;
  fenv_t found = enter_default_float_environment();
  hlorun_status status = run_test(&r, source, test, options->flags, &why);
  fesetenv(&found);
  hlorun_test_outcome outcome = {
      .function = test->name,
      .failure = status == HLORUN_OK ? NULL : &why,
      .check_count = (size_t)r.harness.checks.count + (size_t)r.harness.nested_check_count,
      .evaluator_steps = r.function ? hlorun_function_evaluator_steps(r.function) : 0};
  for (size_t i = 0; i < r.input_count; i++) hlorun_buffer_free(r.inputs[i]);
  for (size_t i = 0; i < r.output_count; i++) hlorun_buffer_free(r.outputs[i]);
  hlorun_function_free(r.function);
  hlorun_program_free(r.program);
  arena_free(&r.memory);
  if (options->report) options->report(options->user_data, &outcome);
  if (status != HLORUN_OK && err) *err = why;
  return status;
}

static hlorun_status run_all(const hlorun_program *program, const hlorun_check_options *options,
                             arena *memory, hlorun_error *err) {
  bool *is_test = find_checked_functions(&program->module, memory);
  if (!is_test) return FAIL_NO_MEMORY(err);
  const hlorun_signature *entry = NULL;
  if (hlorun_program_find_signature(program, NULL, &entry, NULL) == HLORUN_OK)
    is_test[entry->source->index] |= entry->source->body->arg_count == 0;
  hlorun_status first = HLORUN_OK;
  for (int i = 0; i < program->module.functions.count; i++) {
    if (!is_test[i]) continue;
    hlorun_status status = run_and_report(program, program->module.functions.items[i], options,
                                          first == HLORUN_OK ? err : NULL);
    if (first == HLORUN_OK) first = status;
  }
  return first;
}

hlorun_status hlorun_program_check(hlorun_program *program, const hlorun_check_options *options,
                                   hlorun_error *err) {
  REQUIRE(program, err);
  hlorun_check_options chosen;
  TRY(READ_OPTIONS(hlorun_check_options, options, &chosen, err));
  TRY(check_flags(chosen.flags, HLORUN_CHECK_FOLD_CONSTANTS, err));
  if (chosen.entry) {
    const hlorun_signature *entry = NULL;
    TRY(hlorun_program_find_signature(program, chosen.entry, &entry, err));
    return run_and_report(program, entry->source, &chosen, err);
  }
  arena memory = {.allocator = program->client->context.allocator};
  hlorun_status status = run_all(program, &chosen, &memory, err);
  arena_free(&memory);
  return status;
}
