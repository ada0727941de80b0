// Writes .npy files under a temporary name, and renames them once they are whole.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hlorun/io.h"
#include "io/npy_header.h"
#include "io/report.h"

// A new file in the folder of `path`. Unlike mkstemp's, it gets the usual permissions.
static FILE *create_beside(const char *path, char name[PATH_MAX]) {
  const char *slash = strrchr(path, '/');
  int folder_length = slash ? (int)(slash + 1 - path) : 0;
  for (unsigned attempt = 0;; attempt++) {
    if (snprintf(name, PATH_MAX, "%.*s.hlorun-%d-%u.tmp", folder_length, path, (int)getpid(),
                 attempt) >= PATH_MAX) {
      errno = ENAMETOOLONG;
      return NULL;
    }
    FILE *file = fopen(name, "wbxe");
    if (file || errno != EEXIST) return file;
  }
}

typedef struct contents {
  char header[NPY_HEADER_CAPACITY];
  size_t header_size, data_size;
  const void *data;
} contents;

// These two leave errno set when they fail. `file` may be NULL.
static bool fill_and_close(FILE *file, const contents *c) {
  if (!file) return false;
  bool written = fwrite(c->header, 1, c->header_size, file) == c->header_size &&
                 (c->data_size == 0 || fwrite(c->data, 1, c->data_size, file) == c->data_size);
  return fclose(file) == 0 && written;
}

// `old` is NULL if there is no file yet.
static bool replace(const char *path, const struct stat *old, const contents *c) {
  char name[PATH_MAX];
  FILE *file = create_beside(path, name);
  if (!file) return false;
  if (old) fchmod(fileno(file), old->st_mode & 0777);
  if (fill_and_close(file, c) && rename(name, path) == 0) return true;
  int cause = errno;
  unlink(name);
  errno = cause;
  return false;
}

static hlorun_status write_file(const hlorun_tensor_info *info, const void *data, const char *path,
                                hlorun_error *err) {
  contents c = {.data_size = info->byte_size, .data = data};
  c.header_size = npy_format_header(info, c.header);
  if (c.header_size == 0)
    return IO_FAIL(err, HLORUN_UNSUPPORTED, path, "a .npy file cannot hold %s",
                   hlorun_type_name(info, c.header, sizeof c.header));
  struct stat old;
  char target[PATH_MAX];
  bool written = stat(path, &old) != 0  ? replace(path, NULL, &c)
                 : S_ISREG(old.st_mode) ? realpath(path, target) && replace(target, &old, &c)
                                        : fill_and_close(fopen(path, "wbe"), &c);
  return written ? HLORUN_OK : io_fail_with_errno(err, path, "write");
}

hlorun_status hlorun_npy_write(const hlorun_buffer *buffer, const char *path, hlorun_error *err) {
  if (!buffer || !path)
    return IO_FAIL(err, HLORUN_INVALID_ARGUMENT, __func__, "`buffer` or `path` is NULL");
  IO_TRY(hlorun_buffer_wait(buffer, err));
  const hlorun_tensor_info *info = hlorun_buffer_info(buffer);
  const void *in_place = hlorun_buffer_data(buffer);
  if (in_place || info->byte_size == 0) return write_file(info, in_place, path, err);

  void *copy = malloc(info->byte_size);
  if (!copy) return IO_FAIL_NO_MEMORY(err, path);
  hlorun_status status = hlorun_buffer_read(buffer, copy, info->byte_size, err);
  if (status == HLORUN_OK) status = write_file(info, copy, path, err);
  free(copy);
  return status;
}
