// Gives sites to the calls that leave the program.
#include <stdio.h>

#include "calls/check.h"
#include "passes/calls/calls.h"

bool refuse_call(const decomposing *d, const char *format, ...) {
  char why[512];
  va_list args;
  va_start(args, format);
  (void)vsnprintf(why, sizeof why, format, args);
  va_end(args);
  return ir_fail(d->b, HLORUN_INVALID_INPUT, "custom call '%s': %s", d->op->attrs.call.name, why);
}

call_site *new_site(ir_builder *b, call_kind kind, const char *target, int input_count,
                    int output_count) {
  call_site *site = ir_allocate(b, 1, sizeof *site);
  int *aliases = ir_allocate(b, (size_t)output_count, sizeof(int));
  const hlorun_tensor_info **tensors =
      ir_allocate(b, (size_t)input_count + (size_t)output_count, sizeof(hlorun_tensor_info *));
  if (!site || !aliases || !tensors) return NULL;
  for (int i = 0; i < output_count; i++) aliases[i] = -1;
  *site = (call_site){.kind = kind,
                      .target = target,
                      .loc = b->loc,
                      .input_count = input_count,
                      .output_count = output_count,
                      .tensors = tensors,
                      .aliased_inputs = aliases};
  return site;
}

static const hlorun_tensor_info *describe(ir_builder *b, const ir_type *type) {
  hlorun_tensor_info *info = ir_allocate(b, 1, sizeof *info);
  if (!info) return NULL;
  *info = (hlorun_tensor_info){.name = "", .dims = type->dims};
  if (type == token_stand_in()) return info;
  info->dtype = type->dtype;
  info->rank = type->rank;
  info->byte_size = (size_t)ir_type_bytes(type);
  return info;
}

ir_op *append_call(ir_builder *b, call_site *site, const array *inputs,
                   const ir_type *const *output_types, bool has_side_effect) {
  if (!site) return NULL;
  const ir_type *nothing = token_stand_in();
  ir_op *op = ir_append(
      b,
      &(ir_op_spec){
          .opcode = IR_CUSTOM_CALL,
          .operand_count = site->input_count,
          .operands = inputs,
          .result_count = (int)max_i64(site->output_count, 1),
          .result_types = site->output_count > 0 ? output_types : &nothing,
          .attrs.call = {.name = site->target, .has_side_effect = has_side_effect, .site = site}});
  for (int i = 0; op && i < site->input_count + site->output_count; i++) {
    array value = i < site->input_count ? inputs[i] : op->results[i - site->input_count];
    if (!site->tensors[i]) site->tensors[i] = describe(b, value->type);
  }
  return op;
}

// The dimensions from the outermost in memory to the innermost.
static ir_ints memory_order(const decomposing *d, const char *name, int i, int rank,
                            int64_t *room) {
  const ir_attr *layouts = ir_attr_get(d->op->attrs.others, name);
  const ir_attr *layout = layouts && i < layouts->count ? &layouts->items[i] : NULL;
  bool given = ir_attr_int_count(layout) == rank;
  uint64_t seen = 0;
  for (int at = 0; at < rank; at++) {
    room[at] = given ? ir_attr_int_at(layout, rank - 1 - at) : at;
    if (room[at] < 0 || room[at] >= rank || seen >> room[at] & 1) {
      refuse_call(d, "entry %d of its %s is not a permutation", i, name);
      return (ir_ints){0};
    }
    seen |= (uint64_t)1 << room[at];
  }
  return (ir_ints){rank, room};
}

array operand_in_layout(const decomposing *d, int i) {
  int64_t room[IR_MAX_RANK];
  array x = d->operands[i];
  if (x->type->rank < 2) return x;
  return ir_transpose(d->b, x, memory_order(d, "operand_layouts", i, x->type->rank, room));
}

static const ir_type *result_in_layout(const decomposing *d, int i, int64_t *inverse) {
  const ir_type *type = d->result_types[i];
  int64_t room[IR_MAX_RANK], dims[IR_MAX_RANK];
  ir_ints order = memory_order(d, "result_layouts", i, type->rank, room);
  for (int at = 0; at < order.count; at++) {
    dims[at] = type->dims[order.items[at]];
    inverse[order.items[at]] = at;
  }
  return type->rank < 2 ? type : ir_tensor_type(d->b, type->dtype, order.count, dims);
}

array result_from_layout(const decomposing *d, int i, array memory) {
  int64_t inverse[IR_MAX_RANK];
  const ir_type *type = result_in_layout(d, i, inverse);
  if (!type || type == token_stand_in()) return memory;
  memory = ir_reshape(d->b, memory, type->rank, type->dims);
  return ir_transpose(d->b, memory, (ir_ints){type->rank, inverse});
}

// The flat position of what `path` leads to, from value `index` on; -1 if that is not one tensor.
static int find_leaf(int count, ir_value *const *values, int64_t index, const ir_attr *path,
                     int64_t step) {
  if (index < 0 || index >= count) return -1;
  int position = 0;
  for (int i = 0; i < index; i++) position += ir_type_leaf_count(values[i]->type);
  const ir_type *type = values[index]->type;
  for (; step < ir_attr_int_count(path); step++) {
    int64_t member = ir_attr_int_at(path, step);
    if (member < 0 || member >= type->member_count) return -1;
    for (int i = 0; i < member; i++) position += ir_type_leaf_count(type->members[i]);
    type = type->members[member];
  }
  return type->kind == IR_TUPLE_TYPE ? -1 : position;
}

static bool read_alias(const decomposing *d, const ir_attr *alias, call_site *site) {
  const ir_op *op = d->op;
  const ir_attr *to = ir_attr_get(alias, "output_tuple_indices");
  bool several = op->result_count > 1 && ir_attr_int_count(to) > 0;
  int output =
      find_leaf(op->result_count, op->results, several ? ir_attr_int_at(to, 0) : 0, to, several);
  int input = find_leaf(op->operand_count, op->operands,
                        ir_attr_int(ir_attr_get(alias, "operand_index"), 0),
                        ir_attr_get(alias, "operand_tuple_indices"), 0);
  if (input < 0 || output < 0 || !ir_type_equal(d->operands[input]->type, d->result_types[output]))
    return refuse_call(d, "an alias must join an operand and a result of the same type");
  for (int i = 0; i < site->output_count; i++)
    if (site->aliased_inputs[i] == input || (i == output && site->aliased_inputs[i] >= 0))
      return refuse_call(d, "an operand or a result has two aliases");
  site->aliased_inputs[output] = input;
  return true;
}

static void call_registered(const decomposing *d) {
  ir_builder *b = d->b;
  call_site *site =
      new_site(b, CALL_REGISTERED, d->op->attrs.call.name, d->operand_count, d->result_count);
  array *inputs = translator_allocate(d->t, d->operand_count, sizeof(array));
  const ir_type **types = translator_allocate(d->t, d->result_count, sizeof(ir_type *));
  if (!site || !inputs || !types) return;
  site->attributes = ir_backend_config(d->op);
  const ir_attr *aliases = ir_attr_get(d->op->attrs.others, "output_operand_aliases");
  for (int i = 0; aliases && i < aliases->count; i++)
    if (!read_alias(d, &aliases->items[i], site)) return;
  for (int i = 0; i < d->operand_count; i++) {
    site->tensors[i] = describe(b, d->operands[i]->type);
    inputs[i] = operand_in_layout(d, i);
  }
  for (int i = 0; i < d->result_count; i++) {
    site->tensors[d->operand_count + i] = describe(b, d->result_types[i]);
    types[i] = result_in_layout(d, i, (int64_t[IR_MAX_RANK]){0});
  }
  // A call can only be there for its effect if it gives nothing, or a token.
  bool has_effect = d->op->attrs.call.has_side_effect || d->result_count == 0;
  for (int i = 0; i < d->result_count; i++) has_effect |= d->result_types[i] == token_stand_in();
  const ir_op *call = append_call(b, site, inputs, types, has_effect);
  for (int i = 0; call && i < d->result_count; i++)
    d->results[i] = result_from_layout(d, i, call->results[i]);
}

// A check that does not hold ends the call, so any result of one is true.
static void call_check(const decomposing *d) {
  call_site *site = new_site(d->b, CALL_CHECK, d->op->attrs.call.name, 2, 0);
  if (!site || !verify_check(d->b, d->op)) return;
  site->attributes = d->op->attrs.others;
  append_call(d->b, site, d->operands, NULL, true);
  for (int i = 0; i < d->result_count; i++) d->results[i] = ir_filled(d->b, d->result_types[i], 1);
}

static decomposition *find_builtin(const char *target) {
  if (is_check_target(target)) return call_check;
  decomposition *simple = find_simple_target(target);
  return simple ? simple : find_linalg_target(target);
}

bool is_builtin_target(const char *target) { return find_builtin(target) != NULL; }

void decompose_custom_call(const decomposing *d) {
  decomposition *builtin = find_builtin(d->op->attrs.call.name);
  (builtin ? builtin : call_registered)(d);
}

static ir_attr transfer_attribute(const ir_op *op) {
  if (op->opcode == IR_SEND || op->opcode == IR_RECV)
    return (ir_attr){.kind = IR_ATTR_INT,
                     .dtype = HLORUN_I64,
                     .name = "channel",
                     .integer = op->attrs.channel.id};
  const ir_attr *given =
      ir_attr_get(op->attrs.others, op->opcode == IR_INFEED ? "infeed_config" : "outfeed_config");
  ir_attr config = given ? *given : (ir_attr){.kind = IR_ATTR_STRING, .text = ""};
  config.name = "config";
  return config;
}

// The last operand and the last result are tokens.
void decompose_transfer(const decomposing *d) {
  static const char *const targets[IR_OPCODE_COUNT] = {[IR_INFEED] = HLORUN_TARGET_INFEED,
                                                       [IR_OUTFEED] = HLORUN_TARGET_OUTFEED,
                                                       [IR_SEND] = HLORUN_TARGET_SEND,
                                                       [IR_RECV] = HLORUN_TARGET_RECV};
  ir_opcode opcode = d->op->opcode;
  if ((opcode == IR_SEND || opcode == IR_RECV) && !d->op->attrs.channel.is_host_transfer) {
    ir_fail(d->b, HLORUN_UNSUPPORTED,
            "%s between devices needs several devices; run the program through a PJRT plugin",
            ir_opcode_name(opcode));
    return;
  }
  int outputs = d->result_count - 1;
  call_site *site = new_site(d->b, CALL_REGISTERED, targets[opcode], d->operand_count - 1, outputs);
  ir_attr *attributes = ir_allocate(d->b, 2, sizeof *attributes);
  if (!site || !attributes) return;
  attributes[0] = (ir_attr){.kind = IR_ATTR_DICTIONARY, .count = 1, .items = &attributes[1]};
  attributes[1] = transfer_attribute(d->op);
  site->attributes = attributes;
  const ir_op *call = append_call(d->b, site, d->operands, d->result_types, true);
  for (int i = 0; call && i < outputs; i++) d->results[i] = call->results[i];
  d->results[outputs] = d->operands[d->operand_count - 1];
}

void decompose_rng(const decomposing *d) {
  const ir_type *type = ir_tensor_type(d->b, HLORUN_U64, DIMS(3));
  const ir_op *state =
      append_call(d->b, new_site(d->b, CALL_RANDOM_STATE, "random_state", 0, 1), NULL, &type, true);
  if (!state) return;
  d->results[0] = draw_random(d->b, d->op->attrs.distribution, d->operands[0], d->operands[1],
                              d->result_types[0], state->results[0]);
}
