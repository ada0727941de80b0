#include "read/jax_export/flatbuffer.h"

static byte_reader range(flatbuffer *buffer, flat_position position, uint64_t size) {
  byte_reader rest = {buffer->at, buffer->end, false};
  bytes_take(&rest, position);
  byte_reader found = bytes_take(&rest, size);
  buffer->failed |= found.failed;
  return found;
}

static uint64_t number_at(flatbuffer *buffer, flat_position position, int width) {
  byte_reader found = range(buffer, position, (uint64_t)width);
  return bytes_read_number(&found, width);
}

flat_position flat_root(flatbuffer *buffer) { return number_at(buffer, 0, FLAT_OFFSET_SIZE); }

flat_position flat_field(flatbuffer *buffer, flat_position table, int index) {
  if (table == 0) return 0;
  // The directory holds its own size, the table's size, and then each field's offset.
  flat_position directory = table - (uint64_t)(int32_t)number_at(buffer, table, FLAT_OFFSET_SIZE);
  uint64_t entry = 4 + 2 * (uint64_t)index;
  if (entry + 2 > number_at(buffer, directory, 2)) return 0;
  uint64_t offset = number_at(buffer, directory + entry, 2);
  return offset > 0 ? table + offset : 0;
}

uint64_t flat_number(flatbuffer *buffer, flat_position position, int width) {
  return position > 0 ? number_at(buffer, position, width) : 0;
}

flat_position flat_table(flatbuffer *buffer, flat_position position) {
  return position + flat_number(buffer, position, FLAT_OFFSET_SIZE);
}

flat_vector flat_list(flatbuffer *buffer, flat_position position, int item_size) {
  flat_position header = flat_table(buffer, position);
  uint64_t count = flat_number(buffer, header, FLAT_OFFSET_SIZE);
  if (count == 0 || range(buffer, header + FLAT_OFFSET_SIZE, count * (uint64_t)item_size).failed)
    return (flat_vector){0};
  return (flat_vector){header + FLAT_OFFSET_SIZE, (uint32_t)count};
}

byte_reader flat_bytes(flatbuffer *buffer, flat_position position) {
  flat_vector bytes = flat_list(buffer, position, 1);
  return range(buffer, bytes.start, bytes.count);
}
