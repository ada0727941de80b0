// Loops, branches and calls.
//
// For kir_finish, spare operands say what keeps what alive: an opener's c is the opener around it,
// a PHI's b is its NEXT, a LOOP's a is its WHILE, and a RESULT's a and b are its YIELDs. The a of
// an ELSE or an END is the opener that it lives and dies with.
#include "cpu/kernel/nodes.h"

kir_value kir_call(kir_builder *k, kir_external external, kir_element result, int count,
                   const kir_value *args) {
  if (kir_failed(k)) return 0;
  for (int i = 0; i < count; i++)
    kir_append(k, &(kir_node){.op = KIR_ARG, .flags = NODE_EFFECT, .a = args[i]});
  return kir_append(k, &(kir_node){.op = KIR_CALL,
                                   .type = kir_scalar(result),
                                   .flags = NODE_EFFECT,
                                   .imm = kir_external_number(k, external)});
}

void kir_return(kir_builder *k, kir_value status) {
  kir_append(k, &(kir_node){.op = KIR_RETURN, .flags = NODE_EFFECT, .a = status});
}

bool kir_open_scope(kir_builder *k, kir_node opener, bool hoists) {
  if (kir_depth(k) == UINT16_MAX) k->memory->failed = true;
  if (kir_failed(k)) return false;
  opener.c = kir_top(k)->opener;
  kir_scope scope = {.opener = k->node_count,
                     .floor = hoists ? kir_top(k)->floor : kir_depth(k) + 1,
                     .first_carried = k->carried.count,
                     .stack_mark = kir_stack_mark(k)};
  return LIST_PUSH(k->memory, &k->scopes, scope) && kir_append(k, &opener);
}

kir_scope kir_close_scope(kir_builder *k) {
  kir_scope scope = k->scopes.items[--k->scopes.count];
  k->carried.count = scope.first_carried;
  kir_stack_release(k, scope.stack_mark);
  return scope;
}

static kir_value make_phis(kir_builder *k, kir_value initial) {
  const kir_node *n = kir_node_at(k, initial);
  if (n->op != NODE_PAIR)
    return kir_append(k, &(kir_node){.op = KIR_PHI, .type = n->type, .a = initial});
  kir_value low = make_phis(k, n->a);
  return kir_concat(k, low, make_phis(k, n->b));
}

static bool begin_loop(kir_builder *k, kir_node opener, int count, kir_value *state) {
  if (!kir_open_scope(k, opener, true)) return false;
  for (int i = 0; i < count; i++) {
    state[i] = make_phis(k, state[i]);
    if (!LIST_PUSH(k->memory, &k->carried, state[i])) return false;
  }
  return true;
}

kir_value kir_for(kir_builder *k, kir_value begin, kir_value end, int64_t step, int count,
                  kir_value *state) {
  if (kir_failed(k)) return 0;
  int64_t first = 0;
  int64_t limit = 0;
  bool is_known = kir_split_offset(k, begin, &first) == kir_split_offset(k, end, &limit);
  if (is_known && first < limit && (uint64_t)limit - (uint64_t)first <= (uint64_t)step) {
    kir_top(k)->single_trips++;
    return begin;
  }
  kir_node opener = {.op = KIR_FOR, .type = kir_scalar(KIR_I64), .a = begin, .b = end, .imm = step};
  if (!begin_loop(k, opener, count, state)) return 0;
  kir_top(k)->never_runs = is_known && limit <= first;
  return kir_top(k)->opener;
}

void kir_loop(kir_builder *k, int count, kir_value *state) {
  begin_loop(k, (kir_node){.op = KIR_LOOP}, count, state);
}

void kir_while(kir_builder *k, kir_value condition) {
  kir_value test = kir_append(k, &(kir_node){.op = KIR_WHILE, .a = condition});
  if (test) kir_node_at(k, kir_top(k)->opener)->a = test;
}

static void carry_over(kir_builder *k, kir_value phis, kir_value next) {
  kir_node *phi = kir_node_at(k, phis);
  if (phi->op == NODE_PAIR) {
    carry_over(k, phi->a, kir_node_at(k, next)->a);
    carry_over(k, phi->b, kir_node_at(k, next)->b);
  } else if (next == phis || next == phi->a || kir_top(k)->never_runs) {
    phi->op = NODE_ALIAS;
  } else {
    phi->b = kir_append(k, &(kir_node){.op = KIR_NEXT, .a = phis, .b = next});
  }
}

// Once the loop is closed, its PHIs are values of the scope around it.
static kir_value final_value(kir_builder *k, kir_value phis) {
  kir_node *phi = kir_node_at(k, phis);
  if (phi->op == NODE_ALIAS) return phi->a;
  if (phi->op == NODE_PAIR) {
    kir_value low = final_value(k, phi->a);
    return kir_concat(k, low, final_value(k, phi->b));
  }
  phi->depth = (uint16_t)kir_depth(k);
  phi->scope = kir_top(k)->opener;
  return phis;
}

static void drop_effects(kir_builder *k, kir_node_list nodes) {
  for (kir_value v = nodes.first; v; v = kir_node_at(k, v)->next) kir_node_at(k, v)->flags = 0;
}

void kir_end_loop(kir_builder *k, int count, kir_value *state) {
  if (kir_failed(k)) return;
  if (kir_top(k)->single_trips > 0) {
    kir_top(k)->single_trips--;
    return;
  }
  int first = kir_top(k)->first_carried;
  for (int i = 0; i < count; i++)
    state[i] = kir_splat(k, state[i], kir_lanes_of(k, k->carried.items[first + i]));
  for (int i = 0; i < count && !kir_failed(k); i++)
    carry_over(k, k->carried.items[first + i], state[i]);
  if (!kir_append(k, &(kir_node){.op = KIR_END_LOOP, .a = kir_top(k)->opener})) return;
  kir_scope loop = kir_close_scope(k);
  if (loop.never_runs)
    drop_effects(k, loop.nodes);
  else
    kir_splice(k, &kir_top(k)->nodes, loop.nodes);
  for (int i = 0; i < count; i++) state[i] = final_value(k, k->carried.items[first + i]);
}

void kir_if(kir_builder *k, kir_value condition) {
  kir_open_scope(k, (kir_node){.op = KIR_IF, .a = condition}, false);
}

static void yield_parts(kir_builder *k, kir_value value) {
  const kir_node *n = kir_node_at(k, value);
  if (n->op == NODE_PAIR) {
    yield_parts(k, n->a);
    yield_parts(k, n->b);
  } else {
    kir_append(k, &(kir_node){.op = KIR_YIELD, .a = value});
  }
}

// Gives the first YIELD. The others have the numbers after it.
static kir_value yield_all(kir_builder *k, int count, const kir_value *values) {
  kir_value first = k->node_count;
  for (int i = 0; i < count; i++) yield_parts(k, values[i]);
  return first;
}

// Nothing is hoisted out of the second branch, so the first can join the outer scope already.
void kir_else(kir_builder *k, int count, const kir_value *values) {
  if (kir_failed(k)) return;
  kir_value first_yield = yield_all(k, count, values);
  kir_scope branch = kir_close_scope(k);
  kir_splice(k, &kir_top(k)->nodes, branch.nodes);
  kir_open_scope(k, (kir_node){.op = KIR_ELSE, .a = branch.opener, .imm = first_yield}, false);
}

// Takes one YIELD of each branch for each register of `shape`.
static kir_value make_results(kir_builder *k, kir_value shape, kir_value yields[2]) {
  const kir_node *n = kir_node_at(k, shape);
  if (n->op == NODE_PAIR) {
    kir_value low = make_results(k, n->a, yields);
    return kir_concat(k, low, make_results(k, n->b, yields));
  }
  kir_node result = {.op = KIR_RESULT, .type = n->type, .a = yields[0]++, .b = yields[1]++};
  return kir_node_at(k, result.a)->a == shape ? shape : kir_append(k, &result);
}

void kir_end_if(kir_builder *k, int count, kir_value *values) {
  if (kir_node_at(k, kir_top(k)->opener)->op == KIR_IF) kir_else(k, 0, NULL);
  if (kir_failed(k)) return;
  const kir_node *opener = kir_node_at(k, kir_top(k)->opener);
  kir_value yields[2] = {(kir_value)opener->imm, yield_all(k, count, values)};
  kir_append(k, &(kir_node){.op = KIR_END_IF, .a = opener->a});
  kir_scope branch = kir_close_scope(k);
  kir_splice(k, &kir_top(k)->nodes, branch.nodes);
  for (int i = 0; i < count; i++) values[i] = make_results(k, values[i], yields);
}
