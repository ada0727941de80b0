// The wire format of FlatBuffers. What is absent reads as zero or empty. So does what points
// outside the buffer, which also sets `failed`.
#ifndef HLORUN_READ_JAX_EXPORT_FLATBUFFER_H
#define HLORUN_READ_JAX_EXPORT_FLATBUFFER_H

#include "base/byte_reader.h"

typedef byte_reader flatbuffer;  // its position never moves

// Positions count from the start of the buffer. Nothing lies at 0, which so stands for absence.
typedef uint64_t flat_position;

typedef struct flat_vector {
  flat_position start;
  uint32_t count;
} flat_vector;

enum { FLAT_OFFSET_SIZE = 4 };

flat_position flat_root(flatbuffer *buffer);
// Where a table holds the field with that index in its schema.
flat_position flat_field(flatbuffer *buffer, flat_position table, int index);

// Each of these reads the field or the item of a vector that lies at `position`.
uint64_t flat_number(flatbuffer *buffer, flat_position position, int width);
flat_position flat_table(flatbuffer *buffer, flat_position position);
flat_vector flat_list(flatbuffer *buffer, flat_position position, int item_size);
byte_reader flat_bytes(flatbuffer *buffer, flat_position position);  // also a string

static inline flat_position flat_item(flat_vector vector, uint32_t index, int item_size) {
  return index < vector.count ? vector.start + (uint64_t)index * (uint64_t)item_size : 0;
}

#endif
