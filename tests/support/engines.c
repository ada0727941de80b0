#include "support/engines.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "eval/eval.h"
#include "ir/verify.h"
#include "passes/passes.h"
#include "support/test.h"

static fenced allocate_tensor(dice *d, const ir_type *type) {
  return fenced_allocate(d, (size_t)ir_type_bytes(type), (size_t)dtype_size(type->dtype));
}

trial_memory trial_memory_create(const trial *t, dice *d) {
  const ir_region *body = t->function->body;
  trial_memory m = {.trial = t};
  m.input_blocks = ARENA_ARRAY(&m.arena, fenced, body->arg_count);
  m.output_blocks = ARENA_ARRAY(&m.arena, fenced, body->result_count);
  m.inputs = ARENA_ARRAY(&m.arena, const void *, body->arg_count);
  m.outputs = ARENA_ARRAY(&m.arena, void *, body->result_count);
  assert_false(m.arena.failed);
  for (int i = 0; i < body->arg_count; i++) {
    fenced block = m.input_blocks[i] = allocate_tensor(d, body->args[i]->type);
    m.inputs[i] = memcpy(block.data, t->inputs[i], block.size);
    fenced_make_read_only(&block);
  }
  for (int i = 0; i < body->result_count; i++) {
    m.output_blocks[i] = allocate_tensor(d, body->results[i]->type);
    m.outputs[i] = m.output_blocks[i].data;
  }
  return m;
}

void trial_memory_donate(trial_memory *memory, int argument, int result) {
  memory->inputs[argument] = memcpy(memory->outputs[result], memory->trial->inputs[argument],
                                    memory->output_blocks[result].size);
}

void trial_memory_free(trial_memory *memory) {
  const ir_region *body = memory->trial->function->body;
  for (int i = 0; i < body->arg_count; i++) fenced_free(&memory->input_blocks[i]);
  for (int i = 0; i < body->result_count; i++) fenced_free(&memory->output_blocks[i]);
  arena_free(&memory->arena);
}

static bool floats_agree(const expectation *expected, double got, double want) {
  if (expected->agreement == SAME_BITS) return false;
  if (isnan(got) || isnan(want)) return isnan(got) && isnan(want);
  return expected->agreement == SAME_VALUES && isfinite(want) &&
         fabs(got - want) <= expected->absolute + expected->relative * fabs(want);
}

// Complex elements are compared as pairs of real ones.
static bool tensors_agree(const ir_type *type, const void *data, const expectation *expected,
                          hlorun_error *why) {
  hlorun_dtype dtype = dtype_real_part(type->dtype);
  int size = dtype_size(dtype);
  if (memcmp(data, expected->data, (size_t)ir_type_bytes(type)) == 0) return true;
  for (int64_t i = 0; i < ir_type_bytes(type) / size; i++) {
    const char *got = (const char *)data + i * size;
    const char *want = (const char *)expected->data + i * size;
    if (memcmp(got, want, (size_t)size) == 0) continue;
    if (!dtype_is_float(dtype)) {
      hlorun_dtype shown = dtype == HLORUN_BOOL ? HLORUN_U8 : dtype;
      return REJECT(why, "element %" PRId64 " is %" PRId64 ", expected %" PRId64, i,
                    dtype_load_integer(shown, got), dtype_load_integer(shown, want));
    }
    if (!floats_agree(expected, dtype_load_float(dtype, got), dtype_load_float(dtype, want)))
      return REJECT(why,
                    "element %" PRId64 " is %.17g, expected %.17g (tolerance %g + %g relative)", i,
                    dtype_load_float(dtype, got), dtype_load_float(dtype, want), expected->absolute,
                    expected->relative);
  }
  return true;
}

bool trial_memory_check(const trial_memory *memory, const expectation *expected, const char *engine,
                        hlorun_error *why) {
  const ir_region *body = memory->trial->function->body;
  for (int i = 0; i < body->result_count; i++) {
    const ir_type *type = body->results[i]->type;
    hlorun_error difference;
    if (!fenced_is_intact(&memory->output_blocks[i]))
      return REJECT(why, "%s wrote outside result %d", engine, i);
    if (!tensors_agree(type, memory->outputs[i], &expected[i], &difference))
      return REJECT(why, "%s: result %d, %s: %s", engine, i, ir_type_to_name(type).text,
                    difference.message);
  }
  return true;
}

static bool evaluate(const trial *t, const ir_function *function, const char *engine,
                     hlorun_error *why) {
  trial_memory memory = trial_memory_create(t, &(dice){t->seed});
  bool passed =
      eval_region(function->body, memory.inputs, memory.outputs, NULL, why) == HLORUN_OK &&
      trial_memory_check(&memory, t->expected, engine, why);
  trial_memory_free(&memory);
  return passed;
}

bool run_on_evaluator(const trial *t, hlorun_error *why) {
  return evaluate(t, t->function, "the evaluator", why);
}

bool run_optimized(const trial *t, hlorun_error *why) {
  ir_module optimized = {0};
  bool passed = pass_optimize(t->module, t->function, &optimized, why) == HLORUN_OK &&
                ir_verify_module(&optimized, why) == HLORUN_OK &&
                evaluate(t, optimized.functions.items[0], "the optimized graph", why);
  arena_free(&optimized.memory);
  return passed;
}
