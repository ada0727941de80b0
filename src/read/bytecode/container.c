#include "read/bytecode/container.h"

enum {
  STRINGS,
  DIALECTS,
  ENTRIES,
  ENTRY_SIZES,
  OPS,
  PROPERTIES = 8,
  SECTION_COUNT,
  IS_ALIGNED = 0x80,
  PADDING = 0xCB
};

uint64_t bc_read_varint(byte_reader *r) {
  uint8_t first = bytes_read_byte(r);
  if (first == 0) return bytes_read_number(r, 8);
  int extra = __builtin_ctz(first);
  return (bytes_read_number(r, extra) << 8 | first) >> (extra + 1);
}

int64_t bc_read_signed_varint(byte_reader *r) {
  uint64_t zigzag = bc_read_varint(r);
  return (int64_t)(zigzag >> 1 ^ -(zigzag & 1));
}

uint64_t bc_read_flagged_varint(byte_reader *r, bool *flag) {
  uint64_t both = bc_read_varint(r);
  *flag = both & 1;
  return both >> 1;
}

static span item_of(const span *items, int count, uint64_t index, byte_reader *r) {
  if (index < (uint64_t)count) return items[index];
  bytes_fail(r);
  return span_of("");
}

static span string_at(const bytecode_container *c, uint64_t index, byte_reader *r) {
  return item_of(c->strings.items, c->strings.count, index, r);
}

span bc_read_string(const bytecode_container *container, byte_reader *r) {
  return string_at(container, bc_read_varint(r), r);
}

static span read_dialect(const bytecode_container *c, byte_reader *r) {
  return item_of(c->dialects.items, c->dialects.count, bc_read_varint(r), r);
}

// Only resources ask for alignment, and an artifact has none, so their padding is taken as found.
static byte_reader read_section(byte_reader *r, int *id) {
  uint8_t header = bytes_read_byte(r);
  uint64_t size = bc_read_varint(r);
  *id = header & ~IS_ALIGNED;
  if (header & IS_ALIGNED) {
    for (uint64_t left = bc_read_varint(r); left > 1 && bytes_left(r) > 0 && *r->at == PADDING;
         left--)
      r->at++;
  }
  return bytes_take(r, size);
}

byte_reader bc_read_nested_section(byte_reader *r) {
  int id = 0;
  byte_reader section = read_section(r, &id);
  if (id != OPS) bytes_fail(&section);
  return section;
}

// The sizes come first, from the last string to the first, and count a final NUL.
static bool read_strings(bytecode_container *c, arena *memory, byte_reader r) {
  int count = bc_read_count(&r);
  c->strings.items = ARENA_ARRAY(memory, span, count);
  if (!c->strings.items) return false;
  for (int i = count - 1; i >= 0; i--) {
    uint64_t size = bc_read_varint(&r);
    if (size == 0 || size > bytes_left(&r)) return false;
    r.end -= size;
    c->strings.items[i] = (span){(const char *)r.end, size - 1};
  }
  c->strings.count = count;
  return !r.failed;
}

static span read_flagged_string(const bytecode_container *c, byte_reader *r, uint64_t since,
                                bool *flag) {
  return string_at(c, c->version >= since ? bc_read_flagged_varint(r, flag) : bc_read_varint(r), r);
}

static bool read_dialects(bytecode_container *c, arena *memory, byte_reader r) {
  for (int left = bc_read_count(&r); left > 0; left--) {
    bool has_version = false;
    span name = read_flagged_string(c, &r, WITH_DIALECT_VERSIONS, &has_version);
    if (has_version) read_section(&r, &(int){0});
    if (!LIST_PUSH(memory, &c->dialects, name)) return false;
  }
  if (c->version >= WITH_OPTIONAL_LOCATIONS) bc_read_varint(&r);  // the number of op names
  while (bytes_left(&r) > 0) {
    bytecode_op_name op = {.dialect = read_dialect(c, &r)};
    for (int left = bc_read_count(&r); left > 0; left--) {
      op.name = read_flagged_string(c, &r, WITH_PROPERTIES, &op.is_registered);
      if (!LIST_PUSH(memory, &c->op_names, op)) return false;
    }
  }
  return !r.failed;
}

static bool read_entries(bytecode_container *c, arena *memory, byte_reader sizes,
                         byte_reader contents) {
  c->attribute_count = bc_read_count(&sizes);
  int type_count = bc_read_count(&sizes);
  while (bytes_left(&sizes) > 0) {
    bytecode_entry entry = {.dialect = read_dialect(c, &sizes)};
    for (int left = bc_read_count(&sizes); left > 0; left--) {
      entry.bytes = bytes_take(&contents, bc_read_flagged_varint(&sizes, &entry.is_binary));
      if (!LIST_PUSH(memory, &c->entries, entry)) return false;
    }
  }
  return !sizes.failed && !contents.failed && c->entries.count - c->attribute_count == type_count;
}

static bool read_properties(bytecode_container *c, arena *memory, byte_reader r) {
  for (int left = r.at ? bc_read_count(&r) : 0; left > 0; left--)
    if (!LIST_PUSH(memory, &c->properties, bc_read_blob(&r))) return false;
  return !r.failed;
}

static bool read_header(byte_reader *file, bytecode_container *out) {
  bytes_take(file, strlen(BYTECODE_MAGIC));
  out->version = bc_read_varint(file);
  const uint8_t *end = memchr(file->at, 0, bytes_left(file));
  if (!end) return false;
  out->producer = (span){(const char *)file->at, (size_t)(end - file->at)};
  file->at = end + 1;
  return true;
}

container_result container_open(byte_reader file, arena *memory, bytecode_container *out) {
  *out = (bytecode_container){.producer = span_of("")};
  if (!read_header(&file, out)) return CONTAINER_TRUNCATED;
  if (out->version > NEWEST_CONTAINER) return CONTAINER_TOO_NEW;
  byte_reader sections[SECTION_COUNT] = {0};
  while (bytes_left(&file) > 0) {
    int id = 0;
    byte_reader section = read_section(&file, &id);
    if (id >= SECTION_COUNT || sections[id].at) return CONTAINER_DAMAGED;
    if (section.failed) return CONTAINER_TRUNCATED;
    sections[id] = section;
  }
  for (int id = 0; id <= OPS; id++)
    if (!sections[id].at) return CONTAINER_TRUNCATED;
  if (out->version >= WITH_PROPERTIES && !sections[PROPERTIES].at) return CONTAINER_TRUNCATED;
  out->ops = sections[OPS];
  return read_strings(out, memory, sections[STRINGS]) &&
                 read_dialects(out, memory, sections[DIALECTS]) &&
                 read_entries(out, memory, sections[ENTRY_SIZES], sections[ENTRIES]) &&
                 read_properties(out, memory, sections[PROPERTIES])
             ? CONTAINER_OK
             : CONTAINER_DAMAGED;
}
