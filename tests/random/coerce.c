// Makes values safe for ops that would turn a small difference between engines into a large one.
#include <math.h>

#include "random/generator.h"

node as_agreed(generator *g, node x) {
  return x.facts.error == 0 ? x : new_argument(g, dtype_of(x), shape_of(x));
}

static ir_value *filled_like(generator *g, ir_value *x, double value) {
  return ir_filled(&g->b, x->type, value);
}

// As JAX does it before sorting.
node as_same_bits(generator *g, node x) {
  x = as_agreed(g, x);
  if (!is_float(x) || x.facts.same_bits) return x;
  ir_value *zero = filled_like(g, x.value, 0);
  ir_value *nan = filled_like(g, x.value, NAN);
  ir_value *is_nan = ir_compare(&g->b, IR_NE, x.value, x.value);
  ir_value *y = ir_select(&g->b, ir_compare(&g->b, IR_EQ, x.value, zero), zero, x.value);
  x.facts.same_bits = true;
  return make_node(g, ir_select(&g->b, is_nan, nan, y), x.facts);
}

// The bounds are multiples of 1/4.
static node clamped(generator *g, node x, double low, double high) {
  ints shape = chance(g, 50) ? shape_of(x) : (ints){0};
  node lower = filled(g, dtype_of(x), shape, low);
  node upper = filled(g, dtype_of(x), shape, high);
  ir_value *operands[] = {lower.value, x.value, upper.value};
  ir_op *op =
      append(g, &(ir_op_spec){.opcode = IR_CLAMP, .operand_count = 3, .operands = operands});
  return make_node(g, op->results[0],
                   facts_minimum(facts_maximum(x.facts, lower.facts), upper.facts));
}

node as_small(generator *g, node x) {
  x = as_agreed(g, x);
  if (facts_imply(x.facts, facts_small())) return x;
  if (x.facts.grain >= facts_small().grain && facts_bound(x.facts) <= 16)
    return clamped(g, x, -4, 4);
  ir_value *whole = ir_convert(&g->b, x.value, HLORUN_I32);
  ir_value *low_bits = ir_binary(&g->b, IR_AND, whole, filled_like(g, whole, 7));
  ir_value *centred = ir_binary(&g->b, IR_SUBTRACT, low_bits, filled_like(g, whole, 3));
  return make_node(g, ir_convert(&g->b, centred, dtype_of(x)), facts_range(-3, 4, 1));
}

node as_tight(generator *g, node x) { return facts_are_tight(x.facts) ? x : as_small(g, x); }

node as_within(generator *g, node x, double low, double high) {
  x = as_tight(g, x);
  return x.facts.low >= low && x.facts.high <= high ? x : clamped(g, x, low, high);
}

static facts facts_of_integers(hlorun_dtype dtype) {
  double limit = ldexp(1, dtype_bits(dtype));
  return dtype_is_signed(dtype) ? facts_range(-limit / 2, limit / 2, 1)
                                : facts_range(0, limit - 1, 1);
}

node as_dtype(generator *g, node x, hlorun_dtype dtype) {
  if (dtype_of(x) == dtype) return x;
  // Whether this rounds once or twice is left open.
  if (dtype_is_half(dtype) && dtype_size(dtype_of(x)) >= 2) x = as_dtype(g, x, HLORUN_F32);
  if (!dtype_is_float(dtype) || !facts_are_tight(x.facts)) x = as_agreed(g, x);
  facts known = is_float(x) ? x.facts : facts_of_integers(dtype_of(x));
  return make_node(g, ir_convert(&g->b, x.value, dtype), facts_convert(known, dtype));
}
