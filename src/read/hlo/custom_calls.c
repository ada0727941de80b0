// Custom calls. Those that only mark a value, or stand for an op, become that.
#include "read/hlo/convert.h"
#include "read/mlir_text/mlir_text.h"
#include "read/words.h"

enum { TYPED_FFI = 4 };

static const char markers[] =
    "Sharding SPMDFullToShardShape SPMDShardToFullShape xla.sdy.FuncResultSharding "
    "xla.sdy.GlobalToLocalShape xla.sdy.LocalToGlobalShape xla.sdy.PropagationBarrier "
    "xla.sdy.ShardingGroup LayoutConstraint MoveToHost MoveToDevice annotate_device_placement "
    "Pin Unpin";

static bool keeps_types(const conversion *v) {
  const hlo_shape *shape = &v->instruction.shape;
  for (int i = 0; i < shape->leaf_count; i++)
    if (i >= v->operands.count ||
        !ir_type_equal(hlo_leaf(shape, i)->type, v->operands.items[i]->type))
      return false;
  return true;
}

static bool add_layouts(conversion *v, const char *name, const hlo_shape *shape) {
  ir_builder *b = v->c->b;
  ir_attr *layouts = HLO_ARRAY(v->c->h, ir_attr, shape->leaf_count);
  CHECK(layouts);
  for (int i = 0; i < shape->leaf_count; i++) {
    ir_ints order = hlo_leaf(shape, i)->layout;
    int64_t *copy = ir_allocate(b, (size_t)order.count, sizeof *copy);
    CHECK(copy);
    for (int d = 0; d < order.count; d++) copy[d] = order.items[d];
    layouts[i] = (ir_attr){.kind = IR_ATTR_TENSOR,
                           .type = ir_tensor_type(b, HLORUN_I64, 1, &(int64_t){order.count}),
                           .data = copy,
                           .is_index = true};
  }
  return hlo_set_attribute(
      v, name, (ir_attr){.kind = IR_ATTR_ARRAY, .count = shape->leaf_count, .items = layouts});
}

// Operands and results are counted by their leaves.
static bool make_alias(conversion *v, hlo_alias alias, ir_attr *out) {
  const hlo_instruction *call = &v->instruction;
  bool exists = alias.operand >= 0 && alias.operand < call->operands.count;
  int64_t operand =
      exists ? hlo_leaf_at_path(&call->operands.items[alias.operand]->shape, alias.operand_path)
             : -1;
  int64_t result = hlo_leaf_at_path(&call->shape, alias.result_path);
  if (operand < 0 || result < 0)
    return HLO_INVALID(v->c->h, "an alias of %.*s names no array", SPAN_ARGS(call->name));
  for (int i = 0; i < alias.operand; i++) operand += call->operands.items[i]->shape.leaf_count;
  ir_attr *members = HLO_ARRAY(v->c->h, ir_attr, 3);
  CHECK(members && hlo_integers(v->c->h, (ir_ints){call->shape.leaf_count > 1, &result}, members));
  members[0].name = "output_tuple_indices";
  members[1] = (ir_attr){.kind = IR_ATTR_INT, .name = "operand_index", .integer = operand};
  members[2] = (ir_attr){.kind = IR_ATTR_ARRAY, .name = "operand_tuple_indices"};
  *out = (ir_attr){
      .kind = IR_ATTR_STRUCT, .mnemonic = "output_operand_alias", .count = 3, .items = members};
  return true;
}

static bool add_aliases(conversion *v) {
  const hlo_alias_list *aliases = &v->instruction.custom_call->aliases;
  ir_attr *items = HLO_ARRAY(v->c->h, ir_attr, aliases->count);
  CHECK(items);
  for (int i = 0; i < aliases->count; i++) CHECK(make_alias(v, aliases->items[i], &items[i]));
  return aliases->count == 0 ||
         hlo_set_attribute(
             v, "output_operand_aliases",
             (ir_attr){.kind = IR_ATTR_ARRAY, .count = aliases->count, .items = items});
}

static bool add_computations(conversion *v) {
  int count = v->instruction.called.count;
  ir_attr *names = HLO_ARRAY(v->c->h, ir_attr, count);
  CHECK(names);
  for (int i = 0; i < count; i++)
    CHECK(hlo_make_callee(v->c, v->instruction.called.items[i], &names[i]));
  return count == 0 ||
         hlo_set_attribute(v, "called_computations",
                           (ir_attr){.kind = IR_ATTR_ARRAY, .count = count, .items = names});
}

static bool add_config(conversion *v) {
  span text = v->instruction.custom_call->config;
  bool is_typed = ir_attr_int(hlo_attribute(&v->instruction, "api_version"), 0) == TYPED_FFI;
  ir_attr config = {.kind = IR_ATTR_DICTIONARY};
  if (text.length == 0 && !is_typed) return true;
  if (!is_typed) CHECK(hlo_text(v->c->h, IR_ATTR_STRING, text, &config));
  if (is_typed && text.length > 0) CHECK(read_mlir_attribute(&v->c->h->m, text, &config));
  return hlo_set_attribute(v, "backend_config", config);
}

bool hlo_convert_custom_call(conversion *v) {
  const hlo_custom_call *call = v->instruction.custom_call;
  const char *target = ir_attr_text(hlo_attribute(&v->instruction, "call_target_name"));
  span name = span_of(target ? target : "");
  span sharding = v->instruction.sharding;
  if (span_is_among(name, markers) && keeps_types(v) && sharding.length == 0) {
    v->results = (value_list){v->instruction.shape.leaf_count, v->operands.items};
    return true;
  }
  if (span_is_among(name, "TopK __gpu$TopK") && v->operands.count == 1)
    return hlo_convert_top_k(v, true);
  if (span_is(name, "GetRngSeed")) return hlo_convert_rng_state(v);
  if (span_is(name, "AllocateBuffer")) return hlo_convert_to_zeros(v);
  CHECK(hlo_convert_library_call(v, name));
  if (v->results.count > 0) return true;
  CHECK(hlo_keep_attributes(v, "call_target_name has_side_effect api_version replica_groups"));
  ir_attr own_name, spelled;
  CHECK(sharding.length == 0 || (hlo_text(v->c->h, IR_ATTR_STRING, sharding, &spelled) &&
                                 hlo_set_attribute(v, "mhlo.sharding", spelled)));
  if (strcmp(v->instruction.opcode->name, "ragged-all-to-all") == 0)
    CHECK(hlo_text(v->c->h, IR_ATTR_STRING, span_of("ragged_all_to_all"), &own_name) &&
          hlo_set_attribute(v, "call_target_name", own_name));
  CHECK(!call->has_layouts || (add_layouts(v, "operand_layouts", &call->operand_shapes) &&
                               add_layouts(v, "result_layouts", &v->instruction.shape)));
  return add_config(v) && add_aliases(v) && add_computations(v) &&
         hlo_build_named(v, v->instruction.opcode->op, v->operands, 0, NULL);
}
