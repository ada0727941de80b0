// Rules for reduce and reduce_window.
#include <math.h>

#include "passes/effects.h"
#include "passes/rewriter.h"

static ir_region *settled_combiner(rewriter *r, ir_opcode monoid, const ir_type *scalar) {
  const ir_type *types[] = {scalar, scalar};
  ir_region *reducer = rewriter_open(r, 2, types, false);
  if (!reducer) return NULL;
  ir_value *combined = settle(r, ir_binary(&r->b, monoid, reducer->args[0], reducer->args[1]));
  rewriter_close(r, 1, &combined);
  return reducer;
}

ir_value *reduce_by(rewriter *r, ir_opcode monoid, ir_value *x, ir_value *init,
                    ir_ints dimensions) {
  if (!x || !init) return NULL;
  ir_region *reducer = settled_combiner(r, monoid, init->type);
  if (!reducer) return NULL;
  ir_value *operands[] = {x, init};
  return settle_only(r, ir_append(&r->b, &(ir_op_spec){
                                             .opcode = IR_REDUCE,
                                             .operand_count = 2,
                                             .operands = operands,
                                             .region_count = 1,
                                             .regions = &reducer,
                                             .attrs.dimensions = dimensions,
                                         }));
}

static ir_value *identity_like(rewriter *r, ir_opcode monoid, const ir_value *init) {
  uint64_t *element = ir_allocate(&r->b, 1, sizeof *element);
  if (!element) return NULL;
  monoid_identity(monoid, init->type->dtype, element);
  return settle(r, ir_constant(&r->b, init->type, element, true));
}

static bool is_narrow_float(const ir_type *type) {
  return dtype_is_float(type->dtype) && dtype_bits(type->dtype) < 32;
}

// Sums of 16-bit floats would soon stop growing.
static ir_value *accumulate_in_f32(rewriter *r, const ir_op *op, ir_opcode monoid) {
  ir_value *x = settle(r, ir_convert(&r->b, op->operands[0], HLORUN_F32));
  ir_value *init = settle(r, ir_convert(&r->b, op->operands[1], HLORUN_F32));
  ir_value *wide = reduce_by(r, monoid, x, init, op->attrs.dimensions);
  return settle(r, ir_convert(&r->b, wide, op->results[0]->type->dtype));
}

// Reduces blocks of `block` indices along one dimension, and then the blocks' results.
static ir_value *reduce_in_blocks(rewriter *r, const ir_op *op, ir_opcode monoid, int along,
                                  int64_t block) {
  ir_value *x = op->operands[0], *identity = identity_like(r, monoid, op->operands[1]);
  ir_ints reduced = op->attrs.dimensions;
  int64_t size = x->type->dims[along], whole = size / block * block;
  int64_t dims[IR_MAX_RANK], inner[IR_MAX_RANK], blocks_at = along;
  for (int d = 0; d < x->type->rank; d++) dims[d + (d > along)] = x->type->dims[d];
  dims[along] = size / block;
  dims[along + 1] = block;
  for (int i = 0; i < reduced.count; i++) {
    inner[i] = reduced.items[i] + (reduced.items[i] >= along);
    blocks_at -= reduced.items[i] < along;
  }
  ir_value *blocks =
      settle(r, ir_reshape(&r->b, slice_along(r, x, along, 0, whole, 1), x->type->rank + 1, dims));
  ir_value *partial = reduce_by(r, monoid, blocks, identity, (ir_ints){reduced.count, inner});
  ir_value *total = reduce_by(r, monoid, partial, op->operands[1], (ir_ints){1, &blocks_at});
  if (whole == size) return total;
  ir_value *rest =
      reduce_by(r, monoid, slice_along(r, x, along, whole, size, 1), identity, reduced);
  return settle(r, ir_binary(&r->b, monoid, total, rest));
}

// A long reduction is done in two steps. That gives threads work to share, keeps rounding errors
// small, and lets a reduction down the columns read a few rows at a time.
static ir_value *split_long_reduction(rewriter *r, const ir_op *op, ir_opcode monoid) {
  enum { ROW_BLOCK = 8192, COLUMN_BLOCK = 32, MIN_BLOCK_ELEMENTS = 4096, MIN_BLOCKS = 8 };
  const ir_type *type = op->operands[0]->type;
  int64_t length = type->count / op->results[0]->type->count, columns = 1;
  int along = 0;
  while (type->dims[along] == 1 || !ir_ints_contain(op->attrs.dimensions, along)) along++;
  for (int d = type->rank - 1; type->dims[d] == 1 || !ir_ints_contain(op->attrs.dimensions, d); d--)
    columns *= type->dims[d];
  int64_t wanted = columns == 1 ? ROW_BLOCK : max_i64(COLUMN_BLOCK, MIN_BLOCK_ELEMENTS / columns);
  int64_t size = type->dims[along], block = max_i64(1, wanted / (length / size));
  if (length < wanted * MIN_BLOCKS || type->rank == IR_MAX_RANK) return NULL;
  for (int64_t divisor = block; divisor * 2 > block; divisor--)
    if (size % divisor == 0) return reduce_in_blocks(r, op, monoid, along, divisor);
  return reduce_in_blocks(r, op, monoid, along, block);
}

ir_value *simplify_reduce(rewriter *r, const ir_op *op) {
  ir_opcode monoid = region_monoid(op->regions[0]);
  const ir_type *type = op->results[0]->type;
  if (monoid == IR_OPCODE_COUNT || dtype_is_complex(type->dtype)) return NULL;
  if (op->operands[0]->type->count == type->count)
    return settle(r, ir_binary(&r->b, monoid, spread_scalar(r, op->operands[1], type),
                               reshaped_like(r, op->operands[0], type)));
  if (is_narrow_float(type)) return accumulate_in_f32(r, op, monoid);
  return split_long_reduction(r, op, monoid);
}

// Alone, each can run in vectors and on threads. But a narrow float would then be rounded less
// often than its reducer says.
ir_value *const *separate_reductions(rewriter *r, const ir_op *op) {
  int count = op->result_count;
  if (op->opcode != IR_REDUCE || count == 1 || any_op(op->regions[0], has_effect)) return NULL;
  for (int i = 0; i < count; i++)
    if (result_monoid(op->regions[0], i) == IR_OPCODE_COUNT ||
        is_narrow_float(op->results[i]->type))
      return NULL;
  ir_value **results = rewriter_allocate(r, count, sizeof(ir_value *));
  for (int i = 0; results && i < count; i++)
    results[i] = reduce_by(r, result_monoid(op->regions[0], i), op->operands[i],
                           op->operands[count + i], op->attrs.dimensions);
  return results;
}

// The largest of widened floats is the largest float, widened. PyTorch's exports pool in f64.
ir_value *simplify_reduce_window(rewriter *r, const ir_op *op) {
  ir_opcode monoid = region_monoid(op->regions[0]);
  const ir_op *widening = op->operands[0]->op;
  if ((monoid != IR_MAXIMUM && monoid != IR_MINIMUM) || !widening || !only_widens(widening))
    return NULL;
  ir_value *x = widening->operands[0], *init = op->operands[1];
  if (!dtype_is_float(x->type->dtype) || !is_splat(init) ||
      !isinf(dtype_load_float(init->type->dtype, init->op->attrs.constant.data)))
    return NULL;
  ir_value *operands[] = {x, settle(r, ir_convert(&r->b, init, x->type->dtype))};
  ir_region *reducer = operands[1] ? settled_combiner(r, monoid, operands[1]->type) : NULL;
  if (!reducer) return NULL;
  ir_op narrow = *op;
  narrow.regions = &reducer;
  ir_value *pooled = settle_only(r, op_like(r, &narrow, operands, NULL));
  return settle(r, ir_convert(&r->b, pooled, init->type->dtype));
}
