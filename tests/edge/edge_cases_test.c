// Programs on which other runtimes have been reported wrong. The results come from the
// specification, and from the choices in docs/ops.md where it leaves them open.
#include "support/program_cases.h"

// clang-format off
static const program_case elementwise_cases[] = {
    {"divide never traps", "divide", NULL,
     {"i32: 7 -7 -2147483648 -2147483648 9", "i32: 0 0 -1 0 -2"}, {"i32: -1 -1 -2147483648 -1 -4"},
     0},
    {"remainder never traps", "remainder", NULL,
     {"i32: 7 -7 -2147483648 -2147483648 9", "i32: 0 0 -1 0 -2"}, {"i32: 7 -7 0 -2147483648 1"}, 0},
    {"shift left too far", "shift_left", NULL, {"i32: -8 -8 -8 5 5", "i32: 1 32 -1 31 33"},
     {"i32: -16 0 0 -2147483648 0"}, 0},
    {"shift right too far", "shift_right_arithmetic", NULL,
     {"i32: -8 -8 -8 5 5", "i32: 1 32 -1 31 33"}, {"i32: -4 -1 -1 0 0"}, 0},
    {"convert saturates", "convert", NULL, {"f32: nan inf -inf 3e9 -2.9"},
     {"i32: 0 2147483647 -2147483648 2147483647 -2"}, 0},
    {"maximum keeps NaN", "maximum", NULL, {"f32: nan 1 2", "f32: 1 nan 3"}, {"f32: nan nan 3"}, 0},
    {"subnormals are kept", "add", NULL, {"f32: 0x1p-149 0x1p-126", "f32: 0x1p-149 -0x1p-127"},
     {"f32: 0x1p-148 0x1p-127"}, 0},
};

static const program_case structural_cases[] = {
    {"gather clamps", "gather",
     "{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = "
     "[0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}",
     {"3xf32: 4 5 6", "4xi32: -9 1 3 2147483647"}, {"4xf32: 4 5 6 6"}, 0},
    {"gather with an unsigned index", "gather",
     "{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = "
     "[0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}",
     {"300xf32: iota", "2xui8: 130 255"}, {"2xf32: 130 255"}, 0},
    {"gather with the largest index", "gather",
     "{dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = "
     "[0], index_vector_dim = 1>, slice_sizes = array<i64: 1>}",
     {"300xf32: iota", "2xui64: 0xFFFFFFFFFFFFFFFF 1"}, {"2xf32: 299 1"}, 0},
    {"scatter with a narrow index", NULL, "%s = \"stablehlo.scatter\"(%a, %b, %c) ("
     COMBINER(add, f32)
     ") {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], "
     "scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} "
     ": (tensor<300xf32>, tensor<1xui8>, tensor<1xf32>) -> tensor<300xf32> "
     "%r = stablehlo.slice %s [249:252] : (tensor<300xf32>) -> tensor<3xf32>",
     {"300xf32: iota", "1xui8: 250", "1xf32: 0.5"}, {"3xf32: 249 250.5 251"}, 0},
    {"scatter checks each dimension", "scatter", "(" COMBINER(add, f32)
     ") {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0, 1], "
     "scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>}",
     {"2x2xf32: 0", "3x2xi32: 0 2 1 -1 1 1", "3xf32: 1 2 3"}, {"2x2xf32: 0 0 0 3"}, 0},
    {"scatter drops a whole window", "scatter", "(" COMBINER(add, f32)
     ") {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], "
     "scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}",
     {"5xf32: 0", "2xi32: 4 1", "2x2xf32: 1 2 3 4"}, {"5xf32: 0 3 4 0 0"}, 0},
    {"pad of nothing", "pad",
     "{edge_padding_low = array<i64: 1>, edge_padding_high = array<i64: 1>, interior_padding ="
     " array<i64: 3>}", {"0xf32:", "f32: 9"}, {"2xf32: 9 9"}, 0},
    {"pad crops after the interior", "pad",
     "{edge_padding_low = array<i64: -1>, edge_padding_high = array<i64: -1>, interior_padding"
     " = array<i64: 1>}", {"3xf32: 1 2 3", "f32: 9"}, {"3xf32: 9 2 9"}, 0},
    {"reduce of nothing", "reduce", "(" COMBINER(add, f32) ") {dimensions = array<i64: 1>}",
     {"2x0xf32:", "f32: 0"}, {"2xf32: 0 0"}, 0},
    {"reduce applies its initial value once", "reduce", "(" COMBINER(add, f32)
     ") {dimensions = array<i64: 0>}", {"1003xf32: 1", "f32: 5"}, {"f32: 1008"}, 0},
    {"a bf16 sum does not stall", "reduce", "(" COMBINER(add, bf16)
     ") {dimensions = array<i64: 0>}", {"1000xbf16: 1", "bf16: 0"}, {"bf16: 1000"}, 0},
    {"reduce_window defaults", "reduce_window", "(" COMBINER(add, f32)
     ") {window_dimensions = array<i64: 2>}", {"3xf32: 1 2 4", "f32: 0"}, {"2xf32: 3 6"}, 0},
    {"select_and_scatter never selects padding", "select_and_scatter", "(" COMPARATOR(GE, f32) ", "
     COMBINER(add, f32)
     ") {window_dimensions = array<i64: 2>, window_strides = array<i64: 2>, padding = "
     "dense<[[3, 1]]> : tensor<1x2xi64>}", {"2xf32: -inf -5", "3xf32: 1 2 4", "f32: 0"},
     {"2xf32: 2 4"}, 0},
    {"nested slices clamp separately", NULL, "%t = stablehlo.dynamic_slice %a, %b, sizes = [5] "
     ": (tensor<300xf32>, tensor<i32>) -> tensor<5xf32> "
     "%r = stablehlo.dynamic_slice %t, %c, sizes = [2] "
     ": (tensor<5xf32>, tensor<i32>) -> tensor<2xf32>", {"300xf32: iota", "i32: 299", "i32: 1"},
     {"2xf32: 296 297"}, 0},
    {"convolution with negative padding", "convolution",
     "{dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, padding = "
     "dense<[[-3, 1]]> : tensor<1x2xi64>, feature_group_count = 1 : i64, batch_group_count = 1"
     " : i64}", {"2x4x1xf32: 1 2 3 4 5 6 7 8", "1x1x1xf32: 1"}, {"2x2x1xf32: 4 0 8 0"}, 0},
};
// clang-format on

static void test_elementwise(void **state) {
  check_elementwise_cases(elementwise_cases, COUNT_OF(elementwise_cases), ENGINE(state));
}

static void test_structural(void **state) {
  check_cases(structural_cases, COUNT_OF(structural_cases), ENGINE(state));
}

// With --as-c they run as generated C, which takes a compiler's time.
int main(int argc, char **argv) {
  const struct CMUnitTest as_c[] = {ON_ENGINE(test_elementwise, run_as_c),
                                    ON_ENGINE(test_structural, run_as_c)};
  if (argc > 1 && strcmp(argv[1], "--as-c") == 0) return cmocka_run_group_tests(as_c, NULL, NULL);
  const struct CMUnitTest tests[] = {
      ON_EACH_ENGINE(test_elementwise),
      ON_EACH_ENGINE(test_structural),
  };
  const struct CMUnitTest plugin_tests[] = {
      ON_ENGINE(test_elementwise, run_on_plugin),
      ON_ENGINE(test_structural, run_on_plugin),
  };
  if (plugin_under_test()) return cmocka_run_group_tests(plugin_tests, NULL, NULL);
  return cmocka_run_group_tests(tests, NULL, NULL);
}
