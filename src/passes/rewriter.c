#include "passes/rewriter.h"

#include <string.h>

enum { COMPARED_CONSTANT_BYTES = 1024 };  // larger constants are equal only at the same address

void *rewriter_allocate(rewriter *r, int64_t count, size_t size) {
  void *memory = arena_allocate(&r->scratch, (size_t)count, size);
  if (!memory) ir_fail_no_memory(&r->b);
  return memory;
}

static rewrite_scope *home_of(const rewriter *r, const ir_value *value) {
  return value->id < r->homes.count ? r->homes.items[value->id] : NULL;
}

static void set_homes(rewriter *r, int count, ir_value *const *values, rewrite_scope *scope) {
  while (r->homes.count < r->b.module->value_count)
    if (!LIST_PUSH(&r->scratch, &r->homes, NULL)) {
      ir_fail_no_memory(&r->b);
      return;
    }
  for (int i = 0; i < count; i++) r->homes.items[values[i]->id] = scope;
}

ir_region *rewriter_open(rewriter *r, int arg_count, const ir_type *const *arg_types,
                         bool conditional) {
  rewrite_scope *scope = rewriter_allocate(r, 1, sizeof *scope);
  ir_region *region = ir_new_region(&r->b, arg_count, arg_types);
  if (!scope || !region) return NULL;
  *scope = (rewrite_scope){.parent = r->scope,
                           .floor = conditional || !r->scope ? scope : r->scope->floor,
                           .region = region,
                           .depth = r->scope ? r->scope->depth + 1 : 0,
                           .open = true};
  r->scope = scope;
  set_homes(r, arg_count, region->args, scope);
  return r->b.status == HLORUN_OK ? region : NULL;
}

void rewriter_close(rewriter *r, int result_count, ir_value *const *results) {
  ir_set_results(&r->b, r->scope->region, result_count, results);
  r->scope->open = false;
  r->scope = r->scope->parent;
}

static size_t constant_bytes(const ir_op *op) {
  const ir_type *type = op->results[0]->type;
  return (size_t)(op->attrs.constant.splat ? dtype_size(type->dtype) : ir_type_bytes(type));
}

static uint64_t hash_op(const ir_op *op) {
  const ir_type *type = op->results[0]->type;
  uint64_t hash = hash_mix(hash_mix(op->opcode, type->dtype), (uint64_t)type->count);
  for (int i = 0; i < op->operand_count; i++) hash = hash_mix(hash, (uint64_t)op->operands[i]->id);
  if (op->opcode != IR_CONSTANT) return hash_mix(hash, ir_attrs_hash(op->opcode, &op->attrs));
  const uint8_t *bytes = op->attrs.constant.data;
  size_t size = constant_bytes(op);
  if (size > COMPARED_CONSTANT_BYTES) return hash_mix(hash, (uintptr_t)bytes);
  for (size_t i = 0; i < size; i++) hash = hash_mix(hash, bytes[i]);
  return hash;
}

static bool same_constant(const ir_op *a, const ir_op *b) {
  size_t size = constant_bytes(a);
  if (size != constant_bytes(b)) return false;
  return size == 0 || a->attrs.constant.data == b->attrs.constant.data ||
         (size <= COMPARED_CONSTANT_BYTES &&
          memcmp(a->attrs.constant.data, b->attrs.constant.data, size) == 0);
}

static bool can_merge(const ir_op *op) {
  if (op->opcode == IR_CUSTOM_CALL) return false;
  return op->region_count == 0 || (op->region_count == 1 && !is_control_flow(op) &&
                                   region_monoid(op->regions[0]) != IR_OPCODE_COUNT);
}

static bool same_op(const ir_op *a, const ir_op *b) {
  if (a->opcode != b->opcode || a->operand_count != b->operand_count ||
      !ir_type_equal(a->results[0]->type, b->results[0]->type))
    return false;
  for (int i = 0; i < a->operand_count; i++)
    if (a->operands[i] != b->operands[i]) return false;
  if (a->region_count > 0 && region_monoid(a->regions[0]) != region_monoid(b->regions[0]))
    return false;
  return a->opcode == IR_CONSTANT ? same_constant(a, b)
                                  : ir_attrs_equal(a->opcode, &a->attrs, &b->attrs);
}

// The entry that holds an equal op, or the free one where it belongs.
static ir_op **find_entry(const rewriter *r, const ir_op *op) {
  uint64_t mask = (uint64_t)r->table_size - 1, at = hash_op(op) & mask;
  while (r->table[at] && !same_op(r->table[at], op)) at = (at + 1) & mask;
  return &r->table[at];
}

static bool reserve_entry(rewriter *r) {
  if (r->table_used * 2 < r->table_size) return true;
  ir_op **old = r->table;
  int old_size = r->table_size, size = old_size ? old_size * 4 : 256;
  ir_op **table = rewriter_allocate(r, size, sizeof(ir_op *));
  if (!table) return false;
  r->table = table;
  r->table_size = size;
  for (int i = 0; i < old_size; i++)
    if (old[i]) *find_entry(r, old[i]) = old[i];
  return true;
}

static rewrite_scope *deepest_home(const rewriter *r, rewrite_scope *scope, int count,
                                   ir_value *const *values) {
  for (int i = 0; i < count; i++) {
    rewrite_scope *home = home_of(r, values[i]);
    if (home && home->depth > scope->depth) scope = home;
  }
  return scope;
}

static rewrite_scope *choose_scope(rewriter *r, const ir_op *op) {
  if (is_control_flow(op) || may_not_end(op)) return r->scope;
  rewrite_scope *scope = r->scope->floor;
  while (op->opcode == IR_CONSTANT && scope->parent) scope = scope->parent->floor;
  value_list captures = {0};
  if (!can_merge(op) && !op_captures(&r->scratch, op, &captures)) ir_fail_no_memory(&r->b);
  scope = deepest_home(r, scope, captures.count, captures.items);
  return deepest_home(r, scope, op->operand_count, op->operands);
}

// An op with regions is placed after they are closed, so hoisted ops come before their loop.
static ir_value *const *place(rewriter *r, ir_op *op) {
  if (can_merge(op)) {
    if (!reserve_entry(r)) return NULL;
    ir_op **entry = find_entry(r, op);
    if (*entry && is_visible(r, (*entry)->results[0])) return (*entry)->results;
    r->table_used += !*entry;
    *entry = op;
  }
  rewrite_scope *scope = choose_scope(r, op);
  ir_link_last(scope->region, op);
  set_homes(r, op->result_count, op->results, scope);
  return op->results;
}

static ir_value *simplify(rewriter *r, const ir_op *op) {
  switch (op->opcode) {
    case IR_REDUCE: return simplify_reduce(r, op);
    case IR_REDUCE_WINDOW: return simplify_reduce_window(r, op);
    case IR_CONVOLUTION: return simplify_convolution(r, op);
    case IR_SCATTER: return simplify_scatter(r, op);
    default:
      return ir_is_elementwise(op->opcode) ? simplify_elementwise(r, op) : simplify_movement(r, op);
  }
}

ir_value *const *as_results(rewriter *r, ir_value *value) {
  ir_value **results = value ? rewriter_allocate(r, 1, sizeof(ir_value *)) : NULL;
  if (results) *results = value;
  return results;
}

static ir_value *const *apply_rules(rewriter *r, const ir_op *op) {
  if (op->opcode == IR_CONSTANT || op->opcode == IR_CUSTOM_CALL || is_control_flow(op)) return NULL;
  ir_value *const *results = simplify_empty(r, op);
  if (!results) results = separate_reductions(r, op);
  if (!results) results = as_results(r, simplify(r, op));
  return results ? results : fold_constants(r, op);
}

ir_value *const *settle_op(rewriter *r, ir_op *op) {
  if (!op) return NULL;
  r->unsettled.first = r->unsettled.last = op->previous = op->next = NULL;
  ir_value *const *results = apply_rules(r, op);
  if (!results && r->b.status == HLORUN_OK) results = place(r, op);
  return r->b.status == HLORUN_OK ? results : NULL;
}

ir_value *settle_only(rewriter *r, ir_op *op) {
  ir_value *const *results = settle_op(r, op);
  return results ? *results : NULL;
}

bool is_visible(const rewriter *r, const ir_value *settled) { return home_of(r, settled)->open; }

ir_value *settle(rewriter *r, ir_value *value) {
  if (!value || home_of(r, value)) return value;
  ir_value *const *results = settle_op(r, value->op);
  return results ? results[value->index] : NULL;
}

ir_op *op_like(rewriter *r, const ir_op *op, ir_value *const *operands,
               const ir_type *const *result_types) {
  return ir_append_like(&r->b, op, operands, op->regions, result_types);
}

ir_value *reshaped_like(rewriter *r, ir_value *x, const ir_type *shape) {
  return settle(r, ir_reshape(&r->b, x, shape->rank, shape->dims));
}

ir_value *spread_scalar(rewriter *r, ir_value *scalar, const ir_type *shape) {
  return settle(r, ir_broadcast(&r->b, scalar, shape->rank, shape->dims, (ir_ints){0}));
}

ir_value *slice_along(rewriter *r, ir_value *x, int along, int64_t from, int64_t to, int64_t step) {
  if (!x) return NULL;
  int64_t start[IR_MAX_RANK], limit[IR_MAX_RANK], strides[IR_MAX_RANK];
  for (int d = 0; d < x->type->rank; d++) {
    start[d] = d == along ? from : 0;
    limit[d] = d == along ? to : x->type->dims[d];
    strides[d] = d == along ? step : 1;
  }
  return settle(r, ir_slice(&r->b, x, start, limit, strides));
}

bool is_uniform(const ir_value *x) {
  return x->type->count == 1 || is_splat(x) ||
         (ir_is(x, IR_BROADCAST_IN_DIM) && x->op->operands[0]->type->count == 1);
}

ir_value *uniform_scalar(rewriter *r, ir_value *x) {
  const ir_type *scalar = ir_tensor_type(&r->b, x->type->dtype, 0, NULL);
  if (!scalar) return NULL;
  if (is_splat(x)) return settle(r, ir_constant(&r->b, scalar, x->op->attrs.constant.data, true));
  return reshaped_like(r, x->type->count == 1 ? x : x->op->operands[0], scalar);
}
