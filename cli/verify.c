// hlorun verify
#include <sys/stat.h>

#include "print.h"
#include "session.h"

bool command_verify(session *s) {
  const char *folder = s->settings.program;
  struct stat about;
  if (stat(folder, &about) != 0 || !S_ISDIR(about.st_mode))
    return REFUSE("%s: there is no such folder: name the one that hlorun.export wrote", folder);
  double error = 0;
  if (!session_load(s) || !session_compile(s) || !session_bind_weights(s) ||
      !succeeded(s, hlorun_folder_verify(s->client, folder, s->function, s->settings.tolerance,
                                         &error, &s->err)))
    return false;
  printf("%s: the results match the framework's (relative error: %.2g, engine: %s)\n", folder,
         error, engine_name(hlorun_function_engine(s->function)));
  return true;
}
