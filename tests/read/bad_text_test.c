// What the reader does with text that is wrong, damaged or too deep, and when memory runs out.
#include <stdlib.h>

#include "ir/print.h"
#include "ir/verify.h"
#include "read/call_graph.h"
#include "read/read.h"
#include "support/counting_allocator.h"
#include "support/program_text.h"

// clang-format off
#include <setjmp.h>
#include <cmocka.h>
// clang-format on

// Puts an op on line 2.
#define IN_FUNCTION(op) "func.func @f(%x: tensor<f32>, %i: tensor<i32>) {\n" op "\nreturn }"
#define WITH_TYPE(type) "func.func @f(%x: " type ") { return }"

typedef struct {
  const char *text, *message;  // the start of the message, after "p.mlir:"
} error_case;

static void check_errors(const error_case *cases, size_t count, hlorun_status status) {
  for (const error_case *c = cases; c < cases + count; c++) {
    hlorun_error err = read_failure(c->text);
    if (err.status != status ||
        strncmp(err.message + strlen("p.mlir:"), c->message, strlen(c->message)) != 0)
      fail_msg("expected \"%s\", got status %d: %s", c->message, err.status, err.message);
  }
}

static void mistakes_are_named_with_their_place(void **state) {
  (void)state;
  static const error_case cases[] = {
      {"", " the program is empty"},
      {"\x93NUMPY\x01", " this is a NumPy array"},
      {"\xFF\xFEm", " the file is truncated"},
      {"PK\x03\x04", " this is a zip archive"},
      {"import jax",
       "1:1: expected StableHLO text, which starts with 'module' or 'func.func', found 'import'"},
      {"// nothing\r\n", "2:1: expected a function, found the end of the text"},
      {"module {\n  \xC3\xA9", "2:3: expected 'func.func' or '}', found byte 0xC3"},
      {"func.func @f() {\n}", "2:1: expected a return at the end of the region, found '}'"},
      {"func.func @f() -> tensor<f32> { return }",
       "1:1: @f declares a result count of 1, but returns 0"},
      {"func.func @f(%x: tensor<i8>) -> tensor<f32> { return %x : tensor<i8> }",
       "1:1: @f declares result 0 as tensor<f32>, but returns tensor<i8>"},
      {"func.func @f() { return }\nfunc.func @f() { return }", "2:11: @f is already defined"},
      {WITH_TYPE("tensor<2xfloat>"),
       "1:27: expected an element type such as f32 or i32, found 'float'"},
      {WITH_TYPE("f32"), "1:18: expected a type such as tensor<2xf32>, found 'f32'"},
      {WITH_TYPE("!t"), "1:18: the type alias !t is not defined"},
      {WITH_TYPE("tensor<f32> {tf.aliasing_output = 0}"),
       "1:52: tf.aliasing_output names result 0"},
      {IN_FUNCTION("%0 = stablehlo.add %x %x : tensor<f32>"), "2:23: expected ':', found '%x'"},
      {IN_FUNCTION("%0 = stablehlo.add %x, %i : tensor<f32>"),
       "2:24: stablehlo.add expected tensor<f32> here, but %i is a tensor<i32>"},
      {IN_FUNCTION("%0 = stablehlo.abs %0 : tensor<f32>"), "2:20: %0 is not defined here"},
      {IN_FUNCTION("%0 = stablehlo.abs %x#1 : tensor<f32>"), "2:20: %x has no result #1"},
      {IN_FUNCTION("%x = stablehlo.abs %x : tensor<f32>"), "2:1: %x is already defined"},
      {IN_FUNCTION("%0:2 = stablehlo.abs %x : tensor<f32>"),
       "2:1: expected as many names as results, 1, found 2"},
      {IN_FUNCTION("%0 = stablehlo.abs %x : () -> tensor<f32>"),
       "2:6: expected as many types as operands, 1, found 0"},
      {IN_FUNCTION("%0 = stablehlo.multiplie %x"),
       "2:6: unknown op 'stablehlo.multiplie'; did you mean 'stablehlo.multiply'?"},
      {IN_FUNCTION("%0 = stablehlo.exp %x"),
       "2:6: unknown op 'stablehlo.exp'; did you mean 'stablehlo.exponential'?"},
      {IN_FUNCTION("%0 = stablhlo.erf %x"),
       "2:6: unknown op 'stablhlo.erf'; did you mean 'chlo.erf'?"},
      {IN_FUNCTION("%0 = stablehlo.iota : tensor<2xf32>"),
       "2:6: iota: the attribute 'iota_dimension' is missing"},
      {IN_FUNCTION("%0 = stablehlo.iota axis = 0"),
       "2:21: expected an operand or an attribute of the op, found 'axis'"},
      {IN_FUNCTION("stablehlo.compare LESS, %x, %x : tensor<f32>"),
       "2:19: compare: expected EQ, NE, GE, GT, LE or LT, found 'LESS'"},
      {IN_FUNCTION("stablehlo.compare LT, %i, %i, UNSIGNED : tensor<i32>"),
       "2:31: compare: UNSIGNED does not suit tensor<i32>"},
      {IN_FUNCTION(
           "stablehlo.dot_general {dot_dimension_numbers = #stablehlo.dot<lhs = []>} : () -> ()"),
       "2:69: dot_general: dot_dimension_numbers has no field 'lhs'"},
      {IN_FUNCTION("stablehlo.convolution() dim_numbers = [b, 1, f]x[0, i, o]->[b, 0, f], window = "
                   "{} : () -> ()"),
       "2:39: expected a layout with b, f and the numbers from 0"},
      {IN_FUNCTION("stablehlo.abs %x {a = \"b} : tensor<f32>"),
       "2:23: this string has no closing quote"},
      {IN_FUNCTION("call @g() : () -> ()"), "2:1: the function @g is not defined"},
      {IN_FUNCTION("call @g(%x) : (tensor<f32>) -> ()") "func.func @g(%x: tensor<f64>) { return }",
       "2:1: call: argument 0 of g must be tensor<f64>, got tensor<f32>"},
      {IN_FUNCTION("\"stablehlo.case\"(%i) ({ %0 = stablehlo.abs %x : tensor<f32> stablehlo.return "
                   "}) : (tensor<i32>) -> ()\nstablehlo.abs %0"),
       "3:15: %0 is not defined here"},
  };
  check_errors(cases, COUNT_OF(cases), HLORUN_INVALID_INPUT);
}

static void what_is_not_supported_says_so(void **state) {
  (void)state;
  static const error_case cases[] = {
      {"module {} module {}", "1:11: a file may hold only one module"},
      {WITH_TYPE("tensor<2xi7>"), "1:27: StableHLO has no element type i7"},
      {WITH_TYPE("tensor<99999999999999999999xf32>"), "1:25: this dimension is too large"},
      {IN_FUNCTION("%0 = \"tf.Relu\"(%x)"), "2:6: 'tf.Relu' is not a StableHLO op"},
      {"func.func @f() { call @g() : () -> () return }\nfunc.func @g() { call @f() : () -> () "
       "return }",
       "2:18: @f calls itself"},
  };
  check_errors(cases, COUNT_OF(cases), HLORUN_UNSUPPORTED);
}

static void assert_refused_and_free(text_buffer *text, const char *message) {
  hlorun_error err = read_failure(text->data);
  if (!strstr(err.message, message)) fail_msg("expected \"%s\", got: %s", message, err.message);
  text_free(text);
}

static text_buffer call_chain(int length, bool callees_first) {
  text_buffer out = {0};
  for (int k = 0; k < length; k++) {
    int i = callees_first ? length - 1 - k : k;
    text_printf(&out, "func.func @f%d() {", i);
    // Two calls, so that a walk that forgets what it has seen never ends.
    for (int n = 0; i + 1 < length && n < 2; n++)
      text_printf(&out, " call @f%d() : () -> ()", i + 1);
    text_append(&out, " return }\n");
  }
  return out;
}

static void nesting_is_bounded(void **state) {
  (void)state;
  enum { FAR_TOO_DEEP = 20000 };
  static const struct {
    const char *start, *repeated, *message;
  } cases[] = {
      {"func.func @f() {", "\"stablehlo.case\"() ({", "regions nest more than"},
      {"func.func @f(%x: ", "tuple<", "tuples nest too deeply"},
      {"func.func @f(%x: tensor<", "1x", "at most 64 dimensions"},
      {"!t = tuple<>", "\n!t = tuple<!t, !t>", "a tuple may nest"},
      {"#a = ", "[", "never closed"},
      {"module attributes {a = ", "[", "attributes nest too deeply"},
      {"#a = [#a] module attributes {a = #a", " ", "attributes nest too deeply"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    text_buffer text = {0};
    text_append(&text, cases[i].start);
    for (int n = 0; n < FAR_TOO_DEEP; n++) text_append(&text, cases[i].repeated);
    assert_refused_and_free(&text, cases[i].message);
  }
  for (int callees_first = 0; callees_first < 2; callees_first++) {
    text_buffer text = call_chain(READ_MAX_NESTING, callees_first);
    ir_module module = read_text(text.data);
    arena_free(&module.memory);
    text_free(&text);
    text = call_chain(READ_MAX_NESTING + 1, callees_first);
    assert_refused_and_free(&text, "nest more than");
  }
}

static const char *const samples[] = {
    "tests/read/every_op.mlir", "tests/read/every_op_generic.mlir", "tests/read/other_ops.mlir",
    "tests/read/other_dialects.mlir"};

static void every_truncation_is_refused(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(samples); i++) {
    text_buffer text = load_text(samples[i]);
    size_t complete = (size_t)(strrchr(text.data, '}') - text.data);
    for (size_t size = 0; size <= complete; size++)
      assert_int_not_equal(read_and_verify(text.data, size, NULL).status, HLORUN_OK);
    text_free(&text);
  }
}

static void a_changed_byte_gives_an_error_or_a_valid_graph(void **state) {
  (void)state;
  static const char replacements[] = "0129-?x,:=%@#\"<>()[]{} \n\0\xFF";
  for (size_t i = 0; i < COUNT_OF(samples); i++) {
    text_buffer text = load_text(samples[i]);
    for (size_t at = 0; at < text.size; at++) {
      char original = text.data[at];
      text.data[at] = replacements[hash_mix(i, at) % (sizeof replacements - 1)];
      hlorun_status status = read_and_verify(text.data, text.size, NULL).status;
      assert_true(status == HLORUN_OK || status == HLORUN_INVALID_INPUT ||
                  status == HLORUN_UNSUPPORTED);
      text.data[at] = original;
    }
    text_free(&text);
  }
}

// Arenas ask for whole blocks. Leading text of growing size moves the ends of the blocks, so
// that different requests meet the failure.
static void each_allocation_may_fail(void **state) {
  (void)state;
  text_buffer sample = load_text(samples[0]);
  for (int padding = 1; padding < 4000; padding += 61) {
    text_buffer text = {0};
    text_printf(&text,
                "func.func @pad() { stablehlo.constant dense<\"0x%0*d\"> : tensor<%dxi8> "
                "loc(#a)\nreturn }\n",
                2 * padding, 0, padding);
    for (int n = 0; n < padding / 16; n++) text_append(&text, "#a = loc(\"a\")\n");
    text_append(&text, sample.data);
    for (long attempt = 1;; attempt++) {
      counting_allocator counter;
      counting_allocator_init(&counter, attempt);
      hlorun_status status = read_and_verify(text.data, text.size, &counter.hooks).status;
      assert_int_equal(counter.live, 0);
      assert_int_equal(status, counter.attempts < attempt ? HLORUN_OK : HLORUN_OUT_OF_MEMORY);
      if (status == HLORUN_OK) break;
    }
    text_free(&text);
  }
  text_free(&sample);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(mistakes_are_named_with_their_place),
      cmocka_unit_test(what_is_not_supported_says_so),
      cmocka_unit_test(nesting_is_bounded),
      cmocka_unit_test(every_truncation_is_refused),
      cmocka_unit_test(a_changed_byte_gives_an_error_or_a_valid_graph),
      cmocka_unit_test(each_allocation_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
