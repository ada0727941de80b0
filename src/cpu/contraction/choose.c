// Chooses the layouts and the tile of a contraction, by estimating the cycles of each candidate.
#include <math.h>
#include <stdlib.h>

#include "cpu/contraction/tile.h"
#include "cpu/element/element.h"

enum {
  // Steps this far apart use few of a cache's sets, and are not prefetched.
  FAR_STRIDE = 512,
  // Packing a block of B is repaid by this many strips that read it.
  STRIPS_TO_PACK = 4,
  TILE_OVERHEAD_CYCLES = 12,
  PHASE_OVERHEAD_CYCLES = 50,
};

typedef struct search {
  const problem *p;
  const kir_target *target;
  schedule *best;
} search;

// Higher for the dimensions that lie further out in a staged copy. With `depth_inside`, those that
// only the sums move along come last, so that a tile reads each of its rows in long runs.
static double outwardness(const problem *p, int side, int dim, bool depth_inside) {
  int64_t stride = llabs(p->operands[side].dims[dim].stride);
  double rank = stride == 0 ? 1 : 1 - 1 / (double)stride;
  for (int i = 0; depth_inside && i < p->loop_count; i++) {
    const problem_loop *loop = &p->loops[i];
    if (loop->motion[side].step != 0 && loop->motion[side].dim == dim)
      rank += loop->result_stride == 0 ? -2 : 2;
  }
  return rank;
}

// Gives the bytes of a compact copy, and its strides.
static int64_t lay_out_copy(const problem *p, int side, bool depth_inside, int64_t *strides) {
  const operand_view *view = &p->operands[side];
  double ranks[MAX_VIEW_RANK];
  for (int d = 0; d < view->rank; d++) ranks[d] = outwardness(p, side, d, depth_inside);
  int64_t bytes = dtype_size(p->sum_type);
  for (int placed = 0; placed < view->rank; placed++) {
    int inner = 0;
    for (int d = 1; d < view->rank; d++)
      if (ranks[d] <= ranks[inner]) inner = d;
    ranks[inner] = INFINITY;
    strides[inner] = bytes;
    bytes *= view->dims[inner].extent;
  }
  return round_up(bytes, MEMORY_ALIGNMENT);
}

static bool has_depth_inside(const problem *p, int side) {
  const operand_view *view = &p->operands[side];
  int64_t strides[2][MAX_VIEW_RANK] = {{0}};
  lay_out_copy(p, side, false, strides[0]);
  lay_out_copy(p, side, true, strides[1]);
  for (int d = 0; d < view->rank; d++)
    if (view->dims[d].extent > 1 && (strides[0][d] != strides[1][d] || view->dims[d].stride == 0))
      return false;
  return true;
}

// Decides where the tiles find an operand, and gives the strides of its dimensions there.
static void place_operand(const problem *p, int side, bool staged, bool depth_inside,
                          tile_operand *out, int64_t *strides) {
  const operand_view *view = &p->operands[side];
  int size = dtype_size(view->dtype);
  *out = (tile_operand){.side = side, .dtype = view->dtype, .origin = view->origin * size};
  if (!staged) {
    for (int d = 0; d < view->rank; d++) strides[d] = view->dims[d].stride * size;
    return;
  }
  out->dtype = p->sum_type;
  out->prepared = view->fixed;
  out->staging.padded = view->padded;
  out->staging.bytes = lay_out_copy(p, side, depth_inside, strides);
  axis_list axes = {0};
  for (int d = 0; d < view->rank; d++) {
    const view_dim *dim = &view->dims[d];
    out->staging.origin += dim->low * strides[d];
    axes_push(&axes, (axis){dim->size, {dim->stride * size, dim->dilation * strides[d]}});
  }
  box_copy_plan(view->dtype, p->sum_type, &axes, &out->staging.box);
}

// The share by which a tile is slowed by short runs, and by steps that are far apart in A.
static double run_penalty(const axis *run, int lanes) {
  int64_t stride = llabs(run->stride[A]);
  double penalty = lanes / (double)run->size;
  if (stride >= FAR_STRIDE) return penalty + 0.3;
  return stride > 16 ? penalty + 0.05 : penalty;
}

static void choose_run(schedule *s) {
  axes_simplify(&s->segments, A, INT64_MAX);
  int best = s->segments.count - 1;
  for (int i = 0; i < s->segments.count; i++)
    if (run_penalty(&s->segments.items[i], 1) < run_penalty(&s->segments.items[best], 1)) best = i;
  s->depth = axes_total(&s->segments);
  s->run = axes_take(&s->segments, best);
  s->segment_steps = s->run.size;
}

// The sums of a staged result are compact, in the order of the loops.
static void stage_sums(schedule *s) {
  axis_list copied = {0};
  int64_t stride = dtype_size(s->sum_type);
  axes_push(&copied, (axis){s->columns.size, {stride, s->columns.stride[SUMS]}});
  s->columns.stride[SUMS] = stride;
  stride *= s->columns.size;
  axis_list *const lists[] = {&s->rows, &s->batch};
  for (size_t list = 0; list < COUNT_OF(lists); list++) {
    for (int i = lists[list]->count - 1; i >= 0; i--) {
      axis *item = &lists[list]->items[i];
      axes_push(&copied, (axis){item->size, {stride, item->stride[SUMS]}});
      item->stride[SUMS] = stride;
      stride *= item->size;
    }
  }
  s->staged_sums.bytes = slice_bytes(s);
  box_copy_plan(s->total_type, s->result_type, &copied, &s->staged_sums.box);
}

// Windows that overlap would be packed many times over, as would a broadcast. Of an operand that
// is staged, it is the staged copy that is made beforehand.
static bool can_pack_beforehand(const problem *p, const schedule *s) {
  const operand_view *view = &p->operands[s->operands[B].side];
  if (!view->fixed || s->operands[B].staging.bytes) return false;
  int64_t stored = 1;
  for (int d = 0; d < view->rank; d++) stored *= view->dims[d].stride ? view->dims[d].size : 1;
  return (double)axes_total(&s->batch) * (double)s->columns.size * (double)s->depth <=
         (double)stored;
}

static packing choose_packing(const search *in, const schedule *s) {
  if (s->tile.depth_lanes > 1) return B_IN_PLACE;
  if (can_pack_beforehand(in->p, s)) return B_PACKED_BEFOREHAND;
  if (s->columns.stride[B] != dtype_size(s->operands[B].dtype)) return B_PACKED_BY_TASK;
  if (strip_count(s) < STRIPS_TO_PACK) return B_IN_PLACE;
  int64_t stride = llabs(s->run.stride[B]);
  bool is_near = stride < FAR_STRIDE || stride * s->depth <= in->target->l1_bytes / 2;
  return is_near && s->operands[B].dtype == s->sum_type ? B_IN_PLACE : B_PACKED_BY_TASK;
}

// A core starts two multiply-adds and two loads in a cycle, but gets less than one vector from its
// L2 cache. The small terms prefer the tile that loads less, among those bound by their arithmetic.
static double tile_cycles(const schedule *s, int vectors) {
  if (vectors == 0) return 0;
  const tile_shape *tile = &s->tile;
  int sums = tile->rows * vectors;
  bool along_depth = tile->depth_lanes > 1;
  double loads = (tile->rows + vectors) * (along_depth ? 1.2 : 0.5);
  double latency = 4.5 / tile_turns(s, sums);
  double step = fmax(fmax(0.5 * sums, loads), latency) + 0.02 * tile->rows + 0.1 * vectors + 0.1;
  int64_t steps = axes_total(&s->segments) * ceil_div(s->run.size, tile->depth_lanes);
  return step * (double)steps * (1 + run_penalty(&s->run, tile->depth_lanes)) +
         sums * (along_depth ? 3 : 1) + TILE_OVERHEAD_CYCLES;
}

static double product_cycles(const schedule *s) {
  int64_t vectors = ceil_div(s->columns.size, s->tile.column_lanes);
  int64_t whole_tiles = vectors / s->tile.vectors;
  double strip = (double)whole_tiles * tile_cycles(s, s->tile.vectors) +
                 tile_cycles(s, (int)(vectors % s->tile.vectors));
  return (double)(axes_total(&s->batch) * strip_count(s)) * strip;
}

// Integer products, and the widening of a narrow B, pass through registers of their own.
static int spare_registers(const schedule *s) {
  if (dtype_is_float(s->sum_type)) return s->operands[B].dtype == s->sum_type ? 0 : 1;
  return dtype_size(s->sum_type) == 8 ? 4 : 1;
}

// Keeps the lanes that the tile has.
static void choose_tile(schedule *s, const kir_target *target) {
  int registers = (int)min_i64(target->vector_registers - spare_registers(s), MAX_TILE_SUMS);
  int64_t most_rows = min_i64(MAX_TILE_ROWS, axes_total(&s->rows));
  int64_t most_vectors = min_i64(MAX_TILE_VECTORS, ceil_div(s->columns.size, s->tile.column_lanes));
  tile_shape best = s->tile;
  s->cycles = INFINITY;
  for (int rows = 1; rows <= most_rows; rows++) {
    for (int vectors = 1; vectors <= most_vectors; vectors++) {
      if (rows * vectors + min_i64(rows, vectors) + 1 > registers) break;
      s->tile.rows = rows;
      s->tile.vectors = vectors;
      double cycles = product_cycles(s);
      if (cycles >= s->cycles) continue;
      s->cycles = cycles;
      best = s->tile;
    }
  }
  s->tile = best;
}

// A copy too large for the L2 cache is written out, and fetched again.
static double staging_cycles(const staging *copy, const kir_target *target) {
  if (!copy->bytes) return 0;
  double spilled = copy->bytes > target->l2_bytes / 2 ? 0.15 * (double)copy->bytes : 0;
  return PHASE_OVERHEAD_CYCLES + box_copy_cycles(&copy->box, target) + spilled;
}

static double copying_cycles(const schedule *s, const kir_target *target) {
  double cycles = staging_cycles(&s->staged_sums, target);
  for (int array = A; array <= B; array++)
    if (!s->operands[array].prepared) cycles += staging_cycles(&s->operands[array].staging, target);
  if (s->packing != B_PACKED_BY_TASK) return cycles;
  return cycles + (double)axes_total(&s->batch) * (double)s->columns.size * (double)s->depth *
                      copy_cycles_per_element(s->run.stride[B], s->columns.stride[B],
                                              dtype_size(s->operands[B].dtype),
                                              s->tile.column_lanes);
}

// A bound that spares the search for a tile.
static double least_cycles(const schedule *s, int lanes, const kir_target *target) {
  return (double)sum_count(s) * (double)s->depth / (2 * lanes) + copying_cycles(s, target);
}

static void try_lanes(const search *in, const schedule *layout, int column_lanes, int depth_lanes) {
  if (least_cycles(layout, column_lanes * depth_lanes, in->target) >= in->best->cycles) return;
  schedule s = *layout;
  s.tile = (tile_shape){1, 1, column_lanes, depth_lanes};
  choose_tile(&s, in->target);
  s.packing = choose_packing(in, &s);
  s.operands[B].prepared |= s.packing == B_PACKED_BEFOREHAND;
  // A narrow B that is read only a few times is cheaper to widen than to fetch.
  s.packed_type = strip_count(&s) < STRIPS_TO_PACK ? s.operands[B].dtype : s.sum_type;
  schedule_cut_depth(&s, in->target);
  if (s.columns.stride[SUMS] != dtype_size(s.result_type) || s.result_type != s.total_type ||
      slice_count(&s) > 1)
    stage_sums(&s);
  s.cycles += copying_cycles(&s, in->target);
  if (s.cycles < in->best->cycles) *in->best = s;
}

// Tries axis `column` of the result for the columns. Of the others, those that B does not depend on
// are rows.
static void try_columns(const search *in, const schedule *layout, int column, bool b_relaid) {
  schedule s = *layout;
  s.columns = axes_take(&s.batch, column);
  for (int i = 0; i < s.batch.count;) {
    if (s.batch.items[i].stride[B] == 0)
      axes_push(&s.rows, axes_take(&s.batch, i));
    else
      i++;
  }
  int lanes = in->target->vector_bytes / dtype_size(s.sum_type);
  if (!b_relaid) try_lanes(in, &s, (int)min_i64(lanes, next_power_of_two(s.columns.size)), 1);
  if (s.run.stride[A] == dtype_size(s.sum_type) &&
      s.run.stride[B] == dtype_size(s.operands[B].dtype))
    try_lanes(in, &s, 1, (int)min_i64(lanes, next_power_of_two(s.run.size)));
}

// An operand that is relaid gets a copy with the depth inside.
static void try_layout(const search *in, int b_side, bool a_relaid, bool b_relaid) {
  const problem *p = in->p;
  const operand_view *a = &p->operands[1 - b_side];
  schedule s = {.sum_type = p->sum_type,
                .total_type = p->total_type,
                .exact_steps = p->exact_steps,
                .result_type = p->result->dtype};
  int64_t strides[2][MAX_VIEW_RANK] = {{0}};
  place_operand(p, 1 - b_side, a_relaid || a->padded || a->dtype != p->sum_type, a_relaid,
                &s.operands[A], strides[A]);
  place_operand(p, b_side, b_relaid || p->operands[b_side].padded, b_relaid, &s.operands[B],
                strides[B]);
  for (int i = 0; i < p->loop_count; i++) {
    const problem_loop *loop = &p->loops[i];
    axis item = {loop->size, {[SUMS] = loop->result_stride * dtype_size(s.result_type)}};
    for (int array = A; array <= B; array++) {
      loop_motion motion = loop->motion[s.operands[array].side];
      item.stride[array] = motion.step * strides[array][motion.dim];
    }
    axes_push(loop->result_stride ? &s.batch : &s.segments, item);
  }
  choose_run(&s);
  axes_simplify(&s.batch, SUMS, INT64_MAX);
  for (int i = 0; i < s.batch.count; i++)
    if (s.batch.items[i].stride[A] == 0) try_columns(in, &s, i, b_relaid);
}

// Where both operands vary along the result's last dimension, vectors along it need no tiles. An
// operand that is not contiguous along it is then copied, which windows repay.
static bool is_lanewise(const problem *p) {
  enum { MIN_LANES = 8 };
  for (int i = 0; i < p->loop_count; i++) {
    const problem_loop *loop = &p->loops[i];
    if (loop->result_stride != 1) continue;
    bool may_copy = p->has_windows && loop->size >= MIN_LANES;
    for (int side = 0; side < 2; side++) {
      int64_t stride =
          loop->motion[side].step * p->operands[side].dims[loop->motion[side].dim].stride;
      if (stride != 1 && !(may_copy && stride != 0)) return false;
    }
    return true;
  }
  return false;
}

// Packing a few terms that each have one use costs more than shuffling them as they are loaded.
static bool only_unzips(const schedule *s) {
  enum { MAX_TERMS = 4 };
  return s->packing == B_PACKED_BY_TASK && s->depth <= MAX_TERMS && axes_total(&s->rows) == 1;
}

bool schedule_choose(const problem *p, const kir_target *target, schedule *out) {
  if (is_lanewise(p)) return false;
  search in = {p, target, out};
  out->cycles = INFINITY;
  const bool may_relay[2] = {!has_depth_inside(p, 0), !has_depth_inside(p, 1)};
  for (int b_side = 1; b_side >= 0; b_side--)
    for (int b_relaid = 0; b_relaid <= may_relay[b_side]; b_relaid++)
      for (int a_relaid = 0; a_relaid <= may_relay[1 - b_side]; a_relaid++)
        try_layout(&in, b_side, a_relaid, b_relaid);
  return isfinite(out->cycles) && out->depth > 1 && !only_unzips(out);
}
