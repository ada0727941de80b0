// Files that are not programs, or not ones that can be read, named for what they are.
#ifndef HLORUN_READ_FOREIGN_H
#define HLORUN_READ_FOREIGN_H

#include "base/byte_reader.h"

// What the file is and what to do about it; NULL for text that may be a program.
const char *describe_foreign_file(byte_reader file);
// A sign that text was cut short.
bool ends_within_brackets(byte_reader text);
// What to say of a folder, which is never a program; NULL if the path is not one.
const char *describe_folder(const char *path);

#endif
