#include <stdio.h>
#include <stdlib.h>

#include "base/digest.h"
#include "fuzz/targets.h"
#include "support/draw.h"

enum { MEMORY_CAP = 64 << 20, HEADER_SIZE = 64 };

bool fuzz_fails_allocations = true;

void fuzz_require(bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "fault: %s\n", what);
  abort();
}

// A block's size is kept in front of it.
static void *allocate(void *user_data, size_t size, size_t alignment) {
  fuzz_trial *t = user_data;
  void *block = NULL;
  if (t->until_failure > 0 && --t->until_failure == 0) return NULL;
  if (size > t->bytes_left || posix_memalign(&block, alignment, HEADER_SIZE + size) != 0)
    return NULL;
  t->bytes_left -= size;
  *(size_t *)block = size;
  return (char *)block + HEADER_SIZE;
}

static void release(void *user_data, void *memory) {
  size_t *block = (size_t *)((char *)memory - HEADER_SIZE);
  ((fuzz_trial *)user_data)->bytes_left += *block;
  free(block);
}

void fuzz_trial_start(fuzz_trial *t, hlorun_engine kind) {
  *t = (fuzz_trial){{allocate, release, t}, .bytes_left = MEMORY_CAP};
  hlorun_client_options options = {sizeof options, kind, 1, .allocator = &t->hooks};
  fuzz_require(hlorun_client_create(&options, &t->client, &t->err) == HLORUN_OK, t->err.message);
}

void fuzz_maybe_fail_allocation(fuzz_trial *t, byte_reader input, int bits) {
  dice d = {digest_of(input.at, bytes_left(&input), 0).low};
  if (!fuzz_fails_allocations || !draw_percent(&d, 20)) return;
  int scale = (int)draw_between(&d, bits - 4, bits);
  t->until_failure = (size_t)draw_between(&d, 1, 1 << scale);
}

void fuzz_trial_finish(fuzz_trial *t) {
  hlorun_client_free(t->client);
  fuzz_require(t->bytes_left == MEMORY_CAP, "memory has leaked");
}

bool fuzz_accepts(fuzz_trial *t, hlorun_status status) {
  if (status == HLORUN_OK) return true;
  fuzz_require(status != HLORUN_INTERNAL_ERROR, t->err.message);
  fuzz_require(t->err.status == status && t->err.message[0], "a failure has no message");
  t->err.status = HLORUN_OK;
  return false;
}
