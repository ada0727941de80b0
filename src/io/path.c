#include "io/path.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/report.h"

bool is_folder(const char *path) {
  struct stat about;
  return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

hlorun_status join_path(const char *folder, const char *name, char out[PATH_MAX],
                        hlorun_error *err) {
  bool has_slash = folder[0] == '\0' || folder[strlen(folder) - 1] == '/';
  if (snprintf(out, PATH_MAX, "%s%s%s", folder, has_slash ? "" : "/", name) < PATH_MAX)
    return HLORUN_OK;
  return IO_FAIL(err, HLORUN_INVALID_INPUT, folder, "the path of \"%.200s\" is too long", name);
}

bool folder_holds(const char *folder, const char *name) {
  char path[PATH_MAX];
  return join_path(folder, name, path, NULL) == HLORUN_OK && access(path, F_OK) == 0;
}

bool is_inner_path(const char *name) {
  return name && name[0] != '\0' && name[0] != '/' && strncmp(name, "../", 3) != 0 &&
         !strstr(name, "/../");
}
