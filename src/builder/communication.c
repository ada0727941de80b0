// Tokens, transfers and collective ops.
#include "builder/attributes.h"

enum { DEVICE_TO_DEVICE = 1, DEVICE_TO_HOST = 2, HOST_TO_DEVICE = 3 };  // StableHLO's channel types

hlorun_op hlorun_op_create_token(hlorun_builder *b) {
  BEGIN_OP(b);
  return give_value(b, emit_op(b, IR_AFTER_ALL, 0, NULL, NO_ATTRS));
}

hlorun_op hlorun_op_after_all(hlorun_builder *b, hlorun_ops tokens) {
  BEGIN_OP(b);
  value_list operands = {0};
  take_all_leaves(b, tokens, &operands);
  return give_value(b, emit_op(b, IR_AFTER_ALL, operands.count, operands.items, NO_ATTRS));
}

static hlorun_op receive(hlorun_builder *b, ir_opcode opcode, hlorun_op token, size_t count,
                         const hlorun_result_type *results, ir_attrs attrs) {
  value_list operands = {0};
  take_leaves(b, token, &operands);
  const ir_type **types = take_result_types(b, count, results, 1, false);
  if (!types) return give_value(b, NULL);
  types[count] = ir_token_type();
  const ir_op *op = ir_append(ir(b), &(ir_op_spec){.opcode = opcode,
                                                   .operand_count = operands.count,
                                                   .operands = operands.items,
                                                   .result_count = (int)count + 1,
                                                   .result_types = types,
                                                   .attrs = attrs});
  return op ? give_tuple(b, op->result_count, op->results) : give_value(b, NULL);
}

static hlorun_op transmit(hlorun_builder *b, ir_opcode opcode, hlorun_op x, hlorun_op token,
                          ir_attrs attrs) {
  value_list operands = {0};
  take_all_leaves(b, HLORUN_OPS(x, token), &operands);
  return give_value(b, emit_op(b, opcode, operands.count, operands.items, attrs));
}

static ir_attrs feed_attrs(hlorun_builder *b, const char *name, const char *config) {
  ir_attrs attrs = NO_ATTRS;
  if (config) set_attribute(b, &attrs, name, string_attribute(b, config));
  return attrs;
}

hlorun_op hlorun_op_infeed(hlorun_builder *b, hlorun_op token, const hlorun_result_type *results,
                           size_t result_count, const char *config) {
  BEGIN_OP(b);
  return receive(b, IR_INFEED, token, result_count, results,
                 feed_attrs(b, "infeed_config", config));
}

hlorun_op hlorun_op_outfeed(hlorun_builder *b, hlorun_op x, hlorun_op token, const char *config) {
  BEGIN_OP(b);
  return transmit(b, IR_OUTFEED, x, token, feed_attrs(b, "outfeed_config", config));
}

hlorun_op hlorun_op_recv(hlorun_builder *b, hlorun_op token, const hlorun_result_type *results,
                         size_t result_count, int64_t channel_id, bool is_host_transfer) {
  BEGIN_OP(b);
  ir_attrs attrs = {.channel = {channel_id, is_host_transfer ? HOST_TO_DEVICE : DEVICE_TO_DEVICE,
                                is_host_transfer}};
  return receive(b, IR_RECV, token, result_count, results, attrs);
}

hlorun_op hlorun_op_send(hlorun_builder *b, hlorun_op x, hlorun_op token, int64_t channel_id,
                         bool is_host_transfer) {
  BEGIN_OP(b);
  ir_attrs attrs = {.channel = {channel_id, is_host_transfer ? DEVICE_TO_HOST : DEVICE_TO_DEVICE,
                                is_host_transfer}};
  return transmit(b, IR_SEND, x, token, attrs);
}

static void add_channel(hlorun_builder *b, const hlorun_groups *groups, ir_attrs *attrs) {
  if (groups->use_global_device_ids)
    set_attribute(b, attrs, "use_global_device_ids", (ir_attr){.kind = IR_ATTR_UNIT});
  ir_attr handle;
  ir_attr *fields = groups->channel_id ? list_attribute(b, IR_ATTR_STRUCT, 2, &handle) : NULL;
  if (!fields) return;
  handle.mnemonic = "channel_handle";
  fields[0] = named_attribute("handle", integer_attribute(HLORUN_DTYPE_NONE, groups->channel_id));
  fields[1] = named_attribute("type", integer_attribute(HLORUN_DTYPE_NONE, DEVICE_TO_DEVICE));
  set_attribute(b, attrs, "channel_handle", handle);
}

// Groups hold each id from 0 up once, though a broadcast may skip some. In pairs, each id may be a
// source once and a target once.
static bool check_ids(hlorun_builder *b, ir_opcode opcode, hlorun_ints ids) {
  enum { MOST_PROCESSES = 1 << 16 };
  bool are_pairs = opcode == IR_COLLECTIVE_PERMUTE;
  int64_t limit =
      are_pairs || opcode == IR_COLLECTIVE_BROADCAST ? MOST_PROCESSES : (int64_t)ids.count;
  CHECK(check_list(b, "ids", ids.items, ids.count));
  uint8_t *roles = allocate_scratch(b, (size_t)limit, 1);
  for (size_t i = 0; roles && i < ids.count; i++) {
    int64_t id = ids.items[i];
    int role = are_pairs && i % 2 ? 2 : 1;
    if (id < 0 || id >= limit || roles[id] & role)
      return REFUSE(b, "id %" PRId64 " is repeated, or is not from 0 to %" PRId64, id, limit - 1);
    roles[id] |= role;
  }
  return roles != NULL;
}

// Gives the size of a group.
static int64_t add_groups(hlorun_builder *b, const hlorun_groups *given, ir_opcode opcode,
                          ir_attrs *attrs) {
  static const int64_t only_replica[2];
  bool are_pairs = opcode == IR_COLLECTIVE_PERMUTE;
  hlorun_groups groups;
  TAKE_OPTIONS(b, hlorun_groups, given, &groups);
  if (groups.ids.count == 0) groups.ids = (hlorun_ints){are_pairs ? 2 : 1, only_replica};
  size_t size = groups.group_size ? groups.group_size : groups.ids.count;
  if (are_pairs) size = 2;
  if (groups.ids.count % size != 0)
    REFUSE(b, "%zu ids do not make groups of %zu", groups.ids.count, size);
  if (!check_ids(b, opcode, groups.ids)) return 1;
  int64_t dims[] = {(int64_t)(groups.ids.count / size), (int64_t)size};
  set_attribute(b, attrs, are_pairs ? "source_target_pairs" : "replica_groups",
                integers_attribute(b, 2, dims, groups.ids.items));
  if (groups.use_global_device_ids && groups.channel_id <= 0)
    REFUSE(b, "`use_global_device_ids` needs a positive `channel_id`");
  add_channel(b, &groups, attrs);
  return dims[1];
}

typedef struct collective {
  ir_opcode opcode;
  const hlorun_groups *groups;
  const hlorun_computation *combine;
  // Each is NULL, or an axis that the group's size divides, or multiplies.
  const int64_t *split, *gathered;
} collective;

static int64_t group_result(hlorun_builder *b, int64_t size, int64_t divisor, int64_t factor) {
  if (size == IR_DYNAMIC) return size;
  if (size % divisor != 0)
    REFUSE(b, "a group of %" PRId64 " cannot share a size of %" PRId64, divisor, size);
  return __builtin_mul_overflow(size / divisor, factor, &size) ? INT64_MAX : size;
}

static hlorun_op communicate(hlorun_builder *b, hlorun_op x, collective c) {
  value_list operands = {0};
  const node *inputs = take_leaves(b, x, &operands);
  ir_attrs attrs = NO_ATTRS;
  int64_t size = add_groups(b, c.groups, c.opcode, &attrs);
  int rank = rank_of(first_of(&operands));
  int split = c.split ? take_axis(b, *c.split, rank) : -1,
      gathered = c.gathered ? take_axis(b, *c.gathered, rank) : -1;
  attrs.collective.dimension = c.split ? split : gathered;
  attrs.collective.concat_dimension = gathered;
  attrs.collective.split_count = size;
  ir_region *body = c.combine ? take_region(b, *c.combine) : NULL;
  const ir_type **types = allocate_scratch(b, (size_t)operands.count, sizeof(ir_type *));
  for (int i = 0; types && i < operands.count; i++) {
    const ir_type *type = operands.items[i]->type;
    int64_t dims[IR_MAX_RANK];
    for (int d = 0; d < type->rank; d++)
      dims[d] = group_result(b, type->dims[d], d == split ? size : 1, d == gathered ? size : 1);
    types[i] = type->kind == IR_TENSOR ? ir_with_shape(ir(b), type, type->rank, dims) : type;
  }
  return give_like(b, inputs,
                   ir_append(ir(b), &(ir_op_spec){.opcode = c.opcode,
                                                  .operand_count = operands.count,
                                                  .operands = operands.items,
                                                  .region_count = c.combine != NULL,
                                                  .regions = &body,
                                                  .result_count = operands.count,
                                                  .result_types = types,
                                                  .attrs = attrs}));
}

hlorun_op hlorun_op_all_gather(hlorun_builder *b, hlorun_op x, int64_t axis,
                               const hlorun_groups *groups) {
  BEGIN_OP(b);
  return communicate(b, x, (collective){IR_ALL_GATHER, groups, .gathered = &axis});
}

hlorun_op hlorun_op_all_reduce(hlorun_builder *b, hlorun_op x, hlorun_computation combine,
                               const hlorun_groups *groups) {
  BEGIN_OP(b);
  return communicate(b, x, (collective){IR_ALL_REDUCE, groups, .combine = &combine});
}

hlorun_op hlorun_op_all_to_all(hlorun_builder *b, hlorun_op x, int64_t split_axis,
                               int64_t concat_axis, const hlorun_groups *groups) {
  BEGIN_OP(b);
  return communicate(
      b, x, (collective){IR_ALL_TO_ALL, groups, .split = &split_axis, .gathered = &concat_axis});
}

hlorun_op hlorun_op_collective_broadcast(hlorun_builder *b, hlorun_op x,
                                         const hlorun_groups *groups) {
  BEGIN_OP(b);
  return communicate(b, x, (collective){.opcode = IR_COLLECTIVE_BROADCAST, .groups = groups});
}

hlorun_op hlorun_op_collective_permute(hlorun_builder *b, hlorun_op x, const hlorun_groups *pairs) {
  BEGIN_OP(b);
  return communicate(b, x, (collective){.opcode = IR_COLLECTIVE_PERMUTE, .groups = pairs});
}

hlorun_op hlorun_op_reduce_scatter(hlorun_builder *b, hlorun_op x, hlorun_computation combine,
                                   int64_t axis, const hlorun_groups *groups) {
  BEGIN_OP(b);
  return communicate(b, x,
                     (collective){IR_REDUCE_SCATTER, groups, .combine = &combine, .split = &axis});
}

hlorun_op hlorun_op_partition_id(hlorun_builder *b) {
  BEGIN_OP(b);
  return give_value(b, emit_op(b, IR_PARTITION_ID, 0, NULL, NO_ATTRS));
}

hlorun_op hlorun_op_replica_id(hlorun_builder *b) {
  BEGIN_OP(b);
  return give_value(b, emit_op(b, IR_REPLICA_ID, 0, NULL, NO_ATTRS));
}
