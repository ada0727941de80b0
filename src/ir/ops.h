// The ops of the graph IR and their attributes.
#ifndef HLORUN_IR_OPS_H
#define HLORUN_IR_OPS_H

#include "ir/attr.h"

// Operands, results and regions are in StableHLO's order. Elementwise operands have the result's
// shape, except that select's predicate and clamp's bounds may be scalars. bitcast_convert is not
// marked elementwise, since widths may differ. The ops after `tuple` never reach an engine: see
// passes/decompose.
//
// Four ops are not StableHLO's. IMPLICIT_BROADCAST stands for all of chlo.broadcast_*, and
// SHAPE_OF gives the sizes of its operand as a vector of i64; readers leave the first only where
// shapes are dynamic, and the second only where the rank is unknown. An ANNOTATION, such as a
// sharding constraint, gives its operands unchanged, or has no results; only the printer heeds it.
// UNSPECIFIED keeps, by its name, an op that MLIR's verifier accepts but to which the specification
// gives no meaning: it can be printed, and not run.
//
// Readers build the remaining ops of the dialects out of these. The `check` and `interpreter`
// dialects become custom calls of the same names; a `_const` form becomes a constant and the plain
// form.
//
// Columns: id, name, operands, regions, flags, what the first operand may hold, infer_NAME in
// ir/infer.h, and NAME_fields in ops.c, which also defines the short words used here.
#define IR_OPS(X)                                                                                \
  X(ABS, "abs", 1, 0, ELEMENTWISE, SIGNED | INEXACT, real_valued, no)                            \
  X(CBRT, "cbrt", 1, 0, ELEMENTWISE, INEXACT, same_type, no)                                     \
  X(CEIL, "ceil", 1, 0, ELEMENTWISE, FLOAT, same_type, no)                                       \
  X(CONVERT, "convert", 1, 0, ELEMENTWISE | TYPED, ANY, convert, no)                             \
  X(COSINE, "cosine", 1, 0, ELEMENTWISE, INEXACT, same_type, no)                                 \
  X(COUNT_LEADING_ZEROS, "count_leading_zeros", 1, 0, ELEMENTWISE, INTEGER, same_type, no)       \
  X(ERF, "erf", 1, 0, ELEMENTWISE | CHLO, FLOAT, same_type, no)                                  \
  X(EXPONENTIAL, "exponential", 1, 0, ELEMENTWISE, INEXACT, same_type, no)                       \
  X(EXPONENTIAL_MINUS_ONE, "exponential_minus_one", 1, 0, ELEMENTWISE, INEXACT, same_type, no)   \
  X(FLOOR, "floor", 1, 0, ELEMENTWISE, FLOAT, same_type, no)                                     \
  X(IMAG, "imag", 1, 0, ELEMENTWISE, INEXACT, real_valued, no)                                   \
  X(IS_FINITE, "is_finite", 1, 0, ELEMENTWISE, FLOAT, predicate, no)                             \
  X(LOG, "log", 1, 0, ELEMENTWISE, INEXACT, same_type, no)                                       \
  X(LOG_PLUS_ONE, "log_plus_one", 1, 0, ELEMENTWISE, INEXACT, same_type, no)                     \
  X(LOGISTIC, "logistic", 1, 0, ELEMENTWISE, INEXACT, same_type, no)                             \
  X(NEGATE, "negate", 1, 0, ELEMENTWISE, NUMBER, same_type, no)                                  \
  X(NOT, "not", 1, 0, ELEMENTWISE, BITS, same_type, no)                                          \
  X(POPCNT, "popcnt", 1, 0, ELEMENTWISE, INTEGER, same_type, no)                                 \
  X(REAL, "real", 1, 0, ELEMENTWISE, INEXACT, real_valued, no)                                   \
  X(REDUCE_PRECISION, "reduce_precision", 1, 0, ELEMENTWISE, FLOAT, reduce_precision, precision) \
  X(ROUND_NEAREST_AFZ, "round_nearest_afz", 1, 0, ELEMENTWISE, FLOAT, same_type, no)             \
  X(ROUND_NEAREST_EVEN, "round_nearest_even", 1, 0, ELEMENTWISE, FLOAT, same_type, no)           \
  X(RSQRT, "rsqrt", 1, 0, ELEMENTWISE, INEXACT, same_type, no)                                   \
  X(SIGN, "sign", 1, 0, ELEMENTWISE, SIGNED | INEXACT, same_type, no)                            \
  X(SINE, "sine", 1, 0, ELEMENTWISE, INEXACT, same_type, no)                                     \
  X(SQRT, "sqrt", 1, 0, ELEMENTWISE, INEXACT, same_type, no)                                     \
  X(TAN, "tan", 1, 0, ELEMENTWISE, INEXACT, same_type, no)                                       \
  X(TANH, "tanh", 1, 0, ELEMENTWISE, INEXACT, same_type, no)                                     \
  X(ADD, "add", 2, 0, ELEMENTWISE | COMMUTATIVE, ANY, same_type, no)                             \
  X(AND, "and", 2, 0, ELEMENTWISE | COMMUTATIVE, BITS, same_type, no)                            \
  X(ATAN2, "atan2", 2, 0, ELEMENTWISE, INEXACT, same_type, no)                                   \
  X(COMPARE, "compare", 2, 0, ELEMENTWISE, ANY, compare, compare)                                \
  X(COMPLEX, "complex", 2, 0, ELEMENTWISE, FLOAT, complex, no)                                   \
  X(DIVIDE, "divide", 2, 0, ELEMENTWISE, NUMBER, same_type, no)                                  \
  X(MAXIMUM, "maximum", 2, 0, ELEMENTWISE | COMMUTATIVE, ANY, same_type, no)                     \
  X(MINIMUM, "minimum", 2, 0, ELEMENTWISE | COMMUTATIVE, ANY, same_type, no)                     \
  X(MULTIPLY, "multiply", 2, 0, ELEMENTWISE | COMMUTATIVE, ANY, same_type, no)                   \
  X(OR, "or", 2, 0, ELEMENTWISE | COMMUTATIVE, BITS, same_type, no)                              \
  X(POWER, "power", 2, 0, ELEMENTWISE, NUMBER, same_type, no)                                    \
  X(REMAINDER, "remainder", 2, 0, ELEMENTWISE, NUMBER, same_type, no)                            \
  X(SHIFT_LEFT, "shift_left", 2, 0, ELEMENTWISE, INTEGER, same_type, no)                         \
  X(SHIFT_RIGHT_ARITHMETIC, "shift_right_arithmetic", 2, 0, ELEMENTWISE, INTEGER, same_type, no) \
  X(SHIFT_RIGHT_LOGICAL, "shift_right_logical", 2, 0, ELEMENTWISE, INTEGER, same_type, no)       \
  X(SUBTRACT, "subtract", 2, 0, ELEMENTWISE, NUMBER, same_type, no)                              \
  X(XOR, "xor", 2, 0, ELEMENTWISE | COMMUTATIVE, BITS, same_type, no)                            \
  X(CLAMP, "clamp", 3, 0, ELEMENTWISE, ANY, clamp, no)                                           \
  X(SELECT, "select", 3, 0, ELEMENTWISE, ANY, select, no)                                        \
  X(BITCAST_CONVERT, "bitcast_convert", 1, 0, TYPED, ANY, bitcast_convert, no)                   \
  X(CONSTANT, "constant", 0, 0, TYPED, ANY, constant, no)                                        \
  X(IOTA, "iota", 0, 0, TYPED, ANY, iota, iota)                                                  \
  X(BROADCAST_IN_DIM, "broadcast_in_dim", 1, 0, TYPED, ANY, broadcast_in_dim, broadcast)         \
  X(CONCATENATE, "concatenate", MANY, 0, 0, ANY, concatenate, dimension)                         \
  X(DYNAMIC_SLICE, "dynamic_slice", MANY, 0, 0, ANY, dynamic_slice, dynamic_slice)               \
  X(DYNAMIC_UPDATE_SLICE, "dynamic_update_slice", MANY, 0, 0, ANY, dynamic_update_slice, no)     \
  X(GATHER, "gather", 2, 0, 0, ANY, gather, gather)                                              \
  X(PAD, "pad", 2, 0, 0, ANY, pad, pad)                                                          \
  X(RESHAPE, "reshape", 1, 0, TYPED, ANY, reshape, no)                                           \
  X(REVERSE, "reverse", 1, 0, 0, ANY, reverse, dimensions)                                       \
  X(SLICE, "slice", 1, 0, 0, ANY, slice, slice)                                                  \
  X(TRANSPOSE, "transpose", 1, 0, 0, ANY, transpose, transpose)                                  \
  X(CONVOLUTION, "convolution", 2, 0, 0, ANY, convolution, convolution)                          \
  X(DOT_GENERAL, "dot_general", 2, 0, 0, ANY, dot_general, dot)                                  \
  X(REDUCE, "reduce", MANY, 1, 0, ANY, reduce, dimensions)                                       \
  X(REDUCE_WINDOW, "reduce_window", MANY, 1, 0, ANY, reduce_window, reduce_window)               \
  X(SCATTER, "scatter", MANY, 1, 0, ANY, scatter, scatter)                                       \
  X(SELECT_AND_SCATTER, "select_and_scatter", 3, 2, 0, ANY, select_and_scatter,                  \
    select_and_scatter)                                                                          \
  X(SORT, "sort", MANY, 1, 0, ANY, sort, sort)                                                   \
  X(TOP_K, "top_k", 1, 0, CHLO, BITS | FLOAT, top_k, top_k)                                      \
  X(CALL, "call", MANY, 0, 0, VALUE, call, call)                                                 \
  X(CASE, "case", 1, MANY, 0, SIGNED, case, no)                                                  \
  X(COMPOSITE, "composite", MANY, 0, 0, VALUE, call, composite)                                  \
  X(CUSTOM_CALL, "custom_call", MANY, 0, 0, VALUE, custom_call, custom_call)                     \
  X(IF, "if", 1, 2, 0, BOOL, if, no)                                                             \
  X(WHILE, "while", MANY, 2, 0, VALUE, while, no)                                                \
  X(GET_DIMENSION_SIZE, "get_dimension_size", 1, 0, 0, ANY, get_dimension_size, dimension)       \
  X(GET_TUPLE_ELEMENT, "get_tuple_element", 1, 0, 0, VALUE, get_tuple_element, tuple_element)    \
  X(OPTIMIZATION_BARRIER, "optimization_barrier", MANY, 0, 0, VALUE, optimization_barrier, no)   \
  X(TUPLE, "tuple", MANY, 0, 0, VALUE, tuple, no)                                                \
  X(ACOS, "acos", 1, 0, ELEMENTWISE | CHLO, INEXACT, same_type, no)                              \
  X(ACOSH, "acosh", 1, 0, ELEMENTWISE | CHLO, INEXACT, same_type, no)                            \
  X(ASIN, "asin", 1, 0, ELEMENTWISE | CHLO, INEXACT, same_type, no)                              \
  X(ASINH, "asinh", 1, 0, ELEMENTWISE | CHLO, INEXACT, same_type, no)                            \
  X(ATAN, "atan", 1, 0, ELEMENTWISE | CHLO, INEXACT, same_type, no)                              \
  X(ATANH, "atanh", 1, 0, ELEMENTWISE | CHLO, INEXACT, same_type, no)                            \
  X(BESSEL_I1E, "bessel_i1e", 1, 0, ELEMENTWISE | CHLO, FLOAT, same_type, no)                    \
  X(COSH, "cosh", 1, 0, ELEMENTWISE | CHLO, INEXACT, same_type, no)                              \
  X(DIGAMMA, "digamma", 1, 0, ELEMENTWISE | CHLO, FLOAT, same_type, no)                          \
  X(ERF_INV, "erf_inv", 1, 0, ELEMENTWISE | CHLO, FLOAT, same_type, no)                          \
  X(ERFC, "erfc", 1, 0, ELEMENTWISE | CHLO, FLOAT, same_type, no)                                \
  X(IS_INF, "is_inf", 1, 0, ELEMENTWISE | CHLO, FLOAT, predicate, no)                            \
  X(IS_NEG_INF, "is_neg_inf", 1, 0, ELEMENTWISE | CHLO, FLOAT, predicate, no)                    \
  X(IS_POS_INF, "is_pos_inf", 1, 0, ELEMENTWISE | CHLO, FLOAT, predicate, no)                    \
  X(LGAMMA, "lgamma", 1, 0, ELEMENTWISE | CHLO, FLOAT, same_type, no)                            \
  X(NEXT_AFTER, "next_after", 2, 0, ELEMENTWISE | CHLO, FLOAT, same_type, no)                    \
  X(POLYGAMMA, "polygamma", 2, 0, ELEMENTWISE | CHLO, FLOAT, same_type, no)                      \
  X(SINH, "sinh", 1, 0, ELEMENTWISE | CHLO, INEXACT, same_type, no)                              \
  X(ZETA, "zeta", 2, 0, ELEMENTWISE | CHLO, FLOAT, same_type, no)                                \
  X(ASIN_ACOS_KERNEL, "_asin_acos_kernel", 1, 0, ELEMENTWISE | CHLO, INEXACT, same_type, no)     \
  X(MULHI, "mulhi", 2, 0, ELEMENTWISE | CHLO, INTEGER, same_type, no)                            \
  X(RAGGED_DOT, "ragged_dot", 3, 0, CHLO | TYPED, ANY, ragged_dot, ragged_dot)                   \
  X(SCAN, "scan", MANY, 1, CHLO, ANY, scan, scan)                                                \
  X(IMPLICIT_BROADCAST, "broadcast", MANY, 0, CHLO, ANY, implicit_broadcast, implicit_broadcast) \
  X(SHAPE_OF, "shape_of", 1, 0, 0, ANY, shape_of, no)                                            \
  X(DYNAMIC_BROADCAST_IN_DIM, "dynamic_broadcast_in_dim", 2, 0, TYPED, ANY,                      \
    dynamic_broadcast_in_dim, broadcast)                                                         \
  X(DYNAMIC_CONV, "dynamic_conv", 3, 0, 0, ANY, convolution, convolution)                        \
  X(DYNAMIC_GATHER, "dynamic_gather", 3, 0, 0, ANY, dynamic_gather, dynamic_gather)              \
  X(DYNAMIC_IOTA, "dynamic_iota", 1, 0, TYPED, INTEGER, dynamic_iota, iota)                      \
  X(DYNAMIC_PAD, "dynamic_pad", 5, 0, 0, ANY, dynamic_pad, no)                                   \
  X(DYNAMIC_RESHAPE, "dynamic_reshape", 2, 0, TYPED, ANY, dynamic_reshape, no)                   \
  X(REAL_DYNAMIC_SLICE, "real_dynamic_slice", 4, 0, 0, ANY, real_dynamic_slice, no)              \
  X(SET_DIMENSION_SIZE, "set_dimension_size", 2, 0, 0, ANY, set_dimension_size, dimension)       \
  X(BATCH_NORM_GRAD, "batch_norm_grad", 5, 0, 0, FLOAT, batch_norm, batch_norm)                  \
  X(BATCH_NORM_INFERENCE, "batch_norm_inference", 5, 0, 0, FLOAT, batch_norm, batch_norm)        \
  X(BATCH_NORM_TRAINING, "batch_norm_training", 3, 0, 0, FLOAT, batch_norm, batch_norm)          \
  X(MAP, "map", MANY, 1, 0, ANY, map, dimensions)                                                \
  X(UNIFORM_DEQUANTIZE, "uniform_dequantize", 1, 0, 0, FLOAT, uniform_dequantize, no)            \
  X(UNIFORM_QUANTIZE, "uniform_quantize", 1, 0, TYPED, FLOAT, uniform_quantize, no)              \
  X(CHOLESKY, "cholesky", 1, 0, 0, INEXACT, cholesky, cholesky)                                  \
  X(FFT, "fft", 1, 0, 0, INEXACT, fft, fft)                                                      \
  X(TRIANGULAR_SOLVE, "triangular_solve", 2, 0, 0, INEXACT, triangular_solve, triangular_solve)  \
  X(RNG, "rng", 3, 0, TYPED, BITS | FLOAT, rng, rng)                                             \
  X(RNG_BIT_GENERATOR, "rng_bit_generator", 1, 0, 0, INTEGER | FLOAT, rng_bit_generator,         \
    rng_bit_generator)                                                                           \
  X(AFTER_ALL, "after_all", MANY, 0, 0, VALUE, after_all, no)                                    \
  X(INFEED, "infeed", 1, 0, 0, VALUE, receive, no)                                               \
  X(OUTFEED, "outfeed", MANY, 0, 0, VALUE, send, no)                                             \
  X(RECV, "recv", 1, 0, 0, VALUE, receive, channel)                                              \
  X(SEND, "send", MANY, 0, 0, VALUE, send, channel)                                              \
  X(ALL_GATHER, "all_gather", MANY, 0, 0, ANY, all_gather, all_gather)                           \
  X(ALL_REDUCE, "all_reduce", MANY, 1, 0, ANY, all_reduce, no)                                   \
  X(ALL_TO_ALL, "all_to_all", MANY, 0, 0, ANY, all_to_all, all_to_all)                           \
  X(COLLECTIVE_BROADCAST, "collective_broadcast", MANY, 0, 0, ANY, collective_copy, no)          \
  X(COLLECTIVE_PERMUTE, "collective_permute", 1, 0, 0, ANY, collective_copy, no)                 \
  X(COLLECTIVE_REDUCE, "collective_reduce", MANY, 1, 0, ANY, all_reduce, no)                     \
  X(REDUCE_SCATTER, "reduce_scatter", 1, 1, 0, ANY, reduce_scatter, reduce_scatter)              \
  X(PARTITION_ID, "partition_id", 0, 0, 0, VALUE, process_id, no)                                \
  X(REPLICA_ID, "replica_id", 0, 0, 0, VALUE, process_id, no)                                    \
  X(ANNOTATION, "annotation", MANY, 0, 0, VALUE, annotation, no)                                 \
  X(MANUAL_COMPUTATION, "manual_computation", MANY, 1, 0, VALUE, manual_computation, no)         \
  X(UNSPECIFIED, "unspecified", MANY, MANY, 0, VALUE, custom_call, no)

#define IR_AS_ENUMERATOR(id, ...) IR_##id,
typedef enum ir_opcode { IR_OPS(IR_AS_ENUMERATOR) IR_OPCODE_COUNT } ir_opcode;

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

typedef enum { IR_FFT_FORWARD, IR_FFT_INVERSE, IR_FFT_REAL, IR_FFT_INVERSE_REAL } ir_fft_type;
typedef enum { IR_SOLVE_PLAIN, IR_SOLVE_TRANSPOSED, IR_SOLVE_ADJOINT } ir_solve_transpose;
typedef enum { IR_RNG_UNIFORM, IR_RNG_NORMAL } ir_rng_distribution;
typedef enum { IR_RNG_DEFAULT, IR_RNG_THREE_FRY, IR_RNG_PHILOX } ir_rng_algorithm;

typedef struct ir_functions {
  int count;
  const struct ir_function *const *items;
} ir_functions;

typedef struct ir_attrs {
  union {
    struct {
      const void *data;  // row-major and aligned to the element; not copied by constructors
      bool splat;        // `data` holds one element
    } constant;
    int64_t dimension;   // the iotas, concatenate, get_dimension_size, set_dimension_size
    ir_ints dimensions;  // the broadcasts, map, reduce, reverse; transpose's permutation
    ir_ints sizes;       // dynamic_slice
    int64_t index;       // get_tuple_element
    int64_t k;           // top_k: the largest by total order, ties by lower index; indices are i32
    bool keeps_bytes;  // a pass's own bitcast_convert, between any two types of one size in memory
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
      ir_ints lhs_ragged, rhs_group;  // ragged_dot only
    } dot;
    struct {
      int64_t dimension;  // never negative in an op
      bool is_stable;
    } sort;
    ir_window window;                   // reduce_window, select_and_scatter
    ir_indexing indexing;               // the gathers, scatter
    const ir_convolution *convolution;  // dynamic_conv too, whose padding is its third operand
    struct {
      const struct ir_function *callee;  // call; a composite's decomposition
      const char *name;  // a composite's name; a custom call's target; the op that is kept
      bool has_side_effect;
      ir_functions computations;  // a custom call's called_computations
      struct call_site *site;     // of a custom call, once it is expanded
    } call;
    struct {
      ir_opcode opcode;    // the elementwise op to apply
      ir_ints dimensions;  // of the operand of lower rank; if empty, the last dimensions align
      ir_direction direction;
      bool total_order;
    } implicit;
    struct {
      int64_t dimension, size;  // `size` is scan_dim_size, or 0
      int64_t input_count;      // the operands after these are the initial carries
      bool is_reverse;
    } scan;
    struct {
      double epsilon;
      int64_t feature_index;
    } batch_norm;
    struct {
      bool lower;
      bool left_side, unit_diagonal;
      ir_solve_transpose transpose_a;
    } triangle;  // triangular_solve; cholesky has only `lower`
    struct {
      ir_fft_type type;
      ir_ints length;
    } fft;
    ir_rng_distribution distribution;  // rng
    ir_rng_algorithm algorithm;        // rng_bit_generator
    struct {
      int64_t id, type;
      bool is_host_transfer;
    } channel;  // send, recv
    struct {
      int64_t dimension;  // all_gather_dim, scatter_dimension, split_dimension
      int64_t concat_dimension, split_count;
    } collective;
  };
  // A dictionary of the attributes that have no field above, under StableHLO's names; or NULL. A
  // pass that copies an op's `attrs` thereby carries these. They include shardings, precisions,
  // replica_groups, source_target_pairs, composite_attributes, and a custom call's backend_config,
  // mhlo.backend_config, api_version, operand_layouts, result_layouts and output_operand_aliases.
  const ir_attr *others;
} ir_attrs;

typedef enum ir_field_kind {
  IR_FIELD_INT,           // int64_t
  IR_FIELD_INT32,         // int64_t, written as an i32
  IR_FIELD_BOOL,          // bool
  IR_FIELD_INTS,          // ir_ints
  IR_FIELD_BOOLS,         // ir_ints of 0 and 1
  IR_FIELD_LOW_PADDING,   // ir_ints: the first column of an N x 2 attribute
  IR_FIELD_HIGH_PADDING,  // ir_ints: its second column; always the next field
  IR_FIELD_FLOAT,         // double, written as an f32
  IR_FIELD_ENUM,          // an enum, whose values index the field's `cases`
  IR_FIELD_TOTAL_ORDER,   // bool, written as a comparison type
  IR_FIELD_STRING,        // const char *
  IR_FIELD_FUNCTION,      // const ir_function *
  IR_FIELD_FUNCTIONS      // ir_functions
} ir_field_kind;

// An attribute made of several fields, as in `dot_dimension_numbers = #stablehlo.dot<...>`.
typedef struct ir_field_group {
  const char *attribute, *mnemonic;
} ir_field_group;

typedef struct ir_enumeration {
  const char *mnemonic;
  const char *names[7];  // NULL ends them
} ir_enumeration;

// One attribute of an op. Copying, comparing, printing and reading all go by this description.
typedef struct ir_field {
  const char *name;  // StableHLO's; NULL ends a list of fields
  ir_field_kind kind;
  bool required;                // otherwise zero or empty stands for its default
  size_t offset;                // see ir_field_in
  const ir_field_group *group;  // or NULL; the fields of a group are adjacent
  const ir_enumeration *cases;
} ir_field;

enum { IR_VARIADIC = -1 };

enum {
  IR_OP_ELEMENTWISE = 1,
  IR_OP_COMMUTATIVE = 2,  // and associative, with an identity
  IR_OP_CHLO = 4,         // of the CHLO dialect
  IR_OP_TYPED = 8         // only its result type says what it gives
};

struct ir_inference;

typedef struct ir_op_info {
  const char *name;
  int operand_count, region_count;  // each may be IR_VARIADIC
  unsigned flags;
  unsigned kinds;  // a bit for each dtype_kind of the first operand; 0 if operands may be any value
  bool (*infer)(struct ir_inference *);
  const ir_field *fields;
} ir_op_info;

const ir_op_info *ir_opcode_info(ir_opcode opcode);
ir_opcode ir_opcode_lookup(const char *name, size_t length);  // IR_OPCODE_COUNT if there is none
const char *ir_direction_name(ir_direction direction);        // "EQ", "LT"

// With a NaN, none of the three is true.
static inline bool ir_direction_holds(ir_direction direction, bool less, bool equal, bool greater) {
  switch (direction) {
    case IR_EQ: return equal;
    case IR_NE: return !equal;
    case IR_GE: return greater || equal;
    case IR_GT: return greater;
    case IR_LE: return less || equal;
    default: return less;
  }
}

static inline bool ir_is_collective(ir_opcode opcode) {
  return opcode >= IR_ALL_GATHER && opcode <= IR_REDUCE_SCATTER;
}

static inline bool ir_convolves(ir_opcode opcode) {
  return opcode == IR_CONVOLUTION || opcode == IR_DYNAMIC_CONV;
}

// Where a field lies: in `attrs`, or in the ir_convolution that it points to.
const void *ir_field_in(ir_opcode opcode, const ir_attrs *attrs, const ir_field *field);
// Makes `attrs` own its lists, by copying them to `memory`. False when memory runs out.
bool ir_attrs_copy_lists(arena *memory, ir_opcode opcode, ir_attrs *attrs);

bool ir_takes_per_axis(ir_opcode opcode);         // tensors that are quantized along a dimension
const char *ir_opcode_name(ir_opcode opcode);     // without the dialect: "add", "top_k"
const char *ir_opcode_dialect(ir_opcode opcode);  // "stablehlo", "chlo" or "func"
bool ir_is_elementwise(ir_opcode opcode);
bool ir_is_commutative(ir_opcode opcode);
static inline bool ir_is_core(ir_opcode opcode) { return opcode <= IR_TUPLE; }  // not decomposed

// Over all fields of the op, and a custom call's other attributes too, but for a constant, whose
// size lies in its type.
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
