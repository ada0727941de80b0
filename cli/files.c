#include "files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

bool read_whole_file(const char *path, char **text, size_t *size) {
  FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
  if (!stream) return false;
  for (size_t room = 1 << 16; !feof(stream) && !ferror(stream); room *= 2) {
    *text = grow_array(*text, *size, room, 1);
    *size += fread(*text + *size, 1, room - *size, stream);
  }
  int cause = ferror(stream) ? errno : 0;
  if (stream != stdin) fclose(stream);
  errno = cause;
  return cause == 0;
}

typedef struct writing {
  const char *path;
  bool (*fill)(void *context, FILE *to);
  void *context;
} writing;

static bool refuse_write(const writing *w) {
  return REFUSE("%s: cannot write the file: %s", w->path, strerror(errno));
}

static bool fill_and_close(const writing *w, FILE *to) {
  if (!to) return refuse_write(w);
  bool filled = w->fill(w->context, to), broken = ferror(to);
  broken |= (to == stdout ? fflush(to) : fclose(to)) != 0;
  return broken ? refuse_write(w) : filled;
}

static bool replace(const writing *w, const char *target, mode_t mode) {
  char *name = new_text("%s.XXXXXX", target);
  int file = mkstemp(name);
  if (file >= 0) fchmod(file, mode);
  bool done = fill_and_close(w, file >= 0 ? fdopen(file, "wb") : NULL) &&
              (rename(name, target) == 0 || refuse_write(w));
  if (!done && file >= 0) unlink(name);
  free(name);
  return done;
}

bool write_whole_file(const char *path, bool (*fill)(void *context, FILE *to), void *context) {
  writing w = {path, fill, context};
  if (strcmp(path, "-") == 0)
    return fill_and_close(&(writing){"standard output", fill, context}, stdout);
  struct stat old;
  if (stat(path, &old) != 0) {
    mode_t mask = umask(0);
    umask(mask);
    return replace(&w, path, 0666 & ~mask);
  }
  // A pipe or a device cannot be replaced, and a link should go on leading to the file.
  if (!S_ISREG(old.st_mode)) return fill_and_close(&w, fopen(path, "wb"));
  char *target = realpath(path, NULL);
  bool done = target ? replace(&w, target, old.st_mode & 0777) : refuse_write(&w);
  free(target);
  return done;
}

bool make_folders(const char *folder) {
  char *path = new_text("%s/", folder);
  bool done = true;
  for (char *slash = strchr(path + 1, '/'); done && slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    done = mkdir(path, 0777) == 0 || errno == EEXIST ||
           REFUSE("%s: cannot make the folder: %s", path, strerror(errno));
    *slash = '/';
  }
  free(path);
  return done;
}
