// Matrix products and convolutions.
#include "builder/shape.h"

static ir_attrs dot_attrs(ir_ints x_contracting, ir_ints y_contracting, ir_ints x_batching,
                          ir_ints y_batching) {
  return (ir_attrs){.dot = {.lhs_batch = x_batching,
                            .rhs_batch = y_batching,
                            .lhs_contracting = x_contracting,
                            .rhs_contracting = y_contracting}};
}

ir_value *emit_dot(hlorun_builder *b, ir_value *x, ir_value *y, ir_ints x_contracting,
                   ir_ints y_contracting, ir_ints x_batching, ir_ints y_batching) {
  if (dtype_of(x) != dtype_of(y))
    REFUSE(b, "the element types differ; convert one operand with hlorun_op_convert");
  return emit_op(b, IR_DOT_GENERAL, 2, (ir_value *[]){x, y},
                 dot_attrs(x_contracting, y_contracting, x_batching, y_batching));
}

// A contraction whose result has the given element type, or else that of its first operand.
static ir_value *contraction(hlorun_builder *b, ir_opcode opcode, int count,
                             ir_value *const *operands, ir_attrs attrs, hlorun_dtype dtype) {
  ir_type model = {.dtype = dtype ? take_dtype(b, dtype) : ir_type_expressed(type_of(operands[0])),
                   .unranked = true};
  return emit_typed(b, opcode, count, operands, attrs, ir_make_type(ir(b), &model));
}

hlorun_op hlorun_op_dot_general(hlorun_builder *b, hlorun_op x, hlorun_op y,
                                hlorun_ints x_contracting, hlorun_ints y_contracting,
                                hlorun_ints x_batching, hlorun_ints y_batching,
                                hlorun_dtype dtype) {
  BEGIN_OP(b);
  ir_value *lhs = take_tensor(b, x), *rhs = take_tensor(b, y);
  ir_attrs attrs = dot_attrs(
      take_axes(b, x_contracting, rank_of(lhs)), take_axes(b, y_contracting, rank_of(rhs)),
      take_axes(b, x_batching, rank_of(lhs)), take_axes(b, y_batching, rank_of(rhs)));
  return give_value(b, contraction(b, IR_DOT_GENERAL, 2, (ir_value *[]){lhs, rhs}, attrs, dtype));
}

static ir_value *with_batch(hlorun_builder *b, ir_value *x, shape batch) {
  add_extent(b, &batch, extent_of(x, rank_of(x) - 2));
  add_extent(b, &batch, extent_of(x, rank_of(x) - 1));
  return emit_broadcast(b, x, &batch, (ir_ints){0});
}

hlorun_op hlorun_op_matmul(hlorun_builder *b, hlorun_op x, hlorun_op y) {
  BEGIN_OP(b);
  ir_value *lhs = take_tensor(b, x), *rhs = take_tensor(b, y);
  int64_t left = rank_of(lhs) - 1, right = max_i64(rank_of(rhs) - 2, 0), axes[IR_MAX_RANK];
  if (rank_of(lhs) == 0 || rank_of(rhs) == 0) {
    REFUSE(b, "a scalar is no matrix; use hlorun_op_multiply");
  } else if (!ir_dims_compatible(lhs->type->dims[left], rhs->type->dims[right])) {
    REFUSE(b,
           "the rows on the left have %" PRId64
           " elements, but the columns on the right have %" PRId64,
           lhs->type->dims[left], rhs->type->dims[right]);
  }
  ir_ints batching = {0, axes};
  // With a vector on the left or no batch on the right, the free dimensions are already in order.
  if (left > 0 && right > 0) {
    shape batch = extents_of(lhs), other = extents_of(rhs);
    batch.rank -= 2;
    other.rank -= 2;
    broadcast_shape(b, &batch, &other);
    lhs = with_batch(b, lhs, batch);
    rhs = with_batch(b, rhs, batch);
    for (; batching.count < batch.rank; batching.count++) axes[batching.count] = batching.count;
    left = batch.rank + 1;
    right = batch.rank;
  }
  return give_value(
      b, emit_dot(b, lhs, rhs, (ir_ints){1, &left}, (ir_ints){1, &right}, batching, batching));
}

ir_window take_window(hlorun_builder *b, const hlorun_window *given) {
  hlorun_window from;
  TAKE_OPTIONS(b, hlorun_window, given, &from);
  return (ir_window){.sizes = take_ints(b, "sizes", from.sizes),
                     .strides = take_ints(b, "strides", from.strides),
                     .padding_low = take_ints(b, "padding_low", from.padding_low),
                     .padding_high = take_ints(b, "padding_high", from.padding_high),
                     .base_dilations = take_ints(b, "base_dilations", from.base_dilations),
                     .window_dilations = take_ints(b, "window_dilations", from.window_dilations),
                     .reversal = take_ints(b, "reversal", from.reversal)};
}

static ir_conv_layout take_layout(hlorun_builder *b, hlorun_ints given, int rank) {
  int64_t *in_order = allocate_scratch(b, (size_t)rank, sizeof *in_order);
  for (int d = 0; in_order && d < rank; d++) in_order[d] = d;
  ir_ints axes = given.count > 0 ? take_axes(b, given, rank) : (ir_ints){rank, in_order};
  if (axes.count != rank || rank < 2)
    REFUSE(b, "expected a rank of 2 or more, and layouts that name each axis");
  if (!is_ok(b) || !axes.items) return (ir_conv_layout){0};
  return (ir_conv_layout){axes.items[0], axes.items[1], {rank - 2, axes.items + 2}};
}

static hlorun_op convolve(hlorun_builder *b, ir_opcode opcode, int count, const hlorun_op *ops,
                          const hlorun_window *window, const hlorun_convolution *options) {
  ir_value *operands[3];
  take_each(b, count, ops, operands);
  hlorun_convolution chosen;
  TAKE_OPTIONS(b, hlorun_convolution, options, &chosen);
  int rank = rank_of(operands[0]);
  ir_convolution convolution = {
      .window = take_window(b, window),
      .input = take_layout(b, chosen.input_axes, rank),
      .kernel = take_layout(b, chosen.kernel_axes, rank),
      .output = take_layout(b, chosen.output_axes, rank),
      .feature_group_count = chosen.feature_group_count ? chosen.feature_group_count : 1,
      .batch_group_count = chosen.batch_group_count ? chosen.batch_group_count : 1};
  return give_value(b, contraction(b, opcode, count, operands,
                                   (ir_attrs){.convolution = &convolution}, chosen.dtype));
}

hlorun_op hlorun_op_convolution(hlorun_builder *b, hlorun_op x, hlorun_op kernel,
                                const hlorun_window *window, const hlorun_convolution *options) {
  BEGIN_OP(b);
  return convolve(b, IR_CONVOLUTION, 2, (hlorun_op[]){x, kernel}, window, options);
}

hlorun_op hlorun_op_dynamic_conv(hlorun_builder *b, hlorun_op x, hlorun_op kernel,
                                 hlorun_op padding, const hlorun_window *window,
                                 const hlorun_convolution *options) {
  BEGIN_OP(b);
  return convolve(b, IR_DYNAMIC_CONV, 3, (hlorun_op[]){x, kernel, padding}, window, options);
}
