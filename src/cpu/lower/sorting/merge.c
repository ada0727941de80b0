// Each pass merges pairs of sorted runs. Its output is cut into pieces of a fixed size, which
// threads take; where a cut falls inside a pair, a binary search has found what lies before it.
#include "cpu/lower/sorting/merge.h"

enum { PIECE_BITS = 11, PIECE = 1 << PIECE_BITS };

typedef struct pass {
  const row *r;
  position_comparator comparator;
  kir_value from, to;
  kir_value run_length;
  kir_value cuts;  // for each piece, where it starts in the left run of its pair
} pass;

// Places in the order that is being read.
typedef struct pair {
  kir_value begin, middle, end;
} pair;

static kir_value smaller(kir_builder *k, kir_value a, kir_value b) {
  return kir_binary(k, KIR_SMIN, a, b);
}

static kir_value within_row(const pass *p, kir_value place) {
  return kir_binary_imm(p->r->e.k, KIR_SMIN, place, p->r->shape.length);
}

static pair pair_around(const pass *p, kir_value place) {
  kir_builder *k = p->r->e.k;
  kir_value both = kir_add(k, p->run_length, p->run_length);
  kir_value begin = kir_binary(k, KIR_AND, place, kir_negate(k, both));
  return (pair){begin, within_row(p, kir_add(k, begin, p->run_length)),
                within_row(p, kir_add(k, begin, both))};
}

// Where the right run stands when the output is at `place` and the left run at `left`.
static kir_value right_at(kir_builder *k, pair runs, kir_value place, kir_value left) {
  return kir_add(k, runs.middle, kir_sub(k, place, left));
}

static kir_value position_at(const pass *p, kir_value place) {
  return array_get(p->r->e.k, p->from, KIR_I64, place);
}

static kir_value goes_before(const pass *p, kir_value a, kir_value b) {
  return p->comparator.less(p->comparator.context, a, b);
}

// Where the left run stands when the output reaches `place`, a piece after it stood at `previous`.
// Searching only what one piece can reach keeps the cuts in order under any comparator.
static kir_value find_cut(const pass *p, pair runs, kir_value place, kir_value previous) {
  kir_builder *k = p->r->e.k;
  enum { LOW, HIGH };
  kir_value right_used_up = kir_sub(k, place, kir_sub(k, runs.end, runs.middle));
  kir_value range[2] = {kir_binary(k, KIR_SMAX, previous, right_used_up),
                        smaller(k, kir_binary_imm(k, KIR_ADD, previous, PIECE), runs.middle)};
  kir_loop(k, 2, range);
  kir_while(k, kir_compare(k, KIR_LT, range[LOW], range[HIGH]));
  kir_value left = kir_binary_imm(k, KIR_SHR, kir_add(k, range[LOW], range[HIGH]), 1);
  kir_value after = kir_binary_imm(k, KIR_ADD, left, 1);
  kir_value rival = position_at(p, right_at(k, runs, place, after));
  kir_value too_far = goes_before(p, rival, position_at(p, left));
  range[LOW] = kir_select(k, too_far, range[LOW], after);
  range[HIGH] = kir_select(k, too_far, left, range[HIGH]);
  kir_end_loop(k, 2, range);
  return range[LOW];
}

static void find_cuts(const pass *p) {
  kir_builder *k = p->r->e.k;
  kir_value cut = kir_index(k, 0);
  kir_value place = kir_for(k, cut, kir_index(k, p->r->shape.length), PIECE, 1, &cut);
  pair runs = pair_around(p, place);
  kir_if(k, kir_compare(k, KIR_EQ, place, runs.begin));
  kir_else(k, 1, &place);
  cut = find_cut(p, runs, place, cut);
  kir_end_if(k, 1, &cut);
  array_store(k, p->cuts, kir_binary_imm(k, KIR_SHR, place, PIECE_BITS), cut);
  kir_end_loop(k, 1, &cut);
}

// Where the left run stands at `place`: at the piece's cut, or else at `otherwise`.
static kir_value left_at(const pass *p, kir_value place, kir_value is_cut, kir_value otherwise) {
  kir_builder *k = p->r->e.k;
  if (p->r->shape.length <= PIECE) return otherwise;
  kir_value cut = array_get(k, p->cuts, KIR_I64, kir_binary_imm(k, KIR_SHR, place, PIECE_BITS));
  return kir_select(k, is_cut, cut, otherwise);
}

// Writes places [begin, end) of one pair, with no branch that depends on the data.
static void merge_part(const pass *p, pair runs, kir_value begin, kir_value end) {
  kir_builder *k = p->r->e.k;
  kir_value left = left_at(p, begin, kir_compare(k, KIR_NE, begin, runs.begin), runs.begin);
  kir_value left_end = left_at(p, end, kir_compare(k, KIR_NE, end, runs.end), runs.middle);
  kir_value right_end = right_at(k, runs, end, left_end);
  kir_value place = kir_for(k, begin, end, 1, 1, &left);
  kir_value right = right_at(k, runs, place, left);
  // A run that is used up is still read, and its answer ignored.
  kir_value a = position_at(p, left), b = position_at(p, right);
  kir_value right_wins =
      kir_binary(k, KIR_AND, kir_compare(k, KIR_LT, right, right_end), goes_before(p, b, a));
  kir_value take_right = kir_binary(k, KIR_OR, kir_compare(k, KIR_EQ, left, left_end), right_wins);
  array_store(k, p->to, place, kir_select(k, take_right, b, a));
  left = kir_select(k, take_right, left, kir_binary_imm(k, KIR_ADD, left, 1));
  kir_end_loop(k, 1, &left);
}

static void merge_pieces(const pass *p) {
  kir_builder *k = p->r->e.k;
  row_loop pieces = row_for(p->r, ceil_div(p->r->shape.length, PIECE), PIECE * MERGE_STEP_CYCLES);
  kir_value place = kir_binary_imm(k, KIR_SHL, pieces.index, PIECE_BITS);
  kir_value piece_end = within_row(p, kir_binary_imm(k, KIR_ADD, place, PIECE));
  kir_loop(k, 1, &place);
  kir_while(k, kir_compare(k, KIR_LT, place, piece_end));
  pair runs = pair_around(p, place);
  kir_value end = smaller(k, runs.end, piece_end);
  merge_part(p, runs, place, end);
  kir_end_loop(k, 1, &end);
  row_end_for(p->r, pieces);
}

kir_value order_by_merging(const row *r, position_comparator comparator) {
  kir_builder *k = r->e.k;
  kir_value zero = kir_index(k, 0), length = kir_index(k, r->shape.length);
  kir_value i = kir_for(k, zero, length, 1, 0, NULL);
  array_store(k, r->orders[0], i, i);
  kir_end_loop(k, 0, NULL);
  // The last run is read one place beyond its end, so a valid position must stand there.
  for (int side = 0; side < 2; side++) array_store(k, r->orders[side], length, zero);

  enum { FROM, TO, RUN_LENGTH, STATE };
  kir_value state[STATE] = {r->orders[0], r->orders[1], kir_index(k, 1)};
  kir_loop(k, STATE, state);
  kir_while(k, kir_compare(k, KIR_LT, state[RUN_LENGTH], length));
  pass p = {r, comparator, state[FROM], state[TO], state[RUN_LENGTH], r->keys};
  if (r->shape.length > PIECE) find_cuts(&p);
  merge_pieces(&p);
  kir_value next[STATE] = {p.to, p.from, kir_add(k, p.run_length, p.run_length)};
  kir_end_loop(k, STATE, next);
  return next[FROM];
}
