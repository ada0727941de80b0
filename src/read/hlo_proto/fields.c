// The fields of an instruction that are attributes of its op.
#include "read/hlo_proto/messages.h"

bool proto_fail_damaged(hlo_module *h, const char *part) {
  return HLO_INVALID(h,
                     "this HloModuleProto is damaged in %s; copy it again, in binary mode, or "
                     "export it anew",
                     part);
}

bool proto_integers_in(hlo_module *h, byte_reader message, uint32_t number, ir_ints *out) {
  int_list list = {0};
  EACH_FIELD(packed, message, number) {
    while (bytes_left(&packed.is.bytes) > 0) {
      int64_t item = (int64_t)proto_read_varint(&packed.is.bytes);
      CHECK(HLO_PUSH(h, &list, item));
    }
    if (packed.is.bytes.failed) return proto_fail_damaged(h, "a list of integers");
  }
  *out = ints_of(list);
  return true;
}

// Of each message in a repeated field, `width` integers with consecutive field numbers.
static bool read_columns(hlo_module *h, byte_reader message, uint32_t number, uint32_t first,
                         uint32_t width, ir_ints *out) {
  int_list list = {0};
  EACH_FIELD(row, message, number) {
    CHECK(check_message(h, row.is.bytes, "an attribute"));
    for (uint32_t i = 0; i < width; i++)
      CHECK(HLO_PUSH(h, &list, number_in(row.is.bytes, first + i)));
  }
  *out = ints_of(list);
  return true;
}

static bool read_listed_groups(hlo_module *h, byte_reader message, uint32_t number, ir_attr *out) {
  hlo_row_list rows = {0};
  EACH_FIELD(group, message, number) {
    ir_ints row = {0};
    CHECK(proto_integers_in(h, group.is.bytes, 1, &row) && HLO_PUSH(h, &rows, row));
  }
  return hlo_rows(h, rows, out);
}

// The permutation is the field after the dimensions.
static bool read_iota(hlo_module *h, byte_reader message, uint32_t dims_number, int64_t group_size,
                      ir_attr *out) {
  ir_ints dims = {0};
  ir_ints permutation = {0};
  return proto_integers_in(h, message, dims_number, &dims) &&
         proto_integers_in(h, message, dims_number + 1, &permutation) &&
         hlo_iota_groups(h, group_size, dims, permutation, out);
}

static bool read_mesh_groups(hlo_module *h, byte_reader groups, ir_attr *out) {
  enum { MESH = 1, AXES };
  enum { MESH_AXES = 1, DEVICE_IDS, IOTA_TRANSFORM };
  enum { AXIS_INDEX = 1, SUB_AXIS, AXIS_SIZE = 2 };
  byte_reader message = proto_find(groups, MESH).bytes;
  proto_field iota = proto_find(message, IOTA_TRANSFORM);
  hlo_mesh_groups mesh = {0};
  ir_ints listed = {0};
  CHECK(read_columns(h, message, MESH_AXES, AXIS_SIZE, 1, &mesh.axis_sizes) &&
        proto_integers_in(h, message, DEVICE_IDS, &listed) &&
        (iota.number ? read_iota(h, iota.bytes, 1, 1, &mesh.device_ids)
                     : hlo_integers(h, listed, &mesh.device_ids)));
  EACH_FIELD(axis, groups, AXES) {
    byte_reader part = proto_find(axis.is.bytes, SUB_AXIS).bytes;
    hlo_axis read = {number_in(axis.is.bytes, AXIS_INDEX), number_in(part, 1), number_in(part, 2)};
    CHECK(HLO_PUSH(h, &mesh.axes, read));
  }
  return hlo_groups_of_mesh(h, &mesh, out);
}

// Releases have kept them in four places.
static bool read_groups(hlo_module *h, byte_reader instruction, uint32_t oldest, ir_attr *out) {
  enum { DEVICE_LIST = 87, IOTA = 92, MESH_AXES = 93 };
  enum { LISTED = 1, LISTED_IOTA };
  enum { GROUP_SIZE = 2, IOTA_DIMS };
  proto_field list = proto_find(instruction, DEVICE_LIST);
  proto_field iota =
      list.number ? proto_find(list.bytes, LISTED_IOTA) : proto_find(instruction, IOTA);
  proto_field mesh = proto_find(instruction, MESH_AXES);
  if (iota.number)
    return read_iota(h, iota.bytes, IOTA_DIMS, number_in(iota.bytes, GROUP_SIZE), out);
  if (mesh.number) return read_mesh_groups(h, mesh.bytes, out);
  return list.number ? read_listed_groups(h, list.bytes, LISTED, out)
                     : read_listed_groups(h, instruction, oldest, out);
}

static bool is_in_rows(const hlo_field *field) {
  return field->kind == FIELD_WINDOW || field->kind == FIELD_SLICE || field->kind == FIELD_PADDING;
}

// `number` is the field's in `message`, or that of the rows in which it is `column`.
static bool read_compound(hlo_module *h, byte_reader message, uint32_t number, uint32_t column,
                          const hlo_field *field, ir_attr *out) {
  enum { PADDING_LOW = 3 };
  ir_ints list = {0};
  if (is_in_rows(field))
    return read_columns(h, message, number, column, 1, &list) && hlo_integers(h, list, out);
  switch (field->kind) {
    case FIELD_FLOAT:
      *out =
          (ir_attr){.kind = IR_ATTR_FLOAT,
                    .dtype = HLORUN_F32,
                    .real = dtype_load_float(HLORUN_F32, &(int64_t){number_in(message, number)})};
      return true;
    case FIELD_WORD:
    case FIELD_STRING: return hlo_text(h, IR_ATTR_STRING, text_in(message, number), out);
    case FIELD_PRECISIONS:
      return proto_integers_in(h, message, number, &list) && hlo_precisions(h, list, out);
    case FIELD_WINDOW_PADDING:
      return read_columns(h, message, number, PADDING_LOW, 2, &list) && hlo_matrix(h, list, 2, out);
    case FIELD_PAIRS:
      return read_columns(h, message, number, 1, 2, &list) && hlo_matrix(h, list, 2, out);
    case FIELD_GROUPS: return read_groups(h, message, number, out);
    default: return proto_integers_in(h, message, number, &list) && hlo_integers(h, list, out);
  }
}

bool read_proto_field(hlo_module *h, byte_reader message, hlo_instruction *instruction,
                      const hlo_field *field) {
  size_t length = strnlen((const char *)field->path, sizeof field->path);
  uint32_t column = is_in_rows(field) ? field->path[--length] : 0;
  for (size_t i = 0; i + 1 < length; i++) {
    message = proto_find(message, field->path[i]).bytes;
    CHECK(check_message(h, message, "an attribute"));
  }
  uint32_t number = field->path[length - 1];
  if (hlo_is_number(field)) {
    byte_reader first = proto_find(message, number).bytes;  // alone, or leading a packed list
    return hlo_add_number(h, instruction, field, (int64_t)proto_read_varint(&first));
  }
  ir_attr value;
  return read_compound(h, message, number, column, field, &value) &&
         hlo_add_compound(h, instruction, field, value);
}
