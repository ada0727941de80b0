// Compares every elementwise op on every native type with the evaluator: at several lane counts,
// and with constant operands, which take other paths through the builder.
#include "cpu/element/element.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "eval/eval.h"
#include "ir/build.h"
#include "support/kernel_fixture.h"
#include "support/test.h"

// Operands 0 and 1 run through all pairs of samples: the special ones, then random ones.
enum { SAMPLES = 64, COUNT = SAMPLES * SAMPLES, MAX_OPERANDS = 3, UNTOUCHED = 0xA5 };

static const double special_floats[] = {
    0.0,
    -0.0,
    1,
    -1,
    2,
    0.5,
    -0.5,
    NAN,
    -NAN,
    INFINITY,
    -INFINITY,
    3,
    -3,
    2.5,
    -1.5,
    127.5,
    -128.5,
    255.5,
    32768,
    65519,
    65520,
    0x1p31,
    -0x1p31,
    0x1p32,
    0x1p63,
    -0x1p63,
    0x1p64,
    0x1p-24,
    0x1.8p-24,
    0x1p-149,
    -0x1p-1074,
    0x1.fffffep127,
    0x1.fffffep-2,
    0x1.fffffffffffffp-2,
    0x1p23 + 1,
    0x1p52 + 1,
    0x1p32 - 0.5,
    0x1p31 - 0.5,
    // Rounding these to f32 first would leave a tie for f16 or bf16.
    0x1.0020000001p0,
    0x1.005fffffffp0,
    0x1.0100000001p0,
    -0x1.02ffffffffp0,
};

static const int64_t special_integers[] = {
    0,
    1,
    -1,
    2,
    -2,
    3,
    7,
    -7,
    8,
    10,
    15,
    16,
    31,
    32,
    63,
    64,
    127,
    128,
    255,
    641,
    32767,
    32768,
    65535,
    INT32_MAX,
    INT32_MIN,
    UINT32_MAX,
    INT64_MAX,
    INT64_MIN,
    INT64_MIN + 1,
    // Just above a tie of bf16, f32 or f64.
    0x1010001,
    0x1000001,
    0x80000081,
    0x4040000000000001,
    0x4000004000000001,
    -0x4040000000000001,
    INT64_MIN + 0x401,
    INT64_MIN + 0x8000000001,
};

typedef struct column {
  uint64_t words[COUNT + KIR_MAX_LANES];
} column;

typedef struct trial {
  element_op op;
  int operand_count;
  hlorun_dtype dtypes[MAX_OPERANDS];
  column operands[MAX_OPERANDS], expected, got;
} trial;

static void *element_at(const column *c, hlorun_dtype dtype, int index) {
  return (char *)c->words + (ptrdiff_t)index * dtype_size(dtype);
}

static uint64_t bits_at(const column *c, hlorun_dtype dtype, int index) {
  uint64_t bits = 0;
  memcpy(&bits, element_at(c, dtype, index), (size_t)dtype_size(dtype));
  return bits;
}

// Random samples differ with `salt`.
static void store_sample(hlorun_dtype dtype, void *element, int sample, int salt) {
  uint64_t random = hash_mix(hash_mix(1, (uint64_t)sample), (uint64_t)salt);
  if (dtype == HLORUN_BOOL) {
    dtype_store_integer(dtype, element, sample % 2);
  } else if (!dtype_is_float(dtype)) {
    bool is_special = sample < (int)COUNT_OF(special_integers);
    dtype_store_integer(dtype, element,
                        is_special ? special_integers[sample] : (int64_t)random >> random % 64);
  } else if (sample < (int)COUNT_OF(special_floats)) {
    dtype_store_float(dtype, element, special_floats[sample]);
  } else {
    int spread = sample % 2 ? 5 : 70;
    int exponent = (int)(random % (uint64_t)(2 * spread)) - spread;
    dtype_store_float(dtype, element, ldexp((double)(int64_t)random, exponent - 63));
  }
}

// The last operand of a binary op is the same all along each row of SAMPLES elements.
static void fill_operands(trial *t) {
  for (int i = 0; i < COUNT; i++) {
    int row = i / SAMPLES;
    const int samples[] = {i % SAMPLES, row, (i + row * 7) % SAMPLES};
    for (int n = 0; n < MAX_OPERANDS; n++)
      store_sample(t->dtypes[n], element_at(&t->operands[n], t->dtypes[n], i), samples[n], row + n);
  }
}

// False if the op does not take these types.
static bool evaluate(trial *t) {
  ir_module module = {0};
  ir_builder b = {.module = &module};
  const int64_t dims[] = {COUNT};
  const ir_type *types[MAX_OPERANDS] = {0};
  for (int n = 0; n < t->operand_count; n++) types[n] = ir_tensor_type(&b, t->dtypes[n], 1, dims);
  const ir_type *result = ir_tensor_type(&b, t->op.result, 1, dims);
  b.region = ir_new_region(&b, t->operand_count, types);
  const ir_op *op = ir_append(&b, &(ir_op_spec){.opcode = t->op.opcode,
                                                .operand_count = t->operand_count,
                                                .operands = b.region->args,
                                                .result_count = 1,
                                                .result_types = &result,
                                                .attrs = *t->op.attrs});
  if (op) {
    fill_operands(t);
    const void *operands[] = {&t->operands[0], &t->operands[1], &t->operands[2]};
    void *results[] = {&t->expected};
    assert_int_equal(eval_op(op, operands, results, NULL, 0, NULL, NULL), HLORUN_OK);
  }
  arena_free(&module.memory);
  return op != NULL;
}

// In units of the last place. The evaluator's f64 result is itself up to one off.
static uint64_t tolerance(element_op op) {
  switch (op.opcode) {
    case IR_ATAN2:
    case IR_CBRT:
    case IR_POWER:
    case IR_RSQRT:
    case IR_TAN: return 1;
    case IR_COSINE:
    case IR_ERF:
    case IR_EXPONENTIAL:
    case IR_EXPONENTIAL_MINUS_ONE:
    case IR_LOG:
    case IR_LOG_PLUS_ONE:
    case IR_LOGISTIC:
    case IR_SINE:
    case IR_TANH: return dtype_size(op.result) == 2 ? 1 : 3 + (op.result == HLORUN_F64);
    default: return 0;
  }
}

static bool agrees(const trial *t, int i) {
  hlorun_dtype dtype = t->op.result;
  uint64_t got = bits_at(&t->got, dtype, i);
  uint64_t expected = bits_at(&t->expected, dtype, i);
  if (got == expected || !dtype_is_float(dtype)) return got == expected;
  bool got_nan = isnan(dtype_load_float(dtype, &got));
  bool expected_nan = isnan(dtype_load_float(dtype, &expected));
  if (got_nan || expected_nan) return got_nan && expected_nan;
  return (got > expected ? got - expected : expected - got) <= tolerance(t->op);
}

static void run_and_compare(trial *t, kernel_fixture *f, int count, const char *how, int lanes) {
  const char *target = kir_target_of(f->k)->name;
  memset(&t->got, UNTOUCHED, sizeof t->got);
  kernel_run(f, &t->operands[0], &t->operands[1], &t->operands[2], &t->got);
  assert_int_equal(*(uint8_t *)element_at(&t->got, t->op.result, count), UNTOUCHED);
  for (int i = 0; i < count; i++) {
    if (agrees(t, i)) continue;
    fail_msg("%s of %s to %s, %s, %d lanes, %s: %#" PRIx64 " and %#" PRIx64 " give %#" PRIx64
             ", not %#" PRIx64,
             ir_opcode_name(t->op.opcode), dtype_name(t->op.operand), dtype_name(t->op.result), how,
             lanes, target, bits_at(&t->operands[0], t->dtypes[0], i),
             bits_at(&t->operands[1], t->dtypes[1], i), bits_at(&t->got, t->op.result, i),
             bits_at(&t->expected, t->op.result, i));
  }
}

// Does elements [begin, end), `count` at a time. Bit n of `constants` fixes operand n at its value
// for the first of them.
static void emit_loop(kir_builder *k, const trial *t, int begin, int end, int lanes, int count,
                      int constants) {
  kir_value index = kir_for(k, kir_index(k, begin), kir_index(k, end), count, 0, NULL);
  kir_value operands[MAX_OPERANDS];
  for (int n = 0; n < t->operand_count; n++) {
    hlorun_dtype dtype = t->dtypes[n];
    kir_address from = {kir_param(k, n), index, dtype_size(dtype), 0};
    operands[n] = constants >> n & 1
                      ? element_constant(k, dtype, element_at(&t->operands[n], dtype, begin))
                      : element_load(k, dtype, lanes, from, count);
  }
  kir_address to = {kir_param(k, 3), index, dtype_size(t->op.result), 0};
  element_store(k, t->op.result, to, element_apply(k, t->op, operands), count);
  kir_end_loop(k, 0, NULL);
}

static void check_on(trial *t, const kir_target *target) {
  int full = target->vector_bytes / 4;
  const int layouts[][2] = {{1, 1}, {2, 2}, {4, 3}, {full, full}, {4 * full, 4 * full - 1}};
  kernel_fixture f;
  for (size_t i = 0; i < COUNT_OF(layouts); i++) {
    int end = COUNT - COUNT % layouts[i][1];
    emit_loop(kernel_begin(&f, target), t, 0, end, layouts[i][0], layouts[i][1], 0);
    run_and_compare(t, &f, end, "variables", layouts[i][0]);
  }
  if (t->operand_count == 1) return;
  kir_builder *k = kernel_begin(&f, target);
  for (int row = 0; row < COUNT; row += SAMPLES) emit_loop(k, t, row, row + SAMPLES, 4, 4, 2);
  run_and_compare(t, &f, COUNT, "a constant second operand", 4);
}

static void check_folding(trial *t, const kir_target *target) {
  kernel_fixture f;
  kir_builder *k = kernel_begin(&f, target);
  int count = 4 * SAMPLES;
  for (int i = 0; i < count; i++) emit_loop(k, t, i, i + 1, 1, 1, i % 2 ? 7 : 1);
  run_and_compare(t, &f, count, "constants", 1);
}

// Gives the number of pairs of operand and result types that the op takes.
static int check_op(ir_opcode opcode, ir_attrs attrs) {
  kir_target targets[MAX_RUNNABLE_TARGETS];
  int target_count = runnable_targets(targets);
  if (target_count == 0) skip();
  static trial t;
  int checked = 0;
  for (hlorun_dtype from = HLORUN_BOOL; from <= HLORUN_F64; from++) {
    for (hlorun_dtype to = HLORUN_BOOL; to <= HLORUN_F64; to++) {
      if (opcode == IR_BITCAST_CONVERT && dtype_bits(from) != dtype_bits(to)) continue;
      t.op = (element_op){opcode, from, to, &attrs};
      t.operand_count = ir_opcode_info(opcode)->operand_count;
      t.dtypes[0] = opcode == IR_SELECT ? HLORUN_BOOL : from;
      t.dtypes[1] = t.dtypes[2] = from;
      if (!evaluate(&t)) continue;
      assert_true(element_cost(t.op) > 0);
      for (int i = 0; i < target_count; i++) check_on(&t, &targets[i]);
      check_folding(&t, &targets[0]);
      checked++;
    }
  }
  return checked;
}

static void test_ops_without_attributes(void **state) {
  (void)state;
  for (ir_opcode opcode = 0; opcode <= IR_BITCAST_CONVERT; opcode++) {
    if (opcode == IR_COMPARE || opcode == IR_REDUCE_PRECISION || opcode == IR_COMPLEX) continue;
    assert_true(check_op(opcode, (ir_attrs){0}) >= 4);
  }
}

static void test_comparisons(void **state) {
  (void)state;
  for (ir_direction direction = IR_EQ; direction <= IR_LT; direction++)
    for (int total = 0; total < 2; total++)
      assert_int_equal(check_op(IR_COMPARE, (ir_attrs){.compare = {direction, total}}), 13);
}

static void test_reduce_precision(void **state) {
  (void)state;
  static const int formats[][2] = {{5, 10}, {8, 7}, {4, 3}, {1, 0}, {5, 2}, {8, 23}, {11, 52}};
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    ir_attrs attrs = {.precision = {formats[i][0], formats[i][1]}};
    assert_int_equal(check_op(IR_REDUCE_PRECISION, attrs), 4);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_ops_without_attributes),
      cmocka_unit_test(test_comparisons),
      cmocka_unit_test(test_reduce_precision),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
