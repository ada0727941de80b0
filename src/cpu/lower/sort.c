#include "cpu/lower/sort.h"

#include <math.h>

#include "cpu/element/element.h"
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

// Sorts stably by one more key, which so outranks those that gave `order`.
static kir_value reorder_by_key(const sorter *s, const sort_key *key, kir_value order) {
  const row *r = &s->r;
  kir_builder *k = r->e.k;
  row_loop place = row_for(r, r->shape.length, 5);
  kir_value position = key_order_get(k, order, place.index);
  array_store(k, r->keys, place.index, key_load(r, key, s->operands, position, 1));
  array_store(k, r->positions, place.index, resize_unsigned(k, KIR_I32, position));
  row_end_for(r, place);

  order = order_by_key(r, key, kir_index(k, r->shape.length));
  place = row_for(r, r->shape.length, 2);
  position = array_get(k, r->positions, KIR_I32, key_order_get(k, order, place.index));
  array_store(k, order, place.index, resize_unsigned(k, KIR_I64, position));
  row_end_for(r, place);
  return order;
}

static kir_value order_by_keys(const sorter *s, const sort_key *keys, int count) {
  const sort_key *last = &keys[count - 1];
  key_store_row(&s->r, last, s->operands);
  kir_value order = order_by_key(&s->r, last, kir_index(s->r.e.k, s->r.shape.length));
  for (int i = count - 2; i >= 0; i--) order = reorder_by_key(s, &keys[i], order);
  return order;
}

void sort_emit(const emitter *e, const ir_op *op, sort_comparator less, const kir_value *operands,
               const kir_value *results, kir_value scratch) {
  kir_builder *k = e->k;
  kir_value *args = ARENA_ARRAY(e->memory, kir_value, 2 * op->operand_count);
  if (!args) return;
  row_shape shape = shape_of(op);
  sort_key keys[MAX_SORT_KEYS];
  int key_count = shape.length <= INT32_MAX ? keys_of_comparator(op, keys) : 0;
  double cycles =
      key_count ? BY_KEY_CYCLES * key_count : MERGE_STEP_CYCLES * log2((double)shape.length + 1);
  sorter s = {op, operands, less, args, row_begin(e, shape, scratch, cycles)};

  kir_value order = key_count
                        ? order_by_keys(&s, keys, key_count)
                        : order_by_merging(&s.r, (position_comparator){compare_positions, &s});
  row_loop place = row_for(&s.r, shape.length, 2.0 * op->operand_count);
  kir_value source =
      key_count ? key_order_get(k, order, place.index) : array_get(k, order, KIR_I64, place.index);
  move_operands(&s, results, source, place.index);
  row_end_for(&s.r, place);
  row_end(&s.r);
}
