// Turns a nest's indices into addresses, and its loads and stores into the cheapest form that
// their stride along the lanes allows.
#include "cpu/lower/nest/walk.h"

bool varies_irregularly(affine at, const expr *variable) {
  for (int i = 0; i < at.count; i++)
    if (at.terms[i].atom != variable && (at.terms[i].atom->depends & variable->depends))
      return true;
  return false;
}

static bool is_irregular(const nest_walk *w, affine at) {
  return w->lanes > 1 && w->vector && varies_irregularly(at, w->vector);
}

static int64_t lane_stride(const nest_walk *w, affine at) {
  return w->lanes > 1 ? affine_factor(at, w->vector) : 0;
}

static int64_t wrapping_product(int64_t a, int64_t b) {
  return (int64_t)((uint64_t)a * (uint64_t)b);
}

// Terms are added from the outermost loop in, so that partial sums move out of inner loops.
static kir_address address_in_lane(const nest_walk *w, kir_value base, int size, affine at,
                                   int lane) {
  int64_t offset = affine_shift(at, wrapping_product(lane_stride(w, at), lane)).offset;
  kir_address address = kir_at(base, 0);
  for (int level = 0; level <= w->level; level++) {
    for (int i = 0; i < at.count; i++) {
      const expr *atom = at.terms[i].atom;
      if (atom->level != level) continue;
      address = (kir_address){kir_address_value(w->k, address),
                              atom->lanes ? atom->lanes[lane] : atom->value,
                              wrapping_product(at.terms[i].factor, size), 0};
    }
  }
  address.offset = wrapping_product(offset, size);
  return address;
}

kir_value index_in_lane(const nest_walk *w, affine at, int lane) {
  return kir_address_value(w->k, address_in_lane(w, kir_index(w->k, 0), 1, at, lane));
}

static kir_value narrowed(kir_builder *k, kir_value index, kir_element element) {
  return element == KIR_I64 ? index : kir_convert(k, KIR_TRUNCATE, element, index);
}

kir_value index_in_lanes(const nest_walk *w, affine at, kir_element element) {
  kir_builder *k = w->k;
  if (is_irregular(w, at)) {
    kir_value lanes[KIR_MAX_LANES];
    for (int i = 0; i < w->active; i++) lanes[i] = narrowed(k, index_in_lane(w, at, i), element);
    return kir_join(k, lanes, w->active, w->lanes);
  }
  kir_value first = narrowed(k, index_in_lane(w, at, 0), element);
  if (lane_stride(w, at) == 0) return first;
  kir_value numbers = kir_lane_numbers(k, kir_vector(element, w->lanes));
  return kir_add(k, first, kir_binary_imm(k, KIR_MUL, numbers, lane_stride(w, at)));
}

static bool stays_inside(const expr *load) {
  return range_contains((range){0, load->size - 1}, affine_range(load->at));
}

// The address of `span` elements from lane's on, moved if need be so that all of them exist.
static kir_address safe_address(const nest_walk *w, const expr *load, int lane, int span) {
  int size = dtype_size(load->dtype);
  if (stays_inside(load)) return address_in_lane(w, load->given, size, load->at, lane);
  kir_value index =
      kir_binary_imm(w->k, KIR_UMIN, index_in_lane(w, load->at, lane), load->size - span);
  return (kir_address){load->given, index, size, 0};
}

static kir_value load_lane_by_lane(const nest_walk *w, const expr *load) {
  kir_value lanes[KIR_MAX_LANES];
  for (int i = 0; i < w->active; i++)
    lanes[i] = element_load(w->k, load->dtype, 1, safe_address(w, load, i, 1), 1);
  return kir_join(w->k, lanes, w->active, w->lanes);
}

// Some lanes may be wanted and others lie outside the tensor, but only at its two ends.
static kir_value load_near_the_ends(const nest_walk *w, const expr *load) {
  kir_builder *k = w->k;
  kir_value first = index_in_lane(w, load->at, 0);
  kir_if(k, kir_compare(k, KIR_BELOW_EQ, first, kir_index(k, load->size - w->active)));
  kir_address at = {load->given, first, dtype_size(load->dtype), 0};
  kir_value value = element_load(k, load->dtype, w->lanes, at, w->active);
  kir_else(k, 1, &value);
  value = load_lane_by_lane(w, load);
  kir_end_if(k, 1, &value);
  return value;
}

kir_value load_lanes(const nest_walk *w, const expr *load) {
  int64_t stride = lane_stride(w, load->at);
  if (is_irregular(w, load->at)) return load_lane_by_lane(w, load);
  if (stride == 0) return element_load(w->k, load->dtype, 1, safe_address(w, load, 0, 1), 1);
  if (stride != 1 && is_short_stride(w->k, load->dtype, stride) && stays_inside(load))
    return load_with_stride(w->k, load->dtype, safe_address(w, load, 0, 1), (int)stride, w->lanes,
                            w->active);
  if (stride != 1 || load->size < w->active) return load_lane_by_lane(w, load);
  if (w->guards_vary && !stays_inside(load)) return load_near_the_ends(w, load);
  return element_load(w->k, load->dtype, w->lanes, safe_address(w, load, 0, w->active), w->active);
}

static void store_lanes(const nest_walk *w, const nest_store *store) {
  hlorun_dtype dtype = store->value->dtype;
  kir_value value = kir_splat(w->k, store->value->value, w->lanes);
  bool contiguous = !is_irregular(w, store->at) && lane_stride(w, store->at) == 1;
  for (int lane = 0; lane < (contiguous ? 1 : w->active); lane++) {
    kir_address to = address_in_lane(w, store->address, dtype_size(dtype), store->at, lane);
    if (w->streams) {
      kir_store(w->k, KIR_MEM_STREAMED, to, value, w->active);
    } else if (contiguous) {
      element_store(w->k, dtype, to, value, w->active);
    } else {
      element_store(w->k, dtype, to, kir_extract(w->k, value, lane, 1), 1);
    }
  }
}

void store_interleaved(const nest_walk *w, const nest_store *store, const kir_value *values,
                       int count) {
  hlorun_dtype dtype = store->value->dtype;
  kir_value vectors[MAX_INTERLEAVED] = {0};
  for (int i = 0; i < count; i++) vectors[i] = kir_splat(w->k, values[i], w->lanes);
  store_in_turn(w->k, dtype, address_in_lane(w, store->address, dtype_size(dtype), store->at, 0),
                vectors, count, w->active);
}

void store_all(const nest_walk *w) {
  const nest_store *stores = w->n->stores.items;
  if (w->n->stores_interleave && lane_stride(w, stores[0].at) == 2) {
    store_interleaved(w, stores, (kir_value[]){stores[0].value->value, stores[1].value->value}, 2);
    return;
  }
  for (int i = 0; i < w->n->stores.count; i++) store_lanes(w, &stores[i]);
}
