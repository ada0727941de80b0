#include "api/handle.h"

#include <inttypes.h>
#include <string.h>

enum { LARGEST_PLAUSIBLE_OPTIONS = 4096 };

hlorun_status read_options(const char *type_name, const void *given, void *out, size_t size,
                           hlorun_error *err) {
  memset(out, 0, size);
  if (!given) return HLORUN_OK;
  size_t given_size = *(const size_t *)given;
  // One word is the size of a pointer to the struct, and any other odd size would cut a field.
  if (given_size <= sizeof given_size || given_size % sizeof given_size != 0 ||
      given_size > LARGEST_PLAUSIBLE_OPTIONS)
    return FAIL_ARGUMENT(err, "struct_size is %zu: set it to sizeof(%s)", given_size, type_name);
  for (size_t i = size; i < given_size; i++) {
    if (((const char *)given)[i] != 0)
      return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
                  "%s sets a field that hlorun %s does not have: use a newer library", type_name,
                  hlorun_version());
  }
  memcpy(out, given, given_size < size ? given_size : size);
  return HLORUN_OK;
}

hlorun_status read_option_list(const char *type_name, const void *given, size_t count, void *out,
                               size_t size, hlorun_error *err) {
  size_t stride = count > 0 ? *(const size_t *)given : 0;
  for (size_t i = 0; i < count; i++) {
    const size_t *element = (const size_t *)given + i * (stride / sizeof stride);
    if (*element != stride)
      return FAIL_ARGUMENT(err, "struct_size is %zu in element %zu: set it to sizeof(%s) in each",
                           *element, i, type_name);
    TRY(read_options(type_name, element, (char *)out + i * size, size, err));
  }
  return HLORUN_OK;
}

hlorun_status check_flags(uint64_t flags, uint64_t known, hlorun_error *err) {
  if ((flags & ~known) == 0) return HLORUN_OK;
  return FAIL(err, HLORUN_UNSUPPORTED, NO_LOC,
              "the flags 0x%" PRIx64 " hold one that hlorun %s does not have", flags,
              hlorun_version());
}
