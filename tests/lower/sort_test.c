// Runs sort and top_k as native code, against the evaluator.
#include "cpu/lower/sort.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#include "base/pool.h"
#include "cpu/element/element.h"
#include "cpu/lower/sorting/key.h"
#include "eval/eval.h"
#include "ir/build.h"
#include "support/kernel_fixture.h"

enum { MAX_TENSORS = 3, MAX_VALUES = 64, THREADS = 3, GUARD_BYTES = 64, GUARD = 0xA5 };

// Comparators.

typedef ir_value *comparator(ir_builder *b, ir_value *const *args);

static ir_value *compare_totally(ir_builder *b, ir_direction direction, ir_value *x, ir_value *y) {
  ir_op_spec spec = {.opcode = IR_COMPARE,
                     .operand_count = 2,
                     .result_count = 1,
                     .operands = (ir_value *[]){x, y},
                     .attrs.compare = {direction, dtype_is_float(x->type->dtype)}};
  return ir_append(b, &spec)->results[0];
}

static ir_value *less(ir_builder *b, ir_value *const *args) {
  return compare_totally(b, IR_LT, args[0], args[1]);
}

static ir_value *greater(ir_builder *b, ir_value *const *args) {
  return compare_totally(b, IR_GT, args[0], args[1]);
}

static ir_value *sides_swapped(ir_builder *b, ir_value *const *args) {
  return compare_totally(b, IR_LT, args[1], args[0]);
}

static ir_value *without_nan(ir_builder *b, ir_value *x, double replacement) {
  return ir_select(b, ir_compare(b, IR_NE, x, x), ir_filled(b, x->type, replacement), x);
}

static ir_value *ieee_less(ir_builder *b, ir_value *const *args) {
  return ir_compare(b, IR_LT, without_nan(b, args[0], 1), without_nan(b, args[1], 1));
}

static ir_value *canonical(ir_builder *b, ir_value *x) {
  ir_value *zero = ir_filled(b, x->type, 0);
  return without_nan(b, ir_select(b, ir_compare(b, IR_EQ, x, zero), zero, x), NAN);
}

static ir_value *as_jax(ir_builder *b, ir_value *const *args) {
  return compare_totally(b, IR_LT, canonical(b, args[0]), canonical(b, args[1]));
}

static ir_value *by_sum(ir_builder *b, ir_value *const *args) {
  return ir_compare(b, IR_LT, ir_binary(b, IR_ADD, args[0], args[2]),
                    ir_binary(b, IR_ADD, args[1], args[3]));
}

static ir_value *not_at_least(ir_builder *b, ir_value *const *args) {
  return ir_unary(b, IR_NOT, compare_totally(b, IR_GE, args[0], args[1]));
}

static ir_value *lexicographic(ir_builder *b, ir_value *const *args) {
  ir_value *tie = compare_totally(b, IR_EQ, args[0], args[1]);
  return ir_select(b, tie, greater(b, args + 2), less(b, args));
}

static ir_value *three_keys(ir_builder *b, ir_value *const *args) {
  ir_value *tie = compare_totally(b, IR_EQ, args[3], args[2]);
  ir_value *rest =
      ir_binary(b, IR_OR, ir_binary(b, IR_AND, less(b, args + 4), tie), greater(b, args + 2));
  ir_value *x = canonical(b, args[0]), *y = canonical(b, args[1]);
  rest = ir_binary(b, IR_AND, compare_totally(b, IR_EQ, x, y), rest);
  return ir_binary(b, IR_OR, compare_totally(b, IR_LT, x, y), rest);
}

// These four are no orders.
static ir_value *tie_of_another_key(ir_builder *b, ir_value *const *args) {
  ir_value *rest = ir_binary(b, IR_AND, ir_compare(b, IR_EQ, args[2], args[3]), greater(b, args));
  return ir_binary(b, IR_OR, less(b, args), rest);
}

static ir_value *unequal_constants(ir_builder *b, ir_value *const *args) {
  return ir_compare(b, IR_LT, ir_binary(b, IR_XOR, args[0], ir_filled(b, args[0]->type, 5)),
                    ir_binary(b, IR_XOR, args[1], ir_filled(b, args[0]->type, 9)));
}

static ir_value *by_product(ir_builder *b, ir_value *const *args) {
  return ir_compare(b, IR_LT, ir_binary(b, IR_MULTIPLY, args[0], args[3]),
                    ir_binary(b, IR_MULTIPLY, args[1], args[2]));
}

static ir_value *always(ir_builder *b, ir_value *const *args) {
  return ir_compare(b, IR_EQ, args[0], args[0]);
}

// Ops and their data.

typedef enum { ANY_BITS, FEW_VALUES, ASCENDING, PERIODIC, ALL_EQUAL, FILLING_COUNT } filling;

typedef struct fixture {
  ir_module module;
  ir_builder b;
  const ir_op *op;
  uint8_t *operands[MAX_TENSORS], *expected[MAX_TENSORS];
  uint64_t random;
} fixture;

static void fixture_begin(fixture *f, const hlorun_dtype *dtypes, int rank, const int64_t *dims) {
  *f = (fixture){.b = {.module = &f->module}};
  const ir_type *types[MAX_TENSORS];
  int count = 0;
  for (; count < MAX_TENSORS && dtypes[count]; count++)
    types[count] = ir_tensor_type(&f->b, dtypes[count], rank, dims);
  f->b.region = ir_new_region(&f->b, count, types);
}

static void add_sort(fixture *f, int64_t dimension, comparator *compare) {
  ir_builder *b = &f->b;
  ir_region *body = b->region;
  const ir_type *types[2 * MAX_TENSORS];
  for (int i = 0; i < 2 * body->arg_count; i++)
    types[i] = ir_tensor_type(b, body->args[i / 2]->type->dtype, 0, NULL);
  ir_region *region = b->region = ir_new_region(b, 2 * body->arg_count, types);
  ir_set_results(b, region, 1, (ir_value *[]){compare(b, region->args)});
  b->region = body;
  f->op = ir_append(b, &(ir_op_spec){.opcode = IR_SORT,
                                     .operand_count = body->arg_count,
                                     .result_count = body->arg_count,
                                     .region_count = 1,
                                     .operands = body->args,
                                     .regions = &region,
                                     .attrs.sort = {dimension, true}});
  assert_non_null(f->op);
}

static void add_top_k(fixture *f, int64_t k) {
  f->op = ir_append(&f->b, &(ir_op_spec){.opcode = IR_TOP_K,
                                         .operand_count = 1,
                                         .result_count = 2,
                                         .operands = f->b.region->args,
                                         .attrs.k = k});
  assert_non_null(f->op);
}

static size_t bytes_of(const ir_value *value) { return (size_t)ir_type_bytes(value->type); }

static uint8_t *allocate_guarded(fixture *f, size_t size) {
  return memset(arena_allocate_data(&f->module.memory, size + GUARD_BYTES), GUARD,
                size + GUARD_BYTES);
}

static void check_guard(const uint8_t *memory, size_t size) {
  for (size_t i = 0; i < GUARD_BYTES; i++) assert_int_equal(memory[size + i], GUARD);
}

static void fill_element(hlorun_dtype dtype, uint8_t *element, filling how, int64_t i,
                         uint64_t bits) {
  static const double FLOATS[] = {0.0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, -NAN};
  int64_t number = how == ASCENDING  ? i
                   : how == PERIODIC ? i % 16 * 1000 + (int64_t)(bits % 999)
                                     : -1;
  if (how == FEW_VALUES) number = (int64_t)(bits % 7) - 3;
  if (!dtype_is_float(dtype)) {
    if (how == ANY_BITS) number = (int64_t)bits;
    dtype_store_integer(dtype, element, dtype == HLORUN_BOOL ? number & 1 : number);
  } else if (how == ANY_BITS) {
    memcpy(element, &bits, (size_t)dtype_size(dtype));
  } else {
    dtype_store_float(dtype, element,
                      how == FEW_VALUES ? FLOATS[bits % COUNT_OF(FLOATS)] : (double)number);
  }
}

static void fill_operands(fixture *f, filling how) {
  for (int n = 0; n < f->op->operand_count; n++) {
    const ir_type *type = f->op->operands[n]->type;
    f->operands[n] = allocate_guarded(f, bytes_of(f->op->operands[n]));
    for (int64_t i = 0; i < type->count; i++)
      fill_element(type->dtype, f->operands[n] + i * dtype_size(type->dtype), n ? ANY_BITS : how, i,
                   hash_mix(hash_mix(++f->random, 0), 0));
  }
}

static void evaluate(fixture *f) {
  for (int n = 0; n < f->op->result_count; n++)
    f->expected[n] = allocate_guarded(f, bytes_of(f->op->results[n]));
  assert_int_equal(eval_op(f->op, (const void *const *)f->operands, (void *const *)f->expected,
                           NULL, 0, NULL, NULL),
                   HLORUN_OK);
}

// Native code.

typedef struct region_emitter {
  kir_builder *k;
  const ir_region *region;
} region_emitter;

static kir_value emit_region(void *context, const kir_value *args) {
  const region_emitter *e = context;
  kir_value values[MAX_VALUES] = {0};
  for (int i = 0; i < e->region->arg_count; i++) values[e->region->args[i]->id] = args[i];
  for (const ir_op *op = e->region->first; op; op = op->next) {
    kir_value operands[3] = {0};
    for (int i = 0; i < op->operand_count; i++) operands[i] = values[op->operands[i]->id];
    values[op->results[0]->id] =
        op->opcode == IR_CONSTANT
            ? element_constant(e->k, op->results[0]->type->dtype, op->attrs.constant.data)
            : element_apply(e->k, element_op_of(op), operands);
  }
  return values[e->region->results[0]->id];
}

// The kernel takes the operands' addresses, the results' addresses, scratch and the pool.
static void emit_op(fixture *f, kir_builder *k, int threads) {
  emitter e = {k, &f->module.memory, threads, kir_param(k, 3)};
  kir_value operands[MAX_TENSORS], results[MAX_TENSORS];
  for (int64_t i = 0; i < MAX_TENSORS; i++) {
    operands[i] = kir_load_fixed(k, KIR_I64, kir_at(kir_param(k, 0), 8 * i));
    results[i] = kir_load_fixed(k, KIR_I64, kir_at(kir_param(k, 1), 8 * i));
  }
  if (f->op->opcode == IR_TOP_K) {
    top_k_emit(&e, f->op, operands[0], results[0], results[1], kir_param(k, 2));
  } else {
    region_emitter region = {k, f->op->regions[0]};
    sort_emit(&e, f->op, (sort_comparator){emit_region, &region}, operands, results,
              kir_param(k, 2));
  }
}

static void run(fixture *f, const kir_target *target, thread_pool *pool, uint8_t **results) {
  int threads = pool_thread_count(pool);
  scratch_need need = f->op->opcode == IR_SORT ? sort_scratch(f->op) : top_k_scratch(f->op);
  size_t size = (size_t)(need.shared + need.per_worker * threads);
  uint8_t *scratch = allocate_guarded(f, size);
  for (int n = 0; n < f->op->result_count; n++)
    results[n] = allocate_guarded(f, bytes_of(f->op->results[n]));
  kernel_fixture kernel;
  emit_op(f, kernel_begin(&kernel, target), threads);
  assert_int_equal(
      kernel_run(&kernel, (const void *)f->operands, (const void *)results, scratch, pool), 0);
  check_guard(scratch, size);
}

// The instruction sets of this processor, and the threads.
typedef struct machine {
  kir_target targets[MAX_RUNNABLE_TARGETS];
  int target_count;
  thread_pool *pool;
} machine;

static void check_results(fixture *f, const machine *m, const char *name) {
  for (int variant = 0; variant < 2 * m->target_count; variant++) {
    uint8_t *results[MAX_TENSORS] = {0};
    run(f, &m->targets[variant / 2], variant % 2 ? m->pool : NULL, results);
    for (int n = 0; n < MAX_TENSORS && results[n]; n++)
      if (memcmp(results[n], f->expected[n], bytes_of(f->op->results[n]) + GUARD_BYTES) != 0)
        fail_msg("%s of %s: result %d differs in variant %d", name,
                 ir_type_to_name(f->op->operands[0]->type).text, n, variant);
  }
}

static void check_against_evaluator(fixture *f, const machine *m, filling how, const char *name) {
  fill_operands(f, how);
  evaluate(f);
  check_results(f, m, name);
  arena_free(&f->module.memory);
}

// Tests.

static const hlorun_dtype DTYPES[] = {HLORUN_BOOL, HLORUN_I8,  HLORUN_I16, HLORUN_I32, HLORUN_I64,
                                      HLORUN_U8,   HLORUN_U16, HLORUN_U32, HLORUN_U64, HLORUN_F16,
                                      HLORUN_BF16, HLORUN_F32, HLORUN_F64};

static void test_sort_of_each_type(void **state) {
  static const int64_t LENGTHS[] = {1, 3, 37, 300};
  static comparator *const COMPARATORS[] = {less, greater, not_at_least};
  for (size_t t = 0; t < COUNT_OF(DTYPES); t++)
    for (size_t l = 0; l < COUNT_OF(LENGTHS); l++)
      for (size_t c = 0; c < COUNT_OF(COMPARATORS); c++)
        for (filling how = ANY_BITS; how <= FEW_VALUES; how++) {
          // A callback gets f16 as f32, where signalling NaNs have become quiet ones.
          if (DTYPES[t] == HLORUN_F16 && COMPARATORS[c] == not_at_least && how == ANY_BITS)
            continue;
          fixture f;
          hlorun_dtype dtypes[MAX_TENSORS] = {DTYPES[t], DTYPES[(t + 5) % COUNT_OF(DTYPES)]};
          fixture_begin(&f, dtypes, 2, (int64_t[]){2, LENGTHS[l]});
          add_sort(&f, 1, COMPARATORS[c]);
          check_against_evaluator(&f, *state, how, "sort");
        }
}

static void test_sort_shapes_and_comparators(void **state) {
  static const struct {
    const char *name;
    comparator *compare;
    int keys;
    hlorun_dtype dtypes[MAX_TENSORS];
    int64_t dims[3];  // sorted along the middle one
  } CASES[] = {
      {"the longest ranked row", as_jax, 1, {HLORUN_F32, HLORUN_I32}, {3, 192, 1}},
      {"many short rows", as_jax, 1, {HLORUN_BF16, HLORUN_I32}, {200, 16, 1}},
      {"strided rows", sides_swapped, 1, {HLORUN_F64, HLORUN_U8}, {5, 21, 7}},
      {"zeros that tie", ieee_less, 1, {HLORUN_F32, HLORUN_I64}, {1, 500, 2}},
      {"a key of two operands", by_sum, 1, {HLORUN_I8, HLORUN_I8, HLORUN_F16}, {2, 90, 1}},
      {"a row in three chunks", as_jax, 1, {HLORUN_F32, HLORUN_I32}, {1, 25001, 1}},
      {"long rows of wide keys", greater, 1, {HLORUN_I64, HLORUN_I16}, {2, 16387, 1}},
      {"ranking by three keys", three_keys, 3, {HLORUN_F64, HLORUN_BOOL, HLORUN_BF16}, {3, 50, 2}},
      {"radix by three keys", three_keys, 3, {HLORUN_F32, HLORUN_U8, HLORUN_I64}, {1, 17000, 1}},
      {"merged strided rows", lexicographic, 0, {HLORUN_F32, HLORUN_U16, HLORUN_I32}, {4, 33, 9}},
      {"two whole pieces", lexicographic, 0, {HLORUN_I32, HLORUN_BOOL, HLORUN_I32}, {1, 4096, 1}},
      {"a piece and one more", not_at_least, 0, {HLORUN_F64, HLORUN_I32}, {2, 2049, 1}},
      {"many pieces", not_at_least, 0, {HLORUN_I16, HLORUN_I32}, {1, 11003, 1}},
  };
  for (size_t i = 0; i < COUNT_OF(CASES); i++)
    for (filling how = ANY_BITS; how <= ASCENDING; how++) {
      fixture f;
      fixture_begin(&f, CASES[i].dtypes, 3, CASES[i].dims);
      add_sort(&f, 1, CASES[i].compare);
      sort_key keys[MAX_SORT_KEYS];
      assert_int_equal(keys_of_comparator(f.op, keys), CASES[i].keys);
      check_against_evaluator(&f, *state, how, CASES[i].name);
    }
}

static void test_inconsistent_comparators_still_permute(void **state) {
  enum { LENGTH = 9001 };
  static comparator *const COMPARATORS[] = {tie_of_another_key, unequal_constants, by_product,
                                            always};
  const machine *m = *state;
  for (size_t c = 0; c < COUNT_OF(COMPARATORS) && m->target_count; c++) {
    fixture f;
    fixture_begin(&f, (hlorun_dtype[MAX_TENSORS]){HLORUN_I32, HLORUN_I32}, 1, (int64_t[]){LENGTH});
    add_sort(&f, 0, COMPARATORS[c]);
    sort_key keys[MAX_SORT_KEYS];
    assert_int_equal(keys_of_comparator(f.op, keys), 0);
    fill_operands(&f, ASCENDING);
    run(&f, &m->targets[0], NULL, f.expected);
    bool seen[LENGTH] = {false};
    for (size_t i = 0; i < LENGTH; i++) {
      int64_t source = dtype_load_integer(HLORUN_I32, f.expected[0] + 4 * i);
      assert_true(source >= 0 && source < LENGTH && !seen[source]);
      seen[source] = true;
    }
    check_results(&f, m, "an inconsistent sort");
    arena_free(&f.module.memory);
  }
}

static void check_top_k(const machine *m, hlorun_dtype dtype, const int64_t *rows_length_k) {
  for (filling how = ANY_BITS; how < FILLING_COUNT; how++) {
    fixture f;
    fixture_begin(&f, (hlorun_dtype[MAX_TENSORS]){dtype}, 2, rows_length_k);
    add_top_k(&f, rows_length_k[2]);
    check_against_evaluator(&f, m, how, "top_k");
  }
}

static void test_top_k(void **state) {
  static const int64_t SMALL[][3] = {{2, 1, 1}, {3, 7, 2}, {2, 32, 1}, {2, 77, 8}, {2, 700, 20}};
  static const int64_t LARGE[][3] = {{300, 64, 8},  {2, 300, 300},    {1, 5000, 200},
                                     {1, 25013, 5}, {2, 17000, 4000}, {1, 17000, 9000}};
  for (size_t t = 0; t < COUNT_OF(DTYPES); t++)
    for (size_t i = 0; i < COUNT_OF(SMALL); i++) check_top_k(*state, DTYPES[t], SMALL[i]);
  for (size_t i = 0; i < COUNT_OF(LARGE); i++) {
    check_top_k(*state, HLORUN_F32, LARGE[i]);
    check_top_k(*state, HLORUN_I64, LARGE[i]);
  }
}

static int find_machine(void **state) {
  static machine m;
  m.target_count = runnable_targets(m.targets);
  *state = &m;
  return (int)pool_create(NULL, THREADS, &m.pool, NULL);
}

static int release_machine(void **state) {
  pool_destroy(((machine *)*state)->pool);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_sort_of_each_type),
      cmocka_unit_test(test_sort_shapes_and_comparators),
      cmocka_unit_test(test_inconsistent_comparators_still_permute),
      cmocka_unit_test(test_top_k),
  };
  return cmocka_run_group_tests(tests, find_machine, release_machine);
}
