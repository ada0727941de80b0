// Finds argmax and argmin by what their reducer does, however it is written, and gives them a form
// that runs in vectors.
#include <math.h>
#include <string.h>

#include "passes/rewriter.h"

enum {
  MAX_REDUCER_OPS = 24,
  MIN_SPLIT = 256,
  MIN_COLUMNS = 16,  // fewer do not fill vectors, so the searched dimension is dealt out to lanes
  LANES = 32,
  // Chunks give threads work to share, and keep a walk down the columns in the cache.
  CHUNK_ELEMENTS = 32768,
  MIN_CHUNK_STEPS = 32,
};

// A reducer that only compares and selects cannot tell numbers apart but by their order. So a few
// samples show all that it does.
typedef struct sample {
  const ir_value *of;
  enum { NO_SAMPLE, VALUE, INDEX, TRUTH } kind;
  double number;
} sample;

typedef struct samples {
  sample items[4 + MAX_REDUCER_OPS];
  int count;
} samples;

static sample sample_of(const samples *known, const ir_value *value) {
  for (int i = 0; i < known->count; i++)
    if (known->items[i].of == value) return known->items[i];
  return (sample){0};
}

static sample apply_to_samples(const ir_op *op, const samples *known) {
  const sample none = {0};
  if (op->operand_count == 0 || op->result_count != 1) return none;
  const ir_value *result = op->results[0];
  sample x = sample_of(known, op->operands[op->opcode == IR_SELECT]);
  sample y = sample_of(known, op->operands[op->operand_count - 1]);
  if (x.kind == NO_SAMPLE || x.kind != y.kind) return none;
  if (op->opcode == IR_COMPARE && !op->attrs.compare.total_order)
    return (sample){result, TRUTH,
                    ir_direction_holds(op->attrs.compare.direction, x.number < y.number,
                                       x.number == y.number, y.number < x.number)};
  if (op->opcode == IR_SELECT) {
    sample choice = sample_of(known, op->operands[0]);
    if (choice.kind != TRUTH) return none;
    return (sample){result, x.kind, choice.number != 0 ? x.number : y.number};
  }
  if (only_widens(op) && x.kind == VALUE) return (sample){result, VALUE, x.number};
  if (op->opcode == (x.kind == INDEX ? IR_MINIMUM : IR_AND) && x.kind != VALUE)
    return (sample){result, x.kind, fmin(x.number, y.number)};
  if (x.kind != TRUTH) return none;
  if (op->opcode == IR_OR) return (sample){result, TRUTH, fmax(x.number, y.number)};
  return op->opcode == IR_NOT ? (sample){result, TRUTH, 1 - x.number} : none;
}

// Pairs of a value and an index: the best so far, the next, and what must come of them.
typedef struct contest {
  double args[4], results[2];
} contest;

static bool decides(const ir_region *reducer, const contest *c, double sign) {
  samples known = {.count = 4};
  for (int i = 0; i < 4; i++)
    known.items[i] = i % 2 ? (sample){reducer->args[i], INDEX, c->args[i]}
                           : (sample){reducer->args[i], VALUE, sign * c->args[i]};
  for (const ir_op *op = reducer->first; op; op = op->next) {
    sample next = apply_to_samples(op, &known);
    if (next.kind == NO_SAMPLE || known.count == (int)COUNT_OF(known.items)) return false;
    known.items[known.count++] = next;
  }
  sample value = sample_of(&known, reducer->results[0]);
  sample index = sample_of(&known, reducer->results[1]);
  return value.kind == VALUE && index.kind == INDEX && index.number == c->results[1] &&
         (isnan(c->results[0]) ? isnan(value.number) : value.number == sign * c->results[0]);
}

// The first NaN wins, or else the first of the best. Only the initial index can be out of order.
static bool keeps_first_best(const ir_region *reducer, ir_opcode best) {
  static const contest contests[] = {
      {{2, 0, 1, 1}, {2, 0}},     {{1, 0, 2, 1}, {2, 1}},     {{1, 0, 1, 1}, {1, 0}},
      {{1, 0, 2, 0}, {2, 0}},     {{1, 0, 1, 0}, {1, 0}},     {{1, 1, 2, 0}, {2, 0}},
      {{1, 1, 1, 0}, {1, 0}},     {{NAN, 0, 1, 1}, {NAN, 0}}, {{NAN, 0, NAN, 1}, {NAN, 0}},
      {{1, 0, NAN, 1}, {NAN, 1}}, {{1, 0, NAN, 0}, {NAN, 0}}, {{1, 1, NAN, 0}, {NAN, 0}},
  };
  bool has_nan = dtype_is_float(reducer->args[0]->type->dtype);
  for (size_t i = 0; i < COUNT_OF(contests); i++)
    if ((has_nan || !isnan(contests[i].results[0])) &&
        !decides(reducer, &contests[i], best == IR_MAXIMUM ? 1 : -1))
      return false;
  return true;
}

static bool counts_along(const ir_value *indices, int64_t along) {
  if (ir_is(indices, IR_BROADCAST_IN_DIM)) {
    const ir_value *source = indices->op->operands[0];
    int from = ir_ints_find(indices->op->attrs.dimensions, along);
    if (from < 0 || source->type->dims[from] != indices->type->dims[along]) return false;
    indices = source;
    along = from;
  }
  return ir_is(indices, IR_IOTA) && indices->op->attrs.dimension == along;
}

// IR_MAXIMUM for an argmax, IR_MINIMUM for an argmin, or IR_OPCODE_COUNT.
static ir_opcode sought_extreme(const ir_op *op) {
  ir_value *const *in = op->operands;
  hlorun_dtype dtype = in[0]->type->dtype, index_type = in[1]->type->dtype;
  int64_t along = op->attrs.dimensions.items[0];
  if (!dtype_is_integer(index_type) || dtype_bits(index_type) < 32 || in[0]->type->count == 0 ||
      in[0]->type->dims[along] > INT32_MAX || !counts_along(in[1], along) || !is_splat(in[2]) ||
      !is_splat(in[3]) || constant_integer(in[3], 0) < 0 || dtype_is_complex(dtype))
    return IR_OPCODE_COUNT;
  const ir_opcode extremes[] = {IR_MAXIMUM, IR_MINIMUM};
  for (size_t i = 0; i < COUNT_OF(extremes); i++) {
    uint64_t worst = 0;
    monoid_identity(extremes[i], dtype, &worst);
    if (memcmp(&worst, in[2]->op->attrs.constant.data, (size_t)dtype_size(dtype)) == 0 &&
        keeps_first_best(op->regions[0], extremes[i]))
      return extremes[i];
  }
  return IR_OPCODE_COUNT;
}

typedef struct search {
  rewriter *r;
  ir_opcode best;
  int64_t along;
  ir_value *operands[4];  // values, i32 indices, and the initial ones
} search;

static ir_value *compared(rewriter *r, ir_direction direction, ir_value *x, ir_value *y) {
  return settle(r, ir_compare(&r->b, direction, x, y));
}

static ir_value *combined(rewriter *r, ir_opcode opcode, ir_value *x, ir_value *y) {
  return settle(r, ir_binary(&r->b, opcode, x, y));
}

static ir_value *is_as_good(const search *s, ir_value *x, ir_value *y) {
  ir_value *holds_out = compared(s->r, s->best == IR_MAXIMUM ? IR_GE : IR_LE, x, y);
  if (!dtype_is_float(x->type->dtype)) return holds_out;
  return combined(s->r, IR_OR, holds_out, compared(s->r, IR_NE, x, x));
}

// Where indices come `in_order`, a tie needs no look at them.
static ir_op *reduce_pairs(const search *s, int64_t along, bool in_order) {
  rewriter *r = s->r;
  if (r->b.status != HLORUN_OK) return NULL;
  const ir_type *value = s->operands[2]->type, *index = s->operands[3]->type;
  ir_region *reducer = rewriter_open(r, 4, (const ir_type *[]){value, index, value, index}, false);
  if (!reducer) return NULL;
  ir_value **args = reducer->args, *keeps = is_as_good(s, args[0], args[2]), *results[2];
  if (!in_order) {
    ir_value *is_better = settle(r, ir_unary(&r->b, IR_NOT, is_as_good(s, args[2], args[0])));
    keeps = combined(r, IR_AND, keeps,
                     combined(r, IR_OR, is_better, compared(r, IR_LT, args[1], args[3])));
  }
  for (int i = 0; i < 2; i++) results[i] = settle(r, ir_select(&r->b, keeps, args[i], args[2 + i]));
  rewriter_close(r, 2, results);
  return ir_append(&r->b, &(ir_op_spec){.opcode = IR_REDUCE,
                                        .operand_count = 4,
                                        .operands = s->operands,
                                        .region_count = 1,
                                        .regions = &reducer,
                                        .attrs.dimensions = {1, &along}});
}

// `x` in the shape of `model`, with `count` dimensions in place of one.
static ir_value *with_dimensions(const search *s, ir_value *x, const ir_type *model, int count,
                                 const int64_t *sizes) {
  int64_t dims[IR_MAX_RANK];
  for (int d = 0; d < model->rank; d++) dims[d > s->along ? d + count - 1 : d] = model->dims[d];
  memcpy(&dims[s->along], sizes, (size_t)count * sizeof *sizes);
  return settle(s->r, ir_reshape(&s->r->b, x, model->rank + count - 1, dims));
}

// Each lane of each chunk finds its own best. What is left over joins those as it is.
static void keep_finalists(search *s, int64_t lanes, int64_t most_steps) {
  rewriter *r = s->r;
  const ir_type *type = s->operands[0]->type;
  int along = (int)s->along;
  int64_t size = type->dims[along], chunks = ceil_div(size, lanes * most_steps);
  int64_t steps = size / (chunks * lanes), finalists = chunks * lanes, whole = finalists * steps;
  search heat = *s;
  for (int i = 0; i < 2; i++)
    heat.operands[i] = with_dimensions(s, slice_along(r, s->operands[i], along, 0, whole, 1), type,
                                       3, (int64_t[]){chunks, steps, lanes});
  ir_value *const *best = settle_op(r, reduce_pairs(&heat, along + 1, true));
  for (int i = 0; best && i < 2; i++) {
    ir_value *parts[] = {with_dimensions(s, best[i], type, 1, &finalists),
                         slice_along(r, s->operands[i], along, whole, size, 1)};
    s->operands[i] =
        settle(r, ir_apply(&r->b, IR_CONCATENATE, 2, parts, (ir_attrs){.dimension = along}));
  }
}

ir_op *restate_argmax(rewriter *r, const ir_op *op) {
  if (op->opcode != IR_REDUCE || op->result_count != 2 || op->attrs.dimensions.count != 1)
    return NULL;
  search s = {r, sought_extreme(op), op->attrs.dimensions.items[0],
              .operands = {op->operands[0], NULL, op->operands[2]}};
  if (s.best == IR_OPCODE_COUNT) return NULL;
  const ir_type *type = op->operands[0]->type;
  s.operands[1] = settle(r, ir_iota(&r->b, ir_with_dtype(&r->b, type, HLORUN_I32), s.along));
  s.operands[3] = settle(r, ir_filled(&r->b, ir_tensor_type(&r->b, HLORUN_I32, 0, NULL), 0));
  int64_t columns = 1;
  for (int64_t d = s.along + 1; d < type->rank; d++) columns *= type->dims[d];
  bool is_long = type->dims[s.along] >= MIN_SPLIT && type->rank + 2 <= IR_MAX_RANK;
  if (!is_long) return reduce_pairs(&s, s.along, true);
  bool has_lanes = columns < MIN_COLUMNS;
  keep_finalists(&s, has_lanes ? LANES : 1,
                 max_i64(MIN_CHUNK_STEPS, CHUNK_ELEMENTS / (columns * (has_lanes ? LANES : 1))));
  return reduce_pairs(&s, s.along, !has_lanes);
}
