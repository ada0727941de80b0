// How a contraction is computed.
//
// A tile keeps a few rows by a few vectors of sums in registers. At each step of the depth it
// multiplies one element of operand A for each row by the vectors of operand B. Either side of the
// op may be B. The loops around the tile are, from the outside:
//
//   tasks, for the threads: batch, slices of the depth, blocks of columns, blocks of rows
//     blocks of the depth, for each of which a block of B is in the L2 cache
//       strips: the rows of one tile, to which the tail is applied after the last block
//         panels: the columns of one tile
//           segments: the outer axes of the depth
//             steps along the run, which is the innermost axis of the depth
//
// Before that, an operand may be staged: copied to be padded, widened or laid out better. The sums
// are staged if the result has another type or is not contiguous along the columns, or if there are
// several slices to add up. Sizes count elements, and strides and offsets count bytes.
#ifndef HLORUN_CPU_CONTRACTION_SCHEDULE_H
#define HLORUN_CPU_CONTRACTION_SCHEDULE_H

#include "cpu/contraction/copy.h"
#include "cpu/contraction/problem.h"

enum { A, B, SUMS };  // the arrays of a schedule's axes

enum { MAX_TILE_ROWS = 8, MAX_TILE_VECTORS = 8, MAX_TILE_SUMS = 32 };

typedef struct staging {
  int64_t bytes;   // of the copy; 0 if there is none
  int64_t offset;  // of the copy in the shared scratch
  int64_t origin;  // of the first element that is copied, past the padding
  bool padded;
  box_copy box;
} staging;

typedef struct tile_operand {
  int side;
  hlorun_dtype dtype;  // once staged
  int64_t origin;      // of the first element that is read, in the op's operand
  bool prepared;       // it is staged or packed beforehand
  staging staging;
} tile_operand;

// A packed block holds one panel after another, and a panel one step after another.
typedef enum { B_IN_PLACE, B_PACKED_BY_TASK, B_PACKED_BEFOREHAND } packing;

// The lanes of a vector go along the columns. Where there are few columns or rows, and both
// operands are contiguous along the run, they may go along that instead, and are added up at the
// end. So one of the two counts is 1.
typedef struct tile_shape {
  int rows, vectors;
  int column_lanes, depth_lanes;
} tile_shape;

typedef struct contraction_schedule {
  tile_operand operands[2];
  hlorun_dtype sum_type, total_type, result_type, packed_type;
  int64_t exact_steps;  // as in the problem
  staging staged_sums;

  axis_list batch, rows;
  axis columns;
  // A long run is cut into pieces of `segment_steps`, which are the last axis of the segments.
  axis_list segments;
  axis run;
  int64_t depth;  // the steps of all segments

  tile_shape tile;
  packing packing;
  int64_t segment_steps, block_segments, slice_blocks;
  int64_t block_strips, block_panels;
  int64_t prefetch_stride;  // how far a step gets ahead in the next block of B; may be 0
  double cycles;            // an estimate for one thread
} schedule;

// Chooses all that decides the order of summation. False if no tile suits the problem.
bool schedule_choose(const problem *p, const kir_target *target, schedule *out);
// Cuts the depth into blocks and slices.
void schedule_cut_depth(schedule *s, const kir_target *target);
// Cuts the rows and the columns into blocks, for the caches and the threads.
void schedule_cut_result(schedule *s, const kir_target *target, int threads);

static inline const tile_operand *operand_on_side(const schedule *s, int side) {
  return &s->operands[s->operands[A].side == side ? A : B];
}

static inline int panel_columns(const schedule *s) {
  return s->tile.vectors * s->tile.column_lanes;
}
static inline int64_t panel_count(const schedule *s) {
  return ceil_div(s->columns.size, panel_columns(s));
}
static inline int64_t strip_count(const schedule *s) {
  return ceil_div(axes_total(&s->rows), s->tile.rows);
}
static inline int64_t depth_block_count(const schedule *s) {
  return ceil_div(axes_total(&s->segments), s->block_segments);
}
static inline int64_t slice_count(const schedule *s) {
  return ceil_div(depth_block_count(s), s->slice_blocks);
}
static inline int64_t column_block_count(const schedule *s) {
  return ceil_div(panel_count(s), s->block_panels);
}
static inline int64_t row_block_count(const schedule *s) {
  return ceil_div(strip_count(s), s->block_strips);
}
static inline int64_t sum_count(const schedule *s) {
  return axes_total(&s->batch) * axes_total(&s->rows) * s->columns.size;
}
static inline int64_t slice_bytes(const schedule *s) {
  return round_up(sum_count(s) * dtype_size(s->sum_type), MEMORY_ALIGNMENT);
}

static inline int64_t packed_step_bytes(const schedule *s) {
  return (int64_t)panel_columns(s) * dtype_size(s->packed_type);
}
static inline int64_t packed_panel_bytes(const schedule *s) {
  return s->block_segments * s->segment_steps * packed_step_bytes(s);
}
static inline int64_t packed_block_bytes(const schedule *s) {
  return s->block_panels * packed_panel_bytes(s);
}

#endif
