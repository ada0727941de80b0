// Copies the entry function, inlining calls and taking tuples apart.
#include "ir/build.h"
#include "passes/decompose.h"
#include "passes/passes.h"
#include "passes/regions.h"

enum { MAX_NESTING = 256, MAX_EXPANDED_OPS = 1 << 22 };

// What a source value has become: one value, or the leaves of a tuple.
typedef struct leaves {
  ir_value *const *items;
  int count;
} leaves;

typedef struct expander {
  ir_builder b;
  arena scratch;
  // By source value. No function calls itself, so each call may overwrite its callee's entries.
  leaves *map;
  int nesting, op_count;
} expander;

typedef LIST(const ir_type *) type_list;

static hlorun_status expand_ops(expander *x, const ir_region *source);

static int leaf_count(const ir_type *type) {
  if (type->kind != IR_TUPLE_TYPE) return 1;
  int count = 0;
  for (int i = 0; i < type->member_count; i++) count += leaf_count(type->members[i]);
  return count;
}

static hlorun_status add_leaf_types(expander *x, const ir_type *type, type_list *out) {
  for (int i = 0; i < type->member_count; i++) TRY(add_leaf_types(x, type->members[i], out));
  if (type->kind == IR_TUPLE_TYPE) return HLORUN_OK;
  if (!ir_type_is_static(type))
    return FAIL(x->b.err, HLORUN_UNSUPPORTED, x->b.loc.text,
                "%s has a dynamic shape, which this release cannot run; export the program with "
                "fixed sizes",
                ir_type_to_name(type).text);
  return LIST_PUSH(&x->scratch, out, type) ? HLORUN_OK : FAIL_NO_MEMORY(x->b.err);
}

static hlorun_status leaf_types(expander *x, int count, ir_value *const *values, type_list *out) {
  for (int i = 0; i < count; i++) TRY(add_leaf_types(x, values[i]->type, out));
  return HLORUN_OK;
}

static hlorun_status collect_leaves(expander *x, int count, ir_value *const *values,
                                    value_list *out) {
  for (int i = 0; i < count; i++) {
    leaves mapped = x->map[values[i]->id];
    for (int j = 0; j < mapped.count; j++)
      if (!LIST_PUSH(&x->scratch, out, mapped.items[j])) return FAIL_NO_MEMORY(x->b.err);
  }
  return HLORUN_OK;
}

static void assign_leaves(expander *x, int count, ir_value *const *values, ir_value *const *flat) {
  for (int i = 0, used = 0; i < count; i++) {
    int taken = leaf_count(values[i]->type);
    x->map[values[i]->id] = (leaves){taken > 0 ? flat + used : NULL, taken};
    used += taken;
  }
}

static hlorun_status expand_region(expander *x, const ir_region *source, ir_region **out) {
  type_list types = {0};
  TRY(leaf_types(x, source->arg_count, source->args, &types));
  ir_region *outer = x->b.region;
  *out = x->b.region = ir_new_region(&x->b, types.count, types.items);
  if (!*out) return x->b.status;
  assign_leaves(x, source->arg_count, source->args, (*out)->args);
  TRY(expand_ops(x, source));
  value_list results = {0};
  TRY(collect_leaves(x, source->result_count, source->results, &results));
  ir_set_results(&x->b, *out, results.count, results.items);
  x->b.region = outer;
  return x->b.status;
}

static hlorun_status inline_call(expander *x, const ir_op *op, const value_list *operands) {
  const ir_region *body = op->attrs.call.callee->body;
  assign_leaves(x, body->arg_count, body->args, operands->items);
  TRY(expand_ops(x, body));
  for (int i = 0; i < op->result_count; i++)
    x->map[op->results[i]->id] = x->map[body->results[i]->id];
  return HLORUN_OK;
}

static void take_member(expander *x, const ir_op *op) {
  const ir_value *tuple = op->operands[0];
  int skipped = 0;
  for (int i = 0; i < op->attrs.index; i++) skipped += leaf_count(tuple->type->members[i]);
  ir_value *const *flat = x->map[tuple->id].items;
  assign_leaves(x, 1, op->results, flat ? flat + skipped : NULL);
}

static hlorun_status copy_op(expander *x, const ir_op *op, const value_list *operands) {
  type_list types = {0};
  TRY(leaf_types(x, op->result_count, op->results, &types));
  ir_region **regions = ARENA_ARRAY(&x->scratch, ir_region *, op->region_count);
  if (!regions) return FAIL_NO_MEMORY(x->b.err);
  // An `if` is a case on its predicate, with the false branch first.
  bool is_if = op->opcode == IR_IF;
  for (int i = 0; i < op->region_count; i++)
    TRY(expand_region(x, op->regions[is_if ? 1 - i : i], &regions[i]));
  x->b.loc = op->loc;
  if (is_if && operands->count > 0)
    operands->items[0] = ir_convert(&x->b, operands->items[0], HLORUN_I32);
  ir_op *copy = ir_append(&x->b, &(ir_op_spec){.opcode = is_if ? IR_CASE : op->opcode,
                                               .operand_count = operands->count,
                                               .operands = operands->items,
                                               .region_count = op->region_count,
                                               .regions = regions,
                                               .result_count = types.count,
                                               .result_types = types.items,
                                               .attrs = op->attrs});
  if (copy) assign_leaves(x, op->result_count, op->results, copy->results);
  return x->b.status;
}

static hlorun_status decompose(expander *x, const ir_op *op, const value_list *operands) {
  TRY(leaf_types(x, op->result_count, op->results, &(type_list){0}));
  // The list lasts, so the result can take the place of the first operand.
  operands->items[0] = decompose_op(&x->b, op->opcode, operands->items);
  assign_leaves(x, 1, op->results, operands->items);
  return x->b.status;
}

static hlorun_status expand_op(expander *x, const ir_op *op) {
  x->b.loc = op->loc;
  if (++x->op_count > MAX_EXPANDED_OPS)
    return FAIL(x->b.err, HLORUN_UNSUPPORTED, op->loc.text,
                "the program has more than %d ops once its calls are inlined; write repeated work "
                "as a loop",
                MAX_EXPANDED_OPS);
  if (op->opcode == IR_GET_TUPLE_ELEMENT) {
    take_member(x, op);
    return HLORUN_OK;
  }
  value_list operands = {0};
  TRY(collect_leaves(x, op->operand_count, op->operands, &operands));
  switch (op->opcode) {
    case IR_CALL:
    case IR_COMPOSITE: return inline_call(x, op, &operands);
    case IR_TUPLE:
    case IR_OPTIMIZATION_BARRIER:
      assign_leaves(x, op->result_count, op->results, operands.items);
      return HLORUN_OK;
    case IR_CUSTOM_CALL:
      return FAIL(x->b.err, HLORUN_UNSUPPORTED, op->loc.text,
                  "custom call '%s' is not supported; export a program that does not use it",
                  op->attrs.call.name);
    default: return (decompose_handles(op->opcode) ? decompose : copy_op)(x, op, &operands);
  }
}

static hlorun_status expand_ops(expander *x, const ir_region *source) {
  if (++x->nesting > MAX_NESTING)
    return FAIL(x->b.err, HLORUN_UNSUPPORTED, x->b.loc.text,
                "calls and regions nest more than %d deep; flatten the program", MAX_NESTING);
  for (const ir_op *op = source->first; op; op = op->next) TRY(expand_op(x, op));
  x->nesting--;
  return HLORUN_OK;
}

static hlorun_status expand_entry(expander *x, const ir_module *source, const ir_function *entry) {
  x->map = ARENA_ARRAY(&x->scratch, leaves, source->value_count);
  if (!x->map) return FAIL_NO_MEMORY(x->b.err);
  ir_region *body = NULL;
  TRY(expand_region(x, entry->body, &body));
  ir_add_function(&x->b, entry->name, body);
  return x->b.status;
}

hlorun_status pass_expand(const ir_module *source, const ir_function *entry, ir_module *out,
                          hlorun_error *err) {
  expander x = {.b = {.module = out, .loc = entry->loc, .err = err},
                .scratch = {.allocator = out->memory.allocator}};
  hlorun_status status = expand_entry(&x, source, entry);
  arena_free(&x.scratch);
  return status;
}
