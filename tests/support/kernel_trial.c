#include "support/kernel_trial.h"

#include <stdio.h>
#include <stdlib.h>

#include "support/fenced.h"
#include "support/kernel_externals.h"
#include "support/kernel_interpreter.h"
#include "support/test.h"

typedef struct outcome {
  int result;
  uint8_t data[KERNEL_DATA_SIZE], output[KERNEL_OUTPUT_SIZE];
} outcome;

// Interprets the program if there is no entry.
static void run(const kir_program *program, kernel_entry *entry, uint64_t seed, uint8_t *data,
                outcome *out) {
  fill_kernel_data(data, seed);
  memset(out->output, 0, sizeof out->output);
  uint64_t p[] = {(uintptr_t)data, (uintptr_t)out->output, seed, ~seed, hash_mix(seed, 1), 3};
  if (entry)
    out->result = entry(p[0], p[1], p[2], p[3], p[4], p[5]);
  else
    out->result = interpret_kernel(program, p, call_kernel_external);
  memcpy(out->data, data, sizeof out->data);
}

static void report(const kir_program *program, uint64_t seed, const outcome *got,
                   const outcome *wanted) {
  text_buffer text = {0};
  kir_print(&text, program);
  fputs(text.data, stderr);
  text_free(&text);
  int at = 0;
  while (at < KERNEL_OUTPUT_SIZE && got->output[at] == wanted->output[at]) at++;
  fail_msg("seed %llu differs; %d bytes of its output agree", (unsigned long long)seed, at);
}

void check_random_kernel(const kir_program *program, uint64_t seed, kernel_entry *entry) {
  static outcome got;
  static outcome wanted;
  fenced data = fenced_allocate(&(dice){seed}, KERNEL_DATA_SIZE, 1);
  run(program, NULL, seed, data.data, &wanted);
  run(program, entry, seed, data.data, &got);
  assert_true(fenced_is_intact(&data));
  fenced_free(&data);
  if (memcmp(&got, &wanted, sizeof got) != 0) report(program, seed, &got, &wanted);
}

seed_range kernel_seeds(uint64_t default_count) {
  char *seeds = getenv("KERNEL_SEEDS");
  uint64_t first = seeds ? strtoull(seeds, &seeds, 10) : 0;
  uint64_t count = seeds && *seeds == ',' ? strtoull(seeds + 1, NULL, 10) : default_count;
  return (seed_range){first, first + count};
}
