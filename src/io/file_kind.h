// What a file holds, going by its first bytes.
#ifndef HLORUN_IO_FILE_KIND_H
#define HLORUN_IO_FILE_KIND_H

#include "io/source.h"

typedef enum { FILE_OTHER, FILE_NPY, FILE_ZIP, FILE_SAFETENSORS, FILE_JSON } file_kind;

file_kind file_kind_of(const file_source *in);

// For a format that we know but do not read, what it is and what to do about it; else NULL.
const char *foreign_file_advice(const file_source *in);

#endif
