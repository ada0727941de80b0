#include "support/draw.h"

uint64_t draw_bits(dice *d) {
  d->state += 0x9E3779B97F4A7C15U;
  return hash_mix(hash_mix(hash_mix(0, d->state), 1), 2);
}

int64_t draw_between(dice *d, int64_t low, int64_t high) {
  return low + (int64_t)(draw_bits(d) % (uint64_t)(high - low + 1));
}

double draw_fraction(dice *d) { return (double)(draw_bits(d) >> 11) * 0x1p-53; }

void draw_permutation(dice *d, int64_t *items, int count) {
  for (int i = 0; i < count; i++) {
    int place = draw_below(d, i + 1);
    items[i] = i;
    items[i] = items[place];
    items[place] = i;
  }
}
