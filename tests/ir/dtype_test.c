#include <math.h>
#include <stdarg.h>

#include "ir/type.h"

// clang-format off
#include <setjmp.h>
#include <cmocka.h>
// clang-format on

static uint64_t stored(hlorun_dtype dtype, double value) {
  uint64_t bits = 0;
  dtype_store_float(dtype, &bits, value);
  return bits;
}

static double loaded(hlorun_dtype dtype, unsigned bits) {
  return dtype_load_float(dtype, &(uint16_t){bits});
}

static void stores_give_the_standard_bits(void **state) {
  (void)state;
  static const struct {
    hlorun_dtype dtype;
    double value;
    uint64_t bits;
  } cases[] = {
      {HLORUN_F16, 1, 0x3C00},
      {HLORUN_F16, -0.0, 0x8000},
      {HLORUN_F16, 65504, 0x7BFF},
      {HLORUN_F16, 65519.99, 0x7BFF},
      {HLORUN_F16, 65520, 0x7C00},
      {HLORUN_F16, -1e300, 0xFC00},
      {HLORUN_F16, 0x1p-24, 1},
      {HLORUN_F16, 1e-300, 0},
      {HLORUN_F16, NAN, 0x7E00},
      {HLORUN_BF16, 1, 0x3F80},
      {HLORUN_BF16, 0x1p-133, 1},
      {HLORUN_BF16, INFINITY, 0x7F80},
      {HLORUN_I8, -INFINITY, 0x80},
      {HLORUN_I8, -1.9, 0xFF},
      {HLORUN_I32, NAN, 0},
      {HLORUN_I64, 0x1p63, INT64_MAX},
      {HLORUN_U8, -3, 0},
      {HLORUN_U8, 255.9, 255},
      {HLORUN_U64, 0x1p63, (uint64_t)1 << 63},
      {HLORUN_U64, 1e30, UINT64_MAX},
      {HLORUN_BOOL, 0.5, 1},
      {HLORUN_BOOL, -0.0, 0},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    assert_int_equal(stored(cases[i].dtype, cases[i].value), cases[i].bits);
}

static void check_rounding(hlorun_dtype dtype) {
  for (unsigned bits = 0; isfinite(loaded(dtype, bits + 1)); bits++) {
    double middle = (loaded(dtype, bits) + loaded(dtype, bits + 1)) / 2;
    assert_int_equal(stored(dtype, loaded(dtype, bits)), bits);
    assert_int_equal(stored(dtype, nextafter(middle, 0)), bits);
    assert_int_equal(stored(dtype, middle), bits + bits % 2);
    assert_int_equal(stored(dtype, -nextafter(middle, INFINITY)), 0x8001 + bits);
  }
}

static void every_half_rounds_to_nearest_even(void **state) {
  (void)state;
  check_rounding(HLORUN_F16);
  check_rounding(HLORUN_BF16);
}

static void integers_wrap_and_extend(void **state) {
  (void)state;
  static const struct {
    hlorun_dtype dtype;
    int64_t value, expected;
  } cases[] = {
      {HLORUN_I8, 200, -56},
      {HLORUN_U8, -1, 255},
      {HLORUN_I16, 0x18000, -32768},
      {HLORUN_U16, -2, 65534},
      {HLORUN_I32, 0xFFFFFFFF, -1},
      {HLORUN_U32, -1, 0xFFFFFFFF},
      {HLORUN_I64, INT64_MIN, INT64_MIN},
      {HLORUN_BOOL, 256, 1},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    uint64_t element = 0;
    dtype_store_integer(cases[i].dtype, &element, cases[i].value);
    assert_int_equal(dtype_load_integer(cases[i].dtype, &element), cases[i].expected);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(stores_give_the_standard_bits),
      cmocka_unit_test(every_half_rounds_to_nearest_even),
      cmocka_unit_test(integers_wrap_and_extend),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
