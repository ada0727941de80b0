// Writes .npy files under a temporary name, and renames them once they are whole.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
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

static bool write_all(FILE *file, const void *data, size_t size) {
  return size == 0 || fwrite(data, 1, size, file) == size;
}

static hlorun_status write_file(const hlorun_tensor_info *info, const void *data, const char *path,
                                hlorun_error *err) {
  char header[NPY_HEADER_CAPACITY], name[PATH_MAX];
  size_t header_size = npy_format_header(info, header);
  if (header_size == 0)
    return IO_FAIL(err, HLORUN_UNSUPPORTED, path, "a .npy file cannot hold %s",
                   hlorun_type_name(info, name, sizeof name));

  FILE *file = create_beside(path, name);
  if (!file) return io_fail_with_errno(err, path, "write");
  bool written = write_all(file, header, header_size) && write_all(file, data, info->byte_size);
  if (fclose(file) == 0 && written && rename(name, path) == 0) return HLORUN_OK;
  hlorun_status status = io_fail_with_errno(err, path, "write");
  unlink(name);
  return status;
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
