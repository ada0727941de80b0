// Decides which values are stored, going from each block's results back to its arguments. By the
// time a value is reached, all the ways in which steps get at it are known.
#include "cpu/plan/access.h"
#include "passes/effects.h"
#include "passes/loops.h"

enum {
  MAX_FUSED_DEPTH = 200,  // bounds recursion in lowering
  MAX_FUSED_MOVES = 12,
  MAX_MOVED_COPIES = 32,
  MAX_COMPUTED_COPIES = 4,
  MAX_RECOMPUTED_WEIGHT = 12,
  COMPARED_ACCESSES = 32,
};

static void add_access(plan *p, const ir_value *value, plan_access access) {
  plan_value *v = planned(p, value);
  int count = v->accesses.count;
  for (int i = count - 1; i >= 0 && i >= count - COMPARED_ACCESSES; i--) {
    plan_access *known = &v->accesses.items[i];
    if (known->step == access.step && known->path == access.path && access.path != 1) {
      known->depth = (int)max_i64(known->depth, access.depth);
      return;
    }
  }
  (void)LIST_PUSH(p->memory, &v->accesses, access);
}

// The step reads the value wherever it is stored. A splat need not be.
static void need_whole(plan *p, plan_step *step, const ir_value *value) {
  plan_value *v = planned(p, value);
  if (is_splat(v->value) && v->kind != STEP_EVALUATOR) return;
  v->whole = true;
  add_access(p, value, any_access(step));
}

static void need_address(plan *p, plan_step *step, const ir_value *value) {
  plan_value *v = planned(p, value);
  v->whole = v->addressed = true;
  add_access(p, value, any_access(step));
}

// The step is a loop nest, and gets at the value element by element.
static void need_elements(plan *p, const ir_value *value, plan_access access) {
  if (value->type->count > 1 && !is_splat(value)) planned(p, value)->addressed = true;
  add_access(p, value, access);
}

typedef void need_function(plan *p, plan_step *step, const ir_value *value);

static void need_captures(plan *p, plan_step *step, const ir_op *op, need_function *need) {
  value_list captures = {0};
  if (op->region_count == 0 || !op_captures(p->memory, op, &captures)) return;
  for (int i = 0; i < captures.count; i++) need(p, step, captures.items[i]);
}

static void need_operands(plan *p, plan_step *step, need_function *need) {
  for (int i = 0; i < step->op->operand_count; i++) need(p, step, step->op->operands[i]);
}

static void pass_access(plan *p, const ir_op *op, int first_operand, plan_access access) {
  for (int i = first_operand; i < op->operand_count; i++)
    need_elements(p, op->operands[i], access_to_operand(access, op, i));
  need_captures(p, access.step, op, need_whole);
}

static void need_view(plan *p, plan_step *step, const plan_view *view) {
  if (!is_splat(view->base)) need_address(p, step, view->base);
  for (int i = 1; view->window && i < view->window->operand_count; i++)
    need_whole(p, step, view->window->operands[i]);
}

static void need_views(plan *p, plan_step *step) {
  const plan_contraction *c = step->contraction;
  for (int side = 0; side < 2; side++)
    if (c->tiled.packed_bytes[side] == 0) need_view(p, step, &c->operands[side]);
}

static void fuse_children(plan *p, plan_step *step) {
  step->children = ARENA_ARRAY(p->memory, plan_block, step->op->region_count);
  for (int i = 0; step->children && i < step->op->region_count; i++) {
    step->children[i] = (plan_block){.region = step->op->regions[i], .parent = step};
    fuse_block(p, &step->children[i]);
  }
}

// The outer value that a branch's result is, or is an update of. All in the branch is planned.
static const ir_value *outer_origin(const plan *p, const plan_block *branch, int i) {
  const plan_value *v = planned(p, branch->region->results[i]);
  while (v && v->block == branch && !p->memory->failed) {
    const ir_value *source = updated_operand(v->step, v->value->index);
    v = source ? planned(p, source) : NULL;
  }
  return v && !ir_is(v->value, IR_CONSTANT) ? v->value : NULL;
}

static void find_updated_values(plan *p, plan_step *step) {
  const ir_op *op = step->op;
  step->updated = ARENA_ARRAY(p->memory, const ir_value *, op->result_count);
  for (int i = 0; i < op->result_count && !p->memory->failed; i++) {
    for (int r = 0; r < op->region_count && !step->updated[i]; r++) {
      const ir_value *origin = outer_origin(p, &step->children[r], i);
      if (!origin || planned(p, origin)->claimed_by == step) continue;
      planned(p, origin)->claimed_by = step;
      step->updated[i] = origin;
    }
  }
}

static void find_initial_state(plan *p, plan_step *step) {
  const ir_op *op = step->op;
  step->updated = ARENA_ARRAY(p->memory, const ir_value *, op->result_count);
  for (int i = 0; step->updated && i < op->result_count; i++) {
    if (!is_small_type(p, op->results[i]->type) && loop_fills_state(op, i, p->uses)) continue;
    step->updated[i] = op->operands[i];
    need_whole(p, step, op->operands[i]);
  }
}

static void add_step_accesses(plan *p, plan_step *step) {
  const ir_op *op = step->op;
  plan_access own = {.step = step, .tiles = op->results[0]->type->count, .copies = 1};
  switch (step->kind) {
    case STEP_WHILE:
      find_initial_state(p, step);
      fuse_children(p, step);
      break;
    case STEP_CASE:
      need_operands(p, step, need_whole);
      fuse_children(p, step);
      find_updated_values(p, step);
      break;
    case STEP_SMALL:
      if (op->opcode == IR_DYNAMIC_SLICE) need_address(p, step, op->operands[0]);
      need_operands(p, step, need_whole);
      need_captures(p, step, op, need_whole);
      break;
    case STEP_CALL:
    case STEP_EVALUATOR:
    case STEP_FFT:
    case STEP_REINTERPRET:
    case STEP_SORT:
    case STEP_TOP_K:
      need_operands(p, step, need_address);
      need_captures(p, step, op, step->kind == STEP_EVALUATOR ? need_address : need_whole);
      break;
    case STEP_CONTRACTION: need_views(p, step); break;
    case STEP_TRANSPOSE: {
      plan_view view = view_of(p, op->results[0]);
      need_view(p, step, &view);
      break;
    }
    case STEP_UPDATE:
      if (is_small_type(p, op->operands[1]->type)) {
        need_operands(p, step, need_whole);
        break;
      }
      // fall through
    case STEP_SCATTER:
      for (int i = 0; i < op->result_count; i++) need_whole(p, step, op->operands[i]);
      pass_access(p, op, op->result_count, own);
      break;
    case STEP_SELECT_AND_SCATTER:
      need_whole(p, step, op->operands[2]);
      pass_access(p, op, 0, own);
      break;
    default: pass_access(p, op, 0, own); break;
  }
}

static void record_reads(plan *p, plan_block *block, plan_value *v) {
  v->block = block;
  for (int i = 0; i < v->accesses.count; i++) {
    const plan_access *a = &v->accesses.items[i];
    plan_step *step = a->step;
    (void)LIST_PUSH(p->memory, &step->reads, (plan_read){v, a->tiles, a->path == 0});
    while (step->block != block) {
      step = step->block->parent;
      (void)LIST_PUSH(p->memory, &step->reads, (plan_read){v, 1, false});
    }
  }
}

static void add_step(plan *p, plan_block *block, const ir_op *op) {
  const plan_value *first = &p->values[op->results[0]->id];
  plan_step *step = ARENA_NEW(p->memory, plan_step);
  if (!step || !LIST_PUSH(p->memory, &block->steps, step)) return;
  *step =
      (plan_step){.kind = first->kind, .op = op, .block = block, .contraction = first->contraction};
  p->evaluator_steps += step->kind == STEP_EVALUATOR;
  for (int i = 0; i < op->result_count; i++) {
    plan_value *v = &p->values[op->results[i]->id];
    v->step = step;
    record_reads(p, block, v);
  }
  add_step_accesses(p, step);
}

// Ops that cost no more to do in a reader than a load of their result would.
static bool is_free_movement(const ir_op *op) {
  if (op->opcode == IR_TRANSPOSE) {
    ir_ints order = op->attrs.dimensions;
    return order.items[order.count - 1] == order.count - 1;
  }
  return !ir_is_elementwise(op->opcode) && op->opcode != IR_BITCAST_CONVERT &&
         op->opcode != IR_GATHER && op->region_count == 0;
}

// A small part of a value that is updated in place is taken out first, so that the update need
// not copy the whole to keep it for a later reader.
static bool reads_part_of_updated(const plan *p, const ir_op *op) {
  if (op->opcode != IR_SLICE && op->opcode != IR_DYNAMIC_SLICE && op->opcode != IR_GATHER)
    return false;
  const plan_value *source = planned(p, op->operands[0]);
  return source->updated && op->results[0]->type->count * 2 <= source->value->type->count;
}

static bool should_inline(const plan *p, const plan_block *block, const plan_value *v) {
  const ir_op *op = v->value->op;
  if (v->kind != STEP_MAP || v->whole || reads_part_of_updated(p, op)) return false;
  if (op->operand_count == 0) return true;
  int64_t copies = 0;
  bool repeated = false;
  for (int i = 0; i < v->accesses.count; i++) {
    const plan_access *a = &v->accesses.items[i];
    if (a->depth >= MAX_FUSED_DEPTH || a->moves >= MAX_FUSED_MOVES) return false;
    copies += a->copies;
    repeated |= a->repeated || a->step->block != block;
  }
  if (op->opcode == IR_BROADCAST_IN_DIM) return true;
  if (is_free_movement(op)) return copies <= MAX_MOVED_COPIES;
  if (v->accesses.count == 1 && !repeated) return copies <= MAX_COMPUTED_COPIES;
  return ir_is_elementwise(op->opcode) && (v->thin || !repeated) &&
         copies * max_i64(v->weight, 1) <= MAX_RECOMPUTED_WEIGHT;
}

static void inline_op(plan *p, const plan_block *block, const plan_value *v) {
  for (int i = 0; i < v->accesses.count; i++) {
    plan_access access = v->accesses.items[i];
    access.step->inlined_ops++;
    access.repeated |= access.step->block != block;
    pass_access(p, v->value->op, 0, access);
  }
}

// A loop that alone uses a contraction, element for element, becomes its tail.
static bool join_tail(plan *p, const plan_block *block, const plan_value *v) {
  if (v->kind != STEP_CONTRACTION || v->whole || v->accesses.count != 1) return false;
  plan_step *tail = v->accesses.items[0].step;
  if (v->accesses.items[0].path != 0 || tail->kind != STEP_MAP || tail->block != block ||
      tail->op->results[0]->type->dtype != v->value->type->dtype)
    return false;
  tail->kind = STEP_CONTRACTION;
  tail->contraction = v->contraction;
  tail->inlined_ops++;
  need_views(p, tail);
  return true;
}

static void fuse_op(plan *p, plan_block *block, const ir_op *op) {
  plan_value *v = &p->values[op->results[0]->id];
  bool needed = p->runs_effects && has_effect(op);
  for (int i = 0; i < op->result_count; i++)
    needed |= p->values[op->results[i]->id].accesses.count > 0;
  if (!needed) return;
  // A constant lies in memory already, but for a splat whose elements are wanted there.
  if (op->opcode == IR_CONSTANT &&
      !(v->whole && op->attrs.constant.splat && v->value->type->count > 1))
    return;
  if (should_inline(p, block, v)) {
    inline_op(p, block, v);
  } else if (!join_tail(p, block, v)) {
    add_step(p, block, op);
  }
}

void fuse_block(plan *p, plan_block *block) {
  const ir_region *region = block->region;
  block->exit = (plan_step){.kind = STEP_EXIT, .block = block};
  for (int i = 0; i < region->result_count; i++) need_whole(p, &block->exit, region->results[i]);
  for (const ir_op *op = region->last; op && !p->memory->failed; op = op->previous)
    fuse_op(p, block, op);
  for (int i = 0; i < region->arg_count; i++)
    record_reads(p, block, &p->values[region->args[i]->id]);
}
