#include "cpu/lower/contraction/tile.h"

#include "cpu/lower/element.h"

enum {
  SUMS_IN_FLIGHT = 8,  // two units, with a latency of four cycles
  MAX_UNROLLED_PRODUCTS = 48,
  MAX_UNROLLED_STEPS = 4,
};

// What the loop along the run carries, before its sums.
enum { A_OFFSET, B_ADDRESS, PREFETCH_ADDRESS, CURSORS };

typedef struct tile {
  kir_builder *k;
  const schedule *s;
  const tile_place *place;
  int columns, vectors;
  int size;  // the sums of one turn, row by row
  int turns, unrolled;
  kir_value state[CURSORS + MAX_TILE_SUMS];
} tile;

static bool divides_segments(const schedule *s, int steps) {
  return s->run.size % steps == 0 && s->segment_steps % steps == 0;
}

int tile_turns(const schedule *s, int sums) {
  int turns = (int)min_i64(MAX_UNROLLED_STEPS, ceil_div(SUMS_IN_FLIGHT, sums));
  while (!divides_segments(s, turns)) turns--;
  return turns;
}

static int unrolled_steps(const schedule *s, int sums, int turns) {
  for (int steps = MAX_UNROLLED_STEPS; steps > turns; steps--)
    if (steps % turns == 0 && steps * sums <= MAX_UNROLLED_PRODUCTS && divides_segments(s, steps))
      return steps;
  return turns;
}

kir_value segment_length(kir_builder *k, const schedule *s, kir_value segment) {
  kir_value piece = index_modulo(k, segment, ceil_div(s->run.size, s->segment_steps));
  return part_length(k, index_times(k, piece, s->segment_steps), s->segment_steps, s->run.size);
}

static int lanes_used(const tile *t, int vector) {
  return (int)min_i64(t->s->tile.lanes, t->columns - vector * t->s->tile.lanes);
}

static int64_t b_step_bytes(const schedule *s) {
  return s->packing == B_IN_PLACE ? s->run.stride[B] : packed_step_bytes(s);
}

static kir_value load_a(const tile *t, int row, int step) {
  const schedule *s = t->s;
  kir_address start = t->place->a[row];
  kir_address from = {start.base, t->state[A_OFFSET], 1, start.offset + step * s->run.stride[A]};
  return kir_splat(t->k, element_load(t->k, s->sum_type, 1, from, 1), s->tile.lanes);
}

static kir_value load_b(const tile *t, int vector, int step) {
  const schedule *s = t->s;
  bool in_place = s->packing == B_IN_PLACE;
  hlorun_dtype dtype = in_place ? s->operands[B].dtype : s->packed_type;
  int lanes = s->tile.lanes;
  int64_t offset = step * b_step_bytes(s) + (int64_t)vector * lanes * dtype_size(dtype);
  kir_value loaded = element_load(t->k, dtype, lanes, kir_at(t->state[B_ADDRESS], offset),
                                  in_place ? lanes_used(t, vector) : lanes);
  return element_convert(t->k, dtype, s->sum_type, loaded);
}

// The shorter side of the tile stays in registers, while the longer passes through one.
static void emit_step(tile *t, int step) {
  int rows = t->s->tile.rows;
  kir_value a[MAX_TILE_ROWS] = {0};
  kir_value b[MAX_TILE_VECTORS] = {0};
  kir_value *sums = &t->state[CURSORS + step % t->turns * t->size];
  for (int i = 0; i < t->size; i++) {
    int row = rows < t->vectors ? i % rows : i / t->vectors;
    int vector = rows < t->vectors ? i / rows : i % t->vectors;
    if (!b[vector]) b[vector] = load_b(t, vector, step);
    if (!a[row]) a[row] = load_a(t, row, step);
    kir_value *sum = &sums[row * t->vectors + vector];
    *sum = kir_fma(t->k, a[row], b[vector], *sum);
  }
}

static void emit_run(tile *t, kir_value steps) {
  kir_builder *k = t->k;
  const schedule *s = t->s;
  const int64_t strides[CURSORS] = {s->run.stride[A], b_step_bytes(s), s->prefetch_stride};
  int carried = CURSORS + t->turns * t->size;
  kir_for(k, kir_index(k, 0), steps, t->unrolled, carried, t->state);
  if (s->prefetch_stride) kir_prefetch(k, kir_at(t->state[PREFETCH_ADDRESS], 0));
  for (int step = 0; step < t->unrolled; step++) emit_step(t, step);
  for (int i = 0; i < CURSORS; i++)
    t->state[i] = index_plus(k, t->state[i], t->unrolled * strides[i]);
  kir_end_loop(k, carried, t->state);
}

static void emit_segments(tile *t) {
  kir_builder *k = t->k;
  const schedule *s = t->s;
  const tile_place *place = t->place;
  int carried = t->turns * t->size;
  kir_value index =
      kir_for(k, kir_index(k, 0), place->segment_count, 1, carried, &t->state[CURSORS]);
  kir_value segment = kir_add(k, place->first_segment, index);
  t->state[A_OFFSET] = axes_offset(k, &s->segments, A, segment);
  t->state[B_ADDRESS] =
      s->packing == B_IN_PLACE
          ? kir_add(k, place->b, axes_offset(k, &s->segments, B, segment))
          : index_advance(k, place->b, index, s->segment_steps * packed_step_bytes(s));
  t->state[PREFETCH_ADDRESS] =
      index_advance(k, place->prefetch, index, s->segment_steps * s->prefetch_stride);
  emit_run(t, segment_length(k, s, segment));
  kir_end_loop(k, carried, &t->state[CURSORS]);
}

static kir_address sum_address(const tile *t, int i) {
  kir_address address = t->place->sums[i / t->vectors];
  address.offset += (int64_t)(i % t->vectors) * t->s->tile.lanes * dtype_size(t->s->sum_type);
  return address;
}

// All loads come before the stores, since two rows may be the same one.
static void store_sums(const tile *t, bool add) {
  hlorun_dtype dtype = t->s->sum_type;
  kir_value sums[MAX_TILE_SUMS];
  for (int i = 0; i < t->size; i++) {
    sums[i] = t->state[CURSORS + i];
    if (!add) continue;
    int used = lanes_used(t, i % t->vectors);
    sums[i] = kir_add(t->k, sums[i],
                      element_load(t->k, dtype, t->s->tile.lanes, sum_address(t, i), used));
  }
  for (int i = 0; i < t->size; i++)
    element_store(t->k, dtype, sum_address(t, i), sums[i], lanes_used(t, i % t->vectors));
}

void tile_emit(kir_builder *k, const schedule *s, const tile_place *place, int columns) {
  tile t = {k, s, place, columns, .vectors = (int)ceil_div(columns, s->tile.lanes)};
  t.size = s->tile.rows * t.vectors;
  t.turns = tile_turns(s, t.size);
  t.unrolled = unrolled_steps(s, t.size, t.turns);
  kir_value *sums = &t.state[CURSORS];
  kir_value zero = kir_bits(k, kir_vector(element_in_registers(s->sum_type), s->tile.lanes), 0);
  for (int i = 0; i < t.turns * t.size; i++) sums[i] = zero;

  emit_segments(&t);
  for (int i = t.size; i < t.turns * t.size; i++)
    sums[i % t.size] = kir_add(k, sums[i % t.size], sums[i]);

  if (place->adds) {
    kir_if(k, place->adds);
    store_sums(&t, true);
    kir_else(k, 0, NULL);
  }
  store_sums(&t, false);
  if (place->adds) kir_end_if(k, 0, NULL);
}
