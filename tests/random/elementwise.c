// Random elementwise ops.
#include <float.h>
#include <math.h>

#include "random/generator.h"

// 3 for native code, 1 for the evaluator's C library.
enum { MATH_ULPS = 4 };

typedef struct interval {
  double low, high;
} interval;

// On `x` (and `y`), the function stays in `range` and its slopes are at most `slope`.
static const struct smooth_function {
  ir_opcode opcode;
  double slope;
  interval range, x, y;
} smooth_functions[] = {
    {IR_CBRT, 0.85, {0.6, 2.6}, {0.25, 16}, {0, 0}},
    {IR_COSINE, 1, {-1, 1}, {-128, 128}, {0, 0}},
    {IR_ERF, 1.2, {-1, 1}, {-128, 128}, {0, 0}},
    {IR_EXPONENTIAL, 7.4, {0, 7.4}, {-128, 2}, {0, 0}},
    {IR_EXPONENTIAL_MINUS_ONE, 7.4, {-1, 6.4}, {-128, 2}, {0, 0}},
    {IR_LOG, 4, {-1.4, 4.9}, {0.25, 128}, {0, 0}},
    {IR_LOG_PLUS_ONE, 4, {-1.4, 4.9}, {-0.75, 128}, {0, 0}},
    {IR_LOGISTIC, 0.25, {0, 1}, {-128, 128}, {0, 0}},
    {IR_RSQRT, 4, {0, 2}, {0.25, 128}, {0, 0}},
    {IR_SINE, 1, {-1, 1}, {-128, 128}, {0, 0}},
    {IR_SQRT, 1, {0.5, 4}, {0.25, 16}, {0, 0}},
    {IR_TAN, 10.1, {-3.1, 3.1}, {-1.25, 1.25}, {0, 0}},
    {IR_TANH, 1, {-1, 1}, {-128, 128}, {0, 0}},
    {IR_ATAN2, 2, {-1.6, 1.6}, {-128, 128}, {0.5, 128}},
    {IR_DIVIDE, 32, {-16, 16}, {-8, 8}, {0.5, 128}},
    {IR_POWER, 16, {0.25, 4}, {0.5, 2}, {-2, 2}},
};

static node smooth(generator *g, node x) {
  const struct smooth_function *f = &ONE_OF(g, smooth_functions);
  x = as_within(g, x, f->x.low, f->x.high);
  facts known = {.low = f->range.low, .high = f->range.high, .error = f->slope * x.facts.error};
  ir_value *result = NULL;
  if (f->y.low == f->y.high) {
    result = ir_unary(&g->b, f->opcode, x.value);
  } else {
    node y = as_within(g, pick_like(g, x), f->y.low, f->y.high);
    known.error += f->slope * y.facts.error;
    result = ir_binary(&g->b, f->opcode, x.value, y.value);
  }
  return make_node(g, result, facts_round(known, dtype_of(x), MATH_ULPS));
}

node arithmetic(generator *g, ir_opcode opcode, node x, node y) {
  facts known;
  switch (opcode) {
    case IR_ADD: known = facts_add(x.facts, y.facts); break;
    case IR_SUBTRACT: known = facts_add(x.facts, facts_negate(y.facts)); break;
    case IR_MULTIPLY: known = facts_multiply(x.facts, y.facts); break;
    case IR_MAXIMUM: known = facts_maximum(x.facts, y.facts); break;
    default: known = facts_minimum(x.facts, y.facts);
  }
  if (opcode != IR_MAXIMUM && opcode != IR_MINIMUM) known = facts_round(known, dtype_of(x), 1);
  return make_node(g, ir_binary(&g->b, opcode, x.value, y.value), known);
}

static node bounded_arithmetic(generator *g, node x) {
  static const ir_opcode opcodes[] = {IR_ADD,      IR_ADD,     IR_SUBTRACT, IR_MULTIPLY,
                                      IR_MULTIPLY, IR_MAXIMUM, IR_MINIMUM};
  x = as_tight(g, x);
  node y = as_tight(g, pick_like(g, x));
  ir_opcode opcode = ONE_OF(g, opcodes);
  return chance(g, 50) ? arithmetic(g, opcode, x, y) : arithmetic(g, opcode, y, x);
}

static node change_sign(generator *g, node x) {
  if (chance(g, 50))
    return make_node(g, ir_unary(&g->b, IR_NEGATE, x.value), facts_negate(x.facts));
  return make_node(g, ir_unary(&g->b, IR_ABS, x.value),
                   facts_maximum(x.facts, facts_negate(x.facts)));
}

static node round_to_integer(generator *g, node x) {
  static const ir_opcode opcodes[] = {IR_CEIL, IR_FLOOR, IR_ROUND_NEAREST_AFZ,
                                      IR_ROUND_NEAREST_EVEN, IR_SIGN};
  x = as_agreed(g, x);
  double bound = ceil(facts_bound(x.facts));
  facts known = isfinite(bound) ? facts_range(-bound, bound, 1) : facts_wild();
  return make_node(g, ir_unary(&g->b, ONE_OF(g, opcodes), x.value), known);
}

static node reduce_precision(generator *g, node x) {
  x = as_agreed(g, x);
  ir_op_spec spec = {.opcode = IR_REDUCE_PRECISION, .operand_count = 1, .operands = &x.value};
  spec.attrs.precision.exponent_bits = between(g, 2, 12);
  spec.attrs.precision.mantissa_bits = between(g, 1, chance(g, 70) ? 10 : 54);
  return make_node(g, append(g, &spec)->results[0], facts_wild());
}

// Ops that have one right answer on any operands, infinities and NaNs too.
static node correctly_rounded(generator *g, node x) {
  static const ir_opcode opcodes[] = {IR_ADD,     IR_SUBTRACT, IR_MULTIPLY,  IR_DIVIDE,
                                      IR_MAXIMUM, IR_MINIMUM,  IR_REMAINDER, IR_SQRT};
  ir_opcode opcode = ONE_OF(g, opcodes);
  x = as_agreed(g, x);
  if (opcode == IR_SQRT) return make_node(g, ir_unary(&g->b, opcode, x.value), facts_wild());
  node y = pick_like(g, x);
  y = opcode == IR_DIVIDE ? as_same_bits(g, y) : as_agreed(g, y);
  facts known = facts_wild();
  // A later sum may fuse with a product, so none may use it: that is what any error brings about.
  if (opcode == IR_MULTIPLY) known.error = DBL_TRUE_MIN;
  return make_node(g, ir_binary(&g->b, opcode, x.value, y.value), known);
}

static node float_op(generator *g, node x) {
  if (chance(g, 55)) return bounded_arithmetic(g, x);
  static node (*const others[])(generator *, node) = {
      smooth, smooth, smooth, correctly_rounded, correctly_rounded, change_sign, round_to_integer};
  return chance(g, 4) ? reduce_precision(g, x) : ONE_OF(g, others)(g, x);
}

static node integer_op(generator *g, node x) {
  // The first two are for signed types only, and the last eight also for booleans.
  static const ir_opcode opcodes[] = {IR_ABS,
                                      IR_SIGN,
                                      IR_NEGATE,
                                      IR_COUNT_LEADING_ZEROS,
                                      IR_POPCNT,
                                      IR_DIVIDE,
                                      IR_REMAINDER,
                                      IR_POWER,
                                      IR_SHIFT_LEFT,
                                      IR_SHIFT_RIGHT_ARITHMETIC,
                                      IR_SHIFT_RIGHT_LOGICAL,
                                      IR_SUBTRACT,
                                      IR_ADD,
                                      IR_ADD,
                                      IR_MULTIPLY,
                                      IR_MAXIMUM,
                                      IR_MINIMUM,
                                      IR_AND,
                                      IR_OR,
                                      IR_XOR,
                                      IR_NOT};
  int first = dtype_is_signed(dtype_of(x)) ? 0 : 2;
  if (dtype_of(x) == HLORUN_BOOL) first = (int)COUNT_OF(opcodes) - 8;
  ir_opcode opcode = opcodes[between(g, first, (int64_t)COUNT_OF(opcodes) - 1)];
  // XLA takes a large unsigned exponent for a negative one.
  if (g->is_portable && opcode == IR_POWER && !dtype_is_signed(dtype_of(x))) opcode = IR_MULTIPLY;
  if (ir_opcode_info(opcode)->operand_count == 1)
    return make_node(g, ir_unary(&g->b, opcode, x.value), x.facts);
  return make_node(g, ir_binary(&g->b, opcode, x.value, pick_like(g, x).value), x.facts);
}

static node compare(generator *g, node x) {
  bool total_order = is_float(x) && chance(g, 20);
  node (*prepare)(generator *, node) = total_order ? as_same_bits : as_agreed;
  x = prepare(g, x);
  if (is_float(x) && chance(g, 5))
    return make_node(g, ir_unary(&g->b, IR_IS_FINITE, x.value), x.facts);
  ir_value *operands[] = {x.value, prepare(g, pick_like(g, x)).value};
  ir_op_spec spec = {.opcode = IR_COMPARE, .operand_count = 2, .operands = operands};
  spec.attrs.compare.direction = (ir_direction)between(g, IR_EQ, IR_LT);
  spec.attrs.compare.total_order = total_order;
  return make_node(g, append(g, &spec)->results[0], x.facts);
}

static ints own_or_scalar_shape(generator *g, node x) {
  return chance(g, 80) ? shape_of(x) : (ints){0};
}

static node select_op(generator *g, node x) {
  ints shape = own_or_scalar_shape(g, x);
  node predicate = chance(g, 60) ? compare(g, pick_typed(g, random_dtype(g), shape))
                                 : pick_typed(g, HLORUN_BOOL, shape);
  node y = pick_like(g, x);
  return make_node(g, ir_select(&g->b, predicate.value, x.value, y.value),
                   facts_join(x.facts, y.facts));
}

static node clamp(generator *g, node x) {
  if (g->is_portable && dtype_of(x) == HLORUN_BOOL) return x;
  node low = as_agreed(g, pick_typed(g, dtype_of(x), own_or_scalar_shape(g, x)));
  node high = as_agreed(g, pick_typed(g, dtype_of(x), own_or_scalar_shape(g, x)));
  ir_value *operands[] = {low.value, x.value, high.value};
  ir_op *op =
      append(g, &(ir_op_spec){.opcode = IR_CLAMP, .operand_count = 3, .operands = operands});
  return make_node(g, op->results[0], facts_minimum(facts_maximum(x.facts, low.facts), high.facts));
}

static node convert(generator *g, node x) { return as_dtype(g, x, random_dtype(g)); }

node random_elementwise(generator *g, node x) {
  static node (*const for_any_type[])(generator *, node) = {compare, select_op, select_op,
                                                            convert, convert,   clamp};
  if (chance(g, dtype_of(x) == HLORUN_BOOL ? 60 : 25)) return ONE_OF(g, for_any_type)(g, x);
  return is_float(x) ? float_op(g, x) : integer_op(g, x);
}

void step_elementwise(generator *g) {
  node x = pick_node(g, 0, MAX_RANK);
  for (int left = below(g, 4); left >= 0; left--) x = offer(g, random_elementwise(g, x));
}

// Random bits may be signalling NaNs, which engines may quieten, so floats are not `same_bits`.
void step_bitcast(generator *g) {
  node x = as_same_bits(g, pick_node(g, 0, 4));
  hlorun_dtype dtype = chance(g, 70) ? random_integer_dtype(g) : random_dtype(g);
  if (dtype == HLORUN_BOOL || dtype_of(x) == HLORUN_BOOL) return;
  int pieces = dtype_bits(dtype) / dtype_bits(dtype_of(x));
  if (pieces > 1) {
    ints shape = shape_of(x);
    push(&shape, pieces);
    x = as_same_bits(g, pick_typed(g, dtype_of(x), shape));
  }
  offer(g, make_node(g, ir_bitcast(&g->b, x.value, dtype), facts_wild()));
}
