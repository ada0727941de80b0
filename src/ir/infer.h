// Shape inference: one function for each kind of op, which checks all of the specification's
// constraints, fills in default attributes and gives the results their types. Private to ir/.
//
// Every function here gives false, with the failure recorded in the builder, if a check fails.
#ifndef HLORUN_IR_INFER_H
#define HLORUN_IR_INFER_H

#include <inttypes.h>

#include "ir/check.h"

typedef struct ir_inference {
  ir_builder *b;
  ir_op *op;  // not yet in a region, and without results
  const ir_op_spec *spec;
  bool sees_expressed;  // a quantized type is taken for the one that it expresses
} ir_inference;

// Checks what the op table says of the op, then runs its own function.
bool infer_op(ir_inference *c);

bool infer_real_valued(ir_inference *c);
bool infer_same_type(ir_inference *c);
bool infer_convert(ir_inference *c);
bool infer_predicate(ir_inference *c);
bool infer_reduce_precision(ir_inference *c);
bool infer_compare(ir_inference *c);
bool infer_complex(ir_inference *c);
bool infer_clamp(ir_inference *c);
bool infer_select(ir_inference *c);
bool infer_bitcast_convert(ir_inference *c);
bool infer_constant(ir_inference *c);
bool infer_iota(ir_inference *c);
bool infer_broadcast_in_dim(ir_inference *c);
bool infer_concatenate(ir_inference *c);
bool infer_dynamic_slice(ir_inference *c);
bool infer_dynamic_update_slice(ir_inference *c);
bool infer_gather(ir_inference *c);
bool infer_pad(ir_inference *c);
bool infer_reshape(ir_inference *c);
bool infer_reverse(ir_inference *c);
bool infer_slice(ir_inference *c);
bool infer_transpose(ir_inference *c);
bool infer_convolution(ir_inference *c);
bool infer_dot_general(ir_inference *c);
bool infer_reduce(ir_inference *c);
bool infer_reduce_window(ir_inference *c);
bool infer_scatter(ir_inference *c);
bool infer_select_and_scatter(ir_inference *c);
bool infer_sort(ir_inference *c);
bool infer_top_k(ir_inference *c);
bool infer_call(ir_inference *c);
bool infer_case(ir_inference *c);
bool infer_custom_call(ir_inference *c);
bool infer_if(ir_inference *c);
bool infer_while(ir_inference *c);
bool infer_get_dimension_size(ir_inference *c);
bool infer_get_tuple_element(ir_inference *c);
bool infer_optimization_barrier(ir_inference *c);
bool infer_tuple(ir_inference *c);
bool infer_ragged_dot(ir_inference *c);
bool infer_scan(ir_inference *c);
bool infer_implicit_broadcast(ir_inference *c);
bool infer_shape_of(ir_inference *c);
bool infer_dynamic_broadcast_in_dim(ir_inference *c);
bool infer_dynamic_gather(ir_inference *c);
bool infer_dynamic_iota(ir_inference *c);
bool infer_dynamic_pad(ir_inference *c);
bool infer_dynamic_reshape(ir_inference *c);
bool infer_real_dynamic_slice(ir_inference *c);
bool infer_set_dimension_size(ir_inference *c);
bool infer_batch_norm(ir_inference *c);
bool infer_map(ir_inference *c);
bool infer_uniform_dequantize(ir_inference *c);
bool infer_uniform_quantize(ir_inference *c);
bool infer_cholesky(ir_inference *c);
bool infer_fft(ir_inference *c);
bool infer_triangular_solve(ir_inference *c);
bool infer_rng(ir_inference *c);
bool infer_rng_bit_generator(ir_inference *c);
bool infer_after_all(ir_inference *c);
bool infer_receive(ir_inference *c);
bool infer_send(ir_inference *c);
bool infer_all_gather(ir_inference *c);
bool infer_all_reduce(ir_inference *c);
bool infer_all_to_all(ir_inference *c);
bool infer_collective_copy(ir_inference *c);
bool infer_reduce_scatter(ir_inference *c);
bool infer_process_id(ir_inference *c);
bool infer_annotation(ir_inference *c);
bool infer_manual_computation(ir_inference *c);

// Records "OP: message" as invalid input.
void infer_report(ir_inference *c, const char *format, ...) PRINTF_LIKE(2, 3);

#define REQUIRE(c, condition, ...) CHECK((condition) || (infer_report(c, __VA_ARGS__), false))

static inline const ir_type *seen_type(const ir_inference *c, const ir_type *type) {
  if (!c->sees_expressed || !type->quantization) return type;
  // If memory runs out, the builder has recorded it and the op is dropped.
  const ir_type *expressed = ir_with_dtype(c->b, type, type->quantization->expressed);
  return expressed ? expressed : type;
}

static inline const ir_type *operand_type(const ir_inference *c, int index) {
  return seen_type(c, c->op->operands[index]->type);
}

// The one result's type as the caller gave it, or NULL.
static inline const ir_type *declared_type(const ir_inference *c) {
  return c->spec->result_types && c->spec->result_count == 1
             ? seen_type(c, c->spec->result_types[0])
             : NULL;
}

// Values with fresh ids and no types yet; `op` is NULL for a region's arguments.
ir_value **ir_new_values(ir_builder *b, ir_op *op, int count);
// The rank and dimensions of `from` seen as `dtype`. `dims` has room for one more than its rank.
int bitcast_shape(const ir_type *from, hlorun_dtype dtype, int64_t *dims);

// Where the dimensions of an IMPLICIT_BROADCAST's operand lie in its result. It may use `room`.
ir_ints implicit_dimensions(const ir_attrs *attrs, int rank, int result_rank, int64_t *room);

// A tensor type being worked out. Its `count` is not kept up to date.
typedef struct type_draft {
  ir_type type;
  int64_t dims[IR_MAX_RANK], bounds[IR_MAX_RANK];
} type_draft;

void start_draft(type_draft *draft, const ir_type *type);
// Adds what `type`, which must have a compatible shape, says of the rank, sizes and bounds.
bool merge_shape(ir_inference *c, type_draft *draft, const ir_type *type);

// Makes the results, which yield_type_at and yield_tensor_at then give their types.
bool begin_results(ir_inference *c, int count);
bool yield_type_at(ir_inference *c, int index, const ir_type *type);
bool yield_tensor_at(ir_inference *c, int index, hlorun_dtype dtype, int rank, const int64_t *dims);
bool yield_draft_at(ir_inference *c, int index, const ir_type *type);  // which may be temporary
// Makes the results, with the types that the caller gave.
bool yield_declared(ir_inference *c);
// For ops with one result.
bool yield_draft(ir_inference *c, const ir_type *type);
bool yield_type(ir_inference *c, const ir_type *type);
bool yield_tensor(ir_inference *c, hlorun_dtype dtype, int rank, const int64_t *dims);

// Bit d stands for dimension d.
typedef uint64_t dim_set;
static inline bool dim_set_has(dim_set set, int64_t dimension) { return set >> dimension & 1; }

bool check_dimension(ir_inference *c, const char *name, int64_t dimension, int rank);
// Each is below `rank` and not yet in `seen`, to which it is added.
bool check_dimensions(ir_inference *c, const char *name, ir_ints list, int rank, dim_set *seen);
bool check_length(ir_inference *c, const char *name, ir_ints list, int length);
bool check_same_shape(ir_inference *c, const ir_type *a, const ir_type *b);
bool check_same_dtype(ir_inference *c, const ir_type *a, const ir_type *b);
// Operands [first, first + count) all have one shape.
bool check_operand_shapes(ir_inference *c, int first, int count);
bool check_scalar(ir_inference *c, const char *name, const ir_type *type, hlorun_dtype dtype);
bool check_slice_sizes(ir_inference *c, ir_ints sizes, const ir_type *operand);
bool check_region_counts(ir_inference *c, const char *name, const ir_region *region, int arg_count,
                         int result_count);
// A step of `distance` along a dimension of `type` is far from overflowing an engine's addresses.
bool check_reach(ir_inference *c, const char *name, int64_t distance, const ir_type *type,
                 int64_t dimension);
// The size that `size` elements span when they are set `dilation` apart, within reach.
bool dilate(ir_inference *c, int64_t size, int64_t dilation, const ir_type *type, int64_t dimension,
            int64_t *out);

bool check_types_of(ir_inference *c, const char *noun, const char *owner, int count,
                    ir_value *const *values, ir_value *const *expected);
bool check_divisible(ir_inference *c, const char *what, int64_t size, const char *name,
                     int64_t groups);
// Appends the sizes of the dimensions that are not in `skipped`, and gives the new rank.
int append_other_dims(const ir_type *type, dim_set skipped, int64_t *dims, int rank);

// Of the first operand, for an op and its dynamic form.
bool check_broadcast(ir_inference *c, const ir_type *to);
bool check_element_count(ir_inference *c, const ir_type *to);
bool padded_size(ir_inference *c, int d, int64_t low, int64_t high, int64_t interior, int64_t *out);
bool check_size_vector(ir_inference *c, const char *name, int operand, int64_t length);
// Whether the operand, whose type has been checked, is a constant. Records no failure.
bool read_constant_operand(const ir_inference *c, int operand, int64_t *out);

// Checks all of a window but its sizes, and fills in the defaults.
bool complete_window(ir_inference *c, ir_window *window, int length);
// How many places entry `i` of the window takes along a dimension of the first operand.
bool count_windows(ir_inference *c, const ir_window *window, int i, int64_t dimension,
                   int64_t *out);

bool check_quantization(ir_inference *c);  // once the results have their types

// `region` combines two groups of `count` scalars into one.
bool check_reducer(ir_inference *c, const ir_region *region, int count);
// Converts operands [first, first + count) to the types of a checked reducer, which may be wider.
bool widen_operands(ir_inference *c, int first, int count, const ir_region *reducer);

#endif
