// Finds operands as strided views of stored values, and asks for a contraction's tiles.
#include <string.h>

#include "cpu/plan/plan.h"

enum { MAX_VIEW_OPS = 8 };

// Splits and joins dimensions. Only those that follow each other in memory can be joined.
static bool reshape_strides(const ir_type *from, const int64_t *strides, const ir_type *to,
                            int64_t *out) {
  int next = from->rank - 1;
  int64_t left = 1, stride = 0;  // what remains of the current run of memory
  for (int d = to->rank - 1; d >= 0; d--) {
    while (left % to->dims[d] != 0) {
      if (from->dims[next] > 1 && left > 1 && strides[next] != stride * left) return false;
      if (left == 1) stride = strides[next];
      left *= from->dims[next--];
    }
    out[d] = stride;
    stride *= to->dims[d];
    left /= to->dims[d];
  }
  return true;
}

// Turns a view of the op's operand into one of its result.
static bool pass_through(const ir_op *op, plan_view *v) {
  const ir_type *from = op->operands[0]->type, *to = op->results[0]->type;
  const ir_attrs *attrs = &op->attrs;
  int64_t old[IR_MAX_RANK], *strides = v->layout.strides;
  memcpy(old, strides, sizeof old);
  if (op->opcode == IR_RESHAPE) return reshape_strides(from, old, to, strides);
  for (int d = 0; d < to->rank; d++) {
    if (op->opcode == IR_TRANSPOSE) {
      strides[d] = old[attrs->dimensions.items[d]];
    } else if (op->opcode == IR_SLICE) {
      v->offset += attrs->slice.start.items[d] * old[d];
      if (to->dims[d] > 1) strides[d] *= attrs->slice.strides.items[d];
    } else if (op->opcode == IR_BROADCAST_IN_DIM) {
      int source = ir_ints_find(attrs->dimensions, d);
      strides[d] = source >= 0 && from->dims[source] > 1 ? old[source] : 0;
    } else if (ir_ints_contain(attrs->dimensions, d)) {
      v->offset += (to->dims[d] - 1) * old[d];
      strides[d] = -old[d];
    }
  }
  return true;
}

// Also looks through a widening to `wide`.
static void find_view(const plan *p, const ir_value *value, hlorun_dtype wide, int depth,
                      plan_view *out) {
  const ir_op *op = depth < MAX_VIEW_OPS && !p->values[value->id].contraction ? value->op : NULL;
  if (op && (is_view(op) || (value->type->dtype == wide && only_widens(op)))) {
    find_view(p, op->operands[0], wide, depth + 1, out);
    if (!is_view(op) || pass_through(op, out)) return;
  }
  const ir_op *window = ir_is(value, IR_DYNAMIC_SLICE) ? value->op : NULL;
  if (window) value = window->operands[0];
  *out = (plan_view){
      .base = planned(p, value)->value, .window = window, .layout.dtype = value->type->dtype};
  if (is_splat(out->base)) return;
  ir_type_strides(value->type, out->layout.strides);
  out->layout.fixed = !window && !p->packs_nothing && fixed_contents(p, out->base);
}

plan_view view_of(const plan *p, const ir_value *value) {
  plan_view view;
  find_view(p, value, HLORUN_DTYPE_NONE, 0, &view);
  return view;
}

static bool plan_into(const plan *p, plan_contraction *c, const ir_op *transpose) {
  contraction_operand layouts[] = {c->operands[0].layout, c->operands[1].layout};
  c->sums = (transpose ? transpose : c->op)->results[0];
  return contraction_plan(p->memory, p->target, p->threads, c->op, transpose, layouts, &c->tiled);
}

void plan_tiles(plan *p, const ir_op *op) {
  plan_contraction c = {.op = op};
  for (int side = 0; side < 2; side++)
    find_view(p, op->operands[side], op->results[0]->type->dtype, 0, &c.operands[side]);
  if (plan_into(p, &c, NULL))
    p->values[c.sums->id].contraction = arena_copy(p->memory, &c, 1, sizeof c);
}

// A contraction that only a transpose uses may write in its order, if that costs it no more.
bool plan_transposed_tiles(plan *p, const ir_op *transpose) {
  const ir_value *operand = transpose->operands[0];
  const plan_contraction *plain = p->values[operand->id].contraction;
  if (!plain || plain->op != operand->op || p->uses[operand->id] > 1) return false;
  plan_contraction c = *plain;
  if (!plan_into(p, &c, transpose) || c.tiled.cycles > 1.03 * plain->tiled.cycles) return false;
  return (p->values[c.sums->id].contraction = arena_copy(p->memory, &c, 1, sizeof c)) != NULL;
}
