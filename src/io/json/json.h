// What the formats that are described in JSON share.
#ifndef HLORUN_IO_JSON_JSON_H
#define HLORUN_IO_JSON_JSON_H

#include <jansson.h>

#include "io/npy_header.h"
#include "io/source.h"

// Parses the next `size` bytes. `what` names them in messages. The caller releases *out.
hlorun_status read_json(byte_source *in, uint64_t size, const char *what, json_t **out);
hlorun_status read_json_file(const char *path, const char *what, json_t **out, hlorun_error *err);

// Sets the rank and dimensions from a list of sizes. False if it is anything else.
bool read_json_shape(const json_t *list, int64_t dims[NPY_MAX_RANK], hlorun_tensor_info *out);

// How a format spells an element type. A table ends with a NULL name.
typedef struct dtype_spelling {
  const char *name;
  hlorun_dtype dtype;
} dtype_spelling;

// HLORUN_DTYPE_NONE unless `name` is a string in the table.
hlorun_dtype read_json_dtype(const json_t *name, const dtype_spelling *table);

#endif
