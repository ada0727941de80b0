// The table of named tensors that the readers of weight files fill.
#ifndef HLORUN_IO_WEIGHTS_H
#define HLORUN_IO_WEIGHTS_H

#include "hlorun/io.h"
#include "io/source.h"

typedef struct weight_entry weight_entry;

// `raw_dtype` is as in hlorun_npy_read.
typedef hlorun_status (*entry_reader)(const weight_entry *entry, hlorun_client *client,
                                      hlorun_dtype raw_dtype, hlorun_buffer **out,
                                      hlorun_error *err);

struct weight_entry {
  hlorun_tensor_info info;
  const char *key;  // see new_key
  entry_reader read;
  entry_reader read_fixed;  // if not NULL, a better one for a tensor that nothing will write
  const char *path;
  int file;  // where the reader needs one; the table keeps it open
  uint64_t offset, size;
  struct {
    uint64_t packed_size;
    uint32_t checksum;
    bool deflated;
  } zip;
  void *storage;  // of the strings and dimensions
};

struct hlorun_weights {
  weight_entry *entries;  // sorted by key once the table is finished
  size_t count;
  int *files;
  size_t file_count;
  char *path;  // the last that was added
};

// An empty table; NULL if memory runs out.
hlorun_weights *weights_new(const char *path);
// Copies the entry, with its name, dimensions and path.
hlorun_status weights_append(hlorun_weights *weights, const weight_entry *entry, hlorun_error *err);
// Sorts the entries, and refuses two with one key.
hlorun_status weights_finish(hlorun_weights *weights, hlorun_error *err);
// Opens a file that the table will close.
hlorun_status weights_open_file(hlorun_weights *weights, const char *path, file_source *out,
                                hlorun_error *err);

// A name with "/" for every separator: a.w, a/w and a['w'] all give a/w. The caller frees it.
// NULL if memory runs out.
char *new_key(const char *name);
const weight_entry *weights_find(const hlorun_weights *weights, const char *key);  // or NULL

// The entry that an argument of this key takes, or NULL. *out_dropped counts the leading parts of
// the key that the entry lacks.
const weight_entry *weights_match(const hlorun_weights *weights, const char *key, int *out_dropped);

// The readers. Each appends entries; `in` comes from weights_open_file.
hlorun_status weights_list_npy(hlorun_weights *weights, const char *path, const char *name,
                               hlorun_error *err);
hlorun_status weights_list_npz(hlorun_weights *weights, file_source *in);
hlorun_status weights_list_safetensors(hlorun_weights *weights, file_source *in);
hlorun_status weights_list_shards(hlorun_weights *weights, const char *index_path,
                                  hlorun_error *err);
// Appends an entry for .npy data, with the type that its header gives, if any.
hlorun_status weights_append_npy(hlorun_weights *weights, weight_entry entry, byte_source *in);

#endif
