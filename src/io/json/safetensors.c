// Safetensors: the length of a JSON header, the header, and little-endian tensors.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/elements.h"
#include "io/file_kind.h"
#include "io/json/json.h"
#include "io/path.h"
#include "io/report.h"
#include "io/weights.h"

// Below this a copy costs less than a mapping, of which a process may have only so many.
enum { MIN_MAPPED_SIZE = 1 << 14 };

static const dtype_spelling dtypes[] = {
    {"BOOL", HLORUN_BOOL},
    {"I8", HLORUN_I8},
    {"I16", HLORUN_I16},
    {"I32", HLORUN_I32},
    {"I64", HLORUN_I64},
    {"U8", HLORUN_U8},
    {"U16", HLORUN_U16},
    {"U32", HLORUN_U32},
    {"U64", HLORUN_U64},
    {"F16", HLORUN_F16},
    {"BF16", HLORUN_BF16},
    {"F32", HLORUN_F32},
    {"F64", HLORUN_F64},
    {"C64", HLORUN_C64},
    {"F8_E4M3", HLORUN_F8E4M3FN},
    {"F8_E5M2", HLORUN_F8E5M2},
    {"F8_E4M3FNUZ", HLORUN_F8E4M3FNUZ},
    {"F8_E5M2FNUZ", HLORUN_F8E5M2FNUZ},
    {"F8_E8M0", HLORUN_F8E8M0FNU},
    {NULL, HLORUN_DTYPE_NONE},
};

typedef struct mapping {
  char *start;
  size_t size;
} mapping;

static void unmap(void *user_data) {
  mapping *m = user_data;
  munmap(m->start, m->size);
  free(m);
}

// Each tensor has a mapping of its own, so that its pages go once binding has packed it. NULL where
// the tensor has to be copied.
static mapping *map_entry(const weight_entry *entry) {
  struct stat about;
  if (entry->size < MIN_MAPPED_SIZE || entry->info.dtype == HLORUN_BOOL ||
      entry->offset % hlorun_dtype_size(entry->info.dtype) != 0 ||
      fstat(entry->file, &about) != 0 || (uint64_t)about.st_size < entry->offset + entry->size)
    return NULL;
  mapping *m = malloc(sizeof *m);
  if (!m) return NULL;
  uint64_t lead = entry->offset % (uint64_t)sysconf(_SC_PAGESIZE);
  m->size = (size_t)(lead + entry->size);
  m->start = mmap(NULL, m->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, entry->file,
                  (off_t)(entry->offset - lead));
  if (m->start != MAP_FAILED) return m;  // NOLINT(performance-no-int-to-ptr)
  free(m);
  return NULL;
}

static hlorun_status map_or_copy(const weight_entry *entry, hlorun_client *client, bool is_fixed,
                                 hlorun_buffer **out, hlorun_error *err) {
  const hlorun_tensor_info *info = &entry->info;
  if (info->dtype == HLORUN_DTYPE_NONE)
    return IO_FAIL(err, HLORUN_UNSUPPORTED, entry->path,
                   "the element type of \"%.200s\" is not supported: save it in a wider one",
                   info->name);
  mapping *m = map_entry(entry);
  if (m) {
    IO_TRY(hlorun_buffer_adopt(client, info->dtype, info->rank, info->dims,
                               m->start + (m->size - entry->size), unmap, m, out, err));
    if (is_fixed) hlorun_buffer_mark_mapped(*out);
    return HLORUN_OK;
  }
  file_source in = file_source_range(entry->file, entry->offset, entry->size, entry->path, err);
  return source_read_buffer(&in.bytes, client, info, out);
}

static hlorun_status read_entry(const weight_entry *entry, hlorun_client *client,
                                hlorun_dtype raw_dtype, hlorun_buffer **out, hlorun_error *err) {
  (void)raw_dtype;
  return map_or_copy(entry, client, false, out, err);
}

static hlorun_status read_fixed_entry(const weight_entry *entry, hlorun_client *client,
                                      hlorun_dtype raw_dtype, hlorun_buffer **out,
                                      hlorun_error *err) {
  (void)raw_dtype;
  return map_or_copy(entry, client, true, out, err);
}

// `data` stands at the end of the header.
static hlorun_status list_tensor(hlorun_weights *weights, const file_source *data, const char *name,
                                 const json_t *fields) {
  const byte_source *in = &data->bytes;
  weight_entry entry = {.info.name = name,
                        .read = read_entry,
                        .read_fixed = read_fixed_entry,
                        .path = in->path,
                        .file = data->file};
  entry.info.dtype = read_json_dtype(json_object_get(fields, "dtype"), dtypes);
  int64_t dims[NPY_MAX_RANK], range[NPY_MAX_RANK];
  hlorun_tensor_info offsets = {0};
  uint64_t size = 0;
  if (!read_json_shape(json_object_get(fields, "shape"), dims, &entry.info) ||
      !read_json_shape(json_object_get(fields, "data_offsets"), range, &offsets) ||
      offsets.rank != 2 || range[0] > range[1] || !count_tensor_bytes(&entry.info, &size) ||
      (entry.info.dtype != HLORUN_DTYPE_NONE && size != (uint64_t)(range[1] - range[0])))
    return IO_FAIL(in->err, HLORUN_INVALID_INPUT, in->path,
                   "the shape and offsets of \"%.200s\" do not agree: copy or save the file again",
                   name);
  if ((uint64_t)range[1] > in->left) return source_refuse_truncated(in);
  entry.offset = data->offset + (uint64_t)range[0];
  entry.size = size;
  return weights_append(weights, &entry, in->err);
}

// With a `shard_of` map, lists only the tensors that it places in `shard`.
static hlorun_status list_tensors(hlorun_weights *weights, file_source *in, const json_t *shard_of,
                                  const json_t *shard) {
  uint8_t length[8];
  IO_TRY(source_read(&in->bytes, length, sizeof length));
  json_t *header = NULL, *fields = NULL;
  IO_TRY(read_json(&in->bytes, little_endian(length, 8), "the safetensors header", &header));
  hlorun_status status = HLORUN_OK;
  const char *name = NULL;
  json_object_foreach(header, name, fields) {
    if (status != HLORUN_OK || strcmp(name, "__metadata__") == 0) continue;
    if (!shard_of || json_equal(json_object_get(shard_of, name), shard))
      status = list_tensor(weights, in, name, fields);
  }
  json_decref(header);
  return status;
}

hlorun_status weights_list_safetensors(hlorun_weights *weights, file_source *in) {
  return list_tensors(weights, in, NULL, NULL);
}

// Takes out of `unread` the tensors that the shard turns out to hold.
static hlorun_status list_shard(hlorun_weights *weights, const char *index_path, json_t *unread,
                                const char *tensor, const json_t *shard, hlorun_error *err) {
  if (!is_inner_path(json_string_value(shard)))
    return IO_FAIL(err, HLORUN_INVALID_INPUT, index_path,
                   "the shard of \"%.200s\" is not a file in the index's folder", tensor);
  const char *slash = strrchr(index_path, '/');
  char folder[PATH_MAX], path[PATH_MAX];
  snprintf(folder, sizeof folder, "%.*s", slash ? (int)(slash + 1 - index_path) : 0, index_path);
  IO_TRY(join_path(folder, json_string_value(shard), path, err));
  file_source in;
  IO_TRY(weights_open_file(weights, path, &in, err));
  if (file_kind_of(&in) != FILE_SAFETENSORS) {
    const char *advice = foreign_file_advice(&in);
    return IO_FAIL(
        err, HLORUN_INVALID_INPUT, path, "%s",
        advice ? advice : "this shard is not a safetensors file: save the model as such");
  }
  size_t first = weights->count;
  IO_TRY(list_tensors(weights, &in, unread, shard));
  for (size_t i = first; i < weights->count; i++)
    json_object_del(unread, weights->entries[i].info.name);
  if (!json_object_get(unread, tensor)) return HLORUN_OK;
  return IO_FAIL(err, HLORUN_INVALID_INPUT, path,
                 "the index places \"%.200s\" here, but this shard lacks it: copy the files again",
                 tensor);
}

hlorun_status weights_list_shards(hlorun_weights *weights, const char *index_path,
                                  hlorun_error *err) {
  json_t *index = NULL, *shard = NULL;
  IO_TRY(read_json_file(index_path, "the index", &index, err));
  json_t *shard_of = json_object_get(index, "weight_map"), *unread = json_copy(shard_of);
  hlorun_status status = HLORUN_OK;
  if (!json_is_object(shard_of)) {
    status = IO_FAIL(err, HLORUN_INVALID_INPUT, index_path,
                     "this JSON file has no \"weight_map\": name model.safetensors.index.json");
  } else if (!unread) {
    status = IO_FAIL_NO_MEMORY(err, index_path);
  }
  const char *tensor = NULL;
  json_object_foreach(shard_of, tensor, shard) {
    if (status == HLORUN_OK && json_object_get(unread, tensor))
      status = list_shard(weights, index_path, unread, tensor, shard, err);
  }
  json_decref(unread);
  json_decref(index);
  return status;
}
