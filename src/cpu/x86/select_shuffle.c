// Shuffles, seen as moving dwords. Each pattern gives 0 if it does not apply, cheapest first.
#include "cpu/x86/select.h"

enum { MOST_DWORDS = ZMM / 4, ANY = -1 };

// Dword i of the result is dword from[i] of sources[0] followed by sources[1].
typedef struct shuffle {
  mir_value sources[2];
  int count;  // at least 4
  int from[MOST_DWORDS];
} shuffle;

static int size_of(const shuffle *m) { return 4 * m->count; }

static shuffle swapped(const shuffle *m) {
  shuffle other = {{m->sources[1], m->sources[0]}, m->count, {0}};
  for (int i = 0; i < m->count; i++)
    other.from[i] = m->from[i] == ANY ? ANY : m->from[i] ^ m->count;
  return other;
}

// Only the dwords that come from one source, now the first.
static shuffle part_from(const shuffle *m, int source) {
  shuffle part = source ? swapped(m) : *m;
  for (int i = 0; i < m->count; i++)
    if (part.from[i] >= m->count) part.from[i] = ANY;
  return part;
}

static bool uses_second(const shuffle *m) {
  for (int i = 0; i < m->count; i++)
    if (m->from[i] >= m->count) return true;
  return false;
}

static bool agree(int *known, int value) {
  if (*known == ANY) *known = value;
  return *known == value;
}

// True if every 16 bytes are made alike from the same 16 bytes of the sources. The picks then count
// from 0 in the first source, and from 4 in the second.
static bool repeats_in_each_xmm(const shuffle *m, int picks[4]) {
  for (int i = 0; i < 4; i++) picks[i] = ANY;
  for (int i = 0; i < m->count; i++) {
    int from = m->from[i];
    if (from == ANY) continue;
    if (from % m->count / 4 != i / 4 || !agree(&picks[i % 4], from / m->count * 4 + from % 4))
      return false;
  }
  return true;
}

// True if aligned groups of dwords move as wholes; there must be at most four.
static bool moves_groups(const shuffle *m, int group, int picks[4]) {
  for (int i = 0; i < 4; i++) picks[i] = ANY;
  for (int i = 0; i < m->count; i++) {
    int from = m->from[i];
    if (from != ANY && (from % group != i % group || !agree(&picks[i / group], from / group)))
      return false;
  }
  return true;
}

static bool picks_are(const int picks[4], const int wanted[4]) {
  for (int i = 0; i < 4; i++)
    if (picks[i] != ANY && picks[i] != wanted[i]) return false;
  return true;
}

static int two_bits_each(const int picks[4]) {
  int bits = 0;
  for (int i = 0; i < 4; i++) bits |= (picks[i] == ANY ? i : picks[i] & 3) << 2 * i;
  return bits;
}

// True if the lower half of `count` picks is below `limit`, and the upper half is not.
static bool takes_half_from_each(const int *picks, int count, int limit) {
  for (int i = 0; i < count; i++)
    if (picks[i] != ANY && (picks[i] >= limit) != (i >= count / 2)) return false;
  return true;
}

static mir_value indices(selector *s, const shuffle *m) {
  int32_t from[MOST_DWORDS];
  for (int i = 0; i < m->count; i++) from[i] = m->from[i] == ANY ? 0 : m->from[i];
  return select_pooled(s, from, size_of(m));
}

static mir_value combine(selector *s, x86_op op, const shuffle *m, int imm) {
  return x86_vector(s, op, size_of(m), m->sources[0], m->sources[1], imm);
}

static mir_value permute(selector *s, const shuffle *m) {
  int picks[4];
  int size = size_of(m);
  mir_value source = m->sources[0];
  if (repeats_in_each_xmm(m, picks))
    return picks_are(picks, (int[]){0, 1, 2, 3})
               ? source
               : x86_vector(s, X86_VPSHUFD, size, 0, source, two_bits_each(picks));
  if (size == YMM && moves_groups(m, 2, picks))
    return x86_vector(s, X86_VPERMPD, size, 0, source, two_bits_each(picks));
  if (size == ZMM && moves_groups(m, 4, picks))
    return x86_vector(s, X86_VSHUFF32X4, size, source, source, two_bits_each(picks));
  return x86_vector(s, X86_VPERMPS, size, indices(s, m), source, 0);
}

static mir_value within_each_xmm(selector *s, const shuffle *m) {
  int picks[4];
  if (!repeats_in_each_xmm(m, picks)) return 0;
  if (picks_are(picks, (int[]){0, 4, 1, 5})) return combine(s, X86_VUNPCKLPS, m, 0);
  if (picks_are(picks, (int[]){2, 6, 3, 7})) return combine(s, X86_VUNPCKHPS, m, 0);
  return takes_half_from_each(picks, 4, 4) ? combine(s, X86_VSHUFPS, m, two_bits_each(picks)) : 0;
}

static mir_value by_whole_xmms(selector *s, const shuffle *m) {
  int picks[4];
  int count = m->count / 4;
  if (count == 1 || !moves_groups(m, 4, picks) || !takes_half_from_each(picks, count, count))
    return 0;
  if (count == 4) return combine(s, X86_VSHUFF32X4, m, two_bits_each(picks));
  if (picks[0] == 0 && picks[1] == 2) return combine(s, X86_VINSERTF128, m, 1);
  if (has_avx512(s)) return combine(s, X86_VSHUFF32X4, m, (picks[0] & 1) | (picks[1] & 1) << 1);
  return combine(s, X86_VPERM2F128, m, picks[0] | picks[1] << 4);
}

static bool stays_in_place(const shuffle *m) {
  for (int i = 0; i < m->count; i++)
    if (m->from[i] != ANY && m->from[i] % m->count != i) return false;
  return true;
}

static mir_value permute_and_blend(selector *s, const shuffle *m) {
  shuffle parts[2] = {part_from(m, 0), part_from(m, 1)};
  mir_value first = permute(s, &parts[0]);
  mir_value second = permute(s, &parts[1]);
  int from_second = 0;
  for (int i = 0; i < m->count; i++) from_second |= (m->from[i] >= m->count) << i;
  return x86_vector(s, X86_VBLENDPS, size_of(m), first, second, from_second);
}

static mir_value look_up_in_both(selector *s, const shuffle *m) {
  int size = size_of(m);
  mir_insn insn = x86_describe(X86_VPERMT2PS, MIR_VECTOR, size, size, indices(s, m), m->sources[1]);
  insn.in[2] = m->sources[0];
  insn.tied_operands = 1 << 2;
  return select_add(s, &insn);
}

static shuffle shuffle_of(const selector *s, const kir_insn *insn) {
  int lanes = insn->type.lanes;
  int per_lane = element_size(insn->type) / 4;
  shuffle m = {
      {s->values[insn->a], s->values[insn->b]}, vector_width(byte_size(insn->type)) / 4, {0}};
  for (int i = 0; i < m.count; i++) m.from[i] = ANY;
  for (int i = 0; i < lanes * per_lane; i++) {
    int lane = s->program->pool[insn->imm + i / per_lane];
    bool is_second = lane >= lanes && m.sources[0] != m.sources[1];
    m.from[i] = (is_second ? m.count : 0) + lane % lanes * per_lane + i % per_lane;
  }
  return m;
}

mir_value x86_select_shuffle(selector *s, const kir_insn *insn) {
  if (insn->type.lanes == 1) return s->values[s->program->pool[insn->imm] ? insn->b : insn->a];
  shuffle m = shuffle_of(s, insn);
  shuffle other = swapped(&m);
  if (!uses_second(&m)) return permute(s, &m);
  if (!uses_second(&other)) return permute(s, &other);
  if (!has_avx512(s) && stays_in_place(&m)) return permute_and_blend(s, &m);
  mir_value result = within_each_xmm(s, &m);
  if (!result) result = within_each_xmm(s, &other);
  if (!result) result = by_whole_xmms(s, &m);
  if (!result) result = by_whole_xmms(s, &other);
  if (result) return result;
  return has_avx512(s) ? look_up_in_both(s, &m) : permute_and_blend(s, &m);
}
