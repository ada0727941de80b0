#include "io/npy_read.h"

#include <unistd.h>

#include "hlorun/io.h"
#include "io/elements.h"
#include "io/report.h"

static hlorun_status read_dictionary_length(byte_source *in, size_t *out) {
  uint8_t bytes[NPY_MAGIC_SIZE] = {0};
  if (in->left >= NPY_MAGIC_SIZE) IO_TRY(source_read(in, bytes, NPY_MAGIC_SIZE));
  if (memcmp(bytes, NPY_MAGIC, NPY_MAGIC_SIZE) != 0)
    return IO_FAIL(in->err, HLORUN_INVALID_INPUT, in->path,
                   "not a .npy file: write the array with numpy.save");
  IO_TRY(source_read(in, bytes, 2));
  int version = bytes[0], width = version == 1 ? 2 : 4;
  if (version < 1 || version > 3)
    return IO_FAIL(in->err, HLORUN_UNSUPPORTED, in->path,
                   "the .npy version is %d: save the array as version 1, 2 or 3", version);
  IO_TRY(source_read(in, bytes, (size_t)width));
  *out = (size_t)little_endian(bytes, width);
  return HLORUN_OK;
}

hlorun_status npy_read_header(byte_source *in, hlorun_dtype raw_dtype, npy_header *out) {
  size_t length = 0;
  IO_TRY(read_dictionary_length(in, &length));
  char text[NPY_HEADER_CAPACITY] = "", padding[256];
  size_t kept = length < sizeof text ? length : sizeof text - 1;
  IO_TRY(source_read(in, text, kept));
  for (size_t left = length - kept, size; left > 0; left -= size) {
    size = left < sizeof padding ? left : sizeof padding;
    IO_TRY(source_read(in, padding, size));
  }
  return npy_parse_dictionary(text, raw_dtype, in->path, out, in->err);
}

static void swap_bytes(uint8_t *data, const hlorun_tensor_info *info) {
  bool is_complex = info->dtype == HLORUN_C64 || info->dtype == HLORUN_C128;
  size_t width = hlorun_dtype_size(info->dtype) / (is_complex ? 2 : 1);
  for (size_t start = 0; start < info->byte_size; start += width) {
    for (size_t low = start, high = start + width - 1; low < high; low++, high--) {
      uint8_t byte = data[low];
      data[low] = data[high];
      data[high] = byte;
    }
  }
}

// The file's first index varies fastest. Each piece goes straight to its place in `data`.
static hlorun_status read_fortran_order(byte_source *in, uint8_t *data,
                                        const hlorun_tensor_info *info) {
  size_t width = hlorun_dtype_size(info->dtype), strides[NPY_MAX_RANK], place = 0;
  int64_t index[NPY_MAX_RANK] = {0};
  size_t stride = width;
  for (int d = info->rank - 1; d >= 0; stride *= (size_t)info->dims[d--]) strides[d] = stride;

  uint8_t piece[4096];
  for (size_t left = info->byte_size, size; left > 0; left -= size) {
    size = left < sizeof piece ? left : sizeof piece;
    IO_TRY(source_read(in, piece, size));
    for (size_t at = 0; at < size; at += width) {
      memcpy(data + place, piece + at, width);
      for (int d = 0; d < info->rank; d++) {
        place += strides[d];
        if (++index[d] < info->dims[d]) break;
        place -= strides[d] * (size_t)index[d];
        index[d] = 0;
      }
    }
  }
  return HLORUN_OK;
}

static hlorun_status read_elements(byte_source *in, uint8_t *data, const hlorun_tensor_info *info,
                                   const void *context) {
  const npy_header *header = context;
  IO_TRY(header->fortran_order ? read_fortran_order(in, data, info)
                               : source_read(in, data, info->byte_size));
  if (header->needs_byte_swap) swap_bytes(data, info);
  return HLORUN_OK;
}

hlorun_status npy_read_array(byte_source *in, hlorun_client *client, hlorun_dtype raw_dtype,
                             hlorun_buffer **out) {
  npy_header header = {0};
  IO_TRY(npy_read_header(in, raw_dtype, &header));
  hlorun_tensor_info type = {.dtype = header.dtype, .rank = header.rank, .dims = header.dims};
  return source_fill_buffer(in, client, &type, read_elements, &header, out);
}

hlorun_status hlorun_npy_read(hlorun_client *client, const char *path, hlorun_dtype raw_dtype,
                              hlorun_buffer **out, hlorun_error *err) {
  if (out) *out = NULL;
  if (!client || !path || !out)
    return IO_FAIL(err, HLORUN_INVALID_ARGUMENT, __func__, "`client`, `path` or `out` is NULL");
  file_source in;
  IO_TRY(file_source_open(path, &in, err));
  hlorun_status status = npy_read_array(&in.bytes, client, raw_dtype, out);
  close(in.file);
  return status;
}
