#include "cpu/lower/sort.h"

#include <math.h>

#include "cpu/lower/element.h"
#include "cpu/lower/sorting/by_key.h"
#include "cpu/lower/sorting/merge.h"

typedef struct sorter {
  const ir_op *op;
  const kir_value *operands;
  sort_comparator less;
  kir_value *args;  // room for the comparator's
  row r;
} sorter;

static row_shape shape_of(const ir_op *op) {
  return row_shape_of(op->operands[0]->type, op->attrs.sort.dimension);
}

scratch_need sort_scratch(const ir_op *op) { return row_scratch(shape_of(op)); }

// The builder drops the loads of operands that the comparator ignores.
static kir_value compare_positions(const void *context, kir_value a, kir_value b) {
  const sorter *s = context;
  for (int i = 0; i < 2 * s->op->operand_count; i++) {
    hlorun_dtype dtype = s->op->operands[i / 2]->type->dtype;
    kir_address from = row_element(&s->r, s->operands[i / 2], dtype, i % 2 ? b : a);
    s->args[i] = element_load(s->r.e.k, dtype, 1, from, 1);
  }
  return s->less.apply(s->less.context, s->args);
}

static void move_operands(const sorter *s, const kir_value *results, kir_value from, kir_value to) {
  for (int i = 0; i < s->op->operand_count; i++) {
    hlorun_dtype dtype = s->op->operands[i]->type->dtype;
    row_copy_element(s->r.e.k, dtype, row_element(&s->r, s->operands[i], dtype, from),
                     row_element(&s->r, results[i], dtype, to));
  }
}

void sort_emit(const emitter *e, const ir_op *op, sort_comparator less, const kir_value *operands,
               const kir_value *results, kir_value scratch) {
  kir_builder *k = e->k;
  kir_value *args = ARENA_ARRAY(e->memory, kir_value, 2 * op->operand_count);
  if (!args) return;
  row_shape shape = shape_of(op);
  sort_key key;
  bool by_key = shape.length <= INT32_MAX && key_of_comparator(op, &key);
  double cycles = by_key ? BY_KEY_CYCLES : MERGE_STEP_CYCLES * log2((double)shape.length + 1);
  sorter s = {op, operands, less, args, row_begin(e, shape, scratch, cycles)};

  if (by_key) key_store_row(&s.r, &key, operands);
  kir_value order = by_key ? order_by_key(&s.r, &key, kir_index(k, shape.length))
                           : order_by_merging(&s.r, (position_comparator){compare_positions, &s});
  row_loop place = row_for(&s.r, shape.length, 2.0 * op->operand_count);
  kir_value source =
      by_key ? key_order_get(k, order, place.index) : array_get(k, order, KIR_I64, place.index);
  move_operands(&s, results, source, place.index);
  row_end_for(&s.r, place);
  row_end(&s.r);
}
