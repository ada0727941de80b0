#include "support/program_text.h"

#include <stdlib.h>

#include "base/file.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "read/read.h"

// clang-format off
#include <setjmp.h>
#include <cmocka.h>
// clang-format on

ir_module read_text(const char *text) {
  ir_module module = {0};
  hlorun_error err;
  if (read_program(&module, text, strlen(text), "p.mlir", &err) != HLORUN_OK ||
      ir_verify_module(&module, &err) != HLORUN_OK)
    fail_msg("%s\nin: %.600s", err.message, text);
  return module;
}

hlorun_error read_failure(const char *text) {
  ir_module module = {0};
  hlorun_error err = {0};
  hlorun_status status = read_program(&module, text, strlen(text), "p.mlir", &err);
  arena_free(&module.memory);
  if (status == HLORUN_OK) fail_msg("accepted: %.600s", text);
  assert_int_equal(status, err.status);
  return err;
}

text_buffer reprint_text(const char *text) {
  ir_module module = read_text(text);
  text_buffer out = {0};
  ir_print_module(&out, &module);
  arena_free(&module.memory);
  assert_false(out.failed);
  return out;
}

text_buffer load_text(const char *path) {
  file_contents file = {0};
  hlorun_error err;
  if (file_read(path, &file, &err) != HLORUN_OK) fail_msg("%s", err.message);
  text_buffer out = {0};
  text_append_bytes(&out, file.data, file.size);
  memory_release(NULL, file.data);
  return out;
}

// From the very end of an allocation, so that a sanitizer sees any read past its end.
hlorun_error read_and_verify(const char *text, size_t size, const hlorun_allocator *hooks) {
  char *copy = malloc(size + 1);
  assert_non_null(copy);
  memcpy(copy + 1, text, size);
  ir_module module = {.memory = {.allocator = hooks}};
  hlorun_error err = {0};
  hlorun_status status = read_program(&module, copy + 1, size, "p.mlir", &err);
  free(copy);
  assert_int_equal(err.status, status);
  if (status == HLORUN_OK) {
    text_buffer printed = {.allocator = hooks};
    ir_print_module(&printed, &module);
    status = printed.failed ? HLORUN_OUT_OF_MEMORY : ir_verify_module(&module, &err);
    assert_true(status == HLORUN_OK || status == HLORUN_OUT_OF_MEMORY);
    text_free(&printed);
  }
  arena_free(&module.memory);
  err.status = status;
  return err;
}
