// Emits a nest's loops. A loop is cut where a condition changes, so that the interior of a padded
// or concatenated tensor runs with no tests, and its last vector may be a partial one.
#include "cpu/lower/nest/walk.h"
#include "passes/regions.h"

enum {
  MAX_SEGMENTS = 8,
  MIN_ALIGNED_REGISTERS = 16,
  MAX_BODY_COPIES = 24,
  MAX_NEST_INSTRUCTIONS = 2000,
  INNER_SEGMENTS = 3,  // kept in reserve for inner loops, where tests cost most
};

// Part of a loop with a body of its own. Each trip covers `active` indices.
typedef struct piece {
  int64_t start, trips;
  int lanes, active;
  bool guards_vary;
} piece;

typedef struct loop_pieces {
  piece items[3 * MAX_SEGMENTS];
  int count, segments;
  int64_t trips;
} loop_pieces;

typedef struct cuts {
  int64_t at[MAX_SEGMENTS + 1];  // ascending, from 0 to the extent
  int count;
  bool overflowed;
} cuts;

static void emit_level(nest_walk *w, int depth, int budget, kir_value *state);

static void add_cut(cuts *c, int64_t at) {
  if (at <= 0 || at >= c->at[c->count - 1]) return;
  int i = 0;
  while (c->at[i] < at) i++;
  if (c->at[i] == at) return;
  c->overflowed |= c->count == (int)COUNT_OF(c->at);
  if (c->overflowed) return;
  for (int j = c->count++; j > i; j--) c->at[j] = c->at[j - 1];
  c->at[i] = at;
}

// Cuts around the indices at which the guard holds whatever the other variables are.
static void cut_at_guard(cuts *c, const expr *guard, expr *atom) {
  int64_t factor = affine_factor(guard->at, atom);
  if (factor == 0) return;
  range whole = atom->bounds;
  atom->bounds = (range){0, 0};
  range rest = affine_range(guard->at);
  atom->bounds = whole;
  range allowed = {guard->bounds.low - rest.low, guard->bounds.high - rest.high};
  if (factor < 0) {
    allowed = (range){-allowed.high, -allowed.low};
    factor = -factor;
  }
  int64_t first = ceil_div(allowed.low, factor), last = floor_div(allowed.high, factor);
  if (first > last) return;
  add_cut(c, first);
  add_cut(c, last + 1);
}

static cuts find_cuts(const nest_walk *w, const loop_variable *v, int budget) {
  const cuts none = {{0, v->extent}, 2, false};
  cuts c = none;
  for (int i = 0; i < w->n->exprs.count; i++)
    if (is_open_guard(w->n->exprs.items[i])) cut_at_guard(&c, w->n->exprs.items[i], v->atom);
  if (v->atom == w->vector) {
    budget = (int)max_i64(budget, INNER_SEGMENTS);
  } else if (has_open_guard(w->n, ~(w->bound | v->atom->depends))) {
    budget /= INNER_SEGMENTS;
  }
  return c.overflowed || c.count - 1 > budget ? none : c;
}

static void add_piece(loop_pieces *out, piece p) {
  if (p.trips == 0 || p.active == 0) return;
  out->items[out->count++] = p;
  out->trips += p.trips;
}

static void add_vector_pieces(nest_walk *w, expr *atom, int64_t start, int64_t end,
                              loop_pieces *out) {
  range whole = atom->bounds;
  atom->bounds = (range){start, end - 1};
  mark_needed(w->n, MARK_ALL);
  bool vary = has_open_guard(w->n, atom->depends);
  atom->bounds = whole;
  int lanes = vary ? (int)min_i64(w->wide_lanes, w->register_lanes) : w->wide_lanes;
  // A long interior starts on a multiple of the register, as its row probably does.
  int head = (int)(round_up(start, w->register_lanes) - start);
  if (head < lanes && end - start >= MIN_ALIGNED_REGISTERS * w->register_lanes) {
    add_piece(out, (piece){start, 1, (int)next_power_of_two(head), head, vary});
    start += head;
  }
  int rest = (int)((end - start) % lanes);
  add_piece(out, (piece){start, (end - start) / lanes, lanes, lanes, vary});
  add_piece(out, (piece){end - rest, 1, (int)next_power_of_two(rest), rest, vary});
}

static void cut_loop(nest_walk *w, const loop_variable *v, int budget, loop_pieces *out) {
  cuts c = find_cuts(w, v, budget);
  *out = (loop_pieces){.segments = c.count - 1};
  for (int i = 0; i + 1 < c.count; i++) {
    if (v->atom == w->vector) {
      add_vector_pieces(w, v->atom, c.at[i], c.at[i + 1], out);
    } else {
      add_piece(out, (piece){c.at[i], c.at[i + 1] - c.at[i], 1, 1, false});
    }
  }
}

static bool reduces_along_lanes(const nest_walk *w) {
  for (int i = w->first_reduced; i < w->loop_count; i++)
    if (w->loops[i]->atom == w->vector) return true;
  return false;
}

static kir_value combine(const nest_walk *w, kir_value a, kir_value b) {
  hlorun_dtype dtype = w->n->accumulators.items[0].current->dtype;
  return element_apply(w->k, (element_op){w->n->monoid, dtype, dtype, NULL}, (kir_value[]){a, b});
}

static kir_value identity(const nest_walk *w, int lanes) {
  hlorun_dtype dtype = w->n->accumulators.items[0].current->dtype;
  uint64_t element = 0;
  monoid_identity(w->n->monoid, dtype, &element);
  return kir_splat(w->k, element_constant(w->k, dtype, &element), lanes);
}

// Combines the first `active` lanes of `x` into those of `total`, which has at least as many.
static kir_value accumulate(const nest_walk *w, kir_value total, kir_value x, int active) {
  kir_builder *k = w->k;
  int lanes = kir_type_of(k, total).lanes, half = lanes / 2;
  if (active >= lanes) return combine(w, total, x);
  kir_value low = kir_extract(k, total, 0, half), high = kir_extract(k, total, half, half);
  if (active <= half) {
    if (kir_type_of(k, x).lanes > half) x = kir_extract(k, x, 0, half);
    return kir_concat(k, accumulate(w, low, x, active), high);
  }
  low = combine(w, low, kir_extract(k, x, 0, half));
  return kir_concat(k, low, accumulate(w, high, kir_extract(k, x, half, half), active - half));
}

static kir_value combine_lanes(const nest_walk *w, kir_value x) {
  for (int half = kir_type_of(w->k, x).lanes / 2; half >= 1; half /= 2)
    x = combine(w, kir_extract(w->k, x, 0, half), kir_extract(w->k, x, half, half));
  return x;
}

static void bind_accumulators(nest_walk *w, const kir_value *state) {
  for (int i = 0; i < w->n->accumulators.count; i++)
    bind_expr(w, w->n->accumulators.items[i].current, state[i]);
}

static void emit_reduction_step(nest_walk *w, kir_value *state) {
  nest *n = w->n;
  uint64_t bound = w->bound;
  w->level++;
  w->bound |= DEPENDS_ON_STATE;
  bind_accumulators(w, state);
  mark_needed(n, MARK_NEXT);
  emit_marked(w);
  for (int i = 0; i < n->accumulators.count; i++) {
    kir_value next = kir_splat(w->k, n->accumulators.items[i].next->value, w->lanes);
    int active = reduces_along_lanes(w) ? w->active : w->lanes;
    state[i] = n->monoid == IR_OPCODE_COUNT ? next : accumulate(w, state[i], next, active);
  }
  if (n->stores_running) emit_stores(w);
  forget_from_level(n, w->level--);
  w->bound = bound;
}

static void emit_reduction(nest_walk *w, int budget) {
  nest *n = w->n;
  kir_value *state = ARENA_ARRAY(n->memory, kir_value, n->accumulators.count);
  if (!state) return;
  bool along_lanes = reduces_along_lanes(w);
  for (int i = 0; i < n->accumulators.count; i++)
    state[i] = along_lanes ? identity(w, w->wide_lanes)
                           : kir_splat(w->k, n->accumulators.items[i].initial->value, w->lanes);
  emit_level(w, w->first_reduced, budget, state);
  if (n->stores_running) return;
  if (along_lanes)
    state[0] = combine(w, n->accumulators.items[0].initial->value, combine_lanes(w, state[0]));
  bind_accumulators(w, state);
  emit_stores(w);
}

static void emit_body(nest_walk *w, int depth, const piece *p, range indices, kir_value index,
                      int budget, kir_value *state) {
  expr *atom = w->loops[depth]->atom;
  range whole = atom->bounds;
  uint64_t bound = w->bound;
  atom->bounds = indices;
  w->level++;
  w->bound |= atom->depends;
  if (atom == w->vector) {
    w->lanes = p->lanes;
    w->active = p->active;
    w->guards_vary = p->guards_vary;
  }
  bind_expr(w, atom, index);
  emit_level(w, depth + 1, budget, state);
  if (atom == w->vector) w->lanes = w->active = 1;
  forget_from_level(w->n, w->level--);
  w->bound = bound;
  atom->bounds = whole;
}

void emit_points(nest_walk *w, kir_value index, int lanes, int active) {
  piece anywhere = {.lanes = lanes, .active = active};
  emit_body(w, 0, &anywhere, w->loops[0]->atom->bounds, index, 1, NULL);
}

// Emits the trips [first, end) of the piece.
static void emit_piece(nest_walk *w, int depth, const piece *p, kir_value first, kir_value end,
                       int budget, kir_value *state) {
  kir_builder *k = w->k;
  int carried = state ? w->n->accumulators.count : 0;
  kir_value start = kir_index(k, p->start);
  kir_value index = kir_for(k, kir_add(k, start, kir_binary_imm(k, KIR_MUL, first, p->active)),
                            kir_add(k, start, kir_binary_imm(k, KIR_MUL, end, p->active)),
                            p->active, carried, state);
  emit_body(w, depth, p, (range){p->start, p->start + p->trips * p->active - 1},
            p->trips == 1 ? start : index, budget, state);
  kir_end_loop(k, carried, state);
}

static void emit_loop(nest_walk *w, int depth, int budget, kir_value *state) {
  kir_builder *k = w->k;
  loop_pieces pieces;
  cut_loop(w, w->loops[depth], budget, &pieces);
  emitter_share share = emitter_begin_share(w->e, pieces.trips, depth == 0 ? w->cycles : 0);
  int64_t done = 0;
  for (int i = 0; i < pieces.count; done += pieces.items[i++].trips) {
    kir_value first = kir_binary_imm(k, KIR_SMAX, kir_binary_imm(k, KIR_SUB, share.begin, done), 0);
    kir_value end = kir_binary_imm(k, KIR_SMIN, kir_binary_imm(k, KIR_SUB, share.end, done),
                                   pieces.items[i].trips);
    emit_piece(w, depth, &pieces.items[i], first, end, budget / pieces.segments, state);
  }
  emitter_end_share(w->e, share);
}

// Computes each point of the loops from `depth` on, and then stores them all. The first point comes
// last, as it gives the address.
static void emit_interleaved(nest_walk *w, int depth) {
  nest *n = w->n;
  kir_value *values = ARENA_ARRAY(n->memory, kir_value, n->stores.count * w->interleaved);
  if (!values) return;
  uint64_t bound = w->bound;
  w->level++;
  for (int point = w->interleaved - 1; point >= 0; point--) {
    forget_from_level(n, w->level);
    int64_t rest = point;
    for (int i = w->loop_count - 1; i >= depth; rest /= w->loops[i--]->extent) {
      expr *atom = w->loops[i]->atom;
      atom->bounds.low = atom->bounds.high = rest % w->loops[i]->extent;
      w->bound |= atom->depends | DEPENDS_ON_STATE;
      bind_expr(w, atom, kir_index(w->k, atom->bounds.low));
    }
    mark_needed(n, MARK_STORES);
    emit_marked(w);
    for (int i = 0; i < n->stores.count; i++)
      values[i * w->interleaved + point] = n->stores.items[i].value->value;
  }
  for (int i = 0; i < n->stores.count; i++)
    store_interleaved(w, &n->stores.items[i], &values[i * w->interleaved], w->interleaved);
  for (int i = depth; i < w->loop_count; i++)
    w->loops[i]->atom->bounds.high = w->loops[i]->extent - 1;
  forget_from_level(n, w->level--);
  w->bound = bound;
}

// `budget` is how many copies of the body may still be made. `state` is NULL outside a reduction.
static void emit_level(nest_walk *w, int depth, int budget, kir_value *state) {
  if (state && depth == w->loop_count) {
    emit_reduction_step(w, state);
    return;
  }
  mark_needed(w->n, MARK_ALL);
  emit_marked(w);
  if (!state && depth == w->first_reduced && w->n->accumulators.count > 0) {
    emit_reduction(w, budget);
  } else if (depth == w->loop_count) {
    emit_stores(w);
  } else if (depth == w->first_interleaved) {
    emit_interleaved(w, depth);
  } else {
    emit_loop(w, depth, budget, state);
  }
}

void emit_loops(nest_walk *w) {
  bind_given_variables(w);
  if (is_long_loop(w)) {
    mark_needed(w->n, MARK_ALL);
    emit_marked(w);
    emit_long_loop(w);
    return;
  }
  emit_level(w, 0, (int)min_i64(MAX_BODY_COPIES, MAX_NEST_INSTRUCTIONS / w->body_cost), NULL);
}
