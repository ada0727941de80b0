// Reading and printing the programs that tests write out. Failures fail the running test.
#ifndef HLORUN_TESTS_PROGRAM_TEXT_H
#define HLORUN_TESTS_PROGRAM_TEXT_H

#include "base/text.h"
#include "ir/graph.h"

// The caller frees the module's arena. The module is verified.
ir_module read_text(const char *text);
// The error of a program that must be refused. Its file is named "p.mlir".
hlorun_error read_failure(const char *text);
// How reading ends. A program that is read must print and verify.
hlorun_error read_and_verify(const char *text, size_t size, const hlorun_allocator *hooks);
// The text as the printer writes it after reading. The caller frees it.
text_buffer reprint_text(const char *text);
// A file's contents, ending in NUL. The caller frees them.
text_buffer load_text(const char *path);

#endif
