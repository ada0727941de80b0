// The header of a .npy file: a Python dictionary with the keys descr, fortran_order and shape.
#ifndef HLORUN_IO_NPY_HEADER_H
#define HLORUN_IO_NPY_HEADER_H

#include "hlorun/hlorun.h"

#define NPY_MAGIC "\x93NUMPY"

enum {
  NPY_MAGIC_SIZE = sizeof NPY_MAGIC - 1,
  NPY_MAX_RANK = 64,
  NPY_HEADER_CAPACITY = 4096,  // holds any dictionary that we read or write
};

typedef struct npy_header {
  hlorun_dtype dtype;
  bool needs_byte_swap, fortran_order;
  int rank;
  int64_t dims[NPY_MAX_RANK];
} npy_header;

// `raw_dtype` is as in hlorun_npy_read.
hlorun_status npy_parse_dictionary(const char *text, hlorun_dtype raw_dtype, const char *path,
                                   npy_header *out, hlorun_error *err);

// Writes all that comes before the data, and returns its size: 0 if .npy cannot hold the type.
size_t npy_format_header(const hlorun_tensor_info *info, char out[NPY_HEADER_CAPACITY]);

#endif
