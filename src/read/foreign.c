#include "read/foreign.h"

#include <stdio.h>
#include <unistd.h>

#include "read/protobuf.h"

#define FROM_JAX "jax.export.export(jax.jit(f))(*args).serialize()"
#define FROM_TORCH "hlorun.export.from_torch"
#define PASS_AS_DATA "not a program; give the program first, and this as an input or as weights"
#define UNPACK(kind) "this is " kind "; unpack it, and load the program inside"
#define FROM_TENSORFLOW "export HLO with hlorun.export.from_tensorflow"
#define SAVED_MODEL "this is a TensorFlow SavedModel; " FROM_TENSORFLOW
#define PROTO_TEXT                                                                                \
  "this is a protocol buffer in text form; dump HLO as text or in binary, with --xla_dump_hlo_as" \
  "_text or --xla_dump_hlo_as_proto"
#define WEB_PAGE "this is a web page, not a program; download the raw file"

enum { SNIFFED_SIZE = 256, LONGEST_PATH = 4096 };

static const struct {
  size_t offset;
  const char *magic, *description;
} signatures[] = {
    {0, "version https://git-lfs",
     "this is a Git LFS pointer, not the file itself; fetch that with `git lfs pull`"},
    {0, "/annex/objects/",
     "this is a git-annex pointer, not the file itself; fetch that with `git annex get`"},
    {0, "\x93NUMPY", "this is a NumPy array, " PASS_AS_DATA},
    {0, "PK\x03\x04",
     "this is a zip archive, not a program; pass an .npz as weights, and export a PyTorch model "
     "with " FROM_TORCH},
    {0, "\x1F\x8B", UNPACK("compressed with gzip")},
    {0, "\xFD\x37zXZ", UNPACK("compressed with xz")},
    {0, "\x28\xB5\x2F\xFD", UNPACK("compressed with zstd")},
    {0, "BZh", UNPACK("compressed with bzip2")},
    {257, "ustar", UNPACK("a tar archive")},
    {0, "\x89HDF",
     "this is an HDF5 file, not a program; load the model on Keras's JAX back end and write "
     "it with " FROM_JAX},
    {0, "GGUF",
     "this is a GGUF file, which holds weights but no program; export one with " FROM_JAX},
    {4, "TFL3",
     "this is a TensorFlow Lite model; from the model that it was made of, " FROM_TENSORFLOW},
    {4, "ET12", "this is an ExecuTorch program; export the PyTorch model with " FROM_TORCH},
    {0, "\x7F\x45LF",
     "this is an executable or a shared library, not a program; export one with " FROM_JAX},
    {0, "<!DOCTYPE", WEB_PAGE},
    {0, "<!doctype", WEB_PAGE},
    {0, "<html", WEB_PAGE},
    {0, "{ lambda", "this is a jaxpr; write jax.jit(f).lower(*args).as_text() instead"},
    {0, "hlo_module {", PROTO_TEXT},
    {0, "name: \"", PROTO_TEXT},
    {0, "saved_model_schema_version:", SAVED_MODEL},
};

static bool has_at(byte_reader file, size_t offset, const char *magic) {
  bytes_take(&file, offset);
  while (offset == 0 && bytes_left(&file) > 0 && *file.at == '\n') file.at++;
  return bytes_start_with(file, magic, strlen(magic));
}

static bool looks_binary(byte_reader file) {
  for (size_t i = 0; i < bytes_left(&file) && i < SNIFFED_SIZE; i++)
    if (file.at[i] < '\t' || file.at[i] == '\v' || (file.at[i] > '\r' && file.at[i] < '\x1B'))
      return true;
  return false;
}

static bool is_pickle(byte_reader file) {
  uint8_t opcode = bytes_read_byte(&file);
  uint8_t protocol = bytes_read_byte(&file);
  return opcode == 0x80 && protocol >= 2 && protocol <= 5;
}

// The length of a header, and then the header, in JSON.
static bool is_safetensors(byte_reader file) {
  return bytes_read_number(&file, 8) <= UINT32_MAX && BYTES_START_WITH(file, "{\"");
}

static bool has_message(byte_reader message, uint32_t number) {
  return proto_find(message, number).wire_type == WIRE_BYTES;
}

static const char *describe_protobuf(byte_reader file) {
  enum { ONNX_GRAPH = 7, META_GRAPHS = 2, NODE_OP = 2, NODE_ATTRIBUTES = 5 };
  proto_field first;
  byte_reader rest = file;
  if (!proto_next(&rest, &first) || first.number != 1) return NULL;
  if (first.wire_type == WIRE_BYTES)
    return has_message(first.bytes, NODE_OP) && has_message(first.bytes, NODE_ATTRIBUTES)
               ? "this is a TensorFlow GraphDef; " FROM_TENSORFLOW
               : NULL;
  if (has_message(file, ONNX_GRAPH))
    return "this is an ONNX model; export StableHLO with hlorun.export.from_onnx";
  return first.value == 1 && has_message(file, META_GRAPHS) ? SAVED_MODEL : NULL;
}

const char *describe_foreign_file(byte_reader file) {
  if (is_safetensors(file)) return "this is a safetensors file, " PASS_AS_DATA;
  for (size_t i = 0; i < COUNT_OF(signatures); i++)
    if (has_at(file, signatures[i].offset, signatures[i].magic) &&
        (signatures[i].offset == 0 || looks_binary(file)))
      return signatures[i].description;
  if (is_pickle(file))
    return "this is a Python pickle, which only Python can load; there, write the function "
           "with " FROM_JAX ", or a PyTorch model with " FROM_TORCH;
  if (BYTES_START_WITH(file, "{\"") || BYTES_START_WITH(file, "{\n") ||
      BYTES_START_WITH(file, "{\r"))
    return "this is JSON, not a program; load the StableHLO or HLO file that came with it";
  if (!looks_binary(file)) return NULL;
  const char *description = describe_protobuf(file);
  return description ? description
                     : "this is binary data of no known kind, or a program cut short; a program is "
                       "StableHLO or HLO text, a portable artifact, a jax.export serialization or "
                       "an HloModuleProto";
}

bool ends_within_brackets(byte_reader text) {
  int64_t depth = 0;
  uint8_t closing = 0;  // of the string or the comment that is open
  while (bytes_left(&text) > 0) {
    uint8_t c = *text.at++;
    if (closing == '"' && c == '\\') bytes_take(&text, 1);
    if (closing) {
      if (c == closing) closing = 0;
    } else if (c == '"' || (c == '/' && BYTES_START_WITH(text, "/"))) {
      closing = c == '"' ? '"' : '\n';
    } else {
      depth += (c == '{' || c == '(' || c == '[') - (c == '}' || c == ')' || c == ']');
    }
  }
  return depth > 0;
}

static bool folder_has(const char *folder, const char *name) {
  char path[LONGEST_PATH];
  return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path &&
         access(path, F_OK) == 0;
}

const char *describe_folder(const char *path) {
  if (!folder_has(path, ".")) return NULL;
  if (folder_has(path, "saved_model.pb")) return SAVED_MODEL;
  if (folder_has(path, "export.json"))
    return "this is a folder from hlorun.export; load it with libhlorun_io's hlorun_folder_compile";
  if (folder_has(path, "functions/forward.meta"))
    return "this is a folder from torch_xla; load it through libhlorun_io, which binds its weights";
  return "this is a folder; name the program's file in it";
}
