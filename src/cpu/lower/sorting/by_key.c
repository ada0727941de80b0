#include "cpu/lower/sorting/by_key.h"

enum {
  MOST_RANKED = 192,  // up to here, comparing all pairs in vectors beats radix sorting
  NARROW_DIGIT_BITS = 8,
  FEWEST_FOR_WIDE_DIGITS = 4096,
  HALF_BITS = 32,
  BATCH = 8,
};

// A block of keys, and how many others have been found to go before each.
typedef struct ranking {
  kir_value keys, positions, ranks;
} ranking;

typedef enum { EARLIER, WITHIN, LATER } neighbours;

static void count_smaller(const row *r, ranking *block, kir_value begin, kir_value end,
                          neighbours which) {
  kir_builder *k = r->e.k;
  kir_type type = kir_type_of(k, block->keys);
  kir_value j = kir_for(k, begin, end, 1, 1, &block->ranks);
  kir_value other = array_get(k, r->keys, type.element, j);
  kir_value before = kir_compare(k, which == EARLIER ? KIR_LE : KIR_LT, other, block->keys);
  if (which == WITHIN) {
    kir_value earlier =
        kir_compare(k, KIR_LT, resize_unsigned(k, type.element, j), block->positions);
    kir_value ties = kir_binary(k, KIR_AND, earlier, kir_compare(k, KIR_EQ, other, block->keys));
    before = kir_binary(k, KIR_OR, before, ties);
  }
  // Subtracting -1 lets a target use the mask as it is.
  kir_value votes = kir_select(k, before, kir_bits(k, type, -1), kir_bits(k, type, 0));
  block->ranks = kir_sub(k, block->ranks, votes);
  kir_end_loop(k, 1, &block->ranks);
}

// A key's place is the number of keys that go before it. No branch depends on the data.
static kir_value order_by_rank(const row *r, kir_element element, kir_value count, int64_t most) {
  kir_builder *k = r->e.k;
  int lanes = (int)min_i64(next_power_of_two(most), INT64_C(2) * kir_register_lanes(k, element));
  kir_type type = kir_vector(element, lanes);
  kir_value zero = kir_index(k, 0), ranks = r->orders[1];

  kir_value begin = kir_for(k, zero, count, lanes, 0, NULL);
  kir_value end = kir_binary(k, KIR_SMIN, kir_binary_imm(k, KIR_ADD, begin, lanes), count);
  ranking block = {array_load(k, r->keys, type, begin),
                   kir_add(k, kir_lane_numbers(k, type), resize_unsigned(k, element, begin)),
                   kir_bits(k, type, 0)};
  count_smaller(r, &block, begin, end, WITHIN);
  if (most > lanes) {
    count_smaller(r, &block, zero, begin, EARLIER);
    count_smaller(r, &block, end, count, LATER);
  }
  array_store(k, ranks, begin, block.ranks);
  kir_end_loop(k, 0, NULL);

  kir_value i = kir_for(k, zero, count, 1, 0, NULL);
  array_store(k, r->orders[0], resize_unsigned(k, KIR_I64, array_get(k, ranks, element, i)), i);
  kir_end_loop(k, 0, NULL);
  return r->orders[0];
}

// Radix sorting moves records: 32 bits of a key, made unsigned, above the key's position. A 64-bit
// key takes two rounds, its low half first.
typedef struct radix {
  const row *r;
  const sort_key *key;
  kir_value count;
  int64_t chunks;
  int digit_bits;
} radix;

typedef struct digit_pass {
  kir_value from, to, shift, counters;
} digit_pass;

enum { FROM, TO };

static kir_value make_record(const radix *s, kir_value position, kir_value half) {
  kir_builder *k = s->r->e.k;
  kir_value key = array_get(k, s->r->keys, key_element(s->key), position);
  key = kir_binary_imm(k, KIR_ADD, key, (int64_t)(UINT64_C(1) << (key_bits(s->key) - 1)));
  key = kir_binary(k, KIR_SHR, resize_unsigned(k, KIR_I64, key), half);
  return kir_binary(k, KIR_OR, kir_binary_imm(k, KIR_SHL, key, HALF_BITS), position);
}

// `half` is 0 for the first round, or the bit at which the second starts.
static void fill_records(const radix *s, kir_value records, kir_value half) {
  kir_builder *k = s->r->e.k;
  row_chunk chunk = row_for_chunks(s->r, s->chunks, s->count);
  kir_value i = kir_for(k, chunk.begin, chunk.end, 1, 0, NULL);
  kir_value first_round = kir_compare(k, KIR_EQ, half, kir_index(k, 0));
  array_store(k, records, i,
              make_record(s, kir_select(k, first_round, i, key_order_get(k, records, i)), half));
  kir_end_loop(k, 0, NULL);
  row_end_for(s->r, chunk.loop);
}

static kir_value counters_of(const radix *s, kir_value chunk) {
  return kir_address_value(s->r->e.k, (kir_address){s->r->counters, chunk, 4 << s->digit_bits, 0});
}

// Adds one to the digit counters of `count` records from `index` on. With `to`, also moves each
// record to where its counter stood. Stores come last, as some processors hold back every load
// until the addresses of all earlier stores are known.
static void advance(const radix *s, const digit_pass *pass, kir_value index, int count) {
  kir_builder *k = s->r->e.k;
  kir_value indices[BATCH], digits[BATCH], places[BATCH];
  for (int i = 0; i < count; i++) {
    indices[i] = kir_binary_imm(k, KIR_ADD, index, i);
    kir_value top =
        kir_binary(k, KIR_SHR, array_get(k, pass->from, KIR_I64, indices[i]), pass->shift);
    digits[i] = kir_binary_imm(k, KIR_AND, top, (1 << s->digit_bits) - 1);
  }
  for (int i = 0; i < count; i++) {
    places[i] = array_get(k, pass->counters, KIR_I32, digits[i]);
    array_store(k, pass->counters, digits[i], kir_binary_imm(k, KIR_ADD, places[i], 1));
  }
  for (int i = 0; i < count && pass->to; i++) {
    kir_value record = array_get(k, pass->from, KIR_I64, indices[i]);
    array_store(k, pass->to, resize_unsigned(k, KIR_I64, places[i]), record);
  }
}

static void clear_counters(const radix *s, kir_value counters) {
  kir_builder *k = s->r->e.k;
  int lanes = kir_register_lanes(k, KIR_I32);
  kir_value digit = kir_for(k, kir_index(k, 0), kir_index(k, 1 << s->digit_bits), lanes, 0, NULL);
  array_store(k, counters, digit, kir_bits(k, kir_vector(KIR_I32, lanes), 0));
  kir_end_loop(k, 0, NULL);
}

// Counts the digits of all records, or with `to`, distributes them.
static void sweep(const radix *s, kir_value from, kir_value to, kir_value shift) {
  kir_builder *k = s->r->e.k;
  row_chunk chunk = row_for_chunks(s->r, s->chunks, s->count);
  digit_pass pass = {from, to, shift, counters_of(s, chunk.loop.index)};
  if (!to) clear_counters(s, pass.counters);
  kir_value odd = kir_binary_imm(k, KIR_UREM, kir_sub(k, chunk.end, chunk.begin), BATCH);
  kir_value batches_end = kir_sub(k, chunk.end, odd);
  advance(s, &pass, kir_for(k, chunk.begin, batches_end, BATCH, 0, NULL), BATCH);
  kir_end_loop(k, 0, NULL);
  advance(s, &pass, kir_for(k, batches_end, chunk.end, 1, 0, NULL), 1);
  kir_end_loop(k, 0, NULL);
  row_end_for(s->r, chunk.loop);
}

// Turns each count into the place of the first such record. Gives whether the digits differ.
static kir_value accumulate_counts(const radix *s) {
  kir_builder *k = s->r->e.k;
  enum { TOTAL, COMMONEST, STATE };
  kir_value zero = kir_bits(k, kir_scalar(KIR_I32), 0), state[STATE] = {zero, zero};
  kir_value digit = kir_for(k, kir_index(k, 0), kir_index(k, 1 << s->digit_bits), 1, STATE, state);
  kir_value before = state[TOTAL];
  for (int64_t chunk = 0; chunk < s->chunks; chunk++) {
    kir_address counter = {s->r->counters, digit, 4, chunk * (4 << s->digit_bits)};
    kir_value count = kir_load(k, kir_scalar(KIR_I32), KIR_MEM_NATURAL, counter, 1);
    kir_store(k, KIR_MEM_NATURAL, counter, state[TOTAL], 1);
    state[TOTAL] = kir_add(k, state[TOTAL], count);
  }
  state[COMMONEST] = kir_binary(k, KIR_SMAX, state[COMMONEST], kir_sub(k, state[TOTAL], before));
  kir_end_loop(k, STATE, state);
  return kir_compare(k, KIR_NE, state[COMMONEST], state[TOTAL]);
}

static void sort_by_digit(const radix *s, kir_value records[2], kir_value shift) {
  kir_builder *k = s->r->e.k;
  sweep(s, records[FROM], 0, shift);
  kir_if(k, accumulate_counts(s));
  sweep(s, records[FROM], records[TO], shift);
  kir_else(k, 2, (kir_value[]){records[TO], records[FROM]});
  kir_end_if(k, 2, records);
}

// `expected` only tunes it.
static kir_value order_by_radix(const row *r, const sort_key *key, kir_value count,
                                int64_t expected) {
  kir_builder *k = r->e.k;
  int bits = key_bits(key);
  bool wide = bits >= HALF_BITS && expected >= FEWEST_FOR_WIDE_DIGITS;
  radix s = {r, key, count, row_chunk_count(r, expected),
             wide ? ROW_MAX_DIGIT_BITS : NARROW_DIGIT_BITS};
  kir_value records[2] = {r->orders[0], r->orders[1]};
  kir_value half = kir_for(k, kir_index(k, 0), kir_index(k, bits), HALF_BITS, 2, records);
  fill_records(&s, records[FROM], half);
  kir_value top = kir_index(k, HALF_BITS + min_i64(bits, HALF_BITS));
  kir_value shift = kir_for(k, kir_index(k, HALF_BITS), top, s.digit_bits, 2, records);
  sort_by_digit(&s, records, shift);
  kir_end_loop(k, 2, records);
  kir_end_loop(k, 2, records);
  return records[FROM];
}

kir_value order_by_key(const row *r, const sort_key *key, kir_value count) {
  kir_builder *k = r->e.k;
  int64_t most = 0;
  bool known = kir_is_const(k, count, &most);
  if (!known) most = r->shape.length;
  if (most <= MOST_RANKED) return order_by_rank(r, key_element(key), count, most);
  if (known) return order_by_radix(r, key, count, most);

  kir_if(k, kir_compare(k, KIR_LE, count, kir_index(k, MOST_RANKED)));
  kir_value order = order_by_rank(r, key_element(key), count, MOST_RANKED);
  kir_else(k, 1, &order);
  order = order_by_radix(r, key, count, MOST_RANKED);
  kir_end_if(k, 1, &order);
  return order;
}
