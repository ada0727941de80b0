// The comparisons, with the tolerances of StableHLO's reference interpreter.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "calls/check.h"

typedef enum { EQUAL, WITHIN_TOLERANCE, WITHIN_ULPS } closeness;

// These are the defaults of the custom calls. The ops come with their own as attributes.
static const struct check_kind {
  const char *target;
  closeness closeness;
  double tolerance;
} kinds[] = {
    {"check.eq", WITHIN_TOLERANCE, 1e-4},
    {"check.expect_almost_eq", WITHIN_TOLERANCE, 1e-3},
    {"check.expect_close", WITHIN_ULPS, 0},
    {"check.expect_eq", EQUAL, 0},
};
enum { DEFAULT_MAX_ULPS = 3 };

static const struct check_kind *kind_of(const char *target) {
  for (size_t i = 0; i < COUNT_OF(kinds); i++)
    if (strcmp(target, kinds[i].target) == 0) return &kinds[i];
  return NULL;
}

bool is_check_target(const char *target) { return kind_of(target) != NULL; }

bool verify_check(ir_builder *b, const ir_op *op) {
  return (op->operand_count == 2 && op->operands[0]->type->kind == IR_TENSOR &&
          ir_type_compatible(op->operands[0]->type, op->operands[1]->type)) ||
         ir_fail(b, HLORUN_INVALID_INPUT, "%s takes two tensors of one type", op->attrs.call.name);
}

typedef struct comparison {
  closeness closeness;
  hlorun_dtype dtype;  // of a part, if the elements are complex
  double tolerance;
  uint64_t min_ulps, max_ulps;
} comparison;

// How many floats lie between zero and this one.
static uint64_t steps_from_zero(hlorun_dtype dtype, const void *element) {
  float_format format = dtype_float_format(dtype);
  int width = format.exponent_bits + format.mantissa_bits;
  uint64_t bits = (uint64_t)dtype_load_integer(dtype_unsigned_of_size(dtype), element);
  if (dtype == HLORUN_TF32) bits >>= 31 - width;
  return bits & (((uint64_t)1 << width) - 1);
}

static uint64_t ulps_between(hlorun_dtype dtype, const void *first, const void *second) {
  double x = dtype_load_float(dtype, first), y = dtype_load_float(dtype, second);
  if (x == y || (isnan(x) && isnan(y))) return 0;
  if (!isfinite(x) || !isfinite(y)) return UINT64_MAX;
  uint64_t a = steps_from_zero(dtype, first), b = steps_from_zero(dtype, second);
  if (!signbit(x) != !signbit(y)) return a + b;
  return a > b ? a - b : b - a;
}

static bool parts_agree(const comparison *c, const void *first, const void *second) {
  if (!dtype_is_float(c->dtype))
    return dtype_load_integer(c->dtype, first) == dtype_load_integer(c->dtype, second);
  double x = dtype_load_float(c->dtype, first), y = dtype_load_float(c->dtype, second);
  if (c->closeness == EQUAL) return x == y;
  return x == y || (isnan(x) && isnan(y)) || fabs(x - y) <= c->tolerance;
}

static bool elements_agree(const comparison *c, const char *first, const char *second, int size) {
  uint64_t ulps = 0;
  for (int at = 0; at < size; at += dtype_size(c->dtype)) {
    if (c->closeness != WITHIN_ULPS && !parts_agree(c, first + at, second + at)) return false;
    uint64_t apart =
        c->closeness == WITHIN_ULPS ? ulps_between(c->dtype, first + at, second + at) : 0;
    if (apart > ulps) ulps = apart;
  }
  return c->closeness != WITHIN_ULPS || (ulps >= c->min_ulps && ulps <= c->max_ulps);
}

typedef struct {
  char text[96];
} phrase;

static phrase spell_element(hlorun_dtype dtype, const char *element) {
  phrase p;
  hlorun_dtype part = dtype_real_part(dtype);
  int digits = part == HLORUN_F64 ? 17 : 9;
  if (part != dtype) {
    (void)snprintf(p.text, sizeof p.text, "(%.*g, %.*g)", digits, dtype_load_float(part, element),
                   digits, dtype_load_float(part, element + dtype_size(part)));
  } else if (dtype_is_float(dtype)) {
    (void)snprintf(p.text, sizeof p.text, "%.*g", digits, dtype_load_float(dtype, element));
  } else {
    (void)snprintf(p.text, sizeof p.text, dtype_is_signed(dtype) ? "%" PRId64 : "%" PRIu64,
                   dtype_load_integer(dtype, element));
  }
  return p;
}

static phrase spell_demand(const comparison *c) {
  phrase p = {"are not equal"};
  if (c->closeness == WITHIN_ULPS) {
    (void)snprintf(p.text, sizeof p.text, "are not %" PRIu64 " to %" PRIu64 " ULP apart",
                   c->min_ulps, c->max_ulps);
  } else if (c->closeness == WITHIN_TOLERANCE) {
    (void)snprintf(p.text, sizeof p.text, "differ by more than %g", c->tolerance);
  }
  return p;
}

static ir_type type_of(const hlorun_tensor_info *info) {
  return (ir_type){.dtype = info->dtype,
                   .rank = info->rank,
                   .dims = info->dims,
                   .count = (int64_t)info->byte_size / dtype_size(info->dtype)};
}

hlorun_status check_compare(const check_request *request, hlorun_error *err) {
  const struct check_kind *kind = kind_of(request->target);
  const ir_attr *attrs = request->tolerances;
  const ir_type types[] = {type_of(request->types[0]), type_of(request->types[1])}, *type = types;
  if (!ir_type_equal(&types[0], &types[1]))
    return FAIL(err, HLORUN_CHECK_FAILED, request->loc, "%s: the shapes differ: %s against %s",
                kind->target, ir_type_to_name(&types[0]).text, ir_type_to_name(&types[1]).text);
  hlorun_dtype part = dtype_real_part(type->dtype);
  comparison c = {
      dtype_is_float(part) ? kind->closeness : EQUAL, part,
      ir_attr_float(ir_attr_get(attrs, "tolerance"), kind->tolerance),
      (uint64_t)ir_attr_int(ir_attr_get(attrs, "min_ulp_difference"), 0),
      (uint64_t)ir_attr_int(ir_attr_get(attrs, "max_ulp_difference"), DEFAULT_MAX_ULPS)};
  const char *x = request->data[0], *y = request->data[1];
  int size = dtype_size(type->dtype);
  int64_t wrong = 0, earliest = 0;
  for (int64_t i = 0; i < type->count; i++)
    if (!elements_agree(&c, x + i * size, y + i * size, size) && wrong++ == 0) earliest = i;
  if (wrong == 0) return HLORUN_OK;
  return FAIL(err, HLORUN_CHECK_FAILED, request->loc,
              "%s: %" PRId64 " of the %" PRId64 " elements of %s %s; the first is element %" PRId64
              ": %s against %s",
              kind->target, wrong, type->count, ir_type_to_name(type).text, spell_demand(&c).text,
              earliest, spell_element(type->dtype, x + earliest * size).text,
              spell_element(type->dtype, y + earliest * size).text);
}
