// Lowers groups of loops and reductions: one nest for each stage, tile by tile if there are
// several.
#include "cpu/lower/fused.h"
#include "cpu/lower/places.h"
#include "cpu/lower/reductions.h"

typedef struct stage {
  lowering *l;
  plan_step *const *steps;
  int count;
  kir_value tile;
} stage;

// Axes over one tile of the type, which follow its dimensions as far as the tile does.
static affine add_tile_axes(fusion *f, const ir_type *type, kir_value tile) {
  int64_t tiles = f->step->group->tiles, size = type->count / tiles, outer = size;
  int first = type->rank;
  while (first > 0 && outer % type->dims[first - 1] == 0) outer /= type->dims[--first];
  // The tiles within one index of the dimensions further out have an axis of their own.
  kir_builder *k = f->l->e.k;
  int64_t parts = tiles > 1 ? type->dims[first - 1] / outer : 1;
  kir_value within = tiles > 1 ? kir_binary_imm(k, KIR_UREM, tile, parts) : 0;
  f->tile = nest_given_axis(f->n, tiles / parts,
                            tiles > 1 ? kir_binary_imm(k, KIR_UDIV, tile, parts) : 0);
  f->tile = affine_add(f->n, nest_given_axis(f->n, parts, within), f->tile, parts);
  affine flat = affine_add(f->n, nest_axis(f->n, outer, AXIS_PARALLEL), f->tile, outer);
  for (int d = first; d < type->rank; d++)
    flat = affine_add(f->n, nest_axis(f->n, type->dims[d], AXIS_PARALLEL), flat, type->dims[d]);
  return flat;
}

static void store_result(fusion *f, const ir_value *result, affine flat, expr *value) {
  if (slot_of(f->l, result)->memory.base)
    nest_add_store(f->n, value_address(f->l, result), stored_index(f, result, flat), value);
}

static void describe_stage(nest *n, void *context) {
  const stage *s = context;
  const ir_op *op = s->steps[0]->op;
  fusion f = start_fusion(s->l, n, s->steps[0]);
  affine flat = add_tile_axes(&f, op->results[0]->type, s->tile);
  if (s->steps[0]->kind == STEP_REDUCE) {
    describe_reduction(&f, op, flat);
    for (int i = 0; i < n->accumulators.count; i++)
      store_result(&f, op->results[i], flat,
                   expr_convert(n, n->accumulators.items[i].current, op->results[i]->type->dtype));
    return;
  }
  for (int i = 0; i < s->count; i++) {
    const ir_value *result = s->steps[i]->op->results[0];
    store_result(&f, result, flat, element_at_flat(&f, result, flat));
  }
}

static void emit_stages(lowering *l, const plan_group *group, kir_value tile) {
  plan_step *const *steps = group->steps.items;
  for (int first = 0, end = 0; first < group->steps.count; first = end) {
    while (end < group->steps.count && steps[end]->stage == steps[first]->stage) end++;
    stage s = {l, steps + first, end - first, tile};
    (group->stage_count > 1 ? nest_emit_serial : nest_emit)(&l->e, describe_stage, &s);
  }
}

// Gives memory to the results that outlive the group, and to the others an offset in a worker's
// scratch. Returns the size of that.
static int64_t place_results(lowering *l, const plan_group *group) {
  int64_t scratch = 0;
  for (int i = 0; i < group->steps.count; i++) {
    const plan_step *step = group->steps.items[i];
    for (int j = 0; j < step->op->result_count; j++) {
      const ir_value *result = step->op->results[j];
      value_reach reach = planned(l->plan, result)->reach;
      if (reach == REACH_MEMORY) place_result(l, step, j);
      if (reach != REACH_TILE) continue;
      slot_of(l, result)->tiles = group->tiles;
      slot_of(l, result)->memory.offset = scratch;
      scratch += round_up(ir_type_bytes(result->type) / group->tiles, MEMORY_ALIGNMENT);
    }
  }
  return scratch;
}

static void set_scratch(lowering *l, const plan_group *group, kir_value scratch) {
  for (int i = 0; i < group->steps.count; i++) {
    const ir_op *op = group->steps.items[i]->op;
    for (int j = 0; j < op->result_count; j++)
      if (slot_of(l, op->results[j])->tiles > 0) slot_of(l, op->results[j])->memory.base = scratch;
  }
}

static double estimate_cycles(const plan_group *group) {
  double cycles = 0;
  for (int i = 0; i < group->steps.count; i++) {
    const plan_step *step = group->steps.items[i];
    cycles += (double)walked_bytes(step) * (3 + step->inlined_ops) / 64;
  }
  return cycles;
}

void lower_loop_group(lowering *l, const plan_group *group) {
  kir_builder *k = l->e.k;
  scratch_need need = {0, place_results(l, group)};
  if (group->stage_count == 1) {
    emit_stages(l, group, 0);
    return;
  }
  place scratch = take_scratch(l, need);
  emitter_share share = emitter_begin_share(&l->e, group->tiles, estimate_cycles(group));
  set_scratch(l, group, scratch_of_worker(k, place_address(l, scratch), need, share.worker));
  emit_stages(l, group, kir_for(k, share.begin, share.end, 1, 0, NULL));
  kir_end_loop(k, 0, NULL);
  emitter_end_share(&l->e, share);
  release_place(l, &scratch);
}
