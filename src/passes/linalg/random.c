// Random bits as XLA makes them, by the counter-based generators of Salmon et al., "Parallel random
// numbers: as easy as 1, 2, 3" (2011).
#include <math.h>

#include "passes/linalg/linalg.h"

static array u32(ir_builder *b, uint32_t value) { return scalar(b, HLORUN_U32, value); }
static array u64(ir_builder *b, int64_t value) { return scalar(b, HLORUN_U64, (double)value); }

static void split_words(ir_builder *b, array x, array words[2]) {
  words[0] = ir_convert(b, x, HLORUN_U32);
  words[1] = ir_convert(b, combine(b, IR_SHIFT_RIGHT_LOGICAL, x, u64(b, 32)), HLORUN_U32);
}

static array join_words(ir_builder *b, const array words[2]) {
  array high = combine(b, IR_SHIFT_LEFT, ir_convert(b, words[1], HLORUN_U64), u64(b, 32));
  return combine(b, IR_OR, ir_convert(b, words[0], HLORUN_U64), high);
}

static array count_from(ir_builder *b, array start, int64_t count) {
  return combine(b, IR_ADD, ir_iota(b, ir_tensor_type(b, HLORUN_U64, DIMS(count)), 0), start);
}

void threefry(ir_builder *b, const array key[2], array block[2]) {
  enum { ROUNDS = 20, ROUNDS_PER_KEY = 4 };
  static const uint32_t rotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  array parity = combine(b, IR_XOR, combine(b, IR_XOR, key[0], key[1]), u32(b, 0x1BD11BDA));
  const array keys[] = {key[0], key[1], parity};
  for (uint32_t round = 0;; round++) {
    if (round % ROUNDS_PER_KEY == 0) {
      uint32_t turn = round / ROUNDS_PER_KEY;
      block[0] = combine(b, IR_ADD, block[0], keys[turn % 3]);
      block[1] =
          combine(b, IR_ADD, block[1], combine(b, IR_ADD, keys[(turn + 1) % 3], u32(b, turn)));
    }
    if (round == ROUNDS) return;
    uint32_t distance = rotations[round % COUNT_OF(rotations)];
    block[0] = combine(b, IR_ADD, block[0], block[1]);
    array up = combine(b, IR_SHIFT_LEFT, block[1], u32(b, distance));
    array down = combine(b, IR_SHIFT_RIGHT_LOGICAL, block[1], u32(b, 32 - distance));
    block[1] = combine(b, IR_XOR, block[0], combine(b, IR_OR, up, down));
  }
}

static void philox(ir_builder *b, array key[2], array block[4]) {
  enum { ROUNDS = 10 };
  static const uint32_t multipliers[] = {0xCD9E8D57, 0xD2511F53},
                        bumps[] = {0x9E3779B9, 0xBB67AE85};
  for (int round = 0; round < ROUNDS; round++) {
    array products[2][2];
    for (int i = 0; i < 2; i++) {
      array wide = ir_convert(b, block[2 - 2 * i], HLORUN_U64);
      split_words(b, combine(b, IR_MULTIPLY, wide, u64(b, multipliers[i])), products[i]);
    }
    for (int i = 0, at = 0; i < 2; i++, at += 2) {
      block[at] = combine(b, IR_XOR, combine(b, IR_XOR, block[at + 1], key[i]), products[i][1]);
      block[at + 1] = products[i][0];
      key[i] = combine(b, IR_ADD, key[i], u32(b, bumps[i]));
    }
  }
}

// Takes runs of `inner` elements from each part in turn, and keeps `kept` runs in each of `outer`
// rows.
static array interleave(ir_builder *b, int count, array *parts, int64_t outer, int64_t kept,
                        int64_t inner) {
  int64_t runs = ceil_div(kept, count);
  for (int i = 0; i < count; i++) parts[i] = ir_reshape(b, parts[i], DIMS(outer, runs, 1, inner));
  array all = ir_reshape(b, joined(b, 2, count, parts), DIMS(outer, runs * count, inner));
  return part(b, all, 1, 0, kept);
}

// The two words of a block go to neighbours along the first even dimension, or else the longest.
static int paired_dimension(const ir_type *type) {
  int longest = 0;
  for (int d = 0; d < type->rank; d++) {
    if (type->dims[d] % 2 == 0) return d;
    if (type->dims[d] > type->dims[longest]) longest = d;
  }
  return longest;
}

// These give u64 elements for a type of 64 bits, and else u32. They advance the counter in `state`.
static array threefry_bits(ir_builder *b, array *state, const ir_type *type) {
  bool wide = dtype_bits(type->dtype) == 64;
  int along = paired_dimension(type);
  int64_t outer = 1, inner = 1, size = type->rank > 0 ? type->dims[along] : 1;
  for (int d = 0; d < type->rank; d++)
    *(d < along ? &outer : &inner) *= d == along ? 1 : type->dims[d];
  int64_t blocks = wide ? type->count : outer * ceil_div(size, 2) * inner;
  array key[2], block[2];
  split_words(b, state[0], key);
  split_words(b, count_from(b, state[1], blocks), block);
  state[1] = combine(b, IR_ADD, state[1], u64(b, blocks));
  threefry(b, key, block);
  return wide ? join_words(b, block) : interleave(b, 2, block, outer, size, inner);
}

static array with_carry(ir_builder *b, array high, array low, array old_low) {
  return combine(b, IR_ADD, high, ir_convert(b, holds(b, low, IR_LT, old_low), HLORUN_U64));
}

static array philox_bits(ir_builder *b, array *state, const ir_type *type) {
  bool wide = dtype_bits(type->dtype) == 64;
  int per_block = wide ? 2 : 4;
  int64_t blocks = ceil_div(type->count, per_block);
  array key[2], block[4], low = count_from(b, state[1], blocks);
  split_words(b, state[0], key);
  split_words(b, low, block);
  split_words(b, with_carry(b, state[2], low, state[1]), block + 2);
  array next = combine(b, IR_ADD, state[1], u64(b, blocks));
  state[2] = with_carry(b, state[2], next, state[1]);
  state[1] = next;
  philox(b, key, block);
  if (wide) {
    block[0] = join_words(b, block);
    block[1] = join_words(b, block + 2);
  }
  return interleave(b, per_block, block, 1, type->count, 1);
}

// A narrow type takes the low bits.
static array bits_as(ir_builder *b, array bits, const ir_type *type) {
  bits = ir_reshape(b, bits, type->rank, type->dims);
  if (!dtype_is_float(type->dtype)) {
    if (type->dtype == HLORUN_BOOL) bits = combine(b, IR_AND, bits, u32(b, 1));
    return ir_convert(b, bits, type->dtype);
  }
  static const hlorun_dtype by_width[] = {
      [4] = HLORUN_U4, [8] = HLORUN_U8, [16] = HLORUN_U16, [32] = HLORUN_U32, [64] = HLORUN_U64};
  hlorun_dtype same_width = by_width[dtype_bits(type->dtype)];
  if (same_width == HLORUN_DTYPE_NONE)
    ir_fail(b, HLORUN_UNSUPPORTED, "rng_bit_generator cannot give %s; ask for integers",
            dtype_name(type->dtype));
  return ir_bitcast(b, ir_convert(b, bits, same_width), type->dtype);
}

// With only two words, Philox has its key for the high half of its counter.
static void unpack_state(ir_builder *b, array packed, array state[3]) {
  for (int i = 0; i < 3; i++)
    state[i] = ir_reshape(b, part_at(b, packed, 0, i < extent(packed, 0) ? i : 0), 0, NULL);
}

void decompose_rng_bit_generator(const decomposing *d) {
  ir_builder *b = d->b;
  const ir_type *given = d->operands[0]->type, *type = d->result_types[1];
  int64_t per_word = 64 / dtype_bits(given->dtype), words = given->count / per_word;
  if (words < 2 || words > 3 || words * 64 != given->count * dtype_bits(given->dtype)) {
    ir_fail(b, HLORUN_INVALID_INPUT,
            "rng_bit_generator: the state must be two or three 64-bit words, got %s",
            ir_type_to_name(given).text);
    return;
  }
  array state[3],
      packed = ir_bitcast(b, ir_reshape(b, d->operands[0], DIMS(words, per_word)), HLORUN_U64);
  unpack_state(b, packed, state);
  bool is_threefry = d->op->attrs.algorithm == IR_RNG_THREE_FRY;
  d->results[1] = bits_as(b, (is_threefry ? threefry_bits : philox_bits)(b, state, type), type);
  for (int i = 0; i < words; i++) state[i] = ir_reshape(b, state[i], DIMS(1));
  packed = ir_bitcast(b, joined(b, 0, (int)words, state), given->dtype);
  d->results[0] = ir_reshape(b, packed, given->rank, given->dims);
}

// Multiples of the type's precision in [0, 1).
static array draw_fractions(ir_builder *b, array *state, const ir_type *type) {
  if (!type) return NULL;
  int digits = dtype_mantissa_bits(type->dtype) + 1;
  array bits = ir_reshape(b, philox_bits(b, state, type), type->rank, type->dims);
  array unused = scalar(b, dtype_of(bits), dtype_bits(type->dtype) - digits);
  array whole = ir_convert(b, combine(b, IR_SHIFT_RIGHT_LOGICAL, bits, unused), type->dtype);
  return combine(b, IR_MULTIPLY, whole, scalar(b, type->dtype, ldexp(1, -digits)));
}

// By the Box-Muller transform.
static array draw_normal(ir_builder *b, array *state, const ir_type *type) {
  array u = draw_fractions(b, state, type), turns = draw_fractions(b, state, type);
  array logarithm = ir_unary(b, IR_LOG, combine(b, IR_SUBTRACT, scalar(b, dtype_of(u), 1), u));
  array radius =
      ir_unary(b, IR_SQRT, combine(b, IR_MULTIPLY, logarithm, scalar(b, dtype_of(u), -2)));
  array angle = combine(b, IR_MULTIPLY, turns, scalar(b, dtype_of(u), 2 * M_PI));
  return combine(b, IR_MULTIPLY, radius, ir_unary(b, IR_COSINE, angle));
}

static array draw_integers(ir_builder *b, array *state, array low, array end, const ir_type *type) {
  const ir_type *wide = ir_with_dtype(b, type, HLORUN_U64);
  if (!wide) return NULL;
  array bits = bits_as(b, philox_bits(b, state, wide), wide),
        start = ir_convert(b, low, HLORUN_U64);
  array range = combine(b, IR_SUBTRACT, ir_convert(b, end, HLORUN_U64), start);
  array offset = combine(b, IR_REMAINDER, bits, combine(b, IR_MAXIMUM, range, u64(b, 1)));
  return ir_convert(b, combine(b, IR_ADD, start, offset), type->dtype);
}

array draw_random(ir_builder *b, ir_rng_distribution distribution, array first, array second,
                  const ir_type *type, array packed_state) {
  array state[3];
  unpack_state(b, packed_state, state);
  if (!dtype_is_float(type->dtype)) return draw_integers(b, state, first, second, type);
  const ir_type *wide = ir_with_dtype(b, type, type->dtype == HLORUN_F64 ? HLORUN_F64 : HLORUN_F32);
  array base = widened(b, first), spread = widened(b, second);
  bool normal = distribution == IR_RNG_NORMAL;
  if (!normal) spread = combine(b, IR_SUBTRACT, spread, base);
  array unit = (normal ? draw_normal : draw_fractions)(b, state, wide);
  array x =
      ir_convert(b, combine(b, IR_ADD, base, combine(b, IR_MULTIPLY, unit, spread)), type->dtype);
  // Rounding may reach the end of the interval, which is not part of it.
  return normal ? x : pick(b, holds(b, x, IR_LT, second), x, first);
}
