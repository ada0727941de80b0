// map, scan and reduce_window, which run a region on each element, slice or window.
#include "passes/decompose/decompose.h"
#include "passes/decompose/formula.h"
#include "passes/decompose/tensors.h"
#include "passes/linalg/arrays.h"

// The loop's state is the outputs and then the carries, in the order of the region's results.
typedef struct sweep {
  const decomposing *d;
  const term *inputs;
  int input_count, output_count;
  int64_t dimension, length;
  bool is_reverse;
} sweep;

// Slice `at` of `whole` if there is no `update`, or else `whole` with that slice replaced.
static term access_slice(const sweep *s, term whole, term at, term update) {
  ir_builder *b = s->d->b;
  int rank = whole->type->rank, first_index = update ? 2 : 1;
  int64_t sizes[IR_MAX_RANK] = {0};
  term operands[IR_MAX_RANK + 2] = {whole}, zero = integer_like(b, at, 0);
  for (int d = 0; d < rank; d++) {
    sizes[d] = d == s->dimension ? 1 : whole->type->dims[d];
    operands[first_index + d] = d == s->dimension ? at : zero;
  }
  if (update) operands[1] = ir_reshape(b, update, rank, sizes);
  term made = ir_append_value(
      b, &(ir_op_spec){.opcode = update ? IR_DYNAMIC_UPDATE_SLICE : IR_DYNAMIC_SLICE,
                       .operand_count = first_index + rank,
                       .operands = operands,
                       .attrs.sizes = {update ? 0 : rank, sizes}});
  for (int64_t d = s->dimension; d + 1 < rank; d++) sizes[d] = sizes[d + 1];
  return update ? made : ir_reshape(b, made, rank - 1, sizes);
}

static void sweep_one(const sweep *s, term trip, term *state) {
  const decomposing *d = s->d;
  term at = s->is_reverse
                ? ir_binary(d->b, IR_SUBTRACT, integer_like(d->b, trip, s->length - 1), trip)
                : trip;
  term *args = translator_allocate(d->t, d->operand_count, sizeof(term));
  if (!args) return;
  for (int i = 0; i < d->operand_count; i++)
    args[i] = i < s->input_count ? access_slice(s, s->inputs[i], at, NULL)
                                 : state[s->output_count + i - s->input_count];
  value_list results = {0};
  if (!translate_inline(d->t, d->op->regions[0], args, &results)) return;
  for (int i = 0; i < results.count; i++)
    state[i] =
        i < s->output_count ? access_slice(s, state[i], at, results.items[i]) : results.items[i];
}

static void sweep_all(const sweep *s, term *state) {
  const decomposing *d = s->d;
  if (s->length == 0) return;
  counted_loop loop;
  term trip = begin_loop(d->b, &loop, s->length, 1, d->result_count, state);
  if (trip) sweep_one(s, trip, state);
  end_loop(d->b, &loop, state);
}

void decompose_scan(const decomposing *d) {
  int inputs = (int)d->op->attrs.scan.input_count;
  int outputs = d->result_count - (d->operand_count - inputs);
  sweep s = {d,
             d->operands,
             inputs,
             outputs,
             d->op->attrs.scan.dimension,
             d->op->attrs.scan.size,
             d->op->attrs.scan.is_reverse};
  if (inputs + outputs > 0)
    s.length = (inputs > 0 ? d->operands[0]->type : d->result_types[0])->dims[s.dimension];
  for (int i = 0; i < d->result_count; i++)
    d->results[i] =
        i < outputs ? ir_filled(d->b, d->result_types[i], 0) : d->operands[inputs + i - outputs];
  sweep_all(&s, d->results);
}

static term map_by_loop(const decomposing *d) {
  const ir_type *type = d->result_types[0];
  term *flat = translator_allocate(d->t, d->operand_count, sizeof(term));
  if (!flat) return NULL;
  for (int i = 0; i < d->operand_count; i++)
    flat[i] = ir_reshape(d->b, d->operands[i], 1, &type->count);
  term result = ir_filled(d->b, ir_with_shape(d->b, type, 1, &type->count), 0);
  sweep_all(&(sweep){d, flat, d->operand_count, 1, 0, type->count, false}, &result);
  return ir_reshape(d->b, result, type->rank, type->dims);
}

static bool acts_on_scalars(const ir_region *region) {
  for (const ir_op *op = region->first; op; op = op->next) {
    bool is_cast = op->opcode == IR_BITCAST_CONVERT;
    if (!(ir_is_elementwise(op->opcode) || is_cast || op->opcode == IR_CONSTANT) ||
        op->results[0]->type->rank > 0 || (is_cast && op->operands[0]->type->rank > 0))
      return false;
  }
  return true;
}

// The scalars that a region defines have ids from `first_id` on.
typedef struct lifted_values {
  ir_builder *b;
  const ir_type *shape;
  int first_id;
  term *by_id;
} lifted_values;

static term lifted(const lifted_values *l, term scalar) {
  if (scalar->id >= l->first_id) return l->by_id[scalar->id - l->first_id];
  return ir_broadcast(l->b, scalar, l->shape->rank, l->shape->dims, (ir_ints){0});
}

static term map_at_once(const decomposing *d, const ir_region *region, int first_id) {
  lifted_values l = {d->b, d->result_types[0], first_id,
                     translator_allocate(d->t, d->b->module->value_count - first_id, sizeof(term))};
  if (!l.by_id) return NULL;
  for (int i = 0; i < region->arg_count; i++)
    l.by_id[region->args[i]->id - first_id] = d->operands[i];
  for (const ir_op *op = region->first; op; op = op->next) {
    term operands[3];
    for (int i = 0; i < op->operand_count; i++) operands[i] = lifted(&l, op->operands[i]);
    const ir_type *type = ir_with_dtype(d->b, l.shape, op->results[0]->type->dtype);
    ir_op model = *op;
    if (op->opcode == IR_CONSTANT) model.attrs.constant.splat = true;
    ir_op *made = ir_append_like(d->b, &model, operands, NULL, &type);
    if (!made) return NULL;
    l.by_id[op->results[0]->id - first_id] = made->results[0];
  }
  return lifted(&l, region->results[0]);
}

void decompose_map(const decomposing *d) {
  int first_id = d->b->module->value_count;
  const ir_region *region = translate_region(d->t, d->op->regions[0]);
  if (!region) return;
  d->results[0] = acts_on_scalars(region) ? map_at_once(d, region, first_id) : map_by_loop(d);
}

// A long sum of 16-bit floats, such as a cumulative one, would soon stop growing.
void decompose_reduce_window(const decomposing *d) {
  enum { MAX_ROUNDED_STEPS = 32 };
  hlorun_dtype dtype = d->result_types[0]->dtype;
  ir_ints sizes = d->op->attrs.window.sizes;
  int64_t steps = 1;
  for (int i = 0; i < sizes.count; i++) steps *= sizes.items[i];
  if ((dtype != HLORUN_F16 && dtype != HLORUN_BF16) || steps <= MAX_ROUNDED_STEPS ||
      region_monoid(d->op->regions[0]) != IR_ADD) {
    decompose_keep(d);
    return;
  }
  term operands[] = {ir_convert(d->b, d->operands[0], HLORUN_F32),
                     ir_convert(d->b, d->operands[1], HLORUN_F32)};
  ir_region *adder = monoid_region(d->b, IR_ADD, HLORUN_F32);
  ir_op *wide = ir_append_like(d->b, d->op, operands, &adder, NULL);
  d->results[0] = ir_convert(d->b, wide ? wide->results[0] : NULL, dtype);
}
