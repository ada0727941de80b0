// Temporary folders of files. Anything that goes wrong fails the test.
#ifndef HLORUN_TESTS_SCRATCH_FOLDER_H
#define HLORUN_TESTS_SCRATCH_FOLDER_H

#include <string.h>

#include "base/common.h"

typedef struct scratch_path {
  char text[256];
} scratch_path;

scratch_path scratch_folder_create(void);
void scratch_folder_remove(const scratch_path *folder);
scratch_path scratch_join(const scratch_path *folder, const char *name);

// Makes the folders that `name` has in it, too. Gives the file's path.
scratch_path scratch_write(const scratch_path *folder, const char *name, const void *data,
                           size_t size);
static inline void scratch_write_text(const scratch_path *folder, const char *name,
                                      const char *text) {
  scratch_write(folder, name, text, strlen(text));
}

#endif
