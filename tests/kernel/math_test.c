// Runs the inline math as native code, against libm in a wider type.
// HLORUN_TEST_EXHAUSTIVE=1 tries every f32, which takes many minutes, and prints the worst errors.
#include "cpu/kernel/math.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "support/kernel_fixture.h"

enum { BATCH = 1 << 18, SWEEP_STRIDE = 16411, RANDOM_ROUNDS = 40000 };
static const double MAX_ULP = 3;

static double logistic(double x) { return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x)); }
static long double logisticl(long double x) { return 1 / (1 + expl(-x)); }

// atan2 along a horizontal line and along a vertical one, which together cross every octant.
static kir_value three_like(kir_builder *k, kir_value x) {
  return kir_float(k, kir_type_of(k, x), 3);
}
static kir_value kir_angle_across(kir_builder *k, kir_value x) {
  return kir_atan2(k, three_like(k, x), x);
}
static double angle_across(double x) { return atan2(3, x); }
static long double angle_acrossl(long double x) { return atan2l(3, x); }
static kir_value kir_angle_up(kir_builder *k, kir_value y) {
  return kir_atan2(k, y, three_like(k, y));
}
static double angle_up(double y) { return atan2(y, 3); }
static long double angle_upl(long double y) { return atan2l(y, 3); }

typedef struct function {
  const char *name;
  kir_value (*emit)(kir_builder *, kir_value);
  double (*for_f32)(double);
  long double (*for_f64)(long double);
} function;

#define FUNCTION(name) \
  { #name, kir_##name, name, name##l }
static const function FUNCTIONS[] = {
    FUNCTION(exp),  FUNCTION(expm1),        FUNCTION(log),      FUNCTION(log1p),
    FUNCTION(tanh), FUNCTION(logistic),     FUNCTION(erf),      FUNCTION(sin),
    FUNCTION(cos),  FUNCTION(angle_across), FUNCTION(angle_up),
};

typedef union batch {
  float f32[BATCH];
  double f64[BATCH];
} batch;

// Gathers the inputs for one function of one type, and checks them a batch at a time.
typedef struct checker {
  const function *function;
  kir_element element;
  kir_target targets[MAX_RUNNABLE_TARGETS];
  int target_count, filled;
  batch inputs, first, other;
  double worst, worst_input;
  uint64_t random;
} checker;

static bool is_exhaustive(void) { return getenv("HLORUN_TEST_EXHAUSTIVE") != NULL; }

static void run(const checker *c, const kir_target *target, int lanes, batch *results) {
  kernel_fixture f;
  kir_builder *k = kernel_begin(&f, target);
  kir_value i = kir_for(k, kir_index(k, 0), kir_index(k, c->filled), lanes, 0, NULL);
  int size = kir_element_size(c->element);
  kir_address from = {kir_param(k, 0), i, size, 0}, to = {kir_param(k, 1), i, size, 0};
  kir_value x = kir_load(k, kir_vector(c->element, lanes), KIR_MEM_NATURAL, from, lanes);
  kir_store(k, KIR_MEM_NATURAL, to, c->function->emit(k, x), lanes);
  kir_end_loop(k, 0, NULL);
  assert_int_equal(kernel_run(&f, &c->inputs, results, NULL, NULL), 0);
}

static double item(const checker *c, const batch *b, int i) {
  return c->element == KIR_F32 ? b->f32[i] : b->f64[i];
}

static bool identical(double a, double b) {
  return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

// 0 for the nearest float. Infinite where NaN, infinity or the sign is wrong, or where a special
// input has any other result.
static double ulp_error(const checker *c, double x, double got) {
  bool single = c->element == KIR_F32;
  long double wide = single ? 0 : c->function->for_f64(x);
  double exact = single ? c->function->for_f32(x) : (double)wide;
  double rounded = single ? (float)exact : exact;
  if (identical(got, rounded)) return 0;
  if (x == 0 || isinf(x) || !isfinite(rounded) || isnan(got) || !signbit(rounded) != !signbit(got))
    return INFINITY;
  if (!single)
    return (double)(fabsl(got - wide) / ldexpl(DBL_EPSILON, ilogbl(fmaxl(fabsl(wide), DBL_MIN))));
  return fabs(got - exact) / ldexp(FLT_EPSILON, ilogb(fmax(fabs(exact), FLT_MIN)));
}

static void check_same_as_first(checker *c, const kir_target *target, int lanes) {
  run(c, target, lanes, &c->other);
  for (int i = 0; i < c->filled; i++) {
    double first = item(c, &c->first, i), other = item(c, &c->other, i);
    if (!identical(first, other))
      fail_msg("at %a, %d lanes of %s give %a, not %a", item(c, &c->inputs, i), lanes, target->name,
               other, first);
  }
}

static void check_batch(checker *c) {
  static const int LANES[] = {1, 4, 16};
  run(c, &c->targets[0], 32, &c->first);
  for (int i = 0; i < c->filled; i++) {
    double x = item(c, &c->inputs, i), error = ulp_error(c, x, item(c, &c->first, i));
    if (error <= c->worst) continue;
    c->worst = error;
    c->worst_input = x;
  }
  for (int t = 0; t < c->target_count && !is_exhaustive(); t++)
    for (size_t l = 0; l < COUNT_OF(LANES); l++) check_same_as_first(c, &c->targets[t], LANES[l]);
  c->filled = 0;
}

static void try_value(checker *c, double x) {
  if (c->element == KIR_F32)
    c->inputs.f32[c->filled] = (float)x;
  else
    c->inputs.f64[c->filled] = x;
  if (++c->filled == BATCH) check_batch(c);
}

// With both signs, and with its nearest neighbours.
static void try_around(checker *c, double x) {
  double epsilon = c->element == KIR_F32 ? FLT_EPSILON : DBL_EPSILON;
  for (int step = -4; step <= 4; step++) {
    try_value(c, x * (1 + step * epsilon / 2));
    try_value(c, x * (-1 + step * epsilon));
  }
}

static void try_hard_cases(checker *c) {
  // clang-format off
  static const double CASES[] = {
      0, INFINITY, NAN, FLT_MAX, DBL_MAX, 1e9, 1e22,
      88.72283905206835, 709.782712893384,  // exp overflows
      103.97207708399179, 745.1332191019411,  // exp underflows
      0x1.6ab3f358741d5p-3,  // the roundings in tanh all point one way
      // The nearest to a multiple of pi / 2 among small doubles, and among all.
      0x1.6c6cbc45dc8dep5, 0x1.b951f1572eba5p23, 0x1.6ac5b262ca1ffp849,
  };
  // clang-format on
  for (size_t i = 0; i < COUNT_OF(CASES); i++) try_around(c, CASES[i]);
  for (int exponent = DBL_MIN_EXP - DBL_MANT_DIG; exponent < DBL_MAX_EXP; exponent++) {
    double power = ldexp(1, exponent);
    try_around(c, power);
    try_around(c, power * M_SQRT2);  // where the reduction of log changes
    if (abs(exponent) < DBL_MANT_DIG) try_around(c, power * M_SQRT2 - 1);
  }
  for (int n = 1; n < 2200; n++) {
    try_around(c, n * M_LN2 / 2);
    try_around(c, n * M_PI_4);
    try_around(c, pow(n, 4) * M_PI_2);
  }
}

static uint64_t random_bits(checker *c) { return hash_mix(hash_mix(++c->random, 0), 0); }

// Evenly over all bit patterns, over the exponents near 0, and over ranges of several widths.
static void try_random_doubles(checker *c) {
  static const double WIDTHS[] = {0.5, 2, 7, 45, 760};
  for (int i = 0; i < RANDOM_ROUNDS * (is_exhaustive() ? 100 : 1); i++) {
    uint64_t bits = random_bits(c);
    double any, unit = ldexp((double)(int64_t)random_bits(c), -63);
    memcpy(&any, &bits, sizeof any);
    try_value(c, any);
    try_value(c, ldexp(unit, (int)(bits % 100) - 55));
    for (size_t w = 0; w < COUNT_OF(WIDTHS); w++) try_value(c, unit * WIDTHS[w]);
  }
}

static void try_float_patterns(checker *c) {
  uint64_t stride = is_exhaustive() ? 1 : SWEEP_STRIDE;
  for (uint64_t pattern = 0; pattern <= UINT32_MAX; pattern += stride) {
    uint32_t bits = (uint32_t)pattern;
    float x;
    memcpy(&x, &bits, sizeof x);
    try_value(c, x);
  }
}

static void check_function(const function *f, kir_element element) {
  static checker c;  // too large for the stack
  memset(&c, 0, sizeof c);
  c.function = f;
  c.element = element;
  c.target_count = runnable_targets(c.targets);
  if (c.target_count == 0) skip();
  try_hard_cases(&c);
  try_random_doubles(&c);
  if (element == KIR_F32) try_float_patterns(&c);
  check_batch(&c);
  if (is_exhaustive() || c.worst > MAX_ULP)
    print_message("f%d %s: %.3f ULP at %a\n", 8 * kir_element_size(element), f->name, c.worst,
                  c.worst_input);
  assert_true(c.worst <= MAX_ULP);
}

static void test_function(void **state) {
  check_function(*state, KIR_F32);
  check_function(*state, KIR_F64);
}

int main(void) {
  struct CMUnitTest tests[COUNT_OF(FUNCTIONS)];
  for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
    tests[i] = (struct CMUnitTest){.name = FUNCTIONS[i].name,
                                   .test_func = test_function,
                                   .initial_state = (void *)&FUNCTIONS[i]};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
