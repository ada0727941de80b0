#include "passes/decompose/tensors.h"

#include "passes/decompose/formula.h"
#include "passes/regions.h"

#define EIGHT_FROM(n) (n), (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7

ir_ints first_dimensions(int count) {
  static const int64_t numbers[] = {EIGHT_FROM(0),  EIGHT_FROM(8),  EIGHT_FROM(16), EIGHT_FROM(24),
                                    EIGHT_FROM(32), EIGHT_FROM(40), EIGHT_FROM(48), EIGHT_FROM(56)};
  _Static_assert(COUNT_OF(numbers) == IR_MAX_RANK, "one for each dimension");
  return (ir_ints){count, numbers};
}

ir_op *append_like(ir_builder *b, const ir_op *model, ir_value *const *operands,
                   ir_region *const *regions, const ir_type *const *result_types) {
  return ir_append(b, &(ir_op_spec){.opcode = model->opcode,
                                    .operand_count = model->operand_count,
                                    .operands = operands,
                                    .region_count = model->region_count,
                                    .regions = regions,
                                    .result_count = model->result_count,
                                    .result_types = result_types,
                                    .attrs = model->attrs});
}

ir_region *monoid_region(ir_builder *b, ir_opcode monoid, hlorun_dtype dtype) {
  const ir_type *scalar = ir_tensor_type(b, dtype, 0, NULL);
  ir_region *outer = b->region, *region = ir_new_region(b, 2, (const ir_type *[]){scalar, scalar});
  if (!region) return NULL;
  b->region = region;
  term result = monoid == IR_OPCODE_COUNT ? region->args[1]
                                          : ir_binary(b, monoid, region->args[0], region->args[1]);
  ir_set_results(b, region, 1, &result);
  b->region = outer;
  return region;
}

ir_value *reduce_with(ir_builder *b, ir_opcode monoid, ir_value *x, ir_ints dimensions) {
  void *identity = x ? ir_allocate(b, 2, sizeof(double)) : NULL;
  if (!identity) return NULL;
  hlorun_dtype dtype = x->type->dtype;
  monoid_identity(monoid, dtype_real_part(dtype), identity);
  term operands[] = {x, ir_constant(b, ir_tensor_type(b, dtype, 0, NULL), identity, true)};
  ir_region *reducer = monoid_region(b, monoid, dtype);
  return ir_append_value(b, &(ir_op_spec){.opcode = IR_REDUCE,
                                          .operand_count = 2,
                                          .operands = operands,
                                          .region_count = 1,
                                          .regions = &reducer,
                                          .attrs.dimensions = dimensions});
}

ir_value *spread_along(ir_builder *b, ir_value *vector, const ir_type *shape, int64_t dimension) {
  return ir_broadcast(b, vector, shape->rank, shape->dims, (ir_ints){1, &dimension});
}

ir_value *same_bytes_as(ir_builder *b, ir_value *x, const ir_type *type) {
  if (!x || !type || ir_type_equal(x->type, type)) return x;
  return ir_append_value(b, &(ir_op_spec){.opcode = IR_BITCAST_CONVERT,
                                          .operand_count = 1,
                                          .operands = &x,
                                          .result_count = 1,
                                          .result_types = &type,
                                          .attrs.keeps_bytes = true});
}
