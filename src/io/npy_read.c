// Reads .npy files into row-major buffers in the host's byte order.
#include <stdio.h>
#include <sys/stat.h>

#include "hlorun/io.h"
#include "io/npy_header.h"
#include "io/report.h"

typedef struct npy_source {
  FILE *file;
  const char *path;
  hlorun_error *err;
} npy_source;

static hlorun_status refuse_truncated(const npy_source *in) {
  return IO_FAIL(in->err, HLORUN_INVALID_INPUT, in->path,
                 "the .npy file is truncated: copy or save it again");
}

static hlorun_status read_exactly(const npy_source *in, void *data, size_t size) {
  if (fread(data, 1, size, in->file) == size) return HLORUN_OK;
  return ferror(in->file) ? io_fail_with_errno(in->err, in->path, "read") : refuse_truncated(in);
}

static hlorun_status read_dictionary_length(const npy_source *in, size_t *out) {
  uint8_t start[NPY_MAGIC_SIZE + 2] = {0};
  hlorun_status status = read_exactly(in, start, sizeof start);
  if (status == HLORUN_SYSTEM_ERROR) return status;
  if (memcmp(start, NPY_MAGIC, NPY_MAGIC_SIZE) != 0)
    return IO_FAIL(in->err, HLORUN_INVALID_INPUT, in->path,
                   "not a .npy file: write the array with numpy.save");
  if (status != HLORUN_OK) return status;
  int version = start[NPY_MAGIC_SIZE];
  if (version < 1 || version > 3)
    return IO_FAIL(in->err, HLORUN_UNSUPPORTED, in->path,
                   "the .npy version is %d: save the array as version 1, 2 or 3", version);
  uint8_t bytes[4] = {0};
  status = read_exactly(in, bytes, version == 1 ? 2 : 4);
  *out = bytes[0] | (size_t)bytes[1] << 8 | (size_t)bytes[2] << 16 | (size_t)bytes[3] << 24;
  return status;
}

static hlorun_status read_header(const npy_source *in, hlorun_dtype raw_dtype, npy_header *out) {
  size_t length = 0;
  hlorun_status status = read_dictionary_length(in, &length);
  if (status != HLORUN_OK) return status;
  char text[NPY_HEADER_CAPACITY] = "";
  size_t kept = length < sizeof text ? length : sizeof text - 1;
  status = read_exactly(in, text, kept);
  for (char padding; status == HLORUN_OK && kept < length; kept++)
    status = read_exactly(in, &padding, 1);
  if (status != HLORUN_OK) return status;
  return npy_parse_dictionary(text, raw_dtype, in->path, out, in->err);
}

// Asked before allocating, so that a small file cannot claim much memory. A pipe gets the benefit
// of the doubt.
static bool may_hold_data(const npy_source *in, const npy_header *header) {
  struct stat about;
  if (fstat(fileno(in->file), &about) != 0 || !S_ISREG(about.st_mode)) return true;
  int64_t room = (about.st_size - ftello(in->file)) / (int64_t)hlorun_dtype_size(header->dtype);
  for (int d = 0; d < header->rank; d++) {
    if (header->dims[d] == 0) return true;
    room /= header->dims[d];
  }
  return room >= 1;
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
static hlorun_status read_fortran_order(const npy_source *in, uint8_t *data,
                                        const hlorun_tensor_info *info) {
  size_t width = hlorun_dtype_size(info->dtype), strides[NPY_MAX_RANK], place = 0;
  int64_t index[NPY_MAX_RANK] = {0};
  size_t stride = width;
  for (int d = info->rank - 1; d >= 0; stride *= (size_t)info->dims[d--]) strides[d] = stride;

  uint8_t piece[4096];
  for (size_t left = info->byte_size, size; left > 0; left -= size) {
    size = left < sizeof piece ? left : sizeof piece;
    hlorun_status status = read_exactly(in, piece, size);
    if (status != HLORUN_OK) return status;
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

// May leave a buffer in *out after a failure.
static hlorun_status read_array(const npy_source *in, hlorun_client *client, hlorun_dtype raw_dtype,
                                hlorun_buffer **out) {
  npy_header header = {0};
  hlorun_status status = read_header(in, raw_dtype, &header);
  if (status != HLORUN_OK) return status;
  if (!may_hold_data(in, &header)) return refuse_truncated(in);
  hlorun_error why;
  status = hlorun_buffer_create(client, header.dtype, header.rank, header.dims, NULL, out, &why);
  if (status != HLORUN_OK) return IO_FAIL(in->err, status, in->path, "%s", why.message);

  const hlorun_tensor_info *info = hlorun_buffer_info(*out);
  uint8_t *data = hlorun_buffer_data(*out);
  status = header.fortran_order ? read_fortran_order(in, data, info)
                                : read_exactly(in, data, info->byte_size);
  if (header.needs_byte_swap) swap_bytes(data, info);
  // NumPy takes any byte but 0 for true.
  for (size_t i = 0; info->dtype == HLORUN_BOOL && i < info->byte_size; i++) data[i] = data[i] != 0;
  return status;
}

hlorun_status hlorun_npy_read(hlorun_client *client, const char *path, hlorun_dtype raw_dtype,
                              hlorun_buffer **out, hlorun_error *err) {
  if (out) *out = NULL;
  if (!client || !path || !out)
    return IO_FAIL(err, HLORUN_INVALID_ARGUMENT, __func__, "`client`, `path` or `out` is NULL");
  npy_source in = {fopen(path, "rbe"), path, err};
  if (!in.file) return io_fail_with_errno(err, path, "read");
  hlorun_status status = read_array(&in, client, raw_dtype, out);
  fclose(in.file);
  if (status != HLORUN_OK) {
    hlorun_buffer_free(*out);
    *out = NULL;
  }
  return status;
}
