// hlorun verify
#include "print.h"
#include "session.h"

bool command_verify(session *s) {
  const char *folder = s->settings.program;
  if (!session_open_client(s) || !session_read_settings(s)) return false;
  session_note_fallback(s);
  double error = 0;
  if (!succeeded(s, hlorun_folder_compile(s->client, folder, &s->options, &s->function, &s->err)) ||
      !succeeded(s, hlorun_folder_verify(s->client, folder, s->function, s->settings.tolerance,
                                         &error, &s->err)))
    return false;
  printf(
      "%s: the results match the framework's, within %.2g of their largest elements (engine: %s)\n",
      folder, error, engine_name(hlorun_function_engine(s->function)));
  return true;
}
