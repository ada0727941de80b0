// Random dots and convolutions, in every layout and with elementwise tails.
#include <math.h>

#include "random/generator.h"

enum { LONGEST_INEXACT_SUM = 32 };

static hlorun_dtype result_dtype(generator *g, hlorun_dtype operand) {
  if (operand == HLORUN_BOOL || !chance(g, dtype_size(operand) < 4 ? 60 : 10)) return operand;
  if (dtype_is_float(operand)) return dtype_is_half(operand) ? HLORUN_F32 : HLORUN_F64;
  return dtype_size(operand) < 4 ? HLORUN_I32 : HLORUN_I64;
}

// `spec` has the opcode and the attributes; each result is a sum of `terms` products.
static void contract(generator *g, ir_op_spec spec, node lhs, node rhs, ints shape, int64_t terms) {
  bool may_round = terms <= LONGEST_INEXACT_SUM && !dtype_is_half(dtype_of(lhs));
  lhs = may_round ? as_tight(g, lhs) : as_small(g, lhs);
  rhs = may_round ? as_tight(g, rhs) : as_small(g, rhs);
  const ir_type *type = type_of(g, result_dtype(g, dtype_of(lhs)), shape);
  ir_value *operands[] = {lhs.value, rhs.value};
  spec.operand_count = 2;
  spec.operands = operands;
  spec.result_count = 1;
  spec.result_types = &type;
  hlorun_dtype accumulator = dtype_of(lhs) == HLORUN_F64 ? HLORUN_F64 : HLORUN_F32;
  facts known = facts_sum(facts_multiply(lhs.facts, rhs.facts), terms);
  known = facts_round(known, accumulator, (double)terms + 1);
  if (known.error > 0 && dtype_is_half(type->dtype)) return;  // it could overflow
  node result = make_node(g, append(g, &spec)->results[0], facts_convert(known, type->dtype));
  if (chance(g, 15)) offer(g, result);
  for (int left = below(g, 4); left > 0; left--) result = random_elementwise(g, result);
  offer(g, result);
}

static ints own_or_random_order(generator *g, int count) {
  return chance(g, 50) ? random_places(g, count, count) : random_permutation(g, count);
}

// The dimension numbers of one side of a dot.
typedef struct dot_side {
  ints batch, contracting, others;
} dot_side;

static dot_side random_left_side(generator *g, int rank) {
  dot_side side = {0};
  ints order = own_or_random_order(g, rank);
  int contracting = (int)min_i64(rank, chance(g, 75) ? 1 : below(g, 3));
  int batch = chance(g, 35) ? below(g, rank - contracting + 1) : 0;
  for (int i = 0; i < rank; i++)
    if (i < batch || i >= rank - contracting)
      push(i < batch ? &side.batch : &side.contracting, order.at[i]);
  for (int d = 0; d < rank; d++)
    if (!ir_ints_contain(view(&side.batch), d) && !ir_ints_contain(view(&side.contracting), d))
      push(&side.others, d);
  return side;
}

static ints append_sizes(ints list, ints shape, ints dimensions) {
  for (int i = 0; i < dimensions.count; i++) push(&list, shape.at[dimensions.at[i]]);
  return list;
}

void step_dot(generator *g) {
  node lhs = pick_node(g, 1, 4);
  ints lhs_shape = shape_of(lhs);
  dot_side left = random_left_side(g, lhs_shape.count);
  ints batch = append_sizes((ints){0}, lhs_shape, left.batch);
  ints shared = append_sizes(batch, lhs_shape, left.contracting);
  ints shape = append_sizes(batch, lhs_shape, left.others);
  int64_t room = 2 * g->budget / max_i64(1, max_i64(product_of(shape), product_of(shared)));
  ints own = random_shape(g, chance(g, 70) ? 1 : below(g, 3), min_i64(max_i64(room, 4), 400));
  ints sizes = shared;
  for (int i = 0; i < own.count; i++) push(&sizes, own.at[i]);
  ints places = own_or_random_order(g, sizes.count);
  ints rhs_shape = placed(sizes, places);
  for (int d = 0; d < sizes.count; d++)
    if (ir_ints_find(view(&places), d) >= shared.count) push(&shape, rhs_shape.at[d]);
  ir_op_spec spec = {.opcode = IR_DOT_GENERAL};
  spec.attrs.dot.lhs_batch = view(&left.batch);
  spec.attrs.dot.lhs_contracting = view(&left.contracting);
  spec.attrs.dot.rhs_batch = (ir_ints){batch.count, places.at};
  spec.attrs.dot.rhs_contracting = (ir_ints){left.contracting.count, places.at + batch.count};
  contract(g, spec, lhs, pick_typed(g, dtype_of(lhs), rhs_shape), shape,
           product_of(append_sizes((ints){0}, lhs_shape, left.contracting)));
}

// The shapes are in the order batch, feature, spatial, which the layouts then shuffle.
typedef struct convolution {
  ints input, kernel, output;
  ints strides, low, high, base_dilations, dilations, reversal;
  int64_t feature_groups, batch_groups;
} convolution;

static void choose_features(generator *g, convolution *c) {
  int64_t most = (int64_t)fmin(70, 1 + sqrt((double)g->budget) / 3);
  c->feature_groups = chance(g, 25) ? between(g, 2, 1 + most / 2) : 1;
  c->batch_groups = c->feature_groups == 1 && chance(g, 12) ? between(g, 2, 3) : 1;
  int64_t groups = c->feature_groups * c->batch_groups;
  bool depthwise = c->feature_groups > 1 && chance(g, 50);
  int64_t inputs = depthwise ? 1 : between(g, chance(g, 2) ? 0 : 1, 1 + most / groups);
  int64_t outputs = groups * between(g, 1, depthwise ? 2 : 1 + most / groups);
  int64_t batch = between(g, 1, 3);
  c->input = (ints){2, {batch * c->batch_groups, inputs * c->feature_groups}};
  c->kernel = (ints){2, {outputs, inputs}};
  c->output = (ints){2, {batch, outputs}};
}

static int64_t dilated(int64_t size, int64_t dilation) {
  return size == 0 ? 0 : (size - 1) * dilation + 1;
}

static void add_spatial_dimension(generator *g, convolution *c, int64_t size) {
  int d = c->strides.count;
  // A kernel nearly as large as the input is what a gradient with respect to weights has.
  int64_t taps = chance(g, 10) ? max_i64(1, min_i64(size, 30) - below(g, 3)) : between(g, 1, 3);
  bool same = chance(g, 40);
  push(&c->strides, chance(g, 30) ? between(g, 2, 3) : 1);
  push(&c->low, same ? min_i64(taps - 1, 2) / 2 : between(g, -1, 2));
  push(&c->high, same ? min_i64(taps, 3) / 2 : between(g, -1, 2));
  push(&c->base_dilations, chance(g, 15) ? between(g, 2, 3) : 1);
  push(&c->dilations, chance(g, 15) ? 2 : 1);
  push(&c->reversal, chance(g, 15));
  int64_t spare = c->low.at[d] + dilated(size, c->base_dilations.at[d]) + c->high.at[d] -
                  dilated(taps, c->dilations.at[d]);
  push(&c->input, size);
  push(&c->kernel, taps);
  push(&c->output, spare < 0 ? 0 : spare / c->strides.at[d] + 1);
}

// Where batch, feature and each spatial dimension lie.
static ints random_layout(generator *g, int rank, bool is_kernel) {
  if (chance(g, 50)) return own_or_random_order(g, rank);
  ints features_last = is_kernel ? (ints){2, {rank - 1, rank - 2}} : (ints){2, {0, rank - 1}};
  for (int d = 0; d < rank - 2; d++) push(&features_last, d + !is_kernel);
  return features_last;
}

static ir_conv_layout layout_attrs(const ints *places) {
  return (ir_conv_layout){places->at[0], places->at[1], {places->count - 2, places->at + 2}};
}

void step_convolution(generator *g) {
  convolution c = {0};
  choose_features(g, &c);
  int64_t features = max_i64(product_of(c.input), product_of(c.output));
  ints pixels = random_shape(g, chance(g, 60) ? 2 : below(g, 4), max_i64(40, g->budget / features));
  for (int d = 0; d < pixels.count; d++) add_spatial_dimension(g, &c, pixels.at[d]);
  ints input = random_layout(g, c.input.count, false);
  ints kernel = random_layout(g, c.input.count, true);
  ints output = chance(g, 60) ? input : random_layout(g, c.input.count, false);
  ir_convolution attrs = {.window = {{0},
                                     view(&c.strides),
                                     view(&c.low),
                                     view(&c.high),
                                     view(&c.base_dilations),
                                     view(&c.dilations),
                                     view(&c.reversal)},
                          .input = layout_attrs(&input),
                          .kernel = layout_attrs(&kernel),
                          .output = layout_attrs(&output),
                          .feature_group_count = c.feature_groups,
                          .batch_group_count = c.batch_groups};
  node lhs = pick_typed(g, random_dtype(g), placed(c.input, input));
  if (chance(g, 30)) lhs = random_elementwise(g, lhs);
  node rhs = pick_typed(g, dtype_of(lhs), placed(c.kernel, kernel));
  contract(g, (ir_op_spec){.opcode = IR_CONVOLUTION, .attrs.convolution = &attrs}, lhs, rhs,
           placed(c.output, output), product_of(c.kernel) / c.kernel.at[0]);
}
