// einsum and unary_einsum, as sums, a dot_general and a transpose.
#include "read/mlir/site.h"

// A label is a letter, or stands for one of the dimensions of "...", counted from the last.
enum { ELLIPSIS_LABEL = 128 };

typedef struct {
  ir_value *value;
  int rank;
  int64_t labels[2 * IR_MAX_RANK];
} term;

static ir_ints labels_of(const term *t) { return (ir_ints){t->rank, t->labels}; }
static bool has_label(const term *t, int64_t label) { return ir_ints_contain(labels_of(t), label); }

static int count_letters(span text) {
  int count = 0;
  for (size_t i = 0; i < text.length; i++) count += text.start[i] != '.' && text.start[i] != ' ';
  return count;
}

static bool read_labels(mlir_site *s, span text, int rank, term *out) {
  int spanned = rank - count_letters(text);
  bool has_ellipsis = memchr(text.start, '.', text.length) != NULL;
  DEMAND(s, rank <= IR_MAX_RANK && (has_ellipsis ? spanned >= 0 : spanned == 0),
         "'%.*s' does not name %d dimensions", SPAN_ARGS(text), rank);
  out->rank = 0;
  for (size_t i = 0; i < text.length; i++) {
    if (text.start[i] == '.') {
      while (spanned > 0) out->labels[out->rank++] = ELLIPSIS_LABEL + spanned--;
    } else if (text.start[i] != ' ') {
      SUPPORT(s, !has_label(out, text.start[i]), "'%.*s' repeats a label; take the diagonal first",
              SPAN_ARGS(text));
      out->labels[out->rank++] = (int64_t)text.start[i];
    }
  }
  return true;
}

static bool sum_unused(mlir_site *s, term *t, const term *other, const term *result) {
  int64_t summed[IR_MAX_RANK];
  int count = 0;
  for (int d = 0; d < t->rank; d++) {
    t->labels[d - count] = t->labels[d];
    if (!has_label(other, t->labels[d]) && !has_label(result, t->labels[d])) summed[count++] = d;
  }
  t->rank -= count;
  if (count == 0) return true;
  const ir_type *scalar = ir_with_shape(s->b, t->value->type, 0, NULL);
  ir_region *body = ir_combiner(s->b, IR_ADD, scalar);
  t->value = ir_append_value(
      s->b, &(ir_op_spec){.opcode = IR_REDUCE,
                          .operand_count = 2,
                          .operands = (ir_value *[]){t->value, ir_filled(s->b, scalar, 0)},
                          .region_count = 1,
                          .regions = &body,
                          .attrs = {.dimensions = {count, summed}}});
  return t->value != NULL;
}

static bool contract(mlir_site *s, const term sides[2], const term *result, hlorun_dtype dtype,
                     term *out) {
  int64_t paired[2][2][IR_MAX_RANK];  // by whether they are kept, and by side
  int counts[2] = {0};
  int64_t dims[2 * IR_MAX_RANK];
  out->rank = 0;
  for (int d = 0; d < sides[0].rank; d++) {
    int twin = ir_ints_find(labels_of(&sides[1]), sides[0].labels[d]);
    if (twin < 0) continue;
    bool kept = has_label(result, sides[0].labels[d]);
    paired[kept][0][counts[kept]] = d;
    paired[kept][1][counts[kept]++] = twin;
    if (!kept) continue;
    dims[out->rank] = sides[0].value->type->dims[d];
    out->labels[out->rank++] = sides[0].labels[d];
  }
  for (int side = 0; side < 2; side++)
    for (int d = 0; d < sides[side].rank; d++) {
      if (has_label(&sides[1 - side], sides[side].labels[d])) continue;
      dims[out->rank] = sides[side].value->type->dims[d];
      out->labels[out->rank++] = sides[side].labels[d];
    }
  const ir_type *type = ir_tensor_type(s->b, dtype, out->rank, dims);
  ir_attrs attrs = {.dot = {.lhs_batch = {counts[1], paired[1][0]},
                            .rhs_batch = {counts[1], paired[1][1]},
                            .lhs_contracting = {counts[0], paired[0][0]},
                            .rhs_contracting = {counts[0], paired[0][1]}}};
  out->value = ir_apply_typed(s->b, IR_DOT_GENERAL, 2,
                              (ir_value *[]){sides[0].value, sides[1].value}, type, attrs);
  return out->value != NULL;
}

static bool read_equation(mlir_site *s, const ir_type *type, term sides[2], term *result) {
  const char *next = NULL;
  CHECK(site_read(s, "einsum_config", IR_FIELD_STRING, (void *)&next));
  for (int i = 0; i < s->op.operand_count; i++) {
    const char *separator = i + 1 < s->op.operand_count ? "," : "->";
    const char *end = strstr(next, separator);
    DEMAND(s, end, "expected an equation such as \"%s\"",
           s->op.operand_count == 1 ? "ab->a" : "ab,bc->ac");
    sides[i].value = site_operand(s, i);
    CHECK(read_labels(s, (span){next, (size_t)(end - next)}, site_type(s, i)->rank, &sides[i]));
    next = end + strlen(separator);
  }
  return read_labels(s, span_of(next), type->rank, result);
}

bool build_einsum(mlir_site *s) {
  const ir_type *type = NULL;
  term sides[2] = {0};
  term result = {0};
  CHECK(site_result_type(s, &type) && read_equation(s, type, sides, &result));
  for (int i = 0; i < s->op.operand_count; i++)
    CHECK(sum_unused(s, &sides[i], &sides[1 - i], &result));
  term product = sides[0];
  CHECK(s->op.operand_count == 1 || contract(s, sides, &result, type->dtype, &product));
  int64_t permutation[IR_MAX_RANK];
  for (int d = 0; d < result.rank; d++) {
    permutation[d] = ir_ints_find(labels_of(&product), result.labels[d]);
    DEMAND(s, permutation[d] >= 0, "no operand has the label of dimension %d of the result", d);
  }
  return site_give(s, ir_transpose(s->b, product.value, (ir_ints){result.rank, permutation}));
}
