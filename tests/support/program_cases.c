#include "support/program_cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "read/read.h"
#include "support/test.h"

static int count_tensors(const char *const *tensors, int most) {
  int count = 0;
  while (count < most && tensors[count]) count++;
  return count;
}

static void write_types(text_buffer *out, const char *const *tensors, int count, const char *shape,
                        bool as_arguments) {
  for (int i = 0; i < count; i++) {
    if (i > 0) text_append(out, ", ");
    if (as_arguments) text_printf(out, "%%%c: ", 'a' + i);
    text_printf(out, "tensor<%s%.*s>", shape, (int)strcspn(tensors[i], ":"), tensors[i]);
  }
}

static void write_program(text_buffer *out, const program_case *c, const char *shape) {
  int inputs = count_tensors(c->inputs, CASE_MAX_INPUTS);
  int results = count_tensors(c->results, CASE_MAX_RESULTS);
  text_append(out, "func.func @main(");
  write_types(out, c->inputs, inputs, shape, true);
  text_append(out, ") -> (");
  write_types(out, c->results, results, shape, false);
  text_append(out, ") {\n");
  if (c->op) {
    text_printf(out, "%%r:%d = \"%s%s\"(", results, strchr(c->op, '.') ? "" : "stablehlo.", c->op);
    for (int i = 0; i < inputs; i++) text_printf(out, "%s%%%c", i > 0 ? ", " : "", 'a' + i);
    text_printf(out, ") %s : (", c->text ? c->text : "");
    write_types(out, c->inputs, inputs, shape, false);
    text_append(out, ") -> (");
    write_types(out, c->results, results, shape, false);
    text_append(out, ")");
  } else {
    text_append(out, c->text);
  }
  for (int i = 0; i < results; i++) text_printf(out, "%s%%r#%d", i > 0 ? ", " : "\nreturn ", i);
  text_append(out, " : ");
  write_types(out, c->results, results, shape, false);
  text_append(out, "\n}\n");
}

static const void *parse_tensor(arena *memory, const ir_type *type, const char *literal) {
  hlorun_dtype dtype = dtype_real_part(type->dtype);
  const char *values = strchr(literal, ':') + 1;
  char *data = arena_allocate_data(memory, (size_t)ir_type_bytes(type));
  assert_non_null(data);
  bool is_iota = strcmp(values, " iota") == 0;
  const char *next = values;
  for (int64_t i = 0; i < ir_type_bytes(type) / dtype_size(dtype); i++) {
    char *element = data + i * dtype_size(dtype);
    char *end = NULL;
    if (dtype_is_float(dtype)) {
      double value = strtod(next, &end);
      dtype_store_float(dtype, element, is_iota ? (double)i : value);
    } else {
      int64_t value = (int64_t)strtoull(next, &end, 0);
      dtype_store_integer(dtype, element, is_iota ? i : value);
    }
    if (end == next && !is_iota) fail_msg("expected a number at \"%s\"", next);
    next = *end ? end : values;
  }
  return data;
}

static bool run_module(ir_module *module, const program_case *c, trial_runner *run,
                       hlorun_error *why) {
  const ir_function *function = ir_find_function(module, "main");
  const ir_region *body = function->body;
  const void *inputs[CASE_MAX_INPUTS];
  expectation expected[CASE_MAX_RESULTS];
  for (int i = 0; i < body->arg_count; i++)
    inputs[i] = parse_tensor(&module->memory, body->args[i]->type, c->inputs[i]);
  for (int i = 0; i < body->result_count; i++)
    expected[i] =
        (expectation){parse_tensor(&module->memory, body->results[i]->type, c->results[i]),
                      c->tolerance > 0 ? SAME_VALUES : SAME_BUT_NANS, 0, c->tolerance};
  return run(&(trial){module, function, inputs, expected, strlen(c->name), false}, why);
}

static int count_failures(const program_case *cases, size_t count, const char *shape,
                          trial_runner *run) {
  int failures = 0;
  for (size_t i = 0; i < count; i++) {
    text_buffer text = {0};
    ir_module module = {0};
    hlorun_error why;
    write_program(&text, &cases[i], shape);
    if (read_program(&module, text.data, text.size, NULL, &why) != HLORUN_OK ||
        !run_module(&module, &cases[i], run, &why)) {
      fprintf(stderr, "%s: %s\n", cases[i].name, why.message);
      failures++;
    }
    arena_free(&module.memory);
    text_free(&text);
  }
  return failures;
}

void check_cases(const program_case *cases, size_t count, trial_runner *run) {
  assert_int_equal(count_failures(cases, count, "", run), 0);
}

void check_elementwise_cases(const program_case *cases, size_t count, trial_runner *run) {
  assert_int_equal(
      count_failures(cases, count, "11x", run) + count_failures(cases, count, "1003x", run), 0);
}
