// What the evaluator promises beside the results of ops: its use of memory and stack, and errors.
#include "eval/eval.h"

#include <pthread.h>
#include <string.h>

#include "base/text.h"
#include "read/read.h"
#include "support/counting_allocator.h"
#include "support/program_cases.h"

static ir_module load(const char *text) {
  ir_module module = {0};
  hlorun_error err;
  if (read_program(&module, text, strlen(text), "test.mlir", &err) != HLORUN_OK)
    fail_msg("%s", err.message);
  return module;
}

static const ir_region *main_body(const ir_module *module) {
  return ir_find_function(module, "main")->body;
}

static hlorun_status run(const ir_module *module, const void *input, void *output,
                         const hlorun_allocator *allocator, hlorun_error *err) {
  return eval_region(main_body(module), &input, &output, allocator, err);
}

// Writes i at place i, through a call, as JAX's scan does; then sorts and sums.
static const char fill_loop[] =
    "func.func @put(%x: tensor<1000xi32>, %i: tensor<i32>) -> tensor<1000xi32> {"
    "  %u = stablehlo.reshape %i : (tensor<i32>) -> tensor<1xi32>"
    "  %y = stablehlo.dynamic_update_slice %x, %u, %i"
    "    : (tensor<1000xi32>, tensor<1xi32>, tensor<i32>) -> tensor<1000xi32>"
    "  return %y : tensor<1000xi32> }"
    "func.func @main(%n: tensor<i32>) -> tensor<i32> {"
    "  %zero = stablehlo.constant dense<0> : tensor<i32>"
    "  %one = stablehlo.constant dense<1> : tensor<i32>"
    "  %zeros = stablehlo.constant dense<0> : tensor<1000xi32>"
    "  %w:2 = stablehlo.while(%i = %zero, %x = %zeros) : tensor<i32>, tensor<1000xi32>"
    "  cond { %p = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>"
    "    stablehlo.return %p : tensor<i1> }"
    "  do { %y = func.call @put(%x, %i) : (tensor<1000xi32>, tensor<i32>) -> tensor<1000xi32>"
    "    %j = stablehlo.add %i, %one : tensor<i32>"
    "    stablehlo.return %j, %y : tensor<i32>, tensor<1000xi32> }"
    "  %s = \"stablehlo.sort\"(%w#1) (" COMPARATOR(GT, i32) ") {dimension = 0 : i64}"
    "    : (tensor<1000xi32>) -> tensor<1000xi32>"
    "  %r = stablehlo.reduce(%s init: %zero) applies stablehlo.add across dimensions = [0]"
    "    : (tensor<1000xi32>, tensor<i32>) -> tensor<i32>"
    "  return %r : tensor<i32> }";

static void a_loop_updates_in_place(void **state) {
  (void)state;
  ir_module module = load(fill_loop);
  counting_allocator counter;
  counting_allocator_init(&counter, 0);
  int32_t sum = 0;
  assert_int_equal(run(&module, &(int32_t){1000}, &sum, &counter.hooks, NULL), HLORUN_OK);
  assert_int_equal(sum, 999 * 1000 / 2);
  assert_in_range(counter.attempts, 1, 30);
  arena_free(&module.memory);
}

static void any_allocation_may_fail(void **state) {
  (void)state;
  ir_module module = load(fill_loop);
  hlorun_status status = HLORUN_OUT_OF_MEMORY;
  int32_t sum = 0;
  for (long failing = 1; status == HLORUN_OUT_OF_MEMORY; failing++) {
    counting_allocator counter;
    counting_allocator_init(&counter, failing);
    status = run(&module, &(int32_t){5}, &sum, &counter.hooks, NULL);
    assert_int_equal(status, counter.attempts < failing ? HLORUN_OK : HLORUN_OUT_OF_MEMORY);
    assert_int_equal(counter.live, 0);
  }
  assert_int_equal(sum, 10);
  arena_free(&module.memory);
}

typedef struct peak_allocator {
  counting_allocator counter;
  long peak;
} peak_allocator;

static void *allocate_noting_peak(void *user_data, size_t size, size_t alignment) {
  peak_allocator *a = user_data;
  a->peak = max_i64(a->peak, a->counter.live + 1);
  return a->counter.hooks.allocate(a->counter.hooks.user_data, size, alignment);
}

static void intermediates_are_freed(void **state) {
  (void)state;
  text_buffer text = {0};
  text_append(&text, "func.func @main(%v0: tensor<100xi32>) -> tensor<100xi32> {\n");
  for (int i = 0; i < 100; i++)
    text_printf(&text, "%%v%d = stablehlo.add %%v%d, %%v0 : tensor<100xi32>\n", i + 1, i);
  text_append(&text, "return %v100 : tensor<100xi32> }");
  ir_module module = load(text.data);
  peak_allocator a = {0};
  counting_allocator_init(&a.counter, 0);
  hlorun_allocator hooks = a.counter.hooks;
  hooks.allocate = allocate_noting_peak;
  int32_t input[100] = {2};
  int32_t output[100];
  assert_int_equal(run(&module, input, output, &hooks, NULL), HLORUN_OK);
  assert_int_equal(output[0], 202);
  assert_in_range(a.peak, 1, 10);
  arena_free(&module.memory);
  text_free(&text);
}

static void one_op_needs_no_memory(void **state) {
  (void)state;
  ir_module module = load(
      "func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {"
      "  %r = stablehlo.multiply %a, %a : tensor<2xf32>  return %r : tensor<2xf32> }");
  counting_allocator counter;
  counting_allocator_init(&counter, 1);
  float x[] = {3, -4};
  float y[2];
  assert_int_equal(eval_op(main_body(&module)->first, (const void *[]){x, x}, (void *[]){y}, NULL,
                           0, &counter.hooks, NULL),
                   HLORUN_OK);
  assert_true(y[0] == 9 && y[1] == 16);
  arena_free(&module.memory);
}

static void one_op_takes_outer_values(void **state) {
  (void)state;
  ir_module module = load(
      "func.func @main(%p: tensor<i1>, %x: tensor<i32>) -> tensor<i32> {"
      "  %r = \"stablehlo.if\"(%p) ({ %y = stablehlo.negate %x : tensor<i32>"
      "    stablehlo.return %y : tensor<i32> }, { stablehlo.return %x : tensor<i32> })"
      "    : (tensor<i1>) -> tensor<i32>"
      "  %s = stablehlo.add %r, %r : tensor<i32>  return %s : tensor<i32> }");
  const ir_region *body = main_body(&module);
  const void *operands[] = {&(bool){true}};
  int32_t result = 0;
  eval_capture capture = {body->args[1], &(int32_t){7}};
  assert_int_equal(eval_op(body->first, operands, (void *[]){&result}, &capture, 1, NULL, NULL),
                   HLORUN_OK);
  assert_int_equal(result, -7);
  assert_int_equal(eval_op(body->first, operands, (void *[]){&result}, NULL, 0, NULL, NULL),
                   HLORUN_INTERNAL_ERROR);
  arena_free(&module.memory);
}

static void what_cannot_run_is_named(void **state) {
  (void)state;
  static const struct {
    const char *op, *message;
  } cases[] = {
      {"stablehlo.custom_call @my_kernel(%a) : (tensor<f32>) -> tensor<f32>", "\"my_kernel\""},
      {"stablehlo.custom_call @my_kernel(%a) : (tensor<f32>) -> tensor<f32>", "test.mlir:2:"},
      {"\"chlo.sinh\"(%a) : (tensor<f32>) -> tensor<f32>", "sinh must be decomposed"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    text_buffer text = {0};
    text_printf(&text,
                "func.func @main(%%a: tensor<f32>) -> tensor<f32> {\n%%r = %s\n"
                "return %%r : tensor<f32> }",
                cases[i].op);
    ir_module module = load(text.data);
    hlorun_error err;
    assert_int_not_equal(run(&module, &(float){1}, &(float){0}, NULL, &err), HLORUN_OK);
    assert_non_null(strstr(err.message, cases[i].message));
    arena_free(&module.memory);
    text_free(&text);
  }
}

static void an_inconsistent_comparator_still_permutes(void **state) {
  (void)state;
  ir_module module = load(
      "func.func @main(%a: tensor<37xi32>) -> tensor<37xi32> {"
      "  %r = \"stablehlo.sort\"(%a) (" COMPARATOR(NE, i32) ") {dimension = 0 : i64}"
      "    : (tensor<37xi32>) -> tensor<37xi32>  return %r : tensor<37xi32> }");
  int32_t input[37];
  int32_t output[37];
  for (int i = 0; i < 37; i++) input[i] = i;
  assert_int_equal(run(&module, input, output, NULL, NULL), HLORUN_OK);
  uint64_t seen = 0;
  for (int i = 0; i < 37; i++) seen |= UINT64_C(1) << output[i];
  assert_int_equal(seen, (UINT64_C(1) << 37) - 1);
  arena_free(&module.memory);
}

// Adding these one by one in f32 would be off by a percent.
static void long_sums_stay_accurate(void **state) {
  (void)state;
  // clang-format off
  static const program_case cases[] = {
      {"reduce", "reduce", "(" COMBINER(add, f32) ") {dimensions = array<i64: 0>}",
       {"1000000xf32: 0.1", "f32: 0"}, {"f32: 100000"}, 1e-7},
      {"reduce_window", "reduce_window",
       "(" COMBINER(add, f32) ") {window_dimensions = array<i64: 1000000>}",
       {"1000000xf32: 0.1", "f32: 0"}, {"1xf32: 100000"}, 1e-7},
      {"dot", NULL, "%r = stablehlo.dot_general %a, %b, contracting_dims = [0] x [0]"
       ": (tensor<1000000xf32>, tensor<1000000xf32>) -> tensor<f32>",
       {"1000000xf32: 0.1", "1000000xf32: 1"}, {"f32: 100000"}, 1e-7},
  };
  // clang-format on
  check_cases(cases, COUNT_OF(cases), run_on_evaluator);
}

// Each function reduces with a body that calls the next: the nesting that takes the most stack.
static ir_module nested_reductions(int depth) {
  text_buffer text = {0};
  for (int i = 0; i < depth; i++)
    text_printf(&text,
                "func.func @f%d(%%a: tensor<f32>) -> tensor<f32> {"
                "  %%r = \"stablehlo.reduce_window\"(%%a, %%a) ({"
                "    ^bb0(%%x: tensor<f32>, %%y: tensor<f32>):"
                "    %%z = func.call @f%d(%%x) : (tensor<f32>) -> tensor<f32>"
                "    stablehlo.return %%z : tensor<f32> }) {window_dimensions = array<i64>}"
                "    : (tensor<f32>, tensor<f32>) -> tensor<f32>"
                "  return %%r : tensor<f32> }\n",
                i, i + 1);
  text_printf(
      &text,
      "func.func @f%d(%%a: tensor<f32>) -> tensor<f32> { return %%a : tensor<f32> }"
      "func.func @main(%%a: tensor<f32>) -> tensor<f32> {"
      "  %%r = func.call @f0(%%a) : (tensor<f32>) -> tensor<f32>  return %%r : tensor<f32> }",
      depth);
  ir_module module = load(text.data);
  text_free(&text);
  return module;
}

typedef struct nested_run {
  ir_module module;
  float result;
  hlorun_status status;
} nested_run;

static void *run_nested(void *context) {
  nested_run *r = context;
  r->status = run(&r->module, &(float){3}, &r->result, NULL, NULL);
  return NULL;
}

static void deep_nesting_fits_a_small_stack(void **state) {
  (void)state;
  pthread_attr_t attributes;
  assert_int_equal(pthread_attr_init(&attributes), 0);
  assert_int_equal(pthread_attr_setstacksize(&attributes, 512 << 10), 0);
  for (int depth = 1; depth <= 60; depth++) {  // about the most that the reader takes
    nested_run r = {.module = nested_reductions(depth)};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, &attributes, run_nested, &r), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
    assert_true(r.status == HLORUN_OK && r.result == 3);
    arena_free(&r.module.memory);
  }
  pthread_attr_destroy(&attributes);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_loop_updates_in_place),
      cmocka_unit_test(any_allocation_may_fail),
      cmocka_unit_test(intermediates_are_freed),
      cmocka_unit_test(one_op_needs_no_memory),
      cmocka_unit_test(one_op_takes_outer_values),
      cmocka_unit_test(what_cannot_run_is_named),
      cmocka_unit_test(an_inconsistent_comparator_still_permutes),
      cmocka_unit_test(long_sums_stay_accurate),
      cmocka_unit_test(deep_nesting_fits_a_small_stack),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
