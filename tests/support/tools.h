// Runs assemblers and compilers for tests.
#ifndef HLORUN_TESTS_TOOLS_H
#define HLORUN_TESTS_TOOLS_H

#include "base/text.h"

// Gives the first `size` bytes of code. `prefix` starts the names of the binutils to use. Anything
// that goes wrong fails the test.
void assemble(const char *prefix, const text_buffer *source, void *out, size_t size);

// Compiles with warnings as errors, and gives the handle of the loaded library, or NULL.
// $HLORUN_TEST_CC replaces the command and its first flags, which are "cc -O1".
void *compile_and_load(const char *source, const char *libraries);

#endif
