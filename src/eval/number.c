#include "eval/number.h"

#include <math.h>
#include <string.h>

#define LOAD(field, wide, type) \
  for (int i = 0; i < count; i++) out[i].field = (wide)((const type *)elements)[i]
#define STORE(field, type) \
  for (int i = 0; i < count; i++) ((type *)elements)[i] = (type)numbers[i].field

void numbers_load(hlorun_dtype dtype, const void *elements, int count, number *out) {
  switch (dtype) {
    case HLORUN_BOOL: LOAD(integer, bool, uint8_t); break;
    case HLORUN_I8: LOAD(integer, int64_t, int8_t); break;
    case HLORUN_I16: LOAD(integer, int64_t, int16_t); break;
    case HLORUN_I32: LOAD(integer, int64_t, int32_t); break;
    case HLORUN_U8: LOAD(integer, int64_t, uint8_t); break;
    case HLORUN_U16: LOAD(integer, int64_t, uint16_t); break;
    case HLORUN_U32: LOAD(integer, int64_t, uint32_t); break;
    case HLORUN_I64:
    case HLORUN_U64: LOAD(integer, int64_t, int64_t); break;
    case HLORUN_F32: LOAD(real, double, float); break;
    case HLORUN_F64: LOAD(real, double, double); break;
    case HLORUN_C64: LOAD(both, double complex, float complex); break;
    case HLORUN_C128: LOAD(both, double complex, double complex); break;
    default:
      for (int64_t i = 0; i < count; i++) {
        const char *element = (const char *)elements + i * dtype_size(dtype);
        out[i] = dtype_is_float(dtype) ? (number){.real = dtype_load_float(dtype, element)}
                                       : (number){.integer = dtype_load_integer(dtype, element)};
      }
  }
}

void numbers_store(hlorun_dtype dtype, const number *numbers, int count, void *elements) {
  switch (dtype) {
    case HLORUN_BOOL: STORE(integer, bool); break;
    case HLORUN_I8:
    case HLORUN_U8: STORE(integer, uint8_t); break;
    case HLORUN_I16:
    case HLORUN_U16: STORE(integer, uint16_t); break;
    case HLORUN_I32:
    case HLORUN_U32: STORE(integer, uint32_t); break;
    case HLORUN_I64:
    case HLORUN_U64: STORE(integer, int64_t); break;
    case HLORUN_F32: STORE(real, float); break;
    case HLORUN_F64: STORE(real, double); break;
    case HLORUN_C64: STORE(both, float complex); break;
    case HLORUN_C128: STORE(both, double complex); break;
    default:
      for (int64_t i = 0; i < count; i++) {
        char *element = (char *)elements + i * dtype_size(dtype);
        if (dtype_is_float(dtype)) {
          dtype_store_float(dtype, element, numbers[i].real);
        } else {
          dtype_store_integer(dtype, element, numbers[i].integer);
        }
      }
  }
}

// For a type narrower than double, the bits that double cannot hold are folded into one, so that
// the rounding on storing is the only one.
static double integer_to_real(int64_t x, bool is_signed, hlorun_dtype to) {
  bool negative = is_signed && x < 0;
  uint64_t magnitude = negative ? -(uint64_t)x : (uint64_t)x;
  if (to != HLORUN_F64 && to != HLORUN_C128 && magnitude >> 53 && magnitude & 0x7FF)
    magnitude = (magnitude & ~UINT64_C(0x7FF)) | 0x800;
  return negative ? -(double)magnitude : (double)magnitude;
}

static int64_t real_to_integer(double x, dtype_kind kind, int bits) {
  if (kind == DTYPE_BOOL) return x != 0;
  if (isnan(x)) return 0;
  uint64_t half_range = UINT64_C(1) << (bits - 1);
  if (kind == DTYPE_UNSIGNED) {
    if (x <= 0) return 0;
    return x >= 2 * (double)half_range ? -1 : (int64_t)(uint64_t)x;
  }
  if (x >= (double)half_range) return (int64_t)(half_range - 1);
  return x <= -(double)half_range ? (int64_t)-half_range : (int64_t)x;
}

static void numbers_convert(hlorun_dtype from, hlorun_dtype to, number *x, int count) {
  dtype_kind source = dtype_kind_of(from);
  dtype_kind target = dtype_kind_of(to);
  bool from_integer = source != DTYPE_FLOAT && source != DTYPE_COMPLEX;
  bool to_integer = target != DTYPE_FLOAT && target != DTYPE_COMPLEX;
  if (source == target || (from_integer && to_integer)) return;
  int bits = dtype_bits(to);
  for (int i = 0; i < count; i++) {
    // `real` is also the real part of `both`.
    if (from_integer) x[i].real = integer_to_real(x[i].integer, source == DTYPE_SIGNED, to);
    if (to_integer) x[i].integer = real_to_integer(x[i].real, target, bits);
    if (target == DTYPE_COMPLEX) x[i].both = make_complex(x[i].real, 0);
  }
}

void elements_convert(hlorun_dtype from, const void *source, hlorun_dtype to, void *target,
                      int64_t count) {
  int64_t source_size = dtype_size(from);
  int64_t target_size = dtype_size(to);
  if (from == to) {
    if (count > 0) memmove(target, source, (size_t)(count * source_size));
    return;
  }
  number batch[NUMBER_BATCH];
  for (int64_t done = 0; done < count; done += NUMBER_BATCH) {
    int n = (int)min_i64(count - done, NUMBER_BATCH);
    numbers_load(from, (const char *)source + done * source_size, n, batch);
    numbers_convert(from, to, batch, n);
    numbers_store(to, batch, n, (char *)target + done * target_size);
  }
}

static int64_t load_integer(hlorun_dtype dtype, const void *elements, int64_t position) {
  return dtype_load_integer(dtype, (const char *)elements + position * dtype_size(dtype));
}

int64_t element_index(hlorun_dtype dtype, const void *elements, int64_t position) {
  int64_t index = load_integer(dtype, elements, position);
  return dtype == HLORUN_U64 && index < 0 ? INT64_MAX : index;
}

int64_t element_order_key(hlorun_dtype dtype, const void *elements, int64_t position) {
  if (dtype_is_float(dtype) && dtype_is_narrow(dtype)) {
    double wide = dtype_load_float(dtype, (const char *)elements + position * dtype_size(dtype));
    return element_order_key(HLORUN_F64, &wide, 0);
  }
  if (dtype_is_float(dtype))
    return float_order_key(load_integer(dtype_of_bits(dtype), elements, position));
  int64_t value = load_integer(dtype, elements, position);
  return dtype == HLORUN_U64 ? value ^ INT64_MIN : value;
}

hlorun_dtype dtype_of_bits(hlorun_dtype dtype) {
  switch (dtype_size(dtype)) {
    case 1: return HLORUN_I8;
    case 2: return HLORUN_I16;
    case 4: return HLORUN_I32;
    default: return HLORUN_I64;
  }
}
