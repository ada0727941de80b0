// Copying, comparing and hashing attributes, by their fields.
#include <string.h>

#include "ir/ops.h"

const void *ir_field_in(ir_opcode opcode, const ir_attrs *attrs, const ir_field *field) {
  const void *base = ir_convolves(opcode) ? (const void *)attrs->convolution : attrs;
  return (const char *)base + field->offset;
}

static bool is_list(ir_field_kind kind) {
  return kind == IR_FIELD_INTS || kind == IR_FIELD_BOOLS || kind == IR_FIELD_LOW_PADDING ||
         kind == IR_FIELD_HIGH_PADDING;
}

bool ir_attrs_copy_lists(arena *memory, ir_opcode opcode, ir_attrs *attrs) {
  if (ir_convolves(opcode)) {
    attrs->convolution = arena_copy(memory, attrs->convolution, 1, sizeof(ir_convolution));
    if (!attrs->convolution) return false;
  }
  if (opcode == IR_CUSTOM_CALL) {
    ir_functions *list = &attrs->call.computations;
    list->items = arena_copy(memory, list->items, (size_t)list->count, sizeof(void *));
    return list->items != NULL;
  }
  for (const ir_field *field = ir_opcode_info(opcode)->fields; field->name; field++) {
    if (!is_list(field->kind)) continue;
    ir_ints *list = (ir_ints *)ir_field_in(opcode, attrs, field);
    list->items = arena_copy(memory, list->items, (size_t)list->count, sizeof(int64_t));
    if (!list->items) return false;
  }
  return true;
}

typedef struct {
  const void *data;
  size_t size;
} byte_span;

// The bytes that decide a field's value.
static byte_span field_bytes(ir_opcode opcode, const ir_attrs *attrs, const ir_field *field) {
  const void *place = ir_field_in(opcode, attrs, field);
  if (is_list(field->kind)) {
    const ir_ints *list = place;
    return (byte_span){list->items, (size_t)list->count * sizeof(int64_t)};
  }
  switch (field->kind) {
    case IR_FIELD_STRING: {
      const char *text = *(const char *const *)place;
      return (byte_span){text, strlen(text)};
    }
    case IR_FIELD_BOOL:
    case IR_FIELD_TOTAL_ORDER: return (byte_span){place, sizeof(bool)};
    case IR_FIELD_ENUM: return (byte_span){place, sizeof(ir_direction)};
    case IR_FIELD_FUNCTIONS: {
      const ir_functions *list = place;
      return (byte_span){list->items, (size_t)list->count * sizeof(void *)};
    }
    case IR_FIELD_FUNCTION: return (byte_span){place, sizeof(void *)};
    default: return (byte_span){place, sizeof(int64_t)};
  }
}

bool ir_attrs_equal(ir_opcode opcode, const ir_attrs *a, const ir_attrs *b) {
  for (const ir_field *field = ir_opcode_info(opcode)->fields; field->name; field++) {
    byte_span x = field_bytes(opcode, a, field);
    byte_span y = field_bytes(opcode, b, field);
    if (x.size != y.size || (x.size > 0 && memcmp(x.data, y.data, x.size) != 0)) return false;
  }
  if (opcode == IR_IMPLICIT_BROADCAST)
    return a->implicit.opcode == b->implicit.opcode &&
           a->implicit.direction == b->implicit.direction &&
           a->implicit.total_order == b->implicit.total_order;
  return opcode != IR_CUSTOM_CALL || ir_attr_equal(a->others, b->others);
}

uint64_t ir_attrs_hash(ir_opcode opcode, const ir_attrs *attrs) {
  uint64_t hash = opcode;
  for (const ir_field *field = ir_opcode_info(opcode)->fields; field->name; field++) {
    byte_span bytes = field_bytes(opcode, attrs, field);
    hash = hash_bytes(hash, bytes.data, bytes.size);
  }
  return hash;
}
