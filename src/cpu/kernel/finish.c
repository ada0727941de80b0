// Turns the builder's nodes into functions: drops dead code, fuses multiply-adds, and numbers what
// is left.
#include "cpu/kernel/nodes.h"

typedef struct finisher {
  kir_builder *k;
  uint32_t *uses;      // of each node; 0 if it is dead
  kir_value *numbers;  // of each node in the function being written; 0 if it has none
  kir_value *pending;  // nodes to visit, and later the sources of the function being written
  int pending_count;
  kir_value swept;          // the node that count_uses has come down to
  kir_value first_fusable;  // into the sum that is being looked at
  kir_insn *insns;
  int insn_count;
} finisher;

static void add_use(finisher *f, kir_value v) {
  if (v && f->uses[v]++ == 0 && v > f->swept) f->pending[f->pending_count++] = v;
}

static void use_operand(finisher *f, kir_value *operand) {
  if (!*operand) return;
  while (kir_node_at(f->k, *operand)->op == NODE_ALIAS) *operand = kir_node_at(f->k, *operand)->a;
  add_use(f, *operand);
}

static void use_operands(finisher *f, kir_node *n) {
  if (n->op == KIR_NOP) return;
  use_operand(f, &n->a);
  use_operand(f, &n->b);
  use_operand(f, &n->c);
  add_use(f, n->scope);
}

// Sweeps backward, which is kind to the cache. Only what an earlier node keeps alive, such as the
// NEXT of a PHI, has to be come back to.
static void count_uses(finisher *f) {
  for (f->swept = f->k->node_count - 1; f->swept > 0; f->swept--) {
    kir_node *n = kir_node_at(f->k, f->swept);
    if (n->flags & NODE_EFFECT) f->uses[f->swept]++;
    if (f->uses[f->swept]) use_operands(f, n);
    while (f->pending_count > 0) use_operands(f, kir_node_at(f->k, f->pending[--f->pending_count]));
  }
}

// Moves one use of *operand to what it negates, if anything.
static bool strip_negation(finisher *f, kir_value *operand) {
  kir_value x = kir_negated_float(f->k, *operand);
  if (!x) return false;
  if (--f->uses[*operand] > 0) f->uses[x]++;
  *operand = x;
  return true;
}

static bool is_fusable(const finisher *f, kir_value v) {
  if (f->uses[v] != 1 || v < f->first_fusable) return false;
  kir_value x = kir_negated_float(f->k, v);
  return x ? is_fusable(f, x) : kir_node_at(f->k, v)->flags & NODE_FUSABLE;
}

// Of two products, the second is fused: in a running sum, the first is there earlier.
static void fuse_multiply_add(finisher *f, kir_node *sum) {
  bool second = is_fusable(f, sum->b);
  if ((!second && !is_fusable(f, sum->a)) || !kir_has_op(f->k, KIR_FMA, sum->type, sum->type))
    return;
  kir_value product = second ? sum->b : sum->a;
  sum->c = second ? sum->a : sum->b;
  if (sum->op == KIR_SUB) sum->imm = second ? KIR_NEGATE_PRODUCT : KIR_NEGATE_ADDEND;
  while (strip_negation(f, &product)) sum->imm ^= KIR_NEGATE_PRODUCT;
  f->uses[product] = 0;
  sum->op = KIR_FMA;
  sum->a = kir_node_at(f->k, product)->a;
  sum->b = kir_node_at(f->k, product)->b;
  if (strip_negation(f, &sum->a)) sum->imm ^= KIR_NEGATE_PRODUCT;
  if (strip_negation(f, &sum->b)) sum->imm ^= KIR_NEGATE_PRODUCT;
  if (strip_negation(f, &sum->c)) sum->imm ^= KIR_NEGATE_ADDEND;
}

static bool is_marker(const kir_node *n) {
  return n->op == KIR_ELSE || n->op == KIR_END_IF || n->op == KIR_END_LOOP;
}

static bool is_written(const finisher *f, kir_value v, const kir_node *n) {
  return n->op != KIR_NOP && f->uses[is_marker(n) ? n->a : v] > 0;
}

static void note_source(finisher *f, kir_value v) {
  const kir_node *n = kir_node_at(f->k, v);
  if (f->numbers[v] || !(kir_node_is_global(n) || n->op == KIR_STACK)) return;
  f->numbers[v] = 1;
  f->pending[f->pending_count++] = v;
}

// Collects the function's sources, and gives an upper bound on its other instructions.
static int survey(finisher *f, const kir_draft *draft) {
  int count = 1 + KIR_MAX_PARAMS;
  for (kir_value v = draft->first; v; v = kir_node_at(f->k, v)->next) {
    const kir_node *n = kir_node_at(f->k, v);
    if (!is_written(f, v, n)) continue;
    note_source(f, n->a);
    note_source(f, n->b);
    note_source(f, n->c);
    count += n->op == KIR_CALL ? 3 : 1;
  }
  return count;
}

static void write_node(finisher *f, kir_value v) {
  const kir_node *n = kir_node_at(f->k, v);
  if (n->op == KIR_CALL) {  // that of kir_call_lanes holds its own arguments
    if (n->a) f->insns[f->insn_count++] = (kir_insn){.op = KIR_ARG, .a = f->numbers[n->a]};
    if (n->b) f->insns[f->insn_count++] = (kir_insn){.op = KIR_ARG, .a = f->numbers[n->b]};
  }
  int operands = kir_operand_count(n->op);
  f->numbers[v] = (kir_value)f->insn_count;
  f->insns[f->insn_count++] = (kir_insn){.op = n->op,
                                         .type = n->type,
                                         .storage = n->storage,
                                         .scale = n->scale,
                                         .a = operands > 0 ? f->numbers[n->a] : 0,
                                         .b = operands > 1 ? f->numbers[n->b] : 0,
                                         .c = operands > 2 ? f->numbers[n->c] : 0,
                                         .imm = is_marker(n) ? 0 : n->imm};
}

static bool write_function(finisher *f, const kir_draft *draft, kir_function *out) {
  int count = survey(f, draft);
  f->insns = arena_allocate_data(f->k->memory,
                                 ((size_t)count + (size_t)f->pending_count) * sizeof(kir_insn));
  if (!f->insns) return false;
  f->insns[0] = (kir_insn){.op = KIR_NOP};
  f->insn_count = 1;
  for (int i = 0; i < KIR_MAX_PARAMS; i++)
    if (f->uses[draft->params[i]]) write_node(f, draft->params[i]);
  for (int i = 0; i < f->pending_count; i++) write_node(f, f->pending[i]);
  for (kir_value v = draft->first; v; v = kir_node_at(f->k, v)->next)
    if (is_written(f, v, kir_node_at(f->k, v))) write_node(f, v);
  while (f->pending_count > 0) f->numbers[f->pending[--f->pending_count]] = 0;
  *out = (kir_function){f->insns, f->insn_count, draft->stack_size};
  return true;
}

static void fuse_multiply_adds(finisher *f) {
  const kir_builder *k = f->k;
  const kir_section *sections = k->sections.items;
  int next = 0;  // the first section that has not ended
  for (kir_value v = 1; v < k->node_count; v++) {
    if (!f->uses[v]) continue;
    while (next < k->sections.count && sections[next].end <= v) next++;
    bool is_inside = next < k->sections.count && sections[next].begin <= v;
    f->first_fusable = is_inside ? sections[next].begin : 0;
    kir_node *n = kir_node_at(k, v);
    if ((n->op == KIR_ADD || n->op == KIR_SUB) && kir_is_float(n->type.element))
      fuse_multiply_add(f, n);
  }
}

hlorun_status kir_finish(kir_builder *k, kir_program *out, hlorun_error *err) {
  kir_return(k, kir_bits(k, kir_scalar(KIR_I32), 0));
  finisher f = {.k = k,
                .uses = ARENA_ARRAY(k->memory, uint32_t, k->node_count),
                .numbers = ARENA_ARRAY(k->memory, kir_value, k->node_count),
                .pending = arena_allocate_data(k->memory, k->node_count * sizeof(kir_value))};
  kir_function *functions = ARENA_ARRAY(k->memory, kir_function, k->functions.count);
  if (kir_failed(k)) return FAIL_NO_MEMORY(err);
  if (kir_depth(k) > 0 || kir_top(k)->single_trips > 0)
    return FAIL(err, HLORUN_INTERNAL_ERROR, NO_LOC, "kernel IR: a loop or a branch is left open");
  k->functions.items[0].first = kir_top(k)->nodes.first;
  count_uses(&f);
  fuse_multiply_adds(&f);
  for (int i = 0; i < k->functions.count; i++)
    if (!write_function(&f, &k->functions.items[i], &functions[i])) return FAIL_NO_MEMORY(err);
  *out = (kir_program){.functions = functions,
                       .externals = k->externals.items,
                       .data = k->data.items,
                       .pool = k->pool.items,
                       .function_count = k->functions.count,
                       .external_count = k->externals.count,
                       .data_count = k->data.count,
                       .pool_size = k->pool.count};
  return HLORUN_OK;
}
