// Moves small tensors between registers, memory and constants.
#include "cpu/lower/places.h"
#include "cpu/lower/small.h"

// Shorter tensors tend to be taken apart at once, as the state of a simulator is.
enum { MIN_PACKED_ELEMENTS = 6 };

const kir_value *small_keep(lowering *l, const kir_value *elements, int64_t count) {
  static const kir_value nothing[MAX_SMALL_ELEMENTS];
  const kir_value *copy = arena_copy(l->e.memory, elements, (size_t)count, sizeof *elements);
  return copy ? copy : nothing;
}

run_shape runs_of(const lowering *l, const ir_type *type) {
  int64_t row = 1;
  for (int d = type->rank - 1; d >= 0 && row == 1; d--) row = max_i64(1, type->dims[d]);
  return (run_shape){(int)row, kir_register_lanes(l->e.k, element_in_registers(type->dtype))};
}

kir_value join_run(kir_builder *k, const kir_value *elements, int count) {
  return count == 1 ? elements[0] : kir_join(k, elements, count, (int)next_power_of_two(count));
}

int join_run_cost(const kir_builder *k, const kir_value *elements, int count) {
  return count == 1 ? 0 : kir_join_cost(k, elements, count, (int)next_power_of_two(count));
}

void split_run(kir_builder *k, kir_value vector, int count, kir_value *out) {
  bool is_scalar = kir_type_of(k, vector).lanes <= 1;
  for (int i = 0; i < count; i++) out[i] = is_scalar ? vector : kir_extract(k, vector, i, 1);
}

static kir_address element_address(const ir_type *type, kir_value address, const int64_t *offsets,
                                   int i) {
  return kir_at(address, (offsets ? offsets[i] : i) * dtype_size(type->dtype));
}

// The length of the run from `first` if it lies together in memory, else 1.
static int contiguous_run(const lowering *l, const ir_type *type, const int64_t *offsets,
                          int first) {
  int count = run_length(runs_of(l, type), first);
  return !offsets || offsets[first + count - 1] - offsets[first] == count - 1 ? count : 1;
}

void small_load_at(lowering *l, const ir_type *type, kir_value address, const int64_t *offsets,
                   load_style style, kir_value *out) {
  for (int i = 0, count = 0; i < type->count; i += count) {
    count = style == IN_VECTORS ? contiguous_run(l, type, offsets, i) : 1;
    kir_value run = element_load(l->e.k, type->dtype, (int)next_power_of_two(count),
                                 element_address(type, address, offsets, i), count);
    split_run(l->e.k, run, count, out + i);
  }
}

void small_store_at(lowering *l, const ir_type *type, const kir_value *elements, kir_value address,
                    const int64_t *offsets) {
  kir_builder *k = l->e.k;
  for (int i = 0, count = 0; i < type->count; i += count) {
    count = contiguous_run(l, type, offsets, i);
    int stored = join_run_cost(k, elements + i, count) * 2 <= count ? count : 1;
    for (int j = i; j < i + count; j += stored)
      element_store(k, type->dtype, element_address(type, address, offsets, j),
                    join_run(k, elements + j, stored), stored);
  }
}

static kir_value constant_element(lowering *l, const ir_value *constant, int i) {
  const char *data = constant->op->attrs.constant.data;
  hlorun_dtype dtype = constant->type->dtype;
  return element_constant(l->e.k, dtype, data + (is_splat(constant) ? 0 : i * dtype_size(dtype)));
}

const kir_value *small_elements(lowering *l, const ir_value *value, load_style style) {
  const ir_value *base = planned(l->plan, value)->value;
  if (slot_of(l, value)->elements) return slot_of(l, value)->elements;
  kir_value elements[MAX_SMALL_ELEMENTS];
  if (ir_is(base, IR_CONSTANT)) {
    for (int i = 0; i < value->type->count; i++) elements[i] = constant_element(l, base, i);
  } else {
    small_load_at(l, value->type, value_address(l, value), NULL, style, elements);
  }
  return small_keep(l, elements, value->type->count);
}

kir_value small_scalar(lowering *l, const ir_value *value) {
  const ir_value *base = planned(l->plan, value)->value;
  return is_splat(base) ? constant_element(l, base, 0) : small_elements(l, value, IN_SCALARS)[0];
}

static run_shape packed_runs(const lowering *l, const ir_type *type) {
  return type->count >= MIN_PACKED_ELEMENTS ? runs_of(l, type) : (run_shape){1, 1};
}

int small_packed_count(const lowering *l, const ir_type *type) {
  run_shape shape = packed_runs(l, type);
  return (int)(type->count / shape.row * ceil_div(shape.row, shape.width));
}

void small_pack(lowering *l, const ir_value *value, kir_value *packed) {
  run_shape shape = packed_runs(l, value->type);
  const kir_value *elements = small_elements(l, value, shape.row > 1 ? IN_VECTORS : IN_SCALARS);
  for (int i = 0; i < value->type->count; i += run_length(shape, i))
    *packed++ = join_run(l->e.k, elements + i, run_length(shape, i));
}

const kir_value *small_unpack(lowering *l, const ir_type *type, const kir_value *packed) {
  run_shape shape = packed_runs(l, type);
  kir_value elements[MAX_SMALL_ELEMENTS];
  for (int i = 0; i < type->count; i += run_length(shape, i))
    split_run(l->e.k, *packed++, run_length(shape, i), elements + i);
  return small_keep(l, elements, type->count);
}

void apply_region(lowering *l, const ir_region *region, const kir_value *args, kir_value *results) {
  for (int i = 0; i < region->arg_count; i++) slot_of(l, region->args[i])->elements = &args[i];
  for (const ir_op *op = region->first; op; op = op->next) {
    if (op->opcode == IR_RESHAPE) continue;
    kir_value operands[3] = {0};
    for (int i = 0; i < op->operand_count; i++) operands[i] = small_scalar(l, op->operands[i]);
    kir_value result = element_apply(l->e.k, element_op_of(op), operands);
    slot_of(l, op->results[0])->elements = small_keep(l, &result, 1);
  }
  for (int i = 0; i < region->result_count; i++) results[i] = small_scalar(l, region->results[i]);
}
