#include "passes/narrow/codec.h"

hlorun_dtype narrow_storage(hlorun_dtype dtype) {
  return dtype_is_narrow(dtype) ? dtype_unsigned_of_size(dtype) : dtype;
}

hlorun_dtype narrow_widened(hlorun_dtype dtype) {
  if (!dtype_is_narrow(dtype)) return dtype;
  // The products of f8E8M0FNU would underflow in f32, and it has no zero to take them.
  if (dtype_is_float(dtype)) return dtype == HLORUN_F8E8M0FNU ? HLORUN_F64 : HLORUN_F32;
  return dtype_is_signed(dtype) ? HLORUN_I8 : HLORUN_U8;
}

static int64_t low_bits(int count) { return ((int64_t)1 << count) - 1; }

static int64_t largest_finite(float_format format) {
  int64_t all_ones = low_bits(format.exponent_bits + format.mantissa_bits);
  if (format.specials == FLOAT_IEEE) return all_ones - ((int64_t)1 << format.mantissa_bits);
  return all_ones - (format.specials == FLOAT_NAN_AT_TOP || format.specials == FLOAT_POWER_OF_TWO);
}

static term decode_float(ir_builder *b, term stored, float_format format) {
  const float_format wide = dtype_float_format(HLORUN_F32);
  formula f = {b, ir_with_dtype(b, stored->type, HLORUN_F32), false};
  if (!f.type) return NULL;
  int width = format.exponent_bits + format.mantissa_bits;
  term bits = ir_convert(b, stored, HLORUN_U32);
  term size = with_integer(b, IR_AND, bits, low_bits(width));
  term shifted = with_integer(b, IR_SHIFT_LEFT, size, wide.mantissa_bits - format.mantissa_bits);
  term x = from_bits(f, with_integer(b, IR_ADD, shifted,
                                     (int64_t)(wide.bias - format.bias) << wide.mantissa_bits));
  // No step makes a subnormal f32, which would be slow, or flushed.
  term tiny = format.specials == FLOAT_POWER_OF_TWO
                  ? number(f, exp2(-format.bias))
                  : times(f, ir_convert(b, ir_convert(b, size, HLORUN_I32), HLORUN_F32),
                          exp2(1 - format.bias - format.mantissa_bits));
  x = choose(f, integer_is(b, size, IR_LE, low_bits(format.mantissa_bits)), tiny, x);
  int64_t largest = largest_finite(format);
  if (largest < low_bits(width)) x = unless(f, integer_is(b, size, IR_GT, largest), NAN, x);
  if (format.specials == FLOAT_IEEE)
    x = unless(f, integer_is(b, size, IR_EQ, largest + 1), INFINITY, x);
  if (format.specials == FLOAT_NAN_AT_ZERO)
    x = unless(f, integer_is(b, bits, IR_EQ, (int64_t)1 << width), NAN, x);
  if (format.specials == FLOAT_POWER_OF_TWO) return x;
  return with_sign_of(f, x, from_bits(f, with_integer(b, IR_SHIFT_LEFT, bits, 31 - width)));
}

// The nearest bit pattern with no sign, as if the exponent had no upper limit.
static term round_magnitude(formula f, term x, float_format format) {
  ir_builder *b = f.b;
  float_format wide = dtype_float_format(f.type->dtype);
  int dropped = wide.mantissa_bits - format.mantissa_bits;
  term size = absolute(f, x), bits = to_bits(f, size);
  // With no stored digit, the last one is the hidden bit, which is odd.
  term odd =
      format.mantissa_bits == 0
          ? integer_like(b, bits, 1)
          : with_integer(b, IR_AND, with_integer(b, IR_SHIFT_RIGHT_LOGICAL, bits, dropped), 1);
  term raised = add(f, with_integer(b, IR_ADD, bits, low_bits(dropped - 1)), odd);
  term normal =
      with_integer(b, IR_SUBTRACT, with_integer(b, IR_SHIFT_RIGHT_LOGICAL, raised, dropped),
                   (int64_t)(wide.bias - format.bias) << format.mantissa_bits);
  if (format.specials == FLOAT_POWER_OF_TWO)
    return choose(f, is(f, size, IR_LT, exp2(1 - format.bias)),
                  ir_convert(b, is(f, size, IR_GE, 1.5 * exp2(-format.bias)),
                             dtype_unsigned_of_size(f.type->dtype)),
                  normal);
  // The last place of this number is the smallest subnormal, so adding it does the rounding.
  term anchor = number(f, exp2(dropped + 1 - format.bias));
  term subnormal = sub(f, to_bits(f, add(f, size, anchor)), to_bits(f, anchor));
  return choose(f, is(f, size, IR_LT, exp2(1 - format.bias)), subnormal, normal);
}

static term encode_float(formula f, term x, float_format format) {
  ir_builder *b = f.b;
  int width = format.exponent_bits + format.mantissa_bits;
  int64_t largest = largest_finite(format);
  term exact = round_magnitude(f, x, format);
  term size = with_integer(b, IR_MINIMUM, exact, largest + (format.specials != FLOAT_FINITE));
  term sign = with_integer(b, IR_SHIFT_RIGHT_LOGICAL, to_bits(f, x), dtype_bits(f.type->dtype) - 1);
  sign = with_integer(b, IR_SHIFT_LEFT, sign, width);
  term negative_zero = integer_like(b, size, (int64_t)1 << width);
  switch (format.specials) {
    case FLOAT_IEEE: {
      int64_t quiet_nan = largest + 1 + ((int64_t)1 << format.mantissa_bits) / 2;
      return either(f, sign, choose(f, is_nan(f, x), integer_like(b, size, quiet_nan), size));
    }
    case FLOAT_NAN_AT_TOP: return either(f, sign, size);
    case FLOAT_NAN_AT_ZERO: {
      term bits = choose(f, integer_is(b, size, IR_EQ, 0), size, either(f, sign, size));
      return choose(f, integer_is(b, size, IR_GT, largest), negative_zero, bits);
    }
    case FLOAT_FINITE: return choose(f, is_nan(f, x), negative_zero, either(f, sign, size));
    default: return choose(f, is(f, x, IR_GT, 0), size, integer_like(b, size, largest + 1));
  }
}

static term encode_integer(ir_builder *b, term x, hlorun_dtype dtype) {
  int bits = dtype_bits(dtype);
  if (dtype_is_float(x->type->dtype)) {
    int64_t largest = low_bits(bits - dtype_is_signed(dtype));
    x = with_integer(b, IR_MINIMUM, ir_convert(b, x, narrow_widened(dtype)), largest);
    if (dtype_is_signed(dtype)) x = with_integer(b, IR_MAXIMUM, x, -largest - 1);
  }
  return with_integer(b, IR_AND, ir_convert(b, x, HLORUN_U8), low_bits(bits));
}

term narrow_decode(ir_builder *b, term stored, hlorun_dtype dtype) {
  if (!stored || !dtype_is_narrow(dtype)) return stored;
  if (dtype == HLORUN_TF32) return ir_bitcast(b, stored, HLORUN_F32);
  if (dtype_is_float(dtype))
    return ir_convert(b, decode_float(b, stored, dtype_float_format(dtype)), narrow_widened(dtype));
  int unused = 8 - dtype_bits(dtype);
  if (!dtype_is_signed(dtype)) return with_integer(b, IR_AND, stored, low_bits(8 - unused));
  term at_top = with_integer(b, IR_SHIFT_LEFT, ir_convert(b, stored, HLORUN_I8), unused);
  return with_integer(b, IR_SHIFT_RIGHT_ARITHMETIC, at_top, unused);
}

term narrow_encode(ir_builder *b, term x, hlorun_dtype dtype) {
  if (!x || !dtype_is_narrow(dtype)) return x;
  if (!dtype_is_float(dtype)) return encode_integer(b, x, dtype);
  hlorun_dtype from = x->type->dtype;
  bool fits_f32 = from == HLORUN_F32 || dtype_size(from) < 4;
  x = ir_convert(b, x, fits_f32 ? HLORUN_F32 : HLORUN_F64);
  if (!x) return NULL;
  term bits = encode_float((formula){b, x->type, false}, x, dtype_float_format(dtype));
  if (dtype == HLORUN_TF32) bits = with_integer(b, IR_SHIFT_LEFT, bits, TF32_UNUSED_BITS);
  return ir_convert(b, bits, narrow_storage(dtype));
}
