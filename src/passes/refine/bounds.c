// Static ops on bounded dimensions. XLA keeps such a tensor padded to its bound, so its programs
// mix the two sizes freely; here every tensor has just its actual size.
#include "passes/refine/refiner.h"

ir_value *resized(refiner *r, ir_value *x, const int64_t *dims) {
  static const int64_t zeros[IR_MAX_RANK];
  ir_builder *b = builder_of(r);
  int rank = x->type->rank;
  int64_t kept[IR_MAX_RANK], added[IR_MAX_RANK], strides[IR_MAX_RANK];
  bool shrinks = false, grows = false;
  for (int d = 0; d < rank; d++) {
    kept[d] = min_i64(dims[d], x->type->dims[d]);
    added[d] = dims[d] - kept[d];
    strides[d] = 1;
    shrinks |= kept[d] < x->type->dims[d];
    grows |= added[d] > 0;
  }
  ir_value *cut = shrinks ? ir_slice(b, x, zeros, kept, strides) : x;
  if (!grows) return cut;
  ir_value *operands[] = {cut, ir_filled(b, ir_with_shape(b, x->type, 0, NULL), 0)};
  return ir_append_value(b,
                         &(ir_op_spec){.opcode = IR_PAD,
                                       .operand_count = 2,
                                       .operands = operands,
                                       .attrs.pad = {{rank, zeros}, {rank, added}, {rank, zeros}}});
}

// An operand that fills a bound is cut to the size of the others.
static bool cut_to_common_size(refiner *r, ir_op_spec *spec) {
  const ir_type *declared = spec->result_types[0];
  ir_value **operands = translator_allocate(&r->t, spec->operand_count, sizeof(ir_value *));
  CHECK(operands);
  for (int i = 0; i < spec->operand_count; i++) {
    const ir_type *type = spec->operands[i]->type;
    int64_t dims[IR_MAX_RANK];
    for (int d = 0; d < type->rank; d++) {
      dims[d] = type->dims[d];
      if (type->rank != declared->rank || dims[d] != declared->bounds[d]) continue;
      for (int j = 0; j < spec->operand_count; j++)
        if (spec->operands[j]->type->rank == type->rank)
          dims[d] = min_i64(dims[d], spec->operands[j]->type->dims[d]);
    }
    operands[i] = resized(r, spec->operands[i], dims);
    CHECK(operands[i]);
  }
  spec->operands = operands;
  return true;
}

static bool clamp_slice(refiner *r, ir_op_spec *spec) {
  const ir_type *type = spec->operands[0]->type;
  ir_ints *sides[] = {&spec->attrs.slice.start, &spec->attrs.slice.limit};
  for (size_t i = 0; i < COUNT_OF(sides) && sides[i]->count == type->rank; i++) {
    int64_t *items = translator_allocate(&r->t, type->rank, sizeof *items);
    CHECK(items);
    for (int d = 0; d < type->rank; d++) items[d] = min_i64(sides[i]->items[d], type->dims[d]);
    sides[i]->items = items;
  }
  return true;
}

// Open dimensions are paired in order, and the last takes whatever the others leave.
static void reshaped_dims(const ir_type *source, const ir_type *actual, const ir_type *declared,
                          int64_t *dims) {
  int last = -1;
  for (int d = 0; d < declared->rank; d++)
    if (declared->dims[d] == IR_DYNAMIC) last = d;
  int64_t left = actual->count;
  for (int d = 0, from = 0; d < declared->rank; d++) {
    if (d == last) continue;
    while (from < source->rank && source->dims[from] != IR_DYNAMIC) from++;
    if (declared->dims[d] == IR_DYNAMIC && from < source->rank && from < actual->rank) {
      int64_t old_bound = ir_type_limit(source, from), new_bound = dims[d], scaled = 0;
      dims[d] = actual->dims[from++];
      if (old_bound > 0 && new_bound > 0 && !__builtin_mul_overflow(dims[d], new_bound, &scaled))
        dims[d] = scaled / old_bound;
    }
    left /= max_i64(dims[d], 1);
  }
  if (last >= 0) dims[last] = left;
}

// For the ops that have only their result type to say what they give.
static bool choose_result(refiner *r, const ir_op *op, ir_op_spec *spec) {
  const ir_type *declared = spec->result_types[0];
  const ir_type **chosen = translator_allocate(&r->t, 1, sizeof(ir_type *));
  CHECK(chosen);
  int64_t dims[IR_MAX_RANK];
  for (int d = 0; d < declared->rank; d++) {
    dims[d] = ir_type_limit(declared, d);
    int from = op->opcode == IR_BROADCAST_IN_DIM ? ir_ints_find(spec->attrs.dimensions, d) : -1;
    if (declared->dims[d] != IR_DYNAMIC || from < 0 || from >= spec->operands[0]->type->rank)
      continue;
    const ir_type *source = op->operands[0]->type;
    if (source->unranked || source->dims[from] != 1) dims[d] = spec->operands[0]->type->dims[from];
  }
  if (op->opcode == IR_RESHAPE)
    reshaped_dims(op->operands[0]->type, spec->operands[0]->type, declared, dims);
  *chosen =
      declared->unranked ? declared : ir_with_shape(builder_of(r), declared, declared->rank, dims);
  spec->result_types = chosen;
  return check_fits(r, op, *chosen, declared);
}

bool fit_to_operands(refiner *r, const ir_op *op, ir_op_spec *spec) {
  bool is_bounded = spec->result_types[0]->bounds != NULL;
  switch (op->opcode) {
    case IR_BROADCAST_IN_DIM:
    case IR_IOTA:
    case IR_RESHAPE: return choose_result(r, op, spec);
    case IR_SLICE: return !is_bounded || clamp_slice(r, spec);
    default: return !is_bounded || !ir_is_elementwise(op->opcode) || cut_to_common_size(r, spec);
  }
}
