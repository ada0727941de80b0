// Values that have no operands: constants, parameters, and the addresses of data and of the stack.
#include <string.h>

#include "cpu/kernel/nodes.h"

enum { STACK_ALIGNMENT = 64 };
// Parallel loops use their own node as a tag, so these are numbers that no node has.
static const uint32_t MEMO_POOL = UINT32_MAX, MEMO_DATA = UINT32_MAX - 1;

int64_t kir_normal_bits(kir_element element, int64_t bits) {
  switch (element) {
    case KIR_BOOL: return bits & 1;
    case KIR_I32: return (int32_t)bits;
    case KIR_F32: return (uint32_t)bits;
    default: return bits;
  }
}

int64_t kir_sign_bit(kir_element element) {
  return kir_normal_bits(element, kir_element_size(element) == 4 ? INT32_MIN : INT64_MIN);
}

typedef union float_bits {
  float f32;
  double f64;
  uint32_t u32;
  int64_t i64;
} float_bits;

int64_t kir_float_to_bits(kir_element element, double value) {
  return element == KIR_F32 ? (float_bits){.f32 = (float)value}.u32
                            : (float_bits){.f64 = value}.i64;
}

double kir_bits_to_float(kir_element element, int64_t bits) {
  return element == KIR_F32 ? (float_bits){.u32 = (uint32_t)bits}.f32
                            : (float_bits){.i64 = bits}.f64;
}

bool kir_is_const(const kir_builder *k, kir_value v, int64_t *out_bits) {
  const kir_node *n = kir_node_at(k, v);
  while (n->op == NODE_PAIR && n->a == n->b) n = kir_node_at(k, n->a);
  if (n->op != KIR_CONST) return false;
  if (out_bits) *out_bits = n->imm;
  return true;
}

kir_value kir_bits(kir_builder *k, kir_type type, int64_t bits) {
  if (kir_is_wide(k, type)) {
    kir_value half = kir_bits(k, kir_vector(type.element, type.lanes / 2), bits);
    return kir_concat(k, half, half);
  }
  return kir_intern(
      k, &(kir_node){.op = KIR_CONST, .type = type, .imm = kir_normal_bits(type.element, bits)});
}

kir_value kir_float(kir_builder *k, kir_type type, double value) {
  return kir_bits(k, type, kir_float_to_bits(type.element, value));
}

kir_value kir_index(kir_builder *k, int64_t value) {
  return kir_bits(k, kir_scalar(KIR_I64), value);
}

int kir_pool_offset(kir_builder *k, const uint8_t *bytes, int size) {
  uint64_t hash = (uint64_t)size;
  for (int i = 0; i < size; i++) hash = hash_mix(hash, bytes[i]);
  uint32_t *end = kir_memo(k, MEMO_POOL, hash);
  if (!end) return 0;
  int known = (int)*end - size;
  if (known >= 0 && memcmp(k->pool.items + known, bytes, (size_t)size) == 0) return known;
  int offset = k->pool.count;
  for (int i = 0; i < size; i++)
    if (!LIST_PUSH(k->memory, &k->pool, bytes[i])) return 0;
  *end = (uint32_t)k->pool.count;
  return offset;
}

int64_t kir_read_lane(const uint8_t *bytes, kir_element element, int lane) {
  size_t size = (size_t)kir_element_size(element);
  float_bits bits = {.i64 = 0};
  memcpy(&bits, bytes + (size_t)lane * size, size);
  return size == 4 ? kir_normal_bits(element, bits.u32) : bits.i64;
}

int64_t kir_constant_lane(const kir_builder *k, const kir_node *constant, int lane) {
  if (constant->op == KIR_CONST) return constant->imm;
  return kir_read_lane(k->pool.items + constant->imm, constant->type.element, lane);
}

kir_value kir_constant_lanes(kir_builder *k, kir_type type, const int64_t *bits) {
  uint8_t bytes[KIR_MAX_REGISTER_LANES * sizeof(uint32_t)];
  size_t size = (size_t)kir_element_size(type.element);
  bool uniform = true;
  for (size_t i = 0; i < type.lanes; i++) {
    float_bits lane = {.i64 = bits[i]};
    if (size == 4) lane.u32 = (uint32_t)bits[i];
    memcpy(bytes + i * size, &lane, size);
    uniform = uniform && kir_normal_bits(type.element, bits[i] ^ bits[0]) == 0;
  }
  if (uniform) return kir_bits(k, type, bits[0]);
  if (type.element == KIR_BOOL) return 0;
  int offset = kir_pool_offset(k, bytes, (int)size * type.lanes);
  return kir_intern(k, &(kir_node){.op = KIR_LANES, .type = type, .imm = offset});
}

static kir_value numbers_from(kir_builder *k, kir_type type, int first) {
  if (kir_is_wide(k, type)) {
    kir_type half = kir_vector(type.element, type.lanes / 2);
    kir_value low = numbers_from(k, half, first);
    return kir_concat(k, low, numbers_from(k, half, first + half.lanes));
  }
  int64_t numbers[KIR_MAX_REGISTER_LANES];
  for (int i = 0; i < KIR_MAX_REGISTER_LANES; i++) numbers[i] = first + i;
  return kir_constant_lanes(k, type, numbers);
}

kir_value kir_lane_numbers(kir_builder *k, kir_type type) { return numbers_from(k, type, 0); }

kir_value kir_param(kir_builder *k, int index) {
  kir_value *param = &k->functions.items[0].params[index];
  if (!*param)
    *param =
        kir_new_node(k, &(kir_node){.op = KIR_PARAM, .type = kir_scalar(KIR_I64), .imm = index}, 0);
  return *param;
}

kir_value kir_data_address(kir_builder *k, const void *bytes, size_t size) {
  uint32_t *number = kir_memo(k, MEMO_DATA, (uintptr_t)bytes);  // from 1
  if (!number) return 0;
  if (!*number || k->data.items[*number - 1].size < size) {
    if (!LIST_PUSH(k->memory, &k->data, (kir_data){bytes, size})) return 0;
    *number = (uint32_t)k->data.count;
  }
  return kir_intern(k,
                    &(kir_node){.op = KIR_DATA, .type = kir_scalar(KIR_I64), .imm = *number - 1});
}

int kir_external_number(kir_builder *k, kir_external external) {
  for (int i = 0; i < k->externals.count; i++)
    if (k->externals.items[i].address == external.address) return i;
  return LIST_PUSH(k->memory, &k->externals, external) ? k->externals.count - 1 : 0;
}

kir_value kir_stack(kir_builder *k, int size) {
  if (kir_failed(k)) return 0;
  kir_draft *f = &k->functions.items[k->function];
  kir_node area = {.op = KIR_STACK, .type = kir_scalar(KIR_I64), .imm = f->stack_used};
  f->stack_used += (int)round_up(size, STACK_ALIGNMENT);
  if (f->stack_size < f->stack_used) f->stack_size = f->stack_used;
  return kir_new_node(k, &area, f->depth);
}

int kir_stack_mark(const kir_builder *k) { return k->functions.items[k->function].stack_used; }

void kir_stack_release(kir_builder *k, int mark) {
  k->functions.items[k->function].stack_used = mark;
}
