// Transforms many signals, one in each lane, so that butterflies need no shuffles. A block of them
// is copied into scratch memory, and stays in the cache through all its passes.
#ifndef HLORUN_CPU_LOWER_FOURIER_SWEEP_H
#define HLORUN_CPU_LOWER_FOURIER_SWEEP_H

#include "cpu/kernel/emitter.h"
#include "cpu/lower/fourier/butterfly.h"

typedef struct fourier {
  emitter e;
  arena *lasting;  // for tables
  hlorun_dtype real;
  kir_type vector;
  int64_t size;  // of a real number
  int sign;      // of the exponent
} fourier;

// Strides count complex numbers. Those of signals or of elements are 1.
typedef struct signals {
  kir_value base;
  int64_t outer_stride, signal_stride, element_stride;
} signals;

// A real signal is taken for a complex one of half its length, whose spectrum differs from its own
// by a mirror step. The spectrum has one element more.
typedef enum { NO_MIRROR, MIRROR_RESULT, MIRROR_INPUT } mirroring;

// Memory that is needed soon, and fetched while the butterflies keep the processor busy.
typedef struct lookahead {
  kir_value start;
  int64_t bytes_per_block;  // 0 for none
} lookahead;

// Mirrors and twiddles need signals whose elements are adjacent, on the side that they are next to.
typedef struct sweep {
  int64_t outer, count, length;  // `outer` times `count` signals
  signals from, to;              // which may be the same
  mirroring mirror;
  bool twiddles;  // as the first half of a transform of count * length elements
  double scale;
  lookahead ahead[2];
} sweep;

int64_t sweep_scratch(const fourier *f, int64_t length);  // for each worker
double transform_cycles(const fourier *f, int64_t count, int64_t length);
void sweep_emit(const fourier *f, const sweep *s, kir_value scratch, scratch_need need);

// The mirror step alone, from one signal of `length` elements to another, and vectorized along it.
void mirror_emit(const fourier *f, mirroring mirror, int64_t length, kir_value from, kir_value to);

#endif
