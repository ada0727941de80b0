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

ir_region *monoid_region(ir_builder *b, ir_opcode monoid, hlorun_dtype dtype) {
  return ir_combiner(b, monoid, ir_tensor_type(b, dtype, 0, NULL));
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
  return ir_apply_typed(b, IR_BITCAST_CONVERT, 1, &x, type, (ir_attrs){.keeps_bytes = true});
}
