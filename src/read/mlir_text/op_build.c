// From the text of an op to ops of the graph.
#include "ir/verify.h"
#include "read/mlir_text/op.h"

static bool append(parser *p, const op_text *op, ir_value *const **results) {
  static const ir_type *const no_types[1];
  ir_op *made = ir_append(
      &p->b,
      &(ir_op_spec){.opcode = op->kind.opcode,
                    .operand_count = op->operands.count,
                    .region_count = op->regions.count,
                    .result_count = op->result_types.count,
                    .operands = op->operands.items,
                    .regions = op->regions.items,
                    .result_types = op->result_types.items ? op->result_types.items : no_types,
                    .attrs = op->attrs});
  CHECK(made);
  *results = made->results;
  return true;
}

static bool check_arity(parser *p, const op_text *op, int operand_count) {
  if (op->operands.count == operand_count && op->result_types.count == 1) return true;
  return INVALID(p, op->name.start, "%.*s takes %s and gives one result", SPAN_ARGS(op->name),
                 operand_count == 1 ? "one operand" : "two operands");
}

static bool build_identity(parser *p, const op_text *op, ir_value *const **results) {
  CHECK(check_arity(p, op, 1));
  const ir_type *type = op->operands.items[0]->type;
  *results = op->operands.items;
  return ir_type_equal(type, op->result_types.items[0]) ||
         INVALID(p, op->name.start, "expected result type %s, got %s", TYPE_NAME(type),
                 TYPE_NAME(op->result_types.items[0]));
}

static bool build_dot(parser *p, op_text *op, ir_value *const **results) {
  static const int64_t dimensions[] = {0, 1};
  CHECK(check_arity(p, op, 2));
  for (int i = 0; i < 2; i++) {
    const ir_type *type = op->operands.items[i]->type;
    if (type->rank != 1 && type->rank != 2)
      return INVALID(p, op->name.start, "dot: expected a vector or a matrix, got %s",
                     TYPE_NAME(type));
  }
  op->attrs.dot.lhs_contracting = (ir_ints){1, &dimensions[op->operands.items[0]->type->rank - 1]};
  op->attrs.dot.rhs_contracting = (ir_ints){1, dimensions};
  return append(p, op, results);
}

static bool build_broadcast(parser *p, op_text *op, ir_value *const **results) {
  CHECK(check_arity(p, op, 1));
  const ir_type *from = op->operands.items[0]->type;
  const ir_type *to = op->result_types.items[0];
  // The pretty form notes its sizes under the name of broadcast_in_dim's field.
  if (!accept_attribute(p, &op->attributes, "broadcast_sizes") &&
      !accept_attribute(p, &op->attributes, "broadcast_dimensions"))
    return INVALID(p, op->name.start, "broadcast: the attribute 'broadcast_sizes' is missing");
  ir_ints sizes;
  CHECK(parse_integers(p, &sizes));
  bool fits = to->rank - from->rank == sizes.count;
  for (int d = 0; fits && d < to->rank; d++)
    fits = ir_dims_compatible(to->dims[d],
                              d < sizes.count ? sizes.items[d] : from->dims[d - sizes.count]);
  if (!fits)
    return INVALID(p, op->name.start,
                   "broadcast: expected the sizes and then the shape of %s, got %s",
                   TYPE_NAME(from), TYPE_NAME(to));
  int64_t map[IR_MAX_RANK];
  for (int d = 0; d < from->rank; d++) map[d] = sizes.count + d;
  op->attrs.dimensions = (ir_ints){from->rank, map};
  return append(p, op, results);
}

static bool build_square(parser *p, op_text *op, ir_value *const **results) {
  CHECK(check_arity(p, op, 1));
  ir_value *x = op->operands.items[0];
  return PUSH(p, &op->operands, x) && append(p, op, results);
}

static bool build_constant(parser *p, op_text *op, ir_value *const **results) {
  if (!accept_attribute(p, &op->attributes, "value"))
    return INVALID(p, op->name.start, "constant: the attribute 'value' is missing");
  dense_value value;
  CHECK(parse_dense(p, &p->b.module->memory, &value));
  op->attrs.constant.data = value.data;
  op->attrs.constant.splat = value.splat;
  CHECK(append(p, op, results));
  const ir_value *result = (*results)[0];
  if (!ir_type_equal(result->type, value.type))
    return INVALID(p, op->name.start, "constant: expected result type %s, got %s",
                   TYPE_NAME(value.type), TYPE_NAME(result->type));
  return !value.resource.start ||
         PUSH(p, &p->resource_uses, (reference){result->op, value.resource});
}

// The graph takes signedness from the operands, so a comparison must not ask for the other one.
static bool check_signedness(parser *p, const op_text *op) {
  if (op->operands.count == 0 || !accept_attribute(p, &op->attributes, "compare_type")) return true;
  const ir_type *type = op->operands.items[0]->type;
  span name;
  CHECK(parse_enumerator(p, &name));
  if (!dtype_is_integer(type->dtype) ||
      !span_is(name, dtype_is_signed(type->dtype) ? "UNSIGNED" : "SIGNED"))
    return true;
  return INVALID(p, name.start, "compare: %.*s does not suit %s", SPAN_ARGS(name), TYPE_NAME(type));
}

static bool check_largest(parser *p, const attribute_list *attributes) {
  bool largest = true;
  CHECK(!accept_attribute(p, attributes, "largest") || parse_bool(p, &largest));
  return largest || UNSUPPORTED(p, find_attribute(attributes, "largest"),
                                "top_k with largest = false is not supported yet");
}

// The callee may be defined further on, so the call is first built against a stand-in with the
// signature that the call shows. resolve_calls then checks it against the real one.
static bool build_call(parser *p, op_text *op, span callee, ir_value *const **results) {
  ir_builder scratch = {.module = &p->scratch, .err = p->b.err};
  ir_region *returned = ir_new_region(&scratch, op->result_types.count, op->result_types.items);
  CHECK(ALLOCATED(p, returned));
  ir_region body = {.arg_count = op->operands.count,
                    .args = op->operands.items,
                    .result_count = returned->arg_count,
                    .results = returned->args};
  op->attrs.call.callee = &(ir_function){.name = "", .body = &body};
  CHECK(append(p, op, results));
  return PUSH(p, &p->calls, (reference){p->b.region->last, callee});
}

bool resolve_calls(parser *p) {
  for (int i = 0; still_ok(p) && i < p->calls.count; i++) {
    reference call = p->calls.items[i];
    call.op->attrs.call.callee = name_table_get(&p->functions, call.name);
    if (!call.op->attrs.call.callee)
      return INVALID(p, call.name.start - 1, "the function @%.*s is not defined",
                     SPAN_ARGS(call.name));
    p->b.status = ir_verify_op(call.op, &p->scratch, p->b.err);
  }
  return still_ok(p);
}

// Custom calls and composites in which exporters wrap an op that the graph has.
static const struct {
  const char *name;
  ir_opcode wrapper;
  op_kind kind;
} wrapped_ops[] = {
    {"chlo.erf", IR_COMPOSITE, {IR_ERF, FORM_PLAIN}},
    {"chlo.top_k", IR_COMPOSITE, {IR_TOP_K, FORM_PLAIN}},
    {"mhlo.erf", IR_CUSTOM_CALL, {IR_ERF, FORM_PLAIN}},
    {"mhlo.tan", IR_CUSTOM_CALL, {IR_TAN, FORM_PLAIN}},
    {"mhlo.topk", IR_CUSTOM_CALL, {IR_TOP_K, FORM_PLAIN}},
    {"Sharding", IR_CUSTOM_CALL, {IR_OPCODE_COUNT, FORM_IDENTITY}},
};

// One with further operands or dynamic shapes stays wrapped.
static bool unwrap(parser *p, op_text *op) {
  if (op->operands.count != 1 || op->result_types.count == 0) return true;
  const ir_type *result = op->result_types.items[0];
  for (size_t i = 0; i < COUNT_OF(wrapped_ops); i++) {
    if (wrapped_ops[i].wrapper != op->kind.opcode ||
        strcmp(wrapped_ops[i].name, op->attrs.call.name) != 0 || !ir_type_is_static(result))
      continue;
    op->kind = wrapped_ops[i].kind;
    if (op->kind.opcode != IR_TOP_K) return true;
    op->attrs.k = result->rank > 0 ? result->dims[result->rank - 1] : 0;
    return !accept_attribute(p, &op->attributes, "mhlo.attributes") ||
           parse_dictionary(p, &op->attributes);
  }
  return true;
}

static bool build_plain(parser *p, op_text *op, ir_value *const **results) {
  ir_convolution convolution;
  span callee = {0};
  ir_opcode opcode = op->kind.opcode;
  if (opcode == IR_CONVOLUTION) op->attrs.convolution = memset(&convolution, 0, sizeof convolution);
  if (opcode == IR_SORT) op->attrs.sort.dimension = -1;
  CHECK(op->has_attrs ||
        read_fields(p, op->name.start, opcode, &op->attributes, &op->attrs, &callee));
  if (opcode == IR_COMPOSITE || opcode == IR_CUSTOM_CALL) CHECK(unwrap(p, op));
  if (op->kind.form == FORM_IDENTITY) return build_identity(p, op, results);
  switch (op->kind.opcode) {
    case IR_CALL:
    case IR_COMPOSITE: return build_call(p, op, callee, results);
    case IR_COMPARE: return check_signedness(p, op) && append(p, op, results);
    case IR_CONSTANT: return build_constant(p, op, results);
    case IR_TOP_K: return check_largest(p, &op->attributes) && append(p, op, results);
    default: return append(p, op, results);
  }
}

bool build_op(parser *p, op_text *op, ir_value *const **results) {
  switch (op->kind.form) {
    case FORM_IDENTITY: return build_identity(p, op, results);
    case FORM_DOT: return build_dot(p, op, results);
    case FORM_BROADCAST: return build_broadcast(p, op, results);
    case FORM_SQUARE: return build_square(p, op, results);
    default: return build_plain(p, op, results);
  }
}
