#include "io/source.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/report.h"

hlorun_status source_refuse_truncated(const byte_source *in) {
  return IO_FAIL(in->err, HLORUN_INVALID_INPUT, in->path,
                 "the file is truncated: copy or save it again");
}

hlorun_status source_read(byte_source *in, void *data, size_t size) {
  if (size > in->left) return source_refuse_truncated(in);
  size_t count = 0;
  if (size > 0) IO_TRY(in->read(in, data, size, &count));
  if (in->left != SOURCE_SIZE_UNKNOWN) in->left -= count;
  return count == size ? HLORUN_OK : source_refuse_truncated(in);
}

static hlorun_status read_file(byte_source *self, uint8_t *data, size_t size, size_t *out_count) {
  file_source *in = (file_source *)self;
  size_t count = 0;
  while (count < size && in->offset < in->start_size) data[count++] = in->start[in->offset++];
  while (count < size) {
    ssize_t got = self->left == SOURCE_SIZE_UNKNOWN
                      ? read(in->file, data + count, size - count)
                      : pread(in->file, data + count, size - count, (off_t)in->offset);
    if (got == 0) break;
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return io_fail_with_errno(self->err, self->path, "read");
    count += (size_t)got;
    in->offset += (size_t)got;
  }
  *out_count = count;
  return HLORUN_OK;
}

file_source file_source_range(int file, uint64_t offset, uint64_t size, const char *path,
                              hlorun_error *err) {
  return (file_source){.bytes = {read_file, size, path, err}, .file = file, .offset = offset};
}

hlorun_status file_source_open(const char *path, file_source *out, hlorun_error *err) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return io_fail_with_errno(err, path, "read");
  struct stat about;
  bool has_size = fstat(file, &about) == 0 && S_ISREG(about.st_mode);
  *out = file_source_range(file, 0, has_size ? (uint64_t)about.st_size : SOURCE_SIZE_UNKNOWN, path,
                           err);
  hlorun_status status = read_file(&out->bytes, out->start, sizeof out->start, &out->start_size);
  out->offset = 0;
  if (status != HLORUN_OK) close(file);
  return status;
}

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

bool count_tensor_bytes(const hlorun_tensor_info *type, uint64_t *out) {
  int64_t bytes = (int64_t)hlorun_dtype_size(type->dtype);
  for (int d = 0; d < type->rank; d++)
    if (type->dims[d] == 0) bytes = 0;
  for (int d = 0; d < type->rank; d++)
    if (__builtin_mul_overflow(bytes, type->dims[d], &bytes)) return false;
  *out = (uint64_t)bytes;
  return true;
}

size_t static_byte_size(const hlorun_tensor_info *type) {
  bool is_static = type->rank >= 0;
  for (int d = 0; d < type->rank; d++) is_static &= type->dims[d] >= 0;
  uint64_t size = 0;
  return is_static && count_tensor_bytes(type, &size) ? (size_t)size : 0;
}

static hlorun_status fill_contents(byte_source *in, hlorun_buffer *buffer, tensor_filler fill,
                                   const void *context) {
  const hlorun_tensor_info *info = hlorun_buffer_info(buffer);
  if (info->byte_size == 0) return HLORUN_OK;
  uint8_t *in_place = hlorun_buffer_data(buffer);
  uint8_t *data = in_place ? in_place : malloc(info->byte_size);
  if (!data) return IO_FAIL_NO_MEMORY(in->err, in->path);
  hlorun_status status = fill(in, data, info, context);
  // The writers take any byte but 0 for true.
  if (status == HLORUN_OK && info->dtype == HLORUN_BOOL)
    for (size_t i = 0; i < info->byte_size; i++) data[i] = data[i] != 0;
  if (in_place) return status;
  if (status == HLORUN_OK) status = hlorun_buffer_write(buffer, data, info->byte_size, in->err);
  free(data);
  return status;
}

hlorun_status source_fill_buffer(byte_source *in, hlorun_client *client,
                                 const hlorun_tensor_info *type, tensor_filler fill,
                                 const void *context, hlorun_buffer **out) {
  // Asked before allocating, so that a small file cannot claim much memory.
  uint64_t size = 0;
  if (!count_tensor_bytes(type, &size) || size > in->left) return source_refuse_truncated(in);
  hlorun_error why;
  hlorun_status status =
      hlorun_buffer_create(client, type->dtype, type->rank, type->dims, NULL, out, &why);
  if (status != HLORUN_OK) return IO_FAIL(in->err, status, in->path, "%s", why.message);
  status = fill_contents(in, *out, fill, context);
  if (status == HLORUN_OK) return HLORUN_OK;
  hlorun_buffer_free(*out);
  *out = NULL;
  return status;
}

static hlorun_status copy_elements(byte_source *in, uint8_t *data, const hlorun_tensor_info *info,
                                   const void *context) {
  (void)context;
  return source_read(in, data, info->byte_size);
}

hlorun_status source_read_buffer(byte_source *in, hlorun_client *client,
                                 const hlorun_tensor_info *type, hlorun_buffer **out) {
  return source_fill_buffer(in, client, type, copy_elements, NULL, out);
}
