#include "cpu/lower/workspace.h"

#include <string.h>

static void remove_gap(workspace_map *w, int at) {
  workspace_gap *gaps = w->gaps.items;
  memmove(gaps + at, gaps + at + 1, (size_t)(--w->gaps.count - at) * sizeof *gaps);
}

int64_t workspace_take(workspace_map *w, int64_t size) {
  workspace_gap *gaps = w->gaps.items;
  int best = -1, last = w->gaps.count - 1;
  for (int i = 0; i <= last; i++)
    if (gaps[i].size >= size && (best < 0 || gaps[i].size < gaps[best].size)) best = i;
  if (best >= 0) {
    int64_t offset = gaps[best].offset;
    gaps[best] = (workspace_gap){offset + size, gaps[best].size - size};
    if (gaps[best].size == 0) remove_gap(w, best);
    return offset;
  }
  int64_t offset = w->size;
  if (last >= 0 && gaps[last].offset + gaps[last].size == w->size) {
    offset = gaps[last].offset;
    remove_gap(w, last);
  }
  if (size > INT64_MAX / 2 - offset) {
    w->memory->failed = true;
    return 0;
  }
  w->size = offset + size;
  return offset;
}

static void join_with_next(workspace_map *w, int at) {
  workspace_gap *gaps = w->gaps.items;
  if (at < 0 || at + 1 >= w->gaps.count || gaps[at].offset + gaps[at].size != gaps[at + 1].offset)
    return;
  gaps[at].size += gaps[at + 1].size;
  remove_gap(w, at + 1);
}

void workspace_give_back(workspace_map *w, int64_t offset, int64_t size) {
  if (!LIST_PUSH(w->memory, &w->gaps, (workspace_gap){0})) return;
  workspace_gap *gaps = w->gaps.items;
  int at = w->gaps.count - 1;
  for (; at > 0 && gaps[at - 1].offset > offset; at--) gaps[at] = gaps[at - 1];
  gaps[at] = (workspace_gap){offset, size};
  join_with_next(w, at);
  join_with_next(w, at - 1);
}
