// Cuts a contraction into blocks for the caches, and into tasks for the threads.
#include <math.h>
#include <stdlib.h>

#include "cpu/contraction/schedule.h"

enum {
  // A worker's packed block is workspace, so it stays modest even beside a large cache.
  MAX_BLOCK_BYTES = 384 * 1024,
  PANELS_PER_BLOCK = 4,
  // The lines of B that are read side by side, where it streams from memory.
  STREAMS = 8,
  STEP_MULTIPLE = 12,  // every factor by which a tile is unrolled divides it
  MAX_SLICES = 8,
  MAX_SLICED_BYTES = 640 * 1024,
  DEPTH_PER_SIDE_TO_SLICE = 16,
  TASK_OVERHEAD_CYCLES = 200,
  MIN_PREFETCHED_BYTES = 128 * 1024,
  MAX_PREFETCH_STRIDE = 128,  // beyond it, the processor prefetches as well by itself
};

// The size of the parts when `total` is cut evenly into as few as have at most `most`.
static int64_t even_part(int64_t total, int64_t most) {
  return ceil_div(total, ceil_div(total, max_i64(1, most)));
}

// A block that was packed beforehand shares the cache with the next one, which is prefetched.
static int64_t block_budget(const schedule *s, const kir_target *target) {
  return min_i64(MAX_BLOCK_BYTES, target->l2_bytes / (s->packing == B_PACKED_BEFOREHAND ? 4 : 2));
}

// A wide B that is read in place would have its lines cut short by the panels, and the processor
// would not prefetch them. So a block is only a few lines deep, and follows them a long way.
static bool streams_lines(const schedule *s, const kir_target *target) {
  int64_t line_bytes = s->columns.size * dtype_size(s->operands[B].dtype);
  return s->packing == B_IN_PLACE && panel_count(s) > PANELS_PER_BLOCK &&
         llabs(s->run.stride[B]) >= line_bytes && line_bytes * s->run.size > target->l2_bytes / 2;
}

static int64_t most_block_steps(const schedule *s, const kir_target *target) {
  if (streams_lines(s, target)) return STREAMS;
  int64_t steps = block_budget(s, target) / (PANELS_PER_BLOCK * packed_step_bytes(s));
  // Fewer panels are worth it if the depth then has one block: the sums are stored once, and a
  // worker packs each block once.
  if (s->packing == B_PACKED_BY_TASK && s->depth <= 2 * steps) steps *= 2;
  // Half, since cut_run rounds up.
  return s->exact_steps ? min_i64(steps, s->exact_steps / 2) : steps;
}

static void cut_run(schedule *s, int64_t most_steps) {
  int64_t lanes = s->tile.depth_lanes;
  int64_t steps = even_part(s->run.size, most_steps);
  if (s->run.size % steps != 0 || steps % (4 * lanes) != 0)
    steps = round_up(steps, lanes * (most_steps < STEP_MULTIPLE * lanes ? 4 : STEP_MULTIPLE));
  s->segment_steps = min_i64(steps, s->run.size);
  axes_push(&s->segments,
            (axis){ceil_div(s->run.size, s->segment_steps),
                   {s->segment_steps * s->run.stride[A], s->segment_steps * s->run.stride[B]}});
}

// A small result of a long sum gives the threads too little to share, unless they share the sum.
static int64_t wanted_slices(const schedule *s) {
  int64_t side = axes_total(&s->batch) * max_i64(axes_total(&s->rows), s->columns.size);
  if (s->depth < DEPTH_PER_SIDE_TO_SLICE * side) return 1;
  int64_t slices = MAX_SLICES;
  while (slices > 1 && slices * slice_bytes(s) > MAX_SLICED_BYTES) slices /= 2;
  return slices;
}

void schedule_cut_depth(schedule *s, const kir_target *target) {
  int64_t most_steps = most_block_steps(s, target);
  if (s->run.size > most_steps) cut_run(s, most_steps);
  s->block_segments = even_part(axes_total(&s->segments), most_steps / s->segment_steps);
  s->slice_blocks = ceil_div(depth_block_count(s), wanted_slices(s));
}

static int64_t most_block_panels(const schedule *s, const kir_target *target) {
  if (!streams_lines(s, target)) return block_budget(s, target) / packed_panel_bytes(s);
  int64_t panel_sums = strip_count(s) * s->tile.rows * panel_columns(s);
  return target->l1_bytes / 2 / (panel_sums * dtype_size(s->sum_type));
}

// Weights of this size are taken to have left the L2 cache by the next call.
static bool is_fetched_from_afar(const schedule *s) {
  int64_t bytes =
      axes_total(&s->batch) * panel_count(s) * depth_block_count(s) * packed_panel_bytes(s);
  return s->packing == B_PACKED_BEFOREHAND && bytes >= MIN_PREFETCHED_BYTES;
}

// Spreads the fetching of the next block evenly over the steps that work on this one.
static int64_t prefetch_stride(const schedule *s) {
  int64_t stride = ceil_div(packed_step_bytes(s), s->block_strips);
  return is_fetched_from_afar(s) && stride <= MAX_PREFETCH_STRIDE ? stride : 0;
}

// A thread waits for its first block of such weights, and for all that are not prefetched.
static double waiting_cycles(const schedule *s, int threads) {
  if (!is_fetched_from_afar(s)) return 0;
  int64_t blocks = axes_total(&s->batch) * column_block_count(s) * depth_block_count(s);
  return 0.25 * (double)packed_block_bytes(s) *
         (double)(prefetch_stride(s) ? 1 : ceil_div(blocks, threads));
}

// Beside its tiles, a task fetches its rows of A, and its panels of B unless the task before it
// had the same ones. A thread is taken to finish a quarter of a task later than an even share.
static double elapsed_cycles(const schedule *s, int threads) {
  int64_t outer = axes_total(&s->batch) * slice_count(s);
  int64_t row_blocks = row_block_count(s);
  int64_t tasks = outer * column_block_count(s) * row_blocks;
  double steps = (double)(s->slice_blocks * s->block_segments * s->segment_steps);
  double tile = s->cycles / (double)(outer * strip_count(s) * panel_count(s));
  double strip = steps * s->tile.rows * 0.1 +
                 4 * (double)s->slice_blocks * TASK_OVERHEAD_CYCLES / (double)strip_count(s);
  double panel = steps * panel_columns(s) * 0.4;
  if (s->slice_blocks == 1) panel /= (double)ceil_div(row_blocks, threads);
  double task = (double)s->block_strips * ((double)s->block_panels * tile + strip) +
                (double)s->block_panels * panel + TASK_OVERHEAD_CYCLES;
  return task * ((double)ceil_div(tasks, threads) + (threads > 1 ? 0.25 : 0)) +
         waiting_cycles(s, threads);
}

// Blocks are a whole number of vectors wide, so that only the last one ends in a ragged vector.
static int64_t panels_per_unit(const schedule *s, const kir_target *target) {
  int64_t panels = 1;
  while (s->tile.depth_lanes > 1 &&
         panels * panel_columns(s) * dtype_size(s->sum_type) % target->vector_bytes != 0)
    panels *= 2;
  return panels;
}

void schedule_cut_result(schedule *s, const kir_target *target, int threads) {
  if (s->cycles < PARALLEL_MIN_CYCLES) threads = 1;
  int64_t unit = panels_per_unit(s, target);
  int64_t units = ceil_div(panel_count(s), unit);
  int64_t strips = strip_count(s);
  int64_t best_panels = unit;
  int64_t best_strips = strips;
  double best = INFINITY;
  for (int64_t width = max_i64(1, most_block_panels(s, target) / unit); width > 0;
       width -= ceil_div(width, 8)) {
    width = even_part(units, width);
    s->block_panels = min_i64(width * unit, panel_count(s));
    for (int64_t parts = 1; parts <= min_i64(2 * strips, 16 * (int64_t)threads); parts *= 2) {
      s->block_strips = ceil_div(strips, parts);
      double cycles = elapsed_cycles(s, threads);
      if (cycles >= best) continue;
      best = cycles;
      best_panels = s->block_panels;
      best_strips = s->block_strips;
    }
  }
  s->block_panels = best_panels;
  s->block_strips = best_strips;
  s->prefetch_stride = prefetch_stride(s);
}
