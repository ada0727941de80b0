// Orders a block's steps, and joins loops that can share a pass over memory.
#include "cpu/plan/access.h"

enum {
  MAX_STAGE_STEPS = 8,
  MAX_STAGE_OPS = 400,
  MAX_GROUP_STEPS = 24,
  SEARCHED_GROUPS = 4,
  MIN_TILES = 8,
  MIN_TILED_BYTES = 32 << 10,  // less than this stays in the cache without tiles
  MIN_TILE_BYTES = 1 << 10,
  BEST_TILE_BYTES = 8 << 10,
  MAX_TILE_BYTES = 128 << 10,
};

// A group that is still growing, and the small steps that run straight after it.
typedef struct draft {
  plan_group group;
  int64_t max_tiles, bytes;
  LIST(plan_step *) followers;
} draft;

typedef struct scheduler {
  plan *p;
  plan_block *block;
  LIST(draft *) drafts;  // the first is empty, and stands for the start of the block
} scheduler;

static const ir_type *result_type(const plan_step *step) { return step->op->results[0]->type; }

static bool is_loop_nest(const plan_step *step) {
  return step->kind == STEP_MAP || step->kind == STEP_REDUCE;
}

int64_t walked_bytes(const plan_step *step) {
  const ir_op *op = step->op;
  return ir_type_bytes(op->opcode == IR_REDUCE ? op->operands[0]->type : result_type(step));
}

// True if a tile is some whole last dimensions, and a divisor of the one before. Otherwise finding
// an element's coordinates would take divisions.
static bool follows_dimensions(const plan_step *step, int64_t tiles) {
  const ir_type *type = result_type(step);
  int64_t size = type->count / tiles;
  int d = type->rank - 1;
  while (d > 0 && size % type->dims[d] == 0) size /= type->dims[d--];
  return d < 0 || type->dims[d] % size == 0;
}

static bool suits_all(const plan_group *group, const plan_step *joining, int64_t tiles) {
  for (int i = 0; i < group->steps.count; i++)
    if (!follows_dimensions(group->steps.items[i], tiles)) return false;
  return follows_dimensions(joining, tiles);
}

// A divisor of `max_tiles` that gives tiles of a good size, or 0.
static int64_t choose_tiles(const plan_group *group, const plan_step *joining, int64_t max_tiles,
                            int64_t bytes) {
  int64_t row = max_i64(1, bytes / max_tiles);
  if (bytes < MIN_TILED_BYTES || max_tiles < MIN_TILES || row > MAX_TILE_BYTES) return 0;
  int64_t best = max_i64(1, min_i64(BEST_TILE_BYTES / row, max_tiles / MIN_TILES));
  for (int64_t rows = best; rows * row >= MIN_TILE_BYTES; rows--)
    if (max_tiles % rows == 0 && suits_all(group, joining, max_tiles / rows))
      return max_tiles / rows;
  return 0;
}

static plan_step *local_producer(const plan_step *reader, const plan_read *read) {
  return read->value->block == reader->block ? read->value->step : NULL;
}

static bool share_an_input(const plan_step *a, const plan_step *b) {
  for (int i = 0; i < a->reads.count; i++) {
    const plan_value *v = a->reads.items[i].value;
    if (ir_type_bytes(v->value->type) * 4 < walked_bytes(a)) continue;
    for (int j = 0; j < b->reads.count; j++)
      if (b->reads.items[j].value == v) return true;
  }
  return false;
}

// How a step depends on a group.
typedef struct relation {
  int64_t max_tiles;
  int first_stage;  // the earliest in which it could run
  bool related;
} relation;

static relation relate(const plan_step *step, const draft *d) {
  relation r = {greatest_common_divisor(d->max_tiles, result_type(step)->count), 0, false};
  for (int i = 0; i < step->reads.count; i++) {
    const plan_read *read = &step->reads.items[i];
    const plan_step *producer = local_producer(step, read);
    if (!producer || producer->group != &d->group) continue;
    bool same_loop = read->same_index && producer->kind == STEP_MAP;
    r.max_tiles = greatest_common_divisor(r.max_tiles, read->tiles);
    r.first_stage = (int)max_i64(r.first_stage, producer->stage + !same_loop);
    r.related = true;
  }
  for (int i = 0; i < d->group.steps.count && !r.related; i++)
    r.related = share_an_input(step, d->group.steps.items[i]);
  return r;
}

static bool fits_stage(const plan_step *step, const plan_group *group, int stage) {
  int members = 0, ops = step->inlined_ops;
  for (int i = 0; i < group->steps.count; i++) {
    const plan_step *other = group->steps.items[i];
    if (other->stage != stage) continue;
    if (other->kind != STEP_MAP || !ir_type_same_shape(result_type(other), result_type(step)))
      return false;
    members++;
    ops += other->inlined_ops;
  }
  return step->kind == STEP_MAP && members < MAX_STAGE_STEPS && ops <= MAX_STAGE_OPS;
}

static void add_to_group(scheduler *s, draft *d, plan_step *step, int stage) {
  plan_group *group = &d->group;
  step->group = group;
  step->stage = stage;
  group->stage_count = (int)max_i64(group->stage_count, stage + 1);
  if (!LIST_PUSH(s->p->memory, &group->steps, step)) return;
  plan_step **steps = group->steps.items;
  for (int i = group->steps.count - 1; i > 0 && steps[i - 1]->stage > stage; i--) {
    steps[i] = steps[i - 1];
    steps[i - 1] = step;
  }
}

static bool try_to_join(scheduler *s, plan_step *step, draft *d) {
  plan_group *group = &d->group;
  if (group->steps.count == 0 || group->steps.count >= MAX_GROUP_STEPS ||
      !is_loop_nest(group->steps.items[0]))
    return false;
  relation r = relate(step, d);
  if (!r.related) return false;
  int stage = r.first_stage;
  while (stage < group->stage_count && !fits_stage(step, group, stage)) stage++;
  int64_t bytes = max_i64(d->bytes, walked_bytes(step));
  int64_t tiles =
      stage > 0 || group->stage_count > 1 ? choose_tiles(group, step, r.max_tiles, bytes) : 1;
  if (tiles == 0) return false;
  group->tiles = tiles;
  d->max_tiles = r.max_tiles;
  d->bytes = bytes;
  add_to_group(s, d, step, stage);
  return true;
}

static draft *new_draft(scheduler *s) {
  draft *d = ARENA_NEW(s->p->memory, draft);
  if (!d || !LIST_PUSH(s->p->memory, &s->drafts, d)) return NULL;
  d->group = (plan_group){.tiles = 1, .position = s->drafts.count - 1};
  return d;
}

// Small steps run as early as they can, so that they never stand between loops that could join.
static void place_step(scheduler *s, plan_step *step) {
  int last_needed = 0, first_joinable = 0;
  for (int i = 0; i < step->reads.count; i++) {
    const plan_step *producer = local_producer(step, &step->reads.items[i]);
    if (!producer) continue;
    int position = producer->group->position;
    last_needed = (int)max_i64(last_needed, position);
    first_joinable = (int)max_i64(first_joinable, position + (producer->kind == STEP_SMALL));
  }
  if (step->kind == STEP_SMALL) {
    step->group = &s->drafts.items[last_needed]->group;
    (void)LIST_PUSH(s->p->memory, &s->drafts.items[last_needed]->followers, step);
    return;
  }
  int first = (int)max_i64(first_joinable, s->drafts.count - SEARCHED_GROUPS);
  for (int i = first; i < s->drafts.count && is_loop_nest(step); i++)
    if (try_to_join(s, step, s->drafts.items[i])) return;
  draft *d = new_draft(s);
  if (!d) return;
  d->max_tiles = result_type(step)->count;
  d->bytes = is_loop_nest(step) ? walked_bytes(step) : 0;
  add_to_group(s, d, step, 0);
}

static void append_group(scheduler *s, plan_group *group) {
  group->position = s->block->groups.count;
  (void)LIST_PUSH(s->p->memory, &s->block->groups, group);
}

static void append_alone(scheduler *s, plan_step *step) {
  plan_group *group = ARENA_NEW(s->p->memory, plan_group);
  plan_step **steps = arena_copy(s->p->memory, (void *)&step, 1, sizeof(plan_step *));
  if (!group || !steps) return;
  *group = (plan_group){.steps = {steps, 1, 1}, .stage_count = 1, .tiles = 1};
  step->group = group;
  append_group(s, group);
}

static void note_uses(const plan_step *step) {
  for (int i = 0; i < step->reads.count; i++) {
    plan_value *v = step->reads.items[i].value;
    if (v->block != step->block) continue;
    v->last_use = step->group->position;
    value_reach reach = !v->step || v->step->group != step->group ? REACH_MEMORY
                        : v->step->stage != step->stage           ? REACH_TILE
                                                                  : REACH_STAGE;
    if (reach > v->reach) v->reach = reach;
  }
}

void schedule_block(plan *p, plan_block *block) {
  scheduler s = {.p = p, .block = block};
  new_draft(&s);
  for (int i = block->steps.count - 1; i >= 0 && !p->memory->failed; i--) {
    plan_step *step = block->steps.items[i];
    place_step(&s, step);
    for (int r = 0; step->children && r < step->op->region_count; r++)
      schedule_block(p, &step->children[r]);
  }
  for (int i = 0; i < s.drafts.count; i++) {
    draft *d = s.drafts.items[i];
    if (i > 0) append_group(&s, &d->group);
    for (int j = 0; j < d->followers.count; j++) append_alone(&s, d->followers.items[j]);
  }
  append_alone(&s, &block->exit);
  for (int i = 0; i < block->groups.count && !p->memory->failed; i++)
    for (int j = 0; j < block->groups.items[i]->steps.count; j++)
      note_uses(block->groups.items[i]->steps.items[j]);
}
