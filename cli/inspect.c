// hlorun inspect
#include <stdlib.h>
#include <string.h>

#include "print.h"
#include "session.h"

// `weights` is NULL, or has a buffer for each argument that is one.
static void print_signature(const hlorun_signature *signature, hlorun_buffer *const *weights) {
  printf("function %s\n", hlorun_signature_name(signature));
  for (size_t i = 0; i < hlorun_signature_argument_count(signature); i++)
    print_port(stdout, "  argument", i, hlorun_signature_argument(signature, i),
               weights && weights[i] ? ", a weight" : "");
  for (size_t i = 0; i < hlorun_signature_result_count(signature); i++)
    print_port(stdout, "  result", i, hlorun_signature_result(signature, i), "");
}

// It is shown also if the weights do not fit.
static bool print_entry(session *s, const hlorun_signature *entry) {
  size_t count = hlorun_signature_argument_count(entry);
  hlorun_buffer **weights = new_array(count, sizeof(hlorun_buffer *));
  bool done = session_read_weights(s, entry, NULL, weights);
  print_signature(entry, weights);
  free_buffers(weights, count);
  return done;
}

// By name; with no entry, in full.
static void print_other_functions(const hlorun_program *program, const hlorun_signature *entry) {
  size_t count = hlorun_program_function_count(program);
  if (entry && count > 1) puts("\nother functions:");
  for (size_t i = 0; i < count; i++) {
    const hlorun_signature *other = hlorun_program_signature(program, i);
    if (!entry) {
      print_signature(other, NULL);
    } else if (other != entry) {
      printf("  %s%s\n", hlorun_signature_name(other),
             hlorun_signature_is_public(other) ? "" : " (private)");
    }
  }
}

static const char *label_of(const hlorun_usage *usage) {
  return usage->target ? usage->target : usage->op;
}

static int most_used_first(const void *left, const void *right) {
  const hlorun_usage *a = left, *b = right;
  if (a->count != b->count) return a->count > b->count ? -1 : 1;
  return strcmp(label_of(a), label_of(b));
}

static void print_usage(const hlorun_program *program, const char *title, bool custom_calls) {
  size_t total = hlorun_program_usage_count(program), count = 0;
  hlorun_usage *rows = new_array(total, sizeof *rows);
  for (size_t i = 0; i < total; i++) {
    const hlorun_usage *usage = hlorun_program_usage(program, i);
    if ((usage->target != NULL) == custom_calls) rows[count++] = *usage;
  }
  qsort(rows, count, sizeof *rows, most_used_first);
  printf("\n%s:%s\n", title, count > 0 ? "" : " none");
  for (size_t i = 0; i < count; i++) printf("%7zu %s\n", rows[i].count, label_of(&rows[i]));
  free(rows);
}

static void print_plan(const hlorun_function *function) {
  printf("\nplan:\n%s\n", hlorun_function_plan(function));
  printf("engine: %s (%s)\n", engine_name(hlorun_function_engine(function)),
         hlorun_function_target(function));
  const hlorun_signature *signature = hlorun_function_signature(function);
  for (size_t i = 0; i < hlorun_signature_result_count(signature); i++) {
    ptrdiff_t donor = hlorun_function_donor(function, i);
    if (donor >= 0) printf("donation: result %zu may be input %td\n", i, donor);
  }
  printf("workspace: %zu bytes\n", hlorun_function_workspace_size(function));
  printf("evaluator steps: %zu\n", hlorun_function_evaluator_steps(function));
}

static bool has_dynamic_argument(const hlorun_signature *signature) {
  for (size_t i = 0; i < hlorun_signature_argument_count(signature); i++) {
    const hlorun_tensor_info *info = hlorun_signature_argument(signature, i);
    for (int d = 0; d < info->rank; d++)
      if (info->dims[d] == HLORUN_DYNAMIC) return true;
    if (info->rank == HLORUN_DYNAMIC) return true;
  }
  return false;
}

static void print_needs(const hlorun_function *function) {
  static const char *const constraints[] = {"", "rank", "shape", "value"};
  const char *name = NULL;
  for (size_t i = 0; (name = hlorun_function_constant_name(function, i)); i++)
    printf("%s  %s\n", i == 0 ? "\ndimension variables and constants:\n" : "", name);
  const char *title = "\nconstraints:\n";
  for (size_t i = 0; i < hlorun_signature_argument_count(hlorun_function_signature(function));
       i++) {
    hlorun_constraint constraint = hlorun_function_constraint(function, i);
    if (constraint == HLORUN_UNCONSTRAINED) continue;
    printf("%s  argument %zu by %s\n", title, i, constraints[constraint]);
    title = "";
  }
}

// Settings that fix everything give a static program to show, and others a dynamic function.
// Making that compiles nothing.
static bool apply_settings(session *s) {
  if (session_has_settings(s)) return session_refine(s) == HLORUN_OK || session_compile(s);
  const hlorun_signature *entry = NULL;
  if (hlorun_program_find_signature(s->program, s->settings.entry, &entry, NULL) == HLORUN_OK &&
      has_dynamic_argument(entry))
    hlorun_program_compile(s->program, &s->options, &s->function, NULL);
  return true;
}

bool command_inspect(session *s) {
  if (!session_load(s) || !apply_settings(s)) return false;
  const hlorun_signature *entry = NULL;
  hlorun_status found =
      hlorun_program_find_signature(s->program, s->settings.entry, &entry, &s->err);
  if (s->settings.entry && !succeeded(s, found)) return false;
  if (entry &&
      !print_entry(s, session_has_settings(s) ? hlorun_function_signature(s->function) : entry))
    return false;
  print_other_functions(s->program, entry);
  if (s->function) print_needs(s->function);
  print_usage(s->program, "ops", false);
  print_usage(s->program, "custom calls", true);
  if (!s->settings.plan) return true;
  if ((!s->function && !session_compile(s)) || !session_bind_weights(s)) return false;
  if (hlorun_function_is_dynamic(s->function))
    return REFUSE("%s: a plan needs fixed shapes: give them with --type, --dim or --value",
                  s->settings.program);
  print_plan(s->function);
  return true;
}
