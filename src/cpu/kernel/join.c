// Makes a vector of scalars in few instructions, by finding where the scalars came from.
#include "cpu/kernel/nodes.h"

typedef enum {
  JOIN_EXISTING,  // sources[0] is the result
  JOIN_CONSTANTS,
  JOIN_SPLAT,
  JOIN_PART,     // aligned lanes of sources[0], in order
  JOIN_SHUFFLE,  // of one or two sources
  JOIN_HALVES,
} join_method;

typedef struct join_plan {
  join_method method;
  int cost;
  int source_count;
  kir_value sources[2];  // a constant stands for all constant lanes
  struct {
    uint8_t source, lane;
  } from[KIR_MAX_REGISTER_LANES];
} join_plan;

static bool is_constant(const kir_builder *k, kir_value v) {
  return kir_node_is_constant(kir_node_at(k, v));
}

static bool same_lane(const kir_builder *k, kir_lane a, kir_lane b) {
  if (!is_constant(k, a.source) || !is_constant(k, b.source))
    return a.source == b.source && a.lane == b.lane;
  return kir_constant_lane(k, kir_node_at(k, a.source), a.lane) ==
         kir_constant_lane(k, kir_node_at(k, b.source), b.lane);
}

// Tracing looks through concatenations and shuffles, so it would not find such a vector again.
static kir_value vector_taken_apart(const kir_builder *k, const kir_value *scalars, int count,
                                    int lanes) {
  kir_value origin = kir_node_at(k, scalars[0])->origin;
  if (kir_lanes_of(k, origin) != lanes || !kir_is_visible(k, origin)) return 0;
  for (int i = 0; i < count; i++)
    if (!same_lane(k, kir_trace_lane(k, origin, i), kir_trace_lane(k, scalars[i], 0))) return 0;
  return origin;
}

// False if there are more than two.
static bool find_sources(const kir_builder *k, const kir_value *scalars, int count, join_plan *p) {
  for (int i = 0; i < count; i++) {
    kir_lane at = kir_trace_lane(k, scalars[i], 0);
    bool constant = is_constant(k, at.source);
    int s = 0;
    while (s < p->source_count &&
           (constant ? !is_constant(k, p->sources[s]) : p->sources[s] != at.source))
      s++;
    if (s == 2) return false;
    if (s == p->source_count) p->sources[p->source_count++] = at.source;
    p->from[i].source = (uint8_t)s;
    p->from[i].lane = (uint8_t)(constant ? i : at.lane);
  }
  return true;
}

static bool lanes_step_by(const join_plan *p, int count, int step) {
  for (int i = 0; i < count; i++)
    if (p->from[i].lane != p->from[0].lane + i * step) return false;
  return true;
}

static int shuffle_width(const kir_builder *k, const join_plan *p, int lanes) {
  for (int s = 0; s < p->source_count; s++)
    lanes = (int)max_i64(lanes, kir_lanes_of(k, p->sources[s]));
  return lanes;
}

static join_plan with_method(join_plan p, join_method method, int cost) {
  p.method = method;
  p.cost = cost;
  return p;
}

static join_plan plan_from_sources(const kir_builder *k, join_plan p, int count, int lanes) {
  if (p.source_count == 1) {
    if (is_constant(k, p.sources[0])) return with_method(p, JOIN_CONSTANTS, 0);
    if (kir_lanes_of(k, p.sources[0]) >= lanes && p.from[0].lane % lanes == 0 &&
        lanes_step_by(&p, count, 1))
      return with_method(p, JOIN_PART, p.from[0].lane != 0);
    if (lanes_step_by(&p, count, 0)) return with_method(p, JOIN_SPLAT, 1);
  }
  int cost = p.source_count;
  int width = shuffle_width(k, &p, lanes);
  for (int s = 0; s < p.source_count; s++)
    cost += kir_lanes_of(k, p.sources[s]) < width && !is_constant(k, p.sources[s]);
  return with_method(p, JOIN_SHUFFLE, cost);
}

static int cost_of_halves(const kir_builder *k, const kir_value *scalars, int count, int lanes) {
  int half = lanes / 2;
  int cost = !kir_is_wide(k, kir_vector(kir_type_of(k, scalars[0]).element, lanes));
  cost += kir_join_cost(k, scalars, (int)min_i64(count, half), half);
  return count > half ? cost + kir_join_cost(k, scalars + half, count - half, half) : cost;
}

// Leaves out the cost of JOIN_HALVES, so that building does not work it out at every level.
static join_plan plan_join(const kir_builder *k, const kir_value *scalars, int count, int lanes) {
  join_plan p = {.sources = {lanes == 1 ? scalars[0] : 0}};
  if (lanes > 1) p.sources[0] = vector_taken_apart(k, scalars, count, lanes);
  if (p.sources[0]) return with_method(p, JOIN_EXISTING, 0);
  if (kir_is_wide(k, kir_vector(kir_type_of(k, scalars[0]).element, lanes)) ||
      !find_sources(k, scalars, count, &p))
    return with_method(p, JOIN_HALVES, 0);
  p = plan_from_sources(k, p, count, lanes);
  if (p.method == JOIN_SHUFFLE && cost_of_halves(k, scalars, count, lanes) <= p.cost)
    p.method = JOIN_HALVES;
  return p;
}

int kir_join_cost(const kir_builder *k, const kir_value *scalars, int count, int lanes) {
  if (kir_failed(k) || count <= 0) return 0;
  if (lanes == 1) return kir_node_at(k, scalars[0])->op == KIR_EXTRACT;
  join_plan p = plan_join(k, scalars, count, lanes);
  return p.method == JOIN_HALVES ? cost_of_halves(k, scalars, count, lanes) : p.cost;
}

// The constant scalars in their lanes. The other lanes repeat one of them.
static kir_value join_constants(kir_builder *k, const kir_value *scalars, int count, int lanes) {
  int64_t filler = 0;
  for (int i = 0; i < count; i++) kir_is_const(k, scalars[i], &filler);
  int64_t bits[KIR_MAX_REGISTER_LANES] = {0};
  for (int i = 0; i < lanes; i++)
    if (i >= count || !kir_is_const(k, scalars[i], &bits[i])) bits[i] = filler;
  return kir_constant_lanes(k, kir_vector(kir_type_of(k, scalars[0]).element, lanes), bits);
}

static kir_value widen(kir_builder *k, kir_value v, int lanes) {
  if (kir_lanes_of(k, v) == 1) return kir_splat(k, v, lanes);
  for (int have = kir_lanes_of(k, v); have < lanes; have *= 2) v = kir_concat(k, v, v);
  return v;
}

static kir_value join_by_shuffle(kir_builder *k, const join_plan *p, const kir_value *scalars,
                                 int count, int lanes) {
  int width = shuffle_width(k, p, lanes);
  kir_value sources[2] = {0};
  for (int s = 0; s < p->source_count; s++)
    sources[s] = is_constant(k, p->sources[s]) ? join_constants(k, scalars, count, width)
                                               : widen(k, p->sources[s], width);
  uint8_t from[KIR_MAX_REGISTER_LANES] = {0};
  for (int i = 0; i < width; i++) {
    from[i] = (uint8_t)i;
    if (i >= count) continue;
    // A splat has its scalar in every lane, and a lane that stays in place is cheapest.
    if (kir_lanes_of(k, p->sources[p->from[i].source]) > 1) from[i] = p->from[i].lane;
    from[i] = (uint8_t)(from[i] + p->from[i].source * width);
  }
  kir_value shuffled = kir_shuffle(k, sources[0], sources[1] ? sources[1] : sources[0], from);
  return kir_extract(k, shuffled, 0, lanes);
}

static kir_value join_booleans(kir_builder *k, const kir_value *scalars, int count, int lanes) {
  kir_value integers[KIR_MAX_REGISTER_LANES] = {0};
  for (int i = 0; i < count; i++) {
    kir_lane at = kir_trace_lane(k, scalars[i], 0);
    integers[i] = kir_extract(k, kir_mask_to_integers(k, at.source), at.lane, 1);
  }
  return kir_integers_to_mask(k, kir_join(k, integers, count, lanes));
}

kir_value kir_join(kir_builder *k, const kir_value *scalars, int count, int lanes) {
  if (kir_failed(k) || count <= 0) return 0;
  join_plan p = plan_join(k, scalars, count, lanes);
  if (p.method == JOIN_EXISTING) return p.sources[0];
  if (p.method == JOIN_PART) return kir_extract(k, p.sources[0], p.from[0].lane, lanes);
  kir_type type = kir_vector(kir_type_of(k, scalars[0]).element, lanes);
  if (type.element == KIR_BOOL && !kir_is_wide(k, type))
    return join_booleans(k, scalars, count, lanes);
  if (p.method == JOIN_CONSTANTS) return join_constants(k, scalars, count, lanes);
  if (p.method == JOIN_SPLAT) return kir_splat(k, scalars[0], lanes);
  if (p.method == JOIN_SHUFFLE) return join_by_shuffle(k, &p, scalars, count, lanes);
  // An upper half that repeats the lower one shares all later work with it.
  int half = lanes / 2;
  kir_value low = kir_join(k, scalars, (int)min_i64(count, half), half);
  return kir_concat(k, low, count > half ? kir_join(k, scalars + half, count - half, half) : low);
}
