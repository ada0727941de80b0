// Moving lanes: between vectors, and to and from memory.
#include "cpu/c/writer.h"

enum { MOST_LANES = 16 };

// `from` has an entry for each lane that the type holds.
static const char *shuffle(const c_writer *w, kir_type type, const char *a, const char *b,
                           const int *from) {
  const char *lanes = "";
  for (int i = 0; i < c_held_lanes(type); i++) lanes = TEXT(w, "%s, %d", lanes, from[i]);
  return TEXT(w, "HL_SHUFFLE(%s, (%s), (%s)%s)", c_type_as(w, type, 'u'), a, b, lanes);
}

static const char *repeated(const c_writer *w, kir_type type, const char *scalar) {
  if (c_held_bytes(type) > 16 && kir_is_float(type.element))
    return TEXT(w, "%s(%s)", c_intrinsic(w, "set1", type, 'f'), scalar);
  const char *lanes = scalar;
  for (int i = 1; i < c_held_lanes(type); i++) lanes = TEXT(w, "%s, %s", lanes, scalar);
  return TEXT(w, "(%s){%s}", c_type(w, type), lanes);
}

static const char *lane_of(const c_writer *w, kir_value v, int64_t lane) {
  return c_type_of(w, v).lanes == 1 ? c_name(w, v) : TEXT(w, "v%u[%d]", v, (int)lane);
}

static const char *splat(const c_writer *w, const kir_insn *insn) {
  const char *a = c_name(w, insn->a), *lane = lane_of(w, insn->a, insn->imm);
  if (insn->type.lanes == 1) return lane;
  if (c_held_lanes(c_type_of(w, insn->a)) != c_held_lanes(insn->type))
    return repeated(w, insn->type, lane);
  int from[MOST_LANES];
  for (int i = 0; i < MOST_LANES; i++) from[i] = (int)insn->imm;
  return shuffle(w, insn->type, a, a, from);
}

// Only x86 has vectors of more than 16 bytes, and so of different sizes.
const char *c_extract(const c_writer *w, const char *value, kir_type from, int first, int lanes) {
  if (lanes == from.lanes) return value;
  if (lanes == 1) return TEXT(w, "(%s)[%d]", value, first);
  int from_bytes = c_held_bytes(from);
  if (from_bytes == 16)
    return first ? shuffle(w, from, value, value, (const int[MOST_LANES]){2, 3, 2, 3}) : value;
  kir_type part = kir_vector(from.element, c_held_lanes(kir_vector(from.element, lanes)));
  int bits = 8 * c_held_bytes(part), number = first / part.lanes;
  const char *whole = TEXT(w, "(__m%d)(%s)", 8 * from_bytes, value);
  const char *taken;
  if (number == 0)
    taken = TEXT(w, "_mm%d_castps%d_ps%d(%s)", 8 * from_bytes, 8 * from_bytes, bits, whole);
  else if (from_bytes == 32)
    taken = TEXT(w, "_mm256_extractf128_ps(%s, 1)", whole);
  else
    taken = TEXT(w, "_mm512_extractf32x%d_ps(%s, %d)", bits / 32, whole, number);
  return c_extract(w, TEXT(w, "(%s)%s", c_type(w, part), taken), part, first % part.lanes, lanes);
}

const char *c_concat(const c_writer *w, const char *low, const char *high, kir_type half) {
  kir_type whole = kir_vector(half.element, 2 * half.lanes);
  const char *type = c_type(w, whole);
  if (half.lanes == 1) return TEXT(w, "(%s){%s, %s}", type, low, high);
  switch (c_held_bytes(whole)) {
    case 16: return shuffle(w, whole, low, high, (const int[MOST_LANES]){0, 1, 4, 5});
    case 32:
      return TEXT(w, "(%s)_mm256_insertf128_ps(_mm256_castps128_ps256((__m128)(%s)), %s(%s), 1)",
                  type, low, "(__m128)", high);
    default:
      return TEXT(w, "(%s)_mm512_insertf32x8(_mm512_castps256_ps512((__m256)(%s)), %s(%s), 1)",
                  type, low, "(__m256)", high);
  }
}

static const char *general_shuffle(const c_writer *w, const kir_insn *insn) {
  int lanes = insn->type.lanes, held = c_held_lanes(insn->type), from[MOST_LANES] = {0};
  const uint8_t *given = w->program->pool + insn->imm;
  if (lanes == 1) return TEXT(w, "%d ? v%u : v%u", given[0], insn->b, insn->a);
  for (int i = 0; i < held; i++)
    from[i] = given[i % lanes] / lanes * held + given[i % lanes] % lanes;
  return shuffle(w, insn->type, c_name(w, insn->a), c_name(w, insn->b), from);
}

const char *c_lane_move(const c_writer *w, const kir_insn *insn) {
  const char *a = c_name(w, insn->a);
  kir_type from = c_type_of(w, insn->a);
  switch (insn->op) {
    case KIR_SPLAT: return splat(w, insn);
    case KIR_EXTRACT: return c_extract(w, a, from, (int)insn->imm, insn->type.lanes);
    case KIR_CONCAT: return c_concat(w, a, c_name(w, insn->b), from);
    default: return general_shuffle(w, insn);
  }
}

// GCC widens lane by lane, if left to itself.
static const char *widening_load(const c_writer *w, const kir_insn *insn, int bytes) {
  const char *stored = c_stored_name(w, insn);
  const char *stem = TEXT(w, "cvtep%c%s", stored[0] == 's' ? 'i' : 'u', stored + 1);
  const char *address = c_address(w, insn, 0), *packed;
  if (bytes >= 16)
    packed = TEXT(w, "(__m%di)HL_AT(hl_u32x%d, %s)", 8 * bytes, bytes / 4, address);
  else
    packed = TEXT(w, "HL_LOW(hl_load_s%d(%s))", 8 * bytes, address);
  return TEXT(w, "(%s)%s(%s)", c_type(w, insn->type), c_intrinsic(w, stem, insn->type, 's'),
              packed);
}

const char *c_vector_load(const c_writer *w, const kir_insn *insn) {
  kir_type type = insn->type;
  const char *address = c_address(w, insn, 0), *name = c_stored_name(w, insn);
  bool is_padded = c_held_lanes(type) > type.lanes;
  if (insn->storage == KIR_MEM_NATURAL)
    return TEXT(w, is_padded ? "(%s)(hl_u64x2){hl_load_u64(%s), 0}" : "HL_AT(%s, %s)",
                c_type(w, type), address);
  int size = kir_stored_size(insn->storage, type.element);
  if (c_is_x86(w)) return widening_load(w, insn, size * type.lanes);
  if (!is_padded)
    return TEXT(w, "(hl_u32x4)HL_CONVERT(HL_AT(hl_%sx4, %s), hl_s32x4)", name, address);
  return TEXT(w, "(hl_u32x4)(hl_s32x4){hl_load_%s(%s), hl_load_%s(%s)}", name, address, name,
              c_address(w, insn, size));
}

const char *c_vector_store(const c_writer *w, const kir_insn *insn) {
  kir_type type = c_type_of(w, insn->c);
  const char *address = c_address(w, insn, 0), *value = c_name(w, insn->c);
  int size = kir_stored_size(insn->storage, type.element), bits = 8 * size;
  if (c_held_lanes(type) > type.lanes) {
    if (size == 4) return TEXT(w, "hl_store_u64(%s, ((hl_u64x2)%s)[0]);", address, value);
    return TEXT(w, "hl_store_u%d(%s, (hl_u%d)%s[0]), hl_store_u%d(%s, (hl_u%d)%s[1]);", bits,
                address, bits, value, bits, c_address(w, insn, size), bits, value);
  }
  if (size >= 4) return TEXT(w, "HL_AT(%s, %s) = %s;", c_type(w, type), address, value);
  // In two steps, which compilers know how to do on whole vectors.
  for (int step = 16; step >= bits; step /= 2)
    value = TEXT(w, "HL_CONVERT(%s, hl_u%dx%d)", value, step, type.lanes);
  return TEXT(w, "HL_AT(hl_u%dx%d, %s) = %s;", bits, type.lanes, address, value);
}
