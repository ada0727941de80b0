// Shape inference for linear algebra, transforms, random bits and normalization.
#include "ir/infer.h"

static bool check_square(ir_inference *c, const ir_type *type) {
  REQUIRE(
      c,
      type->rank >= 2 && ir_dims_compatible(type->dims[type->rank - 2], type->dims[type->rank - 1]),
      "expected square matrices, got %s", TYPE_NAME(type));
  return true;
}

bool infer_cholesky(ir_inference *c) {
  return check_square(c, operand_type(c, 0)) && yield_type(c, operand_type(c, 0));
}

bool infer_triangular_solve(ir_inference *c) {
  const ir_type *a = operand_type(c, 0);
  const ir_type *b = operand_type(c, 1);
  REQUIRE(c, c->op->attrs.triangle.transpose_a <= IR_SOLVE_ADJOINT, "unknown transpose_a");
  CHECK(check_square(c, a) && check_same_dtype(c, a, b));
  int free_dimension = a->rank - (c->op->attrs.triangle.left_side ? 1 : 2);
  bool fits = a->rank == b->rank;
  for (int d = 0; fits && d < a->rank; d++)
    fits = d == free_dimension || ir_dims_compatible(a->dims[d], b->dims[d]);
  REQUIRE(c, fits, "the matrices %s do not fit the right-hand sides %s", TYPE_NAME(a),
          TYPE_NAME(b));
  return yield_type(c, b);
}

static bool fft_result_dtype(ir_inference *c, hlorun_dtype *out) {
  const ir_type *type = operand_type(c, 0);
  ir_fft_type kind = c->op->attrs.fft.type;
  if (kind == IR_FFT_REAL) {
    REQUIRE(c, type->dtype == HLORUN_F32 || type->dtype == HLORUN_F64,
            "RFFT takes f32 or f64 elements, got %s", TYPE_NAME(type));
    *out = type->dtype == HLORUN_F32 ? HLORUN_C64 : HLORUN_C128;
    return true;
  }
  REQUIRE(c, dtype_is_complex(type->dtype), "expected complex elements, got %s", TYPE_NAME(type));
  *out = kind == IR_FFT_INVERSE_REAL ? dtype_real_part(type->dtype) : type->dtype;
  return true;
}

bool infer_fft(ir_inference *c) {
  const ir_type *type = operand_type(c, 0);
  ir_fft_type kind = c->op->attrs.fft.type;
  ir_ints length = c->op->attrs.fft.length;
  REQUIRE(c, kind <= IR_FFT_INVERSE_REAL, "unknown fft_type");
  REQUIRE(c, length.count >= 1 && length.count <= 3 && length.count <= type->rank,
          "fft_length must have from 1 to 3 items, and no more than %s has dimensions",
          TYPE_NAME(type));
  type_draft result;
  start_draft(&result, type);
  CHECK(fft_result_dtype(c, &result.type.dtype));
  // Complex transforms go by the operand's sizes, whatever the lengths say.
  for (int i = 0; kind >= IR_FFT_REAL && i < length.count; i++) {
    int d = type->rank - length.count + i;
    int64_t real_size = length.items[i];
    REQUIRE(c, real_size >= 0, "fft_length must not be negative, got %" PRId64, real_size);
    int64_t complex_size = d == type->rank - 1 && real_size > 0 ? real_size / 2 + 1 : real_size;
    REQUIRE(c, ir_dims_compatible(type->dims[d], kind == IR_FFT_REAL ? real_size : complex_size),
            "a length of %" PRId64 " does not suit dimension %d of %s", real_size, d,
            TYPE_NAME(type));
    result.dims[d] = kind == IR_FFT_REAL ? complex_size : real_size;
  }
  return yield_draft(c, &result.type);
}

bool infer_rng_bit_generator(ir_inference *c) {
  REQUIRE(c, c->op->attrs.algorithm <= IR_RNG_PHILOX, "unknown rng_algorithm");
  REQUIRE(c, c->spec->result_types, "expected the types of the state and of the bits");
  CHECK(begin_results(c, 2));
  const ir_type *bits = c->spec->result_types[1];
  REQUIRE(c,
          ir_type_is_static(bits) && (dtype_is_integer(bits->dtype) || dtype_is_float(bits->dtype)),
          "expected integers or floating-point numbers of a static shape, got %s", TYPE_NAME(bits));
  return yield_type_at(c, 0, operand_type(c, 0)) && yield_type_at(c, 1, bits);
}

// All operands but the first, and a gradient's last, have one value for each feature.
bool infer_batch_norm(ir_inference *c) {
  const ir_type *type = operand_type(c, 0);
  int64_t feature = c->op->attrs.batch_norm.feature_index;
  CHECK(check_dimension(c, "feature_index", feature, type->rank));
  type_draft features;
  start_draft(&features, &(ir_type){.dtype = type->dtype, .rank = 1, .dims = &type->dims[feature]});
  for (int i = 1; i < c->op->operand_count; i++) {
    const ir_type *other = operand_type(c, i);
    bool is_whole = c->op->opcode == IR_BATCH_NORM_GRAD && i == 4;
    CHECK(check_same_dtype(c, type, other) &&
          (is_whole ? check_same_shape(c, type, other) : merge_shape(c, &features, other)));
  }
  if (c->op->opcode == IR_BATCH_NORM_INFERENCE) return yield_type(c, type);
  return begin_results(c, 3) && yield_type_at(c, 0, type) && yield_draft_at(c, 1, &features.type) &&
         yield_draft_at(c, 2, &features.type);
}

// The body takes a slice of each input and the carries, and gives a slice of each output and the
// next carries.
static bool check_scanned_inputs(ir_inference *c, int64_t *size) {
  int64_t dimension = c->op->attrs.scan.dimension;
  for (int i = 0; i < c->op->attrs.scan.input_count; i++) {
    const ir_type *input = operand_type(c, i);
    CHECK(check_dimension(c, "dimension", dimension, input->rank));
    REQUIRE(c, ir_dims_compatible(*size, input->dims[dimension]),
            "expected %" PRId64 " steps along dimension %" PRId64 ", got %s", *size, dimension,
            TYPE_NAME(input));
    *size = max_i64(*size, input->dims[dimension]);
    int64_t dims[IR_MAX_RANK];
    ir_type slice = {.dtype = input->dtype,
                     .rank = append_other_dims(input, (dim_set)1 << dimension, dims, 0),
                     .dims = dims};
    const ir_type *taken = c->op->regions[0]->args[i]->type;
    REQUIRE(c, ir_type_compatible(&slice, taken), "argument %d of the body must be %s, got %s", i,
            TYPE_NAME(&slice), TYPE_NAME(taken));
  }
  return true;
}

bool infer_scan(ir_inference *c) {
  const ir_op *op = c->op;
  const ir_region *body = op->regions[0];
  int64_t dimension = op->attrs.scan.dimension;
  REQUIRE(c, op->attrs.scan.input_count >= 0 && op->attrs.scan.input_count <= op->operand_count,
          "it has fewer operands than inputs");
  int inputs = (int)op->attrs.scan.input_count;
  int carries = op->operand_count - inputs;
  int outputs = (int)max_i64(body->result_count - carries, 0);
  int64_t size = op->attrs.scan.size > 0 ? op->attrs.scan.size : IR_DYNAMIC;
  CHECK(
      check_region_counts(c, "the body", body, op->operand_count, outputs + carries) &&
      check_scanned_inputs(c, &size) &&
      check_types_of(c, "carry", "the body", carries, body->args + inputs, op->operands + inputs) &&
      check_types_of(c, "next carry", "the body", carries, body->results + outputs,
                     op->operands + inputs) &&
      begin_results(c, outputs + carries));
  for (int i = 0; i < outputs; i++) {
    const ir_type *slice = body->results[i]->type;
    int64_t dims[IR_MAX_RANK + 1];
    CHECK(check_dimension(c, "dimension", dimension, slice->rank + 1));
    for (int d = 0; d <= slice->rank; d++)
      dims[d] = d == dimension ? size : slice->dims[d - (d > dimension)];
    REQUIRE(c, slice->kind == IR_TENSOR, "the body must return tensors, got %s", TYPE_NAME(slice));
    CHECK(yield_tensor_at(c, i, slice->dtype, slice->rank + 1, dims));
  }
  for (int i = 0; i < carries; i++)
    CHECK(yield_type_at(c, outputs + i, operand_type(c, inputs + i)));
  return true;
}
