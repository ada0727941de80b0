// Ops that pass quantized elements on without computing. The specification gives them one scale and
// zero point throughout, but MLIR's verifier does not hold them to that, so such programs load.
#include "passes/decompose/decompose.h"

static bool check_alike(ir_builder *b, const ir_op *op, const ir_value *from, const ir_value *to) {
  return ir_quantization_equal(from->type->quantization, to->type->quantization) ||
         ir_fail(b, HLORUN_INVALID_INPUT,
                 "%s: it passes elements of %s on as those of %s; convert them with "
                 "uniform_quantize or uniform_dequantize first",
                 ir_opcode_name(op->opcode), TYPE_NAME(from->type), TYPE_NAME(to->type));
}

static bool check_yielded(ir_builder *b, const ir_op *op, const ir_region *region) {
  for (int i = 0; i < op->result_count; i++)
    CHECK(check_alike(b, op, region->results[i], op->results[i]));
  return true;
}

// What a combiner gives comes back as either of its arguments.
static bool check_combiner(ir_builder *b, const ir_op *op, const ir_region *region) {
  for (int i = 0; i < region->arg_count; i++)
    CHECK(check_alike(b, op, region->results[i % region->result_count], region->args[i]));
  return check_yielded(b, op, region);
}

// Each operand goes to `each` neighbouring arguments.
static bool check_taken(ir_builder *b, const ir_op *op, const ir_region *region, int each) {
  for (int i = 0; i < region->arg_count; i++)
    CHECK(check_alike(b, op, op->operands[i / each], region->args[i]));
  return true;
}

static bool check_one_to_one(ir_builder *b, const ir_op *op) {
  for (int i = 0; i < op->result_count && i < op->operand_count; i++)
    CHECK(check_alike(b, op, op->operands[i], op->results[i]));
  return true;
}

static bool check_joined(ir_builder *b, const ir_op *op, int count) {
  for (int i = 0; i < count; i++) CHECK(check_alike(b, op, op->operands[i], op->results[0]));
  return true;
}

bool check_same_scales(ir_builder *b, const ir_op *op) {
  switch (op->opcode) {
    case IR_DYNAMIC_SLICE:
    case IR_GATHER:
    case IR_REVERSE:
    case IR_SLICE:
    case IR_TOP_K: return check_joined(b, op, 1);
    case IR_DYNAMIC_UPDATE_SLICE:
    case IR_PAD: return check_joined(b, op, 2);
    case IR_CONCATENATE: return check_joined(b, op, op->operand_count);
    case IR_ALL_GATHER:
    case IR_ALL_TO_ALL:
    case IR_COLLECTIVE_BROADCAST:
    case IR_COLLECTIVE_PERMUTE: return check_one_to_one(b, op);
    case IR_SORT: return check_one_to_one(b, op) && check_taken(b, op, op->regions[0], 2);
    case IR_MAP:
      return check_taken(b, op, op->regions[0], 1) && check_yielded(b, op, op->regions[0]);
    case IR_REDUCE:
    case IR_REDUCE_WINDOW:
    case IR_SCATTER: return check_combiner(b, op, op->regions[0]);
    case IR_SELECT_AND_SCATTER:
      return check_taken(b, op, op->regions[0], 2) && check_combiner(b, op, op->regions[1]);
    default: return true;
  }
}
