// Random ops that move elements to places known beforehand.
#include "random/generator.h"

node broadcast(generator *g, node x, ints shape, ints map) {
  return make_node(g, ir_broadcast(&g->b, x.value, shape.count, shape.at, view(&map)), x.facts);
}

void step_broadcast(generator *g) {
  node x = pick_node(g, 0, 4);
  ints own = shape_of(x);
  int rank = own.count + below(g, 3);
  ints map = random_places(g, own.count, rank);
  if (chance(g, 25)) map = placed(map, random_permutation(g, map.count));
  int64_t room = max_i64(2, g->budget / max_i64(1, product_of(own)));
  ints shape = random_shape(g, rank, room);
  for (int d = 0; d < own.count; d++)
    if (own.at[d] != 1) shape.at[map.at[d]] = own.at[d];
  offer(g, broadcast(g, x, shape, map));
}

static int64_t random_divisor(generator *g, int64_t n) {
  int64_t divisor = between(g, 1, min_i64(n, 64));
  while (n % divisor != 0) divisor--;
  return chance(g, 50) ? divisor : n / divisor;
}

// Splitting and merging dimensions is what programs mostly do, and has its own paths in compilers.
static ints regrouped(generator *g, ints shape) {
  ints result = {0};
  for (int d = 0; d < shape.count; d++) {
    if (d > 0 && (result.count > 3 || chance(g, 35))) {
      result.at[result.count - 1] *= shape.at[d];
    } else if (shape.at[d] > 0 && chance(g, 40)) {
      int64_t outer = random_divisor(g, shape.at[d]);
      push(&result, outer);
      push(&result, shape.at[d] / outer);
    } else {
      push(&result, shape.at[d]);
    }
  }
  return result;
}

static ints refactored(generator *g, int64_t count) {
  ints shape = {0};
  for (int left = below(g, 4); left > 0; left--) {
    int64_t size = count > 0 ? random_divisor(g, count) : between(g, 1, 3);
    push(&shape, size);
    count /= size;
  }
  if (count != 1) push(&shape, count);
  return shape;
}

void step_reshape(generator *g) {
  node x = pick_node(g, 0, MAX_RANK);
  ints shape = chance(g, 60) ? regrouped(g, shape_of(x)) : refactored(g, x.value->type->count);
  offer(g, make_node(g, ir_reshape(&g->b, x.value, shape.count, shape.at), x.facts));
}

void step_transpose(generator *g) {
  node x = pick_node(g, 2, MAX_RANK);
  ints permutation = random_permutation(g, x.value->type->rank);
  offer(g, make_node(g, ir_transpose(&g->b, x.value, view(&permutation)), x.facts));
}

void step_reverse(generator *g) {
  node x = pick_node(g, 1, MAX_RANK);
  ints dimensions = random_subset(g, x.value->type->rank, 60);
  ir_op_spec spec = {.opcode = IR_REVERSE, .operand_count = 1, .operands = &x.value};
  spec.attrs.dimensions = view(&dimensions);
  offer(g, make_node(g, append(g, &spec)->results[0], x.facts));
}

void step_slice(generator *g) {
  node x = pick_node(g, 1, MAX_RANK);
  ints start = {0};
  ints limit = shape_of(x);
  ints strides = {0};
  for (int d = 0; d < limit.count; d++) {
    int64_t size = limit.at[d];
    push(&start, chance(g, 50) ? between(g, 0, size / 2) : 0);
    push(&strides, chance(g, 20) ? between(g, 2, 4) : 1);
    if (chance(g, 40)) limit.at[d] -= between(g, 0, size / 2);
    if (chance(g, 10)) limit.at[d] = min_i64(size, start.at[d] + 1);
  }
  offer(g, make_node(g, ir_slice(&g->b, x.value, start.at, limit.at, strides.at), x.facts));
}

static node pad(generator *g, node x, node fill, ints low, ints high, ints interior) {
  ir_value *operands[] = {x.value, fill.value};
  ir_op_spec spec = {.opcode = IR_PAD, .operand_count = 2, .operands = operands};
  spec.attrs.pad.low = view(&low);
  spec.attrs.pad.high = view(&high);
  spec.attrs.pad.interior = view(&interior);
  return make_node(g, append(g, &spec)->results[0], facts_join(x.facts, fill.facts));
}

static int64_t random_edge(generator *g, int64_t size) {
  if (chance(g, 45)) return 0;
  if (chance(g, 25)) return -between(g, 0, size / 2);
  return between(g, 1, chance(g, 80) ? 2 : 1 + size / 2);
}

void step_pad(generator *g) {
  node x = pick_node(g, 1, 4);
  ints shape = shape_of(x);
  ints low = {0};
  ints high = {0};
  ints interior = {0};
  for (int d = 0; d < shape.count; d++) {
    push(&low, random_edge(g, shape.at[d]));
    push(&high, random_edge(g, shape.at[d]));
    push(&interior, chance(g, 15) ? between(g, 1, 2) : 0);
  }
  offer(g, pad(g, x, pick_typed(g, dtype_of(x), (ints){0}), low, high, interior));
}

// Adds up shifted slices of a padded tensor.
void step_stencil(generator *g) {
  node x = as_tight(g, pick_node(g, 1, 3));
  ints shape = shape_of(x);
  ints reach = {0};
  ints ones = {0};
  for (int d = 0; d < shape.count; d++) {
    push(&reach, between(g, 0, 2));
    push(&ones, 1);
  }
  node zero = filled(g, dtype_of(x), (ints){0}, 0);
  node padded = pad(g, x, zero, reach, reach, (ints){.count = shape.count});
  for (int left = below(g, 4); left >= 0; left--) {
    ints start = {0};
    ints limit = {0};
    for (int d = 0; d < shape.count; d++) {
      push(&start, between(g, 0, 2 * reach.at[d]));
      push(&limit, start.at[d] + shape.at[d]);
    }
    ir_value *shifted = ir_slice(&g->b, padded.value, start.at, limit.at, ones.at);
    x = arithmetic(g, IR_ADD, x, make_node(g, shifted, padded.facts));
  }
  offer(g, x);
}

void step_concatenate(generator *g) {
  node x = pick_node(g, 1, MAX_RANK);
  ir_value *parts[6];
  ir_op_spec spec = {.opcode = IR_CONCATENATE, .operands = parts};
  spec.operand_count = chance(g, 70) ? 2 : (int)between(g, 1, (int64_t)COUNT_OF(parts));
  spec.attrs.dimension = below(g, x.value->type->rank);
  int own_place = below(g, spec.operand_count);
  facts known = x.facts;
  for (int i = 0; i < spec.operand_count; i++) {
    ints shape = shape_of(x);
    int64_t *size = &shape.at[spec.attrs.dimension];
    if (chance(g, 60)) *size = between(g, 0, chance(g, 50) ? 2 : *size);
    node part = i == own_place ? x : pick_typed(g, dtype_of(x), shape);
    parts[i] = part.value;
    known = facts_join(known, part.facts);
  }
  offer(g, make_node(g, append(g, &spec)->results[0], known));
}
