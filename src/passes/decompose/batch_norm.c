// Batch normalization. Floats narrower than f32 are computed in f32.
#include "passes/decompose/decompose.h"
#include "passes/decompose/formula.h"
#include "passes/decompose/tensors.h"

enum { MAX_RESULTS = 3 };

typedef struct normalizer {
  const decomposing *d;
  formula whole, features;
  term operands[5];
} normalizer;

static bool start(const decomposing *d, normalizer *n) {
  hlorun_dtype dtype = d->operands[0]->type->dtype == HLORUN_F64 ? HLORUN_F64 : HLORUN_F32;
  *n = (normalizer){.d = d};
  for (int i = 0; i < d->operand_count; i++)
    n->operands[i] = ir_convert(d->b, d->operands[i], dtype);
  CHECK(n->operands[0] && n->operands[1]);
  n->whole = (formula){d->b, n->operands[0]->type, false};
  n->features = (formula){d->b, n->operands[1]->type, false};
  return true;
}

static void finish(const decomposing *d, const term results[MAX_RESULTS]) {
  for (int i = 0; i < d->result_count && i < MAX_RESULTS; i++)
    d->results[i] = ir_convert(d->b, results[i], d->result_types[i]->dtype);
}

static term spread(const normalizer *n, term by_feature) {
  return spread_along(n->d->b, by_feature, n->whole.type, n->d->op->attrs.batch_norm.feature_index);
}

static term sum_by_feature(const normalizer *n, term x) {
  int64_t others[IR_MAX_RANK];
  int count = 0;
  for (int d = 0; d < n->whole.type->rank; d++)
    if (d != n->d->op->attrs.batch_norm.feature_index) others[count++] = d;
  return reduce_with(n->d->b, IR_ADD, x, (ir_ints){count, others});
}

static term per_element(const normalizer *n, term sum) {
  int64_t count = n->whole.type->count / max_i64(n->features.type->count, 1);
  return over(n->features, sum, number(n->features, (double)count));
}

static term inverse_deviation(const normalizer *n, term variance) {
  return apply(n->features, IR_RSQRT,
               plus(n->features, variance, n->d->op->attrs.batch_norm.epsilon));
}

static term centered(const normalizer *n, term mean) {
  return sub(n->whole, n->operands[0], spread(n, mean));
}

static term normalized(const normalizer *n, term deviations, term variance) {
  term gain = mul(n->features, n->operands[1], inverse_deviation(n, variance));
  return add(n->whole, mul(n->whole, deviations, spread(n, gain)), spread(n, n->operands[2]));
}

void decompose_batch_norm_inference(const decomposing *d) {
  normalizer n;
  if (start(d, &n))
    finish(d, (term[MAX_RESULTS]){normalized(&n, centered(&n, n.operands[3]), n.operands[4])});
}

void decompose_batch_norm_training(const decomposing *d) {
  normalizer n;
  if (!start(d, &n)) return;
  term mean = per_element(&n, sum_by_feature(&n, n.operands[0]));
  term deviations = centered(&n, mean);
  term variance = per_element(&n, sum_by_feature(&n, mul(n.whole, deviations, deviations)));
  finish(d, (term[]){normalized(&n, deviations, variance), mean, variance});
}

void decompose_batch_norm_grad(const decomposing *d) {
  normalizer n;
  if (!start(d, &n)) return;
  formula f = n.whole;
  term incoming = n.operands[4], inverse = inverse_deviation(&n, n.operands[3]);
  term unit = mul(f, centered(&n, n.operands[2]), spread(&n, inverse));
  term of_offset = sum_by_feature(&n, incoming);
  term of_scale = sum_by_feature(&n, mul(f, incoming, unit));
  term rest = sub(f, sub(f, incoming, spread(&n, per_element(&n, of_offset))),
                  mul(f, unit, spread(&n, per_element(&n, of_scale))));
  term gain = mul(n.features, n.operands[1], inverse);
  finish(d, (term[]){mul(f, rest, spread(&n, gain)), of_scale, of_offset});
}
