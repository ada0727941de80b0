// Shapes, and the values of constants, which are stored in the order of their layout.
#include "read/hlo_proto/messages.h"

enum { ELEMENT_TYPE = 2, DIMENSIONS, MEMBERS, LAYOUT, IS_DYNAMIC };
enum { MINOR_TO_MAJOR = 1, TILES = 6 };
enum { TUPLE = 13, TOKEN = 17, BUFFER = 34 };
enum { LITERAL_SHAPE = 1, TUPLE_LITERALS = 10 };

static bool read_shape(hlo_module *h, byte_reader message, int depth, hlo_shape *out);

static bool read_members(hlo_module *h, byte_reader message, uint32_t number, int depth,
                         hlo_shape *out) {
  hlo_shape_list members = {0};
  EACH_FIELD(member, message, number) {
    hlo_shape shape;
    CHECK(read_shape(h, member.is.bytes, depth + 1, &shape) && HLO_PUSH(h, &members, shape));
  }
  return hlo_tuple_shape(h, members, out);
}

static bool read_shape(hlo_module *h, byte_reader message, int depth, hlo_shape *out) {
  if (depth > HLO_MAX_TUPLE_DEPTH)
    return HLO_UNSUPPORTED(h, "tuples nest more than %d deep", HLO_MAX_TUPLE_DEPTH);
  CHECK(check_message(h, message, "a shape"));
  int64_t kind = number_in(message, ELEMENT_TYPE);
  *out = hlo_token_shape();
  if (kind == TOKEN) return true;
  if (kind == TUPLE) return read_members(h, message, MEMBERS, depth, out);
  if (kind == BUFFER) return read_shape(h, proto_find(message, MEMBERS).bytes, depth + 1, out);
  const hlo_element *element = hlo_element_numbered(kind);
  if (!element)
    return HLO_UNSUPPORTED(h, "XLA's element type number %lld is not supported", (long long)kind);
  byte_reader layout = proto_find(message, LAYOUT).bytes;
  ir_ints dims;
  ir_ints is_dynamic;
  ir_ints order;
  CHECK(proto_integers_in(h, message, DIMENSIONS, &dims) &&
        proto_integers_in(h, message, IS_DYNAMIC, &is_dynamic) &&
        proto_integers_in(h, layout, MINOR_TO_MAJOR, &order) &&
        hlo_array_shape(h, element->dtype, dims, is_dynamic, order, out));
  out->is_tiled = proto_find(layout, TILES).number != 0;
  return true;
}

bool read_proto_shape(hlo_module *h, byte_reader message, hlo_shape *out) {
  return read_shape(h, message, 0, out);
}

bool read_proto_shapes(hlo_module *h, byte_reader message, uint32_t number, hlo_shape *out) {
  return read_members(h, message, number, 0, out);
}

static bool is_varint(hlorun_dtype dtype) {
  return dtype == HLORUN_BOOL || (dtype_is_integer(dtype) && dtype_size(dtype) >= 4);
}

// Gives how many bytes of elements the field holds. They are stored if `elements` is not NULL.
static size_t unpack(const hlo_module *h, byte_reader message, hlorun_dtype dtype, char *elements) {
  size_t size = 0;
  EACH_FIELD(part, message, (uint32_t)hlo_element_of(dtype)->literal_field) {
    byte_reader *bytes = &part.is.bytes;
    if (!is_varint(dtype)) {
      if (elements) source_copy(h->source, elements + size, *bytes);
      size += bytes_left(bytes);
      continue;
    }
    for (; bytes_left(bytes) > 0; size += (size_t)dtype_size(dtype)) {
      int64_t value = (int64_t)proto_read_varint(bytes);
      if (elements) dtype_store_integer(dtype, elements + size, value);
    }
  }
  return size;
}

static void copy_to_row_major(const hlo_shape *shape, const char *from, char *to) {
  const ir_type *type = shape->type;
  size_t size = (size_t)dtype_size(type->dtype);
  int64_t strides[IR_MAX_RANK];
  int64_t index[IR_MAX_RANK] = {0};
  ir_type_strides(type, strides);
  int64_t offset = 0;
  for (int64_t n = 0; n < type->count; n++, from += size) {
    memcpy(to + (size_t)offset * size, from, size);
    for (int i = 0; i < shape->layout.count; i++) {
      int64_t d = shape->layout.items[i];
      offset += strides[d];
      if (++index[i] < type->dims[d]) break;
      offset -= strides[d] * type->dims[d];
      index[i] = 0;
    }
  }
}

static bool read_array(hlo_module *h, byte_reader message, hlo_instruction *constant,
                       const ir_type *type) {
  if (!proto_find(message, LITERAL_SHAPE).number) return hlo_refuse_elided(h, constant);
  hlo_shape stored;
  CHECK(read_proto_shape(h, proto_find(message, LITERAL_SHAPE).bytes, &stored));
  if (type->kind != IR_TENSOR || !ir_type_is_static(type))
    return HLO_UNSUPPORTED(h, "a constant must be a static array, not %s", TYPE_NAME(type));
  size_t size = unpack(h, message, type->dtype, NULL);
  if (size == 0 && type->count > 0) return hlo_refuse_elided(h, constant);
  if (!stored.type || !ir_type_equal(stored.type, type) || size != (size_t)ir_type_bytes(type))
    return proto_fail_damaged(h, "a constant");
  char *elements = allocate_elements(h->m.b.module, size);
  char *unpacked = hlo_is_row_major(&stored) ? elements : HLO_ARRAY(h, char, size);
  if (!elements || !unpacked) return ir_fail_no_memory(&h->m.b);
  unpack(h, message, type->dtype, unpacked);
  if (unpacked != elements) copy_to_row_major(&stored, unpacked, elements);
  normalize_elements(type->dtype, elements, size);
  return hlo_add_literal(h, constant, type, elements);
}

static bool read_value(hlo_module *h, byte_reader message, hlo_instruction *constant,
                       const hlo_shape *shape) {
  CHECK(check_message(h, message, "a constant"));
  if (shape->type) return read_array(h, message, constant, shape->type);
  for (int i = 0; i < shape->member_count; i++) {
    proto_field member;
    if (!proto_next_of(&message, TUPLE_LITERALS, &member)) return hlo_refuse_elided(h, constant);
    CHECK(read_value(h, member.bytes, constant, &shape->members[i]));
  }
  return true;
}

bool read_proto_literal(hlo_module *h, byte_reader message, hlo_instruction *constant) {
  return read_value(h, message, constant, &constant->shape);
}
