// The bodies of reductions and scatters, chosen so that the order of combining hardly matters.
#include <math.h>

#include "random/generator.h"
#include "support/test.h"

// Beyond this, the worst case of a rounded sum is too large a tolerance.
enum { LONGEST_INEXACT_SUM = 200, MAX_REGION_ARGS = 8 };

// The caller moves the builder back.
ir_region *enter_scalar_region(generator *g, int count, const hlorun_dtype *dtypes) {
  const ir_type *types[MAX_REGION_ARGS];
  for (int i = 0; i < count; i++) types[i] = type_of(g, dtypes[i], (ints){0});
  g->b.region = ir_new_region(&g->b, count, types);
  assert_non_null(g->b.region);
  return g->b.region;
}

static node as_summable(generator *g, node x, int64_t terms) {
  // Whatever is summed with `x` is small.
  facts total = facts_sum(facts_join(x.facts, facts_small()), terms);
  if (facts_fit(total, dtype_of(x))) return x;
  if (dtype_is_half(dtype_of(x))) x = as_dtype(g, x, HLORUN_F32);
  return terms <= LONGEST_INEXACT_SUM ? as_tight(g, x) : as_small(g, x);
}

ir_opcode choose_combiner(generator *g, node *x, int64_t terms) {
  // The first four suit floats.
  static const ir_opcode opcodes[] = {IR_ADD,      IR_ADD, IR_MAXIMUM, IR_MINIMUM,
                                      IR_MULTIPLY, IR_AND, IR_OR,      IR_XOR};
  ir_opcode opcode = opcodes[below(g, is_float(*x) ? 4 : (int)COUNT_OF(opcodes))];
  if (is_float(*x) && opcode == IR_ADD) *x = as_summable(g, *x, terms);
  return opcode;
}

// The same op in several, so that engines cannot take it for one that they know.
static ir_value *spelled_out(generator *g, ir_opcode opcode, ir_value *x, ir_value *y) {
  if (opcode != IR_MAXIMUM && opcode != IR_MINIMUM) {
    ir_value *always = ir_compare(&g->b, IR_EQ, x, x);
    return ir_select(&g->b, always, ir_binary(&g->b, opcode, x, y), x);
  }
  ir_value *wins = ir_compare(&g->b, opcode == IR_MAXIMUM ? IR_GT : IR_LT, x, y);
  ir_value *is_nan = ir_compare(&g->b, IR_NE, x, x);
  return ir_select(&g->b, ir_binary(&g->b, IR_OR, wins, is_nan), x, y);
}

ir_region *combiner_region(generator *g, ir_opcode opcode, hlorun_dtype dtype) {
  ir_region *outer = g->b.region;
  ir_region *region = enter_scalar_region(g, 2, (hlorun_dtype[]){dtype, dtype});
  int first = chance(g, 15);
  ir_value *x = region->args[first];
  ir_value *y = region->args[1 - first];
  ir_value *result = chance(g, 12) ? spelled_out(g, opcode, x, y) : ir_binary(&g->b, opcode, x, y);
  ir_set_results(&g->b, region, 1, &result);
  g->b.region = outer;
  return region;
}

facts combined_facts(ir_opcode opcode, facts term, int64_t terms, hlorun_dtype dtype) {
  term.same_bits = false;
  if (opcode != IR_ADD) return term;
  return facts_round(facts_sum(term, terms), dtype, (double)terms);
}

static node integer_identity(generator *g, ir_opcode opcode, hlorun_dtype dtype) {
  node zero = filled(g, dtype, (ints){0}, 0);
  if (opcode == IR_OR || (opcode == IR_MAXIMUM && dtype == HLORUN_BOOL)) return zero;
  if (opcode == IR_AND) return make_node(g, ir_unary(&g->b, IR_NOT, zero.value), zero.facts);
  return as_dtype(g, filled(g, HLORUN_F64, (ints){0}, opcode == IR_MAXIMUM ? -INFINITY : INFINITY),
                  dtype);
}

// XLA may apply an initial value any number of times, even none, so there it is the identity.
node neutral_value(generator *g, ir_opcode opcode, node x) {
  ints scalar = {0};
  if (opcode == IR_ADD || opcode == IR_XOR) return filled(g, dtype_of(x), scalar, 0);
  if (opcode == IR_MULTIPLY) return filled(g, dtype_of(x), scalar, 1);
  if (g->is_portable && !is_float(x)) return integer_identity(g, opcode, dtype_of(x));
  if (is_float(x) && (chance(g, 70) || g->is_portable))
    return filled(g, dtype_of(x), scalar, opcode == IR_MAXIMUM ? -INFINITY : INFINITY);
  return pick_typed(g, dtype_of(x), scalar);  // the remaining ops are idempotent
}
