// Random sorts and top_k.
#include <math.h>

#include "random/generator.h"

enum { MAX_SORTED = 3, LARGEST_SORT = 40000 };

static ir_value *compare_keys(generator *g, ir_value *const *pair, ir_direction direction,
                              bool total_order) {
  ir_op_spec spec = {.opcode = IR_COMPARE, .operand_count = 2, .operands = pair};
  spec.attrs.compare.direction = direction;
  spec.attrs.compare.total_order = total_order;
  return append(g, &spec)->results[0];
}

// Orders by the first `key_count` operands, the first of them foremost.
static ir_region *comparator(generator *g, const node *operands, int count, int key_count,
                             bool total_order) {
  hlorun_dtype dtypes[2 * MAX_SORTED];
  for (int i = 0; i < count; i++) dtypes[2 * i] = dtypes[2 * i + 1] = dtype_of(operands[i]);
  ir_region *outer = g->b.region;
  ir_region *region = enter_scalar_region(g, 2 * count, dtypes);
  ir_value *before = NULL;
  for (int key = key_count - 1; key >= 0; key--) {
    int first = chance(g, 15);
    ir_value *pair[] = {region->args[2 * key + first], region->args[2 * key + 1 - first]};
    ir_value *decides = compare_keys(g, pair, chance(g, 70) ? IR_LT : IR_GT, total_order);
    if (before) {
      ir_value *ties = compare_keys(g, pair, IR_EQ, total_order);
      decides = ir_binary(&g->b, IR_OR, decides, ir_binary(&g->b, IR_AND, ties, before));
    }
    before = decides;
  }
  ir_set_results(&g->b, region, 1, &before);
  g->b.region = outer;
  return region;
}

// Without the total order, a NaN would make the comparator inconsistent.
static node as_key(generator *g, node x, bool total_order) {
  if (total_order) return as_same_bits(g, x);
  x = as_agreed(g, x);
  return isfinite(facts_bound(x.facts)) ? x : as_small(g, x);
}

void step_sort(generator *g) {
  node operands[MAX_SORTED];
  operands[0] = pick_node(g, 1, 4);
  ints shape = shape_of(operands[0]);
  int count = 1 + below(g, MAX_SORTED);
  int key_count = product_of(shape) > LARGEST_SORT ? 1 : 1 + below(g, count);
  bool total_order = chance(g, 60);
  ir_value *values[MAX_SORTED];
  for (int i = 0; i < count; i++) {
    if (i > 0) operands[i] = pick_typed(g, random_dtype(g), shape);
    if (i < key_count) operands[i] = as_key(g, operands[i], total_order);
    values[i] = operands[i].value;
  }
  ir_region *region = comparator(g, operands, count, key_count, total_order);
  ir_op_spec spec = {.opcode = IR_SORT,
                     .operand_count = count,
                     .operands = values,
                     .region_count = 1,
                     .regions = &region};
  spec.attrs.sort.dimension = chance(g, 60) ? shape.count - 1 : below(g, shape.count);
  // An unstable sort has one answer only if elements that tie are the same.
  spec.attrs.sort.is_stable = key_count < count || !total_order || chance(g, 50);
  ir_op *op = append(g, &spec);
  for (int i = 0; i < count; i++)
    if (i == count - 1 || chance(g, 70)) offer(g, make_node(g, op->results[i], operands[i].facts));
}

void step_top_k(generator *g) {
  node x = as_same_bits(g, pick_node(g, 1, 3));
  int64_t length = x.value->type->dims[x.value->type->rank - 1];
  ir_op_spec spec = {.opcode = IR_TOP_K, .operand_count = 1, .operands = &x.value};
  spec.attrs.k = between(g, 0, chance(g, 70) ? min_i64(length, 12) : length);
  ir_op *op = append(g, &spec);
  for (int i = 0; i < 2; i++)
    if (chance(g, 80)) offer(g, make_node(g, op->results[i], x.facts));
}
