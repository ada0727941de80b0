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

// After a system call has failed. `action` is "read" or "write".
static inline hlorun_status io_fail_with_errno(hlorun_error *err, const char *path,
                                               const char *action) {
  int code = errno;
  hlorun_status status = code == ENOENT ? HLORUN_NOT_FOUND : HLORUN_SYSTEM_ERROR;
  return IO_FAIL(err, status, path, "cannot %s the file: %s", action, strerror(code));
}

#endif
