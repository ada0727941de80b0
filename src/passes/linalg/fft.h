// What the two forms of the Fourier transform share: fft.c, which works for any transform, and the
// CPU compiler's butterflies, which are faster where they apply.
#ifndef HLORUN_PASSES_LINALG_FFT_H
#define HLORUN_PASSES_LINALG_FFT_H

#include "ir/graph.h"

enum { MAX_BUTTERFLY = 31 };  // the largest prime factor that the compiler takes

typedef struct phase {
  double re, im;
} phase;

// exp(2 pi i sign k / n), for k from 0. It is exact on the axes.
phase root_of_unity(int64_t k, int64_t n, int sign);

// Sets an element of an f32 or f64 table.
static inline void put_real(hlorun_dtype dtype, void *table, int64_t i, double value) {
  if (dtype == HLORUN_F32) {
    ((float *)table)[i] = (float)value;
  } else {
    ((double *)table)[i] = value;
  }
}

#endif
