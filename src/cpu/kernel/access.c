// Addresses, loads and stores.
#include "cpu/kernel/nodes.h"

enum {
  MAX_INDEX_TERMS = 4,
  MAX_OFFSET = INT32_MAX - 8 * KIR_MAX_LANES,  // leaves room for the parts of a wide vector
};

static kir_value add_scaled(kir_builder *k, kir_value base, kir_value index, int64_t scale) {
  if (!index) return base;
  kir_value product = kir_binary_imm(k, KIR_MUL, index, scale);
  return base ? kir_add(k, base, product) : product;
}

kir_value kir_address_value(kir_builder *k, kir_address address) {
  kir_value sum = add_scaled(k, address.base, address.index, address.scale);
  return kir_binary_imm(k, KIR_ADD, sum, address.offset);
}

static bool is_machine_scale(int64_t scale) { return is_power_of_two(scale) && scale <= 8; }

// Moves the constant terms and factors of the index into the offset and the scale.
static void peel_constants(const kir_builder *k, kir_address *at) {
  int64_t constant = 0;
  at->index = kir_split_offset(k, at->index, &constant);
  at->offset = wrapping_add(at->offset, wrapping_mul(constant, at->scale));
  at->index = kir_split_factor(k, at->index, &constant);
  at->scale = wrapping_mul(at->scale, constant);
}

// Moves a term of the index to the base, if that takes its addition out of a loop.
static bool peel_outer_term(kir_builder *k, kir_address *at) {
  const kir_node *sum = kir_node_at(k, at->index);
  if (sum->op != KIR_ADD) return false;
  bool a_is_inner = kir_home(k, sum->a) > kir_home(k, sum->b);
  kir_value inner = a_is_inner ? sum->a : sum->b;
  kir_value outer = a_is_inner ? sum->b : sum->a;
  if (max_i64(kir_home(k, outer), kir_home(k, at->base)) >= kir_home(k, inner)) return false;
  at->base = add_scaled(k, at->base, outer, at->scale);
  at->index = inner;
  return true;
}

static void peel_base_offset(const kir_builder *k, kir_address *at) {
  int64_t offset = 0;
  kir_value base = kir_split_offset(k, at->base, &offset);
  if (!base) return;
  at->base = base;
  at->offset = wrapping_add(at->offset, offset);
}

// A base that is computed outside the loop stays whole, as it then takes just one register.
static void find_index_in_base(const kir_builder *k, kir_address *at) {
  const kir_node *sum = kir_node_at(k, at->base);
  if (sum->op != KIR_ADD || kir_home(k, at->base) < kir_depth(k)) return;
  for (int side = 0; side < 2; side++) {
    int64_t scale = 1;
    kir_value index = kir_split_factor(k, side ? sum->a : sum->b, &scale);
    if (scale == 1 || !is_machine_scale(scale)) continue;
    *at = (kir_address){side ? sum->b : sum->a, index, scale, at->offset};
    return;
  }
}

// The same address in the form that LOAD and STORE take.
static kir_address machine_address(kir_builder *k, kir_address at) {
  peel_base_offset(k, &at);
  peel_constants(k, &at);
  for (int i = 0; i < MAX_INDEX_TERMS && peel_outer_term(k, &at); i++) peel_constants(k, &at);
  if (at.scale == 0) at.index = 0;
  if (at.index && max_i64(kir_home(k, at.base), kir_home(k, at.index)) < kir_depth(k)) {
    at.base = add_scaled(k, at.base, at.index, at.scale);
    at.index = 0;
  }
  if (!at.index) {
    at.scale = 1;
    find_index_in_base(k, &at);
  }
  if (!is_machine_scale(at.scale)) {
    at.index = kir_binary_imm(k, KIR_MUL, at.index, at.scale);
    at.scale = 1;
  }
  if (at.offset > MAX_OFFSET || at.offset < -MAX_OFFSET) {
    at.base = kir_binary_imm(k, KIR_ADD, at.base, at.offset);
    at.offset = 0;
  }
  return at;
}

static kir_node access_node(kir_builder *k, kir_op op, kir_storage storage, kir_address address) {
  kir_address at = machine_address(k, address);
  return (kir_node){.op = op,
                    .storage = storage,
                    .scale = (uint8_t)at.scale,
                    .flags = op == KIR_LOAD ? 0 : NODE_EFFECT,
                    .a = at.base,
                    .b = at.index,
                    .imm = at.offset};
}

static int64_t bytes_in_memory(kir_type type, kir_storage storage) {
  return (int64_t)type.lanes * kir_stored_size(storage, type.element);
}

static kir_value load_parts(kir_builder *k, kir_node load, int count) {
  if (count <= 0) return kir_bits(k, load.type, 0);
  if (count >= load.type.lanes && !kir_is_wide(k, load.type)) return kir_append(k, &load);
  load.type.lanes /= 2;
  kir_value low = load_parts(k, load, count);
  load.imm += bytes_in_memory(load.type, load.storage);
  return kir_concat(k, low, load_parts(k, load, count - load.type.lanes));
}

kir_value kir_load(kir_builder *k, kir_type type, kir_storage storage, kir_address from,
                   int count) {
  if (kir_failed(k)) return 0;
  kir_node load = access_node(k, KIR_LOAD, storage, from);
  load.type = type;
  return load_parts(k, load, count);
}

void kir_store(kir_builder *k, kir_storage storage, kir_address to, kir_value value, int count) {
  if (kir_failed(k)) return;
  kir_node store = access_node(k, KIR_STORE, storage, to);
  kir_type type = kir_type_of(k, value);
  count = (int)min_i64(count, type.lanes);
  for (int first = 0; first < count; first += type.lanes) {
    while (type.lanes > count - first || kir_is_wide(k, type)) type.lanes /= 2;
    store.c = kir_extract(k, value, first, type.lanes);
    kir_append(k, &store);
    store.imm += bytes_in_memory(type, storage);
  }
}

kir_value kir_load_fixed(kir_builder *k, kir_element element, kir_address from) {
  kir_node load = access_node(k, KIR_LOAD, KIR_MEM_NATURAL, from);
  load.type = kir_scalar(element);
  return kir_intern(k, &load);
}

void kir_prefetch(kir_builder *k, kir_address address) {
  kir_node prefetch = access_node(k, KIR_PREFETCH, KIR_MEM_NATURAL, address);
  kir_append(k, &prefetch);
}
