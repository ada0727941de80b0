// Runs the inline math as native code, against libm in a wider type.
// HLORUN_TEST_EXHAUSTIVE=1 tries every f32, which takes many minutes, and prints the worst errors.
#include "cpu/kernel/math.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { BATCH = 4096, SWEEP_STRIDE = 16411, RANDOM_BATCHES = 12, MAX_KERNELS = 6 };
static const double MAX_ULP = 3;

static double logistic(double x) { return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x)); }
static long double logisticl(long double x) { return 1 / (1 + expl(-x)); }

typedef struct function {
  const char *name;
  kir_value (*emit)(kir_builder *, kir_value);
  double (*for_f32)(double);
  long double (*for_f64)(long double);
} function;

#define FUNCTION(name) \
  { #name, kir_##name, name, name##l }
static const function FUNCTIONS[] = {
    FUNCTION(exp),      FUNCTION(expm1), FUNCTION(log), FUNCTION(log1p), FUNCTION(tanh),
    FUNCTION(logistic), FUNCTION(erf),   FUNCTION(sin), FUNCTION(cos),
};

typedef union batch {
  float f32[BATCH];
  double f64[BATCH];
  uint8_t bytes[BATCH * sizeof(double)];
} batch;

// One function of one type, compiled for each instruction set at several lane counts.
typedef struct checker {
  const function *function;
  kir_element element;
  kir_code kernels[MAX_KERNELS];
  int kernel_count, filled;
  batch inputs;
  double worst, worst_input;
  uint64_t random;
} checker;

static bool is_exhaustive(void) { return getenv("HLORUN_TEST_EXHAUSTIVE") != NULL; }

static kir_code compile(const kir_target *target, const function *f, kir_type type) {
  arena memory = {0};
  kir_builder *k = kir_create(&memory, target);
  kir_value from = kir_param(k, 0), to = kir_param(k, 1);
  kir_value i = kir_for(k, kir_index(k, 0), kir_index(k, BATCH), type.lanes, 0, NULL);
  int size = kir_element_size(type.element);
  kir_value x = kir_load(k, type, KIR_MEM_NATURAL, (kir_address){from, i, size, 0}, type.lanes);
  kir_store(k, KIR_MEM_NATURAL, (kir_address){to, i, size, 0}, f->emit(k, x), type.lanes);
  kir_end_loop(k, 0, NULL);
  kir_program program;
  kir_code code = {0};
  hlorun_error err;
  if (kir_finish(k, &program, &err) || kir_verify(&program, NULL, &err) ||
      target->generate(target, &program, NULL, &code, &err))
    fail_msg("%s", err.message);
  arena_free(&memory);
  return code;
}

static void compile_kernels(checker *c) {
  static const char *const NAMES[] = {"avx2", "avx512"};
  static const int LANES[] = {32, 2, 1};
  for (size_t n = 0; n < COUNT_OF(NAMES); n++) {
    kir_target target;
    if (kir_host_target(NAMES[n], &target, NULL) || strcmp(target.name, NAMES[n]) != 0) continue;
    for (size_t l = 0; l < (is_exhaustive() ? 1 : COUNT_OF(LANES)); l++)
      c->kernels[c->kernel_count++] =
          compile(&target, c->function, kir_vector(c->element, LANES[l]));
  }
}

static void run(const kir_code *code, const batch *from, batch *to) {
  int (*entry)(const batch *, batch *);
  memcpy((void *)&entry, (const void *)&code->memory, sizeof entry);
  assert_int_equal(entry(from, to), 0);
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

static void check_batch(checker *c) {
  static batch first, other;
  run(&c->kernels[0], &c->inputs, &first);
  for (int i = 0; i < c->filled; i++) {
    double x = item(c, &c->inputs, i), error = ulp_error(c, x, item(c, &first, i));
    if (error <= c->worst) continue;
    c->worst = error;
    c->worst_input = x;
  }
  for (int n = 1; n < c->kernel_count; n++) {
    run(&c->kernels[n], &c->inputs, &other);
    for (int i = 0; i < c->filled; i++) {
      double a = item(c, &first, i), b = item(c, &other, i);
      if (!identical(a, b))
        fail_msg("at %a, kernel %d gives %a and the first %a", item(c, &c->inputs, i), n, b, a);
    }
  }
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
  for (int i = 0; i < BATCH * RANDOM_BATCHES * (is_exhaustive() ? 100 : 1); i++) {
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
  checker c = {.function = f, .element = element};
  compile_kernels(&c);
  if (c.kernel_count == 0) skip();
  try_hard_cases(&c);
  try_random_doubles(&c);
  if (element == KIR_F32) try_float_patterns(&c);
  check_batch(&c);
  for (int n = 0; n < c.kernel_count; n++) kir_code_free(&c.kernels[n]);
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
