// hlorun convert
#include "files.h"
#include "session.h"

static bool write_text(void *to, const char *text, size_t size) {
  return fwrite(text, 1, size, to) == size;
}

static bool print_program(void *context, FILE *to) {
  session *s = context;
  hlorun_status status = hlorun_program_print(s->program, write_text, to, &s->err);
  return !ferror(to) && succeeded(s, status);
}

bool command_convert(session *s) {
  if (!session_load(s)) return false;
  if ((session_has_settings(s) || s->settings.entry) && !succeeded(s, session_refine(s)))
    return false;
  return write_whole_file(s->settings.output ? s->settings.output : "-", print_program, s);
}
