#include "read/source.h"

enum { PIECE_SIZE = 4 << 20 };

const char *keep_name(ir_builder *b, span name) {
  const char *copy = arena_copy_string(&b->module->memory, name.start, name.length);
  if (!copy) ir_fail_no_memory(b);
  return copy;
}

void *allocate_elements(ir_module *module, size_t size) {
  return size < MEMORY_ALIGNMENT ? arena_allocate(&module->memory, 1, size)
                                 : arena_allocate_data(&module->memory, size);
}

void source_copy(program_source *source, void *to, byte_reader part) {
  for (char *next = to; bytes_left(&part) > 0;) {
    size_t size = (size_t)min_i64((int64_t)bytes_left(&part), PIECE_SIZE);
    memcpy(next, bytes_take(&part, size).at, size);
    next += size;
    source->copied += size;
    if (source->copied < PIECE_SIZE) continue;
    file_drop_pages(source->file);
    source->copied = 0;
  }
}

void normalize_elements(hlorun_dtype dtype, void *elements, size_t size) {
  uint8_t *bytes = elements;
  int bits = dtype_bits(dtype);
  for (size_t i = 0; bits < 8 && i < size; i++)
    bytes[i] = dtype == HLORUN_BOOL ? bytes[i] != 0 : bytes[i] & ((1 << bits) - 1);
}
