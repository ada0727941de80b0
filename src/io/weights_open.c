// Finds out what a path holds, and lists the weights in it.
#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/file_kind.h"
#include "io/npy_read.h"
#include "io/path.h"
#include "io/report.h"
#include "io/weights.h"

hlorun_status weights_append_npy(hlorun_weights *weights, weight_entry entry, byte_source *in) {
  hlorun_error *err = in->err, why;
  in->err = &why;
  npy_header header = {0};
  hlorun_status status = npy_read_header(in, HLORUN_DTYPE_NONE, &header);
  in->err = err;
  // An element type that we cannot tell is a matter for whoever reads the entry.
  if (status != HLORUN_OK && status != HLORUN_UNSUPPORTED) {
    if (err) *err = why;
    return status;
  }
  entry.info.dtype = header.dtype;
  entry.info.rank = header.rank;
  entry.info.dims = header.dims;
  return weights_append(weights, &entry, err);
}

static hlorun_status read_npy_entry(const weight_entry *entry, hlorun_client *client,
                                    hlorun_dtype raw_dtype, hlorun_buffer **out,
                                    hlorun_error *err) {
  return hlorun_npy_read(client, entry->path, raw_dtype, out, err);
}

hlorun_status weights_list_npy(hlorun_weights *weights, const char *path, const char *name,
                               hlorun_error *err) {
  file_source in;
  IO_TRY(file_source_open(path, &in, err));
  weight_entry entry = {.info.name = name, .read = read_npy_entry, .path = path};
  hlorun_status status = weights_append_npy(weights, entry, &in.bytes);
  close(in.file);
  return status;
}

static bool ends_with(const char *text, const char *end) {
  size_t length = strlen(text), end_length = strlen(end);
  return length >= end_length && strcmp(text + length - end_length, end) == 0;
}

// A .npy file on its own is named after the file.
static hlorun_status list_named_npy(hlorun_weights *weights, const char *path, hlorun_error *err) {
  const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
  char name[NAME_MAX + 1];
  size_t length = strlen(base) - (ends_with(base, ".npy") ? strlen(".npy") : 0);
  snprintf(name, sizeof name, "%.*s", (int)length, base);
  return weights_list_npy(weights, path, name, err);
}

static hlorun_status list_file(hlorun_weights *weights, const char *path, hlorun_error *err) {
  file_source in;
  IO_TRY(weights_open_file(weights, path, &in, err));
  switch (file_kind_of(&in)) {
    case FILE_NPY: return list_named_npy(weights, path, err);
    case FILE_ZIP: return weights_list_npz(weights, &in);
    case FILE_SAFETENSORS: return weights_list_safetensors(weights, &in);
    case FILE_JSON: return weights_list_shards(weights, path, err);
    case FILE_OTHER: break;
  }
  const char *advice = foreign_file_advice(&in);
  return IO_FAIL(err, HLORUN_INVALID_INPUT, path, "%s",
                 advice ? advice
                        : "not a .npz or safetensors file: save the weights with numpy.savez or "
                          "safetensors' save_file");
}

// Lists those of a folder's files that are of one kind.
static hlorun_status list_members(hlorun_weights *weights, const char *folder, DIR *listing,
                                  file_kind wanted, hlorun_error *err) {
  rewinddir(listing);
  for (const struct dirent *member; (member = readdir(listing));) {
    char path[PATH_MAX];
    IO_TRY(join_path(folder, member->d_name, path, err));
    if (member->d_name[0] == '.' || member->d_type == DT_FIFO || is_folder(path)) continue;
    // A model's folder holds other JSON files too, and only the name tells them apart cheaply.
    if (wanted == FILE_JSON && !ends_with(path, ".safetensors.index.json")) continue;
    file_source in;
    IO_TRY(file_source_open(path, &in, err));
    close(in.file);
    if (wanted == FILE_NPY && file_kind_of(&in) == FILE_NPY) {
      IO_TRY(list_named_npy(weights, path, err));
    } else if (file_kind_of(&in) == wanted || ends_with(path, ".safetensors")) {
      IO_TRY(list_file(weights, path, err));
    }
  }
  return HLORUN_OK;
}

static hlorun_status list_folder(hlorun_weights *weights, const char *folder, hlorun_error *err) {
  static const file_kind kinds[] = {FILE_JSON, FILE_SAFETENSORS, FILE_NPY, FILE_ZIP};
  DIR *listing = opendir(folder);
  if (!listing) return io_fail_with_errno(err, folder, "read");
  hlorun_status status = HLORUN_OK;
  for (size_t k = 0; k < sizeof kinds / sizeof *kinds && status == HLORUN_OK && !weights->count;
       k++)
    status = list_members(weights, folder, listing, kinds[k], err);
  closedir(listing);
  if (status != HLORUN_OK || weights->count > 0) return status;
  return IO_FAIL(
      err, HLORUN_NOT_FOUND, folder,
      "the folder holds no safetensors, .npy or .npz files: name the weight file itself");
}

hlorun_status hlorun_weights_open(const char *path, hlorun_weights **out, hlorun_error *err) {
  if (out) *out = NULL;
  if (!path || !out)
    return IO_FAIL(err, HLORUN_INVALID_ARGUMENT, __func__, "`path` or `out` is NULL");
  hlorun_weights *weights = weights_new(path);
  if (!weights) return IO_FAIL_NO_MEMORY(err, path);
  hlorun_status status =
      is_folder(path) ? list_folder(weights, path, err) : list_file(weights, path, err);
  if (status == HLORUN_OK) status = weights_finish(weights, err);
  if (status == HLORUN_OK) {
    *out = weights;
  } else {
    hlorun_weights_free(weights);
  }
  return status;
}
