// The op table, and the fields of each op's attributes.
#include "ir/ops.h"

#include <string.h>

#include "ir/infer.h"

#define REQUIRED(name, kind, member) \
  { name, IR_FIELD_##kind, true, offsetof(ATTRS, member), NULL, NULL }
#define OPTIONAL(name, kind, member) \
  { name, IR_FIELD_##kind, false, offsetof(ATTRS, member), NULL, NULL }
#define MEMBER(group, name, kind, member) \
  { name, IR_FIELD_##kind, false, offsetof(ATTRS, member), &(group), NULL }
#define CHOICE(name, cases, member) \
  { name, IR_FIELD_ENUM, true, offsetof(ATTRS, member), NULL, &(cases) }
#define FIELDS(name, ...) static const ir_field name##_fields[] = {__VA_ARGS__, {0}}

static const ir_field_group dot_numbers = {"dot_dimension_numbers", "dot"};
static const ir_field_group gather_numbers = {"dimension_numbers", "gather"};
static const ir_field_group scatter_numbers = {"scatter_dimension_numbers", "scatter"};
static const ir_field_group conv_numbers = {"dimension_numbers", "conv"};

static const ir_field_group ragged_numbers = {"ragged_dot_dimension_numbers", "ragged_dot"};
static const ir_field_group channel_handle = {"channel_handle", "channel_handle"};

static const ir_enumeration directions = {"comparison_direction",
                                          {"EQ", "NE", "GE", "GT", "LE", "LT"}};
static const ir_enumeration fft_types = {"fft_type", {"FFT", "IFFT", "RFFT", "IRFFT"}};
static const ir_enumeration transposes = {"transpose", {"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"}};
static const ir_enumeration distributions = {"rng_distribution", {"UNIFORM", "NORMAL"}};
static const ir_enumeration algorithms = {"rng_algorithm", {"DEFAULT", "THREE_FRY", "PHILOX"}};

static const ir_field no_fields[] = {{0}};

// clang-format off
#define ATTRS ir_attrs
FIELDS(broadcast, REQUIRED("broadcast_dimensions", INTS, dimensions));
FIELDS(call, REQUIRED("callee", FUNCTION, call.callee));
FIELDS(compare,
       CHOICE("comparison_direction", directions, compare.direction),
       OPTIONAL("compare_type", TOTAL_ORDER, compare.total_order));
FIELDS(composite,
       REQUIRED("name", STRING, call.name),
       REQUIRED("decomposition", FUNCTION, call.callee));
FIELDS(custom_call,
       REQUIRED("call_target_name", STRING, call.name),
       OPTIONAL("has_side_effect", BOOL, call.has_side_effect),
       OPTIONAL("called_computations", FUNCTIONS, call.computations));
FIELDS(dimension, REQUIRED("dimension", INT, dimension));
FIELDS(dimensions, REQUIRED("dimensions", INTS, dimensions));
#define DOT_NUMBERS(group)                                                   \
       MEMBER(group, "lhs_batching_dimensions", INTS, dot.lhs_batch),          \
       MEMBER(group, "rhs_batching_dimensions", INTS, dot.rhs_batch),          \
       MEMBER(group, "lhs_contracting_dimensions", INTS, dot.lhs_contracting), \
       MEMBER(group, "rhs_contracting_dimensions", INTS, dot.rhs_contracting)
FIELDS(dot, DOT_NUMBERS(dot_numbers));
FIELDS(ragged_dot,
       DOT_NUMBERS(ragged_numbers),
       MEMBER(ragged_numbers, "lhs_ragged_dimensions", INTS, dot.lhs_ragged),
       MEMBER(ragged_numbers, "rhs_group_dimensions", INTS, dot.rhs_group));
FIELDS(dynamic_slice, REQUIRED("slice_sizes", INTS, sizes));
#define GATHER_FIELDS                                                                              \
       MEMBER(gather_numbers, "offset_dims", INTS, indexing.window_dims),                          \
       MEMBER(gather_numbers, "collapsed_slice_dims", INTS, indexing.collapsed_dims),              \
       MEMBER(gather_numbers, "operand_batching_dims", INTS, indexing.operand_batching_dims),      \
       MEMBER(gather_numbers, "start_indices_batching_dims", INTS, indexing.index_batching_dims),  \
       MEMBER(gather_numbers, "start_index_map", INTS, indexing.index_map),                        \
       MEMBER(gather_numbers, "index_vector_dim", INT, indexing.index_vector_dim),                 \
       OPTIONAL("indices_are_sorted", BOOL, indexing.indices_are_sorted)
FIELDS(gather, GATHER_FIELDS, REQUIRED("slice_sizes", INTS, indexing.slice_sizes));
FIELDS(dynamic_gather, GATHER_FIELDS);
FIELDS(iota, REQUIRED("iota_dimension", INT, dimension));
FIELDS(pad,
       REQUIRED("edge_padding_low", INTS, pad.low),
       REQUIRED("edge_padding_high", INTS, pad.high),
       REQUIRED("interior_padding", INTS, pad.interior));
FIELDS(precision,
       REQUIRED("exponent_bits", INT32, precision.exponent_bits),
       REQUIRED("mantissa_bits", INT32, precision.mantissa_bits));
FIELDS(reduce_window,
       REQUIRED("window_dimensions", INTS, window.sizes),
       OPTIONAL("window_strides", INTS, window.strides),
       OPTIONAL("base_dilations", INTS, window.base_dilations),
       OPTIONAL("window_dilations", INTS, window.window_dilations),
       OPTIONAL("padding", LOW_PADDING, window.padding_low),
       OPTIONAL("padding", HIGH_PADDING, window.padding_high));
FIELDS(scatter,
       MEMBER(scatter_numbers, "update_window_dims", INTS, indexing.window_dims),
       MEMBER(scatter_numbers, "inserted_window_dims", INTS, indexing.collapsed_dims),
       MEMBER(scatter_numbers, "input_batching_dims", INTS, indexing.operand_batching_dims),
       MEMBER(scatter_numbers, "scatter_indices_batching_dims", INTS, indexing.index_batching_dims),
       MEMBER(scatter_numbers, "scatter_dims_to_operand_dims", INTS, indexing.index_map),
       MEMBER(scatter_numbers, "index_vector_dim", INT, indexing.index_vector_dim),
       OPTIONAL("indices_are_sorted", BOOL, indexing.indices_are_sorted),
       OPTIONAL("unique_indices", BOOL, indexing.unique_indices));
FIELDS(select_and_scatter,
       REQUIRED("window_dimensions", INTS, window.sizes),
       OPTIONAL("window_strides", INTS, window.strides),
       OPTIONAL("padding", LOW_PADDING, window.padding_low),
       OPTIONAL("padding", HIGH_PADDING, window.padding_high));
FIELDS(slice,
       REQUIRED("start_indices", INTS, slice.start),
       REQUIRED("limit_indices", INTS, slice.limit),
       REQUIRED("strides", INTS, slice.strides));
FIELDS(sort,
       OPTIONAL("dimension", INT, sort.dimension),
       OPTIONAL("is_stable", BOOL, sort.is_stable));
FIELDS(top_k, REQUIRED("k", INT, k));
FIELDS(transpose, REQUIRED("permutation", INTS, dimensions));
FIELDS(tuple_element, REQUIRED("index", INT32, index));
FIELDS(implicit_broadcast, OPTIONAL("broadcast_dimensions", INTS, implicit.dimensions));
FIELDS(scan,
       REQUIRED("dimension", INT, scan.dimension),
       OPTIONAL("scan_dim_size", INT, scan.size),
       OPTIONAL("is_reverse", BOOL, scan.is_reverse));
FIELDS(batch_norm,
       REQUIRED("epsilon", FLOAT, batch_norm.epsilon),
       REQUIRED("feature_index", INT, batch_norm.feature_index));
FIELDS(cholesky, OPTIONAL("lower", BOOL, triangle.lower));
FIELDS(triangular_solve,
       REQUIRED("left_side", BOOL, triangle.left_side),
       REQUIRED("lower", BOOL, triangle.lower),
       REQUIRED("unit_diagonal", BOOL, triangle.unit_diagonal),
       CHOICE("transpose_a", transposes, triangle.transpose_a));
FIELDS(fft, CHOICE("fft_type", fft_types, fft.type), REQUIRED("fft_length", INTS, fft.length));
FIELDS(rng, CHOICE("rng_distribution", distributions, distribution));
FIELDS(rng_bit_generator, CHOICE("rng_algorithm", algorithms, algorithm));
FIELDS(channel,
       MEMBER(channel_handle, "handle", INT, channel.id),
       MEMBER(channel_handle, "type", INT, channel.type),
       OPTIONAL("is_host_transfer", BOOL, channel.is_host_transfer));
FIELDS(all_gather, REQUIRED("all_gather_dim", INT, collective.dimension));
FIELDS(all_to_all,
       REQUIRED("split_dimension", INT, collective.dimension),
       REQUIRED("concat_dimension", INT, collective.concat_dimension),
       REQUIRED("split_count", INT, collective.split_count));
FIELDS(reduce_scatter, REQUIRED("scatter_dimension", INT, collective.dimension));
#undef ATTRS

#define ATTRS ir_convolution
FIELDS(convolution,
       MEMBER(conv_numbers, "input_batch_dimension", INT, input.batch),
       MEMBER(conv_numbers, "input_feature_dimension", INT, input.feature),
       MEMBER(conv_numbers, "input_spatial_dimensions", INTS, input.spatial),
       MEMBER(conv_numbers, "kernel_input_feature_dimension", INT, kernel.feature),
       MEMBER(conv_numbers, "kernel_output_feature_dimension", INT, kernel.batch),
       MEMBER(conv_numbers, "kernel_spatial_dimensions", INTS, kernel.spatial),
       MEMBER(conv_numbers, "output_batch_dimension", INT, output.batch),
       MEMBER(conv_numbers, "output_feature_dimension", INT, output.feature),
       MEMBER(conv_numbers, "output_spatial_dimensions", INTS, output.spatial),
       OPTIONAL("window_strides", INTS, window.strides),
       OPTIONAL("padding", LOW_PADDING, window.padding_low),
       OPTIONAL("padding", HIGH_PADDING, window.padding_high),
       OPTIONAL("lhs_dilation", INTS, window.base_dilations),
       OPTIONAL("rhs_dilation", INTS, window.window_dilations),
       OPTIONAL("window_reversal", BOOLS, window.reversal),
       REQUIRED("feature_group_count", INT, feature_group_count),
       REQUIRED("batch_group_count", INT, batch_group_count));
#undef ATTRS
// clang-format on

// The short words of IR_OPS.
enum {
  MANY = IR_VARIADIC,
  ELEMENTWISE = IR_OP_ELEMENTWISE,
  COMMUTATIVE = IR_OP_COMMUTATIVE,
  CHLO = IR_OP_CHLO,
  TYPED = IR_OP_TYPED,
  VALUE = 0,
  BOOL = 1 << DTYPE_BOOL,
  SIGNED = 1 << DTYPE_SIGNED,
  FLOAT = 1 << DTYPE_FLOAT,
  INTEGER = SIGNED | 1 << DTYPE_UNSIGNED,
  INEXACT = FLOAT | 1 << DTYPE_COMPLEX,
  BITS = BOOL | INTEGER,
  NUMBER = INTEGER | INEXACT,
  ANY = BOOL | NUMBER,
};

#define AS_INFO(id, name, operands, regions, flags, kinds, infer, fields) \
  {name, operands, regions, flags, kinds, infer_##infer, fields##_fields},
static const ir_op_info op_table[IR_OPCODE_COUNT] = {IR_OPS(AS_INFO)};

const ir_op_info *ir_opcode_info(ir_opcode opcode) { return &op_table[opcode]; }
const char *ir_opcode_name(ir_opcode opcode) { return op_table[opcode].name; }
bool ir_is_elementwise(ir_opcode opcode) { return op_table[opcode].flags & IR_OP_ELEMENTWISE; }
bool ir_is_commutative(ir_opcode opcode) { return op_table[opcode].flags & IR_OP_COMMUTATIVE; }

ir_opcode ir_opcode_lookup(const char *name, size_t length) {
#define AS_LENGTH(id, name, ...) sizeof(name) - 1,
  static const uint8_t lengths[IR_OPCODE_COUNT] = {IR_OPS(AS_LENGTH)};
  for (int i = 0; i < IR_OPCODE_COUNT; i++)
    if (lengths[i] == length && memcmp(op_table[i].name, name, length) == 0) return (ir_opcode)i;
  return IR_OPCODE_COUNT;
}

const char *ir_direction_name(ir_direction direction) { return directions.names[direction]; }

const char *ir_opcode_dialect(ir_opcode opcode) {
  if (opcode == IR_CALL) return "func";
  if (opcode == IR_SHAPE_OF) return "shape";
  if (opcode == IR_ANNOTATION || opcode == IR_MANUAL_COMPUTATION) return "sdy";
  return op_table[opcode].flags & IR_OP_CHLO ? "chlo" : "stablehlo";
}
