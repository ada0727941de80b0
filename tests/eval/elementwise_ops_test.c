// Each elementwise op on each engine. Exact results come from XLA, or from the specification's
// rules where they are written in hexadecimal; inexact ones come from mpmath.
#include "support/program_cases.h"

// clang-format off
static const program_case integer_cases[] = {
    {"abs wraps", "abs", NULL, {"i8: -128 -5 0 7"}, {"i8: -128 5 0 7"}, 0},
    {"negate wraps", "negate", NULL, {"ui16: 0 1 65535"}, {"ui16: 0 65535 1"}, 0},
    {"sign", "sign", NULL, {"i64: -9 0 4"}, {"i64: -1 0 1"}, 0},
    {"add wraps", "add", NULL, {"i8: 127 -128 3", "i8: 1 -1 4"}, {"i8: -128 127 7"}, 0},
    {"subtract wraps", "subtract", NULL, {"ui32: 0 5", "ui32: 1 2"}, {"ui32: 4294967295 3"}, 0},
    {"multiply wraps", "multiply", NULL, {"i64: 0x100000001 -3", "i64: 0x300000005 7"},
     {"i64: 34359738373 -21"}, 0},
    {"unsigned divide", "divide", NULL, {"ui64: -1 7 9", "ui64: 2 0 -1"},
     {"ui64: 9223372036854775807 18446744073709551615 0"}, 0},
    {"narrow divide", "divide", NULL, {"i8: -128 -7 7", "i8: -1 2 0"}, {"i8: -128 -3 -1"}, 0},
    {"wide remainder", "remainder", NULL, {"i64: 0x8000000000000000 -7 7", "i64: -1 2 -4"},
     {"i64: 0 -1 3"}, 0},
    {"unsigned remainder", "remainder", NULL, {"ui8: 200 7", "ui8: 255 0"}, {"ui8: 200 7"}, 0},
    {"power", "power", NULL, {"i32: 3 3 3 0 -1 -1 1 2 -2", "i32: 4 21 64 0 -3 -2 -5 -1 3"},
     {"i32: 81 1870418611 1 1 -1 1 1 0 -8"}, 0},
    {"unsigned power", "power", NULL, {"ui8: 3 255 2", "ui8: 129 2 8"}, {"ui8: 3 1 0"}, 0},
    {"unsigned maximum", "maximum", NULL, {"ui32: -1 2", "ui32: 1 3"}, {"ui32: 4294967295 3"}, 0},
    {"signed minimum", "minimum", NULL, {"i16: -1 2", "i16: 1 3"}, {"i16: -1 2"}, 0},
    {"and", "and", NULL, {"i32: 12 -1", "i32: 10 5"}, {"i32: 8 5"}, 0},
    {"or", "or", NULL, {"ui8: 12 128", "ui8: 10 5"}, {"ui8: 14 133"}, 0},
    {"xor", "xor", NULL, {"i64: 12 -1", "i64: 10 5"}, {"i64: 6 -6"}, 0},
    {"not", "not", NULL, {"ui8: 0 200"}, {"ui8: 255 55"}, 0},
    {"popcnt", "popcnt", NULL, {"i16: -1 0 6"}, {"i16: 16 0 2"}, 0},
    {"leading zeros", "count_leading_zeros", NULL, {"i8: -1 0 6"}, {"i8: 0 8 5"}, 0},
    {"wide leading zeros", "count_leading_zeros", NULL, {"ui64: -1 0 6"}, {"ui64: 0 64 61"}, 0},
    {"narrow logical shift", "shift_right_logical", NULL, {"i8: -128 -1 -1", "i8: 1 8 -1"},
     {"i8: 64 0 0"}, 0},
    {"arithmetic shift of unsigned bits", "shift_right_arithmetic", NULL,
     {"ui8: 128 128 64", "ui8: 1 9 1"}, {"ui8: 192 255 32"}, 0},
    {"wide left shift", "shift_left", NULL, {"ui64: 1 1 1", "ui64: 63 64 0x100000001"},
     {"ui64: 9223372036854775808 0 0"}, 0},
    {"unsigned compare", "compare", "{comparison_direction = #stablehlo<comparison_direction GT>}",
     {"ui64: -1 1 2", "ui64: 1 -1 2"}, {"i1: 1 0 0"}, 0},
    {"signed compare", "compare", "{comparison_direction = #stablehlo<comparison_direction LE>}",
     {"i8: -1 1 2", "i8: 1 -1 2"}, {"i1: 1 0 1"}, 0},
    {"clamp with crossed bounds", "clamp", NULL, {"i32: 0 0 5", "i32: -4 9 3", "i32: 6 6 1"},
     {"i32: 0 6 1"}, 0},
    {"select", "select", NULL, {"i1: 1 0", "i64: 1 2", "i64: 3 4"}, {"i64: 1 4"}, 0},
    {"boolean add is or", "add", NULL, {"i1: 0 1 1", "i1: 0 0 1"}, {"i1: 0x0 0x1 0x1"}, 0},
    {"boolean multiply is and", "multiply", NULL, {"i1: 0 1 1", "i1: 0 0 1"}, {"i1: 0 0 1"}, 0},
    {"boolean not", "not", NULL, {"i1: 0 1"}, {"i1: 1 0"}, 0},
};

static const program_case exact_float_cases[] = {
    {"abs", "abs", NULL, {"f16: -0 -inf 2"}, {"f16: 0 inf 2"}, 0},
    {"negate", "negate", NULL, {"f64: 0 -0 3"}, {"f64: -0 0 -3"}, 0},
    {"sign", "sign", NULL, {"f32: -0 0 -inf 0.1 nan"}, {"f32: -0 0 -1 1 nan"}, 0},
    {"ceil", "ceil", NULL, {"f32: -2.5 -1.5 -0.5 -0 0.49999997 0.5 2.5 8388609 inf nan"},
     {"f32: -2 -1 -0 -0 1 1 3 8.388609e+06 inf nan"}, 0},
    {"floor", "floor", NULL, {"f32: -2.5 -1.5 -0.5 -0 0.49999997 0.5 2.5 8388609 inf nan"},
     {"f32: -3 -2 -1 -0 0 0 2 8.388609e+06 inf nan"}, 0},
    {"round_nearest_afz", "round_nearest_afz", NULL,
     {"f32: -2.5 -1.5 -0.5 -0 0.49999997 0.5 2.5 8388609 inf nan"},
     {"f32: -3 -2 -1 -0 0 1 3 8.388609e+06 inf nan"}, 0},
    {"round_nearest_even", "round_nearest_even", NULL,
     {"f32: -2.5 -1.5 -0.5 -0 0.49999997 0.5 2.5 8388609 inf nan"},
     {"f32: -2 -2 -0 -0 0 0 2 8.388609e+06 inf nan"}, 0},
    {"is_finite", "is_finite", NULL, {"bf16: nan -inf 3e38 0"}, {"i1: 0 0 1 1"}, 0},
    {"add", "add", NULL, {"f32: 0.1 -0 0 inf", "f32: 0.2 -0 -0 -inf"}, {"f32: 0.3 -0 0 nan"}, 0},
    {"f16 add rounds to even", "add", NULL, {"f16: 2048 2048 65504", "f16: 1 3 16"},
     {"f16: 2048 2052 inf"}, 0},
    {"subtract", "subtract", NULL, {"f64: 0.3 0", "f64: 0.1 0"}, {"f64: 0.19999999999999998 0"}, 0},
    {"bf16 multiply", "multiply", NULL, {"bf16: 17 -0 3e38", "bf16: 19 2 2"}, {"bf16: 324 -0 inf"},
     0},
    {"divide", "divide", NULL, {"f32: 1 1 0", "f32: 3 -0 0"}, {"f32: 0.33333334 -inf nan"}, 0},
    {"remainder", "remainder", NULL, {"f32: -7.5 7.5 -4 1 3 1e30", "f32: 2 -2 2 0 inf 7"},
     {"f32: -1.5 1.5 -0 nan 3 1"}, 0},
    {"sqrt", "sqrt", NULL, {"f64: 2 -0 -1 inf"}, {"f64: 1.4142135623730951 -0 nan inf"}, 0},
    {"maximum of zeros", "maximum", NULL, {"f32: -0 0 -0", "f32: 0 -0 -0"}, {"f32: 0 0 -0"}, 0},
    {"minimum of zeros and NaN", "minimum", NULL, {"f64: -0 0 nan 1", "f64: 0 -0 1 nan"},
     {"f64: -0 -0 nan nan"}, 0},
    {"clamp keeps NaN", "clamp", NULL, {"f32: 0", "f32: nan -1 5", "f32: 2"}, {"f32: nan 0 2"}, 0},
    {"compare EQ", "compare", "{comparison_direction = #stablehlo<comparison_direction EQ>}",
     {"f32: -0 nan -nan 1 -inf", "f32: 0 inf -inf 1 -3"}, {"i1: 1 0 0 1 0"}, 0},
    {"compare NE", "compare", "{comparison_direction = #stablehlo<comparison_direction NE>}",
     {"f32: -0 nan -nan 1 -inf", "f32: 0 inf -inf 1 -3"}, {"i1: 0 1 1 0 1"}, 0},
    {"compare GE", "compare", "{comparison_direction = #stablehlo<comparison_direction GE>}",
     {"f32: -0 nan -nan 1 -inf", "f32: 0 inf -inf 1 -3"}, {"i1: 1 0 0 1 0"}, 0},
    {"compare LT", "compare", "{comparison_direction = #stablehlo<comparison_direction LT>}",
     {"f32: -0 nan -nan 1 -inf", "f32: 0 inf -inf 1 -3"}, {"i1: 0 0 0 0 1"}, 0},
    {"total order", "compare",
     "{comparison_direction = #stablehlo<comparison_direction LT>, compare_type = "
     "#stablehlo<comparison_type TOTALORDER>}", {"f32: -0 nan -nan 1 -inf", "f32: 0 inf -inf 1 -3"},
     {"i1: 1 0 1 0 1"}, 0},
    {"reduce_precision", "reduce_precision", "{exponent_bits = 5 : i32, mantissa_bits = 2 : i32}",
     {"f32: 1.125 1.375 -1.9 61440 3e-5 nan"}, {"f32: 1 1.5 -2 inf 0 nan"}, 0},
};

static const program_case conversion_cases[] = {
    {"integers wrap", "convert", NULL, {"i32: 300 -129 -1"}, {"i8: 44 127 -1"}, 0},
    {"signed widens by sign", "convert", NULL, {"i8: -1 5"}, {"ui64: 18446744073709551615 5"}, 0},
    {"unsigned widens by zero", "convert", NULL, {"ui32: -1 5"}, {"i64: 4294967295 5"}, 0},
    {"integer to boolean", "convert", NULL, {"i32: 256 0 -1"}, {"i1: 1 0 1"}, 0},
    {"float to boolean", "convert", NULL, {"f32: nan -0 0.5"}, {"i1: 1 0 1"}, 0},
    {"boolean to float", "convert", NULL, {"i1: 0 1"}, {"f64: 0 1"}, 0},
    {"to unsigned saturates", "convert", NULL, {"f32: -1 255.9 256 nan"}, {"ui8: 0 255 255 0"}, 0},
    {"to ui64", "convert", NULL, {"f64: -1 1e19 2e19"},
     {"ui64: 0 10000000000000000000 18446744073709551615"}, 0},
    {"to i64", "convert", NULL, {"f32: -1e19 1e19 -5.5"},
     {"i64: -9223372036854775808 9223372036854775807 -5"}, 0},
    {"i64 to f32 rounds once", "convert", NULL, {"i64: 0x1000001000000001 0x1000001000000000"},
     {"f32: 0x1.000002p60 0x1p60"}, 0},
    {"ui64 to f64", "convert", NULL, {"ui64: -1 0x8000000000000401"},
     {"f64: 0x1p64 0x1.0000000000001p63"}, 0},
    {"f64 to f32", "convert", NULL, {"f64: 0.1 1e39 -0"}, {"f32: 0.1 inf -0"}, 0},
    {"f32 to f16", "convert", NULL, {"f32: 65519 65520 2049 6e-8 nan"},
     {"f16: 65504 inf 2048 5.960464477539063e-08 nan"}, 0},
    {"f32 to bf16", "convert", NULL, {"f32: 257 259 nan"}, {"bf16: 256 260 nan"}, 0},
    {"bitcast", "bitcast_convert", NULL, {"f32: 1 -0"}, {"ui32: 0x3F800000 0x80000000"}, 0},
};

static const program_case math_cases[] = {
    {"cbrt", "cbrt", NULL, {"f32: -3 0.125 2"}, {"f32: -1.44224957 0.5 1.25992105"}, 5e-07},
    {"cosine", "cosine", NULL, {"f32: -3 0.125 2"}, {"f32: -0.989992497 0.992197667 -0.416146837"},
     5e-07},
    {"erf", "chlo.erf", NULL, {"f32: -3 0.125 2"}, {"f32: -0.99997791 0.140316205 0.995322265"},
     5e-07},
    {"exponential", "exponential", NULL, {"f32: -3 0.125 2"},
     {"f32: 0.0497870684 1.13314845 7.3890561"}, 5e-07},
    {"exponential_minus_one", "exponential_minus_one", NULL, {"f32: -3 0.125 2 1e-10"},
     {"f32: -0.950212932 0.133148453 6.3890561 1.0e-10"}, 5e-07},
    {"log", "log", NULL, {"f32: 0.125 2 100"}, {"f32: -2.07944154 0.693147181 4.60517019"}, 5e-07},
    {"log_plus_one", "log_plus_one", NULL, {"f32: 0.125 2 100 1e-10"},
     {"f32: 0.117783036 1.09861229 4.61512052 1.0e-10"}, 5e-07},
    {"logistic", "logistic", NULL, {"f32: -3 0.125 2 -80"},
     {"f32: 0.0474258732 0.531209373 0.880797078 1.80485139e-35"}, 5e-07},
    {"rsqrt", "rsqrt", NULL, {"f32: 0.125 2 100"}, {"f32: 2.82842712 0.707106781 0.1"}, 5e-07},
    {"sine", "sine", NULL, {"f32: -3 0.125 2"}, {"f32: -0.141120008 0.124674733 0.909297427"},
     5e-07},
    {"tan", "tan", NULL, {"f32: -3 0.125 2"}, {"f32: 0.142546543 0.125655137 -2.18503986"}, 5e-07},
    {"tanh", "tanh", NULL, {"f32: -3 0.125 2"}, {"f32: -0.995054754 0.124353002 0.96402758"},
     5e-07},
    {"atan2", "atan2", NULL, {"f32: 1 -1 2", "f32: -2 -3 0.5"},
     {"f32: 2.67794504 -2.8198421 1.32581766"}, 5e-07},
    {"power", "power", NULL, {"f32: 2 -2 9", "f32: 0.5 3 -1.5"},
     {"f32: 1.41421356 -8.0 0.037037037"}, 5e-07},
};

static const program_case complex_cases[] = {
    {"complex", "complex", NULL, {"f32: 1 inf", "f32: -inf -0"}, {"complex<f32>: 1 -inf inf -0"},
     0},
    {"real", "real", NULL, {"complex<f64>: 1.5 -2 -0.25 0.125"}, {"f64: 1.5 -0.25"}, 0},
    {"imag", "imag", NULL, {"complex<f64>: 1.5 -2 -0.25 0.125"}, {"f64: -2 0.125"}, 0},
    {"imag of a real", "imag", NULL, {"f32: 3"}, {"f32: 0"}, 0},
    {"abs", "abs", NULL, {"complex<f32>: 3 -4"}, {"f32: 5"}, 0},
    {"negate", "negate", NULL, {"complex<f32>: 1.5 -2 -0.25 0.125"},
     {"complex<f32>: -1.5 2 0.25 -0.125"}, 0},
    {"convert from real", "convert", NULL, {"i32: 3 -4"}, {"complex<f64>: 3 0 -4 0"}, 0},
    {"convert to real", "convert", NULL, {"complex<f32>: 1.5 -2 -0.25 0.125"}, {"i32: 1 0"}, 0},
    {"compare", "compare", "{comparison_direction = #stablehlo<comparison_direction EQ>}",
     {"complex<f32>: 1 2 1 2", "complex<f32>: 1 2 1 3"}, {"i1: 1 0"}, 0},
    {"complex add", "add", NULL, {"complex<f32>: 1.5 -2 -0.25 0.125", "complex<f32>: 2 1 0.5 -3"},
     {"complex<f32>: 3.5 -1.0 0.25 -2.875"}, 5e-07},
    {"complex subtract", "subtract", NULL,
     {"complex<f32>: 1.5 -2 -0.25 0.125", "complex<f32>: 2 1 0.5 -3"},
     {"complex<f32>: -0.5 -3.0 -0.75 3.125"}, 5e-07},
    {"complex multiply", "multiply", NULL,
     {"complex<f32>: 1.5 -2 -0.25 0.125", "complex<f32>: 2 1 0.5 -3"},
     {"complex<f32>: 5.0 -2.5 0.25 0.8125"}, 5e-07},
    {"complex divide", "divide", NULL,
     {"complex<f32>: 1.5 -2 -0.25 0.125", "complex<f32>: 2 1 0.5 -3"},
     {"complex<f32>: 0.2 -1.1 -0.0540540541 -0.0743243243"}, 5e-07},
    {"complex power", "power", NULL,
     {"complex<f32>: 1.5 -2 -0.25 0.125", "complex<f32>: 2 1 0.5 -3"},
     {"complex<f32>: 9.33908751 -12.741857 710.194711 -1467.39899"}, 5e-07},
    {"complex cbrt", "cbrt", NULL, {"complex<f32>: 1.5 -2 -0.25 0.125"},
     {"complex<f32>: 1.29288827 -0.412862776 0.410181622 0.509161098"}, 5e-07},
    {"complex cosine", "cosine", NULL, {"complex<f32>: 1.5 -2 -0.25 0.125"},
     {"complex<f32>: 0.266127195 3.61777507 0.976491911 0.031006093"}, 5e-07},
    {"complex exponential", "exponential", NULL, {"complex<f32>: 1.5 -2 -0.25 0.125"},
     {"complex<f32>: -1.86504073 -4.07518834 0.77272432 0.09709678"}, 5e-07},
    {"complex exponential_minus_one", "exponential_minus_one", NULL,
     {"complex<f32>: 1.5 -2 -0.25 0.125"},
     {"complex<f32>: -2.86504073 -4.07518834 -0.22727568 0.09709678"}, 5e-07},
    {"complex log", "log", NULL, {"complex<f32>: 1.5 -2 -0.25 0.125"},
     {"complex<f32>: 0.916290732 -0.927295218 -1.27472259 2.67794504"}, 5e-07},
    {"complex log_plus_one", "log_plus_one", NULL, {"complex<f32>: 1.5 -2 -0.25 0.125"},
     {"complex<f32>: 1.16363885 -0.674740942 -0.273982585 0.165148677"}, 5e-07},
    {"complex logistic", "logistic", NULL, {"complex<f32>: 1.5 -2 -0.25 0.125"},
     {"complex<f32>: 1.04984258 -0.23480734 0.437583768 0.0308050183"}, 5e-07},
    {"complex rsqrt", "rsqrt", NULL, {"complex<f32>: 1.5 -2 -0.25 0.125"},
     {"complex<f32>: 0.565685425 0.282842712 0.434573794 -1.84088413"}, 5e-07},
    {"complex sign", "sign", NULL, {"complex<f32>: 1.5 -2 -0.25 0.125"},
     {"complex<f32>: 0.6 -0.8 -0.894427191 0.447213595"}, 5e-07},
    {"complex sine", "sine", NULL, {"complex<f32>: 1.5 -2 -0.25 0.125"},
     {"complex<f32>: 3.75277134 -0.256553956 -0.249339321 0.1214297"}, 5e-07},
    {"complex sqrt", "sqrt", NULL, {"complex<f32>: 1.5 -2 -0.25 0.125"},
     {"complex<f32>: 1.41421356 -0.707106781 0.121467068 0.514542757"}, 5e-07},
    {"complex tan", "tan", NULL, {"complex<f32>: 1.5 -2 -0.25 0.125"},
     {"complex<f32>: 0.00536206092 -1.03692028 -0.251140193 0.132327339"}, 5e-07},
    {"complex tanh", "tanh", NULL, {"complex<f32>: 1.5 -2 -0.25 0.125"},
     {"complex<f32>: 1.0641444 0.0803910153 -0.248550329 0.118005929"}, 5e-07},
};
// clang-format on

static void test_integer(void **state) {
  check_elementwise_cases(integer_cases, COUNT_OF(integer_cases), ENGINE(state));
}

static void test_exact_float(void **state) {
  check_elementwise_cases(exact_float_cases, COUNT_OF(exact_float_cases), ENGINE(state));
}

static void test_conversion(void **state) {
  check_elementwise_cases(conversion_cases, COUNT_OF(conversion_cases), ENGINE(state));
}

static void test_math(void **state) {
  check_elementwise_cases(math_cases, COUNT_OF(math_cases), ENGINE(state));
}

static void test_complex(void **state) {
  check_elementwise_cases(complex_cases, COUNT_OF(complex_cases), ENGINE(state));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_EACH_ENGINE(test_integer),    ON_EACH_ENGINE(test_exact_float),
      ON_EACH_ENGINE(test_conversion), ON_EACH_ENGINE(test_math),
      ON_EACH_ENGINE(test_complex),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
