// Complex numbers in kernel IR, and short Fourier transforms of them in registers.
#ifndef HLORUN_CPU_LOWER_FOURIER_BUTTERFLY_H
#define HLORUN_CPU_LOWER_FOURIER_BUTTERFLY_H

#include "cpu/kernel/builder.h"
#include "passes/linalg/fft.h"

typedef struct complex_lanes {
  kir_value re, im;
} complex_lanes;

static inline complex_lanes lanes_add(kir_builder *k, complex_lanes a, complex_lanes b) {
  return (complex_lanes){kir_add(k, a.re, b.re), kir_add(k, a.im, b.im)};
}
static inline complex_lanes lanes_subtract(kir_builder *k, complex_lanes a, complex_lanes b) {
  return (complex_lanes){kir_sub(k, a.re, b.re), kir_sub(k, a.im, b.im)};
}
complex_lanes lanes_multiply(kir_builder *k, complex_lanes a, complex_lanes b);
complex_lanes lanes_scale(kir_builder *k, complex_lanes a, double factor);  // fuses into a sum

// Transforms `count` numbers in place; at most MAX_BUTTERFLY.
void butterfly(kir_builder *k, int sign, int count, complex_lanes *x);

// Moves between memory, where the parts alternate, and the first `count` lanes. With `backwards`,
// all lanes are loaded, in reverse order.
complex_lanes load_complex(kir_builder *k, kir_type type, kir_value from, int count,
                           bool backwards);
void store_complex(kir_builder *k, kir_value to, complex_lanes x, int count);

// Transposes as many vectors as each has lanes.
void transpose_square(kir_builder *k, kir_value *vectors);

#endif
