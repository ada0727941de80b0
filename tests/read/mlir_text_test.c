// What the reader makes of valid text.
#include "support/program_text.h"

// clang-format off
#include <setjmp.h>
#include <cmocka.h>
// clang-format on

static void assert_same_program(const char *a, const char *b) {
  text_buffer first = reprint_text(a);
  text_buffer second = reprint_text(b);
  assert_string_equal(first.data, second.data);
  text_free(&first);
  text_free(&second);
}

static void pretty_generic_and_printed_forms_agree(void **state) {
  (void)state;
  text_buffer pretty = load_text("tests/read/every_op.mlir");
  text_buffer generic = load_text("tests/read/every_op_generic.mlir");
  text_buffer printed = reprint_text(pretty.data);
  assert_same_program(pretty.data, generic.data);
  assert_same_program(pretty.data, printed.data);
  static const char *const expected[] = {
      "module @every_op attributes {mhlo.num_replicas = 1 : i32} {",
      "%arg0: tensor<2x3xf32> {tf.aliasing_output = 0 : i32}",
      "%arg1: tensor<i32> {jax.buffer_donor = true}",
      "{jax.result_info = \"result['y']\"}",
      "dense<[[1.5e+00, -2.0e-03, 0x7FC00001], [4.0e+00, 5.0e+00, 6.0e+00]]> : tensor<2x3xf32>",
      "#stablehlo<comparison_direction LT>, compare_type = #stablehlo<comparison_type TOTALORDER>",
      "#stablehlo.conv<[b, f, 0]x[i, o, 0]->[f, 0, b]>",
      "window_strides = array<i64: 2>, padding = dense<[[3, -1]]> : tensor<1x2xi64>",
      "window_reversal = array<i1: true>",
      "{dimension = 0 : i64, is_stable = true}",
      "{call_target_name = \"log\", has_side_effect = true",
      "func.func private @\"a step\"",
  };
  for (size_t i = 0; i < COUNT_OF(expected); i++)
    if (!strstr(printed.data, expected[i]))
      fail_msg("%s is not in:\n%s", expected[i], printed.data);
  text_free(&printed);
  text_free(&generic);
  text_free(&pretty);
}

static void what_is_printed_loads_as_the_same(void **state) {
  (void)state;
  static const struct {
    const char *path, *kept[12];
  } cases[] = {
      {"tests/read/other_ops.mlir",
       {"{jax.global_constant = \"b\"}",
        "{rt.constraint = \"shape\", mhlo.sharding = \"{replicated}\"}",
        "tensor<?x2xf32, #stablehlo.bounds<8, ?>>",
        "!quant.uniform<i8<-127:127>:f32:1, {5.0e-01:0, 2.5e-01:1}>",
        "called_computations = [@less]", "operand_layouts = [dense<[0, 1]> : tensor<2xindex>]",
        "mhlo.backend_config = {uplo = 76 : ui8, eps = 5.0e-01 : f32, raw = \"a\\00b\"}",
        "lhs_precision_type = tf32", "call_target_name = \"check.expect_almost_eq\"",
        "manual_axes = #sdy<manual_axes{\"a\"}>"}},
      {"tests/read/other_dialects.mlir",
       {"\"chlo.broadcast_add\"", "\"shape.shape_of\"", "tensor<*xf32>",
        "[#stablehlo<precision HIGH>"}},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    text_buffer text = load_text(cases[i].path);
    text_buffer printed = reprint_text(text.data);
    assert_same_program(text.data, printed.data);
    for (const char *const *kept = cases[i].kept; *kept; kept++)
      if (!strstr(printed.data, *kept))
        fail_msg("%s is not in the print of %s", *kept, cases[i].path);
    text_free(&printed);
    text_free(&text);
  }
}

static void a_wrapped_function_names_the_arguments(void **state) {
  (void)state;
  ir_module module = read_text(
      "func.func @main(%x: tensor<?xf32> loc(unknown)) {\n"
      "  %b = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>\n"
      "  call @_wrapped_jax_export_main(%b, %x) : (tensor<i32>, tensor<?xf32>) -> ()\n  return }\n"
      "func.func private @_wrapped_jax_export_main(%b: tensor<i32> {jax.global_constant = \"b\"},\n"
      "    %x: tensor<?xf32> loc(\"params\")) { return }");
  assert_string_equal(module.functions.items[0]->arg_info[0].name, "params");
  assert_string_equal(module.functions.items[1]->arg_info[0].global_constant, "b");
  arena_free(&module.memory);
}

// In `op`, $ stands for the type of %x.
static text_buffer program_of(const char *op) {
  text_buffer out = {0};
  text_append(&out,
              "#order = array<i64: 1, 0>\n!square = tensor<2x2xf32>\n"
              "func.func @g(%x: !square) -> !square { return %x : !square }\n"
              "func.func @f(%x: !square) {\n");
  for (; *op; op++) text_append(&out, *op == '$' ? "tensor<2x2xf32>" : (char[]){*op, '\0'});
  text_append(&out, "\nreturn }");
  return out;
}

#define TRANSPOSE "stablehlo.transpose %x, dims = [1, 0] : ($) -> $"
#define COMPARE "stablehlo.compare GE, %x, %x : ($, $) -> tensor<2x2xi1>"
#define TOP_K_TYPES " : ($) -> (tensor<2x1xf32>, tensor<2x1xi32>)"
#define TOP_K "chlo.top_k(%x, k = 1)" TOP_K_TYPES
#define ERF "chlo.erf %x : $ -> $"
#define TAN "stablehlo.tan %x : $"
#define TAN_OF_RESULT "\nstablehlo.tan %0 : $"

static void other_spellings_give_the_same_graph(void **state) {
  (void)state;
  static const struct {
    const char *text, *plain;
  } cases[] = {
      {"\"mhlo.transpose\"(%x) {permutation = dense<[1, 0]> : tensor<2xi64>} : ($) -> $",
       TRANSPOSE},
      {"\"stablehlo.transpose\"(%x) <{\"permutation\" = #order}> : (!square) -> ($)", TRANSPOSE},
      {"\"mhlo.compare\"(%x, %x) {comparison_direction = \"GE\"} : ($, $) -> tensor<2x2xi1>",
       COMPARE},
      {"\"mhlo.compare\"(%x, %x) {comparison_direction = #mhlo<\"comparison_direction GE\">} : ($, "
       "$) -> tensor<2x2xi1>",
       COMPARE},
      {"stablehlo.dot %x, %x : ($, $) -> $",
       "stablehlo.dot_general %x, %x, contracting_dims = [1]x[0] : ($, $) -> $"},
      {"stablehlo.broadcast %x, sizes = [3] : ($) -> tensor<3x2x2xf32>",
       "stablehlo.broadcast_in_dim %x, dims = [1, 2] : ($) -> tensor<3x2x2xf32>"},
      {"\"stablehlo.convolution\"(%x, %x) {batch_group_count = 1, feature_group_count = 1, "
       "dimension_numbers = #stablehlo.conv<raw input_feature_dimension = 1, "
       "kernel_output_feature_dimension = 1, output_batch_dimension = 1,>} : ($, $) -> $",
       "stablehlo.convolution(%x, %x) dim_numbers = [b, f] x [i, o] -> [f, b], window = {} "
       "{batch_group_count = 1, feature_group_count = 1} : ($, $) -> $"},
      {"chlo.square %x : $ -> $", "mhlo.multiply(%x, %x) : ($, $) -> $"},
      {"chlo.constant dense<1.0> : $", "stablehlo.constant() {value = dense<1.0> : $} : () -> $"},
      {"chlo.tan %x : $ -> $", TAN},
      {"stablehlo.custom_call @mhlo.tan(%x) {mhlo.attributes = {}} : ($) -> $", TAN},
      {"stablehlo.custom_call @mhlo.erf(%x) : ($) -> $", ERF},
      {"stablehlo.composite \"chlo.erf\" %x {decomposition = @g} : ($) -> $", ERF},
      {"stablehlo.custom_call @mhlo.topk(%x) {mhlo.attributes = {k = 1 : i64, largest = "
       "true}}" TOP_K_TYPES,
       TOP_K},
      {"stablehlo.composite \"chlo.top_k\" %x {decomposition = @g}" TOP_K_TYPES, TOP_K},
      {"mhlo.topk(%x, k = 1, largest = true)" TOP_K_TYPES, TOP_K},
      {"%0 = mhlo.copy %x : $" TAN_OF_RESULT, TAN},
      {"%0 = \"mhlo.fusion\"(%x) ({ ^bb0(%y: $): %1 = "
       "stablehlo.tan %y : $ mhlo.return %1 : $ }) : ($) -> $",
       TAN},
      {"%0 = sdy.named_computation<\"n\">(%x) (%y: $) { sdy.return %y : $ } : ($) -> "
       "$" TAN_OF_RESULT,
       TAN},
      {"stablehlo.tan %x {a = #my.attr<\"x>\" -> [{}]>, // ) comment\nb = [!my.type<1>]} : $", TAN},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    text_buffer text = program_of(cases[i].text);
    text_buffer plain = program_of(cases[i].plain);
    assert_same_program(text.data, plain.data);
    text_free(&text);
    text_free(&plain);
  }
}

static void the_frame_around_functions_is_optional(void **state) {
  (void)state;
  static const char *const cases[] = {
      "func.func @f() { return }",
      "\xEF\xBB\xBF// comment\r\nmodule {\r\n\tfunc.func public @f() -> () {\r\n func.return\r\n "
      "}\r\n}\r\n// end",
      "builtin.module attributes {} { func @\"f\"() attributes {} { return } } "
      "loc(#absent)",
      "\"builtin.module\"() ({ ^bb0: \"func.func\"() ({ \"func.return\"() : () -> () }) {sym_name "
      "= \"f\", function_type = () -> ()} : () -> () }) : () -> ()",
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    assert_same_program(cases[i], "module { func.func @f() { return } }");
}

static void locations_give_names_and_origins(void **state) {
  (void)state;
  static const char text[] =
      "#before = loc(\"p['w\\22']\")\n"
      "func.func @main(%a: tensor<f32> loc(#before), %b: tensor<f32> loc(#after), %c: tensor<f32> "
      "{jax.arg_info = \"c\"} loc(\"other\"),\n"
      "    %d: tensor<f32> loc(#add), %e: tensor<f32> {tf_saved_model.index_path = [\"e\"]})\n"
      "    -> (tensor<f32> {jax.result_info = \"\"}) {\n"
      "  %0 = stablehlo.add %a, %b : tensor<f32> loc(#add)\n"
      "  %1 = stablehlo.abs %0 : tensor<f32> loc(fused<\"tag\">[\"a.py\":3:1, unknown])\n"
      "  %2 = stablehlo.abs %1 : tensor<f32> loc(#cycle)\n"
      "  return %2 : tensor<f32> loc(unknown)\n"
      "}\n"
      "#after = loc(\"b\")\n"
      "#add = loc(\"jit(f)/add\"(callsite(#frame at \"main.py\":1:1)))\n"
      "#frame = loc(\"f\"(\"model.py\":12:4 to :20))\n"
      "#cycle = loc(callsite(#cycle at #cycle))\n";
  ir_module module = read_text(text);
  const ir_function *entry = ir_find_function(&module, "main");
  assert_string_equal(entry->arg_info[0].name, "p['w\"']");
  assert_string_equal(entry->arg_info[1].name, "b");
  assert_string_equal(entry->arg_info[2].name, "c");
  assert_null(entry->arg_info[3].name);
  assert_string_equal(entry->arg_info[4].name, "e");
  assert_null(entry->result_names[0]);
  const ir_op *add = entry->body->first;
  assert_string_equal(add->loc.text.file, "p.mlir");
  assert_int_equal(add->loc.text.line, 5);
  assert_int_equal(add->loc.text.column, 8);
  assert_string_equal(add->loc.origin, "model.py:12 (jit(f)/add)");
  assert_string_equal(add->next->loc.origin, "a.py:3");
  assert_null(add->next->next->loc.origin);
  arena_free(&module.memory);

  text_buffer printed = reprint_text(text);
  assert_same_program(text, printed.data);
  text_free(&printed);
}

static void dynamic_shapes_load(void **state) {
  (void)state;
  ir_module module = read_text(
      "func.func @f(%x: tensor<?x2xf32, #stablehlo.bounds<8, ?>>) -> tensor<2x?xf32> {\n"
      "  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<?x2xf32, #stablehlo.bounds<8, ?>>) "
      "-> tensor<2x?xf32>\n"
      "  return %0 : tensor<2x?xf32>\n}");
  const ir_type *type = module.functions.items[0]->body->results[0]->type;
  assert_false(ir_type_is_static(type));
  assert_int_equal(type->dims[1], IR_DYNAMIC);
  arena_free(&module.memory);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(pretty_generic_and_printed_forms_agree),
      cmocka_unit_test(what_is_printed_loads_as_the_same),
      cmocka_unit_test(a_wrapped_function_names_the_arguments),
      cmocka_unit_test(other_spellings_give_the_same_graph),
      cmocka_unit_test(the_frame_around_functions_is_optional),
      cmocka_unit_test(locations_give_names_and_origins),
      cmocka_unit_test(dynamic_shapes_load),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
