// CHLO's functions, expanded and run on the evaluator, against libm and mpmath.
#include <float.h>
#include <math.h>

#include "eval/eval.h"
#include "passes/passes.h"
#include "support/program_text.h"

// clang-format off
#include <setjmp.h>
#include <cmocka.h>
// clang-format on

enum { MAX_ULPS = 8, SWEEP_POINTS = 1000 };

static const hlorun_dtype wide_dtypes[] = {HLORUN_F32, HLORUN_F64};

static bool is_predicate(ir_opcode opcode) {
  return opcode == IR_IS_INF || opcode == IR_IS_NEG_INF || opcode == IR_IS_POS_INF;
}

typedef struct {
  ir_module source, expanded;
  hlorun_dtype dtype;
  ir_opcode opcode;
} function;

static hlorun_status expand(function *f, ir_opcode opcode, hlorun_dtype dtype, hlorun_error *err) {
  bool is_binary = ir_opcode_info(opcode)->operand_count == 2;
  text_buffer text = {0};
  text_printf(&text,
              "!t = tensor<%s> !r = tensor<%s> func.func @f(%%x: !t, %%y: !t) -> !r { %%0 = "
              "chlo.%s %s -> !r return %%0 : !r }",
              dtype_name(dtype), dtype_name(is_predicate(opcode) ? HLORUN_BOOL : dtype),
              ir_opcode_name(opcode), is_binary ? "%x, %y : !t, !t" : "%x : !t");
  *f = (function){.source = read_text(text.data), .dtype = dtype, .opcode = opcode};
  text_free(&text);
  return pass_expand(&f->source, ir_find_function(&f->source, "f"), &f->expanded, err);
}

static function make(ir_opcode opcode, hlorun_dtype dtype) {
  function f;
  assert_int_equal(expand(&f, opcode, dtype, NULL), HLORUN_OK);
  return f;
}

static void release(function *f) {
  arena_free(&f->expanded.memory);
  arena_free(&f->source.memory);
}

static double call(const function *f, double x, double y) {
  double elements[3] = {0};
  dtype_store_float(f->dtype, &elements[0], x);
  dtype_store_float(f->dtype, &elements[1], y);
  assert_int_equal(eval_region(ir_find_function(&f->expanded, "f")->body,
                               (const void *[]){&elements[0], &elements[1]},
                               (void *[]){&elements[2]}, NULL, NULL),
                   HLORUN_OK);
  return is_predicate(f->opcode) ? (double)dtype_load_integer(HLORUN_BOOL, &elements[2])
                                 : dtype_load_float(f->dtype, &elements[2]);
}

static double rounded(hlorun_dtype dtype, double value) {
  double element = 0;
  dtype_store_float(dtype, &element, value);
  return dtype_load_float(dtype, &element);
}

static void check(const function *f, double x, double y, long double exact, int max_ulps) {
  double actual = call(f, x, y);
  double expected = rounded(f->dtype, (double)exact);
  bool ok = isnan(expected) ? isnan(actual)
                            : actual == expected && !signbit(actual) == !signbit(expected);
  if (isfinite(expected) && exact != 0) {
    double smallest = f->dtype == HLORUN_F64 ? DBL_MIN : FLT_MIN;
    double ulp = ldexp(1, ilogb(fmax(fabs(expected), smallest)) - dtype_mantissa_bits(f->dtype));
    ok = ok || fabsl(actual - exact) <= max_ulps * ulp;
  }
  if (!ok)
    fail_msg("%s(%a, %a) in %s: expected %.17Lg, got %.17g", ir_opcode_name(f->opcode), x, y,
             dtype_name(f->dtype), exact, actual);
}

// By bisection; on erfc where that is the more exact.
static long double inverse_erf(long double x) {
  long double a = fabsl(x);
  if (!(a > 0 && a < 1)) return a == 1 ? x * INFINITY : (a == 0 ? x : NAN);
  long double low = 0;
  long double high = 8 * a;
  for (int i = 0; i < 70; i++) {
    long double middle = (low + high) / 2;
    *((a < 0.5 ? erfl(middle) < a : erfcl(middle) > 1 - a) ? &low : &high) = middle;
  }
  return copysignl(low, x);
}

static void check_sweep(const function *f, long double (*exact)(long double), double low,
                        double high) {
  static const double edges[] = {0, 1, 2, INFINITY, NAN, FLT_MAX, FLT_MIN, FLT_TRUE_MIN};
  for (size_t i = 0; i < 2 * COUNT_OF(edges); i++) {
    double x = i % 2 ? -edges[i / 2] : edges[i / 2];
    check(f, x, 0, exact(x), MAX_ULPS);
  }
  int exponents = f->dtype == HLORUN_F64 ? DBL_MAX_EXP : FLT_MAX_EXP;
  for (int i = 0; i < SWEEP_POINTS; i++) {
    double t = (i + 0.3) / SWEEP_POINTS;
    double points[] = {low + (high - low) * t, exp2(exponents * (2 * t - 1)), 1 - exp2(-53 * t),
                       1 + exp2(-52 * t)};
    for (size_t k = 0; k < COUNT_OF(points); k++) {
      double x = rounded(f->dtype, points[k]);
      check(f, x, 0, exact(x), MAX_ULPS);
    }
  }
}

static void functions_of_libm_match_it(void **state) {
  (void)state;
  static const struct {
    ir_opcode opcode;
    long double (*exact)(long double);
    double low, high;
  } cases[] = {
      {IR_ACOS, acosl, -1.1, 1.1}, {IR_ACOSH, acoshl, -3, 9},  {IR_ASIN, asinl, -1.1, 1.1},
      {IR_ASINH, asinhl, -9, 9},   {IR_ATAN, atanl, -9, 9},    {IR_ATANH, atanhl, -1.1, 1.1},
      {IR_COSH, coshl, -90, 90},   {IR_COSH, coshl, 700, 711}, {IR_SINH, sinhl, -90, 90},
      {IR_SINH, sinhl, 700, 711},  {IR_ERFC, erfcl, -5, 28},   {IR_ERF_INV, inverse_erf, -1.1, 1.1},
      {IR_LGAMMA, lgammal, 0, 12},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    for (size_t t = 0; t < COUNT_OF(wide_dtypes); t++) {
      function f = make(cases[i].opcode, wide_dtypes[t]);
      check_sweep(&f, cases[i].exact, cases[i].low, cases[i].high);
      release(&f);
    }
  }
}

typedef struct {
  ir_opcode opcode;
  double operands[2];
  double expected;
} point;

static void check_points(const point *points, size_t count, hlorun_dtype dtype, int max_ulps) {
  for (const point *p = points; p < points + count; p++) {
    function f = make(p->opcode, dtype);
    check(&f, p->operands[0], p->operands[1], p->expected, max_ulps);
    release(&f);
  }
}

// The values are mpmath's, and XLA's at the poles.
static void other_functions_match_known_values(void **state) {
  (void)state;
  static const point points[] = {
      {IR_DIGAMMA, {9.5367431640625e-07}, -1048576.5772140961713},
      {IR_DIGAMMA, {0.375}, -2.7539990491451395758},
      {IR_DIGAMMA, {1}, -0.57721566490153286061},
      {IR_DIGAMMA, {1.4609375}, -0.00067240239024288040438},
      {IR_DIGAMMA, {2.5}, 0.70315664064524318723},
      {IR_DIGAMMA, {7.75}, 1.9817915626943455972},
      {IR_DIGAMMA, {8}, 2.0156414779556099965},
      {IR_DIGAMMA, {1000000.0}, 13.815510057964190771},
      {IR_DIGAMMA, {-0.25}, 2.9141391202135278304},
      {IR_DIGAMMA, {-10.125}, 9.9480538258660761287},
      {IR_BESSEL_I1E, {9.313225746154785e-10}, 4.6566128687405838907e-10},
      {IR_BESSEL_I1E, {0.5}, 0.15642080318487169714},
      {IR_BESSEL_I1E, {-3}, -0.19682671329730085363},
      {IR_BESSEL_I1E, {7.875}, 0.13508694525737152912},
      {IR_BESSEL_I1E, {8}, 0.13414249329269817831},
      {IR_BESSEL_I1E, {40}, 0.062482229074442060748},
      {IR_BESSEL_I1E, {1000000000.0}, 0.000012615662605369926761},
      {IR_LGAMMA, {-0.5}, 1.2655121234846453965},
      {IR_LGAMMA, {-20.25}, -41.600961915340524302},
      {IR_LGAMMA, {-9.5367431640625e-07}, 13.862944161675408862},
      {IR_ZETA, {2, 1}, 1.6449340668482264365},
      {IR_ZETA, {1.0625, 0.25}, 20.587776100280803977},
      {IR_ZETA, {3, 1000}, 5.0050024999991666675e-7},
      {IR_ZETA, {20, 3}, 2.8771746654611315204e-10},
      {IR_ZETA, {2, -30.25}, 19.706691341963048052},
      {IR_ZETA, {3, -0.75}, 62.293499598398089796},
      {IR_POLYGAMMA, {0, 3}, 0.92278433509846713939},
      {IR_POLYGAMMA, {1, 0.5}, 4.9348022005446793094},
      {IR_POLYGAMMA, {2, 12}, -0.0075472053689989119399},
      {IR_POLYGAMMA, {5, 2.5}, 0.57856917856718348455},
      {IR_POLYGAMMA, {1, -4.5}, 9.6702620140997309597},
      {IR_DIGAMMA, {-2}, NAN},
      {IR_DIGAMMA, {INFINITY}, INFINITY},
      {IR_BESSEL_I1E, {-INFINITY}, -0.0},
      {IR_ZETA, {1, 2}, INFINITY},
      {IR_ZETA, {0.5, 2}, NAN},
      {IR_ZETA, {2, -3}, INFINITY},
      {IR_ZETA, {2.5, -0.5}, NAN},
      {IR_POLYGAMMA, {1.5, 2}, NAN},
  };
  for (size_t t = 0; t < COUNT_OF(wide_dtypes); t++)
    check_points(points, COUNT_OF(points), wide_dtypes[t], MAX_ULPS);
}

static void narrow_floats_are_right_to_the_last_place(void **state) {
  (void)state;
  static const point points[] = {
      {IR_ASIN, {0.5}, M_PI / 6},      {IR_ZETA, {2, 1}, M_PI * M_PI / 6},
      {IR_IS_INF, {-INFINITY}, 1},     {IR_IS_INF, {NAN}, 0},
      {IR_IS_POS_INF, {-INFINITY}, 0}, {IR_IS_POS_INF, {INFINITY}, 1},
      {IR_IS_NEG_INF, {-INFINITY}, 1}, {IR_IS_NEG_INF, {-1}, 0},
  };
  check_points(points, COUNT_OF(points), HLORUN_F16, 1);
  check_points(points, COUNT_OF(points), HLORUN_BF16, 1);
  check_points(&(point){IR_NEXT_AFTER, {1, 2}, 1 + 0x1p-10}, 1, HLORUN_F16, 0);
}

static void next_after_matches_libm(void **state) {
  (void)state;
  static const float values[] = {0,       -0.0F,    1,         -1, FLT_TRUE_MIN, -FLT_TRUE_MIN,
                                 FLT_MAX, INFINITY, -INFINITY, NAN};
  function narrow = make(IR_NEXT_AFTER, HLORUN_F32);
  function wide = make(IR_NEXT_AFTER, HLORUN_F64);
  for (size_t i = 0; i < COUNT_OF(values) * COUNT_OF(values); i++) {
    float x = values[i / COUNT_OF(values)];
    float y = values[i % COUNT_OF(values)];
    check(&narrow, x, y, nextafterf(x, y), 0);
    check(&wide, x, y, nextafter((double)x, (double)y), 0);
  }
  release(&narrow);
  release(&wide);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(functions_of_libm_match_it),
      cmocka_unit_test(other_functions_match_known_values),
      cmocka_unit_test(narrow_floats_are_right_to_the_last_place),
      cmocka_unit_test(next_after_matches_libm),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
