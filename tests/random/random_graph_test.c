// Compares the optimizer and the native engine with the evaluator, on random graphs.
//
//   HLORUN_RANDOM_SEED   the first seed (0)
//   HLORUN_RANDOM_COUNT  how many seeds (400, or 8 for C); with 1, the program is printed first
//   HLORUN_RANDOM_STEPS  cuts each graph short, to narrow down a crash
//   HLORUN_TEST_PLUGIN   a PJRT plugin, to compare that instead
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "eval/eval.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "random/graph.h"
#include "support/engines.h"
#include "support/test.h"

enum { DEFAULT_COUNT = 400, FAILURES_SHOWN = 3 };

static int64_t setting(const char *name, int64_t otherwise) {
  const char *text = getenv(name);
  return text ? strtoll(text, NULL, 10) : otherwise;
}

static char crash_note[128];

// The fault then happens again, with its default action.
static void name_seed(int signal_number) {
  (void)signal_number;
  if (write(STDERR_FILENO, crash_note, strlen(crash_note)) < 0) _exit(EXIT_FAILURE);
}

static void name_seed_on_crash(int64_t seed) {
  static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
  snprintf(crash_note, sizeof crash_note,
           "crashed; repeat with HLORUN_RANDOM_SEED=%" PRId64 " HLORUN_RANDOM_COUNT=1\n", seed);
  struct sigaction action = {.sa_handler = name_seed, .sa_flags = (int)SA_RESETHAND};
  for (size_t i = 0; i < COUNT_OF(signals); i++) sigaction(signals[i], &action, NULL);
}

static void print_program(const random_graph *graph) {
  text_buffer text = {0};
  ir_print_module(&text, &graph->module);
  assert_false(text.failed);
  fputs(text.data, stderr);
  text_free(&text);
}

// The tolerances rest on the facts, so the facts are tested too.
static bool obeys_facts(const ir_type *type, const char *data, facts known) {
  if (!dtype_is_float(type->dtype) || isinf(facts_bound(known))) return true;
  for (int64_t i = 0; i < type->count; i++) {
    double x = dtype_load_float(type->dtype, data + i * dtype_size(type->dtype));
    if (!(x >= known.low && x <= known.high)) return false;
    if (known.grain > 0 && floor(x / known.grain) != x / known.grain) return false;
  }
  return true;
}

static bool agrees_with_evaluator(random_graph *graph, int64_t seed, trial_runner *run,
                                  hlorun_error *why) {
  arena *memory = &graph->module.memory;
  const ir_region *body = graph->function->body;
  void **outputs = ARENA_ARRAY(memory, void *, body->result_count);
  expectation *expected = ARENA_ARRAY(memory, expectation, body->result_count);
  for (int i = 0; i < body->result_count; i++) {
    facts known = graph->result_facts[i];
    outputs[i] = arena_allocate_data(memory, (size_t)ir_type_bytes(body->results[i]->type));
    expected[i] =
        (expectation){outputs[i], known.same_bits ? SAME_BITS : SAME_VALUES, known.error, 0};
  }
  if (ir_verify_module(&graph->module, why) != HLORUN_OK ||
      eval_region(body, graph->inputs, outputs, NULL, why) != HLORUN_OK)
    return false;
  for (int i = 0; i < body->result_count; i++)
    if (!obeys_facts(body->results[i]->type, outputs[i], graph->result_facts[i]))
      return REJECT(why, "the evaluator's result %d is not as the generator predicts", i);
  return run(
      &(trial){&graph->module, graph->function, graph->inputs, expected, (uint64_t)seed, true},
      why);
}

static graph_kind kind_for(trial_runner *run) {
  return run == run_on_plugin ? PORTABLE_GRAPH : ANY_GRAPH;
}

// Reports the shortest beginning of the graph that fails.
static void report_failure(int64_t seed, int step_count, trial_runner *run, bool show_program) {
  bool passed = true;
  for (int steps = 1; passed && steps <= step_count; steps++) {
    random_graph graph;
    hlorun_error why;
    random_graph_generate(&graph, kind_for(run), (uint64_t)seed, steps);
    passed = agrees_with_evaluator(&graph, seed, run, &why);
    if (!passed && show_program) print_program(&graph);
    if (!passed) fprintf(stderr, "  cut to %d steps: %s\n", steps, why.message);
    arena_free(&graph.module.memory);
  }
}

static void try_seeds(trial_runner *run, int default_count) {
  int64_t first = setting("HLORUN_RANDOM_SEED", 0);
  int64_t count = setting("HLORUN_RANDOM_COUNT", default_count);
  int failures = 0;
  for (int64_t seed = first; seed < first + count; seed++) {
    random_graph graph;
    hlorun_error why;
    name_seed_on_crash(seed);
    random_graph_generate(&graph, kind_for(run), (uint64_t)seed,
                          (int)setting("HLORUN_RANDOM_STEPS", INT_MAX));
    if (count == 1) print_program(&graph);
    if (!agrees_with_evaluator(&graph, seed, run, &why)) {
      fprintf(stderr, "seed %" PRId64 ": %s\n", seed, why.message);
      report_failure(seed, graph.step_count, run, failures++ < FAILURES_SHOWN);
    }
    arena_free(&graph.module.memory);
  }
  assert_int_equal(failures, 0);
}

static void optimized_graphs_agree(void **state) {
  (void)state;
  try_seeds(run_optimized, DEFAULT_COUNT);
}

static void native_code_agrees(void **state) {
  (void)state;
  try_seeds(run_natively, DEFAULT_COUNT);
}

// Few, since each takes a run of the C compiler.
static void generated_c_agrees(void **state) {
  (void)state;
  try_seeds(run_as_c, 8);
}

static void plugin_agrees(void **state) {
  (void)state;
  try_seeds(run_on_plugin, DEFAULT_COUNT);
}

static void count_ops(const ir_region *region, int *counts) {
  for (const ir_op *op = region->first; op; op = op->next) {
    counts[op->opcode]++;
    for (int i = 0; i < op->region_count; i++) count_ops(op->regions[i], counts);
  }
}

static void graphs_have_every_op(void **state) {
  (void)state;
  int counts[IR_OPCODE_COUNT] = {[IR_CUSTOM_CALL] = 1};
  for (uint64_t seed = 0; seed < DEFAULT_COUNT; seed++) {
    random_graph graph;
    random_graph_generate(&graph, ANY_GRAPH, seed, INT_MAX);
    for (int i = 0; i < graph.module.functions.count; i++)
      count_ops(graph.module.functions.items[i]->body, counts);
    arena_free(&graph.module.memory);
  }
  for (int opcode = 0; ir_is_core((ir_opcode)opcode); opcode++)
    if (counts[opcode] == 0) fail_msg("no graph has %s", ir_opcode_name((ir_opcode)opcode));
}

// An argument, such as "native*", runs only the tests that match it.
int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(graphs_have_every_op),
      cmocka_unit_test(optimized_graphs_agree),
      cmocka_unit_test(native_code_agrees),
      cmocka_unit_test(generated_c_agrees),
  };
  const struct CMUnitTest plugin_tests[] = {cmocka_unit_test(plugin_agrees)};
  if (plugin_under_test()) return cmocka_run_group_tests(plugin_tests, NULL, NULL);
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
