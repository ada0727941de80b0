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
bool infer_declared(ir_inference *c);
#define infer_ragged_dot infer_declared
#define infer_scan infer_declared
#define infer_implicit_broadcast infer_declared
#define infer_shape_of infer_declared
#define infer_dynamic_broadcast_in_dim infer_declared
#define infer_dynamic_gather infer_declared
#define infer_dynamic_iota infer_declared
#define infer_dynamic_pad infer_declared
#define infer_dynamic_reshape infer_declared
#define infer_real_dynamic_slice infer_declared
#define infer_set_dimension_size infer_declared
#define infer_batch_norm infer_declared
#define infer_map infer_declared
#define infer_uniform_dequantize infer_declared
#define infer_uniform_quantize infer_declared
#define infer_cholesky infer_declared
#define infer_fft infer_declared
#define infer_triangular_solve infer_declared
#define infer_rng infer_declared
#define infer_rng_bit_generator infer_declared
#define infer_after_all infer_declared
#define infer_receive infer_declared
#define infer_send infer_declared
#define infer_all_gather infer_declared
#define infer_all_reduce infer_declared
#define infer_all_to_all infer_declared
#define infer_collective_broadcast infer_declared
#define infer_collective_permute infer_declared
#define infer_reduce_scatter infer_declared
#define infer_process_id infer_declared
#define infer_annotation infer_declared
#define infer_manual_computation infer_declared

// Records "OP: message" as invalid input.
void infer_report(ir_inference *c, const char *format, ...) PRINTF_LIKE(2, 3);

#define REQUIRE(c, condition, ...) CHECK((condition) || (infer_report(c, __VA_ARGS__), false))

static inline const ir_type *operand_type(const ir_inference *c, int index) {
  return c->op->operands[index]->type;
}

// The one result's type as the caller gave it, or NULL.
static inline const ir_type *declared_type(const ir_inference *c) {
  return c->spec->result_types && c->spec->result_count == 1 ? c->spec->result_types[0] : NULL;
}

// Values with fresh ids and no types yet; `op` is NULL for a region's arguments.
ir_value **ir_new_values(ir_builder *b, ir_op *op, int count);
// The rank and dimensions of `from` seen as `dtype`. `dims` has room for one more than its rank.
int bitcast_shape(const ir_type *from, hlorun_dtype dtype, int64_t *dims);

// Where the dimensions of an IMPLICIT_BROADCAST's operand lie in its result. It may use `room`.
ir_ints implicit_dimensions(const ir_attrs *attrs, int rank, int result_rank, int64_t *room);

// Makes the results, which yield_type_at and yield_tensor_at then give their types.
bool begin_results(ir_inference *c, int count);
bool yield_type_at(ir_inference *c, int index, const ir_type *type);
bool yield_tensor_at(ir_inference *c, int index, hlorun_dtype dtype, int rank, const int64_t *dims);
// For ops with one result.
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

// `region` combines two groups of `count` scalars into one.
bool check_reducer(ir_inference *c, const ir_region *region, int count);
// Converts operands [first, first + count) to the types of a checked reducer, which may be wider.
bool widen_operands(ir_inference *c, int first, int count, const ir_region *reducer);

#endif
