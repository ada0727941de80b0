// Rules for scatter.
#include "passes/rewriter.h"

enum { MIN_ELEMENTS = 65 };  // smaller tensors are scattered to in registers

// False unless the scatter has one window, at a constant place where it fits.
static bool find_fixed_window(const ir_op *op, int64_t *start, int64_t *limit) {
  const ir_indexing *x = &op->attrs.indexing;
  const ir_type *whole = op->results[0]->type;
  const ir_value *indices = op->operands[1];
  if (!ir_is(indices, IR_CONSTANT) || indices->type->count != x->index_map.count) return false;
  for (int d = 0; d < whole->rank; d++) {
    int i = ir_ints_find(x->index_map, d);
    start[d] = i < 0 ? 0 : constant_integer(indices, i);
    int64_t size = scatter_window_size(op, d);
    if (start[d] < 0 || start[d] > whole->dims[d] - size) return false;
    limit[d] = start[d] + size;
  }
  return x->index_map.count > 0;
}

// x.at[1:-1].set(y) and its like, as a dynamic_update_slice, which fuses and runs on all threads.
ir_value *simplify_scatter(rewriter *r, const ir_op *op) {
  const ir_type *type = op->results[0]->type;
  const ir_region *combiner = op->regions[0];
  ir_opcode monoid = region_monoid(combiner);
  int64_t start[IR_MAX_RANK], limit[IR_MAX_RANK], strides[IR_MAX_RANK];
  if (op->result_count != 1 || type->count < MIN_ELEMENTS ||
      (monoid == IR_OPCODE_COUNT && combiner->results[0] != combiner->args[1]) ||
      !find_fixed_window(op, start, limit))
    return NULL;
  ir_value *operands[2 + IR_MAX_RANK] = {op->operands[0]};
  const ir_type *index = ir_tensor_type(&r->b, HLORUN_I64, 0, NULL);
  for (int d = 0; d < type->rank; d++) {
    strides[d] = 1;
    operands[2 + d] = settle(r, ir_filled(&r->b, index, (double)start[d]));
  }
  ir_value *old = settle(r, ir_slice(&r->b, op->operands[0], start, limit, strides));
  if (!old) return NULL;
  operands[1] = reshaped_like(r, op->operands[2], old->type);
  if (monoid != IR_OPCODE_COUNT)
    operands[1] = settle(r, ir_binary(&r->b, monoid, old, operands[1]));
  return settle_only(r, ir_append(&r->b, &(ir_op_spec){.opcode = IR_DYNAMIC_UPDATE_SLICE,
                                                       .operand_count = 2 + type->rank,
                                                       .operands = operands}));
}
