// Collectives and shardings, as one device sees them. A sharding only says where a value lies, so a
// program with any number of them runs; one whose devices would compute different things does not.
#include "passes/decompose/decompose.h"

static void refuse(const decomposing *d, const char *reason) {
  bool has_name = d->op->opcode == IR_CUSTOM_CALL;
  ir_fail(d->b, HLORUN_UNSUPPORTED,
          "%s %s, but this engine has one device; export the program for one device, or run it "
          "with a PJRT plugin that has several (--plugin)",
          has_name ? d->op->attrs.call.name : ir_opcode_name(d->op->opcode), reason);
}

static bool module_has_several(const decomposing *d, const char *name) {
  return ir_attr_int(ir_attr_get(d->t->source->others, name), 1) > 1;
}

// A list of devices that is empty, or not one of numbers, may stand for all of them.
static bool stays_on_device_zero(const decomposing *d, const char *attribute) {
  const ir_attr *devices = ir_attr_get(d->op->attrs.others, attribute);
  int64_t count = ir_attr_int_count(devices);
  for (int64_t i = 0; i < count && (i == 0 || !devices->splat); i++)
    if (ir_attr_int_at(devices, i) > 0) return false;
  return count > 0 || !(module_has_several(d, "mhlo.num_replicas") ||
                        module_has_several(d, "mhlo.num_partitions"));
}

// With a channel, but without global ids, these ops take in every partition of each listed replica.
static bool spans_partitions(const decomposing *d) {
  ir_opcode opcode = d->op->opcode;
  const ir_attr *others = d->op->attrs.others;
  return (opcode == IR_ALL_REDUCE || opcode == IR_ALL_GATHER || opcode == IR_REDUCE_SCATTER ||
          opcode == IR_COLLECTIVE_REDUCE) &&
         ir_attr_int(ir_attr_get(ir_attr_get(others, "channel_handle"), "handle"), 0) > 0 &&
         !ir_attr_get(others, "use_global_device_ids") &&
         module_has_several(d, "mhlo.num_partitions");
}

static bool keeps_shapes(const decomposing *d) {
  if (d->result_count > d->operand_count) return false;
  for (int i = 0; i < d->result_count; i++)
    if (!ir_type_same_shape(d->operands[i]->type, d->result_types[i])) return false;
  return true;
}

void decompose_collective(const decomposing *d) {
  bool permutes = d->op->opcode == IR_COLLECTIVE_PERMUTE;
  const char *attribute = permutes ? "source_target_pairs" : "replica_groups";
  if (!stays_on_device_zero(d, attribute) || spans_partitions(d) || !keeps_shapes(d)) {
    refuse(d, "exchanges values between several devices");
    return;
  }
  bool gets_nothing =
      permutes && ir_attr_int_count(ir_attr_get(d->op->attrs.others, attribute)) <= 0;
  for (int i = 0; i < d->result_count; i++)
    d->results[i] = gets_nothing ? ir_filled(d->b, d->result_types[i], 0)
                                 : ir_convert(d->b, d->operands[i], d->result_types[i]->dtype);
}

void decompose_process_id(const decomposing *d) {
  bool of_replica = d->op->opcode == IR_REPLICA_ID;
  if (module_has_several(d, of_replica ? "mhlo.num_replicas" : "mhlo.num_partitions"))
    refuse(d, "tells several devices apart");
  d->results[0] = ir_filled(d->b, d->result_types[0], 0);
}

void decompose_manual_computation(const decomposing *d) {
  const ir_region *body = d->op->regions[0];
  bool is_whole = true;
  for (int i = 0; i < body->arg_count; i++)
    is_whole &= ir_type_compatible(body->args[i]->type, d->op->operands[i]->type);
  for (int i = 0; i < body->result_count; i++)
    is_whole &= ir_type_compatible(body->results[i]->type, d->op->results[i]->type);
  value_list results = {0};
  if (!is_whole) {
    refuse(d, "gives each of several devices a part of its values");
  } else if (translate_inline(d->t, body, d->operands, &results)) {
    for (int i = 0; i < results.count; i++) d->results[i] = results.items[i];
  }
}

static bool calls_any(const ir_op *op, const char *const *targets, size_t count) {
  for (size_t i = 0; op->opcode == IR_CUSTOM_CALL && i < count; i++)
    if (strcmp(op->attrs.call.name, targets[i]) == 0) return true;
  return false;
}

bool is_placement_mark(const ir_op *op) {
  static const char *const targets[] = {"Sharding",
                                        "LayoutConstraint",
                                        "MoveToDevice",
                                        "MoveToHost",
                                        "annotate_device_placement",
                                        "xla.sdy.FuncResultSharding",
                                        "xla.sdy.PropagationBarrier",
                                        "xla.sdy.ShardingGroup"};
  return calls_any(op, targets, COUNT_OF(targets));
}

bool is_placement_call(const ir_op *op) {
  static const char *const targets[] = {"SPMDFullToShardShape", "SPMDShardToFullShape",
                                        "xla.sdy.GlobalToLocalShape", "xla.sdy.LocalToGlobalShape"};
  return is_placement_mark(op) || calls_any(op, targets, COUNT_OF(targets));
}

void decompose_placement_call(const decomposing *d) {
  if (!keeps_shapes(d)) refuse(d, "shares a value out among several devices");
  for (int i = 0; i < d->result_count && d->b->status == HLORUN_OK; i++)
    d->results[i] = ir_convert(d->b, d->operands[i], d->result_types[i]->dtype);
}
