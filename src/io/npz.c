// .npz files: zip archives of .npy files, stored or deflated, with or without zip64.
#include <stdio.h>
#include <stdlib.h>

#include "io/npy_read.h"
#include "io/path.h"
#include "io/report.h"
#include "io/weights.h"

#if HLORUN_HAS_ZLIB
#include <zlib.h>

enum {
  END_SIZE = 22,
  END64_SIZE = 56,
  LOCATOR_SIZE = 20,
  DIRECTORY_ENTRY_SIZE = 46,
  LOCAL_HEADER_SIZE = 30,
  MAX_FIELD_SIZE = 0xFFFF,
  ZIP64_FIELD = 1,
  ENCRYPTED = 1,
  STORED = 0,
  DEFLATED = 8,
  MAX_DEFLATE_RATIO = 1032,
};

static hlorun_status refuse_damage(const byte_source *in, const char *what) {
  return IO_FAIL(in->err, HLORUN_INVALID_INPUT, in->path,
                 "the .npz file is truncated or damaged (%s): copy or save it again", what);
}

// ---- Members ----

typedef struct member_source {
  byte_source bytes;
  file_source packed;
  z_stream stream;
  bool deflated;
  uLong checksum;
  char label[PATH_MAX];
  uint8_t window[16384];
} member_source;

static hlorun_status inflate_into(member_source *in, uint8_t *data, size_t size) {
  z_stream *stream = &in->stream;
  stream->next_out = data;
  while (stream->next_out < data + size) {
    if (stream->avail_in == 0) {
      uint64_t left = in->packed.bytes.left;
      stream->next_in = in->window;
      stream->avail_in = left < sizeof in->window ? (uInt)left : sizeof in->window;
      in->packed.bytes.err = in->bytes.err;
      IO_TRY(source_read(&in->packed.bytes, in->window, stream->avail_in));
    }
    size_t wanted = (size_t)(data + size - stream->next_out);
    stream->avail_out = wanted < UINT_MAX ? (uInt)wanted : UINT_MAX;
    int result = inflate(stream, Z_NO_FLUSH);
    if (result == Z_MEM_ERROR) return IO_FAIL_NO_MEMORY(in->bytes.err, in->label);
    if (result != Z_OK && !(result == Z_STREAM_END && stream->next_out == data + size))
      return refuse_damage(&in->bytes, "it cannot be inflated");
  }
  return HLORUN_OK;
}

static hlorun_status read_member(byte_source *self, uint8_t *data, size_t size, size_t *out_count) {
  member_source *in = (member_source *)self;
  in->packed.bytes.err = self->err;
  IO_TRY(in->deflated ? inflate_into(in, data, size) : source_read(&in->packed.bytes, data, size));
  in->checksum = crc32_z(in->checksum, data, size);
  *out_count = size;
  return HLORUN_OK;
}

// After a success, the caller ends `out->stream`.
static hlorun_status open_member(const weight_entry *entry, member_source *out, hlorun_error *err) {
  snprintf(out->label, sizeof out->label, "%.600s, entry \"%.200s\"", entry->path,
           entry->info.name);
  out->bytes = (byte_source){read_member, entry->size, out->label, err};
  out->packed =
      file_source_range(entry->file, entry->offset, entry->zip.packed_size, out->label, err);
  out->stream = (z_stream){0};
  out->deflated = entry->zip.deflated;
  out->checksum = 0;
  if (inflateInit2(&out->stream, -MAX_WBITS) == Z_OK) return HLORUN_OK;
  return IO_FAIL_NO_MEMORY(err, entry->path);
}

static hlorun_status read_entry(const weight_entry *entry, hlorun_client *client,
                                hlorun_dtype raw_dtype, hlorun_buffer **out, hlorun_error *err) {
  member_source in;
  IO_TRY(open_member(entry, &in, err));
  hlorun_status status = npy_read_array(&in.bytes, client, raw_dtype, out);
  inflateEnd(&in.stream);
  if (status != HLORUN_OK) return status;
  if (in.bytes.left == 0 && in.checksum == entry->zip.checksum) return HLORUN_OK;
  hlorun_buffer_free(*out);
  *out = NULL;
  return refuse_damage(&in.bytes, "its checksum is wrong");
}

// ---- The directory ----

static hlorun_status read_at(const file_source *zip, uint64_t offset, void *data, size_t size) {
  const byte_source *whole = &zip->bytes;
  if (offset > whole->left) return refuse_damage(whole, "an offset lies beyond its end");
  file_source part =
      file_source_range(zip->file, offset, whole->left - offset, whole->path, whole->err);
  return source_read(&part.bytes, data, size);
}

typedef struct directory {
  uint64_t offset, size;
} directory;

// The end record may be followed by a comment, and comes after the zip64 locator if there is one.
static hlorun_status find_directory(const file_source *zip, uint8_t *tail, directory *out) {
  uint64_t file_size = zip->bytes.left, most = LOCATOR_SIZE + END_SIZE + MAX_FIELD_SIZE;
  size_t size = (size_t)(file_size < most ? file_size : most);
  IO_TRY(read_at(zip, file_size - size, tail, size));
  ptrdiff_t at = (ptrdiff_t)size - END_SIZE;
  while (at >= 0 && memcmp(tail + at, "PK\5\6", 4) != 0) at--;
  if (at < 0) return refuse_damage(&zip->bytes, "it has no directory");
  *out = (directory){little_endian(tail + at + 16, 4), little_endian(tail + at + 12, 4)};
  if (at < LOCATOR_SIZE || memcmp(tail + at - LOCATOR_SIZE, "PK\6\7", 4) != 0) return HLORUN_OK;

  uint8_t end[END64_SIZE];
  IO_TRY(read_at(zip, little_endian(tail + at - LOCATOR_SIZE + 8, 8), end, sizeof end));
  if (memcmp(end, "PK\6\6", 4) != 0) return refuse_damage(&zip->bytes, "in its zip64 record");
  *out = (directory){little_endian(end + 48, 8), little_endian(end + 40, 8)};
  return HLORUN_OK;
}

// The zip64 field holds, in this order, those values that 32 bits could not.
static void widen(const uint8_t *extra, size_t size, weight_entry *entry) {
  uint64_t *values[] = {&entry->size, &entry->zip.packed_size, &entry->offset};
  for (size_t at = 0, end; at + 4 <= size; at = end) {
    end = at + 4 + little_endian(extra + at + 2, 2);
    if (little_endian(extra + at, 2) != ZIP64_FIELD || end > size) continue;
    at += 4;
    for (size_t i = 0; i < sizeof values / sizeof *values && at + 8 <= end; i++) {
      if (*values[i] != UINT32_MAX) continue;
      *values[i] = little_endian(extra + at, 8);
      at += 8;
    }
  }
}

// Moves the entry's offset from its local header to its data.
static hlorun_status locate_data(const file_source *zip, weight_entry *entry) {
  uint8_t local[LOCAL_HEADER_SIZE];
  IO_TRY(read_at(zip, entry->offset, local, sizeof local));
  entry->offset += sizeof local + little_endian(local + 26, 2) + little_endian(local + 28, 2);
  uint64_t packed = entry->zip.packed_size, file_size = zip->bytes.left;
  if (memcmp(local, "PK\3\4", 4) != 0 || packed > file_size || entry->offset > file_size - packed ||
      (entry->zip.deflated ? entry->size / MAX_DEFLATE_RATIO : entry->size) > packed)
    return refuse_damage(&zip->bytes, "an entry does not fit in it");
  return HLORUN_OK;
}

static hlorun_status check_member(const byte_source *zip, const uint8_t *record, const char *name) {
  const char *slash = strrchr(name, '/');
  if (slash && strcmp(slash, "/data.pkl") == 0)
    return IO_FAIL(zip->err, HLORUN_INVALID_INPUT, zip->path,
                   "this is a pickle from torch.save: load it in Python, and save it with "
                   "safetensors.torch.save_file");
  uint64_t method = little_endian(record + 10, 2);
  if (!(record[8] & ENCRYPTED) && (method == STORED || method == DEFLATED)) return HLORUN_OK;
  return IO_FAIL(zip->err, HLORUN_UNSUPPORTED, zip->path,
                 "\"%.200s\" is encrypted, or neither stored nor deflated: save the arrays with "
                 "numpy.savez or savez_compressed",
                 name);
}

// `fields` has room for a name and an extra field.
static hlorun_status list_member(hlorun_weights *weights, const file_source *zip, byte_source *in,
                                 uint8_t *fields) {
  uint8_t record[DIRECTORY_ENTRY_SIZE], *extra = fields + MAX_FIELD_SIZE + 1;
  IO_TRY(source_read(in, record, sizeof record));
  if (memcmp(record, "PK\1\2", 4) != 0) return refuse_damage(in, "in its directory");
  char *name = (char *)fields;
  size_t length = little_endian(record + 28, 2), extra_size = little_endian(record + 30, 2);
  weight_entry entry = {
      .info.name = name,
      .read = read_entry,
      .path = in->path,
      .file = zip->file,
      .offset = little_endian(record + 42, 4),
      .size = little_endian(record + 24, 4),
      .zip = {little_endian(record + 20, 4), (uint32_t)little_endian(record + 16, 4),
              little_endian(record + 10, 2) == DEFLATED},
  };
  IO_TRY(source_read(in, name, length));
  IO_TRY(source_read(in, extra, extra_size));
  widen(extra, extra_size, &entry);
  IO_TRY(source_read(in, extra, little_endian(record + 32, 2)));  // a comment
  name[length] = '\0';
  if (length > 0 && name[length - 1] == '/') return HLORUN_OK;  // a folder
  IO_TRY(check_member(in, record, name));
  if (length >= 4 && strcmp(name + length - 4, ".npy") == 0) name[length - 4] = '\0';
  IO_TRY(locate_data(zip, &entry));

  member_source member;
  IO_TRY(open_member(&entry, &member, in->err));
  hlorun_status status = weights_append_npy(weights, entry, &member.bytes);
  inflateEnd(&member.stream);
  return status;
}

static hlorun_status list_directory(hlorun_weights *weights, const file_source *zip,
                                    uint8_t *scratch) {
  directory found = {0};
  IO_TRY(find_directory(zip, scratch, &found));
  if (found.size > zip->bytes.left || found.offset > zip->bytes.left - found.size)
    return refuse_damage(&zip->bytes, "its directory lies beyond its end");
  file_source in =
      file_source_range(zip->file, found.offset, found.size, zip->bytes.path, zip->bytes.err);
  while (in.bytes.left > 0) IO_TRY(list_member(weights, zip, &in.bytes, scratch));
  return HLORUN_OK;
}

hlorun_status weights_list_npz(hlorun_weights *weights, file_source *in) {
  uint8_t *scratch = malloc(2 * (size_t)(MAX_FIELD_SIZE + 1));
  if (!scratch) return IO_FAIL_NO_MEMORY(in->bytes.err, in->bytes.path);
  hlorun_status status = list_directory(weights, in, scratch);
  free(scratch);
  return status;
}

#else

hlorun_status weights_list_npz(hlorun_weights *weights, file_source *in) {
  (void)weights;
  return IO_FAIL_WITHOUT(in->bytes.err, in->bytes.path, "zlib1g-dev");
}

#endif
