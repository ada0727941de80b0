// Makes each complex value two real ones. Parts are interleaved only where others see them: in the
// function's arguments and results, and around the ops that are not known here.
#include "passes/complex/functions.h"
#include "passes/decompose/tensors.h"
#include "passes/passes.h"
#include "passes/translate.h"

static bool is_complex(const ir_type *type) { return dtype_is_complex(type->dtype); }

static const ir_type *part_type(ir_builder *b, const ir_type *type) {
  return ir_with_dtype(b, type, dtype_real_part(type->dtype));
}

static bool add_part_types(translator *t, const ir_type *type, type_list *out) {
  const ir_type *part = part_type(&t->b, type);
  return part && TRANSLATOR_PUSH(t, out, part) &&
         (!is_complex(type) || TRANSLATOR_PUSH(t, out, part));
}

// A real value has no `im`.
static parts parts_of(const translator *t, const ir_value *source) {
  leaves mapped = leaves_of(t, source);
  return (parts){mapped.items[0], mapped.count > 1 ? mapped.items[1] : NULL};
}

static bool assign_parts(translator *t, const ir_value *source, parts z) {
  if (is_complex(source->type) && !z.im) z.im = ir_filled(&t->b, part_type(&t->b, source->type), 0);
  return translate_assign_one(t, source, is_complex(source->type) ? 2 : 1, (term[]){z.re, z.im});
}

// The real type with the same bytes.
static const ir_type *interleaved_type(ir_builder *b, const ir_type *type) {
  if (!is_complex(type)) return type;
  return ir_tensor_type(b, dtype_real_part(type->dtype), 2, (int64_t[]){type->count, 2});
}

static parts deinterleave(ir_builder *b, term pairs, const ir_type *type) {
  if (!is_complex(type)) return (parts){pairs, NULL};
  term part[2];
  for (int64_t i = 0; i < 2; i++) {
    term column =
        ir_slice(b, pairs, (int64_t[]){0, i}, (int64_t[]){type->count, i + 1}, (int64_t[]){1, 1});
    part[i] = ir_reshape(b, column, type->rank, type->dims);
  }
  return (parts){part[0], part[1]};
}

static term interleave(ir_builder *b, parts z) {
  if (!z.re || !z.im) return z.re;
  int64_t column[] = {z.re->type->count, 1};
  term columns[] = {ir_reshape(b, z.re, 2, column), ir_reshape(b, z.im, 2, column)};
  return ir_apply(b, IR_CONCATENATE, 2, columns, (ir_attrs){.dimension = 1});
}

static term joined(ir_builder *b, parts z, const ir_type *type) {
  return same_bytes_as(b, interleave(b, z), type);
}

static parts taken_apart(ir_builder *b, term x) {
  return deinterleave(b, same_bytes_as(b, x, interleaved_type(b, x->type)), x->type);
}

// A region that still takes and gives whole values.
static ir_region *whole_region(translator *t, const ir_region *source, bool is_entry) {
  ir_builder *b = &t->b;
  const ir_type **types = translator_allocate(t, source->arg_count, sizeof(ir_type *));
  term *results = translator_allocate(t, source->result_count, sizeof(term));
  if (!types || !results) return NULL;
  for (int i = 0; i < source->arg_count; i++)
    types[i] = is_entry ? interleaved_type(b, source->args[i]->type) : source->args[i]->type;
  ir_region *outer = b->region, *region = ir_new_region(b, source->arg_count, types);
  if (!region) return NULL;
  b->region = region;
  value_list args = {0};
  for (int i = 0; i < source->arg_count; i++) {
    term arg = region->args[i];
    parts z = is_entry ? deinterleave(b, arg, source->args[i]->type) : taken_apart(b, arg);
    if (!TRANSLATOR_PUSH(t, &args, z.re) || (z.im && !TRANSLATOR_PUSH(t, &args, z.im))) return NULL;
  }
  if (!translate_inline(t, source, args.items, &(value_list){0})) return NULL;
  for (int i = 0; i < source->result_count; i++) {
    parts z = parts_of(t, source->results[i]);
    results[i] = is_entry ? interleave(b, z) : joined(b, z, source->results[i]->type);
  }
  ir_set_results(b, region, source->result_count, results);
  b->region = outer;
  return region;
}

static bool keep_whole(translator *t, const ir_op *op) {
  term *operands = translator_allocate(t, op->operand_count, sizeof(term));
  const ir_type **types = translator_allocate(t, op->result_count, sizeof(ir_type *));
  ir_region **regions = translator_allocate(t, op->region_count, sizeof(ir_region *));
  CHECK(operands && types && regions);
  for (int i = 0; i < op->operand_count; i++)
    operands[i] = joined(&t->b, parts_of(t, op->operands[i]), op->operands[i]->type);
  for (int i = 0; i < op->result_count; i++) types[i] = op->results[i]->type;
  for (int i = 0; i < op->region_count; i++) regions[i] = whole_region(t, op->regions[i], false);
  ir_op *copy = ir_append_like(&t->b, op, operands, regions, types);
  CHECK(copy);
  for (int i = 0; i < op->result_count; i++)
    CHECK(assign_parts(t, op->results[i], taken_apart(&t->b, copy->results[i])));
  return true;
}

static term op_on(translator *t, const ir_op *op, const term *operands, ir_region *region) {
  const ir_type *type = part_type(&t->b, op->results[0]->type);
  ir_op *made = ir_append_like(&t->b, op, operands, &region, &type);
  return made ? made->results[0] : NULL;
}

// A reducer that acts on each part alone: it adds, or takes the new value. Else NULL.
static ir_region *part_reducer(translator *t, const ir_region *source) {
  bool adds = region_monoid(source) == IR_ADD;
  if (source->arg_count != 2 || !(adds || source->results[0] == source->args[1])) return NULL;
  return monoid_region(&t->b, adds ? IR_ADD : IR_OPCODE_COUNT,
                       dtype_real_part(source->args[0]->type->dtype));
}

// The op once on the real parts and once on the imaginary ones. Real operands go to both.
static bool split_by_part(translator *t, const ir_op *op) {
  term *operands = translator_allocate(t, op->operand_count, sizeof(term));
  CHECK(operands);
  term made[2];
  for (int part = 0; part < 2; part++) {
    for (int i = 0; i < op->operand_count; i++) {
      parts z = parts_of(t, op->operands[i]);
      operands[i] = part == 1 && z.im ? z.im : z.re;
    }
    made[part] = op_on(t, op, operands, op->region_count ? part_reducer(t, op->regions[0]) : NULL);
  }
  return assign_parts(t, op->results[0], (parts){made[0], made[1]});
}

static bool split_constant(translator *t, const ir_op *op) {
  const ir_type *type = part_type(&t->b, op->results[0]->type);
  CHECK(type);
  size_t count = op->attrs.constant.splat ? 1 : (size_t)type->count;
  size_t size = (size_t)dtype_size(type->dtype);
  const char *pairs = op->attrs.constant.data;
  term made[2];
  for (size_t part = 0; part < 2; part++) {
    char *data = ir_allocate(&t->b, count, size);
    CHECK(data);
    for (size_t i = 0; i < count; i++) memcpy(data + i * size, pairs + (2 * i + part) * size, size);
    made[part] = ir_constant(&t->b, type, data, op->attrs.constant.splat);
  }
  return assign_parts(t, op->results[0], (parts){made[0], made[1]});
}

static parts convert_parts(translator *t, const ir_op *op) {
  parts z = parts_of(t, op->operands[0]);
  const ir_type *type = op->results[0]->type;
  hlorun_dtype dtype = dtype_real_part(type->dtype);
  return (parts){ir_convert(&t->b, z.re, dtype),
                 z.im && is_complex(type) ? ir_convert(&t->b, z.im, dtype) : NULL};
}

static parts bitcast_parts(translator *t, const ir_op *op) {
  ir_builder *b = &t->b;
  const ir_type *type = op->results[0]->type;
  term pairs = interleave(b, parts_of(t, op->operands[0]));
  if (type->dtype == HLORUN_C128 && op->operands[0]->type->dtype == HLORUN_C64)
    pairs = ir_reshape(b, pairs, 3, (int64_t[]){type->count, 2, 2});
  pairs = ir_bitcast(b, pairs, dtype_real_part(type->dtype));
  return deinterleave(b, ir_reshape(b, pairs, 2, (int64_t[]){type->count, 2}), type);
}

// A comparator takes its arguments in pairs, one pair for each part.
static bool split_sort(translator *t, const ir_op *op) {
  ir_op_spec spec;
  CHECK(translate_spec(t, op, &spec));
  const ir_region *source = op->regions[0];
  ir_region *comparator = translate_region(t, source);
  CHECK(comparator);
  for (int i = 0, at = 0; i < op->operand_count; i++, at += 2) {
    if (!is_complex(op->operands[i]->type)) continue;
    ir_value **args = comparator->args + at, *left_im = args[1];
    args[1] = args[2];
    args[2] = left_im;
    args[1]->index = at + 1;
    args[2]->index = at + 2;
    at += 2;
  }
  spec.region_count = 1;
  spec.regions = &comparator;
  ir_op *copy = ir_append(&t->b, &spec);
  return copy && translate_assign(t, op->result_count, op->results, copy->results);
}

static parts spread_like(ir_builder *b, parts z, const ir_type *type) {
  if (z.re->type->rank == type->rank) return z;
  return (parts){ir_broadcast(b, z.re, type->rank, type->dims, (ir_ints){0}),
                 ir_broadcast(b, z.im, type->rank, type->dims, (ir_ints){0})};
}

static parts compute_parts(translator *t, const ir_op *op) {
  ir_builder *b = &t->b;
  parts z[3] = {0};
  for (int i = 0; i < op->operand_count; i++)
    z[i] = spread_like(b, parts_of(t, op->operands[i]), op->results[0]->type);
  switch (op->opcode) {
    case IR_COMPLEX: return (parts){z[0].re, z[1].re};
    case IR_COMPARE: return (parts){complex_compare(b, op->attrs.compare.direction, z[0], z[1]), 0};
    case IR_CLAMP:
      z[1] = complex_apply(b, IR_MAXIMUM, (parts[]){z[1], z[0]});
      return complex_apply(b, IR_MINIMUM, z + 1);
    default: return complex_apply(b, op->opcode, z);
  }
}

static bool has_complex(const ir_op *op) { return op_has_type(op, is_complex); }

static bool split_op(translator *t, const ir_op *op) {
  if (!has_complex(op)) return translate_copy(t, op);
  const ir_value *result = op->results[0];
  switch (op->opcode) {
    case IR_CONSTANT: return split_constant(t, op);
    case IR_CONVERT: return assign_parts(t, result, convert_parts(t, op));
    case IR_BITCAST_CONVERT: return assign_parts(t, result, bitcast_parts(t, op));
    case IR_IOTA: return assign_parts(t, result, (parts){op_on(t, op, NULL, NULL), NULL});
    case IR_GET_DIMENSION_SIZE: return split_by_part(t, op);
    case IR_CONVOLUTION:
    case IR_DOT_GENERAL:
      return assign_parts(
          t, result,
          complex_contract(&t->b, op,
                           (parts[]){parts_of(t, op->operands[0]), parts_of(t, op->operands[1])}));
    case IR_SORT: return split_sort(t, op);
    case IR_CASE:
    case IR_WHILE: return translate_copy(t, op);
    case IR_REDUCE:
    case IR_REDUCE_WINDOW:
    case IR_SCATTER:
      return part_reducer(t, op->regions[0]) ? split_by_part(t, op) : translate_copy(t, op);
    default:
      if (only_moves_elements(op->opcode)) return split_by_part(t, op);
      return ir_is_elementwise(op->opcode) ? assign_parts(t, result, compute_parts(t, op))
                                           : keep_whole(t, op);
  }
}

hlorun_status pass_split_complex(ir_module *module, hlorun_error *err) {
  static const translation rules = {add_part_types, split_op};
  ir_function *entry = module->functions.items[0];
  if (!any_op(entry->body, has_complex)) return HLORUN_OK;
  translator t;
  if (translator_start(&t, &rules, module, module, err)) {
    t.b.loc = entry->loc;
    entry->body = whole_region(&t, entry->body, true);
  }
  return translator_finish(&t);
}
