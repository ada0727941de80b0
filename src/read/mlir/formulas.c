// The newest ops of StableHLO, as formulas. What is printed can then be read by older parsers too.
#include "read/mlir/site.h"

#define LN_2 0.693147180559945309417

static ir_value *scalar(ir_builder *b, hlorun_dtype dtype, double value) {
  return ir_filled(b, ir_tensor_type(b, dtype, 0, NULL), value);
}

static ir_value *mixed(ir_builder *b, ir_opcode opcode, ir_value *x, ir_value *y) {
  return mlir_apply_broadcasting(b, &(ir_attrs){.implicit = {.opcode = opcode}}, 2,
                                 (ir_value *[]){x, y});
}

static bool check_inexact(mlir_site *s) {
  dtype_kind kind = dtype_kind_of(ir_type_expressed(site_type(s, 0)));
  DEMAND(s, kind == DTYPE_FLOAT || kind == DTYPE_COMPLEX,
         "expected floating-point or complex elements, got %s", TYPE_NAME(site_type(s, 0)));
  return true;
}

static bool build_exp2(mlir_site *s) {
  CHECK(check_inexact(s));
  ir_value *two = scalar(s->b, ir_type_expressed(site_type(s, 0)), 2);
  return site_give_quantized(s, mixed(s->b, IR_POWER, two, site_expressed_operand(s, 0)));
}

// The quotient may just miss the whole number that a power of two must give.
static bool build_log2(mlir_site *s) {
  ir_builder *b = s->b;
  hlorun_dtype dtype = ir_type_expressed(site_type(s, 0));
  bool is_complex = dtype_is_complex(dtype);
  CHECK(check_inexact(s));
  ir_value *x = ir_convert(b, site_expressed_operand(s, 0), is_complex ? HLORUN_C128 : HLORUN_F64);
  ir_value *logarithm = ir_unary(b, IR_LOG, x);
  ir_value *ln_2 = scalar(b, HLORUN_F64, LN_2);
  ir_value *y = mixed(b, IR_DIVIDE, ir_unary(b, IR_REAL, logarithm), ln_2);
  if (is_complex) {
    y = ir_binary(b, IR_COMPLEX, y, mixed(b, IR_DIVIDE, ir_unary(b, IR_IMAG, logarithm), ln_2));
  } else if (dtype == HLORUN_F64) {
    ir_value *whole = ir_unary(b, IR_ROUND_NEAREST_EVEN, y);
    y = ir_select(b, ir_compare(b, IR_EQ, mixed(b, IR_POWER, scalar(b, dtype, 2), whole), x), whole,
                  y);
  }
  return site_give_quantized(s, ir_convert(b, y, dtype));
}

// Halves whose products are exact, so that it does not matter which of them an engine fuses.
static void split(ir_builder *b, ir_value *x, ir_value *halves[2]) {
  enum { LOW_BITS = 27 };
  ir_value *mask = mlir_integer(b, HLORUN_I64, -((int64_t)1 << LOW_BITS));
  ir_value *rounded = mixed(b, IR_ADD, ir_bitcast(b, x, HLORUN_I64),
                            mlir_integer(b, HLORUN_I64, 1 << (LOW_BITS - 1)));
  halves[0] = ir_bitcast(b, mixed(b, IR_AND, rounded, mask), HLORUN_F64);
  halves[1] = ir_binary(b, IR_SUBTRACT, x, halves[0]);
}

// Adds `term` to `*sum`, and gives what the rounding lost.
static ir_value *add_exactly(ir_builder *b, ir_value **sum, ir_value *term) {
  ir_value *before = *sum;
  *sum = ir_binary(b, IR_ADD, before, term);
  ir_value *taken = ir_binary(b, IR_SUBTRACT, *sum, before);
  ir_value *lost = ir_binary(b, IR_SUBTRACT, before, ir_binary(b, IR_SUBTRACT, *sum, taken));
  return ir_binary(b, IR_ADD, lost, ir_binary(b, IR_SUBTRACT, term, taken));
}

// Where the correction is zero or not finite, `plain` has the right sign, infinity or NaN.
static ir_value *compensate(ir_builder *b, ir_value *const operands[3], ir_value *plain) {
  ir_value *halves[2][2];
  split(b, operands[0], halves[0]);
  split(b, operands[1], halves[1]);
  ir_value *sum = operands[2];
  ir_value *lost = NULL;
  for (int i = 0; i < 4; i++) {
    ir_value *more =
        add_exactly(b, &sum, ir_binary(b, IR_MULTIPLY, halves[0][i / 2], halves[1][i % 2]));
    lost = i ? ir_binary(b, IR_ADD, lost, more) : more;
  }
  sum = ir_binary(b, IR_ADD, sum, lost);
  ir_value *finite = ir_unary(b, IR_IS_FINITE, sum);
  return ir_select(b, ir_binary(b, IR_AND, finite, ir_compare(b, IR_NE, sum, plain)), sum, plain);
}

// The product of narrower numbers is exact in f64.
static bool build_fma(mlir_site *s) {
  ir_builder *b = s->b;
  hlorun_dtype dtype = ir_type_expressed(site_type(s, 0));
  ir_value *operands[3];
  for (int i = 0; i < 3; i++) {
    DEMAND(s, ir_type_expressed(site_type(s, i)) == dtype, "expected operands of one element type");
    operands[i] =
        ir_convert(b, site_expressed_operand(s, i), dtype_is_float(dtype) ? HLORUN_F64 : dtype);
  }
  ir_value *plain =
      ir_binary(b, IR_ADD, ir_binary(b, IR_MULTIPLY, operands[0], operands[1]), operands[2]);
  return site_give_quantized(
      s, dtype == HLORUN_F64 ? compensate(b, operands, plain) : ir_convert(b, plain, dtype));
}

// In the weak order the zeros are equal, as are all NaNs, which come last.
static ir_value *weakly_less(ir_builder *b, ir_value *x, ir_value *y) {
  ir_value *is_number = ir_compare(b, IR_EQ, x, x);
  return ir_binary(b, IR_AND, is_number, ir_unary(b, IR_NOT, ir_compare(b, IR_GE, x, y)));
}

static bool build_compare(mlir_site *s) {
  const char *order = ir_attr_text(site_attribute(s, "compare_type"));
  if (!order || strcmp(order, "WEAKORDER") != 0) return site_append_read(s, IR_COMPARE);
  s->op.attributes = ir_attr_without(&s->m->scratch.memory, s->op.attributes, "compare_type");
  CHECK((s->op.attributes || ir_fail_no_memory(s->b)) && site_read_fields(s, IR_COMPARE));
  DEMAND(s, s->op.operand_count == 2, "expected 2 operands, got %d", s->op.operand_count);
  ir_value *less = weakly_less(s->b, site_operand(s, 0), site_operand(s, 1));
  ir_value *greater = weakly_less(s->b, site_operand(s, 1), site_operand(s, 0));
  ir_direction direction = s->attrs.compare.direction;
  ir_value *strict = direction == IR_LT || direction == IR_GE ? less : greater;
  if (direction == IR_EQ || direction == IR_NE) strict = ir_binary(s->b, IR_OR, less, greater);
  bool is_strict = direction == IR_LT || direction == IR_GT || direction == IR_NE;
  return site_give(s, is_strict ? strict : ir_unary(s->b, IR_NOT, strict));
}

const mlir_op_kind mlir_formula_kinds[] = {
    {"stablehlo.compare", build_compare, IR_VARIADIC, IR_COMPARE},
    {"stablehlo.exp2", build_exp2, 1, MLIR_NO_OPCODE},
    {"stablehlo.fma", build_fma, 3, MLIR_NO_OPCODE},
    {"stablehlo.log2", build_log2, 1, MLIR_NO_OPCODE},
    {0},
};
