// Each lane has a state, which every word changes reversibly, and the sum of its states so far. Two
// inputs that bring the state back together still differ in the sum.
#include "base/digest.h"

enum { LANES = 4, STRIPE = LANES * sizeof(uint64_t) };

typedef struct lanes {
  uint64_t state[LANES], sum[LANES];
} lanes;

static inline uint64_t scramble(uint64_t word) {
  word *= 0xD6E8FEB86659FD93U;
  return word ^ word >> 32;
}

static inline void absorb(lanes *l, const unsigned char *stripe) {
#pragma GCC unroll 4
  for (int i = 0; i < LANES; i++) {
    uint64_t word = 0;
    memcpy(&word, stripe + i * sizeof word, sizeof word);
    l->state[i] = scramble(l->state[i] + scramble(word));
    l->sum[i] += l->state[i];
  }
}

// A step of a Feistel network, so that each word reaches both halves.
static digest fold(digest d, uint64_t word) {
  d.low += scramble(scramble(d.high ^ word));
  d.high += scramble(scramble(d.low));
  return d;
}

digest digest_of(const void *bytes, size_t size, uint64_t seed) {
  lanes l = {.state = {1, 2, 3, 4}};
  const unsigned char *next = bytes;
  size_t left = size;
  for (; left >= STRIPE; left -= STRIPE, next += STRIPE) absorb(&l, next);
  unsigned char last[STRIPE] = {0};
  if (left > 0) memcpy(last, next, left);
  absorb(&l, last);
  digest d = {seed, size};
  for (int i = 0; i < LANES; i++) d = fold(fold(d, l.state[i]), l.sum[i]);
  return d;
}
