#include "cpu/lower/sorting/rows.h"

// With fewer rows than this, threads would stand idle unless they split the long ones.
enum { PLENTY_OF_ROWS = 16 };

row_shape row_shape_of(const ir_type *type, int64_t dimension) {
  int64_t stride = 1;
  for (int64_t d = dimension + 1; d < type->rank; d++) stride *= type->dims[d];
  return (row_shape){type->count / type->dims[dimension], type->dims[dimension], stride};
}

static bool takes_turns(row_shape shape) {
  return shape.count == 1 || (shape.count < PLENTY_OF_ROWS && shape.length / 2 >= ROW_MIN_CHUNK);
}

static int64_t most_chunks(int64_t length) {
  return max_i64(1, min_i64(length / ROW_MIN_CHUNK, ROW_MAX_CHUNKS));
}

static int64_t padded_length(row_shape shape) { return round_up(shape.length + 1, KIR_MAX_LANES); }

// Where each array starts, in bytes for each element of the padded row.
enum { KEYS_AT = 0, ORDER_AT = 8, SPARE_ORDER_AT = 16, POSITIONS_AT = 24, COUNTERS_AT = 28 };

scratch_need row_scratch(row_shape shape) {
  int64_t counters = most_chunks(shape.length) * (4 << ROW_MAX_DIGIT_BITS);
  int64_t bytes = COUNTERS_AT * padded_length(shape) + counters;
  return takes_turns(shape) ? (scratch_need){bytes, 0} : (scratch_need){0, bytes};
}

row row_begin(const emitter *e, row_shape shape, kir_value scratch, double cycles) {
  kir_builder *k = e->k;
  row r = {.e = *e, .shape = shape};
  double all_cycles = cycles * (double)shape.count * (double)shape.length;
  r.share = emitter_begin_share(e, shape.count, takes_turns(shape) ? 0 : all_cycles);
  if (!takes_turns(shape)) {
    r.e.threads = 1;
    scratch = scratch_of_worker(k, scratch, row_scratch(shape), r.share.worker);
  }
  int64_t padded = padded_length(shape);
  r.keys = kir_address_value(k, kir_at(scratch, KEYS_AT * padded));
  r.orders[0] = kir_address_value(k, kir_at(scratch, ORDER_AT * padded));
  r.orders[1] = kir_address_value(k, kir_at(scratch, SPARE_ORDER_AT * padded));
  r.positions = kir_address_value(k, kir_at(scratch, POSITIONS_AT * padded));
  r.counters = kir_address_value(k, kir_at(scratch, COUNTERS_AT * padded));

  r.number = kir_for(k, r.share.begin, r.share.end, 1, 0, NULL);
  kir_value outer = kir_binary_imm(k, KIR_UDIV, r.number, shape.stride);
  r.first =
      kir_add(k, r.number, kir_binary_imm(k, KIR_MUL, outer, (shape.length - 1) * shape.stride));
  return r;
}

void row_end(const row *r) {
  kir_end_loop(r->e.k, 0, NULL);
  emitter_end_share(&r->e, r->share);
}

kir_address row_element(const row *r, kir_value tensor, hlorun_dtype dtype, kir_value position) {
  int64_t size = dtype_size(dtype);
  kir_value start = kir_address_value(r->e.k, (kir_address){tensor, r->first, size, 0});
  return (kir_address){start, position, size * r->shape.stride, 0};
}

void row_copy_element(kir_builder *k, hlorun_dtype dtype, kir_address from, kir_address to) {
  int size = dtype_size(dtype);
  kir_storage storage = KIR_MEM_NATURAL;
  if (size < 4) storage = size == 1 ? KIR_MEM_U8 : KIR_MEM_U16;
  kir_value bits = kir_load(k, kir_scalar(size == 8 ? KIR_I64 : KIR_I32), storage, from, 1);
  kir_store(k, storage, to, bits, 1);
}

row_loop row_for(const row *r, int64_t count, double cycles) {
  emitter_share share = emitter_begin_share(&r->e, count, cycles * (double)count);
  return (row_loop){kir_for(r->e.k, share.begin, share.end, 1, 0, NULL), share};
}

void row_end_for(const row *r, row_loop loop) {
  kir_end_loop(r->e.k, 0, NULL);
  emitter_end_share(&r->e, loop.share);
}

int64_t row_chunk_count(const row *r, int64_t length) {
  return min_i64(r->e.threads, most_chunks(length));
}

row_chunk row_for_chunks(const row *r, int64_t chunks, kir_value count) {
  kir_builder *k = r->e.k;
  row_loop loop = row_for(r, chunks, PARALLEL_MIN_CYCLES);
  kir_value before = kir_mul(k, loop.index, count);
  return (row_chunk){loop, kir_binary_imm(k, KIR_UDIV, before, chunks),
                     kir_binary_imm(k, KIR_UDIV, kir_add(k, before, count), chunks)};
}
