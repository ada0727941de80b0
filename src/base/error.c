#include "base/error.h"

#include <stdio.h>
#include <string.h>

void error_set_va(hlorun_error *err, hlorun_status status, source_loc loc, const char *format,
                  va_list args) {
  if (!err) return;
  // Formatted aside, so that the arguments may quote the message that is being replaced.
  hlorun_error fresh = {.status = status, .line = loc.line, .column = loc.column};
  if (loc.line > 0) {
    (void)snprintf(fresh.message, sizeof fresh.message, "%.900s%s%u:%u: ", loc.file ? loc.file : "",
                   loc.file ? ":" : "", loc.line, loc.column);
  } else if (loc.file) {
    (void)snprintf(fresh.message, sizeof fresh.message, "%.900s: ", loc.file);
  }
  size_t used = strlen(fresh.message);
  (void)vsnprintf(fresh.message + used, sizeof fresh.message - used, format, args);
  *err = fresh;
}

void error_set(hlorun_error *err, hlorun_status status, source_loc loc, const char *format, ...) {
  va_list args;
  va_start(args, format);
  error_set_va(err, status, loc, format, args);
  va_end(args);
}
