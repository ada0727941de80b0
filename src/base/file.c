#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SPARE_BYTES = 4096, SMALLEST_MAPPED = 4 << 20 };

static hlorun_status fail_with_errno(const char *path, hlorun_error *err) {
  int code = errno;
  source_loc loc = {.file = path};
  return FAIL(err, code == ENOENT ? HLORUN_NOT_FOUND : HLORUN_SYSTEM_ERROR, loc,
              "cannot read the file: %s", strerror(code));
}

static bool move_to_new_memory(file_contents *contents, size_t capacity) {
  char *data = memory_allocate(contents->allocator, capacity);
  if (!data) return false;
  if (contents->data) memcpy(data, contents->data, contents->size);
  memory_release(contents->allocator, contents->data);
  contents->data = data;
  return true;
}

// The stated size is only a first guess: a pipe has none, and a file may be growing.
static hlorun_status read_to_end(int file, const char *path, file_contents *out,
                                 hlorun_error *err) {
  struct stat about;
  if (fstat(file, &about) != 0) return fail_with_errno(path, err);
  for (size_t capacity = 0;;) {
    if (out->size == capacity) {
      capacity = capacity ? 2 * capacity : (size_t)about.st_size + SPARE_BYTES;
      if (!move_to_new_memory(out, capacity)) return FAIL_NO_MEMORY(err);
    }
    ssize_t count = read(file, out->data + out->size, capacity - out->size);
    if (count == 0) return HLORUN_OK;
    if (count > 0) out->size += (size_t)count;
    if (count < 0 && errno != EINTR) return fail_with_errno(path, err);
  }
}

static bool map_whole(int file, file_contents *out) {
  struct stat about;
  if (fstat(file, &about) != 0 || !S_ISREG(about.st_mode) || about.st_size < SMALLEST_MAPPED)
    return false;
  void *data = mmap(NULL, (size_t)about.st_size, PROT_READ, MAP_PRIVATE, file, 0);
  if (data == MAP_FAILED) return false;
  *out = (file_contents){out->allocator, data, (size_t)about.st_size, true};
  return true;
}

static hlorun_status get_contents(const char *path, bool may_map, file_contents *out,
                                  hlorun_error *err) {
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return fail_with_errno(path, err);
  hlorun_status status =
      may_map && map_whole(file, out) ? HLORUN_OK : read_to_end(file, path, out, err);
  close(file);
  return status;
}

hlorun_status file_read(const char *path, file_contents *out, hlorun_error *err) {
  return get_contents(path, false, out, err);
}

hlorun_status file_map(const char *path, file_contents *out, hlorun_error *err) {
  return get_contents(path, true, out, err);
}

void file_drop_pages(const file_contents *file) {
  if (file->is_mapped) madvise(file->data, file->size, MADV_DONTNEED);
}

void file_release(file_contents *file) {
  if (file->is_mapped) {
    munmap(file->data, file->size);
  } else {
    memory_release(file->allocator, file->data);
  }
  *file = (file_contents){.allocator = file->allocator};
}
