// The steps whose code comes from a generator of its own, or from the evaluator.
#include <stddef.h>

#include "base/block_store.h"
#include "cpu/contraction/copy.h"
#include "cpu/lower/fused.h"
#include "cpu/lower/places.h"
#include "cpu/lower/small.h"
#include "cpu/lower/sort.h"
#include "eval/eval.h"

typedef struct fused_tail {
  nest n;
  kir_builder *k;
  affine row, column;
  expr *root;
} fused_tail;

static kir_value apply_tail(void *context, kir_value sums, kir_value row, kir_value column,
                            int count) {
  fused_tail *tail = context;
  if (tail->row.count > 0) tail->row.terms[0].atom->given = row;
  if (tail->column.count > 0) tail->column.terms[0].atom->given = column;
  return nest_evaluate(&tail->n, tail->k, tail->root, sums, count);
}

static void describe_tail(lowering *l, const plan_step *step, fused_tail *tail) {
  const ir_value *result = step->op->results[0];
  int64_t row_length = step->contraction->tiled.row_length;
  *tail = (fused_tail){.n = {.memory = l->e.memory}, .k = l->e.k};
  fusion f = start_fusion(l, &tail->n, step);
  tail->row = nest_given_axis(f.n, result->type->count / row_length, 0);
  tail->column = nest_given_axis(f.n, row_length, 0);
  const accumulator *sums = nest_add_accumulator(f.n, number_of(&f, result->type->dtype, 0));
  if (!sums) return;
  f.sums = sums->current;
  tail->root = element_at_flat(&f, result, affine_add(f.n, tail->column, tail->row, row_length));
}

// The tail as a pass of its own over the sums, with loops that follow the result's dimensions.
static void describe_tail_apart(nest *n, void *context) {
  const step_context *c = context;
  const ir_value *result = c->step->op->results[0];
  const ir_type *type = result->type;
  fusion f = start_fusion(c->l, n, c->step);
  affine flat = flatten(&f, type, add_axes(&f, type, AXIS_PARALLEL));
  kir_value address = value_address(c->l, result);
  f.sums = expr_load(n, type->dtype, address, type->count, flat);
  nest_add_store(n, address, flat, element_at_flat(&f, result, flat));
}

static kir_value first_element(kir_builder *k, kir_value base, const plan_view *view) {
  return kir_address_value(k, kir_at(base, view->offset * dtype_size(view->base->type->dtype)));
}

static kir_value view_address(lowering *l, const plan_view *view) {
  const ir_value *base = view->base;
  if (is_splat(base))
    return kir_data_address(l->e.k, fixed_contents(l->plan, base),
                            (size_t)dtype_size(base->type->dtype));
  kir_value address = value_address(l, base);
  if (view->window) address = dynamic_slice_address(l, view->window, address);
  return first_element(l->e.k, address, view);
}

// Cleared, so that padding does not tell equal blocks apart.
static void *new_block(const lowering *l, size_t size) {
  if (!LIST_PUSH(l->lasting, l->blocks, NULL)) return NULL;
  void *block = l->blocks->items[l->blocks->count - 1] =
      block_allocate(l->lasting->allocator, size);
  l->lasting->failed |= block == NULL;
  return block ? memset(block, 0, size) : NULL;
}

static kir_value operand_address(lowering *l, const plan_contraction *c, int side) {
  const plan_view *view = &c->operands[side];
  size_t size = (size_t)c->tiled.packed_bytes[side];
  if (size == 0) return view_address(l, view);
  kir_builder *packer = l->packing.k;
  void *packed = l->blocks ? new_block(l, size) : arena_allocate_data(l->lasting, size);
  kir_value source = kir_data_address(packer, fixed_contents(l->plan, view->base),
                                      (size_t)ir_type_bytes(view->base->type));
  contraction_emit_packing(&l->packing, &c->tiled, side, first_element(packer, source, view),
                           kir_data_address(packer, packed, size));
  // So that a model is never in memory twice.
  if (!view->base->op && l->plan->mapped && l->plan->mapped[view->base->index])
    kir_call(packer,
             (kir_external){"memory_drop_mapped_pages", (void (*)(void))memory_drop_mapped_pages},
             KIR_VOID, 2,
             (kir_value[]){source, kir_index(packer, ir_type_bytes(view->base->type))});
  (void)LIST_PUSH(l->e.memory, &l->packed, (kir_data){packed, size});
  return kir_data_address(l->e.k, packed, size);
}

void lower_transpose(lowering *l, const plan_step *step) {
  static const hlorun_dtype raw[] = {
      [1] = HLORUN_U8, [2] = HLORUN_U16, [4] = HLORUN_F32, [8] = HLORUN_F64};
  const ir_type *type = step->op->results[0]->type;
  plan_view view = view_of(l->plan, step->op->results[0]);
  int64_t size = dtype_size(type->dtype), strides[IR_MAX_RANK];
  ir_type_strides(type, strides);
  axis_list axes = {0};
  for (int d = 0; d < type->rank; d++)
    axes_push(&axes, (axis){type->dims[d], {view.layout.strides[d] * size, strides[d] * size}});
  box_copy box;
  box_copy_plan(raw[size], raw[size], &axes, &box);
  kir_value from = view_address(l, &view);
  copy_box(&l->e, &box, from, place_result(l, step, 0), NULL);
}

void lower_contraction(lowering *l, const plan_step *step) {
  const plan_contraction *c = step->contraction;
  kir_value operands[] = {operand_address(l, c, 0), operand_address(l, c, 1)};
  kir_value result = place_result(l, step, 0);
  place scratch = take_scratch(l, c->tiled.scratch);
  fused_tail tail;
  bool has_tail = step->op != c->sums->op;
  if (has_tail) describe_tail(l, step, &tail);
  bool is_apart = has_tail && nest_divides_in_lanes(&tail.n, tail.root);
  contraction_emit(&l->e, &c->tiled, operands, result, place_address(l, scratch),
                   has_tail && !is_apart ? &(contraction_tail){apply_tail, &tail} : NULL);
  if (is_apart) nest_emit(&l->e, describe_tail_apart, &(step_context){.l = l, .step = step});
  release_place(l, &scratch);
}

kir_value *place_all(lowering *l, const plan_step *step) {
  const ir_op *op = step->op;
  kir_value *addresses = ARENA_ARRAY(l->e.memory, kir_value, op->operand_count + op->result_count);
  for (int i = 0; addresses && i < op->operand_count + op->result_count; i++)
    addresses[i] = i < op->operand_count ? value_address(l, op->operands[i])
                                         : place_result(l, step, i - op->operand_count);
  return addresses;
}

static kir_value apply_comparator(void *context, const kir_value *args) {
  const step_context *c = context;
  kir_value less = 0;
  apply_region(c->l, c->step->op->regions[0], args, &less);
  return less;
}

void lower_sort(lowering *l, const plan_step *step) {
  const kir_value *addresses = place_all(l, step);
  if (!addresses) return;
  place scratch = take_scratch(l, sort_scratch(step->op));
  sort_comparator less = {apply_comparator, &(step_context){.l = l, .step = step}};
  sort_emit(&l->e, step->op, less, addresses, addresses + step->op->operand_count,
            place_address(l, scratch));
  release_place(l, &scratch);
}

void lower_top_k(lowering *l, const plan_step *step) {
  const kir_value *addresses = place_all(l, step);
  if (!addresses) return;
  place scratch = take_scratch(l, top_k_scratch(step->op));
  top_k_emit(&l->e, step->op, addresses[0], addresses[1], addresses[2], place_address(l, scratch));
  release_place(l, &scratch);
}

typedef struct evaluator_step {
  const ir_op *op;
  int capture_count;
  const hlorun_allocator *allocator;
} evaluator_step;

static int run_evaluator_step(const evaluator_step *step, void *const *addresses,
                              const eval_capture *captures, hlorun_error *err) {
  return (int)eval_op(step->op, (const void *const *)addresses, addresses + step->op->operand_count,
                      captures, step->capture_count, step->allocator, err);
}

static void store_address(kir_builder *k, kir_value table, size_t offset, kir_value address) {
  kir_store(k, KIR_MEM_NATURAL, kir_at(table, (int64_t)offset), address, 1);
}

void return_if_failed(lowering *l, kir_value status) {
  kir_builder *k = l->e.k;
  kir_if(k, kir_compare(k, KIR_NE, status, kir_bits(k, kir_scalar(KIR_I32), HLORUN_OK)));
  kir_return(k, status);
  kir_end_if(k, 0, NULL);
}

void lower_evaluator(lowering *l, const plan_step *step) {
  kir_builder *k = l->e.k;
  const ir_op *op = step->op;
  const kir_value *addresses = place_all(l, step);
  evaluator_step *call = ARENA_NEW(l->lasting, evaluator_step);
  value_list captures = {0};
  if (!addresses || !call || !op_captures(l->e.memory, op, &captures)) return;
  *call = (evaluator_step){op, captures.count, l->lasting->allocator};
  size_t count = (size_t)op->operand_count + (size_t)op->result_count;
  size_t captures_at = count * sizeof(void *), end = captures_at;
  place scratch =
      take_temporary(l, (int64_t)(captures_at + (size_t)captures.count * sizeof(eval_capture)));
  kir_value table = place_address(l, scratch);
  for (size_t i = 0; i < count; i++) store_address(k, table, i * sizeof(void *), addresses[i]);
  for (int i = 0; i < captures.count; i++, end += sizeof(eval_capture)) {
    const ir_value *value = captures.items[i];
    store_address(k, table, end + offsetof(eval_capture, value),
                  kir_data_address(k, value, sizeof *value));
    store_address(k, table, end + offsetof(eval_capture, data), value_address(l, value));
  }
  kir_value args[] = {kir_data_address(k, call, sizeof *call), table,
                      kir_address_value(k, kir_at(table, (int64_t)captures_at)),
                      kir_param(k, PARAM_ERROR)};
  kir_external external = {"run_evaluator_step", (void (*)(void))run_evaluator_step};
  return_if_failed(l, kir_call(k, external, KIR_I32, COUNT_OF(args), args));
  release_place(l, &scratch);
}
