#include "io/source.h"

#include <fcntl.h>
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
