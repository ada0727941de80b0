// Decides, for each op on its own, what kind of step it would be.
#include <math.h>
#include <string.h>

#include "cpu/contraction/axes.h"
#include "cpu/element/element.h"
#include "cpu/plan/plan.h"
#include "eval/eval.h"

enum {
  MAX_SMALL_PRODUCTS = 512,
  MAX_UNROLLED_REDUCE = 4,
  MAX_UNROLLED_WINDOW = 9,
  MIN_TRUSTED_SCAN = 64,
  MAX_FUSED_PARTS = 4,
  MAX_REGION_OPS = 200,
  HEAVY = 1 << 20,
};

static bool is_native(const ir_type *type) {
  return type->kind == IR_TENSOR && element_is_native(type->dtype);
}

bool is_small_type(const plan *p, const ir_type *type) {
  return is_native(type) && type->count <= p->small_limit;
}

static bool all_small(const plan *p, int count, ir_value *const *values) {
  for (int i = 0; i < count; i++)
    if (!is_small_type(p, values[i]->type)) return false;
  return true;
}

static bool has_native_types(const ir_op *op) {
  for (int i = 0; i < op->operand_count; i++)
    if (!is_native(op->operands[i]->type)) return false;
  for (int i = 0; i < op->result_count; i++)
    if (!is_native(op->results[i]->type)) return false;
  return true;
}

bool interleaves(const ir_op *op) {
  const ir_type *type = op->results[0]->type;
  return op->opcode == IR_CONCATENATE && op->operand_count == 2 && type->dtype != HLORUN_BOOL &&
         op->attrs.dimension == type->rank - 1 && type->dims[type->rank - 1] == 2 &&
         op->operands[0]->type->count == op->operands[1]->type->count;
}

// A reducer or comparator that can run on vectors.
static bool is_scalar_region(const ir_region *region) {
  int count = 0;
  for (const ir_op *op = region->first; op; op = op->next)
    if (!(acts_on_elements(op) || op->opcode == IR_RESHAPE) || !has_native_types(op) ||
        op->results[0]->type->count != 1 || ++count > MAX_REGION_OPS)
      return false;
  return true;
}

int64_t reduced_extent(const ir_op *op, int d) {
  if (op->opcode != IR_REDUCE) return op->attrs.window.sizes.items[d];
  return ir_ints_contain(op->attrs.dimensions, d) ? op->operands[0]->type->dims[d] : 1;
}

int64_t reduced_length(const ir_op *op) {
  int64_t length = 1;
  for (int d = 0; d < op->operands[0]->type->rank; d++)
    if (__builtin_mul_overflow(length, reduced_extent(op, d), &length)) return INT64_MAX;
  return length;
}

// True if the reducer makes its constant initial value of two such.
static bool keeps_initial_value(const plan *p, const ir_op *op) {
  ir_value *init = op->operands[1], *operands[] = {init, init};
  value_list captured = {0};
  if (!op_captures(p->memory, op, &captured)) return false;
  eval_capture *captures = ARENA_ARRAY(p->memory, eval_capture, captured.count);
  if (p->memory->failed) return false;
  for (int i = 0; i < captured.count; i++) {
    if (!is_splat(captured.items[i])) return false;
    captures[i] = (eval_capture){captured.items[i], captured.items[i]->op->attrs.constant.data};
  }
  ir_op once = {.opcode = IR_REDUCE,
                .operand_count = 2,
                .operands = operands,
                .result_count = 1,
                .results = operands,
                .region_count = 1,
                .regions = op->regions};
  const void *data = init->op->attrs.constant.data;
  uint64_t result = 0;
  p->memory->failed = eval_op(&once, (const void *[]){data, data}, (void *[]){&result}, captures,
                              captured.count, p->memory->allocator, NULL) != HLORUN_OK;
  return memcmp(&result, data, (size_t)dtype_size(init->type->dtype)) == 0;
}

// True if the initial value changes nothing when it comes again as padding. A sum may lose the sign
// of a zero.
static bool pads_with_identity(const plan *p, const ir_op *op) {
  const ir_value *init = op->operands[op->result_count];
  if (op->result_count != 1) return false;
  ir_opcode monoid = region_monoid(op->regions[0]);
  if (monoid == IR_MAXIMUM || monoid == IR_MINIMUM || monoid == IR_AND || monoid == IR_OR)
    return true;
  if (!is_splat(init)) return false;
  hlorun_dtype dtype = init->type->dtype;
  const void *data = init->op->attrs.constant.data;
  // The specification takes the initial value for an identity, as -inf is for log-sum-exp.
  if (monoid == IR_OPCODE_COUNT)
    return reduced_length(op) >= MIN_TRUSTED_SCAN &&
           ((dtype_is_float(dtype) && isinf(dtype_load_float(dtype, data))) ||
            keeps_initial_value(p, op));
  uint64_t identity = 0;
  monoid_identity(monoid, dtype, &identity);
  return dtype_is_float(dtype) ? dtype_load_float(dtype, data) == dtype_load_float(dtype, &identity)
                               : memcmp(data, &identity, (size_t)dtype_size(dtype)) == 0;
}

int scan_dimension(const ir_op *op) {
  const ir_window *w = &op->attrs.window;
  const ir_type *type = op->operands[0]->type;
  int along = -1;
  for (int d = 0; d < type->rank; d++) {
    int64_t size = w->sizes.items[d], low = w->padding_low.items[d],
            high = w->padding_high.items[d];
    if (w->strides.items[d] != 1 || w->base_dilations.items[d] != 1 ||
        w->window_dilations.items[d] != 1 || (low != 0 && high != 0) || low + high != size - 1)
      return -1;
    if (size == 1) continue;
    if (along >= 0 || size < type->dims[d]) return -1;
    along = d;
  }
  return along;
}

static bool is_small_op(const plan *p, const ir_op *op) {
  if (!all_small(p, op->result_count, op->results)) return false;
  if (op->opcode == IR_DYNAMIC_SLICE) return true;
  if (!all_small(p, op->operand_count, op->operands)) return false;
  switch (op->opcode) {
    case IR_IOTA:
    case IR_BROADCAST_IN_DIM:
    case IR_CONCATENATE:
    case IR_PAD:
    case IR_REVERSE:
    case IR_SLICE:
    case IR_TRANSPOSE:
    case IR_REDUCE: return true;
    case IR_GATHER: return ir_is(op->operands[1], IR_CONSTANT);
    case IR_DYNAMIC_UPDATE_SLICE: return fixed_start(op, (int64_t[IR_MAX_RANK]){0});
    case IR_SCATTER: return op->result_count == 1 && ir_is(op->operands[1], IR_CONSTANT);
    case IR_DOT_GENERAL: {
      int64_t products = op->results[0]->type->count;
      ir_ints contracted = op->attrs.dot.lhs_contracting;
      for (int i = 0; i < contracted.count; i++)
        products *= op->operands[0]->type->dims[contracted.items[i]];
      return products <= MAX_SMALL_PRODUCTS;
    }
    default: return acts_on_elements(op);
  }
}

static step_kind kind_of_reduction(const ir_op *op, int64_t max_unrolled) {
  return op->result_count == 1 && reduced_length(op) <= max_unrolled ? STEP_MAP : STEP_REDUCE;
}

// A fused loop would read one element from each of many rows.
static bool is_worth_blocking(const plan *p, const ir_op *transpose) {
  enum { MIN_ELEMENTS = 1024, MIN_WIDTH = 8, MIN_LINES = 4 };
  const ir_value *result = transpose->results[0];
  const ir_type *type = result->type;
  if (type->count < MIN_ELEMENTS || type->rank > MAX_AXES || type->dims[type->rank - 1] < MIN_WIDTH)
    return false;
  plan_view view = view_of(p, result);
  for (int d = 0; d + 1 < type->rank; d++)
    if (view.layout.strides[d] == 1 && type->dims[d] >= MIN_LINES) return view.base != result;
  return false;
}

// Such an update is better made anew than in place, since it then fuses, and needs no copy if it
// reads what it replaces.
static bool replaces_most(const ir_op *update) {
  int64_t start[IR_MAX_RANK];
  return 2 * slice_type(update)->count >= update->results[0]->type->count &&
         fixed_start(update, start);
}

static step_kind kind_of(plan *p, const ir_op *op) {
  if (is_control_flow(op)) return op->opcode == IR_WHILE ? STEP_WHILE : STEP_CASE;
  if (op->opcode == IR_CUSTOM_CALL) return STEP_CALL;
  if (op->opcode == IR_FFT) return STEP_FFT;
  if (op->opcode == IR_BITCAST_CONVERT && !acts_on_elements(op)) return STEP_REINTERPRET;
  if (!has_native_types(op)) return STEP_EVALUATOR;
  for (int i = 0; i < op->region_count; i++)
    if (!is_scalar_region(op->regions[i])) return STEP_EVALUATOR;
  if (is_small_op(p, op)) return STEP_SMALL;
  switch (op->opcode) {
    case IR_CONSTANT:
    case IR_IOTA:
    case IR_BROADCAST_IN_DIM:
    case IR_DYNAMIC_SLICE:
    case IR_GATHER:
    case IR_PAD:
    case IR_RESHAPE:
    case IR_REVERSE:
    case IR_SLICE: return STEP_MAP;
    case IR_TRANSPOSE:
      if (plan_transposed_tiles(p, op)) return STEP_CONTRACTION;
      return is_worth_blocking(p, op) ? STEP_TRANSPOSE : STEP_MAP;
    case IR_CONCATENATE:
      return op->operand_count > MAX_FUSED_PARTS || interleaves(op) ? STEP_CONCATENATE : STEP_MAP;
    case IR_DYNAMIC_UPDATE_SLICE: return replaces_most(op) ? STEP_MAP : STEP_UPDATE;
    case IR_SCATTER: return STEP_SCATTER;
    case IR_SELECT_AND_SCATTER: return STEP_SELECT_AND_SCATTER;
    case IR_SORT: return STEP_SORT;
    case IR_TOP_K: return STEP_TOP_K;
    case IR_REDUCE: return kind_of_reduction(op, MAX_UNROLLED_REDUCE);
    case IR_REDUCE_WINDOW:
      return scan_dimension(op) >= 0 && pads_with_identity(p, op)
                 ? STEP_SCAN
                 : kind_of_reduction(op, MAX_UNROLLED_WINDOW);
    case IR_DOT_GENERAL:
    case IR_CONVOLUTION:
      plan_tiles(p, op);
      return p->values[op->results[0]->id].contraction ? STEP_CONTRACTION : STEP_REDUCE;
    default: return acts_on_elements(op) ? STEP_MAP : STEP_EVALUATOR;
  }
}

// What it costs to get an operand again. One that has no other user would have to be stored in
// its user's place, which gains nothing.
static int operand_weight(const plan *p, const ir_value *operand) {
  const plan_value *v = planned(p, operand);
  if (!v->value->op || v->kind == STEP_SMALL || ir_is(v->value, IR_CONSTANT)) return 0;
  return v->weight >= HEAVY && p->uses[v->value->id] > 1 ? 0 : v->weight;
}

// A value is worth computing twice only if that is cheap, and reads no more than storing it would.
static void weigh(const plan *p, const ir_op *op, plan_value *v) {
  enum { MAX_LIGHT_WEIGHT = 4 };
  v->weight = HEAVY;
  if (v->kind != STEP_MAP || op->region_count > 0) return;
  v->thin = op->opcode == IR_IOTA || is_splat(v->value) || op->opcode == IR_BROADCAST_IN_DIM;
  if (v->thin || !acts_on_elements(op)) {
    v->weight = v->thin || op->operand_count == 0 ? 0 : operand_weight(p, op->operands[0]);
    return;
  }
  const plan_value *stream = NULL;
  int weight = element_cost(element_op_of(op));
  for (int i = 0; i < op->operand_count; i++) {
    const plan_value *operand = planned(p, op->operands[i]);
    if (operand == stream) continue;
    if (!operand->thin && stream) return;
    if (!operand->thin) stream = operand;
    weight += operand_weight(p, op->operands[i]);
  }
  if (weight > MAX_LIGHT_WEIGHT) return;
  v->weight = weight;
  v->thin = !stream;
}

void classify_region(plan *p, const ir_region *region) {
  for (int i = 0; i < region->arg_count; i++)
    p->values[region->args[i]->id] = (plan_value){.value = region->args[i], .last_use = -1};
  for (const ir_op *op = region->first; op; op = op->next) {
    for (int i = 0; i < op->result_count; i++)
      p->values[op->results[i]->id] = (plan_value){.value = op->results[i], .last_use = -1};
    for (int i = 0; i < op->region_count; i++) classify_region(p, op->regions[i]);
    step_kind kind = kind_of(p, op);
    for (int i = 0; i < op->result_count; i++) {
      plan_value *v = &p->values[op->results[i]->id];
      v->kind = kind;
      weigh(p, op, v);
      if (kind == STEP_UPDATE || kind == STEP_SCATTER) planned(p, op->operands[i])->updated = true;
    }
  }
}
