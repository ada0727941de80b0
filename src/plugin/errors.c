#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "plugin/plugin.h"

struct PJRT_Error {
  const PJRT_Error_FunctionTable *functions;
  PJRT_Error_Code code;
  char message[sizeof(hlorun_error)];
};

static void destroy(PJRT_Error *error) {
  if (error != plugin_no_memory()) free(error);
}

static void get_message(const PJRT_Error *error, const char **out, size_t *out_size) {
  *out = error->message;
  *out_size = strlen(error->message);
}

static PJRT_Error_Code get_code(const PJRT_Error *error) { return error->code; }

static void visit_no_payloads(const PJRT_Error *error, void (*visitor)(void), void *user_data) {
  (void)error, (void)visitor, (void)user_data;
}

static const PJRT_Error_FunctionTable functions = {
    sizeof functions, sizeof(PJRT_Error), NULL, destroy, get_message, get_code, visit_no_payloads};

PJRT_Error *plugin_no_memory(void) {
  static PJRT_Error error = {&functions, PJRT_Error_Code_RESOURCE_EXHAUSTED, "out of memory"};
  return &error;
}

PJRT_Error *plugin_error(PJRT_Error_Code code, const char *format, ...) {
  PJRT_Error *error = malloc(sizeof *error);
  if (!error) return plugin_no_memory();
  error->functions = &functions;
  error->code = code;
  va_list args;
  va_start(args, format);
  vsnprintf(error->message, sizeof error->message, format, args);
  va_end(args);
  return error;
}

static PJRT_Error_Code code_of(hlorun_status status) {
  switch (status) {
    case HLORUN_INVALID_INPUT:
    case HLORUN_INVALID_ARGUMENT: return PJRT_Error_Code_INVALID_ARGUMENT;
    case HLORUN_UNSUPPORTED: return PJRT_Error_Code_UNIMPLEMENTED;
    case HLORUN_NOT_FOUND: return PJRT_Error_Code_NOT_FOUND;
    case HLORUN_OUT_OF_MEMORY: return PJRT_Error_Code_RESOURCE_EXHAUSTED;
    default: return PJRT_Error_Code_INTERNAL;
  }
}

PJRT_Error *plugin_error_from(const hlorun_error *err) {
  return plugin_error(code_of(err->status), "%s", err->message);
}

static void Error_Destroy(PJRT_Error_Destroy_Args *args) { destroy(args->error); }
static void Error_Message(PJRT_Error_Message_Args *args) {
  SET_TEXT(message, args->error->message);
}
ANSWER(Error_GetCode, args->code = args->error->code)
ANSWER(Error_ForEachPayload, )

void errors_fill_slots(PJRT_Api *api) {
  FILL_SLOT(Error_Destroy);
  FILL_SLOT(Error_Message);
  FILL_SLOT(Error_GetCode);
  FILL_SLOT(Error_ForEachPayload);
}
