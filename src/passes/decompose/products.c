// Products beyond the plain ones: dot algorithms, ragged dots and the high half of a product.
#include "passes/decompose/decompose.h"
#include "passes/decompose/formula.h"
#include "passes/decompose/tensors.h"
#include "passes/linalg/arrays.h"

static term dot_with(ir_builder *b, term lhs, term rhs, const ir_type *type, ir_attrs attrs) {
  return ir_append_value(b, &(ir_op_spec){.opcode = IR_DOT_GENERAL,
                                          .operand_count = 2,
                                          .operands = (term[]){lhs, rhs},
                                          .result_count = 1,
                                          .result_types = type ? &type : NULL,
                                          .attrs = attrs});
}

// Text keeps a type's spelling, and bytecode the type.
static bool accumulates_in_f64(const ir_op *op) {
  const ir_attr *type =
      ir_attr_get(ir_attr_get(op->attrs.others, "algorithm"), "accumulation_type");
  if (!type) return false;
  return type->kind == IR_ATTR_TYPE ? type->type->dtype == HLORUN_F64
                                    : type->text && strcmp(type->text, "f64") == 0;
}

// The operand's elements with index `step` along the contracted dimensions, laid out as the result.
static term factor_at(const decomposing *d, int side, int64_t step) {
  const ir_attrs *attrs = &d->op->attrs;
  ir_ints batch = side ? attrs->dot.rhs_batch : attrs->dot.lhs_batch;
  ir_ints contracting = side ? attrs->dot.rhs_contracting : attrs->dot.lhs_contracting;
  const ir_type *type = d->operands[side]->type, *result = d->result_types[0];
  term x = d->operands[side];
  for (int i = contracting.count - 1; i >= 0; step /= type->dims[contracting.items[i--]])
    x = part_at(d->b, x, (int)contracting.items[i], step % type->dims[contracting.items[i]]);
  int64_t dims[IR_MAX_RANK], map[IR_MAX_RANK];
  int rank = 0, next_free = side ? d->operands[0]->type->rank - contracting.count : batch.count;
  for (int i = 0; i < type->rank; i++) {
    if (ir_ints_contain(contracting, i)) continue;
    dims[rank] = type->dims[i];
    map[rank++] = ir_ints_contain(batch, i) ? ir_ints_find(batch, i) : next_free++;
  }
  x = ir_convert(d->b, ir_reshape(d->b, x, rank, dims), result->dtype);
  return ir_broadcast(d->b, x, result->rank, result->dims, (ir_ints){rank, map});
}

// A complex product is four real ones. Where the sums are as short as a quantum gate's, one loop
// over the result does better.
static bool unroll_complex_product(const decomposing *d) {
  enum { MAX_UNROLLED_DEPTH = 4 };
  ir_ints contracting = d->op->attrs.dot.lhs_contracting;
  int64_t depth = 1;
  for (int i = 0; i < contracting.count; i++)
    depth *= d->operands[0]->type->dims[contracting.items[i]];
  if (!dtype_is_complex(d->result_types[0]->dtype) || depth == 0 || depth > MAX_UNROLLED_DEPTH)
    return false;
  for (int64_t step = 0; step < depth; step++) {
    term lhs = factor_at(d, 0, step);
    term product = ir_binary(d->b, IR_MULTIPLY, lhs, factor_at(d, 1, step));
    d->results[0] = step == 0 ? product : ir_binary(d->b, IR_ADD, d->results[0], product);
  }
  return true;
}

// As on XLA's CPU back end, an algorithm never makes a product less precise than its types.
void decompose_dot_general(const decomposing *d) {
  const ir_type *type = d->result_types[0];
  if (unroll_complex_product(d)) return;
  if (!dtype_is_float(type->dtype) || !accumulates_in_f64(d->op)) {
    decompose_keep(d);
    return;
  }
  term product = dot_with(d->b, d->operands[0], d->operands[1],
                          ir_with_dtype(d->b, type, HLORUN_F64), d->op->attrs);
  d->results[0] = ir_convert(d->b, product, type->dtype);
}

// Where each group ends: the running totals along the last dimension.
static term group_ends(ir_builder *b, term sizes) {
  int64_t last = sizes->type->rank - 1, groups = sizes->type->dims[last];
  const ir_type *square = ir_tensor_type(b, HLORUN_I64, 2, (int64_t[]){groups, groups});
  term counts = ir_compare(b, IR_LE, ir_iota(b, square, 0), ir_iota(b, square, 1));
  return dot_with(
      b, sizes, ir_convert(b, counts, HLORUN_I64), NULL,
      (ir_attrs){.dot = {.lhs_contracting = {1, &last}, .rhs_contracting = first_dimensions(1)}});
}

// The dimensions of the left operand that group sizes may vary along: the batch, and those of the
// ragged one's kind that come before it.
static int list_outer_dimensions(const ir_op *op, int rank, int64_t *out) {
  ir_ints batch = op->attrs.dot.lhs_batch, contracting = op->attrs.dot.lhs_contracting;
  int64_t ragged = op->attrs.dot.lhs_ragged.items[0];
  int count = 0, position = ir_ints_find(contracting, ragged);
  for (int i = 0; i < batch.count; i++) out[count++] = batch.items[i];
  for (int i = 0; i < position; i++) out[count++] = contracting.items[i];
  for (int d = 0; position < 0 && d < ragged && d < rank; d++)
    if (!ir_ints_contain(batch, d) && !ir_ints_contain(contracting, d)) out[count++] = d;
  return count;
}

// The left operand with a last dimension of groups, in each of which the others' part is zero.
static term separate_groups(const decomposing *d) {
  ir_builder *b = d->b;
  const ir_type *lhs = d->operands[0]->type;
  term sizes = ir_convert(b, d->operands[2], HLORUN_I64);
  if (!sizes) return NULL;
  int64_t dims[IR_MAX_RANK + 1], map[IR_MAX_RANK + 1];
  for (int i = 0; i < lhs->rank; i++) dims[i] = lhs->dims[i];
  dims[lhs->rank] = sizes->type->dims[sizes->type->rank - 1];
  int outer = sizes->type->rank == 1 ? 0 : list_outer_dimensions(d->op, lhs->rank, map);
  map[outer] = lhs->rank;
  term ends = group_ends(b, sizes), starts = ir_binary(b, IR_SUBTRACT, ends, sizes);
  ends = ir_broadcast(b, ends, lhs->rank + 1, dims, (ir_ints){outer + 1, map});
  starts = ir_broadcast(b, starts, lhs->rank + 1, dims, (ir_ints){outer + 1, map});
  term copies = ir_broadcast(b, d->operands[0], lhs->rank + 1, dims, first_dimensions(lhs->rank));
  if (!copies) return NULL;
  term at = ir_iota(b, ends->type, d->op->attrs.dot.lhs_ragged.items[0]);
  term inside =
      ir_binary(b, IR_AND, ir_compare(b, IR_GE, at, starts), ir_compare(b, IR_LT, at, ends));
  return ir_select(b, inside, copies, ir_filled(b, copies->type, 0));
}

static ir_ints with_one_more(ir_ints list, int64_t item, int64_t *room) {
  for (int i = 0; i < list.count; i++) room[i] = list.items[i];
  room[list.count] = item;
  return (ir_ints){list.count + 1, room};
}

// Each group's product has a place along the result's first dimension.
static term product_by_group(const decomposing *d, ir_attrs attrs) {
  const ir_type *type = d->result_types[0];
  int groups_at = d->operands[0]->type->rank - attrs.dot.lhs_contracting.count;
  int64_t dims[IR_MAX_RANK], order[IR_MAX_RANK];
  for (int i = 0; i < type->rank; i++) {
    order[i] = i == 0 ? groups_at : i - (i <= groups_at);
    dims[order[i]] = type->dims[i];
  }
  term product = dot_with(d->b, separate_groups(d), d->operands[1],
                          ir_with_shape(d->b, type, type->rank, dims), attrs);
  return ir_transpose(d->b, product, (ir_ints){type->rank, order});
}

void decompose_ragged_dot(const decomposing *d) {
  ir_attrs attrs = d->op->attrs;
  int64_t ragged = attrs.dot.lhs_ragged.items[0], lhs_room[IR_MAX_RANK], rhs_room[IR_MAX_RANK];
  if (ir_ints_contain(attrs.dot.lhs_contracting, ragged)) {
    d->results[0] = product_by_group(d, attrs);
    return;
  }
  term lhs = d->operands[0];
  if (!ir_ints_contain(attrs.dot.lhs_batch, ragged)) {
    attrs.dot.lhs_contracting = with_one_more(attrs.dot.lhs_contracting, lhs->type->rank, lhs_room);
    attrs.dot.rhs_contracting =
        with_one_more(attrs.dot.rhs_contracting, attrs.dot.rhs_group.items[0], rhs_room);
    lhs = separate_groups(d);
  }
  d->results[0] = dot_with(d->b, lhs, d->operands[1], d->result_types[0], attrs);
}

// Long multiplication by halves. A signed number's upper half keeps its sign.
static term high_half_of_64(ir_builder *b, term x, term y, ir_opcode shift) {
  formula f = {b, x->type, false};
  term x_low = with_integer(b, IR_AND, x, UINT32_MAX), x_high = with_integer(b, shift, x, 32);
  term y_low = with_integer(b, IR_AND, y, UINT32_MAX), y_high = with_integer(b, shift, y, 32);
  term carry = with_integer(b, IR_SHIFT_RIGHT_LOGICAL, mul(f, x_low, y_low), 32);
  term first = add(f, mul(f, x_high, y_low), carry);
  term second = add(f, mul(f, x_low, y_high), with_integer(b, IR_AND, first, UINT32_MAX));
  return add(f, add(f, mul(f, x_high, y_high), with_integer(b, shift, first, 32)),
             with_integer(b, shift, second, 32));
}

void decompose_mulhi(const decomposing *d) {
  ir_builder *b = d->b;
  hlorun_dtype dtype = d->result_types[0]->dtype;
  int bits = dtype_bits(dtype);
  if (bits == 64) {
    d->results[0] = high_half_of_64(
        b, d->operands[0], d->operands[1],
        dtype_is_signed(dtype) ? IR_SHIFT_RIGHT_ARITHMETIC : IR_SHIFT_RIGHT_LOGICAL);
    return;
  }
  hlorun_dtype wide = bits == 32 ? HLORUN_I64 : HLORUN_I32;
  term product = ir_binary(b, IR_MULTIPLY, ir_convert(b, d->operands[0], wide),
                           ir_convert(b, d->operands[1], wide));
  d->results[0] = ir_convert(b, with_integer(b, IR_SHIFT_RIGHT_LOGICAL, product, bits), dtype);
}
