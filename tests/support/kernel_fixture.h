// Builds a kernel, and shows or runs it. Anything that goes wrong fails the test.
#ifndef HLORUN_TESTS_KERNEL_FIXTURE_H
#define HLORUN_TESTS_KERNEL_FIXTURE_H

#include "cpu/kernel/builder.h"

typedef struct kernel_fixture {
  arena memory;
  kir_builder *k;
} kernel_fixture;

// Has 32-byte registers and every op, but generates no code.
extern const kir_target complete_target;

enum { MAX_RUNNABLE_TARGETS = 3 };
// Each instruction set that this processor runs, and one that denies having whatever the builder
// can expand. Gives how many there are.
int runnable_targets(kir_target out[MAX_RUNNABLE_TARGETS]);

kir_builder *kernel_begin(kernel_fixture *f, const kir_target *target);
// Each of these finishes and verifies the kernel, and frees the fixture.
int kernel_run(kernel_fixture *f, const void *param0, const void *param1, const void *param2,
               const void *param3);
void kernel_expect_text(kernel_fixture *f, const char *expected);
// Compares the names of the ops, but for sources and RETURN. Functions are separated by "|".
void kernel_expect_ops(kernel_fixture *f, const char *label, const char *expected);

#endif
