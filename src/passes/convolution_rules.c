// Rules for convolution.
#include <string.h>

#include "passes/rewriter.h"

enum { MAX_PHASES = 64, MIN_SPLIT_ELEMENTS = 256 };

static bool can_split(const ir_window *w, int i) {
  return w->base_dilations.items[i] > 1 && w->strides.items[i] == 1 &&
         w->window_dilations.items[i] == 1;
}

// The spatial dimension to split first, or -1.
static int dimension_to_split(const ir_op *op) {
  const ir_window *w = &op->attrs.convolution->window;
  int64_t phases = 1;
  int chosen = -1;
  for (int i = 0; i < w->sizes.count; i++) {
    if (!can_split(w, i)) continue;
    if (w->base_dilations.items[i] > MAX_PHASES / phases) return -1;
    phases *= w->base_dilations.items[i];
    chosen = i;
  }
  const ir_type *type = op->results[0]->type;
  return type->count >= MIN_SPLIT_ELEMENTS && type->rank < IR_MAX_RANK ? chosen : -1;
}

static void set_entry(ir_ints *list, int i, int64_t value, int64_t *room) {
  memcpy(room, list->items, (size_t)list->count * sizeof *room);
  room[i] = value;
  list->items = room;
}

// The results at `phase`, `phase + step` and so on along spatial dimension `i`, as a `type`. Each
// meets the input's elements with the same one in `step` of the taps.
static ir_value *convolve_phase(rewriter *r, const ir_op *op, int i, int64_t phase,
                                const ir_type *type) {
  ir_convolution c = *op->attrs.convolution;
  ir_window *w = &c.window;
  int64_t step = w->base_dilations.items[i], size = w->sizes.items[i];
  int64_t shift = w->padding_low.items[i] - phase, low = floor_div(shift, step);
  int64_t first = shift - low * step, taps = ceil_div(size - first, step);
  if (taps <= 0) return settle(r, ir_filled(&r->b, type, 0));
  if (w->reversal.items[i]) first = (size - 1 - first) % step;
  int64_t high = type->dims[c.output.spatial.items[i]] + taps - 1 - low -
                 op->operands[0]->type->dims[c.input.spatial.items[i]];
  int64_t room[4][IR_MAX_RANK];
  set_entry(&w->sizes, i, taps, room[0]);
  set_entry(&w->base_dilations, i, 1, room[1]);
  set_entry(&w->padding_low, i, low, room[2]);
  set_entry(&w->padding_high, i, high, room[3]);
  ir_op part = *op;
  part.attrs.convolution = &c;
  ir_value *operands[] = {
      op->operands[0],
      slice_along(r, op->operands[1], (int)c.kernel.spatial.items[i], first, size, step)};
  return settle_only(r, op_like(r, &part, operands, &type));
}

// A dilated input, as in a transposed convolution or the gradient of a strided one, is mostly
// zeros. Convolving each phase apart, and interleaving the results, multiplies none of them.
ir_value *simplify_convolution(rewriter *r, const ir_op *op) {
  int i = dimension_to_split(op);
  if (i < 0) return NULL;
  const ir_type *type = op->results[0]->type;
  int along = (int)op->attrs.convolution->output.spatial.items[i];
  int64_t step = op->attrs.convolution->window.base_dilations.items[i];
  int64_t dims[IR_MAX_RANK], apart[IR_MAX_RANK];
  for (int d = 0; d < type->rank; d++)
    apart[d + (d > along)] = dims[d] = d == along ? ceil_div(type->dims[d], step) : type->dims[d];
  apart[along + 1] = 1;
  const ir_type *part = ir_tensor_type(&r->b, type->dtype, type->rank, dims);
  if (!part) return NULL;
  ir_value *phases[MAX_PHASES];
  for (int phase = 0; phase < step; phase++)
    phases[phase] =
        settle(r, ir_reshape(&r->b, convolve_phase(r, op, i, phase, part), type->rank + 1, apart));
  ir_value *all = settle_only(r, ir_append(&r->b, &(ir_op_spec){.opcode = IR_CONCATENATE,
                                                                .operand_count = (int)step,
                                                                .operands = phases,
                                                                .attrs.dimension = along + 1}));
  dims[along] *= step;
  all = settle(r, ir_reshape(&r->b, all, type->rank, dims));
  return slice_along(r, all, along, 0, type->dims[along], 1);
}
