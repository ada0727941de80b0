#include "read/read.h"

#include <string.h>

#include "read/call_graph.h"
#include "read/mlir_text/mlir_text.h"

#define EXPORT_AS_TEXT "export StableHLO text, as jax.jit(f).lower(*args).as_text() does"

enum { SNIFFED_SIZE = 256 };

static const struct {
  const char *magic;
  hlorun_status status;
  const char *message;
} other_formats[] = {
    {"ML\xEFR", HLORUN_UNSUPPORTED, "MLIR bytecode is not supported yet; " EXPORT_AS_TEXT},
    {"HloModule", HLORUN_UNSUPPORTED, "HLO text is not supported yet; " EXPORT_AS_TEXT},
    {"\x93NUMPY", HLORUN_INVALID_INPUT, "this is a NumPy array, not a program; " EXPORT_AS_TEXT},
    {"\xFF\xFE", HLORUN_INVALID_INPUT, "the text is in UTF-16; save it as UTF-8"},
    {"\xFE\xFF", HLORUN_INVALID_INPUT, "the text is in UTF-16; save it as UTF-8"},
};

static bool starts_with(const char *bytes, size_t size, const char *prefix) {
  return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static bool looks_binary(const char *bytes, size_t size) {
  for (size_t i = 0; i < size && i < SNIFFED_SIZE; i++)
    if ((unsigned char)bytes[i] < '\t') return true;
  return false;
}

static hlorun_status check_is_text(const char *bytes, size_t size, source_loc file,
                                   hlorun_error *err) {
  if (size == 0) return FAIL(err, HLORUN_INVALID_INPUT, file, "the program is empty");
  for (size_t i = 0; i < COUNT_OF(other_formats); i++)
    if (starts_with(bytes, size, other_formats[i].magic))
      return FAIL(err, other_formats[i].status, file, "%s", other_formats[i].message);
  if (looks_binary(bytes, size))
    return FAIL(err, HLORUN_INVALID_INPUT, file,
                "this is binary data, not MLIR text; " EXPORT_AS_TEXT);
  return HLORUN_OK;
}

hlorun_status read_program(ir_module *module, const void *bytes, size_t size, const char *file_name,
                           hlorun_error *err) {
  static const char byte_order_mark[] = "\xEF\xBB\xBF";
  const char *text = bytes;
  if (starts_with(text, size, byte_order_mark)) {
    text += strlen(byte_order_mark);
    size -= strlen(byte_order_mark);
  }
  // A C caller may well count a string's final NUL.
  if (size > 0 && text[size - 1] == '\0') size--;
  TRY(check_is_text(text, size, (source_loc){.file = file_name}, err));
  const char *file =
      file_name ? arena_copy_string(&module->memory, file_name, strlen(file_name)) : NULL;
  if (file_name && !file) return FAIL_NO_MEMORY(err);
  TRY(read_mlir_text(module, text, size, (source_loc){.file = file}, err));
  return check_call_graph(module, err);
}
