// Loads and stores with a short stride along the lanes, as whole vectors and shuffles.
#include <stdlib.h>

#include "cpu/lower/nest/walk.h"

typedef struct lane_source {
  int vector, lane;
} lane_source;

// Gives a register whose first `count` lanes are as `from` says. Each vector after the first that
// has a part in it takes one shuffle.
static kir_value collect_lanes(kir_builder *k, const kir_value *vectors, int vector_count,
                               const lane_source *from, int count) {
  int lanes = kir_type_of(k, vectors[0]).lanes;
  kir_value collected = 0;
  uint8_t picks[KIR_MAX_LANES] = {0};
  bool is_in_place = false;
  for (int v = 0; v < vector_count; v++) {
    bool has_part = false;
    for (int i = 0; i < count; i++) {
      if (from[i].vector != v) continue;
      picks[i] = (uint8_t)(from[i].lane + (collected ? lanes : 0));
      has_part = true;
    }
    if (!has_part) continue;
    is_in_place = collected != 0;
    collected = collected ? kir_shuffle(k, collected, vectors[v], picks) : vectors[v];
    for (int i = 0; is_in_place && i < count; i++) picks[i] = (uint8_t)i;
  }
  return is_in_place ? collected : kir_shuffle(k, collected, collected, picks);
}

bool is_short_stride(const kir_builder *k, hlorun_dtype dtype, int64_t stride) {
  int64_t longest = max_i64(2, kir_register_lanes(k, element_in_registers(dtype)) / 2);
  return dtype != HLORUN_BOOL && stride >= -longest && stride <= longest;
}

// The last vector overlaps the one before it, so that nothing outside the span is read.
static kir_value load_register(kir_builder *k, hlorun_dtype dtype, kir_address first, int stride,
                               int lanes, int count) {
  int span = (count - 1) * abs(stride) + 1, lowest = stride < 0 ? 1 - span : 0;
  int vector_count = (int)ceil_div(span, lanes), last_start = (int)max_i64(0, span - lanes);
  kir_value vectors[MAX_INTERLEAVED] = {0};
  for (int v = 0; v < vector_count; v++) {
    kir_address at = first;
    at.offset += (lowest + min_i64((int64_t)v * lanes, last_start)) * dtype_size(dtype);
    vectors[v] = element_load(k, dtype, lanes, at, (int)min_i64(span, lanes));
  }
  lane_source from[KIR_MAX_LANES] = {{0}};
  for (int i = 0; i < count; i++) {
    int place = i * stride - lowest, v = place / lanes;
    from[i] = (lane_source){v, place - (int)min_i64((int64_t)v * lanes, last_start)};
  }
  return collect_lanes(k, vectors, vector_count, from, count);
}

kir_value load_with_stride(kir_builder *k, hlorun_dtype dtype, kir_address first, int stride,
                           int lanes, int count) {
  kir_element element = element_in_registers(dtype);
  if (count <= 0) return kir_bits(k, kir_vector(element, lanes), 0);
  if (lanes <= kir_register_lanes(k, element))
    return load_register(k, dtype, first, stride, lanes, count);
  int half = lanes / 2;
  kir_value low = load_with_stride(k, dtype, first, stride, half, (int)min_i64(count, half));
  first.offset += (int64_t)half * stride * dtype_size(dtype);
  return kir_concat(k, low, load_with_stride(k, dtype, first, stride, half, count - half));
}

void store_in_turn(kir_builder *k, hlorun_dtype dtype, kir_address to, const kir_value *values,
                   int value_count, int count) {
  int lanes = (int)min_i64(kir_type_of(k, values[0]).lanes,
                           kir_register_lanes(k, element_in_registers(dtype)));
  for (int first = 0; first < count * value_count; first += lanes) {
    int stored = (int)min_i64(lanes, count * value_count - first);
    int start = first / value_count / lanes * lanes;
    kir_value vectors[MAX_INTERLEAVED] = {0};
    for (int v = 0; v < value_count; v++) vectors[v] = kir_extract(k, values[v], start, lanes);
    lane_source from[KIR_MAX_LANES] = {{0}};
    for (int i = 0; i < stored; i++)
      from[i] = (lane_source){(first + i) % value_count, (first + i) / value_count - start};
    element_store(k, dtype, to, collect_lanes(k, vectors, value_count, from, stored), stored);
    to.offset += (int64_t)lanes * dtype_size(dtype);
  }
}
