// Hands out offsets in a call's workspace, reusing the ranges that are given back.
#ifndef HLORUN_CPU_LOWER_WORKSPACE_H
#define HLORUN_CPU_LOWER_WORKSPACE_H

#include "base/arena.h"

typedef struct workspace_gap {
  int64_t offset, size;
} workspace_gap;

typedef struct workspace_map {
  arena *memory;
  LIST(workspace_gap) gaps;  // by offset, never adjacent
  int64_t size;
} workspace_map;

// Sizes are positive multiples of 64.
int64_t workspace_take(workspace_map *w, int64_t size);
void workspace_give_back(workspace_map *w, int64_t offset, int64_t size);

#endif
