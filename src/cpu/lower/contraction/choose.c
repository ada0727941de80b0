// Chooses the layouts and the tile of a contraction, by estimating the cycles of each candidate.
#include <math.h>
#include <stdlib.h>

#include "cpu/lower/contraction/tile.h"
#include "cpu/lower/element.h"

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
static double run_penalty(const axis *run) {
  int64_t stride = llabs(run->stride[A]);
  double penalty = 1 / (double)run->size;
  if (stride >= FAR_STRIDE) return penalty + 0.3;
  return stride > 16 ? penalty + 0.05 : penalty;
}

static void choose_run(schedule *s) {
  axes_simplify(&s->segments, A, INT64_MAX);
  int best = s->segments.count - 1;
  for (int i = 0; i < s->segments.count; i++)
    if (run_penalty(&s->segments.items[i]) < run_penalty(&s->segments.items[best])) best = i;
  s->run = axes_take(&s->segments, best);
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
  box_copy_plan(s->sum_type, s->result_type, &copied, &s->staged_sums.box);
}

static int64_t depth_of(const schedule *s) { return axes_total(&s->segments) * s->run.size; }

// Windows that overlap would be packed many times over, as would a broadcast.
static bool can_pack_beforehand(const problem *p, const schedule *s) {
  const operand_view *view = &p->operands[s->operands[B].side];
  if (!view->fixed || view->padded) return false;
  int64_t stored = 1;
  for (int d = 0; d < view->rank; d++) stored *= view->dims[d].stride ? view->dims[d].size : 1;
  return (double)axes_total(&s->batch) * (double)s->columns.size * (double)depth_of(s) <=
         (double)stored;
}

static packing choose_packing(const search *in, const schedule *s) {
  if (can_pack_beforehand(in->p, s)) return B_PACKED_BEFOREHAND;
  if (s->columns.stride[B] != dtype_size(s->operands[B].dtype)) return B_PACKED_BY_TASK;
  if (strip_count(s) < STRIPS_TO_PACK) return B_IN_PLACE;
  int64_t stride = llabs(s->run.stride[B]);
  bool is_near = stride < FAR_STRIDE || stride * depth_of(s) <= in->target->l1_bytes / 2;
  return is_near && s->operands[B].dtype == s->sum_type ? B_IN_PLACE : B_PACKED_BY_TASK;
}

// A core starts two multiply-adds and two loads in a cycle. The small last term prefers the tile
// that loads less, among those that are bound by their arithmetic.
static double tile_cycles(const schedule *s, int vectors) {
  if (vectors == 0) return 0;
  int sums = s->tile.rows * vectors;
  int loads = s->tile.rows + vectors;
  double latency = 4.5 / tile_turns(s, sums);
  double step = fmax(0.5 * fmax(sums, loads), latency) + 0.02 * s->tile.rows + 0.1 * vectors + 0.1;
  return step * (double)depth_of(s) * (1 + run_penalty(&s->run)) + sums + TILE_OVERHEAD_CYCLES;
}

static double product_cycles(const schedule *s) {
  int64_t vectors = ceil_div(s->columns.size, s->tile.lanes);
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

static void choose_tile(schedule *s, const kir_target *target) {
  int lanes = (int)min_i64(target->vector_bytes / dtype_size(s->sum_type),
                           next_power_of_two(s->columns.size));
  int registers = (int)min_i64(target->vector_registers - spare_registers(s), MAX_TILE_SUMS);
  int64_t most_rows = min_i64(MAX_TILE_ROWS, axes_total(&s->rows));
  int64_t most_vectors = min_i64(MAX_TILE_VECTORS, ceil_div(s->columns.size, lanes));
  tile_shape best = {1, 1, lanes};
  s->cycles = INFINITY;
  for (int rows = 1; rows <= most_rows; rows++) {
    for (int vectors = 1; vectors <= most_vectors; vectors++) {
      if ((int64_t)rows * vectors + min_i64(rows, vectors) + 1 > registers) break;
      s->tile = (tile_shape){rows, vectors, lanes};
      double cycles = product_cycles(s);
      if (cycles >= s->cycles) continue;
      s->cycles = cycles;
      best = s->tile;
    }
  }
  s->tile = best;
}

static double staging_cycles(const staging *copy, const kir_target *target) {
  return copy->bytes ? PHASE_OVERHEAD_CYCLES + box_copy_cycles(&copy->box, target) : 0;
}

static double copying_cycles(const schedule *s, const kir_target *target) {
  double cycles = staging_cycles(&s->staged_sums, target);
  for (int array = A; array <= B; array++)
    if (!s->operands[array].prepared) cycles += staging_cycles(&s->operands[array].staging, target);
  if (s->packing != B_PACKED_BY_TASK) return cycles;
  return cycles + (double)axes_total(&s->batch) * (double)s->columns.size * (double)depth_of(s) *
                      copy_cycles_per_element(s->run.stride[B], s->columns.stride[B],
                                              dtype_size(s->operands[B].dtype), s->tile.lanes);
}

// Tries axis `column` of the result for the vectors. Of the others, those that B does not depend on
// are rows.
static void try_columns(const search *in, const schedule *layout, int column) {
  schedule s = *layout;
  s.columns = axes_take(&s.batch, column);
  for (int i = 0; i < s.batch.count;) {
    if (s.batch.items[i].stride[B] == 0)
      axes_push(&s.rows, axes_take(&s.batch, i));
    else
      i++;
  }
  choose_tile(&s, in->target);
  s.packing = choose_packing(in, &s);
  s.operands[B].prepared |= s.packing == B_PACKED_BEFOREHAND;
  // A narrow B that is read only a few times is cheaper to widen than to fetch.
  s.packed_type = strip_count(&s) < STRIPS_TO_PACK ? s.operands[B].dtype : s.sum_type;
  schedule_cut_depth(&s, in->target);
  if (s.columns.stride[SUMS] != dtype_size(s.result_type) || s.result_type != s.sum_type ||
      slice_count(&s) > 1)
    stage_sums(&s);
  s.cycles += copying_cycles(&s, in->target);
  if (s.cycles < in->best->cycles) *in->best = s;
}

static void try_layout(const search *in, int b_side, bool depth_inside) {
  const problem *p = in->p;
  const operand_view *a = &p->operands[1 - b_side];
  schedule s = {.sum_type = p->sum_type, .result_type = p->result->dtype};
  int64_t strides[2][MAX_VIEW_RANK] = {{0}};
  place_operand(p, 1 - b_side, depth_inside || a->padded || a->dtype != p->sum_type, depth_inside,
                &s.operands[A], strides[A]);
  place_operand(p, b_side, p->operands[b_side].padded, false, &s.operands[B], strides[B]);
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
  s.segment_steps = s.run.size;
  axes_simplify(&s.batch, SUMS, INT64_MAX);
  for (int i = 0; i < s.batch.count; i++)
    if (s.batch.items[i].stride[A] == 0) try_columns(in, &s, i);
}

// Where both operands vary along the result's last dimension, vectors along it need no tiles.
static bool is_lanewise(const problem *p) {
  for (int i = 0; i < p->loop_count; i++) {
    const problem_loop *loop = &p->loops[i];
    if (loop->result_stride != 1) continue;
    for (int side = 0; side < 2; side++)
      if (loop->motion[side].step * p->operands[side].dims[loop->motion[side].dim].stride != 1)
        return false;
    return true;
  }
  return false;
}

// One row would not repay transposing B, where a loop nest can take vectors along the depth.
static bool is_inner_products(const schedule *s) {
  return s->rows.count == 0 && s->packing == B_PACKED_BY_TASK && s->segments.count <= 1 &&
         s->run.stride[B] == dtype_size(s->operands[B].dtype) && s->run.size >= s->tile.lanes;
}

bool schedule_choose(const problem *p, const kir_target *target, schedule *out) {
  if (is_lanewise(p)) return false;
  search in = {p, target, out};
  out->cycles = INFINITY;
  for (int b_side = 1; b_side >= 0; b_side--) {
    try_layout(&in, b_side, false);
    try_layout(&in, b_side, true);
  }
  return isfinite(out->cycles) && depth_of(out) > 1 && !is_inner_products(out);
}
