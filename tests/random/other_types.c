// Excursions into the types that other steps do not use. Every op in them is exact, or rounded
// alike by all engines.
#include "passes/decompose/tensors.h"
#include "random/generator.h"

static ir_value *small_complex(generator *g, hlorun_dtype part, ints shape) {
  node re = as_small(g, pick_typed(g, part, shape)), im = as_small(g, pick_typed(g, part, shape));
  return ir_binary(&g->b, IR_COMPLEX, re.value, im.value);
}

void step_complex(generator *g) {
  static const ir_opcode opcodes[] = {IR_ADD, IR_SUBTRACT, IR_MULTIPLY, IR_MAXIMUM, IR_MINIMUM};
  ir_builder *b = &g->b;
  hlorun_dtype part = chance(g, 60) ? HLORUN_F32 : HLORUN_F64;
  ints shape = shape_of(pick_node(g, 0, 4));
  ir_value *x = small_complex(g, part, shape), *y = small_complex(g, part, shape);
  // XLA does not order complex numbers.
  ir_value *z = ir_binary(b, opcodes[below(g, g->is_portable ? 3 : (int)COUNT_OF(opcodes))], x, y);
  if (chance(g, 40) && !g->is_portable)
    z = ir_select(b, ir_compare(b, (ir_direction)below(g, 6), x, y), z, x);
  if (chance(g, 30) && product_of(shape) <= 6000) {
    ints summed = random_subset(g, shape.count, 50);
    z = reduce_with(b, IR_ADD, z, view(&summed));
  } else if (chance(g, 40)) {
    ints order = random_permutation(g, shape.count);
    z = ir_transpose(b, z, view(&order));
  }
  if (part == HLORUN_F32 && chance(g, 30)) z = ir_convert(b, z, HLORUN_C128);
  offer(g, make_node(g, ir_unary(b, IR_REAL, z), facts_wild()));
  offer(g, make_node(g, ir_unary(b, IR_IMAG, z), facts_wild()));
}

void step_narrow_float(generator *g) {
  static const ir_opcode opcodes[] = {IR_ADD, IR_SUBTRACT, IR_MULTIPLY, IR_MAXIMUM};
  ir_builder *b = &g->b;
  // The others have no NaN, or no sign, and so show the signs of zeros and NaNs, which may differ.
  static const hlorun_dtype dtypes[] = {HLORUN_F8E3M4,     HLORUN_F8E4M3,        HLORUN_F8E4M3FN,
                                        HLORUN_F8E4M3FNUZ, HLORUN_F8E4M3B11FNUZ, HLORUN_F8E5M2,
                                        HLORUN_F8E5M2FNUZ, HLORUN_TF32};
  hlorun_dtype dtype = ONE_OF(g, dtypes);
  if (g->is_portable && dtype == HLORUN_TF32) dtype = HLORUN_BF16;
  node x = as_agreed(g, pick_node(g, 0, MAX_RANK)), y = as_agreed(g, pick_like(g, x));
  ir_value *first = ir_convert(b, x.value, dtype), *second = ir_convert(b, y.value, dtype);
  ir_value *result = ir_binary(b, ONE_OF(g, opcodes), first, second);
  offer(g, make_node(g, ir_convert(b, result, random_dtype(g)), facts_wild()));
}
