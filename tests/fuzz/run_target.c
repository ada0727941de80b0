// Compiles and calls what loads, on each engine, in fenced memory: sanitizers do not see into
// generated code.
#include <math.h>
#include <stdio.h>

#include "api/program.h"
#include "calls/site.h"
#include "fuzz/targets.h"
#include "hlorun/aot.h"
#include "passes/passes.h"
#include "passes/regions.h"
#include "support/fenced.h"

enum { MAX_PORTS = 32, MAX_WORK = 1 << 20, MAX_WORKSPACE = 16 << 20, OPEN_SIZE = 4 };

static double elements_of(int count, ir_value *const *values) {
  double total = 1;
  for (int i = 0; i < count; i++) total += (double)values[i]->type->count;
  return total;
}

// How often an op does its innermost step, at most. The deadline bounds a loop.
static double steps_of(const ir_op *op) {
  double read = elements_of(op->operand_count, op->operands);
  double written = elements_of(op->result_count, op->results), window = 1;
  switch (op->opcode) {
    case IR_WHILE:
    case IR_CASE: return 1;
    case IR_DOT_GENERAL: return written * sqrt(read) / 8 + read;
    case IR_CONVOLUTION: return written * elements_of(1, &op->operands[1]) / 8 + read;
    case IR_SORT: return read * log2(read + 1);
    case IR_REDUCE_WINDOW:
    case IR_SELECT_AND_SCATTER:
      for (int d = 0; d < op->attrs.window.sizes.count; d++)
        window *= (double)op->attrs.window.sizes.items[d];
      return window * (read + written);
    default: return read + written;
  }
}

// Infinite for a region that would leave the library.
static double work_of(const ir_region *region) {
  double work = elements_of(region->arg_count, region->args);
  for (const ir_op *op = region->first; op; op = op->next) {
    if (op->opcode == IR_CUSTOM_CALL && op->attrs.call.site->kind == CALL_LAPACK) return INFINITY;
    double inner = 1;
    for (int i = 0; i < op->region_count; i++) inner += work_of(op->regions[i]);
    work += steps_of(op) * inner;
  }
  return work;
}

static bool stores_elements(const ir_op *op) {
  return op->opcode == IR_CONSTANT && !is_splat(op->results[0]);
}

typedef enum { PASS_OVER, ONLY_COMPILE, COMPILE_AND_CALL } treatment;

// Compiling computes what depends only on stored constants, however long that takes.
static treatment choose_treatment(fuzz_trial *t, const hlorun_program *program) {
  ir_module expanded = {.memory = {.allocator = &t->hooks}};
  const ir_module *module = &program->module;
  treatment chosen = PASS_OVER;
  if (fuzz_accepts(t, pass_expand(module, module->functions.items[0], &expanded, &t->err))) {
    const ir_region *body = expanded.functions.items[0]->body;
    double work = work_of(body);
    if (isfinite(work) && !any_op(body, stores_elements)) chosen = ONLY_COMPILE;
    if (work <= MAX_WORK) chosen = COMPILE_AND_CALL;
  }
  arena_free(&expanded.memory);
  return chosen;
}

// Output in C also lowers for vectors that this processor may lack.
static void maybe_generate_c(fuzz_trial *t, hlorun_program *program, dice *d) {
  if (!draw_percent(d, 5)) return;
  hlorun_aot_options options = {sizeof options, "f", .targets = 1U << draw_below(d, 4)};
  hlorun_aot *aot = NULL;
  fuzz_accepts(t, hlorun_aot_generate(program, &options, &aot, &t->err));
  hlorun_aot_free(aot);
}

// Gives a program of one function, with a size for each open dimension.
static bool refine(fuzz_trial *t, hlorun_program *program, hlorun_program **out) {
  const hlorun_signature *signature = NULL;
  if (!fuzz_accepts(t, hlorun_program_find_signature(program, NULL, &signature, &t->err)))
    return false;
  hlorun_argument_setting settings[MAX_PORTS];
  char types[MAX_PORTS][128];
  hlorun_compile_options options = {sizeof options, .arguments = settings};
  for (size_t i = 0; i < hlorun_signature_argument_count(signature) && i < MAX_PORTS; i++) {
    char *type = types[i];
    hlorun_type_name(hlorun_signature_argument(signature, i), type, sizeof types[i]);
    if (!strchr(type, '?')) continue;
    for (char *open; (open = strchr(type, '?'));) *open = '0' + OPEN_SIZE;
    settings[options.argument_count++] =
        (hlorun_argument_setting){sizeof *settings, .position = i, .type = type};
  }
  return fuzz_accepts(t, hlorun_program_refine(program, &options, out, &t->err));
}

static fenced fence_tensor(dice *d, const hlorun_tensor_info *info) {
  size_t size = hlorun_dtype_size(info->dtype);
  if (size == 0) size = 1;  // a token
  fenced memory = fenced_allocate(d, info->byte_size, size);
  // Only 0 and 1 are valid in every type of one byte. Wider ones get small and wild values.
  uint8_t *bytes = memory.data;
  bool is_wild = size > 1 && draw_percent(d, 50);
  for (size_t i = 0; i < memory.size; i++)
    bytes[i] = (uint8_t)(is_wild ? draw_bits(d) : i % size == 0 && draw_percent(d, 70));
  return memory;
}

static bool call(fuzz_trial *t, hlorun_function *function, dice *d) {
  const hlorun_signature *signature = hlorun_function_signature(function);
  size_t inputs = hlorun_signature_argument_count(signature);
  size_t count = inputs + hlorun_signature_result_count(signature);
  size_t workspace_size = hlorun_function_workspace_size(function);
  if (count > MAX_PORTS || workspace_size > MAX_WORKSPACE) return false;
  fenced memory[MAX_PORTS + 1];
  void *pointers[MAX_PORTS];
  for (size_t i = 0; i < count; i++) {
    memory[i] = fence_tensor(d, i < inputs ? hlorun_signature_argument(signature, i)
                                           : hlorun_signature_result(signature, i - inputs));
    if (i < inputs) fenced_make_read_only(&memory[i]);
    pointers[i] = memory[i].data;
  }
  memory[count] = fenced_allocate(d, workspace_size, HLORUN_WORKSPACE_ALIGNMENT);
  hlorun_call_options options = {sizeof options, memory[count].data, workspace_size,
                                 .timeout_seconds = 0.05};
  bool called =
      fuzz_accepts(t, hlorun_function_call(function, (const void *const *)pointers, inputs,
                                           pointers + inputs, count - inputs, &options, &t->err));
  for (size_t i = 0; i <= count; i++) {
    fuzz_require(fenced_is_intact(&memory[i]), "a call wrote beside a tensor");
    fenced_free(&memory[i]);
  }
  return called;
}

static bool compile_and_call(fuzz_trial *t, hlorun_program *program) {
  treatment chosen = choose_treatment(t, program);
  if (chosen == PASS_OVER) return false;
  dice d = {hlorun_program_fingerprint(program).low};
  maybe_generate_c(t, program, &d);
  hlorun_function *function = NULL;
  bool ran = fuzz_accepts(t, hlorun_program_compile(program, NULL, &function, &t->err)) &&
             chosen == COMPILE_AND_CALL && call(t, function, &d);
  hlorun_function_free(function);
  return ran;
}

static bool run_on(hlorun_engine kind, byte_reader input) {
  fuzz_trial t;
  fuzz_trial_start(&t, kind);
  fuzz_maybe_fail_allocation(&t, input, 13);
  hlorun_program *program = NULL, *refined = NULL;
  size_t size = bytes_left(&input);
  bool ran =
      fuzz_accepts(&t, hlorun_program_load(t.client, input.at, size, NULL, &program, &t.err)) &&
      refine(&t, program, &refined) && compile_and_call(&t, refined);
  hlorun_program_free(refined);
  hlorun_program_free(program);
  fuzz_trial_finish(&t);
  return ran;
}

bool fuzz_compile_and_run(byte_reader input) {
  return run_on(HLORUN_ENGINE_DEFAULT, input) && run_on(HLORUN_ENGINE_EVAL, input);
}
