#include "cpu/lower/fourier/butterfly.h"

#include "cpu/contraction/copy.h"

complex_lanes lanes_multiply(kir_builder *k, complex_lanes a, complex_lanes b) {
  kir_value re = kir_sub(k, kir_mul_fusable(k, a.re, b.re), kir_mul(k, a.im, b.im));
  return (complex_lanes){re, kir_add(k, kir_mul_fusable(k, a.re, b.im), kir_mul(k, a.im, b.re))};
}

static kir_value constant_like(kir_builder *k, kir_value model, double value) {
  return kir_float(k, kir_type_of(k, model), value);
}

complex_lanes lanes_scale(kir_builder *k, complex_lanes a, double factor) {
  if (factor == 1) return a;
  kir_value c = constant_like(k, a.re, factor);
  return (complex_lanes){kir_mul_fusable(k, a.re, c), kir_mul_fusable(k, a.im, c)};
}

// Sets `*plus` to a + sign i b, and `*minus` to a - sign i b.
static void add_turned(kir_builder *k, int sign, complex_lanes a, complex_lanes b,
                       complex_lanes *plus, complex_lanes *minus) {
  *(sign > 0 ? plus : minus) = (complex_lanes){kir_sub(k, a.re, b.im), kir_add(k, a.im, b.re)};
  *(sign > 0 ? minus : plus) = (complex_lanes){kir_add(k, a.re, b.im), kir_sub(k, a.im, b.re)};
}

static complex_lanes rotated(kir_builder *k, complex_lanes a, phase w) {
  if (w.im == 0) return lanes_scale(k, a, w.re);
  if (w.re == 0)
    return w.im > 0 ? (complex_lanes){kir_negate(k, a.im), a.re}
                    : (complex_lanes){a.im, kir_negate(k, a.re)};
  return lanes_multiply(
      k, a, (complex_lanes){constant_like(k, a.re, w.re), constant_like(k, a.re, w.im)});
}

// Opposite inputs have conjugate factors, so their sums and differences need only real ones.
static void odd_butterfly(kir_builder *k, int sign, int count, complex_lanes *x) {
  complex_lanes sums[MAX_BUTTERFLY] = {0}, differences[MAX_BUTTERFLY] = {0}, first = x[0];
  for (int j = 1; 2 * j < count; j++) {
    sums[j] = lanes_add(k, x[j], x[count - j]);
    differences[j] = lanes_subtract(k, x[j], x[count - j]);
    x[0] = lanes_add(k, x[0], sums[j]);
  }
  for (int q = 1; 2 * q < count; q++) {
    complex_lanes even = first, odd = {0};
    for (int j = 1; 2 * j < count; j++) {
      phase w = root_of_unity((int64_t)j * q, count, 1);
      even = lanes_add(k, lanes_scale(k, sums[j], w.re), even);
      complex_lanes term = lanes_scale(k, differences[j], w.im);
      odd = j == 1 ? term : lanes_add(k, term, odd);
    }
    add_turned(k, sign, even, odd, &x[q], &x[count - q]);
  }
}

static void butterfly_of_four(kir_builder *k, int sign, complex_lanes *x) {
  complex_lanes even = lanes_add(k, x[0], x[2]), odd = lanes_add(k, x[1], x[3]);
  add_turned(k, sign, lanes_subtract(k, x[0], x[2]), lanes_subtract(k, x[1], x[3]), &x[1], &x[3]);
  x[0] = lanes_add(k, even, odd);
  x[2] = lanes_subtract(k, even, odd);
}

static void butterfly_in_two_steps(kir_builder *k, int sign, int first, int second,
                                   complex_lanes *x) {
  complex_lanes middle[MAX_BUTTERFLY] = {0}, run[MAX_BUTTERFLY] = {0};
  for (int m = 0; m < second; m++) {
    for (int j = 0; j < first; j++) run[j] = x[j * second + m];
    butterfly(k, sign, first, run);
    for (int q = 0; q < first; q++)
      middle[q * second + m] =
          rotated(k, run[q], root_of_unity((int64_t)q * m, (int64_t)first * second, sign));
  }
  for (int q = 0; q < first; q++) {
    for (int m = 0; m < second; m++) run[m] = middle[q * second + m];
    butterfly(k, sign, second, run);
    for (int m = 0; m < second; m++) x[m * first + q] = run[m];
  }
}

void butterfly(kir_builder *k, int sign, int count, complex_lanes *x) {
  int factor = count % 4 == 0 ? 4 : 2;
  while (factor < count && count % factor != 0) factor++;
  if (factor < count) {
    butterfly_in_two_steps(k, sign, factor, count / factor, x);
  } else if (count == 4) {
    butterfly_of_four(k, sign, x);
  } else if (count == 2) {
    complex_lanes sum = lanes_add(k, x[0], x[1]);
    x[1] = lanes_subtract(k, x[0], x[1]);
    x[0] = sum;
  } else {
    odd_butterfly(k, sign, count, x);
  }
}

// The address of half `half` of the numbers that fill two vectors, and how many parts it has.
static int half_at(kir_type type, kir_value base, int count, int half, kir_address *out) {
  *out = kir_at(base, (int64_t)half * type.lanes * kir_element_size(type.element));
  return (int)min_i64(2 * count - half * type.lanes, type.lanes);
}

complex_lanes load_complex(kir_builder *k, kir_type type, kir_value from, int count,
                           bool backwards) {
  kir_value halves[2], parts[2];
  for (int half = 0; half < 2; half++) {
    kir_address at;
    int used = half_at(type, from, count, half, &at);
    halves[half] = used > 0 ? kir_load(k, type, KIR_MEM_NATURAL, at, used) : kir_bits(k, type, 0);
  }
  for (int part = 0; part < 2; part++) {
    uint8_t order[KIR_MAX_LANES];
    for (int i = 0; i < type.lanes; i++)
      order[i] = (uint8_t)(2 * (backwards ? type.lanes - 1 - i : i) + part);
    parts[part] = type.lanes == 1 ? halves[part] : kir_shuffle(k, halves[0], halves[1], order);
  }
  return (complex_lanes){parts[0], parts[1]};
}

void store_complex(kir_builder *k, kir_value to, complex_lanes x, int count) {
  kir_type type = kir_type_of(k, x.re);
  for (int half = 0; half < 2; half++) {
    kir_address at;
    int used = half_at(type, to, count, half, &at);
    kir_value scalar = half ? x.im : x.re;
    if (used > 0)
      kir_store(k, KIR_MEM_NATURAL, at,
                type.lanes == 1 ? scalar : interleave(k, x.re, x.im, type.lanes, half), used);
  }
}

// Within groups first, where shuffles are cheapest; then whole groups change places.
void transpose_square(kir_builder *k, kir_value *vectors) {
  kir_type type = kir_type_of(k, vectors[0]);
  if (type.lanes <= 1) return;
  int lanes = type.lanes,
      group = (int)min_i64(lanes, SHUFFLE_BYTES / kir_element_size(type.element));
  for (int i = 0; i < lanes; i += group) transpose_groups(k, vectors + i, group);
  for (int bit = group; bit < lanes; bit *= 2) {
    uint8_t lower[KIR_MAX_LANES], upper[KIR_MAX_LANES];
    for (int i = 0; i < lanes; i++) {
      lower[i] = (uint8_t)((i & bit ? lanes : 0) + (i & ~bit));
      upper[i] = (uint8_t)(lower[i] + bit);
    }
    for (int i = 0; i < lanes; i++) {
      if (i & bit) continue;
      kir_value a = vectors[i], b = vectors[i + bit];
      vectors[i] = kir_shuffle(k, a, b, lower);
      vectors[i + bit] = kir_shuffle(k, a, b, upper);
    }
  }
}
