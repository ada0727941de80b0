// Ops of StableHLO and MHLO that are other ops in the graph, or that need more than their fields.
#include <math.h>

#include "read/mlir/site.h"

static bool build_constant(mlir_site *s) {
  const ir_attr *value = NULL;
  const ir_type *type = NULL;
  CHECK(site_require(s, "value", &value) && site_result_type(s, &type));
  DEMAND_AT(s, value, value->kind == IR_ATTR_TENSOR, "the value must be a dense<...>");
  // MLIR's u8 is a signless i8.
  bool is_stored =
      type->quantization && (value->type->dtype == type->dtype ||
                             (dtype_is_signed(value->type->dtype) &&
                              dtype_bits(type->dtype) == dtype_bits(value->type->dtype)));
  DEMAND(s, is_stored ? ir_type_same_shape(type, value->type) : ir_type_equal(type, value->type),
         "expected result type %s, got %s", TYPE_NAME(value->type), TYPE_NAME(type));
  s->attrs.constant.data = value->data;
  s->attrs.constant.splat = value->splat;
  return site_keep_others(s, IR_CONSTANT) && site_append(s, IR_CONSTANT);
}

static bool check_ranked(mlir_site *s) {
  for (int i = 0; i < s->op.operand_count; i++) {
    DEMAND(s, site_type(s, i)->kind == IR_TENSOR, "operand %d must be a tensor, got %s", i,
           TYPE_NAME(site_type(s, i)));
    SUPPORT(s, !site_type(s, i)->unranked, "it needs operands of known rank, got %s",
            TYPE_NAME(site_type(s, i)));
  }
  return true;
}

static bool build_dot(mlir_site *s) {
  static const int64_t dimensions[] = {0, 1};
  CHECK(check_ranked(s));
  for (int i = 0; i < 2; i++)
    DEMAND(s, site_type(s, i)->rank == 1 || site_type(s, i)->rank == 2,
           "expected a vector or a matrix, got %s", TYPE_NAME(site_type(s, i)));
  s->attrs.dot.lhs_contracting = (ir_ints){1, &dimensions[site_type(s, 0)->rank - 1]};
  s->attrs.dot.rhs_contracting = (ir_ints){1, dimensions};
  CHECK(site_keep_others(s, IR_DOT_GENERAL) && site_check_others(s, IR_DOT_GENERAL));
  if (!site_type(s, 1)->quantization) return site_append(s, IR_DOT_GENERAL);
  // It may be quantized in ways that dot_general may not.
  ir_value *operands[2];
  for (int i = 0; i < 2; i++) operands[i] = site_expressed_operand(s, i);
  return site_give_quantized(s, ir_apply(s->b, IR_DOT_GENERAL, 2, operands, s->attrs));
}

// MLIR lets a reducer combine tensors whose sizes are among `allowed`, in that order.
static bool reduces_tensors(const mlir_site *s, ir_ints allowed) {
  const ir_region *body = s->op.regions[0];
  const ir_type *type = site_type(s, 1);
  CHECK(type->rank > 0 && body->arg_count == 2 && body->result_count == 1 &&
        type->dtype == site_type(s, 0)->dtype && ir_type_equal(type, body->args[0]->type) &&
        ir_type_equal(type, body->args[1]->type) && ir_type_equal(type, body->results[0]->type));
  int matched = 0;
  for (int i = 0; i < allowed.count && matched < type->rank; i++)
    matched += ir_dims_compatible(allowed.items[i], type->dims[matched]);
  return matched == type->rank;
}

// As the generic form has them, whichever way they were written.
static bool spell_dimensions(mlir_site *s) {
  ir_ints list = s->attrs.dimensions;
  ir_attr entry = {
      .kind = IR_ATTR_DENSE_ARRAY,
      .name = "dimensions",
      .type = ir_tensor_type(s->b, HLORUN_I64, 1, (int64_t[]){list.count}),
      .data = arena_copy(&s->b->module->memory, list.items, (size_t)list.count, sizeof(int64_t))};
  s->op.attributes = ir_attr_with(&s->m->scratch.memory, s->op.attributes, &entry);
  return (entry.type && entry.data && s->op.attributes) || ir_fail_no_memory(s->b);
}

static bool build_reduction(mlir_site *s) {
  ir_opcode opcode = s->kind->opcode;
  if (s->op.operand_count == 2 && s->op.region_count == 1 && s->op.result_count == 1 &&
      site_type(s, 1)->rank > 0) {
    const ir_type *result = s->op.result_types[0];
    CHECK(site_read_fields(s, opcode));
    if (reduces_tensors(
            s, opcode == IR_REDUCE ? (ir_ints){result->rank, result->dims} : s->attrs.window.sizes))
      return (opcode != IR_REDUCE || spell_dimensions(s)) && build_unspecified(s);
  }
  return site_append_read(s, opcode);
}

static bool build_broadcast(mlir_site *s) {
  ir_ints sizes = {0};
  CHECK(check_ranked(s) && site_read(s, "broadcast_sizes", IR_FIELD_INTS, &sizes));
  ir_value *x = site_operand(s, 0);
  int rank = sizes.count + x->type->rank;
  SUPPORT(s, rank <= IR_MAX_RANK, "a tensor may have at most %d dimensions", IR_MAX_RANK);
  int64_t dims[IR_MAX_RANK];
  int64_t map[IR_MAX_RANK];
  for (int d = 0; d < rank; d++) {
    dims[d] = d < sizes.count ? sizes.items[d] : x->type->dims[d - sizes.count];
    DEMAND(s, d >= sizes.count || dims[d] >= 0, "sizes must not be negative, got %" PRId64,
           dims[d]);
    map[d] = sizes.count + d;
  }
  ir_attrs attrs = {.dimensions = {x->type->rank, map}};
  if (ir_type_is_static(x->type))
    return site_give(s, ir_broadcast(s->b, x, rank, dims, attrs.dimensions));
  ir_value *extents[IR_MAX_RANK];
  for (int d = 0; d < rank; d++)
    extents[d] = d < sizes.count ? mlir_integer(s->b, HLORUN_I64, dims[d])
                                 : mlir_size_of(s->b, x, d - sizes.count);
  ir_value *operands[] = {x, mlir_vector_of(s->m, rank, extents)};
  return site_give(s, ir_apply_typed(s->b, IR_DYNAMIC_BROADCAST_IN_DIM, 2, operands,
                                     ir_with_shape(s->b, x->type, rank, dims), attrs));
}

// A gather of whole slices, in which the indices' dimensions take the place of dimension `along`.
static ir_value *select_slices(mlir_site *s, int64_t along, int batch_count) {
  ir_value *x = site_operand(s, 0);
  int rank = x->type->rank;
  int index_rank = site_type(s, 1)->rank;
  int64_t batch[IR_MAX_RANK], window[IR_MAX_RANK], sizes[IR_MAX_RANK];
  ir_value *extents[IR_MAX_RANK];
  int window_count = 0;
  bool is_static = ir_type_is_static(x->type);
  for (int d = 0; d < rank; d++) {
    bool is_whole = d >= batch_count && d != along;
    batch[d] = d;
    sizes[d] = is_whole || x->type->dims[d] == 0 ? x->type->dims[d] : 1;
    if (is_whole) window[window_count++] = d < along ? d : d - 1 + index_rank - batch_count;
    if (!is_static)
      extents[d] = is_whole ? mlir_size_of(s->b, x, d) : mlir_integer(s->b, HLORUN_I64, sizes[d]);
  }
  ir_indexing indexing = {.window_dims = {window_count, window},
                          .collapsed_dims = {1, &along},
                          .operand_batching_dims = {batch_count, batch},
                          .index_batching_dims = {batch_count, batch},
                          .index_map = {1, &along},
                          .index_vector_dim = index_rank,
                          .slice_sizes = {is_static ? rank : 0, sizes}};
  ir_value *operands[] = {x, site_operand(s, 1),
                          is_static ? NULL : mlir_vector_of(s->m, rank, extents)};
  return ir_apply(s->b, is_static ? IR_GATHER : IR_DYNAMIC_GATHER, is_static ? 2 : 3, operands,
                  (ir_attrs){.indexing = indexing});
}

static bool build_index_select(mlir_site *s) {
  int64_t along = 0;
  int64_t batch_count = 0;
  CHECK(check_ranked(s) && site_read(s, "dim", IR_FIELD_INT, &along) &&
        site_read(s, "batch_dims", IR_FIELD_INT, &batch_count));
  if (along < 0) along += site_type(s, 0)->rank;
  if (batch_count < 0) batch_count += site_type(s, 1)->rank;
  DEMAND(s,
         batch_count >= 0 && batch_count <= along && along < site_type(s, 0)->rank &&
             batch_count <= site_type(s, 1)->rank,
         "dim must be a dimension of the operand that follows the batch dimensions");
  return site_give(s, select_slices(s, along, (int)batch_count));
}

static bool build_contraction(mlir_site *s) { return check_ranked(s) && build_einsum(s); }

static bool build_token(mlir_site *s) { return site_append(s, IR_AFTER_ALL); }

static bool build_replica_sum(mlir_site *s) {
  CHECK(check_ranked(s));
  ir_region *body = ir_combiner(s->b, IR_ADD, ir_with_shape(s->b, site_type(s, 0), 0, NULL));
  mlir_site sum = *s;
  sum.op.region_count = 1;
  sum.op.regions = &body;
  CHECK(body && site_append_read(&sum, IR_ALL_REDUCE));
  s->results = sum.results;
  return true;
}

// Old MHLO handed each branch its own operand.
static bool build_branches(mlir_site *s) {
  if (span_starts_with(s->op.name, "mhlo.") && s->op.operand_count == 1 + s->op.region_count) {
    for (int i = 0; i < s->op.region_count; i++)
      CHECK(site_bind_region(s, s->op.regions[i], 1, &s->op.operands[1 + i]));
    s->op.operand_count = 1;
  }
  return site_append_read(s, s->kind->opcode);
}

static bool build_async_start(mlir_site *s) {
  const ir_op *op = s->op.region_count == 1 ? s->op.regions[0]->first : NULL;
  DEMAND(s,
         op && !op->next &&
             (ir_is_collective(op->opcode) || op->opcode == IR_SLICE ||
              op->opcode == IR_DYNAMIC_SLICE || op->opcode == IR_DYNAMIC_UPDATE_SLICE),
         "expected one region that holds one op, a collective or a slice");
  return build_inlined(s);
}

static bool append_rng(mlir_site *s, ir_rng_distribution distribution) {
  s->attrs.distribution = distribution;
  return site_append(s, IR_RNG);
}

static bool build_uniform(mlir_site *s) { return append_rng(s, IR_RNG_UNIFORM); }
static bool build_normal(mlir_site *s) { return append_rng(s, IR_RNG_NORMAL); }
static bool build_renamed(mlir_site *s) { return site_append_read(s, s->kind->opcode); }

// Lists the dimensions from major to minor; layouts list them the other way.
static bool read_memory_order(mlir_site *s, const char *name, int rank, int64_t *order) {
  const ir_attr *layout = site_attribute(s, name);
  DEMAND(s, !layout || ir_attr_int_count(layout) == rank, "%s must list each dimension", name);
  for (int d = 0; d < rank; d++) {
    order[d] = layout ? ir_attr_int_at(layout, rank - 1 - d) : d;
    DEMAND(s, order[d] >= 0 && order[d] < rank && !ir_ints_contain((ir_ints){d, order}, order[d]),
           "%s must list each dimension", name);
  }
  return true;
}

// The same bytes, read through another shape and layout.
static bool build_bitcast(mlir_site *s) {
  const ir_type *to = NULL;
  int64_t from_order[IR_MAX_RANK], to_order[IR_MAX_RANK], dims[IR_MAX_RANK], back[IR_MAX_RANK];
  CHECK(check_ranked(s) && site_result_type(s, &to) &&
        read_memory_order(s, "source_layout", site_type(s, 0)->rank, from_order) &&
        read_memory_order(s, "result_layout", to->rank, to_order));
  SUPPORT(s, dtype_bits(to->dtype) == dtype_bits(site_type(s, 0)->dtype),
          "the element types must have one width");
  for (int d = 0; d < to->rank; d++) {
    dims[d] = to->dims[to_order[d]];
    back[to_order[d]] = d;
  }
  ir_value *stored =
      ir_transpose(s->b, site_operand(s, 0), (ir_ints){site_type(s, 0)->rank, from_order});
  ir_value *seen =
      ir_transpose(s->b, ir_reshape(s->b, stored, to->rank, dims), (ir_ints){to->rank, back});
  return site_give(s, ir_bitcast(s->b, seen, to->dtype));
}

// Rounds away from zero where the random bits, as a fraction, lie below the operand's own.
static bool build_stochastic_convert(mlir_site *s) {
  const ir_type *to = NULL;
  CHECK(check_ranked(s) && site_result_type(s, &to));
  const ir_type *random = site_type(s, 1);
  SUPPORT(s,
          dtype_is_float(site_type(s, 0)->dtype) && dtype_is_integer(to->dtype) &&
              ir_type_is_static(random),
          "it converts only from floating-point types to integers, at static shapes");
  ir_builder *b = s->b;
  ir_value *x = ir_convert(b, site_operand(s, 0), HLORUN_F64);
  ir_value *magnitude = ir_unary(b, IR_ABS, x);
  ir_value *whole = ir_unary(b, IR_FLOOR, magnitude);
  ir_value *scale =
      ir_filled(b, ir_with_dtype(b, random, HLORUN_F64), ldexp(1, dtype_bits(random->dtype)));
  ir_value *fraction =
      ir_convert(b, ir_binary(b, IR_MULTIPLY, ir_binary(b, IR_SUBTRACT, magnitude, whole), scale),
                 random->dtype);
  ir_value *step = ir_convert(b, ir_compare(b, IR_LT, site_operand(s, 1), fraction), HLORUN_F64);
  return site_give(s, ir_convert(b,
                                 ir_binary(b, IR_MULTIPLY, ir_binary(b, IR_ADD, whole, step),
                                           ir_unary(b, IR_SIGN, x)),
                                 to->dtype));
}

static bool refuse_internal(mlir_site *s) {
  SUPPORT(s, false, "this op is internal to XLA; export the program before XLA compiles it");
  return true;
}

const mlir_op_kind mlir_stablehlo_kinds[] = {
    {"stablehlo.constant", build_constant, 0, IR_CONSTANT},
    {"chlo.constant", build_constant, 0, IR_CONSTANT},
    {"sdy.constant", build_constant, 0, IR_CONSTANT},
    {"stablehlo.async_start", build_async_start, IR_VARIADIC, MLIR_NO_OPCODE},
    {"stablehlo.async_done", build_identity, 1, MLIR_NO_OPCODE},
    {"stablehlo.broadcast", build_broadcast, 1, MLIR_NO_OPCODE},
    {"stablehlo.case", build_branches, IR_VARIADIC, IR_CASE},
    {"stablehlo.create_token", build_token, 0, IR_AFTER_ALL},
    {"stablehlo.cross-replica-sum", build_replica_sum, 1, MLIR_NO_OPCODE},
    {"stablehlo.dot", build_dot, 2, IR_DOT_GENERAL},
    {"stablehlo.einsum", build_contraction, 2, MLIR_NO_OPCODE},
    {"stablehlo.if", build_branches, IR_VARIADIC, IR_IF},
    {"stablehlo.reduce", build_reduction, IR_VARIADIC, IR_REDUCE},
    {"stablehlo.reduce_window", build_reduction, IR_VARIADIC, IR_REDUCE_WINDOW},
    {"stablehlo.torch_index_select", build_index_select, 2, MLIR_NO_OPCODE},
    {"stablehlo.unary_einsum", build_contraction, 1, MLIR_NO_OPCODE},
    {"mhlo.add_dependency", build_identity, 2, MLIR_NO_OPCODE},
    {"mhlo.async_update", refuse_internal, IR_VARIADIC, MLIR_NO_OPCODE},
    {"mhlo.bitcast", build_bitcast, 1, MLIR_NO_OPCODE},
    {"mhlo.copy", build_identity, 1, MLIR_NO_OPCODE},
    {"mhlo.domain", build_identity, 1, MLIR_NO_OPCODE},
    {"mhlo.dynamic-slice", build_renamed, IR_VARIADIC, IR_DYNAMIC_SLICE},
    {"mhlo.dynamic-update-slice", build_renamed, IR_VARIADIC, IR_DYNAMIC_UPDATE_SLICE},
    {"mhlo.fusion", build_inlined, IR_VARIADIC, MLIR_NO_OPCODE},
    {"mhlo.minimum_broadcast_shapes", refuse_internal, IR_VARIADIC, MLIR_NO_OPCODE},
    {"mhlo.rng_normal", build_normal, 3, MLIR_NO_OPCODE},
    {"mhlo.rng_uniform", build_uniform, 3, MLIR_NO_OPCODE},
    {"mhlo.stochastic_convert", build_stochastic_convert, 2, MLIR_NO_OPCODE},
    {"mhlo.trace", build_nothing, 1, MLIR_NO_OPCODE},
    {"mhlo.xla.rng_get_and_update_state", refuse_internal, 0, MLIR_NO_OPCODE},
    {0},
};
