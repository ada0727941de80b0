#include "passes/regions.h"

#include "ir/splat.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct capture_search {
  arena *memory;
  value_list used;
  LIST(int) defined;
} capture_search;

static bool note_values(capture_search *s, int used_count, ir_value *const *used, int defined_count,
                        ir_value *const *defined) {
  for (int i = 0; i < used_count; i++)
    if (!LIST_PUSH(s->memory, &s->used, used[i])) return false;
  for (int i = 0; i < defined_count; i++)
    if (!LIST_PUSH(s->memory, &s->defined, defined[i]->id)) return false;
  return true;
}

static bool search_regions(capture_search *s, const ir_op *owner) {
  for (int r = 0; r < owner->region_count; r++) {
    const ir_region *region = owner->regions[r];
    if (!note_values(s, region->result_count, region->results, region->arg_count, region->args))
      return false;
    for (const ir_op *op = region->first; op; op = op->next)
      if (!note_values(s, op->operand_count, op->operands, op->result_count, op->results) ||
          !search_regions(s, op))
        return false;
  }
  return true;
}

static int compare_ids(const void *a, const void *b) { return *(const int *)a - *(const int *)b; }

bool op_captures(arena *memory, const ir_op *op, value_list *out) {
  capture_search s = {.memory = memory};
  if (!search_regions(&s, op)) return false;
  size_t count = (size_t)s.defined.count;
  if (count > 0) qsort(s.defined.items, count, sizeof(int), compare_ids);
  for (int i = 0; i < s.used.count; i++) {
    ir_value *value = s.used.items[i];
    if (count > 0 && bsearch(&value->id, s.defined.items, count, sizeof(int), compare_ids))
      continue;
    if (!LIST_PUSH(memory, out, value)) return false;
  }
  return true;
}

ir_opcode result_monoid(const ir_region *reducer, int i) {
  const ir_op *op = reducer->results[i]->op;
  if (!op || op->operand_count != 2 || !ir_is_commutative(op->opcode)) return IR_OPCODE_COUNT;
  const ir_value *x = reducer->args[i], *y = reducer->args[reducer->arg_count / 2 + i];
  int first = op->operands[0] == x ? 0 : 1;
  return op->operands[first] == x && op->operands[1 - first] == y ? op->opcode : IR_OPCODE_COUNT;
}

ir_opcode region_monoid(const ir_region *region) {
  bool is_one_op = region->arg_count == 2 && region->first && !region->first->next;
  return is_one_op ? result_monoid(region, 0) : IR_OPCODE_COUNT;
}

static double float_identity(ir_opcode monoid) {
  switch (monoid) {
    case IR_MULTIPLY: return 1;
    case IR_MAXIMUM: return -INFINITY;
    case IR_MINIMUM: return INFINITY;
    default: return -0.0;  // adding +0.0 would turn -0.0 into +0.0
  }
}

static int64_t integer_identity(ir_opcode monoid, hlorun_dtype dtype) {
  int64_t all_ones = dtype == HLORUN_BOOL ? 1 : -1;
  int64_t signed_max = INT64_MAX >> (64 - dtype_bits(dtype));
  switch (monoid) {
    case IR_MULTIPLY: return 1;
    case IR_AND: return all_ones;
    case IR_MAXIMUM: return dtype_is_signed(dtype) ? -signed_max - 1 : 0;
    case IR_MINIMUM: return dtype_is_signed(dtype) ? signed_max : all_ones;
    default: return 0;
  }
}

void monoid_identity(ir_opcode monoid, hlorun_dtype dtype, void *element) {
  if (dtype_is_float(dtype)) {
    dtype_store_float(dtype, element, float_identity(monoid));
  } else {
    dtype_store_integer(dtype, element, integer_identity(monoid, dtype));
  }
}

const void *expand_constant(arena *memory, const ir_value *constant) {
  const ir_attrs *attrs = &constant->op->attrs;
  return ir_all_elements(memory, constant->type, attrs->constant.data, attrs->constant.splat);
}

bool may_not_end(const ir_op *op) {
  for (int i = 0; i < op->region_count; i++)
    for (const ir_op *inner = op->regions[i]->first; inner; inner = inner->next)
      if (may_not_end(inner)) return true;
  return op->opcode == IR_WHILE || op->opcode == IR_CUSTOM_CALL;
}

bool any_op(const ir_region *region, bool (*test)(const ir_op *op)) {
  for (const ir_op *op = region->first; op; op = op->next) {
    if (test(op)) return true;
    for (int i = 0; i < op->region_count; i++)
      if (any_op(op->regions[i], test)) return true;
  }
  return false;
}

bool op_has_type(const ir_op *op, bool (*test)(const ir_type *type)) {
  for (int i = 0; i < op->operand_count; i++)
    if (test(op->operands[i]->type)) return true;
  for (int i = 0; i < op->result_count; i++)
    if (test(op->results[i]->type)) return true;
  return false;
}

bool only_moves_elements(ir_opcode opcode) {
  switch (opcode) {
    case IR_BROADCAST_IN_DIM:
    case IR_CONCATENATE:
    case IR_DYNAMIC_SLICE:
    case IR_DYNAMIC_UPDATE_SLICE:
    case IR_GATHER:
    case IR_PAD:
    case IR_RESHAPE:
    case IR_REVERSE:
    case IR_SELECT:
    case IR_SLICE:
    case IR_TRANSPOSE: return true;
    default: return false;
  }
}

bool only_widens(const ir_op *op) {
  if (op->opcode != IR_CONVERT) return false;
  hlorun_dtype from = op->operands[0]->type->dtype, to = op->results[0]->type->dtype;
  if (dtype_size(to) <= dtype_size(from)) return false;
  if (dtype_is_float(from)) return to == HLORUN_F32 || to == HLORUN_F64;
  if (!dtype_is_integer(from)) return false;
  if (dtype_is_float(to)) return dtype_bits(from) <= dtype_mantissa_bits(to) + 1;
  return dtype_is_signed(to) || (dtype_is_integer(to) && !dtype_is_signed(from));
}
