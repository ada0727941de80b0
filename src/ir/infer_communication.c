// Shape inference for tokens, transfers, collectives and sharding.
#include "ir/infer.h"

// The values of a channel's `type`.
enum { BETWEEN_DEVICES = 1, TO_HOST = 2, FROM_HOST = 3 };

static bool check_token(ir_inference *c, const char *name, const ir_type *type) {
  REQUIRE(c, type->kind == IR_TOKEN, "%s must be a token, got %s", name, TYPE_NAME(type));
  return true;
}

static bool check_payload(ir_inference *c, const ir_type *type) {
  REQUIRE(c, type->kind == IR_TENSOR, "only tensors can be transferred, got %s", TYPE_NAME(type));
  return true;
}

static bool check_channel(ir_inference *c, int64_t host_type) {
  bool to_host = c->op->attrs.channel.is_host_transfer;
  int64_t expected = to_host ? host_type : BETWEEN_DEVICES;
  REQUIRE(c, c->op->attrs.channel.type == expected,
          "the channel's type must be %" PRId64 " when is_host_transfer is %s", expected,
          to_host ? "true" : "false");
  return true;
}

bool infer_after_all(ir_inference *c) {
  for (int i = 0; i < c->op->operand_count; i++)
    CHECK(check_token(c, "each operand", operand_type(c, i)));
  return yield_type(c, ir_token_type());
}

bool infer_send(ir_inference *c) {
  int count = c->op->operand_count;
  REQUIRE(c, count > 0, "expected a token as the last operand");
  for (int i = 0; i < count - 1; i++) CHECK(check_payload(c, operand_type(c, i)));
  return check_token(c, "the last operand", operand_type(c, count - 1)) &&
         (c->op->opcode != IR_SEND || check_channel(c, TO_HOST)) && yield_type(c, ir_token_type());
}

bool infer_receive(ir_inference *c) {
  int count = c->spec->result_count;
  REQUIRE(c, c->spec->result_types && count > 0, "expected a token as the last result");
  for (int i = 0; i < count - 1; i++) CHECK(check_payload(c, c->spec->result_types[i]));
  return check_token(c, "the operand", operand_type(c, 0)) &&
         check_token(c, "the last result", c->spec->result_types[count - 1]) &&
         (c->op->opcode != IR_RECV || check_channel(c, FROM_HOST)) && yield_declared(c);
}

bool infer_process_id(ir_inference *c) { return yield_tensor(c, HLORUN_U32, 0, NULL); }

// The size of a group is not always written, so one dimension of each result is as it is declared.
static bool yield_regrouped(ir_inference *c, int index, const char *name) {
  const ir_type *type = operand_type(c, index);
  int64_t dimension = c->op->attrs.collective.dimension;
  CHECK(check_dimension(c, name, dimension, type->rank));
  int64_t before = type->dims[dimension];
  type_draft result;
  start_draft(&result, type);
  if (c->spec->result_types) result.dims[dimension] = result.bounds[dimension] = IR_DYNAMIC;
  CHECK(yield_draft_at(c, index, &result.type));
  const ir_type *made = c->op->results[index]->type;
  int64_t after = made->unranked ? IR_DYNAMIC : made->dims[dimension];
  bool gathers = c->op->opcode == IR_ALL_GATHER;
  REQUIRE(c, before != 0 && (gathers || after != 0), "the size along %s must not be zero", name);
  REQUIRE(c,
          before == IR_DYNAMIC || after == IR_DYNAMIC ||
              (gathers ? after % before : before % after) == 0,
          "%s cannot become %s along %s", TYPE_NAME(type), TYPE_NAME(made), name);
  return true;
}

bool infer_all_gather(ir_inference *c) {
  CHECK(begin_results(c, c->op->operand_count));
  for (int i = 0; i < c->op->operand_count; i++) CHECK(yield_regrouped(c, i, "all_gather_dim"));
  return true;
}

bool infer_reduce_scatter(ir_inference *c) {
  const ir_region *body = c->op->regions[0];
  return check_reducer(c, body, 1) && widen_operands(c, 0, 1, body) && begin_results(c, 1) &&
         yield_regrouped(c, 0, "scatter_dimension");
}

// With has_dynamic_root, the last operand names a root for each of the others.
static bool count_payloads(ir_inference *c, int *count) {
  const ir_attr *dynamic = ir_attr_get(c->op->attrs.others, "has_dynamic_root");
  *count = c->op->operand_count;
  if (!dynamic || !ir_attr_int(dynamic, 1)) return true;
  const ir_type *roots = operand_type(c, --*count);
  REQUIRE(c,
          *count > 0 && roots->dtype == HLORUN_I32 && roots->rank == 1 &&
              ir_dims_compatible(roots->count, *count),
          "expected tensors and then an i32 root for each, got %s last", TYPE_NAME(roots));
  return true;
}

bool infer_all_reduce(ir_inference *c) {
  const ir_region *body = c->op->regions[0];
  int count = 0;
  CHECK(count_payloads(c, &count) && check_reducer(c, body, 1) && begin_results(c, count));
  for (int i = 0; i < count; i++)
    CHECK(widen_operands(c, i, 1, body) && yield_type_at(c, i, operand_type(c, i)));
  return true;
}

bool infer_collective_copy(ir_inference *c) {
  int count = 0;
  CHECK(count_payloads(c, &count) && begin_results(c, count));
  for (int i = 0; i < count; i++) CHECK(yield_type_at(c, i, operand_type(c, i)));
  return true;
}

bool infer_all_to_all(ir_inference *c) {
  int64_t split = c->op->attrs.collective.dimension;
  int64_t joined = c->op->attrs.collective.concat_dimension;
  int64_t count = c->op->attrs.collective.split_count;
  REQUIRE(c, count > 0 && count <= UINT16_MAX, "split_count must be from 1 to 65535, got %" PRId64,
          count);
  CHECK(begin_results(c, c->op->operand_count));
  for (int i = 0; i < c->op->operand_count; i++) {
    const ir_type *type = operand_type(c, i);
    CHECK(check_dimension(c, "split_dimension", split, type->rank) &&
          check_dimension(c, "concat_dimension", joined, type->rank) &&
          check_divisible(c, "the size of the split dimension", type->dims[split], "split_count",
                          count));
    type_draft result;
    start_draft(&result, type);
    result.type.bounds = NULL;
    if (result.dims[split] != IR_DYNAMIC) result.dims[split] /= count;
    if (result.dims[joined] != IR_DYNAMIC) result.dims[joined] *= count;
    CHECK(yield_draft_at(c, i, &result.type));
  }
  return true;
}

bool infer_annotation(ir_inference *c) {
  REQUIRE(c, c->op->attrs.call.name, "it names no op");
  if (c->spec->result_types && c->spec->result_count == 0) return begin_results(c, 0);
  return infer_optimization_barrier(c);
}

// The body sees one device's share of each operand, so only the counts must agree.
bool infer_manual_computation(ir_inference *c) {
  REQUIRE(c, c->spec->result_types, "expected the types of its results");
  return check_region_counts(c, "the body", c->op->regions[0], c->op->operand_count,
                             c->spec->result_count) &&
         yield_declared(c);
}
