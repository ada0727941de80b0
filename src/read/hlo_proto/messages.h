// The parts of an HloModuleProto. All functions give false after recording a failure.
#ifndef HLORUN_READ_HLO_PROTO_MESSAGES_H
#define HLORUN_READ_HLO_PROTO_MESSAGES_H

#include "read/hlo/model.h"
#include "read/protobuf.h"

// For each field of a number, in a message that is known to be well formed.
#define EACH_FIELD(field, message, number) \
  for (struct {                            \
         byte_reader rest;                 \
         proto_field is;                   \
       }(field) = {.rest = (message)};     \
       proto_next_of(&(field).rest, number, &(field).is);)

static inline span text_of(proto_field field) {
  return (span){(const char *)field.bytes.at, bytes_left(&field.bytes)};
}
static inline span text_in(byte_reader message, uint32_t number) {
  return text_of(proto_find(message, number));
}
static inline int64_t number_in(byte_reader message, uint32_t number) {
  return proto_find(message, number).value;
}

// fields.c
bool proto_fail_damaged(hlo_module *h, const char *part);
static inline bool check_message(hlo_module *h, byte_reader message, const char *part) {
  return proto_is_well_formed(message) || proto_fail_damaged(h, part);
}
// A repeated field of integers, packed or not.
bool proto_integers_in(hlo_module *h, byte_reader message, uint32_t number, ir_ints *out);
bool read_proto_field(hlo_module *h, byte_reader message, hlo_instruction *instruction,
                      const hlo_field *field);

// literals.c
bool read_proto_shape(hlo_module *h, byte_reader message, hlo_shape *out);
// The shapes in a repeated field, as a tuple.
bool read_proto_shapes(hlo_module *h, byte_reader message, uint32_t number, hlo_shape *out);
bool read_proto_literal(hlo_module *h, byte_reader message, hlo_instruction *constant);

#endif
