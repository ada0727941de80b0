#include "cpu/lower/nest/walk.h"

static expr *add_variable(nest *n, loop_variable variable) {
  // No nest with this many loops could ever finish, so the reason hardly matters.
  if (n->variable_count == MAX_NEST_VARIABLES) {
    n->memory->failed = true;
    return &n->placeholder;
  }
  variable.atom = expr_new(n, (expr){.kind = EXPR_VARIABLE,
                                     .dtype = HLORUN_I64,
                                     .depends = (uint64_t)1 << n->variable_count,
                                     .bounds = {0, variable.extent - 1}});
  n->variables[n->variable_count++] = variable;
  return variable.atom;
}

affine nest_axis(nest *n, int64_t extent, axis_role role) {
  int axis = n->axis_count++;
  affine index = affine_constant(0);
  while (extent > 1) {
    int64_t stride = 1;
    for (int i = 0; i < n->splits.count; i++) {
      axis_split split = n->splits.items[i];
      if (split.axis == axis && split.stride < extent) stride = max_i64(stride, split.stride);
    }
    expr *atom = add_variable(n, (loop_variable){NULL, role, extent / stride, axis, stride});
    index = affine_add(n, index, affine_of(n, atom), stride);
    extent = stride;
  }
  return index;
}

affine nest_given_axis(nest *n, int64_t extent, kir_value index) {
  affine at = nest_axis(n, extent, AXIS_GIVEN);
  if (at.count > 0) at.terms[0].atom->given = index;
  return at;
}

void nest_request_split(nest *n, const expr *atom, int64_t inner) {
  for (int i = 0; i < n->variable_count; i++) {
    const loop_variable *v = &n->variables[i];
    if (v->atom != atom || v->role == AXIS_GIVEN || (n->newly_split & atom->depends) ||
        v->extent <= inner || v->extent % inner != 0)
      continue;
    if (LIST_PUSH(n->memory, &n->splits, (axis_split){v->axis, v->stride * inner}))
      n->newly_split |= atom->depends;
  }
}

void nest_add_store(nest *n, kir_value address, affine at, expr *value) {
  (void)LIST_PUSH(n->memory, &n->stores, (nest_store){address, at, value});
}

accumulator *nest_add_accumulator(nest *n, expr *initial) {
  expr *current = expr_new(
      n, (expr){.kind = EXPR_ACCUMULATOR, .dtype = initial->dtype, .depends = DEPENDS_ON_STATE});
  if (!LIST_PUSH(n->memory, &n->accumulators, (accumulator){current, initial, current}))
    return NULL;
  return &n->accumulators.items[n->accumulators.count - 1];
}

static void describe_and_emit(const emitter *e, nest_description *describe, void *context,
                              bool may_share) {
  nest n = {0};
  do {
    n = (nest){.memory = e->memory, .splits = n.splits, .monoid = IR_OPCODE_COUNT};
    describe(&n, context);
  } while (n.newly_split && !e->memory->failed);
  if (e->memory->failed) return;
  nest_walk w = {.n = &n, .e = e, .k = e->k, .lanes = 1, .active = 1};
  choose_loops(&w, may_share);
  emit_loops(&w);
}

void nest_emit(const emitter *e, nest_description *describe, void *context) {
  describe_and_emit(e, describe, context, true);
}

void nest_emit_serial(const emitter *e, nest_description *describe, void *context) {
  describe_and_emit(e, describe, context, false);
}

kir_value nest_evaluate(nest *n, kir_builder *k, expr *root, kir_value state, int count) {
  if (n->memory->failed) return state;
  nest_walk w = {.n = n, .k = k, .lanes = kir_type_of(k, state).lanes, .active = count};
  if (w.lanes > 1 && n->variable_count > 0) w.vector = n->variables[n->variable_count - 1].atom;
  bind_given_variables(&w);
  w.bound |= DEPENDS_ON_STATE;
  bind_expr(&w, n->accumulators.items[0].current, state);
  root->needed = true;
  mark_operands(n);
  w.guards_vary = has_open_guard(n, w.vector ? w.vector->depends : 0);
  emit_marked(&w);
  kir_value result = kir_splat(k, root->value, w.lanes);
  forget_from_level(n, 0);
  for (int i = 0; i < n->exprs.count; i++) n->exprs.items[i]->needed = false;
  return result;
}

bool nest_divides_in_lanes(nest *n, expr *root) {
  if (n->memory->failed || n->variable_count == 0) return false;
  uint64_t lanes = n->variables[n->variable_count - 1].atom->depends;
  root->needed = true;
  mark_operands(n);
  bool divides = false;
  for (int i = 0; i < n->exprs.count; i++) {
    expr *e = n->exprs.items[i];
    divides |= e->needed && (e->depends & lanes) &&
               (e->kind == EXPR_QUOTIENT || e->kind == EXPR_REMAINDER);
    e->needed = false;
  }
  return divides;
}
