// Reporting failures to the caller.
#ifndef HLORUN_BASE_ERROR_H
#define HLORUN_BASE_ERROR_H

#include <stdarg.h>

#include "base/common.h"
#include "hlorun/types.h"

// A place in a file. `file` may be NULL, and `line` is 0 where there is no place.
typedef struct source_loc {
  const char *file;
  uint32_t line, column;
} source_loc;

#define NO_LOC ((source_loc){NULL, 0, 0})

#define TRY(call)                                     \
  do {                                                \
    hlorun_status try_status_ = (call);               \
    if (try_status_ != HLORUN_OK) return try_status_; \
  } while (0)

// Writes "file:line:column: message" to `err`, which may be NULL.
void error_set(hlorun_error *err, hlorun_status status, source_loc loc, const char *format, ...)
    PRINTF_LIKE(4, 5);
void error_set_va(hlorun_error *err, hlorun_status status, source_loc loc, const char *format,
                  va_list args) PRINTF_LIKE(4, 0);

// Fills `err` and gives `status`. A macro, so that static analysis sees which status comes back.
#define FAIL(err, status, loc, ...) (error_set(err, status, loc, __VA_ARGS__), (status))
#define FAIL_NO_MEMORY(err) FAIL(err, HLORUN_OUT_OF_MEMORY, NO_LOC, "out of memory")

#endif
