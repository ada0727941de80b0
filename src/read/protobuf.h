// The wire format of protocol buffers. A message is a byte_reader over its fields.
#ifndef HLORUN_READ_PROTOBUF_H
#define HLORUN_READ_PROTOBUF_H

#include "base/byte_reader.h"

typedef enum { WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES, WIRE_FIXED32 = 5 } proto_wire_type;

typedef struct proto_field {
  uint32_t number;  // 0 for a field that was not found
  proto_wire_type wire_type;
  int64_t value;      // of a number
  byte_reader bytes;  // of a string or a message; a number's own encoding, as in a packed list
} proto_field;

uint64_t proto_read_varint(byte_reader *r);

// False at the end of the message, and where it is malformed, which fails the reader. If the
// message ends inside a field, `out` has the part of it that is there.
bool proto_next(byte_reader *message, proto_field *out);
// Goes on to the next field of that number.
bool proto_next_of(byte_reader *message, uint32_t number, proto_field *out);
// The first field of that number, also if it is cut short; or an empty one.
proto_field proto_find(byte_reader message, uint32_t number);
bool proto_is_well_formed(byte_reader message);

#endif
