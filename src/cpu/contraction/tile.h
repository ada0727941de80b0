// The innermost loops of a contraction: one tile of sums, over one block of the depth.
#ifndef HLORUN_CPU_CONTRACTION_TILE_H
#define HLORUN_CPU_CONTRACTION_TILE_H

#include "cpu/contraction/schedule.h"

typedef struct tile_place {
  // For each row. Rows past the end of the result repeat the last one.
  kir_address a[MAX_TILE_ROWS], sums[MAX_TILE_ROWS];
  kir_value b;         // the packed panel, or the panel's first column at depth 0
  kir_value prefetch;  // where to start prefetching, if the schedule does
  kir_value first_segment, segment_count;
  kir_value is_first;  // else the sums in memory are added to; 0 if the depth has one block
} tile_place;

void tile_emit(kir_builder *k, const schedule *s, const tile_place *place, int columns);

// How many steps of the run a segment has.
kir_value segment_length(kir_builder *k, const schedule *s, kir_value segment);

// How many sets of sums take turns in a tile of so many, to hide the latency of an addition.
int tile_turns(const schedule *s, int sums);

#endif
