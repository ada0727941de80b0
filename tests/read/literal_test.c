// Dense literals: the bytes that they stand for, and how they are printed back.
#include <stdlib.h>

#include "support/program_text.h"

// clang-format off
#include <setjmp.h>
#include <cmocka.h>
// clang-format on

static text_buffer program_of(const char *literal, const char *type) {
  text_buffer out = {0};
  text_printf(&out,
              "func.func @f() {\n%%0 = stablehlo.constant %s : tensor<%s>\nreturn }\n"
              "{-# dialect_resources: {builtin: {blob: \"0x0400000001000200\"}} #-}",
              literal, type);
  return out;
}

static void assert_constant(const char *text, const char *hex, bool splat) {
  ir_module module = read_text(text);
  const ir_op *op = module.functions.items[0]->body->first;
  const ir_type *type = op->results[0]->type;
  text_buffer actual = {0};
  text_append(&actual, "");
  for (int64_t i = 0;
       i < (op->attrs.constant.splat ? dtype_size(type->dtype) : ir_type_bytes(type)); i++)
    text_printf(&actual, "%02x", ((const uint8_t *)op->attrs.constant.data)[i]);
  if (strcmp(actual.data, hex) != 0 || op->attrs.constant.splat != splat)
    fail_msg("expected %s, got %s from %.600s", hex, actual.data, text);
  text_free(&actual);
  arena_free(&module.memory);
}

static void check_literal(const char *literal, const char *type, const char *hex, bool splat) {
  text_buffer text = program_of(literal, type);
  text_buffer printed = reprint_text(text.data);
  assert_constant(text.data, hex, splat);
  assert_constant(printed.data, hex, splat);
  text_free(&printed);
  text_free(&text);
}

static void literals_give_their_bytes(void **state) {
  (void)state;
  static const struct {
    const char *literal, *type, *hex;
    bool splat;
  } cases[] = {
      {"dense<[[1, -2], [255, -128]]>", "2x2xi8", "01feff80", false},
      {"dense<[0x10, 18446744073709551615]>", "2xui64", "1000000000000000ffffffffffffffff", false},
      {"dense<-9223372036854775808>", "i64", "0000000000000080", true},
      {"dense<1.5>", "1000000x1000000xf32", "0000c03f", true},
      {"dense<[-0.0, 1., 2, 1E+1]>", "4xf16", "0080003c00400049", false},
      {"dense<1.000000e-01>", "bf16", "cd3d", true},
      {"dense<[0xFF800000, 0x7F800001]>", "2xf32", "000080ff0100807f", false},
      {"dense<1.401300e-45>", "f32", "01000000", true},
      {"dense<[(1.0, -2.0)]>", "1xcomplex<f32>", "0000803f000000c0", false},
      {"dense<(0x7FF0000000000000,0.0)>", "9xcomplex<f64>", "000000000000f07f0000000000000000",
       true},
      {"dense<[true, false, 1]>", "3xi1", "010001", false},
      {"dense<\"0x0102aBcD\">", "2xi16", "0102abcd", false},
      {"dense<\"0x0102\">", "5xi16", "0102", true},
      {"dense<\"0x0502\">", "10xi1", "01000100000000000001", false},
      {"dense<\"0x01FF00\">", "3xi1", "010100", false},
      {"dense<\"0xFF\">", "100xi1", "01", true},
      {"dense<>", "0x2xf32", "", false},
      {"dense<[]>", "0xf32", "", false},
      {"dense<[[], []]>", "2x0xf32", "", false},
      {"dense_resource<blob>", "2xi16", "01000200", false},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    check_literal(cases[i].literal, cases[i].type, cases[i].hex, cases[i].splat);
}

static void a_long_literal_keeps_every_byte(void **state) {
  (void)state;
  text_buffer hex = {0};
  text_buffer literal = {0};
  for (int i = 0; i < 1001; i++) text_printf(&hex, "%02x", i * 7 % 256);
  text_printf(&literal, "dense<\"0x%s\">", hex.data);
  check_literal(literal.data, "7x143xui8", hex.data, false);
  text_free(&literal);
  text_free(&hex);
}

static void check_against_strtod(const char *number) {
  double value = strtod(number, NULL);
  text_buffer hex = {0};
  text_buffer literal = {0};
  for (size_t i = 0; i < sizeof value; i++) text_printf(&hex, "%02x", ((uint8_t *)&value)[i]);
  text_printf(&literal, "dense<%s>", number);
  check_literal(literal.data, "f64", hex.data, true);
  text_free(&literal);
  text_free(&hex);
}

static void decimals_round_as_in_the_c_library(void **state) {
  (void)state;
  static const char *const edges[] = {
      "4.9e-324", "2.4e-324",    "1.7976931348623157e308", "1.0e309", "1.0e99999999999999999999",
      "0.0e400",  "0.000001234", "9007199254740993.0",     "1.0e23"};
  for (size_t i = 0; i < COUNT_OF(edges); i++) check_against_strtod(edges[i]);
  text_buffer number = {0};
  text_printf(&number, "9007199254740993.%01000d", 1);  // only its last digit breaks the tie
  check_against_strtod(number.data);
  for (uint64_t i = 0; i < 2000; i++) {
    uint64_t random = hash_mix(1, i);
    number.size = 0;
    text_printf(&number, "%u.%llue%d", (unsigned)(i % 10), (unsigned long long)(random >> i % 64),
                (int)(random % 81) - 40);
    check_against_strtod(number.data);
  }
  text_free(&number);
}

static void bad_literals_are_refused(void **state) {
  (void)state;
  static const struct {
    const char *literal, *type, *message;
  } cases[] = {
      {"dense<256>", "i8", "2:31: this value does not fit in i8"},
      {"dense<-129>", "i8", "2:31: this value does not fit in i8"},
      {"dense<-1>", "ui8", "2:31: this value does not fit in ui8"},
      {"dense<18446744073709551616>", "ui64", "2:31: this integer does not fit in 64 bits"},
      {"dense<1.5>", "i32", "2:31: expected an integer, found '1.5'"},
      {"dense<0x10000>", "f16", "2:31: this value has more bits than f16"},
      {"dense<nan>", "f32", "2:31: expected a number, found 'nan'"},
      {"dense<[1, 2, 3]>", "2xi8",
       "2:31: expected a list of 2 for dimension 0 of tensor<2xi8>, found 3"},
      {"dense<[[1], []]>", "2x1xi8", "2:37: expected a list of 1 for dimension 1"},
      {"dense<[1]>", "9999999999999xi8", "2:31: expected a list of 9999999999999"},
      {"dense<[1, 2]>", "2x1xi8", "2:32: expected '[', found '1'"},
      {"dense<>", "2xi8", "2:31: expected an integer, found '>'"},
      {"dense<\"0x010203\">", "2xi16", "2:31: expected 4 bytes for tensor<2xi16>, found 3"},
      {"dense<\"0x0g\">", "i8", "2:31: this string holds more than hexadecimal digits"},
      {"dense<\"0x0\">", "i8", "2:31: expected \"0x\" and pairs"},
      {"dense<1>", "?xi8", "2:36: a literal must be a tensor of static shape"},
      {"dense_resource<__elided__>", "9xf32", "2:40: the data of this constant was left out"},
      {"dense_resource<absent>", "9xf32", "2:40: the data of this constant was left out"},
      {"dense<...>", "9xf32", "export it whole"},
      {"opaque<\"elided_large_const\", \"0xDEADBEEF\">", "9xf32", "export it whole"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    text_buffer text = program_of(cases[i].literal, cases[i].type);
    hlorun_error err = read_failure(text.data);
    if (!strstr(err.message, cases[i].message))
      fail_msg("expected \"%s\", got: %s", cases[i].message, err.message);
    text_free(&text);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(literals_give_their_bytes),
      cmocka_unit_test(a_long_literal_keeps_every_byte),
      cmocka_unit_test(decimals_round_as_in_the_c_library),
      cmocka_unit_test(bad_literals_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
