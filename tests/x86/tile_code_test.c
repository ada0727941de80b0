// The x86-64 code of a matrix product's tile has nothing but its operations.
#include "cpu/kernel/builder.h"
#include "cpu/x86/emit.h"
#include "cpu/x86/x86.h"
#include "support/test.h"

// A matrix product's tile, two registers wide, with an address for each row, in an outer loop.
static kir_program tile(arena *memory, const kir_target *target, int rows, int addresses) {
  enum { MOST_ROWS = 14 };
  kir_builder *k = kir_create(memory, target);
  kir_type type = kir_vector(KIR_F32, kir_register_lanes(k, KIR_F32));
  kir_value base = kir_param(k, 0);
  kir_value depth = kir_param(k, 1);
  kir_value outer = kir_for(k, kir_index(k, 0), depth, 1, 0, NULL);
  kir_value starts[MOST_ROWS];
  kir_value sums[2 * MOST_ROWS];
  for (int i = 0; i < addresses; i++)
    starts[i] =
        kir_load(k, kir_scalar(KIR_I64), KIR_MEM_NATURAL, (kir_address){base, outer, 8, 8 * i}, 1);
  for (int i = 0; i < 2 * rows; i++) sums[i] = kir_float(k, type, 0);
  kir_value at = kir_for(k, kir_index(k, 0), depth, 1, 2 * rows, sums);
  kir_value columns[2];
  for (int i = 0; i < 2; i++)
    columns[i] = kir_load(k, type, KIR_MEM_NATURAL, (kir_address){base, at, 8, 64 * i}, type.lanes);
  for (int row = 0; row < rows; row++) {
    kir_address from = {starts[row % addresses], at, 4, 1024 * row};
    kir_value x = kir_load(k, kir_scalar(KIR_F32), KIR_MEM_NATURAL, from, 1);
    for (int i = 0; i < 2; i++) sums[2 * row + i] = kir_fma(k, x, columns[i], sums[2 * row + i]);
  }
  kir_end_loop(k, 2 * rows, sums);
  for (int i = 0; i < 2 * rows; i++)
    kir_store(k, KIR_MEM_NATURAL, kir_at(base, 64 * i), sums[i], type.lanes);
  kir_end_loop(k, 0, NULL);
  kir_program program;
  assert_int_equal(kir_finish(k, &program, NULL), HLORUN_OK);
  return program;
}

// What the innermost loop holds. Its bytes that are not operations are moves and spills.
typedef struct census {
  x86_emitter emitter;  // first, since the machine's other functions take it as their context
  size_t head, loop_size, operation_bytes;
  int operations;
} census;

static void count_operation(void *context, const mir_insn *insn, const mir_places *places) {
  census *c = context;
  size_t before = c->emitter.as.code.size;
  x86_machine(true).operation(context, insn, places);
  if (!c->head || c->loop_size) return;
  c->operations++;
  c->operation_bytes += c->emitter.as.code.size - before;
}

static size_t note_head(void *context, bool is_hot) {
  census *c = context;
  if (is_hot) c->head = c->emitter.as.code.size;
  return c->head;
}

static void note_end(void *context, int condition, size_t label) {
  (void)condition;
  census *c = context;
  if (!c->loop_size) c->loop_size = c->emitter.as.code.size - label;
}

static void test_tiles_have_no_moves_or_spills(void **state) {
  (void)state;
  static const struct {
    bool has_avx512;
    int rows, addresses;
  } cases[] = {{false, 6, 6}, {true, 12, 11}, {true, 14, 7}};
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    bool has_avx512 = cases[i].has_avx512;
    kir_target target = x86_target((x86_processor){.has_avx2 = true, .has_avx512 = has_avx512});
    arena memory = {0};
    kir_program program = tile(&memory, &target, cases[i].rows, cases[i].addresses);
    census c = {.emitter = {.as.memory = &memory, .has_avx512 = has_avx512}};
    mir_function mir;
    assert_true(x86_select(&program, program.functions, has_avx512, &c.emitter.as, &memory, &mir));
    assert_true(mir_prune(&mir, &memory));
    c.emitter.insns = mir.items;
    mir_machine machine = x86_machine(has_avx512);
    machine.operation = count_operation;
    machine.label = note_head;
    machine.jump_back = note_end;
    assert_true(mir_allocate(&mir, &machine, &c, &memory, &(int64_t){0}));
    // Two loads; a broadcast and two multiply-adds for each row; an addition and a comparison.
    assert_int_equal(c.operations, 2 + 3 * cases[i].rows + 2);
    assert_int_equal(c.loop_size, c.operation_bytes);
    arena_free(&memory);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(test_tiles_have_no_moves_or_spills)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
