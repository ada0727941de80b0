// Users' callbacks, host transfers and seeds, through the public API.
#include <stdio.h>

#include "support/api_fixture.h"

#define V "tensor<4xf32>"
#define I "tensor<i32>"
#define TOKEN "!stablehlo.token"
#define MAIN_OF_V(body) "func.func @main(%x: " V ") -> " V " {\n" body "\n}"
#define RECORD(value) \
  "stablehlo.custom_call @record(" value ") {has_side_effect = true} : (" I ") -> ()\n"

static const float counting[4] = {1, 2, 3, 4};

static void add_callback(api_fixture *f, const char *target, hlorun_custom_call_function *function,
                         void *user_data) {
  api_expect_ok(
      f, hlorun_client_register_custom_call(f->client, target, function, user_data, &f->err));
}

static hlorun_status call_on(api_fixture *f, const void *input, void *output) {
  return hlorun_function_call(f->function, &input, 1, &output, 1, NULL, &f->err);
}

static void expect_result(api_fixture *f, const float wanted[4]) {
  float got[4] = {0};
  api_expect_ok(f, call_on(f, counting, got));
  api_expect_vector(got, wanted);
}

static hlorun_status scale(const hlorun_custom_call *call, hlorun_error *err) {
  (void)err;
  const float *x = call->inputs[0], *factor = call->user_data;
  for (size_t i = 0; i < call->output_info[0]->byte_size / sizeof *x; i++)
    ((float *)call->outputs[0])[i] = x[i] * *factor;
  return HLORUN_OK;
}

static const char scaling[] =
    MAIN_OF_V("%0 = stablehlo.custom_call @scale(%x) : (" V ") -> " V "\nreturn %0 : " V);

static void test_a_target_must_be_registered_and_may_be_replaced(void **state) {
  api_fixture *f = *state;
  api_load(f, scaling);
  api_expect_error(f, api_try_compile(f, NULL), HLORUN_UNSUPPORTED,
                   "custom call 'scale': no handler is registered");
  assert_non_null(strstr(f->err.message, "hlorun_client_register_custom_call"));
  assert_int_equal(f->err.line, 2);
  static float factors[] = {2, -1};
  for (int i = 0; i < 2; i++) {
    add_callback(f, "scale", scale, &factors[i]);
    api_compile(f, scaling, NULL);
    expect_result(f, (float[]){factors[i], 2 * factors[i], 3 * factors[i], 4 * factors[i]});
  }
  if (hlorun_function_engine(f->function) == HLORUN_ENGINE_NATIVE)
    assert_int_equal(hlorun_function_evaluator_steps(f->function), 0);
  api_expect_error(f, hlorun_client_register_custom_call(f->client, "Qr", scale, NULL, &f->err),
                   HLORUN_INVALID_ARGUMENT, "is built in");
  api_expect_error(f, hlorun_client_register_custom_call(f->client, "x", NULL, NULL, &f->err),
                   HLORUN_INVALID_ARGUMENT, "`function` is NULL");
}

static hlorun_status double_in_place(const hlorun_custom_call *call, hlorun_error *err) {
  assert_ptr_equal(call->inputs[0], call->outputs[0]);
  return scale(call, err);
}

static void test_an_alias_spares_an_operand_that_is_still_needed(void **state) {
  api_fixture *f = *state;
  add_callback(f, "twice", double_in_place, &(float){2});
#define TWICE(x)                                                                   \
  "stablehlo.custom_call @twice(" x                                                \
  ") {output_operand_aliases = ["                                                  \
  "#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, " \
  "operand_tuple_indices = []>]} : (" V ") -> " V "\n"
  api_compile(f,
              MAIN_OF_V("%0 = " TWICE("%x") "%1 = " TWICE("%0") "%2 = " TWICE(
                  "%1") "%3 = stablehlo.add %0, %2 : " V "\n"
                        "%4 = stablehlo.add %3, %x : " V "\nreturn %4 : " V),
              NULL);
  expect_result(f, (float[]){11, 22, 33, 44});
}

static hlorun_status examine(const hlorun_custom_call *call, hlorun_error *err) {
  const hlorun_attribute *all = call->attributes, *list = hlorun_attribute_find(all, "list");
  const hlorun_attribute *text = hlorun_attribute_find(hlorun_attribute_find(all, "more"), "text");
  const hlorun_attribute *halves = hlorun_attribute_find(all, "halves");
  assert_string_equal(call->target, "examine");
  assert_int_equal(call->input_count, 2);
  assert_int_equal(call->input_info[1]->dtype, HLORUN_F32);
  assert_int_equal(call->input_info[1]->dims[0], 4);
  assert_int_equal(hlorun_attribute_count(all), 4);
  assert_string_equal(hlorun_attribute_name(hlorun_attribute_item(all, 0)), "flag");
  assert_int_equal(hlorun_attribute_integer(hlorun_attribute_find(all, "flag"), 0, -1), 1);
  assert_int_equal(hlorun_attribute_kind_of(halves), HLORUN_ATTRIBUTE_TENSOR);
  assert_int_equal(hlorun_attribute_dtype(halves), HLORUN_F16);
  assert_true(hlorun_attribute_float(halves, 2, 0) == 0.5);
  assert_true(hlorun_attribute_float(halves, 3, 9) == 9);
  assert_int_equal(hlorun_attribute_integer(halves, 0, -1), -1);
  assert_int_equal(hlorun_attribute_integer(list, 1, 0), -7);
  assert_null(hlorun_attribute_item(list, 2));
  assert_int_equal(hlorun_attribute_count(text), 3);
  assert_memory_equal(hlorun_attribute_string(text), "a\0b", 4);
  assert_int_equal(hlorun_attribute_kind_of(hlorun_attribute_find(text, "x")),
                   HLORUN_ATTRIBUTE_NONE);
  (void)snprintf(err->message, sizeof err->message, "seen it all");
  return HLORUN_NOT_FOUND;
}

static void test_attributes_tuples_and_failure(void **state) {
  api_fixture *f = *state;
  add_callback(f, "examine", examine, NULL);
  api_compile(f,
              MAIN_OF_V("%t = stablehlo.tuple %x, %x : tuple<" V ", " V ">\n"
                        "%0 = stablehlo.custom_call @examine(%t) {api_version = 4 : i32, "
                        "backend_config = {flag = true, halves = dense<0.5> : tensor<3xf16>, "
                        "list = [1, -7], more = {text = \"a\\00b\"}}} "
                        ": (tuple<" V ", " V ">) -> " V "\nreturn %0 : " V),
              NULL);
  api_expect_error(f, call_on(f, counting, (float[4]){0}), HLORUN_NOT_FOUND,
                   "custom call 'examine': seen it all");
  assert_int_equal(f->err.line, 3);
}

typedef struct call_log {
  char text[128];
} call_log;

static void append_number(call_log *log, long number) {
  size_t used = strlen(log->text);
  (void)snprintf(log->text + used, sizeof log->text - used, "%ld ", number);
}

static hlorun_status record(const hlorun_custom_call *call, hlorun_error *err) {
  (void)err;
  append_number(call->user_data, *(const int32_t *)call->inputs[0]);
  return HLORUN_OK;
}

// Nothing uses the loop or the branch, and the calls with constants are all alike.
static void test_effects_run_in_order_and_as_often_as_written(void **state) {
  // clang-format off
  static const char program[] =
      "func.func @main(%n: " I ") -> " I " {\n"
      "%zero = stablehlo.constant dense<0> : " I "\n"
      "%one = stablehlo.constant dense<1> : " I "\n"
      "%nine = stablehlo.constant dense<9> : " I "\n"
      RECORD("%nine") RECORD("%n") RECORD("%nine")
      "%0 = stablehlo.while(%i = %zero) : " I " cond {\n"
      RECORD("%nine")
      "  %more = stablehlo.compare LT, %i, %n : (" I ", " I ") -> tensor<i1>\n"
      "  stablehlo.return %more : tensor<i1>\n"
      "} do {\n"
      "  \"stablehlo.case\"(%i) ({ stablehlo.return }, {\n"
      RECORD("%i")
      "  stablehlo.return }) : (" I ") -> ()\n"
      "  %next = stablehlo.add %i, %one : " I "\n"
      "  stablehlo.return %next : " I "\n"
      "}\n"
      RECORD("%zero")
      "return %one : " I "\n}";
  // clang-format on
  api_fixture *f = *state;
  call_log log = {""};
  add_callback(f, "record", record, &log);
  api_compile(f, program, NULL);
  assert_string_equal(log.text, "");
  api_expect_ok(f, call_on(f, &(int32_t){3}, &(int32_t){0}));
  assert_string_equal(log.text, "9 3 9 9 9 1 9 2 9 0 ");
}

// Without the effect, this loop would be unrolled.
static void test_a_short_counted_loop_runs_its_condition(void **state) {
  // clang-format off
  static const char program[] =
      "func.func @main(%n: " I ") -> " I " {\n"
      "%zero = stablehlo.constant dense<0> : " I "\n"
      "%one = stablehlo.constant dense<1> : " I "\n"
      "%two = stablehlo.constant dense<2> : " I "\n"
      "%0 = stablehlo.while(%i = %zero) : " I " cond {\n"
      RECORD("%i")
      "  %more = stablehlo.compare LT, %i, %two : (" I ", " I ") -> tensor<i1>\n"
      "  stablehlo.return %more : tensor<i1>\n"
      "} do {\n"
      "  %next = stablehlo.add %i, %one : " I "\n"
      "  stablehlo.return %next : " I "\n"
      "}\n"
      "return %0 : " I "\n}";
  // clang-format on
  api_fixture *f = *state;
  call_log log = {""};
  add_callback(f, "record", record, &log);
  api_compile(f, program, NULL);
  api_expect_ok(f, call_on(f, &(int32_t){0}, &(int32_t){0}));
  assert_string_equal(log.text, "0 1 2 ");
}

// Logs the channel or the config, and what is sent; and receives the length of the log.
static hlorun_status transfer(const hlorun_custom_call *call, hlorun_error *err) {
  call_log *log = call->user_data;
  const hlorun_attribute *config = hlorun_attribute_find(call->attributes, "config");
  const hlorun_attribute *channel = hlorun_attribute_find(call->attributes, "channel");
  assert_int_equal(call->input_count + call->output_count, 1);
  append_number(
      log, (long)hlorun_attribute_integer(channel, 0, (int64_t)hlorun_attribute_count(config)));
  if (call->input_count == 1) return record(call, err);
  *(int32_t *)call->outputs[0] = (int32_t)strlen(log->text);
  return HLORUN_OK;
}

#define CHANNEL(id, type)                                                     \
  "{channel_handle = #stablehlo.channel_handle<handle = " id ", type = " type \
  ">, "                                                                       \
  "is_host_transfer = true}"

static void test_host_transfers(void **state) {
  static const char program[] =
      "func.func @main(%x: " I ") -> " I
      " {\n"
      "%t0 = stablehlo.after_all : " TOKEN
      "\n"
      "%a, %t1 = \"stablehlo.infeed\"(%t0) {infeed_config = \"abc\"} : (" TOKEN ") -> (" I
      ", " TOKEN
      ")\n"
      "%t2 = \"stablehlo.send\"(%a, %t1) " CHANNEL(
          "5", "2") " : (" I ", " TOKEN ") -> " TOKEN
                    "\n"
                    "%b, %t3 = \"stablehlo.recv\"(%t2) " CHANNEL(
                        "6", "3") " : (" TOKEN ") -> (" I ", " TOKEN
                                  ")\n"
                                  "%t4 = \"stablehlo.outfeed\"(%x, %t3) : (" I ", " TOKEN
                                  ") -> " TOKEN
                                  "\n"
                                  "return %b : " I "\n}";
  static const char *const targets[] = {HLORUN_TARGET_INFEED, HLORUN_TARGET_SEND,
                                        HLORUN_TARGET_RECV, HLORUN_TARGET_OUTFEED};
  api_fixture *f = *state;
  call_log log = {""};
  api_load(f, program);
  for (size_t i = 0; i < COUNT_OF(targets); i++) {
    api_expect_error(f, api_try_compile(f, NULL), HLORUN_UNSUPPORTED, targets[i]);
    add_callback(f, targets[i], transfer, &log);
  }
  api_expect_ok(f, api_try_compile(f, NULL));
  int32_t received = 0;
  api_expect_ok(f, call_on(f, &(int32_t){77}, &received));
  assert_string_equal(log.text, "3 5 2 6 0 77 ");
  assert_int_equal(received, 8);
}

static void test_rng_differs_between_calls_until_it_is_seeded_again(void **state) {
  api_fixture *f = *state;
  api_compile(f,
              MAIN_OF_V("%a = stablehlo.constant dense<1.0> : tensor<f32>\n"
                        "%s = stablehlo.constant dense<4> : tensor<1xi64>\n"
                        "%0 = stablehlo.rng %a, %a, %s, distribution = NORMAL "
                        ": (tensor<f32>, tensor<f32>, tensor<1xi64>) -> " V "\nreturn %0 : " V),
              NULL);
  float first[4], second[4];
  hlorun_client_set_seed(f->client, 5);
  api_expect_ok(f, call_on(f, counting, first));
  api_expect_ok(f, call_on(f, counting, second));
  assert_memory_not_equal(first, second, sizeof first);
  hlorun_client_set_seed(f->client, 5);
  expect_result(f, first);
  expect_result(f, second);
}

// Sizes at which each algorithm has all its parts.
static void test_running_out_of_memory_anywhere_is_reported(void **state) {
#define M "tensor<2x41x41xf32>"
#define C "tensor<2x41x262xcomplex<f32>>"
#define S "tensor<2x48x40xcomplex<f32>>"
#define P "tensor<2x41xi32>"
  static const char program[] =
      "func.func @main(%a: " M ", %z: " C ", %s: " S ", %k: tensor<2xui64>) -> (" M ", " C ", " S
      ", " V
      ") {\n"
      "%0 = stablehlo.cholesky %a, lower = true : " M
      "\n"
      "%1:3 = stablehlo.custom_call @LuDecomposition(%0) : (" M ") -> (" M ", " P ", " P
      ")\n"
      "%2:2 = stablehlo.custom_call @Eigh(%1#0) : (" M ") -> (" M
      ", tensor<2x41xf32>)\n"
      "%3 = stablehlo.fft %z, type = FFT, length = [41, 262] : (" C ") -> " C
      "\n"
      "%4 = stablehlo.fft %s, type = IFFT, length = [48, 40] : (" S ") -> " S
      "\n"
      "%5:2 = stablehlo.rng_bit_generator %k, algorithm = PHILOX : (tensor<2xui64>) -> "
      "(tensor<2xui64>, " V
      ")\n"
      "%6 = stablehlo.custom_call @scale(%5#1) {has_side_effect = true} : (" V ") -> " V
      "\n"
      "return %2#0, %3, %4, %6 : " M ", " C ", " S ", " V "\n}";
  api_fixture *f = *state;
  add_callback(f, "scale", scale, NULL);
  api_load(f, program);
  hlorun_status status = HLORUN_OUT_OF_MEMORY;
  for (long skipped = 0; status == HLORUN_OUT_OF_MEMORY; skipped++) {
    f->memory.failing_attempt = f->memory.attempts + 1 + skipped;
    status = api_try_compile(f, NULL);
  }
  f->memory.failing_attempt = 0;
  api_expect_ok(f, status);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      API_TEST_ON_EACH_ENGINE(test_a_short_counted_loop_runs_its_condition),
      API_TEST_ON_EACH_ENGINE(test_a_target_must_be_registered_and_may_be_replaced),
      API_TEST_ON_EACH_ENGINE(test_an_alias_spares_an_operand_that_is_still_needed),
      API_TEST_ON_EACH_ENGINE(test_attributes_tuples_and_failure),
      API_TEST_ON_EACH_ENGINE(test_effects_run_in_order_and_as_often_as_written),
      API_TEST_ON_EACH_ENGINE(test_host_transfers),
      API_TEST_ON_EACH_ENGINE(test_running_out_of_memory_anywhere_is_reported),
      API_TEST_ON_EACH_ENGINE(test_rng_differs_between_calls_until_it_is_seeded_again),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
