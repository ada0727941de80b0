// The ops of the graph IR and their attributes.
#ifndef HLORUN_IR_OPS_H
#define HLORUN_IR_OPS_H

#include "base/common.h"

// Operands, results and regions are in StableHLO's order. Elementwise operands have the result's
// shape, except that select's predicate and clamp's bounds may be scalars.
// clang-format off
typedef enum ir_opcode {
  IR_ABS, IR_CBRT, IR_CEIL, IR_CONVERT, IR_COSINE, IR_COUNT_LEADING_ZEROS, IR_ERF, IR_EXPONENTIAL,
  IR_EXPONENTIAL_MINUS_ONE, IR_FLOOR, IR_IMAG, IR_IS_FINITE, IR_LOG, IR_LOG_PLUS_ONE, IR_LOGISTIC,
  IR_NEGATE, IR_NOT, IR_POPCNT, IR_REAL, IR_REDUCE_PRECISION, IR_ROUND_NEAREST_AFZ,
  IR_ROUND_NEAREST_EVEN, IR_RSQRT, IR_SIGN, IR_SINE, IR_SQRT, IR_TAN, IR_TANH,
  IR_ADD, IR_AND, IR_ATAN2, IR_COMPARE, IR_COMPLEX, IR_DIVIDE, IR_MAXIMUM, IR_MINIMUM, IR_MULTIPLY,
  IR_OR, IR_POWER, IR_REMAINDER, IR_SHIFT_LEFT, IR_SHIFT_RIGHT_ARITHMETIC, IR_SHIFT_RIGHT_LOGICAL,
  IR_SUBTRACT, IR_XOR, IR_CLAMP, IR_SELECT,
  IR_BITCAST_CONVERT,  // not marked elementwise, since widths may differ
  IR_CONSTANT, IR_IOTA, IR_BROADCAST_IN_DIM, IR_CONCATENATE, IR_DYNAMIC_SLICE,
  IR_DYNAMIC_UPDATE_SLICE, IR_GATHER, IR_PAD, IR_RESHAPE, IR_REVERSE, IR_SLICE, IR_TRANSPOSE,
  IR_CONVOLUTION, IR_DOT_GENERAL, IR_REDUCE, IR_REDUCE_WINDOW, IR_SCATTER, IR_SELECT_AND_SCATTER,
  IR_SORT, IR_TOP_K,
  IR_CALL, IR_CASE, IR_COMPOSITE, IR_CUSTOM_CALL, IR_IF, IR_WHILE,
  IR_GET_DIMENSION_SIZE, IR_GET_TUPLE_ELEMENT, IR_OPTIMIZATION_BARRIER, IR_TUPLE,
  IR_OPCODE_COUNT
} ir_opcode;
// clang-format on

typedef struct ir_ints {
  int count;
  const int64_t *items;
} ir_ints;

typedef enum { IR_EQ, IR_NE, IR_GE, IR_GT, IR_LE, IR_LT } ir_direction;

// Constructors fill in the defaults, so in an op each list has one entry for each dimension that
// the window moves along (all of them, or a convolution's spatial ones).
typedef struct ir_window {
  ir_ints sizes;  // of a convolution: the kernel's spatial sizes
  ir_ints strides, padding_low, padding_high;
  ir_ints base_dilations, window_dilations;  // of a convolution: lhs_dilation, rhs_dilation
  ir_ints reversal;                          // 0 or 1; set by convolutions only
} ir_window;

// Gather and scatter index alike; each field has gather's name first and scatter's second.
typedef struct ir_indexing {
  ir_ints window_dims;            // offset_dims, update_window_dims
  ir_ints collapsed_dims;         // collapsed_slice_dims, inserted_window_dims
  ir_ints operand_batching_dims;  // operand_batching_dims, input_batching_dims
  ir_ints index_batching_dims;    // start_indices_batching_dims, scatter_indices_batching_dims
  ir_ints index_map;              // start_index_map, scatter_dims_to_operand_dims
  int64_t index_vector_dim;
  ir_ints slice_sizes;  // gather only
  bool indices_are_sorted, unique_indices;
} ir_indexing;

typedef struct ir_conv_layout {
  int64_t batch;    // of the kernel: its output feature dimension
  int64_t feature;  // of the kernel: its input feature dimension
  ir_ints spatial;
} ir_conv_layout;

typedef struct ir_convolution {
  ir_window window;
  ir_conv_layout input, kernel, output;
  int64_t feature_group_count, batch_group_count;
} ir_convolution;

typedef union ir_attrs {
  struct {
    const void *data;  // row-major and aligned to the element; not copied by constructors
    bool splat;        // `data` holds one element
  } constant;
  int64_t dimension;   // iota, concatenate, get_dimension_size
  ir_ints dimensions;  // broadcast_in_dim, reduce, reverse; transpose's permutation
  ir_ints sizes;       // dynamic_slice
  int64_t index;       // get_tuple_element
  int64_t k;           // top_k: the largest by total order, ties by lower index; indices are i32
  struct {
    ir_direction direction;
    bool total_order;  // signedness comes from the operands' type
  } compare;
  struct {
    int64_t exponent_bits, mantissa_bits;
  } precision;
  struct {
    ir_ints start, limit, strides;
  } slice;
  struct {
    ir_ints low, high, interior;
  } pad;
  struct {
    ir_ints lhs_batch, rhs_batch, lhs_contracting, rhs_contracting;
  } dot;
  struct {
    int64_t dimension;  // never negative in an op
    bool is_stable;
  } sort;
  ir_window window;      // reduce_window, select_and_scatter
  ir_indexing indexing;  // gather, scatter
  const ir_convolution *convolution;
  struct {
    const struct ir_function *callee;  // call; a composite's decomposition
    const char *name;                  // a composite's name; a custom call's target
    bool has_side_effect;
  } call;
} ir_attrs;

const char *ir_opcode_name(ir_opcode opcode);  // without the dialect: "add", "top_k"
bool ir_is_elementwise(ir_opcode opcode);
bool ir_is_commutative(ir_opcode opcode);

// Over all attributes of the op, but for a constant, whose size lies in its type.
bool ir_attrs_equal(ir_opcode opcode, const ir_attrs *a, const ir_attrs *b);
uint64_t ir_attrs_hash(ir_opcode opcode, const ir_attrs *attrs);

static inline int ir_ints_find(ir_ints list, int64_t item) {
  for (int i = 0; i < list.count; i++)
    if (list.items[i] == item) return i;
  return -1;
}
static inline bool ir_ints_contain(ir_ints list, int64_t item) {
  return ir_ints_find(list, item) >= 0;
}

#endif
