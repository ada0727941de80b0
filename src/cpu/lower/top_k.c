// The largest elements have the smallest keys. Where they are a small part of the row, two passes
// in vectors narrow it down before anything is sorted. The first deals the row out into groups and
// finds each one's smallest key: the k-th of those is a bound that at least k keys meet, and with
// 2k groups, few more do. The second collects them. At worst that is all, and the time still
// linear.
#include "cpu/lower/sort.h"
#include "cpu/lower/sorting/by_key.h"

enum {
  GROUP_LANES = 16,
  SCAN_LANES = 32,
  // Long rows get more groups than k needs, for a tighter bound and independent minima.
  SPARE_GROUPS = 128,
  SMALLEST_SPARE_GROUP = 64,
};

typedef struct selection {
  row r;
  sort_key key;
  kir_value operand;
  int64_t wanted, groups, chunks;
} selection;

static row_shape shape_of(const ir_op *op) {
  const ir_type *type = op->operands[0]->type;
  return row_shape_of(type, type->rank - 1);
}

scratch_need top_k_scratch(const ir_op *op) { return row_scratch(shape_of(op)); }

static kir_value load_keys(const selection *s, kir_value position, int lanes) {
  return key_load(&s->r, &s->key, &s->operand, position, lanes);
}

static kir_value for_groups(const selection *s) {
  kir_builder *k = s->r.e.k;
  return kir_for(k, kir_index(k, 0), kir_index(k, s->groups), GROUP_LANES, 0, NULL);
}

static void lower_minima(const selection *s, kir_value index, kir_value keys) {
  kir_builder *k = s->r.e.k;
  kir_value minima = array_load(k, s->r.keys, kir_type_of(k, keys), index);
  array_store(k, s->r.keys, index, kir_binary(k, KIR_SMIN, minima, keys));
}

// Leaves them first among the row's keys. Elements after the last full round are in no group.
static void find_group_minima(const selection *s) {
  kir_builder *k = s->r.e.k;
  kir_type type = kir_vector(key_element(&s->key), GROUP_LANES);
  row_chunk rounds = row_for_chunks(&s->r, s->chunks, kir_index(k, s->r.shape.length / s->groups));
  kir_value own = kir_binary_imm(k, KIR_MUL, rounds.loop.index, s->groups);
  kir_value largest = kir_bits(k, type, type.element == KIR_I64 ? INT64_MAX : INT32_MAX);
  array_store(k, s->r.keys, kir_add(k, own, for_groups(s)), largest);
  kir_end_loop(k, 0, NULL);
  kir_value round = kir_for(k, rounds.begin, rounds.end, 1, 0, NULL);
  kir_value group = for_groups(s);
  kir_value position = kir_add(k, kir_binary_imm(k, KIR_MUL, round, s->groups), group);
  lower_minima(s, kir_add(k, own, group), load_keys(s, position, GROUP_LANES));
  kir_end_loop(k, 0, NULL);
  kir_end_loop(k, 0, NULL);
  row_end_for(&s->r, rounds.loop);
  if (s->chunks == 1) return;

  kir_value other =
      kir_for(k, kir_index(k, s->groups), kir_index(k, s->chunks * s->groups), s->groups, 0, NULL);
  group = for_groups(s);
  lower_minima(s, group, array_load(k, s->r.keys, type, kir_add(k, other, group)));
  kir_end_loop(k, 0, NULL);
  kir_end_loop(k, 0, NULL);
}

static kir_value find_bound(const selection *s) {
  kir_builder *k = s->r.e.k;
  find_group_minima(s);
  kir_value order = order_by_key(&s->r, &s->key, kir_index(k, s->groups));
  kir_value group = key_order_get(k, order, kir_index(k, s->wanted - 1));
  return array_get(k, s->r.keys, key_element(&s->key), group);
}

// Bit i is set if there is an element at position + i, and its key is at most `bound`.
static kir_value scan(const selection *s, kir_value position, kir_value bound) {
  kir_builder *k = s->r.e.k;
  kir_value start = position;
  if (s->r.shape.length % SCAN_LANES)
    start = kir_binary_imm(k, KIR_SMIN, position, s->r.shape.length - SCAN_LANES);
  kir_value beyond =
      kir_mask_bits(k, kir_compare(k, KIR_GT, load_keys(s, start, SCAN_LANES), bound));
  return kir_binary(k, KIR_SHR, kir_not(k, beyond),
                    resize_unsigned(k, KIR_I32, kir_sub(k, position, start)));
}

// Puts the elements that `bits` stands for at `place` and on, and gives the place after them.
static kir_value append_candidates(const selection *s, kir_value position, kir_value bits,
                                   kir_value place) {
  kir_builder *k = s->r.e.k;
  enum { BITS, PLACE, STATE };
  kir_value state[STATE] = {bits, place};
  kir_loop(k, STATE, state);
  kir_while(k, kir_compare(k, KIR_NE, state[BITS], kir_bits(k, kir_scalar(KIR_I32), 0)));
  kir_value less_one = kir_binary_imm(k, KIR_ADD, state[BITS], -1);
  kir_value lane = kir_unary(k, KIR_POPCOUNT, kir_binary(k, KIR_AND_NOT, less_one, state[BITS]));
  kir_value found = kir_add(k, position, resize_unsigned(k, KIR_I64, lane));
  array_store(k, s->r.keys, state[PLACE], load_keys(s, found, 1));
  array_store(k, s->r.positions, state[PLACE], resize_unsigned(k, KIR_I32, found));
  state[BITS] = kir_binary(k, KIR_AND, state[BITS], less_one);
  state[PLACE] = kir_binary_imm(k, KIR_ADD, state[PLACE], 1);
  kir_end_loop(k, STATE, state);
  return state[PLACE];
}

// Each chunk puts its candidates where it begins in the row, and notes that range in the counters.
static void collect_candidates(const selection *s, kir_value bound) {
  kir_builder *k = s->r.e.k;
  kir_value below = kir_binary(k, KIR_SMIN, kir_binary_imm(k, KIR_ADD, bound, -1), bound);
  kir_value scans = kir_index(k, ceil_div(s->r.shape.length, SCAN_LANES));
  row_chunk chunk = row_for_chunks(&s->r, s->chunks, scans);
  kir_value begin = kir_binary_imm(k, KIR_MUL, chunk.begin, SCAN_LANES), place = begin;
  kir_value end = kir_binary_imm(k, KIR_MUL, chunk.end, SCAN_LANES);
  kir_value position = kir_for(k, begin, end, SCAN_LANES, 1, &place);
  // Once there are k candidates, a later element that only ties with the bound has lost.
  kir_value enough = kir_compare(k, KIR_GE, place, kir_binary_imm(k, KIR_ADD, begin, s->wanted));
  place =
      append_candidates(s, position, scan(s, position, kir_select(k, enough, below, bound)), place);
  kir_end_loop(k, 1, &place);
  array_store(k, s->r.counters, chunk.loop.index, place);
  array_store(k, s->r.counters, kir_binary_imm(k, KIR_ADD, chunk.loop.index, s->chunks), begin);
  row_end_for(&s->r, chunk.loop);
}

// Closes the gaps between the chunks' candidates, and gives their count.
static kir_value join_candidates(const selection *s) {
  kir_builder *k = s->r.e.k;
  kir_value count = array_get(k, s->r.counters, KIR_I64, kir_index(k, 0));
  if (s->chunks == 1) return count;
  kir_value chunk = kir_for(k, kir_index(k, 1), kir_index(k, s->chunks), 1, 1, &count);
  kir_value begin =
      array_get(k, s->r.counters, KIR_I64, kir_binary_imm(k, KIR_ADD, chunk, s->chunks));
  kir_value i = kir_for(k, begin, array_get(k, s->r.counters, KIR_I64, chunk), 1, 1, &count);
  array_store(k, s->r.keys, count, array_get(k, s->r.keys, key_element(&s->key), i));
  array_store(k, s->r.positions, count, array_get(k, s->r.positions, KIR_I32, i));
  count = kir_binary_imm(k, KIR_ADD, count, 1);
  kir_end_loop(k, 1, &count);
  kir_end_loop(k, 1, &count);
  return count;
}

static void store_result(const selection *s, kir_value values, kir_value indices, kir_value place,
                         kir_value position) {
  kir_builder *k = s->r.e.k;
  hlorun_dtype dtype = s->key.dtype;
  kir_value index = kir_add(k, kir_binary_imm(k, KIR_MUL, s->r.number, s->wanted), place);
  row_copy_element(k, dtype, row_element(&s->r, s->operand, dtype, position),
                   (kir_address){values, index, dtype_size(dtype), 0});
  array_store(k, indices, index, resize_unsigned(k, KIR_I32, position));
}

void top_k_emit(const emitter *e, const ir_op *op, kir_value operand, kir_value values,
                kir_value indices, kir_value scratch) {
  kir_builder *k = e->k;
  row_shape shape = shape_of(op);
  int64_t spare_groups = min_i64(shape.length / SMALLEST_SPARE_GROUP, SPARE_GROUPS);
  int64_t groups = round_up(max_i64(2 * op->attrs.k, spare_groups), GROUP_LANES);
  bool narrows = shape.length >= 2 * groups;
  double cycles = 1 + BY_KEY_CYCLES * (narrows ? (double)groups / (double)shape.length : 1);
  selection s = {.r = row_begin(e, shape, scratch, cycles),
                 .key = {.dtype = op->operands[0]->type->dtype, .descending = true},
                 .operand = operand,
                 .wanted = op->attrs.k,
                 .groups = groups};

  kir_value count = kir_index(k, shape.length);
  if (narrows) {
    s.chunks = min_i64(row_chunk_count(&s.r, shape.length), shape.length / groups);
    collect_candidates(&s, find_bound(&s));
    count = join_candidates(&s);
  } else {
    key_store_row(&s.r, &s.key, &operand);
  }
  kir_value order = order_by_key(&s.r, &s.key, count);
  row_loop place = row_for(&s.r, s.wanted, 3);
  kir_value position = key_order_get(k, order, place.index);
  if (narrows)
    position = resize_unsigned(k, KIR_I64, array_get(k, s.r.positions, KIR_I32, position));
  store_result(&s, values, indices, place.index, position);
  row_end_for(&s.r, place);
  row_end(&s.r);
}
