// Tensor files, in the separate libhlorun_io. The conventions of hlorun.h hold here too.
#ifndef HLORUN_IO_H
#define HLORUN_IO_H

#include "hlorun/hlorun.h"

#ifdef __cplusplus
extern "C" {
#endif

// Reads a NumPy .npy file of any version, byte order and layout. NumPy saves a type that it lacks
// as raw bytes: `raw_dtype` says what those hold, if its size fits. Otherwise, or with
// HLORUN_DTYPE_NONE, two raw bytes are bf16. The caller frees *out with hlorun_buffer_free.
// Thread-safe.
HLORUN_API hlorun_status hlorun_npy_read(hlorun_client *client, const char *path,
                                         hlorun_dtype raw_dtype, hlorun_buffer **out,
                                         hlorun_error *err);

// Writes a .npy file. It appears whole or not at all: a failure keeps any old file at `path`.
// Thread-safe.
HLORUN_API hlorun_status hlorun_npy_write(const hlorun_buffer *buffer, const char *path,
                                          hlorun_error *err);

#ifdef __cplusplus
}
#endif

#endif
