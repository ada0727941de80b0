// What the fuzzers do with an input. A fault aborts, so that libFuzzer keeps the input.
#ifndef HLORUN_TESTS_FUZZ_TARGETS_H
#define HLORUN_TESTS_FUZZ_TARGETS_H

#include "base/byte_reader.h"
#include "hlorun/hlorun.h"

// One input's client. Its memory is capped, so that an input may ask for any amount.
typedef struct fuzz_trial {
  hlorun_allocator hooks;
  size_t bytes_left;
  size_t until_failure;  // counts down to an allocation that fails; 0 for none
  hlorun_client *client;
  hlorun_error err;
} fuzz_trial;

void fuzz_trial_start(fuzz_trial *t, hlorun_engine kind);
void fuzz_trial_finish(fuzz_trial *t);  // all memory must be back
// For one input in five, chooses an allocation below 2^`bits` to fail.
void fuzz_maybe_fail_allocation(fuzz_trial *t, byte_reader input, int bits);
extern bool fuzz_fails_allocations;
// True for HLORUN_OK. A failure must have a message, and must not be an internal error.
bool fuzz_accepts(fuzz_trial *t, hlorun_status status);
void fuzz_require(bool holds, const char *what);

// Each gives whether the input was accepted to the end.
typedef bool fuzz_target(byte_reader input);
fuzz_target *fuzz_find_target(const char *name);  // or NULL

bool fuzz_compile_and_run(byte_reader input);

#endif
