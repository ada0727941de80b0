#include "io/weights.h"

#include <stdlib.h>
#include <unistd.h>

#include "io/elements.h"
#include "io/report.h"

// Makes room for one more item in an array whose capacity is the next power of two.
static void *grow(void *items, size_t count, size_t item_size) {
  if (count & (count - 1)) return items;
  return reallocarray(items, count ? 2 * count : 1, item_size);
}

hlorun_weights *weights_new(const char *path) {
  hlorun_weights *weights = calloc(1, sizeof *weights);
  if (weights) weights->path = strdup(path);
  if (weights && weights->path) return weights;
  free(weights);
  return NULL;
}

static void write_key(const char *name, char *out) {
  static const char separators[] = "./[]'\"";
  for (char *start = out; *(name += strspn(name, separators)) != '\0';) {
    size_t length = strcspn(name, separators);
    if (out > start) *out++ = '/';
    out = mempcpy(out, name, length);
    name += length;
  }
  *out = '\0';
}

char *new_key(const char *name) {
  char *key = malloc(strlen(name) + 1);
  if (key) write_key(name, key);
  return key;
}

hlorun_status weights_append(hlorun_weights *weights, const weight_entry *entry,
                             hlorun_error *err) {
  weight_entry *entries = grow(weights->entries, weights->count, sizeof *entries);
  if (!entries) return IO_FAIL_NO_MEMORY(err, entry->path);
  weights->entries = entries;

  size_t rank = (size_t)entry->info.rank, name_size = strlen(entry->info.name) + 1;
  size_t path_size = strlen(entry->path) + 1;
  int64_t *dims = malloc(rank * sizeof *dims + 2 * name_size + path_size);
  if (!dims) return IO_FAIL_NO_MEMORY(err, entry->path);
  for (size_t d = 0; d < rank; d++) dims[d] = entry->info.dims[d];
  char *name = (char *)(dims + rank), *key = name + name_size;
  write_key(entry->info.name, key);

  weight_entry *copy = &entries[weights->count++];
  *copy = *entry;
  copy->storage = dims;
  copy->info.dims = dims;
  copy->info.name = memcpy(name, entry->info.name, name_size);
  copy->key = key;
  copy->path = memcpy(key + name_size, entry->path, path_size);
  copy->info.byte_size = static_byte_size(&copy->info);
  return HLORUN_OK;
}

static int compare_entries(const void *a, const void *b) {
  return strcmp(((const weight_entry *)a)->key, ((const weight_entry *)b)->key);
}

hlorun_status weights_finish(hlorun_weights *weights, hlorun_error *err) {
  weight_entry *entries = weights->entries;
  if (weights->count > 1) qsort(entries, weights->count, sizeof *entries, compare_entries);
  for (size_t i = 1; i < weights->count; i++) {
    if (compare_entries(&entries[i - 1], &entries[i]) != 0) continue;
    return IO_FAIL(err, HLORUN_INVALID_INPUT, entries[i].path,
                   "\"%.200s\" names the same weight as \"%.200s\" in %.400s: keep only one",
                   entries[i].info.name, entries[i - 1].info.name, entries[i - 1].path);
  }
  return HLORUN_OK;
}

hlorun_status weights_open_file(hlorun_weights *weights, const char *path, file_source *out,
                                hlorun_error *err) {
  int *files = grow(weights->files, weights->file_count, sizeof *files);
  if (!files) return IO_FAIL_NO_MEMORY(err, path);
  weights->files = files;
  IO_TRY(file_source_open(path, out, err));
  files[weights->file_count++] = out->file;
  if (out->bytes.left != SOURCE_SIZE_UNKNOWN) return HLORUN_OK;
  return IO_FAIL(err, HLORUN_UNSUPPORTED, path,
                 "weights cannot be read from a pipe: save them to a file");
}

const weight_entry *weights_find(const hlorun_weights *weights, const char *key) {
  if (weights->count == 0) return NULL;
  return bsearch(&(weight_entry){.key = key}, weights->entries, weights->count,
                 sizeof(weight_entry), compare_entries);
}

const weight_entry *weights_match(const hlorun_weights *weights, const char *key,
                                  int *out_dropped) {
  static const char flax_collection[] = "params/";
  for (*out_dropped = 0;; ++*out_dropped) {
    const weight_entry *entry = weights_find(weights, key);
    if (entry) return entry;
    // A file lacks the Python parameter's name, and may lack the collection in Flax's variables.
    bool may_drop = *out_dropped == 0 ||
                    (*out_dropped == 1 && !strncmp(key, flax_collection, strlen(flax_collection)));
    const char *slash = strchr(key, '/');
    if (!may_drop || !slash) return NULL;
    key = slash + 1;
  }
}

// Moves into `weights` all that `added` holds, and leaves it what is to be freed.
static hlorun_status merge(hlorun_weights *weights, hlorun_weights *added, hlorun_error *err) {
  weight_entry *entries =
      reallocarray(weights->entries, weights->count + added->count + 1, sizeof *entries);
  if (entries) weights->entries = entries;
  int *files =
      reallocarray(weights->files, weights->file_count + added->file_count + 1, sizeof *files);
  if (files) weights->files = files;
  if (!entries || !files) return IO_FAIL_NO_MEMORY(err, added->path);

  size_t count = 0;
  for (size_t i = 0; i < weights->count; i++) {
    if (weights_find(added, entries[i].key)) {
      free(entries[i].storage);
    } else {
      entries[count++] = entries[i];
    }
  }
  while (added->count > 0) entries[count++] = added->entries[--added->count];
  while (added->file_count > 0) files[weights->file_count++] = added->files[--added->file_count];
  weights->count = count;
  free(weights->path);
  weights->path = added->path;
  added->path = NULL;
  return weights_finish(weights, err);
}

hlorun_status hlorun_weights_add(hlorun_weights *weights, const char *path, hlorun_error *err) {
  if (!weights) return IO_FAIL(err, HLORUN_INVALID_ARGUMENT, __func__, "`weights` is NULL");
  hlorun_weights *added = NULL;
  IO_TRY(hlorun_weights_open(path, &added, err));
  hlorun_status status = merge(weights, added, err);
  hlorun_weights_free(added);
  return status;
}

void hlorun_weights_free(hlorun_weights *weights) {
  if (!weights) return;
  for (size_t i = 0; i < weights->count; i++) free(weights->entries[i].storage);
  for (size_t i = 0; i < weights->file_count; i++) close(weights->files[i]);
  free(weights->entries);
  free(weights->files);
  free(weights->path);
  free(weights);
}

size_t hlorun_weights_count(const hlorun_weights *weights) { return weights ? weights->count : 0; }

const hlorun_tensor_info *hlorun_weights_info(const hlorun_weights *weights, size_t index) {
  return index < hlorun_weights_count(weights) ? &weights->entries[index].info : NULL;
}

hlorun_status hlorun_weights_read(const hlorun_weights *weights, hlorun_client *client,
                                  const char *name, hlorun_buffer **out, hlorun_error *err) {
  if (out) *out = NULL;
  if (!weights || !client || !name || !out)
    return IO_FAIL(err, HLORUN_INVALID_ARGUMENT, __func__,
                   "`weights`, `client`, `name` or `out` is NULL");
  char *key = new_key(name);
  if (!key) return IO_FAIL_NO_MEMORY(err, weights->path);
  const weight_entry *entry = weights_find(weights, key);
  free(key);
  if (entry) return entry->read(entry, client, HLORUN_DTYPE_NONE, out, err);
  return IO_FAIL(err, HLORUN_NOT_FOUND, weights->path,
                 "no entry is named \"%.200s\": hlorun_weights_info lists the %zu that there are",
                 name, weights->count);
}
