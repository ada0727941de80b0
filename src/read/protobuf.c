#include "read/protobuf.h"

enum { LARGEST_FIELD_NUMBER = (1 << 29) - 1 };

uint64_t proto_read_varint(byte_reader *r) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    uint8_t byte = bytes_read_byte(r);
    value |= (uint64_t)(byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
  return bytes_fail(r);
}

static proto_field no_field(byte_reader message) {
  return (proto_field){.bytes = {message.end, message.end, false}};
}

bool proto_next(byte_reader *message, proto_field *out) {
  *out = no_field(*message);
  if (bytes_left(message) == 0) return false;
  uint64_t tag = proto_read_varint(message);
  if (tag >> 3 == 0 || tag >> 3 > LARGEST_FIELD_NUMBER) return bytes_fail(message);
  const uint8_t *start = message->at;
  switch (tag & 7) {
    case WIRE_VARINT: out->value = (int64_t)proto_read_varint(message); break;
    case WIRE_FIXED64: out->value = (int64_t)bytes_read_number(message, 8); break;
    case WIRE_FIXED32: out->value = (int64_t)bytes_read_number(message, 4); break;
    case WIRE_BYTES: {
      uint64_t length = proto_read_varint(message);
      out->bytes = *message;
      byte_reader whole = bytes_take(message, length);
      if (!whole.failed) out->bytes = whole;
      break;
    }
    default: return bytes_fail(message);
  }
  out->number = (uint32_t)(tag >> 3);
  out->wire_type = (proto_wire_type)(tag & 7);
  if (out->wire_type != WIRE_BYTES) out->bytes = (byte_reader){start, message->at, false};
  return !message->failed;
}

bool proto_next_of(byte_reader *message, uint32_t number, proto_field *out) {
  while (proto_next(message, out))
    if (out->number == number) return true;
  return false;
}

proto_field proto_find(byte_reader message, uint32_t number) {
  proto_field field;
  proto_next_of(&message, number, &field);
  return field.number == number ? field : no_field(message);
}

bool proto_is_well_formed(byte_reader message) {
  for (proto_field field; proto_next(&message, &field);) continue;
  return !message.failed;
}
