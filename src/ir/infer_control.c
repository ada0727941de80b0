// Shape inference for calls, control flow and tuples.
#include "ir/infer.h"

bool check_types_of(ir_inference *c, const char *noun, const char *owner, int count,
                    ir_value *const *values, ir_value *const *expected) {
  for (int i = 0; i < count; i++)
    REQUIRE(c, ir_type_compatible(values[i]->type, expected[i]->type),
            "%s %d of %s must be %s, got %s", noun, i, owner, TYPE_NAME(expected[i]->type),
            TYPE_NAME(values[i]->type));
  return true;
}

static bool yield_types_of(ir_inference *c, int count, ir_value *const *values) {
  CHECK(begin_results(c, count));
  for (int i = 0; i < count; i++) CHECK(yield_type_at(c, i, values[i]->type));
  return true;
}

bool infer_call(ir_inference *c) {
  const ir_op *op = c->op;
  const ir_function *callee = op->attrs.call.callee;
  REQUIRE(c, callee && (op->opcode == IR_CALL || op->attrs.call.name), "it names no function");
  const ir_region *body = callee->body;
  REQUIRE(c, op->operand_count == body->arg_count,
          "expected an operand count of %d for @%s, got %d", body->arg_count, callee->name,
          op->operand_count);
  return check_types_of(c, "argument", callee->name, body->arg_count, op->operands, body->args) &&
         yield_types_of(c, body->result_count, body->results);
}

bool infer_custom_call(ir_inference *c) {
  REQUIRE(c, c->op->attrs.call.name, "it names no target");
  return yield_declared(c);
}

// What holds for result `index` whichever branch is taken.
static bool yield_joined(ir_inference *c, int index) {
  const ir_type *first = c->op->regions[0]->results[index]->type;
  if (first->kind != IR_TENSOR) return yield_type_at(c, index, first);
  type_draft joined;
  start_draft(&joined, first);
  for (int i = 0; i < c->op->region_count; i++) {
    const ir_type *type = c->op->regions[i]->results[index]->type;
    if (c->spec->result_types) CHECK(yield_type_at(c, index, type));
    joined.type.unranked |= type->unranked;
    for (int d = 0; !joined.type.unranked && d < first->rank; d++) {
      if (ir_type_limit(type, d) != ir_type_limit(first, d)) joined.bounds[d] = IR_DYNAMIC;
      joined.dims[d] = min_i64(joined.dims[d], type->dims[d]);
    }
  }
  if (joined.type.unranked) joined.type.rank = 0;
  return yield_draft_at(c, index, &joined.type);
}

static bool yield_branches(ir_inference *c) {
  REQUIRE(c, c->op->region_count > 0, "expected at least one branch");
  const ir_region *first = c->op->regions[0];
  for (int i = 0; i < c->op->region_count; i++) {
    const ir_region *branch = c->op->regions[i];
    CHECK(check_region_counts(c, "each branch", branch, 0, first->result_count));
    CHECK(check_types_of(c, "result", "each branch", first->result_count, branch->results,
                         first->results));
  }
  CHECK(begin_results(c, first->result_count));
  for (int i = 0; i < first->result_count; i++) CHECK(yield_joined(c, i));
  return true;
}

bool infer_case(ir_inference *c) {
  return check_scalar(c, "the index", operand_type(c, 0), HLORUN_I32) && yield_branches(c);
}

bool infer_if(ir_inference *c) {
  return check_scalar(c, "the predicate", operand_type(c, 0), HLORUN_BOOL) && yield_branches(c);
}

bool infer_while(ir_inference *c) {
  int count = c->op->operand_count;
  ir_value *const *state = c->op->operands;
  const ir_region *condition = c->op->regions[0];
  const ir_region *body = c->op->regions[1];
  return check_region_counts(c, "the condition", condition, count, 1) &&
         check_types_of(c, "argument", "the condition", count, condition->args, state) &&
         check_scalar(c, "the condition's result", condition->results[0]->type, HLORUN_BOOL) &&
         check_region_counts(c, "the body", body, count, count) &&
         check_types_of(c, "argument", "the body", count, body->args, state) &&
         check_types_of(c, "result", "the body", count, body->results, state) &&
         yield_types_of(c, count, state);
}

bool infer_optimization_barrier(ir_inference *c) {
  return yield_types_of(c, c->op->operand_count, c->op->operands);
}

bool infer_get_tuple_element(ir_inference *c) {
  const ir_type *tuple = operand_type(c, 0);
  int64_t index = c->op->attrs.index;
  REQUIRE(c, tuple->kind == IR_TUPLE_TYPE, "expected a tuple, got %s", TYPE_NAME(tuple));
  REQUIRE(c, index >= 0 && index < tuple->member_count, "%s has no element %" PRId64,
          TYPE_NAME(tuple), index);
  return yield_type(c, tuple->members[index]);
}

bool infer_tuple(ir_inference *c) {
  int count = c->op->operand_count;
  const ir_type **members = ir_allocate(c->b, (size_t)count, sizeof(ir_type *));
  CHECK(members);
  for (int i = 0; i < count; i++) members[i] = operand_type(c, i);
  return yield_type(c, ir_tuple_type(c->b, count, members));
}
