// Random shapes and lists of dimensions.
#include <math.h>

#include "random/generator.h"
#include "support/test.h"

void push(ints *list, int64_t item) {
  assert_true(list->count < MAX_RANK);
  list->at[list->count++] = item;
}

int64_t product_of(ints sizes) {
  int64_t product = 1;
  for (int i = 0; i < sizes.count; i++) product *= sizes.at[i];
  return product;
}

ints shape_of(node x) {
  ints shape = {0};
  for (int d = 0; d < x.value->type->rank; d++) push(&shape, x.value->type->dims[d]);
  return shape;
}

ints placed(ints items, ints places) {
  ints moved = items;
  for (int i = 0; i < items.count; i++) moved.at[places.at[i]] = items.at[i];
  return moved;
}

ints random_permutation(generator *g, int count) {
  ints permutation = {.count = count};
  draw_permutation(&g->dice, permutation.at, count);
  return permutation;
}

// `share` is the part of the remaining elements, as an exponent, that this dimension takes.
static int64_t random_size(generator *g, double elements, double share) {
  if (chance(g, 1)) return 0;
  if (chance(g, 10)) return 1;
  int64_t size = max_i64(1, llround(pow(elements, share)));
  if (size > 8 && chance(g, 30)) size = next_power_of_two(size) / 2;
  return size;
}

ints random_shape(generator *g, int rank, int64_t budget) {
  double elements = (double)budget / pow(16, draw_fraction(&g->dice));
  ints shape = {0};
  for (int left = rank; left > 0; left--) {
    double share = left == 1 ? 1 : (0.2 + 1.6 * draw_fraction(&g->dice)) / left;
    int64_t size = random_size(g, elements, share);
    push(&shape, size);
    elements /= (double)max_i64(size, 1);
  }
  return placed(shape, random_permutation(g, rank));
}

ints random_subset(generator *g, int count, int percent) {
  ints subset = {0};
  for (int i = 0; i < count; i++)
    if (chance(g, percent)) push(&subset, i);
  return subset;
}

ints random_places(generator *g, int count, int limit) {
  ints places = {0};
  for (int i = 0; i < limit; i++)
    if (below(g, limit - i) < count - places.count) push(&places, i);
  return places;
}
