// Where operands come from: the values in scope, and new arguments and constants.
#include <float.h>
#include <math.h>

#include "random/generator.h"
#include "support/test.h"

enum { LARGEST_CONSTANT = 600 };

hlorun_dtype random_integer_dtype(generator *g) {
  static const hlorun_dtype dtypes[] = {HLORUN_I32, HLORUN_I32, HLORUN_I32, HLORUN_I64,
                                        HLORUN_I64, HLORUN_U32, HLORUN_U32, HLORUN_U64,
                                        HLORUN_I8,  HLORUN_U8,  HLORUN_I16, HLORUN_U16};
  static const hlorun_dtype narrow[] = {HLORUN_I2, HLORUN_I4, HLORUN_U2, HLORUN_U4};
  return chance(g, 10) && !g->is_portable ? ONE_OF(g, narrow) : ONE_OF(g, dtypes);
}

hlorun_dtype random_dtype(generator *g) {
  if (g->usual_dtype != HLORUN_DTYPE_NONE && chance(g, 65)) return g->usual_dtype;
  if (chance(g, 33)) return random_integer_dtype(g);
  if (chance(g, 8)) return HLORUN_BOOL;
  if (chance(g, 10)) return chance(g, 50) ? HLORUN_F16 : HLORUN_BF16;
  return chance(g, 65) ? HLORUN_F32 : HLORUN_F64;
}

static void check_builder(const generator *g) {
  if (g->b.status != HLORUN_OK) fail_msg("the generator made a bad op: %s", g->b.err->message);
}

const ir_type *type_of(generator *g, hlorun_dtype dtype, ints shape) {
  const ir_type *type = ir_tensor_type(&g->b, dtype, shape.count, shape.at);
  check_builder(g);
  return type;
}

node make_node(generator *g, ir_value *value, facts known) {
  check_builder(g);
  return (node){value, dtype_is_float(value->type->dtype) ? known : facts_small()};
}

ir_op *append(generator *g, const ir_op_spec *spec) {
  ir_op *op = ir_append(&g->b, spec);
  check_builder(g);
  return op;
}

node filled(generator *g, hlorun_dtype dtype, ints shape, double value) {
  facts known = facts_wild();
  if (isfinite(value)) {
    known = facts_range(value, value, 1);
    while (fmod(value, known.grain) != 0) known.grain /= 2;
  }
  known.same_bits = true;
  return make_node(g, ir_filled(&g->b, type_of(g, dtype, shape), value), known);
}

static double wild_float(generator *g) {
  static const double special[] = {0,   1,     0.5,    1.5,    2.5,    INFINITY, NAN,  255.5,
                                   128, 65520, 0x1p31, 0x1p32, 0x1p63, 0x1p-130, 1e38, 0x1p-1030};
  double magnitude = chance(g, 15) ? ONE_OF(g, special) : exp2(draw_fraction(&g->dice) * 20 - 8);
  if (g->is_portable && magnitude < FLT_MIN) magnitude = 0;  // XLA flushes subnormals
  return chance(g, 50) ? -magnitude : magnitude;
}

static int64_t wild_integer(generator *g, hlorun_dtype dtype) {
  uint64_t sign = UINT64_C(1) << (dtype_bits(dtype) - 1);
  const uint64_t special[] = {0, 1, UINT64_MAX, sign, sign - 1, (uint64_t)dtype_bits(dtype)};
  if (chance(g, 20)) return (int64_t)ONE_OF(g, special);
  uint64_t bits = draw_bits(&g->dice);
  return (int64_t)(chance(g, 50) ? bits : bits >> below(g, 64));
}

static void draw_element(generator *g, hlorun_dtype dtype, facts known, void *element) {
  bool wild = known.grain == 0;
  if (dtype == HLORUN_BOOL) {
    dtype_store_integer(dtype, element, chance(g, 50));
  } else if (!dtype_is_float(dtype)) {
    dtype_store_integer(dtype, element, wild ? wild_integer(g, dtype) : between(g, -3, 9));
  } else if (wild) {
    dtype_store_float(dtype, element, wild_float(g));
  } else {
    int64_t steps = (int64_t)((known.high - known.low) / known.grain);
    dtype_store_float(dtype, element, known.low + (double)between(g, 0, steps) * known.grain);
  }
}

static void *random_elements(generator *g, hlorun_dtype dtype, int64_t count, facts *known) {
  const facts kinds[] = {facts_small(), facts_small(), facts_range(-4, 4, 1),
                         facts_range(-1, 1, 0.25), facts_range(0.5, 2, 0.25)};
  *known = chance(g, dtype_is_float(dtype) ? 15 : 50) ? facts_wild() : ONE_OF(g, kinds);
  known->same_bits = true;
  char *data = ir_allocate(&g->b, (size_t)count, (size_t)dtype_size(dtype));
  check_builder(g);
  for (int64_t i = 0; i < count; i++) draw_element(g, dtype, *known, data + i * dtype_size(dtype));
  return data;
}

// The function gets its arguments only once the graph is complete, so this borrows a region's.
static node add_argument(generator *g, const ir_type *type, const void *data, facts known) {
  ir_region *holder = ir_new_region(&g->b, 1, &type);
  check_builder(g);
  ir_value *arg = holder->args[0];
  arg->index = g->args.count;
  assert_true(LIST_PUSH(&g->b.module->memory, &g->args, arg));
  assert_true(LIST_PUSH(&g->b.module->memory, &g->inputs, data));
  return make_node(g, arg, known);
}

node new_argument(generator *g, hlorun_dtype dtype, ints shape) {
  facts known;
  const void *data = random_elements(g, dtype, product_of(shape), &known);
  return offer(g, add_argument(g, type_of(g, dtype, shape), data, known));
}

node new_indices(generator *g, hlorun_dtype dtype, ints shape, int64_t last) {
  const ir_type *type = type_of(g, dtype, shape);
  char *data = ir_allocate(&g->b, (size_t)type->count, (size_t)dtype_size(dtype));
  check_builder(g);
  for (int64_t i = 0; i < type->count; i++) {
    int64_t margin = chance(g, 20) ? 2 : 0;
    int64_t index = chance(g, 5) ? wild_integer(g, dtype) : between(g, -margin, last + margin);
    dtype_store_integer(dtype, data + i * dtype_size(dtype), index);
  }
  if (type->count <= LARGEST_CONSTANT && chance(g, 25))
    return make_node(g, ir_constant(&g->b, type, data, false), facts_small());
  return add_argument(g, type, data, facts_small());
}

static node new_constant(generator *g, hlorun_dtype dtype, ints shape) {
  static const double simplifiable[] = {0, 1, 2};
  if (chance(g, 30)) return filled(g, dtype, shape, ONE_OF(g, simplifiable));
  const ir_type *type = type_of(g, dtype, shape);
  bool splat = type->count > LARGEST_CONSTANT || chance(g, 40);
  facts known;
  const void *data = random_elements(g, dtype, splat ? 1 : type->count, &known);
  return make_node(g, ir_constant(&g->b, type, data, splat), known);
}

static node new_iota(generator *g, hlorun_dtype dtype, ints shape) {
  int dimension = below(g, shape.count);
  facts known = facts_convert(facts_range(0, (double)shape.at[dimension], 1), dtype);
  return make_node(g, ir_iota(&g->b, type_of(g, dtype, shape), dimension), known);
}

static node new_broadcast(generator *g, hlorun_dtype dtype, ints shape) {
  ints map = random_places(g, below(g, shape.count), shape.count);
  ints smaller = {0};
  for (int i = 0; i < map.count; i++) push(&smaller, chance(g, 15) ? 1 : shape.at[map.at[i]]);
  return broadcast(g, pick_typed(g, dtype, smaller), shape, map);
}

node offer(generator *g, node x) {
  assert_true(LIST_PUSH(&g->b.module->memory, &g->scope, x));
  return x;
}

// Where a backward search of the scope starts.
static int search_start(generator *g) {
  return chance(g, 60) || g->scope.count == 0 ? g->scope.count - 1 : below(g, g->scope.count);
}

node pick_node(generator *g, int min_rank, int max_rank) {
  for (int i = chance(g, 8) ? -1 : search_start(g); i >= 0; i--) {
    const ir_type *type = g->scope.items[i].value->type;
    if (type->rank < min_rank || type->rank > max_rank || type->count > 2 * g->budget) continue;
    // Otherwise one small or empty result would make all the rest so.
    if (type->count * 50 >= g->budget || chance(g, 25)) return g->scope.items[i];
  }
  int rank = chance(g, 5) ? min_rank : (int)between(g, max_i64(min_rank, 1), min_i64(max_rank, 4));
  hlorun_dtype dtype = random_dtype(g);
  return new_argument(g, dtype, random_shape(g, rank, g->budget));
}

node pick_typed(generator *g, hlorun_dtype dtype, ints shape) {
  const ir_type *type = type_of(g, dtype, shape);
  for (int i = chance(g, 30) ? -1 : search_start(g); i >= 0; i--) {
    node x = g->scope.items[i];
    if (x.value->type->count != type->count || chance(g, dtype_of(x) == dtype ? 35 : 70)) continue;
    if (!ir_type_same_shape(x.value->type, type))
      x = make_node(g, ir_reshape(&g->b, x.value, shape.count, shape.at), x.facts);
    return as_dtype(g, x, dtype);
  }
  if (chance(g, 20)) return new_constant(g, dtype, shape);
  if (shape.count > 0 && chance(g, 25)) return new_broadcast(g, dtype, shape);
  if (shape.count > 0 && dtype != HLORUN_BOOL && chance(g, 10)) return new_iota(g, dtype, shape);
  return new_argument(g, dtype, shape);
}
