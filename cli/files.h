// Whole files, in and out. The path "-" is standard input or output.
#ifndef HLORUN_CLI_FILES_H
#define HLORUN_CLI_FILES_H

#include <stdbool.h>
#include <stdio.h>

// Reads pipes too. The text ends in a NUL, and the caller frees it, also after a failure, whose
// cause is in errno.
bool read_whole_file(const char *path, char **text, size_t *size);

// The file appears whole or not at all: a failure keeps any old one, and prints why. `fill` prints
// why it fails, unless the stream has.
bool write_whole_file(const char *path, bool (*fill)(void *context, FILE *to), void *context);

// Makes the folder and those above it, where they are missing. Prints why it fails.
bool make_folders(const char *folder);

#endif
