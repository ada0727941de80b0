#include "passes/linalg/arrays.h"

#include "passes/decompose/tensors.h"

array scalar(ir_builder *b, hlorun_dtype dtype, double value) {
  return ir_filled(b, ir_tensor_type(b, dtype, 0, NULL), value);
}

array zeros(ir_builder *b, hlorun_dtype dtype, int rank, const int64_t *dims) {
  return ir_filled(b, ir_tensor_type(b, dtype, rank, dims), 0);
}

array positions(ir_builder *b, int d, int64_t count) {
  int64_t dims[IR_MAX_RANK];
  for (int i = 0; i <= d; i++) dims[i] = i == d ? count : 1;
  return ir_iota(b, ir_tensor_type(b, HLORUN_I32, d + 1, dims), d);
}

static void stretch_alike(ir_builder *b, int count, array *operands) {
  int64_t dims[IR_MAX_RANK];
  int rank = 0;
  for (int i = 0; i < count; i++) {
    if (!operands[i]) return;
    for (int d = 0; d < operands[i]->type->rank; d++)
      if (d >= rank || dims[d] == 1) dims[d] = extent(operands[i], d);
    rank = (int)max_i64(rank, operands[i]->type->rank);
  }
  for (int i = 0; i < count; i++) {
    const ir_type *type = operands[i]->type;
    if (type->rank == rank && (rank == 0 || !memcmp(type->dims, dims, (size_t)rank * sizeof *dims)))
      continue;
    operands[i] = ir_broadcast(b, operands[i], rank, dims, first_dimensions(type->rank));
  }
}

array combine(ir_builder *b, ir_opcode opcode, array x, array y) {
  array both[] = {x, y};
  stretch_alike(b, 2, both);
  return ir_binary(b, opcode, both[0], both[1]);
}

array holds(ir_builder *b, array x, ir_direction direction, array y) {
  array both[] = {x, y};
  stretch_alike(b, 2, both);
  return ir_compare(b, direction, both[0], both[1]);
}

array pick(ir_builder *b, array predicate, array on_true, array on_false) {
  array all[] = {predicate, on_true, on_false};
  stretch_alike(b, 3, all);
  return ir_select(b, all[0], all[1], all[2]);
}

array minus_product(ir_builder *b, array from, array x, array y) {
  return combine(b, IR_SUBTRACT, from, combine(b, IR_MULTIPLY, x, y));
}

array zero_unless(ir_builder *b, array predicate, array x) {
  return pick(b, predicate, x, scalar(b, dtype_of(x), 0));
}

array conjugate(ir_builder *b, array x) {
  if (!holds_complex(x)) return x;
  array negated = ir_unary(b, IR_NEGATE, ir_unary(b, IR_IMAG, x));
  return ir_binary(b, IR_COMPLEX, real_part(b, x), negated);
}

array real_part(ir_builder *b, array x) { return holds_complex(x) ? ir_unary(b, IR_REAL, x) : x; }

static void copy_dims(array x, int64_t *dims) {
  for (int d = 0; d < x->type->rank; d++) dims[d] = x->type->dims[d];
}

array reduce_along(ir_builder *b, ir_opcode monoid, array x, int d) {
  array reduced = reduce_with(b, monoid, x, (ir_ints){1, &(int64_t){d}});
  if (!reduced) return NULL;
  int64_t dims[IR_MAX_RANK];
  copy_dims(x, dims);
  dims[d] = 1;
  return ir_reshape(b, reduced, x->type->rank, dims);
}

array part(ir_builder *b, array x, int d, int64_t start, int64_t end) {
  if (!x || end - start == extent(x, d)) return x;
  int64_t starts[IR_MAX_RANK] = {0}, limits[IR_MAX_RANK], strides[IR_MAX_RANK];
  for (int i = 0; i < x->type->rank; i++) strides[i] = 1;
  copy_dims(x, limits);
  starts[d] = start;
  limits[d] = end;
  return ir_slice(b, x, starts, limits, strides);
}

array joined(ir_builder *b, int d, int count, const array *parts) {
  return count == 1 ? parts[0]
                    : ir_apply(b, IR_CONCATENATE, count, parts, (ir_attrs){.dimension = d});
}

array padded_to(ir_builder *b, array x, int d, int64_t size) {
  if (!x || size == extent(x, d)) return x;
  int64_t none[IR_MAX_RANK] = {0}, high[IR_MAX_RANK] = {0};
  int rank = x->type->rank;
  high[d] = size - extent(x, d);
  return ir_apply(b, IR_PAD, 2, (array[]){x, scalar(b, dtype_of(x), 0)},
                  (ir_attrs){.pad = {{rank, none}, {rank, high}, {rank, none}}});
}

array reversed(ir_builder *b, array x, int d) {
  return ir_apply(b, IR_REVERSE, 1, &x, (ir_attrs){.dimensions = {1, &(int64_t){d}}});
}

array swapped(ir_builder *b, array x, int d, int e) {
  if (!x) return NULL;
  int64_t order[IR_MAX_RANK];
  for (int i = 0; i < x->type->rank; i++) order[i] = i == d ? e : i == e ? d : i;
  return ir_transpose(b, x, (ir_ints){x->type->rank, order});
}

array rows_at(ir_builder *b, array x, array indices) {
  if (!x) return NULL;
  int rank = x->type->rank;
  const int64_t *order = first_dimensions(rank).items;
  int64_t sizes[IR_MAX_RANK];
  copy_dims(x, sizes);
  sizes[0] = 1;
  return ir_apply(b, IR_GATHER, 2, (array[]){x, indices},
                  (ir_attrs){.indexing = {.window_dims = {rank - 1, order + 1},
                                          .collapsed_dims = {1, order},
                                          .index_map = {1, order},
                                          .index_vector_dim = 1,
                                          .slice_sizes = {rank, sizes}}});
}

// Start indices that are zero but along `d`.
static void fill_starts(ir_builder *b, int rank, int d, array start, array *starts) {
  array zero = scalar(b, dtype_of(start), 0);
  for (int i = 0; i < rank; i++) starts[i] = i == d ? ir_reshape(b, start, 0, NULL) : zero;
}

array window_of(ir_builder *b, array x, int d, array start, int64_t size) {
  if (!x) return NULL;
  int rank = x->type->rank;
  int64_t sizes[IR_MAX_RANK];
  array operands[1 + IR_MAX_RANK] = {x};
  copy_dims(x, sizes);
  sizes[d] = size;
  fill_starts(b, rank, d, start, operands + 1);
  return ir_apply(b, IR_DYNAMIC_SLICE, 1 + rank, operands, (ir_attrs){.sizes = {rank, sizes}});
}

array with_window(ir_builder *b, array x, int d, array start, array update) {
  if (!x) return NULL;
  array operands[2 + IR_MAX_RANK] = {x, update};
  fill_starts(b, x->type->rank, d, start, operands + 2);
  return ir_apply(b, IR_DYNAMIC_UPDATE_SLICE, 2 + x->type->rank, operands, (ir_attrs){.index = 0});
}

array with_block(ir_builder *b, array x, array row, array column, array update) {
  return ir_apply(b, IR_DYNAMIC_UPDATE_SLICE, 4, (array[]){x, update, row, column},
                  (ir_attrs){.index = 0});
}

array contract(ir_builder *b, int batch_rank, array x, int64_t x_dim, array y, int64_t y_dim) {
  ir_ints batch = first_dimensions(batch_rank);
  return ir_apply(b, IR_DOT_GENERAL, 2, (array[]){x, y},
                  (ir_attrs){.dot = {.lhs_batch = batch,
                                     .rhs_batch = batch,
                                     .lhs_contracting = {1, &x_dim},
                                     .rhs_contracting = {1, &y_dim}}});
}

array begin_loop(ir_builder *b, counted_loop *loop, int64_t end, int64_t step, int count,
                 array *state) {
  hlorun_dtype counter = end + step > INT32_MAX ? HLORUN_I64 : HLORUN_I32;
  *loop = (counted_loop){.outer = b->region, .count = count};
  loop->initial = ir_allocate(b, (size_t)count + 1, sizeof(array));
  const ir_type **types = ir_allocate(b, (size_t)count + 1, sizeof(ir_type *));
  if (!loop->initial || !types) return NULL;
  loop->initial[0] = scalar(b, counter, 0);
  for (int i = 0; i < count; i++) loop->initial[1 + i] = state[i];
  for (int i = 0; i <= count; i++) types[i] = loop->initial[i] ? loop->initial[i]->type : NULL;
  loop->condition = ir_new_region(b, 1 + count, types);
  loop->body = ir_new_region(b, 1 + count, types);
  if (!loop->condition || !loop->body) return NULL;
  b->region = loop->condition;
  array again = ir_compare(b, IR_LT, loop->condition->args[0], scalar(b, counter, (double)end));
  ir_set_results(b, loop->condition, 1, &again);
  b->region = loop->body;
  for (int i = 0; i < count; i++) state[i] = loop->body->args[1 + i];
  loop->next_index = ir_binary(b, IR_ADD, loop->body->args[0], scalar(b, counter, (double)step));
  return loop->body->args[0];
}

void end_loop(ir_builder *b, counted_loop *loop, array *state) {
  array *next = ir_allocate(b, (size_t)loop->count + 1, sizeof(array));
  for (int i = 0; next && i <= loop->count; i++) next[i] = i == 0 ? loop->next_index : state[i - 1];
  ir_set_results(b, loop->body, 1 + loop->count, next);
  b->region = loop->outer;
  ir_op *op = ir_append(b, &(ir_op_spec){.opcode = IR_WHILE,
                                         .operand_count = 1 + loop->count,
                                         .operands = loop->initial,
                                         .region_count = 2,
                                         .regions = (ir_region *[]){loop->condition, loop->body}});
  for (int i = 0; i < loop->count; i++) state[i] = op ? op->results[1 + i] : NULL;
}
