// Seeded random choices that are the same on every machine. C leaves open the order in which a
// call's arguments are evaluated, so no call may have two arguments that draw.
#ifndef HLORUN_TESTS_DRAW_H
#define HLORUN_TESTS_DRAW_H

#include "base/common.h"

typedef struct dice {
  uint64_t state;
} dice;

uint64_t draw_bits(dice *d);
int64_t draw_between(dice *d, int64_t low, int64_t high);  // both included
double draw_fraction(dice *d);                             // in [0, 1)
void draw_permutation(dice *d, int64_t *items, int count);

static inline int draw_below(dice *d, int limit) { return (int)draw_between(d, 0, limit - 1); }
static inline bool draw_percent(dice *d, int percent) { return draw_below(d, 100) < percent; }

#define DRAW_FROM(d, array) ((array)[draw_below(d, (int)COUNT_OF(array))])

#endif
