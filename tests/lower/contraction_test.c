// Compiles single contractions, and compares them with the evaluator. The data are small integers,
// so sums are exact in any order.
#include "cpu/contraction/contraction.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/pool.h"
#include "cpu/element/element.h"
#include "eval/eval.h"
#include "support/products.h"

enum { MAX_MAPPINGS = 16, MAX_THREADS = 3 };

typedef struct mapping {
  char *start;
  size_t size;
} mapping;

typedef struct trial {
  const product *product;
  uint64_t random;
  kir_target target;
  kir_target planned_for;  // the target, perhaps with other caches and registers
  int threads;
  bool strided, has_tail, inexact;
  int centre;  // of the elements
  bool fixed[2];

  ir_module module;
  const ir_op *op;
  contraction_operand operands[2];
  char *compact[2], *origins[2];
  char *addend;  // what the tail adds to the result
  int mapping_count;
  mapping mappings[MAX_MAPPINGS];
} trial;

static int between(uint64_t *random, int low, int high) {
  *random = *random * 6364136223846793005U + 1442695040888963407U;
  return low + (int)((*random >> 33) % (uint64_t)(high - low + 1));
}

static bool one_in(uint64_t *random, int n) { return between(random, 1, n) == 1; }

// Memory full of NaNs, one end of which touches a page that cannot be accessed.
static char *guarded(trial *t, int64_t size) {
  int64_t page = sysconf(_SC_PAGESIZE);
  size_t inner = (size_t)round_up(max_i64(size, 1), page);  // qemu protects no empty range
  size_t outer = inner + 2 * (size_t)page;
  char *start = mmap(NULL, outer, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_true(start != MAP_FAILED && t->mapping_count < MAX_MAPPINGS);
  t->mappings[t->mapping_count++] = (mapping){start, outer};
  assert_int_equal(mprotect(start + page, inner, PROT_READ | PROT_WRITE), 0);
  memset(start + page, 0xFF, inner);
  return start + page + (one_in(&t->random, 4) ? 0 : inner - (size_t)size);
}

static void store_number(hlorun_dtype dtype, char *element, double value) {
  if (dtype_is_float(dtype))
    dtype_store_float(dtype, element, value);
  else
    dtype_store_integer(dtype, element, (int64_t)value);
}

static void fill(trial *t, hlorun_dtype dtype, char *elements, int64_t count) {
  for (int64_t i = 0; i < count; i++)
    store_number(dtype, elements + i * dtype_size(dtype),
                 (t->centre + between(&t->random, -4, 4)) * (t->inexact ? 0.1 : 1));
}

// Transposes, slices, reverses and broadcasts at random. Gives the elements that the view spans.
static int64_t scramble(trial *t, const ir_type *type, int64_t *strides, int64_t *origin) {
  int order[PRODUCT_MAX_RANK] = {0};
  for (int i = 0; i < type->rank; i++) {
    int other = one_in(&t->random, 3) ? between(&t->random, 0, i) : i;
    order[i] = order[other];
    order[other] = i;
  }
  int64_t span = 1;
  int64_t stride = one_in(&t->random, 8) ? 2 : 1;
  for (int i = type->rank - 1; i >= 0; i--) {
    int d = order[i];
    strides[d] = one_in(&t->random, 16) ? 0 : stride;
    span += (type->dims[d] - 1) * strides[d];
    stride = span + (one_in(&t->random, 4) ? 3 : 0);
    if (!one_in(&t->random, 8)) continue;
    *origin += (type->dims[d] - 1) * strides[d];
    strides[d] = -strides[d];
  }
  return span;
}

static void make_operand(trial *t, int side) {
  const ir_type *type = t->op->operands[side]->type;
  int64_t *strides = t->operands[side].strides;
  int size = dtype_size(type->dtype);
  int64_t origin = 0;
  ir_type_strides(type, strides);
  int64_t span = t->strided ? scramble(t, type, strides, &origin) : type->count;
  char *memory = guarded(t, span * size);
  fill(t, type->dtype, memory, span);
  t->operands[side].fixed = t->fixed[side];
  t->operands[side].dtype = t->op->operands[side]->type->dtype;
  t->origins[side] = memory + origin * size;

  t->compact[side] = guarded(t, type->count * size);
  for (int64_t i = 0; i < type->count; i++) {
    int64_t offset = 0;
    int64_t rest = i;
    for (int d = type->rank - 1; d >= 0; rest /= type->dims[d--])
      offset += rest % type->dims[d] * strides[d];
    memcpy(t->compact[side] + i * size, t->origins[side] + offset * size, (size_t)size);
  }
}

static void begin_trial(trial *t) {
  hlorun_error err = {0};
  ir_builder b = {.module = &t->module, .err = &err};
  t->op = product_build(&b, t->product);
  if (!t->op) {
    fail_msg("%s: %s", t->product->name, err.message);
    abort();  // not reached, which the analyzer cannot tell
  }
  const ir_type *result = t->op->results[0]->type;
  make_operand(t, 0);
  make_operand(t, 1);
  t->addend = guarded(t, ir_type_bytes(result));
  fill(t, result->dtype, t->addend, result->count);
}

static void end_trial(trial *t) {
  for (int i = 0; i < t->mapping_count; i++) munmap(t->mappings[i].start, t->mappings[i].size);
  arena_free(&t->module.memory);
}

typedef struct adding_tail {
  kir_builder *k;
  hlorun_dtype dtype;
  kir_value addend;
  int64_t row_length;
} adding_tail;

static kir_value add_addend(void *context, kir_value sums, kir_value row, kir_value column,
                            int count) {
  const adding_tail *tail = context;
  kir_builder *k = tail->k;
  int size = dtype_size(tail->dtype);
  kir_value line =
      kir_address_value(k, (kir_address){tail->addend, row, tail->row_length * size, 0});
  kir_value terms[2] = {sums, element_load(k, tail->dtype, kir_type_of(k, sums).lanes,
                                           (kir_address){line, column, size, 0}, count)};
  return element_apply(k, (element_op){IR_ADD, tail->dtype, tail->dtype, NULL}, terms);
}

static kir_value address_of(kir_builder *k, const void *memory) {
  return kir_index(k, (int64_t)(intptr_t)memory);
}

static void emit(trial *t, const emitter *e, const contraction *c, char *result) {
  kir_builder *k = e->k;
  kir_value operands[2];
  for (int side = 0; side < 2; side++) {
    operands[side] = address_of(k, t->origins[side]);
    if (!c->packed_bytes[side]) continue;
    assert_true(t->fixed[side]);
    kir_value packed = address_of(k, guarded(t, round_up(c->packed_bytes[side], MEMORY_ALIGNMENT)));
    contraction_emit_packing(e, c, side, operands[side], packed);
    operands[side] = packed;
  }
  char *scratch = guarded(t, c->scratch.shared + t->threads * c->scratch.per_worker);
  adding_tail adding = {k, t->op->results[0]->type->dtype, address_of(k, t->addend), c->row_length};
  contraction_tail tail = {add_addend, &adding};
  contraction_emit(e, c, operands, address_of(k, result), address_of(k, scratch),
                   t->has_tail ? &tail : NULL);
}

static void run_program(const trial *t, const kir_program *program) {
  hlorun_error err = {0};
  kir_code code = {0};
  thread_pool *pool = NULL;
  if (kir_verify(program, NULL, &err) != HLORUN_OK ||
      t->target.generate(&t->target, program, NULL, &code, &err) != HLORUN_OK ||
      pool_create(NULL, t->threads, &pool, &err) != HLORUN_OK)
    fail_msg("%s: %s", t->product->name, err.message);
  int (*entry)(thread_pool *) = NULL;
  memcpy((void *)&entry, (const void *)&code.memory, sizeof entry);
  assert_int_equal(entry(pool), 0);
  pool_destroy(pool);
  kir_code_free(&code);
}

// NULL if the contraction is left to a loop nest.
static const char *run_tiles(trial *t, contraction *c) {
  arena *memory = &t->module.memory;
  if (!contraction_plan(memory, &t->planned_for, t->threads, t->op, NULL, t->operands, c))
    return NULL;
  kir_builder *k = kir_create(memory, &t->target);
  char *result = guarded(t, ir_type_bytes(t->op->results[0]->type));
  emit(t, &(emitter){k, memory, t->threads, kir_param(k, 0)}, c, result);
  kir_program program;
  assert_int_equal(kir_finish(k, &program, NULL), HLORUN_OK);
  run_program(t, &program);
  return result;
}

static void add_element(hlorun_dtype dtype, char *sum, const char *addend) {
  if (dtype_is_float(dtype))
    dtype_store_float(dtype, sum, dtype_load_float(dtype, sum) + dtype_load_float(dtype, addend));
  else
    dtype_store_integer(dtype, sum,
                        dtype_load_integer(dtype, sum) + dtype_load_integer(dtype, addend));
}

static void compare_with_evaluator(trial *t, const char *result, const char *summary) {
  const ir_type *type = t->op->results[0]->type;
  int size = dtype_size(type->dtype);
  char *expected = guarded(t, ir_type_bytes(type));
  assert_int_equal(eval_op(t->op, (const void *[]){t->compact[0], t->compact[1]},
                           (void *[]){expected}, NULL, 0, NULL, NULL),
                   HLORUN_OK);
  for (int64_t i = 0; i < type->count; i++) {
    if (t->has_tail) add_element(type->dtype, expected + i * size, t->addend + i * size);
    if (memcmp(expected + i * size, result + i * size, (size_t)size) != 0)
      fail_msg("%s on %s (%s): element %lld differs", t->product->name, t->target.name, summary,
               (long long)i);
  }
}

// Gives whether tiles computed it.
static bool check(trial t) {
  begin_trial(&t);
  contraction c;
  const char *result = run_tiles(&t, &c);
  if (result) compare_with_evaluator(&t, result, c.summary);
  end_trial(&t);
  return result != NULL;
}

static trial trial_of(const product *p, const char *instruction_set) {
  trial t = {.product = p, .random = 1, .threads = 1};
  if (kir_host_target(instruction_set, &t.target, NULL) != HLORUN_OK) skip();
  t.planned_for = t.target;
  return t;
}

#define MATRICES(m, n, k) .sizes = {['m'] = (m), ['n'] = (n), ['k'] = (k)}
#define IMAGES(b, i, o) .sizes = {['b'] = (b), ['i'] = (i), ['o'] = (o)}
#define SQUARE(...) .windows = {{.size = __VA_ARGS__}, {.size = __VA_ARGS__}}
#define NHWC .layouts = {"b01f", "01io", "b01f"}
#define NCHW .layouts = {"bf01", "oi01", "bf01"}

static const product tiled_products[] = {
    {"ragged matrices", {"mk", "kn", "mn"}, MATRICES(67, 131, 45)},
    {"several blocks of depth", {"mk", "kn", "mn"}, MATRICES(130, 150, 2051)},
    {"both transposed", {"km", "nk", "mn"}, MATRICES(150, 203, 131)},
    {"one row, streaming", {"k", "kn", "n"}, MATRICES(1, 1003, 701)},
    {"a few rows, streaming", {"mk", "kn", "mn"}, MATRICES(3, 1000, 700)},
    {"a tiny layer", {"k", "kn", "n"}, MATRICES(1, 32, 38)},
    {"a matrix times a vector", {"mk", "k", "m"}, MATRICES(103, 1, 101)},
    {"a few long inner products", {"mk", "nk", "mn"}, MATRICES(3, 5, 30011)},
    {"three columns", {"mk", "kn", "mn"}, MATRICES(500, 3, 100)},
    {"a long sum", {"km", "kn", "mn"}, MATRICES(9, 33, 20011)},
    {"heads", {"mhk", "nhk", "hmn"}, .sizes = {['h'] = 5, ['m'] = 33, ['n'] = 47, ['k'] = 24}},
    {"small batches",
     {"hmk", "hkn", "hmn"},
     .sizes = {['h'] = 999, ['m'] = 3, ['n'] = 3, ['k'] = 3}},
    {"f64",
     {"mk", "nk", "mn"},
     MATRICES(31, 37, 41),
     .dtypes = {HLORUN_F64, HLORUN_F64, HLORUN_F64}},
    {"bf16",
     {"mk", "kn", "mn"},
     MATRICES(31, 37, 900),
     .dtypes = {HLORUN_BF16, HLORUN_BF16, HLORUN_BF16}},
    {"int8",
     {"mk", "kn", "mn"},
     MATRICES(31, 37, 41),
     .dtypes = {HLORUN_I8, HLORUN_I8, HLORUN_I32}},
    {"3x3", NHWC, IMAGES(2, 24, 40), SQUARE(7, 3, 1, 1)},
    {"3x3, channels first", NCHW, IMAGES(2, 24, 40), SQUARE(7, 3, 1, 1)},
    {"1x1, strided", NHWC, IMAGES(1, 24, 40), SQUARE(14, 1, .stride = 2)},
    {"a stem", NHWC, IMAGES(1, 3, 32), SQUARE(30, 7, 2, 3, .stride = 2)},
    {"depthwise, channels first", NCHW, IMAGES(2, 1, 1), SQUARE(19, 3, 1, 1), .feature_groups = 6},
    {"grouped", NHWC, IMAGES(2, 4, 12), SQUARE(9, 3, 1, 1), .feature_groups = 3},
    {"cropped", NHWC, IMAGES(2, 5, 16), SQUARE(12, 3, -2, -1, .tap_dilation = 2)},
    {"input gradient",
     {"b01f", "01oi", "b01f"},
     IMAGES(2, 20, 16),
     SQUARE(7, 3, 2, 1, .input_dilation = 2, .reversed = 1)},
    {"filter gradient", {"f01b", "i01o", "01bf"}, IMAGES(3, 32, 24), SQUARE(14, 14, 1, 1)},
};

static void test_typical_products(void **state) {
  for (size_t i = 0; i < COUNT_OF(tiled_products); i++) {
    for (int variant = 0; variant < 3; variant++) {
      trial t = trial_of(&tiled_products[i], *state);
      t.threads = variant + 1;
      t.has_tail = variant != 0;
      t.fixed[1] = variant == 1;
      t.fixed[0] = variant == 2;
      if (!check(t)) fail_msg("%s has no tiles", tiled_products[i].name);
    }
  }
}

// Such sums are far beyond the integers that a float holds.
static void test_long_sums_of_large_bytes(void **state) {
  static const product products[] = {
      {"tiles", {"mk", "kn", "mn"}, MATRICES(9, 40, 5003), .dtypes = {0, 0, HLORUN_I32}},
      {"inner products", {"mk", "nk", "mn"}, MATRICES(2, 3, 5003), .dtypes = {0, 0, HLORUN_I32}},
  };
  for (size_t i = 0; i < 2 * COUNT_OF(products); i++) {
    product p = products[i / 2];
    p.dtypes[0] = p.dtypes[1] = i % 2 ? HLORUN_U8 : HLORUN_I8;
    trial t = trial_of(&p, *state);
    t.centre = i % 2 ? 251 : -124;
    assert_true(check(t));
  }
}

static void test_bits_do_not_depend_on_threads(void **state) {
  for (size_t i = 0; i < COUNT_OF(tiled_products); i++) {
    trial t = trial_of(&tiled_products[i], *state);
    t.inexact = true;
    begin_trial(&t);
    contraction c;
    const char *alone = run_tiles(&t, &c);
    for (t.threads = 2; t.threads <= 8; t.threads *= 4)
      assert_memory_equal(alone, run_tiles(&t, &c), (size_t)ir_type_bytes(t.op->results[0]->type));
    end_trial(&t);
  }
}

static void test_plain_loops_are_refused(void **state) {
  static const product products[] = {
      {"an inner product", {"k", "k", ""}, MATRICES(1, 1, 1000)},
      {"an outer product", {"m", "n", "mn"}, MATRICES(100, 100, 1)},

      {"depthwise", NHWC, IMAGES(1, 1, 1), SQUARE(9, 3), .feature_groups = 16},
      {"all padding", NHWC, IMAGES(1, 8, 8), SQUARE(2, 3, 9, -4)},
      {"booleans",
       {"mk", "kn", "mn"},
       MATRICES(20, 20, 20),
       .dtypes = {HLORUN_BOOL, HLORUN_BOOL, HLORUN_BOOL}},
  };
  for (size_t i = 0; i < COUNT_OF(products); i++)
    if (check(trial_of(&products[i], *state))) fail_msg("%s has tiles", products[i].name);
}

static void shuffle_letters(uint64_t *random, char *layout) {
  for (int i = (int)strlen(layout) - 1; i > 0; i--) {
    int other = between(random, 0, i);
    char letter = layout[i];
    layout[i] = layout[other];
    layout[other] = letter;
  }
}

// Mostly small, and often a multiple of a vector.
static int random_size(uint64_t *random, int most) {
  int size = between(random, 1, between(random, 1, most));
  return one_in(random, 4) && most >= 16 ? (int)round_up(size, 8) : size;
}

static void make_random_dot(uint64_t *random, product *p) {
  static const struct {
    char layouts[3][PRODUCT_MAX_RANK + 1];
    int most;
  } forms[] = {{{"mk", "kn", "mn"}, 150},    {{"k", "kn", "n"}, 400},
               {{"mk", "k", "m"}, 400},      {{"hmk", "hkn", "hmn"}, 40},
               {{"amkl", "kln", "amn"}, 24}, {{"hmkl", "hklnc", "hmnc"}, 12}};
  int form = between(random, 0, COUNT_OF(forms) - 1);
  memcpy(p->layouts, forms[form].layouts, sizeof p->layouts);
  for (int letter = 'a'; letter <= 'n'; letter++)
    p->sizes[letter] = random_size(random, forms[form].most);
}

static product_window random_window(uint64_t *random, int most) {
  product_window w = {.taps = between(random, 1, 4), .reversed = one_in(random, 4)};
  w.stride = one_in(random, 3) ? between(random, 2, 3) : 1;
  w.input_dilation = one_in(random, 6) ? between(random, 2, 3) : 1;
  w.tap_dilation = one_in(random, 6) ? 2 : 1;
  if (!one_in(random, 3)) {
    w.low = between(random, -2, 3);
    w.high = between(random, -2, 3);
  }
  int64_t reach = (w.taps - 1) * w.tap_dilation;
  w.size =
      max_i64(0, ceil_div(reach - w.low - w.high, w.input_dilation)) + between(random, 1, most);
  return w;
}

static void make_random_convolution(uint64_t *random, product *p) {
  int spatial = between(random, 1, PRODUCT_MAX_SPATIAL);
  for (int i = 0; i < spatial; i++) p->windows[i] = random_window(random, 40 / spatial / spatial);
  snprintf(p->layouts[0], sizeof p->layouts[0], "b%.*sf", spatial, "012");
  snprintf(p->layouts[1], sizeof p->layouts[1], "%.*sio", spatial, "012");
  memcpy(p->layouts[2], p->layouts[0], sizeof p->layouts[2]);
  p->sizes['b'] = random_size(random, 5);
  p->sizes['i'] = random_size(random, 24);
  p->sizes['o'] = random_size(random, 48);
  if (one_in(random, 3))
    *(one_in(random, 2) ? &p->feature_groups : &p->batch_groups) = between(random, 2, 3);
}

static void make_random_product(uint64_t *random, product *p) {
  static const hlorun_dtype dtypes[][3] = {
      {HLORUN_F64, HLORUN_F64, HLORUN_F64},    {HLORUN_I32, HLORUN_I32, HLORUN_I32},
      {HLORUN_I64, HLORUN_I64, HLORUN_I64},    {HLORUN_U32, HLORUN_U32, HLORUN_U32},
      {HLORUN_BF16, HLORUN_BF16, HLORUN_BF16}, {HLORUN_BF16, HLORUN_BF16, HLORUN_F32},
      {HLORUN_F16, HLORUN_F16, HLORUN_F16},    {HLORUN_F32, HLORUN_F32, HLORUN_F64},
      {HLORUN_F32, HLORUN_F32, HLORUN_F16},    {HLORUN_I8, HLORUN_I8, HLORUN_I32},
      {HLORUN_I8, HLORUN_I8, HLORUN_I8},       {HLORUN_U8, HLORUN_U8, HLORUN_U16},
      {HLORUN_I16, HLORUN_I16, HLORUN_I64},    {HLORUN_I8, HLORUN_I8, HLORUN_F32},
      {HLORUN_I64, HLORUN_I64, HLORUN_I32}};
  if (one_in(random, 2))
    make_random_dot(random, p);
  else
    make_random_convolution(random, p);
  for (int i = 0; i < 3; i++)
    if (one_in(random, 2)) shuffle_letters(random, p->layouts[i]);
  if (one_in(random, 2))
    memcpy(p->dtypes, dtypes[between(random, 0, COUNT_OF(dtypes) - 1)], sizeof p->dtypes);
}

// Tiny caches bring out the blocking of large products in small ones.
static void test_random_products(void **state) {
  enum { SEEDS = 1500 };
  int tiled = 0;
  for (int seed = 0; seed < SEEDS; seed++) {
    char name[32];
    snprintf(name, sizeof name, "seed %d", seed);
    product p = {.name = name};
    trial t = trial_of(&p, *state);
    uint64_t *random = &t.random;
    *random = hash_mix(1, (uint64_t)seed);
    make_random_product(random, &p);
    t.threads = between(random, 1, MAX_THREADS);
    t.strided = one_in(random, 2);
    t.has_tail = one_in(random, 2);
    for (int side = 0; side < 2; side++) t.fixed[side] = one_in(random, 3);
    if (one_in(random, 4)) t.planned_for.vector_registers = 32;
    if (!one_in(random, 3)) {
      t.planned_for.l2_bytes = 1024 << between(random, 1, 5);
      t.planned_for.l1_bytes = t.planned_for.l2_bytes / 4;
    }
    // As in plain C, where a vector holds one 64-bit sum.
    if (seed % 4 == 0) t.target.vector_bytes = t.planned_for.vector_bytes = 8;
    tiled += check(t);
  }
  assert_true(tiled > SEEDS * 2 / 3);
}

#define ON_EACH_INSTRUCTION_SET(test) \
  {#test " on avx2", test, NULL, NULL, "avx2"}, { #test " on the host", test, NULL, NULL, NULL }

int main(void) {
  const struct CMUnitTest tests[] = {
      ON_EACH_INSTRUCTION_SET(test_typical_products),
      ON_EACH_INSTRUCTION_SET(test_long_sums_of_large_bytes),
      ON_EACH_INSTRUCTION_SET(test_bits_do_not_depend_on_threads),
      ON_EACH_INSTRUCTION_SET(test_plain_loops_are_refused),
      ON_EACH_INSTRUCTION_SET(test_random_products),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
