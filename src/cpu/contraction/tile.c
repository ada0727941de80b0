#include "cpu/contraction/tile.h"

#include "cpu/element/element.h"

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
  int lanes = s->tile.depth_lanes;
  return s->run.size >= lanes * steps && s->run.size / lanes % steps == 0 &&
         s->segment_steps / lanes % steps == 0;
}

int tile_turns(const schedule *s, int sums) {
  int turns = (int)min_i64(MAX_UNROLLED_STEPS, ceil_div(SUMS_IN_FLIGHT, sums));
  while (turns > 1 && !divides_segments(s, turns)) turns--;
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

static int lane_count(const schedule *s) { return s->tile.column_lanes * s->tile.depth_lanes; }

static int64_t b_step_bytes(const schedule *s) {
  return s->packing == B_IN_PLACE ? s->run.stride[B] : packed_step_bytes(s);
}

// Both loads take `count` steps of the run, from `step` on.
static kir_value load_a(const tile *t, int row, int step, int count) {
  const schedule *s = t->s;
  kir_address start = t->place->a[row];
  kir_address from = {start.base, t->state[A_OFFSET], 1, start.offset + step * s->run.stride[A]};
  return kir_splat(t->k, element_load(t->k, s->sum_type, s->tile.depth_lanes, from, count),
                   lane_count(s));
}

static kir_value load_b(const tile *t, int vector, int step, int count) {
  const schedule *s = t->s;
  bool in_place = s->packing == B_IN_PLACE;
  hlorun_dtype dtype = in_place ? s->operands[B].dtype : s->packed_type;
  int lanes = s->tile.column_lanes;
  int column = vector * lanes;
  int64_t offset =
      step * b_step_bytes(s) + column * (in_place ? s->columns.stride[B] : dtype_size(dtype));
  int columns = in_place ? (int)min_i64(lanes, t->columns - column) : lanes;
  kir_value loaded = element_load(t->k, dtype, lane_count(s), kir_at(t->state[B_ADDRESS], offset),
                                  columns * count);
  return element_convert(t->k, dtype, s->sum_type, loaded);
}

// The shorter side of the tile stays in registers, while the longer passes through one.
static void emit_products(tile *t, int turn, int step, int count) {
  int rows = t->s->tile.rows;
  kir_value a[MAX_TILE_ROWS] = {0};
  kir_value b[MAX_TILE_VECTORS] = {0};
  kir_value *sums = &t->state[CURSORS + turn * t->size];
  for (int i = 0; i < t->size; i++) {
    int row = rows < t->vectors ? i % rows : i / t->vectors;
    int vector = rows < t->vectors ? i / rows : i % t->vectors;
    if (!b[vector]) b[vector] = load_b(t, vector, step, count);
    if (!a[row]) a[row] = load_a(t, row, step, count);
    kir_value *sum = &sums[row * t->vectors + vector];
    *sum = kir_fma(t->k, a[row], b[vector], *sum);
  }
}

// Does steps [begin, end) of the run, `count` to a vector.
static void emit_steps(tile *t, kir_value begin, kir_value end, int count, int unrolled) {
  kir_builder *k = t->k;
  const schedule *s = t->s;
  const int64_t strides[CURSORS] = {s->run.stride[A], b_step_bytes(s), s->prefetch_stride};
  int carried = CURSORS + t->turns * t->size;
  kir_for(k, begin, end, unrolled * count, carried, t->state);
  for (int64_t ahead = 0; ahead < unrolled * s->prefetch_stride; ahead += MEMORY_ALIGNMENT)
    kir_prefetch(k, kir_at(t->state[PREFETCH_ADDRESS], ahead));
  for (int i = 0; i < unrolled; i++) emit_products(t, i % t->turns, i * count, count);
  for (int i = 0; i < CURSORS; i++)
    t->state[i] = index_plus(k, t->state[i], unrolled * count * strides[i]);
  kir_end_loop(k, carried, t->state);
}

static void emit_run(tile *t, kir_value steps) {
  kir_builder *k = t->k;
  int lanes = t->s->tile.depth_lanes;
  int remainder = (int)(t->s->run.size % lanes);
  kir_value whole = remainder ? kir_binary_imm(k, KIR_AND, steps, -lanes) : steps;
  emit_steps(t, kir_index(k, 0), whole, lanes, t->unrolled);
  if (remainder) emit_steps(t, whole, steps, remainder, 1);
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

// Gives one group of lanes, with the total of each of `group` vectors.
static kir_value add_up_lanes(kir_builder *k, kir_value *vectors, int group) {
  for (int half = group / 2; half > 0; half /= 2)
    for (int i = 0; i < half; i++)
      vectors[i] = kir_add(k, interleave(k, vectors[i], vectors[i + half], group, false),
                           interleave(k, vectors[i], vectors[i + half], group, true));
  kir_value total = vectors[0];
  for (int lanes = kir_type_of(k, total).lanes / 2; lanes >= group; lanes /= 2)
    total = kir_add(k, kir_extract(k, total, 0, lanes), kir_extract(k, total, lanes, lanes));
  return total;
}

// Finished sums, and where they go.
typedef struct output {
  kir_value sums;
  kir_address address;
  int count;
} output;

static output finish_sums(const tile *t, int row, int column, int lanes) {
  const tile_shape *shape = &t->s->tile;
  const kir_value *sums = &t->state[CURSORS + row * t->vectors + column / shape->column_lanes];
  output out = {sums[0], t->place->sums[row], (int)min_i64(lanes, t->columns - column)};
  out.address.offset += column * dtype_size(t->s->sum_type);
  if (shape->depth_lanes > 1) {
    kir_value vectors[MAX_GROUP_LANES] = {0};
    for (int i = 0; i < lanes; i++) vectors[i] = sums[i % out.count];
    out.sums = add_up_lanes(t->k, vectors, lanes);
  }
  if (t->s->exact_steps) out.sums = kir_convert(t->k, KIR_FLOAT_TO_INT, KIR_I32, out.sums);
  return out;
}

static int collect_outputs(const tile *t, output *outputs) {
  const tile_shape *shape = &t->s->tile;
  int lanes = shape->column_lanes;
  if (shape->depth_lanes > 1)
    lanes = (int)min_i64(SHUFFLE_BYTES / dtype_size(t->s->sum_type),
                         min_i64(shape->depth_lanes, next_power_of_two(t->columns)));
  int count = 0;
  for (int row = 0; row < shape->rows; row++)
    for (int column = 0; column < t->columns; column += lanes)
      outputs[count++] = finish_sums(t, row, column, lanes);
  return count;
}

// All loads come before the stores, since two rows may be the same one.
static void store_outputs(const tile *t, const output *outputs, int count, bool add) {
  kir_builder *k = t->k;
  hlorun_dtype dtype = t->s->total_type;
  kir_value sums[MAX_TILE_SUMS];
  for (int i = 0; i < count; i++) {
    const output *out = &outputs[i];
    int lanes = kir_type_of(k, out->sums).lanes;
    sums[i] = add ? kir_add(k, out->sums, element_load(k, dtype, lanes, out->address, out->count))
                  : out->sums;
  }
  for (int i = 0; i < count; i++)
    element_store(k, dtype, outputs[i].address, sums[i], outputs[i].count);
}

void tile_emit(kir_builder *k, const schedule *s, const tile_place *place, int columns) {
  tile t = {k, s, place, columns, .vectors = (int)ceil_div(columns, s->tile.column_lanes)};
  t.size = s->tile.rows * t.vectors;
  t.turns = tile_turns(s, t.size);
  t.unrolled = unrolled_steps(s, t.size, t.turns);
  kir_value *sums = &t.state[CURSORS];
  kir_value zero = kir_bits(k, kir_vector(element_in_registers(s->sum_type), lane_count(s)), 0);
  for (int i = 0; i < t.turns * t.size; i++) sums[i] = zero;

  emit_segments(&t);
  for (int i = t.size; i < t.turns * t.size; i++)
    sums[i % t.size] = kir_add(k, sums[i % t.size], sums[i]);

  output outputs[MAX_TILE_SUMS];
  int count = collect_outputs(&t, outputs);
  if (place->is_first) {
    kir_if(k, place->is_first);
    store_outputs(&t, outputs, count, false);
    kir_else(k, 0, NULL);
    store_outputs(&t, outputs, count, true);
    kir_end_if(k, 0, NULL);
  } else {
    store_outputs(&t, outputs, count, false);
  }
}
