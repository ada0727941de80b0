// Elements of every type, widened so that each op is written once for each kind of number.
#ifndef HLORUN_EVAL_NUMBER_H
#define HLORUN_EVAL_NUMBER_H

#include <complex.h>

#include "ir/graph.h"

typedef union number {
  int64_t integer;  // extended as its sign says; a boolean is 0 or 1
  double real;
  double complex both;
} number;

enum { NUMBER_BATCH = 64 };  // how many to widen at a time

// A complex number is laid out as its two parts, so unlike `re + im * I` this keeps infinities.
static inline double complex make_complex(double re, double im) {
  union {
    double parts[2];
    double complex both;
  } z = {{re, im}};
  return z.both;
}

void numbers_load(hlorun_dtype dtype, const void *elements, int count, number *out);
// Rounds to nearest even, or wraps. Any integer but 0 is stored as a true boolean.
void numbers_store(hlorun_dtype dtype, const number *numbers, int count, void *elements);

// StableHLO's convert.
void elements_convert(hlorun_dtype from, const void *source, hlorun_dtype to, void *target,
                      int64_t count);

// An element of an integer tensor. One too large for int64_t gives INT64_MAX.
int64_t element_index(hlorun_dtype dtype, const void *elements, int64_t position);
// Keys of real elements compare as the elements do in the total order.
int64_t element_order_key(hlorun_dtype dtype, const void *elements, int64_t position);
// The same, from the sign-extended bits of a floating-point element.
static inline int64_t float_order_key(int64_t bits) { return bits < 0 ? bits ^ INT64_MAX : bits; }

// The signed type with a real type's size: loading through it gives an element's bits.
hlorun_dtype dtype_of_bits(hlorun_dtype dtype);

#endif
