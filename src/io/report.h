// Failures that concern a file.
#ifndef HLORUN_IO_REPORT_H
#define HLORUN_IO_REPORT_H

#include <errno.h>
#include <string.h>

#include "hlorun/types.h"

// Writes "path: message" to `err`, which may be NULL.
void io_report(hlorun_error *err, hlorun_status status, const char *path, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

#define IO_FAIL(err, status, path, ...) (io_report(err, status, path, __VA_ARGS__), (status))

#define IO_FAIL_NO_MEMORY(err, path) IO_FAIL(err, HLORUN_OUT_OF_MEMORY, path, "out of memory")

#define IO_FAIL_WITHOUT(err, path, package) \
  IO_FAIL(err, HLORUN_UNSUPPORTED, path,    \
          "this build cannot read it: install " package ", and build again")

#define IO_TRY(call)                                  \
  do {                                                \
    hlorun_status try_status_ = (call);               \
    if (try_status_ != HLORUN_OK) return try_status_; \
  } while (0)

// After a system call has failed. `action` is "read" or "write".
static inline hlorun_status io_fail_with_errno(hlorun_error *err, const char *path,
                                               const char *action) {
  int code = errno;
  hlorun_status status = code == ENOENT ? HLORUN_NOT_FOUND : HLORUN_SYSTEM_ERROR;
  return IO_FAIL(err, status, path, "cannot %s the file: %s", action, strerror(code));
}

#endif
