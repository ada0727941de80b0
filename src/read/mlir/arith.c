// The arith dialect. Its integers have no sign: each op says how it takes them.
#include "read/mlir/site.h"

static ir_value *as_unsigned(ir_builder *b, ir_value *x) {
  for (hlorun_dtype dtype = 0; dtype_is_signed(x->type->dtype) && (int)dtype < DTYPE_COUNT; dtype++)
    if (dtype_kind_of(dtype) == DTYPE_UNSIGNED && dtype_bits(dtype) == dtype_bits(x->type->dtype))
      return ir_convert(b, x, dtype);
  return x;
}

// A signed i1 is 0 or -1.
static ir_value *as_signed(ir_builder *b, ir_value *x) {
  return x->type->dtype == HLORUN_BOOL ? ir_unary(b, IR_NEGATE, ir_convert(b, x, HLORUN_I8)) : x;
}

// To i1 it keeps the lowest bit, where convert would ask whether any is set.
static ir_value *truncated(ir_builder *b, ir_value *x, hlorun_dtype dtype) {
  if (x && dtype == HLORUN_BOOL)
    x = ir_binary(b, IR_AND, x, ir_convert(b, ir_compare(b, IR_EQ, x, x), x->type->dtype));
  return ir_convert(b, x, dtype);
}

static bool build_constant(mlir_site *s) {
  const ir_attr *value = NULL;
  ir_value *constant = NULL;
  return site_require(s, "value", &value) && mlir_scalar_constant(s, value, &constant) &&
         site_give(s, constant);
}

static bool build_same(mlir_site *s) {
  return site_give(s,
                   ir_apply(s->b, s->kind->opcode, s->op.operand_count, s->op.operands, s->attrs));
}

static bool build_signed(mlir_site *s) {
  if (site_type(s, 0)->dtype != HLORUN_BOOL) return build_same(s);
  ir_value *x = as_signed(s->b, site_operand(s, 0)), *y = as_signed(s->b, site_operand(s, 1));
  return site_give(s, truncated(s->b, ir_binary(s->b, s->kind->opcode, x, y), HLORUN_BOOL));
}

static bool build_unsigned(mlir_site *s) {
  ir_value *x = as_unsigned(s->b, site_operand(s, 0));
  return site_give(
      s,
      ir_convert(s->b, ir_binary(s->b, s->kind->opcode, x, as_unsigned(s->b, site_operand(s, 1))),
                 site_type(s, 0)->dtype));
}

// A quotient that was cut toward zero moves by one where it is inexact and has the sign that
// rounds the other way. The kind's opcode adds or subtracts that.
static bool build_rounded_division(mlir_site *s) {
  ir_builder *b = s->b;
  ir_value *x = site_operand(s, 0);
  ir_value *y = site_operand(s, 1);
  ir_value *remainder = ir_unary(b, IR_SIGN, ir_binary(b, IR_REMAINDER, x, y));
  ir_value *sign = ir_binary(b, IR_MULTIPLY, remainder, ir_unary(b, IR_SIGN, y));
  ir_value *moves = ir_compare(b, s->kind->opcode == IR_ADD ? IR_GT : IR_LT, sign,
                               ir_binary(b, IR_SUBTRACT, x, x));
  ir_value *step = ir_convert(b, moves, x->type->dtype);
  return site_give(s, ir_binary(b, s->kind->opcode, ir_binary(b, IR_DIVIDE, x, y), step));
}

// A predicate is its name in text, and its number in the generic form.
static bool read_predicate(mlir_site *s, const char *const *names, int count, const char **out) {
  const ir_attr *attr = NULL;
  CHECK(site_require(s, "predicate", &attr));
  int64_t index = ir_attr_int(attr, -1);
  for (int i = 0; ir_attr_text(attr) && i < count; i++)
    if (strcmp(attr->text, names[i]) == 0) index = i;
  DEMAND_AT(s, attr, index >= 0 && index < count, "unknown predicate");
  *out = names[index];
  return true;
}

// From the last two letters of a predicate.
static ir_direction direction_of(const char *predicate) {
  const char *end = predicate + strlen(predicate) - 2;
  ir_direction direction = IR_EQ;
  while (direction < IR_LT && ((ir_direction_name(direction)[0] | ' ') != end[0] ||
                               (ir_direction_name(direction)[1] | ' ') != end[1]))
    direction++;
  return direction;
}

static bool build_compare_integers(mlir_site *s) {
  static const char *const names[] = {"eq",  "ne",  "slt", "sle", "sgt",
                                      "sge", "ult", "ule", "ugt", "uge"};
  const char *name = NULL;
  CHECK(read_predicate(s, names, COUNT_OF(names), &name));
  ir_value *sides[2];
  for (int i = 0; i < 2; i++)
    sides[i] = (name[0] == 'u' ? as_unsigned : as_signed)(s->b, site_operand(s, i));
  return site_give(s, ir_compare(s->b, direction_of(name), sides[0], sides[1]));
}

// With a NaN, the predicates that start with 'o' are false and those with 'u' are true.
static bool build_compare_floats(mlir_site *s) {
  static const char *const names[] = {"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                                      "ueq",   "ugt", "uge", "ult", "ule", "une", "uno", "true"};
  const char *name = NULL;
  CHECK(read_predicate(s, names, COUNT_OF(names), &name));
  ir_builder *b = s->b;
  ir_value *x = site_operand(s, 0);
  ir_value *y = site_operand(s, 1);
  ir_value *ordered = ir_compare(b, IR_EQ, x, x);
  ordered = ir_binary(b, IR_AND, ordered, ir_compare(b, IR_EQ, y, y));
  ir_value *unordered = ir_unary(b, IR_NOT, ordered);
  ir_value *holds = ordered;
  if (name[0] == 'f' || strcmp(name, "uno") == 0) {
    holds = unordered;
  } else if (name[0] != 't' && strcmp(name, "ord") != 0) {
    holds = ir_compare(b, direction_of(name), x, y);
  }
  bool if_nan = name[0] == 'u' || name[0] == 't';
  return site_give(
      s, if_nan ? ir_binary(b, IR_OR, holds, unordered) : ir_binary(b, IR_AND, holds, ordered));
}

static bool give_converted(mlir_site *s, ir_value *x) {
  const ir_type *type = NULL;
  return site_result_type(s, &type) && site_give(s, ir_convert(s->b, x, type->dtype));
}

static bool build_convert(mlir_site *s) {
  return give_converted(s, as_signed(s->b, site_operand(s, 0)));
}

static bool build_from_unsigned(mlir_site *s) {
  return give_converted(s, as_unsigned(s->b, site_operand(s, 0)));
}
static bool build_to_unsigned(mlir_site *s) {
  return give_converted(s, ir_convert(s->b, site_operand(s, 0), HLORUN_U64));
}

static bool build_truncate(mlir_site *s) {
  const ir_type *type = NULL;
  return site_result_type(s, &type) &&
         site_give(s, truncated(s->b, site_operand(s, 0), type->dtype));
}

static bool build_bitcast(mlir_site *s) { return site_append(s, IR_BITCAST_CONVERT); }

#define BINARY(name, build, opcode) \
  { "arith." name, build_##build, 2, IR_##opcode }
#define CAST(name, build) \
  { "arith." name, build_##build, 1, MLIR_NO_OPCODE }

const mlir_op_kind mlir_arith_kinds[] = {
    {"arith.constant", build_constant, 0, IR_CONSTANT},
    {"arith.negf", build_same, 1, IR_NEGATE},
    {"arith.select", build_same, 3, IR_SELECT},
    BINARY("addf", same, ADD),
    BINARY("addi", signed, ADD),
    BINARY("andi", same, AND),
    BINARY("ceildivsi", rounded_division, ADD),
    BINARY("cmpf", compare_floats, COMPARE),
    BINARY("cmpi", compare_integers, COMPARE),
    BINARY("divf", same, DIVIDE),
    BINARY("divsi", signed, DIVIDE),
    BINARY("divui", unsigned, DIVIDE),
    BINARY("floordivsi", rounded_division, SUBTRACT),
    BINARY("maximumf", same, MAXIMUM),
    BINARY("maxf", same, MAXIMUM),
    BINARY("maxsi", signed, MAXIMUM),
    BINARY("maxui", unsigned, MAXIMUM),
    BINARY("minimumf", same, MINIMUM),
    BINARY("minf", same, MINIMUM),
    BINARY("minsi", signed, MINIMUM),
    BINARY("minui", unsigned, MINIMUM),
    BINARY("mulf", same, MULTIPLY),
    BINARY("muli", same, MULTIPLY),
    BINARY("ori", same, OR),
    BINARY("remf", same, REMAINDER),
    BINARY("remsi", signed, REMAINDER),
    BINARY("remui", unsigned, REMAINDER),
    BINARY("shli", same, SHIFT_LEFT),
    BINARY("shrsi", same, SHIFT_RIGHT_ARITHMETIC),
    BINARY("shrui", same, SHIFT_RIGHT_LOGICAL),
    BINARY("subf", same, SUBTRACT),
    BINARY("subi", signed, SUBTRACT),
    BINARY("xori", same, XOR),
    CAST("bitcast", bitcast),
    CAST("extf", convert),
    CAST("extsi", convert),
    CAST("extui", from_unsigned),
    CAST("fptosi", convert),
    CAST("fptoui", to_unsigned),
    CAST("index_cast", convert),
    CAST("index_castui", from_unsigned),
    CAST("sitofp", convert),
    CAST("truncf", convert),
    CAST("trunci", truncate),
    CAST("uitofp", from_unsigned),
    {0},
};
