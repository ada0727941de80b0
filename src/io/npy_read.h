// Reads .npy data into row-major buffers in the host's byte order.
#ifndef HLORUN_IO_NPY_READ_H
#define HLORUN_IO_NPY_READ_H

#include "io/npy_header.h"
#include "io/source.h"

// `raw_dtype` is as in hlorun_npy_read.
hlorun_status npy_read_header(byte_source *in, hlorun_dtype raw_dtype, npy_header *out);
hlorun_status npy_read_array(byte_source *in, hlorun_client *client, hlorun_dtype raw_dtype,
                             hlorun_buffer **out);

#endif
