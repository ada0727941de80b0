// Keeps each narrow value as its bits. An op that computes widens its operands and rounds its
// result; one that moves elements moves the bits.
#include "passes/decompose/tensors.h"
#include "passes/linalg/arrays.h"
#include "passes/narrow/codec.h"
#include "passes/passes.h"
#include "passes/translate.h"

static bool is_narrow(const ir_type *type) { return dtype_is_narrow(type->dtype); }

static bool casts_within_bytes(const ir_op *op) {
  return op->opcode == IR_BITCAST_CONVERT && !op->attrs.keeps_bytes &&
         (dtype_bits(op->operands[0]->type->dtype) < 8 ||
          dtype_bits(op->results[0]->type->dtype) < 8);
}

static bool needs_widening(const ir_op *op) {
  return op_has_type(op, is_narrow) || casts_within_bytes(op);
}

static bool add_storage_type(translator *t, const ir_type *type, type_list *out) {
  const ir_type *stored = ir_with_dtype(&t->b, type, narrow_storage(type->dtype));
  return stored && TRANSLATOR_PUSH(t, out, stored);
}

static term stored_operand(const translator *t, const ir_op *op, int i) {
  return leaves_of(t, op->operands[i]).items[0];
}

static term widened_operand(translator *t, const ir_op *op, int i) {
  return narrow_decode(&t->b, stored_operand(t, op, i), op->operands[i]->type->dtype);
}

static bool assign_rounded(translator *t, const ir_value *source, term wide) {
  term stored = narrow_encode(&t->b, wide, source->type->dtype);
  return translate_assign_one(t, source, 1, &stored);
}

static term bits_of(ir_builder *b, term x, hlorun_dtype dtype) {
  if (dtype == HLORUN_BOOL) return ir_convert(b, x, HLORUN_U8);
  x = ir_bitcast(b, x, dtype_unsigned_of_size(dtype));
  return dtype_bits(dtype) < 8 ? with_integer(b, IR_AND, x, (1 << dtype_bits(dtype)) - 1) : x;
}

// Where each of the `pieces` along the last dimension lies in a whole element.
static term piece_shifts(ir_builder *b, term pieces, int piece_bits) {
  if (!pieces) return NULL;
  return with_integer(b, IR_MULTIPLY, ir_iota(b, pieces->type, pieces->type->rank - 1), piece_bits);
}

static term cast_within_bytes(ir_builder *b, term x, const ir_type *from, const ir_type *to) {
  int from_bits = dtype_bits(from->dtype), to_bits = dtype_bits(to->dtype);
  hlorun_dtype carrier = dtype_unsigned_of_size(to->dtype);
  x = bits_of(b, x, from->dtype);
  if (from_bits < to_bits) {
    x = ir_convert(b, x, carrier);
    x = ir_binary(b, IR_SHIFT_LEFT, x, piece_shifts(b, x, from_bits));
    x = reduce_with(b, IR_OR, x, (ir_ints){1, (int64_t[]){to->rank}});
  } else if (from_bits == 2 * to_bits) {  // as packed weights have it; a loop over 2 would be slow
    term low = ir_reshape(b, x, DIMS(from->count, 1));
    term high = with_integer(b, IR_SHIFT_RIGHT_LOGICAL, low, to_bits);
    x = pair(b, 1, with_integer(b, IR_AND, low, (1 << to_bits) - 1), high);
    x = ir_reshape(b, x, to->rank, to->dims);
  } else if (from_bits > to_bits) {
    x = ir_broadcast(b, x, to->rank, to->dims, first_dimensions(from->rank));
    x = ir_binary(b, IR_SHIFT_RIGHT_LOGICAL, x, piece_shifts(b, x, to_bits));
    x = ir_convert(b, with_integer(b, IR_AND, x, (1 << to_bits) - 1), carrier);
  }
  return to->dtype == HLORUN_BOOL ? ir_convert(b, x, HLORUN_BOOL)
                                  : ir_bitcast(b, x, narrow_storage(to->dtype));
}

// These see the bits above a narrow integer, so they need those to be zeros, or copies of its top.
static term shift_or_count(translator *t, const ir_op *op) {
  ir_builder *b = &t->b;
  int bits = dtype_bits(op->operands[0]->type->dtype);
  hlorun_dtype with_sign = bits == 2 ? HLORUN_I2 : HLORUN_I4;
  term x = bits_of(b, stored_operand(t, op, 0), with_sign);
  if (op->opcode == IR_POPCNT) return ir_unary(b, IR_POPCNT, x);
  if (op->opcode == IR_COUNT_LEADING_ZEROS)
    return with_integer(b, IR_SUBTRACT, ir_unary(b, op->opcode, x), 8 - bits);
  if (op->opcode == IR_SHIFT_RIGHT_ARITHMETIC)
    x = ir_convert(b, narrow_decode(b, x, with_sign), HLORUN_U8);
  return ir_binary(b, op->opcode, x, ir_convert(b, widened_operand(t, op, 1), HLORUN_U8));
}

static bool compute_wide(translator *t, const ir_op *op) {
  term operands[3];
  const ir_type *types[2] = {0};
  for (int i = 0; i < op->operand_count; i++) operands[i] = widened_operand(t, op, i);
  for (int i = 0; i < op->result_count; i++)
    types[i] =
        ir_with_dtype(&t->b, op->results[i]->type, narrow_widened(op->results[i]->type->dtype));
  CHECK(t->b.status == HLORUN_OK);
  ir_region *reducer = op->region_count == 0
                           ? NULL
                           : monoid_region(&t->b, region_monoid(op->regions[0]),
                                           narrow_widened(op->results[0]->type->dtype));
  ir_op *wide = ir_append_like(&t->b, op, operands, &reducer, types);
  CHECK(wide);
  for (int i = 0; i < op->result_count; i++)
    CHECK(assign_rounded(t, op->results[i], wide->results[i]));
  return true;
}

static bool is_index(const ir_op *op, int operand) {
  switch (op->opcode) {
    case IR_DYNAMIC_SLICE:
    case IR_GATHER: return operand >= 1;
    case IR_DYNAMIC_UPDATE_SLICE: return operand >= 2;
    case IR_SCATTER: return operand == op->result_count;
    default: return false;
  }
}

static bool move_bits(translator *t, const ir_op *op) {
  ir_op_spec spec;
  term *operands = translator_allocate(t, op->operand_count, sizeof(term));
  CHECK(operands && translate_spec(t, op, &spec));
  for (int i = 0; i < op->operand_count; i++)
    operands[i] = is_index(op, i) ? widened_operand(t, op, i) : spec.operands[i];
  spec.operands = operands;
  ir_op *copy = translate_append(t, op, spec);
  return copy && translate_assign(t, op->result_count, op->results, copy->results);
}

// Foreign code is told the types that the program gave.
static bool keep_types(translator *t, const ir_op *op) {
  ir_op_spec spec;
  term *operands = translator_allocate(t, op->operand_count, sizeof(term));
  const ir_type **types = translator_allocate(t, op->result_count, sizeof(ir_type *));
  CHECK(operands && types && translate_spec(t, op, &spec));
  const ir_type *const *stored_types = spec.result_types;
  for (int i = 0; i < op->operand_count; i++)
    operands[i] = same_bytes_as(&t->b, spec.operands[i], op->operands[i]->type);
  for (int i = 0; i < op->result_count; i++) types[i] = op->results[i]->type;
  spec.operands = operands;
  spec.result_types = types;
  ir_op *copy = translate_append(t, op, spec);
  CHECK(copy);
  for (int i = 0; i < op->result_count; i++)
    CHECK(translate_assign_one(t, op->results[i], 1,
                               (term[]){same_bytes_as(&t->b, copy->results[i], stored_types[i])}));
  return true;
}

static bool widen_op(translator *t, const ir_op *op) {
  if (!needs_widening(op)) return translate_copy(t, op);
  const ir_value *result = op->results[0];
  switch (op->opcode) {
    case IR_CUSTOM_CALL: return keep_types(t, op);
    case IR_BITCAST_CONVERT:
      if (!casts_within_bytes(op)) return move_bits(t, op);
      return translate_assign_one(t, result, 1,
                                  (term[]){cast_within_bytes(&t->b, stored_operand(t, op, 0),
                                                             op->operands[0]->type, result->type)});
    case IR_CONVERT: {
      term x = widened_operand(t, op, 0);
      return assign_rounded(
          t, result, is_narrow(result->type) ? x : ir_convert(&t->b, x, result->type->dtype));
    }
    case IR_IOTA:
      return assign_rounded(
          t, result,
          ir_iota(&t->b, ir_with_dtype(&t->b, result->type, HLORUN_I32), op->attrs.dimension));
    case IR_COUNT_LEADING_ZEROS:
    case IR_POPCNT:
    case IR_SHIFT_RIGHT_ARITHMETIC:
    case IR_SHIFT_RIGHT_LOGICAL: return assign_rounded(t, result, shift_or_count(t, op));
    case IR_CONVOLUTION:
    case IR_DOT_GENERAL:
    case IR_TOP_K: return compute_wide(t, op);
    case IR_REDUCE:
    case IR_REDUCE_WINDOW:
      return (region_monoid(op->regions[0]) == IR_OPCODE_COUNT ? move_bits : compute_wide)(t, op);
    case IR_SELECT: return move_bits(t, op);
    default: return (ir_is_elementwise(op->opcode) ? compute_wide : move_bits)(t, op);
  }
}

hlorun_status pass_widen_narrow(ir_module *module, hlorun_error *err) {
  static const translation rules = {add_storage_type, widen_op};
  ir_function *entry = module->functions.items[0];
  if (!any_op(entry->body, needs_widening)) return HLORUN_OK;
  translator t;
  if (translator_start(&t, &rules, module, module, err)) {
    t.b.loc = entry->loc;
    entry->body = translate_region(&t, entry->body);
  }
  return translator_finish(&t);
}
