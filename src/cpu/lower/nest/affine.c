// Index arithmetic. It wraps, since indices far into padding may overflow but are never used.
#include <stdlib.h>

#include "cpu/lower/nest/nest.h"

static int64_t add_product(int64_t sum, int64_t a, int64_t b) {
  return (int64_t)((uint64_t)sum + (uint64_t)a * (uint64_t)b);
}

affine affine_of(nest *n, expr *atom) {
  const term *terms = arena_copy(n->memory, &(term){atom, 1}, 1, sizeof(term));
  return (affine){0, terms ? 1 : 0, terms};
}

affine affine_add(nest *n, affine a, affine b, int64_t factor) {
  affine sum = {add_product(a.offset, b.offset, factor), a.count, a.terms};
  term *terms = b.count > 0 ? ARENA_ARRAY(n->memory, term, a.count + b.count) : NULL;
  if (!terms) return sum;
  sum.count = 0;
  sum.terms = terms;
  for (int i = 0, j = 0; i < a.count || j < b.count;) {
    bool from_a =
        j == b.count || (i < a.count && a.terms[i].atom->number < b.terms[j].atom->number);
    term t = {from_a ? a.terms[i].atom : b.terms[j].atom, 0};
    if (i < a.count && a.terms[i].atom == t.atom) t.factor = a.terms[i++].factor;
    if (!from_a) t.factor = add_product(t.factor, b.terms[j++].factor, factor);
    if (t.factor != 0) terms[sum.count++] = t;
  }
  return sum;
}

bool affine_equal(affine a, affine b) {
  if (a.offset != b.offset || a.count != b.count) return false;
  for (int i = 0; i < a.count; i++)
    if (a.terms[i].atom != b.terms[i].atom || a.terms[i].factor != b.terms[i].factor) return false;
  return true;
}

range affine_range(affine a) {
  const range any = {INT64_MIN / 4, INT64_MAX / 4};
  range sum = {a.offset, a.offset};
  for (int i = 0; i < a.count; i++) {
    int64_t x = 0, y = 0;
    if (__builtin_mul_overflow(a.terms[i].atom->bounds.low, a.terms[i].factor, &x) ||
        __builtin_mul_overflow(a.terms[i].atom->bounds.high, a.terms[i].factor, &y) ||
        __builtin_add_overflow(sum.low, min_i64(x, y), &sum.low) ||
        __builtin_add_overflow(sum.high, max_i64(x, y), &sum.high))
      return any;
  }
  return range_contains(any, sum) ? sum : any;
}

int64_t affine_factor(affine a, const expr *atom) {
  for (int i = 0; i < a.count; i++)
    if (a.terms[i].atom == atom) return a.terms[i].factor;
  return 0;
}

static affine divided_atom(nest *n, expr_kind kind, affine a, int64_t divisor) {
  int64_t high = kind == EXPR_QUOTIENT ? affine_range(a).high / divisor : divisor - 1;
  return affine_of(n, expr_new(n, (expr){.kind = kind,
                                         .dtype = HLORUN_I64,
                                         .at = a,
                                         .size = divisor,
                                         .bounds = {0, high}}));
}

void affine_divide(nest *n, affine a, int64_t divisor, affine *quotient, affine *remainder) {
  term *whole = ARENA_ARRAY(n->memory, term, a.count),
       *part = ARENA_ARRAY(n->memory, term, a.count);
  affine q = {0, 0, whole}, r = {a.offset, 0, part};
  for (int i = 0; whole && part && i < a.count; i++) {
    term t = a.terms[i];
    if (t.factor % divisor == 0) {
      whole[q.count++] = (term){t.atom, t.factor / divisor};
    } else {
      part[r.count++] = t;
    }
  }
  range rest = affine_range(r);
  q.offset = floor_div(rest.low, divisor);
  r.offset = add_product(r.offset, q.offset, -divisor);
  if (floor_div(rest.high, divisor) != q.offset) {
    for (int i = 0; i < r.count; i++)
      if (divisor % part[i].factor == 0)
        nest_request_split(n, part[i].atom, llabs(divisor / part[i].factor));
    q = affine_add(n, q, divided_atom(n, EXPR_QUOTIENT, r, divisor), 1);
    r = divided_atom(n, EXPR_REMAINDER, r, divisor);
  }
  *quotient = q;
  *remainder = r;
}

affine affine_computed(nest *n, expr *integer, int64_t high) {
  if (high == 0) return affine_constant(0);
  return affine_of(n, expr_new(n, (expr){.kind = EXPR_COMPUTED,
                                         .dtype = HLORUN_I64,
                                         .bounds = {0, high},
                                         .operand_count = 1,
                                         .operands = {integer}}));
}
