// Each op that takes sizes as operands becomes the one that has them as attributes.
#include "passes/refine/refiner.h"

const ir_type *type_from_operand(refiner *r, const ir_op *op, const ir_type *declared,
                                 ir_value *shape) {
  ir_ints dims;
  if (ir_type_is_static(declared)) return declared;
  if (!require_sizes(r, op, shape, -1, &dims)) return NULL;
  const ir_type *type = ir_with_shape(builder_of(r), declared, dims.count, dims.items);
  return check_fits(r, op, type, declared) ? type : NULL;
}

static bool is_identity(ir_ints map) {
  for (int d = 0; d < map.count; d++) CHECK(map.items[d] == d);
  return true;
}

// The last operand is the result's shape.
static bool refine_shaped(refiner *r, const ir_op *op, ir_op_spec spec, ir_opcode opcode) {
  const ir_type *type =
      type_from_operand(r, op, spec.result_types[0], spec.operands[--spec.operand_count]);
  CHECK(type);
  if (opcode != IR_IOTA && ir_type_equal(type, spec.operands[0]->type) &&
      (opcode == IR_RESHAPE || is_identity(spec.attrs.dimensions)))
    return refine_yield(r, op, spec.operands[0]);
  spec.opcode = opcode;
  spec.result_types = &type;
  if (spec.attrs.others) {
    arena *memory = &builder_of(r)->module->memory;
    spec.attrs.others = ir_attr_without(memory, spec.attrs.others, "known_expanding_dimensions");
    spec.attrs.others = ir_attr_without(memory, spec.attrs.others, "known_nonexpanding_dimensions");
  }
  return refine_append(r, op, spec);
}

static bool refine_rng(refiner *r, const ir_op *op, ir_op_spec spec) {
  const ir_type *type = type_from_operand(r, op, spec.result_types[0], spec.operands[2]);
  CHECK(type);
  ir_value *shape = integer_constant(r, HLORUN_I64, 1, (ir_ints){type->rank, type->dims});
  spec.operands = (ir_value *[]){spec.operands[0], spec.operands[1], shape};
  spec.result_types = &type;
  return refine_append(r, op, spec);
}

bool split_padding(refiner *r, const ir_op *op, ir_value *padding, int count, ir_window *window) {
  ir_ints pairs;
  int64_t *sides = translator_allocate(&r->t, 2 * count, sizeof *sides);
  CHECK(sides && require_integers(r, op, padding, 2 * count, &pairs));
  for (int i = 0; i < 2 * count; i++) sides[i % 2 * count + i / 2] = pairs.items[i];
  window->padding_low = (ir_ints){count, sides};
  window->padding_high = (ir_ints){count, sides + count};
  return true;
}

// Takes the place of an op whose first two operands stay.
static bool append_binary(refiner *r, const ir_op *op, ir_op_spec spec, ir_opcode opcode) {
  spec.opcode = opcode;
  spec.operand_count = 2;
  return refine_append(r, op, spec);
}

static bool refine_convolution(refiner *r, const ir_op *op, ir_op_spec spec) {
  ir_convolution convolution = *spec.attrs.convolution;
  spec.attrs.convolution = &convolution;
  return split_padding(r, op, spec.operands[2], convolution.input.spatial.count,
                       &convolution.window) &&
         append_binary(r, op, spec, IR_CONVOLUTION);
}

static bool refine_pad(refiner *r, const ir_op *op, ir_op_spec spec) {
  int rank = spec.operands[0]->type->rank;
  return require_integers(r, op, spec.operands[2], rank, &spec.attrs.pad.low) &&
         require_integers(r, op, spec.operands[3], rank, &spec.attrs.pad.high) &&
         require_integers(r, op, spec.operands[4], rank, &spec.attrs.pad.interior) &&
         append_binary(r, op, spec, IR_PAD);
}

// How far each limit lies past its start, for a slice whose starts need not be known.
static bool find_extents(refiner *r, const ir_op *op, const ir_op_spec *spec, ir_ints strides,
                         ir_ints *out) {
  const ir_type *declared = spec->result_types[0];
  if (!ir_type_is_static(declared))
    return require_sizes(r, op, slice_extents(spec->operands), strides.count, out);
  int64_t *extents = translator_allocate(&r->t, strides.count, sizeof *extents);
  CHECK(extents);
  for (int d = 0; d < strides.count && d < declared->rank; d++) {
    if (declared->dims[d] == 0) continue;
    if (__builtin_mul_overflow(declared->dims[d] - 1, strides.items[d], &extents[d]) ||
        __builtin_add_overflow(extents[d], 1, &extents[d]))
      return REFUSE(r, "%s: the stride %" PRId64 " is too large", op_title(op), strides.items[d]);
  }
  *out = (ir_ints){strides.count, extents};
  return true;
}

static ir_value *slice_at_run_time(refiner *r, ir_value *x, ir_value *starts, ir_ints extents,
                                   ir_ints strides) {
  static const int64_t origin[IR_MAX_RANK];
  ir_builder *b = builder_of(r);
  ir_value *operands[1 + IR_MAX_RANK] = {x};
  bool strided = false;
  for (int64_t d = 0; d < extents.count; d++) {
    operands[1 + d] =
        ir_reshape(b, ir_slice(b, starts, &d, &(int64_t){d + 1}, &(int64_t){1}), 0, NULL);
    strided |= strides.items[d] != 1;
  }
  ir_value *window = ir_append_value(b, &(ir_op_spec){.opcode = IR_DYNAMIC_SLICE,
                                                      .operand_count = 1 + extents.count,
                                                      .operands = operands,
                                                      .attrs.sizes = extents});
  return strided ? ir_slice(b, window, origin, extents.items, strides.items) : window;
}

// Clamps the starts, as dynamic_slice would.
static ir_value *slice_at(refiner *r, ir_value *x, ir_ints starts, ir_ints extents,
                          ir_ints strides) {
  int64_t start[IR_MAX_RANK], limit[IR_MAX_RANK];
  for (int d = 0; d < starts.count; d++) {
    start[d] = max_i64(min_i64(starts.items[d], x->type->dims[d] - extents.items[d]), 0);
    limit[d] = start[d] + extents.items[d];
  }
  return ir_slice(builder_of(r), x, start, limit, strides.items);
}

static bool refine_slice(refiner *r, const ir_op *op, ir_op_spec spec) {
  ir_value *x = spec.operands[0], *starts = spec.operands[1];
  int rank = x->type->rank;
  ir_ints start, limit, strides, extents;
  CHECK(require_sizes(r, op, spec.operands[3], rank, &strides));
  if (!ir_type_is_static(spec.result_types[0]) && !slice_extents(spec.operands))
    return require_integers(r, op, starts, rank, &start) &&
           require_integers(r, op, spec.operands[2], rank, &limit) &&
           refine_yield(r, op, ir_slice(builder_of(r), x, start.items, limit.items, strides.items));
  CHECK(find_extents(r, op, &spec, strides, &extents));
  if (!cheap_contents(r, starts))
    return refine_yield(r, op, slice_at_run_time(r, x, starts, extents, strides));
  return require_integers(r, op, starts, rank, &start) &&
         refine_yield(r, op, slice_at(r, x, start, extents, strides));
}

static bool refine_set_size(refiner *r, const ir_op *op, ir_op_spec spec) {
  const ir_type *type = spec.operands[0]->type, *source = op->operands[0]->type;
  int64_t axis = spec.attrs.dimension, dims[IR_MAX_RANK];
  ir_ints size;
  CHECK(require_sizes(r, op, spec.operands[1], 1, &size));
  if (axis >= type->rank)
    return REFUSE(r, "%s: %s has no dimension %" PRId64, op_title(op), TYPE_NAME(type), axis);
  int64_t limit = max_i64(type->dims[axis], source->unranked ? 0 : ir_type_limit(source, axis));
  if (size.items[0] > limit)
    return REFUSE(r,
                  "%s: the size %" PRId64 " is above %" PRId64 ", the most that dimension %" PRId64
                  " of %s can be",
                  op_title(op), size.items[0], limit, axis, TYPE_NAME(source));
  for (int d = 0; d < type->rank; d++) dims[d] = d == axis ? size.items[0] : type->dims[d];
  return refine_yield(r, op, resized(r, spec.operands[0], dims));
}

static bool refine_size_query(refiner *r, const ir_op *op, ir_op_spec spec) {
  const ir_type *type = spec.operands[0]->type;
  if (op->opcode == IR_SHAPE_OF)
    return refine_yield(r, op,
                        integer_constant(r, HLORUN_I64, 1, (ir_ints){type->rank, type->dims}));
  int64_t axis = spec.attrs.dimension;
  if (axis >= type->rank || type->dims[axis] > INT32_MAX)
    return REFUSE(r, "%s: %s has no dimension %" PRId64 " whose size fits an i32", op_title(op),
                  TYPE_NAME(type), axis);
  return refine_yield(r, op, integer_constant(r, HLORUN_I32, 0, (ir_ints){1, &type->dims[axis]}));
}

bool refine_dynamic_op(refiner *r, const ir_op *op, ir_op_spec spec) {
  switch (op->opcode) {
    case IR_DYNAMIC_BROADCAST_IN_DIM: return refine_shaped(r, op, spec, IR_BROADCAST_IN_DIM);
    case IR_DYNAMIC_IOTA: return refine_shaped(r, op, spec, IR_IOTA);
    case IR_DYNAMIC_RESHAPE: return refine_shaped(r, op, spec, IR_RESHAPE);
    case IR_RNG: return refine_rng(r, op, spec);
    case IR_DYNAMIC_CONV: return refine_convolution(r, op, spec);
    case IR_DYNAMIC_GATHER:
      return require_sizes(r, op, spec.operands[2], -1, &spec.attrs.indexing.slice_sizes) &&
             append_binary(r, op, spec, IR_GATHER);
    case IR_DYNAMIC_PAD: return refine_pad(r, op, spec);
    case IR_REAL_DYNAMIC_SLICE: return refine_slice(r, op, spec);
    case IR_SET_DIMENSION_SIZE: return refine_set_size(r, op, spec);
    case IR_IMPLICIT_BROADCAST:
      return refine_yield(
          r, op,
          ir_broadcast_and_apply(builder_of(r), &spec.attrs, spec.operand_count, spec.operands));
    default: return refine_size_query(r, op, spec);
  }
}
