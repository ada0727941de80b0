// Vectorized copies between layouts and element types, which transpose in registers where the
// source and the destination are contiguous along different axes.
#ifndef HLORUN_CPU_CONTRACTION_COPY_H
#define HLORUN_CPU_CONTRACTION_COPY_H

#include "cpu/contraction/axes.h"
#include "cpu/kernel/emitter.h"

enum { FROM, TO };  // the arrays of a copy's axes

// Shuffles are cheapest within groups of this many bytes, so transposes work on those.
enum { SHUFFLE_BYTES = 16, MAX_GROUP_LANES = 4 };

// Within each group of `group` lanes, alternates the lower or the upper halves of a and b.
kir_value interleave(kir_builder *k, kir_value a, kir_value b, int group, bool upper);
// Transposes each square of `group` vectors by `group` lanes.
void transpose_groups(kir_builder *k, kir_value *vectors, int group);

// Lines of elements, which are contiguous in the destination, or within each panel of it.
typedef struct plane_copy {
  hlorun_dtype from_type, to_type;
  kir_value from, to;
  kir_value lines, width;
  int64_t fewest_lines;  // that `lines` may be
  int64_t total_width;   // `width` is a multiple of the panel, or the last part of this
  int64_t from_line_stride, from_element_stride, to_line_stride;
  int lanes;
  // Where not 0, the destination is cut into panels of this many elements, which lie this many
  // bytes apart, and the last vector of each line is filled up with zeros.
  int panel_width;
  int64_t panel_stride;
} plane_copy;

void copy_plane(kir_builder *k, const plane_copy *copy);

// A copy of any rank, as planes.
typedef struct box_copy {
  hlorun_dtype from_type, to_type;
  axis_list planes;
  axis lines, width;
} box_copy;

void box_copy_plan(hlorun_dtype from_type, hlorun_dtype to_type, const axis_list *axes,
                   box_copy *out);
double box_copy_cycles(const box_copy *box, const kir_target *target);
double copy_cycles_per_element(int64_t line_stride, int64_t element_stride, int size, int lanes);

// Emits more work for each line of a box while it is in the cache. `offset` is into the
// destination.
typedef struct line_visitor {
  void (*visit)(const void *context, kir_value offset);
  const void *context;
} line_visitor;

// These two share their work among the threads. `after` may be NULL.
void copy_box(const emitter *e, const box_copy *box, kir_value from, kir_value to,
              const line_visitor *after);
void fill_with_zeros(const emitter *e, kir_value to, int64_t bytes);  // a multiple of 64

#endif
