#include "support/scratch_folder.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "support/test.h"

scratch_path scratch_folder_create(void) {
  scratch_path folder = {"/tmp/hlorun-test-XXXXXX"};
  assert_non_null(mkdtemp(folder.text));
  return folder;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
  (void)info, (void)kind, (void)place;
  return remove(path);
}

void scratch_folder_remove(const scratch_path *folder) {
  assert_int_equal(nftw(folder->text, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

scratch_path scratch_join(const scratch_path *folder, const char *name) {
  scratch_path path;
  int length = snprintf(path.text, sizeof path.text, "%s/%s", folder->text, name);
  assert_in_range(length, 0, sizeof path.text - 1);
  return path;
}

scratch_path scratch_write(const scratch_path *folder, const char *name, const void *data,
                           size_t size) {
  scratch_path path = scratch_join(folder, name);
  for (char *slash = path.text + strlen(folder->text); (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    (void)mkdir(path.text, S_IRWXU);
    *slash = '/';
  }
  (void)remove(path.text);  // some file systems write to the disk at once after a truncation
  FILE *file = fopen(path.text, "wb");
  assert_non_null(file);
  assert_int_equal(fwrite(data, 1, size, file), size);
  assert_int_equal(fclose(file), 0);
  return path;
}
