// A 128-bit digest of bytes, at about the speed of memory. It is not cryptographic.
#ifndef HLORUN_BASE_DIGEST_H
#define HLORUN_BASE_DIGEST_H

#include "base/common.h"

typedef struct digest {
  uint64_t high, low;
} digest;

// Users store these as fingerprints, so the function must never change.
digest digest_of(const void *bytes, size_t size, uint64_t seed);

// Makes `d` stand for these bytes too.
static inline void digest_mix(digest *d, const void *bytes, size_t size) {
  digest part = digest_of(bytes, size, d->low);
  *d = (digest){d->high + part.high, part.low};
}

#endif
