// Fourier transforms as a few matrix products, for all that the CPU compiler does not take whole.
//
// A length is split into small radices, and each radix is one pass: a batch of real matrices that
// hold a dense transform together with its twiddle factors. So every radix runs on the same tiles
// as any other product. A length with a large prime factor becomes a convolution (Bluestein).
//
// A signal has the shape [outer, parts, length, inner]. Its parts are the real and the imaginary
// one, or the real one alone.
#include "passes/linalg/fft.h"

#include <math.h>

#include "passes/linalg/linalg.h"

enum { PARTS = 1, ALONG = 2, INNER = 3 };
enum { BEST_RADIX = 16, MAX_SINGLE_PASS = 32, MAX_PRIME = 127, MAX_FACTORS = 48 };

// A signal that is shorter than `length` continues with zeros.
typedef struct transform {
  int64_t length;
  int sign;  // of the exponent
  double scale;
  int64_t kept;  // the first so many outputs are wanted,
  int parts;     // and so many parts of them
} transform;

// Reduction in integers keeps the angle small, and so accurate.
phase root_of_unity(int64_t k, int64_t n, int sign) {
  k %= n;
  int64_t quarters = (8 * k + n) / (2 * n);
  double angle = M_PI_2 * ((double)(4 * k - quarters * n) / (double)n);
  double c = cos(angle), s = sin(angle);
  const phase turned[] = {{c, s}, {-s, c}, {-c, -s}, {s, -c}};
  return (phase){turned[quarters % 4].re, sign * turned[quarters % 4].im};
}

// A constant that is being filled.
typedef struct table {
  const ir_type *type;
  void *data;
} table;

static table new_table(ir_builder *b, hlorun_dtype dtype, int rank, const int64_t *dims) {
  const ir_type *type = ir_tensor_type(b, dtype, rank, dims);
  return (table){type, type ? ir_allocate(b, (size_t)ir_type_bytes(type), 1) : NULL};
}

static void put(table t, int64_t i, double value) { put_real(t.type->dtype, t.data, i, value); }

static array finish_table(ir_builder *b, table t) { return ir_constant(b, t.type, t.data, false); }

// Multiplies complex numbers whose two parts lie along dimension `d`.
static array rotate(ir_builder *b, array x, array by, int d) {
  array is_real = holds(b, positions(b, d, 2), IR_EQ, position(b, 0));
  array signs = pick(b, is_real, scalar(b, dtype_of(x), 1), scalar(b, dtype_of(x), -1));
  array straight = combine(b, IR_MULTIPLY, x, part_at(b, by, d, 0));
  array crossed = combine(b, IR_MULTIPLY, reversed(b, x, d), signs);
  return minus_product(b, straight, crossed, part_at(b, by, d, 1));
}

// ---- Lengths with small factors ----

typedef struct radices {
  int count;
  int64_t items[MAX_FACTORS];
} radices;

static void sort_ascending(radices *list) {
  for (int i = 1; i < list->count; i++)
    for (int j = i; j > 0 && list->items[j - 1] > list->items[j]; j--) {
      int64_t moved = list->items[j];
      list->items[j] = list->items[j - 1];
      list->items[j - 1] = moved;
    }
}

// False if a factor is too large. The last radix fills a vector where it can, since it is the width
// of the pass before it. Rising order keeps all tables about as small as the signal.
static bool choose_radices(int64_t length, radices *out) {
  *out = (radices){1, {length}};
  if (length <= MAX_SINGLE_PASS) return true;
  radices primes = {0};
  int64_t rest = length, last = 1;
  for (int64_t p = 2; p <= MAX_PRIME; p++)
    for (; rest % p == 0; rest /= p) primes.items[primes.count++] = p;
  if (rest > 1) return false;
  for (int i = primes.count - 1; i >= 0 && last < BEST_RADIX - 1; i--) {
    if (last > 1 && last * primes.items[i] > MAX_SINGLE_PASS) continue;
    last *= primes.items[i];
    primes.items[i] = 1;
  }
  out->count = 0;
  for (int64_t covered = last; covered < length; covered *= BEST_RADIX)
    out->items[out->count++] = 1;
  for (int i = primes.count - 1; i >= 0; i--) {
    out->items[0] *= primes.items[i];
    sort_ascending(out);
  }
  radices spread = *out;
  *out = (radices){1, {last}};
  for (int i = 0; i < spread.count; i++)
    if (spread.items[i] > 1) out->items[out->count++] = spread.items[i];
  sort_ascending(out);
  return true;
}

// Before a pass, the signal is `done` blocks, one for each frequency of the transforms so far.
typedef struct pass {
  transform whole;
  radices earlier;
  int64_t done, radix;
  int64_t taps;  // inputs of each butterfly that are not known to be zeros
  int parts;     // of the input
} pass;

// Blocks lie in the order of their frequencies' reversed digits.
static int64_t frequency_of(const pass *p, int64_t block) {
  int64_t frequency = 0;
  for (int i = p->earlier.count - 1; i >= 0; block /= p->earlier.items[i--])
    frequency = frequency * p->earlier.items[i] + block % p->earlier.items[i];
  return frequency;
}

// Sets the rows for the real and, unless negative, the imaginary part of an output of a butterfly.
static void put_output(table t, const pass *p, const int64_t rows[2], int64_t frequency,
                       int64_t period, double scale) {
  int64_t width = p->parts * p->taps;
  for (int64_t j = 0; j < p->taps; j++) {
    phase w = root_of_unity(j * frequency, period, p->whole.sign);
    const double by_part[2][2] = {{w.re, -w.im}, {w.im, w.re}};
    for (int to = 0; to < 2 && rows[to] >= 0; to++)
      for (int from = 0; from < p->parts; from++)
        put(t, rows[to] * width + from * p->taps + j, by_part[to][from] * scale);
  }
}

// Multiplies x, of the shape [outer, done, parts * taps, rest], by a matrix for each block.
static array early_pass(ir_builder *b, const pass *p, array x) {
  int64_t height = 2 * p->radix, width = p->parts * p->taps;
  table t = new_table(b, dtype_of(x), DIMS(p->done, height, width));
  for (int64_t block = 0; t.data && block < p->done; block++)
    for (int64_t q = 0; q < p->radix; q++) {
      int64_t row = block * height + 2 * q;
      put_output(t, p, (int64_t[]){row, row + 1}, frequency_of(p, block) + p->done * q,
                 p->done * p->radix, 1);
    }
  array matrices = ir_broadcast(b, finish_table(b, t), DIMS(extent(x, 0), p->done, height, width),
                                (ir_ints){DIMS(1, 2, 3)});
  return contract(b, 2, matrices, 3, x, 2);
}

// A matrix for each block would be many times the size of the signal by the last pass. So its
// twiddle factors are applied apart, while the blocks are put in order.
static array twiddle_in_order(ir_builder *b, const pass *p, array x) {
  int digits = p->earlier.count;
  int64_t outer = extent(x, 0), inner = extent(x, INNER);
  int64_t dims[MAX_FACTORS + 2] = {outer}, order[MAX_FACTORS + 2] = {0};
  for (int i = 1; i <= digits; i++) {
    dims[i] = p->earlier.items[i - 1];
    order[i] = digits + 1 - i;
  }
  dims[digits + 1] = 2 * p->radix * inner;
  order[digits + 1] = digits + 1;
  x = ir_transpose(b, ir_reshape(b, x, digits + 2, dims), (ir_ints){digits + 2, order});
  table t = new_table(b, dtype_of(x), DIMS(1, p->done, 2, p->radix));
  for (int64_t k = 0; t.data && k < p->done; k++)
    for (int64_t j = 0; j < p->radix; j++) {
      phase w = root_of_unity(j * k, p->whole.length, p->whole.sign);
      put(t, 2 * k * p->radix + j, w.re);
      put(t, (2 * k + 1) * p->radix + j, w.im);
    }
  x = rotate(b, ir_reshape(b, x, DIMS(outer, p->done, 2, p->radix, inner)), finish_table(b, t), 2);
  return ir_reshape(b, x, DIMS(outer, p->done, 2 * p->radix, inner));
}

static array last_pass(ir_builder *b, const pass *p, array x) {
  const transform *f = &p->whole;
  int64_t outer = extent(x, 0), inner = extent(x, INNER), outputs = ceil_div(f->kept, p->done);
  int64_t height = f->parts * outputs, width = p->parts * p->taps;
  if (p->done > 1) x = twiddle_in_order(b, p, x);
  table t = new_table(b, dtype_of(x), DIMS(height, width));
  for (int64_t q = 0; t.data && q < outputs; q++)
    put_output(t, p, (int64_t[]){q, f->parts == 2 ? outputs + q : -1}, q, p->radix, f->scale);
  array matrix = finish_table(b, t);
  if (p->done * inner == 1) {
    x = contract(b, 0, x, 2, matrix, 1);
  } else {
    matrix = ir_broadcast(b, matrix, DIMS(outer, height, width), (ir_ints){DIMS(1, 2)});
    x = contract(b, 1, matrix, 2, x, 2);
  }
  x = ir_reshape(b, x, DIMS(outer, f->parts, outputs * p->done, inner));
  return part(b, x, ALONG, 0, f->kept);
}

static array transform_by_radices(ir_builder *b, array x, transform f, const radices *all) {
  int64_t outer = extent(x, 0), inner = extent(x, INNER), rest = f.length / all->items[0];
  pass p = {f, *all, 1, all->items[0], ceil_div(extent(x, ALONG), rest), (int)extent(x, PARTS)};
  x = padded_to(b, x, ALONG, p.taps * rest);
  for (p.earlier.count = 0;;) {
    x = ir_reshape(b, x, DIMS(outer, p.done, p.parts * p.taps, rest * inner));
    if (p.earlier.count + 1 == all->count) return last_pass(b, &p, x);
    x = early_pass(b, &p, x);
    p.done *= p.radix;
    p.taps = p.radix = all->items[++p.earlier.count];
    p.parts = 2;
    rest /= p.radix;
  }
}

// ---- Any length ----

static array transform_signal(ir_builder *b, array x, transform f);

// exp(pi i sign j^2 / length) at each j below `ahead`, and at the `behind` places that come before
// 0 in a circle of `size`; zeros between them.
static array chirp(ir_builder *b, hlorun_dtype dtype, transform f, int64_t size, int64_t ahead,
                   int64_t behind) {
  table t = new_table(b, dtype, DIMS(1, 2, size, 1));
  int64_t square = 0;  // modulo the period
  for (int64_t j = 0; t.data && j < max_i64(ahead, behind + 1); j++) {
    phase w = root_of_unity(square, 2 * f.length, f.sign);
    const int64_t places[] = {j < ahead ? j : -1, j > 0 && j <= behind ? size - j : -1};
    for (int i = 0; i < 2; i++) {
      if (places[i] < 0) continue;
      put(t, places[i], w.re);
      put(t, size + places[i], w.im);
    }
    square = (square + 2 * j + 1) % (2 * f.length);
  }
  return finish_table(b, t);
}

// The next of 4, 5, 6 or 7 times a power of two.
static int64_t next_fast_length(int64_t least) {
  return round_up(least, max_i64(1, next_power_of_two(least) / 8));
}

static array transform_by_convolution(ir_builder *b, array x, transform f) {
  hlorun_dtype dtype = dtype_of(x);
  int64_t given = extent(x, ALONG), size = next_fast_length(given + f.kept - 1);
  transform opposite = {.length = f.length, .sign = -f.sign};
  array filter = transform_signal(b, chirp(b, HLORUN_F64, opposite, size, f.kept, given - 1),
                                  (transform){size, -1, f.scale / (double)size, size, 2});
  x = rotate(b, padded_to(b, x, PARTS, 2), chirp(b, dtype, f, given, given, 0), PARTS);
  x = transform_signal(b, x, (transform){size, -1, 1, size, 2});
  x = rotate(b, x, ir_convert(b, filter, dtype), PARTS);
  x = transform_signal(b, x, (transform){size, 1, 1, f.kept, 2});
  return part(b, rotate(b, x, chirp(b, dtype, f, f.kept, f.kept, 0), PARTS), PARTS, 0, f.parts);
}

static array transform_signal(ir_builder *b, array x, transform f) {
  radices all;
  if (!x) return NULL;
  return choose_radices(f.length, &all) ? transform_by_radices(b, x, f, &all)
                                        : transform_by_convolution(b, x, f);
}

// ---- The op ----

// Each frequency of a real signal stands for its mirror image too, unless it is its own.
static array weigh_half_spectrum(ir_builder *b, array x, int64_t length) {
  table t = new_table(b, dtype_of(x), DIMS(1, 1, extent(x, ALONG)));
  for (int64_t k = 0; t.data && k < extent(x, ALONG); k++) put(t, k, 2 * k % length == 0 ? 1 : 2);
  return combine(b, IR_MULTIPLY, x, finish_table(b, t));
}

// Transforms dimension `d` of each part, whose sizes `dims` holds before and after.
static void transform_dimension(ir_builder *b, array parts[2], int rank, int64_t *dims, int d,
                                transform f) {
  int64_t outer = 1, inner = 1;
  for (int i = 0; i < rank; i++) *(i < d ? &outer : &inner) *= i == d ? 1 : dims[i];
  int count = parts[1] ? 2 : 1;
  for (int i = 0; i < count; i++)
    parts[i] = ir_reshape(b, parts[i], DIMS(outer, 1, dims[d], inner));
  array x = joined(b, PARTS, count, parts);
  x = transform_signal(b, f.parts == 1 ? weigh_half_spectrum(b, x, f.length) : x, f);
  dims[d] = f.kept;
  for (int i = 0; i < 2; i++)
    parts[i] = i < f.parts ? ir_reshape(b, part_at(b, x, PARTS, i), rank, dims) : NULL;
}

// A tiny transform is better off as a product in registers.
static bool suits_butterflies(const decomposing *d) {
  enum { MIN_ELEMENTS = 33 };
  const ir_type *operand = d->operands[0]->type, *result = d->result_types[0];
  ir_fft_type kind = d->op->attrs.fft.type;
  const ir_type *signal = kind == IR_FFT_INVERSE_REAL ? result : operand;
  if (signal->count < MIN_ELEMENTS || operand->count == 0 || d->op->attrs.fft.length.count == 0 ||
      dtype_bits(dtype_real_part(signal->dtype)) < 32 ||
      dtype_real_part(operand->dtype) != dtype_real_part(result->dtype) ||
      (dtype_is_float(signal->dtype) && signal->dims[signal->rank - 1] % 2 != 0))
    return false;
  for (int i = 1; i <= d->op->attrs.fft.length.count; i++) {
    int64_t rest = signal->dims[signal->rank - i];
    for (int p = 2; p <= MAX_BUTTERFLY; p++)
      while (rest % p == 0) rest /= p;
    if (rest > 1) return false;
  }
  return true;
}

void decompose_fft(const decomposing *d) {
  if (d->for_compiler && suits_butterflies(d)) {
    decompose_keep(d);
    return;
  }
  ir_builder *b = d->b;
  const ir_type *type = d->result_types[0];
  array x = widened(b, d->operands[0]);
  if (!x || x->type->count == 0 || type->count == 0) {
    d->results[0] = ir_filled(b, type, 0);
    return;
  }
  ir_fft_type kind = d->op->attrs.fft.type;
  ir_ints lengths = d->op->attrs.fft.length;
  bool inverse = kind == IR_FFT_INVERSE || kind == IR_FFT_INVERSE_REAL;
  int64_t dims[IR_MAX_RANK];
  for (int i = 0; i < type->rank; i++) dims[i] = extent(x, i);
  array parts[2] = {real_part(b, x), holds_complex(x) ? ir_unary(b, IR_IMAG, x) : NULL};
  // The last dimension is the one that may be real: it goes first on the way there, and last back.
  for (int step = 0; step < lengths.count; step++) {
    int along = inverse ? type->rank - lengths.count + step : type->rank - 1 - step;
    bool to_real = kind == IR_FFT_INVERSE_REAL && along == type->rank - 1;
    int64_t length = inverse ? type->dims[along] : dims[along];
    transform_dimension(b, parts, type->rank, dims, along,
                        (transform){length, inverse ? 1 : -1, inverse ? 1 / (double)length : 1,
                                    type->dims[along], to_real ? 1 : 2});
  }
  x = parts[1] ? ir_binary(b, IR_COMPLEX, parts[0], parts[1]) : parts[0];
  d->results[0] = ir_convert(b, x, type->dtype);
}
