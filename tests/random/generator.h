// What the parts of the graph generator share.
#ifndef HLORUN_TESTS_GENERATOR_H
#define HLORUN_TESTS_GENERATOR_H

#include "ir/build.h"
#include "random/facts.h"
#include "support/draw.h"

enum { MAX_RANK = 8 };

// Engines agree exactly on booleans and integers, whose facts are not used.
typedef struct node {
  ir_value *value;
  facts facts;
} node;

// Sizes, or dimension numbers.
typedef struct ints {
  int count;
  int64_t at[MAX_RANK];
} ints;

typedef struct generator {
  dice dice;
  ir_builder b;
  int64_t budget;            // about the most elements that a tensor has
  hlorun_dtype usual_dtype;  // of most tensors, so that they combine without conversions
  int depth;                 // of while and case
  bool is_portable;          // keeps to what XLA computes as the specification says
  LIST(node) scope;
  LIST(ir_value *) args;
  LIST(const void *) inputs;
} generator;

static inline bool chance(generator *g, int percent) { return draw_percent(&g->dice, percent); }
static inline int below(generator *g, int limit) { return draw_below(&g->dice, limit); }
static inline int64_t between(generator *g, int64_t low, int64_t high) {
  return draw_between(&g->dice, low, high);
}
#define ONE_OF(g, array) DRAW_FROM(&(g)->dice, array)

// shapes.c
void push(ints *list, int64_t item);
static inline ir_ints view(const ints *list) { return (ir_ints){list->count, list->at}; }
int64_t product_of(ints sizes);
ints shape_of(node x);
ints random_shape(generator *g, int rank, int64_t budget);
ints random_permutation(generator *g, int count);
ints random_subset(generator *g, int count, int percent);  // of [0, count), in order
ints random_places(generator *g, int count, int limit);    // `count` of [0, limit), in order
// Item i of `items` goes to place `places.at[i]`.
ints placed(ints items, ints places);

// values.c
static inline hlorun_dtype dtype_of(node x) { return x.value->type->dtype; }
static inline bool is_float(node x) { return dtype_is_float(dtype_of(x)); }
hlorun_dtype random_dtype(generator *g);
hlorun_dtype random_integer_dtype(generator *g);
const ir_type *type_of(generator *g, hlorun_dtype dtype, ints shape);
// Fails the test if the builder has refused the op.
node make_node(generator *g, ir_value *value, facts known);
ir_op *append(generator *g, const ir_op_spec *spec);
node filled(generator *g, hlorun_dtype dtype, ints shape, double value);
node new_argument(generator *g, hlorun_dtype dtype, ints shape);
// Indices from a little below 0 to a little above `last`, with a few extreme ones.
node new_indices(generator *g, hlorun_dtype dtype, ints shape, int64_t last);
// Lets later steps use the value.
node offer(generator *g, node x);
// A value of at most `max_rank` dimensions, mostly a recent one.
node pick_node(generator *g, int min_rank, int max_rank);
// A value of the given type: one in scope, or a new argument, constant, iota or broadcast.
node pick_typed(generator *g, hlorun_dtype dtype, ints shape);
static inline node pick_like(generator *g, node x) {
  return pick_typed(g, dtype_of(x), shape_of(x));
}

// coerce.c. Each gives a value of the same shape with some guarantee: `x` if it has it, else a
// value computed from `x`, else a new one.
node as_agreed(generator *g, node x);
node as_same_bits(generator *g, node x);
node as_small(generator *g, node x);
node as_tight(generator *g, node x);
node as_within(generator *g, node x, double low, double high);
node as_dtype(generator *g, node x, hlorun_dtype dtype);

// elementwise.c. One of add, subtract, multiply, maximum and minimum on tight operands.
node arithmetic(generator *g, ir_opcode opcode, node x, node y);
node random_elementwise(generator *g, node x);

// combiners.c: the bodies of reductions and scatters.
ir_region *enter_scalar_region(generator *g, int count, const hlorun_dtype *dtypes);
// Chooses an op that may combine `terms` elements of `x` in any order, and adapts `x` to it.
ir_opcode choose_combiner(generator *g, node *x, int64_t terms);
ir_region *combiner_region(generator *g, ir_opcode opcode, hlorun_dtype dtype);
facts combined_facts(ir_opcode opcode, facts term, int64_t terms, hlorun_dtype dtype);
// A value that may be combined in any number of times.
node neutral_value(generator *g, ir_opcode opcode, node x);

// Each step adds a few ops, and offers their results.
void random_step(generator *g);

void step_elementwise(generator *g);
void step_bitcast(generator *g);

void step_complex(generator *g);
void step_narrow_float(generator *g);

node broadcast(generator *g, node x, ints shape, ints map);
void step_broadcast(generator *g);
void step_concatenate(generator *g);
void step_pad(generator *g);
void step_reshape(generator *g);
void step_reverse(generator *g);
void step_slice(generator *g);
void step_stencil(generator *g);
void step_transpose(generator *g);

// `counter`, unless its value is NULL, is one of the start indices.
node dynamic_slice(generator *g, node x, node counter);
node dynamic_update_slice(generator *g, node x, node counter);
void step_dynamic_slice(generator *g);
void step_dynamic_update_slice(generator *g);
void step_gather(generator *g);
void step_scatter(generator *g);

void step_argmax(generator *g);
void step_cumulative(generator *g);
void step_normalize(generator *g);
void step_reduce(generator *g);
void step_reduce_window(generator *g);
void step_select_and_scatter(generator *g);
void step_softmax(generator *g);

void step_sort(generator *g);
void step_top_k(generator *g);

void step_convolution(generator *g);
void step_dot(generator *g);

void step_branch(generator *g);
void step_pass_through(generator *g);
void step_while(generator *g);

#endif
