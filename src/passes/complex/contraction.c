// dot_general and convolution on complex numbers, from real ones.
#include "passes/complex/functions.h"
#include "passes/decompose/tensors.h"
#include "passes/linalg/arrays.h"

static term real_contraction(ir_builder *b, const ir_op *op, const term *operands) {
  const ir_type *type = op->results[0]->type;
  type = ir_with_dtype(b, type, dtype_real_part(type->dtype));
  const ir_op *made = ir_append_like(b, op, operands, NULL, &type);
  return made ? made->results[0] : NULL;
}

static ir_ints shifted(ir_ints list, int64_t *room) {
  for (int i = 0; i < list.count; i++) room[i] = list.items[i] + 1;
  return (ir_ints){list.count, room};
}

// One dot_general of `real` with both parts of `z`, which is on the given side.
static parts dot_with_stacked(ir_builder *b, const ir_op *op, term real, parts z, int side) {
  const ir_type *type = z.re->type, *result = op->results[0]->type;
  ir_op wider = *op;
  ir_ints *batch = side ? &wider.attrs.dot.rhs_batch : &wider.attrs.dot.lhs_batch;
  ir_ints *summed = side ? &wider.attrs.dot.rhs_contracting : &wider.attrs.dot.lhs_contracting;
  int64_t rooms[2][IR_MAX_RANK], dims[IR_MAX_RANK] = {1};
  *batch = shifted(*batch, rooms[0]);
  *summed = shifted(*summed, rooms[1]);
  for (int d = 0; d < type->rank; d++) dims[d + 1] = type->dims[d];
  term operands[2] = {real, real};
  operands[side] = pair(b, 0, ir_reshape(b, z.re, type->rank + 1, dims),
                        ir_reshape(b, z.im, type->rank + 1, dims));
  int stacked = side ? real->type->rank - summed->count : batch->count;
  for (int d = 0; d <= result->rank; d++)
    dims[d] = d == stacked ? 2 : result->dims[d - (d > stacked)];
  const ir_type *both = ir_tensor_type(b, dtype_real_part(result->dtype), result->rank + 1, dims);
  const ir_op *dot = ir_append_like(b, &wider, operands, NULL, &both);
  term made[2] = {0};
  for (int i = 0; dot && i < 2; i++)
    made[i] = ir_reshape(b, part_at(b, dot->results[0], stacked, i), result->rank, result->dims);
  return (parts){made[0], made[1]};
}

// The products of `real` with each part of `z`. Beside a much larger operand, as in a matrix-vector
// product, the parts go together, so that the large one is read once.
static parts contract_with(ir_builder *b, const ir_op *op, term real, parts z, int side) {
  enum { MUCH_LARGER = 32 };
  if (op->opcode == IR_DOT_GENERAL && real->type->count >= MUCH_LARGER * z.re->type->count &&
      max_i64(z.re->type->rank, op->results[0]->type->rank) < IR_MAX_RANK)
    return dot_with_stacked(b, op, real, z, side);
  term operands[2] = {real, real};
  operands[side] = z.re;
  term re = real_contraction(b, op, operands);
  operands[side] = z.im;
  return (parts){re, real_contraction(b, op, operands)};
}

parts complex_contract(ir_builder *b, const ir_op *op, const parts *z) {
  if (!z[0].im) return (parts){real_contraction(b, op, (term[]){z[0].re, z[1].re}), NULL};
  int smaller = op->operands[1]->type->count < op->operands[0]->type->count;
  parts by_re = contract_with(b, op, z[!smaller].re, z[smaller], smaller);
  parts by_im = contract_with(b, op, z[!smaller].im, z[smaller], smaller);
  return (parts){ir_binary(b, IR_SUBTRACT, by_re.re, by_im.im),
                 ir_binary(b, IR_ADD, by_re.im, by_im.re)};
}
