// The steps that copy values into parts of their result.
#include "cpu/lower/fused.h"
#include "cpu/lower/places.h"
#include "cpu/lower/small.h"

typedef struct run_copy {
  hlorun_dtype dtype;
  int64_t first, count;
  kir_value to, from;
  kir_value scalar;  // stored everywhere if there is no `from`
} run_copy;

static void describe_run(nest *n, void *context) {
  const run_copy *c = context;
  affine at = affine_shift(nest_axis(n, c->count, AXIS_PARALLEL), c->first);
  nest_add_store(n, c->to, at,
                 c->from ? expr_load(n, c->dtype, c->from, c->first + c->count, at)
                         : expr_given(n, c->dtype, c->scalar));
}

void copy_bytes(lowering *l, kir_value to, kir_value from, int64_t bytes) {
  int64_t words = bytes / 4, rest = bytes % 4;
  if (words > 0) nest_emit(&l->e, describe_run, &(run_copy){HLORUN_U32, 0, words, to, from, 0});
  if (rest > 0)
    nest_emit(&l->e, describe_run, &(run_copy){HLORUN_U8, 4 * words, rest, to, from, 0});
}

void fill_elements(lowering *l, kir_value to, const ir_type *type, kir_value scalar) {
  nest_emit(&l->e, describe_run, &(run_copy){type->dtype, 0, type->count, to, 0, scalar});
}

void lower_reinterpret(lowering *l, const plan_step *step) {
  const slot *from = slot_of(l, step->op->operands[0]);
  slot *to = slot_of(l, step->op->results[0]);
  if (from->unchanging && !to->home.base) {
    to->memory = from->memory;
  } else {
    place_result(l, step, 0);
  }
}

// Copies operand `part` to `start` along the concatenated dimension, or to an update's position.
static void describe_part(nest *n, void *context) {
  const step_context *c = context;
  const ir_op *op = c->step->op;
  const ir_value *part = op->operands[c->part];
  const ir_type *whole = op->results[0]->type;
  fusion f = start_fusion(c->l, n, c->step);
  coordinates at = add_axes(&f, part->type, AXIS_PARALLEL), to = new_coordinates(&f, whole);
  if (!at || !to) return;
  for (int d = 0; d < whole->rank; d++) {
    if (op->opcode == IR_CONCATENATE) {
      to[d] = affine_shift(at[d], d == op->attrs.dimension ? c->start : 0);
    } else {
      int64_t last = whole->dims[d] - part->type->dims[d];
      expr *start = clamped_index(&f, scalar_of(&f, op->operands[2 + d]), last);
      to[d] = affine_add(n, at[d], affine_computed(n, start, last), 1);
    }
  }
  nest_add_store(n, value_address(c->l, op->results[0]), flatten(&f, whole, to),
                 element_at(&f, part, at));
}

static void describe_interleaving(nest *n, void *context) {
  const step_context *c = context;
  const ir_op *op = c->step->op;
  fusion f = start_fusion(c->l, n, c->step);
  affine at = nest_axis(n, op->operands[0]->type->count, AXIS_PARALLEL);
  n->stores_interleave = true;
  for (int i = 0; i < 2; i++)
    nest_add_store(n, value_address(c->l, op->results[0]), affine_add(n, affine_constant(i), at, 2),
                   element_at_flat(&f, op->operands[i], at));
}

void lower_concatenate(lowering *l, const plan_step *step) {
  const ir_op *op = step->op;
  place_result(l, step, 0);
  if (interleaves(op)) {
    nest_emit(&l->e, describe_interleaving, &(step_context){.l = l, .step = step});
    return;
  }
  for (step_context c = {.l = l, .step = step}; c.part < op->operand_count; c.part++) {
    const ir_type *part = op->operands[c.part]->type;
    if (part->count > 0) nest_emit(&l->e, describe_part, &c);
    c.start += part->dims[op->attrs.dimension];
  }
}

void lower_update(lowering *l, const plan_step *step) {
  kir_value result = place_result(l, step, 0);
  if (is_small_type(l->plan, step->op->operands[1]->type)) {
    small_update(l, step->op, result);
  } else {
    nest_emit(&l->e, describe_part, &(step_context){.l = l, .step = step, .part = 1});
  }
}
