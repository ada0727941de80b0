#include "io/npy_header.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "io/report.h"

enum {
  HOST_ORDER = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<',
  DATA_ALIGNMENT = 64,
  WORD_CAPACITY = 32
};

// A descr is a byte order, then one of these. ml_dtypes saves bf16 as two raw bytes.
static const char *const type_codes[] = {
    [HLORUN_BOOL] = "b1", [HLORUN_I8] = "i1",  [HLORUN_I16] = "i2",   [HLORUN_I32] = "i4",
    [HLORUN_I64] = "i8",  [HLORUN_U8] = "u1",  [HLORUN_U16] = "u2",   [HLORUN_U32] = "u4",
    [HLORUN_U64] = "u8",  [HLORUN_F16] = "f2", [HLORUN_BF16] = "V2",  [HLORUN_F32] = "f4",
    [HLORUN_F64] = "f8",  [HLORUN_C64] = "c8", [HLORUN_C128] = "c16",
};
enum { TYPE_CODE_COUNT = sizeof type_codes / sizeof type_codes[0] };

static hlorun_dtype dtype_of_code(const char *code, hlorun_dtype raw_dtype) {
  size_t raw_size = hlorun_dtype_size(raw_dtype);
  bool numpy_lacks_it =
      raw_size > 0 && ((int)raw_dtype >= TYPE_CODE_COUNT || type_codes[raw_dtype][0] == 'V');
  if (code[0] == 'V' && numpy_lacks_it && strtoul(code + 1, NULL, 10) == raw_size) return raw_dtype;
  if (strcmp(code, "f1") == 0) return HLORUN_F8E5M2;  // the one that ml_dtypes counts as a float
  for (int dtype = HLORUN_BOOL; dtype < TYPE_CODE_COUNT; dtype++)
    if (strcmp(code, type_codes[dtype]) == 0) return (hlorun_dtype)dtype;
  return HLORUN_DTYPE_NONE;
}

static void skip_space(const char **at) { *at += strspn(*at, " \t\r\n"); }

static bool accept(const char **at, const char *token) {
  skip_space(at);
  if (strncmp(*at, token, strlen(token)) != 0) return false;
  *at += strlen(token);
  return true;
}

static bool parse_string(const char **at, char out[WORD_CAPACITY]) {
  if (!accept(at, "'") && !accept(at, "\"")) return false;
  const char *end = strchr(*at, (*at)[-1]);
  if (!end || end - *at >= WORD_CAPACITY) return false;
  snprintf(out, WORD_CAPACITY, "%.*s", (int)(end - *at), *at);
  *at = end + 1;
  return true;
}

static bool parse_bool(const char **at, bool *out) {
  *out = accept(at, "True");
  return *out || accept(at, "False");
}

static bool parse_shape(const char **at, npy_header *out) {
  if (!accept(at, "(")) return false;
  for (out->rank = 0; !accept(at, ")"); out->rank++) {
    if (out->rank == NPY_MAX_RANK || **at < '0' || **at > '9') return false;
    char *end = NULL;
    errno = 0;
    out->dims[out->rank] = strtoll(*at, &end, 10);
    if (errno != 0) return false;
    *at = end;
    accept(at, "L");  // as Python 2 wrote them
    if (!accept(at, ",") && **at != ')') return false;
  }
  return true;
}

// Stops with `*at` on what it cannot read.
static bool parse_entries(const char **at, npy_header *out, char descr[WORD_CAPACITY]) {
  bool has_descr = false, has_order = false, has_shape = false;
  if (!accept(at, "{")) return false;
  while (!accept(at, "}")) {
    char key[WORD_CAPACITY];
    if (!parse_string(at, key) || !accept(at, ":")) return false;
    bool parsed = false;
    if (strcmp(key, "descr") == 0) parsed = has_descr = parse_string(at, descr);
    if (strcmp(key, "fortran_order") == 0) parsed = has_order = parse_bool(at, &out->fortran_order);
    if (strcmp(key, "shape") == 0) parsed = has_shape = parse_shape(at, out);
    if (!parsed || (!accept(at, ",") && **at != '}')) return false;
  }
  return has_descr && has_order && has_shape;
}

hlorun_status npy_parse_dictionary(const char *text, hlorun_dtype raw_dtype, const char *path,
                                   npy_header *out, hlorun_error *err) {
  char descr[WORD_CAPACITY] = "";
  const char *at = text;
  if (!parse_entries(&at, out, descr)) {
    if (*at == '[' && descr[0] == '\0')
      return IO_FAIL(err, HLORUN_UNSUPPORTED, path,
                     "the array has named fields: save each field as an array of its own");
    return IO_FAIL(err, HLORUN_INVALID_INPUT, path,
                   "the .npy header is damaged at its byte %td: save the array again", at - text);
  }
  bool has_order = descr[0] != '\0' && strchr("<>|=", descr[0]);
  out->dtype = dtype_of_code(descr + has_order, raw_dtype);
  out->needs_byte_swap = (descr[0] == '<' || descr[0] == '>') && descr[0] != HOST_ORDER;
  if (out->dtype != HLORUN_DTYPE_NONE) return HLORUN_OK;
  return IO_FAIL(err, HLORUN_UNSUPPORTED, path,
                 "the element type '%s' is not supported: convert the array to a boolean, integer, "
                 "floating or complex type with astype()",
                 descr);
}

size_t npy_format_header(const hlorun_tensor_info *info, char out[NPY_HEADER_CAPACITY]) {
  if (info->dtype == HLORUN_DTYPE_NONE) return 0;
  const char raw[] = {'V', (char)('0' + hlorun_dtype_size(info->dtype)), '\0'};
  const char *code = (int)info->dtype < TYPE_CODE_COUNT ? type_codes[info->dtype] : raw;
  enum { DICTIONARY_START = NPY_MAGIC_SIZE + 4 };  // after the version and a 16-bit length
  char *at = out + DICTIONARY_START;
  at += sprintf(at, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                hlorun_dtype_size(info->dtype) == 1 ? '|' : HOST_ORDER, code);
  for (int d = 0; d < info->rank; d++)
    at += sprintf(at, "%s%" PRId64, d ? ", " : "", info->dims[d]);
  at += sprintf(at, "%s), }", info->rank == 1 ? "," : "");
  while ((at + 1 - out) % DATA_ALIGNMENT != 0) *at++ = ' ';
  *at++ = '\n';

  size_t length = (size_t)(at - out) - DICTIONARY_START;
  memcpy(out, NPY_MAGIC, sizeof NPY_MAGIC);
  memcpy(out + NPY_MAGIC_SIZE, (uint8_t[]){1, 0, length & 0xFF, length >> 8}, 4);
  return (size_t)(at - out);
}
