#include "io/report.h"

#include <stdarg.h>
#include <stdio.h>

void io_report(hlorun_error *err, hlorun_status status, const char *path, const char *format, ...) {
  if (!err) return;
  // Formatted aside, so that the arguments may quote the message that is being replaced.
  hlorun_error fresh = {.status = status};
  int used = snprintf(fresh.message, sizeof fresh.message, "%.900s: ", path);
  va_list args;
  va_start(args, format);
  vsnprintf(fresh.message + used, sizeof fresh.message - (size_t)used, format, args);
  va_end(args);
  *err = fresh;
}
